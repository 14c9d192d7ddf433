//! Step 1: split the file into lines, and each line into a key and a value, as crawlers do.

use std::ops::Range;

use super::Verdict;

/// Crawlers read this many bytes and ignore the rest.
pub const MAX_FILE_BYTES: usize = 512_000;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Keys are matched by prefix. The first spelling of each kind is the standard one.
const KEY_SPELLINGS: [(LineKind, &[&str]); 4] = [
    (
        LineKind::Rule(Verdict::Disallowed),
        &[
            "disallow",
            "dissallow",
            "dissalow",
            "disalow",
            "diasllow",
            "disallaw",
        ],
    ),
    (LineKind::Rule(Verdict::Allowed), &["allow"]),
    (
        LineKind::UserAgent,
        &["user-agent", "useragent", "user agent"],
    ),
    (LineKind::Sitemap, &["sitemap", "site-map"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Empty, or only a comment.
    Blank,
    UserAgent,
    Rule(Verdict),
    Sitemap,
    /// A `key: value` line with any other key.
    Other,
    /// Text that is not of the form `key: value`.
    Malformed,
}

impl LineKind {
    pub fn from_key(key: &[u8]) -> Self {
        for (kind, spellings) in KEY_SPELLINGS {
            if spellings
                .iter()
                .any(|spelling| starts_with_ignore_case(key, spelling))
            {
                return kind;
            }
        }
        Self::Other
    }

    /// The standard spelling of the key, for the kinds that crawlers act on.
    pub fn get_directive(self) -> Option<&'static str> {
        match self {
            Self::UserAgent => Some("User-agent"),
            Self::Rule(verdict) => Some(verdict.get_directive()),
            Self::Sitemap => Some("Sitemap"),
            Self::Blank | Self::Other | Self::Malformed => None,
        }
    }
}

/// One parsed line. The ranges index the body. For a malformed line, `key` is the text before any
/// comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: usize,
    pub kind: LineKind,
    pub has_colon: bool,
    pub span: Range<usize>,
    pub key: Range<usize>,
    pub value: Range<usize>,
}

impl Line {
    pub fn from_span(body: &[u8], span: Range<usize>, number: usize) -> Self {
        let comment_start = memchr::memchr(b'#', &body[span.clone()])
            .map_or(span.end, |offset| span.start + offset);
        Self::from_parts(body, span, comment_start, number)
    }

    /// `comment_start` is `span.end` if the line has no comment.
    #[inline(always)]
    fn from_parts(body: &[u8], span: Range<usize>, comment_start: usize, number: usize) -> Self {
        // Fast path: the usual spelling of a key, with its colon.
        let (kind, key_length) = match &body[span.start..comment_start] {
            text if text.starts_with(b"Disallow:") => {
                (LineKind::Rule(Verdict::Disallowed), "Disallow".len())
            }
            text if text.starts_with(b"Allow:") => {
                (LineKind::Rule(Verdict::Allowed), "Allow".len())
            }
            text if text.starts_with(b"User-agent:") => (LineKind::UserAgent, "User-agent".len()),
            _ => return Self::parse_any_key(body, span, comment_start, number),
        };
        let key = span.start..span.start + key_length;
        let after_colon = trim_span_end(body, key.end + 1..comment_start);
        Self {
            number,
            kind,
            has_colon: true,
            span,
            key,
            value: trim_span_start(body, after_colon),
        }
    }

    fn parse_any_key(body: &[u8], span: Range<usize>, comment_start: usize, number: usize) -> Self {
        let content = trim_span(body, span.start..comment_start);
        let text = &body[content.clone()];
        // Keys are too short to repay the setup of `memchr`.
        let colon = text.iter().position(|&byte| byte == b':');
        let mut line = Self {
            number,
            kind: if text.is_empty() {
                LineKind::Blank
            } else {
                LineKind::Malformed
            },
            has_colon: colon.is_some(),
            span,
            key: content.clone(),
            value: content.end..content.end,
        };
        if let Some(separator_index @ 1..) = colon.or_else(|| find_whitespace_separator(text)) {
            line.key = trim_span(body, content.start..content.start + separator_index);
            line.value = trim_span(body, content.start + separator_index + 1..content.end);
            line.kind = LineKind::from_key(&body[line.key.clone()]);
        }
        line
    }

    pub fn is_rule(&self) -> bool {
        matches!(self.kind, LineKind::Rule(_))
    }

    /// Returns the span of the line without its comment and surrounding whitespace.
    pub fn get_content_span(&self) -> Range<usize> {
        self.key.start..self.value.end
    }
}

/// Parses the lines of `body` that follow `previous`, or all lines. This includes those beyond
/// [`MAX_FILE_BYTES`].
pub(super) fn parse_lines<'b>(
    body: &'b [u8],
    previous: Option<&Line>,
) -> impl Iterator<Item = Line> + use<'b> {
    let mut number = previous.map_or(0, |line| line.number);
    let mut start = match previous {
        Some(line) => skip_line_terminator(body, line.span.end),
        // Crawlers also skip a truncated byte order mark.
        None => body
            .iter()
            .zip(BYTE_ORDER_MARK)
            .take_while(|(a, b)| a == b)
            .count(),
    };
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let rest = body.get(start..).filter(|rest| !rest.is_empty())?;
            let comment_start =
                start + memchr::memchr3(b'\n', b'\r', b'#', rest).unwrap_or(rest.len());
            let end = match body.get(comment_start) {
                Some(b'#') => find_line_end(body, comment_start),
                _ => comment_start,
            };
            let span = std::mem::replace(&mut start, skip_line_terminator(body, end))..end;
            number += 1;
            Some(Line::from_parts(body, span, comment_start, number))
        },
    )
}

/// Iterates over the line spans of `bytes`, excluding the terminators LF, CRLF and CR.
pub fn iter_line_spans(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let line = (start < bytes.len()).then(|| start..find_line_end(bytes, start))?;
        start = skip_line_terminator(bytes, line.end);
        Some(line)
    })
}

#[inline]
fn find_line_end(bytes: &[u8], start: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |length| start + length)
}

/// Returns the start of the line after the one that ends at `line_end`.
#[inline]
fn skip_line_terminator(bytes: &[u8], line_end: usize) -> usize {
    line_end + 1 + usize::from(bytes[line_end..].starts_with(b"\r\n"))
}

fn starts_with_ignore_case(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

/// ASCII white space, which unlike [`u8::is_ascii_whitespace`] includes the vertical tab.
pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn trim_span(body: &[u8], span: Range<usize>) -> Range<usize> {
    trim_span_end(body, trim_span_start(body, span))
}

#[inline(always)]
fn trim_span_start(body: &[u8], mut span: Range<usize>) -> Range<usize> {
    while span.start < span.end && is_space(body[span.start]) {
        span.start += 1;
    }
    span
}

#[inline(always)]
fn trim_span_end(body: &[u8], mut span: Range<usize>) -> Range<usize> {
    while span.start < span.end && is_space(body[span.end - 1]) {
        span.end -= 1;
    }
    span
}

fn find_whitespace_separator(text: &[u8]) -> Option<usize> {
    let is_separator = |byte: &u8| matches!(byte, b' ' | b'\t');
    let word_count = text
        .split(is_separator)
        .filter(|prefix| !prefix.is_empty())
        .take(3)
        .count();
    text.iter()
        .position(is_separator)
        .filter(|_| word_count == 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fast_path_agrees_with_general_parser() {
        let fragments = [
            "Disallow:",
            "Allow:",
            "User-agent:",
            " ",
            "\t",
            "/a",
            ":",
            "#",
            "\n",
            "\r",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let body: String = (0..random.usize(..10))
                .map(|_| fragments[random.usize(..fragments.len())])
                .collect();
            let expected: Vec<Line> = iter_line_spans(body.as_bytes())
                .zip(1..)
                .map(|(span, number)| {
                    let comment_start = body[span.clone()]
                        .find('#')
                        .map_or(span.end, |offset| span.start + offset);
                    Line::parse_any_key(body.as_bytes(), span, comment_start, number)
                })
                .collect();
            assert_eq!(
                Vec::from_iter(parse_lines(body.as_bytes(), None)),
                expected,
                "{body:?}"
            );
            if let [first, rest @ ..] = &expected[..] {
                assert_eq!(
                    Vec::from_iter(parse_lines(body.as_bytes(), Some(first))),
                    rest,
                    "{body:?}"
                );
            }
        }
    }
}
