//! StableHLO, MHLO, CHLO, Shardy and XLA's HLO. They differ mostly in what they call their attributes.

mod argmax;
mod batch_norm;
mod body;
mod contraction;
mod control;
mod custom_call;
mod elementwise;
mod indexing;
mod layout;
mod library;
mod movement;
mod quantized;
mod reduction;
mod sort;
mod window;

use unlower_tensor::Class;

use crate::site::Rule;
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    let op = name.split_once('.')?.1.replace('-', "_");
    match name {
        "sdy.mesh" | "sdy.sharding_group" | "hlo.parameter" | "hlo.computation" => Some(Rule::Skip),
        // Shardy's collectives change where a whole tensor lives, and not what it is.
        "sdy.all_gather"
        | "sdy.all_slice"
        | "sdy.all_to_all"
        | "sdy.collective_permute"
        | "sdy.all_reduce"
        | "sdy.reduce_scatter" => Some(Rule::One(|site| site.operand(0))),
        _ => elementwise::rule(&op)
            .or_else(|| movement::rule(&op))
            .or_else(|| control::rule(&op))
            .or_else(|| structured(&op))
            .or_else(|| class(&op).map(Rule::Opaque)),
    }
}

fn structured(op: &str) -> Option<Rule> {
    Some(match op {
        "dot" | "dot_general" => Rule::One(contraction::dot),
        "convolution" | "dynamic_conv" => Rule::One(contraction::convolution),
        "reduce" => Rule::Many(reduction::reduce),
        "reduce_window" => Rule::Many(reduction::reduce_window),
        "select_and_scatter" => Rule::Many(reduction::select_and_scatter),
        "gather" | "dynamic_gather" => Rule::One(indexing::gather),
        "torch_index_select" => Rule::One(indexing::index_select),
        "scatter" => Rule::Many(indexing::scatter),
        "sort" => Rule::Many(sort::sort),
        "top_k" | "topk" => Rule::Many(sort::top_k),
        "batch_norm_inference" => Rule::One(batch_norm::inference),
        "batch_norm_training" => Rule::Many(batch_norm::training),
        "batch_norm_grad" => Rule::Many(batch_norm::gradient),
        "custom_call" => Rule::Many(custom_call::custom_call),
        _ => return None,
    })
}

fn class(op: &str) -> Option<Class> {
    Some(match op.trim_end_matches("_start").trim_end_matches("_done") {
        "all_reduce" | "reduce_scatter" | "collective_reduce" | "cross_replica_sum" => Class::Reduce,
        "all_gather"
        | "all_to_all"
        | "ragged_all_to_all"
        | "collective_broadcast"
        | "collective_permute"
        | "send"
        | "recv"
        | "infeed"
        | "outfeed"
        | "partition_id"
        | "replica_id" => Class::DataMovement,
        "complex"
        | "broadcast_complex"
        | "erf_inv"
        | "lgamma"
        | "digamma"
        | "polygamma"
        | "broadcast_polygamma"
        | "zeta"
        | "broadcast_zeta"
        | "bessel_i1e"
        | "next_after"
        | "broadcast_next_after"
        | "mulhi"
        | "stochastic_convert" => Class::Elementwise,
        "rng"
        | "rng_bit_generator"
        | "rng_get_and_update_state"
        | "xla.rng_get_and_update_state"
        | "fft"
        | "cholesky"
        | "triangular_solve"
        | "ragged_dot"
        | "scaled_dot" => Class::Unknown,
        _ => return None,
    })
}

/// Whether the op is one of XLA's own instructions.
fn is_xla(site: &Site<'_>) -> bool {
    site.module.name(site.op).starts_with(b"hlo.")
}
