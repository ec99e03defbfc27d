//! Ops that leave a value as it is. A compiler removes them, which brings the ops around them together.

use unlower_fuzz_core::{Array, Draw, Dtype, Rng, signed};
use unlower_fuzz_graph::{Graph, Node, ValueId};

use super::add;
use super::bridge::reshaped;
use super::step::{cast, with_lists};
use crate::chance::Chance;

pub fn no_op(graph: &mut Graph, x: ValueId, rng: &mut Rng) -> Option<ValueId> {
    let node = if rng.percent(70) { single(graph, x, rng) } else { there_and_back(graph, x, rng) }?;
    let result = add(graph, node)?;
    let (before, after) = (graph.array(x), graph.array(result));
    (before.shape() == after.shape() && before.numbers().eq(after.numbers())).then_some(result)
}

fn single(graph: &mut Graph, x: ValueId, rng: &mut Rng) -> Option<Node> {
    let (dtype, shape) = (graph.array(x).dtype(), graph.array(x).shape().to_vec());
    let (rank, axis) = (shape.len(), rng.choice(0..shape.len()).map(|axis| axis as i64));
    Some(match rng.u32(..20) {
        0..4 => Node::new("Identity", [x]),
        4 => Node::new("Dropout", [x]),
        5 | 6 => cast(x, dtype),
        7..11 => {
            let neutral = [("Add", 0.0), ("Sub", 0.0), ("Mul", 1.0), ("Div", 1.0), ("Pow", 1.0)];
            let (op, number) =
                if dtype == Dtype::Bool { rng.pick(&[("And", 1.0), ("Or", 0.0)]) } else { rng.pick(&neutral) };
            let neutral = graph.constant(Array::from_numbers(dtype, &vec![1; rng.usize(..=rank)], |_| number));
            Node::new(op, if matches!(op, "Add" | "Mul") && rng.bool() { [neutral, x] } else { [x, neutral] })
        }
        11 => with_lists(graph, "Reshape", x, &[&signed(&shape)]),
        12 => with_lists(graph, "Expand", x, &[&if rng.bool() { signed(&shape) } else { vec![1; rank] }]),
        13 => with_lists(graph, "Slice", x, &[&[0], &[i64::MAX], &[axis?]]),
        14 => Node::new("Transpose", [x]).with("perm", axis.map(|_| (0..rank as i64).collect::<Vec<_>>())?),
        15 => with_lists(graph, "Pad", x, &[&axis.map(|_| vec![0; 2 * rank])?]),
        16 => with_lists(graph, "Tile", x, &[&axis.map(|_| vec![1; rank])?]),
        17 => Node::new("Concat", [x]).with("axis", axis?),
        18 => Node::new(rng.pick(&["Max", "Min"]), [x, x]),
        _ => Node::new(rng.pick(&["Sum", "Mean", "Clip"]), [x]),
    })
}

/// Adds one op, and gives the one that undoes it.
fn there_and_back(graph: &mut Graph, x: ValueId, rng: &mut Rng) -> Option<Node> {
    let (dtype, shape) = (graph.array(x).dtype(), graph.array(x).shape().to_vec());
    Some(match rng.u32(..8) {
        0 | 1 if shape.len() > 1 => {
            let order = rng.permutation(shape.len());
            let mut inverse = vec![0; order.len()];
            order.iter().zip(0..).for_each(|(&axis, place)| inverse[axis] = place);
            let turned = add(graph, Node::new("Transpose", [x]).with("perm", signed(&order)))?;
            Node::new("Transpose", [turned]).with("perm", inverse)
        }
        2 => {
            let other = reshaped(graph, x, &rng.factors(shape.iter().product()))?;
            with_lists(graph, "Reshape", other, &[&signed(&shape)])
        }
        3 => {
            let axis = [rng.i64(0..=shape.len() as i64)];
            let node = with_lists(graph, "Unsqueeze", x, &[&axis]);
            let raised = add(graph, node)?;
            with_lists(graph, "Squeeze", raised, &[&axis])
        }
        4 => {
            let axis = rng.choice(0..shape.len()).filter(|&axis| shape[axis] > 1)?;
            let first = rng.usize(1..shape[axis]);
            let node = with_lists(graph, "Split", x, &[&signed(&[first, shape[axis] - first])]);
            add(graph, node.with("axis", axis as i64).with_outputs(2))?;
            Node::new("Concat", graph.nodes.last()?.outputs.clone()).with("axis", axis as i64)
        }
        5 => {
            let op = if dtype == Dtype::Bool { "Not" } else { "Neg" };
            Node::new(op, [add(graph, Node::new(op, [x]))?])
        }
        _ => {
            let wider = match (dtype.is_float(), dtype.width()) {
                (true, ..32) => Dtype::F32,
                (true, _) => Dtype::F64,
                (false, ..32) => Dtype::I32,
                (false, _) => Dtype::I64,
            };
            cast(add(graph, cast(x, wider))?, dtype)
        }
    })
}
