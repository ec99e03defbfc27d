//! One node with its operands, in a form that is easy to edit and need not be valid.

use std::collections::BTreeMap;

use unlower_fuzz_core::{Array, Dtype, Rng};
use unlower_fuzz_graph::onnx::{ONNX, Schema};
use unlower_fuzz_graph::{Attribute, Dialect, Graph, Node, Origin, Value};

use super::draw::like;

/// More make a test slower, and seldom better.
pub(super) const MOST_ELEMENTS: usize = 4096;
/// A compiler may fold a norm's statistics into a scale and a shift, which cancel for this stage's extreme values.
const CANCELLATION: f64 = 0.01;

#[derive(Clone)]
pub(super) struct Call {
    pub op: String,
    pub version: i64,
    pub schema: &'static Schema,
    pub operands: Vec<Option<Value>>,
    pub attributes: BTreeMap<String, Attribute>,
    pub results: usize,
}

impl Call {
    pub fn array(&self, operand: usize) -> Option<&Array> {
        Some(&self.operands.get(operand)?.as_ref()?.array)
    }

    pub fn shape(&self, operand: usize) -> Option<Vec<usize>> {
        Some(self.array(operand)?.shape().to_vec())
    }

    pub fn text(&self, attribute: &str) -> Option<&str> {
        if let Attribute::Text(text) = self.attributes.get(attribute)? { Some(text) } else { None }
    }

    /// The operands that are not left out.
    pub fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.operands.len()).filter(|&operand| self.operands[operand].is_some())
    }

    pub fn operand_name(&self, operand: usize) -> &'static str {
        self.schema.input(operand).map_or("", |input| input.name)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.schema.inputs.iter().position(|input| input.name == name)
    }

    /// Whether the operator has such an operand or attribute. Many attributes became operands in later opsets.
    pub fn takes(&self, name: &str) -> bool {
        self.position(name).is_some() || self.schema.attribute(name).is_some()
    }

    pub fn is_variadic(&self) -> bool {
        self.schema.inputs.iter().any(|input| input.is_variadic)
    }

    pub fn is_structural(&self, operand: usize) -> bool {
        ONNX.is_structural(&Node::new(&self.op, [0]), operand)
    }

    /// Keeps the operand's origin. A new one is a constant if front ends tend to need that.
    pub fn put(&mut self, operand: usize, array: Array) {
        let is_constant = self.is_structural(operand) || ONNX.is_parameter(&Node::new(&self.op, [0]), operand);
        self.operands.resize(self.operands.len().max(operand + 1), None);
        let origin = match &self.operands[operand] {
            Some(value) => value.origin,
            None if is_constant => Origin::Constant,
            None => Origin::Input,
        };
        self.operands[operand] = Some(Value { origin, array });
    }

    /// Gives an operand another shape, and elements like those that it had. `None` if it is left out, or the shape large.
    pub fn resize(&mut self, operand: usize, shape: &[usize], rng: &mut Rng) -> Option<()> {
        shape
            .iter()
            .try_fold(1usize, |count, &size| count.checked_mul(size).filter(|&count| count <= MOST_ELEMENTS))?;
        self.put(operand, like(rng, self.array(operand)?, shape));
        Some(())
    }

    /// Like the other setters, it does nothing if the operator takes no such thing.
    pub fn set_operand(&mut self, name: &str, array: Array) {
        if let Some(operand) = self.position(name) {
            self.put(operand, array);
        }
    }

    pub fn set_or_remove(&mut self, attribute: &str, value: Option<impl Into<Attribute>>) {
        match value.filter(|_| self.schema.attribute(attribute).is_some()) {
            Some(value) => self.attributes.insert(attribute.into(), value.into()),
            None => self.attributes.remove(attribute),
        };
    }

    pub fn set_list(&mut self, name: &str, integers: &[i64]) {
        self.set_or_remove(name, Some(integers));
        self.set_operand(name, Array::list(integers));
    }

    pub fn set_integer(&mut self, name: &str, integer: i64) {
        self.set_or_remove(name, Some(integer));
        self.set_operand(name, Array::from_integers(Dtype::I64, &[], |_| integer.into()));
    }

    /// An operand or an attribute.
    pub fn remove(&mut self, name: &str) {
        self.attributes.remove(name);
        if let Some(operand) = self.position(name).and_then(|operand| self.operands.get_mut(operand)) {
            *operand = None;
        }
    }

    /// A graph of its operands, and the node to add to it.
    pub fn parts(&self) -> (Graph, Node) {
        let mut graph = Graph::new(&ONNX, self.version);
        let given = &self.operands[..self.present().last().map_or(0, |last| last + 1)];
        let add = |operand: &Option<Value>| operand.clone().map(|value| graph.value(value.origin, value.array));
        let node = Node::new(&self.op, given.iter().map(add)).with_outputs(self.results);
        (graph, Node { attributes: self.attributes.clone(), ..node })
    }

    /// `None` unless the call is valid, and the specification defines its results.
    pub fn graph(&self) -> Option<Graph> {
        let (mut graph, node) = self.parts();
        graph.outputs = graph.push(node).ok()?;
        if self.op.ends_with("Normalization") {
            graph.allowance = CANCELLATION;
        }
        Some(graph)
    }
}
