//! The quick subset of the lints that decides whether verdicts from a file are meaningful.

use super::checks;
use super::finding::Finding;
use super::input::LintInput;
use super::severity::Impact;
use crate::robots::RobotsTxt;
use crate::robots::parse::{Line, LineKind, MAX_FILE_BYTES};
use crate::robots::pattern::{IS_PLAIN, is_plain_text};
use crate::robots::url::normalize::decode_leading_escape;
use crate::severity::Severity;

/// What is wrong with the content of a file. Each string describes the cause.
pub enum ContentProblem {
    /// No verdict can be derived: the file is a template, an archive or UTF-16.
    Unusable(String),
    /// There is content, but crawlers find no group in it.
    NoGroup(String),
    /// Crawlers ignore a line or parse it inconsistently.
    Misread(String),
    /// The file has only blank lines, comments and Sitemap lines.
    Empty,
}

/// Runs the lints that need no proof, and returns the most serious problem.
pub fn find_content_problem(file: &LintInput<'_>) -> Option<ContentProblem> {
    if let Some(finding) = checks::check_local_source(file) {
        return Some(ContentProblem::Unusable(format!(
            "line {}: {}; {}",
            finding.line.number, finding.message, finding.advice
        )));
    }
    if file.response.missing_status.is_some() {
        return None;
    }
    let robots = file.robots;
    let file_error = checks::run_file_checks(file)
        .map(|finding| format!("{}; {}", finding.message, finding.advice));
    if robots.is_utf16() {
        Some(ContentProblem::Unusable(file_error.unwrap_or_default()))
    } else if robots.groups.has_any_name() {
        file_error
            .or_else(|| collect_parse_warnings(file))
            .map(ContentProblem::Misread)
    } else if let Some(cause) = file_error {
        Some(ContentProblem::NoGroup(cause))
    } else if robots.has_content() {
        let detail = collect_parse_warnings(file).unwrap_or("add `User-agent: *`".to_owned());
        Some(ContentProblem::NoGroup(format!(
            "no User-agent line names a crawler, so crawlers allow everything; {detail}"
        )))
    } else {
        Some(ContentProblem::Empty)
    }
}

/// Describes the first line that crawlers ignore or parse inconsistently, and any truncation at the
/// size limit.
fn collect_parse_warnings(file: &LintInput<'_>) -> Option<String> {
    let robots = file.robots;
    let find_first = |skips_plain_lines: bool| {
        checks::run_line_checks_where(file, move |line| {
            !(skips_plain_lines && is_plain_line(robots, line))
        })
        .find(is_parse_warning)
    };
    let first = find_first(true);
    debug_assert_eq!(
        first.as_ref().map(|finding| finding.line.number),
        find_first(false).map(|finding| finding.line.number),
        "is_plain_line skipped a line that has a parse warning"
    );
    let mut warnings = Vec::from_iter(first.map(format_finding));
    if robots.body.len() > MAX_FILE_BYTES {
        let truncation_warning = format!(
            "line {}: crawlers stop reading here, at 500 KiB",
            robots.lines.len() + 1
        );
        warnings.push(
            checks::too_large::find_truncation(robots).map_or(truncation_warning, format_finding),
        );
    }
    (!warnings.is_empty()).then(|| warnings.join(". Also "))
}

fn is_parse_warning(finding: &Finding) -> bool {
    !finding.is_minor
        && !finding.is_suppressed
        && ((finding.severity == Severity::Error && finding.impact != Impact::None)
            || finding.is_crawler_dependent)
}

/// Conservative check that no finding for `line` can satisfy [`is_parse_warning`]. It holds for nearly
/// all lines, and costs a fraction of the line checks.
fn is_plain_line(robots: &RobotsTxt, line: &Line) -> bool {
    let value = robots.get_bytes(&line.value);
    let key = robots.get_bytes(&line.key);
    let has_standard_key = line.kind.get_directive().map_or_else(
        || {
            ["crawl-delay", "noindex", "host"]
                .iter()
                .any(|known| key.eq_ignore_ascii_case(known.as_bytes()))
        },
        |directive| key == directive.as_bytes() || key.eq_ignore_ascii_case(directive.as_bytes()),
    );
    line.has_colon
        && has_standard_key
        && match line.kind {
            LineKind::Rule(_) => {
                matches!(value, [] | [b'/' | b'*', ..])
                    && is_plain_value(value.strip_suffix(b"$").unwrap_or(value))
            }
            LineKind::UserAgent => checks::is_plain_agent_value(value),
            LineKind::Sitemap | LineKind::Other => is_plain_value(value),
            LineKind::Blank | LineKind::Malformed => false,
        }
}

/// Whether `value` has only plain text and escapes, no escape of a letter, digit or `~`, and no
/// second directive.
fn is_plain_value(value: &[u8]) -> bool {
    static IS_COMMON: [bool; 256] = {
        let mut table = IS_PLAIN;
        table[b':' as usize] = false;
        table
    };
    if value.iter().fold(true, |is_common, &byte| {
        is_common & IS_COMMON[usize::from(byte)]
    }) {
        return true;
    }
    value.split(|&byte| byte == b'%').all(is_plain_text)
        && !has_unreserved_escape(value)
        && checks::find_embedded_directive(value).is_none()
}

fn has_unreserved_escape(value: &[u8]) -> bool {
    memchr::memchr_iter(b'%', value)
        .filter_map(|index| decode_leading_escape(&value[index..]))
        .any(|byte| byte.is_ascii_alphanumeric() || byte == b'~')
}

/// Omits the advice, because only `lint` verifies it.
fn format_finding(finding: Finding) -> String {
    format!("line {}: {}", finding.line.number, finding.message)
}
