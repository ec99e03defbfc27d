//! Pools, over the last one, two or three axes.

use unlower_tensor::{Binary, Dtype, Error, Padding, Result, Shape, Value, Window, ensure};

use super::arguments::{Arguments, last_axes};
use super::promotion::widened;
use super::uncounted;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "max_pool1d" | "max_pool1d_with_indices" => Many(|site| max_pool(site, &sliding(site, 1, true)?)),
        "max_pool2d" | "max_pool2d_with_indices" => Many(|site| max_pool(site, &sliding(site, 2, true)?)),
        "max_pool3d" | "max_pool3d_with_indices" => Many(|site| max_pool(site, &sliding(site, 3, true)?)),
        "avg_pool1d" => One(|site| average_pool(site, 1)),
        "avg_pool2d" => One(|site| average_pool(site, 2)),
        "avg_pool3d" => One(|site| average_pool(site, 3)),
        "adaptive_avg_pool1d" => One(|site| adaptive_average_pool(site, 1)),
        "adaptive_avg_pool2d" | "_adaptive_avg_pool2d" => One(|site| adaptive_average_pool(site, 2)),
        "adaptive_avg_pool3d" | "_adaptive_avg_pool3d" => One(|site| adaptive_average_pool(site, 3)),
        "adaptive_max_pool1d" => Many(|site| adaptive_max_pool(site, 1)),
        "adaptive_max_pool2d" => Many(|site| adaptive_max_pool(site, 2)),
        "adaptive_max_pool3d" => Many(|site| adaptive_max_pool(site, 3)),
        _ => return None,
    })
}

/// The windows of the last `count` axes. Rounding the size up adds padding at the end.
fn sliding(site: &Site<'_>, count: usize, has_dilation: bool) -> Result<Vec<Window>> {
    let (x, sizes, pads) = (site.operand(0)?, site.per_axis(1, count, 1)?, site.per_axis(3, count, 0)?);
    let strides = if site.ints(2)?.is_empty() { sizes.clone() } else { site.per_axis(2, count, 1)? };
    let dilations = if has_dilation { site.per_axis(4, count, 1)? } else { Shape::from_elem(1, count) };
    let rounds_up = site.is_set(4 + usize::from(has_dilation))?;
    let mut windows = Vec::new();
    for ((((axis, size), stride), pad), dilation) in
        last_axes(&x, count)?.into_iter().zip(sizes).zip(strides).zip(pads).zip(dilations)
    {
        let padding = Padding { low: pad as i64, high: pad as i64, interior: 0 };
        let (mut window, whole) = (Window { size, stride, dilation, padding }, x.size(axis)?);
        let fitting = window.positions(whole).ok_or(Error::invalid("the window does not fit the shape"))?;
        let (next, padded) = (fitting * stride, whole + 2 * pad);
        let end = next.saturating_add((size - 1) * dilation + 1);
        // The extra window must not start in the padding.
        if rounds_up && end < padded + stride && next < whole + pad {
            window.padding.high += (end - padded) as i64;
        }
        windows.push(window);
    }
    Ok(windows)
}

fn pooled<'t>(x: &Value<'t>, op: Binary, spatial: &[Window]) -> Result<Value<'t>> {
    x.reduce_windows(op, &on_every_axis(x, spatial))
}

fn on_every_axis(x: &Value<'_>, spatial: &[Window]) -> Vec<Window> {
    (spatial.len()..x.rank()).map(|_| Window::UNIT).chain(spatial.iter().copied()).collect()
}

fn spatial_shape(x: &Value<'_>, count: usize) -> Result<Shape> {
    last_axes(x, count)?.into_iter().map(|axis| x.size(axis)).collect()
}

fn max_pool<'t>(site: &Site<'t>, spatial: &[Window]) -> Result<Vec<Item<'t>>> {
    let x = site.operand(0)?;
    let greatest = pooled(&x, Binary::Max, spatial)?;
    if site.result_count() == 1 {
        return Ok(items([greatest]));
    }
    // An index counts the elements of one channel.
    let indices = uncounted(site, || {
        let (space, windows) = (spatial_shape(&x, spatial.len())?, on_every_axis(&x, spatial));
        let places =
            site.tracer.iota(Dtype::I64, &[space.iter().product()], 0)?.reshape(&space)?.broadcast_to(x.shape())?;
        let rows = |value: &Value<'t>, filler| {
            value.windows(&filler, &windows)?.reshape_inferring(&[greatest.count() as i64, -1])
        };
        let lowest = site.tracer.fill(x.dtype(), &[], f64::NEG_INFINITY)?;
        let picks =
            [site.tracer.iota(Dtype::I64, &[greatest.count()], 0)?, rows(&x, lowest)?.arg_reduce(Binary::Max, 1)?];
        rows(&places, site.tracer.undefined(Dtype::I64, &[])?)?.gather(&picks)?.reshape(greatest.shape())
    })?;
    Ok(items([greatest, indices]))
}

fn average_pool<'t>(site: &Site<'t>, count: usize) -> Result<Value<'t>> {
    let (input, mut windows) = (site.operand(0)?, sliding(site, count, false)?);
    let (x, mut counted) = (widened(&input)?, spatial_shape(&input, count)?);
    let sum = pooled(&x, Binary::Add, &windows)?;
    // What was added to round the size up never counts.
    if site.int_or(5, 1)? != 0 {
        for (Window { padding, .. }, size) in windows.iter_mut().zip(&mut counted) {
            *size += 2 * padding.low as usize;
            *padding = Padding { high: padding.high - padding.low, ..Padding::default() };
        }
    }
    let divisor = match site.optional(6)? {
        Some(divisor) => divisor.convert(x.dtype())?,
        None if windows.iter().all(|window| window.padding == Padding::default()) => {
            sum.filled(windows.iter().map(|window| window.size as f64).product())?
        }
        None => site.tracer.fill(x.dtype(), &counted, 1.0)?.reduce_windows(Binary::Add, &windows)?,
    };
    sum.div(divisor)?.convert(input.dtype())
}

/// `None` unless each output size divides the input's.
fn even_windows(site: &Site<'_>, count: usize) -> Result<Option<Vec<Window>>> {
    let window = |(whole, parts): (usize, usize)| {
        (whole.checked_rem(parts)? == 0).then(|| Window { size: whole / parts, stride: whole / parts, ..Window::UNIT })
    };
    Ok(spatial_shape(&site.operand(0)?, count)?.into_iter().zip(site.per_axis(1, count, 1)?).map(window).collect())
}

fn adaptive_max_pool<'t>(site: &Site<'t>, count: usize) -> Result<Vec<Item<'t>>> {
    max_pool(
        site,
        &even_windows(site, count)?.ok_or(Error::unsupported("an adaptive maximum over windows that overlap"))?,
    )
}

fn adaptive_average_pool<'t>(site: &Site<'t>, count: usize) -> Result<Value<'t>> {
    let input = site.operand(0)?;
    let (mut x, axes, sizes) = (widened(&input)?, last_axes(&input, count)?, site.per_axis(1, count, 1)?);
    if sizes.iter().all(|&size| size == 1) {
        return x.mean(&axes)?.convert(input.dtype());
    }
    if let Some(windows) = even_windows(site, count)? {
        let area: f64 = windows.iter().map(|window| window.size as f64).product();
        return pooled(&x, Binary::Add, &windows)?.div(area)?.convert(input.dtype());
    }
    for (axis, parts) in axes.into_iter().zip(sizes) {
        let whole = x.size(axis)?;
        ensure(whole.checked_mul(parts).is_some(), "its size is absurd")?;
        let mean = |part: usize| {
            let (start, end) = (part * whole / parts, ((part + 1) * whole).div_ceil(parts));
            x.slice_axis(axis, start as i64, end - start, 1)?.mean(&[axis])
        };
        x = Value::concat(&(0..parts).map(mean).collect::<Result<Vec<_>>>()?, axis)?;
    }
    x.convert(input.dtype())
}
