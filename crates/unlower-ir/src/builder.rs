//! Builds a module in the order in which a file lists it.

use std::ops::{Deref, DerefMut};

use crate::module::{FEW, Run, Structure};
use crate::{AttrId, Block, BlockId, LocId, Module, Op, OpId, Owner, Region, Symbol, TypeId, Value, ValueId};

/// A module under construction.
///
/// Add an op, then its blocks, each closed after its ops. Operands and results may be set before or after the blocks.
#[derive(Debug)]
pub struct Builder {
    module: Module,
    current: Option<BlockId>,
    is_in_order: bool,
}

impl Default for Builder {
    fn default() -> Self {
        let shared = (0..FEW * FEW).map(|index| Structure {
            operand_count: index / FEW,
            result_count: index % FEW,
            ..Structure::default()
        });
        Self { module: Module { structures: shared.collect(), ..Module::default() }, current: None, is_in_order: true }
    }
}

impl Deref for Builder {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        &self.module
    }
}

impl DerefMut for Builder {
    #[inline]
    fn deref_mut(&mut self) -> &mut Module {
        &mut self.module
    }
}

impl Builder {
    /// Makes room for about `ops` ops, if the system has it, so that the arenas need not move as they grow.
    pub fn expecting(ops: usize) -> Self {
        const MOST: usize = 1 << 22;
        let (mut builder, ops) = (Self::default(), ops.min(MOST));
        let module = &mut builder.module;
        let _ = (module.ops.try_reserve(ops), module.values.try_reserve(ops), module.operands.try_reserve(2 * ops));
        // In networks, about one op in ten has a region.
        let _ = (module.structures.try_reserve(ops / 8), module.blocks.try_reserve(ops / 8));
        module.context.reserve_locations(ops);
        builder
    }

    /// Adds an op to the open block. The first op is the root.
    #[inline]
    pub fn add_op(&mut self, name: Symbol, location: LocId) -> OpId {
        let empty = AttrId::EMPTY;
        let op = Op {
            name,
            location,
            properties: empty,
            attributes: empty,
            parent: self.current,
            first_operand: 0,
            first_result: 0,
            structure: 0,
        };
        self.module.ops.push(op);
        OpId::new(self.module.ops.len() - 1)
    }

    /// The slot that the next operand added will have, for [`Self::set_operand`].
    #[inline]
    pub fn next_operand_slot(&self) -> usize {
        self.module.operands.len()
    }

    /// Appends an operand to `op`. An op's operands must be added with no other op's between them.
    #[inline(always)]
    pub fn add_operand(&mut self, op: OpId, value: ValueId) {
        let (slot, count) = (self.module.operands.len() as u32, self.module.structure(op).operand_count);
        self.module.operands.push(value);
        self.module[op].first_operand = slot - count;
        match &mut self.module[op].structure {
            shared if *shared < FEW * FEW && count + 1 < FEW => *shared += FEW,
            _ => self.own_structure(op).operand_count += 1,
        }
    }

    /// Fills in an operand that was used before it was defined.
    pub fn set_operand(&mut self, slot: usize, value: ValueId) {
        self.module.operands[slot] = value;
    }

    /// Appends a result to `op`. An op's results must be added with no other value between them.
    #[inline]
    pub fn add_result(&mut self, op: OpId, ty: TypeId) -> ValueId {
        let index = self.module.values.len();
        self.module.values.push(Value::new(ty, Owner::Op(op)));
        let count = self.module.structure(op).result_count;
        self.module[op].first_result = index as u32 - count;
        match &mut self.module[op].structure {
            shared if *shared < FEW * FEW && count + 1 < FEW => *shared += 1,
            _ => self.own_structure(op).result_count += 1,
        }
        ValueId::new(index)
    }

    /// Sets the numbers of the blocks that `op` branches to.
    pub fn set_successors(&mut self, op: OpId, successors: Vec<u32>) {
        self.own_structure(op).successors = successors.into();
    }

    /// Gives `op` at least `count` regions; the new ones are empty.
    pub fn ensure_regions(&mut self, op: OpId, count: usize) {
        if self.regions(op).len() < count {
            self.own_structure(op).regions.resize(count, Region::new());
        }
    }

    /// Opens a new block at the end of one of `op`'s regions.
    pub fn open_block(&mut self, op: OpId, region: usize) -> BlockId {
        self.ensure_regions(op, region + 1);
        let id = BlockId::new(self.module.blocks.len());
        // Some syntaxes list a later region first.
        self.is_in_order &= region + 1 == self.regions(op).len() || self.end_of(op) == op.index() + 1;
        let blocks = &mut self.own_structure(op).regions[region];
        blocks.push(id);
        let number = blocks.len() as u32 - 1;
        let block = Block {
            owner: op,
            region: region as u32,
            number,
            arguments: Run::default(),
            first_argument_location: self.module.argument_locations.len() as u32,
            ops: Run::between(self.module.ops.len(), self.module.ops.len()),
        };
        self.module.blocks.push(block);
        self.current = Some(id);
        id
    }

    /// Appends an argument to a block that has no ops yet.
    pub fn add_argument(&mut self, block: BlockId, ty: TypeId, location: LocId) -> ValueId {
        let index = self.module.values.len();
        self.module.values.push(Value::new(ty, Owner::Block(block)));
        self.module.argument_locations.push(location);
        let arguments = &mut self.module[block].arguments;
        *arguments = Run { start: index as u32 - arguments.len, len: arguments.len + 1 };
        ValueId::new(index)
    }

    /// Closes the open block; further ops go after its owner.
    pub fn close_block(&mut self, block: BlockId) {
        let end = self.module.ops.len();
        let closed = &mut self.module[block];
        closed.ops = Run::between(closed.ops.start as usize, end);
        let owner = closed.owner;
        self.own_structure(owner).end = end as u32;
        self.current = self.module[owner].parent;
    }

    /// The finished module.
    pub fn finish(mut self) -> Module {
        if !self.is_in_order {
            self.module.retain_ops(|_| true);
        }
        self.module
    }

    /// The finished module, without its root if all that holds is one op of the root's own name.
    pub fn finish_without_wrapper(self) -> Module {
        let mut module = self.finish();
        let only = OpId::new(1);
        if module.ops.len() > 1
            && module.end_of(only) == module.ops.len()
            && module[only].name == module[OpId::ROOT].name
        {
            module.drop_root();
        }
        module
    }

    fn own_structure(&mut self, op: OpId) -> &mut Structure {
        if self.module[op].structure < FEW * FEW {
            let copy = self.module.structure(op).clone();
            self.module[op].structure = self.module.structures.len() as u32;
            self.module.structures.push(copy);
        }
        let index = self.module[op].structure as usize;
        &mut self.module.structures[index]
    }
}
