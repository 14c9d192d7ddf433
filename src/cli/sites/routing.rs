//! Runs a command over a URL list, with one visitor per site.
//!
//! When a worker encounters a new site, it prefetches all other sites of its batch in parallel
//! while it waits for that one.

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::thread::Scope;

use rustc_hash::FxHashMap;

use super::cache::{CacheEntry, LoadQueue, RuleSource, SiteCache};
use super::site::Site;
use crate::cli::diagnostic::Diagnostic;
use crate::cli::input::list::UrlBatch;
use crate::cli::input::list::scan::{Scan, ScanResult};
use crate::cli::input::list::totals::ScanTotals;
use crate::cli::input::list::visitor::{BadRow, BatchOrigins, UrlVisitor};
use crate::cli::input::stream::pipeline::Sink;
use crate::cli::input::table::weight::Weight;
use crate::escape::format_excerpt;
use crate::robots::Rule;
use crate::robots::url::ParsedUrl;

/// Spawning a thread costs as much as reading several files.
const MIN_FILES_PER_THREAD: usize = 8;

/// The visitors of all threads for one site.
pub struct SiteResult<T, V> {
    pub rules: Arc<T>,
    pub visitors: Vec<V>,
}

pub struct RoutingResult<T, V> {
    /// Sorted by site name.
    pub sites: Vec<SiteResult<T, V>>,
    pub totals: ScanTotals,
    /// One error for each site that failed to load and each unused draft.
    pub errors: Vec<Diagnostic>,
}

/// Passes each URL to a visitor for the rules that govern it. `write_unrouted_row` writes the output
/// for a row that belongs to no loaded site.
pub fn route_urls<T: Send + Sync, V: UrlVisitor>(
    rule_source: &RuleSource<'_, T>,
    create_visitor: impl Fn(Arc<T>) -> V + Sync,
    write_unrouted_row: impl Fn(&BadRow<'_>, &mut Vec<u8>) + Sync,
    scan: Scan<'_>,
    sink: Sink<'_>,
) -> io::Result<RoutingResult<T, V>> {
    let cache = match rule_source {
        RuleSource::MultiSite(cache) => cache,
        RuleSource::SingleFile(rules) => {
            let ScanResult { visitors, totals } =
                scan.run_scan(sink, || create_visitor(Arc::clone(rules)))?;
            let rules = Arc::clone(rules);
            return Ok(RoutingResult {
                sites: vec![SiteResult { rules, visitors }],
                totals,
                errors: Vec::new(),
            });
        }
    };
    let router = Router {
        cache,
        create_visitor: &create_visitor,
        write_unrouted_row: &write_unrouted_row,
    };
    let scanned = std::thread::scope(|scope| {
        let scanned = scan.run_scan_with_blocking(cache.sites.may_fetch, &mut *sink, || {
            RoutingVisitor::new(&router, scope)
        });
        cache.cancel_prefetch();
        scanned.map(|ScanResult { visitors, totals }| ScanResult {
            visitors: Vec::from_iter(visitors.into_iter().flat_map(|worker| worker.site_states)),
            totals,
        })
    })?;
    collect_results(cache, scanned, sink)
}

/// Groups the workers' states by site, and writes each site's diagnostics to `sink`.
fn collect_results<T: Send + Sync, V>(
    cache: &SiteCache<'_, T>,
    scanned: ScanResult<SiteState<T, V>>,
    sink: Sink<'_>,
) -> io::Result<RoutingResult<T, V>> {
    let mut states = scanned.visitors;
    states.sort_by(|a, b| a.entry.site.cmp(&b.entry.site));
    let used_sites = states.iter().map(|state| &state.entry.site);
    let mut result = RoutingResult {
        sites: Vec::new(),
        totals: scanned.totals,
        errors: cache.sites.find_unused_drafts(used_sites),
    };
    let mut diagnostics = Vec::new();
    let mut states = states.into_iter().peekable();
    while let Some(SiteState { entry, visitor, .. }) = states.next() {
        let mut visitors = Vec::from_iter(visitor);
        while let Some(state) = states.next_if(|state| Arc::ptr_eq(&state.entry, &entry)) {
            visitors.extend(state.visitor);
        }
        let loaded = cache.load_entry(&entry);
        diagnostics.extend_from_slice(&loaded.diagnostics);
        match loaded.rules.clone() {
            Ok(rules) => result.sites.push(SiteResult { rules, visitors }),
            Err(error) => result.errors.push(error),
        }
    }
    result.errors.extend(cache.list_errors());
    sink(b"", &diagnostics)?;
    Ok(result)
}

struct Router<'a, T, V> {
    cache: &'a SiteCache<'a, T>,
    create_visitor: &'a (dyn Fn(Arc<T>) -> V + Sync),
    write_unrouted_row: &'a (dyn Fn(&BadRow<'_>, &mut Vec<u8>) + Sync),
}

/// One worker's state for one site. A load error is marked as a summary, because it is reported
/// once per site and not per row.
struct SiteState<T, V> {
    entry: Arc<CacheEntry<T>>,
    visitor: Result<V, Diagnostic>,
    /// The paths of the current URL batch that belong to this site.
    paths: Vec<Range<u32>>,
}

/// A URL's site index is an index into `site_states`. This value marks a bare path, which applies
/// to every listed site.
const ALL_SITES_INDEX: u32 = u32::MAX;

struct RoutingVisitor<'scope, 'env, T, V> {
    router: &'scope Router<'scope, T, V>,
    scope: &'scope Scope<'scope, 'env>,
    site_states: Vec<SiteState<T, V>>,
    /// Indices into `site_states`.
    index_by_origin: FxHashMap<Arc<str>, usize>,
    /// Indices of the listed sites. Filled when the first bare path is read.
    listed_indices: Vec<usize>,
    has_listed_sites: bool,
    /// Site index of the most recent URL.
    current_site_index: u32,
    /// Indices of the sites that have paths in the current URL batch.
    indices_with_paths: Vec<usize>,
    /// The latest queue of local files that this thread created.
    local_queue: Option<Arc<LoadQueue<T>>>,
}

impl<'scope, 'env, T: Send + Sync, V: UrlVisitor> RoutingVisitor<'scope, 'env, T, V> {
    fn new(router: &'scope Router<'scope, T, V>, scope: &'scope Scope<'scope, 'env>) -> Self {
        Self {
            router,
            scope,
            site_states: Vec::new(),
            index_by_origin: FxHashMap::default(),
            listed_indices: Vec::new(),
            has_listed_sites: false,
            current_site_index: 0,
            indices_with_paths: Vec::new(),
            local_queue: None,
        }
    }

    /// Loads in the background, so that rows do not wait for a later site.
    fn prefetch_sites(&mut self, sites: impl Iterator<Item = Cow<'scope, Site>>) {
        let cache = self.router.cache;
        let queue = Arc::new(cache.insert_sites(sites));
        if queue.count_items() == 0 {
            return;
        }
        let mut thread_count = cache.sites.get_concurrency();
        if !cache.sites.may_fetch {
            // This thread reads local files too, whenever it would wait for one.
            thread_count = (thread_count - 1).min(queue.count_items() / MIN_FILES_PER_THREAD);
            self.local_queue = Some(Arc::clone(&queue));
        }
        if thread_count > 0 {
            self.scope
                .spawn(move || cache.prefetch_with_threads(&queue, thread_count));
        }
    }

    fn resolve_site_index(
        &mut self,
        origin: &str,
        batch_origins: BatchOrigins<'_>,
    ) -> Result<usize, Diagnostic> {
        if let Some(&index) = self.index_by_origin.get(origin) {
            return Ok(index);
        }
        let cache = self.router.cache;
        let site = cache.sites.resolve_site(origin)?;
        if cache.needs_load(&site) {
            self.prefetch_sites(
                batch_origins()
                    .iter()
                    .flat_map(|origin| cache.sites.resolve_site(origin)),
            );
        }
        let entry = cache.get_entry(&site)?;
        if let Some(queue) = &self.local_queue {
            cache.load_until_ready(queue, &entry);
        }
        let visitor = match &cache.load_entry(&entry).rules {
            Ok(rules) => Ok((self.router.create_visitor)(Arc::clone(rules))),
            Err(error) => Err(Diagnostic {
                is_summary: true,
                ..error.clone()
            }),
        };
        self.index_by_origin
            .insert(origin.into(), self.site_states.len());
        self.site_states.push(SiteState {
            entry,
            visitor,
            paths: Vec::new(),
        });
        Ok(self.site_states.len() - 1)
    }

    fn resolve_listed_sites(&mut self, path: &[u8]) -> Result<(), Diagnostic> {
        let sites = self.router.cache.sites;
        if sites.is_live() {
            return Err(Diagnostic::new_error(format!(
                "`{}` names no site; give a complete URL",
                format_excerpt(path)
            )));
        }
        if self.has_listed_sites {
            return Ok(());
        }
        self.prefetch_sites(sites.iter_sites().map(Cow::Borrowed));
        for site in sites.iter_sites().skip(self.listed_indices.len()) {
            let index = self.resolve_site_index(site.get_origin(), &Vec::new)?;
            self.listed_indices.push(index);
        }
        self.has_listed_sites = true;
        Ok(())
    }

    /// Prefixes the path with each site's origin, so that each output row identifies its site.
    fn visit_url_on_listed_sites(&mut self, target: &ParsedUrl<'_>, rows: &mut Vec<u8>) {
        for &index in &self.listed_indices {
            let SiteState { entry, visitor, .. } = &mut self.site_states[index];
            let url = [entry.site.get_origin().as_bytes(), target.url].concat();
            match visitor {
                Ok(visitor) => visitor.visit_url(
                    &ParsedUrl {
                        url: &url,
                        ..*target
                    },
                    rows,
                ),
                Err(error) => (self.router.write_unrouted_row)(&BadRow { text: &url, error }, rows),
            }
        }
    }
}

/// Yields the indices of the sites that a URL applies to.
#[inline]
fn iter_site_indices(site_index: u32, listed_indices: &[usize]) -> impl Iterator<Item = usize> {
    let (single_index, listed_indices) = match site_index {
        ALL_SITES_INDEX => (None, listed_indices),
        single_index => (Some(single_index as usize), &[][..]),
    };
    single_index
        .into_iter()
        .chain(listed_indices.iter().copied())
}

impl<T: Send + Sync, V: UrlVisitor> UrlVisitor for RoutingVisitor<'_, '_, T, V> {
    const IS_PER_SITE: bool = true;

    #[inline]
    fn resolve_site(
        &mut self,
        target: &ParsedUrl<'_>,
        batch_origins: BatchOrigins<'_>,
    ) -> Result<u32, Diagnostic> {
        let Some(origin) = target.origin else {
            self.current_site_index = ALL_SITES_INDEX;
            return self
                .resolve_listed_sites(target.url)
                .map(|()| self.current_site_index);
        };
        let index = self.resolve_site_index(origin, batch_origins)?;
        self.site_states[index]
            .visitor
            .as_ref()
            .map_err(Diagnostic::clone)?;
        self.current_site_index = index as u32;
        Ok(self.current_site_index)
    }

    fn set_next_weight(&mut self, weight: Weight) {
        for index in iter_site_indices(self.current_site_index, &self.listed_indices) {
            if let Ok(visitor) = &mut self.site_states[index].visitor {
                visitor.set_next_weight(weight);
            }
        }
    }

    fn prepare_batch(&mut self, batch: &UrlBatch, _: &[Range<u32>]) {
        for (url_index, path) in batch.get_paths().iter().enumerate() {
            for index in iter_site_indices(batch.get_site_index(url_index), &self.listed_indices) {
                let paths = &mut self.site_states[index].paths;
                if paths.is_empty() {
                    self.indices_with_paths.push(index);
                }
                paths.push(path.clone());
            }
        }
        for index in self.indices_with_paths.drain(..) {
            let SiteState { visitor, paths, .. } = &mut self.site_states[index];
            if let Ok(visitor) = visitor {
                visitor.prepare_batch(batch, paths);
            }
            paths.clear();
        }
    }

    #[inline]
    fn visit_url(&mut self, target: &ParsedUrl<'_>, rows: &mut Vec<u8>) {
        if self.current_site_index == ALL_SITES_INDEX {
            self.visit_url_on_listed_sites(target, rows);
        } else if let Ok(visitor) = &mut self.site_states[self.current_site_index as usize].visitor
        {
            visitor.visit_url(target, rows);
        }
    }

    #[inline]
    fn visit_urls(&mut self, batch: &UrlBatch, start_index: usize, rows: &mut Vec<u8>) -> usize {
        self.current_site_index = batch.get_site_index(start_index);
        self.visit_url(&batch.get_parsed_url(start_index), rows);
        1
    }

    fn visit_bad_row(&mut self, row: &BadRow<'_>, rows: &mut Vec<u8>) {
        (self.router.write_unrouted_row)(row, rows);
    }

    fn find_conflicting_end_anchor(&self, prefix: &[u8], path: &[u8]) -> Option<&Rule> {
        iter_site_indices(self.current_site_index, &self.listed_indices)
            .flat_map(|index| &self.site_states[index].visitor)
            .find_map(|visitor| visitor.find_conflicting_end_anchor(prefix, path))
    }
}
