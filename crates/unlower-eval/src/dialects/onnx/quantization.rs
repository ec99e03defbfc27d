//! Quantisation, and products of quantised operands.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Unary, Value, ensure};

use super::conversion::cast;
use super::node::{along, axes_from, axis, element_type, shape_with, widened};
use super::windows::{biased, convolve};
use crate::attribute::Attr;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(One(match name {
        "QuantizeLinear" => quantize,
        "DequantizeLinear" => dequantize,
        "DynamicQuantizeLinear" => return Some(Many(quantize_dynamically)),
        "MatMulInteger" => |site| integer_product(site, [0, 1], [2, 3]),
        "ConvInteger" => |site| integer_convolution(site, [0, 1], [2, 3]),
        "QLinearMatMul" => |site| {
            let scales = [for_rows(site.operand(1)?)?, site.operand(4)?];
            requantize(site, &integer_product(site, [0, 3], [2, 5])?, scales)
        },
        "QLinearConv" => |site| {
            let sums = biased(integer_convolution(site, [0, 3], [2, 5])?, site.optional(8)?)?;
            requantize(site, &sums, [site.operand(1)?, along(&site.operand(4)?, &sums, 1)?])
        },
        _ => return None,
    }))
}

/// Scales or zero points, which are for the whole of `x`, for each index of an axis, or for each block along it.
fn spread<'t>(site: &Site<'t>, parameters: &Value<'t>, x: &Value<'t>) -> Result<Value<'t>> {
    if parameters.count() == 1 {
        return parameters.reshape(&[]);
    }
    let (axis, block) = (axis(site, x, 1)?, site.attr("block_size").optional(Attr::size)?.unwrap_or(0));
    if block == 0 {
        return parameters.broadcast(x.shape(), &[axis]);
    }
    let blocks = parameters.size(axis)?;
    let repeated = parameters.unsqueeze(&[axis + 1])?.broadcast_to(&shape_with(parameters, axis, &[blocks, block])?)?;
    repeated.reshape(&shape_with(parameters, axis, &[blocks * block])?)?.slice_axis(axis, 0, x.size(axis)?, 1)
}

fn zero_point<'t>(site: &Site<'t>, input: usize) -> Result<Option<Value<'t>>> {
    Ok(site.optional(input)?.filter(|zero| zero.uniform_word() != Some(0)))
}

/// Rounds, adds the zero point and saturates.
fn to_integers<'t>(steps: &Value<'t>, zero: Option<Value<'t>>, dtype: Dtype) -> Result<Value<'t>> {
    ensure(dtype.width() <= 16, "the quantised type is too wide")?;
    let steps = widened(steps)?;
    let (steps, (least, greatest)) = (steps.unary(Unary::RoundEven)?, dtype.integer_range());
    let steps = zero.map_or(Ok(steps.clone()), |zero| steps.add(zero.convert(steps.dtype())?))?;
    steps.clamp(least as f64, greatest as f64)?.convert(dtype)
}

fn quantize<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [x, scale] = site.operands()?;
    let stated = site.optional(2)?.map(|zero| zero.dtype()).or(element_type(site.attr("output_dtype"))?);
    let dtype = stated.unwrap_or(Dtype::unsigned(8));
    let precision = element_type(site.attr("precision"))?.unwrap_or(arithmetic_type(scale.dtype()));
    let steps = x.convert(precision)?.div(spread(site, &scale.convert(precision)?, &x)?)?;
    match zero_point(site, 2)?.map(|zero| spread(site, &zero, &x)).transpose()? {
        zero if !dtype.is_float() => to_integers(&steps, zero, dtype),
        Some(zero) => cast(site, &steps.add(zero.convert(precision)?)?, dtype),
        None => cast(site, &steps, dtype),
    }
}

/// A scale may be of a type in which nothing is computed.
fn arithmetic_type(dtype: Dtype) -> Dtype {
    if dtype.is_float() && dtype.width() >= 16 { dtype } else { Dtype::F32 }
}

fn dequantize<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [x, scale] = site.operands()?;
    let dtype = element_type(site.attr("output_dtype"))?.unwrap_or(arithmetic_type(scale.dtype()));
    let steps = match zero_point(site, 2)? {
        Some(zero) => x.convert(Dtype::F32)?.sub(spread(site, &zero.convert(Dtype::F32)?, &x)?)?,
        None => x.convert(Dtype::F32)?,
    };
    steps.mul(spread(site, &scale.convert(Dtype::F32)?, &x)?)?.convert(dtype)
}

fn quantize_dynamically<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (x, byte) = (site.operand(0)?, Dtype::unsigned(8));
    let [low, high] = [Binary::Min, Binary::Max].map(|op| x.reduce(op, &axes_from(&x, 0))?.binary(op, 0.0));
    let (low, high) = (low?, high?);
    let range = high.sub(&low)?;
    let scale = range.compare(Comparison::Ne, 0.0)?.select(&range.div(255.0)?, 1.0)?;
    let zero = to_integers(&low.neg()?.div(&scale)?, None, byte)?;
    Ok(items([to_integers(&x.div(&scale)?, Some(zero.clone()), byte)?, scale, zero]))
}

/// A vector as a column. Any other shape broadcasts as it is.
fn for_rows(parameters: Value<'_>) -> Result<Value<'_>> {
    if parameters.rank() == 1 { parameters.unsqueeze(&[1]) } else { Ok(parameters) }
}

fn centered<'t>(x: &Value<'t>, zero: Option<Value<'t>>) -> Result<Value<'t>> {
    let wide = x.convert(Dtype::I32)?;
    match zero {
        Some(zero) if zero.count() == 1 => wide.sub(zero.reshape(&[])?.convert(Dtype::I32)?),
        Some(zero) => wide.sub(zero.convert(Dtype::I32)?.broadcast_to(x.shape())?),
        None => Ok(wide),
    }
}

/// The arguments are the numbers of the inputs.
fn integer_product<'t>(site: &Site<'t>, [a, b]: [usize; 2], [a_zero, b_zero]: [usize; 2]) -> Result<Value<'t>> {
    let (a, b) = (site.operand(a)?, site.operand(b)?);
    if a.dtype().is_float() || b.dtype().is_float() {
        return Err(Error::unsupported("a quantised product of floats"));
    }
    let a = centered(&a, zero_point(site, a_zero)?.map(for_rows).transpose()?)?;
    a.matmul(&centered(&b, zero_point(site, b_zero)?)?)
}

fn integer_convolution<'t>(site: &Site<'t>, [x, w]: [usize; 2], [x_zero, w_zero]: [usize; 2]) -> Result<Value<'t>> {
    let kernel = site.operand(w)?;
    let kernel = centered(&kernel, zero_point(site, w_zero)?.map(|zero| along(&zero, &kernel, 0)).transpose()?)?;
    convolve(site, &centered(&site.operand(x)?, zero_point(site, x_zero)?)?, &kernel)
}

/// Inputs 6 and 7 are the scale and the zero point of the result.
fn requantize<'t>(site: &Site<'t>, sums: &Value<'t>, [a, b]: [Value<'t>; 2]) -> Result<Value<'t>> {
    let per_row = |input| site.operand(input).and_then(for_rows);
    let fitted = |x: Value<'t>| if x.count() == 1 { x.reshape(&[]) } else { x.broadcast_to(sums.shape()) };
    // In the scales' own type, so that the bound covers a runtime that combines them in 16 bits.
    let factor = fitted(a.mul(b)?.div(per_row(6)?)?)?.convert(Dtype::F32)?;
    to_integers(&sums.convert(Dtype::F32)?.mul(factor)?, Some(fitted(per_row(7)?)?), site.operand(7)?.dtype())
}
