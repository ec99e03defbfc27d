//! The mappings, one for each family of dialects.

#![deny(clippy::indexing_slicing, reason = "operands and attributes come from the input, unverified")]

mod einsum;
mod hlo;
pub(crate) mod onnx;
mod torch;
mod tosa;
mod upstream;

use crate::site::Rule;

pub(crate) fn rule(name: &str) -> Option<Rule> {
    match name.split_once('.')? {
        ("stablehlo" | "mhlo" | "chlo" | "sdy" | "hlo", _) => hlo::rule(name),
        ("onnx", op) => onnx::rule(op),
        ("torch", op) => torch::rule(op),
        ("torch_c", op) => torch::conversion_rule(op),
        ("tosa", op) => tosa::rule(op),
        ("func", "call") => Some(Rule::Many(|site| site.call(site.function(site.attr("callee"))?, site.items()?))),
        ("func", "func") => Some(Rule::Skip),
        _ => upstream::rule(name),
    }
}
