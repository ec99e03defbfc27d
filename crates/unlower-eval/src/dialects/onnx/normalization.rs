//! Normalizations.

use unlower_tensor::{Binary, Comparison, Error, Padding, Result, Shape, Value, Window, ensure};

use super::node::{along, axes, axes_from, axis, opset, plus, shape_with, share, stashed, wants_output, widened};
use crate::attribute::Attr;
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "LayerNormalization" => Many(layer),
        // ONNX Runtime has the second in the default domain.
        "RMSNormalization" | "SimplifiedLayerNormalization" => Many(root_mean_square),
        "BatchNormalization" => Many(batch),
        "InstanceNormalization" => One(|site| {
            let x = site.operand(0)?;
            let standard = standardize(&widened(&x)?, &axes_from(&x, 2), epsilon(site)?)?.standard;
            scale_channels(site, &standard.convert(x.dtype())?)
        }),
        "GroupNormalization" => One(group),
        "MeanVarianceNormalization" => One(mean_variance),
        "LpNormalization" => One(unit_length),
        "LRN" => One(local_response),
        _ => return None,
    })
}

fn epsilon(site: &Site<'_>) -> Result<f64> {
    site.attr("epsilon").number_or(1e-5f32.into())
}

pub(super) struct Standardized<'t> {
    pub standard: Value<'t>,
    pub mean: Value<'t>,
    pub inverse_deviation: Value<'t>,
}

pub(super) fn standardize<'t>(x: &Value<'t>, axes: &[usize], epsilon: f64) -> Result<Standardized<'t>> {
    let mean = x.mean(axes)?;
    let centered = x.sub(&mean)?;
    let inverse_deviation = centered.inverse_rms(axes, epsilon)?;
    Ok(Standardized { standard: centered.mul(&inverse_deviation)?, mean, inverse_deviation })
}

fn layer<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let [x, scale] = site.operands()?;
    let parts = standardize(&stashed(site, &x)?, &axes_from(&x, axis(site, &x, -1)?), epsilon(site)?)?;
    let y = plus(parts.standard.convert(x.dtype())?.mul(scale)?, site.optional(2)?)?;
    Ok(items([y, parts.mean, parts.inverse_deviation]))
}

fn root_mean_square<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (x, scale) = (stashed(site, &site.operand(0)?)?, site.operand(1)?);
    let inverse = x.inverse_rms(&axes_from(&x, axis(site, &x, -1)?), epsilon(site)?)?;
    Ok(items([x.mul(&inverse)?.convert(scale.dtype())?.mul(scale)?, inverse]))
}

/// An operand that has a number for each index of axis 1 of `x`.
fn per_channel<'t>(site: &Site<'t>, input: usize, x: &Value<'t>) -> Result<Value<'t>> {
    along(&site.operand(input)?.convert(x.dtype())?, x, 1)
}

fn scale_channels<'t>(site: &Site<'t>, x: &Value<'t>) -> Result<Value<'t>> {
    x.mul(per_channel(site, 1, x)?)?.add(per_channel(site, 2, x)?)
}

fn batch<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let input = site.operand(0)?;
    let x = if input.rank() == 1 { input.unsqueeze(&[1])? } else { input.clone() };
    if site.attr("spatial").integer_or(1)? == 0 {
        return Err(Error::unsupported("`spatial = 0`"));
    }
    if !site.attr("training_mode").flag()? {
        if wants_output(site, 1) || opset(site) < 7 && !site.attr("is_test").flag()? {
            return Err(Error::unsupported("training before operator set 14"));
        }
        let inverse = per_channel(site, 4, &x)?.add(epsilon(site)?)?.rsqrt()?;
        let y = scale_channels(site, &x.sub(per_channel(site, 3, &x)?)?.mul(inverse)?)?.reshape(input.shape())?;
        return Ok([y.into()].into_iter().chain(std::iter::repeat_n(Item::Nothing, 4)).collect());
    }
    let axes: Shape = (0..x.rank()).filter(|&axis| axis != 1).collect();
    let (parts, momentum) = (standardize(&x, &axes, epsilon(site)?)?, site.attr("momentum").number_or(0.9f32.into())?);
    let centered = x.sub(&parts.mean)?;
    let running = |input: usize, current: &Value<'t>| {
        let old = site.operand(input)?;
        old.mul(momentum)?.add(current.reshape(old.shape())?.convert(old.dtype())?.mul(1.0 - momentum)?)
    };
    let y = scale_channels(site, &parts.standard)?.reshape(input.shape())?;
    Ok(items([y, running(3, &parts.mean)?, running(4, &centered.mul(&centered)?.mean(&axes)?)?]))
}

fn group<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, groups) = (site.operand(0)?, site.attr("num_groups").size()?);
    // Before operator set 21, the scale and the bias are for each group and nothing is widened.
    let is_old = opset(site) < 21;
    let grouped = x.reshape(&shape_with(&x, 1, &[groups, share(x.size(1)?, groups)?])?)?;
    let grouped = if is_old { grouped } else { stashed(site, &grouped)? };
    let standard = standardize(&grouped, &axes_from(&grouped, 2), epsilon(site)?)?.standard.convert(x.dtype())?;
    match is_old && site.operand(1)?.count() == groups {
        true => scale_channels(site, &standard)?.reshape(x.shape()),
        false => scale_channels(site, &standard.reshape(x.shape())?),
    }
}

fn mean_variance<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, given) = (site.operand(0)?, site.attr("axes").optional(Attr::integers)?.unwrap_or(vec![0, 2, 3]));
    let x = widened(&input)?;
    let axes = if given.is_empty() { axes_from(&x, 0) } else { axes(&x, &given)? };
    let centered = x.sub(x.mean(&axes)?)?;
    let deviation = centered.mul(&centered)?.mean(&axes)?.sqrt()?;
    centered.div(deviation.add(site.attr("epsilon").number_or(1e-9f32.into())?)?)?.convert(input.dtype())
}

/// `(Σ |x|^p)^(1/p)`, for the node's `p`.
pub(super) fn lp_norm<'t>(
    site: &Site<'t>,
    x: &Value<'t>,
    sum: impl FnOnce(Value<'t>) -> Result<Value<'t>>,
) -> Result<Value<'t>> {
    match site.attr("p").number_or(2.0)? {
        1.0 => sum(x.abs()?),
        2.0 => sum(x.mul(x)?)?.sqrt(),
        power => sum(x.abs()?.pow(power)?)?.pow(site.tracer.fill(x.dtype(), &[], power)?.reciprocal()?),
    }
}

fn unit_length<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let length = lp_norm(site, &x, |powers| powers.reduce_keeping(Binary::Add, &[axis(site, &x, -1)?]))?;
    x.div(length.compare(Comparison::Ne, 0.0)?.select(&length, 1.0)?)
}

fn local_response<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (x, size) = (widened(&site.operand(0)?)?, site.attr("size").size()?);
    ensure(size > 0 && x.rank() > 1, "it has no channels to sum")?;
    let padding = Padding { low: (size as i64 - 1) / 2, high: size as i64 / 2, interior: 0 };
    let window = |axis| if axis == 1 { Window { size, padding, ..Window::UNIT } } else { Window::UNIT };
    let sums = x.mul(&x)?.reduce_windows(Binary::Add, &(0..x.rank()).map(window).collect::<Vec<_>>())?;
    let energy = sums.mul(site.attr("alpha").number_or(1e-4f32.into())?)?.div(size as f64)?;
    let y = x.div(energy.add(site.attr("bias").number_or(1.0)?)?.pow(site.attr("beta").number_or(0.75)?)?)?;
    y.convert(site.operand(0)?.dtype())
}
