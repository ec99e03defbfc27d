//! What an SSA value stands for.

use std::rc::Rc;

use unlower_ir::{AttrId, Context, DYNAMIC, Type, TypeId};
use unlower_tensor::{Dtype, Error, Result, Shape, Tracer, Ty, Value};

use crate::memory::Buffer;

#[derive(Clone)]
pub(crate) enum Item<'t> {
    /// A scalar is a tensor with no dimensions.
    Tensor(Value<'t>),
    /// A tuple, a list or a sequence.
    List(Rc<[Item<'t>]>),
    Buffer(Rc<Buffer<'t>>),
    /// A constant that is no number, such as a string.
    Attribute(AttrId),
    /// A token, or an operand that is left out.
    Nothing,
    /// While recording: something whose rank is not known. The value only marks its place in the graph.
    Unshaped(Value<'t>),
}

impl<'t> From<Value<'t>> for Item<'t> {
    fn from(value: Value<'t>) -> Self {
        Self::Tensor(value)
    }
}

impl<'t> Item<'t> {
    /// For a buffer, what it holds now.
    pub fn value(&self) -> Result<Value<'t>> {
        match self {
            Self::Tensor(value) => Ok(value.clone()),
            Self::Buffer(buffer) => buffer.read(),
            Self::Unshaped(_) => Err(Error::invalid("the shape of an operand is not known")),
            _ => Err(Error::invalid("expected a tensor")),
        }
    }

    pub fn list(&self) -> Result<&[Self]> {
        if let Self::List(items) = self { Ok(items) } else { Err(Error::invalid("expected a tuple or a list")) }
    }

    /// Calls `each` with the values in it, in order. A list may hold one list many times, so this spends steps.
    pub fn visit(&self, tracer: &Tracer, each: &mut impl FnMut(&Value<'t>)) -> Result<()> {
        match self {
            Self::Tensor(value) | Self::Unshaped(value) => each(value),
            Self::List(items) => {
                items.iter().try_for_each(|item| tracer.spend(1).and_then(|()| item.visit(tracer, each)))?
            }
            Self::Buffer(buffer) => each(&buffer.read()?),
            Self::Attribute(_) | Self::Nothing => {}
        }
        Ok(())
    }
}

pub(crate) fn items<'t>(values: impl IntoIterator<Item = Value<'t>>) -> Vec<Item<'t>> {
    values.into_iter().map(Item::Tensor).collect()
}

pub(crate) fn values<'t>(items: &[Item<'t>]) -> Result<Vec<Value<'t>>> {
    items.iter().map(Item::value).collect()
}

/// The element type of a tensor or a scalar. For a quantised one, the type in which it is stored.
pub(crate) fn dtype_of(context: &Context, ty: TypeId) -> Dtype {
    let ty = context.plain_type(ty);
    let element = context.plain_type(context[ty].element().unwrap_or(ty));
    let of = |scalar: TypeId, is_complex| {
        context.scalar_kind(scalar).map_or(Dtype::UNKNOWN, |kind| Dtype::of(kind, is_complex))
    };
    match &context[element] {
        Type::Complex(part) => of(*part, true),
        Type::Quantized(quantized) => match of(quantized.storage, false) {
            Dtype::Int { width, .. } => Dtype::Int { width, is_signed: quantized.signed },
            other => other,
        },
        _ => of(element, false),
    }
}

/// The dimensions of a ranked tensor, which may be [`DYNAMIC`], or none for a scalar.
pub(crate) fn dimensions_of(context: &Context, ty: TypeId) -> Option<&[i64]> {
    let ty = &context[context.plain_type(ty)];
    let is_scalar =
        matches!(ty, Type::Integer { .. } | Type::Index | Type::Float(_) | Type::Complex(_) | Type::Quantized(_));
    ty.shape().or(is_scalar.then_some(&[]))
}

/// With `dynamic_size` for each dimension that is dynamic.
pub(crate) fn concrete_type(context: &Context, ty: TypeId, dynamic_size: usize) -> Option<Rc<Ty>> {
    let size = |&size: &i64| if size == DYNAMIC { Some(dynamic_size) } else { size.try_into().ok() };
    let dimensions = dimensions_of(context, ty).filter(|dimensions| dimensions.len() <= 64)?;
    Ty::new(dtype_of(context, ty), &dimensions.iter().map(size).collect::<Option<Shape>>()?).ok()
}
