//! Reductions, scans and sorting.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Shape, Value, ensure};

use super::arguments::{Arguments, axes};
use super::promotion::{alike, real, widened};
use super::uncounted;
use crate::item::{Item, dtype_of, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "sum" => One(|site| accumulated(site, 1).and_then(|x| x.reduce(Binary::Add, &axes(&x, &[])?))),
        "prod" => One(|site| accumulated(site, 1).and_then(|x| x.reduce(Binary::Mul, &axes(&x, &[])?))),
        "prims.sum" => One(|site| accumulated(site, 2).and_then(|x| x.reduce(Binary::Add, &axes(&x, &site.ints(1)?)?))),
        "sum.dim_IntList" => One(|site| reduce(site, &accumulated(site, 3)?, Binary::Add)),
        "prod.dim_int" => One(|site| reduce(site, &accumulated(site, 3)?, Binary::Mul)),
        "max" | "amax" => One(|site| reduce(site, &site.operand(0)?, Binary::Max)),
        "min" | "amin" => One(|site| reduce(site, &site.operand(0)?, Binary::Min)),
        "any" | "any.dim" | "any.dims" => One(|site| logical(site, Binary::Or)),
        "all" | "all.dim" | "all.dims" => One(|site| logical(site, Binary::And)),
        "mean" => One(|site| mean(site, 1, &[], false)),
        "mean.dim" => One(|site| mean(site, 3, &site.ints(1)?, site.is_set(2)?)),
        "max.dim" => Many(|site| extremes(site, Binary::Max)),
        "min.dim" => Many(|site| extremes(site, Binary::Min)),
        "argmax" => One(|site| arg_extreme(site, Binary::Max)),
        "argmin" => One(|site| arg_extreme(site, Binary::Min)),
        "var" | "var.dim" | "var.correction" | "var_mean" | "var_mean.dim" | "var_mean.correction" | "prims.var" => {
            Many(|site| moments(site, false))
        }
        "std" | "std.dim" | "std.correction" | "std_mean.correction" => Many(|site| moments(site, true)),
        "logsumexp" => One(log_sum_exp),
        "linalg_vector_norm" | "norm" | "norm.ScalarOpt_dim" => One(norm),
        "cumsum" => One(|site| cumulative(site, Binary::Add)),
        "diff" => One(differences),
        "cumprod" => One(|site| cumulative(site, Binary::Mul)),
        "topk" => Many(|site| sorted(site, site.int_or(2, -1)?, site.int_or(3, 1)? != 0, Some(site.natural(1)?))),
        "sort" => Many(|site| sorted(site, site.int_or(1, -1)?, site.is_set(2)?, None)),
        "sort.stable" => Many(|site| sorted(site, site.int_or(2, -1)?, site.is_set(3)?, None)),
        "argsort" => {
            One(|site| site.operand(0).and_then(|x| x.arg_sort(x.axis(site.int_or(1, -1)?)?, site.is_set(2)?)))
        }
        _ => return None,
    })
}

/// The input in the type of a sum. `dtype` is the operand that may ask for one.
fn accumulated<'t>(site: &Site<'t>, dtype: usize) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    x.convert(site.requested_dtype(dtype, if x.dtype().is_float() { x.dtype() } else { Dtype::I64 })?)
}

fn kept<'t>(reduced: Value<'t>, axes: &[usize], keeps_axes: bool) -> Result<Value<'t>> {
    if keeps_axes { Ok(reduced) } else { reduced.squeeze(axes) }
}

/// With `dim` and `keepdim` as the second and third operands.
fn reduce<'t>(site: &Site<'t>, x: &Value<'t>, op: Binary) -> Result<Value<'t>> {
    let axes = axes(x, &site.ints(1)?)?;
    let input = if matches!(op, Binary::Add | Binary::Mul) { widened(x)? } else { x.clone() };
    if site.is_set(2)? { input.reduce_keeping(op, &axes) } else { input.reduce(op, &axes) }?.convert(x.dtype())
}

fn logical<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let x = site.operand(0)?.convert(Dtype::Bool)?;
    // Unlike other reductions, these take an empty list to mean no axes.
    let has_no_axes = site.item(1)?.list().is_ok_and(<[_]>::is_empty);
    if has_no_axes { x } else { reduce(site, &x, op)? }.convert(site.dtype_or(Dtype::Bool))
}

fn mean<'t>(site: &Site<'t>, dtype: usize, dims: &[i64], keeps_axes: bool) -> Result<Value<'t>> {
    let x = accumulated(site, dtype)?;
    let axes = axes(&x, dims)?;
    kept(widened(&x)?.mean(&axes)?, &axes, keeps_axes)?.convert(x.dtype())
}

fn arg_extreme<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let axes = axes(&x, &site.ints(1)?)?;
    let index = match *axes {
        [axis] => x.arg_reduce(op, axis)?,
        _ => x.reshape(&[x.count()])?.arg_reduce(op, 0)?,
    };
    if site.is_set(2)? { index.unsqueeze(&axes) } else { Ok(index) }
}

fn extremes<'t>(site: &Site<'t>, op: Binary) -> Result<Vec<Item<'t>>> {
    let extreme = reduce(site, &site.operand(0)?, op)?;
    let declared = site.result_type(1).map(|ty| dtype_of(&site.module.context, ty))?;
    let index = uncounted(site, || {
        arg_extreme(site, op)?.convert(if declared == Dtype::UNKNOWN { Dtype::I64 } else { declared })
    })?;
    Ok(items([extreme, index]))
}

/// The variance or its root, and the mean. `unbiased` is a `correction` of 0 or 1.
fn moments<'t>(site: &Site<'t>, is_root: bool) -> Result<Vec<Item<'t>>> {
    let (input, has_dims) = (site.operand(0)?, site.operand_ids().len() > 2);
    let (x, correction) = (widened(&input)?, site.float_or(if has_dims { 2 } else { 1 }, 1.0)?);
    let axes = axes(&x, &if has_dims { site.ints(1)? } else { Default::default() })?;
    let count: f64 = axes.iter().filter_map(|&axis| x.shape().get(axis)).map(|&size| size as f64).product();
    let mean = x.mean(&axes)?;
    let centred = x.sub(&mean)?;
    let variance = centred.mul(&centred)?.reduce_keeping(Binary::Add, &axes)?.div((count - correction).max(0.0))?;
    let results = [if is_root { variance.sqrt()? } else { variance }, mean].into_iter().take(site.result_count());
    results.map(|result| Ok(kept(result, &axes, site.is_set(3)?)?.convert(input.dtype())?.into())).collect()
}

fn log_sum_exp<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let input = site.operand(0)?.convert(real(site, &[0])?)?;
    let (x, axes) = (widened(&input)?, axes(&input, &site.ints(1)?)?);
    let greatest = x.reduce_keeping(Binary::Max, &axes)?;
    let shift = greatest.abs()?.compare(Comparison::Ne, f64::INFINITY)?.select(&greatest, 0.0)?;
    let result = x.sub(&shift)?.exp()?.reduce_keeping(Binary::Add, &axes)?.log()?.add(shift)?;
    kept(result, &axes, site.is_set(2)?)?.convert(input.dtype())
}

fn norm<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let input = accumulated(site, 4)?;
    let (x, axes): (_, Shape) = (widened(&input)?, axes(&input, &site.ints(2)?)?);
    let sum = |terms: Value<'t>| terms.reduce_keeping(Binary::Add, &axes);
    let norm = match site.float_or(1, 2.0)? {
        0.0 => sum(x.compare(Comparison::Ne, 0.0)?.convert(x.dtype())?),
        1.0 => sum(x.abs()?),
        2.0 => sum(x.mul(&x)?)?.sqrt(),
        f64::INFINITY => x.abs()?.reduce_keeping(Binary::Max, &axes),
        f64::NEG_INFINITY => x.abs()?.reduce_keeping(Binary::Min, &axes),
        order => sum(x.abs()?.pow(order)?)?.pow(1.0 / order),
    };
    kept(norm?, &axes, site.is_set(3)?)?.convert(input.dtype())
}

fn cumulative<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let x = accumulated(site, 2)?;
    if x.rank() == 0 { Ok(x) } else { x.cumulative(op, x.axis(site.int(1)?)?) }
}

fn differences<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let input = site.operand(0)?;
    let (axis, parts) = (input.axis(site.int_or(2, -1)?)?, [site.optional(3)?, Some(input), site.optional(4)?]);
    let order = site.int_or(1, 1)?;
    ensure(order > 0, "its order is not positive")?;
    let whole = Value::concat(&alike(parts.into_iter().flatten().collect())?, axis)?;
    let op = if whole.dtype() == Dtype::Bool { Binary::Xor } else { Binary::Sub };
    (0..order.min(whole.size(axis)? as i64)).try_fold(whole, |x, _| {
        let size = x.size(axis)? - 1;
        x.slice_axis(axis, 1, size, 1)?.binary(op, x.slice_axis(axis, 0, size, 1)?)
    })
}

/// Of equal elements, torch may give any first. Here it is the earliest.
fn sorted<'t>(site: &Site<'t>, dim: i64, is_descending: bool, count: Option<usize>) -> Result<Vec<Item<'t>>> {
    let x = site.operand(0)?;
    let axis = x.axis(dim)?;
    if count.is_some() && site.int_or(4, 1)? == 0 && !site.tracer.is_recording() {
        return Err(Error::unsupported("the top elements in no defined order"));
    }
    let count = count.unwrap_or(x.size(axis)?);
    ensure(count <= x.size(axis)?, "it asks for more elements than there are")?;
    let indices = x.arg_sort(axis, is_descending)?.slice_axis(axis, 0, count, 1)?;
    Ok(items([x.gather(&indices.as_indices_along(axis)?)?, indices]))
}
