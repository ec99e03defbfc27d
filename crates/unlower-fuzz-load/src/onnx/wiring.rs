//! Other ways to feed the last node of a graph, and to use its results.

use unlower_fuzz_core::{Array, Draw, Dtype, Rng};
use unlower_fuzz_graph::onnx::schema;
use unlower_fuzz_graph::{Graph, Node, Origin, ValueId};

use super::call::MOST_ELEMENTS;

/// Where an operand comes from. It keeps its elements, unless it is a [`Feed::Twin`].
#[derive(Clone, Copy)]
enum Feed {
    /// Another operand of the same type.
    Twin,
    /// A `Constant` node.
    Stated,
    /// A `Shape` node.
    Measured,
}

/// The shape whose sizes these are, if a small tensor can have it.
fn as_shape(sizes: &Array) -> Option<Vec<usize>> {
    (sizes.dtype() == Dtype::I64 && sizes.shape().len() == 1 && sizes.count() <= 6).then_some(())?;
    let size = |number: f64| (1.0..=8.0).contains(&number).then_some(number as usize);
    let shape: Vec<usize> = sizes.numbers().map(size).collect::<Option<_>>()?;
    (shape.iter().product::<usize>() <= MOST_ELEMENTS).then_some(shape)
}

fn fed(mut graph: Graph, operand: usize, feed: Feed) -> Option<Graph> {
    let mut node = graph.nodes.pop()?;
    let value = node.operand(operand)?;
    let array = graph.array(value).clone();
    let source = match feed {
        Feed::Twin => node.used().find(|&other| other != value && graph.array(other).is_like(&array)),
        Feed::Stated if graph.values[value].origin != Origin::Constant => None,
        Feed::Stated => graph.add(Node::new("Constant", None::<ValueId>).with("value", array)),
        Feed::Measured => {
            let shaped = graph.input(Array::from_bits(Dtype::F32, &as_shape(&array)?, |_| 0));
            graph.add(Node::new("Shape", [shaped]))
        }
    };
    node.inputs[operand] = Some(source?);
    graph.outputs = graph.push(node).ok()?;
    Some(graph)
}

/// The operand of the last node that is a shape, if it is a constant.
fn stated_shape(graph: &Graph) -> Option<usize> {
    let node = graph.nodes.last()?;
    let is_shape = |name: &str| node.op == "ConstantOfShape" || name.ends_with("shape") || name == "sizes";
    let operand = schema(&node.op, graph.version)?.inputs.iter().position(|input| is_shape(input.name))?;
    (graph.values[node.operand(operand)?].origin == Origin::Constant).then_some(operand)
}

/// Exporters take a shape from another tensor as often as they state it, and front ends have other code for that.
pub(super) fn with_measured_shape(graph: Graph) -> Graph {
    stated_shape(&graph).and_then(|operand| fed(graph.clone(), operand, Feed::Measured)).unwrap_or(graph)
}

/// Feeds any operand as exporters do, or returns only one result.
pub(super) fn rewired(graph: Graph, rng: &mut Rng) -> Option<Graph> {
    let node = graph.nodes.last()?;
    let operand = rng.choice(0..node.inputs.len()).filter(|&operand| node.operand(operand).is_some())?;
    match [Feed::Twin, Feed::Stated, Feed::Measured].get(usize::from(rng.u8(..4))) {
        Some(&feed) => fed(graph, operand, feed),
        None if node.outputs.len() > 1 => Some(Graph { outputs: vec![rng.pick(&node.outputs)], ..graph }),
        None => None,
    }
}
