//! The `math` dialect.

use std::f64::consts::{LOG2_E, LOG10_E};

use unlower_tensor::{Binary, Comparison, Result, Unary, Value};

use super::arith::is_nan;
use crate::item::items;
use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(match op {
        "powf" | "ipowi" => Rule::Binary(Binary::Pow),
        "atan2" => Rule::Binary(Binary::Atan2),
        "fpowi" => Rule::One(integer_power),
        "exp2" => Rule::One(|site| site.operand(0).and_then(|x| x.filled(2.0)?.pow(x))),
        "log2" => Rule::One(|site| site.operand(0)?.log()?.mul(LOG2_E)),
        "log10" => Rule::One(|site| site.operand(0)?.log()?.mul(LOG10_E)),
        "fma" => Rule::One(|site| site.operands().and_then(|[a, b, c]| a.mul(b)?.add(c))),
        "clampf" => Rule::One(|site| site.operands().and_then(|[x, low, high]| x.min(high)?.max(low))),
        "trunc" => Rule::One(|site| site.operand(0)?.trunc()),
        "copysign" => Rule::One(|site| {
            let [size, sign] = site.operands()?;
            // The reciprocal tells the two zeros apart.
            let is_negative =
                sign.compare(Comparison::Lt, 0.0)?.or(sign.reciprocal()?.compare(Comparison::Lt, 0.0)?)?;
            is_negative.select(&size.abs()?.neg()?, size.abs()?)
        }),
        "cttz" => Rule::One(|site| site.operand(0).and_then(|x| x.not()?.and(x.sub(1.0)?)?.unary(Unary::PopCount))),
        "isnan" => Rule::One(|site| is_nan(&site.operand(0)?)),
        "isinf" => Rule::One(|site| site.operand(0)?.abs()?.compare(Comparison::Eq, f64::INFINITY)),
        "isfinite" => Rule::One(|site| site.operand(0)?.abs()?.compare(Comparison::Lt, f64::INFINITY)),
        "sincos" => {
            Rule::Many(|site| site.operand(0).and_then(|x| Ok(items([x.unary(Unary::Sin)?, x.unary(Unary::Cos)?]))))
        }
        _ => Rule::Unary(function(op)?),
    })
}

fn integer_power<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [base, exponent] = site.operands()?;
    base.pow(exponent.convert(base.dtype())?)
}

fn function(op: &str) -> Option<Unary> {
    Some(match op {
        "absf" | "absi" => Unary::Abs,
        "ctpop" => Unary::PopCount,
        "ctlz" => Unary::LeadingZeros,
        "floor" => Unary::Floor,
        "ceil" => Unary::Ceil,
        "round" => Unary::RoundAway,
        "roundeven" => Unary::RoundEven,
        "sqrt" => Unary::Sqrt,
        "rsqrt" => Unary::Rsqrt,
        "cbrt" => Unary::Cbrt,
        "exp" => Unary::Exp,
        "expm1" => Unary::Expm1,
        "log" => Unary::Log,
        "log1p" => Unary::Log1p,
        "sin" => Unary::Sin,
        "cos" => Unary::Cos,
        "tan" => Unary::Tan,
        "asin" => Unary::Asin,
        "acos" => Unary::Acos,
        "atan" => Unary::Atan,
        "sinh" => Unary::Sinh,
        "cosh" => Unary::Cosh,
        "tanh" => Unary::Tanh,
        "asinh" => Unary::Asinh,
        "acosh" => Unary::Acosh,
        "atanh" => Unary::Atanh,
        "erf" => Unary::Erf,
        "erfc" => Unary::Erfc,
        _ => return None,
    })
}
