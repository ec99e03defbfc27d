//! The dialects of upstream MLIR below TOSA: scalar arithmetic, tensors, memory, control flow and linalg.

mod arith;
mod branches;
mod indexing_maps;
mod linalg;
mod loops;
mod math;
mod memref;
mod nest;
mod operands;
mod packing;
mod scan;
mod shape;
mod tensor;
mod vector;

use crate::site::Rule;

pub(super) fn rule(name: &str) -> Option<Rule> {
    match name.split_once('.')? {
        ("affine" | "scf", "for" | "parallel" | "forall" | "foreach_thread") => Some(Rule::Many(loops::run)),
        ("affine", "apply" | "min" | "max") | ("affine" | "memref", "load" | "store") | ("tensor", "extract") => {
            Some(Rule::Many(nest::run_alone))
        }
        ("affine", "delinearize_index") => Some(Rule::Many(shape::delinearize)),
        ("affine", "linearize_index") => Some(Rule::One(shape::linearize)),
        ("affine" | "memref", "prefetch") => Some(Rule::Skip),
        ("tensor" | "memref", "dim") => Some(Rule::One(shape::dimension)),
        ("tensor" | "memref", "rank") => Some(Rule::One(shape::rank)),
        ("tensor" | "linalg", "pack") => Some(Rule::One(packing::pack)),
        ("tensor" | "linalg", "unpack") => Some(Rule::One(packing::unpack)),
        ("affine" | "scf" | "cf", op) => branches::rule(op),
        ("arith", op) => arith::rule(op),
        ("index", op) => arith::index_rule(op),
        ("math", op) => math::rule(op),
        ("tensor", op) => tensor::rule(op),
        ("shape", op) => shape::rule(op),
        ("memref", op) => memref::rule(op),
        ("bufferization", op) => memref::bufferization_rule(op),
        ("ml_program", op) => memref::ml_program_rule(op),
        ("linalg", op) => linalg::rule(op),
        ("tm_tensor", "scan") => Some(Rule::Many(scan::scan)),
        ("vector", op) => vector::rule(op),
        ("ub", "poison") => Some(Rule::One(|site| site.tracer.undefined(site.result_dtype()?, &site.result_shape()?))),
        _ => None,
    }
}
