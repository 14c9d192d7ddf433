//! Reads lists sequentially and yields them in batches.

use std::ops::ControlFlow;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashSet;

use super::export::ExportLayout;
use super::layout::{DetectedLayout, Layout};
use super::plain::PlainLayout;
use super::{ListItem, ListOptions, in_archive, layout};
use crate::cli::diagnostic::{Diagnostic, Hint};
use crate::cli::input::archive;
use crate::cli::input::stream::lines::{Block, BlockReader, LineCounter};
use crate::cli::input::stream::pipeline::BatchSource;
use crate::cli::input::stream::{ByteCounter, Input};
use crate::cli::input::table::{Row, find_last_row_end, for_each_row};
use crate::cli::input::xml::SitemapEvent;
use crate::robots::url::UrlParser;

/// The part of a list that one worker parses.
#[derive(Debug, Default)]
pub struct Batch {
    /// The input's name, or `None` for arguments.
    pub source: Option<Arc<str>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The error that prevented reading an input, or the rest of it.
    pub failure: Option<Diagnostic>,
    /// The layout of `block`, or `None` if the batch has no block.
    layout: Option<Layout>,
    block: Block,
    arguments: Vec<Vec<u8>>,
    argument_layout: Option<PlainLayout>,
}

impl Batch {
    /// Calls `visit` with each item and its offset, until it breaks.
    #[inline]
    pub fn for_each_item<B>(
        &self,
        mut visit: impl FnMut(ListItem<'_>, usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let bytes = self.block.as_bytes();
        match &self.layout {
            Some(Layout::Plain(plain)) => plain.for_each_item(bytes, visit),
            Some(Layout::Table(table)) => {
                for_each_row(bytes, table.separator, |row| match table.parse_row(row) {
                    Some(item) => visit(item, row.span.start),
                    None => ControlFlow::Continue(()),
                })
            }
            Some(Layout::Xml(root)) => {
                root.for_each_event(&self.block, |event, offset| match event {
                    SitemapEvent::Location(text) => visit(ListItem::from_url(text), offset),
                    SitemapEvent::BadLocation(text, cause) => visit(
                        ListItem::from_error(text, Diagnostic::new_error(cause)),
                        offset,
                    ),
                    SitemapEvent::Malformed(cause) => visit(
                        ListItem::from_error(b"", Diagnostic::new_error(cause)),
                        offset,
                    ),
                    SitemapEvent::SecondDocument => ControlFlow::Continue(()),
                })
            }
            None => self
                .arguments
                .iter()
                .try_for_each(|argument| match self.argument_layout {
                    Some(plain) => plain.for_each_item(argument, &mut visit),
                    None => visit(ListItem::from_url(&argument[..]), 0),
                }),
        }
    }

    /// Like [`Self::for_each_item`], but also passes each item's row if the input is a table.
    pub(super) fn for_each_item_with_row<B>(
        &self,
        mut visit: impl FnMut(ListItem<'_>, usize, Option<&Row<'_>>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let Some(table) = self.get_table_layout() else {
            return self.for_each_item(|item, offset| visit(item, offset, None));
        };
        for_each_row(self.block.as_bytes(), table.separator, |row| {
            match table.parse_row(row) {
                Some(item) => visit(item, row.span.start, Some(row)),
                None => ControlFlow::Continue(()),
            }
        })
    }

    pub(super) fn get_plain_layout(&self) -> Option<PlainLayout> {
        match self.layout {
            Some(Layout::Plain(plain)) => Some(plain),
            _ => None,
        }
    }

    pub(super) fn get_block_bytes(&self) -> &[u8] {
        self.block.as_bytes()
    }

    pub(super) fn get_table_layout(&self) -> Option<&ExportLayout> {
        match &self.layout {
            Some(Layout::Table(table)) => Some(table),
            _ => None,
        }
    }

    /// Returns the distinct origins of the batch's URLs, in input order.
    pub(super) fn collect_origins(&self) -> Vec<Arc<str>> {
        let mut url_parser = UrlParser::new_literal();
        let mut seen = FxHashSet::default();
        let mut origins = Vec::new();
        let _: ControlFlow<()> = self.for_each_item(|item, _| {
            if !matches!(item, ListItem::Invalid(..))
                && let Some(origin) = url_parser
                    .parse_url(item.get_text())
                    .ok()
                    .and_then(|target| target.origin)
                && seen.insert(Arc::clone(origin))
            {
                origins.push(Arc::clone(origin));
            }
            ControlFlow::Continue(())
        });
        origins
    }

    /// Returns a counter that converts item offsets to line numbers.
    pub fn create_line_counter(&self) -> LineCounter<'_> {
        self.block.create_line_counter()
    }

    fn reset_contents(&mut self) {
        self.layout = None;
        self.failure = None;
        self.diagnostics.clear();
        self.arguments.clear();
    }
}

/// Reader for one open input.
pub struct ListReader {
    lines: BlockReader,
    layout: Layout,
    diagnostics: Vec<Diagnostic>,
}

impl ListReader {
    pub fn from_lines(mut lines: BlockReader, options: &ListOptions) -> Result<Self> {
        let detected =
            lines.inspect_head(|head, is_final| layout::detect_layout(head, is_final, options))?;
        let DetectedLayout {
            mut layout,
            start,
            diagnostics,
        } = detected.context("the input contains no URL")?;
        if let Some(column_argument) = &options.weight {
            layout.select_weight_column(column_argument)?;
        }
        lines.skip_bytes(start);
        Ok(Self {
            lines,
            layout,
            diagnostics,
        })
    }

    fn is_sitemap_index(&self) -> bool {
        matches!(&self.layout, Layout::Xml(root) if root.is_index)
    }

    /// Refills `batch`, and returns whether more may follow.
    pub fn fill_batch(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.reset_contents();
        let (lines, block) = (&mut self.lines, &mut batch.block);
        let has_more = match &self.layout {
            Layout::Plain(_) => lines.read_lines(block)?,
            Layout::Table(table) => {
                lines.read_rows(block, |bytes| find_last_row_end(bytes, table.separator))?
            }
            Layout::Xml(root) => root.read_block(lines, block)?,
        };
        batch.layout = Some(self.layout.clone());
        Ok(has_more)
    }
}

/// URL arguments followed by inputs, read sequentially.
pub struct UrlList {
    arguments: Vec<Vec<u8>>,
    /// Set if each argument contains lines of a plain list instead of one URL.
    argument_layout: Option<PlainLayout>,
    inputs: std::vec::IntoIter<Input>,
    options: ListOptions,
    current: Option<OpenList>,
    byte_counter: ByteCounter,
}

struct OpenList {
    name: Arc<str>,
    reader: ListReader,
}

impl UrlList {
    pub fn new(
        arguments: Vec<Vec<u8>>,
        inputs: Vec<Input>,
        options: ListOptions,
        byte_counter: ByteCounter,
    ) -> Self {
        Self {
            arguments,
            argument_layout: None,
            inputs: inputs.into_iter(),
            options,
            current: None,
            byte_counter,
        }
    }

    /// Parses each argument as lines of a plain list, without format detection.
    pub fn with_arguments_as_lines(self) -> Self {
        let layout = if self.is_literal() {
            PlainLayout::Literal
        } else {
            PlainLayout::Lines
        };
        Self {
            argument_layout: Some(layout),
            ..self
        }
    }

    pub fn is_literal(&self) -> bool {
        self.options.is_literal
    }

    fn open_input(&self, input: &Input) -> Result<OpenList> {
        let name = input.get_name();
        let stream = self.byte_counter.wrap_stream(input.open_stream()?);
        let opened = archive::open_input(stream, &in_archive::build_member_query(&self.options))
            .context(name.clone())?;
        let mut reader =
            ListReader::from_lines(opened.lines, &self.options).context(name.clone())?;
        reader.diagnostics.splice(..0, opened.diagnostics);
        if reader.is_sitemap_index() {
            let cause = format!("{name} is a sitemap index, which lists sitemaps and not pages");
            bail!(Diagnostic::new_error(cause).with_hint(Hint::FollowSitemapIndex));
        }
        Ok(OpenList {
            name: name.into(),
            reader,
        })
    }

    /// Returns false when there is no input left.
    fn read_batch(&mut self, batch: &mut Batch) -> Result<bool> {
        let is_new = self.current.is_none();
        let OpenList { name, mut reader } = match self.current.take() {
            Some(current) => current,
            None => {
                let Some(input) = self.inputs.next() else {
                    return Ok(false);
                };
                self.open_input(&input)?
            }
        };
        let has_more = reader.fill_batch(batch).with_context(|| name.to_string())?;
        batch.source = Some(Arc::clone(&name));
        batch.diagnostics.extend(
            reader
                .diagnostics
                .drain(..)
                .map(|diagnostic| diagnostic.with_location(&*name)),
        );
        if has_more {
            self.current = Some(OpenList { name, reader });
        } else if is_new && batch.block.as_bytes().is_empty() {
            batch
                .diagnostics
                .push(Diagnostic::new_warning(format!("{name} has no rows")));
        }
        Ok(true)
    }
}

impl BatchSource for UrlList {
    type Batch = Batch;

    fn fill_batch(&mut self, batch: &mut Batch) -> bool {
        batch.reset_contents();
        if !self.arguments.is_empty() {
            batch.source = None;
            batch.argument_layout = self.argument_layout;
            batch.arguments = std::mem::take(&mut self.arguments);
            return true;
        }
        self.read_batch(batch).unwrap_or_else(|error| {
            batch.failure = Some(error.into());
            true
        })
    }
}
