//! A whole module as text.

use std::fmt::{self, Result, Write};
use std::io;

use unlower_ir::{AttrId, BlockId, LocId, Module, OpId, Resource, ResourceValue, TypeId, ValueId};

use super::aliases::{Aliases, Item};
use super::spell::{Name, Quoted, Speller, listed, separated, type_text};

/// Writes `module` in the generic form, with its locations and resources. `%7` is the value numbered 7.
pub fn write_module(module: &Module, out: impl io::Write) -> io::Result<()> {
    let aliases = Aliases::choose(module);
    let speller = Speller { context: &module.context, out: Sink { out, error: None }, aliases: Some(&aliases) };
    let mut printer = Printer { module, numbers: module.value_numbers(), speller };
    let written =
        printer.definitions(&aliases).and_then(|()| printer.op(OpId::ROOT, 0)).and_then(|()| printer.resources());
    written.map_err(|error| printer.speller.out.error.unwrap_or_else(|| io::Error::other(error)))
}

struct Sink<W> {
    out: W,
    error: Option<io::Error>,
}

impl<W: io::Write> Write for Sink<W> {
    fn write_str(&mut self, text: &str) -> Result {
        self.out.write_all(text.as_bytes()).map_err(|error| {
            self.error = Some(error);
            fmt::Error
        })
    }
}

struct Printer<'a, W> {
    module: &'a Module,
    numbers: Vec<u32>,
    speller: Speller<'a, W>,
}

impl<W: Write> Write for Printer<'_, W> {
    fn write_str(&mut self, text: &str) -> Result {
        self.speller.write_str(text)
    }
}

impl<W: Write> Printer<'_, W> {
    fn definitions(&mut self, aliases: &Aliases) -> Result {
        aliases.definitions().try_for_each(|item| {
            write!(self, "{item} = ")?;
            match item {
                Item::Type(ty) => self.speller.whole_type(ty)?,
                Item::Attribute(attribute) => self.speller.whole_attribute(attribute)?,
                Item::Location(location) => {
                    self.write_str("loc(")?;
                    self.speller.whole_location(location)?;
                    self.write_char(')')?;
                }
            }
            self.write_char('\n')
        })
    }

    fn op(&mut self, op: OpId, indent: usize) -> Result {
        let module = self.module;
        write!(self, "{:indent$}", "")?;
        separated(self, module.results(op), Self::value)?;
        let equals = if module.results(op).len() > 0 { " = " } else { "" };
        write!(self, "{equals}{}(", Quoted(module.name(op)))?;
        separated(self, module.operands(op).iter().copied(), Self::value)?;
        self.write_char(')')?;
        if !module.successors(op).is_empty() {
            write!(self, "[{}]", listed(module.successors(op).iter().map(|number| format!("^bb{number}"))))?;
        }
        if module[op].properties != AttrId::EMPTY {
            self.write_str(" <")?;
            self.speller.whole_attribute(module[op].properties)?;
            self.write_char('>')?;
        }
        if !module.regions(op).is_empty() {
            self.write_str(" (")?;
            separated(self, module.regions(op), |printer, blocks| printer.region(blocks, indent))?;
            self.write_char(')')?;
        }
        self.attributes(op)?;
        self.write_str(" : ")?;
        let inputs: Vec<TypeId> = module.operands(op).iter().map(|&value| module[value].ty).collect();
        let results: Vec<TypeId> = module.results(op).map(|value| module[value].ty).collect();
        self.speller.function_type(&inputs, &results)?;
        self.location(module[op].location)?;
        self.write_char('\n')
    }

    fn attributes(&mut self, op: OpId) -> Result {
        let module = self.module;
        let (entries, as_llvm_16) = (module.context.entries(module[op].attributes), module.habits.may_be_llvm_16);
        // What other formats have, and MLIR has no place for.
        let label = module.op_label(op).map(|label| format!("unlower.name = {}", Quoted(&module.context[label])));
        let shape = module.results(op).next().filter(|_| module.habits.is_spelled_as_hlo).map(|result| {
            format!("unlower.shape = {}", Quoted(type_text(&module.context, module[result].ty, usize::MAX).as_bytes()))
        });
        let extras = listed(label.into_iter().chain(shape));
        if entries.is_empty() && extras.is_empty() {
            return Ok(());
        }
        write!(self, " {{{extras}{}", if entries.is_empty() || extras.is_empty() { "" } else { ", " })?;
        // Later versions still read the names that LLVM 16 gave these.
        separated(&mut self.speller, entries, |speller, &(name, value)| match &module.context[name] {
            b"operandSegmentSizes" if as_llvm_16 => speller.entry(b"operand_segment_sizes", value),
            b"resultSegmentSizes" if as_llvm_16 => speller.entry(b"result_segment_sizes", value),
            name => speller.entry(name, value),
        })?;
        self.write_char('}')
    }

    fn region(&mut self, blocks: &[BlockId], indent: usize) -> Result {
        let module = self.module;
        self.write_str("{\n")?;
        for &block in blocks {
            if blocks.len() > 1 || module.arguments(block).len() > 0 || module.children(block).next().is_none() {
                self.block_header(block, indent)?;
            }
            module.children(block).try_for_each(|child| self.op(child, indent + 2))?;
        }
        write!(self, "{:indent$}}}", "")
    }

    fn block_header(&mut self, block: BlockId, indent: usize) -> Result {
        let module = self.module;
        write!(self, "{:indent$}^bb{}", "", module[block].number)?;
        if module.arguments(block).len() > 0 {
            self.write_char('(')?;
            separated(
                self,
                module.arguments(block).zip(module.argument_locations(block)),
                |printer, (value, &location)| {
                    printer.value(value)?;
                    printer.write_str(": ")?;
                    printer.speller.ty(module[value].ty)?;
                    printer.location(location)
                },
            )?;
            self.write_char(')')?;
        }
        self.write_str(":\n")
    }

    fn value(&mut self, value: ValueId) -> Result {
        write!(self.speller, "%{}", self.numbers[value.index()])
    }

    fn location(&mut self, location: LocId) -> Result {
        self.write_str(" loc(")?;
        self.speller.location(location)?;
        self.write_char(')')
    }

    fn resources(&mut self) -> Result {
        let module = self.module;
        let mut sorted: Vec<&Resource> = module.resources.iter().collect();
        sorted.sort_by_key(|resource| (resource.is_external, resource.owner));
        if sorted.is_empty() {
            return Ok(());
        }
        self.write_str("\n{-#")?;
        separated(self, sorted.chunk_by(|a, b| a.is_external == b.is_external), |printer, section| {
            write!(printer, "\n  {}_resources: {{", if section[0].is_external { "external" } else { "dialect" })?;
            separated(printer, section.chunk_by(|a, b| a.owner == b.owner), |printer, group| {
                write!(printer, "\n    {}: {{", Name(&module.context[group[0].owner]))?;
                separated(printer, group, |printer, resource| printer.resource(resource))?;
                printer.write_str("\n    }")
            })?;
            printer.write_str("\n  }")
        })?;
        self.write_str("\n#-}\n")
    }

    fn resource(&mut self, resource: &Resource) -> Result {
        let context = &self.module.context;
        write!(self, "\n      {}: ", Name(&context[resource.name]))?;
        match &resource.value {
            ResourceValue::Blob { alignment, data } => self.speller.hexadecimal(&alignment.to_le_bytes(), data),
            ResourceValue::Bool(value) => write!(self, "{value}"),
            ResourceValue::String(text) => write!(self, "{}", Quoted(&context[*text])),
        }
    }
}
