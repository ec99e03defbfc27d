//! What a mapping sees of the op that it maps.

use std::rc::Rc;

use smallvec::SmallVec;
use unlower_ir::{OpId, TypeId, ValueId};
use unlower_tensor::{Binary, Class, Dtype, Error, Result, Shape, Ty, Unary, Value, ensure};

use crate::attribute::{Attr, sizes};
use crate::item::{Item, concrete_type, dimensions_of, dtype_of};
use crate::walk::Site;

/// The number of one of an op's successors, and the arguments for it.
type Jump<'t> = (usize, Vec<Item<'t>>);

/// The meaning of one kind of op.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// Of the first operand.
    Unary(Unary),
    /// Of the first two operands.
    Binary(Binary),
    /// It has one result, a tensor.
    One(for<'t> fn(&mut Site<'t>) -> Result<Value<'t>>),
    /// It has any results. Those beyond the op's own are dropped.
    Many(for<'t> fn(&mut Site<'t>) -> Result<Vec<Item<'t>>>),
    /// It ends a block, and chooses the next.
    Branch(for<'t> fn(&mut Site<'t>) -> Result<Jump<'t>>),
    /// We know only what sort of work it is.
    Opaque(Class),
    /// It does nothing where it stands, as a parameter or a declaration.
    Skip,
}

impl<'t> Site<'t> {
    /// The op's name without its dialect.
    pub fn name(&self) -> &'t str {
        let name = str::from_utf8(self.module.name(self.op)).unwrap_or_default();
        name.split_once('.').map_or(name, |(_, name)| name)
    }

    pub fn attr(&self, name: &'static str) -> Attr<'t> {
        let attr = self.attr_of(self.op, name);
        if self.onnx_calls.is_empty() {
            return attr;
        }
        Attr { id: attr.id.and_then(|id| crate::dialects::onnx::passed_attribute(self, id)), ..attr }
    }

    pub fn attr_of(&self, op: OpId, name: &'static str) -> Attr<'t> {
        Attr { context: &self.module.context, id: self.module.attribute(op, name), name }
    }

    #[inline]
    pub fn operand_ids(&self) -> &'t [ValueId] {
        self.module.operands(self.op)
    }

    /// [`Item::Nothing`] if the op has no such operand.
    pub fn item(&self, index: usize) -> Result<Item<'t>> {
        self.operand_ids().get(index).map_or(Ok(Item::Nothing), |&id| self.lookup(id))
    }

    pub fn items(&self) -> Result<Vec<Item<'t>>> {
        self.operand_ids().iter().map(|&id| self.lookup(id)).collect()
    }

    pub fn operand(&self, index: usize) -> Result<Value<'t>> {
        match self.item(index)? {
            Item::Tensor(value) => Ok(value),
            other => other.value(),
        }
    }

    /// `None` if it is absent or left out.
    pub fn optional(&self, index: usize) -> Result<Option<Value<'t>>> {
        match self.item(index)? {
            Item::Nothing => Ok(None),
            item => item.value().map(Some),
        }
    }

    /// The operands from `start` on.
    pub fn operands_from(&self, start: usize) -> Result<Vec<Value<'t>>> {
        (start..self.operand_ids().len()).map(|index| self.operand(index)).collect()
    }

    /// The first `N` operands.
    pub fn operands<const N: usize>(&self) -> Result<[Value<'t>; N]> {
        let operands: SmallVec<[Value<'t>; 4]> = (0..N).map(|index| self.operand(index)).collect::<Result<_>>()?;
        Ok(std::array::from_fn(|index| operands[index].clone()))
    }

    #[inline]
    pub fn result_count(&self) -> usize {
        self.module.results(self.op).len()
    }

    pub fn result_type(&self, index: usize) -> Result<TypeId> {
        let result = self.module.results(self.op).nth(index).ok_or(Error::invalid("it has too few results"))?;
        Ok(self.module[result].ty)
    }

    /// The declared element type of the first result.
    pub fn result_dtype(&self) -> Result<Dtype> {
        Ok(dtype_of(&self.module.context, self.result_type(0)?))
    }

    /// The declared shape of the first result, which must be static.
    pub fn result_shape(&self) -> Result<Shape> {
        let dimensions = dimensions_of(&self.module.context, self.result_type(0)?);
        dimensions
            .and_then(|dimensions| sizes(dimensions).ok())
            .ok_or(Error::invalid("the shape of its result is not static"))
    }

    /// The type of a tensor or a scalar, with the stand-in for each dynamic size.
    pub(crate) fn concrete(&mut self, ty: TypeId) -> Option<Rc<Ty>> {
        let (context, size) = (&self.module.context, self.dynamic_size);
        self.types[ty.index()].get_or_insert_with(|| concrete_type(context, ty, size)).clone()
    }

    /// The function that an attribute of the op refers to.
    pub fn function(&self, reference: Attr<'t>) -> Result<OpId> {
        reference
            .id
            .and_then(|id| self.symbols().resolve(self.op, id))
            .ok_or_else(|| reference.is_not("a function of this module"))
    }

    /// While recording, results that say only what sort of work made them; while evaluating, an error that names `what`.
    pub fn opaque(&mut self, class: Class, what: &'static str) -> Result<Vec<Item<'t>>> {
        if self.tracer.is_recording() { self.opaque_results(class) } else { Err(Error::unsupported(what)) }
    }
}

/// The one item of a list, as a tensor.
pub(crate) fn only<'t>(items: &[Item<'t>]) -> Result<Value<'t>> {
    ensure(items.len() == 1, "expected one value")?;
    items[0].value()
}
