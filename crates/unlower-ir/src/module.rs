//! The graph: ops, blocks and values.

use std::ops::{Index, IndexMut, Range};

use smallvec::SmallVec;

use crate::{AttrId, Blob, BlockId, Context, Label, LocId, NamedAttribute, OpId, Symbol, TypeId, ValueId};

/// A run of items in one of a module's arenas.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub start: u32,
    pub len: u32,
}

impl Run {
    #[inline]
    pub fn between(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// One operation.
#[derive(Clone, Debug)]
pub struct Op {
    /// The dialect and the op, such as `stablehlo.add`.
    pub name: Symbol,
    /// Where it came from.
    pub location: LocId,
    /// The dictionary of the op's own attributes. Where a file stores them without names and the reader
    /// cannot name them, an array that describes each slot.
    pub properties: AttrId,
    /// The dictionary of its other attributes.
    pub attributes: AttrId,
    /// The block that holds it; `None` for the root.
    pub parent: Option<BlockId>,
    pub(crate) first_operand: u32,
    pub(crate) first_result: u32,
    /// An index into `Module::structures`.
    pub(crate) structure: u32,
}

/// Ops with fewer operands and results than this, and no control flow, share their structures.
pub(crate) const FEW: u32 = 8;

/// The blocks of a region. Nearly always there is one, which then needs no allocation.
pub type Region = SmallVec<[BlockId; 2]>;

/// How many operands and results an op has, and its control flow.
#[derive(Clone, Debug, Default)]
pub(crate) struct Structure {
    pub operand_count: u32,
    pub result_count: u32,
    pub regions: SmallVec<[Region; 1]>,
    pub successors: Box<[u32]>,
    /// The index after the op's last descendant, or 0 if it has none.
    pub end: u32,
}

/// A list of ops with arguments.
#[derive(Clone, Debug)]
pub struct Block {
    /// The op that holds it.
    pub owner: OpId,
    /// Which of the owner's regions it is in.
    pub region: u32,
    /// Its place in that region.
    pub number: u32,
    pub(crate) arguments: Run,
    pub(crate) first_argument_location: u32,
    /// Its ops and all their descendants.
    pub(crate) ops: Run,
}

/// An SSA value.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// Its type.
    pub ty: TypeId,
    /// The index of an op or, if [`IS_BLOCK`] is set, of a block.
    owner: u32,
}

const IS_BLOCK: u32 = 1 << 31;

impl Value {
    #[inline]
    pub(crate) fn new(ty: TypeId, owner: Owner) -> Self {
        let owner = match owner {
            Owner::Op(op) => op.index() as u32,
            Owner::Block(block) => block.index() as u32 | IS_BLOCK,
        };
        Self { ty, owner }
    }

    /// What defines it.
    pub fn owner(self) -> Owner {
        let index = (self.owner & !IS_BLOCK) as usize;
        if self.owner & IS_BLOCK == 0 { Owner::Op(OpId::new(index)) } else { Owner::Block(BlockId::new(index)) }
    }
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// It is a result of this op.
    Op(OpId),
    /// It is an argument of this block.
    Block(BlockId),
}

/// Named data that a file keeps beside its ops.
#[derive(Clone, Debug)]
pub struct Resource {
    /// The dialect or tool that it belongs to.
    pub owner: Symbol,
    /// Whether the owner is a tool rather than a dialect.
    pub is_external: bool,
    /// The key by which attributes refer to it.
    pub name: Symbol,
    /// The data.
    pub value: ResourceValue,
}

/// The data of a [`Resource`].
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub enum ResourceValue {
    Blob { alignment: u32, data: Blob },
    Bool(bool),
    String(Symbol),
}

/// Ways in which producers differ, which matter when a module is written out or hashed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// Boolean tensors are kept as bits. Later producers keep a byte for each element.
    pub packs_booleans: bool,
    /// Nothing rules out LLVM 16, which has other names for the attributes that hold segment sizes.
    pub may_be_llvm_16: bool,
    /// Types and attributes are spelled as HLO spells them, so only their meanings are MLIR.
    pub is_spelled_as_hlo: bool,
}

/// A tree of ops under one root. Index it with an id to get the op, block or value.
#[derive(Debug, Default)]
pub struct Module {
    /// What the ops' ids refer to.
    pub context: Context,
    /// Weights and other named data.
    pub resources: Vec<Resource>,
    /// What the reader did not understand, a sentence each.
    pub limitations: Vec<String>,
    /// How the producer's own tools would write it.
    pub habits: Habits,
    pub(crate) ops: Vec<Op>,
    /// The first are the shared ones, at `operand_count * FEW + result_count`.
    pub(crate) structures: Vec<Structure>,
    pub(crate) blocks: Vec<Block>,
    pub(crate) values: Vec<Value>,
    pub(crate) operands: Vec<ValueId>,
    pub(crate) argument_locations: Vec<LocId>,
    /// These two are by id, and may be shorter than their arenas.
    pub(crate) op_labels: Vec<Option<Label>>,
    pub(crate) value_labels: Vec<Option<Label>>,
}

impl OpId {
    /// The op that holds all the others.
    pub const ROOT: Self = Self::new(0);
}

impl Module {
    #[inline]
    pub(crate) fn structure(&self, op: OpId) -> &Structure {
        &self.structures[self[op].structure as usize]
    }

    /// Every op in pre-order.
    pub fn ops(&self) -> impl ExactSizeIterator<Item = OpId> + DoubleEndedIterator + use<> {
        (0..self.ops.len()).map(OpId::new)
    }

    /// Each op name in use, with how many ops have it.
    pub fn op_counts(&self) -> Vec<(Symbol, usize)> {
        let mut counts = vec![0; self.context.symbol_count()];
        self.ops.iter().for_each(|op| counts[op.name.index()] += 1);
        (0..).map(Symbol::new).zip(counts).filter(|&(_, count)| count > 0).collect()
    }

    /// The dialects' blobs, which constants refer to by these names. A tool's are no constants.
    pub fn blobs(&self) -> impl Iterator<Item = (Symbol, &Blob)> + Clone {
        self.resources.iter().filter_map(|resource| match &resource.value {
            ResourceValue::Blob { data, .. } if !resource.is_external => Some((resource.name, data)),
            _ => None,
        })
    }

    /// Every value.
    pub fn values(&self) -> impl ExactSizeIterator<Item = ValueId> + use<> {
        (0..self.values.len()).map(ValueId::new)
    }

    /// The values that `op` uses.
    #[inline]
    pub fn operands(&self, op: OpId) -> &[ValueId] {
        &self.operands[self[op].first_operand as usize..][..self.structure(op).operand_count as usize]
    }

    /// The values that `op` defines.
    #[inline]
    pub fn results(&self, op: OpId) -> impl ExactSizeIterator<Item = ValueId> + Clone + use<> {
        Run { start: self[op].first_result, len: self.structure(op).result_count }.range().map(ValueId::new)
    }

    /// The blocks of each of `op`'s regions.
    pub fn regions(&self, op: OpId) -> &[Region] {
        &self.structure(op).regions
    }

    /// The numbers of the blocks, in `op`'s own region, that it may branch to.
    pub fn successors(&self, op: OpId) -> &[u32] {
        &self.structure(op).successors
    }

    /// The index of the first op after `op` that is not inside it.
    pub fn end_of(&self, op: OpId) -> usize {
        (self.structure(op).end as usize).max(op.index() + 1)
    }

    /// The op whose region holds `op`.
    pub fn parent(&self, op: OpId) -> Option<OpId> {
        self[op].parent.map(|block| self[block].owner)
    }

    /// The ops directly in `block`.
    pub fn children(&self, block: BlockId) -> impl Iterator<Item = OpId> + '_ {
        let Range { start, end } = self[block].ops.range();
        let within = move |index: usize| (index < end).then(|| OpId::new(index));
        std::iter::successors(within(start), move |&op| within(self.end_of(op)))
    }

    /// The last of those, found without a look at the others.
    pub fn last_child(&self, block: BlockId) -> Option<OpId> {
        let last = self[block].ops.range().last().map(OpId::new);
        std::iter::successors(last, |&op| self.parent(op)).find(|&op| self[op].parent == Some(block))
    }

    /// The arguments of `block`.
    pub fn arguments(&self, block: BlockId) -> impl ExactSizeIterator<Item = ValueId> + Clone + use<> {
        self[block].arguments.range().map(ValueId::new)
    }

    /// The location of each argument of `block`.
    pub fn argument_locations(&self, block: BlockId) -> &[LocId] {
        let block = &self[block];
        &self.argument_locations[block.first_argument_location as usize..][..block.arguments.len as usize]
    }

    /// The name of `op`.
    pub fn name(&self, op: OpId) -> &[u8] {
        &self.context[self[op].name]
    }

    /// What the file calls this one op, in formats that name each: an HLO instruction, an ONNX node.
    pub fn op_label(&self, op: OpId) -> Option<Label> {
        self.op_labels.get(op.index()).copied().flatten()
    }

    /// What the file calls a value, in formats where that name matters: an ONNX tensor.
    pub fn value_label(&self, value: ValueId) -> Option<Label> {
        self.value_labels.get(value.index()).copied().flatten()
    }

    /// The name that `op` gives itself: its label, or the symbol that it defines.
    pub fn own_name(&self, op: OpId) -> Option<&[u8]> {
        let symbol = || Some(&self.context[self.context.as_string(self.attribute(op, "sym_name")?)?]);
        self.op_label(op).map(|label| &self.context[label]).or_else(symbol)
    }

    /// Sets what [`Self::op_label`] returns.
    #[inline]
    pub fn set_op_label(&mut self, op: OpId, label: Label) {
        set_label(&mut self.op_labels, op.index(), label);
    }

    /// Sets what [`Self::value_label`] returns.
    pub fn set_value_label(&mut self, value: ValueId, label: Label) {
        set_label(&mut self.value_labels, value.index(), label);
    }

    /// The properties of `op`, then its other attributes.
    pub fn attributes(&self, op: OpId) -> impl Iterator<Item = NamedAttribute> + '_ {
        let op = &self[op];
        self.context.entries(op.properties).iter().chain(self.context.entries(op.attributes)).copied()
    }

    /// The property or attribute of `op` that is called `name`.
    pub fn attribute(&self, op: OpId, name: &str) -> Option<AttrId> {
        self.context.entry(self[op].properties, name).or_else(|| self.context.entry(self[op].attributes, name))
    }

    /// A number for each value, by id, that depends only on the graph: in pre-order, an op's results and
    /// then its blocks' arguments. Ids themselves follow the order in which a reader met the values.
    pub fn value_numbers(&self) -> Vec<u32> {
        let mut numbers = vec![0; self.values.len()];
        let mut next = 0..;
        for op in self.ops() {
            let arguments = self.regions(op).iter().flatten().flat_map(|&block| self.arguments(block));
            self.results(op)
                .chain(arguments)
                .zip(&mut next)
                .for_each(|(value, number)| numbers[value.index()] = number);
        }
        numbers
    }

    /// Replaces every operand by what `replacement` returns for it.
    pub fn map_operands(&mut self, mut replacement: impl FnMut(ValueId) -> ValueId) {
        self.operands.iter_mut().for_each(|operand| *operand = replacement(*operand));
    }

    /// Replaces the location of every op and block argument. `replacement` gets the old location, and the new
    /// one of the enclosing op.
    pub fn map_locations(&mut self, mut replacement: impl FnMut(LocId, LocId) -> LocId) {
        for op in self.ops() {
            let enclosing = self.parent(op).map_or(LocId::UNKNOWN, |parent| self[parent].location);
            self[op].location = replacement(self[op].location, enclosing);
        }
        for block in &self.blocks {
            let locations = &mut self.argument_locations[block.first_argument_location as usize..];
            for location in &mut locations[..block.arguments.len as usize] {
                *location = replacement(*location, self.ops[block.owner.index()].location);
            }
        }
    }
}

#[inline]
fn set_label(labels: &mut Vec<Option<Label>>, index: usize, label: Label) {
    labels.resize(labels.len().max(index + 1), None);
    labels[index] = Some(label);
}

macro_rules! arenas {
    ($($id:ty => $item:ty, $field:ident;)*) => {$(
        impl Index<$id> for Module {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl IndexMut<$id> for Module {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    )*};
}

arenas! {
    OpId => Op, ops;
    BlockId => Block, blocks;
    ValueId => Value, values;
}
