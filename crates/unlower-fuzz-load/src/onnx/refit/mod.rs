//! Draws anew all that must fit a call's first operand: the shapes of the others, axes, indices and windows.

mod indexing;
mod layers;
mod shaping;
mod windows;

use unlower_fuzz_core::{Draw, Rng};

use super::call::Call;
use super::draw::{compatible, either_end, extent, from_either_end, some_axes, within};

const BROADCASTING: [&str; 26] = [
    "Add",
    "And",
    "BitShift",
    "BitwiseAnd",
    "BitwiseOr",
    "BitwiseXor",
    "Div",
    "Equal",
    "Greater",
    "GreaterOrEqual",
    "Less",
    "LessOrEqual",
    "Max",
    "Mean",
    "Min",
    "Mod",
    "Mul",
    "Or",
    "Pow",
    "Sub",
    "Sum",
    "Where",
    "Xor",
    "CastLike",
    "Clip",
    "Dropout",
];

/// Operators whose spec names the axes of their first operand.
fn least_rank(op: &str) -> usize {
    match op {
        _ if op.contains("Pool") || op.contains("Conv") => 3,
        "BatchNormalization" | "InstanceNormalization" | "GroupNormalization" | "ReverseSequence" => 2,
        _ if op.contains("Loss") => 2,
        "Slice" | "Pad" | "OneHot" | "MeanVarianceNormalization" => 1,
        _ => 0,
    }
}

/// `None` if the first operand does not suit the operator, or if we do not know how its operands hang together.
pub(super) fn refit(call: &mut Call, rng: &mut Rng) -> Option<()> {
    let shape = call.shape(0)?;
    if shape.len() < least_rank(&call.op) {
        return None;
    }
    let family = match call.op.as_str() {
        "Reshape" => shaping::reshape,
        "Expand" => shaping::expand,
        "Tile" => shaping::tile,
        "Squeeze" => shaping::squeeze,
        "Unsqueeze" => shaping::unsqueeze,
        "Transpose" => shaping::transpose,
        "Flatten" => shaping::flatten,
        "Concat" => shaping::concat,
        "Split" => shaping::split,
        "Pad" => shaping::pad,
        "CenterCropPad" => shaping::center_crop_pad,
        "DepthToSpace" | "SpaceToDepth" => shaping::blocks,
        "ConstantOfShape" => shaping::constant_of_shape,
        "Range" => indexing::range,
        "Slice" => indexing::slice,
        "Gather" => indexing::gather,
        "GatherElements" | "ScatterElements" | "Scatter" => indexing::elements,
        "GatherND" | "ScatterND" => indexing::tuples,
        "OneHot" => indexing::one_hot,
        "TopK" => indexing::top_k,
        "Trilu" => indexing::trilu,
        "Compress" => indexing::compress,
        "ReverseSequence" => indexing::reverse_sequence,
        "Conv" | "ConvInteger" | "ConvTranspose" => windows::convolution,
        "AveragePool" | "MaxPool" | "LpPool" => windows::pool,
        "Resize" | "Upsample" => windows::resize,
        "AffineGrid" => windows::affine_grid,
        "GridSample" => windows::grid_sample,
        "MatMul" | "MatMulInteger" => layers::matmul,
        "Gemm" => layers::gemm,
        "Einsum" => layers::einsum,
        "BatchNormalization" | "InstanceNormalization" | "GroupNormalization" => layers::channel_norm,
        "LayerNormalization" | "RMSNormalization" => layers::layer_norm,
        "QuantizeLinear" | "DequantizeLinear" => layers::quantisation,
        "NegativeLogLikelihoodLoss" | "SoftmaxCrossEntropyLoss" => layers::loss,
        "RNN" | "GRU" | "LSTM" => layers::recurrence,
        "PRelu" => slope,
        op if BROADCASTING.contains(&op) => broadcast,
        _ => axes,
    };
    family(call, &shape, rng)
}

fn slope(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    call.resize(1, &within(rng, shape), rng)
}

fn broadcast(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    // Their other operands are scalars.
    if matches!(call.op.as_str(), "Clip" | "Dropout") {
        return Some(());
    }
    if call.is_variadic() {
        call.operands = vec![call.operands[0].clone(); extent(rng).min(4)];
    }
    (1..call.operands.len()).try_for_each(|operand| call.resize(operand, &compatible(rng, shape), rng))
}

/// For an operator with one tensor, and perhaps an axis or several.
fn axes(call: &mut Call, shape: &[usize], rng: &mut Rng) -> Option<()> {
    let is_axis = |operand| matches!(call.operand_name(operand), "axis" | "axes");
    if call.present().any(|operand| operand > 0 && !is_axis(operand)) || call.is_structural(0) {
        return None;
    }
    if call.takes("axis") {
        let axis = rng.choice(0..shape.len())?;
        call.set_integer("axis", either_end(rng, axis, shape.len()));
    } else if call.takes("axes") {
        let axes = if call.op.starts_with("Reduce") && rng.one_in(6) { vec![] } else { some_axes(rng, shape.len()) };
        call.set_list("axes", &from_either_end(rng, &axes, shape.len()));
        if call.op.starts_with("Reduce") && rng.one_in(6) {
            call.remove("axes");
        }
    }
    Some(())
}

/// Sets the attribute `axis` to one of `rank`.
fn new_axis(call: &mut Call, rank: usize, rng: &mut Rng) -> Option<usize> {
    let axis = rng.choice(0..rank)?;
    call.set_integer("axis", either_end(rng, axis, rank));
    Some(axis)
}

/// Sets `axes` to some of `rank`, or leaves it out, which means all of them.
fn new_axes(call: &mut Call, rank: usize, rng: &mut Rng) -> Vec<usize> {
    if !call.takes("axes") || rng.bool() {
        call.remove("axes");
        return (0..rank).collect();
    }
    let axes = some_axes(rng, rank);
    call.set_list("axes", &from_either_end(rng, &axes, rank));
    axes
}
