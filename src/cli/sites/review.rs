//! The validation that every command that reports verdicts applies to its robots.txt.

use super::RobotsFile;
use crate::cli::diagnostic::{Diagnostic, Hint};
use crate::cli::http::Response;
use crate::lint::{ContentProblem, check_status, find_content_problem};

pub struct FileValidation {
    pub diagnostics: Vec<Diagnostic>,
    /// Set if there is content, but crawlers find no group in it.
    pub error: Option<Diagnostic>,
}

/// Validates `file`. Fails if no verdicts can be derived from it.
pub fn validate_file(file: &RobotsFile) -> Result<FileValidation, Diagnostic> {
    if let Some(error) = file.get_fetch_error() {
        return Err(error);
    }
    let mut validation = FileValidation {
        diagnostics: collect_fetch_diagnostics(file),
        error: None,
    };
    let build_error = |cause| Diagnostic::new_error(cause).with_location(&file.name);
    match find_content_problem(&file.as_lint_input()) {
        Some(ContentProblem::Unusable(cause)) => return Err(build_error(cause)),
        Some(ContentProblem::NoGroup(cause)) => validation.error = Some(build_error(cause)),
        Some(ContentProblem::Misread(cause)) => validation.diagnostics.push(
            Diagnostic::new_warning(cause)
                .with_location(&file.name)
                .with_hint(Hint::RunLint),
        ),
        Some(ContentProblem::Empty) => validation.diagnostics.push(Diagnostic::new_note(format!(
            "{} has no group, so everything is allowed",
            file.name
        ))),
        None => {}
    }
    Ok(validation)
}

/// Returns diagnostics about the status and headers of the HTTP response.
pub fn collect_fetch_diagnostics(file: &RobotsFile) -> Vec<Diagnostic> {
    let name = &file.name;
    let mut diagnostics = Vec::new();
    if let Some(finding) = check_status(&file.as_lint_input()) {
        diagnostics.push(Diagnostic::new_warning(finding.message).with_location(name));
    } else if let Some(status) = file.get_missing_status() {
        diagnostics.push(Diagnostic::new_note(format!(
            "{name} answered {status}: there is no file, so everything is allowed"
        )));
    }
    if file
        .response
        .as_deref()
        .is_some_and(Response::varies_by_user_agent)
    {
        let note =
            format!("{name} is served with `Vary: User-Agent`, so a crawler may get another file");
        diagnostics.push(Diagnostic::new_note(note).with_hint(Hint::ChangeUserAgent));
    }
    diagnostics
}
