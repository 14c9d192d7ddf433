//! A group for a retired or nonexistent name, while the intended crawler remains allowed.

use rustc_hash::FxHashSet;

use super::declaration::{Lint, has_copied_blocklist};
use super::joined_groups::is_accidentally_merged;
use crate::crawlers::table::{CrawlerInfo, Purpose, Status};
use crate::crawlers::{Crawler, CrawlerEntry};
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::fix::{Fix, FixScope};
use crate::patch::Patch;
use crate::proof::{Layer, Undecided};
use crate::prose::format_alternatives;
use crate::robots::group::parse_product_token;
use crate::robots::{Matcher, RobotsTxt, Verdict};

pub static LINT: Lint = Lint::new(
    "blocks-nobody",
    "A group names a crawler that does not exist",
)
.with_rules_check(check_rules);

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let mut findings = Vec::new();
    let mut reported_crawlers = FxHashSet::default();
    for entry in analysis
        .policy_set
        .entries
        .iter()
        .filter(|entry| entry.has_own_group())
    {
        let Some(info) = entry.crawler.info.filter(|info| !info.is_active()) else {
            continue;
        };
        let Some(intended) = find_intended_crawler(analysis.robots, entry, info) else {
            continue;
        };
        let policy = analysis.policy_set.get_policy(entry);
        let actual = Matcher::new(
            analysis
                .robots
                .iter_selected_rules(&intended.select_groups(analysis.robots)),
        );
        let layers = [
            Layer::with_verdict(Verdict::Disallowed, policy.get_matcher()),
            Layer::with_verdict(Verdict::Allowed, &actual),
        ];
        let Some(witness) = analysis.prover.find_combination(&[], &layers)? else {
            continue;
        };
        let is_fully_disallowed = analysis.is_fully_disallowed(policy)?;
        // Path-specific rules were written for the retired crawler, not for its successor.
        let is_outdated = info.status == Status::Retired
            && (!is_fully_disallowed || has_sibling_group(analysis, &intended));
        let is_blocklist_noise = !intended.get_purpose().is_some_and(Purpose::is_ai)
            && has_copied_blocklist(analysis.robots);
        let is_minor = is_outdated
            || is_blocklist_noise
            || !reported_crawlers.insert(intended.name.to_string());
        findings.push(
            build_finding(analysis.robots, entry, info, &intended, is_fully_disallowed)
                .with_evidence(Some(witness), &intended, Verdict::Allowed)
                .with_minor_flag(is_minor),
        );
    }
    Ok(findings)
}

/// Returns the crawler that the name was intended for, or `None` if the file already names it or
/// the intent is unclear.
fn find_intended_crawler(
    robots: &RobotsTxt,
    entry: &CrawlerEntry,
    info: &CrawlerInfo,
) -> Option<Crawler> {
    let line = entry.selection.get_agent_lines()[0];
    // `Yahoo Pipes` is a different crawler from the one that `Yahoo` is a misnomer for.
    if info.status == Status::Misnomer && robots.get_value(line).contains(&b' ') {
        return None;
    }
    let replacements = info.get_replacements();
    let mut names = replacements
        .iter()
        .map(|name| parse_product_token(name.as_bytes()));
    if names
        .clone()
        .any(|name| robots.groups.select_by_name(name).is_some())
    {
        return None;
    }
    // The rules of an accidentally merged group were not written for this name.
    if is_accidentally_merged(robots, line) {
        return None;
    }
    names.next().map(Crawler::from_name)
}

/// Whether the file names a crawler with the same operator and purpose as `intended`, so that the
/// block is effective.
fn has_sibling_group(analysis: &Analysis<'_>, intended: &Crawler) -> bool {
    let operator = intended.info.and_then(|info| info.operator);
    analysis.policy_set.entries.iter().any(|entry| {
        entry.has_own_group()
            && entry.crawler.get_purpose() == intended.get_purpose()
            && operator.is_some()
            && entry.crawler.info.and_then(|info| info.operator) == operator
    })
}

fn build_finding(
    robots: &RobotsTxt,
    entry: &CrawlerEntry,
    info: &CrawlerInfo,
    intended: &Crawler,
    is_fully_disallowed: bool,
) -> Finding {
    let line = robots.get_line(entry.selection.get_agent_lines()[0]);
    let replacements = info.get_replacements();
    let reason = if info.status == Status::Retired {
        "is retired"
    } else {
        "is not a crawler name"
    };
    let message = format!(
        "{} {reason}, so this group does not apply to {}",
        info.spelling,
        format_alternatives(&replacements)
    );
    let finding = LINT.build_warning(line, message).with_span(&line.value);
    // In its own group, the intended crawler would lose the rules that it currently obeys.
    if !is_fully_disallowed {
        return finding.with_advice(format!(
            "if {} should obey these rules, add them to the group that it obeys",
            replacements[0]
        ));
    }
    if intended.is_search() {
        return finding.with_advice(format!(
            "delete the group; name {} only if it must not crawl the site",
            replacements[0]
        ));
    }
    let new_line = format!("User-agent: {}", replacements[0]);
    let scope = FixScope {
        names: vec![intended.name.to_string()],
        ..FixScope::default()
    };
    let patch = Patch::insert_after(robots, line, &[&new_line]);
    finding.with_fix(
        format!("add `{new_line}` to the group"),
        Fix::new_unsafe(patch, scope.restrict_to_disallowing()),
    )
}
