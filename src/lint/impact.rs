//! Determines whether a rule that crawlers ignore would change a verdict once repaired.

use rustc_hash::FxHashSet;

use super::analysis::Analysis;
use super::finding::Finding;
use super::fix::{Fix, IntendedRule};
use super::path_classes::is_likely_asset_directory;
use super::severity::{MAJOR_CRAWLERS, find_scope_group};
use crate::crawlers::Policy;
use crate::proof::{Region, Undecided, Witness};
use crate::robots::group::{WILDCARD, is_policy_token};
use crate::robots::parse::{Line, LineKind};
use crate::robots::source::find_tag;
use crate::robots::{Pattern, RobotsTxt, Verdict};

/// Limit on the names checked per group. Without it, the cost is the name count times the malformed
/// rule count.
const MAX_NAMES_CHECKED: usize = 100;

/// The rules that the line of `finding` may become. Without a known repair, that is any rule that starts with the
/// line's plain prefix.
pub(super) fn infer_meant_rules(robots: &RobotsTxt, finding: &Finding) -> Vec<IntendedRule> {
    let value = robots.get_bytes(&finding.line.value);
    match (&finding.fix, finding.line.kind) {
        (Some(fix), _) if !fix.intended_rules.is_empty() && find_tag(value).is_none() => {
            fix.intended_rules.clone()
        }
        (_, LineKind::Rule(verdict)) => {
            let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/-_".contains(byte);
            let prefix = &value[..value.iter().take_while(is_plain).count()];
            let pattern = Pattern::new(if prefix.starts_with(b"/") {
                prefix
            } else {
                b"/"
            });
            vec![IntendedRule { verdict, pattern }]
        }
        _ => Vec::new(),
    }
}

/// Attaches an affected URL to the finding of a malformed rule. If there is none, marks the
/// finding as harmless.
pub(super) fn assess_impact(
    analysis: &mut Analysis<'_>,
    finding: Finding,
) -> Result<Finding, Undecided> {
    if finding.id == "preference" {
        return attach_preference_example(analysis, finding);
    }
    let Some(fix) = finding
        .fix
        .as_ref()
        .filter(|fix| !fix.intended_rules.is_empty())
    else {
        return Ok(finding);
    };
    let names = collect_reader_names(analysis, &finding.line);
    let mut seen = FxHashSet::default();
    for name in &names {
        let entry = analysis.get_entry(name);
        if !seen.insert(entry.policy_index) {
            continue;
        }
        let policy = analysis.policy_set.get_policy(entry);
        for intended in &fix.intended_rules {
            if let Some(witness) = find_affected_url(analysis, policy, intended)? {
                let verdict = intended.verdict.to_opposite();
                return Ok(finding.with_evidence(Some(witness), &entry.crawler, verdict));
            }
        }
    }
    if names.len() >= MAX_NAMES_CHECKED || has_unmodeled_impact(analysis.robots, &finding.line, fix)
    {
        return Ok(finding);
    }
    let reason = match fix.intended_rules[0].verdict {
        Verdict::Allowed => "the intended URLs are already allowed",
        Verdict::Disallowed => "the intended URLs are already disallowed",
    };
    Ok(finding.mark_harmless(reason))
}

/// Attaches a crawlable URL that the preference line of `finding` is meant for.
fn attach_preference_example(
    analysis: &mut Analysis<'_>,
    finding: Finding,
) -> Result<Finding, Undecided> {
    let lines = &analysis.robots.preferences;
    let scope = lines
        .binary_search_by_key(&finding.line.number, |line| line.scope.line)
        .ok()
        .map(|index| &lines[index].scope);
    let pattern = scope
        .filter(|scope| !scope.get_value().is_empty())
        .map(|scope| &scope.pattern);
    let names = collect_reader_names(analysis, &finding.line);
    let name = names.into_iter().find(|name| !is_policy_token(name));
    let entry = analysis.get_entry(name.unwrap_or(WILDCARD));
    let matcher = analysis.policy_set.get_policy(entry).get_matcher();
    let witness = analysis
        .prover
        .find_example(matcher, pattern, Verdict::Allowed)?;
    Ok(finding.with_evidence(witness, &entry.crawler, Verdict::Allowed))
}

/// Returns the names of the crawlers that obey `line`: `*` and the major crawlers first.
fn collect_reader_names<'a>(analysis: &Analysis<'a>, line: &Line) -> Vec<&'a str> {
    let Some(group) = find_scope_group(analysis.robots, line) else {
        return vec![WILDCARD];
    };
    let major_names = MAJOR_CRAWLERS.iter().map(|crawler| &*crawler.name);
    let agents = analysis.robots.groups[group].agents.iter();
    std::iter::once(WILDCARD)
        .chain(major_names)
        .filter(|name| analysis.get_entry(name).selection.has_group(group))
        .chain(agents.take(MAX_NAMES_CHECKED).map(|agent| &*agent.name))
        .collect()
}

/// Whether the defect affects more than rules, or only crawlers that parse the line differently
/// from the prover.
fn has_unmodeled_impact(robots: &RobotsTxt, line: &Line, fix: &Fix) -> bool {
    let current_pattern = Pattern::new(robots.get_bytes(&line.value));
    let is_same_rule = line.is_rule()
        && fix
            .intended_rules
            .iter()
            .all(|intended| intended.pattern == current_pattern);
    // A repair that still matches nothing does not show which URLs were meant.
    let is_incomplete = fix
        .intended_rules
        .iter()
        .any(|intended| !intended.pattern.is_matchable() && !intended.pattern.as_str().is_empty());
    is_same_rule || is_incomplete || !fix.scope.names.is_empty() || fix.scope.other_lines
}

/// Finds a URL that `intended` targets and that currently has the opposite verdict.
pub(super) fn find_affected_url(
    analysis: &mut Analysis<'_>,
    policy: &Policy,
    intended: &IntendedRule,
) -> Result<Option<Witness>, Undecided> {
    let pattern = &intended.pattern;
    if intended.verdict == Verdict::Disallowed {
        return analysis
            .prover
            .find_example(policy.get_matcher(), Some(pattern), Verdict::Allowed);
    }
    // Try only the simplest URL: nearly every Allow overlaps some wildcard Disallow in unrealistic
    // URLs.
    let simplest_url = analysis.prover.find_matching_url(pattern)?;
    if let Some(url) =
        simplest_url.filter(|url| policy.decide_path(&url.path).get_verdict() != Verdict::Allowed)
    {
        return Ok(Some(url));
    }
    // `Allow: /*.css` targets disallowed directories that contain such files.
    if pattern.get_prefix().len() > 1 || pattern.matches_everything() {
        return Ok(None);
    }
    let region = Region::from_pattern(pattern);
    analysis
        .prover
        .find_example_by_winner(policy.get_matcher(), region, |winner| {
            winner.is_some_and(|rule| {
                rule.verdict == Verdict::Disallowed && is_likely_asset_directory(rule)
            })
        })
}
