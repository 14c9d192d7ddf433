//! An Allow intended as an exception, but shorter than the Disallow that it should outrank.

use rustc_hash::FxHashSet;

use super::declaration::Lint;
use crate::crawlers::Policy;
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::{Finding, MAX_SUGGESTED_LINES};
use crate::lint::path_classes::is_likely_asset_directory;
use crate::proof::{Undecided, Witness};
use crate::robots::{Rule, Verdict};

pub static LINT: Lint =
    Lint::new("allow-loses", "A longer Disallow outranks an Allow").with_rules_check(check_rules);

/// Limit on the directories tested per Allow. Without it, the cost is the Allow count times the Disallow count.
const MAX_DIRECTORIES_CHECKED: usize = 50;

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let mut findings = Vec::new();
    let mut seen = FxHashSet::default();
    for policy in analysis
        .iter_major_policies()
        .chain(&analysis.policy_set.policies)
    {
        for allow in
            policy.get_matcher().get_rules().iter().filter(|rule| {
                rule.verdict == Verdict::Allowed && !rule.pattern.matches_everything()
            })
        {
            let is_explicit = allow.pattern == analysis.robots.rules[allow.id].pattern;
            if !is_explicit
                || analysis.reported_lines.contains(&allow.line)
                || !seen.insert(allow.id)
            {
                continue;
            }
            analysis.compute_redundancy()?;
            if analysis.is_redundant[allow.id] {
                findings.extend(check_shadowed_allow(analysis, policy, allow)?);
            }
        }
    }
    Ok(findings)
}

fn check_shadowed_allow(
    analysis: &mut Analysis<'_>,
    policy: &Policy,
    allow: &Rule,
) -> Result<Option<Finding>, Undecided> {
    let Some(simplest_url) = analysis.prover.find_matching_url(&allow.pattern)? else {
        return Ok(None);
    };
    let winner = policy
        .decide_path(&simplest_url.path)
        .rule
        .filter(|rule| rule.verdict == Verdict::Disallowed);
    // `Allow: /shop/` with `Disallow: /shop/$` intentionally disallows one page of an allowed
    // directory.
    if let Some(disallow) =
        winner.filter(|rule| !rule.pattern.is_anchored() || allow.pattern.is_anchored())
    {
        let finding = build_finding(analysis, policy, allow, disallow, simplest_url);
        // With `Disallow: /forum/*`, `Allow: /forum/` is intended for the index page of the
        // directory.
        let directory = allow.pattern.as_str();
        return Ok(Some(
            if disallow.pattern.as_str().strip_suffix('*') == Some(directory) {
                finding.with_added_rules(
                    analysis.robots,
                    Verdict::Allowed,
                    &[format!("{directory}$")],
                )
            } else {
                finding
            },
        ));
    }
    Ok(check_extension_allow(analysis, policy, allow))
}

/// `Allow: /*.css` is intended to apply inside disallowed directories.
fn check_extension_allow(
    analysis: &Analysis<'_>,
    policy: &Policy,
    allow: &Rule,
) -> Option<Finding> {
    let extension = allow
        .pattern
        .as_str()
        .trim_start_matches('/')
        .strip_prefix("*.")?;
    let directory_disallows = policy.get_matcher().get_rules().iter().filter(|rule| {
        rule.verdict == Verdict::Disallowed
            && rule.pattern.get_core() == rule.pattern.get_prefix()
            && !rule.pattern.is_anchored()
    });
    let mut candidates: Vec<&Rule> = directory_disallows
        .filter(|rule| rule.outranks_rule(allow))
        .collect();
    candidates.sort_by_cached_key(|rule| (!is_likely_asset_directory(rule), rule.line));
    let mut first_finding = None;
    let mut longer_patterns = Vec::new();
    for disallow in candidates.into_iter().take(MAX_DIRECTORIES_CHECKED) {
        let is_asset_directory = is_likely_asset_directory(disallow);
        if first_finding.is_some() && !is_asset_directory {
            break;
        }
        let directory = String::from_utf8_lossy(disallow.pattern.get_core());
        let sample = format!(
            "{}/file.{}",
            directory.trim_end_matches('/'),
            extension.replace(['*', '$'], "")
        );
        let is_disallowed = policy
            .get_matcher()
            .find_winner(sample.as_bytes())
            .is_some_and(|winner| winner.id == disallow.id);
        let Some(witness) = Witness::from_path(sample.into_bytes()).filter(|_| is_disallowed)
        else {
            continue;
        };
        let finding = first_finding
            .take()
            .unwrap_or_else(|| build_finding(analysis, policy, allow, disallow, witness));
        if !is_asset_directory {
            return Some(finding.mark_harmless("the directory name suggests no such files"));
        }
        first_finding = Some(finding);
        longer_patterns.push(format!("{directory}*.{extension}"));
    }
    let finding = first_finding?;
    Some(if longer_patterns.len() > MAX_SUGGESTED_LINES {
        finding
    } else {
        finding.with_added_rules(analysis.robots, Verdict::Allowed, &longer_patterns)
    })
}

fn build_finding(
    analysis: &Analysis<'_>,
    policy: &Policy,
    allow: &Rule,
    disallow: &Rule,
    witness: Witness,
) -> Finding {
    let message = format!(
        "this Allow has no effect, because the longest rule wins and `{}` in line {} is longer",
        format_excerpt(disallow.to_bytes()),
        disallow.line
    );
    LINT.build_warning(analysis.get_rule_line(allow), message)
        .with_advice("make the Allow at least as long as the Disallow, or narrow the Disallow")
        .with_evidence(
            Some(witness),
            analysis.get_representative_crawler(policy),
            Verdict::Disallowed,
        )
}
