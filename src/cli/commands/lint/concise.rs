//! `lint`, one line for each finding, for quickfix lists and problem matchers.

use std::io::{self, Write};

use crate::cli::linted_file::LintedFile;
use crate::cli::output::messages;
use crate::cli::output::text::style::style_severity;
use crate::cli::secret::redact;
use crate::escape::escape_control_chars;

/// Writes `FILE:LINE:COLUMN: SEVERITY[ID] MESSAGE`.
pub fn write_findings(linted: &LintedFile, out: &mut dyn Write) -> io::Result<()> {
    let file_name = escape_control_chars(linted.file.name.as_bytes());
    for finding in &linted.findings {
        writeln!(
            out,
            "{file_name}:{}:{}: {}[{}] {}",
            finding.line.number,
            finding.get_column(linted.file.get_body()),
            style_severity(finding.severity),
            finding.id,
            escape_control_chars(&redact(messages::format_finding(finding).as_bytes()))
        )?;
    }
    Ok(())
}
