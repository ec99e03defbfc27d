//! Cutting and padding.

use unlower_tensor::{Comparison, Dtype, Error, Padding, Result, Value, ensure};

use super::making::diagonals;
use super::node::{axes, axes_or_all, axis, listed, required, share, unknown_mode};
use crate::attribute::{Attr, sizes};
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "Slice" => One(slice),
        "Split" => Many(split),
        "Pad" => One(pad),
        "CenterCropPad" => One(center),
        "Trilu" => One(triangle),
        _ => return None,
    })
}

fn slice<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let (starts, ends) = (required(listed(site, "starts", 1)?, "starts")?, required(listed(site, "ends", 2)?, "ends")?);
    let sliced = axes(&x, &listed(site, "axes", 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect()))?;
    let steps = listed(site, "steps", 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    ensure([ends.len(), sliced.len(), steps.len()] == [starts.len(); 3], "its lists differ in length")?;
    ensure(!steps.contains(&0), "a step is 0")?;
    sliced.into_iter().zip(starts).zip(ends).zip(steps).try_fold(x, |x, (((axis, start), end), step)| {
        let size = x.size(axis)? as i64;
        let [start, end] = [start, end].map(|at| if at < 0 { at + size } else { at });
        let (start, end) = match step > 0 {
            true => (start.clamp(0, size), end.clamp(0, size)),
            false => (start.max(0).min(size - 1), end.clamp(-1, size - 1)),
        };
        let count = (((end - start) * step.signum()).max(0) as u64).div_ceil(step.unsigned_abs());
        x.slice_axis(axis, start, count as usize, step)
    })
}

/// Pieces of these lengths, which make up the axis.
pub(super) fn pieces<'t>(x: &Value<'t>, axis: usize, lengths: &[usize]) -> Result<Vec<Value<'t>>> {
    let total = lengths.iter().fold(0usize, |total, &length| total.saturating_add(length));
    ensure(total == x.size(axis)?, "the pieces do not make up the axis")?;
    x.tracer().spend(lengths.len() as u64)?;
    let starts = lengths.iter().scan(0, |end, &length| Some(std::mem::replace(end, *end + length)));
    starts.zip(lengths).map(|(start, &length)| x.slice_axis(axis, start as i64, length, 1)).collect()
}

/// `count` pieces of `length`, or of what is left.
pub(super) fn chunks<'t>(x: &Value<'t>, axis: usize, count: usize, length: usize) -> Result<Vec<Value<'t>>> {
    let size = x.size(axis)?;
    x.tracer().spend(count as u64)?;
    ensure(count <= 1 << 24, "there are too many pieces")?;
    let left = |piece: usize| size.saturating_sub(piece.saturating_mul(length)).min(length);
    pieces(x, axis, &(0..count).map(left).collect::<Vec<_>>())
}

fn split<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (x, count) = (site.operand(0)?, site.result_count().max(1));
    let axis = axis(site, &x, 0)?;
    let parts = match (listed(site, "split", 1)?, site.attr("num_outputs").optional(Attr::size)?) {
        (Some(lengths), _) if !lengths.is_empty() => pieces(&x, axis, &sizes(&lengths)?),
        (_, Some(count)) => chunks(&x, axis, count, x.size(axis)?.div_ceil(count.max(1))),
        _ => chunks(&x, axis, count, share(x.size(axis)?, count)?),
    };
    parts.map(items)
}

pub(super) fn pad_axis<'t>(x: &Value<'t>, filler: f64, axis: usize, low: i64, high: i64) -> Result<Value<'t>> {
    let padding = |other| if other == axis { Padding { low, high, interior: 0 } } else { Padding::default() };
    x.pad(&x.tracer().fill(x.dtype(), &[], filler)?, &(0..x.rank()).map(padding).collect::<Vec<_>>())
}

fn pad<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, pads) = (site.operand(0)?, required(listed(site, "pads", 1)?, "pads")?);
    let padded = axes_or_all(&x, listed(site, "axes", 3)?)?;
    ensure(pads.len() == 2 * padded.len(), "`pads` does not have two numbers for each axis")?;
    let (mut paddings, (lows, highs)) = (vec![Padding::default(); x.rank()], pads.split_at(padded.len()));
    for ((&axis, &low), &high) in padded.iter().zip(lows).zip(highs) {
        paddings.get_mut(axis).into_iter().for_each(|padding| *padding = Padding { low, high, interior: 0 });
    }
    match (site.attr("mode").text_or("constant")?, site.optional(2)?) {
        ("constant", Some(filler)) if filler.count() > 0 => x.pad(&filler, &paddings),
        ("constant", _) => x.pad(&site.tracer.fill(x.dtype(), &[], site.attr("value").number_or(0.0)?)?, &paddings),
        (mode, _) => paddings.into_iter().enumerate().try_fold(x, |x, (axis, padding)| extend(&x, axis, padding, mode)),
    }
}

/// Pads with elements of `x` itself, after cutting off what is negative.
fn extend<'t>(x: &Value<'t>, axis: usize, padding: Padding, mode: &str) -> Result<Value<'t>> {
    let total = padding.padded(x.size(axis)?).ok_or(Error::invalid("the padding does not fit the shape"))?;
    let x = pad_axis(x, 0.0, axis, padding.low.min(0), padding.high.min(0))?;
    if x.size(axis)? == total {
        return Ok(x);
    }
    let last = x.size(axis)? as f64 - 1.0;
    ensure(last >= 0.0, "there is no element to pad with")?;
    let places = x.tracer().iota(Dtype::I64, &[total], 0)?.sub(padding.low.max(0) as f64)?;
    let sources = match mode {
        "edge" => places.clamp(0.0, last)?,
        "wrap" => places.modulo(&places.filled(last + 1.0)?)?,
        "reflect" => {
            let folded = places.modulo(&places.filled((2.0 * last).max(1.0))?)?;
            folded.min(folded.neg()?.add(2.0 * last)?)?
        }
        other => return Err(unknown_mode("mode", other)),
    };
    x.take(axis, &sources)
}

fn center<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, wanted) = (site.operand(0)?, site.operand(1)?.integers()?);
    let changed = axes_or_all(&x, site.attr("axes").optional(Attr::integers)?)?;
    ensure(changed.len() == sizes(&wanted)?.len(), "`shape` does not have a size for each axis")?;
    changed.into_iter().zip(wanted).try_fold(x, |x, (axis, size)| {
        let growth = size - x.size(axis)? as i64;
        pad_axis(&x, 0.0, axis, growth / 2, growth - growth / 2)
    })
}

fn triangle<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, offset) = (site.operand(0)?, site.optional(1)?.map_or(Ok(0), |offset| offset.integer())?);
    let matrix = [x.size(x.axis(-2)?)?, x.size(x.axis(-1)?)?];
    let side = if site.attr("upper").integer_or(1)? != 0 { Comparison::Ge } else { Comparison::Le };
    diagonals(site, matrix, offset)?.compare(side, 0.0)?.select(&x, 0.0)
}
