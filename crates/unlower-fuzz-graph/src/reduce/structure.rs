//! Fewer nodes, outputs and edges.

use crate::{Graph, Origin, ValueId};

/// Each half of a list, and then the list without each item. None is empty.
pub(super) fn parts<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    if items.len() < 2 {
        return Vec::new();
    }
    let (first, second) = items.split_at(items.len() / 2);
    let without = (0..items.len()).filter(|_| items.len() > 2).map(|at| [&items[..at], &items[at + 1..]].concat());
    [first.to_vec(), second.to_vec()].into_iter().chain(without).collect()
}

pub(super) fn fewer_outputs(graph: &Graph) -> Vec<Graph> {
    parts(&graph.outputs).into_iter().map(|outputs| Graph { outputs, ..graph.clone() }).collect()
}

/// Only the nodes that `is_kept` picks. What the others gave is fed to them, or is a constant where a compiler would
/// have known it. If `exposes`, what the others took becomes an output.
fn keeping(graph: &Graph, is_kept: impl Fn(usize) -> bool, exposes: bool) -> Graph {
    let (is_fixed, mut kept) = (graph.fixed_values(), graph.clone());
    let dropped = || graph.nodes.iter().enumerate().filter(|&(index, _)| !is_kept(index)).map(|(_, node)| node);
    kept.nodes =
        (0..graph.nodes.len()).filter(|&index| is_kept(index)).map(|index| graph.nodes[index].clone()).collect();
    for &value in dropped().flat_map(|node| &node.outputs) {
        let is_known = is_fixed[value] || kept.uses(false).any(|steering| steering == value);
        kept.values[value].origin = if is_known { Origin::Constant } else { Origin::Input };
    }
    let taken = dropped().filter(|_| exposes).flat_map(|node| node.operands()).map(|(_, value)| value);
    kept.outputs.clear();
    for value in graph.outputs.iter().copied().chain(taken) {
        if kept.values[value].origin == Origin::Result && !kept.outputs.contains(&value) {
            kept.outputs.push(value);
        }
    }
    kept
}

/// Runs of nodes: halves, and then three quarters.
pub(super) fn windows(graph: &Graph) -> Vec<Graph> {
    let count = graph.nodes.len();
    let quarters: &[(usize, usize)] = match count {
        ..4 => &[],
        4..8 => &[(0, 2), (2, 4), (1, 3)],
        _ => &[(0, 2), (2, 4), (1, 3), (0, 3), (1, 4)],
    };
    let window = |&(from, to): &(usize, usize)| from * count / 4..to * count / 4;
    quarters.iter().map(window).map(|window| keeping(graph, |index| window.contains(&index), true)).collect()
}

/// From the last on. What only that node needed goes with it, unless the node gives an output.
pub(super) fn without_a_node(graph: &Graph) -> Vec<Graph> {
    let without = |dropped: usize| {
        let is_last = graph.nodes[dropped].outputs.iter().any(|value| graph.outputs.contains(value));
        keeping(graph, |index| index != dropped, is_last)
    };
    (0..graph.nodes.len()).rev().map(without).collect()
}

/// A node's users take its operand in place of its result.
pub(super) fn bypassed(graph: &Graph) -> Vec<Graph> {
    let mut candidates = Vec::new();
    for node in &graph.nodes {
        let is_used = |result: &&ValueId| graph.uses(true).any(|value| value == **result);
        let Some(&result) = node.outputs.iter().find(is_used) else { continue };
        let computed = node.operands().filter(|&(index, value)| graph.is_data(node, index) && !graph.is_stated(value));
        // In place of an input, taking the node out does the same.
        let sources = computed.map(|(_, value)| value).filter(|&value| graph.values[value].origin == Origin::Result);
        candidates.extend(sources.take(2).filter_map(|source| {
            graph.after(|graph| {
                let uses = graph.nodes.iter_mut().flat_map(|node| node.inputs.iter_mut().flatten());
                uses.chain(&mut graph.outputs).filter(|value| **value == result).for_each(|value| *value = source);
            })
        }));
    }
    candidates
}

/// One use of a value that has several takes a copy of it.
pub(super) fn unshared(graph: &Graph) -> Vec<Graph> {
    let (is_fixed, mut is_seen) = (graph.fixed_values(), vec![false; graph.values.len()]);
    let mut candidates = Vec::new();
    for (place, node) in graph.nodes.iter().enumerate() {
        for (index, value) in node.operands().filter(|&(index, _)| graph.is_data(node, index)) {
            let is_first = !std::mem::replace(&mut is_seen[value], true);
            let is_shared = graph.uses(true).filter(|&other| other == value).count() > 1;
            // The uses of a leaf are all alike, but it may be any use of a result that matters.
            if is_shared && !(is_first && graph.values[value].origin != Origin::Result) {
                let (mut copy, origin) =
                    (graph.clone(), if is_fixed[value] { Origin::Constant } else { Origin::Input });
                copy.nodes[place].inputs[index] = Some(copy.value(origin, graph.array(value).clone()));
                candidates.push(copy);
            }
        }
    }
    candidates
}
