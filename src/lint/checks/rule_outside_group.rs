//! Rules above the first User-agent line.

use super::declaration::Lint;
use super::invalid_line::infer_directive;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::fix::{Fix, FixScope, IntendedRule};
use crate::lint::impact::find_affected_url;
use crate::patch::Patch;
use crate::proof::Undecided;
use crate::prose::format_count;
use crate::robots::group::WILDCARD;
use crate::robots::parse::{Line, LineKind};
use crate::robots::{RobotsTxt, Rule};

pub static LINT: Lint = Lint::new(
    "rule-outside-group",
    "A rule has no User-agent line above it",
)
.with_rules_check(check_rules);

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let robots = analysis.robots;
    let has_groups = !robots.groups.is_empty();
    let ungrouped_rules = robots.rules.iter().take_while(|rule| rule.group.is_none());
    let ungrouped_rules: Vec<&Rule> = ungrouped_rules
        .filter(|rule| !rule.get_value().is_empty() || !has_groups)
        .collect();
    let Some(first) = ungrouped_rules.first() else {
        return Ok(Vec::new());
    };
    // A preceding malformed line is most likely their User-agent line, and has its own finding.
    let follows_malformed_agent_line = robots.lines[..first.line].iter().any(|line| {
        !line.is_rule() && line.kind != LineKind::Blank && resembles_agent_line(robots, line)
    });
    if follows_malformed_agent_line {
        return Ok(Vec::new());
    }
    let message = format!(
        "no User-agent line precedes {}, so crawlers ignore that part of the file",
        format_count(ungrouped_rules.len(), "rule")
    );
    let scope = FixScope::from_rules(ungrouped_rules.iter().copied());
    let patch = Patch::insert_before(robots, analysis.get_rule_line(first), &["User-agent: *"]);
    let fix = if has_groups {
        Fix::new_display_only(patch, scope)
    } else {
        Fix::new_unsafe(patch, scope)
    };
    let finding = LINT
        .build_error(analysis.get_rule_line(first), message)
        .with_fix("put `User-agent: *` above this line", fix);
    Ok(vec![attach_evidence(analysis, finding, &ungrouped_rules)?])
}

fn attach_evidence(
    analysis: &mut Analysis<'_>,
    finding: Finding,
    ungrouped_rules: &[&Rule],
) -> Result<Finding, Undecided> {
    let wildcard_entry = analysis.get_entry(WILDCARD);
    let policy = analysis.policy_set.get_policy(wildcard_entry);
    for rule in ungrouped_rules {
        let intended = IntendedRule {
            verdict: rule.verdict,
            pattern: rule.pattern.clone(),
        };
        if let Some(witness) = find_affected_url(analysis, policy, &intended)? {
            return Ok(finding.with_evidence(
                Some(witness),
                &wildcard_entry.crawler,
                rule.verdict.to_opposite(),
            ));
        }
    }
    // Keep the error if the file has no group, which every other command rejects, or if a rule is
    // unmatchable, which makes the search inconclusive.
    let are_all_matchable = ungrouped_rules
        .iter()
        .all(|rule| rule.pattern.is_matchable());
    Ok(if are_all_matchable && !analysis.robots.groups.is_empty() {
        finding.mark_harmless("no verdict depends on it")
    } else {
        finding
    })
}

/// Whether `line` is a User-agent line or a misspelling of one.
pub fn resembles_agent_line(robots: &RobotsTxt, line: &Line) -> bool {
    infer_directive(
        robots.get_bytes(&line.key),
        robots.get_bytes(&line.get_content_span()),
        line.has_colon,
    ) == Some("User-agent")
}
