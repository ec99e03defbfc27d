//! Elementwise operators and activations.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Unary, Value};

use super::node::{opset, scaled, unknown_mode, widened};
use crate::item::{Item, items};
use crate::site::Rule::{self, Many, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    unary(name).map(Rule::Unary).or_else(|| binary(name)).or_else(|| activation(name))
}

fn unary(name: &str) -> Option<Unary> {
    Some(match name {
        "Abs" => Unary::Abs,
        "Acos" => Unary::Acos,
        "Acosh" => Unary::Acosh,
        "Asin" => Unary::Asin,
        "Asinh" => Unary::Asinh,
        "Atan" => Unary::Atan,
        "Atanh" => Unary::Atanh,
        "BitwiseNot" | "Not" => Unary::Not,
        "Ceil" => Unary::Ceil,
        "Cos" => Unary::Cos,
        "Cosh" => Unary::Cosh,
        "Erf" => Unary::Erf,
        "Exp" => Unary::Exp,
        "Expm1" => Unary::Expm1,
        "Floor" => Unary::Floor,
        "Log" => Unary::Log,
        "Log1p" => Unary::Log1p,
        "Neg" => Unary::Neg,
        "Round" => Unary::RoundEven,
        "Sigmoid" => Unary::Logistic,
        "Sign" => Unary::Sign,
        "Sin" => Unary::Sin,
        "Sinh" => Unary::Sinh,
        "Sqrt" => Unary::Sqrt,
        "Tan" => Unary::Tan,
        "Tanh" => Unary::Tanh,
        _ => return None,
    })
}

fn binary(name: &str) -> Option<Rule> {
    Some(One(match name {
        "Add" => |site| combine(site, Binary::Add),
        "Sub" => |site| combine(site, Binary::Sub),
        "Mul" => |site| combine(site, Binary::Mul),
        "Div" => |site| combine(site, Binary::Div),
        "And" | "BitwiseAnd" => |site| combine(site, Binary::And),
        "Or" | "BitwiseOr" => |site| combine(site, Binary::Or),
        "Xor" | "BitwiseXor" => |site| combine(site, Binary::Xor),
        "Equal" => |site| compare(site, Comparison::Eq),
        "Greater" => |site| compare(site, Comparison::Gt),
        "GreaterOrEqual" => |site| compare(site, Comparison::Ge),
        "Less" => |site| compare(site, Comparison::Lt),
        "LessOrEqual" => |site| compare(site, Comparison::Le),
        "Sum" => |site| combine_all(site, Binary::Add),
        "Max" => |site| combine_all(site, Binary::Max),
        "Min" => |site| combine_all(site, Binary::Min),
        "Mean" => |site| combine_all(site, Binary::Add)?.div(site.operand_ids().len() as f64),
        "Pow" => power,
        "BitShift" => shift,
        "Mod" => |site| match site.attr("fmod").flag()? {
            true => combine(site, Binary::Rem),
            false => site.operand(0)?.modulo(&site.operand(1)?),
        },
        "Where" => |site| site.operand(0)?.select(&site.operand(1)?, site.operand(2)?),
        "Reciprocal" => |site| site.operand(0)?.reciprocal(),
        "IsNaN" => |site| site.operand(0)?.compare(Comparison::Ne, site.operand(0)?),
        "IsInf" => is_infinite,
        "Clip" => clip,
        _ => return None,
    }))
}

fn activation(name: &str) -> Option<Rule> {
    Some(One(match name {
        "Relu" => |site| site.operand(0)?.max(0.0),
        "LeakyRelu" => |site| below_zero(site, |x| x.mul(alpha(site, 0.01)?)),
        "PRelu" => parametric_relu,
        "Elu" => |site| below_zero(site, |x| scaled(x.exp()?.sub(1.0)?, alpha(site, 1.0)?)),
        "Celu" => |site| below_zero(site, |x| x.div(alpha(site, 1.0)?)?.exp()?.sub(1.0)?.mul(alpha(site, 1.0)?)),
        "Selu" => selu,
        "ThresholdedRelu" => |site| {
            let x = site.operand(0)?;
            x.compare(Comparison::Gt, alpha(site, 1.0)?)?.select(&x, 0.0)
        },
        "HardSigmoid" => |site| hard_sigmoid(&site.operand(0)?, alpha(site, 0.2)?, site.attr("beta").number_or(0.5)?),
        "HardSwish" => |site| site.operand(0)?.mul(hard_sigmoid(&site.operand(0)?, 1.0 / 6.0, 0.5)?),
        "Softplus" => |site| softplus(&site.operand(0)?),
        "Softsign" => |site| site.operand(0)?.div(site.operand(0)?.abs()?.add(1.0)?),
        "Mish" => |site| site.operand(0)?.mul(softplus(&site.operand(0)?)?.tanh()?),
        "Gelu" => gelu,
        "GeGLU" => |site| gelu(site)?.mul(site.operand(1)?),
        "Swish" => |site| swish(&site.operand(0)?, alpha(site, 1.0)?),
        "SwiGLU" => |site| swish(&site.operand(0)?, alpha(site, 1.0)?)?.mul(site.operand(1)?),
        "Shrink" => shrink,
        "Dropout" => return Some(Many(dropout)),
        _ => return None,
    }))
}

/// Before operator set 7, `axis` says where the second operand's axes start among those of the first.
fn pair<'t>(site: &Site<'t>) -> Result<(Value<'t>, Value<'t>)> {
    let (a, b) = (site.operand(0)?, site.operand(1)?);
    if !site.attr("axis").is_present() || !site.attr("broadcast").flag()? {
        return Ok((a, b));
    }
    let first = a.axis(site.attr("axis").integer()?)?;
    let b = b.broadcast(a.shape(), &(first..first + b.rank()).collect::<Vec<_>>())?;
    Ok((a, b))
}

fn combine<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    pair(site).and_then(|(a, b)| a.binary(op, b))
}

fn compare<'t>(site: &Site<'t>, comparison: Comparison) -> Result<Value<'t>> {
    pair(site).and_then(|(a, b)| a.compare(comparison, b))
}

fn combine_all<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    site.operands_from(1)?.iter().try_fold(site.operand(0)?, |total, next| total.binary(op, next))
}

fn power<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (base, exponent) = pair(site)?;
    let dtype = if !base.dtype().is_float() && exponent.dtype().is_float() { Dtype::F64 } else { base.dtype() };
    base.convert(dtype)?.pow(exponent.convert(dtype)?)?.convert(base.dtype())
}

fn shift<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    match site.attr("direction").text()? {
        "LEFT" => combine(site, Binary::ShiftLeft),
        "RIGHT" if site.operand(0)?.dtype().is_signed_integer() => combine(site, Binary::ShiftRightArithmetic),
        "RIGHT" => combine(site, Binary::ShiftRightLogical),
        other => Err(unknown_mode("direction", other)),
    }
}

fn is_infinite<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    // Some narrow types have no infinity to compare with.
    let x = widened(&site.operand(0)?)?;
    match (site.attr("detect_negative").integer_or(1)? != 0, site.attr("detect_positive").integer_or(1)? != 0) {
        (true, true) => x.abs()?.compare(Comparison::Eq, f64::INFINITY),
        (true, false) => x.compare(Comparison::Eq, f64::NEG_INFINITY),
        (false, true) => x.compare(Comparison::Eq, f64::INFINITY),
        (false, false) => site.tracer.fill(Dtype::Bool, x.shape(), 0.0),
    }
}

fn clip<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let limits = [(1, "min", Binary::Max), (2, "max", Binary::Min)];
    limits.into_iter().try_fold(site.operand(0)?, |x, (input, name, op)| match site.optional(input)? {
        Some(limit) => x.binary(op, limit.reshape(&[])?),
        None if site.attr(name).is_present() => x.binary(op, site.attr(name).number()?),
        None => Ok(x),
    })
}

/// The attribute is an `f32`, and so is its default.
fn alpha(site: &Site<'_>, default: f32) -> Result<f64> {
    site.attr("alpha").number_or(default.into())
}

/// The first operand, with `negative` of it where it is below zero.
fn below_zero<'t>(site: &Site<'t>, negative: impl FnOnce(&Value<'t>) -> Result<Value<'t>>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    x.compare(Comparison::Lt, 0.0)?.select(&negative(&x)?, &x)
}

fn parametric_relu<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let slope = site.operand(1)?;
    // Before operator set 7, a vector has a slope for each channel.
    below_zero(site, |x| match slope.rank() == 1 && x.rank() > 2 && opset(site) < 7 {
        true => x.mul(slope.broadcast(x.shape(), &[1])?),
        false => x.mul(slope.broadcast_to(x.shape())?),
    })
}

fn selu<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (slope, gamma) = if opset(site) < 6 { (1.6732, 1.0507) } else { (1.673_263_2, 1.050_701_f32) };
    below_zero(site, |x| x.exp()?.sub(1.0)?.mul(alpha(site, slope)?))?.mul(site.attr("gamma").number_or(gamma.into())?)
}

fn hard_sigmoid<'t>(x: &Value<'t>, slope: f64, offset: f64) -> Result<Value<'t>> {
    x.mul(slope)?.add(offset)?.clamp(0.0, 1.0)
}

/// In the form that does not overflow.
fn softplus<'t>(x: &Value<'t>) -> Result<Value<'t>> {
    x.max(0.0)?.add(x.abs()?.neg()?.exp()?.add(1.0)?.log()?)
}

pub(super) fn swish<'t>(x: &Value<'t>, slope: f64) -> Result<Value<'t>> {
    x.mul(scaled(x.clone(), slope)?.unary(Unary::Logistic)?)
}

fn gelu<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    match site.attr("approximate").text_or("none")? {
        mode @ ("none" | "tanh") => site.operand(0)?.gelu(mode == "tanh"),
        other => Err(unknown_mode("approximate", other)),
    }
}

fn shrink<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, bias, limit) =
        (site.operand(0)?, site.attr("bias").number_or(0.0)?, site.attr("lambd").number_or(0.5)?);
    let x = if input.dtype().is_float() { input.clone() } else { input.convert(Dtype::F64)? };
    let above = x.compare(Comparison::Gt, limit)?.select(&x.sub(bias)?, 0.0)?;
    x.compare(Comparison::Lt, -limit)?.select(&x.add(bias)?, above)?.convert(input.dtype())
}

fn dropout<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (x, opset) = (site.operand(0)?, opset(site));
    let is_training = match site.optional(2)? {
        Some(mode) => mode.integer()? != 0,
        None => opset < 7 && !site.attr("is_test").flag()?,
    };
    if is_training && site.optional(1)?.map_or(site.attr("ratio").number_or(0.5), |ratio| ratio.number())? != 0.0 {
        return Err(Error::unsupported("random dropout, as in training,"));
    }
    let kept = site.tracer.fill(if opset < 10 { x.dtype() } else { Dtype::Bool }, x.shape(), 1.0)?;
    Ok(items([x, kept]))
}
