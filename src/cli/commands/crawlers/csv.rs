//! The CSV view of `crawlers`.

use std::io::{self, Write};

use super::messages;
use super::overview::Overview;
use crate::cli::output::csv::write_row;
use crate::crawlers::Crawler;
use crate::crawlers::table::CrawlerInfo;
use crate::escape::escape_invalid_utf8;

pub fn write_known_crawlers(rows: &[&'static CrawlerInfo], out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "crawler,operator,purpose,status,instead,fallback,obeys_wildcard,may_ignore_robots_txt,source,note"
    )?;
    for info in rows {
        let cells = [
            info.spelling,
            info.operator.unwrap_or_default(),
            info.purpose.as_str(),
            info.status.as_str(),
            &info.get_replacements().join(" "),
            info.fallback.unwrap_or_default(),
            &info.obeys_wildcard.to_string(),
            &info.may_ignore_robots_txt.to_string(),
            info.source.unwrap_or_default(),
            info.note.unwrap_or_default(),
        ];
        write_row(&cells, out)?;
    }
    Ok(())
}

pub fn write_overview(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "crawler,operator,purpose,group,openness,exceptions,preferences"
    )?;
    for entry in &overview.policy_set.entries {
        let summary = overview.get_access_summary(entry);
        let exceptions: Vec<&str> = summary
            .exceptions
            .iter()
            .map(|rule| rule.pattern.as_str())
            .collect();
        let cells = [
            &*escape_invalid_utf8(overview.get_display_name(entry)),
            entry
                .crawler
                .info
                .and_then(|info| info.operator)
                .unwrap_or_default(),
            entry.crawler.info.map_or("", messages::get_kind_label),
            entry.selection.get_name().unwrap_or_default(),
            summary.access_level.as_str(),
            &exceptions.join(" "),
            &messages::format_preferences(summary, |path| escape_invalid_utf8(path).into_owned())
                .join("; "),
        ];
        write_row(&cells, out)?;
    }
    Ok(())
}

/// The header of a table with a row for each site and a column for each crawler.
pub fn write_sites_header(crawlers: &[Crawler], out: &mut dyn Write) -> io::Result<()> {
    let names = crawlers.iter().map(|crawler| &*crawler.name);
    write_row(
        &Vec::from_iter(["site"].into_iter().chain(names).chain(["preferences"])),
        out,
    )
}

/// `overview` must cover the crawlers of the header. The preferences column comes from the first
/// crawler that has any.
pub fn write_site_row(
    site: &str,
    overview: Option<&Overview>,
    crawler_count: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(overview) = overview else {
        return write_row(
            &[&[site], &vec!["error"; crawler_count][..], &[""]].concat(),
            out,
        );
    };
    let summaries = overview
        .policy_set
        .entries
        .iter()
        .map(|entry| overview.get_access_summary(entry));
    let mut preference_texts = summaries.clone().map(|summary| {
        messages::format_preferences(summary, |path| escape_invalid_utf8(path).into_owned())
            .join("; ")
    });
    let preferences = preference_texts
        .find(|text| !text.is_empty())
        .unwrap_or_default();
    let access_labels = summaries.map(|summary| summary.access_level.as_str());
    write_row(
        &Vec::from_iter(
            [site]
                .into_iter()
                .chain(access_labels)
                .chain([preferences.as_str()]),
        ),
        out,
    )
}
