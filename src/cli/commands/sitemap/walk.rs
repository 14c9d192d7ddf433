//! Traverses the seed sitemaps and their indexes breadth-first, and checks every URL.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use super::document::{Document, DocumentError, Entry};
use super::findings::{Example, SourceLocation};
use super::local_copies::LocalCopies;
use super::options::SitemapOptions;
use super::origins::{HostClassifier, are_origin_variants, serialize_origin};
use super::pages::{PageChecker, SourceSitemap};
use super::problem::Problem;
use super::rules::RuleSource;
use crate::cli::diagnostic::{Diagnostic, Hint};
use crate::cli::input::stream::Input;
use crate::cli::parallel::{count_cores, map_in_parallel};
use crate::cli::sites::{Location, parse_request_url};
use crate::prose::format_thousands;
use crate::robots::url::UrlParser;

const MAX_CONCURRENT_FETCHES: usize = 8;
/// Maximum number of indexes above a sitemap. The protocol allows one.
const MAX_INDEX_DEPTH: usize = 3;

/// Progress after each sitemap.
pub struct WalkProgress<'a> {
    pub pages: &'a [Entry],
    pub sitemaps_read: usize,
    pub sitemaps_found: usize,
}

/// A sitemap to read.
pub(super) struct SitemapTask {
    pub location: Location,
    /// The line that references the sitemap.
    source_location: Option<SourceLocation>,
    /// The expected origin of the sitemap's URLs, if known.
    pub site: Option<Arc<str>>,
    /// The chain of indexes that reference this sitemap.
    ancestors: Vec<String>,
}

impl SitemapTask {
    pub fn new(
        location: Location,
        source_location: Option<SourceLocation>,
        site: Option<Arc<str>>,
    ) -> Self {
        Self {
            location,
            source_location,
            site,
            ancestors: Vec::new(),
        }
    }

    pub fn to_example(&self) -> Example {
        Example {
            source_location: self.source_location.clone(),
            ..Example::new(self.location.get_name())
        }
    }
}

pub(super) struct SitemapWalker<'a, 'r> {
    pub options: SitemapOptions<'a>,
    pub checker: PageChecker<'r>,
    /// The run's only site, if an argument or a fetch determined it.
    pub site: Option<Arc<str>>,
    /// In a single-file run without a site: the inferred origin that URLs are checked against.
    pub assumed_site: Option<Arc<str>>,
    /// The origins of the Sitemap lines.
    pub declared_origins: Vec<String>,
    pub sitemaps: Vec<SitemapSummary>,
    pub diagnostics: Vec<Diagnostic>,
    copies: LocalCopies,
    enqueued_names: HashSet<String>,
    /// The children of all indexes, keyed by the name under which each is read.
    children: HashMap<String, Example>,
    queue: Vec<SitemapTask>,
}

/// One sitemap that was read.
pub struct SitemapSummary {
    pub name: String,
    pub is_index: bool,
    pub(super) may_be_empty: bool,
    pub location_count: usize,
}

pub(super) fn walk_sitemaps<'a, 'r>(
    rule_source: RuleSource<'r>,
    mut options: SitemapOptions<'a>,
    mut on_progress: impl FnMut(WalkProgress<'_>) -> io::Result<()>,
) -> io::Result<SitemapWalker<'a, 'r>> {
    let client = options.client;
    let mut hosts = HostClassifier::default();
    // Local sitemap files in a multi-site run may target a server on the user's machine, so accept
    // loopback hosts.
    hosts.trusts_loopback =
        matches!(rule_source, RuleSource::MultiSite(_)) && !options.seeds.may_fetch();
    let mut walker = SitemapWalker {
        checker: PageChecker::new(rule_source, hosts, options.canonical.take()),
        copies: LocalCopies::new(&options.seeds.sitemaps),
        options,
        site: None,
        assumed_site: None,
        declared_origins: Vec::new(),
        sitemaps: Vec::new(),
        diagnostics: Vec::new(),
        enqueued_names: HashSet::new(),
        children: HashMap::new(),
        queue: Vec::new(),
    };
    walker.enqueue_seeds();
    while !walker.queue.is_empty() {
        let level = std::mem::take(&mut walker.queue);
        let has_fetches = level.iter().any(|task| task.location.get_url().is_some());
        map_in_parallel(
            &level,
            if has_fetches {
                MAX_CONCURRENT_FETCHES
            } else {
                count_cores().min(MAX_CONCURRENT_FETCHES)
            },
            |task| Document::from_location(&task.location, client),
            |task, document| {
                walker.process_document(task, &document);
                on_progress(WalkProgress {
                    pages: if document.is_index {
                        &[]
                    } else {
                        &document.entries
                    },
                    sitemaps_read: walker.sitemaps.len(),
                    sitemaps_found: walker.enqueued_names.len(),
                })
            },
        )?;
    }
    walker.checker.report_missing_canonical_urls();
    walker.report_nested_indexes();
    Ok(walker)
}

impl SitemapWalker<'_, '_> {
    fn process_document(&mut self, task: &SitemapTask, document: &Document) {
        let name = task.location.get_name();
        let entry_errors = document.entry_errors.values();
        let examples = entry_errors.clone().flat_map(|errors| &errors.examples);
        for document_error in document.errors.iter().chain(examples) {
            self.checker
                .findings
                .add_finding(document_error.problem, || {
                    build_example(document_error, task)
                });
        }
        for errors in entry_errors {
            self.checker
                .findings
                .add_omitted_count(errors.problem, errors.omitted_count);
        }
        if let Some(problem) = document.incomplete_reason {
            self.checker
                .findings
                .add_incomplete_reason(problem, || format!("{name} was only partially read"));
        }
        let redirect_targets = document.intermediate_urls.iter().chain(&document.final_url);
        for url in redirect_targets.filter(|url| url.as_str() != name) {
            self.check_crawlable(&Location::Remote(url.clone()), task, || {
                task.to_example()
                    .with_detail(Diagnostic::new_error(format!("it redirects to {url}")))
            });
        }
        if document.is_index {
            self.follow_index(task, document);
        } else {
            let site = self.resolve_site(task, document);
            let source = SourceSitemap {
                name: &name,
                sitemap_index: self.sitemaps.len() as u32,
                site: site.as_deref(),
            };
            self.checker.check_pages(&source, document);
        }
        self.sitemaps.push(SitemapSummary {
            name,
            is_index: document.is_index,
            may_be_empty: document.may_be_empty,
            location_count: document.entries.len(),
        });
    }

    /// Without a known site, URLs are expected on the sitemap's own origin, unless the sitemap is
    /// for another host.
    fn resolve_site(&mut self, task: &SitemapTask, document: &Document) -> Option<Arc<str>> {
        if let Some(site) = task.site.as_ref().or(self.assumed_site.as_ref()) {
            return Some(Arc::clone(site));
        }
        let page_origins = self.checker.collect_page_origins(document);
        let sitemap_origin =
            document
                .final_url
                .as_ref()
                .map(serialize_origin)
                .filter(|sitemap_origin| {
                    self.options
                        .seeds
                        .has_undeclared_origin(&self.declared_origins)
                        || page_origins
                            .iter()
                            .any(|origin| are_origin_variants(origin, sitemap_origin))
                });
        let site = sitemap_origin
            .map(Arc::from)
            .or(page_origins.into_iter().next());
        if matches!(self.checker.rule_source, RuleSource::SingleFile(_))
            && !document.entries.is_empty()
        {
            self.assumed_site.clone_from(&site);
        }
        site
    }

    fn follow_index(&mut self, index: &SitemapTask, document: &Document) {
        let name = index.location.get_name();

        let mut url_parser = UrlParser::default();
        let mut children = Vec::new();
        for entry in &document.entries {
            let example = || Example::new(&*entry.url).with_location(&name, entry.line);
            let Some(target) = self
                .checker
                .parse_location(&entry.url, &mut url_parser, example)
            else {
                continue;
            };
            match parse_request_url(target.url) {
                Ok(url) => children.push(SitemapTask {
                    ancestors: [&index.ancestors[..], std::slice::from_ref(&name)].concat(),
                    ..SitemapTask::new(
                        Location::Remote(url),
                        example().source_location,
                        index.site.clone(),
                    )
                }),
                Err(error) => {
                    let findings = &mut self.checker.findings;
                    if target.origin.is_some() {
                        findings
                            .add_finding(Problem::URL_MALFORMED, || example().with_detail(error));
                    }
                    findings.add_incomplete_reason(Problem::URL_MALFORMED, || {
                        format!("a sitemap in {name} was not read")
                    });
                }
            }
        }
        self.copies.assign_files(
            &index.location,
            children.iter().filter_map(|child| child.location.get_url()),
        );
        for child in children {
            self.follow_child(child);
        }
    }

    fn follow_child(&mut self, task: SitemapTask) {
        let Some(url) = task.location.get_url() else {
            return;
        };
        if task.ancestors.contains(&task.location.get_name()) {
            let error = Diagnostic::new_error("the index lists itself or an ancestor index");
            return self
                .checker
                .findings
                .add_finding(Problem::LOOP, || task.to_example().with_detail(error));
        }
        let copy = self.copies.get_copy(url);
        let name = copy
            .as_ref()
            .map_or_else(|| task.location.get_name(), Input::get_name);
        self.children
            .entry(name)
            .or_insert_with(|| task.to_example());
        if copy.is_some() {
            self.check_crawlable(&task.location, &task, || task.to_example());
        } else if self.checker.hosts.is_placeholder(&serialize_origin(url)) {
            self.report_unfetched(&task);
        } else if self.options.seeds.may_fetch() {
            self.enqueue_task(task);
        } else {
            let error = Diagnostic::new_error("only files were given, so nothing is fetched");
            self.report_unread(&task, error.with_hint(Hint::GiveSitemapOrSite));
        }
    }

    pub fn enqueue_task(&mut self, task: SitemapTask) {
        let max_sitemaps = self.options.max_sitemaps;
        if self.enqueued_names.contains(&task.location.get_name()) {
            return;
        }
        if task.ancestors.len() > MAX_INDEX_DEPTH {
            let cause = format!("the index nesting depth exceeds the limit of {MAX_INDEX_DEPTH}");
            self.report_unread(&task, Diagnostic::new_error(cause));
        } else if self.enqueued_names.len() >= max_sitemaps {
            let cause = format!("the limit is {} sitemaps", format_thousands(max_sitemaps));
            self.report_unread(
                &task,
                Diagnostic::new_error(cause).with_hint(Hint::RaiseSitemapLimit),
            );
        } else {
            self.enqueued_names.insert(task.location.get_name());
            self.check_crawlable(&task.location, &task, || task.to_example());
            self.queue.push(task);
        }
    }

    /// Must run last, because an index that is also a seed may be read before the index that lists
    /// it.
    fn report_nested_indexes(&mut self) {
        let hint = "search engines do not follow it; name it in a Sitemap line, or list its sitemaps in the outer index";
        for index in self.sitemaps.iter().filter(|sitemap| sitemap.is_index) {
            if let Some(example) = self.children.remove(&index.name) {
                self.checker
                    .findings
                    .add_finding(Problem::NESTED_INDEX, || {
                        example.with_detail(Diagnostic::new_error(hint))
                    });
            }
        }
    }

    fn report_unread(&mut self, task: &SitemapTask, error: Diagnostic) {
        self.checker
            .findings
            .add_finding(Problem::UNREAD, || task.to_example().with_detail(error));
    }

    /// Records that a sitemap on a placeholder host was not read. Crawlers cannot fetch it either.
    pub fn report_unfetched(&mut self, task: &SitemapTask) {
        self.checker
            .findings
            .add_incomplete_reason(Problem::URL_PLACEHOLDER, || {
                format!("{} was not read", task.location.get_name())
            });
    }

    pub fn check_crawlable(
        &mut self,
        location: &Location,
        task: &SitemapTask,
        example: impl Fn() -> Example,
    ) {
        let mut url_parser = UrlParser::new_literal();
        let Some(Ok(target)) = location
            .get_url()
            .map(|url| url_parser.parse_url(url.as_str().as_bytes()))
        else {
            return;
        };
        let site = task.site.as_deref();
        let foreign_origin = target
            .origin
            .map(|origin| &**origin)
            .filter(|&origin| Some(origin) != site);
        if let Some(rules) = self.checker.get_rules_if_covered(foreign_origin, site) {
            rules.check_path(
                Problem::SITEMAP_DISALLOWED,
                target.path,
                &mut self.checker.findings,
                example,
            );
        }
    }
}

fn build_example(document_error: &DocumentError, task: &SitemapTask) -> Example {
    let example = match &document_error.url {
        Some(url) => Example::new(&**url),
        None => task.to_example(),
    };
    match document_error.line {
        Some(line) => example.with_location(&task.location.get_name(), line),
        None => example,
    }
    .with_detail(document_error.diagnostic.clone())
}
