//! Other values for attributes that do not depend on shapes. Those that do are drawn in [`super::refit`].

use unlower_fuzz_core::{Draw, Dtype, Rng};
use unlower_fuzz_graph::onnx::{AttributeSchema, dtype_code};
use unlower_fuzz_graph::{Attribute, data};

use super::call::Call;
use super::draw;

const FLAGS: &str = "align_corners allowzero antialias ceil_mode count_include_pad detect_negative detect_positive \
    exclude_outside exclusive fmod interleaved is_causal keepdims largest linear_before_reset noop_with_empty_axes \
    periodic reverse select_last_index sorted storage_order upper";

fn words(op: &str, attribute: &str) -> Option<&'static str> {
    Some(match (op, attribute) {
        ("Resize", "mode") => "nearest linear cubic",
        ("Resize", "nearest_mode") => "round_prefer_floor round_prefer_ceil floor ceil",
        ("Resize", "keep_aspect_ratio_policy") => "stretch not_larger not_smaller",
        ("Resize", "coordinate_transformation_mode") => {
            "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
        }
        ("GridSample", "mode") => "nearest linear cubic bilinear bicubic",
        ("GridSample", "padding_mode") => "zeros border reflection",
        ("DepthToSpace" | "SpaceToDepth", "mode") => "DCR CRD",
        ("ScatterElements" | "ScatterND", "reduction") => "none add mul max min",
        ("NegativeLogLikelihoodLoss" | "SoftmaxCrossEntropyLoss", "reduction") => "none sum mean",
        ("BitShift", "direction") => "LEFT RIGHT",
        (_, "approximate") => "none tanh",
        _ => return None,
    })
}

/// One of `dtypes` that has whole bytes and that most compilers know.
pub(super) fn ordinary_type(rng: &mut Rng, dtypes: &[Dtype]) -> Option<Dtype> {
    let is_ordinary = |dtype: &&Dtype| **dtype == Dtype::Bool || dtype.width() >= if dtype.is_float() { 16 } else { 8 };
    rng.choice(dtypes.iter().filter(is_ordinary).copied().collect::<Vec<_>>())
}

fn draw_value(call: &Call, attribute: &AttributeSchema, rng: &mut Rng) -> Option<Attribute> {
    let result_type = ordinary_type(rng, &call.schema.output(0)?.dtypes);
    let rank = call.shape(0).unwrap_or_default().len() as i64;
    let positive = rng.pick(&[0.25f32, 0.5, 1.0, 2.0, 3.5]);
    Some(match (attribute.kind, attribute.name) {
        ("int", "exclude_outside") if call.text("mode") != Some("cubic") => return None,
        ("int", name) if FLAGS.split(' ').any(|flag| flag == name) => rng.bool().into(),
        ("int", "to" | "dtype" | "output_datatype" | "output_dtype") => dtype_code(result_type?)?.into(),
        ("int", "p" | "size") => rng.i64(1..=4).into(),
        ("int", "k" | "value_int") => rng.i64(-4..=4).into(),
        ("int", "start" | "end") => rng.i64(-rank - 2..=rank + 2).into(),
        ("ints", "value_ints") => vec![rng.i64(-4..=4); draw::extent(rng)].into(),
        ("floats", "value_floats") => vec![positive; draw::extent(rng)].into(),
        ("float", "epsilon") => rng.pick(&[1e-9f32, 1e-2, 0.5]).into(),
        ("float", "cubic_coeff_a") => rng.pick(&[-0.5f32, -0.75, -1.0]).into(),
        ("float", "momentum" | "ratio") => rng.pick(&[0.0f32, 0.25, 0.75]).into(),
        ("float", "clip" | "lambd" | "scale" | "softcap") => positive.into(),
        ("float", _) if matches!(call.op.as_str(), "LRN" | "Celu") => positive.into(),
        ("float", _) => (positive * rng.pick(&[1.0, 1.0, -1.0, 0.0])).into(),
        ("string", name) => rng.pick(&words(&call.op, name)?.split(' ').collect::<Vec<_>>()).into(),
        ("tensor", _) => {
            let shape = if call.op == "Constant" { draw::shape(rng, 3) } else { vec![1] };
            data::edges(rng, result_type?, &shape).into()
        }
        _ => return None,
    })
}

/// Changes some attributes, or leaves them to their defaults. `None` if there is none to change.
pub(super) fn vary(call: &mut Call, rng: &mut Rng) -> Option<()> {
    let schema = call.schema;
    let mut changes: Vec<(&str, Option<Attribute>)> = Vec::new();
    for attribute in &schema.attributes {
        let may_go = attribute.default.is_some() || attribute.kind == "tensor";
        match draw_value(call, attribute, rng) {
            _ if may_go && call.attributes.contains_key(attribute.name) && rng.one_in(4) => {
                changes.push((attribute.name, None));
            }
            Some(value) => changes.push((attribute.name, Some(value))),
            None => {}
        }
    }
    rng.shuffle(&mut changes);
    changes.truncate(rng.choice(1..changes.len() + 1)?);
    if call.op == "Constant" {
        call.attributes.clear();
    }
    changes.into_iter().for_each(|(name, value)| call.set_or_remove(name, value));
    Some(())
}
