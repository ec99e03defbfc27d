//! The mapping of onnx.

use crate::site::Rule;

pub(super) fn rule(_name: &str) -> Option<Rule> {
    None
}
