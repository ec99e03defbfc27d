//! Elementwise ops.

use std::f64::consts::LOG2_E;
use std::rc::Rc;

use unlower_ir::FloatKind;
use unlower_tensor::{Binary, Class, Comparison, Dtype, Error, Result, Unary, Value, ensure};

use super::layout::reinterpret;
use super::quantized::{real, real_dtype, stored};
use super::sort::compare_totally;
use crate::site::Rule;
use crate::walk::Site;

/// `Rule::Unary` and `Rule::Binary` would compute with the stored form of a quantised number.
macro_rules! operators {
    ($($unary_name:literal => $unary:ident),*; $($binary_name:literal => $binary:ident),*) => {
        fn operator_rule(op: &str) -> Option<Rule> {
            Some(Rule::One(match op {
                $($unary_name => |site| unary(site, Unary::$unary),)*
                $($binary_name => |site| binary(site, Binary::$binary),)*
                _ => return None,
            }))
        }

        pub(super) fn binary_operator(op: &str) -> Option<Binary> {
            match op {
                $($binary_name => Some(Binary::$binary),)*
                _ => None,
            }
        }
    };
}

operators! {
    "abs" => Abs, "negate" => Neg, "sign" => Sign, "not" => Not, "popcnt" => PopCount,
    "count_leading_zeros" => LeadingZeros, "floor" => Floor, "ceil" => Ceil, "round_nearest_even" => RoundEven,
    "round_nearest_afz" => RoundAway, "sqrt" => Sqrt, "rsqrt" => Rsqrt, "cbrt" => Cbrt, "exponential" => Exp,
    "exponential_minus_one" => Expm1, "log" => Log, "log_plus_one" => Log1p, "logistic" => Logistic, "sine" => Sin,
    "cosine" => Cos, "tan" => Tan, "asin" => Asin, "acos" => Acos, "atan" => Atan, "sinh" => Sinh, "cosh" => Cosh,
    "tanh" => Tanh, "asinh" => Asinh, "acosh" => Acosh, "atanh" => Atanh, "erf" => Erf, "erfc" => Erfc;
    "add" => Add, "subtract" => Sub, "multiply" => Mul, "divide" => Div, "remainder" => Rem, "power" => Pow,
    "maximum" => Max, "minimum" => Min, "atan2" => Atan2, "and" => And, "or" => Or, "xor" => Xor,
    "shift_left" => ShiftLeft, "shift_right_arithmetic" => ShiftRightArithmetic,
    "shift_right_logical" => ShiftRightLogical
}

pub(super) fn rule(op: &str) -> Option<Rule> {
    let op = op.strip_prefix("broadcast_").unwrap_or(op);
    Some(Rule::One(match op {
        "compare" => compare,
        "select" => |site| stored(site, site.operand(0)?.select(&real(site, 1)?, real(site, 2)?)?),
        "clamp" => |site| stored(site, real(site, 1)?.clamp(real(site, 0)?, real(site, 2)?)?),
        "convert" | "uniform_quantize" | "uniform_dequantize" => {
            |site| stored(site, real(site, 0)?.convert(real_dtype(site)?)?)
        }
        "bitcast_convert" => |site| reinterpret(&site.operand(0)?, site.result_dtype()?),
        "reduce_precision" => |site| stored(site, reduce_precision(site)?),
        "square" => |site| stored(site, real(site, 0).and_then(|x| x.mul(&x))?),
        "fma" => |site| site.operand(0)?.mul(site.operand(1)?)?.add(site.operand(2)?),
        "exp2" => |site| stored(site, real(site, 0).and_then(|x| x.filled(2.0)?.pow(x))?),
        "log2" => |site| stored(site, real(site, 0)?.log()?.mul(LOG2_E)?),
        "is_finite" => |site| widened(site)?.abs()?.compare(Comparison::Lt, f64::INFINITY),
        "is_inf" => |site| widened(site)?.abs()?.compare(Comparison::Eq, f64::INFINITY),
        "is_pos_inf" => |site| widened(site)?.compare(Comparison::Eq, f64::INFINITY),
        "is_neg_inf" => |site| widened(site)?.compare(Comparison::Eq, f64::NEG_INFINITY),
        "real" | "conj" => |site| unless_complex(site, site.operand(0)?, Ok),
        "imag" => |site| unless_complex(site, site.operand(0)?, |x| x.filled(0.0)),
        _ => return operator_rule(op),
    }))
}

fn unless_complex<'t>(
    site: &Site<'t>,
    x: Value<'t>,
    map: impl FnOnce(Value<'t>) -> Result<Value<'t>>,
) -> Result<Value<'t>> {
    match x.dtype() {
        Dtype::Other { .. } => site.tracer.opaque(Class::Elementwise, &[&x], x.ty().with_dtype(site.result_dtype()?)),
        _ => map(x),
    }
}

fn unary<'t>(site: &Site<'t>, op: Unary) -> Result<Value<'t>> {
    check_accuracy(site)?;
    stored(site, unless_complex(site, real(site, 0)?, |x| x.unary(op))?)
}

/// The bounds do not cover an op that asks for less accuracy than usual.
fn check_accuracy(site: &Site<'_>) -> Result<()> {
    if site.tracer.is_recording() {
        return Ok(());
    }
    let accuracy = site.attr("result_accuracy");
    match accuracy.field("tolerance").is_present()
        || accuracy.field("mode").text().is_ok_and(|mode| mode == "TOLERANCE")
    {
        true => Err(Error::unsupported("a tolerance of its own")),
        false => Ok(()),
    }
}

fn binary<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let [left, right] = pair(site)?;
    stored(site, left.binary(op, right)?)
}

/// CHLO may say where the axes of the operand of lower rank go.
fn pair<'t>(site: &Site<'t>) -> Result<[Value<'t>; 2]> {
    let (left, right) = (real(site, 0)?, real(site, 1)?);
    if left.rank() == right.rank() || !site.attr("broadcast_dimensions").is_present() {
        return Ok([left, right]);
    }
    let (places, rank) = (site.attr("broadcast_dimensions").sizes()?, left.rank().max(right.rank()));
    ensure(places.is_sorted(), "its broadcast dimensions are out of order")?;
    let added: Vec<usize> = (0..rank).filter(|axis| !places.contains(axis)).collect();
    let raised = |x: Value<'t>| {
        if x.rank() < rank { x.unsqueeze(&added) } else { Ok(x) }
    };
    Ok([raised(left)?, raised(right)?])
}

pub(super) fn direction<'t>(site: &Site<'t>, op: unlower_ir::OpId) -> Result<Comparison> {
    let direction = site.attr_of(op, "comparison_direction").or(site.attr_of(op, "direction"));
    Ok(match direction.text()? {
        "EQ" => Comparison::Eq,
        "NE" => Comparison::Ne,
        "LT" => Comparison::Lt,
        "LE" => Comparison::Le,
        "GT" => Comparison::Gt,
        "GE" => Comparison::Ge,
        _ => return Err(direction.is_not("a comparison")),
    })
}

pub(super) fn is_total_order(site: &Site<'_>, op: unlower_ir::OpId) -> bool {
    let says_total = |name| site.attr_of(op, name).optional(|order| order.text());
    ["compare_type", "type", "order"]
        .into_iter()
        .any(|name| matches!(says_total(name), Ok(Some("TOTALORDER" | "TOTAL"))))
}

fn compare<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let ([left, right], comparison) = (pair(site)?, direction(site, site.op)?);
    match left.dtype().is_float() && is_total_order(site, site.op) {
        true => compare_totally(comparison, &left, &right),
        false => left.compare(comparison, right),
    }
}

/// The operand, in a type that has an infinity to compare it with.
fn widened<'t>(site: &Site<'t>) -> Result<Value<'t>> {
    real(site, 0).and_then(|x| if x.dtype().width() < 16 { x.convert(Dtype::F32) } else { Ok(x) })
}

fn reduce_precision<'t>(site: &Site<'t>) -> Result<Value<'t>> {
    let (x, exponent, mantissa) =
        (real(site, 0)?, site.attr("exponent_bits").size()?, site.attr("mantissa_bits").size()?);
    let Dtype::Float(kind @ (FloatKind::F64 | FloatKind::F32 | FloatKind::F16 | FloatKind::BF16)) = x.dtype() else {
        return Err(Error::unsupported("reducing the precision of this type"));
    };
    ensure(exponent > 0, "it leaves no exponent")?;
    let (own_exponent, own_mantissa) = ((kind.width() - kind.precision()) as usize, kind.precision() as usize - 1);
    match x.tensor() {
        _ if exponent >= own_exponent && mantissa >= own_mantissa => Ok(x),
        _ if (kind, exponent, mantissa) == (FloatKind::F32, 8, 7) => {
            x.convert(Dtype::Float(FloatKind::BF16))?.convert(x.dtype())
        }
        None => site.tracer.opaque(Class::Elementwise, &[&x], Rc::clone(x.ty())),
        Some(tensor) => {
            let dropped = own_mantissa.saturating_sub(mantissa);
            site.tracer.spend(x.count() as u64)?;
            site.tracer.tensor(tensor.map_monotone(|number| {
                let bits = kind.round(number);
                let rounded = match dropped {
                    0 => bits,
                    _ => (bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped,
                };
                let rounded = if number.is_nan() { number } else { kind.to_f64(rounded) };
                if exponent < own_exponent { within_exponent(rounded, exponent) } else { rounded }
            }))
        }
    }
}

/// With no subnormal numbers.
fn within_exponent(number: f64, bits: usize) -> f64 {
    let bias = (1 << (bits - 1)) - 1;
    match number.abs() {
        size if size >= 2f64.powi(bias + 1) => f64::INFINITY.copysign(number),
        size if size < 2f64.powi(1 - bias) => 0f64.copysign(number),
        _ => number,
    }
}
