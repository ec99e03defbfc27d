//! The signatures of functions.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, Type, TypeId};

use super::Directive;
use crate::dialects::vhlo;
use crate::text::Parser;
use crate::text::custom::draft::{ArgumentType, Reading};
use crate::text::custom::syntax::Target;
use crate::text::locations::INHERITED;
use crate::text::regions::Argument;

pub(super) const ALL: &[(&str, Directive)] = &[("Function", function), ("VersionedFunction", versioned_function)];

pub(super) struct Signature {
    pub inputs: Vec<TypeId>,
    pub results: Vec<TypeId>,
    pub is_variadic: bool,
}

fn type_with_attributes(parser: &mut Parser<'_, '_>) -> Result<(TypeId, AttrId)> {
    Ok((parser.ty()?, if parser.text.peek() == b'{' { parser.dictionary()? } else { AttrId::EMPTY }))
}

/// Sets `name` to the dictionaries, unless all are empty, and returns the types.
fn split_attributes(reading: &mut Reading<'_, '_, '_>, name: &str, typed: Vec<(TypeId, AttrId)>) -> Vec<TypeId> {
    let (types, dictionaries): (Vec<_>, Vec<_>) = typed.into_iter().unzip();
    if dictionaries.iter().any(|&dictionary| dictionary != AttrId::EMPTY) {
        let array = reading.context().array(dictionaries);
        reading.imply(name, array);
    }
    types
}

/// `(%a: f32 {…}, …) -> (f32 {…})`. A declaration has no names.
pub(super) fn signature(reading: &mut Reading<'_, '_, '_>) -> Result<Signature> {
    let (mut inputs, mut is_variadic, arguments) = (Vec::new(), false, &mut reading.draft.arguments);
    reading.parser.each_in(b"()", |parser| {
        if parser.text.rest().starts_with(b"...") {
            parser.text.advance(3);
            is_variadic = true;
            return Ok(());
        }
        let name = (parser.text.peek() == b'%')
            .then(|| parser.definition().and_then(|name| parser.text.expect(b':').map(|()| name)))
            .transpose()?;
        let (ty, attributes) = type_with_attributes(parser)?;
        let location = parser.trailing_location()?.unwrap_or(INHERITED);
        arguments.extend(name.map(|definition| (Argument { definition, ty, location }, ArgumentType::AsWritten)));
        inputs.push((ty, attributes));
        Ok(())
    })?;
    let results = reading.parser.after("->", |parser| match parser.text.peek() {
        b'(' => parser.list(b"()", type_with_attributes),
        _ => Ok(vec![(parser.ty()?, AttrId::EMPTY)]),
    })?;
    let inputs = split_attributes(reading, "arg_attrs", inputs);
    Ok(Signature { inputs, results: split_attributes(reading, "res_attrs", results.unwrap_or_default()), is_variadic })
}

pub(super) fn visibility(reading: &mut Reading<'_, '_, '_>) {
    if let Some(word) = ["public", "private", "nested"].into_iter().find(|word| reading.parser.text.eat_token(word)) {
        let word = reading.context().string(word);
        reading.imply("sym_visibility", word);
    }
}

/// The name and the function type.
fn head(reading: &mut Reading<'_, '_, '_>) -> Result<(AttrId, Type)> {
    let name = reading.text().symbol_name()?;
    let Signature { inputs, results, .. } = signature(reading)?;
    Ok((reading.context().string(name), Type::Function { inputs: inputs.into(), results: results.into() }))
}

fn function(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    visibility(reading);
    let (name, ty) = head(reading)?;
    let ty = reading.context().ty(ty);
    let ty = reading.context().attribute(Attribute::Type(ty));
    reading.imply("sym_name", name);
    reading.imply("function_type", ty);
    Ok(())
}

fn versioned_function(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let (name, ty) = head(reading)?;
    let ty = vhlo::versioned_type(reading.context(), ty);
    let ty = reading.context().attribute(Attribute::Type(ty));
    for (attribute, kind, form) in [("sym_name", "string", name), ("function_type", "type", ty)] {
        let versioned = vhlo::versioned_attribute(reading.context(), kind, form).ok_or_else(|| reading.absent())?;
        reading.imply(attribute, versioned);
    }
    reading.region(0)
}
