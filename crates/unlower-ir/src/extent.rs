//! The size and depth of types and attributes, worked out once, when each is interned.

use crate::{AffineExpr, AffineMap, AttrId, Attribute, Context, Piece, Symbol, Type, TypeId};

/// How large a type or attribute is once its shared parts are written out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// Levels of nesting. Readers bound it, so other code may recurse.
    pub depth: u16,
    /// Roughly, characters of text. Sharing can make it exponential in the input's size; it saturates.
    pub size: u32,
}

impl Extent {
    fn leaf(size: usize) -> Self {
        Self { depth: 0, size: size.try_into().unwrap_or(u32::MAX) }
    }

    fn around(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::leaf(4), |whole, part| Self {
            depth: whole.depth.max(part.depth.saturating_add(1)),
            size: whole.size.saturating_add(part.size),
        })
    }
}

impl Context {
    fn measure_types<'a>(&'a self, types: &'a [TypeId]) -> impl Iterator<Item = Extent> + 'a {
        types.iter().map(|&ty| self.type_extent(ty))
    }

    fn measure_pieces<'a>(&'a self, pieces: &'a [Piece]) -> impl Iterator<Item = Extent> + 'a {
        pieces.iter().map(|piece| match *piece {
            Piece::Text(text) => Extent::leaf(self[text].len()),
            Piece::Attribute(attribute) => self.attribute_extent(attribute),
            Piece::Type(ty) => self.type_extent(ty),
        })
    }

    pub(crate) fn measure_type(&self, ty: &Type) -> Extent {
        let shaped = |element: TypeId, attributes: &[Option<AttrId>]| {
            let own = [self.type_extent(element), Extent::leaf(4 * ty.shape().map_or(0, <[i64]>::len))];
            Extent::around(attributes.iter().flatten().map(|&attribute| self.attribute_extent(attribute)).chain(own))
        };
        match ty {
            Type::Complex(element) | Type::Vector { element, .. } => shaped(*element, &[]),
            Type::Tensor { element, encoding, .. } => shaped(*element, &[*encoding]),
            Type::MemRef { element, layout, space, .. } => shaped(*element, &[*layout, *space]),
            Type::Tuple(types) => Extent::around(self.measure_types(types)),
            Type::Function { inputs, results } => {
                Extent::around(self.measure_types(inputs).chain(self.measure_types(results)))
            }
            Type::Quantized(quantized) => {
                let types = quantized.expressed.iter().chain([&quantized.storage]).map(|&ty| self.type_extent(ty));
                Extent::around(types.chain([Extent::leaf(16 * quantized.scales.len())]))
            }
            Type::Dialect { spelling, meaning } => {
                let meaning = meaning.map(|meaning| Extent { size: 0, ..self.type_extent(meaning) });
                Extent::around(self.measure_pieces(spelling).chain(meaning))
            }
            Type::Integer { .. } | Type::Index | Type::Float(_) | Type::None | Type::Unknown => Extent::leaf(4),
        }
    }

    pub(crate) fn measure_attribute(&self, attribute: &Attribute) -> Extent {
        let of = |attribute: AttrId| self.attribute_extent(attribute);
        let texts = |texts: &[Symbol]| Extent::leaf(texts.iter().map(|&text| self[text].len() + 2).sum());
        let map = |map: &AffineMap| {
            let terms: usize = map.results.iter().map(AffineExpr::size).sum();
            Extent::leaf(4 * (terms + map.dimensions as usize + map.symbols as usize))
        };
        let own = match attribute {
            Attribute::String { text, .. } | Attribute::Resource { name: text, .. } => texts(&[*text]),
            Attribute::SymbolRef(strings) | Attribute::DenseStrings { strings, .. } => texts(strings),
            Attribute::Type(ty) => Extent::around([self.type_extent(*ty)]),
            Attribute::Array(items) => Extent::around(items.iter().map(|&item| of(item))),
            Attribute::Dictionary(entries) => {
                Extent::around(entries.iter().flat_map(|&(name, value)| [texts(&[name]), of(value)]))
            }
            Attribute::DenseArray { data, .. } => Extent::leaf(data.len()),
            Attribute::Dense(dense) => Extent::leaf(dense.data.len().saturating_mul(2)),
            Attribute::Sparse { indices, values, .. } => Extent::around([of(*indices), of(*values)]),
            Attribute::AffineMap(affine) => map(affine),
            Attribute::IntegerSet(set) => map(&set.map),
            Attribute::Strided { strides, .. } => Extent::leaf(4 * strides.len()),
            Attribute::WideInteger { value, .. } => Extent::leaf(value.bits() as usize / 3),
            Attribute::Location(location) => {
                Extent { depth: self.location_depth(*location).saturating_add(1), size: 8 }
            }
            Attribute::Distinct { referenced, .. } => Extent::around([of(*referenced)]),
            Attribute::Dialect { spelling, meaning, .. } => {
                let meaning = meaning.map(|meaning| Extent { size: 0, ..of(meaning) });
                Extent::around(self.measure_pieces(spelling).chain(meaning))
            }
            Attribute::Unit | Attribute::Integer { .. } | Attribute::Float { .. } | Attribute::Unknown { .. } => {
                Extent::leaf(4)
            }
        };
        let ty = attribute.ty().map(|ty| Extent::around([self.type_extent(ty)])).unwrap_or_default();
        Extent { depth: own.depth.max(ty.depth), size: own.size.saturating_add(ty.size) }
    }
}
