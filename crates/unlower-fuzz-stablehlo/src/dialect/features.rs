//! What is unusual in a node, and the steps that remove it.

use std::collections::BTreeSet;

use unlower_fuzz_core::{Array, Features, signed};
use unlower_fuzz_graph::{Attribute, Graph, Node, Origin, ValueId};

use super::defined::identity;
use super::indexing::{Indexing, Placement, placements};
use super::infer::{DOT_FIELDS, LAYOUT_FIELDS, PAD_FIELDS, is_control};
use super::ops::{among, default_entry, elementwise, full_name};
use super::region::{Reader, Region, own_and_captured};
use super::types::Fields;

const PADDINGS: [&str; 3] = [PAD_FIELDS[0], PAD_FIELDS[1], "padding"];

fn is_optional(node: &Node, attribute: &str) -> bool {
    default_entry(attribute).is_some()
        || attribute == "compare_type"
        || attribute == "to" && among("dot_general convolution", node.name())
}

fn is_out_of_range(graph: &Graph, node: &Node) -> bool {
    placements(node, &node.arrays(graph)).is_some_and(|windows| !windows.iter().flatten().all(Placement::is_inside))
}

pub fn features(graph: &Graph) -> Features {
    let mut features = Features::new();
    for node in &graph.nodes {
        add_features(node, &mut features);
        features.extend(is_out_of_range(graph, node).then(|| format!("{}: an index out of range", node.name())));
    }
    features
}

fn add_features(node: &Node, features: &mut Features) {
    let name = node.name();
    let any = |fields: &[&str], test: fn(i64) -> bool| {
        fields.iter().flat_map(|field| node.list(field)).any(|&entry| test(entry))
    };
    let has = |fields: &[&str]| any(fields, |_| true);
    let numbers = Indexing::of(node).unwrap_or_default();
    let facts = [
        (any(&PADDINGS, |edge| edge < 0), "negative padding"),
        (any(&["interior_padding"], |gap| gap > 0), "interior padding"),
        (any(&["strides"], |stride| stride > 1), "strides"),
        (!node.list("broadcast_dimensions").is_sorted(), "axes out of order"),
        (LAYOUT_FIELDS.iter().any(|field| !node.list(field).is_sorted()), "axes out of order"),
        (has(&DOT_FIELDS[..1]) || !numbers.batching.is_empty(), "batching dimensions"),
        (among("reduce reduce_window sort", name) && node.outputs.len() > 1, "several results"),
    ];
    features.insert(format!("op:{}", node.op));
    features.extend(elementwise(name).map(|row| format!("an elementwise op of {} operands", row.operands)));
    features.extend(facts.into_iter().filter(|fact| fact.0).map(|(_, fact)| format!("{name}: {fact}")));
    features.extend(node.attributes.keys().filter(|key| is_optional(node, key)).map(|key| format!("{name}.{key}")));
    for region in Region::all_of(node).iter().skip(usize::from(name == "while")) {
        if is_control(node) {
            region.nodes().for_each(|inner| add_features(inner, features));
        } else if let Some(body) = region.only_op().filter(|body| !among("add compare", body.name())) {
            features.insert(format!("{name} by {}", body.name()));
        }
    }
}

/// Most failures with an elementwise op need only that there is one.
pub fn siblings(node: &Node) -> Vec<Node> {
    let names = elementwise(node.name())
        .map_or([].as_slice(), |row| [&["negate", "not"], &["add", "maximum"]][row.operands - 1]);
    names
        .iter()
        .take_while(|&&name| name != node.name())
        .map(|name| Node { op: full_name(name), ..node.clone() })
        .collect()
}

pub fn plainer(graph: &Graph) -> Vec<Graph> {
    let mut graphs = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        graphs.extend(Region::all_of(node).iter().filter_map(|region| inlined(graph, index, region)));
        graphs.extend(plainer_nodes(node).into_iter().filter(|plain| plain != node).map(|plain| {
            let mut graph = graph.clone();
            graph.nodes[index] = plain;
            graph
        }));
        graphs.extend(summing(graph, index).into_iter().chain(within_range(graph, node)));
    }
    let extents: BTreeSet<usize> = graph.values.iter().flat_map(|value| value.array.shape()).copied().collect();
    for &extent in extents.iter().rev().filter(|&&extent| extent != 1 && extent != 2) {
        graphs.extend(resized(graph, extent, 2));
    }
    graphs
}

fn plainer_nodes(node: &Node) -> Vec<Node> {
    let with_entries = |fields: &[&str], change: fn(i64) -> i64| {
        let mut node = node.clone();
        for (_, value) in node.attributes.iter_mut().filter(|(name, _)| fields.contains(&name.as_str())) {
            if let Attribute::Integers(list) = value {
                list.iter_mut().for_each(|entry| *entry = change(*entry));
            }
        }
        node
    };
    let without = |name: &String| {
        let mut node = node.clone();
        node.attributes.remove(name);
        node
    };
    let mut nodes: Vec<Node> = node.attributes.keys().filter(|name| is_optional(node, name)).map(without).collect();
    nodes.push(with_entries(&PADDINGS, |edge| edge.max(0)));
    nodes.push(with_entries(&["interior_padding"], |_| 0));
    nodes.push(with_entries(&["strides"], |_| 1));
    nodes
}

/// With a sum for the body of a reduction or a scatter.
fn summing(graph: &Graph, index: usize) -> Option<Graph> {
    let (node, mut plain) = (&graph.nodes[index], graph.clone());
    let body = Region::all_of(node).pop().filter(|_| among("reduce reduce_window scatter", node.name()))?;
    body.only_op().filter(|body| body.name() != "add")?;
    plain.nodes[index] = Region::attach(&[Region::binary("add")], node.clone(), &[]);
    if node.name() != "scatter" {
        plain.nodes[index].inputs[1] = Some(plain.constant(identity("add", node.arrays(graph).first()?.dtype())?));
    }
    Some(plain)
}

/// With zero for each index, if one is out of range.
fn within_range(graph: &Graph, node: &Node) -> Option<Graph> {
    let mut plain = is_out_of_range(graph, node).then(|| graph.clone())?;
    for (operand, value) in node.operand_ids().into_iter().enumerate() {
        if graph.dialect.is_structural(node, operand) && graph.values[value].origin != Origin::Result {
            plain.values[value].array = Array::from_bits(graph.array(value).dtype(), graph.array(value).shape(), |_| 0);
        }
    }
    (plain.values != graph.values).then_some(plain)
}

/// With `to` for each extent `from`, in the attributes too, where they have such an extent.
fn resized(graph: &Graph, from: usize, to: usize) -> Option<Graph> {
    let (mut plain, resize) = (graph.clone(), |size: &usize| if *size == from { to } else { *size });
    for node in &mut plain.nodes {
        for name in ["shape", "limit_indices", "slice_sizes"] {
            let sizes: Vec<usize> = node.sizes(name)?.iter().map(resize).collect();
            node.attributes.entry(name.into()).and_modify(|value| *value = signed(&sizes).into());
        }
    }
    for value in plain.values.iter_mut().filter(|value| value.origin != Origin::Result) {
        value.array = value.array.resized(&value.array.shape().iter().map(resize).collect::<Vec<_>>());
    }
    (plain.nodes != graph.nodes).then_some(plain)
}

impl Reader for Graph {
    type Value = ValueId;

    fn constant(&mut self, array: &Array) -> ValueId {
        self.value(Origin::Constant, array.clone())
    }

    fn op(&mut self, node: &Node, operands: &[ValueId]) -> Option<Vec<ValueId>> {
        self.push(Node { inputs: operands.iter().copied().map(Some).collect(), ..node.clone() }).ok()
    }
}

/// With one run of a loop's body or of a branch in place of the op.
fn inlined(graph: &Graph, index: usize, region: &Region) -> Option<Graph> {
    let node = Some(&graph.nodes[index]).filter(|node| is_control(node))?;
    let (inputs, mut plain) = (node.operand_ids(), graph.clone());
    let ((operands, captures), mut later) = (own_and_captured(node, &inputs)?, plain.nodes.split_off(index + 1));
    plain.nodes.pop();
    let results = region.walk(&mut plain, if node.name() == "while" { operands } else { &[] }, captures)?;
    (results.len() == node.outputs.len()).then_some(())?;
    for value in later.iter_mut().flat_map(|node| node.inputs.iter_mut().flatten()).chain(&mut plain.outputs) {
        *value = node.outputs.iter().position(|output| output == value).map_or(*value, |at| results[at]);
    }
    plain.nodes.extend(later);
    Some(plain)
}
