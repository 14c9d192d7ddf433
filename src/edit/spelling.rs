//! Formats new lines as the file spells its own: letter case, spacing and percent-encoding.

use std::collections::BTreeMap;

use percent_encoding::percent_decode;

use crate::robots::RobotsTxt;
use crate::robots::parse::{Line, LineKind};

/// Returns `lines`, which are in the standard spelling, in the spelling of `robots`. For its own
/// directive, `neighbor` takes precedence over the rest of the file.
pub(super) fn respell_lines(
    robots: &RobotsTxt,
    neighbor: Option<&Line>,
    lines: &[Vec<u8>],
) -> Vec<Vec<u8>> {
    let spelling = FileSpelling::from_robots_txt(robots, neighbor);
    lines
        .iter()
        .map(|line| spelling.respell_line(line))
        .collect()
}

/// The parts of a line before its value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LinePrefix<'r> {
    indent: &'r [u8],
    key: &'r [u8],
    separator: &'r [u8],
}

impl<'r> LinePrefix<'r> {
    /// Returns `None` for a line that is no model: its key is misspelled or nonstandard, or it
    /// lacks the colon or the value.
    fn from_line(robots: &'r RobotsTxt, line: &Line) -> Option<Self> {
        let key = robots.get_bytes(&line.key);
        let is_model = key.eq_ignore_ascii_case(line.kind.get_directive()?.as_bytes())
            && line.has_colon
            && !line.value.is_empty();
        is_model.then(|| Self {
            indent: &robots.body[line.span.start..line.key.start],
            key,
            separator: &robots.body[line.key.end..line.value.start],
        })
    }
}

struct FileSpelling<'r> {
    /// The distinct prefixes, the preferred one first.
    prefixes: Vec<LinePrefix<'r>>,
    /// Whether the rules write non-ASCII characters raw, and never percent-encoded.
    has_raw_utf8: bool,
}

impl<'r> FileSpelling<'r> {
    fn from_robots_txt(robots: &'r RobotsTxt, neighbor: Option<&Line>) -> Self {
        let mut counts: BTreeMap<LinePrefix<'r>, usize> = BTreeMap::new();
        for prefix in (robots.lines.iter()).filter_map(|line| LinePrefix::from_line(robots, line)) {
            *counts.entry(prefix).or_default() += 1;
        }
        let neighbor_prefix = neighbor.and_then(|line| LinePrefix::from_line(robots, line));
        let mut prefixes: Vec<LinePrefix<'r>> = counts.keys().copied().collect();
        prefixes.sort_by_key(|prefix| (Some(*prefix) == neighbor_prefix, counts[prefix]));
        prefixes.reverse();
        let mut non_ascii_values = robots
            .rules
            .iter()
            .map(|rule| rule.get_value())
            .filter(|value| percent_decode(value).any(|byte| !byte.is_ascii()))
            .peekable();
        Self {
            prefixes,
            has_raw_utf8: non_ascii_values.peek().is_some()
                && non_ascii_values.all(|value| !value.is_ascii() && str::from_utf8(value).is_ok()),
        }
    }

    fn respell_line(&self, text: &[u8]) -> Vec<u8> {
        let line = Line::from_span(text, 0..text.len(), 1);
        if !line.has_colon {
            return text.to_vec();
        }
        let (key, value) = (&text[line.key.clone()], &text[line.value.clone()]);
        let mut result = self.format_prefix(key, line.kind);
        if line.is_rule() && self.has_raw_utf8 {
            result.extend(decode_letters(value));
        } else {
            result.extend(value);
        }
        result.trim_ascii_end().to_vec()
    }

    /// A directive that the file lacks takes the letter case and the spacing of another.
    fn format_prefix(&self, key: &[u8], kind: LineKind) -> Vec<u8> {
        let mut prefixes = self.prefixes.iter();
        if let Some(own) = prefixes.find(|prefix| prefix.key.eq_ignore_ascii_case(key)) {
            return [own.indent, own.key, own.separator].concat();
        }
        let Some(model) = self.prefixes.first() else {
            return [key, b": "].concat();
        };
        let key = if !model.key.iter().any(u8::is_ascii_uppercase) {
            key.to_ascii_lowercase()
        } else if !model.key.iter().any(u8::is_ascii_lowercase) {
            key.to_ascii_uppercase()
        } else {
            key.to_vec()
        };
        let is_top_level = matches!(kind, LineKind::UserAgent | LineKind::Sitemap);
        let indent = if is_top_level { b"" } else { model.indent };
        [indent, &key, model.separator].concat()
    }
}

/// Decodes the escapes of non-ASCII letters and digits. Other escapes may be significant, or stand
/// for an invisible character.
fn decode_letters(mut value: &[u8]) -> Vec<u8> {
    let mut result = Vec::new();
    while let Some(&first_byte) = value.first() {
        let leading_bytes: Vec<u8> = percent_decode(value).take(char::MAX_LEN_UTF8).collect();
        let letter = (leading_bytes.utf8_chunks().next())
            .and_then(|chunk| chunk.valid().chars().next())
            .filter(|c| first_byte == b'%' && !c.is_ascii() && c.is_alphanumeric());
        match letter.and_then(|c| Some((c.len_utf8(), value.get(3 * c.len_utf8()..)?))) {
            Some((length, rest)) => {
                result.extend(&leading_bytes[..length]);
                value = rest;
            }
            None => {
                result.push(first_byte);
                value = &value[1..];
            }
        }
    }
    result
}
