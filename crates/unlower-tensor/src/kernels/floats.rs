//! Operations on one or two floats, with their bounds.
//!
//! A bound is found by evaluating at the ends of the operands' ranges. Each function that may turn or jump between
//! those ends says so itself.

use super::rounding::{Format, Real};
use crate::{Binary, Comparison, Unary};

/// Libraries promise their functions to a few units in the last place.
const LIBRARY_ROUNDINGS: f64 = 8.0;

pub(super) fn function(op: Unary) -> Option<fn(f64) -> f64> {
    Some(match op {
        Unary::Not | Unary::PopCount | Unary::LeadingZeros => return None,
        Unary::Neg => |x| -x,
        Unary::Abs => f64::abs,
        Unary::Sign => |x| if x == 0.0 { x } else { x.signum() },
        Unary::Floor => f64::floor,
        Unary::Ceil => f64::ceil,
        Unary::RoundEven => f64::round_ties_even,
        Unary::RoundAway => f64::round,
        Unary::Sqrt => f64::sqrt,
        Unary::Rsqrt => |x| 1.0 / x.sqrt(),
        Unary::Cbrt => f64::cbrt,
        Unary::Exp => f64::exp,
        Unary::Expm1 => f64::exp_m1,
        Unary::Log => f64::ln,
        Unary::Log1p => f64::ln_1p,
        Unary::Logistic => |x| 1.0 / (1.0 + (-x).exp()),
        Unary::Sin => f64::sin,
        Unary::Cos => f64::cos,
        Unary::Tan => f64::tan,
        Unary::Asin => f64::asin,
        Unary::Acos => f64::acos,
        Unary::Atan => f64::atan,
        Unary::Sinh => f64::sinh,
        Unary::Cosh => f64::cosh,
        Unary::Tanh => f64::tanh,
        Unary::Asinh => libm::asinh,
        Unary::Acosh => |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        Unary::Atanh => libm::atanh,
        Unary::Erf => libm::erf,
        Unary::Erfc => libm::erfc,
    })
}

#[inline]
pub(super) fn unary(op: Unary, function: fn(f64) -> f64, format: &Format, x: Real) -> Real {
    let value = function(x.value);
    let real = match op {
        _ if x.bound == 0.0 => Real { value, bound: 0.0 },
        _ if x.bound == f64::INFINITY => return Real::anything(value),
        Unary::Neg | Unary::Abs | Unary::Sin | Unary::Cos => Real { value, bound: x.bound },
        Unary::Tan if x.bound > 1.0 || function(x.ends()[0]) > function(x.ends()[1]) => return Real::anything(value),
        _ => Real::covering(value, x.ends().map(function)),
    };
    let size = value.abs() + real.bound;
    let error = match op {
        Unary::Neg | Unary::Abs | Unary::Sign | Unary::Floor | Unary::Ceil | Unary::RoundEven | Unary::RoundAway => 0.0,
        Unary::Sqrt if x.bound == 0.0 && format.holds(value) && value.mul_add(value, -x.value) == 0.0 => 0.0,
        Unary::Sqrt | Unary::Rsqrt => format.error(4.0, size),
        // These are computed from a rounded multiple of the operand.
        Unary::Exp | Unary::Expm1 | Unary::Sinh | Unary::Cosh => {
            format.error(LIBRARY_ROUNDINGS + x.value.abs().min(750.0), size)
        }
        Unary::Cbrt | Unary::Log1p | Unary::Atan => format.error(LIBRARY_ROUNDINGS, size),
        // These are promised only to an absolute error near zero.
        _ => format.error(LIBRARY_ROUNDINGS, size.max(1.0)),
    };
    format.settle(real, error)
}

pub(super) fn operator(op: Binary) -> Option<fn(f64, f64) -> f64> {
    Some(match op {
        Binary::Add => |a, b| a + b,
        Binary::Sub => |a, b| a - b,
        Binary::Mul => |a, b| a * b,
        Binary::Div => |a, b| a / b,
        Binary::Rem => |a, b| a % b,
        Binary::Pow => f64::powf,
        Binary::Max => |a, b| if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_gt() { a } else { b },
        Binary::Min => |a, b| if a.is_nan() || !b.is_nan() && a.total_cmp(&b).is_lt() { a } else { b },
        Binary::Atan2 => f64::atan2,
        _ => return None,
    })
}

/// Whether `value` is the real result, with nothing lost in `f64`.
fn is_exact(op: Binary, a: f64, b: f64, value: f64) -> bool {
    match op {
        Binary::Add => value - a == b && value - b == a,
        Binary::Sub => a - value == b && value + b == a,
        // What was lost would itself be too small for `f64`.
        Binary::Mul | Binary::Div if value != 0.0 && value.abs() < f64::MIN_POSITIVE / f64::EPSILON => false,
        Binary::Mul => a.mul_add(b, -value) == 0.0,
        Binary::Div => value.mul_add(b, -a) == 0.0 || b.is_infinite(),
        _ => false,
    }
}

#[inline]
pub(super) fn binary(op: Binary, operator: fn(f64, f64) -> f64, format: &Format, a: Real, b: Real) -> Real {
    let value = operator(a.value, b.value);
    let corners = |operator: fn(f64, f64) -> f64| {
        let ([a0, a1], [b0, b1]) = (a.ends(), b.ends());
        [operator(a0, b0), operator(a0, b1), operator(a1, b0), operator(a1, b1)]
    };
    let is_certain = a.bound == 0.0 && b.bound == 0.0;
    let real = match op {
        _ if is_certain => Real { value, bound: 0.0 },
        _ if a.bound == f64::INFINITY || b.bound == f64::INFINITY => return Real::anything(value),
        Binary::Div | Binary::Rem if b.bound > 0.0 && b.may_be(0.0) => return Real::anything(value),
        Binary::Rem if corners(|a, b| (a / b).trunc()).iter().any(|&whole| whole != (a.value / b.value).trunc()) => {
            Real { value, bound: 2.0 * (b.value.abs() + b.bound) }
        }
        // A negative base has a power only where the exponent happens to be whole.
        Binary::Pow if b.bound > 0.0 && a.ends()[0] < 0.0 => return Real::anything(value),
        Binary::Pow if a.may_be(0.0) => {
            Real::covering(value, corners(operator).into_iter().chain(b.ends().map(|b| operator(0.0, b))))
        }
        Binary::Atan2 if a.may_be(0.0) && b.ends()[0] <= 0.0 => Real { value, bound: std::f64::consts::TAU },
        _ => Real::covering(value, corners(operator)),
    };
    let size = value.abs() + real.bound;
    let error = match op {
        Binary::Max | Binary::Min | Binary::Rem => return real,
        _ if is_certain && format.holds(value) && is_exact(op, a.value, b.value, value) => 0.0,
        Binary::Mul if size == 0.0 && (a.value == 0.0 || b.value == 0.0) => 0.0,
        Binary::Add | Binary::Sub | Binary::Mul => format.error(1.0, size),
        // It may be done with a reciprocal.
        Binary::Div => format.error(4.0, size),
        Binary::Pow => format.error(LIBRARY_ROUNDINGS + 2.0 * value.abs().ln().abs().min(750.0), size),
        _ => format.error(LIBRARY_ROUNDINGS, size),
    };
    format.settle(real, error)
}

#[inline]
pub(super) fn holds<T: PartialOrd>(comparison: Comparison, a: T, b: T) -> bool {
    match comparison {
        Comparison::Eq => a == b,
        Comparison::Ne => a != b,
        Comparison::Lt => a < b,
        Comparison::Le => a <= b,
        Comparison::Gt => a > b,
        Comparison::Ge => a >= b,
    }
}
