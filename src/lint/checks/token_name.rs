//! A User-agent value that resembles the policy token, but does not match it.

use rustc_hash::FxHashMap;

use super::declaration::Lint;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::proof::{Layer, Undecided, Witness};
use crate::robots::group::{POLICY_TOKEN, WILDCARD, is_misspelled_policy_token};
use crate::robots::{Matcher, Verdict};

pub static LINT: Lint =
    Lint::new("token-name", "The AI training token is misspelled").with_rules_check(check_rules);

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let robots = analysis.robots;
    let wildcard_entry = analysis.get_entry(WILDCARD);
    let mut findings = Vec::new();
    let mut examples_by_group = FxHashMap::default();
    for (group_index, group) in robots.groups.iter().enumerate() {
        for agent in &group.agents {
            if !is_misspelled_policy_token(robots.get_value(agent.line))
                || analysis.reported_lines.contains(&agent.line)
            {
                continue;
            }
            let witness = match examples_by_group.get(&group_index) {
                Some(witness) => Option::clone(witness),
                None => find_example(analysis, group_index)?,
            };
            examples_by_group.insert(group_index, witness.clone());
            let verdict = witness.as_ref().map_or(Verdict::Allowed, |witness| {
                let policy = analysis.get_policy(WILDCARD);
                policy.decide_path(&witness.path).get_verdict()
            });
            let line = robots.get_line(agent.line);
            let message = format!(
                "vendors match `{POLICY_TOKEN}` exactly, so this group states no ai-train preference"
            );
            findings.push(
                LINT.build_warning(line, message)
                    .with_span(&line.value)
                    .with_line_replacement(robots, &[format!("User-agent: {POLICY_TOKEN}")])
                    .with_evidence(witness, &wildcard_entry.crawler, verdict),
            );
        }
    }
    Ok(findings)
}

/// Returns a crawlable URL that the group was meant to opt out, or else the home page.
fn find_example(
    analysis: &mut Analysis<'_>,
    group_index: usize,
) -> Result<Option<Witness>, Undecided> {
    let group_matcher = Matcher::new(analysis.robots.iter_group_rules(&[group_index]));
    let layers = [
        Layer::with_verdict(Verdict::Disallowed, &group_matcher),
        Layer::with_verdict(
            Verdict::Allowed,
            analysis.get_policy(WILDCARD).get_matcher(),
        ),
    ];
    let witness = analysis.prover.find_combination(&[], &layers)?;
    Ok(witness.or_else(|| Witness::from_path(b"/".to_vec())))
}
