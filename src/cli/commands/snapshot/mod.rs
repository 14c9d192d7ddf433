//! `robotest snapshot`.

mod args;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use crate::cli::diagnostic::{Diagnostic, RunStatus};
use crate::cli::http::Client;
use crate::cli::input::stream::Input;
use crate::cli::output::file::{Destination, LockedFile, create_new_file};
use crate::cli::output::terminal::Terminal;
use crate::cli::secret::contains_secret;
use crate::cli::sites::review::{collect_fetch_diagnostics, validate_file};
use crate::cli::sites::{
    MAX_BODY_BYTES, MAX_CONCURRENT_FETCHES, RobotsFile, Site, SiteDirectory, for_each_site,
};
use crate::lint::LintInput;
use crate::lint::checks::check_content;
use crate::robots::RobotsTxt;
pub use args::SnapshotArgs;
use args::SnapshotRequest;

pub fn run_snapshot(request: &SnapshotRequest, terminal: &Terminal) -> Result<RunStatus> {
    let name = Input::new(&request.directory).get_name();
    let mut sites = request.sites.clone();
    if !sites.is_empty() {
        fs::create_dir_all(&request.directory)
            .with_context(|| format!("cannot create the directory {name}"))?;
    }
    let directory = SiteDirectory::from_path(&request.directory)?;
    if sites.is_empty() {
        sites.extend(directory.iter_sites().cloned());
    }
    ensure!(!sites.is_empty(), "{name} has no site yet; give their URLs");
    sites.sort();
    sites.dedup();
    let client = request
        .fetch
        .build_client(sites.iter().map(Site::to_robots_txt_url))?;
    let mut writer = SnapshotWriter {
        directory: &request.directory,
        site_names_by_path: BTreeMap::new(),
    };
    for_each_site(
        &sites,
        MAX_CONCURRENT_FETCHES,
        terminal,
        |site, diagnostics| fetch_body(site, &client, diagnostics),
        |site, body| {
            let path = directory.get_file_path(site);
            let change = writer.save_body(site, &path, &body).map_err(|error| {
                anyhow::anyhow!("cannot write {}: {error}", Input::new(&path).get_name())
            })?;
            terminal.write_stdout(false, |out| writeln!(out, "{change}\t{}", site.name))?;
            Ok(RunStatus::Pass)
        },
    )
}

/// A missing robots.txt yields an empty body, which is equivalent for crawlers.
fn fetch_body(
    site: &Site,
    client: &Client,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<u8>, Diagnostic> {
    let file = RobotsFile::fetch_url(client, &site.to_robots_txt_url());
    if let Some(error) = file.get_fetch_error() {
        return Err(error);
    }
    // Snapshots are committed, so the body must not be saved, and redacting it could alter a rule.
    if contains_secret(file.get_body()) {
        return Err(Diagnostic::new_error(format!(
            "{} is not saved: its body contains a --header value or a proxy password",
            file.name
        )));
    }
    if file.is_truncated {
        return Err(Diagnostic::new_error(format!(
            "{} is larger than the limit of {} MiB",
            file.name,
            MAX_BODY_BYTES >> 20
        )));
    }
    ensure_robots_txt_content(&file)?;
    // A malformed robots.txt is saved, since it is what crawlers get.
    match validate_file(&file).map(|review| review.error) {
        Ok(Some(content_error)) | Err(content_error) => {
            diagnostics.push(Diagnostic::new_warning(content_error.to_string()))
        }
        Ok(None) => diagnostics.extend(collect_fetch_diagnostics(&file)),
    }
    Ok(file.robots.body.to_vec())
}

/// Rejects content of another type, such as a login page, which must not replace the saved rules.
fn ensure_robots_txt_content(file: &RobotsFile) -> Result<(), Diagnostic> {
    // Decoded, so that a robots.txt in UTF-16 is not classified as binary data.
    let (text, _, _) = encoding_rs::UTF_8.decode(&file.robots.body);
    let robots = Arc::new(RobotsTxt::from_bytes(text.as_bytes()));
    match check_content(&LintInput::from(&robots)) {
        Some(finding) => Err(Diagnostic::new_error(format!(
            "{} is not saved: {}",
            file.name, finding.message
        ))),
        None => Ok(()),
    }
}

struct SnapshotWriter<'a> {
    directory: &'a Path,
    /// The site saved at each resolved path. Symbolic links can give several sites one file.
    site_names_by_path: BTreeMap<PathBuf, String>,
}

impl SnapshotWriter<'_> {
    /// Returns `new`, `changed` or `same`.
    fn save_body(&mut self, site: &Site, path: &Path, body: &[u8]) -> Result<&'static str> {
        let path = self.resolve_path(path)?;
        let locked_file = LockedFile::open(&path)?;
        let change = match locked_file {
            Some(_) if fs::read(&path)? == body => "same",
            Some(file) => {
                if let Some(other_site) = self.site_names_by_path.get(&path) {
                    bail!("it is also the file of {other_site}, which serves a different body");
                }
                file.replace_content(|out| out.write_all(body))?;
                "changed"
            }
            None => {
                create_new_file(&path, |out| out.write_all(body))?;
                "new"
            }
        };
        self.site_names_by_path.insert(path, site.name.clone());
        Ok(change)
    }

    /// Creates the site's subdirectory, and resolves `path` to a regular file inside the directory.
    fn resolve_path(&self, path: &Path) -> Result<PathBuf> {
        path.parent().map(fs::create_dir_all).transpose()?;
        let Destination::File(resolved_path) = Destination::from_path(path)? else {
            bail!("it is not a regular file");
        };
        ensure!(
            resolved_path.starts_with(self.directory.canonicalize()?),
            "a symbolic link resolves it to {}, outside {}",
            Input::new(&resolved_path).get_name(),
            Input::new(self.directory).get_name()
        );
        Ok(resolved_path)
    }
}
