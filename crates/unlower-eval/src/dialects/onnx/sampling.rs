//! Sampling at the points of a grid.

use unlower_tensor::{Comparison, Dtype, Error, Result, Shape, Unary, Value, ensure};

use super::node::{split_shape, unknown_mode};
use crate::attribute::sizes;
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    match name {
        "GridSample" => Some(One(sample)),
        "AffineGrid" => Some(One(affine_grid)),
        _ => None,
    }
}

/// The indices that the points read along an axis of `size`, and their weights, with a last axis for the taps.
fn taps<'t>(site: &Site<'t>, coordinates: &Value<'t>, size: f64) -> Result<(Value<'t>, Value<'t>)> {
    let extent = if site.attr("align_corners").flag()? { size - 1.0 } else { size };
    let places = coordinates.mul(extent / 2.0)?.add((size - 1.0) / 2.0)?;
    let places = match site.attr("padding_mode").text_or("zeros")? {
        "zeros" => places,
        "border" => places.clamp(0.0, size - 1.0)?,
        other => return Err(unknown_mode("padding_mode", other)),
    };
    let (taps, weights) = match site.attr("mode").text_or("linear")? {
        "nearest" => (places.unary(Unary::RoundEven)?, places.filled(1.0)?),
        "linear" | "bilinear" => {
            let taps = places.floor()?.add(site.tracer.iota(places.dtype(), &[2], 0)?)?;
            (taps.clone(), taps.sub(places)?.abs()?.neg()?.add(1.0)?)
        }
        other => return Err(unknown_mode("mode", other)),
    };
    let inside = taps.clamp(0.0, size - 1.0)?;
    Ok((inside.convert(Dtype::I64)?, inside.compare(Comparison::Eq, taps)?.select(&weights, 0.0)?))
}

fn sample<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [x, grid] = site.operands()?;
    let (space, last) = (split_shape(&x, 2)?.1, grid.axis(-1)?);
    ensure(grid.rank() == x.rank() && grid.size(last)? == space.len(), "the grid does not fit the input")?;
    if !x.dtype().is_float() {
        return Err(Error::unsupported("sampling integers"));
    }
    // After the axes of the points comes one for the taps along each axis of the input.
    let (points, tap_axes): (Shape, Shape) = ((0..last).collect(), (last..last + space.len()).collect());
    let batch = site.tracer.iota(Dtype::I64, split_shape(&grid, last)?.0, 0)?;
    let (mut indices, mut weights) = (vec![batch.unsqueeze(&tap_axes)?], site.tracer.fill(grid.dtype(), &[], 1.0)?);
    for (axis, &size) in space.iter().enumerate() {
        // The grid has the last axis first.
        let (index, weight) = taps(site, &grid.slice_axis(last, (space.len() - 1 - axis) as i64, 1, 1)?, size as f64)?;
        let others: Shape = tap_axes.iter().copied().filter(|&other| other != last + axis).collect();
        indices.push(index.unsqueeze(&others)?);
        weights = weights.mul(weight.unsqueeze(&others)?)?;
    }
    let read = x.move_axes(&[], &[1])?.gather(&indices)?;
    read.contract(&weights, [&points, &points], [&tap_axes, &tap_axes], x.dtype())?.move_axes(&[0, last], &[])
}

fn affine_grid<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (transforms, shape) = (site.operand(0)?, sizes(&site.operand(1)?.integers()?)?);
    let (space, aligns) = (shape.get(2..).unwrap_or_default(), site.attr("align_corners").flag()?);
    let column = [space, &[1]].concat();
    let coordinate = |(axis, &size): (usize, &usize)| {
        let (steps, size) = (site.tracer.iota(transforms.dtype(), &column, axis)?.mul(2.0)?, size as f64);
        if aligns { steps.div((size - 1.0).max(1.0))?.sub(1.0) } else { steps.add(1.0)?.div(size)?.sub(1.0) }
    };
    let ones = site.tracer.fill(transforms.dtype(), &column, 1.0)?;
    let columns: Vec<_> = space.iter().enumerate().rev().map(coordinate).chain([Ok(ones)]).collect::<Result<_>>()?;
    let points = Value::concat(&columns, space.len())?;
    transforms.contract(&points, [&[], &[]], [&[2], &[space.len()]], transforms.dtype())?.move_axes(&[], &[1])
}
