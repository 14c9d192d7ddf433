//! The findings of `lint` as annotations, for the GitHub and SARIF formats.

use std::io;

use crate::cli::linted_file::LintedFile;
use crate::cli::output::annotation::{Annotation, Fix};
use crate::cli::output::messages;
use crate::cli::output::sarif::{RuleDescriptor, SarifReport};
use crate::cli::secret::contains_secret;
use crate::lint::LINTS;
use crate::patch::Patch;

pub fn create_sarif_report() -> SarifReport {
    SarifReport::new(LINTS.iter().map(|lint| RuleDescriptor {
        id: lint.id,
        summary: lint.summary.to_owned(),
        help: format!("Each result says how to fix it. `# robotest: ignore {}` in a file silences this lint there.", lint.id),
    }))
}

pub fn add_sarif_results(linted: &LintedFile, report: &mut SarifReport) -> io::Result<()> {
    for (annotation, finding) in build_annotations(linted).zip(&linted.findings) {
        report.add_annotation(annotation, Some(finding.get_column(linted.file.get_body())))?;
    }
    Ok(())
}

pub fn build_annotations<'a>(linted: &'a LintedFile) -> impl Iterator<Item = Annotation<'a>> {
    linted.findings.iter().map(|finding| Annotation {
        severity: finding.severity,
        file: &linted.file.name,
        line: finding.line.number,
        title: finding.id,
        message: messages::format_finding(finding),
        fix: finding
            .get_patch()
            .filter(|patch| is_printable(patch))
            .map(|patch| Fix {
                description: &finding.advice,
                patch,
            }),
    })
}

/// A fix whose text had to be redacted would corrupt the rule when it is applied.
fn is_printable(patch: &Patch) -> bool {
    !patch
        .replacements
        .iter()
        .any(|replacement| contains_secret(&replacement.text))
}
