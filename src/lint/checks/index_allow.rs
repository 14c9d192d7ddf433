//! An allowed index page, whose directory only Google's crawlers treat as allowed too.

use super::declaration::Lint;
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::proof::{Undecided, Witness};
use crate::robots::Verdict;

pub static LINT: Lint = Lint::new(
    "index-allow",
    "Only Google extends an index page's Allow to its directory",
)
.with_rules_check(check_rules)
.mark_notes_only();

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let mut findings = Vec::new();
    for policy in analysis
        .policy_set
        .policies
        .iter()
        .filter(|policy| !policy.selection.has_directory_rules)
    {
        for rule in policy.get_matcher().get_rules() {
            let Some(directory_rule) = rule.directory_rule.as_ref() else {
                continue;
            };
            let directory = String::from_utf8_lossy(directory_rule.pattern.get_core());
            let path = directory.replace('*', "page").into_bytes();
            if policy
                .get_matcher()
                .find_winner(&path)
                .is_some_and(|winner| {
                    winner.verdict == Verdict::Disallowed && directory_rule.outranks_rule(winner)
                })
            {
                let message = format!(
                    "Google reads this rule as also allowing {}, but other crawlers do not",
                    format_excerpt(&*directory)
                );
                let finding = LINT
                    .build_note(analysis.get_rule_line(rule), message)
                    .with_added_rules(
                        analysis.robots,
                        Verdict::Allowed,
                        &[directory_rule.pattern.as_str()],
                    );
                findings.push(finding.with_evidence(
                    Witness::from_path(path),
                    analysis.get_representative_crawler(policy),
                    Verdict::Disallowed,
                ));
            }
        }
    }
    Ok(findings)
}
