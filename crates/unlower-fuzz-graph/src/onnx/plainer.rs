//! The steps of reduction that need to know ONNX. Each removes something for good, so every chain of them ends.

use unlower_fuzz_core::{Array, Dtype};

use super::features::{PLAIN_VERSION, SIGNED, TYPE_ATTRIBUTES, broadcasts, is_old};
use super::schema::{Schema, dtype_code, schema};
use super::versions::{count_axes_from_start, with_version};
use crate::query::integers;
use crate::{Attribute, Graph, Node, Origin};

pub(super) fn plainer(graph: &Graph) -> Vec<Graph> {
    let mut candidates = Vec::new();
    if graph.nodes.iter().any(|node| is_old(node, graph.version)) {
        candidates.extend(with_version(graph, PLAIN_VERSION));
    }
    for (place, node) in graph.nodes.iter().enumerate().filter(|(_, node)| !node.is_constant()) {
        let mut attempt = |change: &dyn Fn(&mut Graph, &mut Node)| {
            let (mut candidate, mut plain) = (graph.clone(), node.clone());
            change(&mut candidate, &mut plain);
            if plain != *node {
                candidate.nodes[place] = plain;
                candidates.push(candidate);
            }
        };
        let schema = schema(&node.op, graph.version);
        let known = |name: &str| schema.and_then(|schema| schema.attribute(name));
        let optional: Vec<&String> =
            node.attributes.keys().filter(|name| !known(name).is_some_and(|known| known.is_required)).collect();
        if optional.len() > 2 {
            attempt(&|_, node| node.attributes.retain(|name, _| !optional.contains(&name)));
            attempt(&|_, node| {
                node.attributes.retain(|name, value| schema.and_then(|it| it.default(name)) != Some(value))
            });
        }
        optional.iter().for_each(|&name| attempt(&|_, node| drop(node.attributes.remove(name))));
        for (index, _) in node.operands() {
            if schema.and_then(|schema| schema.input(index)).is_some_and(|input| input.is_optional) {
                attempt(&|_, node| without_operand(node, index));
            } else if schema.is_some_and(|schema| schema.inputs[0].is_variadic) && node.inputs.len() > 2 {
                attempt(&|_, node| _ = node.inputs.remove(index));
            }
        }
        for (name, _) in node.attributes.iter().filter(|(_, value)| **value == Attribute::Float(0.0)) {
            attempt(&|_, node| drop(node.attributes.insert(name.clone(), Attribute::Float(0.25))));
        }
        attempt(&as_plain_cast);
        attempt(&without_unused_outputs);
        attempt(&without_broadcasting);
        attempt(&without_groups);
        attempt(&|graph, node| count_axes_from_start(graph, node));
        if let Some(schema) = schema {
            SIGNED.iter().for_each(|name| attempt(&|graph, node| without_negatives(graph, node, schema, name)));
        }
    }
    candidates
}

fn without_operand(node: &mut Node, index: usize) {
    node.inputs[index] = None;
    node.trim();
}

fn as_plain_cast(graph: &mut Graph, node: &mut Node) {
    if let ("CastLike", Some(code)) = (&*node.op, dtype_code(graph.array(node.outputs[0]).dtype())) {
        node.op = "Cast".into();
        node.inputs.truncate(1);
        node.attributes.insert("to".into(), Attribute::Integer(code));
    }
}

fn without_unused_outputs(graph: &mut Graph, node: &mut Node) {
    let is_used =
        |value| graph.outputs.contains(value) || graph.nodes.iter().any(|user| user.inputs.contains(&Some(*value)));
    let count = node.outputs.iter().rposition(is_used).map_or(1, |last| last + 1);
    node.outputs.truncate(count);
}

/// The operand becomes a new input or constant, with these elements.
fn replace(graph: &mut Graph, node: &mut Node, index: usize, array: Array) {
    if let Some(old) = node.operand(index).filter(|&old| graph.values[old].origin != Origin::Result)
        && *graph.array(old) != array
    {
        node.inputs[index] = Some(graph.value(graph.values[old].origin, array));
    }
}

fn without_broadcasting(graph: &mut Graph, node: &mut Node) {
    if broadcasts(graph, node) {
        for (index, value) in node.clone().operands() {
            replace(graph, node, index, graph.array(value).resized(graph.array(node.outputs[0]).shape()));
        }
    }
}

fn without_groups(graph: &mut Graph, node: &mut Node) {
    let (Some(groups @ 2..), Some(kernel)) = (node.integer_attribute("group"), node.operand(1)) else { return };
    let mut shape = graph.array(kernel).shape().to_vec();
    if let Some(channels) = shape.get_mut(1) {
        *channels *= groups as usize;
        node.attributes.remove("group");
        replace(graph, node, 1, graph.array(kernel).resized(&shape));
    }
}

fn without_negatives(graph: &mut Graph, node: &mut Node, schema: &Schema, name: &str) {
    let Some(index) = schema.inputs.iter().position(|input| input.name == name) else { return };
    let array_at = |graph: &Graph, node: &Node, index| node.operand(index).map(|value| graph.array(value).clone());
    let (Some(data), Some(array)) = (array_at(graph, node, 0), array_at(graph, node, index)) else { return };
    let (old, rank) = (integers(&array), data.shape().len() + if node.op == "Unsqueeze" { array.count() } else { 0 });
    let plain = |at: usize| match (name, old[at]) {
        (_, integer @ 0..) => integer,
        ("axis" | "axes", axis) => axis + rank as i64,
        ("steps", step) => step.saturating_neg(),
        (_, integer) => -1 - integer,
    };
    if old.iter().all(|&integer| integer >= 0) {
        return;
    }
    replace(graph, node, index, Array::from_integers(array.dtype(), array.shape(), |at| plain(at).into()));
    // A slice that runs the other way starts where it ended.
    if let ("steps", Some(starts), Some(ends)) = (name, array_at(graph, node, 1), array_at(graph, node, 2)) {
        for (index, own, other) in [(1, &starts, &ends), (2, &ends, &starts)] {
            let bits = |at: usize| if old[at] < 0 { other.bits(at) } else { own.bits(at) };
            replace(graph, node, index, Array::from_bits(own.dtype(), own.shape(), bits));
        }
    }
}

/// Changes the attributes that name the element type `from`, or hold a tensor of it.
pub(super) fn retype(node: &mut Node, from: Dtype, to: Dtype) {
    for (name, attribute) in &mut node.attributes {
        match attribute {
            Attribute::Integer(code) if TYPE_ATTRIBUTES.contains(&name.as_str()) && dtype_code(from) == Some(*code) => {
                *code = dtype_code(to).unwrap_or(*code);
            }
            Attribute::Tensor(array) if array.dtype() == from => *array = array.cast(to),
            _ => {}
        }
    }
}
