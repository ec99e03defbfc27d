//! An op of StableHLO, MHLO, CHLO or HLO as a node, but for its operands and regions.

use unlower_fuzz_core::{dtype_name, signed};
use unlower_fuzz_graph::{Attribute, Node};
use unlower_ir::{AttrId, Context, Module, OpId};

use crate::dialect::infer::LAYOUT_FIELDS;
use crate::dialect::ops::{among, names, op, without_defaults};
use crate::dialect::types::{Fields, Type};

/// Others, such as precisions and shardings, do not change what an op means.
const KEPT: &str = "comparison_direction compare_type exponent_bits mantissa_bits iota_dimension dimension dimensions \
    broadcast_dimensions permutation start_indices limit_indices strides edge_padding_low edge_padding_high \
    interior_padding slice_sizes lhs_batching_dimensions rhs_batching_dimensions lhs_contracting_dimensions \
    rhs_contracting_dimensions window_dimensions window_strides base_dilations window_dilations lhs_dilation rhs_dilation \
    padding window_reversal feature_group_count batch_group_count offset_dims collapsed_slice_dims operand_batching_dims \
    start_indices_batching_dims start_index_map index_vector_dim update_window_dims inserted_window_dims \
    input_batching_dims scatter_indices_batching_dims scatter_dims_to_operand_dims indices_are_sorted unique_indices \
    is_stable k feature_index epsilon";

/// Each is an op, HLO's name for an attribute, and StableHLO's.
const HLO_NAMES: [(&str, &str, &str); 25] = [
    ("broadcast_in_dim", "dimensions", "broadcast_dimensions"),
    ("transpose", "dimensions", "permutation"),
    ("compare", "direction", "comparison_direction"),
    ("compare", "type", "compare_type"),
    ("slice", "start", "start_indices"),
    ("slice", "limit", "limit_indices"),
    ("slice", "stride", "strides"),
    ("pad", "low", "edge_padding_low"),
    ("pad", "high", "edge_padding_high"),
    ("pad", "interior", "interior_padding"),
    ("dynamic_slice", "dynamic_slice_sizes", "slice_sizes"),
    ("dot_general", "lhs_batch_dims", "lhs_batching_dimensions"),
    ("dot_general", "rhs_batch_dims", "rhs_batching_dimensions"),
    ("dot_general", "lhs_contracting_dims", "lhs_contracting_dimensions"),
    ("dot_general", "rhs_contracting_dims", "rhs_contracting_dimensions"),
    ("convolution", "stride", "window_strides"),
    ("convolution", "pad", "padding"),
    ("convolution", "lhs_dilate", "lhs_dilation"),
    ("convolution", "rhs_dilate", "rhs_dilation"),
    ("convolution", "rhs_reversal", "window_reversal"),
    ("reduce_window", "size", "window_dimensions"),
    ("reduce_window", "stride", "window_strides"),
    ("reduce_window", "pad", "padding"),
    ("reduce_window", "lhs_dilate", "base_dilations"),
    ("reduce_window", "rhs_dilate", "window_dilations"),
];

const LAYOUTS: [[&str; 3]; 3] = [
    ["input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"],
    ["kernel_output_feature_dimension", "kernel_input_feature_dimension", "kernel_spatial_dimensions"],
    ["output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"],
];

fn plain(context: &Context, id: AttrId) -> Option<Attribute> {
    let pairs = |items: &[AttrId]| items.iter().map(|&pair| context.as_integers(pair)).collect::<Option<Vec<_>>>();
    Some(match context.plain(id) {
        unlower_ir::Attribute::Integer { .. } => context.as_integer(id)?.into(),
        &unlower_ir::Attribute::String { text, .. } => context.text(text).into_owned().into(),
        &unlower_ir::Attribute::Float { ty, bits } => match context.scalar_kind(ty)? {
            unlower_ir::ScalarKind::Float(kind) => (kind.to_f64(bits) as f32).into(),
            _ => return None,
        },
        unlower_ir::Attribute::Array(items) if let Some(pairs) = pairs(items) => pairs.concat().into(),
        _ => context.as_integers(id)?.into(),
    })
}

/// `None` if no graph has such an op. `operand` and `result` are its first.
pub fn node(module: &Module, id: OpId, operand: Option<&Type>, result: &Type) -> Option<Node> {
    let (context, (dialect, name)) = (&module.context, str::from_utf8(module.name(id)).ok()?.split_once('.')?);
    let name = match (dialect, name.replace('-', "_")) {
        ("hlo", name) if name == "broadcast" => "broadcast_in_dim".into(),
        ("hlo", name) if name == "dot" => "dot_general".into(),
        (_, name) => name,
    };
    let mut node = op(names().find(|known| *known == name && among("stablehlo chlo mhlo hlo", dialect))?, []);
    let records = module.attributes(id).flat_map(|(_, value)| context.entries(value).iter().copied());
    for (key, value) in module.attributes(id).chain(records) {
        let key = context.text(key);
        let renamed = HLO_NAMES.iter().find(|known| dialect == "hlo" && (known.0, known.1) == (&name, &key));
        node.attributes
            .extend(plain(context, value).map(|value| (renamed.map_or(&*key, |known| known.2).into(), value)));
    }
    let layouts = LAYOUTS
        .map(|[first, second, space]| Some([&[node.number(first)?, node.number(second)?], node.list(space)].concat()));
    node.attributes.retain(|key, value| among(KEPT, key) && (key != "compare_type" || *value == "TOTALORDER".into()));
    node.attributes
        .extend(LAYOUT_FIELDS.into_iter().zip(layouts).filter_map(|(key, axes)| Some((key.into(), axes?.into()))));
    if among("concatenate sort get_dimension_size", &name) {
        let axis = node.number("dimension").or(node.list("dimensions").first().copied()).unwrap_or(-1);
        node.attributes.remove("dimensions");
        node = node.with("dimension", axis);
    }
    if among("reshape broadcast_in_dim iota", &name) {
        node = node.with("shape", signed(&result.shape));
    }
    let is_widened = among("dot_general convolution", &name) && operand.is_some_and(|x| x.dtype != result.dtype);
    if is_widened || among("convert bitcast_convert iota", &name) {
        node = node.with("to", dtype_name(result.dtype));
    }
    Some(without_defaults(node))
}
