//! Views, and the ops that join, split and pad.

use unlower_tensor::{
    Comparison, Dtype, Error, Padding, Result, Shape, Value, broadcast_shapes, ensure, row_major_strides,
};

use super::arguments::{Arguments, Integers, axes, new_axis};
use super::promotion::alike;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    let name = name.replacen("_copy", "", usize::from(name != "_to_copy"));
    reshaping(&name).or_else(|| moving(&name))
}

fn reshaping(name: &str) -> Option<Rule> {
    Some(match name {
        "clone" | "contiguous" | "detach" | "alias" | "lift_fresh" | "resolve_conj" | "resolve_neg"
        | "prims.view_of" => One(|site| site.operand(0)),
        "view" | "reshape" | "_unsafe_view" | "_reshape_alias" => {
            One(|site| site.operand(0)?.reshape_inferring(&site.ints(1)?))
        }
        "view_as" | "reshape_as" => One(|site| site.operand(0)?.reshape(site.operand(1)?.shape())),
        "flatten.using_ints" | "prims.collapse" => One(|site| {
            let x = site.operand(0)?;
            if x.rank() == 0 {
                return x.reshape(&[1]);
            }
            let (first, last) = (x.axis(site.int_or(1, 0)?)?, x.axis(site.int_or(2, -1)?)?);
            let merged = x.shape().get(first..=last).filter(|sizes| !sizes.is_empty());
            let size: usize = merged.ok_or(Error::invalid("its axes are out of order"))?.iter().product();
            replace_axes(&x, first, last, &[size as i64])
        }),
        "unflatten.int" => {
            One(|site| with_axis(site).and_then(|(x, axis)| replace_axes(&x, axis, axis, &site.ints(2)?)))
        }
        "prims.split_dim" => {
            One(|site| with_axis(site).and_then(|(x, axis)| replace_axes(&x, axis, axis, &[site.int(2)?, -1])))
        }
        "squeeze" | "squeeze.dim" | "squeeze.dims" | "prims.squeeze" => One(|site| {
            let (x, dims) = (site.operand(0)?, site.ints(1)?);
            let mut axes = axes(&x, &dims)?;
            axes.retain(|axis| x.shape().get(*axis) == Some(&1) && (!dims.is_empty() || site.operand_ids().len() == 1));
            x.squeeze(&axes)
        }),
        "unsqueeze" => One(|site| site.operand(0).and_then(|x| x.unsqueeze(&[new_axis(&x, site.int(1)?)?]))),
        "permute" => One(|site| site.operand(0).and_then(|x| x.transpose(&axes(&x, &site.ints(1)?)?))),
        "transpose.int" | "swapaxes" | "swapdims" => One(|site| swapped(&site.operand(0)?, site.int(1)?, site.int(2)?)),
        "t" => One(|site| swapped(&site.operand(0)?, 0, -1)),
        "mT" => One(|site| swapped(&site.operand(0)?, -2, -1)),
        "numpy_T" => One(|site| site.operand(0).and_then(|x| x.transpose(&(0..x.rank()).rev().collect::<Shape>()))),
        "movedim.int" => One(|site| {
            let (x, from) = with_axis(site)?;
            let mut order: Shape = (0..x.rank()).filter(|&axis| axis != from).collect();
            order.insert(x.axis(site.int(2)?)?, from);
            x.transpose(&order)
        }),
        "expand" | "broadcast_to" => One(expand),
        "expand_as" => One(|site| site.operand(0)?.broadcast_to(site.operand(1)?.shape())),
        "broadcast_tensors" => Many(|site| {
            let parts = site.tensors(0)?;
            let shape = parts.iter().try_fold(Shape::new(), |shape, part| broadcast_shapes(&shape, part.shape()))?;
            listed(site, parts.iter().map(|part| part.broadcast_to(&shape)))
        }),
        _ => return None,
    })
}

fn moving(name: &str) -> Option<Rule> {
    Some(match name {
        "slice" => One(|site| {
            let (x, axis) = with_axis(site)?;
            let (start, size, step) = range(site, 2, x.size(axis)?)?;
            x.slice_axis(axis, start, size, step)
        }),
        "select.int" => {
            One(|site| with_axis(site).and_then(|(x, axis)| x.at(axis, position(site.int(2)?, x.size(axis)?))))
        }
        "narrow" => One(|site| {
            let (x, axis) = with_axis(site)?;
            x.slice_axis(axis, position(site.int(2)?, x.size(axis)?), site.natural(3)?, 1)
        }),
        "flip" => One(|site| {
            let (x, dims) = (site.operand(0)?, site.ints(1)?);
            if dims.is_empty() { Ok(x) } else { x.reverse(&axes(&x, &dims)?) }
        }),
        "roll" => One(roll),
        "repeat" | "tile" => One(|site| {
            let (x, mut repeats) = (site.operand(0)?, site.naturals(1)?);
            repeats.insert_many(0, (repeats.len()..x.rank()).map(|_| 1));
            x.unsqueeze(&(0..repeats.len() - x.rank()).collect::<Shape>())?.tile(&repeats)
        }),
        "repeat_interleave.self_int" => One(|site| {
            let x = if site.optional(2)?.is_some() {
                site.operand(0)?
            } else {
                site.operand(0)?.reshape_inferring(&[-1])?
            };
            interleaved(&x, x.axis(site.int_or(2, 0)?)?, site.natural(1)?)
        }),
        "unfold" => One(unfold),
        "diagonal" => One(diagonal),
        "tril" => One(|site| triangle(site, Comparison::Le)),
        "triu" => One(|site| triangle(site, Comparison::Ge)),
        "cat" | "concat" => One(concatenate),
        "stack" => One(|site| {
            let (parts, dim) = (alike(site.tensors(0)?)?, site.int_or(1, 0)?);
            let axis = parts.first().map_or(Ok(0), |first| new_axis(first, dim))?;
            Value::concat(&parts.iter().map(|part| part.unsqueeze(&[axis])).collect::<Result<Vec<_>>>()?, axis)
        }),
        "split" | "split.sizes" | "split_with_sizes" => Many(|site| match site.item(1)? {
            Item::List(_) => split(site, site.naturals(1)?),
            _ => split_evenly(site, |_| site.natural(1)),
        }),
        "chunk" => Many(|site| split_evenly(site, |whole| Ok(whole.div_ceil(site.natural(1)?.max(1))))),
        "unbind.int" => Many(|site| {
            let (x, axis) = with_axis(site)?;
            listed(site, (0..x.size(axis)?).map(|index| x.at(axis, index as i64)))
        }),
        "constant_pad_nd" => One(|site| pad(site, "constant", 2)),
        "pad" => One(|site| pad(site, site.string_or(2, "constant")?, 3)),
        "reflection_pad1d" | "reflection_pad2d" | "reflection_pad3d" => One(|site| pad(site, "reflect", 2)),
        "replication_pad1d" | "replication_pad2d" | "replication_pad3d" => One(|site| pad(site, "replicate", 2)),
        _ => return None,
    })
}

/// The first operand, and the axis that the second names.
pub(super) fn with_axis<'t>(site: &Site<'t>) -> Result<(Value<'t>, usize)> {
    let x = site.operand(0)?;
    let axis = x.axis(site.int_or(1, 0)?)?;
    Ok((x, axis))
}

/// An index that counts from the end if it is negative.
pub(super) fn position(index: i64, size: usize) -> i64 {
    if index < 0 { index + size as i64 } else { index }
}

/// The start, size and step of the Python slice that three operands from `first` on give.
pub(super) fn range(site: &Site<'_>, first: usize, whole: usize) -> Result<(i64, usize, i64)> {
    let end = |index, default| Ok(position(site.int_or(index, default)?, whole).clamp(0, whole as i64));
    let (start, stop, step) = (end(first, 0)?, end(first + 1, i64::MAX)?, site.int_or(first + 2, 1)?);
    ensure(step > 0, "a slice's step is not positive")?;
    Ok((start, ((stop - start).max(0) as usize).div_ceil(step as usize), step))
}

/// With `sizes` in place of the axes from `first` to `last`.
fn replace_axes<'t>(x: &Value<'t>, first: usize, last: usize, sizes: &[i64]) -> Result<Value<'t>> {
    let own = || x.shape().iter().map(|&size| size as i64);
    x.reshape_inferring(
        &own().take(first).chain(sizes.iter().copied()).chain(own().skip(last + 1)).collect::<Integers>(),
    )
}

pub(super) fn swapped<'t>(x: &Value<'t>, first: i64, second: i64) -> Result<Value<'t>> {
    let mut order: Shape = (0..x.rank()).collect();
    if x.rank() > 0 {
        order.swap(x.axis(first)?, x.axis(second)?);
    }
    x.transpose(&order)
}

/// Each element `repeats` times in a row along `axis`.
pub(super) fn interleaved<'t>(x: &Value<'t>, axis: usize, repeats: usize) -> Result<Value<'t>> {
    let size = x.size(axis)?.saturating_mul(repeats).min(i64::MAX as usize);
    let mut shape = Shape::from_slice(x.shape());
    shape.insert(axis + 1, repeats);
    replace_axes(&x.unsqueeze(&[axis + 1])?.broadcast_to(&shape)?, axis, axis + 1, &[size as i64])
}

fn expand<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, mut sizes) = (site.operand(0)?, site.ints(1)?);
    for (size, &own) in sizes.iter_mut().rev().zip(x.shape().iter().rev()).filter(|(size, _)| **size == -1) {
        *size = own as i64;
    }
    x.broadcast_to(&crate::attribute::sizes(&sizes)?)
}

fn roll<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, shifts, dims) = (site.operand(0)?, site.ints(1)?, site.ints(2)?);
    ensure(shifts.len() == dims.len().max(1), "its shifts and axes differ in number")?;
    let mut x = if dims.is_empty() { input.reshape(&[input.count()])? } else { input.clone() };
    for (shift, &dim) in shifts.iter().zip(dims.iter().chain(&[0])) {
        let (axis, size) = (x.axis(dim)?, x.size(x.axis(dim)?)?);
        let moved = shift.checked_rem_euclid(size as i64).unwrap_or(0) as usize;
        x = Value::concat(
            &[x.slice_axis(axis, (size - moved) as i64, moved, 1)?, x.slice_axis(axis, 0, size - moved, 1)?],
            axis,
        )?;
    }
    x.reshape(input.shape())
}

fn unfold<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ((x, axis), size, step) = (with_axis(site)?, site.natural(2)?, site.natural(3)?);
    let steps = x.size(axis)?.checked_sub(size).and_then(|room| room.checked_div(step));
    let (mut shape, mut strides) = (Shape::from_slice(x.shape()), row_major_strides(x.shape()));
    let stride = strides.remove(axis);
    shape.remove(axis);
    shape.insert(axis, steps.ok_or(Error::invalid("the window does not fit the shape"))? + 1);
    strides.insert(axis, stride.saturating_mul(step as i64));
    x.view(&[&shape[..], &[size]].concat(), 0, &[&strides[..], &[stride]].concat())
}

fn diagonal<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, offset) = (site.operand(0)?, site.int_or(1, 0)?);
    let (down, across) = (x.axis(site.int_or(2, 0)?)?, x.axis(site.int_or(3, 1)?)?);
    let (rows, columns, x) = (x.size(down)? as i64, x.size(across)? as i64, x.move_axes(&[], &[down, across])?);
    let offset = offset.clamp(-rows, columns);
    let (row, column) = ((-offset).max(0), offset.max(0));
    let flat = replace_axes(&x, x.rank() - 2, x.rank() - 1, &[rows * columns])?;
    flat.slice_axis(x.rank() - 2, row * columns + column, (rows - row).min(columns - column) as usize, columns + 1)
}

/// For a matrix of that shape: whether each element's column, less its row, compares so with `offset`.
pub(super) fn band<'t>(site: &Site<'t>, shape: [usize; 2], comparison: Comparison, offset: i64) -> Result<Value<'t>> {
    let index = |axis| site.tracer.iota(Dtype::I64, &shape, axis);
    index(1)?.sub(index(0)?)?.compare(comparison, site.tracer.integer(Dtype::I64, offset)?)
}

fn triangle<'t>(site: &Site<'t>, comparison: Comparison) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    band(site, [x.size(x.axis(-2)?)?, x.size(x.axis(-1)?)?], comparison, site.int_or(1, 0)?)?.select(&x, 0.0)
}

fn concatenate<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let mut parts = alike(site.tensors(0)?)?;
    // An empty vector fits any rank, and is how an empty cache starts.
    if parts.iter().any(|part| part.shape() != [0]) {
        parts.retain(|part| part.shape() != [0]);
    }
    let dim = site.int_or(1, 0)?;
    Value::concat(&parts, parts.first().map_or(Ok(0), |first| first.axis(dim))?)
}

/// The importer gives such an op a list, or a result for each part.
fn listed<'t>(site: &Site<'t>, parts: impl Iterator<Item = Result<Value<'t>>>) -> Result<Vec<Item<'t>>> {
    let parts = items(parts.map(|part| site.tracer.spend(1).and(part)).collect::<Result<Vec<_>>>()?);
    let is_list = site.result_count() == 1 && site.declared_dtype().is_none();
    Ok(if is_list { vec![Item::List(parts.into())] } else { parts })
}

fn split<'t>(site: &Site<'t>, sizes: impl IntoIterator<Item = usize>) -> Result<Vec<Item<'t>>> {
    let (x, mut next) = (site.operand(0)?, 0i64);
    let axis = x.axis(site.int_or(2, 0)?)?;
    let part = |size| {
        let start = next;
        next = next.saturating_add(size as i64);
        x.slice_axis(axis, start, size, 1)
    };
    listed(site, sizes.into_iter().map(part))
}

fn split_evenly<'t>(site: &Site<'t>, size_of_part: impl Fn(usize) -> Result<usize>) -> Result<Vec<Item<'t>>> {
    let x = site.operand(0)?;
    let whole = x.size(x.axis(site.int_or(2, 0)?)?)?;
    let size = size_of_part(whole)?.max(1);
    split(site, (0..whole.max(1)).step_by(size).map(|start| size.min(whole - start)))
}

/// The amounts are pairs, from the last axis backwards.
fn pad<'t>(site: &Site<'t>, mode: &str, filler: usize) -> Result<Value<'t>> {
    let (mut x, amounts) = (site.operand(0)?, site.ints(1)?);
    ensure(amounts.len() % 2 == 0 && amounts.len() / 2 <= x.rank(), "the padding does not fit the shape")?;
    let mut paddings = vec![Padding::default(); x.rank()];
    for (padding, &[low, high]) in paddings.iter_mut().rev().zip(amounts.as_chunks().0) {
        *padding = Padding { low, high, interior: 0 };
    }
    if mode == "constant" {
        let filler = site.optional(filler)?.map_or_else(|| site.tracer.integer(Dtype::I64, 0), Ok)?;
        return x.pad(&filler.convert(x.dtype())?, &paddings);
    }
    for (axis, padding) in paddings.iter().enumerate().filter(|(_, padding)| **padding != Padding::default()) {
        let size = padding.padded(x.size(axis)?).ok_or(Error::invalid("the padding does not fit the shape"))?;
        let (index, last) =
            (site.tracer.iota(Dtype::I64, &[size], 0)?.sub(padding.low as f64)?, x.size(axis)? as f64 - 1.0);
        let source = match mode {
            "reflect" => index.filled(last)?.sub(index.abs()?.sub(last)?.abs()?)?,
            "replicate" => index.clamp(0.0, last)?,
            "circular" => index.modulo(&index.filled(last + 1.0)?)?,
            other => return Err(Error::unsupported(format!("the padding mode {other}"))),
        };
        x = x.take(axis, &source)?;
    }
    Ok(x)
}
