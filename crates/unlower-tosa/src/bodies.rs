//! A block of the file as a block of ops.

use hashbrown::HashMap;
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, BlockId, LocId, OpId, TypeId, ValueId};

use crate::attributes::Attributes;
use crate::limits::{REGION_DEPTH, TABLE_BYTES};
use crate::outline::{Block, Declaration, Step};
use crate::tables::{Fields, location, operator};
use crate::{Reader, locations};

/// The names of one block.
pub(crate) struct Scope<'a> {
    block: &'a Block<'a>,
    values: HashMap<&'a [u8], ValueId>,
}

/// What asks for a name: its place in the file, and its location.
type Site = (usize, LocId);

impl<'a> Reader<'a> {
    /// Fills a region of an op with `block`. Returns the new block and its last op.
    pub(crate) fn body(
        &mut self,
        block: &'a Block<'a>,
        (owner, region): (OpId, usize),
        terminator: &str,
    ) -> Result<(BlockId, OpId)> {
        REGION_DEPTH.check(self.scopes.len(), block.offset)?;
        self.scopes.push(Scope { block, values: HashMap::new() });
        let (opened, site) = (self.module.open_block(owner, region), (block.offset, LocId::UNKNOWN));
        for &name in &block.inputs {
            let ty = self.declaration(name, site).and_then(|declaration| self.type_of(declaration))?;
            let argument = self.module.add_argument(opened, ty, LocId::UNKNOWN);
            self.define(name, argument, site)?;
        }
        block.steps.iter().try_for_each(|step| self.step(step))?;
        let operands = block.outputs.iter().map(|name| self.value(name, site)).collect::<Result<Vec<_>>>()?;
        let end = self.op(terminator, &operands, Vec::new(), site)?;
        self.module.close_block(opened);
        self.scopes.pop();
        Ok((opened, end))
    }

    pub(crate) fn op(
        &mut self,
        name: &str,
        operands: &[ValueId],
        properties: Vec<(&str, AttrId)>,
        site: Site,
    ) -> Result<OpId> {
        self.budget.spend(TABLE_BYTES, site.0)?;
        let (name, properties) = (self.module.context.symbol(name), self.module.context.record(properties));
        let op = self.module.add_op(name, site.1);
        self.module[op].properties = properties;
        operands.iter().for_each(|&operand| self.module.add_operand(op, operand));
        Ok(op)
    }

    fn declaration(&mut self, name: &[u8], (offset, _): Site) -> Result<Declaration<'a>> {
        self.budget.spend(4 + name.len(), offset)?;
        let found = self.scopes.iter().rev().find_map(|scope| scope.block.declarations.get(name).copied());
        found.ok_or_else(|| Error::new(offset, format!("no tensor or shape is called `{}`", excerpt(name))))
    }

    fn define(&mut self, name: &'a [u8], value: ValueId, (offset, _): Site) -> Result<()> {
        let label = self.module.context.label(name);
        self.module.set_value_label(value, label);
        match self.scopes.last_mut().and_then(|scope| scope.values.insert(name, value)) {
            Some(_) => Err(Error::new(offset, format!("`{}` is given a value twice", excerpt(name)))),
            None => Ok(()),
        }
    }

    /// The value that `name` has here. A variable is read for it, and data that no operator brings gets its constant.
    fn value(&mut self, name: &'a [u8], site: Site) -> Result<ValueId> {
        let declaration = self.declaration(name, site)?;
        if let Some(variable) = declaration.variable()? {
            let (properties, ty) = (self.naming(variable, site)?, self.type_of(declaration)?);
            let op = self.op(self.schema.pick("tosa.variable.read", "tosa.variable_read"), &[], properties, site)?;
            return Ok(self.module.add_result(op, ty));
        }
        // A branch may have names of its own that are also in use around it.
        let has_data = self.has_data(declaration)?;
        for scope in self.scopes.iter().rev() {
            match scope.values.get(name) {
                Some(&value) => return Ok(value),
                None if has_data && scope.block.declarations.contains_key(name) => break,
                None => {}
            }
        }
        if has_data {
            return self.constant(name, site);
        }
        Err(Error::new(site.0, format!("`{}` is used where nothing has given it a value", excerpt(name))))
    }

    fn naming(&mut self, variable: &[u8], site: Site) -> Result<Vec<(&'static str, AttrId)>> {
        self.budget.spend(variable.len(), site.0)?;
        Ok(vec![("name", self.module.context.string(variable))])
    }

    /// Gives `name` its value, which for a variable is a write.
    fn assign(&mut self, name: &'a [u8], value: ValueId, site: Site) -> Result<()> {
        let Some(variable) = self.declaration(name, site)?.variable()? else { return self.define(name, value, site) };
        let properties = self.naming(variable, site)?;
        self.op(self.schema.pick("tosa.variable.write", "tosa.variable_write"), &[value], properties, site).map(drop)
    }

    fn constant(&mut self, name: &'a [u8], site: Site) -> Result<ValueId> {
        let declaration = self.declaration(name, site)?;
        let (ty, data) = (self.type_of(declaration)?, self.data(declaration)?);
        let is_shape = self.module.context[ty].element().is_none();
        let op = self.op(
            if is_shape { "tosa.const_shape" } else { "tosa.const" },
            &[],
            vec![(self.schema.pick("value", "values"), data)],
            site,
        )?;
        let scales = self.scales(declaration)?.map(|scales| ("scales", scales));
        self.module[op].attributes = self.module.context.record(scales);
        let value = self.module.add_result(op, ty);
        self.assign(name, value, site).map(|()| value)
    }

    fn step(&mut self, step: &'a Step<'a>) -> Result<()> {
        let text = step.table.table(operator::LOCATION)?.map_or(Ok(&[][..]), |table| table.text(location::TEXT))?;
        self.budget.spend(TABLE_BYTES + text.len(), step.table.offset)?;
        let site = (step.table.offset, locations::parse(&mut self.module.context, text));
        let name = step.operator.map_or("unknown", |operator| operator.name);
        match (name, &step.inputs[..], &step.outputs[..]) {
            ("const" | "const_shape", [], &[output]) => return self.constant(output, site).map(drop),
            // Variables are declared in the module.
            ("variable", ..) => return Ok(()),
            ("identity" | "variable_read" | "variable_write", &[input], &[output])
                if self
                    .declaration(input, site)?
                    .variable()?
                    .or(self.declaration(output, site)?.variable()?)
                    .is_some() =>
            {
                return self.value(input, site).and_then(|value| self.assign(output, value, site));
            }
            _ => {}
        }

        let mut operands = step.inputs.iter().map(|input| self.value(input, site)).collect::<Result<Vec<_>>>()?;
        let Attributes { properties, constants } = self.attributes_of(step, operands.first().copied())?;
        // Some writers of TOSA 0.80 give these as inputs too.
        for constant in constants.into_iter().skip(operands.len().saturating_sub(1)) {
            let op = self.op("tosa.const", &[], vec![("value", constant)], site)?;
            let ty = self.module.context[constant].ty().unwrap_or(TypeId::UNKNOWN);
            operands.push(self.module.add_result(op, ty));
        }
        let op = self.op(&format!("tosa.{name}"), &operands, properties, site)?;
        for (region, graph) in step.graphs.iter().enumerate() {
            self.budget.spend(graph.len(), site.0)?;
            let missing = || Error::new(site.0, format!("no region or block is called `{}`", excerpt(graph)));
            let block = &self.outline.blocks[*self.outline.by_name.get(graph).ok_or_else(missing)?];
            self.body(block, (op, region), "tosa.yield")?;
        }
        for output in &step.outputs {
            let ty = self.declaration(output, site).and_then(|declaration| self.type_of(declaration))?;
            self.module.add_result(op, ty);
        }
        step.outputs
            .iter()
            .zip(self.module.results(op))
            .try_for_each(|(output, value)| self.assign(output, value, site))
    }

    fn attributes_of(&mut self, step: &Step<'a>, first_operand: Option<ValueId>) -> Result<Attributes> {
        let Some(operator) = step.operator else {
            let code = step.table.unsigned(operator::OP)?;
            self.notes
                .add(format!("Operator {code} is not known, and is shown as `tosa.unknown` without its attributes"));
            return Ok(Attributes {
                properties: vec![("opcode", self.module.context.integer(64, code.into()))],
                constants: Vec::new(),
            });
        };
        let input = first_operand.and_then(|operand| self.module.context[self.module[operand].ty].element());
        self.attributes(operator, step.attributes, input.unwrap_or(TypeId::UNKNOWN))
    }
}
