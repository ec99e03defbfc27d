//! Index lists, globals and variables, and vector transfers.

use unlower_decode::Result;
use unlower_ir::{AffineMap, Attribute, Blob, DYNAMIC, Type, TypeId};

use super::Directive;
use crate::text::custom::draft::Reading;
use crate::text::custom::syntax::Target;

pub(super) const ALL: &[(&str, Directive)] = &[
    ("DynamicIndexList", index_list),
    ("GlobalMemrefOpTypeAndInitialValue", memref_global),
    ("VariableOpTypeOrInitialValue", variable),
    ("TypeOrAttr", variable),
    ("TypedInitialValue", typed_initial_value),
    ("SymbolVisibility", |reading, _| {
        super::functions::visibility(reading);
        Ok(())
    }),
    ("TokenOrdering", token_ordering),
    ("TransferDefaults", transfer_defaults),
];

/// `[0, %i]` or `(0, %i)`: the numbers are an attribute, with a marker where each value goes.
fn index_list(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let (brackets, operands) = (if reading.text().peek() == b'(' { b"()" } else { b"[]" }, &mut reading.draft.operands);
    let indices = reading.parser.list(brackets, |parser| match parser.text.peek() {
        b'%' => parser.operand().map(|operand| operands.push((targets[0].group(), operand))).map(|()| DYNAMIC),
        _ => parser.text.integer(),
    })?;
    let indices = reading.context().integer_array(64, &indices);
    reading.set(targets[1], indices)
}

fn set_type(reading: &mut Reading<'_, '_, '_>, target: Target, ty: TypeId) -> Result<()> {
    let ty = reading.context().attribute(Attribute::Type(ty));
    reading.set(target, ty)
}

/// `memref<2xf32> = dense<…>`, where the value has no type of its own, or is the word `uninitialized`.
fn memref_global(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let (start, ty) = (*reading.text(), reading.parser.ty()?);
    set_type(reading, targets[0], ty)?;
    let Type::MemRef { shape, element, .. } = reading.context()[ty].clone() else {
        return Err(start.expected("a memref type"));
    };
    let tensor = reading.context().ty(Type::Tensor { shape, element, encoding: None });
    let value = reading.parser.after("=", |parser| {
        let attribute = match parser.text.peek_word() {
            b"dense" if parser.text.eat_token("dense") => return parser.dense_of(Some(tensor)),
            b"sparse" if parser.text.eat_token("sparse") => parser.sparse_of(Some(tensor))?,
            b"dense_resource" if parser.text.eat_token("dense_resource") => parser.dense_resource_of(Some(tensor))?,
            b"uninitialized" if parser.text.eat_token("uninitialized") => Attribute::Unit,
            _ => return parser.attribute(),
        };
        Ok(parser.context().attribute(attribute))
    })?;
    value.map_or(Ok(()), |value| reading.set(targets[1], value))
}

/// `= dense<…> : type` or `: type`. From TOSA 1.0 on, the type is stored as a shape and an element type.
fn variable(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let &[ref shape @ .., ty_target, value_target] = targets else { return Err(reading.absent()) };
    let value = reading.parser.after("=", |parser| parser.attribute())?;
    let start = *reading.text();
    let ty = match value {
        Some(value) => {
            reading.set(value_target, value).map(|()| reading.context()[value].ty().unwrap_or(TypeId::UNKNOWN))?
        }
        None => reading.text().expect(b':').and_then(|()| reading.parser.ty())?,
    };
    let Some(&shape_target) = shape.first() else { return set_type(reading, ty_target, ty) };
    let context = reading.context();
    let (sizes, element) =
        context[ty].shape().zip(context[ty].element()).ok_or_else(|| start.error("a variable needs a ranked type"))?;
    let bytes: Vec<u8> = sizes.iter().flat_map(|&size| size.max(-1).to_le_bytes()).collect();
    let (rank, index) = (sizes.len() as i64, context.ty(Type::Index));
    let shape_type = context.ty(Type::tensor(&[rank], index));
    let shape = context.dense(shape_type, Blob::new(bytes)).ok_or_else(|| reading.absent())?;
    reading.set(shape_target, shape).and_then(|()| set_type(reading, ty_target, element))
}

/// `(value) : type`, or only the type.
fn typed_initial_value(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    if reading.text().eat(b'(') {
        reading.variable(targets[1]).and_then(|()| reading.text().expect(b')'))?;
    }
    reading.text().expect(b':').and_then(|()| reading.variable(targets[0]))
}

/// `ordering(%a, %b -> !token)`, with `()` for no tokens.
fn token_ordering(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    reading.text().expect_tokens("ordering (")?;
    if reading.text().eat(b'(') { reading.text().expect(b')') } else { reading.variable(targets[0]) }?;
    reading.text().expect_token("->").and_then(|()| reading.type_list(targets[1]))?;
    reading.text().expect(b')')
}

/// A transfer that gives no map moves the last dimensions, and one that says nothing may be out of bounds.
fn transfer_defaults(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let (source, vector) = (reading.type_of(targets[0]), reading.type_of(targets[1]));
    let context = reading.context();
    let rank = |ty: TypeId| context[ty].shape().map_or(0, <[i64]>::len) as u32;
    let (dimensions, moved) = (rank(source), rank(vector).saturating_sub(context[source].element().map_or(0, rank)));
    let map = context.attribute(Attribute::AffineMap(Box::new(AffineMap::selecting(
        dimensions,
        dimensions.saturating_sub(moved)..dimensions,
    ))));
    let unknown = vec![context.boolean(false); moved as usize];
    let in_bounds = context.array(unknown);
    reading.imply("permutation_map", map);
    if reading.syntax.attribute(b"in_bounds").is_some_and(|spec| !spec.is_optional) {
        reading.imply("in_bounds", in_bounds);
    }
    Ok(())
}
