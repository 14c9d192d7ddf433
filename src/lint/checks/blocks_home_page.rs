//! An allowlist of pages that omits the home page.

use super::declaration::Lint;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::path_classes::is_page_rule;
use crate::lint::severity::PRIMARY_SEARCH_CRAWLERS;
use crate::proof::{Undecided, Witness};
use crate::robots::Verdict;

pub static LINT: Lint = Lint::new("blocks-home-page", "An allowlist omits the home page")
    .with_rules_check(check_rules)
    .mark_notes_only();

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let mut findings = Vec::new();
    for entry in PRIMARY_SEARCH_CRAWLERS.map(|name| analysis.get_entry(name)) {
        let policy = analysis.policy_set.get_policy(entry);
        // A rule such as `Disallow: /$` names the home page, and so is intentional.
        let Some(rule) = policy.get_matcher().find_winner(b"/").filter(|rule| {
            rule.verdict == Verdict::Disallowed && rule.pattern.matches_everything()
        }) else {
            continue;
        };
        let mut rules = policy.get_matcher().get_rules().iter();
        if !rules.any(|rule| rule.verdict == Verdict::Allowed && is_page_rule(rule))
            || analysis.is_fully_disallowed(policy)?
        {
            continue;
        }
        let message = format!(
            "{} may fetch some pages but not the home page, so its search result has no snippet",
            entry.crawler.name
        );
        findings.push(
            LINT.build_note(analysis.get_rule_line(rule), message)
                .with_added_rules(analysis.robots, Verdict::Allowed, &["/$"])
                .with_evidence(
                    Witness::from_path(b"/".to_vec()),
                    &entry.crawler,
                    Verdict::Disallowed,
                ),
        );
    }
    Ok(findings)
}
