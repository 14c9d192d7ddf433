//! Parses the URLs to test. The `url` crate validates the origin; the path is normalized without
//! validation.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use url::Url;

use super::classify::UrlClass;
use super::normalize::{EncodingContext, normalize_path, push_normalized};
use super::split::{UrlParts, is_absolute_url, split_url};
use super::{UrlError, UrlErrorKind};
use crate::escape::{is_invisible, needs_no_escape};

/// Capacity of the cache of validated origins, which is cleared when full.
const MAX_CACHED_ORIGINS: usize = 16_384;
/// No real origin is longer, and caching longer ones would use unbounded memory.
const MAX_CACHED_ORIGIN_BYTES: usize = 300;

#[derive(Clone, Copy, Debug)]
pub struct ParsedUrl<'a> {
    /// The input without surrounding whitespace.
    pub url: &'a [u8],
    /// The canonical origin, such as `https://example.com`. `None` for a bare path.
    pub origin: Option<&'a Arc<str>>,
    /// The normalized path and query.
    pub path: &'a [u8],
    /// Applies to `url` and `path`.
    pub escaping: Escaping,
}

/// What a text may need in a TSV, CSV or JSON cell, in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Escaping {
    None,
    CsvQuotes,
    Any,
}

/// Parses a sequence of URLs with reused buffers, and validates each origin once.
#[derive(Debug, Default)]
pub struct UrlParser {
    /// Disables the detection of concatenated URLs.
    is_literal: bool,
    path: Vec<u8>,
    /// The origin of the last absolute URL, raw here and canonical in `origin`.
    raw_origin: Vec<u8>,
    origin: Option<Arc<str>>,
    origin_cache: FxHashMap<Box<[u8]>, Arc<str>>,
}

impl UrlParser {
    /// Returns a parser that treats every input as a single URL.
    pub fn new_literal() -> Self {
        Self {
            is_literal: true,
            ..Self::default()
        }
    }

    pub fn parse_url<'a>(&'a mut self, url: &'a [u8]) -> Result<ParsedUrl<'a>, UrlError> {
        self.parse_classified_url(url, UrlClass::from_bytes(url))
    }

    /// Like [`Self::parse_url`], with a precomputed `url_class`.
    #[inline]
    pub fn parse_classified_url<'a>(
        &'a mut self,
        url: &'a [u8],
        url_class: UrlClass,
    ) -> Result<ParsedUrl<'a>, UrlError> {
        // Fast path: most URLs have the same origin as the previous one.
        let rest = match url {
            [b'/', b'/', ..] => &[],
            [b'/', ..] => url,
            _ if self.raw_origin.is_empty() => &[],
            _ => url.strip_prefix(&self.raw_origin[..]).unwrap_or_default(),
        };
        let (url, parts) = if rest.starts_with(b"/")
            && (url_class != UrlClass::NeedsParsing || is_trimmed_ascii(url))
        {
            let origin = &url[..url.len() - rest.len()];
            (url, UrlParts { origin, rest })
        } else {
            self.trim_and_split(url, url_class)?
        };
        let is_path = parts.rest.starts_with(b"/");
        let path = match url_class {
            UrlClass::Normalized | UrlClass::HasSeparator if is_path => parts.rest,
            UrlClass::NeedsEncoding if is_path => {
                self.path.clear();
                push_normalized(parts.rest, EncodingContext::Path, &mut self.path);
                &self.path
            }
            _ if !self.is_literal && parts.find_second_url().is_some() => {
                return Err(UrlError::new(url, UrlErrorKind::MultipleUrls));
            }
            _ => {
                normalize_path(parts.rest, &mut self.path);
                &self.path
            }
        };
        let escaping = match url_class {
            UrlClass::Normalized | UrlClass::NeedsEncoding => Escaping::None,
            UrlClass::NeedsParsing if !needs_no_escape(url) => Escaping::Any,
            UrlClass::NeedsParsing | UrlClass::HasSeparator => Escaping::CsvQuotes,
        };
        Ok(ParsedUrl {
            url,
            origin: self.origin.as_ref().filter(|_| !parts.origin.is_empty()),
            path,
            escaping,
        })
    }

    fn trim_and_split<'a>(
        &mut self,
        input: &'a [u8],
        url_class: UrlClass,
    ) -> Result<(&'a [u8], UrlParts<'a>), UrlError> {
        let as_text = || {
            str::from_utf8(input)
                .map(trim_url)
                .map_err(|_| UrlError::new(input, UrlErrorKind::NotUtf8))
        };
        let url = if url_class != UrlClass::NeedsParsing {
            input
        } else {
            as_text()?.as_bytes()
        };
        let Some(parts) = split_url(url).filter(|_| !url.starts_with(b"//")) else {
            return Err(UrlError::new(
                url,
                UrlErrorKind::from_invalid_prefix(as_text()?),
            ));
        };
        if !parts.origin.is_empty() && parts.origin != self.raw_origin {
            self.set_current_origin(parts.origin)
                .map_err(|kind| UrlError::new(url, kind))?;
        }
        Ok((url, parts))
    }

    fn set_current_origin(&mut self, raw_origin: &[u8]) -> Result<(), UrlErrorKind> {
        let origin = match self.origin_cache.get(raw_origin) {
            Some(origin) => Arc::clone(origin),
            None => {
                let origin: Arc<str> =
                    canonicalize_origin(&String::from_utf8_lossy(raw_origin))?.into();
                if self.origin_cache.len() == MAX_CACHED_ORIGINS {
                    self.origin_cache.clear();
                }
                if raw_origin.len() <= MAX_CACHED_ORIGIN_BYTES {
                    self.origin_cache
                        .insert(raw_origin.into(), Arc::clone(&origin));
                }
                origin
            }
        };
        self.origin = Some(origin);
        raw_origin.clone_into(&mut self.raw_origin);
        Ok(())
    }
}

/// Returns the normalized path of one URL, as [`UrlParser::new_literal`] does. Most URLs need none of
/// the buffers and caches that a parser allocates.
pub fn parse_single_path(url: &[u8]) -> Result<Cow<'_, [u8]>, UrlError> {
    let url_class = UrlClass::from_bytes(url);
    if matches!(url_class, UrlClass::Normalized | UrlClass::HasSeparator)
        && let Some(UrlParts {
            origin,
            rest: path @ [b'/', ..],
        }) = split_url(url)
        && (origin.is_empty() || str::from_utf8(origin).is_ok_and(is_canonical_origin))
    {
        return Ok(path.into());
    }
    let mut parser = UrlParser::new_literal();
    Ok(parser
        .parse_classified_url(url, url_class)?
        .path
        .to_vec()
        .into())
}

/// Trims whitespace from both ends, and the invisible characters that often precede pasted text.
fn trim_url(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || is_invisible(c))
        .trim_end()
}

/// Checks only the end for whitespace: `text` must already start like a URL.
fn is_trimmed_ascii(text: &[u8]) -> bool {
    text.is_ascii() && text.last().is_some_and(|&last| last > b' ')
}

fn canonicalize_origin(raw_origin: &str) -> Result<String, UrlErrorKind> {
    if is_canonical_origin(raw_origin) {
        return Ok(raw_origin.to_owned());
    }
    // The `url` crate would drop these characters, or parse them as the start of the path or as
    // part of the host.
    let host = raw_origin.rsplit('@').next().unwrap_or(raw_origin);
    if raw_origin.contains(|c: char| c == '\\' || c.is_whitespace() || c.is_control())
        || host.contains([',', ';'])
    {
        return Err(UrlErrorKind::InvalidHostCharacter);
    }
    let url = Url::parse(raw_origin).map_err(UrlErrorKind::InvalidOrigin)?;
    Ok(url.origin().ascii_serialization())
}

/// Conservative check that the `url` crate would return `raw_origin` unchanged: a lower-case ASCII
/// domain without Punycode or a port.
pub fn is_canonical_origin(raw_origin: &str) -> bool {
    let host = raw_origin.strip_prefix("https://");
    let Some(host) = host.or_else(|| raw_origin.strip_prefix("http://")) else {
        return false;
    };
    let host = host.as_bytes();
    // A fold has no early exit, which lets the compiler test 16 bytes at a time.
    let has_plain_bytes = host.iter().fold(true, |is_plain, byte| {
        is_plain & matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.')
    });
    let last_label = host.rsplit(|&byte| byte == b'.').next();
    // A last label that starts with a digit may be part of an IPv4 address.
    has_plain_bytes
        && matches!(last_label, Some([b'a'..=b'z', ..]))
        && !host.array_windows().any(|window| window == b"xn--")
}

/// Parses an absolute URL with the same validation as [`UrlParser`], for use in a request.
pub fn parse_absolute_url(text: &[u8]) -> Result<Url, UrlError> {
    // A normalized URL contains nothing that `UrlParser` rejects and the `url` crate accepts.
    if UrlClass::from_bytes(text) == UrlClass::Normalized
        && is_absolute_url(text)
        && split_url(text).is_some_and(|parts| !parts.origin.ends_with(b"/"))
        && let Some(url) = str::from_utf8(text)
            .ok()
            .and_then(|text| Url::parse(text).ok())
    {
        return Ok(url);
    }
    let mut parser = UrlParser::default();
    let url = String::from_utf8_lossy(parser.parse_url(text)?.url);
    Url::parse(&url).map_err(|_| UrlError::new(text, UrlErrorKind::NotAbsolute))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonical_origin_is_unchanged_by_url_crate() {
        let fragments = ["a", "B", "0x", "1", ".", "-", "xn--", ":80", "@", "é"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut canonical_count = 0;
        for _ in 0..20_000 {
            let host: String = (0..random.usize(..6))
                .map(|_| fragments[random.usize(..fragments.len())])
                .collect();
            let origin = format!("http://{host}");
            if is_canonical_origin(&origin) {
                canonical_count += 1;
                let url = Url::parse(&origin).unwrap();
                assert_eq!(url.origin().ascii_serialization(), origin);
            }
        }
        assert!(canonical_count > 500, "{canonical_count}");
    }
}
