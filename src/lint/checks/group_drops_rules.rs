//! A crawler with its own group does not inherit the rules of `*`, which the author may not expect.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::declaration::{Lint, would_obey_wildcard};
use crate::crawlers::{CrawlerEntry, Policy};
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::{Finding, MAX_SUGGESTED_LINES, format_suggested_lines};
use crate::lint::fix::{Fix, FixScope};
use crate::lint::path_classes::{is_asset_rule, is_likely_asset_directory, is_private_directory};
use crate::lint::severity::{is_major_name, is_primary_search_name};
use crate::patch::Patch;
use crate::proof::{Difference, OldAndNew, Undecided};
use crate::prose::{format_count, format_list};
use crate::robots::group::WILDCARD;
use crate::robots::{Pattern, Rule, Verdict};

pub static LINT: Lint = Lint::new(
    "group-drops-rules",
    "A named group omits Disallow rules of *",
)
.with_rules_check(check_rules);

/// Limit on the dropped rules counted. Without it, the cost is the group count times the `*` rule
/// count.
const MAX_DROPPED_RULES: usize = 50;
/// A policy with at least this many Disallow rules is assumed to be intentionally complete.
const MIN_SELF_CONTAINED_RULES: usize = 10;
/// An author who repeats at least this many `*` rules knows that they are not inherited.
const MIN_DELIBERATE_REPEATS: usize = 3;

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let wildcard_policy = analysis.get_policy(WILDCARD);
    if wildcard_policy.get_matcher().get_rules().is_empty() {
        return Ok(Vec::new());
    }
    let wildcard_patterns = wildcard_policy
        .get_matcher()
        .get_rules()
        .iter()
        .map(|rule| &rule.pattern)
        .collect();
    let mut findings = Vec::new();
    let mut seen = FxHashSet::from_iter([wildcard_policy.selection.get_groups(), &[]]);
    for policy in &analysis.policy_set.policies {
        // A crawler that ignores `*` never obeyed those rules.
        let entries = analysis
            .policy_set
            .iter_entries(policy)
            .filter(|entry| would_obey_wildcard(&entry.crawler));
        let Some(entry) = entries.min_by_key(|entry| get_crawler_priority(entry)) else {
            continue;
        };
        if !seen.insert(policy.selection.get_groups()) {
            continue;
        }
        let mut dropped = find_dropped_rules(analysis, wildcard_policy, policy)?;
        dropped.retain(|difference| {
            let rule = difference.get_winners().old;
            !rule.is_some_and(|rule| is_intentionally_allowed(rule, entry, policy))
        });
        if dropped.is_empty() {
            continue;
        }
        // Other crawlers are often given a different list on purpose, so a small difference is not evidence.
        let is_significant = match get_crawler_priority(entry) {
            CrawlerPriority::PrimarySearch => true,
            CrawlerPriority::Major => dropped.len() > policy.get_matcher().get_rules().len(),
            CrawlerPriority::Other => false,
        };
        let is_intentional = is_self_contained_policy(policy, &wildcard_patterns)
            || (explicitly_allows_all(analysis, policy)
                && !dropped
                    .iter()
                    .any(|difference| is_private_directory(&difference.witness.url)));
        let finding = build_finding(analysis, entry, &dropped);
        findings.push(if is_intentional {
            finding
                .with_advice("nothing, if this crawler is meant to fetch more than others")
                .with_minor_flag(true)
        } else if !is_significant || has_only_reported_rules(analysis, policy) {
            finding.with_minor_flag(true)
        } else {
            attach_copy_fix(analysis, entry, finding)
        });
    }
    Ok(findings)
}

fn build_finding(analysis: &Analysis<'_>, entry: &CrawlerEntry, dropped: &[Difference]) -> Finding {
    let robots = analysis.robots;
    let examples: Vec<String> = dropped
        .iter()
        .take(3)
        .map(|difference| format_excerpt(&difference.witness.url))
        .collect();
    let message = format!(
        "{} obeys only its own group, so it may fetch what `*` disallows with {}{}, such as {}",
        format_excerpt(entry.selection.get_name().unwrap_or_default()),
        if dropped.len() == MAX_DROPPED_RULES {
            "at least "
        } else {
            ""
        },
        format_count(dropped.len(), "rule"),
        format_list(&examples, 3),
    );
    let has_exceptions = [
        analysis.get_policy(WILDCARD),
        analysis.policy_set.get_policy(entry),
    ]
    .into_iter()
    .any(has_exception);
    let advice = if has_exceptions {
        "repeat the `*` rules that this crawler should obey too, together with their Allow exceptions"
    } else {
        "repeat the `*` rules that this crawler should obey too"
    };
    let witness = dropped.first().map(|first| first.witness.clone());
    LINT.build_warning(
        robots.get_line(entry.selection.get_agent_lines()[0]),
        message,
    )
    .with_advice(advice)
    .with_evidence(witness, &entry.crawler, Verdict::Allowed)
}

/// Attaches a fix that copies the `*` rules, with their exceptions, where the crawler's own rules do not decide.
fn attach_copy_fix(analysis: &Analysis<'_>, entry: &CrawlerEntry, finding: Finding) -> Finding {
    let robots = analysis.robots;
    let own_policy = analysis.policy_set.get_policy(entry);
    let wildcard_rules =
        robots.iter_group_rules(analysis.get_policy(WILDCARD).selection.get_groups());
    let copies: Vec<String> = wildcard_rules
        .filter(|rule| {
            let own_winner = own_policy
                .get_matcher()
                .find_winner(rule.pattern.get_core());
            rule.pattern.is_matchable()
                && !rule.pattern.matches_everything()
                && own_winner.is_none_or(|winner| winner.pattern.matches_everything())
                && (rule.verdict == Verdict::Allowed
                    || !is_intentionally_allowed(rule, entry, own_policy))
        })
        .take(MAX_SUGGESTED_LINES + 1)
        .map(|rule| String::from_utf8_lossy(&rule.to_bytes()).into_owned())
        .collect();
    if copies.len() > MAX_SUGGESTED_LINES {
        return finding;
    }
    let group = &robots.groups[entry.selection.get_groups()[0]];
    let last_agent = robots.get_line(group.get_last_agent().line);
    let fix = Fix::new_display_only(
        Patch::insert_after(robots, last_agent, &copies),
        FixScope::from_group(group).restrict_to_disallowing(),
    );
    finding.with_fix(
        format!(
            "unless that is intended, add to this group {}",
            format_suggested_lines(&copies)
        ),
        fix,
    )
}

/// The importance of a crawler to a site owner, highest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CrawlerPriority {
    PrimarySearch,
    Major,
    Other,
}

fn get_crawler_priority(entry: &CrawlerEntry) -> CrawlerPriority {
    match &*entry.crawler.name {
        name if is_primary_search_name(name) => CrawlerPriority::PrimarySearch,
        name if is_major_name(name) => CrawlerPriority::Major,
        _ => CrawlerPriority::Other,
    }
}

fn iter_disallow_rules(policy: &Policy) -> impl Iterator<Item = &Rule> {
    let rules = policy.get_matcher().get_rules().iter();
    rules.filter(|rule| rule.verdict == Verdict::Disallowed)
}

fn has_exception(policy: &Policy) -> bool {
    let mut rules = policy.get_matcher().get_rules().iter();
    rules.any(|rule| rule.verdict == Verdict::Allowed && !rule.pattern.matches_everything())
}

/// Whether `dropped` covers assets that a search crawler needs, or a directory of which
/// `own_policy` disallows only a part.
fn is_intentionally_allowed(dropped: &Rule, entry: &CrawlerEntry, own_policy: &Policy) -> bool {
    if entry.crawler.is_search() && (is_likely_asset_directory(dropped) || is_asset_rule(dropped)) {
        return true;
    }
    let directory = dropped.pattern.get_prefix();
    let is_directory = directory == dropped.pattern.get_core() && directory.ends_with(b"/");
    is_directory
        && !dropped.pattern.is_anchored()
        && iter_disallow_rules(own_policy).any(|rule| {
            let rest = rule.pattern.get_prefix().strip_prefix(directory);
            rest.is_some_and(|rest| !rest.is_empty())
        })
}

/// Whether the group has `Allow: /` or an empty Disallow, and disallows nothing.
fn explicitly_allows_all(analysis: &Analysis<'_>, own_policy: &Policy) -> bool {
    let mut rules = analysis
        .robots
        .iter_group_rules(own_policy.selection.get_groups());
    iter_disallow_rules(own_policy).next().is_none()
        && rules.any(|rule| rule.get_value().is_empty() || rule.pattern.matches_everything())
}

fn is_self_contained_policy(own_policy: &Policy, wildcard_patterns: &FxHashSet<&Pattern>) -> bool {
    let rules = own_policy.get_matcher().get_rules().iter();
    let repeats = rules.filter(|rule| wildcard_patterns.contains(&rule.pattern));
    iter_disallow_rules(own_policy).count() >= MIN_SELF_CONTAINED_RULES
        || repeats.count() >= MIN_DELIBERATE_REPEATS
}

/// The intended behavior of such a group is known only after its rules are repaired.
fn has_only_reported_rules(analysis: &Analysis<'_>, own_policy: &Policy) -> bool {
    let mut rules = analysis
        .robots
        .iter_group_rules(own_policy.selection.get_groups())
        .peekable();
    rules.peek().is_some() && rules.all(|rule| analysis.reported_lines.contains(&rule.line))
}

/// Returns one difference per dropped `*` rule, in file order.
fn find_dropped_rules<'r>(
    analysis: &mut Analysis<'r>,
    wildcard_policy: &Policy,
    own_policy: &Policy,
) -> Result<Vec<Difference>, Undecided> {
    let mut by_line = BTreeMap::new();
    if own_policy
        .get_matcher()
        .find_winner(b"/")
        .is_some_and(|rule| {
            rule.verdict == Verdict::Disallowed && rule.pattern.matches_everything()
        })
    {
        return Ok(Vec::new());
    }
    analysis.prover.visit_differences(
        OldAndNew {
            old: wildcard_policy.get_matcher(),
            new: own_policy.get_matcher(),
        },
        |difference| {
            // A crawler allowlist, or a specific Allow in the crawler's own group, is intentional.
            let OldAndNew { old, new } = difference.get_winners();
            if let Some(rule) = old.filter(|rule| {
                rule.verdict == Verdict::Disallowed && !rule.pattern.matches_everything()
            }) && new.is_none_or(|rule| rule.pattern.matches_everything())
            {
                by_line.entry(rule.line).or_insert(difference);
            }
            if by_line.len() < MAX_DROPPED_RULES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        },
    )?;
    Ok(by_line.into_values().collect())
}
