//! The builtin dialect's types.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, DYNAMIC, FloatKind, Signedness, Type, TypeId};

use super::Reader;
use super::cursor::Cursor;
use super::entries::Decoded;
use crate::dialects::Spelled;

fn float_kind(code: u64) -> Option<FloatKind> {
    use FloatKind::*;
    let (first, kinds): (u64, &[FloatKind]) = match code {
        3..=8 => (3, &[BF16, F16, F32, F64, F80, F128]),
        21.. => (
            21,
            &[
                TF32,
                F8E5M2,
                F8E4M3,
                F8E4M3FN,
                F8E5M2FNUZ,
                F8E4M3FNUZ,
                F8E4M3B11FNUZ,
                F8E3M4,
                F4E2M1FN,
                F6E2M3FN,
                F6E3M2FN,
                F8E8M0FNU,
            ],
        ),
        _ => return None,
    };
    kinds.get(usize::try_from(code - first).ok()?).copied()
}

pub(super) fn shape(cursor: &mut Cursor<'_>) -> Result<Box<[i64]>> {
    let sizes = cursor.list(Cursor::signed)?;
    match sizes.iter().find(|&&size| size < 0 && size != DYNAMIC) {
        Some(size) => Err(cursor.error(format!("a dimension has size {size}"))),
        None => Ok(sizes.into()),
    }
}

impl Reader<'_> {
    pub(super) fn builtin_type(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Decoded<TypeId> {
        let ty = match code {
            _ if let Some(kind) = float_kind(code) => Type::Float(kind),
            0 => {
                let packed = cursor.small()?;
                let signedness =
                    [Signedness::Signless, Signedness::Signed, Signedness::Unsigned].get(packed as usize & 3);
                Type::Integer {
                    width: packed >> 2,
                    signedness: *signedness.ok_or_else(|| cursor.error("invalid signedness"))?,
                }
            }
            1 => Type::Index,
            2 => Type::Function { inputs: self.types(cursor)?, results: self.types(cursor)? },
            9 => Type::Complex(self.ty(cursor)?),
            10 | 11 => {
                let space = self.attribute_if(code == 11, cursor)?;
                let (shape, element, layout) = (shape(cursor)?, self.ty(cursor)?, self.attribute(cursor)?);
                let is_identity = matches!(&self.ir.context[layout], Attribute::AffineMap(map) if map.is_identity());
                Type::MemRef { shape: Some(shape), element, layout: (!is_identity).then_some(layout), space }
            }
            12 => Type::None,
            13 | 14 => self.ranked_tensor(code == 14, cursor)?,
            15 => Type::Tuple(self.types(cursor)?),
            16 | 17 => Type::MemRef {
                space: self.attribute_if(code == 17, cursor)?,
                shape: None,
                element: self.ty(cursor)?,
                layout: None,
            },
            18 => Type::Tensor { shape: None, element: self.ty(cursor)?, encoding: None },
            19 | 20 => self.vector(code == 20, cursor)?,
            33 => return Ok(Some(Spelled::new("token").into_type(&mut self.ir.context, None))),
            _ => return Ok(None),
        };
        Ok(Some(self.ir.context.ty(ty)))
    }

    pub(super) fn attribute_if(&mut self, is_present: bool, cursor: &mut Cursor<'_>) -> Result<Option<AttrId>> {
        is_present.then(|| self.attribute(cursor)).transpose()
    }

    pub(super) fn ranked_tensor(&mut self, has_encoding: bool, cursor: &mut Cursor<'_>) -> Result<Type> {
        Ok(Type::Tensor {
            encoding: self.attribute_if(has_encoding, cursor)?,
            shape: Some(shape(cursor)?),
            element: self.ty(cursor)?,
        })
    }

    fn vector(&mut self, is_scalable: bool, cursor: &mut Cursor<'_>) -> Result<Type> {
        let mut scalable = Vec::new();
        // LLVM 16 stores how many trailing dimensions are scalable; later versions store a flag for each.
        let counts_them = crate::versions::Versions::of_producer(&self.container.producer) == Some(16);
        let trailing = if is_scalable && counts_them { cursor.varint()? } else { 0 };
        if is_scalable && !counts_them {
            scalable = cursor.list(|cursor| cursor.byte().map(|flag| flag != 0))?;
        }
        let (shape, element) = (shape(cursor)?, self.ty(cursor)?);
        scalable.resize(shape.len(), false);
        scalable.iter_mut().rev().take(trailing as usize).for_each(|flag| *flag = true);
        Ok(Type::Vector { shape, scalable: scalable.into(), element })
    }
}
