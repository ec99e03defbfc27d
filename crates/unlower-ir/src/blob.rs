//! Bytes that stay in the input until someone asks for them.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use bytes::Bytes;

/// Blobs up to this size are compared by content. Comparing larger ones would read the weights.
const COMPARED_BYTES: usize = 1024;
const CHUNK_BYTES: usize = 1 << 16;

/// A run of bytes, which may be a view of a mapped file or of its hexadecimal text.
#[derive(Clone, Debug)]
pub struct Blob {
    stored: Bytes,
    is_hex: bool,
}

impl Blob {
    /// The bytes themselves.
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self { stored: bytes.into(), is_hex: false }
    }

    /// The bytes that `digits` spell. The caller has checked that they are pairs of hexadecimal digits.
    pub fn from_hex(digits: Bytes) -> Self {
        let blob = Self { stored: digits, is_hex: true };
        if blob.len() <= COMPARED_BYTES { Self::new(blob.read(0, blob.len()).into_owned()) } else { blob }
    }

    /// The number of bytes.
    pub fn len(&self) -> usize {
        self.stored.len() >> usize::from(self.is_hex)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.stored.is_empty()
    }

    /// Whether reading all of it costs next to nothing.
    pub fn is_small(&self) -> bool {
        self.len() <= COMPARED_BYTES
    }

    /// The `count` bytes from `start`, or as many as there are.
    pub fn read(&self, start: usize, count: usize) -> Cow<'_, [u8]> {
        let end = start.saturating_add(count).min(self.len());
        let start = start.min(end);
        if !self.is_hex {
            return Cow::Borrowed(&self.stored[start..end]);
        }
        let nibble = |digit: u8| (digit & 0xF) + 9 * (digit >> 6);
        self.stored[2 * start..2 * end].chunks_exact(2).map(|pair| nibble(pair[0]) << 4 | nibble(pair[1])).collect()
    }

    /// All the bytes, a piece at a time.
    pub fn chunks(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        (0..self.len()).step_by(CHUNK_BYTES).map(|start| self.read(start, CHUNK_BYTES))
    }

    fn identity(&self) -> Result<&[u8], (*const u8, usize)> {
        if self.is_small() { Ok(&self.stored) } else { Err((self.stored.as_ptr(), self.stored.len())) }
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Blob {}

impl Hash for Blob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
