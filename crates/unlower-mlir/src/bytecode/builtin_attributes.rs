//! The builtin dialect's attributes.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, Blob, Scalar, ScalarKind, Symbol, TypeId};

use super::cursor::Cursor;
use super::entries::Decoded;
use super::{Reader, affine, locations};

pub(super) const STRING: u64 = 2;

/// A number whose width is known: a byte, a varint, or a list of 64-bit words.
pub(super) fn scalar(kind: ScalarKind, cursor: &mut Cursor<'_>) -> Result<Scalar> {
    let bytes = match kind.width() {
        ..=8 => vec![cursor.byte()?],
        9..=64 => cursor.signed()?.to_le_bytes().to_vec(),
        _ => cursor.list(Cursor::signed)?.into_iter().flat_map(i64::to_le_bytes).collect(),
    };
    Ok(kind.decode(&bytes))
}

impl Reader<'_> {
    pub(super) fn builtin_attribute(&mut self, index: usize, code: u64, cursor: &mut Cursor<'_>) -> Decoded<AttrId> {
        let attribute = match code {
            0 => Attribute::Array(self.attributes(cursor)?.into()),
            1 => self.dictionary(cursor)?,
            STRING => Attribute::String { text: self.string(cursor)?, ty: None },
            3 => Attribute::String { text: self.string(cursor)?, ty: Some(self.ty(cursor)?) },
            4 => Attribute::SymbolRef([self.name(cursor)?].into()),
            5 => {
                let mut path = vec![self.name(cursor)?];
                path.extend(cursor.list(|cursor| self.name(cursor))?);
                Attribute::SymbolRef(path.into())
            }
            6 => Attribute::Type(self.ty(cursor)?),
            7 => Attribute::Unit,
            8 | 9 => return self.ty(cursor).and_then(|ty| self.number(ty, cursor)),
            _ if locations::is_location(code) => {
                cursor.take(cursor.remaining() as u64)?;
                Attribute::Location(self.location_at(index)?)
            }
            16 => Attribute::Resource {
                ty: self.ty(cursor)?,
                name: self.resource_names[cursor.index(self.resource_names.len(), "resource")?],
            },
            17 => return self.dense_array(cursor),
            18 => return self.ty(cursor).and_then(|ty| self.dense(ty, cursor)),
            19 => self.dense_strings(cursor)?,
            20 => Attribute::Sparse {
                ty: self.ty(cursor)?,
                indices: self.attribute(cursor)?,
                values: self.attribute(cursor)?,
            },
            21 => Attribute::Distinct { id: self.entries.next_distinct_id(), referenced: self.attribute(cursor)? },
            23 => Attribute::AffineMap(Box::new(affine::map(cursor)?)),
            24 => Attribute::IntegerSet(Box::new(affine::set(cursor)?)),
            25 => Attribute::Strided { offset: cursor.signed()?, strides: cursor.list(Cursor::signed)?.into() },
            _ => return Ok(None),
        };
        Ok(Some(self.ir.context.attribute(attribute)))
    }

    pub(super) fn string_attribute(&mut self, cursor: &mut Cursor<'_>) -> Result<AttrId> {
        self.string(cursor).map(|text| self.ir.context.attribute(Attribute::String { text, ty: None }))
    }

    /// The text of a string or of a flat symbol reference.
    pub(super) fn name(&mut self, cursor: &mut Cursor<'_>) -> Result<Symbol> {
        let attribute = self.attribute(cursor)?;
        match &self.ir.context[attribute] {
            Attribute::String { text, .. } => Ok(*text),
            Attribute::SymbolRef(path) => Ok(path[0]),
            _ => Err(cursor.error("expected a string attribute")),
        }
    }

    fn dictionary(&mut self, cursor: &mut Cursor<'_>) -> Result<Attribute> {
        let mut entries = cursor.list(|cursor| Ok((self.name(cursor)?, self.attribute(cursor)?)))?;
        entries.sort_unstable();
        if entries.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(cursor.error("a dictionary has one key twice"));
        }
        Ok(Attribute::Dictionary(entries.into()))
    }

    pub(super) fn number(&mut self, ty: TypeId, cursor: &mut Cursor<'_>) -> Decoded<AttrId> {
        let Some(kind) = self.ir.context.scalar_kind(ty) else { return Ok(None) };
        Ok(Some(self.ir.context.number(ty, scalar(kind, cursor)?)))
    }

    fn dense_array(&mut self, cursor: &mut Cursor<'_>) -> Decoded<AttrId> {
        let (element, count, data) = (self.ty(cursor)?, cursor.varint()?, cursor.blob()?);
        let Some(kind) = self.ir.context.scalar_kind(element) else { return Ok(None) };
        if count.checked_mul(kind.bytes() as u64) != Some(data.remaining() as u64) {
            return Err(data.error(format!("{} bytes do not make an array of {count} numbers", data.remaining())));
        }
        Ok(Some(self.ir.context.attribute(Attribute::DenseArray { element, data: data.rest().into() })))
    }

    pub(super) fn dense(&mut self, ty: TypeId, cursor: &mut Cursor<'_>) -> Decoded<AttrId> {
        let start = cursor.clone();
        let data: Blob = self.blob(cursor)?;
        let (context, size) = (&mut self.ir.context, data.len());
        if context.element_kind(ty).is_none() {
            return Ok(None);
        }
        let dense = context.dense(ty, data);
        let misfit = || {
            start.error(format!(
                "{size} bytes do not make a constant of type {}",
                crate::print::type_text(context, ty, 80)
            ))
        };
        dense.map(Some).ok_or_else(misfit)
    }

    fn dense_strings(&mut self, cursor: &mut Cursor<'_>) -> Result<Attribute> {
        let ty = self.ty(cursor)?;
        let count = if cursor.varint()? == 0 { self.ir.context[ty].element_count().unwrap_or(u64::MAX) } else { 1 };
        let strings =
            (0..cursor.checked_count(count, "strings")?).map(|_| self.string(cursor)).collect::<Result<_>>()?;
        Ok(Attribute::DenseStrings { ty, strings })
    }
}
