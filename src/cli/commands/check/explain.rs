//! Explains a URL's verdict: how the group was selected, and why each matching rule won or lost.

use std::ops::Range;
use std::sync::Arc;

use crate::cli::output::messages;
use crate::crawlers::token_support::find_overriding_vendor;
use crate::crawlers::{CrawlerEntry, Decision, DecisionKey, PolicySet, Reason};
use crate::escape::format_excerpt;
use crate::robots::group::POLICY_TOKEN;
use crate::robots::preference::Preferences;
use crate::robots::{Matcher, RobotsTxt, Rule, VerdictFilter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchOutcome {
    Wins,
    Shorter,
    AllowWinsTie,
    LaterInFile,
    /// The path is `/robots.txt`.
    Exempt,
}

impl MatchOutcome {
    fn from_rule(rule: &Rule, winner: Option<&Rule>) -> Self {
        match winner {
            None => Self::Exempt,
            Some(winner) if winner.get_precedence() == rule.get_precedence() => Self::Wins,
            Some(winner) if winner.pattern.get_length() > rule.pattern.get_length() => {
                Self::Shorter
            }
            Some(winner) if winner.verdict != rule.verdict => Self::AllowWinsTie,
            Some(_) => Self::LaterInFile,
        }
    }
}

pub struct RuleMatch<'r> {
    pub rule: &'r Rule,
    pub outcome: MatchOutcome,
}

pub struct Explanation<'a> {
    pub group_lookup: &'a GroupLookup,
    pub decision: Decision<'a>,
    /// The byte ranges of the path that the literals of the winning rule match.
    pub matched_ranges: Vec<Range<usize>>,
    pub preferences: Option<Preferences>,
    /// Sorted by precedence, highest first.
    pub matches: Vec<RuleMatch<'a>>,
    /// The `*` rule that would have decided if this crawler obeyed `*`.
    pub ignored_wildcard_rule: Option<&'a Rule>,
    /// A note for this URL, printed after the group lookup's notes.
    pub url_note: Option<String>,
}

/// How a crawler's group was selected.
pub struct GroupLookup {
    pub entry: CrawlerEntry,
    /// Index of `entry` in the policy set.
    pub entry_index: usize,
    /// The user-agent names that were tried, up to the first that has a group.
    pub names_tried: Vec<String>,
    pub notes: Vec<String>,
}

impl GroupLookup {
    fn new(entry_index: usize, entry: &CrawlerEntry, robots: &RobotsTxt) -> Self {
        let crawler = &entry.crawler;
        let mut names_tried: Vec<String> =
            crawler.iter_fallback_chain().map(String::from).collect();
        if let Some(found_index) = names_tried
            .iter()
            .position(|name| robots.groups.select_by_name(name).is_some())
        {
            names_tried.truncate(found_index + 1);
        }
        let mut notes = Vec::new();
        let ignores_msnbot_group = crawler.name.eq_ignore_ascii_case("bingbot")
            && names_tried.len() > 1
            && robots.groups.select_by_name("msnbot").is_some();
        if ignores_msnbot_group {
            notes.extend(crawler.info.and_then(|info| info.note).map(String::from));
        }
        notes.extend(format_token_override_note(entry, robots));
        if crawler.may_ignore_robots_txt() {
            notes.push(format!(
                "Its vendor says that {} may ignore robots.txt.",
                crawler.name
            ));
        }
        Self {
            entry: entry.clone(),
            entry_index,
            names_tried,
            notes,
        }
    }
}

/// Returns `None` unless the file has both the policy token and a group that overrides it for `entry`.
fn format_token_override_note(entry: &CrawlerEntry, robots: &RobotsTxt) -> Option<String> {
    let token_selection = robots.groups.select_policy_token()?;
    let name = &entry.crawler.name;
    let support =
        find_overriding_vendor(name).filter(|_| !entry.selection.is_addressed_by_token)?;
    Some(format!(
        "At {}, the {name} group ({}) takes precedence over the {POLICY_TOKEN} group ({}), which therefore states no preference for {name}.",
        support.vendor,
        messages::format_line_numbers(entry.selection.get_agent_lines()),
        messages::format_line_numbers(token_selection.get_agent_lines())
    ))
}

pub struct Explainer {
    pub policy_set: Arc<PolicySet>,
    pub verdict_filter: VerdictFilter,
    wildcard_matcher: Matcher,
    pub group_lookups: Vec<GroupLookup>,
}

impl Explainer {
    pub fn new(policy_set: Arc<PolicySet>, verdict_filter: VerdictFilter) -> Self {
        let robots = &policy_set.robots;
        let wildcard_matcher =
            Matcher::new(robots.iter_selected_rules(&robots.groups.select_wildcard()));
        let group_lookups = policy_set
            .entries
            .iter()
            .enumerate()
            .map(|(entry_index, entry)| GroupLookup::new(entry_index, entry, robots))
            .collect();
        Self {
            policy_set,
            verdict_filter,
            wildcard_matcher,
            group_lookups,
        }
    }

    /// Yields one explanation for each crawler whose verdict passes the filter. `decisions` is
    /// indexed by policy.
    pub fn explain_path<'s>(
        &'s self,
        path: &'s [u8],
        decisions: &'s [DecisionKey],
    ) -> impl Iterator<Item = Explanation<'s>> {
        self.group_lookups.iter().filter_map(move |group_lookup| {
            let policy_index = group_lookup.entry.policy_index;
            let decision =
                self.policy_set.policies[policy_index].get_decision(decisions[policy_index]);
            self.verdict_filter
                .accepts_verdict(decision.get_verdict())
                .then(|| self.explain_decision(group_lookup, path, decision))
        })
    }

    fn explain_decision<'s>(
        &'s self,
        group_lookup: &'s GroupLookup,
        path: &[u8],
        decision: Decision<'s>,
    ) -> Explanation<'s> {
        let policy = self.policy_set.get_policy(&group_lookup.entry);
        let matching = policy.get_matcher().find_matching_rules(path).into_iter();
        let matches = matching
            .map(|rule| RuleMatch {
                rule,
                outcome: MatchOutcome::from_rule(rule, decision.rule),
            })
            .collect();
        let may_ignore = decision.reason != Reason::RobotsTxt && !policy.selection.is_wildcard();
        let ignored_wildcard_rule = may_ignore
            .then(|| self.wildcard_matcher.find_winner(path))
            .flatten()
            .filter(|rule| {
                rule.group
                    .is_some_and(|group| !policy.selection.has_group(group))
            });
        let directory_rule = decision
            .rule
            .filter(|rule| rule.pattern != self.policy_set.robots.rules[rule.id].pattern);
        let url_note = directory_rule.map(|rule| {
            format!(
                "Google's crawlers also parse line {} as `Allow: {}`. Other crawlers do not.",
                rule.line,
                format_excerpt(rule.pattern.as_str())
            )
        });
        Explanation {
            group_lookup,
            decision,
            matched_ranges: decision
                .rule
                .and_then(|rule| rule.pattern.find_matched_ranges(path))
                .unwrap_or_default(),
            preferences: policy.find_preferences(path, decision),
            matches,
            ignored_wildcard_rule,
            url_note,
        }
    }
}
