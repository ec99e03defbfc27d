//! Reductions, running totals, softmax and sorting.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Shape, Value};

use super::layout::as_matrix;
use super::node::{axes, axes_from, axis, largest, listed, opset};
use super::slicing::pad_axis;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

type Reducer<'t> = fn(&Value<'t>, &[usize]) -> Result<Value<'t>>;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(One(match name {
        "ReduceSum" => |site| reduce(site, sum),
        "ReduceProd" => |site| reduce(site, |x, axes| x.reduce_keeping(Binary::Mul, axes)),
        "ReduceMax" => |site| reduce(site, |x, axes| x.reduce_keeping(Binary::Max, axes)),
        "ReduceMin" => |site| reduce(site, |x, axes| x.reduce_keeping(Binary::Min, axes)),
        "ReduceMean" => |site| reduce(site, Value::mean),
        "ReduceSumSquare" => |site| reduce(site, |x, axes| sum(&x.mul(x)?, axes)),
        "ReduceL1" => |site| reduce(site, |x, axes| sum(&x.abs()?, axes)),
        "ReduceL2" => |site| reduce(site, |x, axes| in_floats(x, |x| sum(&x.mul(x)?, axes)?.sqrt())),
        "ReduceLogSum" => |site| reduce(site, |x, axes| in_floats(x, |x| sum(x, axes)?.log())),
        "ReduceLogSumExp" => |site| reduce(site, |x, axes| in_floats(x, |x| log_sum_exp(x, axes))),
        "ArgMax" => |site| extreme_place(site, Binary::Max),
        "ArgMin" => |site| extreme_place(site, Binary::Min),
        "CumSum" => |site| running(site, Binary::Add),
        "CumProd" => |site| running(site, Binary::Mul),
        "Softmax" => |site| over_classes(site, Value::softmax),
        "LogSoftmax" => |site| over_classes(site, Value::log_softmax),
        "Hardmax" => |site| over_classes(site, hardmax),
        "TopK" => return Some(Many(top)),
        _ => return None,
    }))
}

fn sum<'t>(x: &Value<'t>, axes: &[usize]) -> Result<Value<'t>> {
    x.reduce_keeping(Binary::Add, axes)
}

fn in_floats<'t>(x: &Value<'t>, work: impl FnOnce(&Value<'t>) -> Result<Value<'t>>) -> Result<Value<'t>> {
    if x.dtype().is_float() { work(x) } else { work(&x.convert(Dtype::F64)?)?.convert(x.dtype()) }
}

fn log_sum_exp<'t>(x: &Value<'t>, axes: &[usize]) -> Result<Value<'t>> {
    // An infinite shift would make NaN of an infinite result.
    let shift = x.reduce_keeping(Binary::Max, axes)?.clamp(-largest(x.dtype())?, largest(x.dtype())?)?;
    sum(&x.sub(&shift)?.exp()?, axes)?.log()?.add(shift)
}

/// `reducer` keeps the axes.
fn reduce<'t>(site: &Site<'t>, reducer: Reducer<'t>) -> Result<Value<'t>> {
    let (x, given) = (site.operand(0)?, listed(site, "axes", 1)?.unwrap_or_default());
    let is_all = given.is_empty() && !site.attr("noop_with_empty_axes").flag()?;
    let axes = if is_all { axes_from(&x, 0) } else { axes(&x, &given)? };
    let reduced = reducer(&x, &axes)?;
    if site.attr("keepdims").integer_or(1)? != 0 { Ok(reduced) } else { reduced.squeeze(&axes) }
}

fn extreme_place<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let axis = axis(site, &x, 0)?;
    let places = match site.attr("select_last_index").flag()? {
        true => x.reverse(&[axis])?.arg_reduce(op, axis)?.neg()?.add(x.size(axis)? as f64 - 1.0)?,
        false => x.arg_reduce(op, axis)?,
    };
    if site.attr("keepdims").integer_or(1)? != 0 { places.unsqueeze(&[axis]) } else { Ok(places) }
}

fn running<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let axis = x.axis(site.operand(1)?.integer()?)?;
    let turned: Shape = site.attr("reverse").flag()?.then_some(axis).into_iter().collect();
    let delay = site.attr("exclusive").flag()?.into();
    let identity = x.dtype().number(op.identity(x.dtype()));
    pad_axis(&x.reverse(&turned)?, identity, axis, delay, -delay)?.cumulative(op, axis)?.reverse(&turned)
}

/// Before operator set 13, the classes are all the axes from `axis` on.
fn over_classes<'t>(site: &Site<'t>, work: Reducer<'t>) -> Result<Value<'t>> {
    let (x, is_old) = (site.operand(0)?, opset(site) < 13);
    let axis = axis(site, &x, if is_old { 1 } else { -1 })?;
    if is_old && axis + 1 < x.rank() {
        work(&as_matrix(&x, axis)?, &[1])?.reshape(x.shape())
    } else {
        work(&x, &[axis])
    }
}

fn hardmax<'t>(x: &Value<'t>, axes: &[usize]) -> Result<Value<'t>> {
    let axis = axes.first().copied().unwrap_or(0);
    let winners = x.arg_reduce(Binary::Max, axis)?.unsqueeze(axes)?;
    x.tracer().iota(Dtype::I64, x.shape(), axis)?.compare(Comparison::Eq, winners)?.convert(x.dtype())
}

fn top<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let x = site.operand(0)?;
    let count = site.optional(1)?.map_or_else(|| site.attr("k").integer(), |count| count.integer())?;
    let (axis, count) = (axis(site, &x, -1)?, count.try_into().map_err(|_| Error::invalid("`k` is negative"))?);
    let places = x.arg_sort(axis, site.attr("largest").integer_or(1)? != 0)?.slice_axis(axis, 0, count, 1)?;
    Ok(items([x.gather(&places.as_indices_along(axis)?)?, places]))
}
