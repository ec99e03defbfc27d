//! Gives each operator its ops and its costs.

use std::sync::Arc;

use smallvec::SmallVec;
use unlower_eval::Recording;
use unlower_tensor::{NodeId, Primitive};

use super::scene::{Found, Scene, is_leaf};
use super::{Kind, Operator};
use crate::{Cost, Depth, Membership, Runs};

const DEEPEST_LOOPS: usize = 16;

struct Tally<'a> {
    scene: &'a Scene<'a>,
    recording: &'a Recording,
    runs: &'a Runs,
    /// The outermost in the order of their results, then the parts of each.
    operators: Vec<Operator>,
    /// By the number that the scene gave it: its place in that list, and that of the outermost one that it is or is in.
    places: Vec<[u32; 2]>,
    /// By place: the arithmetic of its heaviest node.
    most_flops: Vec<u64>,
    /// By step.
    has_node: Vec<bool>,
    /// By node: the place of the last operator that has read it, and whether it is data that none has counted.
    read_by: Vec<u32>,
    is_new_weight: Vec<bool>,
}

/// The outermost operators, in the order of their results, and for [`Depth::ByCall`] the place of each step among them.
/// `is_data` says which nodes carry data.
pub(super) fn finish(
    scene: &Scene<'_>,
    is_data: Vec<bool>,
    recording: &Recording,
    runs: &Runs,
    depth: Depth,
) -> (Vec<Operator>, Vec<Membership>) {
    let found = &scene.found;
    let root = |number: u32| found[number as usize].root;
    let (mut outermost, mut parts) = (Vec::with_capacity(found.len()), Vec::new());
    for (number, own) in (0..).zip(found) {
        match own.whole {
            None => outermost.push((own.root, number)),
            Some(whole) => parts.push((whole, number)),
        }
    }
    // Each pattern's operators are in order already, which this sort makes use of.
    outermost.sort_by_key(|&(root, _)| root);
    let mut places = vec![[0; 2]; found.len()];
    (0..).zip(&outermost).for_each(|(place, &(_, number))| places[number as usize] = [place; 2]);
    parts.iter().for_each(|&(whole, number)| places[number as usize] = places[whole as usize]);
    if depth == Depth::Overview {
        parts.clear();
    }
    parts.sort_by_key(|&(whole, number)| (root(whole), root(number)));
    (outermost.len() as u32..).zip(&parts).for_each(|(place, &(_, number))| places[number as usize][0] = place);
    let numbers = outermost.iter().map(|&(_, number)| number).chain(parts.iter().map(|&(_, number)| number));
    let operators: Vec<_> = numbers.map(|number| empty(scene, &found[number as usize], recording, runs)).collect();
    let (most_flops, has_node, read_by) =
        (vec![0; operators.len()], vec![false; recording.steps.len()], vec![u32::MAX; scene.owners.len()]);
    let mut tally =
        Tally { scene, recording, runs, operators, places, most_flops, has_node, read_by, is_new_weight: is_data };
    for (id, owner) in scene.graph.ids().zip(&scene.owners).filter_map(|(id, owner)| Some((id, (*owner)?))) {
        tally.add_node(id, depth);
        tally.add_inputs(id, owner);
    }
    if depth >= Depth::ByOp {
        tally.add_ops_without_nodes();
    }
    let memberships = if depth == Depth::ByCall { tally.memberships() } else { Vec::new() };
    let Tally { mut operators, places, .. } = tally;
    for parts in parts.chunk_by(|a, b| a.0 == b.0).rev() {
        let [first, whole] = places[parts[0].1 as usize].map(|place| place as usize);
        operators[whole].parts = operators.split_off(first).into();
    }
    (operators, memberships)
}

/// With the bytes of its result.
#[inline]
fn empty(scene: &Scene<'_>, Found { form, kind, root, whole }: &Found, recording: &Recording, runs: &Runs) -> Operator {
    let root = &scene.graph[*root];
    let (op, bytes) =
        (recording.steps[root.origin as usize].op, root.ty.bytes().saturating_mul(runs.known(root.origin)));
    Operator {
        form: Arc::clone(&scene.forms[*form]),
        ops: SmallVec::new(),
        main_op: op,
        last_op: op,
        cost: Cost {
            flops: (*kind != Kind::Unknown).then_some(0),
            bytes: (whole.is_none() && bytes < u64::MAX).then_some(bytes),
            parameters: 0,
        },
        runs: runs.of(root.origin),
        parts: Box::default(),
    }
}

impl Tally<'_> {
    /// The places of the operators that a node is in.
    fn holders(&self, id: NodeId) -> impl Iterator<Item = usize> + use<> {
        let places = self.scene.owners[id.index()].map_or([0; 2], |owner| self.places[owner as usize]);
        let count = self.scene.owners[id.index()].map_or(0, |_| 1 + usize::from(places[0] != places[1]));
        places.into_iter().take(count).map(|place| place as usize)
    }

    fn add_node(&mut self, id: NodeId, depth: Depth) {
        let (origin, flops) = (self.scene.graph[id].origin, self.scene.graph.flops(id));
        let (op, total) = (self.recording.steps[origin as usize].op, flops.saturating_mul(self.runs.known(origin)));
        self.has_node[origin as usize] = true;
        for place in self.holders(id) {
            let operator = &mut self.operators[place];
            if depth >= Depth::ByOp && operator.ops.last() != Some(&op) {
                operator.ops.push(op);
            }
            operator.cost = operator.cost.plus(Cost { flops: Some(total), ..Cost::ZERO });
            if flops > self.most_flops[place] {
                (self.most_flops[place], operator.main_op) = (flops, op);
            }
        }
    }

    /// What `id`, of operator number `owner`, reads from outside that. A weight is a parameter of its first user.
    fn add_inputs(&mut self, id: NodeId, owner: u32) {
        let (scene, graph, whole) = (self.scene, self.scene.graph, self.places[owner as usize][1]);
        for (place, &operand) in graph[id].operands.iter().enumerate() {
            let is_inside = scene.owners[operand.index()].is_some_and(|other| self.places[other as usize][1] == whole);
            if is_inside
                || scene.uniform(operand).is_some()
                || std::mem::replace(&mut self.read_by[operand.index()], whole) == whole
            {
                continue;
            }
            // A lookup reads only the rows that it gives.
            let is_table =
                place == 0 && graph[id].primitive == Primitive::Gather && scene.count(operand) > scene.count(id);
            let bytes =
                graph[if is_table { id } else { operand }].ty.bytes().saturating_mul(self.runs.known(graph[id].origin));
            // A loop hands its weights on to its body.
            let handed_on =
                |&id: &NodeId| graph[id].operands.first().copied().filter(|_| is_leaf(&graph[id].primitive));
            let stored =
                std::iter::successors(Some(operand), handed_on).take(DEEPEST_LOOPS).find(|&id| graph.is_stored(id));
            let weight = stored.filter(|stored| std::mem::take(&mut self.is_new_weight[stored.index()]));
            let cost = &mut self.operators[whole as usize].cost;
            *cost = cost.plus(Cost {
                bytes: Some(bytes),
                parameters: weight.map_or(0, |weight| scene.count(weight)),
                ..Cost::ZERO
            });
        }
    }

    /// By step.
    fn memberships(&self) -> Vec<Membership> {
        let (scene, graph) = (self.scene, self.scene.graph);
        let mut memberships = vec![Membership::default(); self.has_node.len()];
        let (mut most_flops, mut first_parts) = (vec![0; memberships.len()], vec![u32::MAX; self.operators.len()]);
        for &[place, whole] in self.places.iter().filter(|[place, whole]| place != whole) {
            first_parts[whole as usize] = first_parts[whole as usize].min(place);
        }
        let mut main_steps = vec![None; self.operators.len()];
        for (id, owner) in graph.ids().zip(&scene.owners).filter_map(|(id, owner)| Some((id, (*owner)?))) {
            let ([place, whole], step) = (self.places[owner as usize], graph[id].origin as usize);
            let (membership, flops) = (&mut memberships[step], graph.flops(id));
            if membership.operator.is_none() || flops > most_flops[step] {
                most_flops[step] = flops;
                membership.operator = Some(whole);
                membership.part = (place != whole).then(|| place - first_parts[whole as usize]);
            }
            if self.recording.steps[step].op == self.operators[whole as usize].main_op {
                main_steps[whole as usize].get_or_insert(step);
            }
        }
        for (operator, step) in (0..).zip(main_steps) {
            step.into_iter().for_each(|step| memberships[step].leads.push(operator));
        }
        memberships
    }

    /// Calls, copies, and repeats of earlier work belong where their results do.
    fn add_ops_without_nodes(&mut self) {
        for number in 0..self.has_node.len() {
            let Some(result) =
                self.recording.steps.get(number).filter(|_| !self.has_node[number]).and_then(|step| step.result)
            else {
                continue;
            };
            self.holders(result).for_each(|place| self.operators[place].ops.push(self.recording.steps[number].op));
        }
        for operator in self.operators.iter_mut().filter(|operator| operator.ops.len() > 1) {
            operator.ops.sort_unstable();
            operator.ops.dedup();
        }
    }
}
