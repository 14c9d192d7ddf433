//! Lines that crawlers skip, split at the wrong colon, or accept only with lenient parsing.

use super::declaration::{LineView, Lint};
use super::unsupported;
use crate::crawlers::agent_lines::is_nonstandard_agent_line;
use crate::escape::format_excerpt;
use crate::lint::finding::Finding;
use crate::lint::fix::Applicability;
use crate::lint::fix::Fix;
use crate::patch::Patch;
use crate::robots::group::parse_product_token;
use crate::robots::group::{Agent, WILDCARD};
use crate::robots::parse::{Line, LineKind};
use crate::robots::url::split::{is_absolute_url, is_url};
use crate::severity::Severity;

pub static LINT: Lint =
    Lint::new("invalid-line", "Crawlers skip or misread a line").with_line_check(check_line);

const DIRECTIVES: [&str; 4] = ["Disallow", "Allow", "User-agent", "Sitemap"];
const FOREIGN_COMMENT_PREFIXES: [&str; 5] = ["//", ";", "<!--", "/*", "--"];

fn check_line(view: &LineView<'_>) -> Option<Finding> {
    if let Some(finding) = check_escaped_line_breaks(view) {
        return Some(finding);
    }
    match view.line.kind.get_directive() {
        Some(directive) => check_multiple_directives(view)
            .or_else(|| check_misplaced_colon(view, directive))
            .or_else(|| check_misspelled_directive(view, directive)),
        None if unsupported::is_known_key(view.key) => check_multiple_directives(view),
        None => check_skipped_line(view),
    }
}

/// Detects `\n` written for a line break, as by `echo` without `-e`. In `/docs\new` it is part of a path.
fn check_escaped_line_breaks(view: &LineView<'_>) -> Option<Finding> {
    memchr::memmem::find(view.content, br"\n")?;
    let text = str::from_utf8(view.robots.get_bytes(&view.line.span)).ok()?;
    let lines: Vec<String> = text
        .split(r"\n")
        .map(|line| line.trim_end_matches(r"\r").trim().to_owned())
        .collect();
    if !lines[1..].iter().any(|line| is_well_formed(line)) {
        return None;
    }
    let finding = LINT.build_error(
        view.line,
        r"crawlers read `\n` as two characters, not as a line break",
    );
    if !lines.iter().all(|line| is_well_formed(line)) {
        return Some(finding.with_advice(r"write a line break in place of each `\n`"));
    }
    let last_index = lines.iter().rposition(|line| !line.is_empty())?;
    Some(finding.with_line_replaced(view.robots, &lines[..=last_index]))
}

/// Whether `text` is blank, a comment or a line with a known key.
fn is_well_formed(text: &str) -> bool {
    let line = Line::from_span(text.as_bytes(), 0..text.len(), 0);
    line.kind == LineKind::Blank
        || (line.has_colon
            && (line.kind.get_directive().is_some()
                || unsupported::is_known_key(&text.as_bytes()[line.key])))
}

pub struct EmbeddedDirective {
    start: usize,
    directive: &'static str,
}

/// Finds the first directive name followed by a colon in `text`.
pub fn find_embedded_directive(text: &[u8]) -> Option<EmbeddedDirective> {
    for colon in memchr::memchr_iter(b':', text) {
        for directive in DIRECTIVES.into_iter().chain(["Crawl-delay"]) {
            let Some(start) = text[..colon]
                .trim_ascii_end()
                .len()
                .checked_sub(directive.len())
            else {
                continue;
            };
            // `/wiki/Sitemap:Main` is a path.
            let is_delimited = start == 0
                || text[start - 1].is_ascii_whitespace()
                || text.get(colon + 1).is_some_and(u8::is_ascii_whitespace)
                || matches!(directive, "Disallow" | "User-agent");
            if is_delimited
                && text[start..start + directive.len()].eq_ignore_ascii_case(directive.as_bytes())
            {
                return Some(EmbeddedDirective { start, directive });
            }
        }
    }
    None
}

fn check_multiple_directives(view: &LineView<'_>) -> Option<Finding> {
    let EmbeddedDirective { start, directive } = find_embedded_directive(view.value)?;
    let message = format!(
        "two directives share this line, and crawlers read the {directive} as part of the first value"
    );
    let finding = LINT
        .build_error(view.line, message)
        .with_span(&(view.line.value.start + start..view.line.value.end));
    // `Disallow: Disallow: /a` is one rule with a duplicated directive.
    let first = (start > 0).then(|| &view.content[..view.content.len() - view.value.len() + start]);
    let mut lines = Vec::from_iter(first);
    let mut rest = &view.value[start..];
    while let Some(next) = memchr::memchr(b':', rest)
        .and_then(|colon| Some(colon + 1 + find_embedded_directive(&rest[colon + 1..])?.start))
    {
        lines.push(&rest[..next]);
        rest = &rest[next..];
    }
    lines.push(rest);
    let lines: Result<Vec<String>, _> = lines
        .iter()
        .map(|line| String::from_utf8(line.trim_ascii().to_vec()))
        .collect();
    Some(match lines {
        Ok(lines) => finding.with_line_replacement(view.robots, &lines),
        Err(_) => finding.with_advice("give each directive a line of its own"),
    })
}

/// `Sitemap https://example.com/a.xml` has its first colon in the URL.
fn check_misplaced_colon(view: &LineView<'_>, directive: &str) -> Option<Finding> {
    let rest_of_key = view.key.get(directive.len()..)?;
    if !rest_of_key.iter().any(|byte| b" /".contains(byte)) || rest_of_key.trim_ascii().len() <= 1 {
        return None;
    }
    let message = format!(
        "crawlers split this line at its first colon and read it as `{directive}: {}`",
        format_excerpt(view.value)
    );
    let severity = if view.line.kind == LineKind::Sitemap {
        Severity::Warning
    } else {
        Severity::Error
    };
    let finding = LINT.build_finding(severity, view.line, message);
    Some(
        match str::from_utf8(&view.content[directive.len()..]).map(str::trim) {
            Ok(value) if is_url(value) => view.attach_value_fix(finding, &[value]),
            _ => finding.with_advice(format!(
                "put a colon right after `{directive}`, or start a comment with `#`"
            )),
        },
    )
}

fn check_misspelled_directive(view: &LineView<'_>, directive: &str) -> Option<Finding> {
    let defect = if !view.key.eq_ignore_ascii_case(directive.as_bytes()) && view.key.is_ascii() {
        format!("`{}` as {directive}", format_excerpt(view.key))
    } else if !view.line.has_colon {
        "this line without its colon".to_owned()
    } else {
        return None;
    };
    let key = if view.line.has_colon {
        directive.to_owned()
    } else {
        format!("{directive}:")
    };
    let finding = LINT
        .build_warning(
            view.line,
            format!("Google reads {defect}, but stricter crawlers skip the line"),
        )
        .with_span(&view.line.key);
    let finding = finding.with_fix(
        format!("write `{directive}:`"),
        Fix::new_safe(Patch::replace_span(view.line.key.clone(), key)),
    );
    Some(if view.line.kind == LineKind::Sitemap {
        finding
    } else if str::from_utf8(view.value).is_ok_and(|value| view.has_sibling_rule(value)) {
        finding.mark_harmless("the group has the same rule with the standard spelling")
    } else {
        finding.mark_crawler_dependent()
    })
}

/// Infers the directive that a skipped line was intended to be.
pub(super) fn infer_directive(key: &[u8], content: &[u8], has_colon: bool) -> Option<&'static str> {
    let letters = key
        .iter()
        .take(60)
        .filter(|byte| byte.is_ascii_alphabetic() || **byte == b'-');
    let key: String = letters
        .map(|byte| char::from(byte.to_ascii_lowercase()))
        .collect();
    let first_word = parse_product_token(content);
    let starts_sentence = content[first_word.len()..]
        .trim_ascii_start()
        .first()
        .is_some_and(u8::is_ascii_alphabetic);
    let similar = DIRECTIVES.into_iter().find(|directive| {
        is_similar_to_directive(&key, directive)
            || (!starts_sentence && is_similar_to_directive(first_word, directive))
    });
    let embedded = find_embedded_directive(content)
        .map(|embedded| embedded.directive)
        .filter(|candidate| DIRECTIVES.contains(candidate));
    similar.or(embedded).or(
        (has_colon && ["deny", "block", "forbid"].contains(&key.as_str())).then_some("Disallow"),
    )
}

fn is_similar_to_directive(word: &str, directive: &str) -> bool {
    let max_edit_distance = if directive.len() > 5 { 2 } else { 1 };
    word.len().abs_diff(directive.len()) <= max_edit_distance
        && strsim::osa_distance(&word.to_ascii_lowercase(), &directive.to_ascii_lowercase())
            <= max_edit_distance
}

fn check_skipped_line(view: &LineView<'_>) -> Option<Finding> {
    let content = view.content;
    if content.starts_with(b"<<<<<<<") {
        let finding = LINT.build_error(
            view.line,
            "a merge conflict starts here, and crawlers obey both of its sides",
        );
        return Some(
            finding
                .with_affected_names(&[WILDCARD])
                .with_advice("resolve the conflict"),
        );
    }
    let is_commented_out = FOREIGN_COMMENT_PREFIXES
        .iter()
        .any(|prefix| content.starts_with(prefix.as_bytes()));
    if let Some(directive) =
        infer_directive(view.key, content, view.line.has_colon).filter(|_| !is_commented_out)
    {
        return Some(report_unrecognized_directive(view, directive));
    }
    if unsupported::is_key_value_line(view) {
        return check_unknown_agent_key(view);
    }
    if !content.iter().any(u8::is_ascii_alphanumeric) {
        return None;
    }
    let message = "this line has no directive, so crawlers skip it";
    Some(
        if is_absolute_url(content) && memchr::memmem::find(content, b".xml").is_some() {
            let lines = [format!("Sitemap: {}", String::from_utf8_lossy(content))];
            LINT.build_warning(view.line, message)
                .with_advice("put `Sitemap:` before the URL of a sitemap")
                .with_line_replacement(view.robots, &lines)
                .with_max_applicability(Applicability::DisplayOnly)
        } else if content.starts_with(b"/") && !is_commented_out {
            LINT.build_warning(view.line, message)
                .with_advice("put `Disallow:` or `Allow:` before the path")
        } else {
            LINT.build_note(view.line, message)
                .with_advice("start a comment with `#`")
        },
    )
}

/// Detects a line such as `Bot: GPTBot`. It has no fix, because the key may belong to an extension.
fn check_unknown_agent_key(view: &LineView<'_>) -> Option<Finding> {
    is_nonstandard_agent_line(view.robots, view.line).then(|| {
        let message = format!(
            "crawlers do not read `{}` as User-agent, so this line starts no group",
            format_excerpt(view.key)
        );
        LINT.build_note(view.line, message)
            .with_span(&view.line.key)
            .with_advice("write `User-agent:` if the rules below it are for this crawler")
    })
}

fn report_unrecognized_directive(view: &LineView<'_>, directive: &str) -> Finding {
    let kind = LineKind::from_key(directive.as_bytes());
    let consequence = match kind {
        LineKind::UserAgent => "the rules below it belong to the previous group, or to none",
        LineKind::Sitemap => "they do not discover the sitemap",
        _ => "they ignore the rule",
    };
    let is_harmless = kind == LineKind::Sitemap
        || (kind != LineKind::UserAgent && !view.content.iter().any(|byte| b"/*:".contains(byte)));
    let severity = if is_harmless {
        Severity::Warning
    } else {
        Severity::Error
    };
    let message = format!("crawlers do not read this as a {directive} line, so {consequence}");
    let mut finding = LINT
        .build_finding(severity, view.line, message)
        .with_span(&view.line.key);
    let intended_name = match kind {
        LineKind::Sitemap => Some(WILDCARD.to_owned()),
        LineKind::UserAgent => view
            .content
            .split(|byte| b": ".contains(byte))
            .next_back()
            .map(|value| Agent::new(0, value).name),
        _ => None,
    };
    finding.affected_crawlers.names.extend(intended_name);
    // A line can be repaired unambiguously only if it consists of one unrecognized word and a
    // value.
    let word = parse_product_token(view.content);
    let value = str::from_utf8(&view.content[word.len()..])
        .unwrap_or_default()
        .trim_start_matches([':', ';', '=', ' ', '\t']);
    let is_value = !value.contains(' ')
        && (value.starts_with('*')
            || is_url(value)
            || (kind == LineKind::UserAgent && !value.is_empty()));
    if !word.is_empty() && is_value && find_embedded_directive(view.content).is_none() {
        finding.with_line_replacement(view.robots, &[format!("{directive}: {value}")])
    } else {
        finding.with_advice(format!(
            "start the line with `{directive}:`, or with `#` if it is a comment"
        ))
    }
}
