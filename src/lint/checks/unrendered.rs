//! Template artifacts: unrendered tags, and HTML entities from unintended escaping.

use std::borrow::Cow;

use super::declaration::{LineView, Lint};
use crate::lint::finding::Finding;
use crate::robots::group::WILDCARD;
use crate::robots::parse::LineKind;
use crate::robots::source::{find_tag, starts_with_tag};
use crate::severity::Severity;

pub static LINT: Lint = Lint::new(
    "unrendered",
    "A line contains a template tag or an HTML entity",
)
.with_line_check(check_line);

const MAX_ENTITY_BYTES: usize = "&#x10FFFF;".len();

/// Keeps automatic fixes away from a value tag in a local file. Front matter shows that a site generator replaces
/// the tag, so a finding that the tag causes is then suppressed.
pub(super) fn preserve_value_tags(view: &LineView<'_>, mut finding: Finding) -> Finding {
    if view.robots.is_local && find_tag(view.content).is_some() {
        finding.remove_fix("correct the line in the template");
        finding.is_suppressed = view.robots.lines.has_front_matter()
            && !matches!(
                finding.id,
                "invalid-line" | "invisible-character" | "encoding"
            );
    }
    finding
}

fn check_line(view: &LineView<'_>) -> Option<Finding> {
    let has_markup_byte = view
        .content
        .iter()
        .any(|byte| matches!(byte, b'{' | b'<' | b'&'));
    if has_markup_byte {
        check_template_tag(view).or_else(|| check_html_entity(view))
    } else {
        None
    }
}

fn check_template_tag(view: &LineView<'_>) -> Option<Finding> {
    let offset = find_tag(view.content)?;
    // `Disallow: /*{{url}}` intentionally disallows URLs that crawlers extract from unrendered tags
    // in pages.
    if view.line.is_rule() && view.content[..offset].contains(&b'*') {
        return None;
    }
    let is_unusable = matches!(view.line.kind, LineKind::Rule(_) | LineKind::UserAgent)
        && starts_with_tag(view.value);
    let severity = if is_unusable {
        Severity::Error
    } else {
        Severity::Warning
    };
    let finding = LINT.build_finding(
        severity,
        view.line,
        "this is a template tag, which crawlers read as plain text",
    );
    let finding = if view.line.is_rule() {
        finding
    } else {
        finding.with_affected_names(&[WILDCARD])
    };
    Some(
        finding
            .with_span(&(view.line.key.start + offset..view.line.value.end))
            .with_advice("render the template before the file is served"),
    )
}

fn check_html_entity(view: &LineView<'_>) -> Option<Finding> {
    view.line.kind.get_directive()?;
    // The `#` of a numeric entity was parsed as the start of a comment, so read beyond the parsed
    // value.
    let rest = str::from_utf8(
        view.robots
            .get_bytes(&(view.line.value.start..view.line.span.end)),
    )
    .ok()?;
    let comment = rest
        .match_indices('#')
        .find(|&(offset, _)| !rest[..offset].ends_with('&'));
    let value = rest[..comment.map_or(rest.len(), |(offset, _)| offset)].trim_end();
    let decoded = decode_entities(value);
    // `Disallow: /*&amp;` intentionally targets URLs that were copied from HTML source.
    if decoded == value
        || decoded.trim_end_matches('*').ends_with('&')
        || decoded.contains(['#', '\n', '\r'])
        || view.has_sibling_rule(&decoded)
    {
        return None;
    }
    let finding = LINT
        .build_warning(
            view.line,
            "crawlers do not decode HTML entities, so they read this line literally",
        )
        .with_span(&view.line.value);
    let mut finding = view.attach_value_fix(finding, &[decoded]);
    finding.fix.as_mut()?.patch.replacements[0].span.end = view.line.value.start + value.len();
    Some(finding)
}

fn decode_entities(text: &str) -> String {
    let mut parts = text.split('&');
    let mut decoded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let length = part
            .find(';')
            .filter(|&offset| offset < MAX_ENTITY_BYTES)
            .map_or(0, |offset| offset + 1);
        let entity = format!("&{}", &part[..length]);
        decoded += &quick_xml::escape::unescape(&entity).unwrap_or(Cow::from(&entity));
        decoded += &part[length..];
    }
    decoded
}
