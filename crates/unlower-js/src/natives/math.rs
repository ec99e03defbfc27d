//! `Math`.

use super::unknown_from;
use crate::machine::value::{Knowledge, Value, int32};
use crate::machine::{Flow, Machine};

pub const NAMES: &[&str] = &[
    "abs", "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "clz32", "cos", "cosh", "exp",
    "expm1", "floor", "fround", "hypot", "imul", "log", "log10", "log1p", "log2", "max", "min", "pow", "round", "sign",
    "sin", "sinh", "sqrt", "tan", "tanh", "trunc",
];

pub fn call(machine: &mut Machine, name: &'static str, _: &Value, arguments: &[Value]) -> Flow {
    let known = || arguments.iter().filter_map(Value::number);
    if known().count() < arguments.len() {
        // The smaller of a number and a limit that every adapter has above it.
        let least = known().fold(f64::INFINITY, f64::min);
        let is_above = |it: &Value| {
            it.number().is_some() || matches!(it.knowledge(), Knowledge::AtLeast(bound) if *bound >= least)
        };
        let is_decided = name == "min" && arguments.iter().all(is_above);
        return Ok(if is_decided { least.into() } else { unknown_from(machine, arguments) });
    }
    let [x, y] = super::first(arguments).map(|argument| argument.number().unwrap_or(f64::NAN));
    Ok(Value::Number(match name {
        "max" | "min" if known().any(f64::is_nan) => f64::NAN,
        "max" => known().fold(f64::NEG_INFINITY, f64::max),
        "min" => known().fold(f64::INFINITY, f64::min),
        "hypot" => known().fold(0.0, f64::hypot),
        "abs" => x.abs(),
        "acos" => x.acos(),
        "acosh" => x.acosh(),
        "asin" => x.asin(),
        "asinh" => x.asinh(),
        "atan" => x.atan(),
        "atan2" => x.atan2(y),
        "atanh" => x.atanh(),
        "cbrt" => x.cbrt(),
        "ceil" => x.ceil(),
        "clz32" => int32(x).leading_zeros().into(),
        "cos" => x.cos(),
        "cosh" => x.cosh(),
        "exp" => x.exp(),
        "expm1" => x.exp_m1(),
        "floor" => x.floor(),
        "fround" => (x as f32).into(),
        "imul" => int32(x).wrapping_mul(int32(y)).into(),
        "log" => x.ln(),
        "log10" => x.log10(),
        "log1p" => x.ln_1p(),
        "log2" => x.log2(),
        "pow" => x.powf(y),
        "round" if x - x.floor() >= 0.5 => x.ceil(),
        "round" => x.floor(),
        "sign" if x == 0.0 => x,
        "sign" => x.signum(),
        "sin" => x.sin(),
        "sinh" => x.sinh(),
        "sqrt" => x.sqrt(),
        "tan" => x.tan(),
        "tanh" => x.tanh(),
        _ => x.trunc(),
    }))
}
