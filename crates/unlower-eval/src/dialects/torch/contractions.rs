//! Matrix products, convolutions and attention.

use unlower_tensor::{Binary, Comparison, Convolution, Dtype, Error, Padding, Result, Shape, Value, Window, ensure};

use super::arguments::Arguments;
use super::norms::{per_channel, safe_softmax};
use super::promotion::{common, is_uniformly, scaled, widened};
use super::uncounted;
use super::views::{band, interleaved, swapped};
use crate::dialects::einsum::einsum;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "matmul" | "mm" | "bmm" | "mv" | "dot" => One(|site| product(site, 0)),
        "_int_mm" => One(|site| site.operand(0)?.contract(&site.operand(1)?, [&[], &[]], [&[1], &[0]], Dtype::I32)),
        "addmm" | "baddbmm" | "addmv" => One(|site| {
            let (product, beta) = (scaled(product(site, 1)?, site.optional(4)?)?, site.optional(3)?);
            // With a factor of 0, not even a NaN is added.
            if beta.as_ref().is_some_and(|beta| is_uniformly(beta, 0.0)) {
                return Ok(product);
            }
            product.add(scaled(site.operand(0)?.convert(product.dtype())?, beta)?)
        }),
        "linear" => One(|site| {
            let [x, weight] = site.operands()?;
            let product = x.contract(&weight, [&[], &[]], [&[x.axis(-1)?], &[weight.axis(-1)?]], x.dtype())?;
            site.optional(2)?.map_or(Ok(product.clone()), |bias| product.add(bias.convert(x.dtype())?))
        }),
        "outer" => One(|site| {
            let [a, b] = site.operands()?;
            let dtype = common(a.dtype(), b.dtype());
            a.convert(dtype)?.unsqueeze(&[1])?.mul(b.convert(dtype)?)
        }),
        "einsum" => One(|site| einsum(site.string_or(0, "")?, &site.tensors(1)?)),
        "convolution" | "_convolution" | "_convolution.deprecated" => {
            One(|site| convolution(site, 5, 8, site.is_set(6)?.then_some(7)))
        }
        "conv1d" | "conv2d" | "conv3d" | "conv1d.padding" | "conv2d.padding" | "conv3d.padding" => {
            One(|site| convolution(site, 5, 6, None))
        }
        "conv_transpose1d" | "conv_transpose2d.input" | "conv_transpose3d.input" => {
            One(|site| convolution(site, 7, 6, Some(5)))
        }
        "scaled_dot_product_attention" => One(|site| Ok(attention(site, [3, 4, 5])?.0)),
        "_scaled_dot_product_flash_attention_for_cpu" => Many(|site| {
            let (output, scores) = attention(site, [5, 3, 4])?;
            let log_sum = uncounted(site, || {
                let axis = [scores.axis(-1)?];
                scores.reduce(Binary::Max, &axis)?.sub(scores.log_softmax(&axis)?.reduce(Binary::Max, &axis)?)
            })?;
            Ok(items([output, log_sum]))
        }),
        _ => return None,
    })
}

fn product<'t>(site: &Site<'t>, first: usize) -> Result<Value<'t>> {
    let (a, b) = (site.operand(first)?, site.operand(first + 1)?);
    let dtype = site.dtype_or(a.dtype());
    // The simplifier declares the type in which it sums.
    if dtype.width() > a.dtype().width() {
        a.convert(dtype)?.matmul(&b.convert(dtype)?)
    } else {
        a.matmul(&b)?.convert(dtype)
    }
}

/// The arguments say which operands those are. Only a transposed convolution has `output_padding`.
fn convolution<'t>(
    site: &Site<'t>,
    dilation: usize,
    groups: usize,
    output_padding: Option<usize>,
) -> Result<Value<'t>> {
    let ([input, mut kernel], groups) = (site.operands()?, site.natural(groups)?);
    let is_batched = input.rank() == kernel.rank();
    let x = if is_batched { input } else { input.unsqueeze(&[0])? };
    let taps: Shape = kernel.shape().iter().skip(2).copied().collect();
    let (strides, dilations) = (site.per_axis(3, taps.len(), 1)?, site.per_axis(dilation, taps.len(), 1)?);
    let extras = site.per_axis(output_padding.unwrap_or(usize::MAX), taps.len(), 0)?;
    let mode = if let Item::Attribute(_) = site.item(4)? { Some(site.string_or(4, "")?) } else { None };
    let pads = site.per_axis(if mode.is_some() { usize::MAX } else { 4 }, taps.len(), 0)?;
    ensure(matches!(mode, None | Some("same" | "valid")), "its padding is neither `same` nor `valid`")?;
    let mut windows = Vec::new();
    for ((((&size, stride), dilation), pad), extra) in taps.iter().zip(strides).zip(dilations).zip(pads).zip(extras) {
        let (reach, pad) = ((size as i64 - 1).saturating_mul(dilation as i64), pad as i64);
        let (stride, low, high, interior) = match (output_padding, mode) {
            (Some(_), _) => {
                let low = reach.saturating_sub(pad);
                (1, low, low.saturating_add(extra as i64), stride.wrapping_sub(1))
            }
            (None, Some("same")) => (stride, reach / 2, reach - reach / 2, 0),
            _ => (stride, pad, pad, 0),
        };
        windows.push(Window { size, stride, dilation, padding: Padding { low, high, interior } });
    }
    if output_padding.is_some() {
        let (inputs, outputs) = (kernel.size(0)?, kernel.size(1)?);
        ensure(inputs > 0 && inputs.checked_rem(groups) == Some(0), "the groups do not divide the channels")?;
        let grouped = kernel.reshape(&[&[groups, inputs / groups, outputs], &taps[..]].concat())?;
        kernel = swapped(&grouped, 1, 2)?.reshape(&[&[groups * outputs, inputs / groups], &taps[..]].concat())?;
        kernel = kernel.reverse(&(2..kernel.rank()).collect::<Shape>())?;
    }
    let sum = x.convolve(&kernel, Convolution { windows, groups }, site.dtype_or(x.dtype()))?;
    let output = site.optional(2)?.map_or(Ok(sum.clone()), |bias| sum.add(per_channel(&bias, &sum)?))?;
    if is_batched { Ok(output) } else { output.squeeze(&[0]) }
}

/// The output, and the scores before the softmax. The arguments say which operands those are.
fn attention<'t>(site: &Site<'t>, [mask, dropout, is_causal]: [usize; 3]) -> Result<(Value<'t>, Value<'t>)> {
    if site.float_or(dropout, 0.0)? != 0.0 {
        return Err(Error::unsupported("dropout in training"));
    }
    let [query, key, value] = site.operands()?;
    // Groups of query heads may share one head of keys and values.
    let shared = |x: &Value<'t>| match query.shape().iter().rev().nth(2).zip(x.shape().iter().rev().nth(2)) {
        Some((&heads, &own)) if 1 < own && own < heads => interleaved(&widened(x)?, x.rank() - 3, heads / own),
        _ => widened(x),
    };
    let scale = site.float_or(6, 1.0 / (query.size(query.axis(-1)?)? as f64).sqrt())?;
    let mut scores = widened(&query)?.matmul(&swapped(&shared(&key)?, -2, -1)?)?.mul(scale)?;
    let (last, mask) = (scores.axis(-1)?, site.optional(mask)?);
    if site.is_set(is_causal)? {
        let shape = [scores.size(scores.axis(-2)?)?, scores.size(last)?];
        scores = band(site, shape, Comparison::Le, 0)?.select(&scores, f64::NEG_INFINITY)?;
    }
    scores = match mask {
        Some(mask) if mask.dtype() == Dtype::Bool => mask.select(&scores, f64::NEG_INFINITY)?,
        Some(mask) => scores.add(mask.convert(scores.dtype())?)?,
        None => scores,
    };
    Ok((safe_softmax(&scores, &[scores.axis(-1)?])?.matmul(&shared(&value)?)?.convert(query.dtype())?, scores))
}
