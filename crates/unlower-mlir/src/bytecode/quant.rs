//! Quantised types, which the quant dialect and VHLO store alike.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, Quantized, Scalar, Scheme, Type, TypeId};

use super::Reader;
use super::cursor::Cursor;
use super::entries::Decoded;
use crate::dialects::quant;
use crate::limits;
use crate::versions::Versions;

pub(super) fn double(cursor: &mut Cursor<'_>) -> Result<u64> {
    cursor.signed().map(i64::cast_unsigned)
}

fn range(cursor: &mut Cursor<'_>) -> Result<(i64, i64)> {
    Ok((cursor.signed()?, cursor.signed()?))
}

impl Reader<'_> {
    pub(super) fn quant_type(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Decoded<TypeId> {
        let ty = match code {
            1 | 2 => {
                let start = self.quantized_start(code == 2, cursor)?;
                Type::Quantized(Box::new(Quantized { range: range(cursor)?, ..start }))
            }
            3 => {
                let expressed = self.ty(cursor)?;
                return Ok(Some(quant::calibrated(&mut self.ir.context, expressed, double(cursor)?, double(cursor)?)));
            }
            4 => self.per_tensor(cursor)?,
            5 => self.per_axis(cursor)?,
            6 => self.blockwise(cursor)?,
            _ => return Ok(None),
        };
        Ok(Some(self.ir.context.ty(ty)))
    }

    fn quantized_start(&mut self, has_expressed: bool, cursor: &mut Cursor<'_>) -> Result<Quantized> {
        let (signed, mut storage) = (cursor.varint()? & 1 == 1, self.ty(cursor)?);
        // These versions print `ui8` and `u8` alike, and the flag says the same.
        if let (&Type::Integer { width, .. }, Some(..=22)) =
            (&self.ir.context[storage], Versions::of_producer(&self.container.producer))
        {
            storage = self.ir.context.ty(Type::int(width));
        }
        let expressed = has_expressed.then(|| self.ty(cursor)).transpose()?;
        Ok(quant::unscaled(storage, signed, (0, 0), expressed))
    }

    pub(super) fn per_tensor(&mut self, cursor: &mut Cursor<'_>) -> Result<Type> {
        let start = self.quantized_start(true, cursor)?;
        let (scales, zero_points) = ([double(cursor)?].into(), [cursor.signed()?].into());
        checked(
            cursor.clone(),
            Quantized { scheme: Scheme::PerTensor, scales, zero_points, range: range(cursor)?, ..start },
        )
    }

    pub(super) fn per_axis(&mut self, cursor: &mut Cursor<'_>) -> Result<Type> {
        let start = self.quantized_start(true, cursor)?;
        let (scheme, range) = (Scheme::PerAxis(cursor.small()?), range(cursor)?);
        let (scales, zero_points) = (cursor.list(double)?.into(), cursor.list(Cursor::signed)?.into());
        checked(cursor.clone(), Quantized { scheme, range, scales, zero_points, ..start })
    }

    fn blockwise(&mut self, cursor: &mut Cursor<'_>) -> Result<Type> {
        let start = self.quantized_start(true, cursor)?;
        let range = range(cursor)?;
        let blocks = cursor.list(Cursor::signed)?.into_iter().zip(cursor.list(Cursor::signed)?).collect();
        let (scales, zero_points) = (self.attribute(cursor)?, self.attribute(cursor)?);
        let tables = self.table(scales).zip(self.table(zero_points));
        let ((shape, scales), (_, zero_points)) =
            tables.ok_or_else(|| cursor.error("expected tensors of scales and zero points"))?;
        self.block_scales += scales.len().max(zero_points.len());
        limits::BLOCK_SCALES.check(self.block_scales / self.file.len(), cursor.offset())?;
        let scales = scales.iter().filter_map(|scale| match *scale {
            Scalar::Float(kind, bits) => Some(kind.to_f64(bits).to_bits()),
            _ => None,
        });
        let zero_points = zero_points.iter().filter_map(Scalar::as_i64).collect();
        let scheme = Scheme::Blockwise { blocks, shape };
        checked(cursor.clone(), Quantized { scheme, range, scales: scales.collect(), zero_points, ..start })
    }

    /// The shape and elements of a tensor. A splat may not have more of them than the file has bytes.
    fn table(&self, tensor: AttrId) -> Option<(Box<[i64]>, Vec<Scalar>)> {
        let Attribute::Dense(dense) = &self.ir.context[tensor] else { return None };
        let shape = self.ir.context[dense.ty].shape().filter(|_| dense.count <= self.file.len() as u64)?;
        Some((shape.into(), (0..dense.count).map(|index| dense.get(index)).collect()))
    }
}

fn checked(at: Cursor<'_>, quantized: Quantized) -> Result<Type> {
    if quantized.scales.len() != quantized.zero_points.len() {
        return Err(at.error("a quantised type has different numbers of scales and zero points"));
    }
    Ok(Type::Quantized(Box::new(quantized)))
}
