//! The primitives of the bytecode encoding.

use std::ops::Range;

use unlower_decode::{Error, Result};

/// A part of the file that is read from front to back. Positions are offsets in the whole file.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    /// The file, up to the part's end.
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(file: &'a [u8], part: Range<usize>) -> Self {
        Self { bytes: &file[..part.end], at: part.start }
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.at
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.at..self.bytes.len()
    }

    #[inline]
    pub fn remaining(&self) -> usize {
        self.bytes.len() - self.at
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.remaining() == 0
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.at, message.into())
    }

    #[cold]
    fn too_short(&self, wanted: u64) -> Error {
        self.error(format!(
            "the data is cut short: {wanted} more bytes are needed here, and {} are left",
            self.remaining()
        ))
    }

    #[inline]
    pub fn expect_done(&self, what: &str) -> Result<()> {
        if self.is_done() { Ok(()) } else { Err(self.left_over(what)) }
    }

    #[cold]
    fn left_over(&self, what: &str) -> Error {
        self.error(format!("{} bytes are left over after {what}", self.remaining()))
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8> {
        let byte = *self.bytes.get(self.at).ok_or_else(|| self.too_short(1))?;
        self.at += 1;
        Ok(byte)
    }

    /// The next `length` bytes, as a part of their own.
    #[inline(always)]
    pub fn take(&mut self, length: u64) -> Result<Self> {
        if length > self.remaining() as u64 {
            return Err(self.too_short(length));
        }
        let start = self.at;
        self.at += length as usize;
        Ok(Self::new(self.bytes, start..self.at))
    }

    /// Bytes with their length in front.
    pub fn blob(&mut self) -> Result<Self> {
        let length = self.varint()?;
        self.take(length)
    }

    /// The first byte's trailing zeros say how many more bytes there are.
    #[inline(always)]
    pub fn varint(&mut self) -> Result<u64> {
        let (value, length) = match *self.rest() {
            [a, ..] if a & 1 != 0 => (u32::from(a), 1),
            [a, b, ..] if a & 2 != 0 => (u32::from_le_bytes([a, b, 0, 0]), 2),
            [a, b, c, ..] if a & 4 != 0 => (u32::from_le_bytes([a, b, c, 0]), 3),
            [a, b, c, d, ..] if a & 8 != 0 => (u32::from_le_bytes([a, b, c, d]), 4),
            _ => return self.varint_by_bytes(),
        };
        self.at += length;
        Ok((value >> length).into())
    }

    #[cold]
    fn varint_by_bytes(&mut self) -> Result<u64> {
        let first = self.byte()?;
        let more = first.trailing_zeros();
        let high = self.take(more.into())?.rest().iter().rev().fold(0u64, |value, &byte| value << 8 | u64::from(byte));
        Ok(if first == 0 { high } else { high << (7 - more) | u64::from(first) >> (more + 1) })
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        self.varint().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// A number with a flag in its lowest bit.
    #[inline(always)]
    pub fn flagged(&mut self) -> Result<(u64, bool)> {
        self.varint().map(|value| (value >> 1, value & 1 == 1))
    }

    /// A line, a column or another number that MLIR keeps in 32 bits.
    #[inline(always)]
    pub fn small(&mut self) -> Result<u32> {
        self.varint().map(|value| value as u32)
    }

    /// How many items follow. Each takes at least a byte, which bounds what is allocated for them.
    #[inline(always)]
    pub fn count(&mut self, what: &str) -> Result<usize> {
        let count = self.varint()?;
        self.checked_count(count, what)
    }

    #[inline]
    pub fn checked_count(&self, count: u64, what: &str) -> Result<usize> {
        if count > self.remaining() as u64 {
            return Err(self.too_many(count, what));
        }
        Ok(count as usize)
    }

    #[cold]
    fn too_many(&self, count: u64, what: &str) -> Error {
        self.error(format!("{count} {what} cannot fit in the {} bytes that are left", self.remaining()))
    }

    /// An index into a table of `length` entries.
    #[inline(always)]
    pub fn index(&mut self, length: usize, what: &str) -> Result<usize> {
        let index = self.varint()?;
        self.checked_index(index, length, what)
    }

    #[inline]
    pub fn checked_index(&self, index: u64, length: usize, what: &str) -> Result<usize> {
        if index < length as u64 { Ok(index as usize) } else { Err(self.out_of_range(index, length, what)) }
    }

    #[cold]
    fn out_of_range(&self, index: u64, length: usize, what: &str) -> Error {
        self.error(format!("{what} {index} does not exist: there are only {length}"))
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.count("list items")?).map(|_| item(self)).collect()
    }

    /// Skips the padding that aligns what follows in the file. The padding is not read: it may precede weights.
    pub fn align(&mut self, alignment: u64) -> Result<()> {
        if !alignment.is_power_of_two() {
            return Err(self.error(format!("alignment {alignment} is not a power of two")));
        }
        self.take((self.at as u64).wrapping_neg() & (alignment - 1)).map(drop)
    }

    /// A section's id and contents.
    #[inline]
    pub fn section(&mut self) -> Result<(u8, Self)> {
        const IS_ALIGNED: u8 = 0x80;
        let (id, length) = (self.byte()?, self.varint()?);
        if id & IS_ALIGNED != 0 {
            let alignment = self.varint()?;
            self.align(alignment)?;
        }
        Ok((id & !IS_ALIGNED, self.take(length)?))
    }
}
