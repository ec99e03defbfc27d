//! Graphs of ONNX's operators. A node that [`Graph::push`] takes is valid, and the specification defines its results.
//!
//! An op whose name starts with `com.microsoft.` is of that domain, and is checked only by evaluating it.

mod controls;
mod evaluate;
mod families;
mod features;
mod module;
mod plainer;
mod read;
mod roles;
mod rules;
mod scale;
mod schema;
mod signature;
mod versions;

use unlower_fuzz_core::{Array, Control, Dtype, Expected, Features};

pub use self::evaluate::MOST_ELEMENTS;
pub use self::read::{read, read_parts};
pub use self::schema::{AttributeSchema, NEWEST_VERSION, Operand, Schema, dtype_code, schema};
pub use self::versions::{OLDEST_VERSION, push_newest, with_version};
use crate::{Dialect, Graph, Node};

/// The type of [`ONNX`].
pub struct Onnx;

/// For [`Graph::new`], whose version is the operator set.
pub static ONNX: Onnx = Onnx;

impl Dialect for Onnx {
    fn apply(&self, graph: &Graph, node: &Node) -> Result<Vec<Array>, String> {
        evaluate::checked(graph, graph.version, node)
    }

    fn encode(&self, graph: &Graph) -> Result<Vec<u8>, String> {
        module::encode(graph)
    }

    fn evaluate(&self, graph: &Graph) -> Result<Vec<Expected>, String> {
        evaluate::whole(graph)
    }

    fn is_structural(&self, node: &Node, operand: usize) -> bool {
        roles::is_structural(node, operand)
    }

    fn is_parameter(&self, node: &Node, operand: usize) -> bool {
        roles::role(node, operand) == roles::Role::Parameter
    }

    fn retype(&self, node: &mut Node, from: Dtype, to: Dtype) {
        plainer::retype(node, from, to);
    }

    fn siblings(&self, graph: &Graph, node: &Node) -> Vec<Node> {
        families::siblings(graph, node)
    }

    fn negation(&self) -> Option<&'static str> {
        Some("Neg")
    }

    fn features(&self, graph: &Graph) -> Features {
        features::features(graph)
    }

    fn plainer(&self, graph: &Graph) -> Vec<Graph> {
        plainer::plainer(graph)
    }

    fn controls(&self, graph: &Graph) -> Vec<Control> {
        controls::controls(graph)
    }
}
