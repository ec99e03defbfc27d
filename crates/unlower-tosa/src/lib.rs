//! TOSA flatbuffers, read into the ops, attributes and types that MLIR's TOSA dialect has for the same graph.
//!
//! Nothing is verified beyond structure: an operator may have the wrong number of operands, or operands of the wrong
//! types. `docs/tosa-flatbuffers.md` says which versions are read.

mod attributes;
mod bodies;
mod limits;
mod locations;
mod outline;
mod schema;
mod symbols;
mod tables;
mod tensors;
mod version;

use bytes::Bytes;
use unlower_decode::flatbuffer::Table;
use unlower_decode::{Notes, Result};
use unlower_ir::{AttrId, Attribute, Builder, LocId, Module};

use crate::limits::Budget;
use crate::outline::Outline;
use crate::schema::Schema;

struct Reader<'a> {
    file: &'a Bytes,
    schema: Schema,
    packs_floats: bool,
    outline: &'a Outline<'a>,
    budget: Budget,
    module: Builder,
    notes: Notes,
    /// The blocks that are open, the outermost first.
    scopes: Vec<bodies::Scope<'a>>,
}

/// Whether `file` starts as a TOSA flatbuffer does.
pub fn is_flatbuffer(file: &[u8]) -> bool {
    // The root table is near the start, so its offset has a zero byte, which text does not.
    file.get(4..8) == Some(b"TOSA") && file[..4].contains(&0)
}

/// Reads a graph, and gives its TOSA version.
pub fn read(file: &Bytes) -> Result<(Module, String)> {
    let (root, mut notes, mut budget) = (Table::root(file)?, Notes::default(), Budget::new(file.len()));
    let (schema, version) = version::identify(root, &mut notes)?;
    let outline = Outline::of(root, schema, &mut budget)?;
    let mut reader = Reader {
        file,
        schema,
        packs_floats: version::packs_floats(root)?,
        outline: &outline,
        budget,
        module: Builder::default(),
        notes,
        scopes: Vec::new(),
    };
    reader.module.context.share_labels_with(file.clone());

    let root = reader.op("builtin.module", &[], Vec::new(), (0, LocId::UNKNOWN))?;
    let stated = reader.module.context.string(&version);
    reader.module[root].attributes = reader.module.context.record([("tosa.fbs_version", stated)]);
    let block = reader.module.open_block(root, 0);
    reader.symbols()?;
    reader.module.close_block(block);

    let mut module = reader.module.finish();
    module.limitations = reader.notes.into_limitations();
    Ok((module, version))
}

impl Reader<'_> {
    /// Stands for an attribute that is not understood, and says `why` in the limitations.
    fn unknown_attribute(&mut self, why: String) -> AttrId {
        self.notes.add(why);
        self.module.context.attribute(Attribute::Unknown { id: self.notes.total() as u32 })
    }
}
