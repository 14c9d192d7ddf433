//! `robotest diff`.

mod args;
mod csv;
mod impact;
pub mod json;
mod list_markdown;
mod list_text;
pub mod listed;
mod markdown;
pub mod messages;
pub mod text;
mod visitor;

use std::io::Write;

use anyhow::{Result, ensure};

use crate::cli::diagnostic::{Diagnostic, RunStatus};
use crate::cli::input::list::visitor::PassthroughColumns;
use crate::cli::output::by_site::{self, SiteLabelStyle};
use crate::cli::output::terminal::Terminal;
use crate::cli::sites::routing::route_urls;
use crate::cli::sites::{CrawlerSelector, RobotsFile, RuleSource, Site, SiteStore, for_each_site};
use crate::diff::{Comparison, Diff};
use crate::proof::{OldAndNew, SearchDepth};
pub use args::DiffArgs;
use args::{DiffRequest, Format};
use csv::CsvWriter;
use impact::ImpactReport;
use listed::{DiffVisitor, ListedDiffReport, SiteComparison, Totals};
use visitor::ChangeWriter;

pub fn run_diff(request: &DiffRequest, terminal: &Terminal) -> Result<RunStatus> {
    let sites = request.merged_source.list_sites();
    let loader = ComparisonLoader::new(request, terminal)?;
    if !request.list.files.is_empty() {
        return diff_listed_urls(request, &loader, terminal);
    }
    ensure!(
        !sites.is_empty(),
        "@live alone names no site; pass a directory, --draft or --input"
    );
    for_each_site(
        &sites,
        request.merged_source.get_concurrency(),
        terminal,
        |site, diagnostics| {
            let SiteComparison {
                comparison,
                new_file,
            } = loader.load_comparison(site.as_ref(), diagnostics)?;
            let diff = if request.format == Format::Json {
                Diff::from_comparison_with_fallback(comparison)
            } else {
                Diff::with_depth(SearchDepth::Sampled, comparison)
            };
            Ok((diff, new_file))
        },
        |_, (diff, new_file)| report_full_diff(request, &diff, &new_file, terminal),
    )
}

/// Loads the old and the new robots.txt of each site.
struct ComparisonLoader<'a> {
    stores: OldAndNew<SiteStore<'a>>,
    selector: Option<CrawlerSelector<'a>>,
}

impl<'a> ComparisonLoader<'a> {
    fn new(request: &'a DiffRequest, terminal: &'a Terminal) -> Result<Self> {
        let sites = Vec::from_iter(request.merged_source.list_sites().into_iter().flatten());
        let is_multi_site = request.merged_source.is_multi_site();
        let crawler = request.crawler.as_deref();
        Ok(Self {
            stores: OldAndNew {
                old: SiteStore::new(&request.sources.old, &sites, &request.fetch, terminal)?,
                new: SiteStore::new(&request.sources.new, &sites, &request.fetch, terminal)?,
            },
            selector: crawler
                .map(|argument| CrawlerSelector::new(argument, is_multi_site, terminal))
                .transpose()?,
        })
    }

    /// The old file is only a baseline, so an error in its content is downgraded to a warning.
    fn load_comparison(
        &self,
        site: Option<&Site>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<SiteComparison, Diagnostic> {
        let old_file = self.stores.old.load_file(site, diagnostics)?;
        diagnostics.extend(
            old_file
                .error
                .map(|error| Diagnostic::new_warning(error.to_string())),
        );
        let new_file = self.stores.new.load_file(site, diagnostics)?;
        let (old, new) = (&old_file.robots, &new_file.robots);
        let crawlers = self
            .selector
            .as_ref()
            .map(|selector| selector.select_crawlers(&[old, new], diagnostics));
        let comparison = Comparison::new(old, new, crawlers.transpose()?).map_err(|error| {
            Diagnostic::new_error(error.to_string())
                .with_location(new_file.get_site_name().unwrap_or(&new_file.name))
        })?;
        Ok(SiteComparison {
            comparison,
            new_file,
        })
    }
}

fn diff_listed_urls(
    request: &DiffRequest,
    loader: &ComparisonLoader<'_>,
    terminal: &Terminal,
) -> Result<RunStatus> {
    let comparisons = RuleSource::new(&request.merged_source, terminal, |site, diagnostics| {
        loader.load_comparison(site, diagnostics)
    })?;
    let weight_column = request.list.weight_column.as_deref();
    let json_writer = json::JsonWriter { only: request.only };
    let csv_writer = CsvWriter::new(request.only, weight_column.is_some());
    let change_writer: Option<&dyn ChangeWriter> = match request.format {
        Format::Text | Format::Markdown => None,
        Format::Json => Some(&json_writer),
        Format::Csv => Some(&csv_writer),
    };
    let passthrough_columns = request
        .keeps_columns
        .then_some(&csv_writer as &dyn PassthroughColumns);
    let mut out = terminal.open_stdout(change_writer.is_none());
    if request.format == Format::Json {
        out = Box::new(json::ChangeArrayWriter::open_array(out)?);
    }
    let mut csv_records = Vec::new();
    let mut routed = request.list.run_scan(
        None,
        passthrough_columns,
        &mut out,
        terminal,
        |scan, sink| {
            // CSV records are buffered for sorting. JSON records are streamed.
            let mut buffering_sink = |rows: &[u8], diagnostics: &[Diagnostic]| {
                if request.format != Format::Csv {
                    return sink(rows, diagnostics);
                }
                csv_records.extend_from_slice(rows);
                sink(b"", diagnostics)
            };
            let create_visitor = |site| DiffVisitor::new(site, change_writer);
            route_urls(
                &comparisons,
                create_visitor,
                |_, _| {},
                scan,
                &mut buffering_sink,
            )
        },
    )?;
    let site_results: Vec<ListedDiffReport<'_>> = routed
        .sites
        .iter_mut()
        .map(|site| ListedDiffReport::new(&site.rules, &mut site.visitors, weight_column))
        .collect();
    let mut status = RunStatus::Pass;
    let mut totals = Totals::default();
    for site_result in &site_results {
        status.merge_from(site_result.get_run_status(request.fail_on));
        totals += site_result.totals;
    }
    let scan_errors = routed
        .errors
        .into_iter()
        .chain(routed.totals.get_incomplete_error());
    status.merge_from(RunStatus::new(false, scan_errors));
    let report = ImpactReport {
        sites: &site_results,
        totals,
        weight_column,
        status: &status,
        only: request.only,
        shows_all: request.shows_all,
    };
    let writer = &mut terminal.create_text_writer(&mut out);
    match request.format {
        Format::Text => list_text::write_report(&report, writer)?,
        Format::Markdown => list_markdown::write_report(&report, writer)?,
        Format::Json => {
            json::write_list_totals(&site_results, totals, &status, request.only, writer)?
        }
        Format::Csv => csv_writer.write_table(&csv_records, writer)?,
    }
    writer.flush()?;
    if request.format == Format::Csv && site_results.iter().any(ListedDiffReport::has_other_changes)
    {
        terminal.print_note("--format csv omits the changed preferences and non-rule lines; the other formats list them");
    }
    Ok(status)
}

fn report_full_diff(
    request: &DiffRequest,
    diff: &Diff,
    new: &RobotsFile,
    terminal: &Terminal,
) -> Result<RunStatus> {
    let label_style = match request.format {
        Format::Text => SiteLabelStyle::TextHeading,
        Format::Markdown => SiteLabelStyle::MarkdownHeading,
        Format::Json => SiteLabelStyle::JsonKey,
        Format::Csv => unreachable!("--format csv requires --input"),
    };
    let status = diff.get_run_status(new, request.fail_on);
    let only = request.only;
    terminal.write_stdout(request.format != Format::Json, |writer| {
        by_site::write_site_section(new.get_site_name(), label_style, writer, |writer| {
            match label_style {
                SiteLabelStyle::TextHeading => text::write_full_diff(diff, &status, only, writer),
                SiteLabelStyle::MarkdownHeading => {
                    markdown::write_full_diff(diff, &status, only, writer)
                }
                SiteLabelStyle::JsonKey => json::write_full_diff(diff, &status, only, writer),
            }
        })
    })?;
    if status == RunStatus::Pass && !diff.is_equivalent() {
        terminal.print_note("no change matches --fail-on");
    }
    Ok(status)
}
