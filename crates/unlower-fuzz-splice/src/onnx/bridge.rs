//! Turns a value into one of another type and shape.

use unlower_fuzz_core::{Dtype, Rng, signed};
use unlower_fuzz_graph::{Graph, Node, ValueId, data};

use super::add;
use super::step::{cast, with_lists};
use crate::chance::Chance;

pub fn bridge(graph: &mut Graph, mut x: ValueId, dtype: Dtype, shape: &[usize], rng: &mut Rng) -> Option<ValueId> {
    if graph.array(x).dtype() != dtype {
        let is_unsigned = matches!(dtype, Dtype::Int { is_signed: false, .. });
        if is_unsigned && graph.array(x).numbers().any(|number| number < 0.0) {
            x = add(graph, Node::new("Abs", [x]))?;
        }
        x = add(graph, cast(x, dtype))?;
    }
    let (own, count) = (graph.array(x).shape().to_vec(), shape.iter().product::<usize>());
    let differing = own.iter().zip(shape).filter(|(a, b)| a != b).count();
    if own.len() == shape.len() && differing <= 2 && graph.array(x).count() != count {
        return (0..shape.len()).try_fold(x, |x, axis| fitted(graph, x, axis, shape[axis], rng));
    }
    if graph.array(x).count() != count {
        x = reshaped(graph, x, &[graph.array(x).count()])?;
        x = fitted(graph, x, 0, count, rng)?;
    }
    reshaped(graph, x, shape)
}

pub fn reshaped(graph: &mut Graph, x: ValueId, shape: &[usize]) -> Option<ValueId> {
    if graph.array(x).shape() == shape {
        return Some(x);
    }
    let node = with_lists(graph, "Reshape", x, &[&signed(shape)]);
    add(graph, node).filter(|&result| graph.array(result).shape() == shape)
}

/// Cuts or lengthens one axis.
fn fitted(graph: &mut Graph, x: ValueId, axis: usize, extent: usize, rng: &mut Rng) -> Option<ValueId> {
    let (dtype, mut shape) = (graph.array(x).dtype(), graph.array(x).shape().to_vec());
    let own = shape[axis];
    let node = if own == extent {
        return Some(x);
    } else if own > extent {
        let start = rng.usize(..=own - extent) as i64;
        with_lists(graph, "Slice", x, &[&[start], &[start + extent as i64], &[axis as i64]])
    } else if own > 0 && extent.is_multiple_of(own) && rng.percent(25) {
        let mut repeats = vec![1; shape.len()];
        repeats[axis] = (extent / own) as i64;
        with_lists(graph, "Tile", x, &[&repeats])
    } else if extent <= 2 * own && rng.percent(30) {
        let mut pads = vec![0; 2 * shape.len()];
        pads[axis + rng.usize(..2) * shape.len()] = (extent - own) as i64;
        with_lists(graph, "Pad", x, &[&pads])
    } else {
        shape[axis] = extent - own;
        let rest = graph.input(data::random(rng, dtype, &shape));
        Node::new("Concat", [x, rest]).with("axis", axis as i64)
    };
    add(graph, node)
}
