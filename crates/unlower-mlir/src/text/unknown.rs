//! An op in a custom syntax that we do not know. It keeps its results, operands, regions and location.
//!
//! Printers put nearly every op on one line and open each region at the end of a line, which tells where the op ends.

use unlower_decode::{Result, excerpt};
use unlower_ir::{LocId, NamedAttribute, OpId, Symbol, Type, TypeId};

use super::Parser;
use super::regions::{Argument, Label, RegionForm};
use super::values::{Definition, Use};
use crate::limits;

#[derive(Default)]
struct Sighted<'s> {
    operands: Vec<Use<'s>>,
    /// Names that the next region may define.
    arguments: Vec<(Argument<'s>, Use<'s>)>,
    labels: Vec<Label<'s>>,
    attributes: Vec<NamedAttribute>,
    /// The results of a function type, or the types after an arrow, if nothing followed them.
    results: Option<Vec<TypeId>>,
    closers: Vec<u8>,
    regions: usize,
}

impl<'s> Parser<'s, '_> {
    /// Reads what follows the name of an op with `result_count` results. `why` says what was not understood.
    pub(super) fn unknown_op(&mut self, name: Symbol, result_count: usize, why: &str) -> Result<OpId> {
        if result_count == 0 {
            self.suspect_other_output()?;
        }
        let (start, op, mut sighted) = (self.text, self.ir.add_op(name, LocId::UNKNOWN), Sighted::default());
        limits::UNTYPED_RESULTS.check(result_count, start.at)?;
        while !sighted.closers.is_empty() || !self.is_at_end_of_op() || self.is_at_continued_line() {
            self.sight(op, &mut sighted)?;
        }
        self.unknown_ops += 1;
        let Sighted { mut operands, arguments, labels, mut attributes, results, regions, .. } = sighted;
        // With no region to define them, these names were operands after all, or the parameters of a declaration.
        let is_declaration = result_count == 0
            && (start.peek() == b'@' || matches!(start.peek_word(), b"private" | b"public" | b"nested"));
        let is_parameter = |argument: &Argument<'_>| is_declaration && argument.ty != TypeId::UNKNOWN;
        operands
            .extend(arguments.into_iter().filter(|(argument, _)| !is_parameter(argument)).map(|(_, operand)| operand));
        operands.sort_by_key(|operand| operand.at);
        operands.into_iter().try_for_each(|operand| self.add_operand(op, operand))?;
        let results = results.filter(|types| types.len() == result_count);
        self.add_results(op, results.unwrap_or_else(|| vec![TypeId::UNKNOWN; result_count]));
        self.add_branches(op, labels);
        let mut head = start;
        let has_visibility = matches!(head.peek_word(), b"private" | b"public" | b"nested");
        head.advance(if has_visibility { head.peek_word().len() } else { 0 });
        if let Some(symbol) = head
            .symbol_name()
            .ok()
            .filter(|_| is_declaration && (has_visibility || regions > 0 && self.ir.operands(op).is_empty()))
        {
            attributes.push((self.context().symbol("sym_name"), self.context().string(symbol)));
        }
        attributes.sort_by_key(|entry| entry.0);
        attributes.dedup_by_key(|entry| entry.0);
        self.ir[op].attributes = self.context().dictionary(&mut attributes);
        let name = excerpt(self.ir.name(op));
        self.notes.add(format!("The syntax of `{name}` {why}, so its operands are in the text's order, and it may lack attributes and types"));
        Ok(op)
    }

    pub(super) fn is_at_end_of_op(&self) -> bool {
        !self.text.is_on_same_line() || self.text.peek() == b'}' || self.text.peek_word() == b"loc"
    }

    /// Whether the line before cannot end an op, or this one cannot start one.
    fn is_at_continued_line(&self) -> bool {
        let (before, word) = (&self.text.source[..self.text.previous_end], self.text.peek_word());
        let is_open = [&b"="[..], b",", b":", b"->"].iter().any(|ending| before.ends_with(ending));
        let is_of_result_names = |byte: &&u8| byte.is_ascii_alphanumeric() || b"%_.$-:, ".contains(byte);
        !self.text.is_on_same_line()
            && match self.text.peek() {
                0 | b'}' => false,
                b'(' | b'[' | b'<' | b':' | b',' | b'=' | b'-' => true,
                b'%' => self.text.rest().iter().find(|byte| !is_of_result_names(byte)) != Some(&b'='),
                _ if word == b"loc" => false,
                _ => {
                    is_open
                        || !word.is_empty() && !word.contains(&b'.') && b"([".contains(&self.text.peek_at(word.len()))
                }
            }
    }

    /// Takes one token or one larger part that we recognise.
    fn sight(&mut self, op: OpId, sighted: &mut Sighted<'s>) -> Result<()> {
        let is_outermost = sighted.closers.is_empty();
        let results = sighted.results.take();
        match self.text.peek() {
            b'%' => self.sight_value(sighted)?,
            b'^' => sighted.labels.push(self.label()?),
            b'{' if let Some(dictionary) = self.attempt(Self::dictionary_on_one_line)? => {
                sighted.attributes.extend(self.ir.context.entries(dictionary).iter().filter(|_| is_outermost));
                sighted.results = results;
            }
            b'{' if self.is_at_region() => {
                let arguments: Vec<_> = sighted.arguments.drain(..).map(|(argument, _)| argument).collect();
                self.region(op, sighted.regions, &arguments, RegionForm::default())?;
                (sighted.regions, sighted.results) = (sighted.regions + 1, results);
            }
            b'-' if is_outermost && self.text.eat_token("->") => sighted.results = self.attempt(Self::arrow_types)?,
            b'(' if is_outermost && let Some(ty) = self.attempt(Self::ty)? => {
                if let Type::Function { results, .. } = &self.ir.context[ty] {
                    sighted.results = Some(results.to_vec());
                }
            }
            open @ (b'(' | b'[' | b'{') => {
                limits::ATTRIBUTE_DEPTH.check(sighted.closers.len(), self.text.at)?;
                sighted.closers.push(if open == b'(' { b')' } else { open + 2 });
                self.text.advance(1);
            }
            b')' | b']' | b'}' | 0 => self.text.expect(sighted.closers.pop().unwrap_or(b'\n'))?,
            b'"' => self.text.raw_string().map(drop)?,
            b'#' | b'!' => self.attribute().map(drop)?,
            _ if self.is_at_type() && self.text.peek_at(self.text.peek_word().len()) == b'<' => self.ty().map(drop)?,
            b' '..=b'~' => self.text.advance(self.text.peek_word().len().max(1)),
            _ => return Err(self.text.expected("MLIR")),
        }
        Ok(())
    }

    fn arrow_types(&mut self) -> Result<Vec<TypeId>> {
        if self.text.peek() == b'(' { self.result_types() } else { self.bare_types() }
    }

    fn dictionary_on_one_line(&mut self) -> Result<unlower_ir::AttrId> {
        if self.is_at_region() { Err(self.text.expected("attributes")) } else { self.dictionary() }
    }

    fn is_at_region(&self) -> bool {
        let mut inside = self.text;
        inside.advance(1);
        !inside.is_on_same_line() && inside.peek() != b'['
    }

    /// A name that is not defined yet is likely a block argument, as in `%i = 0 to 8` or `%x: f32`.
    fn sight_value(&mut self, sighted: &mut Sighted<'s>) -> Result<()> {
        let operand = self.operand()?;
        if operand.value.is_some() {
            sighted.operands.push(operand);
            return Ok(());
        }
        let mut argument = Argument::new(Definition { name: operand.name, count: 1, at: operand.at }, TypeId::UNKNOWN);
        if !sighted.closers.is_empty() {
            argument.ty =
                self.attempt(|parser| parser.text.expect(b':').and_then(|()| parser.ty()))?.unwrap_or(TypeId::UNKNOWN);
        }
        // A location at the end of the line is the op's own.
        let before = self.text;
        match self.trailing_location()? {
            Some(location) if self.text.is_on_same_line() && self.text.peek() != b'}' => argument.location = location,
            _ => self.text = before,
        }
        sighted.arguments.push((argument, operand));
        Ok(())
    }
}
