//! The table of attributes and types, and the decoding of each entry on first use.

use std::ops::Range;

use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, Attribute, TypeId};

use super::Reader;
use super::container::{Container, SectionId};
use super::cursor::Cursor;
use super::offsets::Offsets;
use crate::dialects::Spelled;
use crate::{limits, text};

/// A decoder's answer: `None` for an encoding that it does not know.
pub(super) type Decoded<T> = Result<Option<T>>;

/// What each item of a table has become, as an index. It starts as zeros, so the parts that stay unused take no memory.
pub(super) struct Memo(Vec<u32>);

impl Memo {
    pub fn new(length: usize) -> Self {
        Self(vec![0; length])
    }

    #[inline]
    pub fn get(&self, item: usize) -> Option<usize> {
        (self.0[item] as usize).checked_sub(1)
    }

    #[inline]
    pub fn set(&mut self, item: usize, index: usize) {
        self.0[item] = index as u32 + 1;
    }
}

const IS_BINARY: u64 = 1;
const IS_BUILTIN: u64 = 2;
const FLAG_BITS: u32 = 2;

pub(super) struct Entries {
    /// Where each entry starts, shifted left to make room for flags; then the end. Attributes come before types.
    starts: Offsets,
    /// The first entry of each run of one dialect, and that dialect.
    groups: Vec<(usize, usize)>,
    attributes: Memo,
    pub locations: Memo,
    types: Vec<Option<TypeId>>,
    distinct_count: u32,
}

impl Entries {
    pub fn read(container: &Container<'_>) -> Result<Self> {
        let (mut offsets, mut data) =
            (container.required(SectionId::EntryOffsets)?, container.required(SectionId::Entries)?);
        let (attributes, types) = (offsets.count("attributes")?, offsets.count("types")?);
        let (mut starts, mut groups) = (Offsets::with_capacity(attributes + types + 1), Vec::new());
        while starts.len() < attributes + types {
            let dialect = offsets.index(container.dialects.len(), "dialect")?;
            let flags = if container.dialects[dialect].name == b"builtin" { IS_BUILTIN } else { 0 };
            groups.push((starts.len(), dialect));
            for _ in 0..offsets.count("attributes and types")? {
                let (length, is_binary) = offsets.flagged()?;
                starts.push((data.take(length)?.offset() as u64) << FLAG_BITS | flags | u64::from(is_binary));
            }
        }
        offsets.expect_done("the offsets of attributes and types")?;
        starts.push((data.offset() as u64) << FLAG_BITS);
        Ok(Self {
            starts,
            groups,
            attributes: Memo::new(attributes),
            locations: Memo::new(attributes),
            types: vec![None; types],
            distinct_count: 0,
        })
    }

    #[inline]
    fn range(&self, index: usize) -> Range<usize> {
        (self.starts.get(index) >> FLAG_BITS) as usize..(self.starts.get(index + 1) >> FLAG_BITS) as usize
    }

    /// Where an entry is, if it is a builtin one in binary.
    #[inline(always)]
    pub fn binary_builtin(&self, index: usize) -> Option<Range<usize>> {
        (!self.starts.get(index) & (IS_BINARY | IS_BUILTIN) == 0).then(|| self.range(index))
    }

    pub fn next_distinct_id(&mut self) -> u32 {
        self.distinct_count += 1;
        self.distinct_count - 1
    }

    #[inline]
    pub fn attribute_count(&self) -> usize {
        self.attributes.0.len()
    }
}

pub(super) struct Entry<'a> {
    pub cursor: Cursor<'a>,
    pub dialect: &'a [u8],
    pub is_binary: bool,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn entry(&self, index: usize) -> Entry<'a> {
        let Entries { starts, groups, .. } = &self.entries;
        let (_, dialect) = groups[groups.partition_point(|&(first, _)| first <= index) - 1];
        Entry {
            cursor: Cursor::new(self.container.file, self.entries.range(index)),
            dialect: self.container.dialects[dialect].name,
            is_binary: starts.get(index) & IS_BINARY != 0,
        }
    }

    /// Runs a decoder one level deeper. An entry that contains itself ends at the limit.
    #[inline(always)]
    pub(super) fn nested<T>(&mut self, offset: usize, decode: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        limits::ATTRIBUTE_DEPTH.check(self.depth, offset)?;
        let decoded = decode(self).map_err(Error::into_final);
        self.depth -= 1;
        decoded
    }

    pub(super) fn attribute(&mut self, cursor: &mut Cursor<'_>) -> Result<AttrId> {
        let index = cursor.index(self.entries.attribute_count(), "attribute")?;
        self.attribute_at(index)
    }

    pub(super) fn attributes(&mut self, cursor: &mut Cursor<'_>) -> Result<Vec<AttrId>> {
        cursor.list(|cursor| self.attribute(cursor))
    }

    pub(super) fn optional_attribute(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<AttrId>> {
        let (index, true) = cursor.flagged()? else { return Ok(None) };
        self.attribute_at(cursor.checked_index(index, self.entries.attribute_count(), "attribute")?).map(Some)
    }

    pub(super) fn attribute_at(&mut self, index: usize) -> Result<AttrId> {
        if let Some(known) = self.entries.attributes.get(index) {
            return Ok(AttrId::new(known));
        }
        let entry = self.entry(index);
        let offset = entry.cursor.offset();
        let attribute = self.nested(offset, |reader| reader.decode_attribute(index, entry))?;
        limits::ATTRIBUTE_DEPTH.check(self.ir.context.attribute_extent(attribute).depth.into(), offset)?;
        self.entries.attributes.set(index, attribute.index());
        Ok(attribute)
    }

    #[inline(always)]
    pub(super) fn ty(&mut self, cursor: &mut Cursor<'_>) -> Result<TypeId> {
        let index = cursor.varint()?;
        self.type_at(cursor, index)
    }

    pub(super) fn types(&mut self, cursor: &mut Cursor<'_>) -> Result<Box<[TypeId]>> {
        cursor.list(|cursor| self.ty(cursor)).map(Vec::into_boxed_slice)
    }

    #[inline]
    pub(super) fn type_at(&mut self, cursor: &Cursor<'_>, index: u64) -> Result<TypeId> {
        let index = cursor.checked_index(index, self.entries.types.len(), "type")?;
        self.entries.types[index].map_or_else(|| self.first_use_of_type(index), Ok)
    }

    #[inline(never)]
    fn first_use_of_type(&mut self, index: usize) -> Result<TypeId> {
        let entry = self.entry(self.entries.attribute_count() + index);
        let offset = entry.cursor.offset();
        let ty = self.nested(offset, |reader| reader.decode_type(entry))?;
        limits::ATTRIBUTE_DEPTH.check(self.ir.context.type_extent(ty).depth.into(), offset)?;
        self.entries.types[index] = Some(ty);
        Ok(ty)
    }

    fn decode_attribute(&mut self, index: usize, entry: Entry<'a>) -> Result<AttrId> {
        if !entry.is_binary {
            return self.decode_text(&entry, text::attribute_in_bytecode, Spelled::into_attribute);
        }
        let decoded = self.decode_binary(entry, "attribute", |reader, dialect, code, cursor| match dialect {
            b"builtin" => reader.builtin_attribute(index, code, cursor),
            b"vhlo" => reader.vhlo_attribute(code, cursor),
            b"stablehlo" => reader.hlo_attribute("stablehlo", code, cursor),
            b"mhlo" => reader.hlo_attribute("mhlo", code, cursor),
            b"chlo" => reader.hlo_attribute("chlo", code, cursor),
            b"sdy" => reader.sdy_attribute(code, cursor),
            b"llvm" => reader.llvm_attribute(code, cursor),
            _ => Ok(None),
        })?;
        Ok(decoded.unwrap_or_else(|| self.ir.context.attribute(Attribute::Unknown { id: index as u32 })))
    }

    fn decode_type(&mut self, entry: Entry<'a>) -> Result<TypeId> {
        if !entry.is_binary {
            return self.decode_text(&entry, text::type_in_bytecode, Spelled::into_type);
        }
        let decoded = self.decode_binary(entry, "type", |reader, dialect, code, cursor| match dialect {
            b"builtin" => reader.builtin_type(code, cursor),
            b"vhlo" => reader.vhlo_type(code, cursor),
            b"stablehlo" | b"mhlo" => reader.hlo_type(dialect, code, cursor),
            b"quant" => reader.quant_type(code, cursor),
            _ => Ok(None),
        })?;
        Ok(decoded.unwrap_or(TypeId::UNKNOWN))
    }

    /// An entry that is stored as text. Syntax that we cannot parse is kept as it is.
    fn decode_text<T>(
        &mut self,
        entry: &Entry<'a>,
        parse: fn(&mut unlower_ir::Builder, &bytes::Bytes) -> Result<T>,
        keep: fn(Spelled, &mut unlower_ir::Context, Option<T>) -> T,
    ) -> Result<T> {
        let [spelling @ .., 0] = entry.cursor.rest() else {
            return Err(entry.cursor.error("the text of an attribute or type has no end"));
        };
        parse(&mut self.ir, &self.file.slice_ref(spelling)).or_else(|error| {
            if error.is_final() {
                return Err(Error::new(entry.cursor.offset() + error.offset(), error.to_string()));
            }
            self.notes.add(format!("`{}` was not understood ({error}), and is kept as text", excerpt(spelling)));
            Ok(keep(Spelled::new(spelling), &mut self.ir.context, None))
        })
    }

    fn decode_binary<T>(
        &mut self,
        Entry { mut cursor, dialect, .. }: Entry<'a>,
        what: &str,
        decode: impl FnOnce(&mut Self, &[u8], u64, &mut Cursor<'a>) -> Decoded<T>,
    ) -> Decoded<T> {
        let code = cursor.clone().varint().unwrap_or(0);
        let decoded = cursor.varint().and_then(|code| decode(self, dialect, code, &mut cursor));
        let decoded = decoded
            .and_then(|item| item.map(|item| cursor.expect_done("an attribute or type").map(|()| item)).transpose());
        // Only these two promise never to change an encoding. Elsewhere a misfit may be another version's.
        let is_stable = matches!(dialect, b"builtin" | b"vhlo");
        match decoded {
            Err(error) if is_stable || error.is_final() => Err(error),
            Ok(Some(item)) => Ok(Some(item)),
            Ok(None) | Err(_) => {
                let dialect = excerpt(dialect);
                self.notes
                    .add(format!("A binary {what} of the dialect `{dialect}`, with code {code}, could not be decoded"));
                Ok(None)
            }
        }
    }
}
