//! Activation functions, and dropout where it does nothing.

use unlower_tensor::{Comparison, Dtype, Error, Result, Unary, Value, ensure};

use super::arguments::Arguments;
use super::elementwise::clamp;
use super::norms::per_channel;
use super::promotion::{scaled, widened};
use crate::item::items;
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "relu" => One(|site| site.operand(0)?.max(0.0)),
        "relu6" => One(|site| site.operand(0)?.clamp(0.0, 6.0)),
        "hardtanh" => One(clamp),
        "gelu" => One(|site| match site.string_or(1, "none")? {
            form @ ("none" | "tanh") => activate(site, |x| x.gelu(form == "tanh")),
            other => Err(Error::unsupported(format!("the approximation {other}"))),
        }),
        "silu" => One(|site| activate(site, |x| x.mul(x.unary(Unary::Logistic)?))),
        "mish" => One(|site| activate(site, |x| x.mul(softplus(x)?.tanh()?))),
        "hardsigmoid" => One(|site| activate(site, |x| x.add(3.0)?.clamp(0.0, 6.0)?.div(6.0))),
        "hardswish" => One(|site| activate(site, |x| x.mul(x.add(3.0)?.clamp(0.0, 6.0)?)?.div(6.0))),
        "log_sigmoid" => One(|site| activate(site, |x| softplus(&x.neg()?)?.neg())),
        "leaky_relu" => One(|site| activate(site, |x| if_positive(x, &x.mul(site.float_or(1, 0.01)?)?))),
        "prelu" => One(|site| {
            let [x, slope] = site.operands()?;
            if_positive(&x, &x.mul(if slope.count() == 1 { slope.reshape(&[])? } else { per_channel(&slope, &x)? })?)
        }),
        "_prelu_kernel" => One(|site| site.operands().and_then(|[x, slope]| if_positive(&x, &x.mul(slope)?))),
        "elu" => One(|site| elu(site, site.float_or(1, 1.0)?, site.float_or(2, 1.0)?, site.float_or(3, 1.0)?)),
        "celu" => One(|site| elu(site, site.float_or(1, 1.0)?, 1.0, 1.0 / site.float_or(1, 1.0)?)),
        "selu" => One(|site| elu(site, SELU_ALPHA, SELU_SCALE, 1.0)),
        "softplus" => One(|site| {
            activate(site, |x| {
                let (beta, threshold) = (site.float_or(1, 1.0)?, site.float_or(2, 20.0)?);
                let sharpened = times(x, beta)?;
                sharpened.compare(Comparison::Gt, threshold)?.select(x, times(&softplus(&sharpened)?, 1.0 / beta)?)
            })
        }),
        "threshold" => One(|site| {
            let [x, threshold, value] = site.operands()?;
            x.compare(Comparison::Le, threshold.convert(x.dtype())?)?.select(&value.convert(x.dtype())?, &x)
        }),
        "hardshrink" => One(|site| {
            let x = site.operand(0)?;
            x.abs()?.compare(Comparison::Le, site.float_or(1, 0.5)?)?.select(&x.filled(0.0)?, &x)
        }),
        "softshrink" => One(|site| {
            let limit = site.float_or(1, 0.5)?;
            activate(site, |x| x.sub(x.clamp(-limit, limit)?))
        }),
        "glu" => One(|site| activate(site, |x| gated(x, x.axis(site.int_or(1, -1)?)?))),
        "dropout" | "feature_dropout" | "alpha_dropout" | "feature_alpha_dropout" => One(|site| undropped(site, 0)),
        "native_dropout" => Many(|site| {
            let output = undropped(site, 1)?;
            Ok(items([output.clone(), site.tracer.fill(Dtype::Bool, output.shape(), 1.0)?]))
        }),
        _ => return None,
    })
}

fn activate<'t>(site: &Site<'t>, function: impl FnOnce(&Value<'t>) -> Result<Value<'t>>) -> Result<Value<'t>> {
    let input = site.operand(0)?;
    function(&widened(&input)?)?.convert(input.dtype())
}

fn times<'t>(x: &Value<'t>, factor: f64) -> Result<Value<'t>> {
    scaled(x.clone(), Some(x.tracer().fill(x.dtype(), &[], factor)?))
}

fn if_positive<'t>(x: &Value<'t>, otherwise: &Value<'t>) -> Result<Value<'t>> {
    x.compare(Comparison::Gt, 0.0)?.select(x, otherwise)
}

/// `log(1 + exp(x))`, in the form that cannot overflow.
fn softplus<'t>(x: &Value<'t>) -> Result<Value<'t>> {
    x.max(0.0)?.add(x.abs()?.neg()?.exp()?.unary(Unary::Log1p)?)
}

fn elu<'t>(site: &Site<'t>, alpha: f64, scale: f64, input_scale: f64) -> Result<Value<'t>> {
    activate(site, |x| times(&if_positive(x, &times(&times(x, input_scale)?.unary(Unary::Expm1)?, alpha)?)?, scale))
}

fn gated<'t>(x: &Value<'t>, axis: usize) -> Result<Value<'t>> {
    ensure(x.size(axis)? % 2 == 0, "the axis to halve is odd")?;
    let half = x.size(axis)? / 2;
    x.slice_axis(axis, 0, half, 1)?.mul(x.slice_axis(axis, half as i64, half, 1)?.unary(Unary::Logistic)?)
}

fn undropped<'t>(site: &Site<'t>, trains_by_default: i64) -> Result<Value<'t>> {
    if site.int_or(2, trains_by_default)? != 0 && site.float_or(1, 0.0)? != 0.0 {
        return Err(Error::unsupported("dropout in training"));
    }
    site.operand(0)
}
