//! The per-thread part of a scan: passes the items of a batch to the visitor.

use std::ops::ControlFlow;

use super::plain::{PlainLayout, SEPARATORS, is_separator};
use super::reader::Batch;
use super::visitor::{PassthroughColumns, UrlVisitor};
use super::visitor_state::VisitorState;
use super::{ListItem, UrlBatch};
use crate::cli::diagnostic::{Diagnostic, Hint, SourceLocation};
use crate::cli::input::stream::lines::LineCounter;
use crate::cli::input::stream::pipeline::{BatchOutput, WriteAborted};
use crate::cli::input::table::weight::Weight;
use crate::escape::format_excerpt;
use crate::robots::url::classify::UrlClass;
use crate::robots::url::normalize::normalize_path;
use crate::robots::url::split::{is_url, split_url};
use crate::robots::url::{UrlError, UrlErrorKind, UrlParser};

pub(super) struct Worker<'a, V> {
    url_parser: UrlParser,
    url_batch: UrlBatch,
    path_before_separator: Vec<u8>,
    passthrough_columns: Option<&'a dyn PassthroughColumns>,
    pub state: VisitorState<'a, V>,
}

impl<'a, V: UrlVisitor> Worker<'a, V> {
    pub fn new(
        visitor: V,
        is_literal: bool,
        site: Option<&'a str>,
        passthrough_columns: Option<&'a dyn PassthroughColumns>,
    ) -> Self {
        Self {
            url_parser: if is_literal {
                UrlParser::new_literal()
            } else {
                UrlParser::default()
            },
            url_batch: UrlBatch::default(),
            path_before_separator: Vec::new(),
            passthrough_columns,
            state: VisitorState::new(visitor, site),
        }
    }

    pub fn process_batch(
        &mut self,
        batch: &Batch,
        output: &mut BatchOutput<'_, '_>,
    ) -> Result<(), WriteAborted> {
        self.state.begin_input_batch();
        output.diagnostics.extend_from_slice(&batch.diagnostics);
        if let Some(failure) = &batch.failure {
            self.state.report_input_error(failure.clone(), output);
        }
        let needs_cells = self.passthrough_columns.is_some()
            || batch
                .get_table_layout()
                .is_some_and(|table| table.weight_column.is_some());
        if needs_cells && batch.failure.is_none() {
            return self.process_batch_with_cells(batch, output);
        }
        let mut line_counter = batch.create_line_counter();
        if let Some(layout) = batch.get_plain_layout() {
            self.add_plain_lines(layout, batch, &mut line_counter, output)?;
        } else {
            batch
                .for_each_item(
                    #[inline(always)]
                    |item, offset| {
                        self.process_item(&item, batch, &mut line_counter, offset, output)
                            .map_or_else(ControlFlow::Break, ControlFlow::Continue)
                    },
                )
                .continue_ok()?;
        }
        self.flush_batch(output)
    }

    /// Alternates between a run of lines that need no parsing, and one line that does.
    fn add_plain_lines(
        &mut self,
        layout: PlainLayout,
        batch: &Batch,
        line_counter: &mut LineCounter<'_>,
        output: &mut BatchOutput<'_, '_>,
    ) -> Result<(), WriteAborted> {
        let bytes = batch.get_block_bytes();
        let mut unquoted = String::new();
        let mut offset = 0;
        while offset < bytes.len() {
            offset += self.url_batch.push_plain_lines(&bytes[offset..], |path| {
                layout == PlainLayout::Lines && self.state.accept_path_with_separator(path)
            });
            let line = layout.read_line(&bytes[offset..], &mut unquoted);
            if let Some(item) = &line.item {
                self.process_item(item, batch, line_counter, offset, output)?;
            }
            offset += line.byte_count;
        }
        Ok(())
    }

    /// Adds `item` to the URL batch or reports it as a bad row, and flushes a full batch.
    #[inline(always)]
    fn process_item(
        &mut self,
        item: &ListItem<'_>,
        batch: &Batch,
        line_counter: &mut LineCounter<'_>,
        offset: usize,
        output: &mut BatchOutput<'_, '_>,
    ) -> Result<(), WriteAborted> {
        let is_added = matches!(
            *item,
            ListItem::Url(url, UrlClass::Normalized) if self.url_batch.try_push_same_origin(url)
        );
        if !is_added && let Err(error) = self.add_item(item, batch) {
            self.flush_batch(output)?;
            // The rejected row may have changed the visitor's current site.
            self.url_batch.forget_origin_prefix();
            let location = format_location(batch, line_counter, offset);
            self.state.report_bad_row(item, *error, location, output);
            output.flush_if_full()
        } else if self.url_batch.is_full() {
            self.flush_batch(output)
        } else {
            Ok(())
        }
    }

    /// Passes the batched URLs to the visitor and clears the batch.
    #[inline(never)]
    fn flush_batch(&mut self, output: &mut BatchOutput<'_, '_>) -> Result<(), WriteAborted> {
        self.state.prepare_batch(&mut self.url_batch);
        let mut visited_count = 0;
        while visited_count < self.url_batch.len() {
            output.flush_if_full()?;
            visited_count +=
                self.state
                    .visitor
                    .visit_urls(&self.url_batch, visited_count, &mut output.rows);
        }
        self.url_batch.clear_urls();
        Ok(())
    }

    /// Separate from [`Self::process_batch`], so that a run that needs no cells has no overhead
    /// from them.
    #[inline(never)]
    fn process_batch_with_cells(
        &mut self,
        batch: &Batch,
        output: &mut BatchOutput<'_, '_>,
    ) -> Result<(), WriteAborted> {
        let table = batch.get_table_layout();
        let header = table.map_or(&[][..], |table| &table.header);
        if let Some(Err(error)) = self
            .passthrough_columns
            .map(|passthrough_columns| passthrough_columns.begin_batch(header, &mut output.rows))
        {
            self.state.report_input_error(
                error.with_location(batch.source.as_deref().unwrap_or("the arguments")),
                output,
            );
            return Ok(());
        }
        let mut line_counter = batch.create_line_counter();
        let flow = batch.for_each_item_with_row(|item, offset, row| {
            let start = output.rows.len();
            let weight = match (table.zip(row), &item) {
                (Some((table, row)), ListItem::Url(..)) => table.weight_column.map(|column| {
                    let source = batch.source.as_ref();
                    self.state.weight_formats.parse_cell(
                        row.get_cell(column),
                        table.separator,
                        source,
                        || line_counter.get_line_number(offset),
                    )
                }),
                _ => None,
            };
            let result = weight.transpose().map_err(Box::new).and_then(|weight| {
                self.process_single_item(&item, weight, batch, &mut output.rows)
            });
            if let Err(error) = result {
                self.state.report_bad_row(
                    &item,
                    *error,
                    format_location(batch, &mut line_counter, offset),
                    output,
                );
            }
            if let Some(passthrough_columns) = self.passthrough_columns {
                passthrough_columns.append_cells(header, row, &mut output.rows, start);
            }
            output
                .flush_if_full()
                .map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        flow.break_value().map_or(Ok(()), Err)
    }

    /// Visits `item` without batching, so that its cells can be appended directly after its output
    /// rows.
    fn process_single_item(
        &mut self,
        item: &ListItem<'_>,
        weight: Option<Weight>,
        batch: &Batch,
        rows: &mut Vec<u8>,
    ) -> Result<(), Box<Diagnostic>> {
        self.add_item(item, batch)?;
        if !self.url_batch.is_empty() {
            if let Some(weight) = weight {
                self.state.visitor.set_next_weight(weight);
            }
            self.state.prepare_batch(&mut self.url_batch);
            self.state.visitor.visit_urls(&self.url_batch, 0, rows);
            self.url_batch.clear_urls();
        }
        Ok(())
    }

    #[inline(never)]
    fn add_item(&mut self, item: &ListItem<'_>, batch: &Batch) -> Result<(), Box<Diagnostic>> {
        match *item {
            ListItem::Url(url, url_class) => {
                let target = self
                    .url_parser
                    .parse_classified_url(url.as_bytes(), url_class)
                    .map_err(convert_url_error)?;
                let site_index = self.state.resolve_site(&target, batch)?;
                self.url_batch.push_url(&target, site_index);
                Ok(())
            }
            ListItem::LineWithSeparator(line, url_class) => {
                self.add_line_with_separator(line, url_class, batch)
            }
            ListItem::Invalid(_, ref error) => Err(error.clone()),
            ListItem::NoUrl => {
                self.state.totals.rows_without_url += 1;
                Ok(())
            }
        }
    }

    /// Treats `line` as one URL, unless truncating it at the first occurrence of a separator would
    /// let a `$` rule change the verdict.
    #[inline(never)]
    fn add_line_with_separator(
        &mut self,
        line: &[u8],
        url_class: UrlClass,
        batch: &Batch,
    ) -> Result<(), Box<Diagnostic>> {
        let target = self
            .url_parser
            .parse_classified_url(line, url_class)
            .map_err(|error| build_line_error(line, error))?;
        let site_index = self.state.resolve_site(&target, batch)?;
        let is_normalized = url_class == UrlClass::HasSeparator;
        let (rest, separators) = if is_normalized {
            (target.path, &b",;"[..])
        } else {
            (
                split_url(target.url).map_or(&[][..], |parts| parts.rest),
                &SEPARATORS[..],
            )
        };
        for separator_index in separators
            .iter()
            .filter_map(|&separator| memchr::memchr(separator, rest))
        {
            let mut path_prefix = &rest[..separator_index];
            if !is_normalized {
                normalize_path(path_prefix, &mut self.path_before_separator);
                path_prefix = &self.path_before_separator;
            }
            if let Some(rule) = self
                .state
                .visitor
                .find_conflicting_end_anchor(path_prefix, target.path)
            {
                let cause = format!(
                    "`{}` may have other text after its URL, and `{}` gives {} the other verdict",
                    format_excerpt(line),
                    format_excerpt(rule.to_bytes()),
                    format_excerpt(path_prefix)
                );
                return Err(Diagnostic::new_error(cause)
                    .with_hint(Hint::FirstColumnOrWholeLine)
                    .into());
            }
        }
        self.url_batch.push_url(&target, site_index);
        self.state.totals.urls_with_separator += 1;
        Ok(())
    }
}

fn format_location(
    batch: &Batch,
    line_counter: &mut LineCounter<'_>,
    offset: usize,
) -> Option<SourceLocation> {
    batch
        .source
        .as_ref()
        .map(|source| SourceLocation::from_line(&**source, line_counter.get_line_number(offset)))
}

#[cold]
fn convert_url_error(error: UrlError) -> Box<Diagnostic> {
    Box::new(error.into())
}

/// A line that is not a URL may be a row of a table without a header, so add the matching hint.
fn build_line_error(line: &[u8], error: UrlError) -> Diagnostic {
    let has_later_url = line.split(|&byte| is_separator(byte)).skip(1).any(is_url);
    match error.kind {
        UrlErrorKind::MultipleUrls | UrlErrorKind::InvalidHostCharacter => {
            Diagnostic::from(error).with_hint(Hint::FirstColumnOrWholeLine)
        }
        _ if has_later_url && !is_url(line) => Diagnostic::new_error(format!(
            "`{}` has other text before its URL",
            format_excerpt(line)
        ))
        .with_hint(Hint::PickColumn),
        _ => error.into(),
    }
}
