//! Valid nodes whose results would prove nothing: they are at the mercy of rounding, or a compiler may move them by design.

use unlower_fuzz_core::{Array, Dtype};
use unlower_fuzz_graph::{Graph, Node, Origin};

use crate::draft::magnitude;

/// Library functions are accurate in absolute terms, so a quotient or a logarithm of a smaller result is not.
const SMALLEST_DIVISOR: f64 = 0.01;
/// How near a computed float may come to a step, unless it is on it.
const MARGIN: f64 = 1e-4;

pub fn is_tame(graph: &Graph, node: &Node) -> bool {
    let (Some(&Some(first)), Some(&result)) = (node.inputs.first(), node.outputs.first()) else { return true };
    let (x, result) = (graph.array(first), graph.array(result));
    let operand = |place: usize| node.inputs.get(place).copied().flatten();
    let all = |place, holds: &dyn Fn(f64) -> bool| operand(place).is_none_or(|v| graph.array(v).numbers().all(holds));
    let is_computed = |place| operand(place).is_some_and(|value| graph.values[value].origin == Origin::Result);
    let is_off_zero = |place| all(place, &|n| n.abs() >= if is_computed(place) { SMALLEST_DIVISOR } else { 1e-30 });
    let is_off_steps = |offset: f64| {
        let distance = |number: f64| (number + offset - (number + offset).round()).abs();
        !is_computed(0) || all(0, &|number| distance(number) == 0.0 || distance(number) > MARGIN)
    };
    match node.op.as_str() {
        "Div" | "Mod" => is_off_zero(1),
        "Reciprocal" | "Log" => is_off_zero(0),
        "Pow" => all(1, &|power| power >= 0.0) || is_off_zero(0),
        "Sin" | "Cos" | "Tan" => magnitude(x) <= 100.0 && magnitude(result) <= 30.0,
        "Atanh" => magnitude(x) <= 0.99,
        "Floor" | "Ceil" => is_off_steps(0.0),
        "Round" => is_off_steps(0.5),
        "Cast" | "CastLike" if matches!(result.dtype(), Dtype::Int { .. }) => is_off_steps(0.0),
        "QuantizeLinear" | "DynamicQuantizeLinear" => all(1, &|scale| scale > 0.0) && !is_requantising(graph, node),
        "DequantizeLinear" => all(1, &|scale| scale > 0.0),
        // Only NumPy says what reflecting more than the whole axis gives.
        "Pad" if node.attributes.get("mode") == Some(&"reflect".into()) => {
            result.shape().iter().zip(x.shape()).all(|(&padded, &extent)| padded < 2 * extent)
        }
        "BatchNormalization" => all(4, &|variance| variance >= 0.0),
        op => op.strip_prefix("com.microsoft.").is_none_or(|op| is_usual_vendor_op(graph, node, op)),
    }
}

/// These ops have no schema here, and the evaluator takes more than their kernels do, so they keep their usual forms.
fn is_usual_vendor_op(graph: &Graph, node: &Node, op: &str) -> bool {
    let arrays: Vec<&Array> = node.used().map(|value| graph.array(value)).collect();
    let (x, others) = (arrays[0].shape(), &arrays[1..]);
    let is_row = |array: &&Array| x.last().is_some_and(|&width| array.shape() == [width]);
    let has_usual_types = arrays.iter().all(|array| array.dtype() == Dtype::F32 || !array.dtype().is_float());
    let are_floats = arrays.iter().all(|array| array.dtype().is_float());
    let has_usual_shapes = match op {
        "Gelu" | "QuickGelu" | "BiasGelu" | "FastGelu" => are_floats && !x.is_empty() && others.iter().all(is_row),
        "FusedMatMul" => are_floats && arrays.iter().all(|array| array.shape().len() >= 2),
        "SkipLayerNormalization" | "SkipSimplifiedLayerNormalization" => {
            are_floats
                && x.len() == 3
                && others.split_first().is_some_and(|(skip, rest)| skip.shape() == x && rest.iter().all(is_row))
        }
        // The rest have too many rules to repeat here, and are run only as a pattern draws them.
        _ => false,
    };
    has_usual_types && has_usual_shapes && arrays.iter().all(|array| array.count() > 0)
}

/// A compiler may merge two quantisations, or quantise the weights between them, by design.
fn is_requantising(graph: &Graph, node: &Node) -> bool {
    if graph.allowance > 0.0 {
        return false;
    }
    let mut is_dequantised = vec![false; graph.values.len()];
    for earlier in &graph.nodes {
        let is_so = earlier.op == "DequantizeLinear" || earlier.used().any(|value| is_dequantised[value]);
        earlier.outputs.iter().for_each(|&value| is_dequantised[value] = is_so);
    }
    node.outputs.iter().any(|&value| is_dequantised[value])
}
