//! Resolves a ROBOTS argument and the options that select sites.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::FetchArgs;
use super::file::{FileKind, RobotsFile};
use super::location::Location;
use super::site::Site;
use super::site_set::{Draft, LIVE_ARGUMENT, SiteSet};
use crate::cli::input::stream::Input;
use crate::cli::output::terminal::Terminal;
use crate::crawlers::names::is_file_name;

#[derive(clap::Args)]
#[command(next_help_heading = "Many sites")]
pub struct MultiSiteArgs {
    /// Use a draft instead of one site's file (repeatable)
    #[arg(long = "draft", value_name = "HOST=FILE", value_parser = parse_draft_argument)]
    drafts: Vec<Draft>,
    /// The maximum number of sites in one run
    #[arg(long, value_name = "COUNT", default_value = "20000")]
    max_sites: usize,
}

fn parse_draft_argument(text: &str) -> Result<Draft, String> {
    let (host, file) = text
        .split_once('=')
        .filter(|&(_, file)| !matches!(file, "" | "-"))
        .ok_or("expected HOST=FILE, such as shop.example.com=draft.txt")?;
    Ok(Draft {
        site: Site::from_url_or_name(host).map_err(|error| error.to_string())?,
        file: file.into(),
    })
}

impl MultiSiteArgs {
    pub fn resolve_source(&self, argument: &Path) -> Result<RobotsSource> {
        RobotsSource::new(argument, &self.drafts, self.max_sites)
    }

    /// Ignores `--draft`, which does not apply to the baseline of a comparison.
    pub fn resolve_source_without_drafts(&self, argument: &Path) -> Result<RobotsSource> {
        RobotsSource::new(argument, &[], self.max_sites)
    }

    pub fn resolve_live_sites(&self) -> Result<SiteSet> {
        SiteSet::new(Path::new(LIVE_ARGUMENT), &self.drafts, self.max_sites)
    }

    pub fn get_draft_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.drafts.iter().map(|draft| &draft.file)
    }

    /// Replaces each directory in `arguments` with its files, for commands that process files
    /// independently.
    pub fn expand_file_arguments(&self, arguments: &[PathBuf]) -> Result<Vec<FileArgument>> {
        let mut files = Vec::new();
        for argument in arguments {
            if !SiteSet::is_multi_site_argument(argument) {
                files.push(FileArgument::new(argument));
                continue;
            }
            let sites = SiteSet::new(argument, &self.drafts, self.max_sites)?;
            let listed_sites = sites.list_sites();
            ensure!(
                !listed_sites.is_empty(),
                "{LIVE_ARGUMENT} alone names no site; pass site URLs or a directory"
            );
            for site in listed_sites {
                if let Location::Local(Input::File(path)) = sites.get_location(&site)? {
                    files.push(FileArgument {
                        path,
                        kind: sites.get_file_kind(&site),
                        site_name: Some(site.name),
                    });
                }
            }
        }
        if files.iter().all(|file| file.site_name.is_none()) {
            ensure_no_drafts(&self.drafts)?;
        }
        Ok(files)
    }
}

fn ensure_no_drafts(drafts: &[Draft]) -> Result<()> {
    drafts.first().map_or(Ok(()), |draft| {
        Err(anyhow!(
            "--draft {} requires ROBOTS to be {LIVE_ARGUMENT} or a directory",
            draft.site.name
        ))
    })
}

/// The files that a ROBOTS argument selects.
pub enum RobotsSource {
    /// One file governs every URL.
    SingleFile(FileArgument),
    MultiSite(SiteSet),
}

impl RobotsSource {
    fn new(argument: &Path, drafts: &[Draft], max_sites: usize) -> Result<Self> {
        if SiteSet::is_multi_site_argument(argument) {
            return SiteSet::new(argument, drafts, max_sites).map(Self::MultiSite);
        }
        ensure_no_drafts(drafts)?;
        Ok(Self::SingleFile(FileArgument::new(argument)))
    }

    pub fn get_site_set(&self) -> Option<&SiteSet> {
        match self {
            Self::SingleFile(_) => None,
            Self::MultiSite(sites) => Some(sites),
        }
    }

    pub fn is_multi_site(&self) -> bool {
        self.get_site_set().is_some()
    }

    /// Returns the number of files to load in parallel.
    pub fn get_concurrency(&self) -> usize {
        self.get_site_set().map_or(1, SiteSet::get_concurrency)
    }

    /// Returns the listed sites in name order. A single file is one entry without a site.
    pub fn list_sites(&self) -> Vec<Option<Site>> {
        match self {
            Self::SingleFile(_) => vec![None],
            Self::MultiSite(sites) => sites.iter_sites().cloned().map(Some).collect(),
        }
    }
}

/// A path, `-` or a site's URL.
#[derive(Clone)]
pub struct FileArgument {
    pub path: PathBuf,
    /// Set if the file came from a directory or a `--draft`.
    pub site_name: Option<String>,
    kind: FileKind,
}

impl FileArgument {
    pub fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            site_name: None,
            kind: FileKind::Source,
        }
    }

    /// Reads and validates the file, and prints its warnings.
    pub fn load_file(&self, fetch_args: &FetchArgs, terminal: &Terminal) -> Result<RobotsFile> {
        ensure!(
            !SiteSet::is_multi_site_argument(&self.path),
            "ROBOTS must be one robots.txt, got {}, which selects many sites",
            Input::new(&self.path).get_name()
        );
        let mut file = self.read_file(fetch_args, terminal)?;
        file.validate_and_warn(terminal)?;
        Ok(file)
    }

    /// Reads or fetches the file, without validating it.
    pub fn read_file(&self, fetch_args: &FetchArgs, terminal: &Terminal) -> Result<RobotsFile> {
        match Location::from_robots_txt_argument(&self.path)? {
            Location::Remote(url) => Ok(RobotsFile::fetch_url(
                &fetch_args.build_client([url.clone()])?,
                &url,
            )),
            Location::Local(input) => self.read_local_file(&input, terminal),
        }
    }

    /// `input` is [`Self::path`], once that is known not to be a URL.
    pub fn read_local_file(&self, input: &Input, terminal: &Terminal) -> Result<RobotsFile> {
        terminal.warn_if_interactive(std::slice::from_ref(input), "a robots.txt");
        RobotsFile::from_input(input, self.kind).map_err(|error| {
            match parse_bare_host(&input.get_name()) {
                Some(host) if !self.path.exists() => {
                    anyhow!("{error}; for a site, write https://{host}")
                }
                _ => error,
            }
        })
    }
}

/// Returns the host, such as `example.com`, if `name` looks like a site URL without a scheme.
fn parse_bare_host(name: &str) -> Option<&str> {
    let host = name.trim_end_matches("/robots.txt").trim_end_matches('/');
    let (_, last_label) = host.rsplit_once('.')?;
    (last_label.len() > 1 && !host.contains(['/', '\\']) && !is_file_name(host)).then_some(host)
}
