//! [`SiteStore`]: loads and validates the robots.txt that governs a site.

use std::io;
use std::sync::Arc;

use anyhow::Result;

use super::FetchArgs;
use super::arguments::{FileArgument, RobotsSource};
use super::cache::RuleSource;
use super::{Location, RobotsFile, Site, SiteSet};
use crate::cli::diagnostic::{Diagnostic, RunStatus, collect_diagnostics};
use crate::cli::http::Client;
use crate::cli::output::terminal::Terminal;
use crate::cli::parallel::map_in_parallel;

/// Loads the files of a [`RobotsSource`], on any thread. A `site` parameter is `None` for a single
/// file, as in [`RobotsSource::list_sites`].
pub struct SiteStore<'a> {
    pub source: &'a RobotsSource,
    reader: FileReader<'a>,
    terminal: &'a Terminal,
}

enum FileReader<'a> {
    SingleFile(&'a FileArgument, &'a FetchArgs),
    MultiSite(&'a SiteSet, Client),
}

impl<'a> SiteStore<'a> {
    /// Without `--header-host`, the user's headers go to the one site that `source` lists or that
    /// is in `explicit_sites`.
    pub fn new(
        source: &'a RobotsSource,
        explicit_sites: &[Site],
        fetch_args: &'a FetchArgs,
        terminal: &'a Terminal,
    ) -> Result<Self> {
        let reader = match source {
            RobotsSource::SingleFile(argument) => FileReader::SingleFile(argument, fetch_args),
            RobotsSource::MultiSite(sites) => {
                let named_sites = sites.iter_sites().chain(explicit_sites);
                let mut urls = named_sites.map(Site::to_robots_txt_url).peekable();
                if fetch_args.has_unscoped_headers() && urls.peek().is_none() {
                    terminal.print_warning("--header goes only to sites that you name, and not to those in a list, so it is not sent; add --header-host");
                }
                FileReader::MultiSite(sites, fetch_args.build_client(urls)?)
            }
        };
        Ok(Self {
            source,
            reader,
            terminal,
        })
    }

    /// Reads or fetches a file, without validating or caching it.
    pub fn read_file(&self, site: Option<&Site>) -> Result<RobotsFile, Diagnostic> {
        let (sites, client) = match &self.reader {
            FileReader::SingleFile(argument, fetch_args) => {
                return Ok(argument.read_file(fetch_args, self.terminal)?);
            }
            FileReader::MultiSite(sites, client) => (sites, client),
        };
        let site = site.ok_or_else(|| Diagnostic::new_error("expected a site, got none"))?;
        let mut file = match sites.get_location(site)? {
            Location::Remote(url) => RobotsFile::fetch_url(client, &url),
            Location::Local(input) => RobotsFile::from_input(&input, sites.get_file_kind(site))?,
        };
        file.site = Some(site.clone());
        Ok(file)
    }

    /// Reads and validates a file. Warnings are appended to `diagnostics`, so that the caller can
    /// print them in site order.
    pub fn load_file(
        &self,
        site: Option<&Site>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<RobotsFile, Diagnostic> {
        let mut file = self.read_file(site)?;
        file.validate_content(diagnostics)?;
        Ok(file)
    }

    /// Returns a cache that loads each file at most once, and stores the result of `prepare` for it.
    pub fn cache_rules<T: Send + Sync>(
        &'a self,
        prepare: impl Fn(RobotsFile, &mut Vec<Diagnostic>) -> Result<T, Diagnostic> + Sync + 'a,
    ) -> Result<RuleSource<'a, T>, Diagnostic> {
        RuleSource::new(self.source, self.terminal, move |site, diagnostics| {
            let mut file = self.load_file(site, diagnostics)?;
            // Every site stays in the cache, and most have few URLs.
            if let (Some(_), Some(robots)) = (site, Arc::get_mut(&mut file.robots)) {
                robots.release_memory();
            }
            prepare(file, diagnostics)
        })
    }
}

/// Runs `load_site` for up to `concurrency` sites at a time, and passes each result to `report` in
/// input order. An error for one site does not stop the others.
pub fn for_each_site<S: Sync, T: Send>(
    sites: &[S],
    concurrency: usize,
    terminal: &Terminal,
    load_site: impl Fn(&S, &mut Vec<Diagnostic>) -> Result<T, Diagnostic> + Sync,
    mut report: impl FnMut(&S, T) -> Result<RunStatus>,
) -> Result<RunStatus>
where
    for<'s> &'s S: Into<Option<&'s Site>>,
{
    let mut status = RunStatus::Pass;
    map_in_parallel(
        sites,
        concurrency,
        |site| collect_diagnostics(|diagnostics| load_site(site, diagnostics)),
        |site, (result, diagnostics)| {
            terminal.print_diagnostics(&diagnostics);
            let site_status = match result.map(|value| report(site, value)) {
                Ok(Ok(site_status)) => site_status,
                Ok(Err(error)) => match site.into() {
                    Some(site) if !error.is::<io::Error>() => {
                        RunStatus::new(false, [Diagnostic::from(error).with_location(&site.name)])
                    }
                    _ => return Err(error),
                },
                Err(load_error) => RunStatus::new(false, [load_error]),
            };
            status.merge_from(site_status);
            Ok(())
        },
    )?;
    Ok(status)
}
