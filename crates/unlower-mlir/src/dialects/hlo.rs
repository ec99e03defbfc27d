//! The enum and record attributes that StableHLO, MHLO, CHLO and VHLO have in common.
//!
//! Both readers build them here, so that they are spelled one way whatever the input's was.

use unlower_ir::{AttrId, Attribute, Context, TypeId};

use super::{Spelled, convolution};
use crate::print::{Size, double_text, listed};

pub(crate) struct Enum {
    pub name: &'static str,
    /// By number.
    pub cases: &'static [&'static str],
}

pub(crate) const COMPARISON_DIRECTION: Enum =
    Enum { name: "comparison_direction", cases: &["EQ", "NE", "GE", "GT", "LE", "LT"] };
pub(crate) const COMPARISON_TYPE: Enum =
    Enum { name: "comparison_type", cases: &["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"] };
pub(crate) const FFT_TYPE: Enum = Enum { name: "fft_type", cases: &["FFT", "IFFT", "RFFT", "IRFFT"] };
pub(crate) const PRECISION: Enum = Enum { name: "precision", cases: &["DEFAULT", "HIGH", "HIGHEST", "PACKED_NIBBLE"] };
pub(crate) const RNG_ALGORITHM: Enum = Enum { name: "rng_algorithm", cases: &["DEFAULT", "THREE_FRY", "PHILOX"] };
pub(crate) const RNG_DISTRIBUTION: Enum = Enum { name: "rng_distribution", cases: &["", "UNIFORM", "NORMAL"] };
pub(crate) const TRANSPOSE: Enum =
    Enum { name: "transpose", cases: &["TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"] };
pub(crate) const ACCURACY_MODE: Enum =
    Enum { name: "result_accuracy_mode", cases: &["DEFAULT", "HIGHEST", "TOLERANCE"] };
pub(crate) const DOMAIN_KIND: Enum = Enum { name: "kind", cases: &["sharding"] };
pub(crate) const FUSION_KIND: Enum = Enum { name: "fusion_kind", cases: &["kLoop", "kInput", "kOutput", "kCustom"] };
pub(crate) const API_VERSION: Enum = Enum {
    name: "api_version",
    cases: &[
        "API_VERSION_UNSPECIFIED",
        "API_VERSION_ORIGINAL",
        "API_VERSION_STATUS_RETURNING",
        "API_VERSION_STATUS_RETURNING_UNIFIED",
        "API_VERSION_TYPED_FFI",
    ],
};

impl Enum {
    pub fn case(&self, number: u64) -> Option<&'static str> {
        self.cases.get(usize::try_from(number).ok()?).copied().filter(|case| !case.is_empty())
    }

    pub fn attribute(&self, context: &mut Context, dialect: &str, case: &str) -> AttrId {
        let name = self.name;
        let is_in_angles = name == ACCURACY_MODE.name || (dialect == "mhlo" && name.starts_with("rng"));
        let text =
            if is_in_angles { format!("#{dialect}.{name}<{case}>") } else { format!("#{dialect}<{name} {case}>") };
        let meaning = context.string(case);
        Spelled::new(text).into_attribute(context, Some(meaning))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Field {
    Integer,
    Integers,
    /// A list that StableHLO 1.1 added in the middle of a record.
    LaterIntegers,
    Double,
    Bool,
    String,
    Type,
    Attribute,
    Attributes,
    OptionalAttribute,
}

#[derive(PartialEq)]
enum Style {
    /// `name = value` for each field that is present.
    Named,
    /// The same, without zeros and empty lists.
    Sparse,
    Convolution,
    Bounds,
    SubAxis,
    Mesh,
    ResultAlias,
}

pub(crate) struct Record {
    pub name: &'static str,
    style: Style,
    /// In the order of both bytecode and text.
    pub fields: &'static [(&'static str, Field)],
}

macro_rules! records {
    ($($constant:ident $name:literal $style:ident { $($field:ident: $kind:ident),* })*) => {
        $(pub(crate) const $constant: Record =
            Record { name: $name, style: Style::$style, fields: &[$((stringify!($field), Field::$kind)),*] };)*
        pub(crate) const RECORDS: &[Record] = &[$($constant),*];
    };
}

records! {
    CHANNEL "channel_handle" Named { handle: Integer, type: Integer }
    CONVOLUTION "conv" Convolution {
        input_batch_dimension: Integer, input_feature_dimension: Integer, input_spatial_dimensions: Integers,
        kernel_input_feature_dimension: Integer, kernel_output_feature_dimension: Integer,
        kernel_spatial_dimensions: Integers,
        output_batch_dimension: Integer, output_feature_dimension: Integer, output_spatial_dimensions: Integers
    }
    DOT "dot" Sparse {
        lhs_batching_dimensions: Integers, rhs_batching_dimensions: Integers,
        lhs_contracting_dimensions: Integers, rhs_contracting_dimensions: Integers
    }
    GATHER "gather" Sparse {
        offset_dims: Integers, collapsed_slice_dims: Integers, operand_batching_dims: LaterIntegers,
        start_indices_batching_dims: LaterIntegers, start_index_map: Integers, index_vector_dim: Integer
    }
    SCATTER "scatter" Sparse {
        update_window_dims: Integers, inserted_window_dims: Integers, input_batching_dims: LaterIntegers,
        scatter_indices_batching_dims: LaterIntegers, scatter_dims_to_operand_dims: Integers, index_vector_dim: Integer
    }
    BOUNDS "type_extensions" Bounds { bounds: Integers }
    OPERAND_ALIAS "output_operand_alias" Named {
        output_tuple_indices: Integers, operand_index: Integer, operand_tuple_indices: Integers
    }
    RESULT_ALIAS "result_alias" ResultAlias {
        tuple_indices: Integers, result_index: Integer, result_tuple_indices: Integers, must_alias: Bool
    }
    DOT_ALGORITHM "dot_algorithm" Named {
        lhs_precision_type: Type, rhs_precision_type: Type, accumulation_type: Type, lhs_component_count: Integer,
        rhs_component_count: Integer, num_primitive_operations: Integer, allow_imprecise_accumulation: Bool
    }
    ACCURACY "result_accuracy" Sparse { atol: Double, rtol: Double, ulps: Integer, mode: Attribute }
    SUB_AXIS "sub_axis_info" SubAxis { pre_size: Integer, size: Integer }
    AXIS "axis_ref" Named { name: String, sub_axis_info: OptionalAttribute }
    MESH_AXIS "mesh_axis" Named { name: String, size: Integer }
    MESH "mesh" Mesh { axes: Attribute, device_ids: OptionalAttribute }
    REPLICA_GROUPS "replica_group_mesh_axes" Named { mesh: Attribute, axes: Attributes }
}

impl Record {
    /// The attribute with these fields, in order. An absent one is `None`; absent lists and numbers are empty and 0.
    pub fn attribute(&self, context: &mut Context, dialect: &str, given: &[Option<AttrId>]) -> Option<AttrId> {
        let mut fields = Vec::new();
        for (&(name, kind), &value) in self.fields.iter().zip(given) {
            if value.is_some() || kind != Field::OptionalAttribute {
                fields.push((name, kind, normalised(context, kind, value)?));
            }
        }
        let spelled = self.spell(context, dialect, &fields)?;
        let meaning = context.record(fields.iter().map(|&(name, _, value)| (name, value)));
        Some(spelled.into_attribute(context, Some(meaning)))
    }

    /// The same, with the fields taken from a dictionary.
    pub fn attribute_from(&self, context: &mut Context, dialect: &str, dictionary: AttrId) -> Option<AttrId> {
        let given: Vec<_> = self.fields.iter().map(|(name, _)| context.entry(dictionary, name)).collect();
        self.attribute(context, dialect, &given)
    }

    fn spell(&self, context: &Context, dialect: &str, fields: &[(&str, Field, AttrId)]) -> Option<Spelled> {
        let values: Vec<AttrId> = fields.iter().map(|field| field.2).collect();
        let integers =
            |index: usize| context.as_integers(values[index]).map(|sizes| listed(sizes.into_iter().map(Size)));
        let open = Spelled::new(format!("#{dialect}.{}<", self.name));
        let body = match self.style {
            Style::Bounds if dialect == "stablehlo" => Spelled::new("#stablehlo.bounds<").text(integers(0)?),
            Style::Bounds => open.text(format!("bounds = [{}]", integers(0)?)),
            Style::SubAxis => {
                Spelled::new(format!("#{dialect}<sub_axis_info{}", sub_axis_text(context, values[0], values[1])?))
            }
            Style::Convolution if let Some(layout) = convolution::layout_text(context, &values) => open.text(layout),
            Style::Convolution => named_fields(context, open.text("raw "), fields.iter()),
            Style::Named => named_fields(context, open, fields.iter()),
            Style::Sparse => {
                named_fields(context, open, fields.iter().filter(|field| !is_zero_or_empty(context, field.2)))
            }
            Style::Mesh => {
                let Attribute::Array(axes) = &context[values[0]] else { return None };
                let axis = |spelled: Spelled, &axis: &AttrId| spelled.text(body_text(context, axis));
                let axes = open.text("axes=[").list(axes, axis).text("]");
                values.get(1).into_iter().fold(axes, |spelled, &ids| spelled.text(", device_ids=").attribute(ids))
            }
            Style::ResultAlias => {
                let (tuple, result) = (integers(0)?, integers(2)?);
                let tuple = if tuple.is_empty() { tuple } else { format!("tuple_indices = [{tuple}], ") };
                let result = if result.is_empty() { result } else { format!(", {result}") };
                let must = if context.as_integer(values[3])? == 0 { "" } else { ", must_alias" };
                open.text(format!("{tuple}result_index = [{}{result}]{must}", context.as_integer(values[1])?))
            }
        };
        Some(body.text(">"))
    }
}

fn normalised(context: &mut Context, kind: Field, value: Option<AttrId>) -> Option<AttrId> {
    match (kind, value) {
        (Field::Integers | Field::LaterIntegers, _) => {
            let integers = value.map_or(Some(Vec::new()), |value| context.as_integers(value))?;
            Some(context.integer_array(64, &integers))
        }
        (Field::Integer, _) => {
            let integer = value.map_or(Some(0), |value| context.as_integer(value))?;
            Some(context.integer(64, integer))
        }
        (Field::Double, None) => Some(double(context, 0)),
        _ => value,
    }
}

pub(crate) fn double(context: &mut Context, bits: u64) -> AttrId {
    let ty = context.ty(unlower_ir::Type::Float(unlower_ir::FloatKind::F64));
    context.attribute(Attribute::Float { ty, bits: bits.into() })
}

pub(crate) fn is_zero_or_empty(context: &Context, value: AttrId) -> bool {
    match &context[value] {
        Attribute::DenseArray { data, .. } => data.is_empty(),
        Attribute::Integer { value, .. } => *value == 0,
        Attribute::Float { bits, .. } => *bits == 0,
        _ => false,
    }
}

pub(crate) fn sub_axis_text(context: &Context, pre_size: AttrId, size: AttrId) -> Option<String> {
    Some(format!("({}){}", context.as_integer(pre_size)?, context.as_integer(size)?))
}

/// A nested record's text without the name of its dialect and kind.
fn body_text(context: &Context, record: AttrId) -> String {
    match (context.entry(record, "pre_size"), context.entry(record, "size")) {
        (Some(pre_size), Some(size)) => sub_axis_text(context, pre_size, size).unwrap_or_default(),
        _ => crate::print::attribute_text(context, record, 1024).trim_start_matches(|letter| letter != '<').to_owned(),
    }
}

/// Appends `name = value` for each field.
pub(crate) fn named_fields<'a>(
    context: &Context,
    spelled: Spelled,
    fields: impl Iterator<Item = &'a (&'a str, Field, AttrId)>,
) -> Spelled {
    spelled.list(fields, |spelled, &(name, kind, value)| {
        let spelled = spelled.text(name).text(" = ");
        match (kind, &context[value]) {
            (Field::Integer, Attribute::Integer { value, .. }) => spelled.text(value.to_string()),
            (Field::Double, Attribute::Float { bits, .. }) => spelled.text(double_text(*bits as u64)),
            (Field::Integers | Field::LaterIntegers, _) => {
                spelled.text(format!("[{}]", listed(context.as_integers(value).unwrap_or_default())))
            }
            (Field::OptionalAttribute, _) if name == SUB_AXIS.name => spelled.text(body_text(context, value)),
            _ => spelled.attribute(value),
        }
    })
}

/// A type such as `!stablehlo.token`, with its parameters in angle brackets if it has any.
pub(crate) fn parametric_type(context: &mut Context, name: &str, parameters: Option<&[TypeId]>) -> TypeId {
    let spelled = Spelled::new("!").text(name);
    parameters
        .into_iter()
        .fold(spelled, |spelled, types| spelled.text("<").types(types).text(">"))
        .into_type(context, None)
}
