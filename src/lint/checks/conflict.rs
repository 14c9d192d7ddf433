//! A Disallow that an Allow of the same pattern cancels.

use rustc_hash::FxHashMap;

use super::declaration::Lint;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::proof::Undecided;
use crate::robots::parse::Line;
use crate::robots::{Pattern, Rule, Verdict};

pub static LINT: Lint = Lint::new("conflict", "One pattern is both allowed and disallowed")
    .with_rules_check(check_rules);

const MAX_NEARBY_LINE_DISTANCE: usize = 5;

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let mut findings = Vec::new();
    for policy in &analysis.policy_set.policies {
        let mut allows: FxHashMap<&Pattern, &Rule> = FxHashMap::default();
        // By precedence, an Allow comes before the Disallow of the same pattern.
        for rule in policy
            .get_matcher()
            .get_rules()
            .iter()
            .filter(|rule| rule.pattern == analysis.robots.rules[rule.id].pattern)
        {
            if rule.verdict == Verdict::Allowed {
                allows.entry(&rule.pattern).or_insert(rule);
            } else if let Some(allow) = allows.get(&rule.pattern) {
                let witness = analysis
                    .prover
                    .find_url_won_by(policy.get_matcher(), allow)?;
                findings.push(
                    build_finding(analysis.get_rule_line(rule), allow, rule).with_evidence(
                        witness,
                        analysis.get_representative_crawler(policy),
                        Verdict::Allowed,
                    ),
                );
                analysis.reported_lines.insert(allow.line);
            }
        }
    }
    Ok(findings)
}

fn build_finding(line: &Line, allow: &Rule, disallow: &Rule) -> Finding {
    if allow.pattern.matches_everything() && allow.group < disallow.group {
        let message = format!(
            "the `{allow}` of an earlier group (line {}) wins the tie, so this rule disallows nothing",
            allow.line
        );
        return LINT.build_error(line, message).with_advice(
            "delete that Allow, or disable its source, such as a CDN's managed robots.txt",
        );
    }
    // An Allow far below its Disallow was added as an intentional override.
    let is_override = allow.group == disallow.group
        && allow.line > disallow.line + MAX_NEARBY_LINE_DISTANCE
        && !allow.pattern.matches_everything();
    let merged = if allow.group == disallow.group {
        ""
    } else {
        ", whose group is merged with this one,"
    };
    LINT.build_warning(
        line,
        format!(
            "line {}{merged} allows the same pattern, and Allow wins the tie",
            allow.line
        ),
    )
    .with_advice("delete the unintended rule")
    .with_minor_flag(is_override)
}
