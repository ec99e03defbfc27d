//! Gives each operator its ops and its costs.

use unlower_eval::Recording;
use unlower_tensor::NodeId;

use super::scene::{Found, Scene, is_leaf};
use super::{Kind, Operator};
use crate::{Cost, Runs};

const DEEPEST_LOOPS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Sums {
    flops: u64,
    bytes: u64,
    parameters: u64,
    most_flops: u64,
}

/// `is_new_weight` starts as which nodes carry data.
pub(super) fn finish(mut scene: Scene<'_>, mut is_new_weight: Vec<bool>, recording: &Recording, runs: &Runs) -> Vec<Operator> {
    let graph = scene.graph;
    let mut found = std::mem::take(&mut scene.found);
    let wholes: Vec<u32> = (0..).zip(&found).map(|(number, found)| found.whole.unwrap_or(number)).collect();
    let (owners, mut sums) = (&scene.owners, vec![Sums::default(); found.len()]);
    let with_whole =
        |owner: u32| [Some(owner), Some(wholes[owner as usize]).filter(|&whole| whole != owner)].into_iter().flatten();
    // By node: the last operator that has counted it as an input.
    let mut counted_by: Vec<Option<u32>> = vec![None; owners.len()];
    for (id, owner) in graph.ids().zip(owners).filter_map(|(id, owner)| Some((id, (*owner)?))) {
        let (node, whole, flops) = (&graph[id], wholes[owner as usize], graph.flops(id));
        for number in with_whole(owner).map(|number| number as usize) {
            let (sums, found) = (&mut sums[number], &mut found[number]);
            found.operator.ops.push(recording.steps[node.origin as usize].op);
            if flops > sums.most_flops || sums.most_flops == 0 && id == found.root {
                (sums.most_flops, found.operator.main_op) = (flops, recording.steps[node.origin as usize].op);
            }
            sums.flops = sums.flops.saturating_add(flops.saturating_mul(runs.known(node.origin)));
        }
        let sums = &mut sums[whole as usize];
        for (place, &operand) in node.operands.iter().enumerate() {
            let is_inside = owners[operand.index()].is_some_and(|other| wholes[other as usize] == whole);
            let before = if is_inside || scene.uniform(operand).is_some() {
                continue;
            } else {
                counted_by[operand.index()].replace(whole)
            };
            let is_table = found[whole as usize].operator.kind == Kind::Gather
                && place == 0
                && scene.count(operand) > scene.count(found[whole as usize].root);
            let read = if is_table { found[whole as usize].root } else { operand };
            sums.bytes = sums.bytes.saturating_add(if before == Some(whole) { 0 } else { graph[read].ty.bytes() });
            // A loop hands its weights on to its body.
            let handed_on =
                |&id: &NodeId| graph[id].operands.first().copied().filter(|_| is_leaf(&graph[id].primitive));
            let stored =
                std::iter::successors(Some(operand), handed_on).take(DEEPEST_LOOPS).find(|&id| graph.is_stored(id));
            let weight = stored.filter(|stored| std::mem::take(&mut is_new_weight[stored.index()]));
            sums.parameters = sums.parameters.saturating_add(weight.map_or(0, |weight| scene.count(weight)));
        }
    }
    // Ops that made no node of their own: calls, copies, and repeats of earlier work.
    for (number, step) in recording.steps.iter().enumerate() {
        let Some(result) = step.result.filter(|result| graph[*result].origin as usize != number) else { continue };
        owners[result.index()]
            .into_iter()
            .flat_map(with_whole)
            .for_each(|owner| found[owner as usize].operator.ops.push(step.op));
    }
    for (Found { operator, root, whole }, sums) in found.iter_mut().zip(sums) {
        let origin = graph[*root].origin;
        let bytes = sums.bytes.saturating_add(graph[*root].ty.bytes()).saturating_mul(runs.known(origin));
        operator.cost = Cost {
            flops: Some(sums.flops).filter(|_| operator.kind != Kind::Unknown),
            bytes: whole.is_none().then_some(bytes),
            parameters: sums.parameters,
        };
        (operator.runs, operator.last_op) = (runs.of(origin), recording.steps[origin as usize].op);
        operator.ops.sort_unstable();
        operator.ops.dedup();
    }
    nested(found)
}

/// The outermost operators in the order of their results, each with its parts.
fn nested(found: Vec<Found>) -> Vec<Operator> {
    let mut order: Vec<(bool, NodeId, u32)> =
        (0..).zip(&found).map(|(number, found)| (found.whole.is_none(), found.root, number)).collect();
    order.sort_unstable();
    let mut found: Vec<Option<Found>> = found.into_iter().map(Some).collect();
    let mut outermost = Vec::with_capacity(order.iter().filter(|entry| entry.0).count());
    for (_, _, number) in order {
        let Some(Found { operator, whole, .. }) = found[number as usize].take() else { continue };
        match whole.and_then(|whole| found[whole as usize].as_mut()) {
            Some(whole) => {
                whole.operator.parts.reserve_exact(3usize.saturating_sub(whole.operator.parts.len()));
                whole.operator.parts.push(operator);
            }
            None => outermost.push(operator),
        }
    }
    outermost
}
