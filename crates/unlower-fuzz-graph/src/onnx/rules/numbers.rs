//! Overflow, NaN, infinity and division.

use unlower_fuzz_core::{Array, Dtype};
use unlower_tensor::Tensor;

use super::super::evaluate::unchecked;
use super::super::families::kind;
use super::super::roles::{is_structural, moves_elements};
use super::{Case, Verdict, require};
use crate::Attribute;

pub(super) fn check(case: &Case<'_>) -> Verdict {
    require(!case.tensors.iter().any(has_undefined), "an element is undefined")?;
    special_values(case)?;
    overflow(case)?;
    let numbers = |index| case.operand(index).into_iter().flat_map(Array::numbers);
    let dtype = case.result.dtype();
    match case.op() {
        "Div" | "Mod" if !dtype.is_float() => {
            require(numbers(1).all(|divisor| divisor != 0.0), "it divides by zero")?;
            let overflows =
                numbers(1).any(|each| each == -1.0) && numbers(0).any(|each| each == dtype.integer_range().0 as f64);
            require(!overflows, "its quotient overflows")
        }
        "Mod" => require(case.is_set("fmod") || case.version >= 28, "floats need `fmod`"),
        "Pow" if !dtype.is_float() => require(numbers(1).all(|power| power >= 0.0), "an integer has no negative power"),
        "BitShift" => require(numbers(1).all(|by| (0.0..dtype.width().into()).contains(&by)), "it shifts too far"),
        "Cast" | "CastLike" if matches!(dtype, Dtype::Int { width: ..8, .. }) => {
            require(numbers(0).eq(case.result.numbers()), "how it narrows to under eight bits is left open")
        }
        "Clip" if case.version < 13 => {
            let limit = |index, name| match case.node.attributes.get(name) {
                Some(&Attribute::Float(limit)) => Some(limit.into()),
                _ => numbers(index).next(),
            };
            require(limit(1, "min").zip(limit(2, "max")).is_none_or(|(low, high)| low <= high), "its limits cross")
        }
        "Dropout" => require(numbers(1).all(|ratio| (0.0..1.0).contains(&ratio)), "its ratio is out of range"),
        "QuantizeLinear" => require(numbers(1).all(|scale| scale != 0.0), "it divides by zero"),
        "DequantizeLinear" if case.operand(0).is_some_and(|x| x.dtype().is_float() || x.dtype() == Dtype::I32) => {
            require(numbers(2).all(|zero| zero == 0.0), "this type has no zero point")
        }
        "DynamicQuantizeLinear" => require(numbers(0).any(|each| each != 0.0), "its range is empty"),
        "Range" if dtype.is_float() => {
            let [start, limit, step] = [0, 1, 2].map(|index| numbers(index).sum::<f64>());
            let count = (limit - start) / step;
            require(count.fract() == 0.0 || (count - count.round()).abs() > 1e-2, "its length depends on rounding")
        }
        _ => Ok(()),
    }
}

/// The evaluator gives such an element an infinite bound, and a float one the value zero.
fn has_undefined(tensor: &Tensor) -> bool {
    let is_float = tensor.ty().dtype.is_float();
    (0..tensor.ty().count())
        .any(|index| tensor.bound(index).is_infinite() && (!is_float || tensor.number(index) == 0.0))
}

/// The specification seldom says what NaN and infinity do, so they are kept to where IEEE 754 leaves no choice.
fn special_values(case: &Case<'_>) -> Verdict {
    let op = case.op();
    let is_arithmetic = matches!(op, "Add" | "Sub" | "Mul" | "Div" | "Neg" | "Abs" | "Sqrt" | "Reciprocal" | "Sum");
    let is_test = matches!(op, "IsNaN" | "IsInf" | "Equal" | "Less" | "LessOrEqual" | "Greater" | "GreaterOrEqual");
    if is_arithmetic || is_test || moves_elements(op) || matches!(op, "Cast" | "CastLike") {
        return Ok(());
    }
    let has_domain = matches!(op, "Log" | "Log1p" | "Asin" | "Acos" | "Acosh" | "Atanh" | "Pow");
    require(has_domain || !case.tensors.iter().flat_map(Tensor::numbers).any(f64::is_nan), "it gives NaN")?;
    let orders = op.ends_with("MaxPool")
        || matches!(op, "Max" | "Min" | "Relu" | "ReduceMax" | "ReduceMin" | "ArgMax" | "ArgMin" | "TopK");
    let saturates = matches!(op, "Exp" | "Sigmoid" | "Tanh" | "Softmax" | "ReduceLogSumExp");
    let mut has_infinity = false;
    for (index, operand) in case.operands.iter().enumerate() {
        let floats = operand.iter().filter(|array| array.dtype().is_float()).flat_map(|array| array.numbers());
        for number in floats.filter(|number| !number.is_finite()) {
            has_infinity = true;
            require(!number.is_nan(), "what it makes of NaN is left open")?;
            let is_limit =
                op == "Clip" && index > 0 || op == "Attention" && index == 3 || op.ends_with(".Attention") && index > 2;
            require(orders || saturates || is_limit, "what it makes of infinity is left open")?;
        }
    }
    // A fused op may or may not overflow on the way, and a pool's window may hold only padding.
    let may_overflow = has_infinity || op.starts_with("Reduce") || matches!(kind(op), "unary" | "binary");
    require(may_overflow || case.tensors.iter().flat_map(Tensor::numbers).all(f64::is_finite), "it gives infinity")
}

/// Whether integers wrap, saturate or round is left open, so the result must be that of the real numbers.
fn overflow(case: &Case<'_>) -> Verdict {
    let (op, dtype) = (case.op(), case.result.dtype());
    let grows_slowly = matches!(op, "Add" | "Sub" | "Mul" | "Neg" | "Abs" | "PRelu" | "CumSum" | "ReduceSum");
    let is_product = matches!(op, "MatMul" | "Gemm" | "Einsum" | "Pow" | "CumProd");
    let is_reduction = op.starts_with("Reduce") && !matches!(op, "ReduceMax" | "ReduceMin");
    let combines = op.starts_with("Scatter") && matches!(case.node.text_attribute("reduction"), Some("add" | "mul"));
    if !matches!(dtype, Dtype::Int { .. })
        || !(grows_slowly || is_product || is_reduction || combines || op == "Shrink")
    {
        return Ok(());
    }
    let are_small = || case.operands.iter().flatten().flat_map(|array| array.numbers()).all(|each| each.abs() < 1024.0);
    if grows_slowly && dtype.is_signed_integer() && dtype.width() >= 32 && are_small() {
        return Ok(());
    }
    let real = |(index, operand): (usize, &Option<&Array>)| {
        operand.map(|array| if is_structural(case.node, index) { array.clone() } else { array.cast(Dtype::F64) })
    };
    let reals: Vec<Option<Array>> = case.operands.iter().enumerate().map(real).collect();
    let exact = unchecked(case.version, case.node, &reals.iter().map(Option::as_ref).collect::<Vec<_>>());
    let agrees = |exact: &Tensor| {
        let mut pairs = exact.numbers().zip(case.result.numbers()).enumerate();
        pairs.all(|(index, (real, integer))| {
            (real - integer).abs() <= exact.bound(index).min(1e-9 * real.abs()) + 1e-12 * integer.abs()
        })
    };
    require(exact.is_ok_and(|exact| agrees(&exact[0])), "an integer overflows, or is rounded")
}
