//! Convolutions and pools, on `[batch, channels, space…]`.

use unlower_tensor::{Binary, Comparison, Convolution, Dtype, Error, Padding, Result, Shape, Value, Window, ensure};

use super::arithmetic::swish;
use super::node::{along, axes_from, plus, shape_with, share, split_shape, unknown_mode, wants_output};
use super::normalization::lp_norm;
use crate::attribute::{Attr, sizes};
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(One(match name {
        "Conv" => |site| biased(convolve(site, &site.operand(0)?, &site.operand(1)?)?, site.optional(2)?),
        "ConvTranspose" => transposed,
        "CausalConvWithState" => return Some(Many(causal)),
        "MaxPool" => return Some(Many(max_pool)),
        "MaxUnpool" => unpool,
        "AveragePool" => average_pool,
        "LpPool" => |site| {
            let (x, windows) = (site.operand(0)?, pool_windows(site)?);
            lp_norm(site, &x, |powers| powers.reduce_windows(Binary::Add, &whole(&windows)))
        },
        "GlobalAveragePool" => |site| site.operand(0).and_then(|x| x.mean(&axes_from(&x, 2))),
        "GlobalMaxPool" => |site| site.operand(0).and_then(|x| x.reduce_keeping(Binary::Max, &axes_from(&x, 2))),
        "GlobalLpPool" => |site| lp_norm(site, &site.operand(0)?, |x| x.reduce_keeping(Binary::Add, &axes_from(&x, 2))),
        "Col2Im" => columns_to_image,
        _ => return None,
    }))
}

fn space<'v>(x: &'v Value<'_>) -> Result<&'v [usize]> {
    Ok(split_shape(x, 2)?.1)
}

/// `count` numbers, small enough that no arithmetic on a window overflows.
fn numbers(attr: Attr<'_>, count: usize, default: usize) -> Result<Shape> {
    let given = attr.sizes()?;
    let given = if given.is_empty() { Shape::from_elem(default, count) } else { given };
    let fits = given.len() == count && given.iter().all(|number| (default..1 << 30).contains(number));
    if fits { Ok(given) } else { Err(attr.is_not("a fitting number for each axis")) }
}

/// With the node's strides, dilations and explicit padding.
fn stated_windows(site: &Site<'_>, taps: &[usize]) -> Result<Vec<Window>> {
    ensure(taps.iter().all(|size| (1..1 << 30).contains(size)), "the size of the kernel is out of range")?;
    let [strides, dilations] = ["strides", "dilations"].map(|name| numbers(site.attr(name), taps.len(), 1));
    let pads = numbers(site.attr("pads"), 2 * taps.len(), 0)?;
    let ends = pads.iter().zip(pads.iter().skip(taps.len()));
    let paddings = ends.map(|(&low, &high)| Padding { low: low as i64, high: high as i64, interior: 0 });
    let parts = taps.iter().zip(strides?).zip(dilations?).zip(paddings);
    Ok(parts.map(|(((&size, stride), dilation), padding)| Window { size, stride, dilation, padding }).collect())
}

/// How far the last tap is from the first.
fn span(window: &Window) -> i64 {
    ((window.size - 1) * window.dilation) as i64
}

fn halves(total: i64, has_more_at_end: bool) -> Padding {
    let low = if has_more_at_end { total.div_euclid(2) } else { total - total.div_euclid(2) };
    Padding { low, high: total - low, interior: 0 }
}

fn windows(site: &Site<'_>, space: &[usize], taps: &[usize]) -> Result<Vec<Window>> {
    ensure(space.len() == taps.len(), "the kernel does not have the rank of the input")?;
    let (mut windows, mode) = (stated_windows(site, taps)?, site.attr("auto_pad").text_or("NOTSET")?);
    for (window, &size) in windows.iter_mut().zip(space) {
        let last_start = (size.saturating_sub(1) / window.stride * window.stride) as i64;
        window.padding = match mode {
            "NOTSET" => window.padding,
            "VALID" => Padding::default(),
            "SAME_UPPER" | "SAME_LOWER" => {
                halves((last_start + span(window) + 1 - size as i64).max(0), mode == "SAME_UPPER")
            }
            other => return Err(unknown_mode("auto_pad", other)),
        };
    }
    Ok(windows)
}

pub(super) fn convolve<'t>(site: &Site<'t>, x: &Value<'t>, kernel: &Value<'t>) -> Result<Value<'t>> {
    let groups = site.attr("group").optional(Attr::size)?.unwrap_or(1);
    x.convolve(kernel, Convolution { windows: windows(site, space(x)?, space(kernel)?)?, groups }, x.dtype())
}

pub(super) fn biased<'t>(y: Value<'t>, bias: Option<Value<'t>>) -> Result<Value<'t>> {
    let bias = bias.map(|bias| along(&bias, &y, 1)).transpose()?;
    plus(y, bias)
}

/// The size of the axis over which `window` has `places`, with its padding.
fn covered(window: &Window, places: usize) -> Result<i64> {
    let last_start = (places as i64 - 1).checked_mul(window.stride as i64).filter(|&start| start < 1 << 60);
    Ok(last_start.ok_or(Error::invalid("the result is too large"))? + span(window) + 1)
}

fn transposed<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ([x, kernel], groups) = (site.operands()?, site.attr("group").optional(Attr::size)?.unwrap_or(1));
    let (mut windows, mode) = (stated_windows(site, space(&kernel)?)?, site.attr("auto_pad").text_or("NOTSET")?);
    let extras = numbers(site.attr("output_padding"), windows.len(), 0)?;
    let wanted = site.attr("output_shape").sizes()?;
    ensure(wanted.is_empty() || wanted.len() >= windows.len(), "`output_shape` lacks an axis")?;
    let mut wanted = wanted.iter().skip(wanted.len().saturating_sub(windows.len()));
    for ((window, &size), extra) in windows.iter_mut().zip(space(&x)?).zip(extras) {
        let (full, slack) =
            (covered(window, size)? + extra as i64, span(window) + 1 + extra as i64 - window.stride as i64);
        let cut = match (wanted.next(), mode) {
            (Some(&wanted), _) => halves(full - wanted.min(1 << 60) as i64, mode == "SAME_UPPER"),
            (None, "NOTSET") => window.padding,
            (None, "VALID") => Padding::default(),
            (None, "SAME_UPPER" | "SAME_LOWER") if slack >= 0 => halves(slack, mode == "SAME_UPPER"),
            (None, other) => return Err(unknown_mode("auto_pad", other)),
        };
        let (low, high) = (span(window) - cut.low, span(window) - cut.high + extra as i64);
        *window = Window { stride: 1, padding: Padding { low, high, interior: window.stride - 1 }, ..*window };
    }
    // From `[in, out / groups, …]` to `[out, in / groups, …]`, and backwards.
    let (depth, filters) = (share(kernel.size(0)?, groups)?, kernel.size(1)?.saturating_mul(groups));
    let swapped = kernel.reshape(&shape_with(&kernel, 0, &[groups, depth])?)?.move_axes(&[0, 2], &[])?;
    let flipped = swapped.reshape(&[&[filters, depth], space(&kernel)?].concat())?.reverse(&axes_from(&kernel, 2))?;
    biased(x.convolve(&flipped, Convolution { windows, groups }, x.dtype())?, site.optional(2)?)
}

fn causal<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let [x, kernel] = site.operands()?;
    let ([batch, channels, length], [_, _, size]) = (x.sizes()?, kernel.sizes()?);
    let dilation = site.attr("dilation").optional(Attr::size)?.unwrap_or(1);
    let history = size.saturating_sub(1).saturating_mul(dilation);
    let past = site.optional(3)?.map_or_else(|| site.tracer.fill(x.dtype(), &[batch, channels, history], 0.0), Ok)?;
    let all = Value::concat(&[past, x.clone()], 2)?;
    let convolution = Convolution { windows: vec![Window { size, dilation, ..Window::UNIT }], groups: channels };
    let y = biased(all.convolve(&kernel, convolution, x.dtype())?, site.optional(2)?)?;
    let y = match site.attr("activation").text_or("none")? {
        "none" => y,
        "silu" | "swish" => swish(&y, 1.0)?,
        other => return Err(unknown_mode("activation", other)),
    };
    Ok(items([y, all.slice_axis(2, length as i64, history, 1)?]))
}

/// A pool's window, and the padding that `ceil_mode` adds at the end.
type Pooling = (Window, i64);

fn pool_windows(site: &Site<'_>) -> Result<Vec<Pooling>> {
    let x = site.operand(0)?;
    let rounds_up = site.attr("ceil_mode").flag()? && site.attr("auto_pad").text_or("NOTSET")? == "NOTSET";
    let with_overhang = |(window, &size): (Window, &usize)| {
        let room = size as i64 + window.padding.low + window.padding.high - span(&window) - 1;
        let overhang = (-room).rem_euclid(window.stride as i64);
        // No window starts after the input.
        let starts_inside = room + overhang < size as i64 + window.padding.low;
        (window, if rounds_up && starts_inside { overhang } else { 0 })
    };
    let windows = windows(site, space(&x)?, &site.attr("kernel_shape").sizes()?)?;
    Ok(windows.into_iter().zip(space(&x)?).map(with_overhang).collect())
}

/// A window for every axis, with all its padding.
fn whole(poolings: &[Pooling]) -> Vec<Window> {
    let padded = |&(window, overhang): &Pooling| Window {
        padding: Padding { high: window.padding.high + overhang, ..window.padding },
        ..window
    };
    [Window::UNIT; 2].into_iter().chain(poolings.iter().map(padded)).collect()
}

fn average_pool<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, poolings) = (site.operand(0)?, pool_windows(site)?);
    let (sums, counts_padding) =
        (x.reduce_windows(Binary::Add, &whole(&poolings))?, site.attr("count_include_pad").flag()?);
    let uncounted = |&(window, overhang): &Pooling| match counts_padding {
        true => (Window { padding: Padding::default(), ..window }, overhang),
        false => (window, overhang),
    };
    let counting = whole(&poolings.iter().map(uncounted).collect::<Vec<_>>());
    if counting.iter().all(|window| window.padding == Padding::default()) {
        return sums.div(counting.iter().map(|window| window.size as f64).product::<f64>());
    }
    let counted = |(&size, (window, _)): (&usize, &Pooling)| {
        size + if counts_padding { (window.padding.low + window.padding.high) as usize } else { 0 }
    };
    let shape: Shape = [1, 1].into_iter().chain(space(&x)?.iter().zip(&poolings).map(counted)).collect();
    sums.div(site.tracer.fill(Dtype::I64, &shape, 1.0)?.reduce_windows(Binary::Add, &counting)?.convert(x.dtype())?)
}

/// Each element's place in row-major order.
fn places<'t>(site: &Site<'t>, shape: &[usize]) -> Result<Value<'t>> {
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    site.tracer.iota(Dtype::I64, &[count], 0)?.reshape(shape)
}

fn max_pool<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (x, windows) = (site.operand(0)?, whole(&pool_windows(site)?));
    let y = x.reduce_windows(Binary::Max, &windows)?;
    if !wants_output(site, 1) {
        return Ok(vec![y.into(), Item::Nothing]);
    }
    let nowhere = site.tracer.integer(Dtype::I64, x.count() as i64)?;
    let taps = x.windows(&site.tracer.fill(x.dtype(), &[], 0.0)?, &windows)?;
    let is_beaten = taps.compare(Comparison::Lt, y.broadcast(taps.shape(), &axes_from(&y, 0))?)?;
    let candidates = is_beaten.select(&nowhere, places(site, x.shape())?.windows(&nowhere, &windows)?)?;
    let winners = candidates.reduce(Binary::Min, &axes_from(&taps, x.rank()))?;
    if !site.attr("storage_order").flag()? {
        return Ok(items([y, winners]));
    }
    let order: Shape = (0..2).chain((2..x.rank()).rev()).collect();
    let by_columns = places(site, x.transpose(&order)?.shape())?.transpose(&order)?;
    Ok(items([y, by_columns.reshape(&[x.count()])?.take(0, &winners)?]))
}

fn unpool<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ([x, winners], windows) = (site.operands()?, stated_windows(site, &site.attr("kernel_shape").sizes()?)?);
    let size =
        |(window, &size): (&Window, &usize)| Ok(covered(window, size)? - window.padding.low - window.padding.high);
    let shape = match site.optional(2)? {
        Some(shape) => shape.integers()?,
        None => {
            let leading = split_shape(&x, 2)?.0.iter().map(|&size| Ok(size as i64));
            leading.chain(windows.iter().zip(space(&x)?).map(size)).collect::<Result<_>>()?
        }
    };
    let zeros = site.tracer.fill(x.dtype(), &sizes(&shape)?, 0.0)?;
    zeros.reshape(&[zeros.count()])?.scatter(&[winners], &x, None)?.reshape(zeros.shape())
}

fn columns_to_image<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [columns, image, block] = site.operands()?;
    let (image, windows) = (sizes(&image.integers()?)?, stated_windows(site, &sizes(&block.integers()?)?)?);
    let ([batch, rows, blocks], pixels) = (columns.sizes()?, places(site, &image)?);
    // What falls on the padding is out of range, and so is dropped.
    let targets = pixels.windows(&site.tracer.integer(Dtype::I64, -1)?, &windows)?;
    let taps = share(targets.count(), blocks)?;
    let channels = share(rows, taps)?;
    let updates = columns.reshape(&[batch, channels, taps, blocks])?.transpose(&[3, 2, 0, 1])?;
    let zeros = site.tracer.fill(columns.dtype(), &[pixels.count(), batch, channels], 0.0)?;
    let sums = zeros.scatter(&[targets.reshape(&[blocks, taps])?], &updates, Some(Binary::Add))?;
    sums.transpose(&[1, 2, 0])?.reshape(&[&[batch, channels], image.as_slice()].concat())
}
