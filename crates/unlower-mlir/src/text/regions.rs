//! Regions, their blocks, and the branches between those.

use hashbrown::HashMap;
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{BlockId, LocId, OpId, Symbol, TypeId};

use super::Parser;
use super::locations::INHERITED;
use super::values::Definition;
use crate::limits;

/// A block's name where a branch uses it.
#[derive(Clone, Copy)]
pub(super) struct Label<'s> {
    name: &'s [u8],
    at: usize,
}

/// A block argument that has been read and not yet defined.
#[derive(Clone, Copy)]
pub(super) struct Argument<'s> {
    pub definition: Definition<'s>,
    pub ty: TypeId,
    pub location: LocId,
}

impl<'s> Argument<'s> {
    pub fn new(definition: Definition<'s>, ty: TypeId) -> Self {
        Self { definition, ty, location: INHERITED }
    }
}

/// A region that is open.
pub(super) struct Region<'s> {
    /// Values that were defined when fewer regions were open are hidden by an isolated op.
    pub visible_from: u32,
    pub first_op: usize,
    /// The op that the region belongs to.
    pub owner: Option<Symbol>,
    scope: usize,
    blocks: HashMap<&'s [u8], u32>,
    pub branches: Vec<(OpId, Vec<Label<'s>>)>,
}

/// What an op's syntax says about one of its regions.
#[derive(Clone, Copy, Default)]
pub(super) struct RegionForm {
    pub is_isolated: bool,
    /// The op that ends its last block, and that the text may leave out.
    pub terminator: Option<Symbol>,
    /// Whether `{}` is one empty block rather than none.
    pub needs_block: bool,
    /// Whether the implied terminator yields the results of the op before it.
    pub yields_last_results: bool,
}

impl<'s> Parser<'s, '_> {
    pub(super) fn enter_region(&mut self, owner: Option<Symbol>, is_isolated: bool) -> Result<()> {
        limits::REGION_DEPTH.check(self.regions.len(), self.text.at)?;
        let outer = self.regions.last().map_or(0, |region| region.visible_from);
        self.regions.push(Region {
            visible_from: if is_isolated { self.regions.len() as u32 + 1 } else { outer },
            first_op: self.ir.ops().len(),
            owner,
            scope: self.values.scope_start(),
            blocks: HashMap::new(),
            branches: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn leave_region(&mut self) -> Result<()> {
        let Some(region) = self.regions.pop() else { return Ok(()) };
        self.values.end_scope(region.scope);
        for (op, labels) in region.branches {
            let undefined = |label: &Label<'_>| {
                Error::new(label.at, format!("the block `^{}` is not defined in this region", excerpt(label.name)))
            };
            let numbers =
                labels.iter().map(|label| region.blocks.get(label.name).copied().ok_or_else(|| undefined(label)));
            self.ir.set_successors(op, numbers.collect::<Result<_>>()?);
        }
        Ok(())
    }

    pub(super) fn label(&mut self) -> Result<Label<'s>> {
        Ok(Label { at: self.text.at, name: self.text.name(b'^', "a block such as `^bb1`")? })
    }

    /// `%name: type loc(…)`
    pub(super) fn argument(&mut self) -> Result<Argument<'s>> {
        let definition = self.definition()?;
        self.text.expect(b':')?;
        Ok(Argument { definition, ty: self.ty()?, location: self.trailing_location()?.unwrap_or(INHERITED) })
    }

    /// Reads region number `index` of `op`, whose syntax has already named the entry block's `arguments`.
    /// Ops are added as they are read, so an error in here ends the whole reading.
    pub(super) fn region(
        &mut self,
        op: OpId,
        index: usize,
        arguments: &[Argument<'s>],
        form: RegionForm,
    ) -> Result<()> {
        self.text.expect(b'{')?;
        self.enter_region(Some(self.ir[op].name), form.is_isolated)?;
        self.blocks(op, index, arguments, form).and_then(|()| self.leave_region()).map_err(Error::into_final)
    }

    fn blocks(&mut self, op: OpId, index: usize, arguments: &[Argument<'s>], form: RegionForm) -> Result<()> {
        let may_be_blockless = arguments.is_empty() && form.terminator.is_none() && !form.needs_block;
        if may_be_blockless && self.text.eat(b'}') {
            self.ir.ensure_regions(op, index + 1);
            return Ok(());
        }
        // `tosa.cond_if` names its arguments, and then the block names them again.
        let mut arguments = if self.text.peek() == b'^' { &[] } else { arguments };
        loop {
            let block = self.ir.open_block(op, index);
            self.define_arguments(block, std::mem::take(&mut arguments))?;
            if self.text.peek() == b'^' && self.ir.arguments(block).len() == 0 {
                self.block_header(block)?;
            }
            let mut last = None;
            while !matches!(self.text.peek(), b'}' | b'^') {
                if self.text.is_at_end() {
                    return Err(self
                        .text
                        .error(format!("the text ends inside a region of `{}`", excerpt(self.ir.name(op)))));
                }
                last = Some(self.op()?);
            }
            let is_last = self.text.eat(b'}');
            if let Some(terminator) =
                form.terminator.filter(|&name| is_last && last.is_none_or(|last| !self.is_terminator(last, name)))
            {
                self.add_terminator(terminator, last.filter(|_| form.yields_last_results));
            }
            self.ir.close_block(block);
            if is_last {
                return Ok(());
            }
        }
    }

    /// Another version may end the block with another op, as `scf.parallel` did with `scf.yield`.
    fn is_terminator(&self, op: OpId, expected: Symbol) -> bool {
        self.ir[op].name == expected || self.ir.name(op).ends_with(b".yield")
    }

    fn add_terminator(&mut self, name: Symbol, yielded: Option<OpId>) {
        let terminator = self.ir.add_op(name, INHERITED);
        for value in yielded.map(|op| self.ir.results(op)).into_iter().flatten() {
            self.ir.add_operand(terminator, value);
        }
        // These hold the parallel writes of a loop, in a block that is there even if there are none.
        if matches!(&self.ir.context[name], b"scf.forall.in_parallel" | b"scf.foreach_thread.perform_concurrently") {
            let block = self.ir.open_block(terminator, 0);
            self.ir.close_block(block);
        }
    }

    fn block_header(&mut self, block: BlockId) -> Result<()> {
        let (label, number) = (self.label()?, self.ir[block].number);
        if self.regions.last_mut().and_then(|region| region.blocks.insert(label.name, number)).is_some() {
            return Err(Error::new(label.at, format!("the block `^{}` is defined twice", excerpt(label.name))));
        }
        if self.text.peek() == b'(' {
            let arguments = self.list(b"()", Self::argument)?;
            self.define_arguments(block, &arguments)?;
        }
        self.text.expect(b':')
    }

    fn define_arguments(&mut self, block: BlockId, arguments: &[Argument<'s>]) -> Result<()> {
        arguments.iter().try_for_each(|argument| {
            let value = self.ir.add_argument(block, argument.ty, argument.location);
            self.define(argument.definition, value)
        })
    }
}
