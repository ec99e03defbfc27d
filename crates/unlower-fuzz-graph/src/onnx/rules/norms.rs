//! The specification does not say that a norm of `float16` sums its squares in a wider type.

use unlower_fuzz_core::{Array, Dtype, F16, signed};

use super::super::evaluate::unchecked;
use super::{Case, Verdict, require};
use crate::Node;

const LARGEST_HALF: f64 = 65504.0;
/// An operator set in which a reduction's axes are an attribute.
const VERSION: i64 = 13;

pub(super) fn check(case: &Case<'_>) -> Verdict {
    let Some(data) = case.operand(0).filter(|data| data.dtype() == F16) else { return Ok(()) };
    let (op, power) = (case.op(), case.node.integer_attribute("p").unwrap_or(2) as f64);
    let fits = |norm: f64| norm.powf(power) <= LARGEST_HALF;
    let is_safe = match op {
        "ReduceL2" | "LpPool" | "GlobalLpPool" => case.tensors[0].numbers().all(fits),
        "BatchNormalization" if !case.is_set("training_mode") && case.node.outputs.len() == 1 => true,
        _ if op == "LRN" || op.ends_with("Normalization") => {
            let is_small = data.numbers().map(|number| number.abs().powf(power)).sum::<f64>() <= LARGEST_HALF;
            is_small || norms(case, &data.cast(Dtype::F64)).is_some_and(|norms| norms.numbers().all(fits))
        }
        _ => true,
    };
    require(is_safe, "its squares may overflow on the way")
}

/// The norm of each group of elements that the node takes together.
fn norms(case: &Case<'_>, data: &Array) -> Option<Array> {
    let (shape, integer) = (data.shape(), |name| case.node.integer_attribute(name));
    let reduced = |op, data: &Array, axes: Vec<i64>| evaluated(Node::new(op, [0]).with("axes", axes), data);
    let from = |first: usize| (first as i64..shape.len() as i64).collect::<Vec<_>>();
    match case.op() {
        "LRN" => {
            let &[batch, channels, ref rest @ ..] = shape else { return None };
            let window = signed(&[channels.min(integer("size")?.try_into().ok()?), 1]);
            let by_channel = data.resized(&[batch, 1, channels, rest.iter().product()]);
            evaluated(Node::new("LpPool", [0]).with("kernel_shape", window), &by_channel)
        }
        "GroupNormalization" => {
            let groups = shape.first()?.checked_mul(integer("num_groups")?.try_into().ok()?)?;
            reduced("ReduceL2", &data.resized(&[groups, data.count().checked_div(groups)?]), vec![1])
        }
        "LpNormalization" if integer("p") == Some(1) => reduced("ReduceL1", data, signed(&[case.axis(-1)])),
        "LpNormalization" => reduced("ReduceL2", data, signed(&[case.axis(-1)])),
        "BatchNormalization" => reduced("ReduceL2", data, [vec![0], from(2)].concat()),
        "InstanceNormalization" => reduced("ReduceL2", data, from(2)),
        _ => reduced("ReduceL2", data, from(case.axis(-1))),
    }
}

fn evaluated(node: Node, data: &Array) -> Option<Array> {
    unchecked(VERSION, &node, &[Some(data)]).ok()?.first().map(Array::from_tensor)
}
