//! Elementwise operators and reductions.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Unary, Value};

use super::fixed_point::as_unsigned;
use crate::site::Rule::{self, One};
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "abs" => Rule::Unary(Unary::Abs),
        "bitwise_not" | "logical_not" => Rule::Unary(Unary::Not),
        "ceil" => Rule::Unary(Unary::Ceil),
        "clz" => Rule::Unary(Unary::LeadingZeros),
        "cos" => Rule::Unary(Unary::Cos),
        "erf" => Rule::Unary(Unary::Erf),
        "exp" => Rule::Unary(Unary::Exp),
        "floor" => Rule::Unary(Unary::Floor),
        "log" => Rule::Unary(Unary::Log),
        "rsqrt" => Rule::Unary(Unary::Rsqrt),
        "sigmoid" => Rule::Unary(Unary::Logistic),
        "sin" => Rule::Unary(Unary::Sin),
        "tanh" => Rule::Unary(Unary::Tanh),
        "reciprocal" => One(|site| site.operand(0)?.reciprocal()),
        "add" => Rule::Binary(Binary::Add),
        "sub" => Rule::Binary(Binary::Sub),
        "div" | "int_div" | "intdiv" => Rule::Binary(Binary::Div),
        "pow" => Rule::Binary(Binary::Pow),
        "bitwise_and" | "logical_and" => Rule::Binary(Binary::And),
        "bitwise_or" | "logical_or" => Rule::Binary(Binary::Or),
        "bitwise_xor" | "logical_xor" => Rule::Binary(Binary::Xor),
        "logical_left_shift" => Rule::Binary(Binary::ShiftLeft),
        "logical_right_shift" => Rule::Binary(Binary::ShiftRightLogical),
        "maximum" => One(|site| extreme(site, Binary::Max, &site.operand(0)?, &site.operand(1)?)),
        "minimum" => One(|site| extreme(site, Binary::Min, &site.operand(0)?, &site.operand(1)?)),
        "equal" => One(|site| site.operand(0)?.compare(Comparison::Eq, site.operand(1)?)),
        "greater" => One(|site| site.operand(0)?.compare(Comparison::Gt, site.operand(1)?)),
        "greater_equal" => One(|site| site.operand(0)?.compare(Comparison::Ge, site.operand(1)?)),
        "select" => One(|site| site.operand(0)?.select(&site.operand(1)?, site.operand(2)?)),
        "clamp" => One(clamp),
        "cast" => One(cast),
        "reduce_all" => One(|site| reduce(site, Binary::And)),
        "reduce_any" => One(|site| reduce(site, Binary::Or)),
        "reduce_max" => One(|site| reduce(site, Binary::Max)),
        "reduce_min" => One(|site| reduce(site, Binary::Min)),
        "reduce_prod" | "reduce_product" => One(|site| reduce(site, Binary::Mul)),
        "reduce_sum" => One(|site| reduce(site, Binary::Add)),
        "argmax" => One(|site| arg_reduce(site, Binary::Max)),
        "argmin" => One(|site| arg_reduce(site, Binary::Min)),
        _ => return None,
    })
}

fn ignores_nan(site: &Site<'_>, input: &Value<'_>) -> Result<bool> {
    match site.attr("nan_mode").text_or("PROPAGATE")? {
        "PROPAGATE" => Ok(false),
        "IGNORE" => Ok(input.dtype().is_float()),
        other => Err(Error::unsupported(format!("the NaN mode {other}"))),
    }
}

fn is_number<'t>(value: &Value<'t>) -> Result<Value<'t>> {
    value.compare(Comparison::Eq, value)
}

fn without_nan<'t>(value: &Value<'t>, op: Binary) -> Result<Value<'t>> {
    is_number(value)?.select(value, f64::from_bits(op.identity(value.dtype())))
}

fn extreme<'t>(site: &Site<'t>, op: Binary, a: &Value<'t>, b: &Value<'t>) -> Result<Value<'t>> {
    if ignores_nan(site, a)? {
        is_number(a)?.select(&is_number(b)?.select(&a.binary(op, b)?, a)?, b)
    } else {
        a.binary(op, b)
    }
}

/// `reduction` with `op`, under the op's NaN mode. Where NaN is ignored and there is nothing else, the result is NaN.
pub(super) fn heeding_nan_mode<'t>(
    site: &Site<'t>,
    op: Binary,
    reduction: impl Fn(&Value<'t>, Binary) -> Result<Value<'t>>,
) -> Result<Value<'t>> {
    let input = site.operand(0)?;
    if !ignores_nan(site, &input)? {
        return reduction(&input, op);
    }
    reduction(&is_number(&input)?, Binary::Or)?.select(&reduction(&without_nan(&input, op)?, op)?, f64::NAN)
}

fn reduce<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let axis = site.attr("axis").size()?;
    heeding_nan_mode(
        site,
        op,
        |input, op| if input.rank() == 0 { Ok(input.clone()) } else { input.reduce_keeping(op, &[axis]) },
    )
}

fn arg_reduce<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let input = site.operand(0)?;
    let input = if ignores_nan(site, &input)? { without_nan(&input, op)? } else { input };
    input.arg_reduce(op, site.attr("axis").size()?)?.convert(site.result_dtype()?)
}

fn clamp<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let mut value = site.operand(0)?;
    let dtype = value.dtype();
    for (op, name, float, integer) in
        [(Binary::Max, "min_val", "min_fp", "min_int"), (Binary::Min, "max_val", "max_fp", "max_int")]
    {
        let (least, greatest) = dtype.integer_range();
        let word = match site.attr(name) {
            limit if dtype.is_float() => dtype.word(limit.or(site.attr(float)).number()?),
            limit => i128::from(limit.or(site.attr(integer)).integer()?).clamp(least, greatest) as u64,
        };
        if word != op.identity(dtype) || ignores_nan(site, &value)? {
            value = extreme(site, op, &value, &site.tracer.fill_word(value.ty().clone(), word)?)?;
        }
    }
    Ok(value)
}

fn cast<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let (input, dtype) = (site.operand(0)?, site.result_dtype()?);
    match dtype {
        Dtype::Int { .. } if input.dtype().is_float() => {
            let (least, greatest) = dtype.integer_range();
            input.unary(Unary::RoundEven)?.convert(Dtype::F64)?.clamp(least as f64, greatest as f64)?.convert(dtype)
        }
        _ if site.attr("input_unsigned").flag()? => as_unsigned(&input)?.convert(dtype),
        _ => input.convert(dtype),
    }
}
