//! Classifies a URL in one SIMD pass by the processing it needs. Most URLs are already normalized
//! and are not copied.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64};

use crate::padded::Padded;
use crate::robots::simd::{ByteSets, LANES, iter_set_bits, load_vector, mask_first_bytes};

/// Bytes that need no encoding in a path or query, and are not delimiters in a list or table.
const SAFE_BYTES: ByteSets = ByteSets::from_ascii(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-./:?@[]=&_+~!'()",
);
const DIGITS: &[u8] = b"0123456789";
const HEX_LETTERS: &[u8] = b"ABCDEF";
/// An escape is canonical if its two digits are in sets with the same index: `%20` by the first
/// pair and `%3A` by the second. `%2E` is in no pair, because it is decoded.
const FIRST_DIGITS: ByteSets =
    ByteSets::from_sets([b"289", b"389", HEX_LETTERS, HEX_LETTERS, b"2", b"57", b"4"]);
const SECOND_DIGITS: ByteSets = ByteSets::from_sets([
    DIGITS,
    HEX_LETTERS,
    DIGITS,
    HEX_LETTERS,
    b"ABCF",
    b"BCD",
    b"0",
]);
/// Paired in the same way: the first two UTF-8 bytes of all non-ASCII spaces, controls and
/// direction marks, with some false positives.
const SPECIAL_FIRST_BYTES: ByteSets = ByteSets::from_sets([b"\xC2", b"\xD8", b"\xE1", b"\xE2\xE3"]);
const SPECIAL_SECOND_BYTES: ByteSets = ByteSets::from_sets([
    b"\x80\x81\x82\x83\x84\x85\x86\x87\x88\x89\x8A\x8B\x8C\x8D\x8E\x8F\x90\xA0",
    b"\x9C",
    b"\x9A",
    b"\x80\x81",
]);
/// An escape can extend two bytes beyond a vector.
const WINDOW_BYTES: usize = LANES + 2;
/// A longer line is left to the list reader, which enforces its own limit.
const MAX_PLAIN_PATH_BYTES: usize = 4096;

type Window = [u8; WINDOW_BYTES];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UrlClass {
    /// Exactly one URL, without delimiters, and already normalized.
    Normalized,
    /// Already normalized, but with a comma or semicolon, which may be a delimiter.
    HasSeparator,
    /// One URL without delimiters, but with non-ASCII characters to encode or escapes to
    /// canonicalize.
    NeedsEncoding,
    NeedsParsing,
}

/// Bitmasks with one bit for each of 64 bytes. A comma or semicolon is in `needs_parsing` alone, so
/// two masks encode the four values of [`UrlClass`].
#[derive(Clone, Copy, Default)]
struct ByteMasks {
    not_normalized: u64,
    needs_parsing: u64,
}

impl ByteMasks {
    /// Assumes that the text is valid UTF-8.
    // Not inlined: for AVX2, LLVM moves a mask between branches one bit at a time, which made the
    // caller four times as slow.
    #[inline(never)]
    fn from_window<S: Simd>(simd: S, window: &Window) -> Self {
        simd.vectorize(
            #[inline(always)]
            || Self::compute_masks(simd, window),
        )
    }

    #[inline(always)]
    fn compute_masks<S: Simd>(simd: S, window: &Window) -> Self {
        let bytes = load_vector(simd, window);
        let next = load_vector(simd, &window[1..]);
        let digit_pairs = FIRST_DIGITS.look_up_sets(next)
            & SECOND_DIGITS.look_up_sets(load_vector(simd, &window[2..]));
        let special_pairs =
            SPECIAL_FIRST_BYTES.look_up_sets(bytes) & SPECIAL_SECOND_BYTES.look_up_sets(next);
        let percents = bytes.simd_eq(b'%');
        let separators = bytes.simd_eq(b',') | bytes.simd_eq(b';');
        let canonical_escapes = percents & !digit_pairs.simd_eq(0);
        // `%2E` may decode to a dot segment.
        let encodable = canonical_escapes
            | (percents & !next.simd_eq(b'2'))
            | (bytes.simd_gt(0x7F) & special_pairs.simd_eq(0));
        let irregular = find_irregular_bytes(simd, window);
        Self {
            not_normalized: (irregular & !(separators | canonical_escapes)).to_bitmask(),
            needs_parsing: (irregular & !encodable).to_bitmask(),
        }
    }

    fn to_url_class(self) -> UrlClass {
        match [self.not_normalized, self.needs_parsing] {
            [0, 0] => UrlClass::Normalized,
            [0, _] => UrlClass::HasSeparator,
            [_, 0] => UrlClass::NeedsEncoding,
            [_, _] => UrlClass::NeedsParsing,
        }
    }
}

/// Finds the bytes that are not [`SAFE_BYTES`], and each slash before a dot or a slash: `/.` may
/// start a dot segment, and `//` a second URL.
#[inline(always)]
fn find_irregular_bytes<S: Simd>(simd: S, window: &Window) -> mask8x64<S> {
    let bytes = load_vector(simd, window);
    // `.` and `/` differ only in their lowest bit.
    let is_before_dot_or_slash = (load_vector(simd, &window[1..]) | 1).simd_eq(b'/');
    SAFE_BYTES.look_up_sets(bytes).simd_eq(0) | (bytes.simd_eq(b'/') & is_before_dot_or_slash)
}

/// Returns the mask of the `//` of `http://` or `https://`, for the first window of a URL.
#[inline(always)]
fn mask_scheme_slashes(window: &Window) -> u64 {
    u64::from(window[5..7] == *b"//") << 5 | u64::from(window[6..8] == *b"//") << 6
}

/// The first line of a text, which CR or LF terminates.
pub struct ClassifiedLine<'a> {
    pub text: Padded<'a>,
    pub url_class: UrlClass,
}

impl<'a> ClassifiedLine<'a> {
    pub fn from_first_line(text: Padded<'a>) -> Self {
        dispatch!(Level::new(), simd => Self::classify_first_line(simd, text))
    }

    #[inline(always)]
    fn classify_first_line<S: Simd>(simd: S, text: Padded<'a>) -> Self {
        let (bytes, max_length) = (text.as_padded_bytes(), text.as_bytes().len());
        let mut combined = ByteMasks::default();
        let mut length = 0;
        loop {
            let mut last_window;
            let window = match bytes[length..].first_chunk() {
                Some(window) => window,
                None => {
                    last_window = [b'\n'; WINDOW_BYTES];
                    last_window[..bytes.len() - length].copy_from_slice(&bytes[length..]);
                    &last_window
                }
            };
            let vector = load_vector(simd, window);
            let line_ends = (vector.simd_eq(b'\n') | vector.simd_eq(b'\r')).to_bitmask();
            let byte_count = (line_ends.trailing_zeros() as usize).min(max_length - length);
            let mut line_mask = mask_first_bytes(byte_count);
            if length == 0 {
                line_mask &= !mask_scheme_slashes(window);
            }
            if find_irregular_bytes(simd, window).to_bitmask() & line_mask != 0 {
                let masks = ByteMasks::from_window(simd, window);
                combined.not_normalized |= masks.not_normalized & line_mask;
                combined.needs_parsing |= masks.needs_parsing & line_mask;
            }
            length += byte_count;
            if byte_count < LANES {
                break;
            }
        }
        let text = Padded::new(bytes, length);
        let url_class = match combined.to_url_class() {
            UrlClass::NeedsEncoding if simdutf8::basic::from_utf8(text.as_bytes()).is_err() => {
                UrlClass::NeedsParsing
            }
            url_class => url_class,
        };
        Self { text, url_class }
    }
}

/// The rest of a line that is a normalized path without escapes. It may have commas and semicolons.
pub(super) struct PlainPath {
    pub length: usize,
    pub has_separator: bool,
}

impl PlainPath {
    /// A faster subset of [`ClassifiedLine::from_first_line`]. Returns `None` for any other line, and
    /// for one that ends within a window of the end of `text`.
    #[inline(always)]
    pub fn from_first_line<S: Simd>(simd: S, text: &[u8]) -> Option<Self> {
        let mut has_separator = false;
        let mut start = 0;
        while start < MAX_PLAIN_PATH_BYTES {
            let window: &Window = text.get(start..)?.first_chunk()?;
            for index in iter_set_bits(find_irregular_bytes(simd, window).to_bitmask()) {
                if matches!(window[index], b'\n' | b'\r') {
                    return Some(Self {
                        length: start + index,
                        has_separator,
                    });
                }
                has_separator = matches!(window[index], b',' | b';');
                if !has_separator {
                    return None;
                }
            }
            start += LANES;
        }
        None
    }
}

impl UrlClass {
    pub fn from_bytes(text: &[u8]) -> Self {
        Self::from_padded(text.into())
    }

    /// Faster than [`Self::from_bytes`], because the tail of `text` need not be copied.
    pub fn from_padded(text: Padded<'_>) -> Self {
        let line = ClassifiedLine::from_first_line(text);
        if line.text.as_bytes().len() == text.as_bytes().len() {
            line.url_class
        } else {
            Self::NeedsParsing
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::escape::is_unsafe_to_print;
    use crate::robots::url::normalize::normalize_path;

    #[test]
    fn escape_classified_as_normalized_is_unchanged_by_normalization() {
        for [high, low] in (0..=u16::MAX).map(u16::to_le_bytes) {
            let text = [b'/', b'%', high, low];
            let mut path = Vec::new();
            normalize_path(&text, &mut path);
            assert!(
                !matches!(
                    UrlClass::from_bytes(&text),
                    UrlClass::Normalized | UrlClass::HasSeparator
                ) || path == text,
                "{text:?}"
            );
        }
    }

    #[rstest]
    #[case::complete_url("https://a.test/b?c=d&e", UrlClass::Normalized)]
    #[case::normal_escapes("/caf%C3%A9%20x", UrlClass::Normalized)]
    #[case::raw_accent("/café", UrlClass::NeedsEncoding)]
    #[case::lower_case_escape("/caf%c3%a9", UrlClass::NeedsEncoding)]
    #[case::cut_escape("/a%C", UrlClass::NeedsEncoding)]
    #[case::escaped_dot("/a/%2E/b", UrlClass::NeedsParsing)]
    #[case::dot_segment("/a/../b", UrlClass::NeedsParsing)]
    #[case::second_url("http://a.test/http://b.test", UrlClass::NeedsParsing)]
    #[case::scheme_relative("//a.test/b", UrlClass::NeedsParsing)]
    #[case::dot_segment_at_scheme_offset("/abcde/../b", UrlClass::NeedsParsing)]
    #[case::separator("/a,b;c", UrlClass::HasSeparator)]
    #[case::separator_and_raw_accent("/a,é", UrlClass::NeedsParsing)]
    #[case::separator_and_second_url("/a,http://b.test", UrlClass::NeedsParsing)]
    fn url_class_is_independent_of_following_line(#[case] url: &str, #[case] url_class: UrlClass) {
        assert_eq!(UrlClass::from_bytes(url.as_bytes()), url_class);
        for next_length in 0..2 * LANES {
            let list = format!("{url}\r\n{}", "#".repeat(next_length));
            let line = ClassifiedLine::from_first_line(list.as_bytes().into());
            assert_eq!(line.text.as_bytes(), url.as_bytes());
            assert_eq!(line.url_class, url_class);
        }
    }

    #[test]
    fn whitespace_and_control_characters_need_parsing() {
        for c in ('\0'..=char::MAX).filter(|&c| c.is_whitespace() || is_unsafe_to_print(b"", c)) {
            assert_eq!(
                UrlClass::from_bytes(format!("/{c}").as_bytes()),
                UrlClass::NeedsParsing,
                "{c:?}"
            );
        }
        assert_eq!(UrlClass::from_bytes(b"/caf\xE9"), UrlClass::NeedsParsing);
    }
}
