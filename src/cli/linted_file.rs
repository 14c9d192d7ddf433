//! Runs the lints on a loaded file, and converts their errors and warnings to diagnostics.

use crate::cli::diagnostic::{Diagnostic, SourceLocation};
use crate::cli::sites::review::collect_fetch_diagnostics;
use crate::cli::sites::{MAX_BODY_BYTES, RobotsFile};
use crate::lint::{AdviceScope, Finding, LintInput, ResponseFacts, lint_file_with_advice};

pub struct LintedFile {
    pub file: RobotsFile,
    /// Sorted by line number.
    pub findings: Vec<Finding>,
    pub diagnostics: Vec<Diagnostic>,
    /// Set if the file could not be checked completely.
    pub error: Option<Diagnostic>,
}

impl LintedFile {
    /// Runs all lints on `file` except those whose ids are in `ignored`.
    pub fn new(file: &RobotsFile, ignored: &[String], advice_scope: AdviceScope) -> Self {
        let mut linted = Self {
            file: file.clone(),
            findings: Vec::new(),
            diagnostics: collect_fetch_diagnostics(file),
            error: file.get_fetch_error(),
        };
        if linted.error.is_some() {
            return linted;
        }
        let result = lint_file_with_advice(&file.as_lint_input(), ignored, advice_scope);
        for warning in result.warnings {
            let location = SourceLocation::from_line(&file.name, warning.get_line_number());
            let diagnostic = Diagnostic::new_warning(warning.to_string()).with_location(location);
            linted.diagnostics.push(diagnostic);
        }
        linted.findings = result.findings;
        linted.error = result
            .error
            .map(|error| Diagnostic::new_error(error.to_string()).with_location(&file.name));
        linted
    }
}

impl RobotsFile {
    pub fn as_lint_input(&self) -> LintInput<'_> {
        LintInput {
            robots: &self.robots,
            response: ResponseFacts {
                url: self.response.as_ref().map(|response| &response.url),
                missing_status: self.get_missing_status(),
                error_page: &self.error_page,
                truncated_length: self.is_truncated.then_some(MAX_BODY_BYTES),
            },
        }
    }
}
