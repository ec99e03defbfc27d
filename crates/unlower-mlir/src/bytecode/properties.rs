//! Gives names to properties, which bytecode stores as bare slots in an order that differs between versions.
//!
//! A layout is accepted for an op only if, for every one of that op's blobs in the file, it consumes the blob
//! exactly and finds the right kind of attribute in each slot. Among those that fit, the versions that fit the
//! file's other ops too are preferred. The producer string only breaks ties.

use hashbrown::HashMap;
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, Attribute};

use super::Reader;
use super::container::{SectionId, since};
use super::cursor::Cursor;
use crate::dialects::llvm_overflow_flags;
use crate::tables::{LAYOUTS, Slot, releases, slots};
use crate::versions::Versions;

/// The distinct pairs of an op name and a property blob that the ops use, as indices into the file's tables.
#[derive(Default)]
pub(super) struct Stored {
    pairs: Vec<(u32, u32)>,
    places: HashMap<u64, AttrId>,
}

impl Stored {
    /// What an op holds for its properties until they are named: its pair's place, counted from 1.
    #[inline]
    pub fn placeholder(&mut self, name: u32, blob: u32) -> AttrId {
        *self.places.entry(u64::from(name) << 32 | u64::from(blob)).or_insert_with(|| {
            self.pairs.push((name, blob));
            AttrId::new(self.pairs.len())
        })
    }
}

/// One way to read all the blobs of an op.
struct Reading {
    versions: Versions,
    /// The tagged releases among those versions.
    releases: Versions,
    dictionaries: Vec<AttrId>,
}

impl<'a> Reader<'a> {
    pub(super) fn name_properties(&mut self, stored: &Stored) -> Result<()> {
        if stored.pairs.is_empty() {
            return Ok(());
        }
        let mut section = self.container.required(SectionId::Properties)?;
        let (start, blobs) = (section.clone(), section.list(Cursor::blob)?);
        section.expect_done("the properties")?;
        let mut by_name: Vec<_> = stored.pairs.iter().zip(1..).collect();
        by_name.sort_by_key(|((name, _), _)| name);
        let mut groups = Vec::new();
        for group in by_name.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
            let blob = |&(&(_, blob), _): &(&(u32, u32), usize)| {
                Ok(blobs[start.checked_index(blob.into(), blobs.len(), "property blob")?].clone())
            };
            let (name, blobs) = (group[0].0.0 as usize, group.iter().map(blob).collect::<Result<Vec<_>>>()?);
            groups.push((group, name, self.readings(name, &blobs)?));
        }
        // A snapshot between two releases may have some ops of each, and then no version is common to all.
        let common = groups.iter().fold(Versions::ALL, |common, (_, _, readings)| {
            common & readings.iter().fold(Versions::default(), |any, reading| any | reading.versions)
        });
        let mut named = vec![AttrId::EMPTY; 1 + by_name.len()];
        for (group, name, readings) in groups {
            let dictionaries = self.likeliest(name, readings, common);
            group.iter().zip(dictionaries).for_each(|(&(_, place), dictionary)| named[place] = dictionary);
        }
        for op in self.ir.ops() {
            self.ir[op].properties = named[self.ir[op].properties.index()];
        }
        Ok(())
    }

    /// Each way to read all the blobs of an op. There is at least one.
    fn readings(&mut self, name: usize, blobs: &[Cursor<'a>]) -> Result<Vec<Reading>> {
        let op = &self.container.op_names[name];
        let only = |dictionaries| vec![Reading { versions: Versions::ALL, releases: Versions::ALL, dictionaries }];
        if op.registered == Some(false) {
            return blobs
                .iter()
                .map(|blob| self.unregistered_properties(blob.clone()))
                .collect::<Result<_>>()
                .map(only);
        }
        let (name, mut readings) = (op.full_name(), Vec::new());
        for (versions, layout) in LAYOUTS.rows(&name) {
            let slots = self.in_wire_order(layout);
            match blobs.iter().map(|blob| self.read_blob(&slots, blob.clone())).collect() {
                Ok(dictionaries) => readings.push(Reading { versions, releases: releases(layout), dictionaries }),
                Err(error) if Error::is_final(&error) => return Err(error),
                Err(_) => {}
            }
        }
        if !readings.is_empty() {
            return Ok(readings);
        }
        let name = excerpt(&name);
        self.notes.add(format!("No known layout fits the properties of `{name}`, so they are shown as unnamed slots"));
        blobs.iter().map(|blob| self.unnamed_slots(blob.clone())).collect::<Result<_>>().map(only)
    }

    /// `common` is the versions that fit every op of the file.
    fn likeliest(&mut self, name: usize, mut readings: Vec<Reading>, common: Versions) -> Vec<AttrId> {
        let producer = &self.container.producer;
        let (hint, is_snapshot) = (Versions::of_producer(producer), producer.ends_with("git"));
        // A snapshot is named for the next release, and may be ahead of or behind it in a single op.
        let is_hint_plausible = hint.is_some() && common.distance(hint) <= u32::from(is_snapshot);
        if !is_hint_plausible && !common.is_empty() {
            readings.retain(|reading| reading.versions.overlaps(common));
        }
        // Whether the producer is not a release with this layout, and how far it is from a version that has it.
        let unlikeliness = |reading: &Reading| {
            let is_of_release = hint.is_some() && !is_snapshot && reading.releases.distance(hint) == 0;
            (!is_of_release, reading.versions.distance(hint))
        };
        readings.sort_by_key(unlikeliness);
        let best = readings.remove(0);
        let is_ruled_out =
            |other: &Reading| hint.is_some() && unlikeliness(&best).1 == 0 && unlikeliness(other) > unlikeliness(&best);
        if readings.iter().any(|other| other.dictionaries != best.dictionaries && !is_ruled_out(other)) {
            let (name, llvm) = (excerpt(&self.container.op_names[name].full_name()), best.versions.newest());
            self.notes.add(format!(
                "Several layouts fit the properties of `{name}`; their names are those of LLVM {llvm}, and may be wrong"
            ));
        }
        best.dictionaries
    }

    /// An op that the producer did not know has one attribute, with names of its own.
    fn unregistered_properties(&mut self, mut blob: Cursor<'_>) -> Result<AttrId> {
        let attribute = self.attribute(&mut blob)?;
        Ok(crate::dialects::as_properties(&mut self.ir.context, attribute))
    }

    fn in_wire_order(&self, layout: &'static str) -> Vec<Slot> {
        let comes_last =
            |slot: &Slot| self.container.version >= since::NATIVE_SEGMENT_SIZES && slot.kind.starts_with("segments");
        let mut in_order: Vec<Slot> = slots(layout).collect();
        in_order.sort_by_key(comes_last);
        in_order
    }

    fn read_blob(&mut self, slots: &[Slot], mut blob: Cursor<'_>) -> Result<AttrId> {
        let mut entries = Vec::new();
        for &slot in slots {
            if let Some(value) = self.read_slot(slot, &mut blob)? {
                entries.push((self.ir.context.symbol(slot.name), value));
            }
        }
        blob.expect_done("the last slot")?;
        Ok(self.ir.context.dictionary(&mut entries))
    }

    fn read_slot(&mut self, slot: Slot, blob: &mut Cursor<'_>) -> Result<Option<AttrId>> {
        let context = &mut self.ir.context;
        let value = match slot.kind {
            "varint" => context.integer(32, blob.small()?.into()),
            "overflow" => llvm_overflow_flags(context, blob.index(4, "overflow flags")? as i64),
            "flag" if blob.byte()? == 0 => context.boolean(false),
            "flag" => context.attribute(Attribute::Unit),
            kind if self.container.version >= since::NATIVE_SEGMENT_SIZES
                && let Some(Ok(count)) = kind.strip_prefix("segments").map(str::parse) =>
            {
                context.integer_array(32, &sparse_array(blob, count)?)
            }
            kind => {
                let value = if slot.is_optional { self.optional_attribute(blob)? } else { Some(self.attribute(blob)?) };
                let is_wrong = value.is_some_and(|value| !is_of_kind(&self.ir.context[value], kind));
                return if is_wrong { Err(blob.error("the slot holds another kind of attribute")) } else { Ok(value) };
            }
        };
        Ok(Some(value))
    }

    /// Each number in the blob, with the attribute that it would be in a required and in an optional slot.
    fn unnamed_slots(&mut self, mut blob: Cursor<'_>) -> Result<AttrId> {
        let mut described = Vec::new();
        while let Ok(raw) = blob.varint() {
            let mut entries = vec![("raw", self.ir.context.integer(64, raw.cast_signed()))];
            for (reading, index) in [("if_required", Some(raw)), ("if_optional", (raw & 1 == 1).then_some(raw >> 1))] {
                let index = index.and_then(|index| usize::try_from(index).ok());
                if let Some(index) =
                    index.filter(|&index| index < self.entries.attribute_count() && !self.is_location_at(index))
                {
                    entries.push((reading, self.attribute_at(index)?));
                }
            }
            described.push(self.ir.context.record(entries));
        }
        Ok(self.ir.context.array(described))
    }
}

fn is_of_kind(attribute: &Attribute, kind: &str) -> bool {
    let actual = match attribute {
        // Nothing speaks against an attribute that we could not decode.
        Attribute::Unknown { .. } => return true,
        Attribute::Location(_) => "location",
        Attribute::Unit => "unit",
        Attribute::Integer { .. } | Attribute::WideInteger { .. } => "int",
        Attribute::Float { .. } => "float",
        Attribute::String { .. } => "string",
        Attribute::Type(_) => "type",
        Attribute::Array(_) => "array",
        Attribute::Dictionary(_) => "dict",
        Attribute::SymbolRef(_) => "symbol",
        Attribute::DenseArray { .. } => "dense-array",
        Attribute::Dense(_)
        | Attribute::DenseStrings { .. }
        | Attribute::Resource { .. }
        | Attribute::Sparse { .. } => "elements",
        Attribute::AffineMap(_) => "map",
        Attribute::IntegerSet(_) => "set",
        Attribute::Strided { .. } | Attribute::Distinct { .. } | Attribute::Dialect { .. } => "other",
    };
    match kind {
        "any" => true,
        // A dialect's enum may be a subclass of the integer attribute.
        "other" => matches!(actual, "other" | "int"),
        "elements" => matches!(actual, "elements" | "other"),
        _ if kind.starts_with("segments") => actual == "dense-array",
        _ => kind == actual,
    }
}

/// `length` small numbers: the first few in order, or the nonzero ones, each packed with its index.
fn sparse_array(blob: &mut Cursor<'_>, length: usize) -> Result<Vec<i64>> {
    let mut values = vec![0; length];
    let (count, is_sparse) = blob.flagged()?;
    let index_bits = if is_sparse && count > 0 { blob.index(9, "index width")? } else { 0 };
    for place in 0..count {
        let packed = blob.varint()?;
        let index = if is_sparse { packed & ((1 << index_bits) - 1) } else { place };
        values[blob.checked_index(index, length, "segment")?] = (packed >> index_bits).cast_signed();
    }
    Ok(values)
}
