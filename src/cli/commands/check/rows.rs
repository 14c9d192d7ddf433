//! Machine-readable rows of `check`. Repeated fragments are rendered once, so writing a row takes
//! only a few copies.

use std::io;
use std::io::Write;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use fearless_simd::{Level, dispatch};

use super::evaluation::{CheckResult, RowWriter, RuleCount};
use crate::cli::input::list::visitor::BadRow;
use crate::cli::input::list::{PaddedUrl, UrlBatch};
use crate::cli::input::table::Row;
use crate::crawlers::{CrawlerEntry, Decision, DecisionKey, PolicySet, Reason};
use crate::padded::{
    Append, Chunk, InlineBytes, PADDING_BYTES, Padded, StagedWriter, StagingBuffer,
};
use crate::robots::preference::Preferences;
use crate::robots::url::batch::UrlSlice;
use crate::robots::url::{Escaping, ParsedUrl};
use crate::robots::{Verdict, VerdictFilter};

/// Renders the fragments of a row, in the order of the methods below.
pub trait RowFormat {
    const HEADER: &'static str;
    const SUMMARY_HEADER: &'static str;
    /// Whether the rows of `check` are preceded by [`Self::HEADER`].
    const HAS_HEADER: bool;
    /// Whether each row carries its own keys, as in JSON.
    const HAS_KEYED_CELLS: bool;
    /// The line terminator. Extra cells are inserted before it.
    const LINE_END: &'static [u8];
    const ROW_SUFFIX: &'static [u8];
    /// A URL with at most this [`Escaping`] is copied without [`Self::write_escaped`].
    const MAX_VERBATIM_ESCAPING: Escaping = Escaping::CsvQuotes;
    /// Writes the suffix of a row that has preferences. `None` if the format omits preferences.
    const WRITE_PREFERENCES_SUFFIX: Option<fn(Preferences, &mut Vec<u8>)> = None;

    /// Renders everything before the URL.
    fn render_prefix(verdict: &str) -> Vec<u8>;
    /// Appends a URL or a path, escaping it as needed.
    fn write_escaped(text: &[u8], out: &mut Vec<u8>);
    fn render_decision(decision: Decision<'_>) -> Vec<u8>;
    /// Renders the crawler and group cells, up to the start of the path.
    fn render_crawler(entry: &CrawlerEntry) -> Vec<u8>;
    fn write_invalid_row(row: &BadRow<'_>, entry: &CrawlerEntry, out: &mut Vec<u8>);
    fn write_count_row(count: &RuleCount<'_>, has_weight: bool, out: &mut Vec<u8>);
    /// Renders `header` with the extra columns `names`.
    fn render_header(header: &str, names: &[String]) -> Vec<u8>;
    /// Renders the cells of an input row, to be inserted before [`Self::LINE_END`].
    fn render_passthrough_cells(header: &[String], row: &Row<'_>) -> Vec<u8>;
}

/// Number of rows written between checks of the output buffer's size.
const MAX_ROWS_PER_CALL: usize = 512;

struct CrawlerCells {
    policy_index: usize,
    /// Whether the format has preferences and the crawler's policy states any.
    has_preferences: bool,
    cells: InlineBytes<64>,
}

/// Rendered on first use, and boxed, because most rules of most sites decide no URL.
type DecisionCells = OnceLock<Box<InlineBytes<96>>>;

/// The fragments that one crawler's rows share.
struct RowChunks<'a> {
    /// Indexed by verdict.
    prefixes: [Chunk<'a, 32>; 2],
    decision_cells: &'a [DecisionCells],
    crawler_cells: Chunk<'a, 64>,
}

impl RowChunks<'_> {
    /// Fast path for a row of short, cached fragments that need no escaping. Writes nothing and
    /// returns `None` for any other.
    #[inline(always)]
    fn try_write_row<D: RowFormat>(
        &self,
        url: PaddedUrl<'_>,
        decision: DecisionKey,
        out: &mut impl Append,
    ) -> Option<()> {
        if url.escaping > D::MAX_VERBATIM_ESCAPING {
            return None;
        }
        // All lengths are loaded before the first store, so that no load waits for a store.
        let decision_cells = self.decision_cells[decision.get_index()]
            .get()?
            .to_chunk()?;
        let prefix = self.prefixes[decision.get_verdict() as usize];
        let path = url.path.to_chunk::<PADDING_BYTES>()?;
        let url = url.url.to_chunk::<PADDING_BYTES>()?;
        let mut suffix = [0; 4];
        suffix[..D::ROW_SUFFIX.len()].copy_from_slice(D::ROW_SUFFIX);
        out.begin_row();
        out.append_chunk(prefix);
        out.append_chunk(url);
        out.append_chunk(decision_cells);
        out.append_chunk(self.crawler_cells);
        out.append_chunk(path);
        out.append_chunk(Chunk::new(&suffix, D::ROW_SUFFIX.len()));
        Some(())
    }
}

pub struct FormattedRowWriter<D> {
    policy_set: Arc<PolicySet>,
    only: VerdictFilter,
    /// Indexed by verdict.
    prefixes: [InlineBytes<32>; 2],
    /// Indexed by decision index.
    decision_cells: Vec<DecisionCells>,
    crawler_cells: Vec<CrawlerCells>,
    format: PhantomData<fn() -> D>,
}

impl<D: RowFormat> FormattedRowWriter<D> {
    pub fn new(policy_set: Arc<PolicySet>, only: VerdictFilter) -> Self {
        let entries = policy_set.entries.iter().map(|entry| CrawlerCells {
            policy_index: entry.policy_index,
            has_preferences: D::WRITE_PREFERENCES_SUFFIX.is_some()
                && !policy_set.get_policy(entry).preferences.is_empty(),
            cells: InlineBytes::new(D::render_crawler(entry)),
        });
        Self {
            only,
            prefixes: [Verdict::Allowed, Verdict::Disallowed]
                .map(|verdict| InlineBytes::new(D::render_prefix(verdict.as_str()))),
            decision_cells: vec![OnceLock::new(); policy_set.robots.rules.len() + Reason::COUNT],
            crawler_cells: entries.collect(),
            policy_set,
            format: PhantomData,
        }
    }
}

impl<D: RowFormat> FormattedRowWriter<D> {
    /// Returns `None` if no row of `entry` can take the fast path.
    #[inline(always)]
    fn get_row_chunks<'a>(&'a self, entry: &'a CrawlerCells) -> Option<RowChunks<'a>> {
        let [allowed, disallowed] = &self.prefixes;
        Some(RowChunks {
            prefixes: [allowed.to_chunk()?, disallowed.to_chunk()?],
            decision_cells: &self.decision_cells,
            crawler_cells: entry.cells.to_chunk().filter(|_| !entry.has_preferences)?,
        })
    }

    /// Writes the row of `entry` for each of `urls`. The inner loop calls no function but the flush,
    /// so that its variables stay in registers.
    #[inline(always)]
    fn write_crawler_rows(
        &self,
        entry: &CrawlerCells,
        urls: UrlSlice<'_>,
        decisions: &[DecisionKey],
        out: &mut impl Append,
    ) {
        let (chunks, only) = (self.get_row_chunks(entry), self.only);
        let decisions = &decisions[..urls.len()];
        let mut index = 0;
        loop {
            while let (Some(chunks), Some(&decision)) = (&chunks, decisions.get(index))
                && (!only.accepts_verdict(decision.get_verdict())
                    || chunks
                        .try_write_row::<D>(urls.get_url(index), decision, out)
                        .is_some())
            {
                index += 1;
            }
            let Some(&decision) = decisions.get(index) else {
                return;
            };
            if only.accepts_verdict(decision.get_verdict()) {
                self.write_any_row(entry, urls.get_url(index), decision, out.flush_to_vec());
            }
            index += 1;
        }
    }

    #[inline(never)]
    fn write_any_row(
        &self,
        entry: &CrawlerCells,
        url: PaddedUrl<'_>,
        key: DecisionKey,
        out: &mut Vec<u8>,
    ) {
        let policy = &self.policy_set.policies[entry.policy_index];
        let decision_cells = self.decision_cells[key.get_index()].get_or_init(|| {
            Box::new(InlineBytes::new(D::render_decision(
                policy.get_decision(key),
            )))
        });
        out.extend_from_slice(self.prefixes[key.get_verdict() as usize].as_bytes());
        Self::write_text(url.url, url.escaping, out);
        out.extend_from_slice(decision_cells.as_bytes());
        out.extend_from_slice(entry.cells.as_bytes());
        // Normalization adds no character that needs escaping, but leaves a `\` in a query.
        Self::write_text(url.path, url.escaping, out);
        if let Some(write_suffix) = D::WRITE_PREFERENCES_SUFFIX
            && let Some(preferences) =
                policy.find_preferences(url.path.as_bytes(), policy.get_decision(key))
        {
            write_suffix(preferences, out);
        } else {
            out.extend_from_slice(D::ROW_SUFFIX);
        }
    }

    /// `decisions` has one element per policy.
    #[inline(always)]
    fn write_url_rows(&self, url: PaddedUrl<'_>, decisions: &[DecisionKey], out: &mut impl Append) {
        for entry in &self.crawler_cells {
            let decision = decisions[entry.policy_index];
            if !self.only.accepts_verdict(decision.get_verdict()) {
                continue;
            }
            if let Some(chunks) = self.get_row_chunks(entry)
                && chunks.try_write_row::<D>(url, decision, out).is_some()
            {
                continue;
            }
            self.write_any_row(entry, url, decision, out.flush_to_vec());
        }
    }

    fn write_text(text: Padded<'_>, escaping: Escaping, out: &mut Vec<u8>) {
        if escaping <= D::MAX_VERBATIM_ESCAPING {
            out.extend_from_slice(text.as_bytes());
        } else {
            D::write_escaped(text.as_bytes(), out);
        }
    }
}

impl<D: RowFormat> RowWriter for FormattedRowWriter<D> {
    fn write_url(&self, target: &ParsedUrl<'_>, decisions: &[DecisionKey], out: &mut Vec<u8>) {
        self.write_url_rows(target.into(), decisions, out);
    }

    fn write_urls(
        &self,
        batch: &UrlBatch,
        first_index: usize,
        decisions: &[DecisionKey],
        policy_count: usize,
        out: &mut Vec<u8>,
    ) -> usize {
        let url_count =
            (batch.len() - first_index).min(MAX_ROWS_PER_CALL.div_ceil(self.crawler_cells.len()));
        let urls = batch.get_url_slice(first_index..first_index + url_count);
        // With the widest SIMD level, copying a fragment takes one or two moves.
        dispatch!(Level::new(), _ => {
            let mut buffer = [0; size_of::<StagingBuffer>()];
            let mut out = StagedWriter::new(&mut buffer, out);
            // A separate loop for a single crawler lets the compiler keep its cells in registers.
            if let ([entry], 1) = (&self.crawler_cells[..], policy_count) {
                self.write_crawler_rows(entry, urls, decisions, &mut out);
            } else {
                for (index, decisions) in (0..url_count).zip(decisions.chunks_exact(policy_count)) {
                    self.write_url_rows(urls.get_url(index), decisions, &mut out);
                }
            }
            out.flush_to_vec();
        });
        url_count
    }

    fn write_bad_row(&self, row: &BadRow<'_>, out: &mut Vec<u8>) {
        if !self.only.admits_error_rows() {
            return;
        }
        for entry in &self.policy_set.entries {
            D::write_invalid_row(row, entry, out);
        }
    }
}

/// Writes the rows of `check --summary`.
pub fn write_summary<D: RowFormat>(
    checked: &CheckResult<'_>,
    only: VerdictFilter,
    has_weight: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let has_sites = checked.rule_counts.iter().any(|count| count.site.is_some());
    let extra_columns = [has_sites.then_some("site"), has_weight.then_some("weight")];
    let mut rows = D::render_header(
        D::SUMMARY_HEADER,
        &Vec::from_iter(extra_columns.into_iter().flatten().map(String::from)),
    );
    for count in checked
        .rule_counts
        .iter()
        .filter(|count| only.accepts_verdict(count.decision.get_verdict()))
    {
        D::write_count_row(count, has_weight, &mut rows);
    }
    out.write_all(&rows)
}
