//! Builds a module in the order in which a file lists it.

use std::ops::{Deref, DerefMut};

use crate::module::{Nest, Run};
use crate::{AttrId, Block, BlockId, LocId, Module, Op, OpId, Owner, Symbol, TypeId, Value, ValueId};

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
        Self { module: Module { nests: vec![Nest::default()], ..Module::default() }, current: None, is_in_order: true }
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
        const MOST: usize = 1 << 20;
        let (mut builder, ops) = (Self::default(), ops.min(MOST));
        let module = &mut builder.module;
        let _ = (module.ops.try_reserve(ops), module.values.try_reserve(ops), module.operands.try_reserve(2 * ops));
        module.context.reserve_locations(ops);
        builder
    }

    /// Adds an op to the open block. The first op is the root.
    #[inline]
    pub fn add_op(&mut self, name: Symbol, location: LocId) -> OpId {
        let (operands, results, empty) = (Run::default(), Run::default(), AttrId::EMPTY);
        let op = Op { name, location, properties: empty, attributes: empty, parent: self.current, operands, results, nest: 0 };
        self.module.ops.push(op);
        OpId::new(self.module.ops.len() - 1)
    }

    /// The slot that the next operand added will have, for [`Self::set_operand`].
    #[inline]
    pub fn next_operand_slot(&self) -> usize {
        self.module.operands.len()
    }

    /// Appends an operand to `op`. An op's operands must be added with no other op's between them.
    #[inline]
    pub fn add_operand(&mut self, op: OpId, value: ValueId) {
        let slot = self.module.operands.len();
        self.module.operands.push(value);
        extend(&mut self.module[op].operands, slot);
    }

    /// Fills in an operand that was used before it was defined.
    pub fn set_operand(&mut self, slot: usize, value: ValueId) {
        self.module.operands[slot] = value;
    }

    /// Appends a result to `op`. An op's results must be added with no other value between them.
    #[inline]
    pub fn add_result(&mut self, op: OpId, ty: TypeId) -> ValueId {
        let index = self.module.values.len();
        self.module.values.push(Value { ty, owner: Owner::Op(op) });
        extend(&mut self.module[op].results, index);
        ValueId::new(index)
    }

    /// Sets the numbers of the blocks that `op` branches to.
    pub fn set_successors(&mut self, op: OpId, successors: Vec<u32>) {
        self.nest(op).successors = successors;
    }

    /// Gives `op` at least `count` regions; the new ones are empty.
    pub fn ensure_regions(&mut self, op: OpId, count: usize) {
        if self.regions(op).len() < count {
            let regions = &mut self.nest(op).regions;
            regions.reserve_exact(usize::from(regions.is_empty()));
            regions.resize(count, Vec::new());
        }
    }

    /// Opens a new block at the end of one of `op`'s regions.
    pub fn open_block(&mut self, op: OpId, region: usize) -> BlockId {
        self.ensure_regions(op, region + 1);
        let id = BlockId::new(self.module.blocks.len());
        // Some syntaxes list a later region first.
        self.is_in_order &= region + 1 == self.regions(op).len() || self.end_of(op) == op.index() + 1;
        let blocks = &mut self.nest(op).regions[region];
        blocks.reserve_exact(usize::from(blocks.is_empty()));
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
        self.module.values.push(Value { ty, owner: Owner::Block(block) });
        self.module.argument_locations.push(location);
        extend(&mut self.module[block].arguments, index);
        ValueId::new(index)
    }

    /// Closes the open block; further ops go after its owner.
    pub fn close_block(&mut self, block: BlockId) {
        let end = self.module.ops.len();
        let closed = &mut self.module[block];
        closed.ops = Run::between(closed.ops.start as usize, end);
        let owner = closed.owner;
        self.nest(owner).end = end as u32;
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
        if module.ops.len() > 1 && module.end_of(only) == module.ops.len() && module[only].name == module[OpId::ROOT].name {
            module.drop_root();
        }
        module
    }

    fn nest(&mut self, op: OpId) -> &mut Nest {
        if self.module[op].nest == 0 {
            self.module[op].nest = self.module.nests.len() as u32;
            self.module.nests.push(Nest::default());
        }
        let index = self.module[op].nest as usize;
        &mut self.module.nests[index]
    }
}

#[inline]
fn extend(run: &mut Run, index: usize) {
    if run.len == 0 {
        run.start = index as u32;
    }
    debug_assert_eq!(run.range().end, index);
    run.len += 1;
}
