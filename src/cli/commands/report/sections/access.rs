//! The results of `crawlers`: access by purpose, and the comparison of several sites.

use std::collections::BTreeMap;

use super::SectionKind;
use super::figures::CrawlerAccess;
use crate::cli::commands::crawlers::access::{AccessLevel, AccessSummary};
use crate::cli::commands::crawlers::comparison::{self, Cell, SiteComparison};
use crate::cli::commands::crawlers::messages;
use crate::cli::commands::crawlers::overview::Overview;
use crate::cli::commands::report::document::{Block, Table, Text, Tone};
use crate::cli::commands::report::follow_up::FollowUpCommands;
use crate::cli::commands::report::site::SiteResults;
use crate::crawlers::CrawlerEntry;
use crate::crawlers::table::{CrawlerInfo, Purpose};
use crate::escape::format_excerpt;
use crate::prose::format_list;

const MAX_CRAWLER_NAMES: usize = 12;

/// Shows the major crawlers, or all of the overview's crawlers if `has_selection` is set.
pub fn add_access(
    overview: &Overview,
    has_selection: bool,
    commands: &FollowUpCommands,
    site: &mut SiteResults,
) {
    let entries = overview.policy_set.entries.iter();
    let shown_crawlers: Vec<(&CrawlerEntry, &'static CrawlerInfo)> = entries
        .filter_map(|entry| Some((entry, entry.crawler.info?)))
        .filter(|(_, info)| has_selection || info.is_major)
        .collect();
    let caption = if has_selection {
        "Selected crawlers by purpose"
    } else {
        "Major crawlers by purpose"
    };
    let purpose_table = Table::new(caption, &commands.crawlers);
    let mut blocks =
        Vec::from_iter(add_purpose_rows(purpose_table, overview, &shown_crawlers).into_block());
    let infos = shown_crawlers.iter().map(|&(_, info)| info);
    let noncompliant_names: Vec<&str> = infos
        .filter(|info| info.may_ignore_robots_txt)
        .map(|info| info.spelling)
        .collect();
    if !noncompliant_names.is_empty() {
        let names = format_list(&noncompliant_names, MAX_CRAWLER_NAMES);
        blocks.push(Block::Footnote(
            format!("{names} may ignore robots.txt.").into(),
        ));
    }
    blocks.extend(build_class_table(overview, commands).into_block());
    site.add_blocks(SectionKind::Access, blocks);
    let figures = shown_crawlers.iter().map(|&(entry, info)| CrawlerAccess {
        info,
        access_level: overview.get_access_summary(entry).access_level,
    });
    site.figures.access = Some(figures.collect());
}

/// Crawlers share a row if all their other cells are equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PurposeRow {
    purpose: Purpose,
    access_level: AccessLevel,
    access_label: String,
    preferences: String,
}

fn add_purpose_rows(
    table: Table,
    overview: &Overview,
    crawlers: &[(&CrawlerEntry, &'static CrawlerInfo)],
) -> Table {
    let mut names_by_row: BTreeMap<PurposeRow, Vec<&str>> = BTreeMap::new();
    for (entry, info) in crawlers {
        let summary = overview.get_access_summary(entry);
        let row = PurposeRow {
            purpose: info.purpose,
            access_level: summary.access_level,
            access_label: messages::format_access_level(summary),
            preferences: format_preferences(summary),
        };
        names_by_row.entry(row).or_default().push(info.spelling);
    }
    let mut table =
        table.with_text_columns(["Purpose", "Crawlers", "Access", "Stated preferences"]);
    for (row, names) in names_by_row {
        table.add_row([
            messages::get_purpose_title(row.purpose).into(),
            format_list(&names, MAX_CRAWLER_NAMES).into(),
            Text::from_status(get_tone(row.access_level), &row.access_label),
            row.preferences.into(),
        ]);
    }
    table
}

fn build_class_table(overview: &Overview, commands: &FollowUpCommands) -> Table {
    let mut table = Table::new("Crawlers by the rules that they obey", &commands.crawlers)
        .with_text_columns(["Crawlers", "Access", "Exceptions", "Stated preferences"]);
    for class in &overview.classes {
        let summary = &class.summary;
        let exceptions = messages::format_exceptions(summary, |path| {
            format!("`{}`", format_excerpt(path).replace('`', "%60"))
        });
        table.add_row([
            messages::format_crawler_class(overview, class).into(),
            Text::from_status(
                get_tone(summary.access_level),
                &messages::format_access_level(summary),
            ),
            Text::from_quoted_message(if exceptions.is_empty() {
                "none"
            } else {
                &exceptions
            }),
            format_preferences(summary).into(),
        ]);
    }
    table
}

fn format_preferences(summary: &AccessSummary) -> String {
    let statements = messages::format_preferences(summary, |path| format_excerpt(path));
    if statements.is_empty() {
        "none".to_owned()
    } else {
        statements.join("; ")
    }
}

fn get_tone(access_level: AccessLevel) -> Tone {
    match access_level {
        AccessLevel::FullyAllowed => Tone::FullyAllowed,
        AccessLevel::MostlyAllowed => Tone::MostlyAllowed,
        AccessLevel::MostlyDisallowed => Tone::MostlyDisallowed,
        AccessLevel::FullyDisallowed => Tone::FullyDisallowed,
    }
}

pub fn build_comparison(comparison: &SiteComparison, commands: &FollowUpCommands) -> Vec<Block> {
    let mut matrix = Table::new("Access by site", &commands.crawlers)
        .with_text_columns(["Site"])
        .with_text_columns(comparison::messages::list_column_labels(comparison));
    matrix.has_site_rows = true;
    matrix.is_matrix = true;
    for row in &comparison.rows {
        let name = Text::from(comparison::messages::format_site_name(row));
        matrix.add_row(std::iter::once(name).chain(comparison.iter_cells(row).map(describe_cell)));
    }
    let mut totals =
        Table::new("Totals", &commands.crawlers).with_text_columns(["Sites", "Policy"]);
    for total in comparison::messages::list_totals(comparison) {
        totals.add_row([total.ratio.into(), total.statement.into()]);
    }
    let mut blocks = Vec::from_iter(matrix.into_block());
    blocks.push(Block::Footnote(
        "The column * is any crawler without a group of its own.".into(),
    ));
    let notes = comparison::messages::list_notes(comparison).into_iter();
    blocks.extend(notes.map(|note| Block::Footnote(note.into())));
    blocks.extend(totals.into_block());
    blocks
}

fn describe_cell(cell: Cell) -> Text {
    let label = comparison::messages::format_cell(cell);
    match cell {
        Cell::Access(access_level) => Text::from_status(get_tone(access_level), &label),
        Cell::Preference(_) => label.into(),
        Cell::Error => Text::from_status(Tone::Error, &label),
    }
}
