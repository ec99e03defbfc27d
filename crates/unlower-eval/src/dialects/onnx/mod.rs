//! The mapping of ONNX, for every operator set up to [`NEWEST_OPSET`].
//!
//! A model seldom states the types between its nodes, so all are worked out from the operands.

mod arithmetic;
mod attention;
mod calls;
mod control;
mod conversion;
mod fused;
mod fused_attention;
mod indexing;
mod layout;
mod losses;
mod making;
mod node;
mod normalization;
mod products;
mod quantization;
mod recurrent;
mod reduction;
mod resize;
mod sampling;
mod sequences;
mod slicing;
mod windows;

use unlower_ir::{Module, OpId};
use unlower_tensor::Error;

pub(crate) use self::calls::passed_attribute;
use crate::site::Rule;

/// A later one may give an operator that we know another meaning.
const NEWEST_OPSET: i64 = 29;

const FAMILIES: &[fn(&str) -> Option<Rule>] = &[
    arithmetic::rule,
    attention::rule,
    control::rule,
    conversion::rule,
    fused::rule,
    fused_attention::rule,
    indexing::rule,
    layout::rule,
    losses::rule,
    making::rule,
    normalization::rule,
    products::rule,
    quantization::rule,
    recurrent::rule,
    reduction::rule,
    resize::rule,
    sampling::rule,
    sequences::rule,
    slicing::rule,
    windows::rule,
];

pub(super) fn rule(name: &str) -> Option<Rule> {
    FAMILIES.iter().find_map(|family| family(name))
}

/// The rule for the ops named as `op` is, where the model decides it and the name alone does not.
pub(crate) fn rule_of_model(module: &Module, op: OpId, is_recording: bool) -> Option<Rule> {
    module.name(op).starts_with(b"onnx.").then_some(())?;
    if !is_recording && node::opset_of(module, OpId::ROOT).is_some_and(|opset| opset > NEWEST_OPSET) {
        return Some(Rule::Many(|_| Err(Error::unsupported(format!("an operator set after {NEWEST_OPSET}")))));
    }
    module.attribute(op, "callee").map(|_| Rule::Many(calls::call))
}
