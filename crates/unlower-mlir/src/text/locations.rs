//! Locations, and their aliases, which are usually defined after the ops that use them.

use unlower_decode::{Result, excerpt};
use unlower_ir::{LocId, Location, Position, Span};

use super::Parser;
use super::names::{Name, NameTable};
use crate::limits;

/// Stands for the location of the enclosing op until the file is read. Text gives none to what it only implies.
pub(super) const INHERITED: LocId = LocId::new(LAST_ID);
/// Ids count down from here for the aliases that ops have used before their definition.
const FIRST_DEFERRED_ID: usize = LAST_ID - 1;
const LAST_ID: usize = u32::MAX as usize - 1;

pub(super) struct LocationAliases<'s> {
    ids: NameTable<'s, LocId>,
    /// What each deferred alias turned out to be.
    deferred: Vec<Option<LocId>>,
}

impl LocationAliases<'_> {
    pub fn new(text_length: usize) -> Self {
        Self { ids: NameTable::new(text_length), deferred: Vec::new() }
    }

    #[inline]
    fn deferred_index(&self, id: LocId) -> Option<usize> {
        FIRST_DEFERRED_ID.checked_sub(id.index()).filter(|&index| index < self.deferred.len())
    }

    #[inline]
    pub fn defined(&self, name: Name<'_>) -> Option<LocId> {
        self.ids.get(name).filter(|&id| self.deferred_index(id).is_none())
    }
}

/// Turns offsets into lines and columns. It is quickest if they are asked for in order.
#[derive(Default)]
pub(super) struct LineCounter {
    counted_to: usize,
    newlines: usize,
    line_start: usize,
}

impl LineCounter {
    pub fn locate(&mut self, source: &[u8], offset: usize) -> (u32, u32) {
        if offset < self.line_start {
            // An op with regions is located after the ops in them.
            let line = self.newlines - memchr::memchr_iter(b'\n', &source[offset..self.line_start]).count();
            let column = offset - memchr::memrchr(b'\n', &source[..offset]).map_or(0, |newline| newline + 1);
            return (line as u32 + 1, column as u32 + 1);
        }
        let unseen = source.get(self.counted_to..offset).unwrap_or_default();
        if let Some(last) = memchr::memrchr(b'\n', unseen) {
            self.newlines += 1 + memchr::memchr_iter(b'\n', &unseen[..last]).count();
            self.line_start = self.counted_to + last + 1;
        }
        self.counted_to = self.counted_to.max(offset);
        (self.newlines as u32 + 1, offset.saturating_sub(self.line_start) as u32 + 1)
    }
}

impl<'s> Parser<'s, '_> {
    /// The `loc(…)` after an op or a block argument, if there is one.
    #[inline]
    pub(super) fn trailing_location(&mut self) -> Result<Option<LocId>> {
        if !self.text.eat_token("loc") {
            return Ok(None);
        }
        self.inside(b"()", |parser| {
            let name = parser.text.peek_alias();
            if parser.text.peek() != b'#' || !name.is_alias() {
                return parser.location().map(Some);
            }
            parser.text.advance(1 + name.text.len());
            let LocationAliases { ids, deferred } = &mut parser.location_aliases;
            Ok(Some(*ids.slot(name).get_or_insert_with(|| {
                deferred.push(None);
                LocId::new(FIRST_DEFERRED_ID - (deferred.len() - 1))
            })))
        })
    }

    /// `loc(…)`.
    pub(super) fn whole_location(&mut self) -> Result<LocId> {
        self.text.expect_token("loc")?;
        self.inside(b"()", Self::location)
    }

    /// Returns whether the name is new.
    pub(super) fn define_location_alias(&mut self, name: Name<'s>) -> Result<bool> {
        let location = self.whole_location()?;
        let aliases = &mut self.location_aliases;
        let Some(earlier) = aliases.ids.slot(name).replace(location) else { return Ok(true) };
        Ok(aliases.deferred_index(earlier).map(|index| aliases.deferred[index] = Some(location)).is_some())
    }

    pub(super) fn resolve_locations(&mut self) {
        let aliases = &self.location_aliases;
        self.ir.map_locations(|location, enclosing| match aliases.deferred_index(location) {
            Some(index) => aliases.deferred[index].unwrap_or(LocId::UNKNOWN),
            None if location == INHERITED => enclosing,
            None => location,
        });
        // People paste ops without the aliases at the end of the file.
        let undefined = aliases.deferred.iter().filter(|location| location.is_none()).count();
        if undefined > 0 {
            self.notes.add_times(
                "A location alias is used and never defined, so that location is unknown".to_owned(),
                undefined,
            );
        }
    }

    fn location(&mut self) -> Result<LocId> {
        let start = self.text;
        let location = match self.text.peek() {
            b'#' if let name = start.peek_alias()
                && let Some(location) = self.location_aliases.defined(name) =>
            {
                self.text.advance(1 + name.text.len());
                return Ok(location);
            }
            b'#' if self.text.peek_name().contains(&b'.') => {
                let own = self.attribute()?;
                self.context().fused(&[], Some(own))
            }
            b'#' => {
                return Err(
                    start.error(format!("the location `#{}` is not defined before here", excerpt(start.peek_name())))
                );
            }
            b'"' => self.nested(Self::named_location)?,
            _ if self.text.eat_token("unknown") => LocId::UNKNOWN,
            _ if self.text.eat_token("callsite") => self.nested(|parser| parser.inside(b"()", Self::call_site))?,
            _ if self.text.eat_token("fused") => self.nested(Self::fused_location)?,
            _ => return Err(self.text.expected("a location")),
        };
        limits::ATTRIBUTE_DEPTH.check(self.ir.context.location_depth(location).into(), start.at).map(|()| location)
    }

    fn call_site(&mut self) -> Result<LocId> {
        let callee = self.location()?;
        self.text.expect_token("at")?;
        let caller = self.location()?;
        Ok(self.context().location(Location::CallSite { callee, caller }))
    }

    fn fused_location(&mut self) -> Result<LocId> {
        let metadata = (self.text.peek() == b'<').then(|| self.inside(b"<>", Self::attribute)).transpose()?;
        let parts = self.list(b"[]", Self::location)?;
        Ok(self.context().fused(&parts, metadata))
    }

    /// A name, or a file with a line.
    fn named_location(&mut self) -> Result<LocId> {
        let name = self.text.string()?;
        if !self.text.eat(b':') {
            let child = if self.text.peek() == b'(' { self.inside(b"()", Self::location)? } else { LocId::UNKNOWN };
            let name = self.context().label(&name);
            return Ok(self.context().location(Location::Name { name, child }));
        }
        let line = self.text.small()?;
        let column = if self.text.eat(b':') { self.text.small()? } else { 0 };
        let (mut end_line, mut end_column) = (line, column);
        if self.text.eat_token("to") {
            end_line = if self.text.peek() == b':' { line } else { self.text.small()? };
            self.text.expect(b':')?;
            end_column = self.text.small()?;
        }
        let start = Position { file: self.context().symbol(name), line, column };
        Ok(self.context().file_location(Span { start, end_line, end_column }))
    }
}
