//! The IR section: ops, regions, blocks and values.

use unlower_decode::{Error, Result};
use unlower_ir::{AttrId, Attribute, BlockId, LocId, OpId, Symbol, ValueId};

use super::Reader;
use super::container::{SectionId, since};
use super::cursor::Cursor;
use super::properties::Stored;
use crate::limits;

/// The bits that say which parts an op has.
mod has {
    pub const ATTRIBUTES: u8 = 1;
    pub const RESULTS: u8 = 1 << 1;
    pub const OPERANDS: u8 = 1 << 2;
    pub const SUCCESSORS: u8 = 1 << 3;
    pub const REGIONS: u8 = 1 << 4;
    pub const USE_LIST_ORDERS: u8 = 1 << 5;
    pub const PROPERTIES: u8 = 1 << 6;
}

const SPARE_SLOTS: usize = 1 << 12;

/// An operand whose value is defined later in the file.
struct Forward {
    operand_slot: usize,
    value_slot: usize,
    offset: usize,
}

/// What is known of the region that is being read.
#[derive(Clone, Copy, Default)]
struct Region {
    block_count: usize,
    /// The slot that operand number 0 refers to: the first of the nearest isolated op.
    first_visible: usize,
    next_slot: usize,
    end_slot: usize,
    depth: usize,
}

struct OpReader<'r, 'a> {
    reader: &'r mut Reader<'a>,
    names: Vec<Symbol>,
    /// The values of every open region. A region reserves its slots when it opens.
    slots: Vec<Option<ValueId>>,
    forward: Vec<Forward>,
    stored: Stored,
    region: Region,
}

impl Reader<'_> {
    /// Reads every op, and returns the property blobs that are still to be named.
    pub(super) fn read_ops(&mut self) -> Result<Stored> {
        let mut cursor = self.container.required(SectionId::Ops)?;
        let names = self.container.op_names.iter().map(|op| self.ir.context.symbol(op.full_name())).collect();
        let module = self.ir.context.symbol("builtin.module");
        let mut ops = OpReader {
            reader: self,
            names,
            slots: Vec::new(),
            forward: Vec::new(),
            stored: Stored::default(),
            region: Region::default(),
        };
        let mut after_header = cursor.clone();
        let is_one_op = after_header.flagged()? == (1, false);
        if is_one_op && ops.names.get(after_header.clone().varint()? as usize) == Some(&module) {
            cursor = after_header;
            ops.op(&mut cursor)?;
        } else {
            let root = ops.reader.ir.add_op(module, LocId::UNKNOWN);
            ops.block(root, 0, &mut cursor)?;
        }
        cursor.expect_done("the last op")?;
        Ok(ops.stored)
    }
}

impl OpReader<'_, '_> {
    fn op(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let name = cursor.index(self.names.len(), "op name")?;
        let parts = cursor.byte()?;
        let location = self.reader.location(cursor)?;
        let op = self.reader.ir.add_op(self.names[name], location);
        if parts & has::ATTRIBUTES != 0 {
            self.reader.ir[op].attributes = self.dictionary(cursor)?;
        }
        if parts & has::PROPERTIES != 0 {
            self.reader.ir[op].properties = self.stored.placeholder(name as u32, cursor.small()?);
        }
        let results = if parts & has::RESULTS != 0 { cursor.count("results")? } else { 0 };
        for _ in 0..results {
            let ty = self.reader.ty(cursor)?;
            let value = self.reader.ir.add_result(op, ty);
            self.define(value, cursor)?;
        }
        for _ in 0..if parts & has::OPERANDS != 0 { cursor.count("operands")? } else { 0 } {
            self.operand(op, cursor)?;
        }
        if parts & has::SUCCESSORS != 0 {
            let successors =
                cursor.list(|cursor| cursor.index(self.region.block_count, "block").map(|number| number as u32))?;
            self.reader.ir.set_successors(op, successors);
        }
        if parts & has::USE_LIST_ORDERS != 0 {
            skip_use_list_orders(cursor, results)?;
        }
        if parts & has::REGIONS != 0 { self.regions(op, cursor) } else { Ok(()) }
    }

    fn dictionary(&mut self, cursor: &mut Cursor<'_>) -> Result<AttrId> {
        let attribute = self.reader.attribute(cursor)?;
        match self.reader.ir.context[attribute] {
            Attribute::Dictionary(_) => Ok(attribute),
            _ => Err(cursor.error("an op's attributes are not a dictionary")),
        }
    }

    #[inline]
    fn define(&mut self, value: ValueId, cursor: &Cursor<'_>) -> Result<()> {
        if self.region.next_slot < self.region.end_slot {
            self.slots[self.region.next_slot] = Some(value);
            self.region.next_slot += 1;
        } else if self.region.depth > 0 {
            return Err(cursor.error("a region defines more values than it declares"));
        }
        Ok(())
    }

    #[inline(always)]
    fn operand(&mut self, op: OpId, cursor: &mut Cursor<'_>) -> Result<()> {
        let value_slot =
            self.region.first_visible + cursor.index(self.slots.len() - self.region.first_visible, "value")?;
        let value = self.slots[value_slot].unwrap_or_else(|| {
            self.forward.push(Forward {
                operand_slot: self.reader.ir.next_operand_slot(),
                value_slot,
                offset: cursor.offset(),
            });
            ValueId::new(0)
        });
        self.reader.ir.add_operand(op, value);
        Ok(())
    }

    #[inline(never)]
    fn regions(&mut self, op: OpId, cursor: &mut Cursor<'_>) -> Result<()> {
        let (count, is_isolated) = cursor.flagged()?;
        let count = cursor.checked_count(count, "regions")?;
        if count > 0 && is_isolated && self.reader.container.version >= since::NESTED_SECTIONS {
            let (id, mut section) = cursor.section()?;
            if id != SectionId::Ops as u8 {
                return Err(section.error("expected the section of an op's regions"));
            }
            (0..count).try_for_each(|index| self.region(op, index, true, &mut section))?;
            return section.expect_done("an op's regions");
        }
        (0..count).try_for_each(|index| self.region(op, index, is_isolated, cursor))
    }

    fn region(&mut self, op: OpId, index: usize, is_isolated: bool, cursor: &mut Cursor<'_>) -> Result<()> {
        let block_count = cursor.count("blocks")?;
        if block_count == 0 {
            self.reader.ir.ensure_regions(op, index + 1);
            return Ok(());
        }
        let (outer, first, first_forward) = (self.region, self.slots.len(), self.forward.len());
        limits::REGION_DEPTH.check(outer.depth, cursor.offset())?;
        let end_slot = first + cursor.count("values")?;
        if end_slot > self.reader.file.len() {
            return Err(cursor.error("nested regions declare more values than the file has bytes"));
        }
        // The large outer region leaves room for small ones inside it, so that it need not move.
        self.slots.reserve(end_slot - first + SPARE_SLOTS * usize::from(first == 0));
        self.slots.resize(end_slot, None);
        let first_visible = if is_isolated { first } else { outer.first_visible };
        self.region = Region { block_count, first_visible, next_slot: first, end_slot, depth: outer.depth + 1 };
        (0..block_count).try_for_each(|_| self.block(op, index, cursor))?;
        for late in self.forward.extract_if(first_forward.., |late| late.value_slot >= first) {
            let value =
                self.slots[late.value_slot].ok_or_else(|| Error::new(late.offset, "an operand is never defined"))?;
            self.reader.ir.set_operand(late.operand_slot, value);
        }
        self.slots.truncate(first);
        self.region = outer;
        Ok(())
    }

    fn block(&mut self, op: OpId, region: usize, cursor: &mut Cursor<'_>) -> Result<()> {
        let (op_count, has_arguments) = cursor.flagged()?;
        let block = self.reader.ir.open_block(op, region);
        if has_arguments {
            self.arguments(block, cursor)?;
        }
        (0..cursor.checked_count(op_count, "ops")?).try_for_each(|_| self.op(cursor))?;
        self.reader.ir.close_block(block);
        Ok(())
    }

    fn arguments(&mut self, block: BlockId, cursor: &mut Cursor<'_>) -> Result<()> {
        let (version, count) = (self.reader.container.version, cursor.count("block arguments")?);
        for _ in 0..count {
            let (ty, has_location) = if version >= since::OPTIONAL_ARGUMENT_LOCATIONS {
                cursor.flagged()?
            } else {
                (cursor.varint()?, true)
            };
            let ty = self.reader.type_at(cursor, ty)?;
            let location = if has_location { self.reader.location(cursor)? } else { LocId::UNKNOWN };
            let value = self.reader.ir.add_argument(block, ty, location);
            self.define(value, cursor)?;
        }
        if version >= since::USE_LIST_ORDERS && cursor.byte()? != 0 {
            skip_use_list_orders(cursor, count)?;
        }
        Ok(())
    }
}

/// These restore the order of MLIR's in-memory lists of uses, which has no meaning and which the IR does not keep.
fn skip_use_list_orders(cursor: &mut Cursor<'_>, value_count: usize) -> Result<()> {
    for _ in 0..if value_count > 1 { cursor.count("use-list orders")? } else { 1 } {
        if value_count > 1 {
            cursor.index(value_count, "value")?;
        }
        let (uses, _) = cursor.flagged()?;
        (0..cursor.checked_count(uses, "uses")?).try_for_each(|_| cursor.varint().map(drop))?;
    }
    Ok(())
}
