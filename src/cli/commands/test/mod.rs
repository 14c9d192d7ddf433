//! `robotest test`.

mod args;
pub mod evaluation;
mod github;
pub mod json;
mod junit;
mod messages;
mod pattern_proof;
pub mod text;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::io::Write;

use anyhow::Result;
use jiff::Timestamp;

use crate::cli::commands::shared::record_file::RecordFile;
use crate::cli::commands::shared::record_json::write_multi_site_record;
use crate::cli::diagnostic::{Diagnostic, RunStatus};
use crate::cli::input::matrix::Matrix;
use crate::cli::input::stream::Input;
use crate::cli::output::github::write_run_status;
use crate::cli::output::terminal::Terminal;
use crate::cli::parallel::map_in_parallel;
use crate::cli::sites::{RobotsFile, Site, SiteSet, SiteStore, for_each_site};
use args::Format;
pub use args::TestRequest;
use evaluation::MatrixRun;

pub fn run_test(
    request: &TestRequest,
    record: &mut RecordFile,
    terminal: &Terminal,
) -> Result<RunStatus> {
    let matrix = Matrix::from_sheet(&Input::new(&request.matrix), request.sheet.as_deref())
        .map_err(|error| add_argument_order_hint(error, request))?;
    terminal.print_diagnostics(&matrix.collect_diagnostics());
    let source = request.multi_site.resolve_source(&request.robots)?;
    let sites = match source.get_site_set() {
        Some(sites) => Vec::from_iter(collect_matrix_sites(&matrix, sites)?.into_iter().map(Some)),
        None => source.list_sites(),
    };
    let store = SiteStore::new(&source, &[], &request.fetch, terminal)?;
    let mut files = Vec::new();
    let load_status = for_each_site(
        &sites,
        source.get_concurrency(),
        terminal,
        |site, diagnostics| load_tested_file(&store, site.as_ref(), diagnostics),
        |_, file| {
            files.push(file);
            Ok(RunStatus::Pass)
        },
    )?;
    let mut errors = load_status.get_errors().to_vec();
    match source.get_site_set() {
        Some(site_set) => errors.extend(site_set.find_unused_drafts(sites.iter().flatten())),
        None if files.is_empty() => return Ok(load_status),
        None => {}
    }
    let runs = run_matrix_on_files(&matrix, &files, source.get_concurrency())?;
    let mut status = RunStatus::new(false, errors.clone());
    for run in &runs {
        status.merge_from(run.status.clone());
    }

    let now = Timestamp::now();
    let write_site_records = |out: &mut dyn Write| {
        runs.iter()
            .try_for_each(|run| json::write_test_record(run, now, out))
    };
    let write_record = |out: &mut dyn Write| {
        if !source.is_multi_site() {
            return write_site_records(out);
        }
        let mut site_records = Vec::new();
        write_site_records(&mut site_records)?;
        write_multi_site_record(&site_records, &status, now, out)
    };
    write_reports(request, &runs, &errors, &write_record, record, terminal)?;
    Ok(status)
}

fn run_matrix_on_files<'a>(
    matrix: &'a Matrix,
    files: &'a [TestedFile],
    concurrency: usize,
) -> Result<Vec<MatrixRun<'a>>> {
    let mut runs = Vec::with_capacity(files.len());
    map_in_parallel(
        files,
        concurrency,
        |tested| {
            if tested.has_verdicts {
                MatrixRun::new(matrix, &tested.file)
            } else {
                MatrixRun::without_results(matrix, &tested.file)
            }
        },
        |_, run| run.map(|run| runs.push(run)),
    )?;
    Ok(runs)
}

struct TestedFile {
    file: RobotsFile,
    has_verdicts: bool,
}

/// A single file that yields no verdicts still gets a report and a record, with the evidence of its
/// fetch.
fn load_tested_file(
    store: &SiteStore<'_>,
    site: Option<&Site>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<TestedFile, Diagnostic> {
    let mut file = store.read_file(site)?;
    let validation = file.validate_content(diagnostics);
    let has_verdicts = validation.is_ok();
    match validation {
        Err(error) if site.is_some() => return Err(error),
        Err(error) => file.error = Some(error),
        Ok(()) => {}
    }
    Ok(TestedFile { file, has_verdicts })
}

/// Returns the sites of the origins in `matrix`, plus all listed sites if a row has no origin.
fn collect_matrix_sites(matrix: &Matrix, sites: &SiteSet) -> Result<Vec<Site>> {
    let mut required_sites = matrix
        .collect_origins()
        .iter()
        .map(|origin| sites.resolve_site(origin).map(Cow::into_owned))
        .collect::<Result<BTreeSet<Site>, _>>()?;
    if matrix.has_rows_for_all_sites() {
        let names: BTreeSet<String> = required_sites
            .iter()
            .map(|site| site.name.clone())
            .collect();
        required_sites.extend(
            sites
                .list_sites()
                .into_iter()
                .filter(|site| !names.contains(&site.name)),
        );
    }
    anyhow::ensure!(
        !required_sites.is_empty(),
        "{} has no complete URL or pattern with an origin, so @live names no site; pass a site or a directory",
        matrix.name
    );
    sites.validate_site_count(required_sites.len())?;
    Ok(required_sites.into_iter().collect())
}

/// `errors` belong to the sites that have no entry in `runs`.
fn write_reports(
    request: &TestRequest,
    runs: &[MatrixRun<'_>],
    errors: &[Diagnostic],
    write_record: &dyn Fn(&mut dyn Write) -> io::Result<()>,
    record: &mut RecordFile,
    terminal: &Terminal,
) -> Result<()> {
    record.save_result(write_record)?;
    terminal.write_stdout(request.format == Format::Text, |writer| {
        match request.format {
            Format::Text => runs
                .iter()
                .try_for_each(|run| text::write_failures(run, writer)),
            Format::Json => write_record(writer),
            Format::Junit => junit::write_test_report(runs, errors, writer),
            Format::Github => {
                runs.iter()
                    .try_for_each(|run| github::write_test_annotations(run, writer))?;
                write_run_status(&RunStatus::new(false, errors.to_vec()), writer)
            }
        }
    })?;
    for run in runs {
        terminal.print_diagnostics(&run.diagnostics);
        terminal.write_stderr(|writer| text::write_summary(run, writer));
    }
    Ok(())
}

fn add_argument_order_hint(error: anyhow::Error, request: &TestRequest) -> anyhow::Error {
    match request.robots.extension() {
        Some(extension) if extension == "csv" || extension == "tsv" => {
            anyhow::anyhow!("{error:#}; the order is `robotest test ROBOTS MATRIX`")
        }
        _ => error,
    }
}
