//! The operators that scale, round and saturate integers. All of it is exact in 64 bits.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Unary, Value, ensure};

use super::{centred, is_zero, zero_point};
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "mul" => One(multiply),
        "negate" => One(negate),
        "arithmetic_right_shift" => One(shift_right),
        "table" => One(table),
        "rescale" => One(rescale),
        "apply_scale" => One(|site| {
            let [value, multiplier, shift] = site.operands()?;
            scale(&value, &multiplier, &shift, rounds_twice(site)?)?.convert(site.result_dtype()?)
        }),
        _ => return None,
    })
}

pub(super) fn as_unsigned<'t>(value: &Value<'t>) -> Result<Value<'t>> {
    value.bitcast(unsigned(value.dtype()))
}

fn unsigned(dtype: Dtype) -> Dtype {
    if let Dtype::Int { width, .. } = dtype { Dtype::unsigned(width) } else { dtype }
}

/// `value * multiplier / 2^shift`, with halves rounded up.
fn scale<'t>(value: &Value<'t>, multiplier: &Value<'t>, shift: &Value<'t>, twice: bool) -> Result<Value<'t>> {
    let (value, shift) = (value.convert(Dtype::I64)?, shift.convert(Dtype::I64)?);
    // For a shift of 0 this shifts everything out.
    let mut half = shift.filled(1.0)?.binary(Binary::ShiftLeft, shift.sub(1.0)?)?;
    if twice {
        let nudge = f64::from(1 << 30);
        let nudge = value.compare(Comparison::Ge, 0.0)?.select(&value.filled(nudge)?, -nudge)?;
        half = shift.compare(Comparison::Gt, 31.0)?.select(&half.add(nudge)?, &half)?;
    }
    value.mul(multiplier.convert(Dtype::I64)?)?.add(half)?.binary(Binary::ShiftRightArithmetic, shift)
}

/// The specification's division of a sum by a count: a product with a 31-bit reciprocal.
pub(super) fn divide<'t>(sum: &Value<'t>, count: &Value<'t>) -> Result<Value<'t>> {
    let count = count.convert(Dtype::I64)?;
    let bits = ceil_log2(&count)?;
    let multiplier = count.filled(f64::from((1 << 30) + 1))?.binary(Binary::ShiftLeft, &bits)?.div(&count)?;
    scale(sum, &multiplier, &bits.add(30.0)?, false)
}

/// Of an `i64`.
pub(super) fn ceil_log2<'t>(value: &Value<'t>) -> Result<Value<'t>> {
    value.filled(64.0)?.sub(value.sub(1.0)?.unary(Unary::LeadingZeros)?)
}

/// `value + point`, kept within the range of `dtype`.
pub(super) fn saturated<'t>(value: &Value<'t>, point: Option<Value<'t>>, dtype: Dtype) -> Result<Value<'t>> {
    let value = point.map_or_else(|| Ok(value.clone()), |point| value.add(point.convert(Dtype::I64)?))?;
    let (least, greatest) = dtype.integer_range();
    value.clamp(least as f64, greatest as f64)?.convert(dtype)
}

fn multiply<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (a, b, dtype) = (site.operand(0)?, site.operand(1)?, site.result_dtype()?);
    let shift = match site.optional(2)? {
        None => Some(site.attr("shift").integer_or(0)?)
            .filter(|&shift| shift != 0)
            .map(|shift| site.tracer.integer(Dtype::I64, shift)),
        Some(shift) => (!is_zero(&shift)).then(|| shift.reshape(&[])),
    };
    match shift {
        Some(shift) if !dtype.is_float() => scale(&a, &b, &shift?, false)?.convert(dtype),
        _ => a.convert(dtype)?.mul(b.convert(dtype)?),
    }
}

fn negate<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let input = site.operand(0)?;
    let points = (zero_point(site, 1, ["input1_zp", "input_zp"])?, zero_point(site, 2, ["output_zp"; 2])?);
    match input.dtype() {
        Dtype::Int { width: ..64, .. } => {
            saturated(&centred(input.convert(Dtype::I64)?, points.0, Dtype::I64)?.neg()?, points.1, input.dtype())
        }
        _ => input.neg(),
    }
}

fn shift_right<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [value, amount] = site.operands()?;
    let shifted = value.binary(Binary::ShiftRightArithmetic, &amount)?;
    if !site.attr("round").flag()? {
        return Ok(shifted);
    }
    shifted.add(value.binary(Binary::ShiftRightLogical, amount.sub(1.0)?)?.and(1.0)?)
}

fn table<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [input, table] = site.operands()?;
    let wide = input.convert(Dtype::I32)?;
    match (input.dtype(), table.shape()) {
        (Dtype::Int { width: 8, is_signed: true }, [256]) => table.gather(&[wide.add(128.0)?]),
        (Dtype::Int { width: 16, is_signed: true }, [513]) => {
            let index = wide.add(32768.0)?.binary(Binary::ShiftRightArithmetic, 7.0)?;
            let next = table.gather(&[index.add(1.0)?])?.convert(Dtype::I32)?;
            let base = table.gather(&[index])?.convert(Dtype::I32)?;
            base.mul(128.0)?.add(next.sub(&base)?.mul(wide.and(127.0)?)?)
        }
        _ => Err(Error::unsupported(format!("a table of {} for {}", table.ty(), input.dtype()))),
    }
}

fn rounds_twice(site: &Site<'_>) -> Result<bool> {
    match site.attr("rounding_mode").text_or("SINGLE_ROUND")? {
        "SINGLE_ROUND" => site.attr("double_round").flag(),
        "DOUBLE_ROUND" => Ok(true),
        // Its result is up to the implementation, but its work is the same.
        "INEXACT_ROUND" if site.tracer.is_recording() => Ok(false),
        other => Err(Error::unsupported(format!("the rounding mode {other}"))),
    }
}

fn rescale<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (mut input, dtype) = (site.operand(0)?, site.result_dtype()?);
    ensure(!input.dtype().is_float() && !dtype.is_float(), "it takes and gives integers")?;
    let parameter = |operand, name| {
        let value = match site.optional(operand)? {
            Some(value) => value,
            None => {
                site.attr(name).integers().and_then(|list| site.tracer.integers(Dtype::I64, &[list.len()], &list))?
            }
        };
        if value.count() == 1 { value.reshape(&[]) } else { Ok(value) }
    };
    let (multiplier, shift) = (parameter(1, "multiplier")?, parameter(2, "shift")?);
    let (mut input_point, mut output_point) =
        (zero_point(site, 3, ["input_zp"; 2])?, zero_point(site, 4, ["output_zp"; 2])?);
    let mut range = dtype;
    if site.attr("input_unsigned").flag()? {
        (input, input_point) = (as_unsigned(&input)?, input_point.as_ref().map(as_unsigned).transpose()?);
    }
    if site.attr("output_unsigned").flag()? {
        (range, output_point) = (unsigned(dtype), output_point.as_ref().map(as_unsigned).transpose()?);
    }
    let twice = rounds_twice(site)? && site.attr("scale32").flag()?;
    let scaled = scale(&centred(input, input_point, Dtype::I64)?, &multiplier, &shift, twice)?;
    saturated(&scaled, output_point, range)?.bitcast(dtype)
}
