//! A graph under change, which stays valid and tame.

use unlower_fuzz_core::{Array, F16, Guidance, Rng};
use unlower_fuzz_graph::{Graph, Language, Node, Origin, ValueId};

use crate::chance::Chance;

/// No result is larger, unless one of its operands is. Larger tensors cost time and find little more.
pub const MOST_ELEMENTS: usize = 2048;

/// One operand of one node.
#[derive(Clone, Copy)]
pub struct Use {
    pub node: usize,
    pub operand: usize,
    pub value: ValueId,
}

/// Methods that give `None` may leave it broken, so they are called within [`Draft::attempt`].
pub struct Draft<'a> {
    pub graph: Graph,
    pub language: &'a dyn Language,
    pub guidance: &'a Guidance,
}

/// The size of its largest element; infinite if one is NaN.
pub fn magnitude(array: &Array) -> f64 {
    array.numbers().fold(0.0, |most, number| if number.is_nan() { f64::INFINITY } else { most.max(number.abs()) })
}

/// For each value, whether it is a shape, an axis or an index, or an integer from which one is computed.
pub fn steering(graph: &Graph) -> Vec<bool> {
    let mut steers = vec![false; graph.values.len()];
    for node in graph.nodes.iter().rev() {
        let feeds_one = node.outputs.iter().any(|&value| steers[value]);
        for (operand, &value) in node.inputs.iter().enumerate() {
            let Some(value) = value else { continue };
            steers[value] |=
                graph.dialect.is_structural(node, operand) || feeds_one && !graph.array(value).dtype().is_float();
        }
    }
    steers
}

/// Makes outputs of the results of each node that nothing needs.
pub fn return_loose_ends(graph: &mut Graph) {
    let mut is_used = vec![false; graph.values.len()];
    let used = graph.nodes.iter().flat_map(Node::used).chain(graph.outputs.iter().copied());
    used.for_each(|value| is_used[value] = true);
    let loose = graph.nodes.iter().filter(|node| !node.outputs.iter().any(|&value| is_used[value]));
    graph.outputs.extend(loose.flat_map(|node| &node.outputs));
}

/// Whether the results are small, and far from overflow unless an operand, such as a mask, is not.
fn is_moderate(graph: &Graph, node: &Node) -> bool {
    let operands = || node.used().map(|value| graph.array(value));
    node.outputs.iter().map(|&value| graph.array(value)).all(|result| {
        let (size, limit) = (magnitude(result), if result.dtype() == F16 { 2e3 } else { 1e6 });
        let is_inherited = || !result.numbers().any(f64::is_nan) && operands().any(|array| magnitude(array) >= size);
        (result.count() <= MOST_ELEMENTS || operands().any(|array| array.count() >= result.count()))
            && (size <= limit || is_inherited())
    })
}

impl Draft<'_> {
    /// Makes a change, and undoes it if it gives up.
    pub fn attempt(&mut self, change: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        let before = self.graph.clone();
        let is_done = change(self).is_some();
        if !is_done {
            self.graph = before;
        }
        is_done
    }

    /// Whether a compiler may be off by design. Further ops or other numbers could magnify that beyond the allowance.
    pub fn is_approximate(&self) -> bool {
        self.graph.allowance > 0.0
    }

    fn accepts(&self, node: &Node) -> bool {
        self.language.admits(node) && is_moderate(&self.graph, node) && self.language.is_tame(&self.graph, node)
    }

    /// Evaluates the nodes that take or give one of `changed`, and those that they affect.
    pub fn settle(&mut self, changed: impl IntoIterator<Item = ValueId>) -> Option<()> {
        let mut is_stale = vec![false; self.graph.values.len()];
        changed.into_iter().for_each(|value| is_stale[value] = true);
        for node in &self.graph.nodes {
            if !node.used().chain(node.outputs.iter().copied()).any(|value| is_stale[value]) {
                continue;
            }
            let results = self.graph.dialect.apply(&self.graph, node).ok()?;
            (results.len() == node.outputs.len()).then_some(())?;
            for (&output, array) in node.outputs.iter().zip(results) {
                is_stale[output] = self.graph.values[output].array != array;
                self.graph.values[output].array = array;
            }
            self.accepts(node).then_some(())?;
        }
        Some(())
    }

    /// Evaluates every node.
    pub fn settle_all(&mut self) -> Option<()> {
        self.settle(0..self.graph.values.len())
    }

    pub fn change_version(&mut self, version: i64) -> Option<()> {
        self.graph = self.language.with_version(&self.graph, version)?;
        self.graph.nodes.iter().all(|node| self.accepts(node)).then_some(())
    }

    /// Gives an input or a constant other elements.
    pub fn set(&mut self, value: ValueId, array: Array) -> Option<()> {
        (*self.graph.array(value) != array).then_some(())?;
        self.graph.values[value].array = array;
        self.settle([value])
    }

    /// Lets `build` add nodes at the end, and checks them.
    pub fn extend(&mut self, build: impl FnOnce(&mut Graph) -> Option<ValueId>) -> Option<ValueId> {
        let known = self.graph.nodes.len();
        let value = build(&mut self.graph)?;
        self.graph.nodes[known..].iter().all(|node| self.accepts(node)).then_some(value)
    }

    /// Replaces an operand by what `build` makes from the nodes before it: there alone, or in all later uses too.
    pub fn interpose(
        &mut self,
        at: Use,
        is_for_all: bool,
        build: impl FnOnce(&mut Graph) -> Option<ValueId>,
    ) -> Option<()> {
        let mut later = self.graph.nodes.split_off(at.node);
        let value = self.extend(build)?;
        let mut changed = Vec::new();
        for (distance, node) in later.iter_mut().enumerate() {
            for (operand, input) in node.inputs.iter_mut().enumerate() {
                if *input == Some(at.value) && (is_for_all || (distance, operand) == (0, at.operand)) {
                    *input = Some(value);
                    changed.extend(node.outputs.first());
                }
            }
        }
        self.graph.nodes.append(&mut later);
        self.settle(changed)
    }

    /// Adds a random op on some of `values`, and returns its result. The graph still returns what it did.
    pub fn branch(&mut self, values: &[ValueId], rng: &mut Rng) -> Option<()> {
        (!values.is_empty()).then_some(())?;
        let (language, guidance) = (self.language, self.guidance);
        let result = self.extend(|graph| language.grow(graph, values, rng, guidance))?;
        if self.graph.values[result].origin == Origin::Result && !self.graph.outputs.contains(&result) {
            self.graph.outputs.push(result);
        }
        Some(())
    }

    /// Adds up to `count` random ops, mostly on the outputs, whose place they take.
    pub fn grow(&mut self, count: usize, rng: &mut Rng) {
        for _ in 0..count {
            let (mut values, known) = (self.sources(self.graph.nodes.len()), self.graph.nodes.len());
            if !self.graph.outputs.is_empty() && rng.bool() {
                values.retain(|value| self.graph.outputs.contains(value));
            }
            if !self.is_approximate() && (0..3).any(|_| self.attempt(|draft| draft.branch(&values, rng))) {
                let taken: Vec<ValueId> = self.graph.nodes[known..].iter().flat_map(Node::used).collect();
                self.hand_on(&taken, rng);
            }
        }
    }

    /// As a rule, stops returning values that now have a consumer, since few passes fuse across an output.
    pub fn hand_on(&mut self, values: &[ValueId], rng: &mut Rng) {
        self.graph.outputs.retain(|output| !values.contains(output) || rng.percent(8));
        return_loose_ends(&mut self.graph);
    }

    /// Every operand.
    pub fn uses(&self) -> Vec<Use> {
        let mut uses = Vec::new();
        for (node, Node { inputs, .. }) in self.graph.nodes.iter().enumerate() {
            let given = inputs.iter().enumerate();
            uses.extend(given.filter_map(|(operand, &value)| Some(Use { node, operand, value: value? })));
        }
        uses
    }

    /// The operands that may be replaced by any of the same type.
    pub fn data_uses(&self) -> Vec<Use> {
        let steers = steering(&self.graph);
        self.uses().into_iter().filter(|at| !steers[at.value]).collect()
    }

    /// The values of one origin that are used as data.
    pub fn data(&self, origin: Origin) -> Vec<ValueId> {
        let mut values: Vec<ValueId> = self.data_uses().iter().map(|at| at.value).collect();
        values.retain(|&value| self.graph.values[value].origin == origin);
        values.sort_unstable();
        values.dedup();
        values
    }

    /// What a new op in place `node` may take: inputs, then earlier results, if their numbers are ordinary.
    pub fn sources(&self, node: usize) -> Vec<ValueId> {
        let Graph { values, nodes, .. } = &self.graph;
        let mut inputs = self.data(Origin::Input);
        if nodes.is_empty() {
            inputs.extend((0..values.len()).filter(|&value| values[value].origin == Origin::Input));
        }
        let results = nodes[..node].iter().flat_map(|node| node.outputs.iter().copied());
        let is_ordinary = |array: &Array| array.count() > 0 && magnitude(array) <= 300.0;
        inputs.into_iter().chain(results).filter(|&value| is_ordinary(&values[value].array)).collect()
    }

    /// Copies in the values of `other`, and its nodes before node number `place`. Gives what was added to each id.
    pub fn insert(&mut self, other: &Graph, place: usize) -> usize {
        let offset = self.graph.values.len();
        self.graph.values.extend(other.values.iter().cloned());
        let moved = other.nodes.iter().cloned().map(|mut node| {
            node.inputs.iter_mut().flatten().chain(&mut node.outputs).for_each(|value| *value += offset);
            node
        });
        self.graph.nodes.splice(place..place, moved);
        self.graph.outputs.extend(other.outputs.iter().map(|value| value + offset));
        offset
    }
}
