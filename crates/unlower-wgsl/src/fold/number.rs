//! Scalars: ranges, rounding and conversions.

use half::f16;

use super::Folded;
use crate::{Scalar, Value};

/// The type of a value's first scalar.
pub fn scalar_of(value: &Value) -> Scalar {
    match value {
        Value::Bool(_) => Scalar::Bool,
        Value::I32(_) => Scalar::I32,
        Value::U32(_) => Scalar::U32,
        Value::F32(_) => Scalar::F32,
        Value::F16(_) => Scalar::F16,
        Value::AbstractInt(_) => Scalar::AbstractInt,
        Value::AbstractFloat(_) => Scalar::AbstractFloat,
        Value::Composite(parts) => parts.first().map_or(Scalar::Bool, scalar_of),
    }
}

/// The number in a scalar.
pub fn real(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

/// The number in an integer or a `bool`, wide enough that no operation on two overflows.
pub fn whole(value: &Value) -> i128 {
    value.as_i64().map_or(i128::from(*value == Value::Bool(true)), i128::from)
}

/// Rounds to a float type. Infinities and NaNs are errors.
pub fn float(number: f64, scalar: Scalar) -> Folded {
    let value = match scalar {
        Scalar::F32 => Value::F32(number as f32),
        Scalar::F16 => Value::F16(round_to_f16(number) as f32),
        _ => Value::AbstractFloat(number),
    };
    if real(&value).is_finite() { Ok(value) } else { Err(format!("{number:?} does not fit in {}", scalar.name())) }
}

/// Wraps to a concrete integer type. An abstract integer must not overflow.
pub fn integer(number: i128, scalar: Scalar) -> Folded {
    match scalar {
        Scalar::Bool => Ok(Value::Bool(number != 0)),
        Scalar::I32 => Ok(Value::I32(number as i32)),
        Scalar::U32 => Ok(Value::U32(number as u32)),
        _ => i64::try_from(number).map(Value::AbstractInt).map_err(|_| out_of_range(number, scalar)),
    }
}

/// As [`integer`], but no type may overflow.
pub fn exact_integer(number: i128, scalar: Scalar) -> Folded {
    integer(number, scalar)
        .and_then(|value| if whole(&value) == number { Ok(value) } else { Err(out_of_range(number, scalar)) })
}

fn out_of_range(number: i128, scalar: Scalar) -> String {
    format!("{number} does not fit in {}", scalar.name())
}

/// Converts a scalar as a constructor such as `f32(e)` does.
pub fn convert(value: &Value, to: Scalar) -> Folded {
    let from = scalar_of(value);
    match to {
        _ if from == to => Ok(value.clone()),
        Scalar::Bool => Ok(Value::Bool(real(value) != 0.0)),
        _ if to.is_float() => float(real(value), to),
        _ if from.is_float() => {
            let (low, high) =
                if to == Scalar::U32 { (0.0, u32::MAX.into()) } else { (i32::MIN.into(), i32::MAX.into()) };
            // The result saturates at the last integer that the float type has too.
            let high: f64 = if from == Scalar::F32 { (high as f32).next_down().into() } else { high };
            integer(real(value).clamp(low, high) as i128, to)
        }
        _ if from == Scalar::AbstractInt => exact_integer(whole(value), to),
        _ => integer(whole(value), to),
    }
}

/// `number` × 2^`exponent`, also where the power alone would not fit.
pub fn scale(number: f64, exponent: i128) -> f64 {
    let exponent = exponent.clamp(-3000, 3000) as i32;
    let third = exponent / 3;
    number * 2f64.powi(third) * 2f64.powi(third) * 2f64.powi(exponent - 2 * third)
}

/// The exponent that leaves a fraction in [0.5, 1), or 0 for zero.
pub fn exponent_of(number: f64) -> i128 {
    match (number.to_bits() >> 52) & 0x7ff {
        _ if number == 0.0 => 0,
        0 => exponent_of(scale(number, 64)) - 64,
        biased => i128::from(biased) - 1022,
    }
}

/// `f16::from_f64` may round twice, by way of an `f32`.
fn round_to_f16(number: f64) -> f64 {
    let unit = (exponent_of(number) - 11).max(-24);
    let rounded = scale(scale(number, -unit).round_ties_even(), unit);
    if rounded.abs() > f16::MAX.into() { f64::INFINITY } else { rounded }
}

/// The encoding of a number that an `f16` holds exactly.
pub fn f16_bits(number: f64) -> u32 {
    f16::from_f64(number).to_bits().into()
}

/// The `f16` in the low 16 bits.
pub fn f16_from_bits(bits: u32) -> f64 {
    f16::from_bits(bits as u16).into()
}
