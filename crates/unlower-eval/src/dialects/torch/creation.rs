//! New tensors, and changes of element type.

use unlower_tensor::{Comparison, Dtype, Error, Result, Value, ensure};

use super::arguments::{Arguments, number};
use super::promotion::{is_uniformly, wide};
use super::views::band;
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "to.dtype" | "to.dtype_layout" | "_to_copy" | "prims.convert_element_type" => One(|site| convert(site, 1)),
        "to.device" | "to.prim_Device" => One(|site| convert(site, 2)),
        "to.other" | "type_as" => One(|site| site.operand(0)?.convert(site.operand(1)?.dtype())),
        "view.dtype" => One(|site| site.operand(0)?.bitcast(site.requested_dtype(1, Dtype::UNKNOWN)?)),
        "copy" | "fill" => One(|site| {
            let [target, source] = site.operands()?;
            source.convert(target.dtype())?.broadcast_to(target.shape())
        }),
        "zero" => One(|site| site.operand(0)?.filled(0.0)),
        "zeros" => One(|site| site.tracer.fill(site.requested_dtype(1, Dtype::F32)?, &site.naturals(0)?, 0.0)),
        "ones" => One(|site| site.tracer.fill(site.requested_dtype(1, Dtype::F32)?, &site.naturals(0)?, 1.0)),
        "empty.memory_format" => {
            One(|site| site.tracer.undefined(site.requested_dtype(1, Dtype::F32)?, &site.naturals(0)?))
        }
        "empty_strided" | "empty_permuted" => {
            One(|site| site.tracer.undefined(site.requested_dtype(2, Dtype::F32)?, &site.naturals(0)?))
        }
        "full" => One(|site| from_number(site, 1, 2)?.broadcast_to(&site.naturals(0)?)),
        "zeros_like" => One(|site| site.tracer.fill(like(site, 1)?, site.operand(0)?.shape(), 0.0)),
        "ones_like" => One(|site| site.tracer.fill(like(site, 1)?, site.operand(0)?.shape(), 1.0)),
        "empty_like" => One(|site| site.tracer.undefined(like(site, 1)?, site.operand(0)?.shape())),
        "full_like" => One(|site| site.operand(1)?.convert(like(site, 2)?)?.broadcast_to(site.operand(0)?.shape())),
        "new_zeros" => One(|site| site.tracer.fill(like(site, 2)?, &site.naturals(1)?, 0.0)),
        "new_ones" => One(|site| site.tracer.fill(like(site, 2)?, &site.naturals(1)?, 1.0)),
        "new_empty" => One(|site| site.tracer.undefined(like(site, 2)?, &site.naturals(1)?)),
        "new_full" => One(|site| site.operand(2)?.convert(like(site, 3)?)?.broadcast_to(&site.naturals(1)?)),
        "scalar_tensor" => One(|site| site.operand(0)?.convert(site.requested_dtype(1, Dtype::F32)?)),
        "tensor.int" | "tensor.float" | "tensor.bool" => One(|site| from_number(site, 0, 1)),
        "tensor" => One(|site| {
            let parts = site.tensors(0)?.iter().map(|part| part.reshape(&[1])).collect::<Result<Vec<_>>>()?;
            let list = Value::concat(&parts, 0)?;
            list.convert(site.requested_dtype(1, by_default(list.dtype()))?)
        }),
        "eye" => One(|site| eye(site, 0)),
        "eye.m" => One(|site| eye(site, 1)),
        "arange" => One(|site| arange(site, None, 0, None)),
        "arange.start" => One(|site| arange(site, Some(0), 1, None)),
        "arange.start_step" => One(|site| arange(site, Some(0), 1, Some(2))),
        "prims.iota" => One(|site| {
            let [start, step] = [site.operand(1)?, site.operand(2)?];
            progression(site.natural(0)?, &start, &step, site.requested_dtype(3, Dtype::I64)?)
        }),
        "linspace" => One(linspace),
        _ => return None,
    })
}

/// The type of a tensor that is made of Python's numbers.
fn by_default(number: Dtype) -> Dtype {
    if number.is_float() { Dtype::F32 } else { number }
}

fn like(site: &Site<'_>, dtype: usize) -> Result<Dtype> {
    site.requested_dtype(dtype, site.operand(0)?.dtype())
}

fn convert<'t>(site: &Site<'t>, dtype: usize) -> Result<Value<'t>> {
    site.operand(0)?.convert(like(site, dtype)?)
}

fn from_number<'t>(site: &Site<'t>, index: usize, dtype: usize) -> Result<Value<'t>> {
    let value = site.operand(index)?;
    value.convert(site.requested_dtype(dtype, by_default(value.dtype()))?)
}

fn eye<'t>(site: &Site<'t>, columns: usize) -> Result<Value<'t>> {
    band(site, [site.natural(0)?, site.natural(columns)?], Comparison::Eq, 0)?
        .convert(site.requested_dtype(columns + 1, Dtype::F32)?)
}

fn progression<'t>(count: usize, start: &Value<'t>, step: &Value<'t>, dtype: Dtype) -> Result<Value<'t>> {
    let mut value = start.tracer().iota(wide(dtype), &[count], 0)?;
    if !is_uniformly(step, 1.0) {
        // A float step is not rounded before it is multiplied.
        let precise = if dtype.is_float() { Dtype::F64 } else { dtype };
        value = value.convert(precise)?.mul(step.convert(precise)?)?.convert(wide(dtype))?;
    }
    if is_uniformly(start, 0.0) { value } else { value.add(start.convert(wide(dtype))?)? }.convert(dtype)
}

/// The arguments say which operands there are.
fn arange<'t>(site: &Site<'t>, start: Option<usize>, end: usize, step: Option<usize>) -> Result<Value<'t>> {
    let or = |index: Option<usize>, default| {
        index.map_or_else(|| site.tracer.integer(Dtype::I64, default), |index| site.operand(index))
    };
    let (first, last, stride) = (or(start, 0)?, site.operand(end)?, or(step, 1)?);
    let has_floats = [&first, &last, &stride].iter().any(|value| value.dtype().is_float());
    let dtype = site.requested_dtype(step.unwrap_or(end) + 1, if has_floats { Dtype::F32 } else { Dtype::I64 })?;
    if has_floats
        && !dtype.is_float()
        && [number(&first)?, number(&last)?, number(&stride)?].iter().any(|part| part.fract() != 0.0)
    {
        return Err(Error::unsupported("a range of integers with fractional limits"));
    }
    let count = ((number(&last)? - number(&first)?) / number(&stride)?).ceil();
    ensure(count >= 0.0 && count.is_finite(), "its step does not lead to its end")?;
    progression(count as usize, &first, &stride, dtype)
}

fn linspace<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (count, dtype) = (site.natural(2)?, site.requested_dtype(3, Dtype::F32)?);
    if !dtype.is_float() {
        return Err(Error::unsupported("evenly spaced integers"));
    }
    let (start, end) = (site.operand(0)?.convert(wide(dtype))?, site.operand(1)?.convert(wide(dtype))?);
    let step = end.sub(&start)?.div(count.saturating_sub(1).max(1) as f64)?;
    site.tracer.iota(wide(dtype), &[count], 0)?.mul(step)?.add(start)?.convert(dtype)
}
