//! Escapes untrusted bytes so that terminals, tables and CI logs do not interpret them.

use std::borrow::Cow;

use percent_encoding::percent_encode_byte;

use crate::redaction::redact_prefix;

/// GitHub, Azure and TeamCity runners treat these as commands when followed by `[`, anywhere in a
/// line.
const COMMAND_PREFIXES: [&[u8]; 3] = [b"##", b"##vso", b"##teamcity"];

/// Encodes only invalid UTF-8 as `%XX`, for formats that escape control characters themselves.
pub fn escape_invalid_utf8(bytes: &[u8]) -> Cow<'_, str> {
    escape_matching_chars(bytes, |_, _| false)
}

/// Encodes invalid UTF-8 and every character for which [`is_unsafe_to_print`] holds as `%XX`.
pub fn escape_unprintable(bytes: &[u8]) -> Cow<'_, str> {
    escape_matching_chars(bytes, is_unsafe_to_print)
}

/// Like [`escape_unprintable`], but also encodes invisible characters.
pub fn escape_control_chars(bytes: &[u8]) -> Cow<'_, str> {
    escape_matching_chars(bytes, |preceding, c| {
        is_unsafe_to_print(preceding, c) || is_invisible(c)
    })
}

/// The start of a text that may be of any length, for use inside a sentence. Secrets are redacted
/// before it is truncated.
pub fn format_excerpt(text: impl AsRef<[u8]>) -> String {
    const MAX_EXCERPT_CHARS: usize = 100;
    format_truncated(text, MAX_EXCERPT_CHARS)
}

/// Like [`format_excerpt`], with a limit of `max_chars`.
pub fn format_truncated(text: impl AsRef<[u8]>, max_chars: usize) -> String {
    let prefix = redact_prefix(text.as_ref(), max_chars * 5);
    let text = escape_control_chars(&prefix);
    match text.char_indices().nth(max_chars) {
        Some((end_offset, _)) => format!("{}...", &text[..end_offset]),
        None => text.into_owned(),
    }
}

/// Whether a terminal or CI runner would interpret `c` after the text `preceding`.
pub fn is_unsafe_to_print(preceding: &[u8], c: char) -> bool {
    let starts_command = c == '['
        && COMMAND_PREFIXES
            .iter()
            .any(|prefix| preceding.ends_with(prefix));
    c.is_control() || is_bidirectional_control(c) || starts_command
}

/// Whether `c` is a non-ASCII space, a zero-width character or a text direction mark.
pub fn is_invisible(c: char) -> bool {
    let is_zero_width = matches!(c, '\u{AD}' | '\u{200B}'..='\u{200D}' | '\u{2060}'..='\u{2065}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}');
    !c.is_ascii() && (c.is_whitespace() || is_zero_width || is_bidirectional_control(c))
}

/// Trims whitespace and invisible characters from both ends of a line or a cell.
pub fn trim_invisible(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
}

/// These characters reorder the surrounding text, so a row could display a different URL than it
/// contains.
fn is_bidirectional_control(c: char) -> bool {
    matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Conservative check that `bytes` contains nothing that TSV or JSON would escape.
pub fn needs_no_escape(bytes: &[u8]) -> bool {
    // `#` starts a CI command. In UTF-8, 0xC2 starts the controls beyond ASCII, and 0xD8 and 0xE2 the
    // bidirectional ones. A fold has no early exit, which lets the compiler test 16 bytes at a time.
    bytes.iter().fold(true, |is_safe, &byte| {
        is_safe & (byte > b'#') & !matches!(byte, b'\\' | 0x7F | 0xC2 | 0xD8 | 0xE2)
    })
}

/// Excludes `#`, which starts a CI command.
fn is_printable_ascii(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |is_printable, &byte| {
        is_printable & matches!(byte, b' '..=b'~') & (byte != b'#')
    })
}

fn escape_matching_chars(bytes: &[u8], is_escaped: impl Fn(&[u8], char) -> bool) -> Cow<'_, str> {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes)
        && (is_printable_ascii(bytes)
            || !text
                .char_indices()
                .any(|(offset, c)| is_escaped(&bytes[..offset], c)))
    {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_escaped(text.as_bytes(), c) {
                text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(percent_encode_byte));
            } else {
                text.push(c);
            }
        }
        text.extend(chunk.invalid().iter().copied().map(percent_encode_byte));
    }
    text.into()
}
