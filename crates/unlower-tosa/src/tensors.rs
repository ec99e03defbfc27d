//! The types and the data of tensors and shapes.

use std::ops::Range;

use unlower_decode::flatbuffer::Table;
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, Attribute, Blob, DYNAMIC, FloatKind, Piece, Signedness, Type, TypeId};

use crate::Reader;
use crate::outline::Declaration;
use crate::schema::{Element, Schema};
use crate::tables::{Fields, NAME, shape, tensor};

/// Writers pad data to a multiple of this.
const ALIGNMENT: u128 = 8;

fn error(table: Table<'_>, what: &str) -> Error {
    Error::new(table.offset, format!("`{}` {what}", excerpt(table.text(NAME).unwrap_or_default())))
}

impl Element {
    fn stored_bits(self) -> u32 {
        match self {
            Self::Integer(1) | Self::MxInt8 => 8,
            Self::Integer(width) | Self::Unsigned(width) => width,
            Self::Float(kind) => kind.width(),
            Self::WideBfloat => 32,
            Self::Index => 64,
        }
    }

    /// The builtin type that has the same bits.
    fn storage(self) -> Type {
        match self {
            Self::Integer(width) => Type::int(width),
            Self::Unsigned(width) => Type::Integer { width, signedness: Signedness::Unsigned },
            Self::Float(kind) => Type::Float(kind),
            Self::WideBfloat => Type::Float(FloatKind::BF16),
            Self::Index => Type::Index,
            Self::MxInt8 => Type::int(8),
        }
    }
}

impl<'a> Reader<'a> {
    fn spelled_type(&mut self, parts: &[(&str, Option<TypeId>)]) -> TypeId {
        let context = &mut self.module.context;
        let pieces =
            parts.iter().flat_map(|&(text, ty)| [Some(Piece::Text(context.symbol(text))), ty.map(Piece::Type)]);
        let spelling = pieces.flatten().collect();
        context.ty(Type::Dialect { spelling, meaning: None })
    }

    pub(crate) fn element_type(&mut self, code: u32) -> TypeId {
        match self.schema.element(code) {
            Some(Element::MxInt8) => self.spelled_type(&[("!tosa.mxint8", None)]),
            Some(element) => self.module.context.ty(element.storage()),
            None => {
                self.notes.add(format!("Element type {code} is not known"));
                TypeId::UNKNOWN
            }
        }
    }

    /// A vector of `int32`.
    pub(crate) fn integers(&mut self, table: Table<'a>, slot: usize) -> Result<Vec<i64>> {
        let items = table.scalars(slot)?;
        self.budget.spend(4 * items.len(), table.offset)?;
        Ok(items.iter().map(|&item| i32::from_le_bytes(item).into()).collect())
    }

    pub(crate) fn type_of(&mut self, declaration: Declaration<'a>) -> Result<TypeId> {
        let table = match declaration {
            Declaration::Shape(table) => return Ok(self.shape_type(table.unsigned(shape::RANK)?.into())),
            Declaration::Tensor(table) => table,
        };
        let (code, sizes) = (table.unsigned(tensor::TYPE)?, self.integers(table, tensor::SHAPE)?);
        if let (Schema::Current, Some(Element::Index), &[rank @ (0..)]) =
            (self.schema, self.schema.element(code), &sizes[..])
        {
            return Ok(self.shape_type(rank));
        }
        let mut element = self.element_type(code);
        if let block @ 1.. = table.unsigned(tensor::BLOCK_SHAPE)? {
            let scale = self.element_type(table.unsigned(tensor::SCALE_TYPE)?);
            let start = format!("!tosa.block_scaled<BLOCK_SHAPE_{block}:");
            element = self.spelled_type(&[(&start, Some(scale)), (":", Some(element)), (">", None)]);
        }
        let sizes = sizes.into_iter().map(|size| if size < 0 { DYNAMIC } else { size });
        let shape = (table.byte(tensor::IS_UNRANKED)? == 0).then(|| sizes.collect());
        Ok(self.module.context.ty(Type::Tensor { shape, element, encoding: None }))
    }

    fn shape_type(&mut self, rank: i64) -> TypeId {
        self.spelled_type(&[(&format!("!tosa.shape<{rank}>"), None)])
    }

    pub(crate) fn has_data(&self, declaration: Declaration<'a>) -> Result<bool> {
        Ok(match declaration {
            Declaration::Shape(table) => !table.text(shape::DATA)?.is_empty(),
            Declaration::Tensor(table) => !self.place(table, tensor::DATA)?.is_empty(),
        })
    }

    /// Its numbers as they are stored.
    pub(crate) fn data(&mut self, declaration: Declaration<'a>) -> Result<AttrId> {
        match declaration {
            Declaration::Shape(table) => {
                let (rank, place) = (table.unsigned(shape::RANK)?, table.vector(shape::DATA, 1)?.unwrap_or_default());
                self.dense(table, Some(Element::Index), &[rank.into()], place)
            }
            Declaration::Tensor(table) => {
                let (element, sizes) =
                    (self.schema.element(table.unsigned(tensor::TYPE)?), self.integers(table, tensor::SHAPE)?);
                self.dense(table, element, &sizes, self.place(table, tensor::DATA)?)
            }
        }
    }

    /// For a block-scaled constant, the scale of each block along its last dimension.
    pub(crate) fn scales(&mut self, declaration: Declaration<'a>) -> Result<Option<AttrId>> {
        let Declaration::Tensor(table) = declaration else { return Ok(None) };
        let block @ 1.. = i64::from(table.unsigned(tensor::BLOCK_SHAPE)?) else { return Ok(None) };
        let mut sizes = self.integers(table, tensor::SHAPE)?;
        let last = sizes.last_mut().filter(|last| **last % block == 0);
        *last.ok_or_else(|| error(table, "is not a whole number of blocks"))? /= block;
        let element = self.schema.element(table.unsigned(tensor::SCALE_TYPE)?);
        self.dense(table, element, &sizes, self.place(table, tensor::SCALE_DATA)?).map(Some)
    }

    fn place(&self, table: Table<'a>, [vector, offset, size]: [usize; 3]) -> Result<Range<usize>> {
        match (table.long(offset)?, table.long(size)?) {
            (0 | 1, _) => Ok(table.vector(vector, 1)?.unwrap_or_default()),
            (start, size) if start.saturating_add(size) <= self.file.len() as u64 => {
                Ok(start as usize..(start + size) as usize)
            }
            _ => Err(error(table, "has its data outside the file")),
        }
    }

    fn dense(
        &mut self,
        table: Table<'a>,
        element: Option<Element>,
        sizes: &[i64],
        place: Range<usize>,
    ) -> Result<AttrId> {
        let Some(element) = element else {
            return Ok(
                self.unknown_attribute("The data of a constant of an unknown element type is not read".to_owned())
            );
        };
        let context = &mut self.module.context;
        let storage = context.ty(element.storage());
        let ty = context.ty(Type::tensor(sizes, storage));
        let count =
            context[ty].element_count().ok_or_else(|| error(table, "is a constant with an impossible shape"))?;
        if place.is_empty() && count > 0 {
            self.notes.add("A constant has no data in the file".to_owned());
            self.budget.spend(table.text(NAME)?.len(), table.offset)?;
            let name = context.symbol(table.text(NAME)?);
            return Ok(context.attribute(Attribute::Resource { ty, name }));
        }
        let size_at = |bits: u32| (u128::from(count) * u128::from(bits)).div_ceil(8);
        let fits = |bits| (size_at(bits)..=size_at(bits).next_multiple_of(ALIGNMENT)).contains(&(place.len() as u128));
        // Some writers give each narrow float a byte. In a small tensor, padding may hide which it is.
        let bits = match element.stored_bits() {
            bits @ ..8 if matches!(element, Element::Float(_)) && fits(8) && !(self.packs_floats && fits(bits)) => 8,
            bits => bits,
        };
        let needed = size_at(bits);
        let wrong_size = || error(table, &format!("has {} bytes of data, and its type needs {needed}", place.len()));
        if !fits(bits) {
            return Err(wrong_size());
        }
        self.budget.spend(place.len(), table.offset)?;
        let data = self.file.slice(place.start..place.start + needed as usize);
        let data = match element {
            Element::WideBfloat => {
                Blob::new(data.chunks_exact(4).flat_map(|single| [single[2], single[3]]).collect::<Vec<_>>())
            }
            _ if bits < 8 => Blob::from_packed(data, bits as u8, count as usize),
            _ => Blob::new(data),
        };
        context.dense(ty, data).ok_or_else(wrong_size)
    }
}
