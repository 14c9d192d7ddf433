//! `verify`: combines a fetch, a diff and a matrix run.

use std::time::{Duration, Instant};

use anyhow::Result;
use similar::{Algorithm, DiffTag};

use super::headers;
use crate::cli::commands::test::evaluation::MatrixRun;
use crate::cli::diagnostic::{Diagnostic, RunStatus};
use crate::cli::input::matrix::Matrix;
use crate::cli::sites::review::{FileValidation, collect_fetch_diagnostics, validate_file};
use crate::cli::sites::{MAX_BODY_BYTES, RobotsFile};
use crate::diff::{Comparison, Diff};
use crate::robots::RobotsTxt;

/// After this timeout the line diff returns a non-minimal result. It does not affect the run
/// status.
const LINE_DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// A line that only one of the two bodies has.
pub struct ChangedLine<'a> {
    pub is_served: bool,
    pub line_number: usize,
    pub text: &'a [u8],
}

pub struct Verification<'a> {
    pub draft: &'a RobotsFile,
    pub served: &'a RobotsFile,
    pub is_identical: bool,
    /// From the draft to the served body. `None` if they are identical or the fetch failed.
    pub diff: Option<Diff>,
    pub changed_lines: Vec<ChangedLine<'a>>,
    pub matrix_run: Option<MatrixRun<'a>>,
    pub warnings: Vec<String>,
    allows_equivalent: bool,
}

impl<'a> Verification<'a> {
    pub fn new(
        draft: &'a RobotsFile,
        served: &'a RobotsFile,
        matrix: Option<&'a Matrix>,
        allows_equivalent: bool,
    ) -> Result<Self> {
        let mut verification = Self {
            draft,
            served,
            is_identical: false,
            diff: None,
            changed_lines: Vec::new(),
            matrix_run: None,
            warnings: Vec::new(),
            allows_equivalent,
        };
        if served.get_fetch_error().is_some() {
            return Ok(verification);
        }
        // A site directory represents a site without a robots.txt as an empty file.
        verification.is_identical = draft.site.is_some() && draft.get_body().is_empty();
        if !served.is_missing() {
            verification.is_identical = !served.is_truncated
                && !draft.is_truncated
                && draft.get_body() == served.get_body();
            verification.changed_lines = diff_lines(&draft.robots, &served.robots);
            verification.warnings = served
                .response
                .as_deref()
                .map(headers::collect_header_warnings)
                .unwrap_or_default();
        }
        if served.is_truncated {
            let limit = MAX_BODY_BYTES >> 20;
            verification.warnings.push(format!(
                "the body is larger than the limit of {limit} MiB, so only its start was read"
            ));
        }
        if !verification.is_identical {
            verification.diff = Some(Diff::from_comparison_with_fallback(Comparison::new(
                &draft.robots,
                &served.robots,
                None,
            )?));
        }
        verification.matrix_run = matrix
            .map(|matrix| MatrixRun::new(matrix, served))
            .transpose()?;
        Ok(verification)
    }

    /// Whether no verdict, no preference and no Sitemap line differs.
    pub fn is_equivalent(&self) -> bool {
        let is_proved = self.diff.as_ref().is_some_and(|diff| {
            diff.is_equivalent()
                && diff
                    .line_changes
                    .iter()
                    .all(|change| change.extension.is_some())
        });
        self.is_identical || (is_proved && !self.served.robots.is_utf16())
    }

    /// Whether the site serves a complete file that is equivalent to the draft.
    pub fn serves_equivalent(&self) -> bool {
        self.is_equivalent() && !self.served.is_missing() && !self.served.is_truncated
    }

    pub fn is_accepted(&self) -> bool {
        self.is_identical || (self.allows_equivalent && self.serves_equivalent())
    }

    /// The served file may be arbitrarily malformed, so its diagnostics are at most warnings.
    pub fn collect_diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        if self.is_identical {
            diagnostics.extend(collect_fetch_diagnostics(self.served));
        } else if self.served.get_fetch_error().is_none() {
            let review = validate_file(self.served).unwrap_or_else(|error| FileValidation {
                diagnostics: Vec::new(),
                error: Some(error),
            });
            diagnostics.extend(review.diagnostics);
            diagnostics.extend(
                review
                    .error
                    .map(|error| Diagnostic::new_warning(error.to_string())),
            );
        }
        diagnostics.extend(self.warnings.iter().map(Diagnostic::new_warning));
        diagnostics.extend(
            self.matrix_run
                .iter()
                .flat_map(|run| run.diagnostics.clone()),
        );
        diagnostics
    }

    pub fn get_run_status(&self) -> RunStatus {
        // A byte difference is a definite failure. An undecided diff matters only if
        // `allows_equivalent` is set.
        let undecided = self
            .diff
            .as_ref()
            .and_then(|diff| diff.undecided.clone())
            .filter(|_| self.allows_equivalent);
        let errors = [
            self.served.get_fetch_error(),
            self.draft.error.clone(),
            undecided.map(Diagnostic::from),
        ];
        let body_status = RunStatus::new(!self.is_accepted(), errors.into_iter().flatten());
        body_status.combine_with(
            self.matrix_run
                .as_ref()
                .map_or(&RunStatus::Pass, |run| &run.status),
        )
    }
}

fn diff_lines<'a>(draft: &'a RobotsTxt, served: &'a RobotsTxt) -> Vec<ChangedLine<'a>> {
    let old = collect_line_bytes(draft);
    let new = collect_line_bytes(served);
    let deadline = Instant::now() + LINE_DIFF_TIMEOUT;
    let mut lines = Vec::new();
    for operation in
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
    {
        if operation.tag() != DiffTag::Equal {
            lines.extend(operation.old_range().map(|index| ChangedLine {
                is_served: false,
                line_number: index + 1,
                text: old[index],
            }));
            lines.extend(operation.new_range().map(|index| ChangedLine {
                is_served: true,
                line_number: index + 1,
                text: new[index],
            }));
        }
    }
    lines
}

fn collect_line_bytes(robots: &RobotsTxt) -> Vec<&[u8]> {
    robots
        .lines
        .iter()
        .map(|line| robots.get_bytes(&line.span))
        .collect()
}
