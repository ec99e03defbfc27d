//! What a node or a graph gives.

use std::collections::BTreeMap;

use unlower_fuzz_core::{Array, BF16, Expected, F16};
use unlower_ir as ir;
use unlower_tensor::Tensor;

use super::module::{Function, VENDOR_DOMAIN, defined};
use super::rules::{self, Case};
use super::schema::schema;
use super::signature;
use crate::{Graph, Node};

/// The most that a value of a graph may have.
pub const MOST_ELEMENTS: usize = 1 << 18;
const STEPS_FOR_A_NODE: u64 = 12_000_000;
const STEPS_FOR_A_GRAPH: u64 = 4 * STEPS_FOR_A_NODE;

/// The elements of a shape, but for its empty axes. An empty tensor may have any sizes, which later ops would fill.
pub(super) fn room(shape: &[usize]) -> usize {
    shape.iter().fold(1, |room, &size| size.max(1).saturating_mul(room))
}

fn run<'a>(
    function: Function,
    arguments: impl Iterator<Item = &'a Array>,
    results: &[ir::ValueId],
    steps: u64,
) -> Result<Vec<Tensor>, String> {
    let (module, op) = function.finish(results);
    let inputs: Vec<Tensor> =
        arguments.map(Array::to_tensor).collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    let outputs =
        unlower_eval::evaluate(&module, op, &inputs, steps, None).map_err(|failure| failure.reason.to_string())?;
    match outputs.len() == results.len() {
        true => Ok(outputs),
        false => Err("an output is not evaluated".into()),
    }
}

/// What the evaluator makes of a node with these operands, valid or not.
pub(super) fn unchecked(version: i64, node: &Node, operands: &[Option<&Array>]) -> Result<Vec<Tensor>, String> {
    let mut function = Function::new(version, false);
    let arguments: Vec<_> = operands.iter().map(|operand| operand.map(|array| function.argument(array))).collect();
    let results = function.node(node, &arguments)?;
    let outputs = run(function, operands.iter().flatten().copied(), &results, STEPS_FOR_A_NODE)?;
    match outputs.iter().all(|tensor| room(&tensor.ty().shape) <= MOST_ELEMENTS) {
        true => Ok(outputs),
        false => Err(format!("a result has over {MOST_ELEMENTS} elements")),
    }
}

/// The results of `node` in operator set `version`, if the specification defines them.
pub(super) fn checked(graph: &Graph, version: i64, node: &Node) -> Result<Vec<Array>, String> {
    let attempt = || {
        let schema = schema(&node.op, version);
        match schema {
            Some(schema) => signature::check(schema, graph, node, &[])?,
            None if node.op.starts_with(VENDOR_DOMAIN) => {}
            None => return Err(format!("operator set {version} does not have it")),
        }
        let operands: Vec<_> = node.inputs.iter().map(|input| input.map(|value| graph.array(value))).collect();
        let tensors = unchecked(version, node, &operands)?;
        let results: Vec<Array> = tensors.iter().map(Array::from_tensor).collect();
        schema.map_or(Ok(()), |schema| signature::check(schema, graph, node, &results))?;
        let result = results.first().ok_or("it has no output")?;
        rules::check(&Case { version, node, schema, operands: &operands, result, tensors: &tensors })?;
        Ok(results)
    };
    attempt().map_err(|reason: String| format!("{}: {reason}", node.op.escape_debug()))
}

/// A compiler may keep more precision than a cast to a 16-bit float leaves. Adding the type's least number and taking
/// it away again keeps the cast's value, and gives it a bound that covers the number before rounding.
fn with_loose_casts(graph: &Graph) -> Graph {
    let mut loose = Graph { nodes: Vec::new(), ..graph.clone() };
    for node in &graph.nodes {
        let rounded = node.outputs.first().map(|&result| graph.array(result)).filter(|array| {
            let is_changed = |operand| !array.numbers().eq(graph.array(operand).numbers());
            let is_narrow = array.dtype().is_float() && array.dtype().width() == 16;
            node.op.starts_with("Cast") && is_narrow && node.operand(0).is_some_and(is_changed)
        });
        let Some(array) = rounded else {
            loose.nodes.push(node.clone());
            continue;
        };
        let least = loose.constant(Array::from_bits(array.dtype(), &[], |_| 1));
        let cast = loose.push_known(node.clone(), vec![array.clone()])[0];
        let sum = loose.push_known(Node::new("Add", [cast, least]), vec![array.clone()])[0];
        loose.nodes.push(Node { outputs: node.outputs.clone(), ..Node::new("Sub", [sum, least]) });
    }
    loose
}

/// By value: how far it may be off beyond its bound, as a share of its largest element. The evaluator keeps a norm's
/// statistics in single precision, and a compiler may keep them in the data's 16 bits.
fn norm_slack(graph: &Graph) -> Vec<f64> {
    let mut slack = vec![0.0; graph.values.len()];
    for node in &graph.nodes {
        let own = node.outputs.iter().filter(|_| node.op.ends_with("Normalization")).map(|&value| {
            match graph.array(value).dtype() {
                F16 => 0.03,
                BF16 => 0.0625,
                _ => 0.0,
            }
        });
        let most = node.used().map(|value| slack[value]).chain(own).fold(0.0, f64::max);
        node.outputs.iter().for_each(|&value| slack[value] = most);
    }
    slack
}

/// The outputs of a tidied graph, with the bounds that its nodes gather on the way.
pub(super) fn whole(graph: &Graph) -> Result<Vec<Expected>, String> {
    let graph = &with_loose_casts(graph);
    let mut function = Function::new(graph.version, false);
    let mut known: BTreeMap<_, _> =
        graph.leaves().map(|value| (value, function.argument(graph.array(value)))).collect();
    function.nodes(graph, &mut known)?;
    let results: Vec<_> = graph.outputs.iter().map(|&value| defined(&known, value)).collect::<Result<_, _>>()?;
    let outputs = run(function, graph.leaves().map(|value| graph.array(value)), &results, STEPS_FOR_A_GRAPH)?;
    let slack = norm_slack(graph);
    let expected = |(output, &value): (&Tensor, &usize)| Expected::from_tensor(output).widened(slack[value]);
    Ok(outputs.iter().zip(&graph.outputs).map(expected).collect())
}
