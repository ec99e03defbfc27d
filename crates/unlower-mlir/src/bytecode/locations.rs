//! Locations. The file keeps them among its attributes; the IR keeps them apart, since they are most of a file.

use unlower_decode::Result;
use unlower_ir::{Attribute, Label, LocId, Location, Position, Span};

use super::Reader;
use super::builtin_attributes::STRING;
use super::cursor::Cursor;
use crate::limits;

const CALL_SITE: u64 = 10;
const POINT: u64 = 11;
const FUSED: u64 = 12;
const FUSED_WITH_METADATA: u64 = 13;
const NAME: u64 = 14;
const UNKNOWN: u64 = 15;
const RANGE: u64 = 22;

pub(super) fn is_location(code: u64) -> bool {
    matches!(code, CALL_SITE..=UNKNOWN | RANGE)
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn location(&mut self, cursor: &mut Cursor<'_>) -> Result<LocId> {
        let index = cursor.index(self.entries.attribute_count(), "location")?;
        self.location_at(index)
    }

    #[inline]
    pub(super) fn location_at(&mut self, index: usize) -> Result<LocId> {
        self.entries.locations.get(index).map(LocId::new).map_or_else(|| self.first_use_of_location(index), Ok)
    }

    /// At the code of a builtin attribute that is stored in binary; empty for any other.
    #[inline(always)]
    fn builtin_entry(&self, index: usize) -> Cursor<'a> {
        Cursor::new(self.container.file, self.entries.binary_builtin(index).unwrap_or(0..0))
    }

    pub(super) fn is_location_at(&self, index: usize) -> bool {
        self.builtin_entry(index).varint().is_ok_and(is_location)
    }

    #[inline(never)]
    fn first_use_of_location(&mut self, index: usize) -> Result<LocId> {
        let mut cursor = self.builtin_entry(index);
        let code = if cursor.is_done() { 0 } else { cursor.varint()? };
        let location = if is_location(code) {
            let location = self.nested(cursor.offset(), |reader| reader.decode_location(code, &mut cursor))?;
            cursor.expect_done("a location")?;
            limits::ATTRIBUTE_DEPTH.check(self.ir.context.location_depth(location).into(), cursor.offset())?;
            location
        } else {
            self.unusual_location(index)?
        };
        self.entries.locations.set(index, location.index());
        Ok(location)
    }

    /// One that is stored as text, or is a dialect's own.
    fn unusual_location(&mut self, index: usize) -> Result<LocId> {
        let attribute = self.attribute_at(index)?;
        match self.ir.context[attribute] {
            Attribute::Location(location) => Ok(location),
            Attribute::Dialect { .. } | Attribute::Unknown { .. } => Ok(self.ir.context.fused(&[], Some(attribute))),
            _ => Err(self.entry(index).cursor.error("an attribute that is not a location is used as one")),
        }
    }

    #[inline(always)]
    fn decode_location(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Result<LocId> {
        if code != NAME {
            return self.decode_unnamed_location(code, cursor);
        }
        let (name, child) = (self.label(cursor)?, self.location(cursor)?);
        Ok(self.ir.context.location(Location::Name { name, child }))
    }

    /// Frames are shared, so these are far fewer than names.
    #[inline(never)]
    fn decode_unnamed_location(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Result<LocId> {
        let location = match code {
            CALL_SITE => Location::CallSite { callee: self.location(cursor)?, caller: self.location(cursor)? },
            POINT | RANGE => {
                let file = self.name(cursor)?;
                let numbers =
                    if code == POINT { vec![cursor.small()?, cursor.small()?] } else { cursor.list(Cursor::small)? };
                let (line, column, end_line, end_column) = match numbers[..] {
                    [] => (0, 0, 0, 0),
                    [line] => (line, 0, line, 0),
                    [line, column] => (line, column, line, column),
                    [line, column, end_column] => (line, column, line, end_column),
                    [line, column, end_line, end_column] => (line, column, end_line, end_column),
                    _ => return Err(cursor.error("a source range has more than four numbers")),
                };
                return Ok(self.ir.context.file_location(Span {
                    start: Position { file, line, column },
                    end_line,
                    end_column,
                }));
            }
            FUSED | FUSED_WITH_METADATA => {
                let parts = cursor.list(|cursor| self.location(cursor))?;
                let metadata = self.attribute_if(code == FUSED_WITH_METADATA, cursor)?;
                return Ok(self.ir.context.fused(&parts, metadata));
            }
            _ => Location::Unknown,
        };
        Ok(self.ir.context.location(location))
    }

    /// A location's name. Going straight to the string spares interning an attribute for nearly every op.
    #[inline(always)]
    fn label(&mut self, cursor: &mut Cursor<'_>) -> Result<Label> {
        let index = cursor.index(self.entries.attribute_count(), "attribute")?;
        let mut entry = self.builtin_entry(index);
        if entry.is_done() || entry.varint()? != STRING {
            return Err(cursor.error("a location's name is not a string"));
        }
        let string = entry.index(self.container.string_count(), "string")?;
        Ok(self.ir.context.label(self.container.string(string)))
    }
}
