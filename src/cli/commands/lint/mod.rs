//! `robotest lint`.

mod annotations;
mod args;
mod concise;
mod json;
pub mod text;
mod totals;

use std::io::{self, Write};

use anyhow::Result;

use crate::cli::commands::shared::rewrite::RewriteTarget;
use crate::cli::diagnostic::RunStatus;
use crate::cli::linted_file::LintedFile;
use crate::cli::output::github;
use crate::cli::output::sarif::SarifReport;
use crate::cli::output::terminal::{OutputStream, Terminal};
use crate::cli::parallel::map_in_parallel;
use crate::cli::sites::{FileArgument, RobotsFile, get_load_concurrency};
use crate::diff::{Comparison, Diff};
use crate::lint::{AdviceScope, FixResult, fix_file};
use crate::proof::SearchDepth;
use crate::severity::Severity;
pub use args::LintArgs;
use args::{FixOptions, Format, LintRequest};
use totals::LintSummary;

pub fn run_lint(request: &LintRequest, terminal: &Terminal) -> Result<RunStatus> {
    let out = if request.is_stdout_reserved {
        terminal.open_stderr()
    } else {
        terminal.open_stdout(matches!(request.format, Format::Text | Format::Concise))
    };
    let mut reporter = LintReporter {
        request,
        terminal,
        out,
        sarif: annotations::create_sarif_report(),
        totals: LintSummary::default(),
    };
    let files = request.multi_site.expand_file_arguments(&request.robots)?;
    let concurrency = match request.fix {
        // A fix locks its file, and two arguments can name one file.
        Some(_) if !request.has_remote_inputs => 1,
        _ if files.len() == 1 => 1,
        _ => get_load_concurrency(request.has_remote_inputs),
    };
    let read_file = |argument: &FileArgument| argument.read_file(&request.fetch, terminal);
    match request.fix {
        None => map_in_parallel(
            &files,
            concurrency,
            |argument| Ok(lint_file(&read_file(argument)?, request)),
            |_, linted| reporter.add_result(linted),
        ),
        // Fixes write output, so they are applied in argument order.
        Some(fix) => map_in_parallel(
            &files,
            concurrency,
            |argument| -> Result<_> {
                let target = RewriteTarget::acquire(&argument.path, fix.is_preview)?;
                Ok((read_file(argument)?, target))
            },
            |_, input| {
                let fixed = input
                    .and_then(|(file, target)| apply_fixes(file, target, fix, request, terminal));
                reporter.add_result(fixed.map(|file| lint_file(&file, request)))
            },
        ),
    }?;
    reporter.finish_report()
}

fn lint_file(file: &RobotsFile, request: &LintRequest) -> LintedFile {
    let advice_scope = if only_counts_notes(request) {
        AdviceScope::ErrorsAndWarnings
    } else {
        AdviceScope::All
    };
    LintedFile::new(file, &request.ignored_ids, advice_scope)
}

fn only_counts_notes(request: &LintRequest) -> bool {
    request.format == Format::Text
        && request.folds_findings
        && request.failure_severity > Severity::Note
}

/// Returns the fixed file, or the original `file` if `--diff` only previews the fixes.
fn apply_fixes(
    file: RobotsFile,
    target: RewriteTarget,
    fix: FixOptions,
    request: &LintRequest,
    terminal: &Terminal,
) -> Result<RobotsFile> {
    let FixResult { robots, fix_count } = fix_file(
        &file.as_lint_input(),
        &request.ignored_ids,
        fix.max_applicability,
    );
    let fixed = file.with_body(robots.body.to_vec());
    target.write_result(&file, &fixed, terminal)?;
    if fix_count > 0 {
        let diff = Diff::with_depth(
            SearchDepth::Sampled,
            Comparison::new(&file.robots, &fixed.robots, None)?,
        );
        terminal.write_stderr(|writer| {
            text::write_fix_summary(&fixed, fix_count, &diff, fix.is_preview, writer)
        });
    }
    Ok(if fix.is_preview { file } else { fixed })
}

struct LintReporter<'a> {
    request: &'a LintRequest,
    terminal: &'a Terminal,
    out: OutputStream,
    sarif: SarifReport,
    totals: LintSummary,
}

impl LintReporter<'_> {
    fn add_result(&mut self, linted: Result<LintedFile>) -> io::Result<()> {
        match linted {
            Ok(linted) => self.write_file_report(&linted),
            Err(error) => {
                self.totals.errors.push(error.into());
                Ok(())
            }
        }
    }

    fn write_file_report(&mut self, linted: &LintedFile) -> io::Result<()> {
        let file = &linted.file;
        let writer = &mut self.terminal.create_text_writer(&mut self.out);
        if self.request.format == Format::Text {
            text::write_fetch_summary(file, writer)?;
        } else if file.response.is_some() {
            self.terminal
                .write_stderr(|writer| text::write_fetch_summary(file, writer));
        }
        let counts_notes = only_counts_notes(self.request);
        if !linted.diagnostics.is_empty() {
            writer.flush()?;
            self.terminal.print_diagnostics(&linted.diagnostics);
        }
        self.totals.add_result(linted);
        match self.request.format {
            Format::Text => {
                text::write_findings(linted, self.request.folds_findings, counts_notes, writer)
            }
            Format::Concise => concise::write_findings(linted, writer),
            Format::Json => json::write_findings(linted, writer),
            Format::Github => {
                github::write_annotations(annotations::build_annotations(linted), writer)
            }
            Format::Sarif => annotations::add_sarif_results(linted, &mut self.sarif),
        }
    }

    fn finish_report(mut self) -> Result<RunStatus> {
        let status = self.totals.get_run_status(self.request.failure_severity);
        match self.request.format {
            Format::Github => github::write_run_status(&status, &mut self.out)?,
            Format::Sarif => self.sarif.write_log(&status, &mut self.out)?,
            Format::Text | Format::Concise | Format::Json => {}
        }
        self.out.flush()?;
        if self.totals.file_count > 0 && self.request.format == Format::Text {
            self.terminal
                .write_stderr(|writer| text::write_totals(&self.totals, &status, writer));
        }
        Ok(status)
    }
}
