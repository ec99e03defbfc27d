//! Ops that take or give indices, and reductions.

use unlower_fuzz_core::{Array, Draw, Dtype};
use unlower_fuzz_graph::{Node, ValueId};

use super::Kind::{Any, Float, Integer, Number};
use super::{Family, family};
use crate::chance::Chance;
use crate::onnx::step::Step;

pub const FAMILIES: &[Family] = &[
    family(12, Any, 1..=5, "Gather", gather),
    family(3, Any, 1..=5, "GatherElements", gather_elements),
    family(2, Any, 1..=5, "GatherND", gather_slices),
    family(2, Number, 1..=5, "ScatterElements", scatter_elements),
    family(2, Number, 1..=5, "ScatterND", scatter_slices),
    family(1, Number, 2..=5, "ReverseSequence", reverse_sequence),
    family(2, Integer, 1..=3, "OneHot", one_hot),
    family(2, Number, 1..=5, "TopK", top),
    family(4, Number, 1..=5, "ArgMax ArgMin", place_of_extreme),
    family(3, Number, 1..=5, "CumSum", running_sum),
    family(22, Number, 1..=6, "ReduceSum ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceSumSquare", reduce),
    family(12, Float, 1..=6, "ReduceMean ReduceMean ReduceMean ReduceL2 ReduceLogSum ReduceLogSumExp", reduce),
    family(10, Float, 1..=6, "Softmax Softmax Softmax LogSoftmax LogSoftmax Hardmax", along_axis),
];

/// Indices below `extent`, some of which count from the end.
fn indices(step: &mut Step, dtype: Dtype, shape: &[usize], mut extent: impl FnMut(usize) -> usize) -> ValueId {
    let is_plain = step.rng.percent(60);
    let array = Array::from_integers(dtype, shape, |place| {
        let extent = extent(place);
        let index = step.rng.usize(..extent);
        if is_plain { index as i128 } else { step.spelled(index, extent).into() }
    });
    step.parameter(array)
}

fn index_type(step: &mut Step) -> Dtype {
    step.rng.weighted(&[(3, Dtype::I64), (1, Dtype::I32)])
}

fn gather(step: &mut Step) -> Option<Node> {
    let (axis, written) = step.axis()?;
    let (extent, dtype) = (step.shape[axis], index_type(step));
    let shape = step.rng.pick(&[&[][..], &[], &[1], &[2], &[extent], &[2, 2]]).to_vec();
    let indices = indices(step, dtype, &shape, |_| extent);
    Some(step.on(&[indices]).with("axis", written))
}

fn gather_elements(step: &mut Step) -> Option<Node> {
    let ((axis, written), mut shape, dtype) = (step.axis()?, step.shape.clone(), index_type(step));
    let extent = std::mem::replace(&mut shape[axis], step.rng.usize(1..=3));
    let indices = indices(step, dtype, &shape, |_| extent);
    Some(step.on(&[indices]).with("axis", written))
}

fn gather_slices(step: &mut Step) -> Option<Node> {
    let (extents, depth, count) = (step.shape.clone(), step.rng.usize(1..=step.rank), step.rng.usize(1..=3));
    let indices = indices(step, Dtype::I64, &[count, depth], |place| extents[place % depth]);
    Some(step.on(&[indices]))
}

/// No place is written twice, since the order of writes is not specified.
fn scatter(step: &mut Step, indices: Array, updates: &[usize]) -> Node {
    let operands = [step.parameter(indices), step.weights(updates)];
    let node = step.on(&operands);
    match step.graph.version {
        18.. => step.maybe(node, "reduction", ["add", "mul", "max", "min"]),
        16.. => step.maybe(node, "reduction", ["add", "mul"]),
        _ => node,
    }
}

fn scatter_elements(step: &mut Step) -> Option<Node> {
    let ((axis, written), mut shape, dtype) = (step.axis()?, step.shape.clone(), index_type(step));
    let (order, inner) = (step.rng.permutation(shape[axis]), shape[axis + 1..].iter().product::<usize>());
    shape[axis] = step.rng.usize(1..=order.len());
    let indices = Array::from_integers(dtype, &shape, |place| order[place / inner % shape[axis]] as i128);
    Some(scatter(step, indices, &shape).with("axis", written))
}

fn scatter_slices(step: &mut Step) -> Option<Node> {
    let (order, mut shape) = (step.rng.permutation(step.shape[0]), step.shape.clone());
    shape[0] = step.rng.usize(1..=order.len());
    let indices = Array::from_integers(Dtype::I64, &[shape[0], 1], |place| order[place] as i128);
    Some(scatter(step, indices, &shape))
}

fn reverse_sequence(step: &mut Step) -> Option<Node> {
    let batch = step.rng.usize(..2);
    let longest = step.shape[1 - batch];
    let lengths = Array::from_integers(Dtype::I64, &[step.shape[batch]], |_| step.rng.usize(1..=longest) as i128);
    let lengths = step.parameter(lengths);
    Some(step.on(&[lengths]).with("batch_axis", batch as i64).with("time_axis", 1 - batch as i64))
}

fn one_hot(step: &mut Step) -> Option<Node> {
    let depth = step.graph.constant(Array::scalar(Dtype::I64, step.rng.u8(2..=5).into()));
    let off_and_on = step.rng.pick(&[[0.0, 1.0], [-1.0, 2.0]]);
    let values = step.graph.constant(Array::from_numbers(Dtype::F32, &[2], |place| off_and_on[place]));
    let node = step.on(&[depth, values]);
    (step.graph.version >= 11).then(|| step.maybe(node, "axis", [0, -1]))
}

fn top(step: &mut Step) -> Option<Node> {
    let (axis, written) = step.axis()?;
    let count = step.rng.usize(1..=step.shape[axis]) as i64;
    let node = step.on_lists(&[&[count]]).with("axis", written).with_outputs(2);
    Some(step.maybe(node, "largest", [false, true]))
}

fn place_of_extreme(step: &mut Step) -> Option<Node> {
    let node = along_axis(step)?;
    let node = step.maybe(node, "keepdims", [false]);
    Some(if step.graph.version >= 12 { step.maybe(node, "select_last_index", [false, true]) } else { node })
}

fn running_sum(step: &mut Step) -> Option<Node> {
    let axis = Array::scalar(index_type(step), step.axis()?.1 as f64);
    let axis = step.graph.constant(axis);
    let flags = ["exclusive", "reverse"].into_iter();
    Some(flags.fold(step.on(&[axis]), |node, name| step.maybe(node, name, [false, true])))
}

fn reduce(step: &mut Step) -> Option<Node> {
    let axes = step.some_of(step.rank);
    let axes = step.all_spelled(&axes, step.rank);
    let node = if step.rng.percent(12) { step.alone() } else { step.on_lists(&[&axes]) };
    Some(step.maybe(node, "keepdims", [false, false, true]))
}

fn along_axis(step: &mut Step) -> Option<Node> {
    let (axis, node) = (step.axis()?.1, step.alone());
    Some(if step.rank > 1 && step.rng.percent(25) { node } else { node.with("axis", axis) })
}
