//! A type as a `TypeProto`.

use std::io;

use unlower_ir::{AttrId, Attribute, Context, DYNAMIC, Type, TypeId};

use super::encoded::Encoded;
use super::{check, refusal};
use crate::dialect::{self, Term};
use crate::elements;
use crate::limits::TYPE_DEPTH;
use crate::schema::{pair, ty};

pub(super) fn element(context: &Context, element: TypeId) -> io::Result<i64> {
    elements::code_of(context, element).ok_or_else(|| refusal("a tensor has an element type that ONNX does not have"))
}

pub(super) fn ty<'m>(context: &Context, id: TypeId, depth: usize) -> io::Result<Encoded<'m>> {
    check(&TYPE_DEPTH, depth)?;
    let foreign = || refusal("a value is not a tensor, a sequence, a map or an optional");
    let term = match &context[id] {
        Type::Unknown => return Ok(Encoded::default()),
        Type::Tensor { .. } => return tensor(context, id, ty::TENSOR),
        Type::Dialect { spelling, .. } => Term::of(context, spelling),
        _ => return Err(foreign()),
    };
    let mut contents = Encoded::default();
    let number = match (term.head, &term.types[..], &term.attributes[..]) {
        (dialect::SPARSE, &[dense], []) if matches!(context[dense], Type::Tensor { .. }) => {
            return tensor(context, dense, ty::SPARSE);
        }
        (dialect::SEQUENCE | dialect::OPTIONAL, &[item], []) => {
            contents.message(ty::ELEMENT, ty(context, item, depth + 1)?)?;
            if term.head == dialect::SEQUENCE { ty::SEQUENCE } else { ty::OPTIONAL }
        }
        (dialect::MAP, &[key, value], []) => {
            contents.integer(pair::KEY, element(context, key)?);
            contents.message(pair::VALUE, ty(context, value, depth + 1)?)?;
            ty::MAP
        }
        (dialect::OPAQUE, [], &[domain, name]) => {
            optional_text(context, &mut contents, pair::KEY, Some(domain))?;
            optional_text(context, &mut contents, pair::VALUE, Some(name))?;
            ty::OPAQUE
        }
        _ => return Err(foreign()),
    };
    let mut message = Encoded::default();
    message.message(number, contents)?;
    Ok(message)
}

fn tensor<'m>(context: &Context, id: TypeId, number: u32) -> io::Result<Encoded<'m>> {
    let encoding =
        if let Type::Tensor { encoding: Some(encoding), .. } = context[id] { encoding } else { AttrId::EMPTY };
    let listed = |key, index: usize| match context.plain(context.entry(encoding, key)?) {
        Attribute::Array(items) => items.get(index).copied(),
        _ => None,
    };
    let mut contents = Encoded::default();
    contents.integer(ty::ELEMENT, element(context, context[id].element().unwrap_or(TypeId::UNKNOWN))?);
    if let Some(sizes) = context[id].shape() {
        let mut shape = Encoded::default();
        for (index, &size) in sizes.iter().enumerate() {
            let mut dimension = Encoded::default();
            match size {
                DYNAMIC => optional_text(context, &mut dimension, ty::DIM_PARAM, listed(dialect::DIM_PARAMS, index))?,
                _ => dimension.integer(ty::DIM_VALUE, size),
            }
            optional_text(context, &mut dimension, ty::DIM_DENOTATION, listed(dialect::DIM_DENOTATIONS, index))?;
            shape.message(ty::DIM, dimension)?;
        }
        contents.message(ty::SHAPE, shape)?;
    }
    let mut message = Encoded::default();
    message.message(number, contents)?;
    optional_text(context, &mut message, ty::DENOTATION, context.entry(encoding, dialect::DENOTATION))?;
    Ok(message)
}

/// Adds a field if `text` is a string that is not empty.
fn optional_text(context: &Context, message: &mut Encoded<'_>, number: u32, text: Option<AttrId>) -> io::Result<()> {
    let text = text.and_then(|text| context.as_string(text)).map(|text| &context[text]);
    text.filter(|text| !text.is_empty()).map_or(Ok(()), |text| message.text(number, text))
}
