//! A directory that contains `HOST/robots.txt` for each site.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::site::Site;
use crate::cli::input::stream::Input;

const FILE_NAME: &str = "robots.txt";

#[derive(Clone)]
pub struct SiteDirectory {
    pub path: PathBuf,
    /// Keyed by site name.
    entries: BTreeMap<String, Entry>,
}

#[derive(Clone)]
struct Entry {
    site: Site,
    directory: PathBuf,
}

impl SiteDirectory {
    /// A subdirectory is a site if it contains a robots.txt or is named like a host, so that a
    /// missing file is reported.
    pub fn from_path(path: &Path) -> Result<Self> {
        let own_file = path.join(FILE_NAME);
        ensure!(
            own_file.symlink_metadata().is_err(),
            "{} has its own robots.txt, so it is not a directory of HOST/robots.txt files; for that file, pass {}",
            Input::new(path).get_name(),
            Input::new(&own_file).get_name()
        );
        let mut entries = BTreeMap::new();
        let read_error_context =
            || format!("cannot read the directory {}", Input::new(path).get_name());
        for entry in path.read_dir().with_context(read_error_context)? {
            let entry = entry.with_context(read_error_context)?;
            let directory = entry.path();
            let name = entry.file_name();
            let name = name.to_string_lossy();
            // A dangling symbolic link counts as a directory, so that its site is reported as missing.
            // The entry's own type needs no system call.
            let is_directory = entry.file_type().is_ok_and(|file_type| file_type.is_dir())
                || directory.metadata().map_or(true, |entry| entry.is_dir());
            let is_host_name = name.contains('.') || name.split('_').next() == Some("localhost");
            if name.starts_with('.')
                || !((is_host_name && is_directory)
                    || directory.join(FILE_NAME).symlink_metadata().is_ok())
            {
                continue;
            }
            let display_name = || Input::new(entry.path()).get_name();
            let Ok(site) = Site::from_directory_name(&name) else {
                bail!(
                    "{} is not named for a site; name it HOST or HOST_PORT",
                    display_name()
                );
            };
            if let Some(duplicate) = entries.insert(site.name.clone(), Entry { site, directory }) {
                bail!(
                    "{} is a second directory for {}",
                    display_name(),
                    duplicate.site.name
                );
            }
        }
        Ok(Self {
            path: path.to_owned(),
            entries,
        })
    }

    /// Every path that could hold a robots.txt of the directory, even if [`Self::from_path`] rejects it.
    pub fn list_robots_txt_paths(directory: &Path) -> Vec<PathBuf> {
        let entries = directory.read_dir().into_iter().flatten().flatten();
        entries
            .map(|entry| entry.path())
            .chain([directory.to_owned()])
            .map(|parent| parent.join(FILE_NAME))
            .collect()
    }

    /// Adds the sites of `other` that this directory lacks.
    pub fn add_missing_sites(&mut self, other: &Self) {
        for (name, entry) in &other.entries {
            self.entries
                .entry(name.clone())
                .or_insert_with(|| entry.clone());
        }
    }

    pub fn iter_sites(&self) -> impl Iterator<Item = &Site> {
        self.entries.values().map(|entry| &entry.site)
    }

    pub fn find_site(&self, name: &str) -> Option<&Site> {
        self.entries.get(name).map(|entry| &entry.site)
    }

    pub fn has_site(&self, site: &Site) -> bool {
        self.entries.contains_key(&site.name)
    }

    /// Returns the path of the site's robots.txt, whether or not it exists.
    pub fn get_file_path(&self, site: &Site) -> PathBuf {
        match self.entries.get(&site.name) {
            Some(entry) => entry.directory.join(FILE_NAME),
            None => self.path.join(site.to_directory_name()).join(FILE_NAME),
        }
    }
}
