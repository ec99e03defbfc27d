//! Instructions, with those that the text only implies.

use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, Label, LocId, TypeId, ValueId};

use super::Reader;
use crate::graph::{Instruction, Opcode};
use crate::limits::{NAME_BYTES, NESTING};
use crate::opcodes;

#[derive(Clone, Copy)]
pub(super) struct SpelledOpcode<'a> {
    opcode: Opcode,
    /// What a short form such as `reduce-scatter-start` runs.
    wrapped: Option<&'a [u8]>,
}

impl<'a> Reader<'a> {
    /// `name = shape opcode(operands), attributes`
    pub(super) fn instruction(&mut self) -> Result<ValueId> {
        let start = self.scanner.start();
        let name = self.scanner.name("an instruction")?;
        self.scanner.expect(b'=')?;
        let ty = self.optional_shape()?;
        self.operation(Some(name), ty, start, 0)
    }

    #[inline(always)]
    fn optional_shape(&mut self) -> Result<Option<TypeId>> {
        if self.scanner.peek() == b'%' {
            return Ok(None);
        }
        let (token, mut after) = (self.scanner.token(), self.scanner);
        after.at += token.len();
        match self.shapes.get(token) {
            Some(&known) if after.peek() != b'{' => {
                self.scanner = after;
                Ok(Some(known))
            }
            _ => self.scanned_shape(),
        }
    }

    fn scanned_shape(&mut self) -> Result<Option<TypeId>> {
        if !self.scanner.is_at_shape() {
            return Ok(None);
        }
        let mut before = self.scanner;
        self.scanner.skip_shape()?;
        let text = self.scanner.since(before.at);
        if let Some(&known) = self.shapes.get(text) {
            return Ok(Some(known));
        }
        let ty = self.graph.parse_shape(&mut before, 0)?;
        self.shapes.insert(text, ty);
        Ok(Some(ty))
    }

    #[inline]
    fn opcode(&mut self, word: &'a [u8], offset: usize) -> Result<SpelledOpcode<'a>> {
        if let Some(&known) = self.opcodes.get(word) {
            return Ok(known);
        }
        let (real, wrapped) = opcodes::asynchronous(word).unzip();
        let spelled = SpelledOpcode { opcode: self.graph.opcode(real.map_or(word, str::as_bytes), offset)?, wrapped };
        self.opcodes.insert(word, spelled);
        Ok(spelled)
    }

    /// Reads from the opcode on. An instruction with no name stands in another's operands, and has no attributes.
    fn operation(&mut self, name: Option<&[u8]>, ty: Option<TypeId>, start: usize, depth: usize) -> Result<ValueId> {
        NESTING.check(depth, start)?;
        let word = self.scanner.name("an opcode")?;
        let SpelledOpcode { opcode, wrapped } = self.opcode(word, start)?;
        let first_operand = self.operands.len();
        self.scanner.expect(b'(')?;
        let own_attribute = match (word, ty) {
            (b"parameter" | b"constant", None) => {
                return Err(Error::new(start, "a parameter or a constant needs a shape"));
            }
            (b"parameter", _) => {
                let before = self.scanner;
                let number = self.scanner.integer()?;
                if number < 0 {
                    return Err(before.expected("a parameter number"));
                }
                self.loose_parameter = self.loose_parameter.map(|next| next.max(number.saturating_add(1)));
                let digits = self.scanner.since(before.at).trim_ascii();
                Some(
                    *self
                        .parameter_numbers
                        .entry(number)
                        .or_insert_with(|| self.graph.attribute(b"parameter_number", digits)),
                )
            }
            (b"constant", Some(ty)) => {
                let value = self.graph.parse_literal(&mut self.scanner, ty, name.unwrap_or(word))?;
                Some((self.graph.context().symbol("value"), value))
            }
            _ => {
                self.operand_list(depth)?;
                wrapped.map(|wrapped| self.graph.attribute(b"async_wrapped_opcode", wrapped))
            }
        };
        self.scanner.expect(b')')?;
        self.entries.clear();
        self.entries.extend(own_attribute);
        let location = if name.is_some() { self.instruction_attributes()? } else { LocId::UNKNOWN };
        let attributes = self.graph.dictionary(&mut self.entries);
        let operands = &self.operands[first_operand..];
        let ty = match ty {
            Some(ty) => ty,
            None => self.graph.infer_shape(word, operands, attributes, start)?,
        };
        let name = match name {
            Some(name) => self.names.define(&mut self.graph, name, start)?,
            None => self.names.invent(self.graph.context(), &[word, b".anon"].concat()),
        };
        let value = self.graph.add(&Instruction { opcode, name, ty, operands, attributes, location });
        self.operands.truncate(first_operand);
        Ok(value)
    }

    fn operand_list(&mut self, depth: usize) -> Result<()> {
        let mut has_more = self.scanner.peek() != b')';
        while has_more {
            let operand = self.operand(depth)?;
            self.operands.push(operand);
            has_more = self.scanner.eat(b',');
        }
        Ok(())
    }

    /// `x`, `f32[2] %x`, `%tuple#0` or `negate(x)`
    #[inline]
    fn operand(&mut self, depth: usize) -> Result<ValueId> {
        let ty = self.optional_shape()?;
        let start = self.scanner.start();
        let name = self.scanner.name("an operand")?;
        if self.scanner.peek() == b'(' {
            self.scanner.at = start;
            return self.operation(None, ty, start, depth + 1);
        }
        let mut value = match (self.names.find(&self.graph, name), self.loose_parameter) {
            (Some(value), _) => value,
            (None, Some(number)) => self.implied_parameter(name, ty, number, start)?,
            (None, None) => return Err(undefined(name, start)),
        };
        let mut depth = 0;
        while self.scanner.eat(b'#') {
            depth += 1;
            NESTING.check(depth, start)?;
            let index = self.scanner.integer()?;
            value = self.implied_element(value, index, start)?;
        }
        Ok(value)
    }

    fn implied_parameter(&mut self, name: &[u8], ty: Option<TypeId>, number: i64, offset: usize) -> Result<ValueId> {
        self.loose_parameter = Some(number.saturating_add(1));
        let kept = if ty.is_some() { "a parameter" } else { "a parameter of unknown shape" };
        self.graph.notes.add(format!("An operand that the text does not define is shown as {kept}"));
        let name = self.names.define(&mut self.graph, name, offset)?;
        let attributes = self.only_attribute(b"parameter_number", number);
        self.add_implied(b"parameter", name, ty.unwrap_or(TypeId::UNKNOWN), &[], attributes)
    }

    fn implied_element(&mut self, tuple: ValueId, index: i64, offset: usize) -> Result<ValueId> {
        if let Some(&known) = self.tuple_elements.get(&(tuple, index)) {
            return Ok(known);
        }
        let (tuple_name, tuple_type) = (self.graph.name_of(tuple), self.graph.builder[tuple].ty);
        let ty = self.graph.element_type(tuple_type, index).or((tuple_type == TypeId::UNKNOWN).then_some(tuple_type));
        let ty = ty.ok_or_else(|| Error::new(offset, format!("`{}` has no element {index}", excerpt(tuple_name))))?;
        let name = [tuple_name, format!("_{index}").as_bytes()].concat();
        NAME_BYTES.check(name.len(), offset)?;
        let name = self.names.invent(self.graph.context(), &name);
        let attributes = self.only_attribute(b"index", index);
        let element = self.add_implied(b"get-tuple-element", name, ty, &[tuple], attributes)?;
        self.tuple_elements.insert((tuple, index), element);
        Ok(element)
    }

    fn only_attribute(&mut self, name: &[u8], value: i64) -> AttrId {
        let entry = self.graph.attribute(name, value.to_string().as_bytes());
        self.graph.context().dictionary(&mut [entry])
    }

    fn add_implied(
        &mut self,
        opcode: &'a [u8],
        name: Label,
        ty: TypeId,
        operands: &[ValueId],
        attributes: AttrId,
    ) -> Result<ValueId> {
        let opcode = self.opcode(opcode, self.scanner.at)?.opcode;
        Ok(self.graph.add(&Instruction { opcode, name, ty, operands, attributes, location: LocId::UNKNOWN }))
    }
}

#[cold]
pub(super) fn undefined(name: &[u8], offset: usize) -> Error {
    Error::new(offset, format!("no earlier instruction of this computation is called `{}`", excerpt(name)))
}
