//! Where an op came from.

use crate::{AttrId, Context, Label, LocId, SpanId, Symbol};

/// A place in a source file. A line or column of 0 is not given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Position {
    pub file: Symbol,
    pub line: u32,
    pub column: u32,
}

/// A point in a source file, or a range if the end differs from the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Span {
    pub start: Position,
    pub end_line: u32,
    pub end_column: u32,
}

/// The origin of an op or a block argument. The parts of a location have lower ids than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these mirror MLIR's locations")]
pub enum Location {
    Unknown,
    File(SpanId),
    Name {
        name: Label,
        child: LocId,
    },
    CallSite {
        callee: LocId,
        caller: LocId,
    },
    /// Its parts are [`Context::fused_parts`].
    Fused {
        first: u32,
        count: u32,
        metadata: Option<AttrId>,
    },
    /// The text names no origin; this is where the op stands in that text itself.
    Input {
        line: u32,
        column: u32,
    },
}

impl Context {
    /// For each location, by id, the innermost position in it that `wanted` accepts.
    pub fn first_positions(&self, mut wanted: impl FnMut(Position) -> bool) -> Vec<Option<LocId>> {
        let mut first: Vec<Option<LocId>> = Vec::with_capacity(self.locations().len());
        for (index, location) in self.locations().iter().enumerate() {
            first.push(match *location {
                Location::File(span) => wanted(self[span].start).then(|| LocId::new(index)),
                Location::Name { child, .. } => first[child.index()],
                Location::CallSite { callee, caller } => first[callee.index()].or(first[caller.index()]),
                Location::Fused { .. } => self.fused_parts(location).iter().find_map(|part| first[part.index()]),
                Location::Unknown | Location::Input { .. } => None,
            });
        }
        first
    }

    /// Where a file location starts.
    pub fn position(&self, location: LocId) -> Option<Position> {
        match self[location] {
            Location::File(span) => Some(self[span].start),
            _ => None,
        }
    }
}
