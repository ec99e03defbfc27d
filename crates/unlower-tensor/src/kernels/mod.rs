//! What each primitive computes, and what that costs.

mod contraction;
mod cost;
mod elementwise;
mod floats;
mod integers;
mod movement;
mod reduction;
mod rounding;

use std::rc::Rc;

pub(crate) use self::cost::{flops, steps};
pub(crate) use self::elementwise::convert;
pub(crate) use self::movement::{sliding, update};
pub(crate) use self::rounding::round;
use crate::tensor::Element;
use crate::{Dtype, Error, Primitive, Result, Tensor, Ty, Unary, row_major_strides};

const ANYTHING: Element = (0, f64::INFINITY);

impl Primitive {
    /// An elementwise primitive on real numbers, with no rounding. A boolean is 0 or 1. `None` for any other
    /// primitive, and where the result depends on the width of an integer.
    #[inline]
    pub fn on_reals(&self, result: Dtype, [a, b, c]: [f64; 3]) -> Option<f64> {
        let truth = |holds: bool| Some(f64::from(holds));
        match (self, result) {
            (Self::Unary(op), Dtype::Float(_)) => Some(floats::function(*op)?(a)),
            (Self::Binary(op), Dtype::Float(_)) => Some(floats::operator(*op)?(a, b)),
            (Self::Unary(Unary::Not), Dtype::Bool) => truth(a == 0.0),
            (Self::Binary(op), Dtype::Bool) => Some(integers::binary(*op, result, a as u64, b as u64)? as f64),
            (Self::Compare(comparison), _) => truth(floats::holds(*comparison, a, b)),
            (Self::Select, _) => Some(if a != 0.0 { b } else { c }),
            (Self::Convert, Dtype::Float(_)) => Some(a),
            (Self::Convert, Dtype::Bool) => truth(a != 0.0),
            _ => None,
        }
    }
}

/// The operands fit the primitive.
pub(crate) fn run(primitive: &Primitive, operands: &[&Tensor], ty: &Rc<Ty>) -> Result<Tensor> {
    if operands.iter().map(|operand| &operand.ty).chain([ty]).any(|ty| matches!(ty.dtype, Dtype::Other { .. })) {
        return Err(Error::unsupported("an element type that is not a real number of up to 64 bits"));
    }
    Ok(match (primitive, operands) {
        (Primitive::Input | Primitive::Opaque(_) | Primitive::Constant(_), _) => {
            return Err(Error::unsupported("evaluating it"));
        }
        _ if ty.count() == 0 => Tensor::build(ty, |_| ANYTHING),
        (Primitive::Undefined, _) => Tensor::build(ty, |_| ANYTHING),
        (Primitive::Fill(word), _) => Tensor::build(ty, |_| (*word, 0.0)),
        (Primitive::Iota(axis), _) => {
            let stride = row_major_strides(&ty.shape)[*axis] as usize;
            Tensor::build(ty, |index| convert(Dtype::I64, ty.dtype, ((index / stride % ty.shape[*axis]) as u64, 0.0)))
        }
        (Primitive::Reshape, [x]) => Tensor { ty: Rc::clone(ty), ..(*x).clone() },
        (Primitive::View(strided), [x]) => movement::view(x, strided.offset, &strided.strides, ty),
        (Primitive::Pad(paddings), [x, filler]) => movement::pad(x, filler.element(0), paddings, ty),
        (Primitive::Concat(axis), _) => movement::concat(operands, *axis, ty),
        (Primitive::DynamicSlice, [x, starts @ ..]) => movement::dynamic_slice(x, starts, ty),
        (Primitive::DynamicUpdate, [x, new, starts @ ..]) => {
            let mut x = (*x).clone();
            update(&mut x, new, starts);
            x
        }
        (Primitive::Gather, [x, indices @ ..]) => movement::gather(x, indices, ty),
        (Primitive::Scatter(combine), [x, updates, indices @ ..]) => movement::scatter(x, updates, indices, *combine)?,
        (Primitive::Matmul { batch, contracted }, [a, b]) => {
            contraction::matmul(a, b, (*batch).into(), (*contracted).into(), ty)
        }
        (Primitive::Convolution(convolution), [x, kernel]) => contraction::convolve(x, kernel, convolution, ty)?,
        (Primitive::Reduce(op, axes), [x]) => reduction::reduce(x, *op, *axes, ty)?,
        (Primitive::ArgReduce(op, axis), [x]) => reduction::arg_reduce(x, *op, *axis, ty),
        (Primitive::Window(op, windows), [x]) => reduction::reduce_windows(x, *op, windows, ty)?,
        (Primitive::Cumulative(op, axis), [x]) => reduction::cumulative(x, *op, *axis)?,
        (Primitive::ArgSort(axis, is_descending), [x]) => reduction::arg_sort(x, *axis, *is_descending, ty),
        _ => elementwise::run(primitive, operands, ty)?,
    })
}
