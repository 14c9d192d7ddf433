//! The callbacks through which a command processes the URLs of a list.

use std::ops::Range;
use std::sync::Arc;

use super::UrlBatch;
use crate::cli::diagnostic::Diagnostic;
use crate::cli::input::table::Row;
use crate::cli::input::table::weight::Weight;
use crate::robots::Rule;
use crate::robots::url::ParsedUrl;

pub struct BadRow<'a> {
    pub text: &'a [u8],
    pub error: &'a Diagnostic,
}

/// Returns the origins of all URLs in the current input batch, for prefetching. Later calls
/// for the same batch return none.
pub type BatchOrigins<'a> = &'a dyn Fn() -> Vec<Arc<str>>;

/// Processes the URLs of a list. Each thread has its own visitor, which sees its share of the URLs in
/// input order. Bytes appended to `rows` are output in input order across all threads.
///
/// URLs are collected into a [`UrlBatch`] and then visited, so the calls come in this order:
///
/// 1. For each URL, as it is added: [`Self::resolve_site`], then
///    [`Self::find_conflicting_end_anchor`]. Either can reject the URL.
/// 2. For the batch: [`Self::set_next_weight`], then [`Self::prepare_batch`].
/// 3. [`Self::visit_urls`], repeated until every URL of the batch is visited.
/// 4. [`Self::visit_bad_row`], if a rejected row ended the batch.
///
/// Only [`Self::visit_url`] is required.
pub trait UrlVisitor: Send {
    /// Whether the visitor has rules per site. If false, the scan validates each URL's origin itself
    /// and never calls [`Self::resolve_site`].
    const IS_PER_SITE: bool = false;

    /// Returns the site index that [`UrlBatch::get_site_index`] reports for `target`. An error makes
    /// the URL a bad row.
    ///
    /// Called only if [`Self::IS_PER_SITE`], for the first URL and whenever the origin may
    /// have changed. A URL that is added without this call has the site of its predecessor.
    fn resolve_site(
        &mut self,
        _target: &ParsedUrl<'_>,
        _batch_origins: BatchOrigins<'_>,
    ) -> Result<u32, Diagnostic> {
        Ok(0)
    }

    /// Returns the `$`-anchored rule that decides `prefix`, if the longer `path` gets the opposite
    /// verdict. A rule makes the line a bad row, because it is ambiguous where its URL ends.
    ///
    /// Called only for a line that contains a separator, for each kind of separator in it. The line
    /// has the site that [`Self::resolve_site`] last returned.
    fn find_conflicting_end_anchor(&self, _prefix: &[u8], _path: &[u8]) -> Option<&Rule> {
        None
    }

    /// Receives the weight of the next URL to be visited.
    ///
    /// Called only if a weight column is selected. Each batch then has exactly one URL, and this call
    /// directly precedes its [`Self::prepare_batch`].
    fn set_next_weight(&mut self, _weight: Weight) {}

    /// Receives the paths of the URLs that are visited next, in visiting order, so that they can be
    /// matched in one pass. `paths` are ranges of [`UrlBatch::get_text`]: all of the batch's paths, or
    /// one site's if a per-site visitor forwards the call.
    ///
    /// Called once per batch, before any of its URLs is visited. The batch may be empty.
    fn prepare_batch(&mut self, _batch: &UrlBatch, _paths: &[Range<u32>]) {}

    /// Visits the URL at `start_index` and optionally subsequent URLs. Returns the number visited,
    /// which must be at least 1.
    ///
    /// Called with index 0 after [`Self::prepare_batch`], then with the first unvisited index. The
    /// output is flushed only between calls, so one call should append a bounded number of rows.
    #[inline]
    fn visit_urls(&mut self, batch: &UrlBatch, start_index: usize, rows: &mut Vec<u8>) -> usize {
        self.visit_url(&batch.get_parsed_url(start_index), rows);
        1
    }

    /// Visits the URL of the next unvisited path of [`Self::prepare_batch`].
    ///
    /// Called by the default [`Self::visit_urls`] and by a per-site visitor, never by the scan itself.
    fn visit_url(&mut self, target: &ParsedUrl<'_>, rows: &mut Vec<u8>);

    /// Visits a rejected row. The scan counts the row and reports its error, so this only renders it.
    ///
    /// Called after all earlier URLs are visited, and before any later one is added.
    fn visit_bad_row(&mut self, _row: &BadRow<'_>, _rows: &mut Vec<u8>) {}
}

/// Copies an input table's cells to the output.
pub trait PassthroughColumns: Sync {
    /// Called before each batch; `header` is empty unless the input is a table. Writes the output
    /// header once.
    fn begin_batch(&self, header: &[String], rows: &mut Vec<u8>) -> Result<(), Diagnostic>;
    /// Appends the cells of `row` to each line of `rows` after offset `start`. Called after each row
    /// is visited, including a bad row.
    fn append_cells(
        &self,
        header: &[String],
        row: Option<&Row<'_>>,
        rows: &mut Vec<u8>,
        start: usize,
    );
}
