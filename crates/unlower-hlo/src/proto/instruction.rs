//! `HloInstructionProto`: the fields that place an instruction in the graph.

use unlower_decode::protobuf::Message;
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, LocId, ScalarKind};

use super::Reader;
use super::record::Record;
use crate::attributes::Reference;
use crate::graph::{Instruction, Opcode};
use crate::limits::NAME_BYTES;

impl<'a> Reader<'a> {
    pub(super) fn instruction(&mut self, message: Message<'a>) -> Result<()> {
        let (mut fields, start) = (message, message.range().start);
        let (mut name, mut spelled_opcode, mut id): (&[u8], &[u8], _) = (b"", b"", 0);
        let (mut shape, mut literal, mut location) = (None, None, LocId::UNKNOWN);
        let (mut called, mut predecessors, mut undefined) = (Vec::new(), Vec::new(), None);
        self.key.clear();
        self.operands.clear();
        self.entries.clear();
        while let Some(field) = fields.next() {
            let field = field?;
            match field.number {
                1 => name = field.bytes()?,
                2 => spelled_opcode = field.bytes()?,
                3 => shape = Some(field.message()?),
                7 => location = self.metadata(field.message()?)?,
                8 => literal = Some(field.message()?),
                35 => id = field.integer()?,
                36 => field.each_integer(|id| match self.value(id, field.offset) {
                    Ok(value) => self.operands.push(value),
                    Err(error) => undefined = Some(error),
                })?,
                37 => field.each_integer(|id| predecessors.push(id))?,
                38 => field.each_integer(|id| called.push(id))?,
                _ => self.key.extend_from_slice(&self.file[field.offset..fields.range().start]),
            }
        }
        undefined.map_or(Ok(()), Err)?;
        NAME_BYTES.check(name.len().max(spelled_opcode.len()), start)?;
        let opcode = self.opcode(spelled_opcode, start)?;
        let shape =
            shape.ok_or_else(|| Error::new(start, format!("the instruction `{}` has no shape", excerpt(name))))?;
        let ty = self.shape(shape, 0)?;
        if spelled_opcode == b"constant" {
            let value = literal.map(|literal| self.literal(literal, name, 0)).transpose()?;
            let value = value.unwrap_or_else(|| self.graph.absent_literal(ty, name));
            self.entries.push((self.graph.context().symbol("value"), value));
        } else if let Some(literal) = literal {
            let value = self.literal(literal, b"literal", 0)?;
            self.entries.push((self.graph.context().symbol("literal"), value));
        }
        if !called.is_empty() || !predecessors.is_empty() {
            self.references(spelled_opcode, &called, &predecessors, start)?;
        }
        let mut attributes = self.shared_attributes(message, spelled_opcode)?;
        if !self.entries.is_empty() {
            self.entries.extend_from_slice(self.graph.builder.context.entries(attributes));
            attributes = self.graph.dictionary(&mut self.entries);
        }
        let name = self.graph.context().label(name);
        let value = self.graph.add(&Instruction { opcode, name, ty, operands: &self.operands, attributes, location });
        match self.ids.insert(id, value) {
            Some(_) => Err(Error::new(start, format!("another instruction of this computation has the id {id}"))),
            None => Ok(()),
        }
    }

    #[inline]
    fn opcode(&mut self, spelled: &'a [u8], offset: usize) -> Result<Opcode> {
        if let Some(&known) = self.opcodes.get(spelled) {
            return Ok(known);
        }
        let opcode = self.graph.opcode(spelled, offset)?;
        self.opcodes.insert(spelled, opcode);
        Ok(opcode)
    }

    fn first_operand_scalar(&self) -> Option<ScalarKind> {
        Some(self.graph.array_of(self.graph.builder[*self.operands.first()?].ty)?.element.scalar)
    }

    /// The attributes that come from the fields in `key`.
    #[inline]
    fn shared_attributes(&mut self, message: Message<'a>, opcode: &[u8]) -> Result<AttrId> {
        let compares_floats = opcode == b"compare" && matches!(self.first_operand_scalar(), Some(ScalarKind::Float(_)));
        self.key.extend_from_slice(opcode);
        self.key.extend_from_slice(&(opcode.len() as u16).to_le_bytes());
        self.key.push(compares_floats.into());
        if let Some(&known) = self.attributes.get(&self.key) {
            return Ok(known);
        }
        let notes = self.graph.notes.total();
        let mut entries = self.instruction_attributes(Record::of(message)?, opcode, compares_floats)?;
        let attributes = self.graph.dictionary(&mut entries);
        // Notes count every use.
        if self.graph.notes.total() == notes {
            self.attributes.insert(self.key.clone(), attributes);
        }
        Ok(attributes)
    }

    fn references(&mut self, opcode: &[u8], called: &[i64], predecessors: &[i64], offset: usize) -> Result<()> {
        let (mut computations, mut instructions) = (Vec::new(), Vec::new());
        for id in called {
            let name = self.computation_names.get(id).copied();
            let name = name.ok_or_else(|| {
                Error::new(offset, format!("this instruction calls computation {id}, which the module lacks"))
            })?;
            self.spend(name.len(), offset)?;
            computations.push(name);
        }
        for &id in predecessors {
            let name = self.graph.name_of(self.value(id, offset)?).to_vec();
            self.spend(name.len(), offset)?;
            instructions.push(name);
        }
        let roles: &[&str] = match (opcode, called.len()) {
            // Only the start of an asynchronous op names its computation in the text.
            (_, 0) | (b"async-update" | b"async-done", 1) => &[],
            (b"while", 2) => &["body", "condition"],
            (b"select-and-scatter", 2) => &["select", "scatter"],
            (b"conditional", 2) if self.first_operand_scalar() == Some(ScalarKind::BOOL) => {
                &["true_computation", "false_computation"]
            }
            (b"conditional", _) => &["branch_computations"],
            (b"fusion" | b"async-start", 1) => &["calls"],
            (b"custom-call", _) | (_, 2..) => &["called_computations"],
            _ => &["to_apply"],
        };
        for (index, role) in roles.iter().map(|role| role.as_bytes()).enumerate() {
            self.entries.push(match Reference::of(role) {
                Some(Reference::Computation) => {
                    self.graph.reference_attribute(role, Reference::Computation, &computations[index..=index])
                }
                _ => self.graph.reference_attribute(role, Reference::Computations, &computations),
            });
        }
        if !instructions.is_empty() {
            self.entries.push(self.graph.reference_attribute(
                b"control-predecessors",
                Reference::Instructions,
                &instructions,
            ));
        }
        Ok(())
    }
}
