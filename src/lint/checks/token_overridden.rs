//! A named group that takes precedence over the policy token at its vendor, and allows a URL that
//! the token disallows.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::declaration::Lint;
use crate::crawlers::token_support::find_overriding_vendor;
use crate::crawlers::{CrawlerEntry, Policy};
use crate::lint::analysis::Analysis;
use crate::lint::finding::{Finding, format_suggested_lines};
use crate::lint::fix::{Applicability, Fix, FixScope};
use crate::patch::Patch;
use crate::proof::{Layer, Undecided};
use crate::prose::format_list;
use crate::robots::group::{Agent, POLICY_TOKEN};
use crate::robots::{Matcher, RobotsTxt, Rule, Verdict};

pub static LINT: Lint = Lint::new(
    "token-overridden",
    "A named group overrides the AI training opt-out",
)
.with_rules_check(check_rules);

/// The edit that makes a policy disallow every URL that the token disallows.
struct RuleChanges {
    /// Rules of the token's group to copy, in file order.
    added: Vec<Rule>,
    /// Line numbers of the policy's Allow rules to remove.
    removed_lines: FxHashSet<usize>,
}

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let robots = analysis.robots;
    if robots.token_matcher.is_none() {
        return Ok(Vec::new());
    }
    let token_matcher = analysis.get_policy(POLICY_TOKEN).get_matcher();
    let mut findings = Vec::new();
    for policy in &analysis.policy_set.policies {
        if policy.selection.is_addressed_by_token {
            continue;
        }
        let layers = [
            Layer::with_verdict(Verdict::Disallowed, token_matcher),
            Layer::with_verdict(Verdict::Allowed, policy.get_matcher()),
        ];
        let Some(witness) = analysis.prover.find_combination(&[], &layers)? else {
            continue;
        };
        let entries: Vec<&CrawlerEntry> = analysis.policy_set.iter_entries(policy).collect();
        let changes = compute_rule_changes(analysis, policy, token_matcher)?;
        // An explicit Allow may be a deliberate exception for this vendor.
        let applicability = if changes.removed_lines.is_empty() {
            Applicability::Unsafe
        } else {
            Applicability::DisplayOnly
        };
        findings.push(
            build_finding(robots, &entries, &changes)
                .with_max_applicability(applicability)
                .with_evidence(Some(witness), &entries[0].crawler, Verdict::Allowed),
        );
    }
    Ok(findings)
}

fn build_finding(robots: &RobotsTxt, entries: &[&CrawlerEntry], changes: &RuleChanges) -> Finding {
    let names: Vec<String> = entries
        .iter()
        .map(|entry| entry.crawler.name.to_string())
        .collect();
    let vendors: Vec<&str> = names
        .iter()
        .filter_map(|name| Some(find_overriding_vendor(name)?.vendor))
        .collect();
    let crawlers = format_list(&names, names.len());
    let message = format!(
        "at {}, a group for {crawlers} takes precedence over `{POLICY_TOKEN}`, and it allows URLs that the token opts out of training",
        format_list(&vendors, vendors.len())
    );
    let selection = &entries[0].selection;
    let mut steps = Vec::new();
    if !changes.added.is_empty() {
        let lines: Vec<String> = changes.added.iter().map(Rule::to_string).collect();
        steps.push(format!("add {}", format_suggested_lines(&lines)));
    }
    let removed: Vec<String> = robots
        .iter_group_rules(selection.get_groups())
        .filter(|rule| changes.removes_rule(rule))
        .map(Rule::to_string)
        .collect();
    if !removed.is_empty() {
        steps.push(format!("remove {}", format_suggested_lines(&removed)));
    }
    let advice = format!("in a group for {crawlers} alone, {}", steps.join(", and "));
    let patch = build_patch(robots, selection.get_groups(), &names, changes);
    let scope = FixScope {
        names,
        ..FixScope::default()
    };
    LINT.build_warning(robots.get_line(selection.get_agent_lines()[0]), message)
        .with_advice(format!("disallow those URLs for {crawlers} too"))
        .with_fix(
            advice,
            Fix::new_unsafe(patch, scope.restrict_to_disallowing()),
        )
}

impl RuleChanges {
    fn removes_rule(&self, rule: &Rule) -> bool {
        self.removed_lines.contains(&rule.line)
    }
}

/// Merges both rule sets, then drops each Allow that wins a URL which either set disallows.
fn compute_rule_changes(
    analysis: &mut Analysis<'_>,
    policy: &Policy,
    token_matcher: &Matcher,
) -> Result<RuleChanges, Undecided> {
    let own_rules = policy.get_matcher().get_rules();
    let own_keys: FxHashSet<_> = own_rules.iter().map(Rule::get_key).collect();
    let token_rules = token_matcher.get_rules().iter();
    let mut changes = RuleChanges {
        added: token_rules
            .filter(|rule| !own_keys.contains(&rule.get_key()))
            .cloned()
            .collect(),
        removed_lines: FxHashSet::default(),
    };
    changes.added.sort_by_key(|rule| rule.line);
    loop {
        let retained_rules = own_rules.iter().filter(|rule| !changes.removes_rule(rule));
        let merged = Matcher::new(retained_rules.chain(&changes.added));
        let mut excess_lines = FxHashSet::default();
        for original in [token_matcher, policy.get_matcher()] {
            let layers = [
                Layer::with_verdict(Verdict::Allowed, &merged),
                Layer::with_verdict(Verdict::Disallowed, original),
            ];
            let _ = analysis
                .prover
                .visit_combinations(&[], &layers, &mut |_, winners, _| {
                    excess_lines.extend(winners[0].winner.map(|rule| rule.line));
                    Ok(ControlFlow::Continue(()))
                })?;
        }
        if excess_lines.is_empty() {
            return Ok(changes);
        }
        changes
            .added
            .retain(|rule| !excess_lines.remove(&rule.line));
        changes.removed_lines.extend(excess_lines);
    }
}

/// Applies `changes` to the `groups` of the crawlers `names`. They leave each group that also
/// names another crawler, and take a copy of its lines.
fn build_patch(
    robots: &RobotsTxt,
    groups: &[usize],
    names: &[String],
    changes: &RuleChanges,
) -> Patch {
    let is_own = |agent: &Agent| {
        names
            .iter()
            .any(|name| agent.find_name_spelling(name).is_some())
    };
    let (own_groups, shared_groups): (Vec<usize>, Vec<usize>) = groups
        .iter()
        .partition(|&&group| robots.groups[group].agents.iter().all(is_own));
    let mut lines = copy_group_lines(robots, &shared_groups, changes);
    lines.extend(changes.added.iter().map(Rule::to_bytes));
    let mut patch = if let Some(&group_index) = own_groups.last() {
        let group = &robots.groups[group_index];
        let last_rule = robots.rules[group.rules.clone()].last();
        let last_line = last_rule.map_or(group.get_last_agent().line, |rule| rule.line);
        Patch::insert_after(robots, robots.get_line(last_line), &lines)
    } else {
        let agent_lines = names
            .iter()
            .map(|name| format!("User-agent: {name}").into_bytes());
        lines.splice(..0, agent_lines);
        lines.push(Vec::new());
        let first_agent = &robots.groups[groups[0]].agents[0];
        Patch::insert_before(robots, robots.get_line(first_agent.line), &lines)
    };
    let moved_agents = shared_groups
        .iter()
        .flat_map(|&group| &robots.groups[group].agents)
        .filter(|agent| is_own(agent));
    let removed_rules = robots
        .iter_group_rules(&own_groups)
        .filter(|rule| changes.removes_rule(rule));
    for number in moved_agents
        .map(|agent| agent.line)
        .chain(removed_rules.map(|rule| rule.line))
    {
        patch.merge_patch(Patch::delete_line(robots, robots.get_line(number)));
    }
    patch
}

/// Returns the preference lines, extension lines and retained rules of the sorted `groups`.
fn copy_group_lines(robots: &RobotsTxt, groups: &[usize], changes: &RuleChanges) -> Vec<Vec<u8>> {
    let preferences = robots.iter_group_preferences(groups);
    let extensions = robots.extensions.iter().filter(|line| {
        line.group
            .is_some_and(|group| groups.binary_search(&group).is_ok())
    });
    let rules = robots
        .iter_group_rules(groups)
        .filter(|rule| !changes.removes_rule(rule));
    preferences
        .map(|line| line.scope.line)
        .chain(extensions.map(|line| line.line))
        .chain(rules.map(|rule| rule.line))
        .map(|number| {
            robots
                .get_bytes(&robots.get_line(number).get_content_span())
                .to_vec()
        })
        .collect()
}
