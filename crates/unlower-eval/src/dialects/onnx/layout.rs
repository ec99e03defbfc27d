//! Operators that give the same elements another shape or order.

use unlower_tensor::{Error, Result, Shape, Value, broadcast_shapes, ensure};

use super::node::{axes, axis, listed, required, share, split_shape, unknown_mode};
use crate::attribute::{Attr, sizes};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(One(match name {
        "Identity" => return Some(Many(|site| site.items())),
        "Reshape" => reshape,
        "Flatten" => flatten,
        "Squeeze" => squeeze,
        "Unsqueeze" => unsqueeze,
        "Transpose" => |site| {
            let (x, order) = (site.operand(0)?, site.attr("perm").optional(Attr::sizes)?);
            x.transpose(&order.unwrap_or_else(|| (0..x.rank()).rev().collect()))
        },
        "Expand" => |site| {
            let x = site.operand(0)?;
            x.broadcast_to(&broadcast_shapes(x.shape(), &sizes(&site.operand(1)?.integers()?)?)?)
        },
        "Tile" => |site| match site.optional(2)? {
            Some(_) => Err(Error::unsupported("the `axis` input of operator sets before 6")),
            None => site.operand(0)?.tile(&sizes(&site.operand(1)?.integers()?)?),
        },
        "Concat" => |site| Value::concat(&site.operands_from(0)?, axis(site, &site.operand(0)?, 1)?),
        "DepthToSpace" => depth_to_space,
        "SpaceToDepth" => space_to_depth,
        _ => return None,
    }))
}

fn reshape<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, wanted) = (site.operand(0)?, required(listed(site, "shape", 1)?, "shape")?);
    let keeps_zero = site.attr("allowzero").flag()?;
    let size = |(axis, &size): (usize, &i64)| match size {
        0 if !keeps_zero => x.size(axis),
        -1 => Ok(1),
        _ => size.try_into().map_err(|_| Error::invalid("a size is negative")),
    };
    let mut shape: Shape = wanted.iter().enumerate().map(size).collect::<Result<_>>()?;
    let others = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    if let Some(open) = wanted.iter().position(|&size| size == -1).and_then(|axis| shape.get_mut(axis)) {
        *open = share(x.count(), others)?;
    }
    x.reshape(&shape)
}

/// A matrix, whose columns are the axes from `axis` on.
pub(super) fn as_matrix<'t>(x: &Value<'t>, axis: usize) -> Result<Value<'t>> {
    let (outer, inner) = split_shape(x, axis)?;
    x.reshape(&[outer.iter().product(), inner.iter().product()])
}

fn flatten<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, axis) = (site.operand(0)?, site.attr("axis").integer_or(1)?);
    as_matrix(&x, if axis < 0 { x.axis(axis)? } else { axis as usize })
}

fn squeeze<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    match listed(site, "axes", 1)? {
        Some(given) if given.is_empty() && x.shape().contains(&1) => {
            Err(Error::unsupported("an empty list of axes, on which runtimes disagree,"))
        }
        Some(given) => x.squeeze(&axes(&x, &given)?),
        None => x.reshape(&x.shape().iter().copied().filter(|&size| size != 1).collect::<Shape>()),
    }
}

/// With axes of size 1 at `places` of the result, which count from its end if they are negative.
pub(super) fn with_unit_axes<'t>(x: &Value<'t>, places: &[i64]) -> Result<Value<'t>> {
    let rank = (x.rank() + places.len()) as i64;
    ensure(rank <= 64 && places.iter().all(|place| (-rank..rank).contains(place)), "an axis is out of range")?;
    x.unsqueeze(&places.iter().map(|place| place.rem_euclid(rank) as usize).collect::<Shape>())
}

fn unsqueeze<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    with_unit_axes(&site.operand(0)?, &required(listed(site, "axes", 1)?, "axes")?)
}

/// The block size, and where each axis of `[batch, depth, height, block, width, block]` stands in the deep form.
fn blocks(site: &Site<'_>) -> Result<(usize, [usize; 6])> {
    let block = site.attr("blocksize").size()?;
    ensure((1..1 << 24).contains(&block), "the block size is out of range")?;
    match site.attr("mode").text_or("DCR")? {
        "DCR" => Ok((block, [0, 3, 4, 1, 5, 2])),
        "CRD" => Ok((block, [0, 1, 4, 2, 5, 3])),
        other => Err(unknown_mode("mode", other)),
    }
}

fn depth_to_space<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, (block, order)) = (site.operand(0)?, blocks(site)?);
    let [batch, channels, height, width] = x.sizes()?;
    let depth = share(channels, block * block)?;
    let deep = match order {
        [_, 1, ..] => [batch, depth, block, block, height, width],
        _ => [batch, block, block, depth, height, width],
    };
    x.reshape(&deep)?.transpose(&order)?.reshape(&[batch, depth, height * block, width * block])
}

fn space_to_depth<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, (block, order)) = (site.operand(0)?, blocks(site)?);
    let [batch, depth, height, width] = x.sizes()?;
    let (height, width) = (share(height, block)?, share(width, block)?);
    let deep = x.reshape(&[batch, depth, height, block, width, block])?.untranspose(&order)?;
    deep.reshape(&[batch, depth * block * block, height, width])
}
