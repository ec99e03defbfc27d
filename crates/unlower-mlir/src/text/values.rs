//! SSA names: their scopes, and uses that come before the definition.

use hashbrown::HashMap;
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{OpId, Type, TypeId, ValueId};

use super::Parser;
use super::names::{Name, NameTable};
use crate::print::type_text;

/// The values that one name stands for: `%x#0`, `%x#1` and so on.
#[derive(Clone, Copy)]
struct Binding {
    first: ValueId,
    count: u32,
    /// How many regions were open when it was defined.
    depth: u32,
}

/// An operand as it is written.
#[derive(Clone, Copy)]
pub(super) struct Use<'s> {
    pub name: Name<'s>,
    index: u32,
    pub at: usize,
    /// `None` if the name is not defined yet.
    pub value: Option<ValueId>,
    /// The type that the op's text gives it.
    pub ty: Option<TypeId>,
}

impl Use<'_> {
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.name.text, self.index) == (other.name.text, other.index)
    }
}

/// A name on the left of an op's `=`, or a block argument's.
#[derive(Clone, Copy)]
pub(super) struct Definition<'s> {
    pub name: Name<'s>,
    pub count: u32,
    pub at: usize,
}

struct Forward<'s> {
    operand: Use<'s>,
    user: OpId,
    slot: usize,
}

pub(super) struct Values<'s> {
    bindings: NameTable<'s, Binding>,
    /// What each definition in an open region replaced.
    shadowed: Vec<(Name<'s>, Option<Binding>)>,
    forward: HashMap<&'s [u8], Vec<Forward<'s>>>,
}

impl<'s> Values<'s> {
    pub fn new(text_length: usize) -> Self {
        Self { bindings: NameTable::new(text_length), shadowed: Vec::new(), forward: HashMap::new() }
    }

    pub fn scope_start(&self) -> usize {
        self.shadowed.len()
    }

    pub fn end_scope(&mut self, start: usize) {
        for (name, outer) in self.shadowed.drain(start..).rev() {
            *self.bindings.slot(name) = outer;
        }
    }

    pub fn expect_all_defined(&self) -> Result<()> {
        let first = self.forward.values().flatten().min_by_key(|forward| forward.operand.at);
        first.map_or(Ok(()), |Forward { operand, .. }| {
            Err(Error::new(operand.at, format!("the value `%{}` is not defined", excerpt(operand.name.text))))
        })
    }
}

impl Binding {
    #[inline]
    fn pick(self, operand: &Use<'_>) -> Result<ValueId> {
        if operand.index >= self.count {
            return Err(self.too_few(operand));
        }
        Ok(ValueId::new(self.first.index() + operand.index as usize))
    }

    #[cold]
    fn too_few(self, operand: &Use<'_>) -> Error {
        let message =
            format!("`%{}` has no result {}: it has {}", excerpt(operand.name.text), operand.index, self.count);
        Error::new(operand.at, message).into_final()
    }
}

impl<'s> Parser<'s, '_> {
    #[inline(always)]
    pub(super) fn operand(&mut self) -> Result<Use<'s>> {
        let at = self.text.at;
        let name = self.text.value_name()?;
        let has_index = self.text.peek() == b'#' && self.text.peek_at(1).is_ascii_digit() && self.text.eat(b'#');
        let mut operand =
            Use { name, index: if has_index { self.text.small()? } else { 0 }, at, value: None, ty: None };
        let visible_from = self.regions.last().map_or(0, |region| region.visible_from);
        if let Some(binding) = self.values.bindings.get(name).filter(|binding| binding.depth >= visible_from) {
            operand.value = Some(binding.pick(&operand)?);
        }
        Ok(operand)
    }

    #[inline]
    pub(super) fn definition(&mut self) -> Result<Definition<'s>> {
        Ok(Definition { at: self.text.at, name: self.text.value_name()?, count: 1 })
    }

    /// The type of an operand: as it is written here, or else as it was defined.
    #[inline]
    pub(super) fn type_of(&self, operand: &Use<'_>) -> Option<TypeId> {
        operand.ty.or_else(|| operand.value.map(|value| self.ir[value].ty))
    }

    #[inline]
    pub(super) fn add_operand(&mut self, user: OpId, operand: Use<'s>) -> Result<()> {
        let slot = self.ir.next_operand_slot();
        self.ir.add_operand(user, operand.value.unwrap_or(ValueId::new(0)));
        match operand.value {
            Some(value) => self.reconcile(&operand, value),
            None => {
                self.values.forward.entry(operand.name.text).or_default().push(Forward { operand, user, slot });
                Ok(())
            }
        }
    }

    /// Checks the type written at a use against the definition's. A use also tells a type that was not known.
    #[inline]
    fn reconcile(&mut self, operand: &Use<'_>, value: ValueId) -> Result<()> {
        match operand.ty {
            Some(written) if written != self.ir[value].ty => self.reconcile_different(operand, written, value),
            _ => Ok(()),
        }
    }

    #[cold]
    fn reconcile_different(&mut self, operand: &Use<'_>, written: TypeId, value: ValueId) -> Result<()> {
        let defined = self.ir[value].ty;
        if defined == TypeId::UNKNOWN {
            self.ir[value].ty = written;
        } else if self.has_one_spelling(defined) && self.has_one_spelling(written) {
            let [written, defined] = [written, defined].map(|ty| type_text(&self.ir.context, ty, 120));
            let message = format!("`%{}` is used as {written}, but it is {defined}", excerpt(operand.name.text));
            return Err(Error::new(operand.at, message).into_final());
        }
        Ok(())
    }

    /// Two ids may name one type if it holds text that we keep as it is, or a layout that MLIR would simplify.
    fn has_one_spelling(&self, ty: TypeId) -> bool {
        match &self.ir.context[ty] {
            Type::Integer { .. } | Type::Index | Type::Float(_) | Type::Complex(_) | Type::None => true,
            Type::Tensor { element, encoding: None, .. }
            | Type::MemRef { element, layout: None, space: None, .. }
            | Type::Vector { element, .. } => self.has_one_spelling(*element),
            _ => false,
        }
    }

    #[inline]
    pub(super) fn define(&mut self, definition: Definition<'s>, first: ValueId) -> Result<()> {
        let Definition { name, count, at } = definition;
        let binding = Binding { first, count, depth: self.regions.len() as u32 };
        let outer = self.values.bindings.slot(name).replace(binding);
        if outer.is_some_and(|outer| outer.depth == binding.depth) {
            return Err(Error::new(at, format!("the value `%{}` is defined twice", excerpt(name.text))).into_final());
        }
        self.values.shadowed.push((name, outer));
        if self.values.forward.is_empty() { Ok(()) } else { self.resolve_forward_uses(name.text, binding) }
    }

    /// Only uses inside the defining region can mean this definition, and they are the latest.
    fn resolve_forward_uses(&mut self, name: &'s [u8], binding: Binding) -> Result<()> {
        let Some(mut uses) = self.values.forward.remove(name) else { return Ok(()) };
        let first_op = self.regions.last().map_or(0, |region| region.first_op);
        while let Some(Forward { operand, slot, .. }) = uses.pop_if(|forward| forward.user.index() >= first_op) {
            let value = binding.pick(&operand)?;
            self.ir.set_operand(slot, value);
            self.reconcile(&operand, value)?;
        }
        if !uses.is_empty() {
            self.values.forward.insert(name, uses);
        }
        Ok(())
    }
}
