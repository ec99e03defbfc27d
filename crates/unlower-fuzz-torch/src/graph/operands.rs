//! One ONNX node, as its translation sees it.

use std::cell::RefCell;

use unlower_fuzz_core::{Array, Dtype};
use unlower_fuzz_graph::{Attribute, Graph, Node, Origin, ValueId};

use crate::module::{element_text, float_text, tensor_text};

/// A setting of a graph: results are updated in place where nothing else sees them.
pub const IN_PLACE: &str = "in_place";
/// A setting of a graph: constants with one value are made in `forward`, where the compiler sees that value.
pub const INLINE: &str = "inline";

/// Their translations always give new memory.
const FRESH: [&str; 12] =
    ["Add", "Sub", "Mul", "Div", "Relu", "Tanh", "Sigmoid", "Neg", "MatMul", "Gemm", "Conv", "Concat"];
/// Their translations give new memory, or their first operand's with no element twice.
const VIEWS: [&str; 6] = ["Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice"];

pub fn value_text(graph: &Graph, value: ValueId) -> String {
    format!("{}v{value}", if graph.values[value].origin == Origin::Constant { "self." } else { "" })
}

pub struct Operands<'a> {
    graph: &'a Graph,
    pub node: &'a Node,
    /// The values that the translation names. Shapes, axes and the like are written as numbers instead.
    pub named: RefCell<Vec<ValueId>>,
}

impl<'a> Operands<'a> {
    pub fn new(graph: &'a Graph, node: &'a Node) -> Self {
        Self { graph, node, named: RefCell::default() }
    }

    fn id(&self, operand: usize) -> Option<ValueId> {
        *self.node.inputs.get(operand)?
    }

    pub fn array(&self, operand: usize) -> Option<&'a Array> {
        Some(self.graph.array(self.id(operand)?))
    }

    pub fn result(&self, number: usize) -> &'a Array {
        self.graph.array(self.node.outputs[number])
    }

    pub fn shape(&self, operand: usize) -> Option<&'a [usize]> {
        self.array(operand).map(Array::shape)
    }

    /// Of the first operand.
    pub fn is_float(&self) -> bool {
        self.array(0).is_some_and(|array| array.dtype().is_float())
    }

    fn constant(&self, operand: usize) -> Option<&'a Array> {
        let value = &self.graph.values[self.id(operand)?];
        (value.origin == Origin::Constant).then_some(&value.array)
    }

    pub fn tensor(&self, operand: usize) -> Option<String> {
        let is_inlined = |array: &&Array| self.graph.settings.contains_key(INLINE) && array.is_uniform();
        if let Some(array) = self.constant(operand).filter(is_inlined) {
            return Some(tensor_text(array));
        }
        let value = self.id(operand)?;
        self.named.borrow_mut().push(value);
        Some(value_text(self.graph, value))
    }

    pub fn optional(&self, operand: usize) -> String {
        self.tensor(operand).unwrap_or_else(|| "None".into())
    }

    pub fn tensors(&self) -> Option<Vec<String>> {
        (0..self.node.inputs.len()).map(|operand| self.tensor(operand)).collect()
    }

    /// A constant of rank 0 as a Python number, which is how models have them and how passes look for them.
    pub fn number(&self, operand: usize) -> Option<String> {
        let array = self.constant(operand).filter(|array| array.shape().is_empty() && array.dtype() != Dtype::Bool)?;
        // A comparison may be made in a wider type, so every digit counts.
        Some(if array.dtype().is_float() { float_text(array.number(0)) } else { element_text(array, 0) })
    }

    pub fn integers(&self, operand: usize) -> Option<Vec<i64>> {
        let array = self.array(operand)?;
        (0..array.count()).map(|index| i64::try_from(array.integer(index)?).ok()).collect()
    }

    pub fn integer(&self, name: &str, default: i64) -> i64 {
        self.node.integer_attribute(name).unwrap_or(default)
    }

    pub fn list(&self, name: &str) -> Option<Vec<i64>> {
        self.node.integers_attribute(name).map(Vec::from)
    }

    pub fn float(&self, name: &str, default: f32) -> String {
        match self.node.attributes.get(name) {
            Some(Attribute::Float(number)) => float_text((*number).into()),
            _ => float_text(default.into()),
        }
    }

    pub fn text(&self, name: &str, default: &'a str) -> &'a str {
        self.node.text_attribute(name).unwrap_or(default)
    }

    /// An axis of the first operand, counted from the front.
    pub fn place(&self, axis: i64) -> Option<usize> {
        let rank = self.shape(0)?.len();
        usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok().filter(|&place| place < rank)
    }

    /// What to add to a method's name: `_` if it may overwrite this operand.
    pub fn suffix(&self, operand: usize) -> &'static str {
        let fits = |array: &Array| array.is_like(self.result(0));
        let is_wanted = self.graph.settings.contains_key(IN_PLACE) && self.array(operand).is_some_and(fits);
        if is_wanted && self.id(operand).is_some_and(|value| self.is_private(value)) { "_" } else { "" }
    }

    /// Whether only one use sees its memory.
    fn is_private(&self, value: ValueId) -> bool {
        let uses = self.graph.nodes.iter().flat_map(|node| node.inputs.iter().flatten()).chain(&self.graph.outputs);
        let is_own = |node: &Node| match node.op.as_str() {
            op if VIEWS.contains(&op) => node.inputs[0].is_some_and(|base| self.is_private(base)),
            op => FRESH.contains(&op),
        };
        uses.filter(|&&used| used == value).count() == 1 && self.graph.producer_of(value).is_some_and(is_own)
    }
}
