//! A Disallow for a query parameter that also matches longer names, or matches only the first parameter.

use rustc_hash::FxHashSet;

use super::declaration::Lint;
use crate::crawlers::Policy;
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;

use crate::proof::{Undecided, Witness};
use crate::robots::group::is_name_byte;
use crate::robots::{Rule, Verdict};

pub static LINT: Lint = Lint::new(
    "parameter-rule",
    "A rule matches more or less than its query parameter",
)
.with_rules_check(check_rules)
.mark_notes_only();

/// A file often has dozens of such rules. Verifying a fix for each would add about 40% to the run time.
const MAX_FIXES_PER_FILE: usize = 3;

/// The parts of an unanchored pattern with one parameter, such as `/shop/*?sort=price`.
struct ParameterPattern<'a> {
    /// The pattern of the path, before any `?`: `/shop/*`.
    path: &'a str,
    /// Whether a `?` follows `path`.
    has_query_start: bool,
    /// Whether a `*` directly precedes the name.
    is_name_unbounded: bool,
    name: &'a str,
    /// The name and the rest of the pattern: `sort=price`.
    parameter: &'a str,
}

impl<'a> ParameterPattern<'a> {
    fn from_rule(rule: &'a Rule) -> Option<Self> {
        let core = str::from_utf8(rule.pattern.get_core()).ok()?;
        let (head, value) = core.split_once('=')?;
        let prefix = head.trim_end_matches(|c| u8::try_from(c).is_ok_and(is_name_byte));
        let name = &head[prefix.len()..];
        let is_name_unbounded = prefix.ends_with('*');
        let query_path = prefix.trim_end_matches('*').strip_suffix('?');
        let path = query_path.or(is_name_unbounded.then_some(prefix))?;
        // `*_id=` is intended as a suffix.
        let is_single_parameter = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && !path.contains(['?', '&', ';'])
            && !value.contains(['&', '=']);
        (is_single_parameter && !rule.pattern.is_anchored()).then_some(Self {
            path,
            has_query_start: query_path.is_some(),
            is_name_unbounded,
            name,
            parameter: &core[prefix.len()..],
        })
    }

    /// Builds a URL whose query is `query_prefix` followed by the parameter.
    fn build_sample(&self, query_prefix: &str) -> Vec<u8> {
        let path = self.path.replace('*', "page");
        let slash = if path.starts_with('/') { "" } else { "/" };
        let parameter = self.parameter.replace('*', "");
        format!("{slash}{path}?{query_prefix}{parameter}").into_bytes()
    }

    /// Returns the pattern for the parameter at any index but the first.
    fn format_later_parameter(&self) -> String {
        let separator = if self.path.ends_with('*') { "&" } else { "?*&" };
        format!("{}{separator}{}", self.path, self.parameter)
    }
}

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let mut findings = Vec::new();
    let mut seen = FxHashSet::default();
    for policy in analysis.iter_major_policies() {
        for rule in policy.get_matcher().get_rules() {
            if rule.verdict == Verdict::Disallowed
                && let Some(pattern) = ParameterPattern::from_rule(rule)
                && !analysis.reported_lines.contains(&rule.line)
                && seen.insert(rule.id)
            {
                findings.extend(if pattern.is_name_unbounded {
                    check_longer_names(analysis, policy, rule, &pattern)
                } else {
                    check_later_parameters(analysis, policy, rule, &pattern)
                });
            }
        }
    }
    findings.sort_by_key(|finding| finding.line.number);
    for finding in findings.iter_mut().skip(MAX_FIXES_PER_FILE) {
        finding.remove_fix("");
    }
    Ok(findings)
}

fn check_longer_names(
    analysis: &Analysis<'_>,
    policy: &Policy,
    rule: &Rule,
    pattern: &ParameterPattern<'_>,
) -> Option<Finding> {
    let sample = pattern.build_sample("other_");
    let matcher = policy.get_matcher();
    matcher
        .find_winner(&sample)
        .filter(|winner| winner.id == rule.id)?;
    if Verdict::from_winner(matcher.find_winner_excluding(&sample, Some(rule), &mut 0))
        == Verdict::Disallowed
    {
        return None;
    }
    let message = format!(
        "this rule also disallows every parameter whose name ends in `{}`",
        format_excerpt(pattern.name)
    );
    let later_parameter = if pattern.has_query_start {
        format!("{}?*&{}", pattern.path, pattern.parameter)
    } else {
        pattern.format_later_parameter()
    };
    let lines = [
        format!("Disallow: {}?{}", pattern.path, pattern.parameter),
        format!("Disallow: {later_parameter}"),
    ];
    let finding = LINT
        .build_note(analysis.get_rule_line(rule), message)
        .with_advice("match the name only after `?` or `&`")
        .with_line_replacement(analysis.robots, &lines)
        .restrict_fix_to_winner(rule, Verdict::Allowed);
    Some(finding.with_evidence(
        Witness::from_path(sample),
        analysis.get_representative_crawler(policy),
        Verdict::Disallowed,
    ))
}

fn check_later_parameters(
    analysis: &Analysis<'_>,
    policy: &Policy,
    rule: &Rule,
    pattern: &ParameterPattern<'_>,
) -> Option<Finding> {
    // `/index.php?title=Help` names one page, not a parameter.
    if !pattern.path.ends_with('*') && !pattern.parameter.ends_with('=') {
        return None;
    }
    let sample = pattern.build_sample("other=1&");
    let is_missed = policy
        .get_matcher()
        .find_winner(&sample)
        .is_none_or(|winner| winner.verdict == Verdict::Allowed && !winner.outranks_rule(rule));
    if !is_missed {
        return None;
    }
    let message = format!(
        "this rule matches `{}` only as the first parameter of a query",
        format_excerpt(pattern.name)
    );
    let finding = LINT
        .build_note(analysis.get_rule_line(rule), message)
        .with_advice("add a rule that matches the name after `&`")
        .with_added_rules(
            analysis.robots,
            Verdict::Disallowed,
            &[pattern.format_later_parameter()],
        );
    Some(finding.with_evidence(
        Witness::from_path(sample),
        analysis.get_representative_crawler(policy),
        Verdict::Allowed,
    ))
}
