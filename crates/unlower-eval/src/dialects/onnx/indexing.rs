//! Reading and writing by index.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Value, ensure, row_major_strides};

use super::layout::with_unit_axes;
use super::node::{along, axis, opset, shape_with, split_shape, unknown_mode};
use crate::site::Rule::{self, One};
use crate::walk::Site;

/// While recording, longer lists of indices are not looked at.
const LONGEST_READ: usize = 64;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(One(match name {
        "Gather" => gather,
        "GatherElements" => |site| site.operand(0)?.gather(&element_indices(site)?),
        "GatherND" => |site| site.operand(0)?.gather(&tuple_indices(site)?),
        "Scatter" | "ScatterElements" => |site| scatter(site, &site.operand(0)?, &element_indices(site)?),
        "ScatterND" => scatter_tuples,
        "TensorScatter" => update_cache,
        "OneHot" => one_hot,
        "ReverseSequence" => reverse_sequence,
        "Compress" => compress,
        "NonZero" => non_zero,
        _ => return None,
    }))
}

/// Indices into an axis of `size`, with the negative ones counted from its end. A recording takes those that it cannot
/// see as they are, so that a lookup stays one primitive.
fn from_start<'t>(indices: &Value<'t>, size: usize) -> Result<Value<'t>> {
    let is_visible = indices.count() <= LONGEST_READ || indices.tensor().is_some();
    if !is_visible || !indices.known().is_ok_and(|known| known.numbers().any(|index| index < 0.0)) {
        return Ok(indices.clone());
    }
    let indices = indices.convert(Dtype::I64)?;
    indices.compare(Comparison::Lt, 0.0)?.select(&indices.add(size as f64)?, &indices)
}

fn gather<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [x, indices] = site.operands()?;
    let axis = axis(site, &x, 0)?;
    let size = x.size(axis)?;
    match indices.integer() {
        Ok(index) if (-(size as i64)..size as i64).contains(&index) => {
            x.slice_axis(axis, index.rem_euclid(size as i64), 1, 1)?.reshape(&shape_with(&x, axis, indices.shape())?)
        }
        _ => x.take(axis, &from_start(&indices, size)?),
    }
}

fn element_indices<'t>(site: &Site<'t>) -> Result<Vec<Value<'t>>> {
    let [x, indices] = site.operands()?;
    let axis = axis(site, &x, 0)?;
    ensure(indices.rank() == x.rank(), "the indices do not have the rank of their tensor")?;
    from_start(&indices, x.size(axis)?)?.as_indices_along(axis)
}

/// For indices whose last axis has a number for each leading axis of the data, after the batch axes.
fn tuple_indices<'t>(site: &Site<'t>) -> Result<Vec<Value<'t>>> {
    let ([x, tuples], batch) = (site.operands()?, site.attr("batch_dims").integer_or(0)? as usize);
    let last = tuples.axis(-1)?;
    ensure(batch <= last && batch + tuples.size(last)? <= x.rank(), "the indices do not fit their tensor")?;
    let index = |axis: usize| match axis.checked_sub(batch) {
        None => site.tracer.iota(Dtype::I64, split_shape(&tuples, last)?.0, axis),
        Some(place) => from_start(&tuples.at(last, place as i64)?, x.size(axis)?),
    };
    (0..batch + tuples.size(last)?).map(index).collect()
}

fn scatter<'t>(site: &Site<'t>, x: &Value<'t>, indices: &[Value<'t>]) -> Result<Value<'t>> {
    let (updates, reduction) = (site.operand(2)?, site.attr("reduction").text_or("none")?);
    let combine = match reduction {
        "none" => None,
        "add" => Some(Binary::Add),
        "mul" => Some(Binary::Mul),
        "max" => Some(Binary::Max),
        "min" => Some(Binary::Min),
        "mean" => return scatter_mean(x, indices, &updates),
        other => return Err(unknown_mode("reduction", other)),
    };
    x.scatter(indices, &updates, combine)
}

fn scatter_mean<'t>(x: &Value<'t>, indices: &[Value<'t>], updates: &Value<'t>) -> Result<Value<'t>> {
    let dtype = match x.dtype() {
        dtype @ Dtype::Float(_) => dtype,
        dtype if dtype.width() < 64 => Dtype::I64,
        _ => return Err(Error::unsupported("a mean of 64-bit integers")),
    };
    let (start, updates) = (x.convert(dtype)?, updates.convert(dtype)?);
    let sums = start.scatter(indices, &updates, Some(Binary::Add))?;
    let counts = start.filled(1.0)?.scatter(indices, &updates.filled(1.0)?, Some(Binary::Add))?;
    if dtype.is_float() { sums.div(counts) } else { sums.floor_div(&counts)?.convert(x.dtype()) }
}

fn scatter_tuples<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ([x, tuples], indices) = (site.operands()?, tuple_indices(site)?);
    if !indices.is_empty() {
        return scatter(site, &x, &indices);
    }
    // An empty tuple names the whole tensor.
    let zeros = site.tracer.fill(Dtype::I64, split_shape(&tuples, tuples.axis(-1)?)?.0, 0.0)?;
    scatter(site, &x.unsqueeze(&[0])?, &[zeros])?.squeeze(&[0])
}

fn update_cache<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [cache, update] = site.operands()?;
    let axis = axis(site, &cache, -2)?;
    let leading = split_shape(&update, axis + 1)?.0;
    let places = site.tracer.iota(Dtype::I64, leading, axis)?;
    let places = match site.optional(2)? {
        Some(starts) => places.add(starts.broadcast(leading, &[0])?)?,
        None => places,
    };
    let places = match site.attr("mode").text_or("linear")? {
        "linear" => places,
        "circular" => places.modulo(&places.filled(cache.size(axis)? as f64)?)?,
        other => return Err(unknown_mode("mode", other)),
    };
    cache.scatter(&places.as_indices_along(axis)?, &update, None)
}

fn one_hot<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [indices, depth, values] = site.operands()?;
    let depth = usize::try_from(depth.integer()?).map_err(|_| Error::invalid("its depth is negative"))?;
    let indices = with_unit_axes(&indices.convert(Dtype::I64)?, &[site.attr("axis").integer_or(-1)?])?;
    // Before operator set 11, a negative index is out of range.
    let indices = if opset(site) < 11 { indices } else { from_start(&indices, depth)? };
    let classes = along(&site.tracer.iota(Dtype::I64, &[depth], 0)?, &indices, axis(site, &indices, -1)?)?;
    indices.compare(Comparison::Eq, classes)?.select(&values.at(0, 1)?, values.at(0, 0)?)
}

fn reverse_sequence<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [x, lengths] = site.operands()?;
    let (time, batch) = (site.attr("time_axis").integer_or(0)?, site.attr("batch_axis").integer_or(1)?);
    ensure(matches!((time, batch), (0, 1) | (1, 0)), "time and batch are not its first two axes")?;
    let leading = split_shape(&x, 2)?.0;
    let steps = site.tracer.iota(Dtype::I64, leading, time as usize)?;
    let mirrored = lengths.broadcast(leading, &[batch as usize])?.sub(1.0)?.sub(&steps)?;
    x.gather(&mirrored.compare(Comparison::Ge, 0.0)?.select(&mirrored, steps)?.as_indices_along(time as usize)?)
}

/// The places, in row-major order, of the elements that are not zero.
fn true_places<'t>(x: &Value<'t>) -> Result<Value<'t>> {
    let flags = x.convert(Dtype::Bool)?.integers()?;
    let places: Vec<i64> = (0..).zip(flags).filter_map(|(place, flag)| (flag != 0).then_some(place)).collect();
    x.tracer().integers(Dtype::I64, &[places.len()], &places)
}

fn compress<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, places) = (site.operand(0)?, true_places(&site.operand(1)?)?);
    match site.attr("axis").is_present() {
        true => x.take(axis(site, &x, 0)?, &places),
        false => x.reshape(&[x.count()])?.take(0, &places),
    }
}

fn non_zero<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let column = |numbers: &[i64]| site.tracer.integers(Dtype::I64, &[x.rank(), 1], numbers);
    let sizes: Vec<i64> = x.shape().iter().map(|&size| size as i64).collect();
    true_places(&x)?.div(column(&row_major_strides(x.shape()))?)?.binary(Binary::Rem, column(&sizes)?)
}
