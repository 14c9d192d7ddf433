//! A list with a URL on each line.

use std::ops::ControlFlow;

use super::ListItem;
use crate::cli::diagnostic::{Diagnostic, Hint};
use crate::cli::input::stream::lines::{LINE_TOO_LONG_MESSAGE, MAX_LINE_BYTES};
use crate::cli::input::table::is_formula_error;
use crate::escape::trim_invisible;
use crate::robots::url::classify::{ClassifiedLine, UrlClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PlainLayout {
    /// Each line is a URL, unless it is blank or a comment.
    Lines,
    /// Each non-blank line is a URL, regardless of its content.
    Literal,
    /// Each line has a URL up to its first separator.
    FirstField,
}

pub(super) struct ListLine<'a> {
    /// `None` for a blank line or a comment.
    pub item: Option<ListItem<'a>>,
    /// Includes the line terminator.
    pub byte_count: usize,
}

impl PlainLayout {
    /// Calls `visit` with each item and its offset, until it breaks.
    #[inline(always)]
    pub fn for_each_item<B>(
        self,
        bytes: &[u8],
        mut visit: impl FnMut(ListItem<'_>, usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut unquoted = String::new();
        let mut offset = 0;
        while offset < bytes.len() {
            let line = self.read_line(&bytes[offset..], &mut unquoted);
            if let Some(item) = line.item {
                visit(item, offset)?;
            }
            offset += line.byte_count;
        }
        ControlFlow::Continue(())
    }

    /// Parses the first line of `bytes`. `unquoted` is a buffer for a quoted line.
    #[inline(always)]
    pub fn read_line<'a>(self, bytes: &'a [u8], unquoted: &'a mut String) -> ListLine<'a> {
        let ClassifiedLine { text, url_class } = ClassifiedLine::from_first_line(bytes.into());
        let line = text.as_bytes();
        let is_url_start = matches!(line, [b'h' | b'/', ..]) && line.len() <= MAX_LINE_BYTES;
        let item = match url_class {
            _ if line.is_empty() => None,
            UrlClass::Normalized | UrlClass::NeedsEncoding if is_url_start => {
                Some(ListItem::Url(text, url_class))
            }
            UrlClass::HasSeparator if is_url_start && self == Self::Lines => {
                Some(ListItem::LineWithSeparator(line, url_class))
            }
            _ => self.parse_line(line, unquoted),
        };
        let has_crlf = bytes[line.len()..].starts_with(b"\r\n");
        ListLine {
            item,
            byte_count: bytes.len().min(line.len() + 1 + usize::from(has_crlf)),
        }
    }

    #[inline(never)]
    fn parse_line<'a>(self, line: &'a [u8], unquoted: &'a mut String) -> Option<ListItem<'a>> {
        if line.len() > MAX_LINE_BYTES {
            return Some(ListItem::from_error(
                line,
                Diagnostic::new_error(LINE_TOO_LONG_MESSAGE),
            ));
        }
        let mut line = line.trim_ascii();
        if !matches!(line, [b'h' | b'/', ..]) {
            let text = str::from_utf8(line).map(trim_invisible);
            line = text.map_or(line, str::as_bytes);
            let is_comment = line.starts_with(b"#") && !is_formula_error(line);
            if line.is_empty() || (is_comment && self != Self::Literal) {
                return None;
            }
            if let Some(content) = text.ok().and_then(unquote_cell) {
                *unquoted = content;
                return (!unquoted.is_empty()).then(|| ListItem::from_url(unquoted.as_bytes()));
            }
        }
        let [comma, semicolon, pipe, space] = SEPARATORS;
        let separators = [
            memchr::memchr3(comma, semicolon, pipe, line),
            memchr::memchr2(space, b'\t', line),
        ];
        let separator = separators.into_iter().flatten().min();
        Some(match (self, separator) {
            (Self::Literal, _) | (_, None) => ListItem::Url(line.into(), UrlClass::NeedsParsing),
            (Self::FirstField, Some(index)) => ListItem::from_url(&line[..index]),
            (Self::Lines, _) if memchr::memchr(b'\t', line).is_some() => {
                let error = Diagnostic::new_error("the line has a tab, like a row of a table");
                ListItem::from_error(line, error.with_hint(Hint::FirstColumnOrWholeLine))
            }
            (Self::Lines, _) => ListItem::LineWithSeparator(line, UrlClass::NeedsParsing),
        })
    }
}

/// Bytes that may separate a URL from other text on its line.
pub(super) const SEPARATORS: [u8; 4] = *b",;| ";

pub(super) fn is_separator(byte: u8) -> bool {
    SEPARATORS.contains(&byte)
}

/// Removes CSV quoting. Spreadsheets quote a cell that contains a comma, even in a single-column
/// table.
fn unquote_cell(line: &str) -> Option<String> {
    let content = line.strip_circumfix('"', '"')?;
    (!content.replace("\"\"", "").contains('"')).then(|| content.replace("\"\"", "\""))
}
