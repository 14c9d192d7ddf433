//! `crawlers`: the known crawlers, and what a file allows for each.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anstyle::Style;

use super::access::AccessLevel;
use super::messages;
use super::overview::Overview;
use crate::cli::output::text::layout::TextWriter;
use crate::cli::output::text::style::{BOLD, DIMMED, ERROR, SUCCESS, Styled, WARNING};
use crate::crawlers::table::{CrawlerInfo, Purpose};
use crate::escape::format_excerpt;

const NAME_WIDTH: usize = 30;

pub fn write_known_crawlers(
    rows: &[&'static CrawlerInfo],
    writer: &mut TextWriter<'_>,
) -> io::Result<()> {
    writeln!(
        writer,
        "{}",
        Styled(
            BOLD,
            format!(
                "  {:<NAME_WIDTH$}{:<13}Fallback groups",
                "Crawler", "Purpose"
            )
        )
    )?;
    for vendor in rows.chunk_by(|a, b| a.operator == b.operator) {
        writeln!(
            writer,
            "\n{}",
            Styled(BOLD, vendor[0].operator.unwrap_or("Unknown operator"))
        )?;
        for info in vendor {
            writer.write_hanging_indent(
                format!(
                    "  {:<2$} {:<13}",
                    info.spelling,
                    messages::get_kind_label(info),
                    NAME_WIDTH - 1
                ),
                messages::format_crawler_info(info),
            )?;
            if let Some(note) = info.note {
                writer.write_hanging_indent("    ", Styled(DIMMED, note))?;
            }
        }
        let sources: BTreeSet<&str> = vendor.iter().filter_map(|info| info.source).collect();
        for source in sources {
            writeln!(writer, "  {}", Styled(DIMMED, source))?;
        }
    }
    Ok(())
}

pub fn write_overview(overview: &Overview, writer: &mut TextWriter<'_>) -> io::Result<()> {
    writeln!(writer, "{}", Styled(BOLD, &overview.file.name))?;
    for purpose in Purpose::SETS {
        if let Some(text) = messages::format_purpose_summary(overview, purpose) {
            writer.write_hanging_indent(
                format!(
                    "  {:<20}",
                    Styled(BOLD, format!("{}:", messages::get_purpose_title(purpose)))
                ),
                text,
            )?;
        }
    }
    for crawler_class in &overview.classes {
        let summary = &crawler_class.summary;
        let style = get_access_style(summary.access_level);
        writeln!(
            writer,
            "\n{}",
            Styled(style, messages::format_access_level(summary))
        )?;
        if !summary.exceptions.is_empty() {
            write_detail(
                "except",
                &messages::format_exceptions(summary, |path| format_excerpt(path)),
                writer,
            )?;
        }
        for statement in messages::format_preferences(summary, |path| format_excerpt(path)) {
            write_detail("states", &statement, writer)?;
        }
        write_detail(
            "crawlers",
            &messages::format_crawler_class(overview, crawler_class),
            writer,
        )?;
    }
    Ok(())
}

pub fn get_access_style(access_level: AccessLevel) -> Style {
    match access_level {
        AccessLevel::FullyAllowed | AccessLevel::MostlyAllowed => SUCCESS,
        AccessLevel::MostlyDisallowed => WARNING,
        AccessLevel::FullyDisallowed => ERROR,
    }
}

fn write_detail(label: &str, text: &str, writer: &mut TextWriter<'_>) -> io::Result<()> {
    writer.write_hanging_indent(format!("  {:<10}", Styled(DIMMED, label)), text)
}
