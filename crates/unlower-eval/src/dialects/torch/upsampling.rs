//! Resizing the axes after the channels, one after the other.

use unlower_tensor::{Dtype, Error, Result, Shape, Value, ensure};

use super::arguments::{Arguments, number};
use super::promotion::widened;
use super::views::interleaved;
use crate::item::Item;
use crate::site::Rule::{self, One};
use crate::walk::Site;

/// A table of source indices is made for each axis, even while recording.
const LONGEST_AXIS: usize = 1 << 16;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name.strip_suffix(".vec").unwrap_or(name) {
        "upsample_nearest1d" | "upsample_nearest2d" | "upsample_nearest3d" => One(|site| nearest(site, 0.0)),
        "_upsample_nearest_exact1d" | "_upsample_nearest_exact2d" | "_upsample_nearest_exact3d" => {
            One(|site| nearest(site, 0.5))
        }
        "upsample_linear1d" | "upsample_bilinear2d" | "upsample_trilinear3d" => {
            One(|site| linear(site, site.is_set(2)?, 3))
        }
        "__interpolate.size_list_scale_list" => One(interpolate),
        "pixel_shuffle" => One(|site| shuffle(site, true)),
        "pixel_unshuffle" => One(|site| shuffle(site, false)),
        _ => return None,
    })
}

struct Resizing {
    axis: usize,
    from: usize,
    to: usize,
    /// How far apart the samples are in the input.
    step: f64,
}

/// The scale factors are one list, or an operand each, from `first_factor` on.
fn resizings(site: &Site<'_>, first_factor: usize) -> Result<Vec<Resizing>> {
    let (x, sizes) = (site.operand(0)?, site.naturals(1)?);
    let resizing = |(index, &from): (usize, &usize)| {
        let factor = match site.item(first_factor)? {
            Item::List(factors) => factors.get(index).map(Item::value).transpose()?,
            _ if site.name().starts_with("aten.__interpolate") => None,
            _ => site.optional(first_factor + index)?,
        };
        let factor = factor.as_ref().map_or(Ok(0.0), number)?;
        let to = sizes.get(index).copied().unwrap_or((from as f64 * factor) as usize);
        ensure(from > 0 && (1..=LONGEST_AXIS).contains(&to), "a size is 0 or over 65536")?;
        site.tracer.spend(to as u64 / 16)?;
        Ok(Resizing {
            axis: index + 2,
            from,
            to,
            step: if factor > 0.0 { 1.0 / factor } else { from as f64 / to as f64 },
        })
    };
    x.shape().iter().skip(2).enumerate().map(resizing).collect()
}

fn nearest<'t>(site: &Site<'t>, centre: f64) -> Result<Value<'t>> {
    resizings(site, 2)?.into_iter().try_fold(site.operand(0)?, |x, Resizing { axis, from, to, step }| {
        // torch finds the source in `f32`, and that decides the ties.
        let source =
            |index: usize| (((index as f64 + centre) * f64::from(step as f32)) as f32 as usize).min(from - 1) as i64;
        let (sources, repeats): (Vec<i64>, _) = ((0..to).map(source).collect(), to / from);
        match to % from == 0 && sources.iter().enumerate().all(|(index, &source)| source as usize == index / repeats) {
            true => interleaved(&x, axis, repeats),
            // Some of torch's kernels ignore the factor at these sizes, and some do not.
            false if to == from || to == 2 * from => Err(Error::unsupported("a scale factor that its sizes belie")),
            false => x.take(axis, &site.tracer.integers(Dtype::I64, &[to], &sources)?),
        }
    })
}

/// The simplifier's one op for every mode.
fn interpolate<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    if site.is_set(5)? || site.is_set(6)? {
        return Err(Error::unsupported("antialiasing, or recomputing a scale factor"));
    }
    match site.string_or(3, "nearest")? {
        "nearest" => nearest(site, 0.0),
        "nearest-exact" => nearest(site, 0.5),
        "linear" | "bilinear" | "trilinear" => linear(site, site.is_set(4)?, 2),
        other => Err(Error::unsupported(format!("the mode {other}"))),
    }
}

fn linear<'t>(site: &Site<'t>, aligns_corners: bool, first_factor: usize) -> Result<Value<'t>> {
    let input = site.operand(0)?;
    ensure(input.dtype().is_float(), "it interpolates only floats")?;
    let mut x = widened(&input)?;
    for Resizing { axis, from, to, step } in
        resizings(site, first_factor)?.into_iter().filter(|axis| axis.from != axis.to)
    {
        let (step, centre) =
            if aligns_corners { ((from - 1) as f64 / (to - 1).max(1) as f64, 0.0) } else { (step, 0.5) };
        let source = |index: usize| (((index as f64 + centre) * step - centre) as usize).min(from - 1) as i64;
        let before = site.tracer.integers(Dtype::I64, &[to], &(0..to).map(source).collect::<Vec<_>>())?;
        let position = site.tracer.iota(x.dtype(), &[to], 0)?.add(centre)?.mul(step)?.sub(centre)?;
        let shape: Shape = (axis..x.rank()).map(|other| if other == axis { to } else { 1 }).collect();
        let share = position.sub(before.convert(x.dtype())?)?.clamp(0.0, 1.0)?.reshape(&shape)?;
        let after = x.take(axis, &before.add(1.0)?.min((from - 1) as f64)?)?;
        x = x.take(axis, &before)?.mul(share.filled(1.0)?.sub(&share)?)?.add(after.mul(share)?)?;
    }
    x.convert(input.dtype())
}

/// Moves channels into space, or back.
fn shuffle<'t>(site: &Site<'t>, into_space: bool) -> Result<Value<'t>> {
    let (x, factor) = (site.operand(0)?, site.natural(1)?);
    let (batch, &[channels, height, width]) = x.shape().split_last_chunk().unwrap_or((&[], &[0; 3]));
    ensure((1..=LONGEST_AXIS).contains(&factor) && x.rank() >= 3, "its factor or its rank is wrong")?;
    let (images, area) = (batch.iter().product(), factor * factor);
    let (moved, sizes) = match into_space {
        true => (
            x.reshape(&[images, channels / area, factor, factor, height, width])?.transpose(&[0, 1, 4, 2, 5, 3])?,
            [channels / area, height * factor, width * factor],
        ),
        false => (
            x.reshape(&[images, channels, height / factor, factor, width / factor, factor])?
                .transpose(&[0, 1, 3, 5, 2, 4])?,
            [channels * area, height / factor, width / factor],
        ),
    };
    moved.reshape(&[batch, &sizes].concat())
}
