//! Splits a stream into blocks of complete lines, in bounded memory.

use std::io::{self, Read};

use anyhow::Result;

use super::Stream;
use super::text::{decode_text, ensure_text};

pub const BLOCK_SIZE: usize = 96 << 10;
/// A longer line is truncated and reported as a bad row.
pub const MAX_LINE_BYTES: usize = 1 << 20;
pub const LINE_TOO_LONG_MESSAGE: &str = "the line length exceeds the limit of 1 MiB";
/// Maximum number of bytes skipped to find the end of an overlong line, so that an infinite input
/// terminates.
const MAX_SKIP_BYTES: u64 = 4 << 30;
/// Maximum number of bytes read to detect a layout.
const MAX_HEAD_BYTES: usize = MAX_LINE_BYTES + 1;
/// The size of the first read, and of each read after one that returned under half this size, so
/// that a short list touches little memory.
const SMALL_READ_BYTES: usize = 8 << 10;
/// Number of leading bytes of the first line that are inspected to detect binary input.
const BINARY_DETECTION_BYTES: usize = 256;

/// The boundary at which a block ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BlockEnd {
    #[default]
    Row,
    Eof,
    /// No row ended within the limit.
    Limit,
}

#[derive(Debug, Default)]
pub struct Block {
    /// Stays initialized beyond `length`, to avoid zeroing it before each read.
    buffer: Vec<u8>,
    length: usize,
    first_line: usize,
    pub is_first: bool,
    pub end: BlockEnd,
}

impl Block {
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn create_line_counter(&self) -> LineCounter<'_> {
        LineCounter::new(self.as_bytes(), self.first_line)
    }
}

/// Converts offsets to line numbers lazily, because most lines never need a number.
pub struct LineCounter<'a> {
    bytes: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(bytes: &'a [u8], first_line: usize) -> Self {
        Self {
            bytes,
            offset: 0,
            line: first_line,
        }
    }
    /// `offset` must not decrease from call to call.
    pub fn get_line_number(&mut self, offset: usize) -> usize {
        self.line += count_line_ends(&self.bytes[self.offset..offset]);
        self.offset = offset;
        self.line
    }
}

/// Reads a text stream in blocks.
pub struct BlockReader {
    stream: Stream,
    /// Buffered input. Bytes from `consumed_offset` on have not been returned yet.
    pending: Vec<u8>,
    consumed_offset: usize,
    is_at_eof: bool,
    last_read_count: usize,
    /// The line number at `counted_offset`.
    line: usize,
    counted_offset: usize,
    /// A CRLF may be split between two reads.
    ended_on_cr: bool,
    is_skipping: bool,
    block_count: usize,
}

impl BlockReader {
    pub fn from_stream(stream: Stream) -> Result<Self> {
        Self::from_text_stream(decode_text(stream)?)
    }

    pub fn from_text_stream(stream: Stream) -> Result<Self> {
        let mut reader = Self {
            stream,
            pending: Vec::new(),
            consumed_offset: 0,
            is_at_eof: false,
            last_read_count: 0,
            line: 1,
            counted_offset: 0,
            ended_on_cr: false,
            is_skipping: false,
            block_count: 0,
        };
        reader.inspect_head(|head, is_final| {
            let start = &head[..head.len().min(BINARY_DETECTION_BYTES)];
            match memchr::memchr2(b'\n', b'\r', start) {
                None if start.len() < BINARY_DETECTION_BYTES && !is_final => Ok(None),
                line_end => ensure_text(&start[..line_end.unwrap_or(start.len())]).map(Some),
            }
        })?;
        Ok(reader)
    }

    /// Reads until `detect` returns `Some`. `detect` receives all buffered bytes and whether they
    /// are final. It must return `None` while more bytes could change its result.
    pub fn inspect_head<T>(
        &mut self,
        mut detect: impl FnMut(&[u8], bool) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        loop {
            let is_final = self.is_at_eof || self.pending.len() >= MAX_HEAD_BYTES;
            let detected = detect(
                &self.pending[..self.pending.len().min(MAX_HEAD_BYTES)],
                is_final,
            )?;
            if detected.is_some() || is_final {
                return Ok(detected);
            }
            self.read_more(self.pending.len().max(SMALL_READ_BYTES))?;
        }
    }

    /// Skips the first `length` bytes of the head.
    pub fn skip_bytes(&mut self, length: usize) {
        self.ended_on_cr = self.pending[..length].ends_with(b"\r");
        self.consumed_offset += length;
    }

    /// Counts the consumed lines and returns the number of the next line.
    fn update_line_number(&mut self) -> usize {
        self.line += count_line_ends(&self.pending[self.counted_offset..self.consumed_offset]);
        self.counted_offset = self.consumed_offset;
        self.line
    }

    fn get_unread_bytes(&self) -> &[u8] {
        &self.pending[self.consumed_offset..]
    }

    /// Fills `block` with the complete lines available, blocking only if there is none. Returns
    /// false at the end of input.
    pub fn read_lines(&mut self, block: &mut Block) -> io::Result<bool> {
        self.read_rows(block, find_last_line_end)
    }

    /// Like [`Self::read_lines`], for rows that may span lines. A line longer than
    /// [`MAX_LINE_BYTES`] is truncated.
    pub fn read_rows(
        &mut self,
        block: &mut Block,
        find_row_end: impl Fn(&[u8]) -> Option<usize>,
    ) -> io::Result<bool> {
        if self.is_skipping {
            self.skip_rest_of_line()?;
        }
        self.read_block(block, MAX_LINE_BYTES, find_row_end)?;
        self.is_skipping = block.end == BlockEnd::Limit;
        Ok(block.length > 0)
    }

    /// Fills `block` up to the offset that `find_row_end` returns, or to the end of input.
    pub fn read_block(
        &mut self,
        block: &mut Block,
        max_row_bytes: usize,
        find_row_end: impl Fn(&[u8]) -> Option<usize>,
    ) -> io::Result<()> {
        let mut filled = self.get_unread_bytes().len();
        grow_buffer(&mut block.buffer, filled);
        block.buffer[..filled].copy_from_slice(self.get_unread_bytes());
        (block.length, block.end) = loop {
            match find_row_end(&block.buffer[..filled]) {
                _ if self.is_at_eof => break (filled, BlockEnd::Eof),
                Some(end) => break (end, BlockEnd::Row),
                None if filled > max_row_bytes => break (max_row_bytes + 1, BlockEnd::Limit),
                None => {
                    let end = if self.last_read_count < SMALL_READ_BYTES / 2 {
                        filled + SMALL_READ_BYTES
                    } else {
                        (filled + 1).next_multiple_of(BLOCK_SIZE)
                    };
                    grow_buffer(&mut block.buffer, end);
                    filled += self.read_into(&mut block.buffer[filled..end])?;
                }
            }
        };
        let is_split_crlf = self.ended_on_cr && block.as_bytes().starts_with(b"\n");
        block.first_line = self.update_line_number() - usize::from(is_split_crlf);
        block.is_first = self.block_count == 0;
        self.line = block.first_line + count_line_ends(block.as_bytes());
        self.ended_on_cr = block.as_bytes().ends_with(b"\r");
        self.consumed_offset = 0;
        self.counted_offset = 0;
        self.block_count += 1;
        block.buffer[block.length..filled].clone_into(&mut self.pending);
        Ok(())
    }

    fn read_into(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.is_at_eof = count == 0;
        self.last_read_count = count;
        Ok(count)
    }

    fn read_more(&mut self, max_bytes: usize) -> io::Result<()> {
        self.update_line_number();
        let mut buffer = std::mem::take(&mut self.pending);
        buffer.drain(..self.consumed_offset);
        self.consumed_offset = 0;
        self.counted_offset = 0;
        let filled = buffer.len();
        buffer.resize(filled + max_bytes, 0);
        let count = self.read_into(&mut buffer[filled..])?;
        buffer.truncate(filled + count);
        self.pending = buffer;
        Ok(())
    }

    fn skip_rest_of_line(&mut self) -> io::Result<()> {
        let mut skipped = 0;
        while skipped < MAX_SKIP_BYTES {
            if self.get_unread_bytes().is_empty() {
                self.read_more(BLOCK_SIZE)?;
            }
            let length = self.get_unread_bytes().len();
            let end = memchr::memchr2(b'\n', b'\r', self.get_unread_bytes());
            self.consumed_offset += end.unwrap_or(length);
            if end.is_some() || length == 0 {
                return Ok(());
            }
            skipped += length as u64;
        }
        Err(io::Error::other(format!(
            "line {} has no terminator within 4 GiB, so the remaining input is not read",
            self.line
        )))
    }
}

/// Returns the prefix of `head` that further input cannot change.
pub fn get_complete_lines(head: &[u8], is_final: bool) -> &[u8] {
    if is_final {
        head
    } else {
        &head[..find_last_line_end(head).unwrap_or(0)]
    }
}

fn grow_buffer(buffer: &mut Vec<u8>, min_length: usize) {
    buffer.resize(buffer.len().max(min_length), 0);
}

pub fn find_last_line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', b'\r', bytes).map(|index| index + 1)
}

fn count_line_ends(bytes: &[u8]) -> usize {
    let lone_carriage_returns =
        memchr::memchr_iter(b'\r', bytes).filter(|&index| bytes.get(index + 1) != Some(&b'\n'));
    memchr::memchr_iter(b'\n', bytes).count() + lone_carriage_returns.count()
}
