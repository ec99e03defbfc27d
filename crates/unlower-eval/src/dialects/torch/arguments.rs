//! An op's arguments, which are all operands. One that is `None` or absent takes its default.

use smallvec::SmallVec;
use unlower_ir::{FloatKind, Piece, Type, ValueId};
use unlower_tensor::{Dtype, Error, Result, Shape, Value};

use crate::attribute::{Attr, sizes};
use crate::item::{Item, values};
use crate::walk::Site;

pub(super) type Integers = SmallVec<[i64; 6]>;

pub(super) trait Arguments<'t> {
    fn int(&self, index: usize) -> Result<i64>;
    fn int_or(&self, index: usize, default: i64) -> Result<i64>;
    /// An `int` that is not negative.
    fn natural(&self, index: usize) -> Result<usize>;
    fn is_set(&self, index: usize) -> Result<bool>;
    fn float_or(&self, index: usize, default: f64) -> Result<f64>;
    fn string_or(&self, index: usize, default: &'t str) -> Result<&'t str>;
    /// A list, or one `int`. It is empty for `None`.
    fn ints(&self, index: usize) -> Result<Integers>;
    fn naturals(&self, index: usize) -> Result<Shape>;
    /// One for each of `count` axes, where a single one stands for all.
    fn per_axis(&self, index: usize, count: usize, default: usize) -> Result<Shape>;
    fn tensors(&self, index: usize) -> Result<Vec<Value<'t>>>;
    /// Whether the operand is a Python number.
    fn is_number(&self, index: usize) -> bool;
    /// Whether the operand is a `!torch.tensor`, which may have aliases.
    fn is_mutable(&self, index: usize) -> bool;
    /// The declared element type of the first result, if it has one.
    fn declared_dtype(&self) -> Option<Dtype>;
    fn dtype_or(&self, default: Dtype) -> Dtype;
    /// The declared element type, or else the one that the operand asks for.
    fn requested_dtype(&self, index: usize, default: Dtype) -> Result<Dtype>;
}

impl<'t> Arguments<'t> for Site<'t> {
    fn int(&self, index: usize) -> Result<i64> {
        integer(&self.operand(index)?)
    }

    fn int_or(&self, index: usize, default: i64) -> Result<i64> {
        self.optional(index)?.map_or(Ok(default), |value| integer(&value))
    }

    fn natural(&self, index: usize) -> Result<usize> {
        self.int(index)?.try_into().map_err(|_| Error::invalid("a size is negative"))
    }

    fn is_set(&self, index: usize) -> Result<bool> {
        Ok(self.int_or(index, 0)? != 0)
    }

    fn float_or(&self, index: usize, default: f64) -> Result<f64> {
        self.optional(index)?.map_or(Ok(default), |value| number(&value))
    }

    fn string_or(&self, index: usize, default: &'t str) -> Result<&'t str> {
        match self.item(index)? {
            Item::Nothing => Ok(default),
            Item::Attribute(id) => Attr { id: Some(id), ..self.attr("value") }.text(),
            _ => Err(Error::invalid("expected a string")),
        }
    }

    fn ints(&self, index: usize) -> Result<Integers> {
        match self.item(index)? {
            Item::Nothing => Ok(Integers::new()),
            Item::List(items) => {
                self.tracer.spend(items.len() as u64 / 8)?;
                items.iter().map(|item| integer(&item.value()?)).collect()
            }
            item => Ok(Integers::from_elem(integer(&item.value()?)?, 1)),
        }
    }

    fn naturals(&self, index: usize) -> Result<Shape> {
        sizes(&self.ints(index)?)
    }

    fn per_axis(&self, index: usize, count: usize, default: usize) -> Result<Shape> {
        match *self.naturals(index)? {
            [] => Ok(Shape::from_elem(default, count)),
            [all] => Ok(Shape::from_elem(all, count)),
            ref each if each.len() == count => Ok(each.into()),
            _ => Err(Error::invalid("a list does not have every spatial axis")),
        }
    }

    fn tensors(&self, index: usize) -> Result<Vec<Value<'t>>> {
        let item = self.item(index)?;
        self.tracer.spend(item.list()?.len() as u64)?;
        values(item.list()?)
    }

    fn is_number(&self, index: usize) -> bool {
        let context = &self.module.context;
        let is_tensor = |&id: &ValueId| matches!(context[context.plain_type(self.module[id].ty)], Type::Tensor { .. });
        !self.operand_ids().get(index).is_some_and(is_tensor)
    }

    fn is_mutable(&self, index: usize) -> bool {
        let context = &self.module.context;
        let Some(Type::Dialect { spelling, .. }) =
            self.operand_ids().get(index).map(|&id| &context[self.module[id].ty])
        else {
            return false;
        };
        matches!(spelling.first(), Some(&Piece::Text(text)) if context[text].starts_with(b"!torch.tensor"))
    }

    fn declared_dtype(&self) -> Option<Dtype> {
        self.result_dtype().ok().filter(|&dtype| dtype != Dtype::UNKNOWN)
    }

    fn dtype_or(&self, default: Dtype) -> Dtype {
        self.declared_dtype().unwrap_or(default)
    }

    fn requested_dtype(&self, index: usize, default: Dtype) -> Result<Dtype> {
        if let Some(declared) = self.declared_dtype() {
            return Ok(declared);
        }
        let Some(code) = self.optional(index)?.as_ref().map(integer).transpose()? else { return Ok(default) };
        let known = SCALAR_TYPES.iter().find(|known| known.0 == code);
        known.map(|known| known.1).ok_or_else(|| Error::unsupported(format!("the scalar type {code}")))
    }
}

/// By their numbers in `c10::ScalarType`.
pub(super) const SCALAR_TYPES: [(i64, Dtype); 10] = [
    (0, Dtype::unsigned(8)),
    (1, Dtype::signed(8)),
    (2, Dtype::signed(16)),
    (3, Dtype::I32),
    (4, Dtype::I64),
    (5, Dtype::Float(FloatKind::F16)),
    (6, Dtype::F32),
    (7, Dtype::F64),
    (11, Dtype::Bool),
    (15, Dtype::Float(FloatKind::BF16)),
];

/// Nearly all are plain constants, which need no folding.
fn integer(value: &Value<'_>) -> Result<i64> {
    match value.uniform_word() {
        Some(word) if value.rank() == 0 && !value.dtype().is_float() => Ok(word as i64),
        _ => value.integer(),
    }
}

pub(super) fn number(value: &Value<'_>) -> Result<f64> {
    value.uniform_word().map_or_else(|| value.number(), |word| Ok(value.dtype().number(word)))
}

/// The axes that `dims` names, or all if it names none. A tensor with no dimensions accepts 0 and -1, and has no axes.
pub(super) fn axes(value: &Value<'_>, dims: &[i64]) -> Result<Shape> {
    if dims.is_empty() || value.rank() == 0 {
        return Ok((0..value.rank()).collect());
    }
    dims.iter().map(|&dim| value.axis(dim)).collect()
}

/// The last `count` axes.
pub(super) fn last_axes(value: &Value<'_>, count: usize) -> Result<Shape> {
    let first = value.rank().checked_sub(count).ok_or(Error::invalid("its input has too few dimensions"))?;
    Ok((first..value.rank()).collect())
}

/// A place for a new axis.
pub(super) fn new_axis(value: &Value<'_>, dim: i64) -> Result<usize> {
    let place = if dim < 0 { dim + value.rank() as i64 + 1 } else { dim } as usize;
    if place <= value.rank() { Ok(place) } else { Err(Error::invalid("an axis is out of range")) }
}
