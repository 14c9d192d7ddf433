//! Selects the robots.txt that governs a URL in a multi-site run.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashSet;

use super::directory::SiteDirectory;
use super::file::FileKind;
use super::location::Location;
use super::site::Site;
use crate::cli::diagnostic::{Diagnostic, Hint};
use crate::cli::input::stream::Input;
use crate::cli::parallel::count_cores;
use crate::robots::url::split::strip_scheme;

/// The argument that selects each site's live robots.txt.
pub const LIVE_ARGUMENT: &str = "@live";
pub const MAX_CONCURRENT_FETCHES: usize = 64;

/// Returns the number of files to load in parallel.
pub fn get_load_concurrency(may_fetch: bool) -> usize {
    if may_fetch {
        MAX_CONCURRENT_FETCHES
    } else {
        count_cores()
    }
}

/// A local file that overrides one site's robots.txt.
#[derive(Clone, Debug)]
pub struct Draft {
    pub site: Site,
    pub file: PathBuf,
}

#[derive(Clone)]
pub struct SiteSet {
    /// `None` for [`LIVE_ARGUMENT`].
    directory: Option<SiteDirectory>,
    /// Keyed by site name.
    drafts: BTreeMap<String, Draft>,
    pub max_sites: usize,
    /// Whether loading a site may wait for the network.
    pub may_fetch: bool,
}

impl SiteSet {
    /// Whether `argument` is [`LIVE_ARGUMENT`] or a directory.
    pub fn is_multi_site_argument(argument: &Path) -> bool {
        argument == Path::new(LIVE_ARGUMENT) || argument.is_dir()
    }

    pub fn new(argument: &Path, drafts: &[Draft], max_sites: usize) -> Result<Self> {
        let directory = (argument != Path::new(LIVE_ARGUMENT))
            .then(|| SiteDirectory::from_path(argument))
            .transpose()?;
        let mut sites = Self {
            may_fetch: directory.is_none(),
            directory,
            drafts: BTreeMap::new(),
            max_sites,
        };
        for draft in drafts {
            ensure!(
                sites
                    .drafts
                    .insert(draft.site.name.clone(), draft.clone())
                    .is_none(),
                "--draft host {} is given twice",
                draft.site.name
            );
        }
        if !sites.is_live() && sites.iter_sites().next().is_none() {
            bail!(
                "{} is a directory without a HOST/robots.txt; for one file, pass its path",
                Input::new(argument).get_name()
            );
        }
        sites.validate_draft_hosts()?;
        sites.validate_site_count(sites.iter_sites().count())?;
        Ok(sites)
    }

    /// The sites of both sides of a comparison, with the drafts of `self`. The result routes URLs to
    /// sites; each side loads its own files.
    pub fn merge_for_routing(&self, old: &Self) -> Result<Self> {
        let mut merged = self.clone();
        merged.may_fetch |= old.may_fetch;
        if let Some(old_directory) = &old.directory {
            merged
                .directory
                .get_or_insert_with(|| old_directory.clone())
                .add_missing_sites(old_directory);
        }
        merged.validate_draft_hosts()?;
        Ok(merged)
    }

    /// A misspelled host would add a site, and leave the intended site's old file in use.
    fn validate_draft_hosts(&self) -> Result<()> {
        if let Some(directory) = &self.directory
            && let Some(draft) = self
                .drafts
                .values()
                .find(|draft| !directory.has_site(&draft.site))
        {
            bail!(
                "--draft host {} is not a site of {}; check the spelling, or create {}",
                draft.site.name,
                Input::new(&directory.path).get_name(),
                Input::new(directory.get_file_path(&draft.site)).get_name()
            );
        }
        Ok(())
    }

    pub fn validate_site_count(&self, count: usize) -> Result<(), Diagnostic> {
        if count > self.max_sites {
            let cause = format!("site count {count} exceeds --max-sites {}", self.max_sites);
            return Err(Diagnostic::new_error(cause).with_hint(Hint::RaiseSiteLimit));
        }
        Ok(())
    }

    pub fn is_live(&self) -> bool {
        self.directory.is_none()
    }

    /// Iterates in name order over the sites of the directory or, without one, of the drafts.
    pub fn iter_sites(&self) -> impl Iterator<Item = &Site> {
        let directory_sites = self.directory.iter().flat_map(SiteDirectory::iter_sites);
        let drafts = self.drafts.values().filter(|_| self.is_live());
        directory_sites.chain(drafts.map(|draft| &draft.site))
    }

    pub fn list_sites(&self) -> Vec<Site> {
        self.iter_sites().cloned().collect()
    }

    /// Each live origin is a separate site. In a directory, one file covers both schemes.
    pub fn resolve_site(&self, origin: &str) -> Result<Cow<'_, Site>, Diagnostic> {
        if self.is_live() {
            Site::from_url(origin).map(Cow::Owned)
        } else {
            self.resolve_host(strip_scheme(origin))
        }
    }

    /// `host` may have a port.
    pub fn resolve_host(&self, host: &str) -> Result<Cow<'_, Site>, Diagnostic> {
        let listed_site = self
            .directory
            .as_ref()
            .and_then(|directory| directory.find_site(host));
        listed_site.map_or_else(
            || Site::from_name(host).map(Cow::Owned),
            |site| Ok(Cow::Borrowed(site)),
        )
    }

    /// Whether a robots.txt is available for `origin`.
    pub fn covers_origin(&self, origin: &str) -> bool {
        let directory = self.directory.as_ref();
        directory.is_none_or(|directory| directory.find_site(strip_scheme(origin)).is_some())
    }

    pub fn get_location(&self, site: &Site) -> Result<Location, Diagnostic> {
        match (self.drafts.get(&site.name), &self.directory) {
            (Some(draft), _) => Ok(Location::Local(Input::new(&draft.file))),
            (None, Some(directory)) if directory.has_site(site) => {
                Ok(Location::Local(Input::File(directory.get_file_path(site))))
            }
            (None, Some(directory)) => Err(Diagnostic::new_error(format!(
                "{} has no robots.txt for {}",
                Input::new(&directory.path).get_name(),
                site.name
            ))),
            (None, None) => Ok(Location::Remote(site.to_robots_txt_url())),
        }
    }

    /// A draft is its author's file, and a directory holds copies of what sites serve.
    pub fn get_file_kind(&self, site: &Site) -> FileKind {
        if self.drafts.contains_key(&site.name) {
            FileKind::Source
        } else {
            FileKind::Served
        }
    }

    pub fn get_concurrency(&self) -> usize {
        get_load_concurrency(self.may_fetch)
    }

    /// Returns an error for each draft that no URL used, for example because its host is
    /// misspelled.
    pub fn find_unused_drafts<'a>(&self, used: impl Iterator<Item = &'a Site>) -> Vec<Diagnostic> {
        let used: FxHashSet<&str> = used.map(|site| site.name.as_str()).collect();
        let unused = self
            .drafts
            .keys()
            .filter(|name| !used.contains(name.as_str()));
        unused
            .map(|name| {
                Diagnostic::new_error(format!("no URL is on {name}, so its draft was not checked"))
            })
            .collect()
    }
}
