//! VHLO's types and attributes.

use unlower_decode::Result;
use unlower_ir::{AttrId, Quantized, Scheme, Type, TypeId};

use super::Parser;
use super::scanner::Scanner;
use super::types::scalar_type;
use crate::dialects::hlo::{self, Field, Record};
use crate::dialects::vhlo;

impl Parser<'_, '_> {
    /// What follows `!vhlo.` and `name`.
    pub(super) fn vhlo_type(&mut self, name: &[u8]) -> Result<TypeId> {
        let name = str::from_utf8(name).ok().and_then(|name| name.strip_suffix("_v1")).unwrap_or_default();
        let form = match name {
            "token" | "witness" => return Ok(vhlo::special_type(self.context(), name, None)),
            "future" => {
                return self.list(b"<>", Self::ty).map(|types| vhlo::special_type(self.context(), name, Some(&types)));
            }
            "bool" => Type::int(1),
            "tf31" => Type::Float(unlower_ir::FloatKind::TF32),
            "complex" => Type::Complex(self.inside(b"<>", Self::ty)?),
            "tuple" => Type::Tuple(self.list(b"<>", Self::ty)?.into()),
            "tensor" => self.inside(b"<>", Self::tensor)?,
            "buffer" => self.inside(b"<>", Self::memref)?,
            "unranked_tensor" => Type::Tensor { shape: None, element: self.inside(b"<>", Self::ty)?, encoding: None },
            "func" => self.inside(b"<>", |parser| {
                let inputs = parser.inside(b"()", Self::types_or_unit)?;
                parser.text.expect_token("->")?;
                Ok(Type::Function { inputs, results: parser.types_or_unit()? })
            })?,
            "quant" | "quant_per_axis" => self.inside(b"<>", |parser| parser.vhlo_quantized(name != "quant"))?,
            _ => scalar_type(name.as_bytes()).ok_or_else(|| self.text.expected("a VHLO type"))?,
        };
        Ok(vhlo::versioned_type(self.context(), form))
    }

    fn types_or_unit(&mut self) -> Result<Box<[TypeId]>> {
        if self.text.peek() == b'(' { self.list(b"()", Self::ty) } else { self.bare_types() }.map(Vec::into_boxed_slice)
    }

    fn vhlo_quantized(&mut self, is_per_axis: bool) -> Result<Type> {
        let (storage, expressed) = (self.ty()?, self.after(":", Self::ty)?);
        let text = &mut self.text;
        text.expect(b',')?;
        let (scheme, scales, zero_points) = if is_per_axis {
            let axis = text.small()?;
            let scales = text.expect(b',').and_then(|()| text.list(b"[]", Scanner::double))?;
            (Scheme::PerAxis(axis), scales, text.expect(b',').and_then(|()| text.integers())?)
        } else {
            (Scheme::PerTensor, vec![text.double()?], vec![text.expect(b':').and_then(|()| text.integer())?])
        };
        let range = text.expect(b',').and_then(|()| text.range())?;
        let signed = text.expect(b',').and_then(|()| text.integer())? & 1 == 1;
        if scales.len() != zero_points.len() {
            return Err(text.error("there must be a zero point for each scale"));
        }
        let (scales, zero_points) = (scales.into(), zero_points.into());
        Ok(Type::Quantized(Box::new(Quantized { storage, signed, range, expressed, scheme, scales, zero_points })))
    }

    /// The body that follows `#` and `name`.
    pub(super) fn vhlo_attribute(&mut self, name: &[u8]) -> Result<AttrId> {
        let kind = str::from_utf8(name)
            .ok()
            .and_then(|name| name.strip_prefix("vhlo.")?.strip_suffix("_v1"))
            .unwrap_or_default();
        let start = self.text;
        let attribute = self.inside(b"<>", |parser| match vhlo::RECORDS.iter().find(|known| known.1.name == kind) {
            Some((_, record)) => parser.vhlo_record(record),
            None if kind.is_empty() => parser.vhlo_enum(),
            None => parser.vhlo_form(kind).map(|form| vhlo::versioned_attribute(parser.context(), kind, form)),
        })?;
        attribute.ok_or_else(|| start.expected("a VHLO attribute"))
    }

    fn vhlo_form(&mut self, kind: &str) -> Result<AttrId> {
        if kind != "dict" {
            return self.attribute();
        }
        let pairs = self.list(b"{}", |parser| {
            Ok([parser.attribute()?, parser.text.expect(b'=').and_then(|()| parser.attribute())?])
        })?;
        Ok(self.context().array(pairs.concat()))
    }

    fn vhlo_enum(&mut self) -> Result<Option<AttrId>> {
        let (name, case) = (self.text.word("an enum's name")?, self.text.word("an enum's case")?);
        let kind = vhlo::ENUMS.iter().find(|known| name.strip_suffix(b"_v1") == Some(known.1.name.as_bytes()));
        Ok(kind.and_then(|(_, kind)| {
            let number = kind.cases.iter().position(|known| known.as_bytes() == case)?;
            vhlo::enum_attribute(self.context(), kind, number as u64)
        }))
    }

    /// The fields are printed in order; an optional one is the last.
    fn vhlo_record(&mut self, record: &Record) -> Result<Option<AttrId>> {
        let mut fields = vec![None; record.fields.len()];
        for (index, &(_, kind)) in record.fields.iter().enumerate() {
            if index > 0 && !self.text.eat(b',') {
                break;
            }
            self.text.word("a field's name").and_then(|_| self.text.expect(b'='))?;
            fields[index] = Some(match kind {
                Field::Integers => {
                    self.text.list(b"[]", Scanner::size).map(|sizes| self.context().integer_array(64, &sizes))?
                }
                Field::Double => self.text.double().map(|bits| hlo::double(self.context(), bits))?,
                _ => self.attribute()?,
            });
        }
        let is_complete = fields
            .iter()
            .zip(record.fields)
            .all(|(value, field)| value.is_some() || field.1 == Field::OptionalAttribute);
        Ok(is_complete.then(|| vhlo::record_attribute(self.context(), record, &fields)).flatten())
    }
}
