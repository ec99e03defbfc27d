//! Locations as JSON.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use unlower_ir::{Context, LocId, Location, Position, Span};
use unlower_mlir::print::attribute_text;

use super::{TEXT_LIMIT, name_text};

/// A place in a source file. A line or column of 0 is not given.
#[derive(Serialize, JsonSchema)]
pub(super) struct Source<'a> {
    pub file: Cow<'a, str>,
    pub line: u32,
    pub column: u32,
}

impl<'a> Source<'a> {
    pub fn of(context: &'a Context, position: Position) -> Self {
        Self { file: name_text(&context[position.file]), line: position.line, column: position.column }
    }
}

impl std::fmt::Display for Source<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// Numbers that stand for locations are indices into `locations`.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum LocationEntry<'a> {
    Unknown,
    /// A point in a file, or a range if the end differs.
    File {
        #[serde(flatten)]
        start: Source<'a>,
        end_line: u32,
        end_column: u32,
    },
    /// A name, such as a scope's or a function's, around another location.
    Name {
        name: Cow<'a, str>,
        child: usize,
    },
    /// One frame of a call stack, and the frames outside it.
    Callsite {
        callee: usize,
        caller: usize,
    },
    /// An op that was made from several.
    Fused {
        parts: Vec<usize>,
        metadata: Option<String>,
    },
    /// The text gives no location. This is where the op stands in that text.
    Input {
        line: u32,
        column: u32,
    },
}

impl<'a> LocationEntry<'a> {
    fn of(context: &'a Context, location: &Location) -> Self {
        match *location {
            Location::Unknown => Self::Unknown,
            Location::File(span) => {
                let Span { start, end_line, end_column } = context[span];
                Self::File { start: Source::of(context, start), end_line, end_column }
            }
            Location::Name { name, child } => Self::Name { name: name_text(&context[name]), child: child.index() },
            Location::CallSite { callee, caller } => Self::Callsite { callee: callee.index(), caller: caller.index() },
            Location::Fused { metadata, .. } => Self::Fused {
                parts: context.fused_parts(location).iter().copied().map(LocId::index).collect(),
                metadata: metadata.map(|metadata| attribute_text(context, metadata, TEXT_LIMIT)),
            },
            Location::Input { line, column } => Self::Input { line, column },
        }
    }
}

pub(super) struct AllLocations<'a>(pub &'a Context);

impl Serialize for AllLocations<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.locations().iter().map(|location| LocationEntry::of(self.0, location)))
    }
}
