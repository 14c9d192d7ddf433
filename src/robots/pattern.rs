//! The path pattern of a rule, and how one pattern matches one path.

use std::ops::Range;

use super::url::normalize::{
    EncodingContext, is_never_sent_raw, is_raw_only_in_query, push_normalized,
};

/// A normalized pattern. `*` is the wildcard and a final `$` the anchor; neither occurs otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    text: Box<str>,
    is_matchable: bool,
}

impl Pattern {
    /// Parses the `value` of a rule as crawlers do.
    pub fn new(value: &[u8]) -> Self {
        match str::from_utf8(value) {
            // Fast path: nothing to normalize.
            Ok(text) if is_plain_text(value.strip_suffix(b"$").unwrap_or(value)) => Self {
                text: text.into(),
                is_matchable: text.starts_with(['/', '*']),
            },
            _ => Self::from_value(value, EncodingContext::Rule),
        }
    }

    /// Returns the empty pattern, which matches every URL and is shorter than any rule that does.
    pub fn new_match_all() -> Self {
        Self {
            text: "".into(),
            is_matchable: true,
        }
    }

    fn from_value(value: &[u8], context: EncodingContext) -> Self {
        let unanchored = value.strip_suffix(b"$");
        let literals = unanchored.unwrap_or(value);
        let text = normalize_pattern(literals, unanchored.is_some(), context);
        let is_matchable = matches!(text.first(), Some(b'/' | b'*'))
            && !text.iter().copied().any(is_never_sent_raw);
        Self {
            text: String::from_utf8(text).unwrap_or_default().into(),
            is_matchable,
        }
    }

    /// Returns the patterns that together match the URLs intended by `value`, the most encoded
    /// first. There are several only if `value` contains a character such as `|`, which URLs carry
    /// both raw and percent-encoded.
    pub fn expand_encodings(value: &[u8]) -> Vec<Self> {
        let encoded = Self::from_value(value, EncodingContext::Path);
        let raw = Self::from_value(value, EncodingContext::Query);
        let mut spellings = vec![encoded];
        if let (Some((path, _)), Some((_, query))) =
            (spellings[0].text.split_once('?'), raw.text.split_once('?'))
        {
            spellings.push(Self::new(format!("{path}?{query}").as_bytes()));
        }
        // Without a preceding `*` or `?`, the raw character would be in the path, where it is
        // always encoded.
        let raw_offset = raw
            .text
            .bytes()
            .take_while(|&byte| !is_raw_only_in_query(byte))
            .count();
        if raw.text[..raw_offset].contains(['*', '?']) {
            spellings.push(raw);
        }
        spellings.dedup();
        spellings
    }

    /// Returns `/help/$` for `/help/index.html`, or `None` unless the last segment starts with
    /// `index.htm`.
    pub fn to_directory_pattern(&self) -> Option<Self> {
        let (directory, file_name) = self.text.rsplit_once('/')?;
        file_name
            .starts_with("index.htm")
            .then(|| Self::new(format!("{directory}/$").as_bytes()))
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns the byte length used for longest-match precedence.
    pub fn get_length(&self) -> usize {
        self.text.len()
    }

    /// False if the pattern starts with neither `/` nor `*`, or contains a byte that URLs never
    /// carry raw. Such a pattern matches no URL.
    pub fn is_matchable(&self) -> bool {
        self.is_matchable
    }

    /// Returns the pattern without its trailing `$` and redundant trailing `*`s.
    pub fn get_core(&self) -> &[u8] {
        self.text.trim_end_matches(['*', '$']).as_bytes()
    }

    /// Returns [`Self::get_core`], followed by `$` if the pattern is anchored.
    pub fn get_core_with_anchor(&self) -> &[u8] {
        if self.is_anchored() {
            self.text.as_bytes()
        } else {
            self.get_core()
        }
    }

    /// Whether [`Self::get_core`] must match up to the end of the path.
    pub fn is_anchored(&self) -> bool {
        self.text.ends_with('$') && !self.text.ends_with("*$")
    }

    pub fn matches_everything(&self) -> bool {
        self.is_matchable && !self.is_anchored() && matches!(self.get_core(), b"" | b"/" | b"*/")
    }

    /// Iterates over the literals between wildcards. The first is [`Self::get_prefix`].
    pub fn iter_literals(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.get_core().split(|&byte| byte == b'*')
    }

    /// Returns the literal before the first wildcard, which may be empty.
    pub fn get_prefix(&self) -> &[u8] {
        let core = self.get_core();
        &core[..memchr::memchr(b'*', core).unwrap_or(core.len())]
    }

    /// Whether a path that starts with `prefix` could match.
    pub fn is_compatible_with_prefix(&self, prefix: &[u8]) -> bool {
        let own = self.get_core().iter().take_while(|&&byte| byte != b'*');
        own.zip(prefix).all(|(own, other)| own == other)
    }

    pub fn matches_path(&self, path: &[u8]) -> bool {
        // Fast path: most patterns differ from a path within the first few bytes.
        let literal_prefix = self
            .text
            .bytes()
            .take_while(|byte| !matches!(byte, b'*' | b'$'));
        if literal_prefix.zip(path).any(|(own, &other)| own != other) {
            return false;
        }
        self.match_literals(path, |_| {})
    }

    /// Returns the byte range of `path` that each non-empty literal matches, in ascending order, or
    /// `None` if the pattern does not match. Each wildcard consumes as few bytes as possible.
    pub fn find_matched_ranges(&self, path: &[u8]) -> Option<Vec<Range<usize>>> {
        let mut ranges = Vec::new();
        let is_match = self.match_literals(path, |matched| {
            let range = path.subslice_range(matched).filter(|_| !matched.is_empty());
            ranges.extend(range.map(|range| range.start..range.end));
        });
        ranges.sort_unstable_by_key(|range| range.start);
        is_match.then_some(ranges)
    }

    /// See [`matches_after_prefix`] for `visit_match`.
    #[inline(always)]
    fn match_literals(&self, path: &[u8], mut visit_match: impl FnMut(&[u8])) -> bool {
        let mut literals = self.iter_literals();
        let rest = literals.next().and_then(|prefix| path.strip_prefix(prefix));
        self.is_matchable
            && rest.is_some_and(|rest| {
                visit_match(&path[..path.len() - rest.len()]);
                matches_after_prefix(literals, self.is_anchored(), rest, find_bytes, visit_match)
            })
    }
}

/// Equivalent to `memmem::find`, whose setup costs more than a naive search of a typical path.
pub(super) fn find_bytes(text: &[u8], literal: &[u8]) -> Option<usize> {
    const MAX_NAIVE_SEARCH_BYTES: usize = 256;
    match (literal.first(), literal.last()) {
        (Some(first), Some(last)) if text.len() <= MAX_NAIVE_SEARCH_BYTES => {
            text.windows(literal.len()).position(|window| {
                window[0] == *first && window[window.len() - 1] == *last && window == literal
            })
        }
        (Some(_), _) => memchr::memmem::find(text, literal),
        (None, _) => Some(0),
    }
}

/// Indexed by byte: whether it is a wildcard, or normalization leaves it unchanged in every context.
pub static IS_PLAIN: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 0x80 {
        table[byte as usize] =
            byte == b'*' || (byte != b'%' && EncodingContext::Path.preserves_byte(byte));
        byte += 1;
    }
    table
};

pub fn is_plain_text(text: &[u8]) -> bool {
    // Without an early exit, the loop has no unpredictable branch but its last.
    text.iter().fold(true, |is_plain, &byte| {
        is_plain & IS_PLAIN[usize::from(byte)]
    })
}

/// Prefilter on the raw `value` of a rule: false only if its pattern does not match `path`.
#[inline]
pub(super) fn may_match_path(value: &[u8], path: &[u8]) -> bool {
    let common_length = value.iter().zip(path).take_while(|(a, b)| a == b).count();
    match value.get(common_length) {
        // The literal after the first wildcard must occur in the rest.
        Some(b'*') => {
            let rest = &value[common_length + 1..];
            let is_literal = |&&byte: &&u8| byte != b'*' && IS_PLAIN[usize::from(byte)];
            let literal = &rest[..rest.iter().take_while(is_literal).count()];
            find_bytes(path, literal).is_some()
        }
        // The difference may be in the spelling of an escape.
        Some(&byte) => !IS_PLAIN[usize::from(byte)] || value[..common_length].contains(&b'%'),
        None => true,
    }
}

/// Whether the pattern of a rule's raw `value` has a [`Pattern::to_directory_pattern`].
pub(super) fn has_directory_pattern(value: &[u8]) -> bool {
    let file_name = value
        .rsplit(|&byte| byte == b'/')
        .next()
        .unwrap_or_default();
    // Most values need not be parsed. Any letter of the name may be an escape.
    matches!(file_name, [b'i', b'n' | b'%', ..] | [b'%', b'6', ..])
        && Pattern::new(value).to_directory_pattern().is_some()
}

fn normalize_pattern(literals: &[u8], is_anchored: bool, context: EncodingContext) -> Vec<u8> {
    let mut text = Vec::with_capacity(3 * literals.len() + 1);
    for (index, literal) in literals.split(|&byte| byte == b'*').enumerate() {
        text.extend((index > 0).then_some(b'*'));
        push_normalized(literal, context, &mut text);
    }
    text.extend(is_anchored.then_some(b'$'));
    text
}

/// Matches the `literals` after a pattern's prefix against `rest`. The leftmost occurrence of each
/// literal leaves the longest remainder, so no backtracking is needed. `visit_match` receives the
/// subslice that each literal matches, in unspecified order, even if a later literal fails.
#[inline(always)]
pub(super) fn matches_after_prefix<'p>(
    mut literals: impl DoubleEndedIterator<Item = &'p [u8]>,
    is_anchored: bool,
    mut rest: &[u8],
    find: impl Fn(&[u8], &[u8]) -> Option<usize>,
    mut visit_match: impl FnMut(&[u8]),
) -> bool {
    if is_anchored {
        match literals.next_back().map(|last| rest.strip_suffix(last)) {
            Some(Some(before)) => {
                visit_match(&rest[before.len()..]);
                rest = before;
            }
            Some(None) => return false,
            None => return rest.is_empty(),
        }
    }
    for literal in literals {
        let Some(offset) = find(rest, literal) else {
            return false;
        };
        let (consumed, remainder) = rest.split_at(offset + literal.len());
        visit_match(&consumed[offset..]);
        rest = remainder;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand_encodings(value: &str) -> Vec<String> {
        let patterns = Pattern::expand_encodings(value.as_bytes());
        patterns
            .iter()
            .map(|pattern| pattern.as_str().to_owned())
            .collect()
    }

    #[test]
    fn ordinary_value_has_one_encoding() {
        assert_eq!(expand_encodings("/a b/*?é$"), ["/a%20b/*?%C3%A9$"]);
    }

    #[test]
    fn pipe_has_second_encoding_in_query_position() {
        assert_eq!(expand_encodings("/a|b"), ["/a%7Cb"]);
        assert_eq!(expand_encodings("/*|"), ["/*%7C", "/*|"]);
        assert_eq!(expand_encodings("/a|b?c|d"), ["/a%7Cb?c%7Cd", "/a%7Cb?c|d"]);
    }
}
