//! Nodes and values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use unlower_fuzz_core::{Array, Settings};

use crate::{Dialect, Progress};

/// An index into [`Graph::values`].
pub type ValueId = usize;

/// Where a value's elements come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// They are fed at run time.
    Input,
    /// They are in the model.
    Constant,
    /// A node gives them.
    Result,
}

/// A tensor, with what it holds for the graph's inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Value {
    pub origin: Origin,
    pub array: Array,
}

/// A node's attribute. Findings and harvests store it by these names, as they do the fields of nodes and values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Attribute {
    Integer(i64),
    Integers(Vec<i64>),
    Float(f32),
    Floats(Vec<f32>),
    Text(String),
    Texts(Vec<String>),
    Tensor(Array),
}

macro_rules! attribute_from {
    ($($source:ty => $variant:ident,)*) => {$(
        impl From<$source> for Attribute {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

attribute_from! {
    i64 => Integer,
    bool => Integer,
    Vec<i64> => Integers,
    &[i64] => Integers,
    f32 => Float,
    Vec<f32> => Floats,
    &str => Text,
    String => Text,
    Array => Tensor,
}

/// One op.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Such as `Conv`, `com.microsoft.Gelu` or `stablehlo.add`.
    pub op: String,
    /// `None` is an optional one that is left out.
    pub inputs: Vec<Option<ValueId>>,
    /// By name.
    pub attributes: BTreeMap<String, Attribute>,
    /// Until the node is in a graph, only their number counts.
    pub outputs: Vec<ValueId>,
}

impl Node {
    /// With one output and no attribute.
    pub fn new(op: &str, inputs: impl IntoIterator<Item = impl Into<Option<ValueId>>>) -> Self {
        let inputs = inputs.into_iter().map(Into::into).collect();
        Self { op: op.into(), inputs, attributes: BTreeMap::new(), outputs: vec![0] }
    }

    /// Sets an attribute.
    pub fn with(mut self, name: &str, value: impl Into<Attribute>) -> Self {
        self.attributes.insert(name.into(), value.into());
        self
    }

    /// Sets the number of outputs.
    pub fn with_outputs(mut self, count: usize) -> Self {
        self.outputs = vec![0; count];
        self
    }

    /// Drops the inputs at the end that are left out.
    pub fn trim(&mut self) {
        while self.inputs.pop_if(|last| last.is_none()).is_some() {}
    }
}

/// A program in one dialect. Each node comes after those that it uses.
#[derive(Clone)]
pub struct Graph {
    /// What its ops mean.
    pub dialect: &'static dyn Dialect,
    /// ONNX's operator set.
    pub version: i64,
    /// Those that nothing uses are left out of the model.
    pub values: Vec<Value>,
    /// Those that no output needs are left out of the model.
    pub nodes: Vec<Node>,
    /// What it returns.
    pub outputs: Vec<ValueId>,
    /// How far results may be off by design, as after quantisation, as a share of an output's largest element.
    pub allowance: f64,
    /// For the adapter. Reduction tries the graph without each.
    pub settings: Settings,
    /// See [`unlower_fuzz_core::Program::recipes`].
    pub recipes: Vec<String>,
    /// What its reduction has found so far.
    pub progress: Progress,
}

impl Graph {
    /// An empty one.
    pub fn new(dialect: &'static dyn Dialect, version: i64) -> Self {
        let (values, nodes, outputs, settings, recipes, progress) = Default::default();
        Self { dialect, version, values, nodes, outputs, allowance: 0.0, settings, recipes, progress }
    }

    /// Adds a value.
    pub fn value(&mut self, origin: Origin, array: Array) -> ValueId {
        self.values.push(Value { origin, array });
        self.values.len() - 1
    }

    /// Adds a value that is fed at run time.
    pub fn input(&mut self, array: Array) -> ValueId {
        self.value(Origin::Input, array)
    }

    /// Adds a value that is in the model.
    pub fn constant(&mut self, array: Array) -> ValueId {
        self.value(Origin::Constant, array)
    }

    /// What a value holds, and so its type and shape.
    pub fn array(&self, value: ValueId) -> &Array {
        &self.values[value].array
    }

    /// Evaluates a node and adds it. If that fails, the graph is as it was.
    pub fn push(&mut self, node: Node) -> Result<Vec<ValueId>, String> {
        let results = self.dialect.apply(self, &node)?;
        Ok(self.push_known(node, results))
    }

    /// [`Self::push`], for its first output.
    pub fn add(&mut self, node: Node) -> Option<ValueId> {
        self.push(node).ok()?.first().copied()
    }

    /// Adds a node whose results are known.
    pub fn push_known(&mut self, mut node: Node, results: Vec<Array>) -> Vec<ValueId> {
        node.outputs = results.into_iter().map(|array| self.value(Origin::Result, array)).collect();
        let outputs = node.outputs.clone();
        self.nodes.push(node);
        outputs
    }

    /// Evaluates every node again, after a change.
    pub fn refresh(&mut self) -> Result<(), String> {
        for index in 0..self.nodes.len() {
            let results = self.dialect.apply(self, &self.nodes[index])?;
            for (&output, array) in self.nodes[index].outputs.iter().zip(results) {
                self.values[output].array = array;
            }
        }
        Ok(())
    }

    /// Without the nodes and values that no output needs. The other values keep their order.
    pub fn tidied(&self) -> Self {
        let mut is_needed = vec![false; self.values.len()];
        self.outputs.iter().for_each(|&value| is_needed[value] = true);
        let mut nodes = Vec::new();
        for node in self.nodes.iter().rev() {
            if node.outputs.iter().any(|&value| is_needed[value]) {
                node.inputs.iter().flatten().chain(&node.outputs).for_each(|&value| is_needed[value] = true);
                nodes.push(node.clone());
            }
        }
        nodes.reverse();
        let (mut values, mut renumbered) = (Vec::new(), Vec::new());
        for (value, is_needed) in self.values.iter().zip(is_needed) {
            renumbered.push(values.len());
            values.extend(is_needed.then(|| value.clone()));
        }
        for node in &mut nodes {
            node.inputs.iter_mut().flatten().chain(&mut node.outputs).for_each(|value| *value = renumbered[*value]);
        }
        let outputs = self.outputs.iter().map(|&value| renumbered[value]).collect();
        let (settings, recipes, progress) = (self.settings.clone(), self.recipes.clone(), self.progress.clone());
        Self { values, nodes, outputs, settings, recipes, progress, ..*self }
    }
}
