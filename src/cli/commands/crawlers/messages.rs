//! Messages of `crawlers`.

use std::collections::BTreeMap;

use super::access::{AccessLevel, AccessSummary};
use super::overview::{CrawlerClass, Overview};
use crate::cli::output::messages::{WELL_KNOWN_CRAWLERS, has_own_group};
use crate::crawlers::table::{CrawlerInfo, Purpose, Status};
use crate::crawlers::{Crawler, CrawlerEntry};
use crate::escape::format_excerpt;
use crate::prose::{format_alternatives, format_count, format_list};

const MAX_SHOWN_PATHS: usize = 5;
const MAX_NAMES_WITHOUT_GROUP: usize = 8;

pub fn get_purpose_title(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Search => "Search",
        Purpose::AiTraining => "AI training",
        Purpose::AiSearch => "AI search",
        Purpose::UserFetch => "AI user fetches",
        Purpose::Ads => "Ads",
        Purpose::Seo => "SEO tools",
        Purpose::Social => "Link previews",
        Purpose::Archive => "Archives",
        Purpose::Tool => "Site copiers",
        Purpose::Other => "Other",
    }
}

/// `closed to 3 of 31 (GPTBot and 2 more), open to 28 (...)`. `None` if no crawler has the purpose.
pub fn format_purpose_summary(overview: &Overview, purpose: Purpose) -> Option<String> {
    let entries = overview.filter_entries_by_purpose(purpose);
    let total = entries.len();
    let mut parts = Vec::new();
    for access_level in [
        AccessLevel::FullyDisallowed,
        AccessLevel::MostlyDisallowed,
        AccessLevel::MostlyAllowed,
        AccessLevel::FullyAllowed,
    ] {
        let mut matching_entries = entries.clone();
        matching_entries
            .retain(|entry| overview.get_access_summary(entry).access_level == access_level);
        let access_label = access_level.format_label();
        match matching_entries.len() {
            0 => {}
            1 if total == 1 => parts.push(format!(
                "{access_label} to {}",
                format_example_names(overview, matching_entries)
            )),
            count if count == total => parts.push(format!("{access_label} to all {total}")),
            count if parts.is_empty() => parts.push(format!(
                "{access_label} to {count} of {total} ({})",
                format_example_names(overview, matching_entries)
            )),
            count => parts.push(format!(
                "{access_label} to {count} ({})",
                format_example_names(overview, matching_entries)
            )),
        }
    }
    (total > 0).then(|| {
        format!(
            "{}.{}",
            parts.join(", "),
            format_preference_counts(overview, &entries)
        )
    })
}

fn format_example_names(overview: &Overview, mut entries: Vec<&CrawlerEntry>) -> String {
    entries.sort_by_key(|entry| !WELL_KNOWN_CRAWLERS.contains(&&*entry.crawler.name));
    format_list(
        &entries
            .iter()
            .map(|entry| format_excerpt(overview.get_display_name(entry)))
            .collect::<Vec<_>>(),
        3,
    )
}

fn format_preference_counts(overview: &Overview, entries: &[&CrawlerEntry]) -> String {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for preferences in entries
        .iter()
        .map(|entry| overview.get_access_summary(entry).preferences)
        .filter(|preferences| !preferences.is_empty())
    {
        *counts.entry(preferences.to_string()).or_default() += 1;
    }
    let mut text = String::new();
    for (preferences, count) in counts {
        let quantifier = if count == entries.len() {
            "all".to_owned()
        } else {
            count.to_string()
        };
        text += &format!(" Stated to {quantifier}: {preferences}.");
    }
    text
}

/// `Open except for 2 paths`
pub fn format_access_level(summary: &AccessSummary) -> String {
    let paths = format_count(summary.exceptions.len(), "path");
    match summary.access_level {
        AccessLevel::FullyAllowed => "Open".to_owned(),
        AccessLevel::MostlyAllowed => format!("Open except for {paths}"),
        AccessLevel::MostlyDisallowed if summary.exceptions.is_empty() => {
            "Closed except for some URLs".to_owned()
        }
        AccessLevel::MostlyDisallowed => format!("Closed except for {paths}"),
        AccessLevel::FullyDisallowed => "Closed".to_owned(),
    }
}

/// The first `MAX_SHOWN_PATHS` exception paths, each formatted by `quote`.
pub fn format_exceptions(summary: &AccessSummary, quote: impl Fn(&[u8]) -> String) -> String {
    let paths: Vec<String> = summary
        .exceptions
        .iter()
        .map(|rule| quote(rule.pattern.as_str().as_bytes()))
        .collect();
    format_list(&paths, MAX_SHOWN_PATHS)
}

/// The site-wide preferences, followed by those of each path.
pub fn format_preferences(summary: &AccessSummary, quote: impl Fn(&[u8]) -> String) -> Vec<String> {
    let mut statements =
        Vec::from_iter((!summary.preferences.is_empty()).then(|| summary.preferences.to_string()));
    for scoped in &summary.preferences_by_path {
        let formatted = if scoped.preferences.is_empty() {
            "none".to_owned()
        } else {
            scoped.preferences.to_string()
        };
        statements.push(format!(
            "under {}: {formatted}",
            quote(scoped.path.get_value())
        ));
    }
    statements
}

/// Names each crawler that has its own group, and summarizes the others in one phrase.
pub fn format_crawler_class(overview: &Overview, crawler_class: &CrawlerClass) -> String {
    let mut names = Vec::new();
    let mut ungrouped = Vec::new();
    let entries = crawler_class
        .entry_indices
        .iter()
        .map(|&entry| &overview.policy_set.entries[entry]);
    let has_wildcard = entries.clone().any(|entry| entry.crawler.is_wildcard());
    for entry in entries {
        if has_own_group(entry) {
            names.push(format_excerpt(overview.get_display_name(entry)));
        } else if !entry.crawler.is_wildcard() {
            ungrouped.push(entry);
        }
    }
    if has_wildcard {
        let examples_suffix = if ungrouped.is_empty() {
            String::new()
        } else {
            format!(" ({})", format_example_names(overview, ungrouped))
        };
        names.push(format!(
            "every crawler without a group of its own{examples_suffix}"
        ));
    } else if ungrouped.len() > MAX_NAMES_WITHOUT_GROUP {
        names.push(format!(
            "{} without a group of their own ({})",
            format_count(ungrouped.len(), "crawler"),
            format_example_names(overview, ungrouped)
        ));
    } else {
        names.extend(
            ungrouped
                .iter()
                .map(|entry| format_excerpt(overview.get_display_name(entry))),
        );
    }
    format_list(&names, names.len())
}

/// The fallback groups of an active crawler, or the replacement of an inactive name.
pub fn format_crawler_info(info: &'static CrawlerInfo) -> String {
    let replacements = format_alternatives(&info.get_replacements());
    let crawler = Crawler::from(info);
    let fallbacks: Vec<&str> = crawler.iter_fallback_chain().skip(1).collect();
    let text = match info.status {
        Status::Active if fallbacks.is_empty() => "none (ignores *)".to_owned(),
        Status::Active => fallbacks.join(", then "),
        Status::Retired if replacements.is_empty() => "no successor".to_owned(),
        Status::Retired => format!("replaced by {replacements}"),
        Status::Misnomer => format!("the correct name is {replacements}"),
        Status::Family => "fallback group of several crawlers".to_owned(),
    };
    if info.may_ignore_robots_txt {
        format!("{text}; may ignore robots.txt")
    } else {
        text
    }
}

/// The purpose of an active crawler, otherwise the status of the name.
pub fn get_kind_label(info: &CrawlerInfo) -> &'static str {
    if info.is_active() {
        info.purpose.as_str()
    } else {
        info.status.as_str()
    }
}
