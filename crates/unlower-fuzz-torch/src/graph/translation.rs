//! An ONNX graph as a PyTorch test. The graph gives the reference and the steps of reduction.

use std::collections::BTreeSet;

use unlower_fuzz_core::{Expected, Features, Model, Program, dtype_name};
use unlower_fuzz_graph::{Graph, Node, Origin, ValueId};

use super::operands::{IN_PLACE, INLINE, Operands, value_text};
use super::{elementwise, layers, movement};
use crate::choices::setting_features;
use crate::module::{Module, is_torch_dtype};

type Translate = fn(&Operands) -> Option<String>;

const FAMILIES: [(&str, Translate); 3] = [
    (elementwise::OPS, elementwise::translate),
    (movement::OPS, movement::translate),
    (layers::OPS, layers::translate),
];

/// The ONNX ops that have a translation, for some attributes at least.
pub fn translated_ops() -> Vec<&'static str> {
    FAMILIES.iter().flat_map(|family| family.0.split(' ')).collect()
}

fn has_torch_dtype(graph: &Graph, value: ValueId) -> bool {
    is_torch_dtype(dtype_name(graph.array(value).dtype()))
}

/// The node's statement, and the values that it names.
fn statement(graph: &Graph, node: &Node) -> Option<(String, Vec<ValueId>)> {
    let (_, translate) = FAMILIES.iter().find(|family| family.0.split(' ').any(|op| op == node.op))?;
    if !node.inputs.iter().flatten().chain(&node.outputs).all(|&value| has_torch_dtype(graph, value)) {
        return None;
    }
    let operands = Operands::new(graph, node);
    let results: Vec<String> = node.outputs.iter().map(|&value| value_text(graph, value)).collect();
    Some((format!("{} = {}", results.join(", "), translate(&operands)?), operands.named.into_inner()))
}

pub struct Translation {
    graph: Graph,
    module: Module,
}

impl Translation {
    /// The results of a node that has no translation become inputs, and its operands outputs.
    pub fn of_what_fits(mut graph: Graph) -> Option<Self> {
        let (kept, lost): (Vec<Node>, Vec<Node>) =
            graph.nodes.iter().cloned().partition(|node| statement(&graph, node).is_some());
        for node in &lost {
            node.outputs.iter().for_each(|&value| graph.values[value].origin = Origin::Input);
            graph.outputs.extend(node.inputs.iter().flatten());
        }
        let outputs: BTreeSet<ValueId> = graph.outputs.iter().copied().collect();
        graph.outputs = outputs.into_iter().filter(|&value| graph.values[value].origin == Origin::Result).collect();
        graph.nodes = kept;
        Self::new(graph.tidied())
    }

    fn new(graph: Graph) -> Option<Self> {
        let mut module = Module { settings: graph.settings.clone(), ..Module::default() };
        let mut needed: BTreeSet<ValueId> = graph.outputs.iter().copied().collect();
        for node in graph.nodes.iter().rev() {
            if node.outputs.iter().any(|value| needed.contains(value)) {
                let (line, named) = statement(&graph, node)?;
                module.lines.insert(0, line);
                needed.extend(named);
            }
        }
        if module.lines.is_empty() || !needed.iter().all(|&value| has_torch_dtype(&graph, value)) {
            return None;
        }
        module.give(&graph.outputs.iter().map(|&value| value_text(&graph, value)).collect::<Vec<_>>());
        for value in needed {
            let named = (format!("v{value}"), graph.array(value).clone());
            match graph.values[value].origin {
                Origin::Input => module.inputs.push(named),
                Origin::Constant => module.buffers.push(named),
                Origin::Result => {}
            }
        }
        module.settings.retain(|name, _| name != IN_PLACE && name != INLINE);
        // By design, Inductor would otherwise skip the rounding that the reference does.
        let is_half = |node: &Node| {
            graph.array(node.outputs[0]).dtype().is_float() && graph.array(node.outputs[0]).dtype().width() == 16
        };
        if graph.nodes.iter().any(|node| node.op.starts_with("Cast") && is_half(node)) {
            module.settings.insert("emulate_precision_casts".into(), true.into());
        }
        Some(Self { graph, module })
    }
}

impl Program for Translation {
    fn model(&self) -> Result<Model, String> {
        Ok(self.module.model())
    }

    fn reference(&self) -> Result<Vec<Expected>, String> {
        self.graph.reference()
    }

    fn ops(&self) -> Vec<String> {
        self.module.ops()
    }

    fn features(&self) -> Features {
        let is_ours = |feature: &String| !feature.starts_with("setting");
        self.graph.features().into_iter().filter(is_ours).chain(setting_features(&self.graph.settings)).collect()
    }

    fn listing(&self) -> String {
        self.module.listing()
    }

    fn smaller(&self) -> Box<dyn Iterator<Item = Box<dyn Program>> + '_> {
        // The translations follow one opset.
        let graphs = self.graph.reductions().filter(|graph| graph.version == self.graph.version);
        Box::new(graphs.filter_map(Self::new).map(|smaller| Box::new(smaller) as _))
    }

    fn recipes(&self) -> Vec<String> {
        self.graph.recipes()
    }

    fn keepsake(&self) -> Option<Vec<u8>> {
        self.graph.keepsake()
    }
}
