//! Softmax and the normalisations.

use unlower_tensor::{Binary, Comparison, Error, Result, Shape, Value, ensure};

use super::arguments::{Arguments, axes, last_axes};
use super::promotion::{wide, widened};
use crate::item::{Item, dtype_of};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "softmax.int" => One(|site| softmax(site, true, Value::softmax)),
        "_softmax" => One(|site| softmax(site, false, Value::softmax)),
        "_safe_softmax" => One(|site| softmax(site, true, safe_softmax)),
        "log_softmax.int" => One(|site| softmax(site, true, Value::log_softmax)),
        "_log_softmax" => One(|site| softmax(site, false, Value::log_softmax)),
        "layer_norm" | "native_layer_norm" => Many(layer_norm),
        "rms_norm" | "_fused_rms_norm" => Many(rms_norm),
        "batch_norm" | "native_batch_norm" | "_native_batch_norm_legit" => {
            Many(|site| batch_norm(site, site.is_set(5)?, 7))
        }
        "_native_batch_norm_legit_no_training" => Many(|site| batch_norm(site, false, 6)),
        "_native_batch_norm_legit.no_stats" => Many(|site| batch_norm(site, true, 5)),
        "instance_norm" => Many(|site| match site.is_set(5)? {
            true => group_norm(site, site.operand(0)?.size(1)?, 1, 7),
            false => batch_norm(site, false, 7),
        }),
        "group_norm" => Many(|site| group_norm(site, site.natural(1)?, 2, 4)),
        "native_group_norm" => Many(|site| group_norm(site, site.natural(6)?, 1, 7)),
        _ => return None,
    })
}

fn softmax<'t>(
    site: &Site<'t>,
    takes_dtype: bool,
    form: fn(&Value<'t>, &[usize]) -> Result<Value<'t>>,
) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let dtype = match takes_dtype {
        true => site.requested_dtype(2, x.dtype())?,
        false if site.is_set(2)? => wide(x.dtype()),
        false => x.dtype(),
    };
    form(&widened(&x.convert(dtype)?)?, &axes(&x, &[site.int(1)?])?)?.convert(dtype)
}

/// A row that is wholly masked gives zeros. A recording leaves that out, so that it stays a plain softmax.
pub(super) fn safe_softmax<'t>(x: &Value<'t>, axes: &[usize]) -> Result<Value<'t>> {
    if x.tracer().is_recording() {
        return x.softmax(axes);
    }
    x.reduce_keeping(Binary::Max, axes)?.compare(Comparison::Ne, f64::NEG_INFINITY)?.select(&x.softmax(axes)?, 0.0)
}

/// A vector, shaped to broadcast along the second axis of `x`.
pub(super) fn per_channel<'t>(vector: &Value<'t>, x: &Value<'t>) -> Result<Value<'t>> {
    let shape: Shape = [x.size(1)?].into_iter().chain((2..x.rank()).map(|_| 1)).collect();
    vector.convert(x.dtype())?.reshape(&shape)
}

/// The normalised values, the mean, and the reciprocal of the deviation.
fn standardised<'t>(x: &Value<'t>, axes: &[usize], epsilon: f64) -> Result<[Value<'t>; 3]> {
    let mean = x.mean(axes)?;
    let centred = x.sub(&mean)?;
    let inverse = centred.inverse_rms(axes, epsilon)?;
    Ok([centred.mul(&inverse)?, mean, inverse])
}

/// Applies the operand `weight` and the bias that follows it, each as `place` shapes it.
fn affine<'t>(
    site: &Site<'t>,
    x: Value<'t>,
    weight: usize,
    place: impl Fn(&Value<'t>, &Value<'t>) -> Result<Value<'t>>,
) -> Result<Value<'t>> {
    [(weight, Binary::Mul), (weight + 1, Binary::Add)].into_iter().try_fold(x, |x, (index, op)| {
        site.optional(index)?.map_or(Ok(x.clone()), |parameter| x.binary(op, place(&parameter, &x)?))
    })
}

/// The output in the input's type, and as many statistics as the op has, in their declared types.
fn results<'t>(site: &Site<'t>, output: &Value<'t>, statistics: &[Value<'t>]) -> Result<Vec<Item<'t>>> {
    let dtype = site.operand(0)?.dtype();
    let mut results = vec![output.convert(dtype)?.into()];
    for (index, statistic) in (1..site.result_count()).zip(statistics) {
        let declared = dtype_of(&site.module.context, site.result_type(index)?);
        results.push(statistic.convert(if declared.is_float() { declared } else { dtype })?.into());
    }
    Ok(results)
}

fn layer_norm<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let x = widened(&site.operand(0)?)?;
    let [normal, mean, inverse] =
        standardised(&x, &last_axes(&x, site.item(1)?.list()?.len())?, site.float_or(4, 1e-5)?)?;
    results(site, &affine(site, normal, 2, |parameter, x| parameter.convert(x.dtype()))?, &[mean, inverse])
}

fn rms_norm<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let x = widened(&site.operand(0)?)?;
    let epsilon = site.float_or(3, if x.dtype().width() == 64 { f64::EPSILON } else { f32::EPSILON.into() })?;
    let inverse = x.inverse_rms(&last_axes(&x, site.item(1)?.list()?.len())?, epsilon)?;
    let normal = x.mul(&inverse)?;
    let output = site.optional(2)?.map_or(Ok(normal.clone()), |weight| normal.mul(weight.convert(x.dtype())?))?;
    results(site, &output, &[inverse])
}

fn batch_norm<'t>(site: &Site<'t>, is_training: bool, epsilon: usize) -> Result<Vec<Item<'t>>> {
    let (x, epsilon) = (widened(&site.operand(0)?)?, site.float_or(epsilon, 1e-5)?);
    if is_training {
        if site.is_mutable(3) && site.optional(3)?.is_some() && !site.tracer.is_recording() {
            return Err(Error::unsupported("updating running statistics"));
        }
        let axes: Shape = (0..x.rank()).filter(|&axis| axis != 1).collect();
        let [normal, mean, inverse] = standardised(&x, &axes, epsilon)?;
        return results(site, &affine(site, normal, 1, per_channel)?, &[mean.squeeze(&axes)?, inverse.squeeze(&axes)?]);
    }
    let (mean, variance) = (per_channel(&site.operand(3)?, &x)?, per_channel(&site.operand(4)?, &x)?);
    let normal = x.sub(mean)?.mul(variance.add(epsilon)?.rsqrt()?)?;
    let empty = site.tracer.fill(x.dtype(), &[0], 0.0)?;
    results(site, &affine(site, normal, 1, per_channel)?, &[empty.clone(), empty])
}

fn group_norm<'t>(site: &Site<'t>, groups: usize, weight: usize, epsilon: usize) -> Result<Vec<Item<'t>>> {
    let x = widened(&site.operand(0)?)?;
    ensure(x.size(1)?.checked_rem(groups) == Some(0), "the groups do not divide the channels")?;
    let grouped = x.reshape(&[x.size(0)?, groups, x.shape().iter().skip(1).product::<usize>() / groups])?;
    let [normal, mean, inverse] = standardised(&grouped, &[2], site.float_or(epsilon, 1e-5)?)?;
    results(
        site,
        &affine(site, normal.reshape(x.shape())?, weight, per_channel)?,
        &[mean.squeeze(&[2])?, inverse.squeeze(&[2])?],
    )
}
