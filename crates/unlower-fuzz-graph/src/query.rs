//! Questions about nodes and values that generators, dialects and reduction ask.

use unlower_fuzz_core::Array;

use crate::{Attribute, Graph, Node, Origin, ValueId};

impl Node {
    pub(crate) fn is_constant(&self) -> bool {
        self.op == "Constant" || self.op.ends_with(".constant")
    }

    /// `None` if it is left out.
    pub fn operand(&self, index: usize) -> Option<ValueId> {
        self.inputs.get(index).copied().flatten()
    }

    /// The operands that are given.
    pub fn used(&self) -> impl Iterator<Item = ValueId> {
        self.inputs.iter().flatten().copied()
    }

    /// Those that are given, each with its number.
    pub(crate) fn operands(&self) -> impl Iterator<Item = (usize, ValueId)> {
        self.inputs.iter().enumerate().filter_map(|(index, value)| Some((index, (*value)?)))
    }

    /// `None` if it is absent, or of another kind.
    pub fn integer_attribute(&self, name: &str) -> Option<i64> {
        if let Attribute::Integer(integer) = self.attributes.get(name)? { Some(*integer) } else { None }
    }

    /// `None` if it is absent, or of another kind.
    pub fn integers_attribute(&self, name: &str) -> Option<&[i64]> {
        if let Attribute::Integers(integers) = self.attributes.get(name)? { Some(integers) } else { None }
    }

    /// `None` if it is absent, or of another kind.
    pub fn text_attribute(&self, name: &str) -> Option<&str> {
        if let Attribute::Text(text) = self.attributes.get(name)? { Some(text) } else { None }
    }
}

impl Graph {
    /// Its values of one kind, in order.
    pub fn with_origin(&self, origin: Origin) -> impl Iterator<Item = ValueId> {
        (0..self.values.len()).filter(move |&value| self.values[value].origin == origin)
    }

    /// Its inputs and constants.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = ValueId> {
        (0..self.values.len()).filter(|&value| self.values[value].origin != Origin::Result)
    }

    /// The node that gives a value.
    pub fn producer_of(&self, value: ValueId) -> Option<&Node> {
        self.nodes.iter().find(|node| node.outputs.contains(&value))
    }

    /// By value: whether it follows from constants alone.
    pub fn fixed_values(&self) -> Vec<bool> {
        let mut is_fixed: Vec<bool> = self.values.iter().map(|value| value.origin == Origin::Constant).collect();
        for node in &self.nodes {
            let are_fixed = node.used().all(|value| is_fixed[value]);
            node.outputs.iter().for_each(|&value| is_fixed[value] = are_fixed);
        }
        is_fixed
    }

    /// Whether it is a structural operand of any node.
    pub(crate) fn is_structural(&self, value: ValueId) -> bool {
        let steers =
            |node| Node::operands(node).any(|(at, used)| used == value && self.dialect.is_structural(node, at));
        self.nodes.iter().any(steers)
    }

    /// Whether the model states its elements, by itself or in a node.
    pub(crate) fn is_stated(&self, value: ValueId) -> bool {
        self.values[value].origin == Origin::Constant || self.producer_of(value).is_some_and(Node::is_constant)
    }
}

/// Floats are cut, and what `i64` cannot hold saturates.
pub(crate) fn integers(array: &Array) -> Vec<i64> {
    let integer = |index| array.integer(index).unwrap_or(array.number(index) as i128);
    (0..array.count()).map(|index| integer(index).clamp(i64::MIN.into(), i64::MAX.into()) as i64).collect()
}
