//! The parsed lines of a file.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::parse::{Line, LineKind, MAX_FILE_BYTES, parse_lines};
use super::source::count_front_matter_lines;

/// Every line that ends within [`MAX_FILE_BYTES`], in file order. Lines take twice the memory of
/// their text and verdicts do not need them, so they can be released and are then parsed again.
#[derive(Debug, Default)]
pub struct LineTable {
    body: Arc<[u8]>,
    front_matter_line_count: usize,
    lines: OnceLock<Vec<Line>>,
}

impl LineTable {
    /// In a local file, the lines of YAML front matter are [`LineKind::Blank`].
    pub(super) fn new(body: Arc<[u8]>, is_local: bool) -> Self {
        let mut lines = parse_obeyed_lines(&body);
        let front_matter_line_count = if is_local {
            count_front_matter_lines(&body, &lines)
        } else {
            0
        };
        mark_as_blank(&mut lines[..front_matter_line_count]);
        Self {
            body,
            front_matter_line_count,
            lines: lines.into(),
        }
    }

    pub fn has_front_matter(&self) -> bool {
        self.front_matter_line_count > 0
    }

    pub fn release_memory(&mut self) {
        self.lines.take();
    }
}

impl Deref for LineTable {
    type Target = [Line];

    #[inline]
    fn deref(&self) -> &[Line] {
        self.lines.get_or_init(|| {
            let mut lines = parse_obeyed_lines(&self.body);
            mark_as_blank(&mut lines[..self.front_matter_line_count]);
            lines
        })
    }
}

fn parse_obeyed_lines(body: &[u8]) -> Vec<Line> {
    // Exact unless lines end in a lone CR.
    let line_feeds = memchr::memchr_iter(b'\n', &body[..body.len().min(MAX_FILE_BYTES)]);
    let mut lines = Vec::with_capacity(line_feeds.count() + 1);
    for line in parse_lines(body, None) {
        if line.span.end > MAX_FILE_BYTES {
            break;
        }
        lines.push(line);
    }
    lines
}

fn mark_as_blank(lines: &mut [Line]) {
    for line in lines {
        line.kind = LineKind::Blank;
    }
}
