//! Types as JSON.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use unlower_ir::{Context, Quantized, Scheme, Type, TypeId};
use unlower_mlir::print::type_text;

use super::{TEXT_LIMIT, float, integer, size};

/// A shape of higher rank is reported as unknown, since every value of the type would repeat it.
const HIGHEST_RANK: usize = 1024;

#[derive(Serialize, JsonSchema)]
pub(super) struct TypeEntry {
    /// As MLIR spells it, cut after 256 characters. Null if it is not known.
    #[serde(rename = "type")]
    pub text: Option<String>,
    /// A size for each dimension, null where it is dynamic. `[]` for a scalar; null if there is no rank.
    pub shape: Option<Vec<Value>>,
    /// The element type. For a quantised one, the type in which it is stored.
    pub dtype: Option<String>,
    /// The largest size of each dynamic dimension, where the type bounds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    bounds: Option<Vec<Value>>,
    /// Which dimensions of a vector are multiplied by the hardware's vector length.
    #[serde(skip_serializing_if = "Option::is_none")]
    scalable: Option<Vec<bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantization: Option<Quantization>,
}

/// `real = scale * (stored - zero_point)`
#[derive(Serialize, JsonSchema)]
struct Quantization {
    /// `per_tensor`, `per_axis`, `blockwise`, or `any` if it is not decided.
    scheme: &'static str,
    /// The float type that the values stand for.
    expressed: Option<String>,
    /// The least and the greatest stored value.
    range: [Value; 2],
    /// The dimension along which scales differ.
    axis: Option<u32>,
    /// Pairs of a dimension and its block size.
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Vec<(i64, i64)>>,
    /// In row-major order. Null if there are too many; `unlower print` has them all.
    scales: Option<Vec<Value>>,
    zero_points: Option<Vec<Value>>,
}

impl TypeEntry {
    /// `budget` is about how many bytes of JSON the scales may take.
    pub fn of(context: &Context, id: TypeId, budget: usize) -> Self {
        let ty = &context[context.plain_type(id)];
        let is_scalar =
            matches!(ty, Type::Integer { .. } | Type::Index | Type::Float(_) | Type::Complex(_) | Type::Quantized(_));
        let element =
            ty.element().or(is_scalar.then(|| context.plain_type(id))).filter(|&element| element != TypeId::UNKNOWN);
        let quantized =
            element.and_then(
                |element| if let Type::Quantized(quantized) = &context[element] { Some(quantized) } else { None },
            );
        let dtype = match quantized {
            Some(quantized) if let Type::Integer { width, .. } = context[quantized.storage] => {
                Some(format!("{}{width}", if quantized.signed { "i" } else { "ui" }))
            }
            Some(quantized) => Some(type_text(context, quantized.storage, TEXT_LIMIT)),
            None => element.map(|element| type_text(context, element, TEXT_LIMIT)),
        };
        let sizes = |sizes: &[i64]| (sizes.len() <= HIGHEST_RANK).then(|| sizes.iter().copied().map(size).collect());
        let (bounds, scalable) = match ty {
            Type::Tensor { encoding: Some(encoding), .. } => {
                (context.entry(*encoding, "bounds").and_then(|bounds| context.as_integers(bounds)), None)
            }
            Type::Vector { scalable, .. } if scalable.contains(&true) && scalable.len() <= HIGHEST_RANK => {
                (None, Some(scalable.to_vec()))
            }
            _ => (None, None),
        };
        Self {
            text: (id != TypeId::UNKNOWN).then(|| type_text(context, id, TEXT_LIMIT)),
            shape: ty.shape().or(is_scalar.then_some(&[])).and_then(sizes),
            dtype,
            bounds: bounds.as_deref().and_then(sizes),
            scalable,
            quantization: quantized.map(|quantized| Quantization::of(context, quantized, budget)),
        }
    }
}

impl Quantization {
    fn of(context: &Context, quantized: &Quantized, budget: usize) -> Self {
        const BYTES_PER_SCALE: usize = 16;
        let (scheme, axis, blocks) = match &quantized.scheme {
            Scheme::Any => ("any", None, None),
            Scheme::PerTensor => ("per_tensor", None, None),
            Scheme::PerAxis(axis) => ("per_axis", Some(*axis), None),
            Scheme::Blockwise { blocks, .. } => {
                ("blockwise", None, Some(blocks.iter().copied().take(HIGHEST_RANK).collect()))
            }
        };
        let fits = quantized.scales.len() <= budget / BYTES_PER_SCALE;
        Self {
            scheme,
            expressed: quantized.expressed.map(|expressed| type_text(context, expressed, TEXT_LIMIT)),
            range: [quantized.range.0, quantized.range.1].map(|end| integer(end.into())),
            axis,
            blocks,
            scales: fits.then(|| quantized.scales.iter().map(|&bits| float(f64::from_bits(bits))).collect()),
            zero_points: fits.then(|| quantized.zero_points.iter().map(|&point| integer(point.into())).collect()),
        }
    }
}
