//! VHLO's attributes and types.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, FloatKind, Signedness, Type, TypeId};

use super::Reader;
use super::builtin_types::shape;
use super::cursor::Cursor;
use super::entries::Decoded;
use crate::dialects::hlo::{self, Field, Record};
use crate::dialects::vhlo;

fn scalar_type(code: u64) -> Option<Type> {
    use FloatKind::*;
    let unsigned = |width| Type::Integer { width, signedness: Signedness::Unsigned };
    let float = |first: u64, kinds: &[FloatKind]| Type::Float(kinds[(code - first) as usize]);
    Some(match code {
        0 => Type::int(1),
        2..=7 => float(2, &[BF16, F16, F32, F64, F8E4M3FN, F8E5M2]),
        9 => Type::Index,
        10..=14 => Type::int(4 << (code - 10)),
        15..=19 => unsigned(4 << (code - 15)),
        27..=29 => float(27, &[F8E4M3FNUZ, F8E5M2FNUZ, F8E4M3B11FNUZ]),
        31 => Type::int(2),
        32 => unsigned(2),
        33 => Type::None,
        34..=40 => float(34, &[TF32, F8E4M3, F8E3M4, F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E8M0FNU]),
        43 => Type::Float(F8E5M3FNU),
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn vhlo_type(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Decoded<TypeId> {
        let form = match code {
            _ if let Some(scalar) = scalar_type(code) => scalar,
            1 => Type::Complex(self.ty(cursor)?),
            8 => Type::Function { inputs: self.types(cursor)?, results: self.types(cursor)? },
            20 | 21 => self.ranked_tensor(code == 21, cursor)?,
            22 => return Ok(Some(vhlo::special_type(&mut self.ir.context, "token", None))),
            23 => Type::Tuple(self.types(cursor)?),
            24 => self.per_tensor(cursor)?,
            25 => Type::Tensor { shape: None, element: self.ty(cursor)?, encoding: None },
            26 => return Ok(Some(vhlo::special_type(&mut self.ir.context, "witness", None))),
            30 => self.per_axis(cursor)?,
            41 => Type::MemRef { shape: Some(shape(cursor)?), element: self.ty(cursor)?, layout: None, space: None },
            42 => {
                return self
                    .types(cursor)
                    .map(|types| Some(vhlo::special_type(&mut self.ir.context, "future", Some(&types))));
            }
            _ => return Ok(None),
        };
        Ok(Some(vhlo::versioned_type(&mut self.ir.context, form)))
    }

    pub(super) fn vhlo_attribute(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Decoded<AttrId> {
        if let Some((_, kind)) = vhlo::ENUMS.iter().find(|known| known.0 == code) {
            return Ok(vhlo::enum_attribute(&mut self.ir.context, kind, cursor.varint()?));
        }
        if let Some((_, record)) = vhlo::RECORDS.iter().find(|known| known.0 == code) {
            let fields = record.fields.iter().map(|&(_, kind)| self.vhlo_field(record, kind, cursor));
            let fields = fields.collect::<Result<Vec<_>>>()?;
            return Ok(vhlo::record_attribute(&mut self.ir.context, record, &fields));
        }
        let (kind, form) = match code {
            1 => ("array", self.hlo_field(Field::Attributes, cursor)?),
            2 => ("bool", Some(self.ir.context.boolean(cursor.varint()? != 0))),
            6 => {
                let pairs = cursor.list(|cursor| Ok([self.attribute(cursor)?, self.attribute(cursor)?]))?;
                ("dict", Some(self.ir.context.array(pairs.concat())))
            }
            8 => ("float", self.ty(cursor).and_then(|ty| self.number(ty, cursor))?),
            9 => ("integer", self.plain_type(cursor).and_then(|ty| self.number(ty, cursor))?),
            14 => ("string", self.hlo_field(Field::String, cursor)?),
            15 => ("tensor", self.plain_type(cursor).and_then(|ty| self.dense(ty, cursor))?),
            17 => ("type", self.ty(cursor).map(|ty| Some(self.ir.context.attribute(Attribute::Type(ty))))?),
            _ => return Ok(None),
        };
        Ok(form.and_then(|form| vhlo::versioned_attribute(&mut self.ir.context, kind, form)))
    }

    fn plain_type(&mut self, cursor: &mut Cursor<'_>) -> Result<TypeId> {
        self.ty(cursor).map(|ty| self.ir.context.plain_type(ty))
    }

    fn vhlo_field(&mut self, record: &Record, kind: Field, cursor: &mut Cursor<'_>) -> Result<Option<AttrId>> {
        match kind {
            Field::String | Field::Attributes => self.attribute(cursor).map(Some),
            Field::OptionalAttribute if record.name == hlo::MESH.name => self.optional_attribute(cursor),
            Field::OptionalAttribute => cursor.varint().and_then(|flag| self.attribute_if(flag != 0, cursor)),
            _ => self.hlo_field(kind, cursor),
        }
    }
}
