//! The results of `lint`: the file, with each finding beside its line.

use std::collections::BTreeMap;
use std::ops::Range;

use super::SectionKind;
use super::figures::FindingFigure;
use crate::cli::commands::report::document::{Annotation, Block, Listing, Text};
use crate::cli::commands::report::follow_up::FollowUpCommands;
use crate::cli::commands::report::site::SiteResults;
use crate::cli::linted_file::LintedFile;
use crate::cli::output::messages;
use crate::cli::secret::redact_range;
use crate::lint::Finding;
use crate::prose::format_count;
use crate::robots::parse::{Line, LineKind, MAX_FILE_BYTES};

pub fn add_findings(linted: &LintedFile, commands: &FollowUpCommands, site: &mut SiteResults) {
    let (file, findings) = (&linted.file, &linted.findings);
    let body = file.get_body();
    let file_lines = file.robots.lines.iter();
    let lines: BTreeMap<usize, Text> = file_lines
        .filter(|line| line.span.start < body.len())
        .chain(findings.iter().map(|finding| &finding.line))
        .map(|line| (line.number, describe_line(body, line)))
        .collect();
    let counts = messages::format_severity_counts(|severity| {
        findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    });
    let description = match file.get_missing_status() {
        Some(status) => {
            format!(" answered {status}, so there is no file and everything is allowed.")
        }
        None if linted.error.is_some() => format!(" has {counts} in the part that was checked."),
        None => format!(" has {counts}."),
    };
    let mut blocks = vec![Block::Paragraph(Text::from_url(&file.name) + description)];
    if !lines.is_empty() {
        // A backtick in the file would be indistinguishable from one that quotes code in a message.
        let has_code_quotes = !body.contains(&b'`');
        let annotations = findings
            .iter()
            .map(|finding| build_annotation(finding, has_code_quotes));
        let listing = Listing::new(
            lines,
            annotations.collect(),
            &commands.full_report,
            &commands.lint,
        );
        blocks.push(Block::Listing(listing));
    }
    if file.robots.body.len() > MAX_FILE_BYTES {
        let size = format_count(MAX_FILE_BYTES, "byte");
        let note = format!("Crawlers read only the first {size}. Later lines are not shown.");
        blocks.push(Block::Footnote(note.into()));
    }
    site.add_blocks(SectionKind::Findings, blocks);
    let figures = findings.iter().map(|finding| FindingFigure {
        severity: finding.severity,
        summary: finding.summary,
        line_number: finding.line.number,
    });
    site.figures.findings = Some(figures.collect());
}

fn describe_line(body: &[u8], line: &Line) -> Text {
    let read_range = |range: Range<usize>| -> Vec<u8> {
        let bytes = redact_range(body, range);
        bytes
            .iter()
            .map(|&byte| if byte == b'\t' { b' ' } else { byte })
            .collect()
    };
    if line.kind == LineKind::Sitemap && !line.value.is_empty() {
        Text::from_code(read_range(line.span.start..line.value.start))
            + Text::from_url(read_range(line.value.clone()))
            + Text::from_code(read_range(line.value.end..line.span.end))
    } else {
        Text::from_code(read_range(line.span.clone()))
    }
}

fn build_annotation(finding: &Finding, has_code_quotes: bool) -> Annotation {
    let describe_message = |message: &str| {
        if has_code_quotes {
            Text::from_quoted_message(message)
        } else {
            message.into()
        }
    };
    let mut details = vec![("Effect", describe_message(&finding.message))];
    details.extend(messages::format_evidence(finding).map(|example| ("Example", example.into())));
    details.push(("Fix", describe_message(&finding.advice)));
    Annotation {
        line_number: finding.line.number,
        severity: finding.severity,
        id: finding.id,
        summary: finding.summary,
        details,
    }
}
