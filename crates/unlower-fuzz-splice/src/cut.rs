//! Cuts connected pieces out of a graph.

use std::collections::{BTreeMap, BTreeSet};

use unlower_fuzz_core::Rng;
use unlower_fuzz_graph::{Graph, Origin};

use crate::draft::{return_loose_ends, steering};

const LARGEST_PIECE: usize = 8;
const LARGEST_WHOLE: usize = 48;

pub struct Cutter<'a> {
    graph: &'a Graph,
    /// For each node, those that it feeds or is fed by, and the next and the last to share an operand with it.
    neighbours: Vec<Vec<usize>>,
    /// For each value, whether it is a constant where a cut leaves it open.
    is_fixed: Vec<bool>,
}

impl<'a> Cutter<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut neighbours = vec![Vec::new(); graph.nodes.len()];
        let (mut producers, mut last_users) = (vec![None; graph.values.len()], vec![None; graph.values.len()]);
        let is_constant = graph.fixed_values();
        for (index, node) in graph.nodes.iter().enumerate() {
            for value in node.used() {
                let sibling = last_users[value].replace(index).filter(|_| !is_constant[value]);
                for other in [producers[value], sibling].into_iter().flatten() {
                    neighbours[index].push(other);
                    neighbours[other].push(index);
                }
            }
            node.outputs.iter().for_each(|&value| producers[value] = Some(index));
        }
        let is_fixed = is_constant.iter().zip(steering(graph)).map(|(&is_constant, steers)| is_constant || steers);
        Self { graph, neighbours, is_fixed: is_fixed.collect() }
    }

    /// A random one of at least two nodes.
    pub fn piece(&self, rng: &mut Rng) -> Option<Graph> {
        let mut chosen = BTreeSet::from([rng.choice(0..self.graph.nodes.len())?]);
        for _ in 1..rng.usize(2..=LARGEST_PIECE) {
            let border = chosen.iter().flat_map(|&node| &self.neighbours[node]).filter(|node| !chosen.contains(node));
            let border: Vec<usize> = border.copied().collect();
            chosen.extend(rng.choice(border));
        }
        (chosen.len() > 1).then(|| self.extract(chosen))
    }

    /// Each connected part that is small, as a test of one fusion is.
    pub fn wholes(&self) -> Vec<Graph> {
        let (mut wholes, mut is_seen) = (Vec::new(), vec![false; self.graph.nodes.len()]);
        for start in 0..is_seen.len() {
            let (mut part, mut waiting) = (BTreeSet::new(), vec![start]);
            while let Some(node) = waiting.pop() {
                if !std::mem::replace(&mut is_seen[node], true) {
                    part.insert(node);
                    waiting.extend(&self.neighbours[node]);
                }
            }
            wholes.extend((2..=LARGEST_WHOLE).contains(&part.len()).then(|| self.extract(part)));
        }
        wholes
    }

    fn extract(&self, nodes: BTreeSet<usize>) -> Graph {
        let mut piece = Graph::new(self.graph.dialect, self.graph.version);
        piece.allowance = self.graph.allowance;
        let mut copies = BTreeMap::new();
        for index in nodes {
            let mut node = self.graph.nodes[index].clone();
            for value in node.inputs.iter_mut().flatten() {
                let origin = if self.is_fixed[*value] { Origin::Constant } else { Origin::Input };
                *value = *copies.entry(*value).or_insert_with(|| piece.value(origin, self.graph.array(*value).clone()));
            }
            let originals = node.outputs.clone();
            let results = originals.iter().map(|&value| self.graph.array(value).clone()).collect();
            copies.extend(originals.into_iter().zip(piece.push_known(node, results)));
        }
        return_loose_ends(&mut piece);
        piece
    }
}
