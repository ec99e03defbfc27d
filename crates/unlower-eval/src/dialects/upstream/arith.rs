//! The `arith` and `index` dialects. Their integers have no sign: each op says how it reads them.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Unary, Value, ensure};

use crate::item::{Item, items};
use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(op: &str) -> Option<Rule> {
    Some(match op {
        "constant" => Rule::One(|site| site.constant(site.attr("value"))),
        "addf" => Rule::One(|site| rounded(site, Binary::Add)),
        "subf" => Rule::One(|site| rounded(site, Binary::Sub)),
        "mulf" => Rule::One(|site| rounded(site, Binary::Mul)),
        "divf" => Rule::One(|site| rounded(site, Binary::Div)),
        "remf" => Rule::Binary(Binary::Rem),
        "negf" => Rule::Unary(Unary::Neg),
        "maximumf" | "maxf" => Rule::Binary(Binary::Max),
        "minimumf" | "minf" => Rule::Binary(Binary::Min),
        "maxnumf" => Rule::One(|site| ignoring_nan(site, Binary::Max)),
        "minnumf" => Rule::One(|site| ignoring_nan(site, Binary::Min)),
        "andi" => Rule::Binary(Binary::And),
        "ori" => Rule::Binary(Binary::Or),
        "xori" => Rule::Binary(Binary::Xor),
        "muli" => Rule::Binary(Binary::Mul),
        "shli" => Rule::Binary(Binary::ShiftLeft),
        "shrsi" => Rule::Binary(Binary::ShiftRightArithmetic),
        "shrui" => Rule::Binary(Binary::ShiftRightLogical),
        "addi" => Rule::One(|site| on_integers(site, true, |a, b| a.add(b))),
        "subi" => Rule::One(|site| on_integers(site, true, |a, b| a.sub(b))),
        "divsi" => Rule::One(|site| on_integers(site, true, |a, b| a.div(b))),
        "divui" => Rule::One(|site| on_integers(site, false, |a, b| a.div(b))),
        "remsi" => Rule::One(|site| on_integers(site, true, |a, b| a.binary(Binary::Rem, b))),
        "remui" => Rule::One(|site| on_integers(site, false, |a, b| a.binary(Binary::Rem, b))),
        "maxsi" => Rule::One(|site| on_integers(site, true, |a, b| a.max(b))),
        "maxui" => Rule::One(|site| on_integers(site, false, |a, b| a.max(b))),
        "minsi" => Rule::One(|site| on_integers(site, true, |a, b| a.min(b))),
        "minui" => Rule::One(|site| on_integers(site, false, |a, b| a.min(b))),
        "floordivsi" => Rule::One(|site| on_integers(site, true, |a, b| a.floor_div(b))),
        "ceildivsi" => Rule::One(|site| on_integers(site, true, ceil_div)),
        "ceildivui" => Rule::One(|site| on_integers(site, false, ceil_div)),
        "addui_extended" => Rule::Many(add_with_carry),
        "mulsi_extended" => Rule::Many(|site| wide_product(site, true)),
        "mului_extended" => Rule::Many(|site| wide_product(site, false)),
        "cmpi" => Rule::One(|site| compare_integers(site, site.attr("predicate").size()?)),
        "cmpf" => Rule::One(compare_floats),
        "select" => Rule::Many(select),
        "extf" | "truncf" | "convertf" => Rule::One(|site| {
            check_rounding(site)?;
            site.operand(0)?.convert(site.result_dtype()?)
        }),
        "extsi" | "trunci" | "index_cast" | "sitofp" => Rule::One(|site| cast(site, true)),
        "extui" | "index_castui" | "uitofp" => Rule::One(|site| cast(site, false)),
        "fptosi" => Rule::One(|site| float_to_integer(site, true)),
        "fptoui" => Rule::One(|site| float_to_integer(site, false)),
        "bitcast" => Rule::One(|site| site.operand(0)?.bitcast(site.result_dtype()?)),
        _ => return None,
    })
}

const INTEGER_PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

pub(super) fn index_rule(op: &str) -> Option<Rule> {
    match op {
        "constant" | "bool.constant" => rule("constant"),
        "casts" => rule("index_cast"),
        "castu" => rule("index_castui"),
        "sizeof" => Some(Rule::One(|site| site.tracer.integer(Dtype::I64, 64))),
        "cmp" => Some(Rule::One(|site| {
            let name = site.attr("pred").text()?;
            compare_integers(site, INTEGER_PREDICATES.iter().take_while(|&&known| known != name).count())
        })),
        _ => rule(&format!("{op}i")),
    }
}

fn check_rounding(site: &Site<'_>) -> Result<()> {
    match site.attr("roundingmode").integer_or(0)? {
        0 => Ok(()),
        _ => Err(Error::unsupported("rounding other than to the nearest even")),
    }
}

fn rounded<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    check_rounding(site)?;
    site.operand(0)?.binary(op, site.operand(1)?)
}

/// A recording describes what happens to numbers, so there it is false.
pub(super) fn has_nan(value: &Value<'_>) -> bool {
    value.dtype().is_float() && value.tensor().is_some_and(|tensor| tensor.numbers().any(f64::is_nan))
}

pub(super) fn is_nan<'t>(value: &Value<'t>) -> Result<Value<'t>> {
    value.compare(Comparison::Ne, value)
}

fn ignoring_nan<'t>(site: &Site<'t>, op: Binary) -> Result<Value<'t>> {
    let [a, b] = site.operands()?;
    let extreme = a.binary(op, &b)?;
    if has_nan(&extreme) { is_nan(&a)?.select(&b, is_nan(&b)?.select(&a, extreme)?) } else { Ok(extreme) }
}

fn with_sign(dtype: Dtype, is_signed: bool) -> Dtype {
    match dtype {
        Dtype::Bool | Dtype::Int { .. } => Dtype::Int { width: dtype.width() as u8, is_signed },
        other => other,
    }
}

fn read_as<'t>(value: &Value<'t>, is_signed: bool) -> Result<Value<'t>> {
    value.convert(with_sign(value.dtype(), is_signed))
}

fn on_integers<'t>(
    site: &Site<'t>,
    is_signed: bool,
    compute: impl FnOnce(&Value<'t>, &Value<'t>) -> Result<Value<'t>>,
) -> Result<Value<'t>> {
    let (a, b) = (site.operand(0)?, site.operand(1)?);
    compute(&read_as(&a, is_signed)?, &read_as(&b, is_signed)?)?.convert(a.dtype())
}

pub(super) fn ceil_div<'t>(a: &Value<'t>, b: &Value<'t>) -> Result<Value<'t>> {
    let is_inexact = a.binary(Binary::Rem, b)?.compare(Comparison::Ne, 0.0)?;
    a.floor_div(b)?.add(is_inexact.convert(a.dtype())?)
}

fn add_with_carry<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let [a, b] = site.operands()?;
    let (unsigned, sum) = (read_as(&a, false)?, on_integers(site, false, |a, b| a.add(b))?);
    ensure(a.ty() == b.ty(), "its operands differ in type")?;
    let carry = read_as(&sum, false)?.compare(Comparison::Lt, unsigned)?;
    Ok(items([sum, carry]))
}

fn wide_product<'t>(site: &Site<'t>, is_signed: bool) -> Result<Vec<Item<'t>>> {
    let [a, b] = site.operands()?;
    let dtype = a.dtype();
    if dtype.width() > 32 {
        return Err(Error::unsupported("a product of more than 64 bits"));
    }
    let widened = |value| read_as(value, is_signed)?.convert(Dtype::I64);
    let high = widened(&a)?.mul(widened(&b)?)?.binary(Binary::ShiftRightLogical, f64::from(dtype.width()))?;
    Ok(items([a.mul(b)?, narrowed(&high, dtype)?]))
}

/// Keeps the low bit for an `i1`, where a conversion would test for zero.
fn narrowed<'t>(value: &Value<'t>, dtype: Dtype) -> Result<Value<'t>> {
    if dtype == Dtype::Bool { value.convert(Dtype::unsigned(1))?.convert(dtype) } else { value.convert(dtype) }
}

fn cast<'t>(site: &Site<'t>, is_signed: bool) -> Result<Value<'t>> {
    let value = site.operand(0)?;
    let is_plain = value.dtype() == Dtype::Bool && !is_signed;
    narrowed(&if is_plain { value } else { read_as(&value, is_signed)? }, site.result_dtype()?)
}

fn float_to_integer<'t>(site: &Site<'t>, is_signed: bool) -> Result<Value<'t>> {
    let dtype = site.result_dtype()?;
    site.operand(0)?.convert(with_sign(dtype, is_signed))?.convert(dtype)
}

fn compare_integers<'t>(site: &Site<'t>, predicate: usize) -> Result<Value<'t>> {
    let [a, b] = site.operands()?;
    let comparison = match predicate {
        0 => return a.compare(Comparison::Eq, b),
        1 => return a.compare(Comparison::Ne, b),
        2 | 6 => Comparison::Lt,
        3 | 7 => Comparison::Le,
        4 | 8 => Comparison::Gt,
        5 | 9 => Comparison::Ge,
        _ => return Err(Error::unsupported("this predicate")),
    };
    read_as(&a, predicate < 6)?.compare(comparison, read_as(&b, predicate < 6)?)
}

fn compare_floats<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    let [a, b] = site.operands()?;
    let either_is_nan = || is_nan(&a)?.or(is_nan(&b)?);
    // From 8 on, the predicates are true of NaN.
    let unordered = |comparison| {
        let holds = a.compare(comparison, &b)?;
        if site.tracer.is_recording() { Ok(holds) } else { holds.or(either_is_nan()?) }
    };
    match site.attr("predicate").integer()? {
        0 => a.compare(Comparison::Eq, &b)?.filled(0.0),
        1 => a.compare(Comparison::Eq, &b),
        2 => a.compare(Comparison::Gt, &b),
        3 => a.compare(Comparison::Ge, &b),
        4 => a.compare(Comparison::Lt, &b),
        5 => a.compare(Comparison::Le, &b),
        6 => a.compare(Comparison::Lt, &b)?.or(a.compare(Comparison::Gt, &b)?),
        7 => either_is_nan()?.not(),
        8 => unordered(Comparison::Eq),
        9 => unordered(Comparison::Gt),
        10 => unordered(Comparison::Ge),
        11 => unordered(Comparison::Lt),
        12 => unordered(Comparison::Le),
        13 => a.compare(Comparison::Ne, &b),
        14 => either_is_nan(),
        15 => a.compare(Comparison::Eq, &b)?.filled(1.0),
        _ => Err(Error::unsupported("this predicate")),
    }
}

fn select<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let condition = site.operand(0)?;
    Ok(vec![match site.item(1)? {
        Item::Tensor(if_true) => condition.select(&if_true, site.operand(2)?)?.into(),
        _ => site.item(if condition.integer()? != 0 { 1 } else { 2 })?,
    }])
}
