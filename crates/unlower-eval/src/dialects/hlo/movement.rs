//! Constants, and ops that move elements.

use unlower_tensor::{Class, Dtype, Error, Padding, Result, Shape, Value, ensure};

use super::quantized::{real_dtype, stored};
use super::{is_xla, layout};
use crate::attribute::sizes;
use crate::item::Item;
use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(Rule::One(match op {
        "constant" => {
            return Some(Rule::Many(|site| Ok(vec![constant(site, site.attr("value"))?])));
        }
        "real_dynamic_slice" => {
            return Some(Rule::Many(|site| unless_unknown(site, real_dynamic_slice)));
        }
        "set_dimension_size" => {
            return Some(Rule::Many(|site| unless_unknown(site, set_dimension_size)));
        }
        "constant_like" => |site| site.constant(site.attr("value"))?.broadcast_to(site.operand(0)?.shape()),
        "iota" => |site| iota(site, &site.result_shape()?),
        "dynamic_iota" => |site| iota(site, &sizes_in(site, 0)?),
        "reshape" => |site| site.operand(0)?.reshape(&site.result_shape()?),
        "dynamic_reshape" => dynamic_reshape,
        "bitcast" => layout::bitcast,
        "broadcast" => broadcast,
        "broadcast_in_dim" => |site| broadcast_in_dim(site, &site.result_shape()?),
        "dynamic_broadcast_in_dim" => |site| broadcast_in_dim(site, &sizes_in(site, 1)?),
        "transpose" => {
            |site| site.operand(0)?.transpose(&site.attr("permutation").or(site.attr("dimensions")).sizes()?)
        }
        "reverse" => |site| site.operand(0)?.reverse(&site.attr("dimensions").sizes()?),
        "concatenate" => |site| Value::concat(&site.operands_from(0)?, dimension(site)?),
        "slice" => slice,
        "dynamic_slice" => |site| {
            let sizes = site.attr("slice_sizes").or(site.attr("dynamic_slice_sizes")).sizes()?;
            site.operand(0)?.dynamic_slice(&starts(site, 1)?, &sizes)
        },
        "dynamic_update_slice" => |site| site.operand(0)?.dynamic_update(&site.operand(1)?, &starts(site, 2)?),
        "pad" => pad,
        "dynamic_pad" => |site| padded(site, integers_in(site, 2)?),
        "get_dimension_size" => |site| site.tracer.integer(Dtype::I32, site.operand(0)?.size(dimension(site)?)? as i64),
        _ => return None,
    }))
}

/// An HLO constant may be a tuple.
fn constant<'t>(site: &mut Site<'t>, value: crate::attribute::Attr<'t>) -> Result<Item<'t>> {
    if let Some(unlower_ir::Attribute::Array(parts)) = value.plain() {
        site.tracer.spend(parts.len() as u64)?;
        return value.items()?.into_iter().map(|part| constant(site, part)).collect::<Result<_>>().map(Item::List);
    }
    let known = site.constant(value)?;
    // The data of a quantised constant is of the storage type, which may have no sign.
    match (known.dtype(), site.result_dtype()?) {
        (Dtype::Int { .. }, declared @ Dtype::Int { .. }) => known.bitcast(declared).map(Item::Tensor),
        _ => Ok(known.into()),
    }
}

/// The op's one axis, which HLO has in a list.
pub(super) fn dimension(site: &Site<'_>) -> Result<usize> {
    match *site.attr("dimensions").sizes()? {
        [axis] => Ok(axis),
        _ => site.attr("dimension").size(),
    }
}

pub(super) fn sizes_in(site: &Site<'_>, operand: usize) -> Result<Shape> {
    sizes(&site.operand(operand)?.integers()?)
}

/// The elements of three operands.
fn integers_in(site: &Site<'_>, first: usize) -> Result<[Vec<i64>; 3]> {
    let [a, b, c] = [0, 1, 2].map(|offset| site.operand(first + offset)?.integers());
    Ok([a?, b?, c?])
}

/// For ops whose result's shape often depends on data.
fn unless_unknown<'t>(site: &mut Site<'t>, map: fn(&Site<'t>) -> Result<Value<'t>>) -> Result<Vec<Item<'t>>> {
    match map(site) {
        Err(Error::NotKnown) => site.opaque_results(Class::DataMovement),
        result => Ok(vec![result?.into()]),
    }
}

fn iota<'t>(site: &Site<'t>, shape: &[usize]) -> Result<Value<'t>> {
    stored(site, site.tracer.iota(real_dtype(site)?, shape, site.attr("iota_dimension").size()?)?)
}

/// HLO has an operand for each size.
fn dynamic_reshape<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let parts: Vec<Shape> = (1..site.operand_ids().len()).map(|index| sizes_in(site, index)).collect::<Result<_>>()?;
    site.operand(0)?.reshape(&parts.into_iter().flatten().collect::<Shape>())
}

fn broadcast<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    match is_xla(site) {
        true => x.broadcast(&site.result_shape()?, &site.attr("dimensions").sizes()?),
        false => x.broadcast_to(&[&site.attr("broadcast_sizes").sizes()?, x.shape()].concat()),
    }
}

fn broadcast_in_dim<'t>(site: &Site<'t>, shape: &[usize]) -> Result<Value<'t>> {
    site.operand(0)?.broadcast(shape, &site.attr("broadcast_dimensions").sizes()?)
}

fn slice<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [starts, limits, strides] = match is_xla(site) {
        true => ["start", "limit", "stride"].map(|name| site.attr("slice").field(name).integers()),
        false => ["start_indices", "limit_indices", "strides"].map(|name| site.attr(name).integers()),
    };
    sliced(&site.operand(0)?, [starts?, limits?, strides?])
}

fn real_dynamic_slice<'t>(site: &Site<'t>) -> Result<Value<'t>> {
    sliced(&site.operand(0)?, integers_in(site, 1)?)
}

fn sliced<'t>(x: &Value<'t>, [starts, limits, strides]: [Vec<i64>; 3]) -> Result<Value<'t>> {
    let size = |((&start, &limit), &stride): ((&i64, &i64), &i64)| {
        ensure(0 <= start && start <= limit && stride > 0, "a slice runs backwards")?;
        Ok(((limit - start) as usize).div_ceil(stride as usize))
    };
    x.slice(&starts, &starts.iter().zip(&limits).zip(&strides).map(size).collect::<Result<Shape>>()?, &strides)
}

/// One scalar for each axis. Old modules have them in one vector.
fn starts<'t>(site: &Site<'t>, first: usize) -> Result<Vec<Value<'t>>> {
    let starts = site.operands_from(first)?;
    match &*starts {
        [all] if all.rank() == 1 && all.count() <= 32 => (0..all.count() as i64).map(|axis| all.at(0, axis)).collect(),
        _ => Ok(starts),
    }
}

fn pad<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [low, high, interior] = match is_xla(site) {
        true => ["low", "high", "interior"].map(|name| site.attr("padding").field(name).integers()),
        false => ["edge_padding_low", "edge_padding_high", "interior_padding"].map(|name| site.attr(name).integers()),
    };
    padded(site, [low?, high?, interior?])
}

fn padded<'t>(site: &Site<'t>, [low, high, interior]: [Vec<i64>; 3]) -> Result<Value<'t>> {
    let edges = low.into_iter().zip(high).zip(sizes(&interior)?);
    let paddings: Vec<Padding> = edges.map(|((low, high), interior)| Padding { low, high, interior }).collect();
    site.operand(0)?.pad(&site.operand(1)?, &paddings)
}

/// Whatever it grows by is undefined.
fn set_dimension_size<'t>(site: &Site<'t>) -> Result<Value<'t>> {
    let (x, axis) = (site.operand(0)?, dimension(site)?);
    let growth = site.operand(1)?.integer()?.saturating_sub(x.size(axis)? as i64);
    let padding = |other| Padding { high: if other == axis { growth } else { 0 }, ..Padding::default() };
    x.pad(&site.tracer.undefined(x.dtype(), &[])?, &(0..x.rank()).map(padding).collect::<Vec<_>>())
}
