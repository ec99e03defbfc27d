//! Ops: what all of them share, and the generic form.

use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{LocId, Location, OpId, TypeId, ValueId};

use super::Parser;
use super::regions::{Label, RegionForm};
use super::values::Definition;
use crate::dialects::as_properties;
use crate::limits;
use crate::versions::Versions;

impl<'s> Parser<'s, '_> {
    pub(super) fn op(&mut self) -> Result<OpId> {
        let offset = self.text.at;
        // Nearly every op has one name at most, and then nothing is allocated.
        let (mut first, mut more) = (None, Vec::new());
        if self.text.peek() == b'%' {
            first = Some(self.result_name()?);
            while self.text.eat(b',') {
                more.push(self.result_name()?);
            }
            self.text.expect(b'=')?;
        }
        let named: usize = first.iter().chain(&more).map(|definition| definition.count as usize).sum();
        let start = self.text;
        let op =
            self.repeated_or(
                named,
                |parser| if start.peek() == b'"' { parser.generic_op() } else { parser.custom_op(named) },
            )?;
        let location = self.trailing_location()?;
        self.ir[op].location = location.unwrap_or_else(|| {
            let (line, column) = self.lines.locate(self.source, offset);
            self.context().location(Location::Input { line, column })
        });
        let mut results = self.ir.results(op);
        if named > 0 && named != results.len() {
            let name = excerpt(self.ir.name(op));
            return Err(start.error(format!("`{name}` has {} results here, and {named} are named", results.len())));
        }
        let mut next = results.next().map_or(0, ValueId::index);
        for definition in first.into_iter().chain(more) {
            self.define(definition, ValueId::new(next))?;
            next += definition.count as usize;
        }
        Ok(op)
    }

    /// `%name`, or `%name:3` for several results.
    #[inline]
    fn result_name(&mut self) -> Result<Definition<'s>> {
        let mut definition = self.definition()?;
        if self.text.eat(b':') {
            definition.count = self.text.small()?;
        }
        if definition.count == 0 {
            return Err(Error::new(definition.at, "a name must stand for at least one result"));
        }
        Ok(definition)
    }

    fn generic_op(&mut self) -> Result<OpId> {
        let (start, name) = (self.text, self.text.string()?);
        limits::NAME_BYTES.check(name.len(), start.at)?;
        if self.text.peek() != b'(' || name.is_empty() {
            return Err(start.expected("an op"));
        }
        let form =
            RegionForm { is_isolated: matches!(&*name, b"builtin.module" | b"func.func"), ..RegionForm::default() };
        let name = self.context().symbol(name);
        let op = self.ir.add_op(name, LocId::UNKNOWN);
        let mut operands = self.list(b"()", Self::operand)?;
        if self.text.peek() == b'[' {
            let labels = self.list(b"[]", Self::label)?;
            self.add_branches(op, labels);
        }
        if self.text.peek() == b'<' {
            self.evidence.observe(Versions::WITH_PROPERTIES);
            let properties = self.inside(b"<>", Self::attribute)?;
            self.ir[op].properties = as_properties(self.context(), properties);
        }
        if self.text.peek() == b'(' {
            let mut indices = 0..;
            self.each_in(b"()", |parser| parser.region(op, indices.next().unwrap_or(0), &[], form))?;
        }
        if self.text.peek() == b'{' {
            self.ir[op].attributes = self.dictionary()?;
        }
        self.text.expect(b':')?;
        let (types, mut count) = (self.text, 0);
        self.each_in(b"()", |parser| {
            let ty = parser.ty()?;
            operands.get_mut(count).into_iter().for_each(|operand| operand.ty = Some(ty));
            count += 1;
            Ok(())
        })?;
        if count != operands.len() {
            return Err(types.error(format!("the op has {} operands, and {count} types for them", operands.len())));
        }
        self.text.expect_token("->")?;
        let results = self.result_types()?;
        operands.into_iter().try_for_each(|operand| self.add_operand(op, operand))?;
        self.add_results(op, results);
        Ok(op)
    }

    #[inline]
    pub(super) fn add_results(&mut self, op: OpId, types: impl IntoIterator<Item = TypeId>) {
        for ty in types {
            self.ir.add_result(op, ty);
        }
    }

    pub(super) fn add_branches(&mut self, op: OpId, labels: Vec<Label<'s>>) {
        if let Some(region) = self.regions.last_mut().filter(|_| !labels.is_empty()) {
            region.branches.push((op, labels));
        }
    }
}
