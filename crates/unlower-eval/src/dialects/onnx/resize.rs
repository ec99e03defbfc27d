//! Resampling, one axis at a time.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Shape, Value, ensure};

use super::node::{along, axes_or_all, opset, required, shape_with, unknown_mode};
use crate::attribute::{Attr, sizes};
use crate::site::Rule::{self, One};
use crate::walk::Site;

/// The indices for an axis are a table, which has no more entries than this.
const LARGEST_TABLE: usize = 1 << 24;

pub(super) fn rule(name: &str) -> Option<Rule> {
    matches!(name, "Resize" | "Upsample").then_some(One(resize))
}

/// What becomes of one axis.
#[derive(Clone, Copy)]
struct Stretch {
    axis: usize,
    from: usize,
    to: usize,
    scale: f64,
    /// The part of the axis to crop, as fractions of it.
    region: (f64, f64),
}

/// Index `i` of the result samples the input at `(i + shift) · times / over + offset`.
struct Sampling {
    shift: f64,
    times: f64,
    over: f64,
    offset: f64,
}

impl Sampling {
    fn of(mode: &str, Stretch { from, to, scale, region: (start, end), .. }: Stretch) -> Result<Self> {
        let (size, last, steps) = (from as f64, from as f64 - 1.0, to as f64 - 1.0);
        let (shift, times, over, offset) = match mode {
            "align_corners" | "pytorch_half_pixel" if to == 1 => (0.0, 0.0, 1.0, 0.0),
            "tf_crop_and_resize" if to == 1 => (0.0, 0.0, 1.0, (start + end) * last / 2.0),
            "asymmetric" => (0.0, 1.0, scale, 0.0),
            "half_pixel" | "pytorch_half_pixel" => (0.5, 1.0, scale, -0.5),
            "half_pixel_symmetric" => (0.5, 1.0, scale, size / 2.0 * (1.0 - to as f64 / (scale * size)) - 0.5),
            "tf_half_pixel_for_nn" => (0.5, 1.0, scale, 0.0),
            "align_corners" => (0.0, last, steps, 0.0),
            "tf_crop_and_resize" => (0.0, (end - start) * last, steps, start * last),
            other => return Err(unknown_mode("coordinate_transformation_mode", other)),
        };
        Ok(Self { shift, times, over, offset })
    }

    fn at(&self, index: usize) -> f64 {
        (index as f64 + self.shift) * self.times / self.over + self.offset
    }
}

fn numbers(site: &Site<'_>, input: usize) -> Result<Option<Vec<f64>>> {
    let given = site.optional(input)?.filter(|list| list.count() > 0);
    given.map(|list| Ok(list.known()?.numbers().collect())).transpose()
}

fn stretches(site: &Site<'_>, x: &Value<'_>, is_old: bool, crops: bool) -> Result<Vec<Stretch>> {
    let axes = axes_or_all(x, site.attr("axes").optional(Attr::integers)?)?;
    let from: Shape = axes.iter().map(|&axis| x.size(axis)).collect::<Result<_>>()?;
    let scaled = |scales: Vec<f64>, rounding: f64| {
        (from.iter().zip(&scales).map(|(&size, scale)| (size as f64 * scale + rounding) as usize).collect(), scales)
    };
    let (to, scales): (Shape, Vec<f64>) = match site.optional(3)?.filter(|wanted| wanted.count() > 0) {
        Some(wanted) => {
            let to = sizes(&wanted.integers()?)?;
            let scales = to.iter().zip(&from).map(|(&to, &from)| to as f64 / from as f64);
            match site.attr("keep_aspect_ratio_policy").text_or("stretch")? {
                "stretch" => (to.clone(), scales.collect()),
                "not_larger" => scaled(vec![scales.fold(f64::INFINITY, f64::min); to.len()], 0.5),
                "not_smaller" => scaled(vec![scales.fold(0.0, f64::max); to.len()], 0.5),
                other => return Err(unknown_mode("keep_aspect_ratio_policy", other)),
            }
        }
        None => {
            let listed = site.attr("scales").optional(Attr::numbers)?;
            scaled(required(numbers(site, if is_old { 1 } else { 2 })?.or(listed), "scales")?, 0.0)
        }
    };
    let region = if crops { numbers(site, 1)? } else { None };
    let region = region.unwrap_or_else(|| [vec![0.0; axes.len()], vec![1.0; axes.len()]].concat());
    let fits = to.len() == axes.len() && scales.len() == axes.len() && region.len() == 2 * axes.len();
    ensure(fits, "its lists do not have every axis")?;
    let regions = region.iter().copied().zip(region.iter().copied().skip(axes.len()));
    let parts = axes.iter().zip(&from).zip(to).zip(scales).zip(regions);
    Ok(parts.map(|((((&axis, &from), to), scale), region)| Stretch { axis, from, to, scale, region }).collect())
}

fn resize<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, is_old) = (site.operand(0)?, site.name() == "Upsample" || opset(site) < 11);
    let mode = site.attr("coordinate_transformation_mode").text_or(if is_old { "asymmetric" } else { "half_pixel" })?;
    let crops = mode == "tf_crop_and_resize";
    let is_change = |it: &Stretch| it.from != it.to || it.from > 0 && it.scale != 1.0 || it.region != (0.0, 1.0);
    stretches(site, &x, is_old, crops)?.into_iter().filter(is_change).try_fold(x, |x, stretch| {
        ensure(stretch.to <= LARGEST_TABLE && stretch.from > 0 && stretch.scale >= 0.0, "a size is out of range")?;
        site.tracer.spend(stretch.to as u64 / 8)?;
        let sampling = Sampling::of(mode, stretch)?;
        let y = match site.attr("mode").text_or("nearest")? {
            "nearest" if is_old => nearest(&x, stretch, &sampling, if stretch.scale < 1.0 { "ceil" } else { "floor" }),
            "nearest" => nearest(&x, stretch, &sampling, site.attr("nearest_mode").text_or("round_prefer_floor")?),
            kind @ ("linear" | "cubic") => interpolate(site, &x, stretch, &sampling, kind == "cubic"),
            other => Err(unknown_mode("mode", other)),
        }?;
        if !crops {
            return Ok(y);
        }
        let is_inside = |index| (0.0..=stretch.from as f64 - 1.0).contains(&sampling.at(index)).into();
        let inside =
            site.tracer.integers(Dtype::Bool, &[stretch.to], &(0..stretch.to).map(is_inside).collect::<Vec<_>>());
        along(&inside?, &y, stretch.axis)?.select(&y, site.attr("extrapolation_value").number_or(0.0)?)
    })
}

fn nearest<'t>(x: &Value<'t>, stretch: Stretch, sampling: &Sampling, rounding: &str) -> Result<Value<'t>> {
    let Stretch { axis, from, to, .. } = stretch;
    let round: fn(f64) -> f64 = match rounding {
        "round_prefer_floor" => |at| (at - 0.5).ceil(),
        "round_prefer_ceil" => |at| (at + 0.5).floor(),
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        other => return Err(unknown_mode("nearest_mode", other)),
    };
    let sources: Vec<i64> = (0..to).map(|index| (round(sampling.at(index)) as i64).clamp(0, from as i64 - 1)).collect();
    let repeats = to / from;
    if repeats * from == to && sources.iter().enumerate().all(|(index, &source)| source as usize == index / repeats) {
        let repeated = x.unsqueeze(&[axis + 1])?.broadcast_to(&shape_with(x, axis, &[from, repeats])?)?;
        return repeated.reshape(&shape_with(x, axis, &[to])?);
    }
    x.take(axis, &x.tracer().integers(Dtype::I64, &[to], &sources)?)
}

/// The cubic convolution kernel, at distances that are not negative.
fn cubic<'t>(distance: &Value<'t>, a: f64) -> Result<Value<'t>> {
    let d = distance.min(2.0)?;
    let near = d.mul(a + 2.0)?.sub(a + 3.0)?.mul(&d)?.mul(&d)?.add(1.0)?;
    let far = d.sub(5.0)?.mul(&d)?.add(8.0)?.mul(&d)?.sub(4.0)?.mul(a)?;
    d.compare(Comparison::Le, 1.0)?.select(&near, far)
}

/// The taps are chosen exactly. Their weights are worked out in floats, so the bounds cover a rounded coordinate.
fn interpolate<'t>(
    site: &Site<'t>,
    x: &Value<'t>,
    Stretch { axis, from, to, scale, .. }: Stretch,
    sampling: &Sampling,
    is_cubic: bool,
) -> Result<Value<'t>> {
    if !x.dtype().is_float() {
        return Err(Error::unsupported("interpolating integers"));
    }
    let (tracer, dtype) = (site.tracer, if x.dtype() == Dtype::F64 { Dtype::F64 } else { Dtype::F32 });
    let squeeze = if site.attr("antialias").flag()? && to > 0 { scale.min(1.0) } else { 1.0 };
    let reach = (if is_cubic { 2.0 } else { 1.0 } / squeeze).ceil();
    ensure(reach <= LARGEST_TABLE as f64, "a scale is out of range")?;
    let firsts: Vec<i64> = (0..to).map(|index| (sampling.at(index).floor() + 1.0 - reach) as i64).collect();
    let taps =
        tracer.integers(Dtype::I64, &[to, 1], &firsts)?.add(tracer.iota(Dtype::I64, &[2 * reach as usize], 0)?)?;
    let sources = taps.clamp(0.0, from as f64 - 1.0)?;
    let centers = tracer.iota(dtype, &[to, 1], 0)?.add(sampling.shift)?.mul(sampling.times)?.div(sampling.over)?;
    let distances = taps.convert(dtype)?.sub(centers.add(sampling.offset)?)?.abs()?.mul(squeeze)?;
    let mut weights = match is_cubic {
        true => cubic(&distances, site.attr("cubic_coeff_a").number_or(-0.75)?)?,
        false => distances.neg()?.add(1.0)?.max(0.0)?,
    };
    let excludes_outside = site.attr("exclude_outside").flag()?;
    if excludes_outside {
        weights = taps.compare(Comparison::Eq, &sources)?.select(&weights, 0.0)?;
    }
    if excludes_outside || squeeze < 1.0 {
        weights = weights.div(weights.reduce_keeping(Binary::Add, &[1])?)?;
    }
    let sums = x.take(axis, &sources)?.contract(&weights, [&[axis], &[0]], [&[axis + 1], &[1]], x.dtype())?;
    sums.move_axes(&(1..=axis).collect::<Shape>(), &[])
}
