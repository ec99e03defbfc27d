//! The elementwise primitives.

use super::floats::{self, holds};
use super::rounding::{Format, Real, round};
use super::{ANYTHING, integers};
use crate::tensor::{Element, distance, word_of_bits};
use crate::{Binary, Comparison, Dtype, Error, Primitive, Result, Tensor, Ty};

type FloatOperator = fn(f64, f64) -> f64;

/// A binary operator, ready for elements of one type.
#[derive(Clone, Copy)]
pub(super) struct Combiner {
    op: Binary,
    dtype: Dtype,
    on_floats: Option<(FloatOperator, Format)>,
}

impl Combiner {
    pub fn new(op: Binary, dtype: Dtype) -> Result<Self> {
        let on_floats = match dtype {
            Dtype::Float(kind) => Some((floats::operator(op).ok_or_else(|| lacks(op, dtype))?, Format::of(kind))),
            _ if op == Binary::Atan2 => return Err(lacks(op, dtype)),
            _ => None,
        };
        Ok(Self { op, dtype, on_floats })
    }

    #[inline]
    pub fn apply(&self, a: Element, b: Element) -> Element {
        if let Some((operator, format)) = &self.on_floats {
            return floats::binary(self.op, *operator, format, Real::of(a), Real::of(b)).element();
        }
        let Some(word) = integers::binary(self.op, self.dtype, a.0, b.0) else { return ANYTHING };
        if a.1 == 0.0 && b.1 == 0.0 {
            return (word, 0.0);
        }
        let [x, y] = [a, b].map(|(word, bound)| Real { value: self.dtype.number(word), bound });
        let settles = |word: u64| [a, b].contains(&(word, 0.0));
        let bound = match self.op {
            Binary::And | Binary::Mul if settles(0) => 0.0,
            Binary::Or if settles(self.dtype.wrap(u64::MAX)) => 0.0,
            _ if self.dtype == Dtype::Bool => 1.0,
            Binary::Add | Binary::Sub => a.1 + b.1,
            Binary::Mul => a.1 * y.value.abs() + b.1 * x.value.abs() + a.1 * b.1,
            Binary::Max | Binary::Min => return (word, a.1.max(b.1)),
            _ => f64::INFINITY,
        };
        let unwrapped = match self.op {
            Binary::Add => x.value + y.value,
            Binary::Sub => x.value - y.value,
            _ => x.value * y.value,
        };
        (word, if self.dtype == Dtype::Bool { bound } else { unless_it_may_wrap(self.dtype, unwrapped, bound) })
    }
}

fn lacks(op: impl std::fmt::Debug, dtype: Dtype) -> Error {
    Error::invalid(format!("{op:?} does not take {dtype}"))
}

fn unless_it_may_wrap(dtype: Dtype, value: f64, bound: f64) -> f64 {
    let (least, greatest) = dtype.integer_range();
    if bound == 0.0 || least as f64 <= value - bound && value + bound <= greatest as f64 {
        bound
    } else {
        f64::INFINITY
    }
}

pub(crate) fn convert(from: Dtype, to: Dtype, (word, bound): Element) -> Element {
    let real = Real { value: from.number(word), bound };
    let ends = if from == Dtype::Bool && bound > 0.0 { [0.0, 1.0] } else { real.ends() };
    match (from, to) {
        (_, Dtype::Bool) => (
            (real.value != 0.0).into(),
            if bound == f64::INFINITY || bound > 0.0 && real.may_be(0.0) { 1.0 } else { 0.0 },
        ),
        (_, Dtype::Float(_)) if bound == f64::INFINITY => (real.value.to_bits(), bound),
        // A wider type holds whatever the implementation had.
        (Dtype::Float(narrow), Dtype::Float(wide))
            if bound > 0.0 && wide.precision() > narrow.precision() && wide.width() >= 32 =>
        {
            (word, bound)
        }
        (_, Dtype::Float(kind)) => {
            // A large integer is rounded twice on the way.
            let twice = if !from.is_float() && real.value.abs() > 2f64.powi(53) {
                Format::of(kind).unit * real.value.abs() * 2.0
            } else {
                0.0
            };
            let rounded = ends.map(|end| round(kind, end));
            let result = match bound == 0.0 {
                true => Real { value: rounded[0], bound: twice },
                // What was not rounded before is not rounded now, so that two forms of one computation stay equal.
                false if rounded.iter().all(|end| end.is_finite()) && kind.precision() >= 24 => {
                    Real::covering(real.value, rounded.into_iter().chain(ends))
                }
                false => Real::covering(round(kind, real.value), rounded),
            };
            result.element()
        }
        (Dtype::Float(_), _) => {
            let (least, greatest) = to.integer_range();
            let is_defined =
                bound < f64::INFINITY && ends.iter().all(|end| (least as f64..=greatest as f64).contains(&end.trunc()));
            let spread = Real::covering(real.value.trunc(), ends.map(f64::trunc)).bound;
            (to.word(real.value), if is_defined { spread } else { f64::INFINITY })
        }
        _ => (
            to.wrap(word),
            if from == Dtype::Bool { bound.min(1.0) } else { unless_it_may_wrap(to, real.value, bound) },
        ),
    }
}

fn bitcast(from: Dtype, to: Dtype, (word, bound): Element) -> Element {
    let (bits, is_nan) = match from {
        Dtype::Float(kind) => (kind.round(f64::from_bits(word)) as u64, f64::from_bits(word).is_nan()),
        _ => (word, false),
    };
    (word_of_bits(to, bits), if bound > 0.0 || is_nan { f64::INFINITY } else { 0.0 })
}

fn compare(comparison: Comparison, dtype: Dtype, a: Element, b: Element) -> Element {
    let [x, y] = [a, b].map(|(word, bound)| Real { value: dtype.number(word), bound });
    let truth = if dtype.is_float() {
        holds(comparison, x.value, y.value)
    } else {
        holds(comparison, dtype.integer(a.0), dtype.integer(b.0))
    };
    let slack = a.1 + b.1;
    let is_open = slack == f64::INFINITY || slack > 0.0 && (x.value - y.value).abs() <= slack;
    (truth.into(), if is_open { 1.0 } else { 0.0 })
}

fn select(dtype: Dtype, condition: Element, if_true: Element, if_false: Element) -> Element {
    let (chosen, other) = if condition.0 != 0 { (if_true, if_false) } else { (if_false, if_true) };
    if condition.1 == 0.0 {
        return chosen;
    }
    let gap = distance(dtype.number(chosen.0), dtype.number(other.0)).max(if dtype.is_float() || chosen.0 == other.0 {
        0.0
    } else {
        1.0
    });
    (chosen.0, chosen.1.max(gap + other.1))
}

pub(super) fn run(primitive: &Primitive, operands: &[&Tensor], ty: &std::rc::Rc<Ty>) -> Result<Tensor> {
    let (dtype, at) = (operands[0].ty.dtype, |operand: usize, index| operands[operand].element(index));
    Ok(match *primitive {
        Primitive::Unary(op) if let Dtype::Float(kind) = dtype => {
            let (function, format) = (floats::function(op).ok_or_else(|| lacks(op, dtype))?, Format::of(kind));
            Tensor::build(ty, |index| floats::unary(op, function, &format, Real::of(at(0, index))).element())
        }
        Primitive::Unary(op) if integers::has_unary(op) => {
            let open = if dtype == Dtype::Bool { 1.0 } else { f64::INFINITY };
            Tensor::build(ty, |index| {
                (integers::unary(op, dtype, at(0, index).0), if at(0, index).1 > 0.0 { open } else { 0.0 })
            })
        }
        Primitive::Binary(op) => {
            let combiner = Combiner::new(op, dtype)?;
            Tensor::build(ty, |index| combiner.apply(at(0, index), at(1, index)))
        }
        // Mappings test for NaN this way, and a number is equal to itself however it was rounded.
        Primitive::Compare(comparison) if std::rc::Rc::ptr_eq(&operands[0].words, &operands[1].words) => {
            Tensor::build(ty, |index| {
                let (word, bound) = at(0, index);
                compare(comparison, dtype, (word, if bound.is_finite() { 0.0 } else { bound }), (word, 0.0))
            })
        }
        Primitive::Compare(comparison) => {
            Tensor::build(ty, |index| compare(comparison, dtype, at(0, index), at(1, index)))
        }
        Primitive::Select => Tensor::build(ty, |index| select(ty.dtype, at(0, index), at(1, index), at(2, index))),
        Primitive::Convert => Tensor::build(ty, |index| convert(dtype, ty.dtype, at(0, index))),
        Primitive::Bitcast => Tensor::build(ty, |index| bitcast(dtype, ty.dtype, at(0, index))),
        _ => return Err(lacks(primitive, dtype)),
    })
}
