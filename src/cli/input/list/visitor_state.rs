//! One thread's visitor, with the counts and origins of the URLs that it has received.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::reader::Batch;
use super::totals::ScanTotals;
use super::visitor::{BadRow, UrlVisitor};
use super::{ListItem, UrlBatch, build_origin_mismatch_error};
use crate::cli::diagnostic::{Diagnostic, SourceLocation};
use crate::cli::input::stream::pipeline::BatchOutput;
use crate::cli::input::table::weight_format::WeightFormats;
use crate::robots::url::ParsedUrl;
use crate::robots::url::split::strip_scheme;

/// Separate from the worker's URL parser, because each parsed URL borrows the parser.
pub(super) struct VisitorState<'a, V> {
    pub visitor: V,
    site: Option<&'a str>,
    last_origin: Option<Arc<str>>,
    /// Whether the visitor has received the origins of the current input batch.
    has_sent_origins: Cell<bool>,
    /// The first two distinct hosts.
    pub hosts: BTreeSet<String>,
    pub totals: ScanTotals,
    pub weight_formats: WeightFormats,
}

impl<'a, V: UrlVisitor> VisitorState<'a, V> {
    /// `site` is the origin that every URL must have, if any.
    pub fn new(visitor: V, site: Option<&'a str>) -> Self {
        Self {
            visitor,
            site,
            last_origin: None,
            has_sent_origins: Cell::new(false),
            hosts: BTreeSet::new(),
            totals: ScanTotals::default(),
            weight_formats: WeightFormats::default(),
        }
    }

    pub fn begin_input_batch(&mut self) {
        self.has_sent_origins.set(false);
    }

    #[inline(always)]
    pub fn resolve_site(
        &mut self,
        target: &ParsedUrl<'_>,
        batch: &Batch,
    ) -> Result<u32, Box<Diagnostic>> {
        if V::IS_PER_SITE {
            let collect_origins = || {
                if self.has_sent_origins.replace(true) {
                    return Vec::new();
                }
                batch.collect_origins()
            };
            return Ok(self.visitor.resolve_site(target, &collect_origins)?);
        }
        // Without a `site` to validate against, two hosts suffice for the multiple-host warning.
        let needs_origin_check = self.site.is_some() || self.hosts.len() < 2;
        match target.origin {
            Some(origin)
                if needs_origin_check
                    && !self
                        .last_origin
                        .as_ref()
                        .is_some_and(|last| Arc::ptr_eq(last, origin)) =>
            {
                self.validate_origin(origin, target.url).map(|()| 0)
            }
            _ => Ok(0),
        }
    }

    /// Counts and accepts a normalized `path` of the current site, unless a `$` rule makes it matter
    /// whether the URL ends at its first comma or semicolon.
    #[inline(never)]
    pub fn accept_path_with_separator(&mut self, path: &[u8]) -> bool {
        let mut separator_indices = b",;".iter().filter_map(|&byte| memchr::memchr(byte, path));
        let is_accepted = separator_indices.all(|index| {
            let conflict = self
                .visitor
                .find_conflicting_end_anchor(&path[..index], path);
            conflict.is_none()
        });
        self.totals.urls_with_separator += usize::from(is_accepted);
        is_accepted
    }

    pub fn prepare_batch(&mut self, url_batch: &mut UrlBatch) {
        url_batch.append_padding();
        self.totals.url_count += url_batch.len();
        self.visitor.prepare_batch(url_batch, url_batch.get_paths());
    }

    pub fn report_input_error(&mut self, error: Diagnostic, output: &mut BatchOutput<'_, '_>) {
        self.totals.failed_input_count += 1;
        output.diagnostics.push(error);
    }

    #[inline(never)]
    fn validate_origin(&mut self, origin: &Arc<str>, url: &[u8]) -> Result<(), Box<Diagnostic>> {
        if let Some(site) = self.site.filter(|&site| site != &**origin) {
            return Err(build_origin_mismatch_error(url, site).into());
        }
        if self.hosts.len() < 2 {
            self.hosts.insert(strip_scheme(origin).to_owned());
        }
        self.last_origin = Some(Arc::clone(origin));
        Ok(())
    }

    #[cold]
    pub fn report_bad_row(
        &mut self,
        item: &ListItem<'_>,
        error: Diagnostic,
        location: Option<SourceLocation>,
        output: &mut BatchOutput<'_, '_>,
    ) {
        let text = item.get_text().trim_ascii();
        self.totals.bad_row_count += 1;
        self.visitor.visit_bad_row(
            &BadRow {
                text,
                error: &error,
            },
            &mut output.rows,
        );
        if error.is_summary {
            return;
        }
        output.diagnostics.push(match location {
            Some(location) => error.with_location(location),
            None => error,
        });
    }
}
