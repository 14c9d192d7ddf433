//! `robotest sitemap`.

mod annotations;
mod args;
mod canonical;
mod document;
mod duplicates;
mod findings;
mod json;
mod local_copies;
mod messages;
mod options;
mod origins;
mod pages;
mod problem;
mod report;
mod rules;
mod seeds;
mod text;
mod url_text;
mod walk;

use std::io;
use std::path::Path;

use anyhow::{Result, ensure};
use url::Url;

use crate::cli::diagnostic::RunStatus;
use crate::cli::input::stream::{ByteCounter, Input};
use crate::cli::options::FindingsFormat;
use crate::cli::output::github;
use crate::cli::output::progress::Progress;
use crate::cli::output::terminal::{OutputStream, Terminal};
use crate::cli::sites::{
    CrawlerSelector, LIVE_ARGUMENT, Location, RobotsFile, Site, SiteSet, SiteStore,
    parse_robots_txt_url,
};
pub use args::SitemapArgs;
use args::SitemapRequest;
use canonical::CanonicalList;
use options::{Seeds, SitemapOptions};
use report::{SitemapReport, check_sitemaps};
use rules::{RuleSource, SiteRules};

pub fn run_sitemap(request: &SitemapRequest, terminal: &Terminal) -> Result<RunStatus> {
    let source = request.multi_site.resolve_source(&request.robots)?;
    let selector = CrawlerSelector::new(&request.crawler, source.is_multi_site(), terminal)?;
    let mut seeds = request.seeds.clone();
    if let Some(sites) = source.get_site_set() {
        add_site_seeds(sites, &mut seeds)?;
    }
    let explicit_sites: Vec<Site> = seeds
        .iter_urls()
        .filter_map(|url| Site::from_page_url(url.as_str().as_bytes()))
        .collect();
    let store = SiteStore::new(&source, &explicit_sites, &request.fetch, terminal)?;
    let rule_source = store.cache_rules(|file, diagnostics| {
        let crawlers = selector.select_crawlers(&[&file.robots], diagnostics)?;
        SiteRules::new(file, crawlers)
    })?;
    if let Some(rules) = rule_source.get_single_file() {
        add_file_seeds(&rules.file, &mut seeds)?;
    }
    scan_and_report(rule_source, seeds, request, terminal)
}

/// A fetched file is a site to start from.
fn add_file_seeds(file: &RobotsFile, seeds: &mut Seeds) -> Result<()> {
    seeds
        .sites
        .extend(file.response.as_ref().map(|response| response.url.clone()));
    ensure!(
        !seeds.sitemaps.is_empty()
            || !seeds.sites.is_empty()
            || file.robots.iter_sitemap_lines().next().is_some(),
        "{} names no sitemap; give one as a file or a URL",
        file.name
    );
    Ok(())
}

fn add_site_seeds(sites: &SiteSet, seeds: &mut Seeds) -> Result<()> {
    // A site's root URL is not a sitemap, so treat it as a site to start from.
    for root in seeds
        .sitemaps
        .extract_if(.., |location| to_robots_txt_url(location).is_some())
    {
        seeds.sites.extend(to_robots_txt_url(&root));
    }
    if seeds.sites.is_empty() && seeds.sitemaps.is_empty() {
        seeds.sites = sites
            .iter_sites()
            .map(|site| site.to_robots_txt_url())
            .collect();
        ensure!(
            !seeds.sites.is_empty(),
            "{LIVE_ARGUMENT} alone names no site; give a site or a sitemap after it"
        );
    }
    Ok(())
}

fn to_robots_txt_url(location: &Location) -> Option<Url> {
    parse_robots_txt_url(location.get_url()?.as_str().as_bytes()).ok()
}

fn scan_and_report(
    rule_source: RuleSource<'_>,
    seeds: Seeds,
    request: &SitemapRequest,
    terminal: &Terminal,
) -> Result<RunStatus> {
    let scan_options = SitemapOptions {
        client: &request.fetch.build_client(seeds.iter_urls().cloned())?,
        seeds,
        canonical: request
            .canonical
            .as_deref()
            .map(|path| read_canonical_list(path, request, terminal))
            .transpose()?,
        max_sitemaps: request.max_sitemaps,
        ignored_ids: &request.ignored_ids,
        failure_severity: request.failure_severity,
    };
    let mut out = terminal.open_stdout(request.format == FindingsFormat::Text);
    let mut progress = Progress::new("{bar:30} {pos} of {len} sitemaps");
    let report = check_sitemaps(rule_source, scan_options, |step| {
        progress.update_position(step.sitemaps_read as u64, Some(step.sitemaps_found as u64));
        if request.lists_urls {
            progress.run_suspended(true, || text::write_url_list(step.pages, &mut out))
        } else {
            Ok(())
        }
    })?;
    drop(progress);
    terminal.print_diagnostics(&report.diagnostics);
    print_report(&report, request, terminal, &mut out)?;
    out.flush()?;
    Ok(report.status)
}

fn print_report(
    report: &SitemapReport,
    request: &SitemapRequest,
    terminal: &Terminal,
    out: &mut OutputStream,
) -> io::Result<()> {
    let canonical_list = request
        .canonical
        .as_ref()
        .map_or(String::new(), |path| Input::new(path).get_name());
    match request.format {
        _ if request.lists_urls => {
            terminal.write_stderr(|writer| text::write_report(report, writer))
        }
        FindingsFormat::Text => text::write_report(report, &mut terminal.create_text_writer(out))?,
        FindingsFormat::Json => json::write_report(report, out)?,
        FindingsFormat::Github => {
            github::write_annotations(
                annotations::build_annotations(report, &canonical_list),
                out,
            )?;
            github::write_run_status(&report.status, out)?;
        }
        FindingsFormat::Sarif => {
            let mut sarif = annotations::create_sarif_report();
            sarif.add_annotations(annotations::build_annotations(report, &canonical_list))?;
            sarif.write_log(&report.status, out)?;
        }
    }
    Ok(())
}

fn read_canonical_list(
    path: &Path,
    request: &SitemapRequest,
    terminal: &Terminal,
) -> Result<CanonicalList> {
    let list = request.list_options.build_url_list(
        Vec::new(),
        vec![Input::new(path)],
        None,
        ByteCounter::default(),
    );
    let canonical = CanonicalList::from_url_list(list, &mut |_, diagnostics| {
        terminal.print_diagnostics(diagnostics);
        Ok(())
    })?;
    ensure!(
        canonical.totals.url_count > 0 && canonical.totals.failed_input_count == 0,
        "the canonical list could not be read"
    );
    Ok(canonical)
}
