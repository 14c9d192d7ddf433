//! Rules that could be deleted, all together, without changing a verdict.

use rustc_hash::{FxHashMap, FxHashSet};

use super::declaration::Lint;
use crate::crawlers::Policy;
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::fix::Fix;
use crate::patch::ManagedLines;
use crate::proof::Undecided;
use crate::robots::parse::MAX_FILE_BYTES;
use crate::robots::url::normalize::{
    decode_leading_escape, is_never_sent_raw, is_raw_only_in_query, is_unreserved,
};
use crate::robots::{Pattern, Rule, Verdict};

pub static LINT: Lint = Lint::new("no-effect", "Deleting a rule would change no verdict")
    .with_rules_check(check_rules)
    .mark_notes_only();

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    analysis.compute_redundancy()?;
    let robots = analysis.robots;
    let managed = ManagedLines::from_robots_txt(robots);
    let mut is_candidate = find_deletion_candidates(analysis, &managed);
    let mut findings = Vec::new();
    for policy in &analysis.policy_set.policies {
        for rule in robots.iter_group_rules(policy.selection.get_groups()) {
            if !std::mem::take(&mut is_candidate[rule.id]) {
                continue;
            }
            let Some(message) = explain_redundancy(analysis, policy, rule, &managed)? else {
                continue;
            };
            let line = analysis.get_rule_line(rule);
            let finding = LINT.build_note(line, message);
            findings.push(if robots.body.len() > MAX_FILE_BYTES {
                finding.with_advice("delete it, so that more lines fit within the size limit")
            } else {
                finding.with_fix("delete it", Fix::delete_rule(robots, line))
            });
        }
    }
    Ok(findings)
}

/// Indexed by rule id: whether the rule is redundant, has no other purpose, and is not the last of
/// its equivalents or its group.
fn find_deletion_candidates(analysis: &Analysis<'_>, managed: &ManagedLines) -> Vec<bool> {
    let robots = analysis.robots;
    let encoded_variants: FxHashSet<Pattern> = robots
        .rules
        .iter()
        .filter(|rule| has_alternate_encoding(rule))
        .map(|rule| Pattern::expand_encodings(rule.get_value()).swap_remove(0))
        .collect();
    let mut is_candidate = analysis.is_redundant.clone();
    for rule in robots.rules.iter() {
        let allows_everything =
            rule.verdict == Verdict::Allowed && rule.pattern.matches_everything();
        let is_encoding_variant =
            has_alternate_encoding(rule) || encoded_variants.contains(&rule.pattern);
        if !rule.pattern.is_matchable()
            || allows_everything
            || is_encoding_variant
            || managed.contains_line(rule.line)
            || analysis.reported_lines.contains(&rule.line)
        {
            is_candidate[rule.id] = false;
        }
    }
    // Among rules that match the same URLs, each is redundant only while another remains. Keep the
    // one with the highest precedence.
    for policy in analysis.policy_set.policies.iter().filter(|policy| {
        policy
            .get_matcher()
            .get_rules()
            .iter()
            .any(|rule| analysis.is_redundant[rule.id])
    }) {
        let mut highest_precedence: FxHashMap<_, &Rule> = FxHashMap::default();
        for rule in policy.get_matcher().get_rules() {
            let core = rule.pattern.get_core();
            let core = if core.starts_with(b"/*") {
                &core[1..]
            } else {
                core
            };
            let first = *highest_precedence
                .entry((rule.verdict, core, rule.pattern.is_anchored()))
                .or_insert(rule);
            is_candidate[first.id] &= first.id == rule.id;
        }
    }
    // A group without rules would merge with the next group.
    for group in robots.groups.iter().filter(|group| !group.rules.is_empty()) {
        if is_candidate[group.rules.clone()]
            .iter()
            .all(|&is_candidate| is_candidate)
        {
            is_candidate[group.rules.start] = false;
        }
    }
    is_candidate
}

/// Whether crawlers encode some character of `rule` inconsistently, so that a second encoding is
/// useful.
fn has_alternate_encoding(rule: &Rule) -> bool {
    let value = rule.get_value();
    (0..value.len()).any(|offset| {
        is_never_sent_raw(value[offset])
            || is_raw_only_in_query(value[offset])
            || (value[offset] == b'$' && offset + 1 < value.len())
            || decode_leading_escape(&value[offset..]).is_some_and(is_unreserved)
    })
}

/// Returns `None` if `rule` may be needed later: its covering rule is CDN-managed or has a finding,
/// or it is an exception to a malformed line.
fn explain_redundancy(
    analysis: &mut Analysis<'_>,
    policy: &Policy,
    rule: &Rule,
    managed: &ManagedLines,
) -> Result<Option<String>, Undecided> {
    if analysis.meant_rules.iter().any(|intended| {
        intended.verdict != rule.verdict
            && intended
                .pattern
                .is_compatible_with_prefix(rule.pattern.get_prefix())
    }) {
        return Ok(None);
    }
    let Some(covering_rule) = find_covering_rule(policy, rule) else {
        let message = if analysis.prover.find_matching_url(&rule.pattern)?.is_none() {
            "this rule matches no URL that robots.txt applies to"
        } else if rule.verdict == Verdict::Allowed {
            "this rule changes no verdict: its URLs are allowed without it"
        } else if analysis.reported_lines.is_empty()
            && !policy
                .get_matcher()
                .get_rules()
                .iter()
                .any(|other| managed.contains_line(other.line))
        {
            "this rule changes no verdict: several other rules together cover it"
        } else {
            return Ok(None);
        };
        return Ok(Some(message.to_owned()));
    };
    let text = format_excerpt(covering_rule.to_bytes());
    Ok(match covering_rule.line {
        line if managed.contains_line(line) => None,
        line if covering_rule.get_key() == rule.get_key() => {
            Some(format!("line {line} has the same rule"))
        }
        line if analysis.reported_lines.contains(&line) => None,
        line if covering_rule.verdict == rule.verdict => Some(format!(
            "this rule changes no verdict: `{text}` in line {line} covers it"
        )),
        line => Some(format!(
            "this rule never wins: `{text}` in line {line} outranks it"
        )),
    })
}

/// Returns the highest-precedence other rule that matches every URL of `rule`.
///
/// A pattern that matches the path in which each `*` is a byte that no rule contains matches all of its expansions.
fn find_covering_rule<'a>(policy: &'a Policy, rule: &Rule) -> Option<&'a Rule> {
    const FILLER: u8 = 1;
    let core = rule.pattern.get_core().iter();
    let mut path: Vec<u8> = core
        .map(|&byte| if byte == b'*' { FILLER } else { byte })
        .collect();
    if !rule.pattern.is_anchored() {
        path.push(FILLER);
    }
    if !path.starts_with(b"/") {
        path.insert(0, b'/');
    }
    let winner = policy
        .get_matcher()
        .find_winner_excluding(&path, Some(rule), &mut 0)?;
    // The leading `*` of `*/a` may be empty, and `/*/a` does not match that expansion.
    let [b'/', FILLER, shortest_path @ ..] = &path[..] else {
        return Some(winner);
    };
    if !rule.pattern.get_prefix().is_empty()
        || !shortest_path.starts_with(b"/")
        || winner.pattern.matches_path(shortest_path)
    {
        return Some(winner);
    }
    policy.get_matcher().get_rules().iter().find(|other| {
        other.id != rule.id
            && other.pattern.matches_path(&path)
            && other.pattern.matches_path(shortest_path)
    })
}
