//! Protobuf's wire format: a message is a run of numbered fields.

use std::ops::Range;

use crate::{Error, Result};

const LARGEST_FIELD_NUMBER: u64 = (1 << 29) - 1;

/// The fields of a message, in the file's order. After an error there are no more.
#[derive(Clone, Copy, Debug, Default)]
pub struct Message<'a> {
    /// The file up to the message's end, so that offsets are the file's.
    file: &'a [u8],
    at: usize,
}

/// One field of a message. Its methods fail if it is stored as another kind of value than they read.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// Its number in the schema.
    pub number: u32,
    /// Where its tag is in the file.
    pub offset: usize,
    wire: Wire,
    /// The value's bytes, after any length.
    contents: Message<'a>,
    varint: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wire {
    Varint,
    Fixed64,
    Delimited,
    Fixed32,
}

impl<'a> Message<'a> {
    /// The message that is all of `file`.
    pub fn new(file: &'a [u8]) -> Self {
        Self { file, at: 0 }
    }

    /// Where the fields that are left stand in the file.
    pub fn range(&self) -> Range<usize> {
        self.at..self.file.len()
    }

    /// The bytes of the fields that are left.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        &self.file[self.at..]
    }

    /// The fields with this number.
    pub fn all(self, number: u32) -> impl Iterator<Item = Result<Field<'a>>> {
        self.filter(move |field| field.as_ref().map_or(true, |field| field.number == number))
    }

    /// The last field with this number, which is the one that counts if it is not repeated.
    pub fn get(self, number: u32) -> Result<Option<Field<'a>>> {
        self.all(number).last().transpose()
    }

    /// Nearly every tag and length is one or two bytes.
    #[inline(always)]
    fn varint(&mut self) -> Result<u64> {
        let (value, length) = match *self.bytes() {
            [only @ ..0x80, ..] => (only.into(), 1),
            [low, high @ ..0x80, ..] => (u64::from(low & 0x7F) | u64::from(high) << 7, 2),
            _ => return self.long_varint(),
        };
        self.at += length;
        Ok(value)
    }

    #[inline]
    fn long_varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for (index, &byte) in self.bytes().iter().take(10).enumerate() {
            value |= u64::from(byte & 0x7F) << (7 * index);
            if byte < 0x80 {
                self.at += index + 1;
                return Ok(value);
            }
        }
        Err(Error::new(self.at, "a protobuf number does not end"))
    }

    #[inline(always)]
    fn field(&mut self) -> Result<Field<'a>> {
        let (offset, tag) = (self.at, self.varint()?);
        let (wire, varint, length) = match (tag >> 3, tag & 7) {
            (1..=LARGEST_FIELD_NUMBER, 0) => (Wire::Varint, self.varint()?, 0),
            (1..=LARGEST_FIELD_NUMBER, 1) => (Wire::Fixed64, 0, 8),
            (1..=LARGEST_FIELD_NUMBER, 2) => (Wire::Delimited, 0, self.varint()?),
            (1..=LARGEST_FIELD_NUMBER, 5) => (Wire::Fixed32, 0, 4),
            _ => return Err(Error::new(offset, "this is not the start of a protobuf field")),
        };
        let (number, left) = ((tag >> 3) as u32, self.bytes().len());
        if length > left as u64 {
            return Err(too_long(offset, number, length, left));
        }
        let contents = Self { file: &self.file[..self.at + length as usize], at: self.at };
        self.at = contents.file.len();
        Ok(Field { number, offset, wire, contents, varint })
    }
}

#[cold]
fn too_long(offset: usize, number: u32, length: u64, left: usize) -> Error {
    Error::new(offset, format!("protobuf field {number} has {length} bytes, and {left} are left"))
}

impl<'a> Iterator for Message<'a> {
    type Item = Result<Field<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.at >= self.file.len() {
            return None;
        }
        let field = self.field();
        if field.is_err() {
            self.at = self.file.len();
        }
        Some(field)
    }
}

impl<'a> Field<'a> {
    #[inline]
    fn expect(&self, wire: Wire) -> Result<()> {
        if self.wire == wire { Ok(()) } else { Err(self.error("holds another kind of value than its schema says")) }
    }

    /// An error about this field: "protobuf field 3 `what`".
    #[cold]
    pub fn error(&self, what: &str) -> Error {
        Error::new(self.offset, format!("protobuf field {} {what}", self.number))
    }

    /// An integer or an enum. Cast it for a `uint64`.
    #[inline]
    pub fn integer(&self) -> Result<i64> {
        self.expect(Wire::Varint).map(|()| self.varint.cast_signed())
    }

    /// A `bool`.
    #[inline]
    pub fn boolean(&self) -> Result<bool> {
        self.integer().map(|value| value != 0)
    }

    /// A `float`.
    pub fn float(&self) -> Result<f32> {
        self.expect(Wire::Fixed32).map(|()| f32::from_le_bytes(self.contents.bytes().try_into().unwrap_or_default()))
    }

    /// A `double`.
    pub fn double(&self) -> Result<f64> {
        self.expect(Wire::Fixed64).map(|()| f64::from_le_bytes(self.contents.bytes().try_into().unwrap_or_default()))
    }

    /// A message. Its range is also that of a `string` or of `bytes`.
    #[inline]
    pub fn message(&self) -> Result<Message<'a>> {
        self.expect(Wire::Delimited).map(|()| self.contents)
    }

    /// A `string` or `bytes`.
    #[inline]
    pub fn bytes(&self) -> Result<&'a [u8]> {
        self.message().map(|contents| contents.bytes())
    }

    /// Calls `each` with this part of a repeated integer field, which may be packed or not.
    #[inline]
    pub fn each_integer(&self, mut each: impl FnMut(i64)) -> Result<()> {
        if self.wire == Wire::Varint {
            return self.integer().map(each);
        }
        let mut packed = self.message()?;
        while !packed.bytes().is_empty() {
            each(packed.varint()?.cast_signed());
        }
        Ok(())
    }

    /// Where the little-endian bytes are of this part of a repeated `float` (`width` 4) or `double` (8) field.
    pub fn fixed_range(&self, width: usize) -> Result<Range<usize>> {
        let single = if width == 4 { Wire::Fixed32 } else { Wire::Fixed64 };
        let range = self.expect(single).or_else(|_| self.expect(Wire::Delimited)).map(|()| self.contents.range())?;
        if range.len() % width == 0 { Ok(range) } else { Err(self.error("ends inside a number")) }
    }
}
