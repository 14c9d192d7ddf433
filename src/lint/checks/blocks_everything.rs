//! A search crawler that is fully disallowed by the `*` or Googlebot group.

use std::collections::BTreeMap;

use super::declaration::Lint;
use super::joined_groups::is_accidentally_merged;
use crate::crawlers::CrawlerEntry;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::severity::{is_major_name, is_primary_search_name};
use crate::proof::{Undecided, Witness};
use crate::prose::format_list;
use crate::robots::group::WILDCARD;
use crate::robots::{RobotsTxt, Verdict};

pub static LINT: Lint = Lint::new("blocks-everything", "A search crawler can fetch nothing")
    .with_rules_check(check_rules);

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let policy_set = analysis.policy_set;
    let mut by_line: BTreeMap<usize, Vec<&CrawlerEntry>> = BTreeMap::new();
    for policy in &policy_set.policies {
        let entries: Vec<&CrawlerEntry> = policy_set
            .iter_entries(policy)
            .filter(|entry| is_implicitly_matched_search_crawler(entry))
            .collect();
        if !entries.is_empty() && analysis.is_fully_disallowed(policy)? {
            let site_wide_rule = policy
                .get_matcher()
                .get_rules()
                .iter()
                .find(|rule| rule.pattern.matches_everything());
            let line = site_wide_rule
                .or(policy.get_matcher().find_winner(b"/"))
                .map_or(1, |rule| rule.line);
            by_line.entry(line).or_default().extend(entries);
        }
    }
    let mut findings = Vec::new();
    for (line, mut entries) in by_line {
        entries.sort_by_key(|entry| {
            (
                !is_primary_search_name(&entry.crawler.name),
                !is_major_name(&entry.crawler.name),
            )
        });
        let names: Vec<&str> = entries.iter().map(|entry| &*entry.crawler.name).collect();
        let message = format!(
            "{} cannot fetch any URL. The site can stay indexed, without snippets; only a noindex meta tag or X-Robots-Tag header on an allowed URL removes it",
            format_list(&names, 3)
        );
        let finding = LINT
            .build_error(analysis.robots.get_line(line), message)
            .mark_lost_access()
            .with_advice(get_advice(analysis.robots, entries[0], line));
        findings.push(finding.with_evidence(
            Witness::from_path(b"/".to_vec()),
            &entries[0].crawler,
            Verdict::Disallowed,
        ));
    }
    Ok(findings)
}

fn get_advice(robots: &RobotsTxt, entry: &CrawlerEntry, rule_line: usize) -> &'static str {
    let agent_lines = entry.selection.get_agent_lines().iter();
    let agent_line = agent_lines.take_while(|&&line| line < rule_line).last();
    if agent_line.is_some_and(|&line| is_accidentally_merged(robots, line)) {
        "keep the rule, which was written for another crawler, and separate the two joined groups"
    } else {
        "narrow the rule or add a group for these crawlers; if it is intentional, add the comment `# robotest: ignore blocks-everything`"
    }
}

fn is_implicitly_matched_search_crawler(entry: &CrawlerEntry) -> bool {
    entry.crawler.is_search()
        && entry
            .selection
            .get_name()
            .is_some_and(|name| name == WILDCARD || name.eq_ignore_ascii_case("Googlebot"))
}
