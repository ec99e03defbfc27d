//! Bytes that stay in the input until someone asks for them.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use bytes::Bytes;

/// Blobs up to this size are compared by content. Comparing larger ones would read the weights.
const COMPARED_BYTES: usize = 1024;
const CHUNK_BYTES: usize = 1 << 16;

/// A run of bytes, which may be a view of a mapped file, of its hexadecimal text, or of numbers packed in it.
#[derive(Clone, Debug)]
pub struct Blob {
    stored: Bytes,
    coding: Coding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Coding {
    Plain,
    Hex,
    Packed { width: u8, count: usize },
}

impl Blob {
    /// The bytes themselves.
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self { stored: bytes.into(), coding: Coding::Plain }
    }

    /// The bytes that `digits` spell. The caller has checked that they are pairs of hexadecimal digits.
    pub fn from_hex(digits: Bytes) -> Self {
        Self { stored: digits, coding: Coding::Hex }.plain_if_small()
    }

    /// A byte for each of the `count` numbers of `width` bits, from 1 to 8, that `packed` holds from its lowest bit.
    /// The caller has checked that it is long enough.
    pub fn from_packed(packed: Bytes, width: u8, count: usize) -> Self {
        Self { stored: packed, coding: Coding::Packed { width, count } }.plain_if_small()
    }

    fn plain_if_small(self) -> Self {
        if self.is_small() { Self::new(self.read(0, self.len()).into_owned()) } else { self }
    }

    /// The number of bytes.
    pub fn len(&self) -> usize {
        match self.coding {
            Coding::Plain => self.stored.len(),
            Coding::Hex => self.stored.len() / 2,
            Coding::Packed { count, .. } => count,
        }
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
        match self.coding {
            Coding::Plain => return Cow::Borrowed(&self.stored[start..end]),
            Coding::Packed { width, .. } => return (start..end).map(|index| self.unpack(index, width)).collect(),
            Coding::Hex => {}
        }
        let nibble = |digit: u8| (digit & 0xF) + 9 * (digit >> 6);
        self.stored[2 * start..2 * end].chunks_exact(2).map(|pair| nibble(pair[0]) << 4 | nibble(pair[1])).collect()
    }

    fn unpack(&self, index: usize, width: u8) -> u8 {
        let bit = index * usize::from(width);
        let pair = [bit / 8, bit / 8 + 1].map(|at| self.stored.get(at).copied().unwrap_or(0));
        (u16::from_le_bytes(pair) >> (bit % 8) & ((1 << width) - 1)) as u8
    }

    /// All the bytes, a piece at a time.
    pub fn chunks(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        (0..self.len()).step_by(CHUNK_BYTES).map(|start| self.read(start, CHUNK_BYTES))
    }

    fn identity(&self) -> Result<&[u8], (*const u8, usize, Coding)> {
        if self.is_small() { Ok(&self.stored) } else { Err((self.stored.as_ptr(), self.stored.len(), self.coding)) }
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
