//! JSON output of `crawlers`: one object per crawler.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Number;

use super::access::AccessSummary;
use super::overview::Overview;
use crate::cli::output::json::common::PreferenceValues;
use crate::cli::output::json::writer::write_json_line;
use crate::crawlers::table::CrawlerInfo;
use crate::crawlers::{Crawler, CrawlerEntry};
use crate::escape::escape_invalid_utf8;
use crate::robots::crawl_delay::CrawlDelays;

#[derive(Serialize)]
struct CrawlerRow<'a> {
    crawler: &'a str,
    #[serde(flatten)]
    policy: Option<PolicyFields<'a>>,
    operator: Option<&'a str>,
    purpose: Option<&'a str>,
    fallbacks: Vec<&'a str>,
    obeys_wildcard: bool,
    may_ignore_robots_txt: bool,
    source: Option<&'a str>,
    note: Option<&'a str>,
    spelling: Cow<'a, str>,
    status: Option<&'a str>,
    instead: Vec<&'a str>,
    header_tokens: Vec<&'a str>,
}

#[derive(Serialize)]
struct PolicyFields<'a> {
    group: Option<&'a str>,
    access: &'a str,
    openness: &'a str,
    exceptions: Vec<&'a str>,
    preferences: PreferenceValues,
    preferences_by_path: BTreeMap<&'a str, PreferenceValues>,
    crawl_delay: Option<Number>,
    sitemaps: &'a [Cow<'a, str>],
}

impl<'a> PolicyFields<'a> {
    fn new(
        entry: &'a CrawlerEntry,
        summary: &'a AccessSummary,
        crawl_delays: &CrawlDelays,
        sitemaps: &'a [Cow<'a, str>],
    ) -> Self {
        let by_path = summary.preferences_by_path.iter();
        Self {
            group: entry.selection.get_name(),
            access: summary.access_level.to_access().as_str(),
            openness: summary.access_level.as_str(),
            exceptions: summary
                .exceptions
                .iter()
                .map(|rule| rule.pattern.as_str())
                .collect(),
            preferences: PreferenceValues(summary.preferences),
            preferences_by_path: by_path
                .map(|scoped| {
                    (
                        scoped.path.pattern.as_str(),
                        PreferenceValues(scoped.preferences),
                    )
                })
                .collect(),
            // The shortest decimal form, so that a whole number has no fraction.
            crawl_delay: crawl_delays
                .find_seconds(&entry.selection)
                .and_then(|seconds| seconds.to_string().parse().ok()),
            sitemaps,
        }
    }
}

impl<'a> From<&'a Crawler> for CrawlerRow<'a> {
    fn from(crawler: &'a Crawler) -> Self {
        let info = crawler.info;
        Self {
            crawler: &crawler.name,
            policy: None,
            operator: info.and_then(|info| info.operator),
            purpose: info.map(|info| info.purpose.as_str()),
            fallbacks: info.and_then(|info| info.fallback).into_iter().collect(),
            obeys_wildcard: crawler.obeys_wildcard(),
            may_ignore_robots_txt: crawler.may_ignore_robots_txt(),
            source: info.and_then(|info| info.source),
            note: info.and_then(|info| info.note),
            spelling: info.map_or(&*crawler.name, |info| info.spelling).into(),
            status: info.map(|info| info.status.as_str()),
            instead: info.map(CrawlerInfo::get_replacements).unwrap_or_default(),
            header_tokens: info
                .into_iter()
                .flat_map(CrawlerInfo::iter_header_tokens)
                .collect(),
        }
    }
}

pub fn write_known_crawlers(rows: &[&'static CrawlerInfo], out: &mut dyn Write) -> io::Result<()> {
    for &info in rows {
        write_json_line(&CrawlerRow::from(&Crawler::from(info)), &mut *out)?;
    }
    Ok(())
}

pub fn write_overview(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    let robots = &overview.file.robots;
    let crawl_delays = CrawlDelays::new(robots);
    let sitemaps = Vec::from_iter(robots.iter_sitemap_values().map(escape_invalid_utf8));
    for entry in &overview.policy_set.entries {
        let summary = overview.get_access_summary(entry);
        let row = CrawlerRow {
            policy: Some(PolicyFields::new(entry, summary, &crawl_delays, &sitemaps)),
            spelling: escape_invalid_utf8(overview.get_display_name(entry)),
            ..CrawlerRow::from(&entry.crawler)
        };
        write_json_line(&row, &mut *out)?;
    }
    Ok(())
}
