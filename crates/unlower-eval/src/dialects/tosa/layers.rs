//! Contractions and pools. TOSA keeps channels last.

use unlower_tensor::{Binary, Class, Convolution, Dtype, Error, Padding, Result, Value, Window, ensure};

use super::elementwise::heeding_nan_mode;
use super::fixed_point::{divide, saturated};
use super::{centred, extents, integers, is_zero, resize, zero_point};
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "matmul" => One(|site| matmul(site, false)),
        "matmul_t" => One(|site| matmul(site, true)),
        "fully_connected" => One(|site| {
            let (input, weight, dtype) = centred_operands(site)?;
            biased(site, input.contract(&weight, [&[], &[]], [&[1], &[1]], dtype)?)
        }),
        "conv2d" | "conv3d" => One(convolution),
        "depthwise_conv2d" => One(depthwise_convolution),
        "transpose_conv2d" => One(transposed_convolution),
        "avg_pool2d" | "avg_pool2d_adaptive" => One(average_pool),
        "max_pool2d" | "max_pool2d_adaptive" => One(|site| {
            let windows = pool_windows(site, 1)?;
            heeding_nan_mode(site, Binary::Max, |input, op| input.reduce_windows(op, &windows))
        }),
        "resize" => One(resize::resize),
        "fft2d" | "rfft2d" => Rule::Opaque(Class::Unknown),
        _ => return None,
    })
}

fn matmul<'t>(site: &Site<'t>, is_transposed: bool) -> Result<Value<'t>> {
    let dtype = site.result_dtype()?;
    let a = centred(site.operand(0)?, zero_point(site, 2, ["a_zp"; 2])?, dtype)?;
    let b = centred(site.operand(1)?, zero_point(site, 3, ["b_zp"; 2])?, dtype)?;
    let summed = if is_transposed { 2 } else { 1 };
    match (a.sizes()?, b.sizes()?) {
        ([batch, _, _], [1, _, _]) if batch != 1 => {
            a.contract(&b.squeeze(&[0])?, [&[], &[]], [&[2], &[summed - 1]], dtype)
        }
        _ => a.contract(&b, [&[0], &[0]], [&[2], &[summed]], dtype),
    }
}

/// The input and the weight without their zero points, and the result's type.
fn centred_operands<'t>(site: &Site<'t>) -> Result<(Value<'t>, Value<'t>, Dtype)> {
    let dtype = site.result_dtype()?;
    let input = centred(site.operand(0)?, zero_point(site, 3, ["input_zp"; 2])?, dtype)?;
    Ok((input, centred(site.operand(1)?, zero_point(site, 4, ["weight_zp"; 2])?, dtype)?, dtype))
}

fn biased<'t>(site: &Site<'t>, sum: Value<'t>) -> Result<Value<'t>> {
    let bias = site.operand(2)?;
    if is_zero(&bias) { Ok(sum) } else { sum.add(bias.convert(sum.dtype())?) }
}

fn windows(sizes: &[usize], strides: &[usize], dilations: &[usize], pads: &[i64]) -> Result<Vec<Window>> {
    let fits = [strides.len(), dilations.len()] == [sizes.len(); 2] && pads.len() == 2 * sizes.len();
    ensure(fits, "its strides, dilations or padding do not have every axis")?;
    let axes = sizes.iter().zip(strides).zip(dilations).zip(pads.as_chunks().0);
    Ok(axes
        .map(|(((&size, &stride), &dilation), &[low, high])| Window {
            size,
            stride,
            dilation,
            padding: Padding { low, high, interior: 0 },
        })
        .collect())
}

fn channels_first<'t>(value: &Value<'t>) -> Result<Value<'t>> {
    value.move_axes(&[0, value.axis(-1)?], &[])
}

/// `kernel` has its channels first.
fn convolve<'t>(
    site: &Site<'t>,
    input: &Value<'t>,
    kernel: &Value<'t>,
    groups: usize,
    dtype: Dtype,
) -> Result<Value<'t>> {
    let (strides, dilations) = (site.attr("stride").sizes()?, site.attr("dilation").sizes()?);
    let windows =
        windows(kernel.shape().get(2..).unwrap_or_default(), &strides, &dilations, &site.attr("pad").integers()?)?;
    biased(site, channels_first(input)?.convolve(kernel, Convolution { windows, groups }, dtype)?.move_axes(&[], &[1])?)
}

fn convolution<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, weight, dtype) = centred_operands(site)?;
    convolve(site, &input, &channels_first(&weight)?, 1, dtype)
}

fn depthwise_convolution<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, weight, dtype) = centred_operands(site)?;
    let [height, width, channels, multiplier] = weight.sizes()?;
    let kernel = weight.transpose(&[2, 3, 0, 1])?.reshape(&[channels * multiplier, 1, height, width])?;
    convolve(site, &input, &kernel, channels, dtype)
}

fn transposed_convolution<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, weight, dtype) = centred_operands(site)?;
    if site.attr("dilation").integers()?.iter().any(|&dilation| dilation != 1) {
        return Err(Error::unsupported("a dilated transposed convolution"));
    }
    let [_, height, width, _] = weight.sizes()?;
    let mut windows =
        windows(&[height, width], &site.attr("stride").sizes()?, &[1, 1], &site.attr("out_pad").integers()?)?;
    for Window { size, stride, padding, .. } in &mut windows {
        let reach = *size as i64 - 1;
        *padding = Padding {
            low: padding.low.saturating_add(reach),
            high: padding.high.saturating_add(reach),
            interior: std::mem::replace(stride, 1).wrapping_sub(1),
        };
    }
    let kernel = channels_first(&weight)?.reverse(&[2, 3])?;
    biased(
        site,
        channels_first(&input)?.convolve(&kernel, Convolution { windows, groups: 1 }, dtype)?.move_axes(&[], &[1])?,
    )
}

/// The adaptive pools have the kernel, the strides and the padding as operands from `first` on.
fn pool_windows(site: &Site<'_>, first: usize) -> Result<Vec<Window>> {
    let (kernel, strides) = (extents(site, "kernel", first)?, extents(site, "stride", first + 1)?);
    let space = windows(&kernel, &strides, &[1, 1], &integers(site, "pad", first + 2)?)?;
    Ok([&[Window::UNIT], &space[..], &[Window::UNIT]].concat())
}

fn average_pool<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, dtype, windows) = (site.operand(0)?, site.result_dtype()?, pool_windows(site, 3)?);
    let summed_in = match dtype {
        Dtype::Float(_) if dtype.width() < 16 => Dtype::F32,
        Dtype::Float(_) => dtype,
        _ => Dtype::I32,
    };
    let [_, height, width, _] = input.sizes()?;
    let sum = centred(input.convert(summed_in)?, zero_point(site, 1, ["input_zp"; 2])?, summed_in)?
        .reduce_windows(Binary::Add, &windows)?;
    // Padding does not count.
    let count = match windows.iter().all(|window| window.padding == Padding::default()) {
        true => site.tracer.fill(summed_in, &[], windows.iter().map(|window| window.size as f64).product())?,
        false => site.tracer.fill(summed_in, &[1, height, width, 1], 1.0)?.reduce_windows(Binary::Add, &windows)?,
    };
    match dtype.is_float() {
        true => sum.div(count)?.convert(dtype),
        false => saturated(&divide(&sum, &count)?, zero_point(site, 2, ["output_zp"; 2])?, dtype),
    }
}
