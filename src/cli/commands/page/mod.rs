//! `robotest page`.

mod args;
mod document;
mod encoding;
mod evaluate;
mod fetched;
mod headers;
mod json;
mod link;
mod markup;
mod noindex;
mod text;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io::Write;

use anyhow::Result;

use crate::cli::diagnostic::{RunStatus, collect_diagnostics};
use crate::cli::options;
use crate::cli::options::TextOrJson;
use crate::cli::output::terminal::Terminal;
use crate::cli::parallel::map_in_parallel;
use crate::cli::sites::{MAX_CONCURRENT_FETCHES, RobotsSource, Site, SiteStore};
pub use args::PageArgs;
use args::PageRequest;
use evaluate::{PageEvaluator, RobotsFilesByOrigin};
use fetched::{FetchedPage, MAX_REDIRECTS};
use link::Link;

/// Lower than the robots.txt concurrency, because the pages usually share one host.
const MAX_CONCURRENT_PAGE_FETCHES: usize = 4;

pub fn run_page(request: &PageRequest, terminal: &Terminal) -> Result<RunStatus> {
    let crawlers = options::resolve_crawlers(&request.crawler, &[], terminal)?;
    let requested_sites: Vec<Site> = request
        .urls
        .iter()
        .filter_map(|url| Site::from_page_url(url.as_str().as_bytes()))
        .collect();
    let live_sites = request.multi_site.resolve_live_sites()?;
    let source = RobotsSource::MultiSite(live_sites.clone());
    let store = SiteStore::new(&source, &requested_sites, &request.fetch, terminal)?;
    let client = request
        .fetch
        .build_client(request.urls.iter().cloned())?
        .with_max_redirects(MAX_REDIRECTS);
    let mut pages = Vec::new();
    let Ok::<(), Infallible>(()) = map_in_parallel(
        &request.urls,
        MAX_CONCURRENT_PAGE_FETCHES,
        |url| FetchedPage::fetch(&client, url),
        |_, page| {
            pages.push(page);
            Ok(())
        },
    );
    let origins: BTreeSet<String> = pages
        .iter()
        .flat_map(FetchedPage::iter_links)
        .map(Link::serialize_origin)
        .collect();
    let sites = origins
        .iter()
        .map(|origin| live_sites.resolve_site(origin).map(Cow::into_owned))
        .collect::<Result<Vec<_>, _>>()?;
    live_sites.validate_site_count(sites.len())?;
    let files = load_robots_files(&sites, &requested_sites, &store, terminal);

    let evaluator = PageEvaluator::new(&files, &crawlers, request.fails_on_noindex);
    let mut status = RunStatus::new(false, live_sites.find_unused_drafts(sites.iter()));
    let mut out = terminal.open_stdout(request.format == TextOrJson::Text);
    let reports = pages.iter().flat_map(|page| {
        crawlers
            .iter()
            .map(|crawler| evaluator.evaluate_page(page, crawler))
    });
    for (index, report) in reports.enumerate() {
        match request.format {
            TextOrJson::Text => {
                out.write_all(if index > 0 { b"\n" } else { b"" })?;
                text::write_report(&report, &mut terminal.create_text_writer(&mut out))?;
            }
            TextOrJson::Json => json::write_report(&report, &mut out)?,
        }
        status.merge_from(report.status);
    }
    out.flush()?;
    terminal.print_note("no script was run, so what scripts load is not checked; `robotest page --help` shows how to check that");
    Ok(status)
}

/// Prints diagnostics only for `requested_sites`, not for third-party sites.
fn load_robots_files(
    sites: &[Site],
    requested_sites: &[Site],
    store: &SiteStore<'_>,
    terminal: &Terminal,
) -> RobotsFilesByOrigin {
    let mut files = RobotsFilesByOrigin::new();
    let Ok::<(), Infallible>(()) = map_in_parallel(
        sites,
        MAX_CONCURRENT_FETCHES,
        |site| collect_diagnostics(|diagnostics| store.load_file(Some(site), diagnostics)),
        |site, (file, diagnostics)| {
            if requested_sites.contains(site) {
                terminal.print_diagnostics(&diagnostics);
            }
            files.insert(site.get_origin().to_owned(), file);
            Ok(())
        },
    );
    files
}
