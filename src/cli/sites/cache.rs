//! Caches each site's rules for commands that discover their sites while they read their input.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::{RobotsFile, RobotsSource, Site, SiteSet};
use crate::cli::diagnostic::{Diagnostic, collect_diagnostics};
use crate::cli::output::terminal::Terminal;
use crate::cli::parallel::WorkQueue;

/// What a command derives from each robots.txt, such as its policies.
pub enum RuleSource<'a, T> {
    SingleFile(Arc<T>),
    MultiSite(SiteCache<'a, T>),
}

impl<'a, T: Send + Sync> RuleSource<'a, T> {
    /// Loads a single file at once, so that its error ends the run before any output. Sites are
    /// loaded on demand.
    pub fn new(
        source: &'a RobotsSource,
        terminal: &Terminal,
        load: impl Fn(Option<&Site>, &mut Vec<Diagnostic>) -> Result<T, Diagnostic> + Sync + 'a,
    ) -> Result<Self, Diagnostic> {
        let RobotsSource::MultiSite(sites) = source else {
            let (rules, diagnostics) = collect_diagnostics(|diagnostics| load(None, diagnostics));
            terminal.print_diagnostics(&diagnostics);
            return Ok(Self::SingleFile(Arc::new(rules?)));
        };
        Ok(Self::MultiSite(SiteCache {
            sites,
            load: Box::new(load),
            state: Mutex::new(CacheState {
                entries: Vec::new(),
                index_by_origin: FxHashMap::default(),
                errors: BTreeMap::new(),
            }),
            is_prefetch_cancelled: AtomicBool::new(false),
        }))
    }

    pub fn get_single_file(&self) -> Option<&Arc<T>> {
        match self {
            Self::SingleFile(rules) => Some(rules),
            Self::MultiSite(_) => None,
        }
    }
}

type SiteLoader<'a, T> =
    dyn Fn(Option<&Site>, &mut Vec<Diagnostic>) -> Result<T, Diagnostic> + Sync + 'a;

/// Loads each site at most once, and enforces `--max-sites`.
pub struct SiteCache<'a, T> {
    pub sites: &'a SiteSet,
    load: Box<SiteLoader<'a, T>>,
    /// Not locked during a load, so sites load in parallel.
    state: Mutex<CacheState<T>>,
    is_prefetch_cancelled: AtomicBool,
}

struct CacheState<T> {
    /// In insertion order.
    entries: Vec<Arc<CacheEntry<T>>>,
    index_by_origin: FxHashMap<Box<str>, usize>,
    /// The errors that belong to no entry, keyed by message.
    errors: BTreeMap<String, Diagnostic>,
}

impl<T> CacheState<T> {
    fn find_entry(&self, origin: &str) -> Option<&Arc<CacheEntry<T>>> {
        Some(&self.entries[*self.index_by_origin.get(origin)?])
    }
}

/// New entries, in the order in which threads should load them.
pub type LoadQueue<T> = WorkQueue<Arc<CacheEntry<T>>>;

pub struct CacheEntry<T> {
    pub site: Site,
    loaded: OnceLock<LoadedSite<T>>,
}

pub struct LoadedSite<T> {
    pub rules: Result<Arc<T>, Diagnostic>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<T: Send + Sync> SiteCache<'_, T> {
    fn lock_state(&self) -> MutexGuard<'_, CacheState<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the site's entry, which may not be loaded yet. Fails if a new entry would exceed
    /// `--max-sites`; [`Self::list_errors`] reports that once.
    pub fn get_entry(&self, site: &Site) -> Result<Arc<CacheEntry<T>>, Diagnostic> {
        let mut state = self.lock_state();
        if let Some(entry) = state.find_entry(site.get_origin()) {
            return Ok(Arc::clone(entry));
        }
        let index = state.entries.len();
        if let Err(error) = self.sites.validate_site_count(index + 1) {
            let summary = Diagnostic::new_summary(error.to_string());
            state.errors.insert(error.to_string(), error);
            return Err(summary);
        }
        let entry = Arc::new(CacheEntry {
            site: site.clone(),
            loaded: OnceLock::new(),
        });
        state.entries.push(Arc::clone(&entry));
        state
            .index_by_origin
            .insert(site.get_origin().into(), index);
        Ok(entry)
    }

    /// Blocks if another thread is loading the site.
    pub fn load_entry<'e>(&self, entry: &'e CacheEntry<T>) -> &'e LoadedSite<T> {
        entry.loaded.get_or_init(|| {
            let (rules, diagnostics) =
                collect_diagnostics(|diagnostics| (self.load)(Some(&entry.site), diagnostics));
            LoadedSite {
                rules: rules.map(Arc::new),
                diagnostics,
            }
        })
    }

    /// Returns `None` if `site` is an error or cannot be loaded. The cache records the error.
    pub fn get_rules(&self, site: Result<Cow<'_, Site>, Diagnostic>) -> Option<Arc<T>> {
        let site = site.map_err(|error| self.add_error(error)).ok()?;
        let entry = self.get_entry(&site).ok()?;
        self.load_entry(&entry).rules.as_ref().ok().cloned()
    }

    /// Like [`Self::get_rules`], without parsing an origin that is cached.
    pub fn get_origin_rules(&self, origin: &str) -> Option<Arc<T>> {
        let cached_entry = self.lock_state().find_entry(origin).cloned();
        match cached_entry {
            Some(entry) => self.load_entry(&entry).rules.as_ref().ok().cloned(),
            None => self.get_rules(self.sites.resolve_site(origin)),
        }
    }

    fn add_error(&self, error: Diagnostic) {
        let errors = &mut self.lock_state().errors;
        // Bounds memory for a log with many invalid hosts.
        if errors.len() <= self.sites.max_sites {
            errors.insert(error.to_string(), error);
        }
    }

    /// Whether a request for `site` would wait for a load.
    pub fn needs_load(&self, site: &Site) -> bool {
        let state = self.lock_state();
        match state.find_entry(site.get_origin()) {
            Some(entry) => entry.loaded.get().is_none(),
            None => state.entries.len() < self.sites.max_sites,
        }
    }

    /// Creates entries for the new sites among `sites`, in order and up to `--max-sites`.
    pub fn insert_sites<'s>(&self, sites: impl IntoIterator<Item = Cow<'s, Site>>) -> LoadQueue<T> {
        let is_new = |site: &Site| {
            !self
                .lock_state()
                .index_by_origin
                .contains_key(site.get_origin())
        };
        let entries = sites
            .into_iter()
            .filter(|site| is_new(site))
            .map_while(|site| self.get_entry(&site).ok());
        WorkQueue::new(entries.collect())
    }

    /// Loads the entries of `queue` in parallel.
    pub fn prefetch_entries(&self, queue: &LoadQueue<T>) {
        self.prefetch_with_threads(queue, self.sites.get_concurrency());
    }

    /// The calling thread counts toward `thread_count`.
    pub fn prefetch_with_threads(&self, queue: &LoadQueue<T>, thread_count: usize) {
        queue.run_in_parallel(thread_count, |entry| {
            if self.is_prefetch_cancelled.load(Ordering::Relaxed) {
                return ControlFlow::Break(());
            }
            self.load_entry(entry);
            ControlFlow::Continue(())
        });
    }

    /// Loads entries of `queue` until `entry` is loaded or `queue` is empty, instead of waiting
    /// for another thread.
    pub fn load_until_ready(&self, queue: &LoadQueue<T>, entry: &CacheEntry<T>) {
        while entry.loaded.get().is_none()
            && let Some(next_entry) = queue.take_next()
        {
            self.load_entry(next_entry);
        }
    }

    /// Makes [`Self::prefetch_entries`] return after its current loads.
    pub fn cancel_prefetch(&self) {
        self.is_prefetch_cancelled.store(true, Ordering::Relaxed);
    }

    /// Returns the entries in insertion order.
    pub fn list_entries(&self) -> Vec<Arc<CacheEntry<T>>> {
        self.lock_state().entries.clone()
    }

    /// Returns the load and content errors of `entries`, followed by [`Self::list_errors`], and
    /// appends their warnings to `diagnostics`.
    pub fn collect_errors(
        &self,
        entries: &[Arc<CacheEntry<T>>],
        get_file: impl Fn(&T) -> &RobotsFile,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for loaded in entries.iter().map(|entry| self.load_entry(entry)) {
            diagnostics.extend_from_slice(&loaded.diagnostics);
            errors.extend(match &loaded.rules {
                Ok(rules) => get_file(rules).error.clone(),
                Err(error) => Some(error.clone()),
            });
        }
        errors.extend(self.list_errors());
        errors
    }

    /// Returns the errors for invalid sites and for the site limit.
    pub fn list_errors(&self) -> Vec<Diagnostic> {
        self.lock_state().errors.values().cloned().collect()
    }
}
