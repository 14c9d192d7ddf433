//! `lint`: each finding with its source line. Similar findings are collapsed, and notes are counted.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use annotate_snippets::renderer::DEFAULT_LINE_NUM_STYLE;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::totals::LintSummary;
use crate::cli::commands::diff;
use crate::cli::diagnostic::RunStatus;
use crate::cli::linted_file::LintedFile;
use crate::cli::output::messages;
use crate::cli::output::text::TextWriter;
use crate::cli::output::text::style::{BOLD, DIMMED, SUCCESS, Styled, WARNING};
use crate::cli::secret::redact_range;
use crate::cli::sites::RobotsFile;
use crate::diff::Diff;
use crate::escape::escape_control_chars;
use crate::lint::Finding;
use crate::prose::{format_count, format_thousands};
use crate::severity::Severity;

/// Number of findings of one lint in one file that are shown before the rest is collapsed.
const MAX_SIMILAR_FINDINGS: usize = 3;
/// Bytes of context shown around the finding's span in a very long line.
const CONTEXT_BYTES: usize = 200;

pub fn write_findings(
    linted: &LintedFile,
    collapse_similar: bool,
    counts_notes: bool,
    writer: &mut TextWriter<'_>,
) -> io::Result<()> {
    let mut by_kind: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    let (counted, listed): (Vec<&Finding>, Vec<&Finding>) = linted
        .findings
        .iter()
        .partition(|finding| counts_notes && finding.severity == Severity::Note);
    for finding in listed {
        by_kind
            .entry((finding.severity, finding.id))
            .or_default()
            .push(finding);
    }
    let mut kinds: Vec<Vec<&Finding>> = by_kind.into_values().collect();
    kinds.sort_by_key(|kind| (Reverse(kind[0].severity), kind[0].line.number));
    for kind in kinds {
        let (shown, omitted) = kind.split_at(
            if collapse_similar && kind.len() > MAX_SIMILAR_FINDINGS + 1 {
                MAX_SIMILAR_FINDINGS
            } else {
                kind.len()
            },
        );
        for shown_finding in shown {
            write_finding(&linted.file, shown_finding, writer)?;
        }
        if let Some(first) = omitted.first() {
            let lines: Vec<usize> = omitted.iter().map(|finding| finding.line.number).collect();
            let count = format_count(
                omitted.len(),
                &format!("more {} {}", first.id, first.severity.as_str()),
            );
            writer.write_paragraph(Styled(
                DIMMED,
                format!(
                    "{count} in {} (--all shows them)",
                    messages::format_line_numbers(&lines)
                ),
            ))?;
            writeln!(writer)?;
        }
    }
    write_note_counts(&linted.file, &counted, writer)
}

/// Writes one line with the number of `notes` per lint, the most frequent first.
fn write_note_counts(
    file: &RobotsFile,
    notes: &[&Finding],
    writer: &mut TextWriter<'_>,
) -> io::Result<()> {
    if notes.is_empty() {
        return Ok(());
    }
    let mut counts_by_id: BTreeMap<&str, usize> = BTreeMap::new();
    for note in notes {
        *counts_by_id.entry(note.id).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts_by_id);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let counts: Vec<String> = counts
        .iter()
        .map(|&(id, count)| format!("{} {id}", format_thousands(count)))
        .collect();
    let summary = format!(
        "{}: {}: {} (--all shows notes)",
        file.name,
        format_count(notes.len(), "note"),
        counts.join(", ")
    );
    writer.write_paragraph(Styled(DIMMED, summary))?;
    writeln!(writer)
}

fn write_finding(
    file: &RobotsFile,
    finding: &Finding,
    writer: &mut TextWriter<'_>,
) -> io::Result<()> {
    let body = file.get_body();
    let line = &finding.line.span;
    let start = finding.span.start;
    let end = finding.span.end.min(start + CONTEXT_BYTES);
    let render_range = |range| escape_control_chars(&redact_range(body, range)).into_owned();
    let before = render_range(line.start.max(start.saturating_sub(CONTEXT_BYTES))..start)
        .replace("%09", " ");
    let marked = render_range(start..end);
    let source = format!(
        "{before}{marked}{}",
        render_range(end..line.end.min(end + CONTEXT_BYTES))
    );

    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let underline = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
    let line_number = finding.line.number;
    let snippet = Snippet::source(&source)
        .line_start(line_number)
        .annotation(underline);
    let title = level.clone().primary_title(finding.summary).id(finding.id);
    let renderer = Renderer::styled().term_width(writer.width);
    writeln!(writer, "{}", renderer.render(&[Group::with_title(title)]))?;
    // The renderer would count the column in `source`, which is escaped and truncated.
    writeln!(
        writer,
        "{:indent$}{}{}:{line_number}:{}",
        "",
        Styled(DEFAULT_LINE_NUM_STYLE, "--> "),
        escape_control_chars(file.name.as_bytes()),
        finding.get_column(body),
        indent = line_number.to_string().len()
    )?;
    let excerpt = Group::with_level(level).element(snippet);
    writeln!(writer, "{}", renderer.render(&[excerpt]))?;

    write_detail(finding, "effect", &finding.message, writer)?;
    if let Some(example) = messages::format_evidence(finding) {
        write_detail(finding, "example", &example, writer)?;
    }
    write_detail(
        finding,
        "fix",
        &messages::format_fix_advice(finding),
        writer,
    )?;
    writeln!(writer)
}

fn write_detail(
    finding: &Finding,
    label: &str,
    text: &str,
    writer: &mut TextWriter<'_>,
) -> io::Result<()> {
    let gutter = finding.line.number.to_string().len() + 1;
    writer.write_hanging_indent(format!("{:gutter$}= {}: ", "", Styled(BOLD, label)), text)
}

/// Writes the number of fixes and the verdict changes that they are proved to cause.
pub fn write_fix_summary(
    fixed: &RobotsFile,
    fix_count: usize,
    diff: &Diff,
    is_preview: bool,
    writer: &mut TextWriter<'_>,
) -> io::Result<()> {
    let verb = if is_preview { "would fix" } else { "fixed" };
    writeln!(
        writer,
        "{}: {verb} {}",
        Styled(BOLD, &fixed.name),
        format_count(fix_count, "finding")
    )?;
    diff::text::write_edit_effects(diff, fixed, writer)?;
    writeln!(writer)
}

/// Writes the HTTP status, redirect count and body size of a fetched file, before its findings.
pub fn write_fetch_summary(file: &RobotsFile, writer: &mut TextWriter<'_>) -> io::Result<()> {
    let Some(response) = &file.response else {
        return Ok(());
    };
    let mut response_summary = response
        .status
        .map_or("no answer".to_owned(), |status| format!("status {status}"));
    if !response.redirects.is_empty() {
        response_summary += &format!(
            " after {}",
            format_count(response.redirects.len(), "redirect")
        );
    }
    writeln!(
        writer,
        "{}: {response_summary}, {}",
        Styled(BOLD, &file.name),
        format_count(file.get_body().len(), "byte")
    )
}

pub fn write_totals(
    totals: &LintSummary,
    status: &RunStatus,
    writer: &mut TextWriter<'_>,
) -> io::Result<()> {
    let files = format_count(totals.file_count, "file");
    let counts = messages::format_severity_counts(|severity| totals.count_findings(severity));
    if !status.is_complete() {
        writeln!(
            writer,
            "{} {counts} in what could be checked",
            Styled(WARNING, "Incomplete:")
        )
    } else if totals.has_findings_at_least(Severity::Note) {
        let fixes = [
            (totals.safe_fix_count, "--fix"),
            (totals.unsafe_fix_count, "--fix=all"),
        ];
        let fixes: Vec<String> = fixes
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, option)| format!("{} with {option}", format_thousands(*count)))
            .collect();
        let fixable = if fixes.is_empty() {
            String::new()
        } else {
            format!("; you can fix {}", fixes.join(" and "))
        };
        writeln!(writer, "{counts} in {files}{fixable}")
    } else {
        writeln!(writer, "{} in {files}", Styled(SUCCESS, "No findings"))
    }
}
