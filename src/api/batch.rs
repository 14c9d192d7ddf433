//! [`UrlBatch`]: the input of the SIMD matcher for library users.

use std::fmt;

use crate::robots::matcher::{PathBatch, SearchBuffers};
use crate::robots::url::{UrlError, UrlParser, batch};

/// Normalized URLs for [`Policy::check_batch`](crate::Policy::check_batch). One batch can be checked against many
/// policies. It is fastest if it is checked and cleared whenever [`Self::is_full`] holds.
pub struct UrlBatch {
    parser: UrlParser,
    urls: batch::UrlBatch,
    buffers: SearchBuffers,
    is_padded: bool,
}

impl Default for UrlBatch {
    fn default() -> Self {
        Self {
            parser: UrlParser::new_literal(),
            urls: batch::UrlBatch::default(),
            buffers: SearchBuffers::default(),
            is_padded: false,
        }
    }
}

impl UrlBatch {
    /// Appends `url`. A SIMD scan detects whether it is already normalized, and then skips the parser.
    ///
    /// # Errors
    ///
    /// Fails, without changing the batch, where [`Policy::check_url`](crate::Policy::check_url) would.
    ///
    /// # Panics
    ///
    /// Panics if the batch exceeds 2 GiB.
    pub fn push_url(&mut self, url: impl AsRef<[u8]>) -> Result<(), UrlError> {
        if std::mem::take(&mut self.is_padded) {
            self.urls.remove_padding();
        }
        if !self.urls.try_push_plain_url(url.as_ref()) {
            self.urls.push_url(&self.parser.parse_url(url.as_ref())?, 0);
        }
        // Offsets into the text have 32 bits.
        assert!(
            self.urls.get_text().len() <= 1 << 31,
            "UrlBatch exceeds 2 GiB"
        );
        Ok(())
    }

    /// Returns the number of URLs.
    pub fn len(&self) -> usize {
        self.urls.len()
    }

    /// Whether there is no URL.
    pub fn is_empty(&self) -> bool {
        self.urls.is_empty()
    }

    /// Whether more URLs would no longer fit in the CPU's L1 cache. The batch still accepts them.
    pub fn is_full(&self) -> bool {
        self.urls.is_full()
    }

    /// Removes all URLs, and keeps the allocated memory.
    pub fn clear_urls(&mut self) {
        self.urls.clear_urls();
        self.is_padded = false;
    }
}

impl<'a> From<&'a mut UrlBatch> for PathBatch<'a> {
    fn from(batch: &'a mut UrlBatch) -> Self {
        if !std::mem::replace(&mut batch.is_padded, true) {
            batch.urls.append_padding();
        }
        Self {
            text: batch.urls.get_text(),
            paths: batch.urls.get_paths(),
            buffers: &mut batch.buffers,
        }
    }
}

impl fmt::Debug for UrlBatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UrlBatch")
            .field("url_count", &self.len())
            .finish_non_exhaustive()
    }
}
