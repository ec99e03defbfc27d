//! The module that both readers build.

use bytes::Bytes;
use hashbrown::HashMap;
use unlower_decode::{Error, Notes, Result, excerpt};
use unlower_ir::{
    AttrId, Attribute, BlockId, Builder, Context, Label, LocId, Module, NamedAttribute, OpId, Owner, Symbol, TypeId,
    ValueId,
};

use crate::opcodes;
use crate::shape::Shape;

/// About the least that an instruction takes in either format.
pub(crate) const BYTES_PER_INSTRUCTION: usize = 96;

pub(crate) struct Graph {
    pub builder: Builder,
    pub notes: Notes,
    pub shapes: HashMap<TypeId, Shape>,
    computation_op: Symbol,
    module_block: BlockId,
}

/// The name of an op, made once for each opcode.
#[derive(Clone, Copy)]
pub(crate) struct Opcode {
    name: Symbol,
    is_known: bool,
}

pub(crate) struct Instruction<'a> {
    pub opcode: Opcode,
    pub name: Label,
    pub ty: TypeId,
    pub operands: &'a [ValueId],
    pub attributes: AttrId,
    pub location: LocId,
}

impl Graph {
    pub fn new(input: &Bytes) -> Self {
        let mut builder = Builder::expecting(input.len() / BYTES_PER_INSTRUCTION);
        builder.context.share_labels_with(input.clone());
        builder.habits.is_spelled_as_hlo = true;
        let [module_op, computation_op] = ["hlo.module", "hlo.computation"].map(|name| builder.context.symbol(name));
        let root = builder.add_op(module_op, LocId::UNKNOWN);
        let module_block = builder.open_block(root, 0);
        Self { builder, notes: Notes::default(), shapes: HashMap::new(), computation_op, module_block }
    }

    #[inline]
    pub fn context(&mut self) -> &mut Context {
        &mut self.builder.context
    }

    /// `offset` is where the opcode stands.
    pub fn opcode(&mut self, opcode: &[u8], offset: usize) -> Result<Opcode> {
        // These two would pass for the structure around the instructions.
        if matches!(opcode, b"" | b"module" | b"computation") {
            return Err(Error::new(offset, format!("`{}` is not an opcode", excerpt(opcode))));
        }
        Ok(Opcode { name: self.context().symbol([b"hlo.", opcode].concat()), is_known: opcodes::is_known(opcode) })
    }

    pub fn open_computation(&mut self, name: &[u8]) -> (OpId, BlockId) {
        let op = self.builder.add_op(self.computation_op, LocId::UNKNOWN);
        let label = self.context().label(name);
        self.builder.set_op_label(op, label);
        (op, self.builder.open_block(op, 0))
    }

    pub fn close_computation(
        &mut self,
        (op, block): (OpId, BlockId),
        root: ValueId,
        mut attributes: Vec<NamedAttribute>,
    ) {
        self.builder.close_block(block);
        let root = self.name_of(root).to_vec();
        attributes.push((self.context().symbol("root"), self.context().string(root)));
        self.builder[op].attributes = self.dictionary(&mut attributes);
    }

    pub fn mark_entry(&mut self, computation: OpId) {
        let mut attributes = self.builder.attributes(computation).collect::<Vec<_>>();
        attributes.push((self.context().symbol("entry"), self.context().attribute(Attribute::Unit)));
        self.builder[computation].attributes = self.dictionary(&mut attributes);
    }

    /// Interns attributes. Of several with one name, the last counts.
    #[inline]
    pub fn dictionary(&mut self, entries: &mut Vec<NamedAttribute>) -> AttrId {
        if entries.is_empty() {
            return AttrId::EMPTY;
        }
        if entries.len() > 1 {
            entries.reverse();
            entries.sort_by_key(|entry| entry.0);
            entries.dedup_by_key(|entry| entry.0);
        }
        self.context().dictionary(entries)
    }

    #[inline]
    pub fn add(&mut self, instruction: &Instruction<'_>) -> ValueId {
        let Instruction { opcode, name, ty, operands, attributes, location } = *instruction;
        if !opcode.is_known {
            let spelled = excerpt(&self.builder.context[opcode.name]["hlo.".len()..]);
            self.notes.add(format!("The opcode `{spelled}` is not known; its operands, shape and attributes are kept"));
        }
        let op = self.builder.add_op(opcode.name, location);
        self.builder.set_op_label(op, name);
        self.builder[op].attributes = attributes;
        operands.iter().for_each(|&operand| self.builder.add_operand(op, operand));
        self.builder.add_result(op, ty)
    }

    /// The name of the instruction whose result `value` is.
    pub fn name_of(&self, value: ValueId) -> &[u8] {
        let Owner::Op(op) = self.builder[value].owner() else { return b"" };
        self.builder.own_name(op).unwrap_or_default()
    }

    pub fn finish(mut self, name: &[u8], mut attributes: Vec<NamedAttribute>) -> Module {
        let label = self.context().label(name);
        self.builder.set_op_label(OpId::ROOT, label);
        self.builder[OpId::ROOT].attributes = self.dictionary(&mut attributes);
        self.builder.close_block(self.module_block);
        self.builder.limitations = self.notes.into_limitations();
        self.builder.finish()
    }
}
