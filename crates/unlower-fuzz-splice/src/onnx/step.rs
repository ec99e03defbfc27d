//! Helps to write one random node.

use unlower_fuzz_core::{Array, Draw, Dtype, Rng};
use unlower_fuzz_graph::{Attribute, Graph, Node, Origin, ValueId, data, onnx};

use crate::chance::Chance;

pub fn cast(x: ValueId, dtype: Dtype) -> Node {
    Node::new("Cast", [x]).with("to", onnx::dtype_code(dtype).unwrap_or_default())
}

/// A node whose further operands are constant lists.
pub fn with_lists(graph: &mut Graph, op: &str, x: ValueId, lists: &[&[i64]]) -> Node {
    Node::new(op, [x].into_iter().chain(lists.iter().map(|list| graph.constant(Array::list(list)))))
}

/// An op that is to be applied to `x`. Its rule adds inputs and constants, and never nodes.
pub struct Step<'a> {
    pub graph: &'a mut Graph,
    pub rng: &'a mut Rng,
    pub op: &'a str,
    pub x: ValueId,
    /// Of `x`, as are the next two.
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub rank: usize,
    /// What other operands may be.
    pool: &'a [ValueId],
}

impl<'a> Step<'a> {
    pub fn new(graph: &'a mut Graph, rng: &'a mut Rng, op: &'a str, x: ValueId, pool: &'a [ValueId]) -> Self {
        let (dtype, shape) = (graph.array(x).dtype(), graph.array(x).shape().to_vec());
        Self { graph, rng, op, x, dtype, rank: shape.len(), shape, pool }
    }

    /// The op on `x` alone.
    pub fn alone(&self) -> Node {
        Node::new(self.op, [self.x])
    }

    /// The op on `x` and `others`.
    pub fn on(&self, others: &[ValueId]) -> Node {
        Node::new(self.op, [&[self.x], others].concat())
    }

    pub fn on_lists(&mut self, lists: &[&[i64]]) -> Node {
        with_lists(self.graph, self.op, self.x, lists)
    }

    /// Sets an attribute to one of `values`, or as often leaves it out.
    pub fn maybe<T: Into<Attribute> + Copy, const N: usize>(&mut self, node: Node, name: &str, values: [T; N]) -> Node {
        if self.rng.bool() { node.with(name, self.rng.pick(&values)) } else { node }
    }

    /// Mostly a constant.
    pub fn parameter(&mut self, array: Array) -> ValueId {
        self.graph.value(if self.rng.percent(85) { Origin::Constant } else { Origin::Input }, array)
    }

    /// A parameter of the type of `x`.
    pub fn weights(&mut self, shape: &[usize]) -> ValueId {
        let array = match self.dtype.is_float() {
            true => data::between(self.rng, self.dtype, shape, -1.0, 1.0),
            false => data::random(self.rng, self.dtype, shape),
        };
        self.parameter(array)
    }

    pub fn between(&mut self, shape: &[usize], low: f64, high: f64) -> ValueId {
        let array = data::between(self.rng, self.dtype, shape, low, high);
        self.parameter(array)
    }

    pub fn scalar(&mut self, number: f64) -> ValueId {
        self.graph.constant(Array::scalar(self.dtype, number))
    }

    /// Often one of the pool, if `fits` finds any.
    pub fn existing(&mut self, fits: impl Fn(&Array) -> bool) -> Option<ValueId> {
        let mut fitting: Vec<ValueId> = self.pool.iter().copied().filter(|&v| fits(self.graph.array(v))).collect();
        fitting.retain(|&value| value != self.x || self.rng.percent(25));
        self.rng.choice(fitting).filter(|_| self.rng.percent(55))
    }

    /// A shape that broadcasts with that of `x`.
    pub fn broadcast_shape(&mut self) -> Vec<usize> {
        match self.rng.u32(..12) {
            0..3 => vec![],
            3 => vec![1; self.rng.usize(1..=self.rank + 1)],
            4..6 => self.shape[self.rng.usize(..=self.rank)..].to_vec(),
            6..8 => self.shape.iter().map(|&extent| if self.rng.bool() { extent } else { 1 }).collect(),
            8 => self.shape.iter().map(|&extent| if extent == 1 { 3 } else { extent }).collect(),
            _ => self.shape.clone(),
        }
    }

    /// A value of this type that broadcasts with `x`.
    pub fn partner(&mut self, dtype: Dtype) -> ValueId {
        let own = self.shape.clone();
        let broadcasts =
            |shape: &[usize]| shape.iter().rev().zip(own.iter().rev()).all(|(&a, &b)| a == b || a == 1 || b == 1);
        if let Some(value) = self.existing(|array| array.dtype() == dtype && broadcasts(array.shape())) {
            return value;
        }
        let shape = self.broadcast_shape();
        if self.rng.percent(25) {
            let special = self.rng.pick(&[0.0, 1.0, 1.0, -1.0, 2.0, 0.5]);
            return self.graph.constant(Array::from_numbers(dtype, &shape, |_| special));
        }
        let origin = if self.rng.percent(65) { Origin::Constant } else { Origin::Input };
        self.graph.value(origin, data::random(self.rng, dtype, &shape))
    }

    /// An index below `count`, now and then counted from the end where the opset allows it.
    pub fn spelled(&mut self, index: usize, count: usize) -> i64 {
        index as i64 - if self.graph.version >= 11 && self.rng.percent(30) { count as i64 } else { 0 }
    }

    /// An axis of `x`, and how to write it.
    pub fn axis(&mut self) -> Option<(usize, i64)> {
        let axis = self.rng.choice(0..self.rank)?;
        Some((axis, self.spelled(axis, self.rank)))
    }

    /// Some of the numbers below `rank`, mostly in order.
    pub fn some_of(&mut self, rank: usize) -> Vec<usize> {
        let mut axes = self.rng.permutation(rank);
        axes.truncate(self.rng.weighted(&[(6, 1), (3, 2), (1, 5)]));
        if self.rng.percent(80) {
            axes.sort_unstable();
        }
        axes
    }

    pub fn all_spelled(&mut self, axes: &[usize], rank: usize) -> Vec<i64> {
        axes.iter().map(|&axis| self.spelled(axis, rank)).collect()
    }
}
