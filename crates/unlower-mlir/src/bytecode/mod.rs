//! The bytecode reader, for versions 0 to 6.
//!
//! Ops are decoded in one pass. Attributes and types are decoded when an op first refers to them, and
//! large constants stay where they are in the file.

mod affine;
mod builtin_attributes;
mod builtin_types;
mod container;
mod cursor;
mod entries;
mod hlo;
mod llvm;
mod locations;
mod offsets;
mod ops;
mod properties;
mod quant;
mod resources;
mod sdy;
mod vhlo;

use bytes::Bytes;
pub use container::{Container, Dialect, MAGIC, OpName, Section, embedded_length};
use unlower_decode::{Notes, Result};
use unlower_ir::{Builder, Module, Symbol};

use self::container::SectionId;
use self::cursor::Cursor;
use self::entries::{Entries, Memo};
use crate::notes::with_limitations;
use crate::versions::Versions;

/// The last LLVM that keeps boolean tensors as bits in memory.
const LAST_PACKING_LLVM: u32 = 22;
const LEAST_USUAL_OP_BYTES: usize = 8;

/// Reads the module in `file`, whose tables are `container`. Constants share `file` instead of copying it.
pub fn read(file: &Bytes, container: &Container<'_>) -> Result<Module> {
    let mut reader = Reader {
        file,
        container,
        ir: Builder::expecting(container.required(SectionId::Ops)?.remaining() / LEAST_USUAL_OP_BYTES),
        entries: Entries::read(container)?,
        symbols: Memo::new(container.string_count()),
        resource_names: Vec::new(),
        depth: 0,
        sharding_bytes: 0,
        block_scales: 0,
        notes: Notes::default(),
    };
    reader.ir.context.share_labels_with(file.slice(container.required(SectionId::Strings)?.range()));
    reader.read_resources()?;
    let stored = reader.read_ops()?;
    reader.name_properties(&stored)?;
    let llvm = Versions::of_producer(&container.producer);
    reader.ir.habits.packs_booleans = llvm.is_some_and(|llvm| llvm <= LAST_PACKING_LLVM);
    reader.ir.habits.may_be_llvm_16 = llvm == Some(16);
    Ok(with_limitations(reader.ir.finish(), reader.notes))
}

struct Reader<'a> {
    file: &'a Bytes,
    container: &'a Container<'a>,
    ir: Builder,
    entries: Entries,
    /// What each string has become so far, by index. A long one may be used very often.
    symbols: Memo,
    /// The dialects' resources, by the index that attributes use.
    resource_names: Vec<Symbol>,
    /// How many attributes, types and locations are being decoded, one inside another.
    depth: usize,
    /// What shared parts have been expanded to so far.
    sharding_bytes: usize,
    block_scales: usize,
    notes: Notes,
}

impl Reader<'_> {
    fn string(&mut self, cursor: &mut Cursor<'_>) -> Result<Symbol> {
        let index = cursor.index(self.container.string_count(), "string")?;
        let symbol =
            self.symbols.get(index).map_or_else(|| self.ir.context.symbol(self.container.string(index)), Symbol::new);
        self.symbols.set(index, symbol.index());
        Ok(symbol)
    }

    fn blob(&self, cursor: &mut Cursor<'_>) -> Result<unlower_ir::Blob> {
        Ok(unlower_ir::Blob::new(self.file.slice(cursor.blob()?.range())))
    }
}
