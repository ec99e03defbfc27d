//! The outer structure of a bytecode file: its header, sections, strings, dialects and op names.

use std::ops::Range;

use unlower_decode::{Error, Result};

use super::cursor::Cursor;
use super::offsets::Offsets;

/// The first bytes of every bytecode file.
pub const MAGIC: &[u8] = b"ML\xEFR";

const NEWEST_VERSION: u64 = 6;

/// The first version with each feature.
pub(super) mod since {
    pub const DIALECT_VERSIONS: u64 = 1;
    pub const NESTED_SECTIONS: u64 = 2;
    pub const USE_LIST_ORDERS: u64 = 3;
    pub const OPTIONAL_ARGUMENT_LOCATIONS: u64 = 4;
    pub const PROPERTIES: u64 = 5;
    pub const NATIVE_SEGMENT_SIZES: u64 = 6;
}

/// The kinds of section, by id.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SectionId {
    Strings,
    Dialects,
    Entries,
    EntryOffsets,
    Ops,
    Resources,
    ResourceOffsets,
    DialectVersion,
    Properties,
}

const SECTION_NAMES: [&str; 9] = [
    "strings",
    "dialects",
    "attributes and types",
    "attribute and type offsets",
    "ir",
    "resources",
    "resource offsets",
    "dialect version",
    "properties",
];

/// One top-level section.
#[derive(Clone, Debug)]
pub struct Section {
    /// Its number in the format.
    pub id: u8,
    /// What it holds.
    pub name: &'static str,
    /// Where its contents are, after its header and padding.
    pub contents: Range<usize>,
}

/// A dialect that the file uses.
#[derive(Clone, Debug)]
pub struct Dialect<'a> {
    /// Its namespace.
    pub name: &'a [u8],
    /// Its version, in an encoding of its own.
    pub version: Option<&'a [u8]>,
}

/// An entry of the table of op names.
#[derive(Clone, Debug)]
pub struct OpName<'a> {
    /// The part before the dot.
    pub dialect: &'a [u8],
    /// The part after it.
    pub name: &'a [u8],
    /// Whether the producer knew the op. Files before version 5 do not say.
    pub registered: Option<bool>,
}

impl OpName<'_> {
    /// The whole name. An unregistered op's may have no dot.
    pub fn full_name(&self) -> Vec<u8> {
        [self.dialect, if self.name.is_empty() { b"" } else { b"." }, self.name].concat()
    }
}

/// A bytecode file's tables of contents. Reading them decodes no op and no attribute.
#[derive(Debug)]
pub struct Container<'a> {
    pub(super) file: &'a [u8],
    /// The bytecode version.
    pub version: u64,
    /// The writer's name for itself.
    pub producer: String,
    /// In the file's order.
    pub sections: Vec<Section>,
    /// By index.
    pub dialects: Vec<Dialect<'a>>,
    /// By index.
    pub op_names: Vec<OpName<'a>>,
    strings_end: usize,
    /// How far before that the last string ends (0), and then each string starts, from the last to the first.
    string_bounds: Offsets,
}

impl<'a> Container<'a> {
    /// Reads the tables of `file`.
    pub fn read(file: &'a [u8]) -> Result<Self> {
        if !file.starts_with(MAGIC) {
            return Err(Error::new(0, "this is not MLIR bytecode"));
        }
        let mut cursor = Cursor::new(file, MAGIC.len()..file.len());
        let version = cursor.varint()?;
        if version > NEWEST_VERSION {
            return Err(Error::new(
                MAGIC.len(),
                format!("bytecode version {version} is newer than {NEWEST_VERSION}, the last that is known"),
            ));
        }
        let length = memchr::memchr(0, cursor.rest()).ok_or_else(|| cursor.error("the producer's name has no end"))?;
        let producer = String::from_utf8_lossy(&cursor.take(length as u64 + 1)?.rest()[..length]).into_owned();
        let sections = read_sections(cursor)?;
        let mut container = Self {
            file,
            version,
            producer,
            sections,
            dialects: Vec::new(),
            op_names: Vec::new(),
            strings_end: 0,
            string_bounds: Offsets::default(),
        };
        let strings = container.required(SectionId::Strings)?;
        (container.strings_end, container.string_bounds) = (strings.range().end, string_bounds(strings)?);
        container.read_dialects()?;
        Ok(container)
    }

    /// Every string, by index.
    pub fn strings(&self) -> impl ExactSizeIterator<Item = &'a [u8]> {
        (0..self.string_count()).map(|index| self.string(index))
    }

    #[inline]
    pub(super) fn string_count(&self) -> usize {
        self.string_bounds.len() - 1
    }

    #[inline]
    pub(super) fn string(&self, index: usize) -> &'a [u8] {
        let bound = |index: usize| self.strings_end - self.string_bounds.get(self.string_count() - index) as usize;
        &self.file[bound(index)..bound(index + 1) - 1]
    }

    pub(super) fn section(&self, id: SectionId) -> Option<Cursor<'a>> {
        let section = self.sections.iter().find(|section| section.id == id as u8)?;
        Some(Cursor::new(self.file, section.contents.clone()))
    }

    pub(super) fn required(&self, id: SectionId) -> Result<Cursor<'a>> {
        let missing = || {
            Error::new(self.file.len(), format!("the file ends without its `{}` section", SECTION_NAMES[id as usize]))
        };
        self.section(id).ok_or_else(missing)
    }

    fn read_dialects(&mut self) -> Result<()> {
        let mut cursor = self.required(SectionId::Dialects)?;
        for _ in 0..cursor.count("dialects")? {
            let (name, has_version) = self.flagged_string(&mut cursor, since::DIALECT_VERSIONS)?;
            let version = match has_version.filter(|&has| has).map(|_| cursor.section()).transpose()? {
                Some((id, _)) if id != SectionId::DialectVersion as u8 => {
                    return Err(cursor.error("expected a dialect's version"));
                }
                section => section.map(|(_, contents)| contents.rest()),
            };
            self.dialects.push(Dialect { name, version });
        }
        if self.version >= since::OPTIONAL_ARGUMENT_LOCATIONS {
            cursor.count("op names")?;
        }
        while !cursor.is_done() {
            let dialect = self.dialects[cursor.index(self.dialects.len(), "dialect")?].name;
            for _ in 0..cursor.count("op names")? {
                let (name, registered) = self.flagged_string(&mut cursor, since::PROPERTIES)?;
                self.op_names.push(OpName { dialect, name, registered });
            }
        }
        Ok(())
    }

    /// A name, with the flag that it carries from version `flagged_since` on.
    fn flagged_string(&self, cursor: &mut Cursor<'a>, flagged_since: u64) -> Result<(&'a [u8], Option<bool>)> {
        let (index, flag) = match self.version >= flagged_since {
            true => cursor.flagged().map(|(index, flag)| (index, Some(flag)))?,
            false => (cursor.varint()?, None),
        };
        let name = self.string(cursor.checked_index(index, self.string_count(), "string")?);
        crate::limits::NAME_BYTES.check(name.len(), cursor.offset())?;
        Ok((name, flag))
    }
}

/// The length of the bytecode that `bytes` start with, which the format does not state. `None` if the magic
/// number is there by chance, and an error if a true header is followed by damage.
pub fn embedded_length(bytes: &[u8]) -> Option<Result<usize>> {
    const LONGEST_PRODUCER: usize = 256;
    let mut cursor = Cursor::new(bytes, MAGIC.len()..bytes.len());
    let version = cursor.varint().ok().filter(|&version| version <= NEWEST_VERSION)?;
    let producer = cursor.rest().iter().take(LONGEST_PRODUCER).position(|byte| !(b' '..=b'~').contains(byte))?;
    cursor.take(producer as u64).ok()?;
    // Writers put the dialects first, and every optional section before the last required one.
    (cursor.byte().ok()? == 0 && *cursor.rest().first()? == SectionId::Dialects as u8).then_some(())?;
    let mut missing: u32 = 0b1_1111 | u32::from(version >= since::PROPERTIES) << SectionId::Properties as u8;
    for _ in SECTION_NAMES {
        match cursor.section() {
            Ok((id, _)) => missing &= !1u32.unbounded_shl(id.into()),
            Err(error) => return Some(Err(error)),
        }
        if missing == 0 {
            return Some(Ok(cursor.offset()));
        }
    }
    Some(Err(cursor.error("the bytecode ends without all its sections")))
}

fn read_sections(mut cursor: Cursor<'_>) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = Vec::new();
    while let Some(&first) = cursor.rest().first() {
        let start = cursor.offset();
        let unknown = || Error::new(start, format!("{first} is not the id of a section"));
        let name = *SECTION_NAMES.get(usize::from(first & 0x7F)).ok_or_else(unknown)?;
        let (id, contents) = cursor
            .section()
            .map_err(|error| Error::new(error.offset(), format!("in the `{name}` section: {error}")))?;
        if sections.iter().any(|section| section.id == id) {
            return Err(Error::new(start, format!("a second `{name}` section")));
        }
        sections.push(Section { id, name, contents: contents.range() });
    }
    Ok(sections)
}

/// The lengths come last string first, and each counts a closing zero.
fn string_bounds(mut cursor: Cursor<'_>) -> Result<Offsets> {
    let count = cursor.count("strings")?;
    let (mut bounds, mut total) = (Offsets::with_capacity(count + 1), 0);
    bounds.push(0);
    for _ in 0..count {
        let length = cursor.varint()?;
        if length == 0 || length > (cursor.remaining() as u64).saturating_sub(total) {
            return Err(cursor.error(format!("a string of {length} bytes does not fit in the string section")));
        }
        total += length;
        bounds.push(total);
    }
    if total != cursor.remaining() as u64 {
        return Err(cursor.error("the strings' lengths do not add up to the string section's size"));
    }
    Ok(bounds)
}
