//! Products, normalisations and recurrent layers.

use unlower_fuzz_core::{Array, Draw};
use unlower_fuzz_graph::{Node, ValueId, data};

use super::Kind::{Byte, Float, Number};
use super::{Family, family};
use crate::chance::Chance;
use crate::onnx::step::Step;

pub const FAMILIES: &[Family] = &[
    family(22, Number, 1..=5, "MatMul", product),
    family(10, Byte, 2..=3, "MatMulInteger", integer_product),
    family(20, Float, 2..=2, "Gemm", general_product),
    family(3, Float, 2..=4, "Einsum", einsum),
    family(9, Float, 2..=5, "BatchNormalization", batch_norm),
    family(3, Float, 3..=5, "InstanceNormalization GroupNormalization", channel_norm),
    family(6, Float, 1..=5, "LayerNormalization LayerNormalization RMSNormalization", layer_norm),
    family(1, Float, 1..=5, "LpNormalization", length_norm),
    family(1, Float, 4..=4, "MeanVarianceNormalization", |step| Some(step.alone().with("axes", vec![0, 2, 3]))),
    family(1, Float, 4..=4, "LRN", response_norm),
    family(2, Float, 3..=3, "RNN GRU LSTM", recurrent),
];

fn product(step: &mut Step) -> Option<Node> {
    let (rank, dtype, is_right) = (step.rank, step.dtype, step.rng.percent(20));
    let (inner, outer) = (step.shape[rank - 1 - usize::from(is_right && rank > 1)], step.rng.usize(1..=5));
    let matrix = if is_right { [outer, inner] } else { [inner, outer] };
    let shape = match step.rng.u32(..10) {
        0 => vec![inner],
        1..4 => [&step.shape[..rank.saturating_sub(2)], &matrix].concat(),
        _ => matrix.to_vec(),
    };
    let fits = |array: &Array| {
        array.dtype() == dtype && array.shape().len() == shape.len() && {
            array.shape()[shape.len().saturating_sub(if is_right { 1 } else { 2 })] == inner
        }
    };
    let other = step.existing(fits).unwrap_or_else(|| step.weights(&shape));
    Some(Node::new(step.op, if is_right { [other, step.x] } else { [step.x, other] }))
}

/// Seven bits, since products of eight saturate by design on some processors.
pub fn small_bytes(step: &mut Step, shape: &[usize]) -> ValueId {
    let array = data::between(step.rng, step.dtype, shape, 0.0, 30.0);
    step.parameter(array)
}

fn integer_product(step: &mut Step) -> Option<Node> {
    let shape = [step.shape[step.rank - 1], step.rng.usize(1..=4)];
    let operands = [small_bytes(step, &shape), small_bytes(step, &[]), small_bytes(step, &[])];
    let count = step.rng.usize(1..=3);
    Some(step.on(&operands[..count]))
}

fn general_product(step: &mut Step) -> Option<Node> {
    let (turns_a, turns_b, columns) = (step.rng.percent(25), step.rng.bool(), step.rng.usize(1..=5));
    let (rows, inner) = (step.shape[usize::from(turns_a)], step.shape[usize::from(!turns_a)]);
    let mut operands = vec![step.weights(&if turns_b { [columns, inner] } else { [inner, columns] })];
    if step.graph.version < 11 || step.rng.percent(65) {
        let shapes = [&[columns][..], &[columns], &[1, columns], &[rows, 1], &[rows, columns], &[]];
        let shape = step.rng.pick(&shapes);
        operands.push(step.weights(shape));
    }
    let flags = [("transA", turns_a), ("transB", turns_b)].into_iter().filter(|flag| flag.1);
    let node = flags.fold(step.on(&operands), |node, (name, _)| node.with(name, true));
    Some(["alpha", "beta"].into_iter().fold(node, |node, name| step.maybe(node, name, [1.0, 0.5, -2.0, 0.0f32])))
}

fn einsum(step: &mut Step) -> Option<Node> {
    let mut axes: Vec<(char, usize)> = ('a'..).zip(step.shape.iter().copied()).collect();
    let letters = |axes: &[(char, usize)]| axes.iter().map(|axis| axis.0).collect::<String>();
    let (mut terms, mut node) = (letters(&axes), step.alone());
    if step.rng.percent(75) {
        let mut other: Vec<(char, usize)> = step.some_of(step.rank).iter().map(|&axis| axes[axis]).collect();
        axes.push(('z', step.rng.usize(1..=3)));
        other.insert(step.rng.usize(..=other.len()), axes[step.rank]);
        node.inputs.push(Some(step.weights(&other.iter().map(|axis| axis.1).collect::<Vec<_>>())));
        terms = format!("{terms},{}", letters(&other));
    }
    step.rng.shuffle(&mut axes);
    axes.truncate(axes.len() - step.rng.usize(..=2));
    Some(node.with("equation", format!("{terms}->{}", letters(&axes))))
}

fn with_epsilon(step: &mut Step, node: Node) -> Option<Node> {
    Some(step.maybe(node, "epsilon", [1e-5, 1e-3, 0.1f32]))
}

fn batch_norm(step: &mut Step) -> Option<Node> {
    let shape = [step.shape[1]];
    let operands = [step.weights(&shape), step.weights(&shape), step.weights(&shape), step.between(&shape, 0.25, 2.0)];
    with_epsilon(step, step.on(&operands))
}

fn channel_norm(step: &mut Step) -> Option<Node> {
    let channels = step.shape[1];
    let operands = [step.weights(&[channels]), step.weights(&[channels])];
    let mut node = step.on(&operands);
    if step.op == "GroupNormalization" {
        // The earlier definition, with a scale for each group, is withdrawn.
        (step.graph.version >= 21).then_some(())?;
        node = node.with("num_groups", divisor_of(step, channels) as i64);
    }
    with_epsilon(step, node)
}

pub fn divisor_of(step: &mut Step, count: usize) -> usize {
    step.rng.choice((1..=count).filter(|&divisor| count.is_multiple_of(divisor)).collect::<Vec<_>>()).unwrap_or(1)
}

fn layer_norm(step: &mut Step) -> Option<Node> {
    let (axis, written) = if step.rng.bool() { (step.rank - 1, -1) } else { step.axis()? };
    let shape = step.shape[axis..].to_vec();
    let operands = [step.weights(&shape), step.weights(&shape)];
    let has_bias = step.op == "LayerNormalization" && step.rng.percent(70);
    with_epsilon(step, step.on(&operands[..1 + usize::from(has_bias)]).with("axis", written))
}

fn length_norm(step: &mut Step) -> Option<Node> {
    let node = step.alone().with("axis", step.axis()?.1);
    Some(step.maybe(node, "p", [1, 2]))
}

fn response_norm(step: &mut Step) -> Option<Node> {
    let node = step.alone().with("size", step.rng.pick(&[1, 3, 5]));
    Some(["alpha", "beta", "bias"].into_iter().fold(node, |node, name| step.maybe(node, name, [0.5, 1.0f32])))
}

fn recurrent(step: &mut Step) -> Option<Node> {
    (step.shape[0] <= 3).then_some(())?;
    let (hidden, direction) = (step.rng.usize(1..=3), step.rng.pick(&["forward", "reverse", "bidirectional"]));
    let gates = match step.op {
        "RNN" => hidden,
        "GRU" => 3 * hidden,
        _ => 4 * hidden,
    };
    let (ways, width) = (1 + usize::from(direction == "bidirectional"), step.shape[2]);
    let operands =
        [&[ways, gates, width][..], &[ways, gates, hidden], &[ways, 2 * gates]].map(|shape| step.weights(shape));
    let (count, outputs) = (step.rng.usize(2..=3), step.rng.usize(1..=2));
    Some(
        step.on(&operands[..count])
            .with("hidden_size", hidden as i64)
            .with("direction", direction)
            .with_outputs(outputs),
    )
}
