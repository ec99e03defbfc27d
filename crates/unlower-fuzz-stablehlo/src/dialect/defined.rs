//! Valid nodes whose results the specification leaves to the implementation, or on which sound compilers differ.

use unlower_fuzz_core::{Array, BF16, Dtype};
use unlower_fuzz_graph::{Graph, Node, Origin};
use unlower_tensor::Tensor;

use super::indexing::{Placement, placements};
use super::infer::infer;
use super::ops::among;
use super::region::Region;
use super::run_alone;
use super::types::{Fields, Type};

/// The neutral element of a reduction by `name`.
pub fn identity(name: &str, dtype: Dtype) -> Option<Array> {
    Some(match name {
        "add" | "or" | "xor" => Array::scalar(dtype, 0.0),
        "multiply" => Array::scalar(dtype, 1.0),
        "maximum" if dtype == Dtype::Bool => Array::scalar(dtype, 0.0),
        "maximum" => Array::scalar(dtype, f64::NEG_INFINITY),
        "minimum" => Array::scalar(dtype, f64::INFINITY),
        "and" => Array::from_integers(dtype, &[], |_| -1),
        _ => return None,
    })
}

fn integers(array: &Array) -> impl Iterator<Item = i128> {
    (0..array.count()).filter_map(|index| array.integer(index))
}

fn has_subnormal(array: &Array) -> bool {
    let least = match array.dtype() {
        Dtype::F64 => f64::MIN_POSITIVE,
        Dtype::F32 | BF16 => f32::MIN_POSITIVE.into(),
        _ => return false,
    };
    array.numbers().any(|number| number != 0.0 && number.abs() < least)
}

fn has_ties(array: &Array) -> bool {
    let mut numbers: Vec<f64> = array.numbers().collect();
    numbers.sort_by(f64::total_cmp);
    numbers.windows(2).any(|pair| pair[0] == pair[1])
}

/// Why a valid `node` has no one right answer, if that is so.
pub fn doubt(graph: &Graph, node: &Node) -> Option<&'static str> {
    let (arrays, name, regions) = (node.arrays(graph), node.name(), Region::all_of(node));
    let first = *arrays.first()?;
    let body = regions.first().and_then(Region::only_op);
    let is_total = |node: &Node| node.word("compare_type").is_some();
    let has_nan = |array: &Array| array.numbers().any(f64::is_nan);
    // Compilers treat x + 0 as x, and machines differ in the sign of a NaN.
    let has_doubtful_sign = |&value: &usize| {
        let is_doubtful = |number: f64| number.is_nan() || number == 0.0 && number.is_sign_negative();
        graph.values[value].origin == Origin::Result && graph.array(value).numbers().any(is_doubtful)
    };
    let sees_signs = among("bitcast_convert atan2 top_k", name) || is_total(node) || body.is_some_and(is_total);
    let second = || arrays.get(1).into_iter().flat_map(|array| integers(array));
    Some(match name {
        _ if arrays.iter().any(|array| has_subnormal(array)) => "machines flush subnormal numbers",
        _ if sees_signs && node.operand_ids().iter().any(has_doubtful_sign) => {
            "it depends on the sign of a zero or a NaN"
        }
        "divide" | "remainder"
            if integers(first).zip(second()).any(|pair| pair == (first.dtype().integer_range().0, -1)) =>
        {
            "the quotient overflows"
        }
        "dot_general" | "convolution" if may_overflow(node, first, arrays.get(1)?) => "a sum of products may overflow",
        "power" if second().any(|exponent| exponent < 0) => "an integer has a negative exponent",
        _ if name.starts_with("shift") && second().any(|by| !(0..first.dtype().width().into()).contains(&by)) => {
            "it shifts by more than the width"
        }
        "reduce" | "reduce_window" if !starts_neutral(body, arrays.get(1)?) => "its initial value is not neutral",
        "sort" | "top_k" | "select_and_scatter" if has_nan(first) && !body.is_some_and(is_total) => "NaN has no order",
        "sort" if arrays.len() > 1 && !node.is_set("is_stable") && has_ties(first) => "ties may come in any order",
        "select_and_scatter" if has_ties(first) => "any of several equal elements may be selected",
        "select_and_scatter" if !starts_neutral(regions.get(1)?.only_op(), arrays.get(2)?) => {
            "its initial value is not neutral"
        }
        "gather" | "scatter" => return doubt_about_indices(node, &placements(node, &arrays)?),
        _ => return None,
    })
}

/// Whether integers wrap, and in which type and order they are summed, is left open. So for each element of the result,
/// the sizes of its products must fit the operands' type together.
fn may_overflow(node: &Node, left: &Array, right: &Array) -> bool {
    if !matches!(left.dtype(), Dtype::Int { .. }) {
        return false;
    }
    // The largest 64-bit integers round to this too.
    let too_large = (left.dtype().integer_range().1 + 1) as f64;
    let length = |array: &Array| array.numbers().map(|number| number * number).sum::<f64>().sqrt();
    // No sum exceeds the product of the lengths, which spares most nodes a second evaluation.
    if length(left) * length(right) < too_large - 1.0 {
        return false;
    }
    let sizes = [left, right].map(|array| Array::from_numbers(Dtype::F64, array.shape(), |at| array.number(at).abs()));
    let mut real = node.clone();
    real.attributes.remove("to");
    let results = infer(&real, &sizes.each_ref().map(Type::of));
    let sums = results.and_then(|results| run_alone(&real, &sizes.each_ref(), &results).ok());
    sums.is_none_or(|sums| sums.iter().flat_map(Tensor::numbers).any(|sum| sum >= too_large))
}

/// A body of several ops is trusted.
fn starts_neutral(body: Option<&Node>, initial: &Array) -> bool {
    body.is_none_or(|body| identity(body.name(), initial.dtype()).is_some_and(|neutral| neutral == *initial))
}

fn doubt_about_indices(node: &Node, windows: &[Vec<Placement>]) -> Option<&'static str> {
    let straddles =
        |window: &Vec<Placement>| !window.iter().all(Placement::is_inside) && !window.iter().any(Placement::is_outside);
    let are_apart =
        |a: &[Placement], b: &[Placement]| a.iter().zip(b).any(|(a, b)| (a.start - b.start).abs() >= a.size);
    let meets_another =
        |(index, window): (usize, &Vec<_>)| windows[..index].iter().any(|other| !are_apart(window, other));
    let starts = |window: &Vec<Placement>| window.iter().map(|place| place.start).collect::<Vec<_>>();
    if node.name() == "scatter" && windows.iter().any(straddles) {
        // StableHLO keeps the part that is inside, and XLA documents that it drops the window.
        Some("a window is partly out of range")
    } else if node.is_set("indices_are_sorted") && !windows.iter().map(starts).is_sorted() {
        Some("its indices are not sorted")
    } else if node.is_set("unique_indices") && (windows.is_empty() || windows.iter().enumerate().any(meets_another)) {
        Some("its indices are not unique")
    } else {
        None
    }
}
