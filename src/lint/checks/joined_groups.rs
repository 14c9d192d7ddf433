//! Only a rule ends a sequence of User-agent lines, so a group with only a Crawl-delay merges with
//! the next.

use std::collections::hash_map;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declaration::Lint;
use super::invalid_line::infer_directive;
use crate::crawlers::CrawlerEntry;
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::fix::{Fix, FixScope};
use crate::lint::severity::{is_major_name, is_primary_search_name};
use crate::patch::Patch;
use crate::proof::{Difference, Undecided};
use crate::robots::group::{Agent, WILDCARD};
use crate::robots::parse::{Line, LineKind};
use crate::robots::{Matcher, RobotsTxt, Rule};

pub static LINT: Lint =
    Lint::new("joined-groups", "Two groups are read as one").with_rules_check(check_rules);

/// An apparent group boundary between two User-agent lines that crawlers read as one group.
struct GroupBoundary<'r> {
    group: usize,
    /// A crawler before the boundary that the last section of the group does not name.
    merged_agent: &'r Agent,
    separator_line: &'r Line,
    next_agent: &'r Agent,
    /// The last section of the group, for which its rules were written.
    intended_agents: &'r [Agent],
}

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let robots = analysis.robots;
    let mut findings = Vec::new();
    // Merged crawlers with the same policy are affected identically, so cache the result.
    let mut merge_effects = FxHashMap::default();
    for boundary in (0..robots.groups.len()).flat_map(|group| find_boundaries(robots, group)) {
        // Repairing a malformed rule already ends the group.
        let is_malformed_rule = boundary.separator_line.kind != LineKind::Blank
            && infer_directive(
                robots.get_bytes(&boundary.separator_line.key),
                robots.get_bytes(&boundary.separator_line.get_content_span()),
                true,
            )
            .is_some_and(|directive| directive.ends_with("llow"));
        if is_malformed_rule {
            continue;
        }
        let merged_crawler = analysis.get_entry(&boundary.merged_agent.name);
        let key = (
            boundary.group,
            merged_crawler.policy_index,
            merged_crawler.crawler.is_wildcard(),
        );
        if let hash_map::Entry::Vacant(entry) = merge_effects.entry(key) {
            entry.insert(find_merge_effect(analysis, merged_crawler, &boundary)?);
        }
        findings.push(build_finding(
            robots,
            &boundary,
            merged_crawler,
            merge_effects[&key].clone(),
        ));
    }
    Ok(findings)
}

fn find_boundaries(robots: &RobotsTxt, group_index: usize) -> Vec<GroupBoundary<'_>> {
    let group = &robots.groups[group_index];
    let sections: Vec<&[Agent]> = group
        .agents
        .chunk_by(|a, b| find_separator_line(robots, a, b).is_none())
        .collect();
    if sections.len() == 1 || group.rules.is_empty() {
        return Vec::new();
    }
    let intended_agents = sections[sections.len() - 1];
    let intended_names: FxHashSet<String> = intended_agents
        .iter()
        .map(|agent| agent.name.to_ascii_lowercase())
        .collect();
    let mut boundaries = Vec::new();
    for pair in sections.windows(2) {
        let merged_agents = pair[0].iter().filter(|agent| {
            !agent.name.is_empty() && !intended_names.contains(&agent.name.to_ascii_lowercase())
        });
        let merged_crawler =
            merged_agents.min_by_key(|agent| (agent.name != WILDCARD, !is_major_name(&agent.name)));
        if let (Some(merged_crawler), Some(separator_line)) = (
            merged_crawler,
            find_separator_line(robots, &pair[0][pair[0].len() - 1], &pair[1][0]),
        ) {
            boundaries.push(GroupBoundary {
                group: group_index,
                merged_agent: merged_crawler,
                separator_line,
                next_agent: &pair[1][0],
                intended_agents,
            });
        }
    }
    boundaries
}

/// Whether the User-agent line `line` appears to be in a different group from the rules that it
/// gets.
pub(super) fn is_accidentally_merged(robots: &RobotsTxt, line: usize) -> bool {
    robots
        .groups
        .find_enclosing_group(line)
        .is_some_and(|group| {
            let mut pairs = group.agents.windows(2);
            pairs.any(|pair| {
                pair[0].line >= line && find_separator_line(robots, &pair[0], &pair[1]).is_some()
            })
        })
}

/// Finds a line between `above` and `below` that appears to end a group, including a commented-out
/// rule.
fn find_separator_line<'r>(
    robots: &'r RobotsTxt,
    above: &Agent,
    below: &Agent,
) -> Option<&'r Line> {
    robots.lines[above.line..below.line - 1]
        .iter()
        .find(|line| {
            line.kind != LineKind::Blank || is_commented_rule(robots.get_bytes(&line.span))
        })
}

/// Whether the comment line `text` is a commented-out rule.
pub fn is_commented_rule(text: &[u8]) -> bool {
    let text = text.trim_ascii();
    let comment = Line::from_span(
        text,
        text.iter().take_while(|&&byte| byte == b'#').count()..text.len(),
        0,
    );
    comment.is_rule() && comment.has_colon && matches!(text[comment.value], [] | [b'/' | b'*', ..])
}

/// Finds a verdict that `merged_crawler` gets only because it is in this group.
fn find_merge_effect<'r>(
    analysis: &mut Analysis<'r>,
    merged_crawler: &CrawlerEntry,
    boundary: &GroupBoundary<'_>,
) -> Result<Option<Difference>, Undecided> {
    // A group that only sets a Crawl-delay is intended to keep the `*` rules in effect.
    let is_token = merged_crawler.crawler.is_policy_token();
    if !is_token
        && boundary
            .intended_agents
            .iter()
            .any(|intended_agent| intended_agent.name == WILDCARD)
    {
        return Ok(None);
    }
    let actual = analysis.policy_set.get_policy(merged_crawler);
    // Rules for Googlebot or bingbot are the site's general rules, and separating `*` would allow their URLs.
    let is_general_policy = merged_crawler.crawler.is_wildcard()
        && boundary
            .intended_agents
            .iter()
            .any(|agent| is_primary_search_name(&agent.name));
    if is_general_policy && !analysis.is_fully_disallowed(actual)? {
        return Ok(None);
    }
    let unmerged_matcher = Matcher::new(
        analysis
            .robots
            .iter_selected_rules(&merged_crawler.selection)
            .filter(|rule| rule.group != Some(boundary.group)),
    );
    let Some(difference) = analysis
        .prover
        .find_first_difference(&unmerged_matcher, actual.get_matcher())?
    else {
        return Ok(None);
    };
    let wildcard_rules = analysis.get_policy(WILDCARD).get_matcher();
    let is_intended = !is_token
        && !merged_crawler.crawler.is_wildcard()
        && analysis
            .prover
            .find_first_difference(wildcard_rules, actual.get_matcher())?
            .is_none()
        && !analysis.is_fully_disallowed(actual)?;
    Ok((!is_intended).then_some(difference))
}

fn build_finding(
    robots: &RobotsTxt,
    boundary: &GroupBoundary<'_>,
    merged_crawler: &CrawlerEntry,
    merge_effect: Option<Difference>,
) -> Finding {
    let separator_line = boundary.separator_line;
    let label = robots.get_bytes(if separator_line.kind == LineKind::Blank {
        &separator_line.span
    } else {
        &separator_line.key
    });
    let message = format!(
        "`{}` in line {} does not end a group, so {} (line {}) gets the rules written for {}",
        format_excerpt(label.trim_ascii()),
        separator_line.number,
        format_excerpt(&boundary.merged_agent.name),
        boundary.merged_agent.line,
        format_excerpt(robots.get_value(boundary.intended_agents[0].line)),
    );
    let line = robots.get_line(boundary.next_agent.line);
    let Some(merge_effect) = merge_effect else {
        return LINT
            .build_note(line, format!("{message}, which appears intentional"))
            .with_advice("if you separate the groups, copy the rules to the upper one");
    };
    let verdict = merge_effect.get_new_verdict();
    let finding = LINT.build_error(line, message).with_evidence(
        Some(merge_effect.witness),
        &merged_crawler.crawler,
        verdict,
    );
    // Neither an empty rule nor a copy of the `*` rules is a neutral end for the token's group.
    if merged_crawler.crawler.is_policy_token() {
        return finding.with_advice(
            "end the upper group with a Disallow rule for the paths to opt out of training",
        );
    }
    // With its own group the merged crawler no longer obeys `*`, so it needs a copy of those rules.
    let needs_copy =
        !merged_crawler.crawler.is_wildcard() && merged_crawler.selection.get_groups().len() == 1;
    let wildcard = robots.groups.select_wildcard();
    let wildcard_rules = robots
        .iter_group_rules(wildcard.get_groups())
        .filter(|rule| needs_copy && rule.group != Some(boundary.group));
    let mut rules: Vec<Vec<u8>> = wildcard_rules.map(Rule::to_bytes).collect();
    let advice = if rules.is_empty() {
        rules.push(b"Disallow:".to_vec());
        format!(
            "end the upper group with an empty `Disallow:` below line {}",
            separator_line.number
        )
    } else {
        format!(
            "end the upper group with a copy of the `*` rules below line {}",
            separator_line.number
        )
    };
    let fix = Fix::new_display_only(
        Patch::insert_after(robots, separator_line, &rules),
        FixScope::from_group(&robots.groups[boundary.group]),
    );
    finding.with_fix(advice, fix)
}
