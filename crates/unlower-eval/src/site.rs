//! What a mapping sees of the op that it maps.

use std::rc::Rc;

use smallvec::SmallVec;
use unlower_ir::{AttrId, Attribute, Blob, Dense, DenseLayout, OpId, TypeId, ValueId};
use unlower_tensor::{Binary, Class, Dtype, Error, Result, Shape, Tensor, Ty, Unary, Value, ensure};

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

    /// A constant of any form: a number, or a dense or resource tensor.
    pub fn constant(&mut self, attr: Attr<'t>) -> Result<Value<'t>> {
        let (id, attribute) = attr.id.zip(attr.plain()).ok_or_else(|| attr.is_not("a constant"))?;
        // A large tensor that several ops share is one weight. Small ones, and those left out, are equal by chance.
        if let Some(known) = self.constants.get(&(id, None)).or_else(|| self.constants.get(&(id, Some(self.op)))) {
            return Ok(known.clone());
        }
        let value = self.new_constant(attribute).unwrap_or_else(|| Err(attr.is_not("a tensor of numbers")))?;
        let is_shared = match attribute {
            Attribute::Dense(dense) => !dense.data.is_small() || dense.layout == DenseLayout::Splat,
            Attribute::Resource { name, .. } => self.resource(*name).is_some(),
            other => matches!(other, Attribute::Integer { .. } | Attribute::Float { .. }),
        };
        if self.tracer.is_recording() {
            self.constants.insert((id, (!is_shared).then_some(self.op)), value.clone());
        }
        Ok(value)
    }

    fn new_constant(&mut self, attribute: &'t Attribute) -> Option<Result<Value<'t>>> {
        let (context, tracer) = (&self.module.context, self.tracer);
        let declared = attribute.ty()?;
        let ty = self.concrete(declared)?;
        Some(match attribute {
            &Attribute::Integer { value, .. } => {
                Tensor::from_bits(ty, [value as u64]).and_then(|tensor| tracer.tensor(tensor))
            }
            &Attribute::Float { bits, .. } => {
                Tensor::from_bits(ty, [bits as u64]).and_then(|tensor| tracer.tensor(tensor))
            }
            Attribute::Dense(dense) => tracer.stored(ty, Some(dense)),
            Attribute::Resource { name, .. } => {
                let (scalar, is_complex) = context.element_kind(context.plain_type(declared))?;
                // A resource is a weight even if its numbers are all equal, as they are before training.
                let dense = |data: &Blob| {
                    let dense = Dense::new(declared, scalar, is_complex, ty.count() as u64, data.clone())?;
                    let is_listed = dense.count > 1 && Some(data.len()) == dense.data.len().checked_mul(ty.count());
                    Some(if is_listed {
                        Dense { layout: DenseLayout::Elements, data: data.clone(), ..dense }
                    } else {
                        dense
                    })
                };
                match self.resource(*name) {
                    Some(data) => tracer.stored(Rc::clone(&ty), Some(&dense(data)?)),
                    None => tracer.stored(ty, None),
                }
            }
            Attribute::Sparse { .. } if tracer.is_recording() => tracer.stored(ty, None),
            &Attribute::Sparse { indices, values, .. } => self.sparse(&ty, indices, values),
            _ => return None,
        })
    }

    fn sparse(&mut self, ty: &Ty, indices: AttrId, values: AttrId) -> Result<Value<'t>> {
        let [indices, values] = [indices, values].map(|id| self.constant(Attr { id: Some(id), ..self.attr("value") }));
        let (values, zeros) = (values?, self.tracer.fill(ty.dtype, &ty.shape, 0.0)?);
        let indices = indices?.reshape(&[values.count(), ty.shape.len()])?;
        let columns: Vec<_> = (0..ty.shape.len()).map(|axis| indices.at(1, axis as i64)).collect::<Result<_>>()?;
        zeros.scatter(&columns, &values, None)
    }

    /// The type of a tensor or a scalar, with the stand-in for each dynamic size.
    pub(crate) fn concrete(&mut self, ty: TypeId) -> Option<Rc<Ty>> {
        let (context, size) = (&self.module.context, self.dynamic_size);
        self.types[ty.index()].get_or_insert_with(|| concrete_type(context, ty, size)).clone()
    }

    /// The function that the attribute `name` of the op refers to.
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
