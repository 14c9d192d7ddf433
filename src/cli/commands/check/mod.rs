//! `robotest check`.

mod args;
pub mod checker;
mod csv;
mod delimited;
pub mod evaluation;
mod explain;
mod json;
mod kept_columns;
mod prompt;
mod rows;
mod text;
mod text_decisions;
mod text_explain;
mod text_summary;
mod text_underline;
mod tsv;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use anyhow::Result;

use crate::cli::diagnostic::RunStatus;
use crate::cli::input::list::visitor::{BadRow, PassthroughColumns};
use crate::cli::output::terminal::{OutputStream, Terminal};
use crate::cli::sites::routing::route_urls;
use crate::cli::sites::{CrawlerSelector, Site, SiteStore};
use crate::crawlers::PolicySet;
pub use args::CheckArgs;
use args::{CheckRequest, Format, ReportKind};
use checker::Checker;
use csv::Csv;
use evaluation::{Check, CheckResult, RowWriter};
use explain::Explainer;
use json::Json;
use kept_columns::PassthroughColumnWriter;
use rows::{FormattedRowWriter, RowFormat};
use text::Table;
use tsv::Tsv;

pub fn run_check(request: &CheckRequest, terminal: &Terminal) -> Result<RunStatus> {
    terminal.print_diagnostics(&request.warnings);
    if request.uses_prompt {
        return prompt::run_prompt(request, terminal);
    }
    let is_multi_site = request.source.is_multi_site();
    let urls = request.list.urls.iter().filter(|_| is_multi_site);
    let explicit_sites = Vec::from_iter(urls.filter_map(|url| Site::from_page_url(url)));
    let store = SiteStore::new(&request.source, &explicit_sites, &request.fetch, terminal)?;
    let selector = CrawlerSelector::new(&request.crawler, is_multi_site, terminal)?;
    let writers = RowWriterFactory::new(request, terminal);
    let checks = store.cache_rules(|file, diagnostics| {
        let crawlers = selector.select_crawlers(&[&file.robots], diagnostics)?;
        let policy_set = Arc::new(file.build_policy_set(crawlers)?);
        let writer = writers.create_writer(Arc::clone(&policy_set));
        Ok(Check {
            counts_rules: request.report == ReportKind::Summary
                || writer.as_ref().is_some_and(|writer| writer.needs_counts()),
            file: Arc::new(file),
            policy_set,
            writer,
        })
    })?;
    let single_check = checks.get_single_file();
    let single_writer = single_check.and_then(|check| check.writer.as_ref());
    // A row that belongs to no site is written for the crawlers that need no file.
    let default_policy_set = match single_check {
        Some(check) => Arc::clone(&check.policy_set),
        None => Arc::new(PolicySet::new(
            &Arc::default(),
            selector.default_crawlers.iter().flatten().cloned(),
        )?),
    };
    let unrouted_writer = is_multi_site
        .then(|| writers.create_writer(Arc::clone(&default_policy_set)))
        .flatten();
    let write_unrouted_row = |row: &BadRow<'_>, rows: &mut Vec<u8>| {
        if let Some(writer) = &unrouted_writer {
            writer.write_bad_row(row, rows);
        }
    };

    let mut out = terminal.open_stdout(request.format == Format::Text);
    if let Some(writer) = single_writer {
        writer.write_header(&mut terminal.create_text_writer(&mut out))?;
    }
    let passthrough_columns = create_passthrough_writer(request);
    if request.format == Format::Csv && request.report == ReportKind::Rows {
        out.write_all(<Csv as RowFormat>::HEADER.as_bytes())?;
    }
    let routed = request.list.run_scan(
        single_check.and_then(|check| check.file.get_origin()),
        passthrough_columns.as_deref(),
        &mut out,
        terminal,
        |scan, sink| route_urls(&checks, Checker::new, write_unrouted_row, scan, sink),
    )?;
    let checked = CheckResult::new(&routed);
    if let Some(writer) = single_writer {
        writer.write_footer(&checked, &mut terminal.create_text_writer(&mut out))?;
    }
    finish_report(
        request,
        &checked,
        default_policy_set.entries.len(),
        &mut out,
        terminal,
    )?;
    let status = checked.get_run_status(request.expected_verdict);
    // The process exits next. Freeing each rule would take a tenth of a run on many sites.
    std::mem::forget(routed);
    std::mem::forget(checks);
    Ok(status)
}

struct RowWriterFactory<'a> {
    request: &'a CheckRequest,
    report: ReportKind,
    terminal_width: usize,
    window_width: Option<usize>,
    /// Empty unless all URLs are known in advance.
    url_widths: BTreeSet<usize>,
}

impl<'a> RowWriterFactory<'a> {
    fn new(request: &'a CheckRequest, terminal: &Terminal) -> Self {
        let url_widths = if request.format == Format::Text && request.list.files.is_empty() {
            text::measure_url_widths(&request.list.urls)
        } else {
            BTreeSet::new()
        };
        Self {
            request,
            report: request.report,
            terminal_width: terminal.width,
            window_width: terminal.window_width,
            url_widths,
        }
    }

    /// Returns `None` if the report has no rows.
    fn create_writer(&self, policy_set: Arc<PolicySet>) -> Option<Box<dyn RowWriter>> {
        let only = self.request.only;
        Some(match (self.report, self.request.format) {
            (ReportKind::Quiet | ReportKind::Summary, _) => return None,
            (ReportKind::Explanations, Format::Text) => {
                Box::new(text_explain::ExplanationWriter::new(
                    Explainer::new(policy_set, only),
                    self.terminal_width,
                    self.window_width,
                ))
            }
            (ReportKind::Explanations, _) => {
                Box::new(json::ExplanationWriter(Explainer::new(policy_set, only)))
            }
            (_, Format::Text) => {
                let table = Table::new(policy_set, only, &self.url_widths, self.terminal_width);
                Box::new(
                    if self.request.source.is_multi_site() || self.request.uses_prompt {
                        table.without_grid()
                    } else {
                        table
                    },
                )
            }
            (_, Format::Json) => Box::new(FormattedRowWriter::<Json>::new(policy_set, only)),
            (_, Format::Tsv) => Box::new(FormattedRowWriter::<Tsv>::new(policy_set, only)),
            (_, Format::Csv) => Box::new(FormattedRowWriter::<Csv>::new(policy_set, only)),
        })
    }
}

fn create_passthrough_writer(request: &CheckRequest) -> Option<Box<dyn PassthroughColumns>> {
    match request.format {
        _ if request.report != ReportKind::RowsWithInputColumns => None,
        Format::Tsv => Some(Box::new(PassthroughColumnWriter::<Tsv>::default())),
        Format::Csv => Some(Box::new(PassthroughColumnWriter::<Csv>::default())),
        Format::Json => Some(Box::new(PassthroughColumnWriter::<Json>::default())),
        Format::Text => None,
    }
}

fn finish_report(
    request: &CheckRequest,
    checked: &CheckResult<'_>,
    crawler_count: usize,
    out: &mut OutputStream,
    terminal: &Terminal,
) -> io::Result<()> {
    if checked.totals.is_empty() {
        terminal.print_note("give URLs as arguments, with --input or on stdin");
    }
    let (only, weight_column) = (request.only, request.list.weight_column.as_deref());
    let has_weight = weight_column.is_some();
    match request.format {
        _ if request.report != ReportKind::Summary => {}
        Format::Text => text_summary::write_summary(
            checked,
            only,
            weight_column,
            &mut terminal.create_text_writer(out),
        )?,
        Format::Tsv => rows::write_summary::<Tsv>(checked, only, has_weight, out)?,
        Format::Csv => rows::write_summary::<Csv>(checked, only, has_weight, out)?,
        Format::Json => rows::write_summary::<Json>(checked, only, has_weight, out)?,
    }
    out.flush()?;
    let has_table = request.format == Format::Text && request.report == ReportKind::Rows;
    if has_table && checked.totals.url_count + checked.totals.bad_row_count > 1 {
        terminal.write_stderr(|writer| text_summary::write_totals(checked, crawler_count, writer));
    }
    Ok(())
}
