//! Reading the same memory as another shape or type.

use unlower_ir::{Context, Piece, Type, TypeId};
use unlower_tensor::{Binary, Dtype, Error, Result, Shape, Value, ensure};

use crate::item::dimensions_of;
use crate::walk::Site;

/// The axes of an HLO shape from the slowest in memory to the fastest, and whether it is tiled.
pub(super) fn layout(context: &Context, ty: TypeId, rank: usize) -> Result<(Shape, bool)> {
    let text = match &context[ty] {
        Type::Dialect { spelling, .. } if let [Piece::Text(text)] = **spelling => str::from_utf8(&context[text]).ok(),
        _ => None,
    };
    let Some((_, inside)) = text.and_then(|text| text.strip_suffix('}')?.split_once('{')) else {
        return if rank <= 1 { Ok(((0..rank).collect(), false)) } else { Err(Error::unsupported("an unknown layout")) };
    };
    let (axes, details) = inside.split_once(':').unwrap_or((inside, ""));
    let axes: Option<Shape> = axes.split_terminator(',').rev().map(|axis| axis.parse().ok()).collect();
    let axes = axes.filter(|axes| axes.len() == rank).ok_or(Error::invalid("a layout does not fit its shape"))?;
    Ok((axes, details.contains("T(")))
}

pub(super) fn bitcast<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (module, x, shape, dtype) = (site.module, site.operand(0)?, site.result_shape()?, site.result_dtype()?);
    let operand = site.operand_ids().first().ok_or(Error::invalid("it has no operand"))?;
    // A body for scalars may be applied to whole tensors.
    if shape.is_empty() && dimensions_of(&module.context, module[*operand].ty).is_some_and(<[_]>::is_empty) {
        return x.bitcast(dtype);
    }
    let (from, was_tiled) = layout(&module.context, module[*operand].ty, x.rank())?;
    let (to, is_tiled) = layout(&module.context, site.result_type(0)?, shape.len())?;
    let mut memory = x.transpose(&from)?;
    let stored: Shape = to.iter().filter_map(|&axis| shape.get(axis).copied()).collect();
    // Tiles keep the picture of what moves where, though not always the exact order.
    if (was_tiled || is_tiled) && !site.tracer.is_recording() {
        return Err(Error::unsupported("a bitcast of a tiled layout"));
    }
    if let Some(parts @ 2..) = dtype.width().checked_div(x.dtype().width()) {
        memory = memory.reshape(&[x.count() / parts as usize, parts as usize])?;
    }
    reinterpret(&memory, dtype)?.reshape(&stored)?.untranspose(&to)
}

/// The narrower type has one more axis, with the lowest bits first.
pub(super) fn reinterpret<'t>(x: &Value<'t>, dtype: Dtype) -> Result<Value<'t>> {
    let (from, to) = (x.dtype().width(), dtype.width());
    if from == to {
        return x.bitcast(dtype);
    }
    let (narrow, wide) = (from.min(to), from.max(to));
    if narrow == 0 || wide > 64 || wide % narrow != 0 {
        return Err(Error::unsupported("a bitcast between these widths"));
    }
    let (part, whole) = (Dtype::unsigned(narrow as u8), Dtype::unsigned(wide as u8));
    let shifts: Vec<i64> = (0..wide.into()).step_by(narrow as usize).collect();
    let (count, shifts) = (shifts.len(), x.tracer().integers(whole, &[shifts.len()], &shifts)?);
    if from > to {
        let repeated = x.bitcast(whole)?.unsqueeze(&[x.rank()])?;
        return repeated.binary(Binary::ShiftRightLogical, shifts)?.convert(part)?.bitcast(dtype);
    }
    ensure(x.shape().last() == Some(&count), "the last axis does not fill the wider type")?;
    let placed = x.bitcast(part)?.convert(whole)?.binary(Binary::ShiftLeft, shifts)?;
    placed.reduce(Binary::Or, &[x.rank() - 1])?.bitcast(dtype)
}
