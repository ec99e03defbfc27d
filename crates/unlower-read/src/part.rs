//! One of the modules in an input, before it is read.

use std::ops::Range;
use std::path::PathBuf;

use bytes::Bytes;

use crate::language::Language;

/// A module as its input lists it.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its name, or that of the one function in a dump.
    pub name: Option<String>,
    /// The compiler pass at which it was dumped.
    pub pass: Option<Pass>,
    /// Where it is.
    pub place: Place,
    pub(crate) language: Language,
    /// What its reader cannot know to be missing.
    pub(crate) limitation: Option<String>,
}

/// A compiler pass, and when a module was printed.
#[derive(Clone, Debug)]
pub struct Pass {
    /// As the dump spells it.
    pub name: String,
    /// Whether the module is its input or its output.
    pub moment: Moment,
}

/// When a module was printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Moment {
    Before,
    After,
    AfterFailure,
}

/// Where a module is.
#[derive(Clone, Debug)]
pub enum Place {
    /// It is the whole input.
    Whole,
    /// In these bytes of a binary file.
    Bytes(Range<usize>),
    /// In a part of a text.
    Text {
        /// The line on which it starts, from 1.
        line: usize,
        /// Its bytes, in UTF-8.
        range: Range<usize>,
    },
    /// In this file of a folder, by its path from there.
    File(PathBuf),
    /// In a string of another module.
    Kernel {
        /// That module's number.
        host: usize,
        /// The kernel, decoded.
        bytes: Bytes,
    },
}

impl Part {
    pub(crate) fn new(language: Language, place: Place) -> Self {
        Self { name: None, pass: None, place, language, limitation: None }
    }
}

/// A name from the input, cut to a length that a list can repeat.
pub(crate) fn short_name(name: &[u8]) -> String {
    const LONGEST: usize = 256;
    let start = String::from_utf8_lossy(&name[..name.len().min(LONGEST)]);
    if name.len() > LONGEST { format!("{start}…") } else { start.into_owned() }
}
