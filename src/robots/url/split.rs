//! Splits a URL after its origin, and detects concatenated URLs.

/// An absolute URL or a path, split after the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UrlParts<'a> {
    /// The raw scheme, host and port. Empty for a path.
    pub origin: &'a [u8],
    /// The path, query and fragment.
    pub rest: &'a [u8],
}

/// `None` unless the text starts with `http://`, `https://` or `/`.
pub fn split_url(url: &[u8]) -> Option<UrlParts<'_>> {
    let length = match get_scheme_length(url) {
        Some(scheme) => memchr::memchr3(b'/', b'?', b'#', &url[scheme..])
            .map_or(url.len(), |offset| scheme + offset),
        None if url.starts_with(b"/") => 0,
        None => return None,
    };
    let (origin, rest) = url.split_at(length);
    Some(UrlParts { origin, rest })
}

/// Whether `text` starts like an absolute URL or a path.
#[inline]
pub fn is_url(text: impl AsRef<[u8]>) -> bool {
    text.as_ref().starts_with(b"/") || is_absolute_url(text)
}

#[inline]
pub fn is_absolute_url(text: impl AsRef<[u8]>) -> bool {
    get_scheme_length(text.as_ref()).is_some()
}

#[inline]
fn get_scheme_length(text: &[u8]) -> Option<usize> {
    ["https://", "http://"]
        .into_iter()
        .find(|scheme| {
            text.get(..scheme.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
        })
        .map(str::len)
}

impl UrlParts<'_> {
    /// Returns the offset in [`Self::rest`] of a second URL: any URL or path after whitespace, or a
    /// URL with the same host unless a preceding `=` or `/` makes it a parameter. A bare path has
    /// no host, so there any absolute URL after a separator counts.
    pub fn find_second_url(&self) -> Option<usize> {
        // Fast path: this vectorized pass rules out nearly all URLs.
        let pairs = self.rest.iter().zip(self.rest.iter().skip(1));
        if !pairs.fold(false, |any, (&previous_byte, &byte)| {
            any | ((byte == b'/') & ((previous_byte == b':') | (previous_byte <= b' ')))
        }) {
            return None;
        }
        (1..self.rest.len()).find(|&offset| {
            matches!(self.rest[offset], b'/' | b'h' | b'H') && self.starts_second_url(offset)
        })
    }

    fn starts_second_url(&self, offset: usize) -> bool {
        let text = &self.rest[offset..];
        match self.rest[offset - 1] {
            // A slash between two spaces is punctuation, as in `/wiki/Either / Or`.
            previous_byte if previous_byte.is_ascii_whitespace() => {
                is_url(text) && !text.starts_with(b"/ ")
            }
            b'=' | b'/' => false,
            previous_byte if self.origin.is_empty() => {
                b",;|:\"".contains(&previous_byte) && is_absolute_url(text)
            }
            _ => self.has_same_host(text),
        }
    }

    fn has_same_host(&self, url: &[u8]) -> bool {
        let (Some(own_scheme), Some(scheme)) =
            (get_scheme_length(self.origin), get_scheme_length(url))
        else {
            return false;
        };
        let host = &self.origin[own_scheme..];
        let Some((start, after)) = url[scheme..].split_at_checked(host.len()) else {
            return false;
        };
        let host_continues = after
            .first()
            .is_some_and(|byte| byte.is_ascii_alphanumeric() || b".-".contains(byte));
        start.eq_ignore_ascii_case(host) && !host_continues
    }
}

/// Returns the text after `://`, or all of `text` if it has no scheme. For an origin, this is the
/// host and port.
pub fn strip_scheme(text: &str) -> &str {
    let rest = text
        .strip_prefix("https://")
        .or_else(|| Some(text.split_once("://")?.1));
    rest.unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_second_url(text: &str) -> bool {
        split_url(text.as_bytes())
            .unwrap()
            .find_second_url()
            .is_some()
    }

    #[test]
    fn repeated_host_is_detected_as_second_url() {
        for separator in ["", ",", ";", "|", " ", ", ", "\n", "?"] {
            assert!(
                has_second_url(&format!("http://a.test/x{separator}https://A.test/y")),
                "{separator:?}"
            );
        }
    }

    #[test]
    fn second_url_is_detected_after_bare_path() {
        assert!(has_second_url("/a /b"));
        assert!(has_second_url("/tmp/export.csv:https://a.test/b"));
    }

    #[test]
    fn url_in_parameter_or_segment_is_not_second_url() {
        assert!(!has_second_url(
            "https://a.test/login?next=https://a.test/account"
        ));
        assert!(!has_second_url(
            "https://a.test/resize/80,75/https://a.test/a.png"
        ));
        assert!(!has_second_url(
            "https://a.test/out?https://a.test.example/"
        ));
        assert!(!has_second_url("/wiki/Either / Or"));
    }
}
