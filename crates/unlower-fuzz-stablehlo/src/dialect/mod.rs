//! StableHLO as a dialect of graphs.

pub mod defined;
mod features;
pub mod indexing;
pub mod infer;
pub mod ops;
pub mod region;
mod text;
pub mod types;

use unlower_fuzz_core::{Array, Dtype, Expected, Features, dtype_name};
use unlower_fuzz_graph::{Dialect, Graph, Node, Origin};
use unlower_ir::Module;
use unlower_tensor::Tensor;

use self::region::{Region, Step};
use self::types::{Fields, Type};

const EVALUATION_STEPS: u64 = 50_000_000;
pub const MOST_ELEMENTS: usize = 1 << 22;

struct StableHlo;

/// Graphs of StableHLO and CHLO ops, written as MLIR text.
pub static DIALECT: &dyn Dialect = &StableHlo;

pub fn parsed(text: String) -> Result<Module, String> {
    unlower_mlir::text::read(&text.into(), None).map(|read| read.0).map_err(|error| error.to_string())
}

/// Runs the module's entry point.
pub fn evaluated<'a>(module: &Module, inputs: impl Iterator<Item = &'a Array>) -> Result<Vec<Tensor>, String> {
    let inputs: Vec<Tensor> =
        inputs.map(Array::to_tensor).collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    let function = *unlower_eval::entry_points(module).first().ok_or("it has no function")?;
    unlower_eval::evaluate(module, function, &inputs, EVALUATION_STEPS, None)
        .map_err(|failure| failure.reason.to_string())
}

fn written(graph: &Graph) -> Result<String, String> {
    text::module(graph).ok_or_else(|| "a node is invalid".into())
}

fn run(graph: &Graph) -> Result<Vec<Tensor>, String> {
    let inputs = graph.with_origin(Origin::Input).map(|value| graph.array(value));
    evaluated(&parsed(written(graph)?)?, inputs)
}

/// What a valid node gives for these operands. `results` are its types.
fn run_alone(node: &Node, operands: &[&Array], results: &[Type]) -> Result<Vec<Tensor>, String> {
    let mut alone = Graph::new(DIALECT, 0);
    let inputs = operands.iter().map(|&array| Some(alone.input(array.clone()))).collect();
    let blanks = results.iter().map(|ty| Array::from_bits(ty.dtype, &ty.shape, |_| 0)).collect();
    alone.outputs = alone.push_known(Node { inputs, ..node.clone() }, blanks);
    run(&alone)
}

impl Dialect for StableHlo {
    fn apply(&self, graph: &Graph, node: &Node) -> Result<Vec<Array>, String> {
        let arrays = node.arrays(graph);
        let results = infer::infer(node, &arrays.iter().copied().map(Type::of).collect::<Vec<_>>())
            .filter(|results| results.len() == node.outputs.len() && arrays.len() == node.inputs.len())
            .ok_or("its operands or attributes break the op's constraints")?;
        if results.iter().any(|result| result.count() > MOST_ELEMENTS) {
            return Err(format!("a result has more than {MOST_ELEMENTS} elements"));
        }
        if let Some(doubt) = defined::doubt(graph, node) {
            return Err(format!("it has no one right answer: {doubt}"));
        }
        let tensors = run_alone(node, &arrays, &results)?;
        let is_open = |tensor: &Tensor| (0..tensor.ty().count()).any(|index| tensor.bound(index).is_infinite());
        let arrays: Vec<Array> = tensors.iter().map(Array::from_tensor).collect();
        match arrays.iter().map(Type::of).eq(results) {
            false => Err("the evaluator gives another type".into()),
            true if tensors.iter().any(is_open) => Err("it has no one right answer: an element may be anything".into()),
            true => Ok(arrays),
        }
    }

    fn encode(&self, graph: &Graph) -> Result<Vec<u8>, String> {
        written(graph).map(String::into_bytes)
    }

    fn evaluate(&self, graph: &Graph) -> Result<Vec<Expected>, String> {
        Ok(run(graph)?.iter().map(Expected::from_tensor).collect())
    }

    fn is_structural(&self, node: &Node, operand: usize) -> bool {
        match node.name() {
            "dynamic_slice" => operand >= 1,
            "dynamic_update_slice" => operand >= 2,
            "gather" | "scatter" => operand == 1,
            "while" | "case" => operand == 0,
            // Such a body is associative only with the indices and initial values that it was written for.
            "reduce" | "reduce_window" => operand >= 1 && node.outputs.len() > 1,
            _ => false,
        }
    }

    fn is_parameter(&self, node: &Node, operand: usize) -> bool {
        matches!(
            (node.name(), operand),
            ("reduce" | "reduce_window" | "pad", 1) | ("select_and_scatter", 2) | ("if", 0)
        )
    }

    fn retype(&self, node: &mut Node, from: Dtype, to: Dtype) {
        if node.target() == Some(from) {
            node.attributes.insert("to".into(), dtype_name(to).into());
        }
        let mut regions = Region::all_of(node);
        for step in regions.iter_mut().flat_map(|region| &mut region.steps) {
            match step {
                Step::Constant(array) if array.dtype() == from => *array = array.cast(to),
                Step::Op(inner) => self.retype(inner, from, to),
                _ => {}
            }
        }
        *node = Region::attach(&regions, node.clone(), &[]);
    }

    fn siblings(&self, _graph: &Graph, node: &Node) -> Vec<Node> {
        features::siblings(node)
    }

    fn listing(&self, graph: &Graph) -> Option<String> {
        let inputs = graph.with_origin(Origin::Input);
        let notes: String = inputs.map(|value| format!("// %v{value} = {}\n", graph.array(value))).collect();
        Some(notes + text::module(graph)?.trim_end())
    }

    fn features(&self, graph: &Graph) -> Features {
        features::features(graph)
    }

    fn plainer(&self, graph: &Graph) -> Vec<Graph> {
        features::plainer(graph)
    }
}
