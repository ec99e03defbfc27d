//! How VHLO spells its types and attributes, and which plain ones they stand for.

use unlower_ir::{AttrId, Attribute, Context, FloatKind, Piece, Quantized, Scheme, Type, TypeId};

use crate::dialects::Spelled;
use crate::dialects::hlo::{self, Enum, Field, Record};
use crate::print::{Size, double_text, listed, type_text};

/// By bytecode number.
pub(crate) const ENUMS: &[(u64, &Enum)] = &[
    (3, &hlo::COMPARISON_DIRECTION),
    (4, &hlo::COMPARISON_TYPE),
    (5, &hlo::API_VERSION),
    (7, &hlo::FFT_TYPE),
    (11, &hlo::PRECISION),
    (12, &hlo::RNG_ALGORITHM),
    (13, &hlo::RNG_DISTRIBUTION),
    (16, &hlo::TRANSPOSE),
    (19, &hlo::ACCURACY_MODE),
];
pub(crate) const RECORDS: &[(u64, &Record)] = &[
    (10, &hlo::OPERAND_ALIAS),
    (18, &hlo::BOUNDS),
    (20, &hlo::ACCURACY),
    (21, &hlo::SUB_AXIS),
    (22, &hlo::AXIS),
    (23, &hlo::REPLICA_GROUPS),
    (24, &hlo::MESH_AXIS),
    (25, &hlo::MESH),
];

/// What a VHLO attribute stands for; any other attribute stands for itself.
pub(super) fn unversioned(context: &Context, attribute: AttrId) -> AttrId {
    match &context[attribute] {
        Attribute::Dialect { spelling, meaning: Some(meaning), .. } if matches!(spelling[..], [Piece::Text(text), ..] if context[text].starts_with(b"#vhlo")) => {
            *meaning
        }
        _ => attribute,
    }
}

/// The VHLO type of the same form as `form`, whose parts are VHLO types and attributes already.
pub(crate) fn versioned_type(context: &mut Context, form: Type) -> TypeId {
    let open = |name: &str| Spelled::new(format!("!vhlo.{name}_v1<"));
    let shaped = |name: &str, shape: &[i64], element: TypeId| {
        shape.iter().fold(open(name), |spelled, &size| spelled.text(format!("{}x", Size(size)))).ty(element)
    };
    let types_or_unit =
        |spelled: Spelled, types: &[TypeId]| if types.is_empty() { spelled.text("()") } else { spelled.types(types) };
    let unclosed = match &form {
        Type::Complex(part) => Some(open("complex").ty(*part)),
        Type::Tuple(types) => Some(open("tuple").types(types)),
        Type::Tensor { shape: None, element, .. } => Some(open("unranked_tensor").ty(*element)),
        Type::Tensor { shape: Some(shape), element, encoding } => Some(
            encoding
                .iter()
                .fold(shaped("tensor", shape, *element), |spelled, &bounds| spelled.text(", ").attribute(bounds)),
        ),
        Type::MemRef { shape: Some(shape), element, .. } => Some(shaped("buffer", shape, *element)),
        Type::Function { inputs, results } => {
            Some(types_or_unit(types_or_unit(open("func").text("("), inputs).text(") -> "), results))
        }
        Type::Quantized(quantized) => Some(quantized_text(quantized)),
        _ => None,
    };
    let plain = with_plain_parts(context, form);
    let plain = context.ty(plain);
    let spelled = unclosed.map(|spelled| spelled.text(">")).unwrap_or_else(|| match context[plain] {
        Type::Integer { width: 1, .. } => Spelled::new("!vhlo.bool_v1"),
        // Misspelled in VHLO itself, and kept for compatibility.
        Type::Float(FloatKind::TF32) => Spelled::new("!vhlo.tf31_v1"),
        _ => Spelled::new(format!("!vhlo.{}_v1", type_text(context, plain, 32))),
    });
    spelled.into_type(context, Some(plain))
}

fn quantized_text(quantized: &Quantized) -> Spelled {
    let scales = listed(quantized.scales.iter().map(|&scale| double_text(scale)));
    let zero_points = listed(&quantized.zero_points);
    let (name, parameters) = match quantized.scheme {
        Scheme::PerAxis(axis) => ("quant_per_axis", format!("{axis}, [{scales}], [{zero_points}]")),
        _ => ("quant", format!("{scales}:{zero_points}")),
    };
    let ((least, greatest), flags) = (quantized.range, u8::from(quantized.signed));
    let types = Spelled::new(format!("!vhlo.{name}_v1<")).ty(quantized.storage).text(":");
    types
        .ty(quantized.expressed.unwrap_or(TypeId::UNKNOWN))
        .text(format!(", {parameters}, {least}:{greatest}, {flags}"))
}

fn with_plain_parts(context: &Context, mut form: Type) -> Type {
    let unwrap = |ty: &mut TypeId| *ty = context.plain_type(*ty);
    match &mut form {
        Type::Complex(element) | Type::MemRef { element, .. } => unwrap(element),
        Type::Tensor { element, encoding, .. } => {
            unwrap(element);
            *encoding = encoding.map(|encoding| unversioned(context, encoding));
        }
        Type::Tuple(types) => types.iter_mut().for_each(unwrap),
        Type::Function { inputs, results } => inputs.iter_mut().chain(results).for_each(unwrap),
        Type::Quantized(quantized) => quantized.expressed.iter_mut().chain([&mut quantized.storage]).for_each(unwrap),
        _ => {}
    }
    form
}

/// A VHLO type that stands for no builtin one: `token`, `witness` or `future`.
pub(crate) fn special_type(context: &mut Context, name: &str, parameters: Option<&[TypeId]>) -> TypeId {
    let plain_parameters: Option<Vec<_>> =
        parameters.map(|types| types.iter().map(|&ty| context.plain_type(ty)).collect());
    let dialect = if name == "witness" { "shape" } else { "stablehlo" };
    let plain = hlo::parametric_type(context, &format!("{dialect}.{name}"), plain_parameters.as_deref());
    let spelled = Spelled::new(format!("!vhlo.{name}_v1"));
    let spelled = parameters.into_iter().fold(spelled, |spelled, types| spelled.text("<").types(types).text(">"));
    spelled.into_type(context, Some(plain))
}

/// The VHLO attribute of the same form as `form`, whose parts are VHLO ones already. A tensor and an
/// integer have plain types. A dictionary is an array of its keys and values in turn.
pub(crate) fn versioned_attribute(context: &mut Context, kind: &str, form: AttrId) -> Option<AttrId> {
    let open = Spelled::new(format!("#vhlo.{kind}_v1<"));
    let (spelled, plain) = match (kind, context[form].clone()) {
        ("array", Attribute::Array(items)) => {
            let plain: Vec<_> = items.iter().map(|&item| unversioned(context, item)).collect();
            (open.text("[").list(items, Spelled::attribute).text("]"), context.array(plain))
        }
        ("dict", Attribute::Array(items)) => {
            let entry = |pair: &[AttrId]| Some((context.as_string(pair[0])?, unversioned(context, pair[1])));
            let mut plain = items.chunks_exact(2).map(entry).collect::<Option<Vec<_>>>()?;
            let pair = |spelled: Spelled, pair: &[AttrId]| spelled.attribute(pair[0]).text(" = ").attribute(pair[1]);
            plain.sort_unstable();
            if plain.windows(2).any(|neighbours| neighbours[0].0 == neighbours[1].0) {
                return None;
            }
            (open.text("{").list(items.chunks_exact(2), pair).text("}"), context.dictionary(&mut plain))
        }
        ("float", Attribute::Float { ty, bits }) => {
            let plain_type = context.plain_type(ty);
            let Type::Float(kind) = context[plain_type] else { return None };
            let spelled = open.text(crate::print::float_text(kind, bits)).text(" : ").ty(ty);
            (spelled, context.attribute(Attribute::Float { ty: plain_type, bits }))
        }
        ("type", Attribute::Type(ty)) => (open.ty(ty), context.attribute(Attribute::Type(context.plain_type(ty)))),
        ("bool" | "integer" | "string" | "tensor", _) => (open.attribute(form), form),
        _ => return None,
    };
    Some(spelled.text(">").into_attribute(context, Some(plain)))
}

pub(crate) fn enum_attribute(context: &mut Context, kind: &Enum, number: u64) -> Option<AttrId> {
    let case = kind.case(number)?;
    let plain = match kind.name == hlo::API_VERSION.name {
        true => context.integer(32, number as i64),
        false => kind.attribute(context, "stablehlo", case),
    };
    Some(Spelled::new(format!("#vhlo<{}_v1 {case}>", kind.name)).into_attribute(context, Some(plain)))
}

/// `given` holds the fields in order: numbers as plain attributes, and the rest as VHLO ones.
pub(crate) fn record_attribute(context: &mut Context, record: &Record, given: &[Option<AttrId>]) -> Option<AttrId> {
    let mut plain: Vec<_> = given.iter().map(|field| field.map(|field| unversioned(context, field))).collect();
    if record.name == hlo::REPLICA_GROUPS.name
        && let Some(mesh) = context.as_string(plain[0]?)
    {
        plain[0] = Some(context.attribute(Attribute::SymbolRef([mesh].into())));
    }
    let plain = record.attribute(context, "stablehlo", &plain)?;
    let is_alias = record.name == hlo::OPERAND_ALIAS.name;
    let camel_case = ["outputTupleIndices", "operandIndex", "operandTupleIndices"];
    let fields = record.fields.iter().zip(given).enumerate().filter_map(|(index, (&(name, kind), &value))| {
        let kind = if kind == Field::OptionalAttribute { Field::Attribute } else { kind };
        Some((if is_alias { camel_case[index] } else { name }, kind, value?))
    });
    let fields: Vec<_> = fields.collect();
    let open = Spelled::new(format!("#vhlo.{}_v1<", record.name));
    let body = match record.name == hlo::BOUNDS.name {
        true => open.text(format!("bounds = [{}]", listed(context.as_integers(given[0]?)?.into_iter().map(Size)))),
        false => hlo::named_fields(context, open, fields.iter()),
    };
    Some(body.text(">").into_attribute(context, Some(plain)))
}
