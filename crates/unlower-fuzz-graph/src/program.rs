//! A graph as a test.

use std::fmt;

use serde::{Deserialize, Serialize};
use unlower_fuzz_core::{Control, Expected, Features, Model, Program, Settings, listed};

use crate::{Attribute, Dialect, Graph, Node, Origin, Value, ValueId};

const KEEPSAKE_FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Keepsake {
    format: u32,
    version: i64,
    values: Vec<Value>,
    nodes: Vec<Node>,
    outputs: Vec<ValueId>,
    allowance: f64,
    settings: Settings,
    recipes: Vec<String>,
}

impl Graph {
    /// Reads what [`Program::keepsake`] wrote. `None` if it is damaged, or from another release.
    pub fn from_keepsake(dialect: &'static dyn Dialect, bytes: &[u8]) -> Option<Self> {
        let Keepsake { format, version, values, nodes, outputs, allowance, settings, recipes } =
            serde_json::from_slice(bytes).ok()?;
        let used = nodes.iter().flat_map(|node| node.inputs.iter().flatten().chain(&node.outputs));
        let is_sound = format == KEEPSAKE_FORMAT && used.chain(&outputs).all(|&value| value < values.len());
        is_sound.then_some(Self { values, nodes, outputs, allowance, settings, recipes, ..Self::new(dialect, version) })
    }
}

impl Program for Graph {
    fn model(&self) -> Result<Model, String> {
        let graph = self.tidied();
        let inputs = graph.with_origin(Origin::Input).map(|value| (format!("v{value}"), graph.array(value).clone()));
        Ok(Model { bytes: self.dialect.encode(&graph)?, inputs: inputs.collect(), settings: self.settings.clone() })
    }

    fn reference(&self) -> Result<Vec<Expected>, String> {
        let outputs = self.dialect.evaluate(&self.tidied())?;
        Ok(outputs.into_iter().map(|output| output.widened(self.allowance)).collect())
    }

    fn ops(&self) -> Vec<String> {
        let nodes = self.tidied().nodes;
        let is_all_constant = nodes.iter().all(|node| node.is_constant());
        nodes.into_iter().filter(|node| is_all_constant || !node.is_constant()).map(|node| node.op).collect()
    }

    fn features(&self) -> Features {
        self.tidied().telling_features()
    }

    fn listing(&self) -> String {
        let graph = self.tidied();
        self.dialect.listing(&graph).unwrap_or_else(|| graph.to_string())
    }

    fn smaller(&self) -> Box<dyn Iterator<Item = Box<dyn Program>> + '_> {
        Box::new(self.reductions().map(|graph| Box::new(graph) as Box<dyn Program>))
    }

    fn controls(&self) -> Vec<Control> {
        self.dialect.controls(&self.tidied())
    }

    fn recipes(&self) -> Vec<String> {
        self.recipes.clone()
    }

    fn keepsake(&self) -> Option<Vec<u8>> {
        let Self { version, values, nodes, outputs, allowance, settings, recipes, .. } = self.tidied();
        let format = KEEPSAKE_FORMAT;
        serde_json::to_vec(&Keepsake { format, version, values, nodes, outputs, allowance, settings, recipes }).ok()
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(out, "{integer}"),
            Self::Integers(integers) => write!(out, "{integers:?}"),
            Self::Float(number) => write!(out, "{number:?}"),
            Self::Floats(numbers) => write!(out, "{numbers:?}"),
            Self::Text(text) => write!(out, "{text:?}"),
            Self::Texts(texts) => write!(out, "{texts:?}"),
            Self::Tensor(array) => write!(out, "{array}"),
        }
    }
}

fn names(values: &[ValueId]) -> String {
    listed(values.iter().map(|value| format!("v{value}")))
}

/// A line for each input, constant and node.
impl fmt::Display for Graph {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.version > 0 {
            writeln!(out, "opset {}", self.version)?;
        }
        for (origin, word) in [(Origin::Input, "input"), (Origin::Constant, "constant")] {
            self.with_origin(origin).try_for_each(|value| writeln!(out, "v{value} = {word} {}", self.array(value)))?;
        }
        for node in &self.nodes {
            let operands = node.inputs.iter().map(|input| input.map_or("_".into(), |value| format!("v{value}")));
            let attributes = node.attributes.iter().map(|(name, value)| format!("{}={value}", name.escape_debug()));
            let types = listed(node.outputs.iter().map(|&value| self.array(value).type_text()));
            let (results, arguments) = (names(&node.outputs), listed(operands.chain(attributes)));
            writeln!(out, "{results} = {}({arguments}) : {types}", node.op.escape_debug())?;
        }
        write!(out, "return {}", names(&self.outputs))
    }
}
