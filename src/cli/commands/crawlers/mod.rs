//! `robotest crawlers`.

pub mod access;
mod args;
pub mod comparison;
mod csv;
mod json;
mod markdown;
pub mod messages;
pub mod overview;
mod text;

use std::io;
use std::io::Write;

use anyhow::{Result, ensure};

use crate::cli::diagnostic::{Diagnostic, RunStatus, collect_diagnostics};
use crate::cli::options;
use crate::cli::output::by_site;
use crate::cli::output::by_site::SiteLabelStyle;
use crate::cli::output::terminal::Terminal;
use crate::cli::output::text::TextWriter;
use crate::cli::parallel::map_in_parallel;
use crate::cli::sites::{CrawlerSelector, FileArgument, RobotsFile, get_load_concurrency};
use crate::crawlers::table;
use crate::crawlers::table::CrawlerInfo;
use crate::escape::format_excerpt;
use crate::robots::url::split::is_absolute_url;
pub use args::CrawlersRequest;
use args::Format;
use comparison::{ComparedCrawlers, SiteComparison, SitePolicy, SiteRow};
use overview::Overview;

pub fn run_crawlers(request: &CrawlersRequest, terminal: &Terminal) -> Result<RunStatus> {
    match &request.multi_site.expand_file_arguments(&request.robots)?[..] {
        [] => describe_known_crawlers(request, terminal),
        [file] if file.site_name.is_none() => report_single_file(request, file, terminal),
        files if request.format.is_human_readable() => report_comparison(request, files, terminal),
        files => stream_site_records(request, files, terminal),
    }
}

fn report_single_file(
    request: &CrawlersRequest,
    argument: &FileArgument,
    terminal: &Terminal,
) -> Result<RunStatus> {
    let file = argument.load_file(&request.fetch, terminal)?;
    let selected = request
        .crawler
        .as_ref()
        .map(|argument| options::resolve_crawlers(argument, &[&file.robots], terminal));
    let overview = Overview::new(&file, selected.transpose()?)?;
    terminal.write_stdout(request.format.is_human_readable(), |writer| {
        write_overview(&overview, request.format, writer)
    })?;
    Ok(overview.status)
}

fn write_overview(
    overview: &Overview,
    format: Format,
    writer: &mut TextWriter<'_>,
) -> io::Result<()> {
    match format {
        Format::Text => text::write_overview(overview, writer),
        Format::Markdown => markdown::write_overview(overview, writer),
        Format::Csv => csv::write_overview(overview, writer),
        Format::Json => json::write_overview(overview, writer),
    }
}

/// Text and Markdown: one table for all sites.
fn report_comparison(
    request: &CrawlersRequest,
    files: &[FileArgument],
    terminal: &Terminal,
) -> Result<RunStatus> {
    let comparison = compare_sites(request, files, terminal)?;
    terminal.write_stdout(true, |writer| {
        if request.format == Format::Markdown {
            comparison::markdown::write_comparison(&comparison, writer)
        } else {
            comparison::text::write_comparison(&comparison, writer)
        }
    })?;
    Ok(comparison.get_run_status())
}

fn compare_sites(
    request: &CrawlersRequest,
    files: &[FileArgument],
    terminal: &Terminal,
) -> Result<SiteComparison> {
    let compared = match &request.crawler {
        None => ComparedCrawlers::from_major_crawlers(),
        Some(argument) => {
            let crawlers = options::resolve_crawlers(argument, &[], terminal)?;
            if argument.split(',').any(|item| item.trim().starts_with('@')) {
                ComparedCrawlers::with_baseline(crawlers)
            } else {
                ComparedCrawlers::without_baseline(crawlers)
            }
        }
    };
    let mut rows = Vec::with_capacity(files.len());
    let evaluate = |file: &RobotsFile| SitePolicy::evaluate_file(file, &compared.crawlers);
    for_each_file(request, files, terminal, evaluate, |name, policy| {
        rows.push(SiteRow { name, policy });
        Ok(())
    })?;
    Ok(SiteComparison::new(compared, rows))
}

/// Runs `evaluate` on the validated files in parallel, and calls `visit` with each site's name and
/// result in input order.
fn for_each_file<T: Send>(
    request: &CrawlersRequest,
    files: &[FileArgument],
    terminal: &Terminal,
    evaluate: impl Fn(&RobotsFile) -> Result<T, Diagnostic> + Sync,
    mut visit: impl FnMut(String, Result<T, Diagnostic>) -> io::Result<()>,
) -> io::Result<()> {
    let has_remote_files = files
        .iter()
        .any(|file| is_absolute_url(file.path.as_os_str().as_encoded_bytes()));
    map_in_parallel(
        files,
        get_load_concurrency(has_remote_files),
        |argument| {
            collect_diagnostics(|diagnostics| {
                let mut file = argument.read_file(&request.fetch, terminal)?;
                file.validate_content(diagnostics)?;
                evaluate(&file)
            })
        },
        |argument, (result, diagnostics)| {
            terminal.print_diagnostics(&diagnostics);
            let name = argument
                .site_name
                .clone()
                .unwrap_or_else(|| argument.path.to_string_lossy().into_owned());
            visit(name, result)
        },
    )
}

/// CSV and JSON: each site's records are written as soon as it is evaluated.
fn stream_site_records(
    request: &CrawlersRequest,
    files: &[FileArgument],
    terminal: &Terminal,
) -> Result<RunStatus> {
    let selector =
        CrawlerSelector::new(request.crawler.as_deref().unwrap_or("@all"), true, terminal)?;
    let columns = selector.default_crawlers.as_deref().unwrap_or_default();
    let mut out = terminal.open_stdout(false);
    if request.format == Format::Csv {
        csv::write_sites_header(columns, &mut out)?;
    }
    let mut status = RunStatus::Pass;
    let evaluate = |file: &RobotsFile| build_site_overview(request, file, &selector);
    for_each_file(request, files, terminal, evaluate, |name, overview| {
        let writer = &mut terminal.create_text_writer(&mut out);
        if request.format == Format::Csv {
            let complete_overview = overview
                .iter()
                .find(|overview| overview.status.is_complete());
            csv::write_site_row(&name, complete_overview, columns.len(), writer)?;
        } else if let Ok(overview) = &overview {
            by_site::write_site_section(Some(&name), SiteLabelStyle::JsonKey, writer, |writer| {
                json::write_overview(overview, writer)
            })?;
        }
        status.merge_from(overview.map_or_else(
            |site_error| RunStatus::new(false, [site_error]),
            |overview| overview.status,
        ));
        writer.flush()
    })?;
    Ok(status)
}

fn build_site_overview(
    request: &CrawlersRequest,
    file: &RobotsFile,
    selector: &CrawlerSelector<'_>,
) -> Result<Overview, Diagnostic> {
    let selected = match &request.crawler {
        _ if request.format == Format::Csv => selector.default_crawlers.clone(),
        Some(_) => Some(selector.select_crawlers(&[&file.robots], &mut Vec::new())?),
        None => None,
    };
    Overview::new(file, selected).map_err(|error| Diagnostic::from(error).with_location(&file.name))
}

fn describe_known_crawlers(request: &CrawlersRequest, terminal: &Terminal) -> Result<RunStatus> {
    let rows: Vec<&CrawlerInfo> = match &request.crawler {
        Some(argument) => options::resolve_crawlers(argument, &[], terminal)?
            .iter()
            .filter_map(|crawler| crawler.info)
            .collect(),
        None => table::iter_all_crawlers().collect(),
    };
    ensure!(
        !rows.is_empty(),
        "--crawler {} matches no entry of the crawler table; pass ROBOTS to evaluate an unknown crawler",
        format_excerpt(request.crawler.as_deref().unwrap_or_default())
    );
    terminal.write_stdout(request.format.is_human_readable(), |writer| {
        match request.format {
            Format::Text => text::write_known_crawlers(&rows, writer),
            Format::Markdown => markdown::write_known_crawlers(&rows, writer),
            Format::Csv => csv::write_known_crawlers(&rows, writer),
            Format::Json => json::write_known_crawlers(&rows, writer),
        }
    })?;
    Ok(RunStatus::Pass)
}
