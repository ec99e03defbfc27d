//! Gives each operator its ops and its costs.

use std::sync::Arc;

use smallvec::SmallVec;
use unlower_eval::Recording;
use unlower_tensor::NodeId;

use super::scene::{Found, Scene, is_leaf};
use super::{Kind, Operator};
use crate::{Cost, Runs};

const DEEPEST_LOOPS: usize = 16;

struct Tally<'a> {
    scene: &'a Scene<'a>,
    recording: &'a Recording,
    runs: &'a Runs,
    /// The outermost in the order of their results, then the parts of each.
    operators: Vec<Operator>,
    /// By the number that the scene gave it: its place in that list, and that of the outermost one that it is or is in.
    places: Vec<[u32; 2]>,
}

/// The outermost operators, in the order of their results. `is_data` says which nodes carry data.
pub(super) fn finish(scene: &Scene<'_>, is_data: Vec<bool>, recording: &Recording, runs: &Runs) -> Vec<Operator> {
    let found = &scene.found;
    let whole_of = |own: &Found| own.whole.map_or(0, |whole| 1 + found[whole as usize].root.index() as u64);
    let mut order: Vec<(u64, u32)> =
        (0..).zip(found).map(|(number, own)| (whole_of(own) << 32 | own.root.index() as u64, number)).collect();
    order.sort_unstable_by_key(|entry| entry.0);
    let mut places = vec![[0; 2]; found.len()];
    for (place, &(.., number)) in (0..).zip(&order) {
        places[number as usize] =
            [place, found[number as usize].whole.map_or(place, |whole| places[whole as usize][0])];
    }
    let operators = order.iter().map(|&(.., number)| empty(scene, &found[number as usize], recording, runs)).collect();
    let mut tally = Tally { scene, recording, runs, operators, places };
    tally.add_ops();
    tally.add_inputs(is_data);
    let Tally { mut operators, places, .. } = tally;
    for parts in
        order[order.partition_point(|entry| entry.0 >> 32 == 0)..].chunk_by(|a, b| a.0 >> 32 == b.0 >> 32).rev()
    {
        let [first, whole] = places[parts[0].1 as usize].map(|place| place as usize);
        operators[whole].parts = operators.split_off(first).into();
    }
    operators
}

/// With the bytes of its result.
fn empty(scene: &Scene<'_>, Found { form, root, whole }: &Found, recording: &Recording, runs: &Runs) -> Operator {
    let root = &scene.graph[*root];
    let (op, bytes) =
        (recording.steps[root.origin as usize].op, root.ty.bytes().saturating_mul(runs.known(root.origin)));
    Operator {
        form: Arc::clone(form),
        ops: SmallVec::new(),
        main_op: op,
        last_op: op,
        cost: Cost {
            flops: (form.kind != Kind::Unknown).then_some(0),
            bytes: whole.is_none().then_some(bytes),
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

    fn add_ops(&mut self) {
        let (graph, steps, mut most_flops) = (self.scene.graph, &self.recording.steps, vec![0; self.operators.len()]);
        for id in graph.ids().filter(|id| self.scene.owners[id.index()].is_some()) {
            let (origin, flops) = (graph[id].origin, graph.flops(id));
            for place in self.holders(id) {
                let (operator, op) = (&mut self.operators[place], steps[origin as usize].op);
                operator.ops.push(op);
                operator.cost.flops =
                    operator.cost.flops.map(|sum| sum.saturating_add(flops.saturating_mul(self.runs.known(origin))));
                if flops > most_flops[place] {
                    (most_flops[place], operator.main_op) = (flops, op);
                }
            }
        }
        // Ops that made no node of their own: calls, copies, and repeats of earlier work.
        for (number, step) in steps.iter().enumerate() {
            let Some(result) = step.result.filter(|result| graph[*result].origin as usize != number) else { continue };
            self.holders(result).for_each(|place| self.operators[place].ops.push(step.op));
        }
        for operator in &mut self.operators {
            operator.ops.sort_unstable();
            operator.ops.dedup();
        }
    }

    /// A weight counts as a parameter for its first user.
    fn add_inputs(&mut self, mut is_new_weight: Vec<bool>) {
        let (scene, graph) = (self.scene, self.scene.graph);
        let whole_of = |id: NodeId| scene.owners[id.index()].map(|owner| self.places[owner as usize][1]);
        // By node: the last operator that has read it.
        let mut read_by: Vec<Option<u32>> = vec![None; scene.owners.len()];
        for (id, whole) in graph.ids().filter_map(|id| Some((id, whole_of(id)?))) {
            for (place, &operand) in graph[id].operands.iter().enumerate() {
                if whole_of(operand) == Some(whole)
                    || scene.uniform(operand).is_some()
                    || read_by[operand.index()].replace(whole) == Some(whole)
                {
                    continue;
                }
                let operator = &mut self.operators[whole as usize];
                // A lookup reads only the rows that it gives.
                let root = || scene.owners[id.index()].map_or(id, |owner| scene.found[owner as usize].root);
                let is_table =
                    operator.kind == Kind::Gather && place == 0 && scene.count(operand) > scene.count(root());
                let bytes = graph[if is_table { root() } else { operand }]
                    .ty
                    .bytes()
                    .saturating_mul(self.runs.known(graph[id].origin));
                // A loop hands its weights on to its body.
                let handed_on =
                    |&id: &NodeId| graph[id].operands.first().copied().filter(|_| is_leaf(&graph[id].primitive));
                let stored =
                    std::iter::successors(Some(operand), handed_on).take(DEEPEST_LOOPS).find(|&id| graph.is_stored(id));
                let weight = stored.filter(|stored| std::mem::take(&mut is_new_weight[stored.index()]));
                let parameters = weight.map_or(0, |weight| scene.count(weight));
                operator.cost = operator.cost.plus(Cost { bytes: Some(bytes), parameters, ..Cost::ZERO });
            }
        }
    }
}
