//! Markdown output of `crawlers`.

use std::io::{self, Write};

use super::messages;
use super::overview::Overview;
use crate::cli::output::markdown::syntax::{escape_markdown, format_code_cell, format_code_span};
use crate::crawlers::table::{CrawlerInfo, Purpose};

pub fn write_known_crawlers(rows: &[&'static CrawlerInfo], out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "| Crawler | Operator | Purpose | Fallback groups | Note | Source |\n|---|---|---|---|---|---|"
    )?;
    for info in rows {
        let texts = [
            info.spelling,
            info.operator.unwrap_or_default(),
            messages::get_kind_label(info),
            &messages::format_crawler_info(info),
            info.note.unwrap_or_default(),
        ];
        writeln!(
            out,
            "| {} | {} |",
            texts.map(escape_markdown).join(" | "),
            info.source.unwrap_or_default()
        )?;
    }
    Ok(())
}

pub fn write_overview(overview: &Overview, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "### Crawlers under {}\n",
        format_code_span(&overview.file.name)
    )?;
    for purpose in Purpose::SETS {
        if let Some(text) = messages::format_purpose_summary(overview, purpose) {
            writeln!(
                out,
                "- **{}:** {}",
                messages::get_purpose_title(purpose),
                escape_markdown(&text)
            )?;
        }
    }
    writeln!(
        out,
        "\n| Access | Exceptions | Preferences | Crawlers |\n|---|---|---|---|"
    )?;
    for crawler_class in &overview.classes {
        let summary = &crawler_class.summary;
        let paths = messages::format_exceptions(summary, |path| format_code_cell(path));
        let preferences =
            messages::format_preferences(summary, |path| format_code_cell(path)).join("; ");
        let crawlers = escape_markdown(&messages::format_crawler_class(overview, crawler_class));
        writeln!(
            out,
            "| {} | {paths} | {preferences} | {crawlers} |",
            messages::format_access_level(summary)
        )?;
    }
    Ok(())
}
