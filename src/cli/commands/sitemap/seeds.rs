//! Selects the seed sitemaps of a walk: those from the command line, or else those from the Sitemap
//! lines.

use std::sync::Arc;

use url::Url;

use super::findings::{Example, SourceLocation};
use super::origins::serialize_origin;
use super::problem::Problem;
use super::rules::{RuleSource, load_origins};
use super::walk::{SitemapTask, SitemapWalker};
use crate::cli::diagnostic::Diagnostic;
use crate::cli::http::{Response, ResponseClass};
use crate::cli::sites::{Location, RobotsFile, parse_request_url};
use crate::lint::find_sitemap_error;
use crate::robots::parse::Line;
use crate::robots::url::split::strip_scheme;

const DEFAULT_SITEMAP_PATH: &str = "/sitemap.xml";

impl SitemapWalker<'_, '_> {
    pub(super) fn enqueue_seeds(&mut self) {
        let sites = self.options.seeds.sites.clone();
        let sitemap_arguments = self.options.seeds.sitemaps.clone();
        for url in self.options.seeds.iter_urls() {
            self.checker.hosts.add_site_host(url);
        }
        match &self.checker.rule_source {
            RuleSource::SingleFile(rules) => {
                let file = &Arc::clone(&rules.file);
                self.site = sites
                    .first()
                    .map(|url| self.resolve_site_redirect(url, file));
                self.enqueue_declared_sitemaps(file, self.site.clone());
            }
            RuleSource::MultiSite(cache) => {
                for site in cache.sites.iter_sites() {
                    self.checker.hosts.add_site_host(&site.to_robots_txt_url());
                }
                let origins: Vec<String> = sites.iter().map(serialize_origin).collect();
                load_origins(cache, origins.iter().map(String::as_str));
                let files: Vec<_> = origins
                    .iter()
                    .map(|origin| {
                        cache
                            .get_origin_rules(origin)
                            .map(|rules| Arc::clone(&rules.file))
                    })
                    .collect();
                for (url, file) in sites.iter().zip(files) {
                    if let Some(file) = &file {
                        let site = self.resolve_site_redirect(url, file);
                        self.site = (sites.len() == 1).then(|| Arc::clone(&site));
                        self.enqueue_declared_sitemaps(file, Some(site));
                    }
                }
            }
        }
        for location in sitemap_arguments {
            self.enqueue_task(SitemapTask::new(location, None, self.site.clone()));
        }
    }

    /// A site has moved if its robots.txt redirects to the robots.txt of another origin, unless the
    /// site still serves its own pages and only that file is hosted there.
    fn resolve_site_redirect(&mut self, robots_txt_url: &Url, file: &RobotsFile) -> Arc<str> {
        let site = serialize_origin(robots_txt_url);
        let response = match &file.response {
            Some(response) => Some(Response::clone(response)),
            None if self.options.seeds.sitemaps.is_empty() && file.site.is_none() => {
                Some(self.options.client.open_url(robots_txt_url).0)
            }
            None => None,
        };
        let Some(Response { final_url, .. }) = response.filter(|response| {
            response.url == *robots_txt_url && response.final_url.path() == robots_txt_url.path()
        }) else {
            return site.into();
        };
        let final_origin = serialize_origin(&final_url);
        if final_origin == site || self.serves_without_redirect(&site, file) {
            return site.into();
        }
        self.checker.hosts.add_site_host(&final_url);
        self.diagnostics.push(Diagnostic::new_note(format!(
            "{site} redirects to {final_origin}, which is used as the site"
        )));
        self.checker.former_site = Some(site);
        final_origin.into()
    }

    /// Whether `site` serves its home page or its sitemap without redirecting to another origin.
    fn serves_without_redirect(&self, site: &str, file: &RobotsFile) -> bool {
        let mut declared_urls = file
            .robots
            .iter_sitemap_lines()
            .flat_map(|line| parse_request_url(file.robots.get_bytes(&line.value)));
        let sitemap = declared_urls
            .find(|url| serialize_origin(url) == site)
            .or_else(|| join_same_origin(site, DEFAULT_SITEMAP_PATH));
        join_same_origin(site, "/")
            .into_iter()
            .chain(sitemap)
            .any(|url| {
                let (response, _) = self.options.client.open_url(&url);
                response.classify_response() == ResponseClass::Found
                    && serialize_origin(&response.final_url) == site
            })
    }

    fn enqueue_declared_sitemaps(&mut self, file: &RobotsFile, site: Option<Arc<str>>) {
        for line in file.robots.iter_sitemap_lines() {
            if let Some(url) = self.parse_sitemap_line(file, line, site.as_deref()) {
                let source_location = SourceLocation {
                    source: file.name.clone(),
                    line: line.number,
                };
                self.process_sitemap_line(url, source_location, site.clone());
            }
        }
        let is_without_sitemap = self.options.seeds.sitemaps.is_empty()
            && file.robots.iter_sitemap_lines().next().is_none();
        if is_without_sitemap
            && let Some(default_url) = site
                .as_deref()
                .and_then(|site| join_same_origin(site, DEFAULT_SITEMAP_PATH))
        {
            self.diagnostics.push(Diagnostic::new_note(format!(
                "{} has no Sitemap line, so {default_url} is fetched",
                file.name
            )));
            self.enqueue_task(SitemapTask::new(Location::Remote(default_url), None, site));
        }
    }

    fn parse_sitemap_line(
        &mut self,
        file: &RobotsFile,
        line: &Line,
        site: Option<&str>,
    ) -> Option<Url> {
        let value = file.robots.get_bytes(&line.value);
        let error = match find_sitemap_error(value).map_or_else(
            || parse_request_url(value),
            |cause| Err(Diagnostic::new_error(cause)),
        ) {
            Ok(url) => return Some(url),
            Err(error) => error,
        };
        let findings = &mut self.checker.findings;
        findings.add_finding(Problem::LINE_MALFORMED, || {
            Example::new(value)
                .with_location(&file.name, line.number)
                .with_detail(error)
        });
        // Resolve a path against the site, so that the intended sitemap is still checked.
        let path = str::from_utf8(value)
            .ok()
            .filter(|path| path.starts_with('/'));
        let resolved_url = site
            .zip(path)
            .and_then(|(site, path)| join_same_origin(site, path));
        if resolved_url.is_none() && self.options.seeds.sitemaps.is_empty() {
            findings.add_incomplete_reason(Problem::LINE_MALFORMED, || {
                format!(
                    "the sitemap in line {} of {} was not read",
                    line.number, file.name
                )
            });
        }
        resolved_url
    }

    fn process_sitemap_line(
        &mut self,
        url: Url,
        source_location: SourceLocation,
        site: Option<Arc<str>>,
    ) {
        let sitemap_arguments = &self.options.seeds.sitemaps;
        let is_fetched = sitemap_arguments.is_empty();
        let is_argument = sitemap_arguments
            .iter()
            .any(|sitemap_arguments| sitemap_arguments.get_url() == Some(&url));
        let origin = serialize_origin(&url);
        if site.is_none() && is_fetched {
            self.checker.hosts.add_site_host(&url);
        }
        self.declared_origins.push(origin.clone());
        let task = SitemapTask::new(Location::Remote(url), Some(source_location), site);
        if let Some(site) = task.site.as_deref().filter(|&site| site != origin) {
            let problem = if self.checker.hosts.is_placeholder(&origin) {
                return self.report_placeholder_sitemap(&task, is_fetched);
            } else if strip_scheme(site) == strip_scheme(&origin) {
                Problem::LINE_ON_OTHER_SCHEME
            } else {
                Problem::LINE_ON_OTHER_HOST
            };
            self.checker.findings.add_finding(problem, || {
                task.to_example()
                    .with_detail(Diagnostic::new_error(format!("the site is {site}")))
            });
        }
        if is_fetched {
            self.enqueue_task(task);
        } else if !is_argument {
            self.check_crawlable(&task.location, &task, || task.to_example());
        }
    }

    fn report_placeholder_sitemap(&mut self, task: &SitemapTask, is_needed: bool) {
        self.checker
            .findings
            .add_finding(Problem::URL_PLACEHOLDER, || task.to_example());
        if is_needed {
            self.report_unfetched(task);
        }
    }
}

fn join_same_origin(site: &str, path: &str) -> Option<Url> {
    Url::parse(site)
        .ok()?
        .join(path)
        .ok()
        .filter(|url| serialize_origin(url) == site)
}
