//! Short byte strings that can be copied or loaded into SIMD vectors without branching on their
//! length.

/// Number of readable bytes after a fully padded text.
pub const PADDING_BYTES: usize = 128;

/// A text together with the bytes that follow it in its buffer.
#[derive(Clone, Copy, Debug)]
pub struct Padded<'a> {
    bytes: &'a [u8],
    length: usize,
}

impl<'a> Padded<'a> {
    /// The text is the first `length` bytes of `bytes`, and the rest is padding.
    #[inline(always)]
    pub fn new(bytes: &'a [u8], length: usize) -> Self {
        Self { bytes, length }
    }

    /// Uses the rest of `buffer` as padding if `text` is a subslice of it. Otherwise there is no
    /// padding.
    #[inline(always)]
    pub fn from_subslice(buffer: &'a [u8], text: &'a [u8]) -> Self {
        let start = text.as_ptr().addr().wrapping_sub(buffer.as_ptr().addr());
        let bytes = buffer
            .get(start..)
            .filter(|bytes| bytes.len() >= text.len());
        Self::new(bytes.unwrap_or(text), text.len())
    }

    #[inline(always)]
    pub fn as_bytes(self) -> &'a [u8] {
        &self.bytes[..self.length]
    }

    #[inline(always)]
    pub fn as_padded_bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// For a `prefix` of 16 to 32 bytes, like most origins, compares two overlapping chunks instead
    /// of calling `memcmp`.
    #[inline(always)]
    pub fn starts_with(self, prefix: &[u8]) -> bool {
        const CHUNK_BYTES: usize = 16;
        let Some(start) = self.as_bytes().get(..prefix.len()) else {
            return false;
        };
        if (CHUNK_BYTES..=2 * CHUNK_BYTES).contains(&prefix.len()) {
            start.first_chunk::<CHUNK_BYTES>() == prefix.first_chunk()
                && start.last_chunk::<CHUNK_BYTES>() == prefix.last_chunk()
        } else {
            start == prefix
        }
    }

    /// Returns `None` if the text is longer than `CAPACITY`, or the padding too short.
    #[inline(always)]
    pub fn to_chunk<const CAPACITY: usize>(self) -> Option<Chunk<'a, CAPACITY>> {
        let bytes = self
            .bytes
            .first_chunk()
            .filter(|_| self.length <= CAPACITY)?;
        Some(Chunk {
            bytes,
            length: self.length,
        })
    }
}

/// A text at the start of an array. It is appended by copying the whole array and truncating the
/// excess, because `memcpy` branches on the length, which is unpredictable for URLs.
#[derive(Clone, Copy)]
pub struct Chunk<'a, const CAPACITY: usize> {
    bytes: &'a [u8; CAPACITY],
    length: usize,
}

impl<'a, const CAPACITY: usize> Chunk<'a, CAPACITY> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8; CAPACITY], length: usize) -> Self {
        Self { bytes, length }
    }
}

impl<'a> From<&'a [u8]> for Padded<'a> {
    /// Without any padding.
    #[inline(always)]
    fn from(text: &'a [u8]) -> Self {
        Self::new(text, text.len())
    }
}

/// Text that is rendered once and appended often. Stored inline with padding if it has at most
/// `CAPACITY` bytes.
#[derive(Clone)]
pub enum InlineBytes<const CAPACITY: usize> {
    Inline { bytes: [u8; CAPACITY], length: u8 },
    Heap(Box<[u8]>),
}

impl<const CAPACITY: usize> InlineBytes<CAPACITY> {
    pub fn new(text: impl Into<Vec<u8>>) -> Self {
        let text = text.into();
        let mut bytes = [0; CAPACITY];
        match (bytes.get_mut(..text.len()), u8::try_from(text.len())) {
            (Some(start), Ok(length)) => {
                start.copy_from_slice(&text);
                Self::Inline { bytes, length }
            }
            _ => Self::Heap(text.into()),
        }
    }

    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Inline { bytes, length } => &bytes[..usize::from(*length)],
            Self::Heap(text) => text,
        }
    }

    #[inline(always)]
    pub fn to_chunk(&self) -> Option<Chunk<'_, CAPACITY>> {
        match self {
            Self::Inline { bytes, length } => Padded::new(bytes, usize::from(*length)).to_chunk(),
            Self::Heap(_) => None,
        }
    }
}

/// A destination for padded text.
pub trait Append {
    fn append_chunk<const CAPACITY: usize>(&mut self, chunk: Chunk<'_, CAPACITY>);
    /// Must precede each sequence of chunks, whose capacities must sum to at most [`MAX_ROW_BYTES`].
    fn begin_row(&mut self) {}
    /// Flushes any staged bytes and returns the underlying vector, for appending unpadded text.
    fn flush_to_vec(&mut self) -> &mut Vec<u8>;
}

impl Append for Vec<u8> {
    #[inline(always)]
    fn append_chunk<const CAPACITY: usize>(&mut self, chunk: Chunk<'_, CAPACITY>) {
        let end = self.len() + chunk.length;
        self.extend_from_slice(chunk.bytes);
        self.truncate(end);
    }

    #[inline(always)]
    fn flush_to_vec(&mut self) -> &mut Vec<u8> {
        self
    }
}

const MAX_ROW_BYTES: usize = 512;

pub type StagingBuffer = [u8; 4096];

/// Stages output in a buffer that stays in the L1 cache, with its length in a register. Call
/// [`Append::flush_to_vec`] to move it to `out`.
pub struct StagedWriter<'a> {
    buffer: &'a mut StagingBuffer,
    length: usize,
    out: &'a mut Vec<u8>,
}

impl<'a> StagedWriter<'a> {
    #[inline(always)]
    pub fn new(buffer: &'a mut StagingBuffer, out: &'a mut Vec<u8>) -> Self {
        Self {
            buffer,
            length: 0,
            out,
        }
    }
}

impl Append for StagedWriter<'_> {
    #[inline(always)]
    fn append_chunk<const CAPACITY: usize>(&mut self, chunk: Chunk<'_, CAPACITY>) {
        self.buffer[self.length..][..CAPACITY].copy_from_slice(chunk.bytes);
        // The minimum changes nothing, but lets the compiler omit the next bounds check.
        self.length += chunk.length.min(CAPACITY);
    }

    #[inline(always)]
    fn begin_row(&mut self) {
        if self.length > self.buffer.len() - MAX_ROW_BYTES {
            self.flush_to_vec();
        }
    }

    #[inline(always)]
    fn flush_to_vec(&mut self) -> &mut Vec<u8> {
        self.out
            .extend_from_slice(&self.buffer[..std::mem::take(&mut self.length)]);
        self.out
    }
}
