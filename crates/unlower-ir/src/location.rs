//! Where an op came from.

use crate::{AttrId, Context, Label, LocId, Symbol};

/// A place in a source file. A line or column of 0 is not given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Position {
    pub file: Symbol,
    pub line: u32,
    pub column: u32,
}

/// The origin of an op or a block argument. The parts of a location have lower ids than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these mirror MLIR's locations")]
pub enum Location {
    Unknown,
    /// A point, or a range if the end differs from the start.
    File { start: Position, end_line: u32, end_column: u32 },
    Name { name: Label, child: LocId },
    CallSite { callee: LocId, caller: LocId },
    /// Its parts are [`Context::fused_parts`].
    Fused { first: u32, count: u32, metadata: Option<AttrId> },
    /// The text names no origin; this is where the op stands in that text itself.
    Input { line: u32, column: u32 },
}

impl Location {
    /// A single point in a file.
    pub fn point(start: Position) -> Self {
        Self::File { start, end_line: start.line, end_column: start.column }
    }
}

impl Context {
    /// For each location, by id, the innermost position in it that `wanted` accepts.
    pub fn first_positions(&self, mut wanted: impl FnMut(Position) -> bool) -> Vec<Option<LocId>> {
        let mut first: Vec<Option<LocId>> = Vec::with_capacity(self.locations().len());
        for (index, location) in self.locations().iter().enumerate() {
            first.push(match *location {
                Location::File { start, .. } => wanted(start).then(|| LocId::new(index)),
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
            Location::File { start, .. } => Some(start),
            _ => None,
        }
    }
}
