//! An attribute as an `AttributeProto`.

use std::io;

use unlower_decode::excerpt;
use unlower_ir::{AttrId, Attribute, Context, FloatKind, Scalar, ScalarKind};

use super::encoded::Encoded;
use super::{refusal, tensors, types};
use crate::dialect::{self, Term};
use crate::schema::attribute::{self, Item, Kind};

pub(super) fn attribute<'m>(context: &'m Context, name: &[u8], value: AttrId) -> io::Result<Encoded<'m>> {
    let foreign =
        || refusal(format!("the attribute `{}` holds a kind of value that ONNX does not have", excerpt(name)));
    let mut message = Encoded::default();
    message.text(attribute::NAME, name)?;
    let code = match context.plain(value) {
        Attribute::Dialect { spelling, .. } => {
            let term = Term::of(context, spelling);
            let code = match (term.head, &term.attributes[..]) {
                (dialect::REFERENCE, &[name, code]) => {
                    message.text(attribute::REFERENCE, &context[context.as_string(name).ok_or_else(foreign)?])?;
                    code
                }
                (dialect::EMPTY_LIST, &[code]) => code,
                _ => return Err(foreign()),
            };
            context.as_integer(code).ok_or_else(foreign)?
        }
        Attribute::DenseArray { element, data } => {
            let is_float = matches!(context.scalar_kind(*element), Some(ScalarKind::Float(_)));
            let kind = Kind::of(if is_float { Item::Float } else { Item::Integer }, true);
            for scalar in context.scalars(*element, data) {
                number(&mut message, kind.field, &scalar).ok_or_else(foreign)?;
            }
            kind.code
        }
        plain => {
            let (items, is_list) =
                if let Attribute::Array(items) = plain { (&**items, true) } else { (&[value][..], false) };
            let item = items.first().map_or(Some(Item::Text), |&first| item_of(context, first)).ok_or_else(foreign)?;
            let kind = Kind::of(item, is_list);
            for &value in items {
                let scalar = match *context.plain(value) {
                    _ if item_of(context, value) != Some(item) => return Err(foreign()),
                    Attribute::Integer { value, .. } => Scalar::Integer(value),
                    Attribute::Float { ty, bits } => match context.scalar_kind(ty) {
                        Some(ScalarKind::Float(format)) => Scalar::Float(format, bits),
                        _ => return Err(foreign()),
                    },
                    _ => {
                        delimited(context, &mut message, kind.field, value)?;
                        continue;
                    }
                };
                number(&mut message, kind.field, &scalar).ok_or_else(foreign)?;
            }
            kind.code
        }
    };
    message.integer(attribute::TYPE, code);
    Ok(message)
}

fn item_of(context: &Context, value: AttrId) -> Option<Item> {
    Some(match context.plain(value) {
        Attribute::Integer { .. } => Item::Integer,
        Attribute::Float { .. } => Item::Float,
        Attribute::String { .. } => Item::Text,
        Attribute::Dense(_) | Attribute::DenseStrings { .. } | Attribute::Resource { .. } => Item::Tensor,
        Attribute::Sparse { .. } => Item::Sparse,
        Attribute::Type(_) => Item::Type,
        _ => return None,
    })
}

/// `None` for an integer that is too large.
fn number(message: &mut Encoded<'_>, field: u32, scalar: &Scalar) -> Option<()> {
    match *scalar {
        Scalar::Float(FloatKind::F32, bits) => message.float(field, bits as u32),
        Scalar::Float(format, bits) => message.float(field, (format.to_f64(bits) as f32).to_bits()),
        _ => message.integer(field, scalar.as_i64()?),
    }
    Some(())
}

fn delimited<'m>(context: &'m Context, message: &mut Encoded<'m>, field: u32, value: AttrId) -> io::Result<()> {
    match *context.plain(value) {
        Attribute::String { text, .. } => message.text(field, &context[text]),
        Attribute::Type(ty) => message.message(field, types::ty(context, ty, 0)?),
        Attribute::Sparse { .. } => message.message(field, tensors::sparse(context, value, Encoded::default())?),
        _ => message.message(field, tensors::dense(context, value, Encoded::default())?),
    }
}
