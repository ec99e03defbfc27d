//! Sizes and indices, and the ops of the `shape` dialect that exporters use. A shape is a tensor of its sizes.

use unlower_tensor::{Binary, Dtype, Error, Result, Shape, Value, broadcast_shapes, ensure};

use super::operands::{Mixed, malformed, segments};
use crate::attribute::sizes;
use crate::item::{Item, items};
use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(match op {
        "shape_of" => Rule::One(|site| extents(site, &shape_of(site)?)),
        "const_shape" => Rule::One(|site| extents(site, &site.attr("shape").sizes()?)),
        "const_size" => Rule::One(|site| site.tracer.integer(Dtype::I64, site.attr("value").integer()?)),
        "dim" => Rule::One(dimension),
        "rank" => Rule::One(|site| site.tracer.integer(Dtype::I64, site.operand(0)?.count() as i64)),
        "get_extent" => Rule::One(|site| site.operand(0)?.at(0, site.operand(1)?.integer()?)),
        "num_elements" => Rule::One(|site| site.operand(0)?.reduce(Binary::Mul, &[0])),
        "to_extent_tensor" | "from_extent_tensor" | "size_to_index" | "index_to_size" | "any" => {
            Rule::One(|site| site.operand(0))
        }
        "from_extents" => Rule::One(|site| {
            let integers: Vec<i64> = site.operands_from(0)?.iter().map(Value::integer).collect::<Result<_>>()?;
            extents(site, &sizes(&integers)?)
        }),
        "add" => Rule::Binary(Binary::Add),
        "mul" => Rule::Binary(Binary::Mul),
        "broadcast" => Rule::One(|site| extents(site, &broadcast(site)?)),
        "shape_eq" => Rule::One(|site| site.tracer.integer(Dtype::Bool, are_equal(site)?.into())),
        "cstr_broadcastable" => Rule::Many(|site| broadcast(site).map(|_| vec![Item::Nothing])),
        "cstr_eq" => Rule::Many(|site| witness(are_equal(site)?)),
        "cstr_require" => Rule::Many(|site| witness(site.tracer.is_recording() || site.operand(0)?.integer()? != 0)),
        "const_witness" => Rule::Many(|site| witness(site.attr("passing").flag()?)),
        "assuming_all" => Rule::Many(|_| witness(true)),
        "assuming" => Rule::Many(|site| site.run_region(0, Vec::new())),
        _ => return None,
    })
}

fn shape_of(site: &Site<'_>) -> Result<Shape> {
    match site.item(0)? {
        Item::Buffer(buffer) => Ok(buffer.shape.clone()),
        other => Ok(other.value()?.shape().into()),
    }
}

pub(super) fn dimension<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let size = shape_of(site)?.get(site.operand(1)?.integer()? as usize).copied();
    site.tracer.integer(Dtype::I64, size.ok_or(Error::invalid("an axis is out of range"))? as i64)
}

pub(super) fn rank<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    site.tracer.integer(Dtype::I64, shape_of(site)?.len() as i64)
}

fn extents<'t>(site: &Site<'t>, shape: &[usize]) -> Result<Value<'t>> {
    site.tracer.integers(Dtype::I64, &[shape.len()], &shape.iter().map(|&size| size as i64).collect::<Vec<_>>())
}

fn shapes(site: &Site<'_>) -> Result<Vec<Shape>> {
    site.operands_from(0)?.iter().map(|shape| sizes(&shape.integers()?)).collect()
}

fn broadcast(site: &Site<'_>) -> Result<Shape> {
    shapes(site)?.iter().try_fold(Shape::new(), |all, shape| broadcast_shapes(&all, shape))
}

fn are_equal(site: &Site<'_>) -> Result<bool> {
    Ok(shapes(site)?.is_sorted_by(|a, b| a == b))
}

fn witness<'t>(holds: bool) -> Result<Vec<Item<'t>>> {
    ensure(holds, "its constraint does not hold").map(|()| vec![Item::Nothing])
}

/// The outermost size of a basis may be left out, and is never used.
pub(super) fn delinearize<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let basis = match site.attr("static_basis").is_present() {
        true => Mixed::from_operand(site, 1).values("static_basis")?,
        false => site.operands_from(1)?,
    };
    let (mut rest, mut indices) = (site.operand(0)?, Vec::new());
    for size in basis.iter().rev().take(site.result_count().saturating_sub(1)) {
        indices.push(rest.modulo(size)?);
        rest = rest.floor_div(size)?;
    }
    Ok(items(indices.into_iter().chain([rest]).rev()))
}

pub(super) fn linearize<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let count = segments::<2>(site, site.op).map(|[indices, _]| indices.len())?;
    let basis = Mixed::from_operand(site, count).values("static_basis")?;
    let inner = (basis.len() + 1).checked_sub(count).ok_or_else(malformed)?;
    let mut sizes = (1..count).zip(basis.iter().skip(inner));
    sizes.try_fold(site.operand(0)?, |outer, (index, size)| outer.mul(size)?.add(site.operand(index)?))
}
