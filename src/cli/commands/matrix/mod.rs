//! `robotest matrix`.

mod allowed_regions;
mod args;
pub mod csv;
pub mod generate;
mod preference_regions;
mod region;

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};

use crate::cli::diagnostic::RunStatus;
use crate::cli::input::matrix::MAX_ROWS;
use crate::cli::output::terminal::Terminal;
use crate::cli::sites::{LIVE_ARGUMENT, Site, SiteStore, for_each_site};
use crate::prose::format_thousands;
pub use args::MatrixRequest;
use generate::generate_matrix;

pub fn run_matrix(request: &MatrixRequest, terminal: &Terminal) -> Result<RunStatus> {
    let source = request.multi_site.resolve_source(&request.robots)?;
    let sites = source.list_sites();
    ensure!(
        !sites.is_empty(),
        "{LIVE_ARGUMENT} alone names no site; pass a site's URL or a directory"
    );
    let store = SiteStore::new(&source, &[], &request.fetch, terminal)?;
    let mut rows = Vec::new();
    // Past the limit, the run fails below, so later sites need no rows.
    let is_over_limit = AtomicBool::new(false);
    let status = for_each_site(
        &sites,
        source.get_concurrency(),
        terminal,
        |site, diagnostics| {
            let file = store.load_file(site.as_ref(), diagnostics)?;
            let origin = site.as_ref().map(Site::get_origin);
            let site_rows = (!is_over_limit.load(Ordering::Relaxed))
                .then(|| generate_matrix(&file.robots, origin));
            Ok((site_rows, file.error))
        },
        |_, (site_rows, error)| {
            if let Some(site_rows) = site_rows.filter(|_| rows.len() <= MAX_ROWS) {
                rows.extend(site_rows?);
                is_over_limit.store(rows.len() > MAX_ROWS, Ordering::Relaxed);
            }
            Ok(RunStatus::new(false, error))
        },
    )?;
    ensure!(
        rows.len() <= MAX_ROWS,
        "the matrix would exceed the limit of {} rows; split the directory",
        format_thousands(MAX_ROWS)
    );
    // A matrix that omits a site would pass without testing it.
    let has_all_sites = !source.is_multi_site() || status == RunStatus::Pass;
    if has_all_sites && !rows.is_empty() {
        terminal.write_stdout(false, |out| csv::write_matrix(&rows, out))?;
    }
    Ok(status)
}
