//! `lint`, one JSON object for each finding.

use std::io::{self, Write};

use serde::Serialize;

use crate::cli::linted_file::LintedFile;
use crate::cli::output::json::writer::write_json_line;
use crate::lint::Applicability;

#[derive(Serialize)]
struct Row<'a> {
    source: &'a str,
    id: &'a str,
    severity: &'a str,
    line: usize,
    column: usize,
    message: &'a str,
    fix: &'a str,
    fixable: Option<&'static str>,
    #[serde(flatten)]
    example: Option<Example<'a>>,
}

#[derive(Serialize)]
struct Example<'a> {
    path: &'a str,
    crawler: &'a str,
    verdict: &'a str,
}

pub fn write_findings(linted: &LintedFile, out: &mut dyn Write) -> io::Result<()> {
    for finding in &linted.findings {
        let row = Row {
            source: &linted.file.name,
            id: finding.id,
            severity: finding.severity.as_str(),
            line: finding.line.number,
            column: finding.get_column(linted.file.get_body()),
            message: &finding.message,
            fix: &finding.advice,
            fixable: match finding.applicability {
                Applicability::Safe => Some("safe"),
                Applicability::Unsafe => Some("all"),
                Applicability::DisplayOnly => None,
            },
            example: finding.evidence.as_ref().map(|evidence| Example {
                path: &evidence.url,
                crawler: &evidence.crawler,
                verdict: evidence.verdict.as_str(),
            }),
        };
        write_json_line(&row, &mut *out)?;
    }
    Ok(())
}
