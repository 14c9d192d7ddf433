//! Consecutive URLs, batched so that each processing stage handles them in one loop.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};

use super::classify::{PlainPath, UrlClass};
use super::{Escaping, ParsedUrl};
use crate::padded::{Append, PADDING_BYTES, Padded};
use crate::robots::matcher::END_MARKER;

/// A batch of this size fits in the L1 cache.
const BATCH_CAPACITY_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct UrlBatch {
    /// For each URL: its text, its path unless that is a suffix of the text, an end marker, and
    /// optionally a line feed.
    text: Vec<u8>,
    paths: Vec<Range<u32>>,
    urls: Vec<UrlEntry>,
    origins: Vec<Option<Arc<str>>>,
    /// The last URL's origin as written in the input, plus a slash. If set, a URL with this prefix
    /// can be added without parsing.
    origin_prefix: Option<Vec<u8>>,
    site_index: u32,
}

struct UrlEntry {
    span: Range<u32>,
    /// Index into [`UrlBatch::origins`].
    origin_index: u16,
    escaping: Escaping,
    site_index: u32,
}

/// The parts of a [`ParsedUrl`] that an output row contains.
#[derive(Clone, Copy)]
pub struct PaddedUrl<'a> {
    pub url: Padded<'a>,
    pub path: Padded<'a>,
    pub escaping: Escaping,
}

impl<'a> From<&ParsedUrl<'a>> for PaddedUrl<'a> {
    #[inline(always)]
    fn from(target: &ParsedUrl<'a>) -> Self {
        Self {
            url: target.url.into(),
            path: target.path.into(),
            escaping: target.escaping,
        }
    }
}

/// Consecutive URLs of a batch.
#[derive(Clone, Copy)]
pub struct UrlSlice<'a> {
    text: &'a [u8],
    urls: &'a [UrlEntry],
    paths: &'a [Range<u32>],
}

impl<'a> UrlSlice<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.urls.len()
    }

    #[inline(always)]
    pub fn get_url(self, index: usize) -> PaddedUrl<'a> {
        let url = &self.urls[index];
        PaddedUrl {
            url: get_padded_text(self.text, &url.span),
            path: get_padded_text(self.text, &self.paths[index]),
            escaping: url.escaping,
        }
    }
}

#[inline(always)]
fn get_padded_text<'a>(text: &'a [u8], span: &Range<u32>) -> Padded<'a> {
    Padded::new(
        &text[span.start as usize..],
        (span.end - span.start) as usize,
    )
}

impl UrlBatch {
    pub fn len(&self) -> usize {
        self.urls.len()
    }

    pub fn is_empty(&self) -> bool {
        self.urls.is_empty()
    }

    /// Returns the buffer that the ranges of [`Self::get_paths`] refer to. A matcher takes both.
    pub fn get_text(&self) -> &[u8] {
        &self.text
    }

    pub fn get_paths(&self) -> &[Range<u32>] {
        &self.paths
    }

    /// Returns the `site_index` with which the URL at `index` was added.
    #[inline(always)]
    pub fn get_site_index(&self, index: usize) -> u32 {
        self.urls[index].site_index
    }

    #[inline(always)]
    pub fn get_url_slice(&self, indices: Range<usize>) -> UrlSlice<'_> {
        UrlSlice {
            text: &self.text,
            urls: &self.urls[indices.clone()],
            paths: &self.paths[indices],
        }
    }

    #[inline(always)]
    pub fn get_parsed_url(&self, index: usize) -> ParsedUrl<'_> {
        let url = &self.urls[index];
        ParsedUrl {
            url: get_padded_text(&self.text, &url.span).as_bytes(),
            origin: self.origins[usize::from(url.origin_index)].as_ref(),
            path: get_padded_text(&self.text, &self.paths[index]).as_bytes(),
            escaping: url.escaping,
        }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.text.len() >= BATCH_CAPACITY_BYTES
    }

    /// Fast path: appends a plain URL that starts with `origin_prefix`, without parsing it. Returns
    /// whether it was appended.
    #[inline(always)]
    pub fn try_push_same_origin(&mut self, url: Padded<'_>) -> bool {
        let Some(origin_prefix) = self
            .origin_prefix
            .as_ref()
            .filter(|start| url.starts_with(start))
        else {
            return false;
        };
        let start = self.text.len();
        let path = start + origin_prefix.len() - 1..start + url.as_bytes().len();
        match url.to_chunk::<PADDING_BYTES>() {
            Some(chunk) => self.text.append_chunk(chunk),
            None => self.text.extend_from_slice(url.as_bytes()),
        }
        self.finish_url(start..path.end, path, Escaping::None);
        true
    }

    /// Like [`Self::try_push_same_origin`], for a `url` that has no padding and is not classified.
    pub fn try_push_plain_url(&mut self, url: &[u8]) -> bool {
        let origin_prefix = self.origin_prefix.as_ref();
        let Some(origin_prefix) =
            origin_prefix.filter(|prefix| Padded::from(url).starts_with(prefix))
        else {
            return false;
        };
        let start = self.text.len();
        let path = start + origin_prefix.len() - 1..start + url.len();
        self.text.extend_from_slice(url);
        self.text.extend_from_slice(&[b'\n'; PADDING_BYTES]);
        let line = &self.text[path.start..];
        let is_plain = dispatch!(Level::new(), simd => PlainPath::from_first_line(simd, line))
            .is_some_and(|plain| plain.length == path.len());
        self.text.truncate(if is_plain { path.end } else { start });
        if is_plain {
            self.finish_url(start..path.end, path, Escaping::CsvQuotes);
        }
        is_plain
    }

    /// Fast path: appends the leading lines of `text` that consist of `origin_prefix` and a
    /// [`PlainPath`], until the batch is full. Returns the number of bytes consumed.
    /// `accepts_separator` decides on each path that has a comma or semicolon.
    #[inline]
    pub fn push_plain_lines(
        &mut self,
        text: &[u8],
        accepts_separator: impl FnMut(&[u8]) -> bool,
    ) -> usize {
        let Some(origin_prefix) = self.origin_prefix.take() else {
            return 0;
        };
        let consumed_count = dispatch!(
            Level::new(),
            simd => self.push_lines_with_prefix(simd, text, &origin_prefix, accepts_separator)
        );
        self.origin_prefix = Some(origin_prefix);
        consumed_count
    }

    #[inline(always)]
    fn push_lines_with_prefix<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        origin_prefix: &[u8],
        mut accepts_separator: impl FnMut(&[u8]) -> bool,
    ) -> usize {
        let path_offset = origin_prefix.len() - 1;
        let first_offset = self.text.len();
        let mut escaping = Escaping::None;
        let mut length = 0;
        while first_offset + length < BATCH_CAPACITY_BYTES
            && Padded::from(&text[length..]).starts_with(origin_prefix)
            && let path_start = length + path_offset
            && let Some(path) = PlainPath::from_first_line(simd, &text[path_start..])
        {
            let end = path_start + path.length;
            if path.has_separator {
                if !accepts_separator(&text[path_start..end]) {
                    break;
                }
                escaping = Escaping::CsvQuotes;
            }
            self.paths
                .push((first_offset + path_start) as u32..(first_offset + end) as u32);
            length = end + 1;
            if text.get(length) == Some(&b'\n') {
                std::hint::cold_path();
                length += 1;
            }
        }
        self.text.extend_from_slice(&text[..length]);
        self.finish_plain_lines(path_offset as u32, escaping);
        length
    }

    /// Adds the end marker and the entry of each path that has none.
    #[inline(always)]
    fn finish_plain_lines(&mut self, path_offset: u32, escaping: Escaping) {
        let origin_index = (self.origins.len() - 1) as u16;
        let (text, site_index) = (&mut self.text[..], self.site_index);
        self.urls
            .extend(self.paths[self.urls.len()..].iter().map(move |path| {
                text[path.end as usize] = END_MARKER;
                UrlEntry {
                    span: path.start - path_offset..path.end,
                    origin_index,
                    escaping,
                    site_index,
                }
            }));
    }

    /// Makes the next URL take the slow path, on which its origin is resolved.
    pub fn forget_origin_prefix(&mut self) {
        self.origin_prefix = None;
    }

    pub fn push_url(&mut self, target: &ParsedUrl<'_>, site_index: u32) {
        self.site_index = site_index;
        // The parser keeps one `Arc` per spelling of an origin, so equal pointers imply equal
        // prefixes.
        let last_origin = self
            .origins
            .last()
            .map(|origin| origin.as_ref().map(Arc::as_ptr));
        if last_origin != Some(target.origin.map(Arc::as_ptr)) {
            self.origins.push(target.origin.cloned());
            self.origin_prefix = None;
        }
        let start = self.text.len();
        self.text.extend_from_slice(target.url);
        let url = start..self.text.len();
        let is_path_suffix = target.url.as_ptr_range().end == target.path.as_ptr_range().end;
        if !is_path_suffix {
            self.text.extend_from_slice(target.path);
        } else if self.origin_prefix.is_none()
            && last_origin == Some(target.origin.map(Arc::as_ptr))
        {
            let prefix = &target.url[..=target.url.len() - target.path.len()];
            // The user information of an origin can have a separator.
            let is_plain = UrlClass::from_bytes(prefix) == UrlClass::Normalized;
            self.origin_prefix = is_plain.then(|| prefix.to_vec());
        }
        let end = self.text.len();
        self.finish_url(url, end - target.path.len()..end, target.escaping);
    }

    #[inline(always)]
    fn finish_url(&mut self, url: Range<usize>, path: Range<usize>, escaping: Escaping) {
        self.paths.push(path.start as u32..path.end as u32);
        self.text.push(END_MARKER);
        self.urls.push(UrlEntry {
            span: url.start as u32..url.end as u32,
            origin_index: (self.origins.len() - 1) as u16,
            escaping,
            site_index: self.site_index,
        });
    }

    /// Must be called before the batch is read.
    pub fn append_padding(&mut self) {
        self.text.extend_from_slice(&[END_MARKER; PADDING_BYTES]);
    }

    /// Undoes [`Self::append_padding`], so that more URLs can be added.
    pub fn remove_padding(&mut self) {
        self.text.truncate(self.text.len() - PADDING_BYTES);
    }

    /// Keeps the last origin for subsequent URLs.
    pub fn clear_urls(&mut self) {
        self.text.clear();
        self.paths.clear();
        self.urls.clear();
        self.origins.drain(..self.origins.len().saturating_sub(1));
    }
}
