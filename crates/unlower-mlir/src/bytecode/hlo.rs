//! The attributes and types of StableHLO, MHLO and CHLO.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, TypeId};

use super::Reader;
use super::cursor::Cursor;
use super::entries::Decoded;
use super::quant::double;
use crate::dialects::hlo::{self, Enum, Field, Record};

enum Kind {
    Enum(&'static Enum),
    Record(&'static Record),
}

fn kind_of(dialect: &str, code: u64) -> Option<Kind> {
    Some(match (dialect, code) {
        ("chlo", 0) => Kind::Enum(&hlo::COMPARISON_DIRECTION),
        ("chlo", 1) => Kind::Enum(&hlo::COMPARISON_TYPE),
        ("chlo", _) => return None,
        (_, 0) => Kind::Record(&hlo::RESULT_ALIAS),
        (_, 1) => Kind::Record(&hlo::CHANNEL),
        (_, 2) => Kind::Enum(&hlo::COMPARISON_DIRECTION),
        (_, 3) => Kind::Enum(&hlo::COMPARISON_TYPE),
        (_, 4) => Kind::Record(&hlo::CONVOLUTION),
        (_, 5) => Kind::Record(&hlo::DOT),
        (_, 6) => Kind::Enum(&hlo::FFT_TYPE),
        (_, 7) => Kind::Record(&hlo::GATHER),
        (_, 8) => Kind::Enum(&hlo::PRECISION),
        (_, 9) => Kind::Enum(&hlo::RNG_ALGORITHM),
        (_, 10) => Kind::Enum(&hlo::RNG_DISTRIBUTION),
        (_, 11) => Kind::Record(&hlo::SCATTER),
        (_, 12) => Kind::Enum(&hlo::TRANSPOSE),
        (_, 13) => Kind::Record(&hlo::BOUNDS),
        ("mhlo", 14) => Kind::Enum(&hlo::DOMAIN_KIND),
        ("mhlo", 15) => Kind::Enum(&hlo::FUSION_KIND),
        ("stablehlo", 14) | ("mhlo", 16) => Kind::Record(&hlo::OPERAND_ALIAS),
        ("stablehlo", 15) => Kind::Record(&hlo::DOT_ALGORITHM),
        ("stablehlo", 16) | ("mhlo", 17) => Kind::Enum(&hlo::ACCURACY_MODE),
        ("stablehlo", 17) | ("mhlo", 18) => Kind::Record(&hlo::ACCURACY),
        ("stablehlo", 18) => Kind::Record(&hlo::REPLICA_GROUPS),
        ("stablehlo", 19) => Kind::Record(&hlo::SUB_AXIS),
        ("stablehlo", 20) => Kind::Record(&hlo::AXIS),
        ("stablehlo", 21) => Kind::Record(&hlo::MESH_AXIS),
        ("stablehlo", 22) => Kind::Record(&hlo::MESH),
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn hlo_attribute(&mut self, dialect: &str, code: u64, cursor: &mut Cursor<'_>) -> Decoded<AttrId> {
        let record = match kind_of(dialect, code) {
            None => return Ok(None),
            Some(Kind::Record(record)) => record,
            Some(Kind::Enum(kind)) => {
                return Ok(kind.case(cursor.varint()?).map(|case| kind.attribute(&mut self.ir.context, dialect, case)));
            }
        };
        // A record without the later fields is too short to be read with them.
        let start = cursor.clone();
        let fields = self.hlo_fields(record, true, cursor).or_else(|error| {
            *cursor = start;
            if error.is_final() { Err(error) } else { self.hlo_fields(record, false, cursor) }
        })?;
        Ok(record.attribute(&mut self.ir.context, dialect, &fields))
    }

    fn hlo_fields(
        &mut self,
        record: &Record,
        has_later_fields: bool,
        cursor: &mut Cursor<'_>,
    ) -> Result<Vec<Option<AttrId>>> {
        let each = record.fields.iter().map(|&(_, kind)| match kind {
            Field::LaterIntegers if !has_later_fields => Ok(None),
            // MHLO writes its one boolean as a varint, whose low bit is a marker.
            Field::Bool if record.name == hlo::RESULT_ALIAS.name => {
                Ok(Some(self.ir.context.boolean(cursor.varint()? != 0)))
            }
            _ => self.hlo_field(kind, cursor),
        });
        each.collect()
    }

    pub(super) fn hlo_field(&mut self, kind: Field, cursor: &mut Cursor<'_>) -> Result<Option<AttrId>> {
        Ok(Some(match kind {
            Field::Integer => self.ir.context.integer(64, cursor.signed()?),
            Field::Integers | Field::LaterIntegers => self.ir.context.integer_array(64, &cursor.list(Cursor::signed)?),
            Field::Double => hlo::double(&mut self.ir.context, double(cursor)?),
            Field::Bool => self.ir.context.boolean(cursor.byte()? != 0),
            Field::String => self.string_attribute(cursor)?,
            Field::Type => self.ty(cursor).map(|ty| self.ir.context.attribute(Attribute::Type(ty)))?,
            Field::Attribute => self.attribute(cursor)?,
            Field::Attributes => self.attributes(cursor).map(|items| self.ir.context.array(items))?,
            Field::OptionalAttribute => return cursor.byte().and_then(|flag| self.attribute_if(flag != 0, cursor)),
        }))
    }

    pub(super) fn hlo_type(&mut self, dialect: &[u8], code: u64, cursor: &mut Cursor<'_>) -> Decoded<TypeId> {
        let (name, parameters) = match (dialect, code) {
            (b"mhlo", 0) => ("mhlo.token", None),
            (b"mhlo", 1) => ("mhlo.async_bundle", Some(self.types(cursor)?)),
            (_, 0) => ("stablehlo.token", None),
            (_, 1) => ("stablehlo.future", Some(self.types(cursor)?)),
            _ => return Ok(None),
        };
        Ok(Some(hlo::parametric_type(&mut self.ir.context, name, parameters.as_deref())))
    }
}
