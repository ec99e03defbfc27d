//! Elementwise arithmetic, on tensors and on Python's numbers.

use std::f64::consts::{LN_2, LN_10, PI};

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Unary, Value};

use super::arguments::{Arguments, number};
use super::promotion::{arithmetic, promoted, real, scaled, wide, widened};
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    let name = match name.split_once('.') {
        Some((name, "int" | "float" | "bool" | "int_float" | "float_int")) => name,
        _ => name,
    };
    function(name).or_else(|| operator(name)).or_else(|| predicate(name))
}

fn function(name: &str) -> Option<Rule> {
    Some(match name {
        "abs" | "absolute" => One(|site| site.operand(0)?.abs()),
        "neg" | "negative" => One(|site| site.operand(0)?.neg()),
        "sign" | "sgn" => One(|site| {
            let x = site.operand(0)?;
            // The sign of NaN is 0.
            x.compare(Comparison::Eq, &x)?.select(&x.unary(Unary::Sign)?, 0.0)
        }),
        "bitwise_not" => One(|site| site.operand(0)?.not()),
        "floor" => One(|site| whole(site, Unary::Floor)),
        "ceil" => One(|site| whole(site, Unary::Ceil)),
        "round" => One(|site| whole(site, Unary::RoundEven)),
        "trunc" | "fix" => One(|site| site.operand(0)?.trunc()),
        "frac" => One(|site| site.operand(0)?.sub(site.operand(0)?.trunc()?)),
        "square" => One(|site| {
            let x = site.operand(0)?.convert(arithmetic(site, &[0])?)?;
            x.mul(&x)
        }),
        "reciprocal" => One(|site| float(site)?.reciprocal()),
        "sqrt" => One(|site| float(site)?.sqrt()),
        "rsqrt" => One(|site| float(site)?.rsqrt()),
        "exp" => One(|site| float(site)?.exp()),
        "exp2" => One(|site| float(site)?.filled(2.0)?.pow(float(site)?)),
        "expm1" | "special_expm1" => One(|site| float(site)?.unary(Unary::Expm1)),
        "log" => One(|site| float(site)?.log()),
        "log2" => One(|site| times(&float(site)?.log()?, 1.0 / LN_2)),
        "log10" => One(|site| times(&float(site)?.log()?, 1.0 / LN_10)),
        "log1p" => One(|site| float(site)?.unary(Unary::Log1p)),
        "sigmoid" => One(|site| float(site)?.unary(Unary::Logistic)),
        "sin" => One(|site| float(site)?.unary(Unary::Sin)),
        "cos" => One(|site| float(site)?.unary(Unary::Cos)),
        "tan" => One(|site| float(site)?.unary(Unary::Tan)),
        "asin" => One(|site| float(site)?.unary(Unary::Asin)),
        "acos" => One(|site| float(site)?.unary(Unary::Acos)),
        "atan" => One(|site| float(site)?.unary(Unary::Atan)),
        "sinh" => One(|site| float(site)?.unary(Unary::Sinh)),
        "cosh" => One(|site| float(site)?.unary(Unary::Cosh)),
        "tanh" => One(|site| float(site)?.tanh()),
        "asinh" => One(|site| float(site)?.unary(Unary::Asinh)),
        "acosh" => One(|site| float(site)?.unary(Unary::Acosh)),
        "atanh" => One(|site| float(site)?.unary(Unary::Atanh)),
        "erf" => One(|site| float(site)?.unary(Unary::Erf)),
        "erfc" => One(|site| float(site)?.unary(Unary::Erfc)),
        "deg2rad" => One(|site| times(&float(site)?, PI / 180.0)),
        "rad2deg" => One(|site| times(&float(site)?, 180.0 / PI)),
        "nan_to_num" => One(nan_to_num),
        _ => return None,
    })
}

fn operator(name: &str) -> Option<Rule> {
    Some(match name {
        "add" => One(|site| pair(site).and_then(|[a, b]| a.add(scaled(b, site.optional(2)?)?))),
        "sub" => One(|site| pair(site).and_then(|[a, b]| a.sub(scaled(b, site.optional(2)?)?))),
        "rsub" => One(|site| pair(site).and_then(|[a, b]| b.sub(scaled(a, site.optional(2)?)?))),
        "mul" => One(|site| match site.operand(1)? {
            factor if factor.rank() == 0 => scaled(site.operand(0)?.convert(arithmetic(site, &[0, 1])?)?, Some(factor)),
            _ => binary(site, Binary::Mul),
        }),
        "div" | "true_divide" => One(divide),
        "div.Tensor_mode" | "div.Scalar_mode" => One(|site| match site.string_or(2, "")? {
            "" => divide(site),
            "floor" => pair(site).and_then(|[a, b]| a.floor_div(&b)),
            "trunc" => binary(site, Binary::Div)?.trunc(),
            other => Err(Error::unsupported(format!("the rounding mode {other}"))),
        }),
        "floor_divide" | "floordiv" => One(|site| pair(site).and_then(|[a, b]| a.floor_div(&b))),
        "remainder" => One(|site| pair(site).and_then(|[a, b]| a.modulo(&b))),
        "fmod" => One(|site| binary(site, Binary::Rem)),
        "pow" => One(power),
        "atan2" => One(|site| converted(site, real(site, &[0, 1])?).and_then(|[a, b]| a.binary(Binary::Atan2, b))),
        "maximum" | "max.other" | "clamp_min" => One(|site| binary(site, Binary::Max)),
        "minimum" | "min.other" | "clamp_max" => One(|site| binary(site, Binary::Min)),
        "bitwise_and" | "__and__" => One(|site| binary(site, Binary::And)),
        "bitwise_or" | "__or__" => One(|site| binary(site, Binary::Or)),
        "bitwise_xor" | "__xor__" => One(|site| binary(site, Binary::Xor)),
        "bitwise_left_shift" | "__lshift__" => One(|site| binary(site, Binary::ShiftLeft)),
        "bitwise_right_shift" | "__rshift__" => One(|site| match arithmetic(site, &[0, 1])?.is_signed_integer() {
            true => binary(site, Binary::ShiftRightArithmetic),
            false => binary(site, Binary::ShiftRightLogical),
        }),
        "clamp" | "clip" => One(clamp),
        "addcmul" => One(|site| triple(site).and_then(|[a, b, c]| a.add(scaled(b, site.optional(3)?)?.mul(c)?))),
        "addcdiv" => One(|site| triple(site).and_then(|[a, b, c]| a.add(scaled(b, site.optional(3)?)?.div(c)?))),
        "lerp" => One(|site| triple(site).and_then(|[start, end, weight]| end.sub(&start)?.mul(weight)?.add(&start))),
        "where" => One(|site| {
            let dtype = arithmetic(site, &[1, 2])?;
            truth(site, 0)?.select(&site.operand(1)?.convert(dtype)?, site.operand(2)?.convert(dtype)?)
        }),
        "masked_fill" => One(|site| {
            let input = site.operand(0)?;
            truth(site, 1)?.select(&site.operand(2)?.convert(input.dtype())?, &input)
        }),
        _ => return None,
    })
}

fn predicate(name: &str) -> Option<Rule> {
    Some(match name {
        "eq" => One(|site| compare(site, Comparison::Eq)),
        "ne" => One(|site| compare(site, Comparison::Ne)),
        "lt" => One(|site| compare(site, Comparison::Lt)),
        "le" => One(|site| compare(site, Comparison::Le)),
        "gt" => One(|site| compare(site, Comparison::Gt)),
        "ge" => One(|site| compare(site, Comparison::Ge)),
        "logical_not" | "__not__" => One(|site| truth(site, 0)?.not()),
        "logical_and" => One(|site| truth(site, 0)?.and(truth(site, 1)?)),
        "logical_or" => One(|site| truth(site, 0)?.or(truth(site, 1)?)),
        "logical_xor" => One(|site| truth(site, 0)?.binary(Binary::Xor, truth(site, 1)?)),
        "isnan" => One(|site| site.operand(0).and_then(|x| x.compare(Comparison::Ne, &x))),
        "isinf" => One(|site| as_float(site)?.abs()?.compare(Comparison::Eq, f64::INFINITY)),
        "isposinf" => One(|site| as_float(site)?.compare(Comparison::Eq, f64::INFINITY)),
        "isneginf" => One(|site| as_float(site)?.compare(Comparison::Eq, f64::NEG_INFINITY)),
        "isfinite" => One(|site| as_float(site)?.abs()?.compare(Comparison::Lt, f64::INFINITY)),
        _ => return None,
    })
}

fn float<'t>(site: &Site<'t>) -> Result<Value<'t>> {
    site.operand(0)?.convert(real(site, &[0])?)
}

/// In a type that has infinities.
fn as_float<'t>(site: &Site<'t>) -> Result<Value<'t>> {
    site.operand(0).and_then(|x| if x.dtype().is_float() { widened(&x) } else { x.convert(Dtype::F32) })
}

fn truth<'t>(site: &Site<'t>, index: usize) -> Result<Value<'t>> {
    site.operand(index)?.convert(Dtype::Bool)
}

fn times<'t>(value: &Value<'t>, factor: f64) -> Result<Value<'t>> {
    widened(value)?.mul(factor)?.convert(value.dtype())
}

/// Of a Python float, the result may be an `int`.
fn whole<'t>(site: &Site<'t>, rounding: Unary) -> Result<Value<'t>> {
    site.operand(0)?.unary(rounding)?.convert(arithmetic(site, &[0])?)
}

fn converted<'t>(site: &Site<'t>, dtype: Dtype) -> Result<[Value<'t>; 2]> {
    Ok([site.operand(0)?.convert(dtype)?, site.operand(1)?.convert(dtype)?])
}

fn pair<'t>(site: &Site<'t>) -> Result<[Value<'t>; 2]> {
    converted(site, arithmetic(site, &[0, 1])?)
}

fn triple<'t>(site: &Site<'t>) -> Result<[Value<'t>; 3]> {
    let dtype = arithmetic(site, &[0, 1, 2])?;
    let [a, b] = converted(site, dtype)?;
    Ok([a, b, site.operand(2)?.convert(dtype)?])
}

fn binary<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    pair(site).and_then(|[a, b]| a.binary(op, b))
}

fn compare<'t>(site: &Site<'t>, comparison: Comparison) -> Result<Value<'t>> {
    converted(site, promoted(site, &[0, 1])?).and_then(|[a, b]| a.compare(comparison, b))
}

fn divide<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    // The simplifier declares an integer result where it wants the quotient truncated.
    let dtype = site.declared_dtype().map_or_else(|| real(site, &[0, 1]), Ok)?;
    let [a, b] = converted(site, if site.operand(1)?.rank() == 0 { wide(dtype) } else { dtype })?;
    a.div(b)?.convert(dtype)
}

fn power<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [base, exponent] = pair(site)?;
    // These are torch's own special cases, which differ from `pow` at infinity.
    match site.is_number(1).then(|| number(&exponent).ok()).flatten() {
        Some(2.0) => base.mul(&base),
        Some(3.0) => base.mul(&base)?.mul(&base),
        Some(0.5) => base.sqrt(),
        Some(-0.5) => base.rsqrt(),
        _ => base.pow(exponent),
    }
}

pub(super) fn clamp<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let dtype = arithmetic(site, &[0, 1, 2])?;
    [(1, Binary::Max), (2, Binary::Min)].into_iter().try_fold(site.operand(0)?.convert(dtype)?, |value, (index, op)| {
        site.optional(index)?.map_or(Ok(value.clone()), |limit| value.binary(op, limit.convert(dtype)?))
    })
}

fn nan_to_num<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let x = site.operand(0)?;
    let Dtype::Float(kind) = x.dtype() else { return Ok(x) };
    if x.dtype().width() < 16 {
        return Err(Error::unsupported("replacing the infinities of so narrow a float"));
    }
    let largest = kind.to_f64(kind.round(f64::INFINITY).saturating_sub(1));
    let value = x.compare(Comparison::Eq, &x)?.select(&x, site.float_or(1, 0.0)?)?;
    let value = x.compare(Comparison::Ne, f64::INFINITY)?.select(&value, site.float_or(2, largest)?)?;
    x.compare(Comparison::Ne, f64::NEG_INFINITY)?.select(&value, site.float_or(3, -largest)?)
}
