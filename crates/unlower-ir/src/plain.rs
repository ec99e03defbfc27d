//! Making and reading the commonest attributes.

use crate::{
    AttrId, Attribute, Blob, Context, Dense, NamedAttribute, Scalar, ScalarKind, Signedness, Symbol, Type, TypeId,
};

/// Longer tensors are not lists of dimensions, and a splat could make one of any length.
const LONGEST_INTEGER_LIST: u64 = 1 << 16;
/// Wider integer types may be named, but have no constants: printing one takes quadratic time.
const WIDEST_NUMBER: u32 = 8192;

impl Context {
    /// A signless integer of `width` bits.
    pub fn integer(&mut self, width: u32, value: i64) -> AttrId {
        let ty = self.ty(Type::int(width));
        self.attribute(Attribute::Integer { ty, value: value.into() })
    }

    /// `true` or `false`.
    pub fn boolean(&mut self, value: bool) -> AttrId {
        self.integer(1, value.into())
    }

    /// A string.
    pub fn string(&mut self, text: impl AsRef<[u8]>) -> AttrId {
        let text = self.symbol(text);
        self.attribute(Attribute::String { text, ty: None })
    }

    /// An array of attributes.
    pub fn array(&mut self, items: impl Into<Box<[AttrId]>>) -> AttrId {
        self.attribute(Attribute::Array(items.into()))
    }

    /// A dictionary with these entries, whose names must differ.
    pub fn record<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, AttrId)>) -> AttrId {
        let mut entries: Vec<_> = entries.into_iter().map(|(name, value)| (self.symbol(name), value)).collect();
        self.dictionary(&mut entries)
    }

    /// A dense array of signless integers of `width` bits, at most 64.
    pub fn integer_array(&mut self, width: u32, values: &[i64]) -> AttrId {
        let element = self.ty(Type::int(width));
        self.attribute(Attribute::DenseArray { element, data: little_endian(width, values).into() })
    }

    /// A dense tensor of signless integers of `width` bits, at most 64; `None` if `values` do not fill `shape`.
    pub fn integer_tensor(&mut self, width: u32, shape: &[i64], values: &[i64]) -> Option<AttrId> {
        let element = self.ty(Type::int(width));
        let ty = self.ty(Type::tensor(shape, element));
        // A single value would pass for a splat of any shape.
        self[ty].element_count().filter(|&count| count == values.len() as u64)?;
        self.dense(ty, Blob::new(little_endian(width, values)))
    }

    /// A dense tensor of type `ty`; `None` unless that is a static shape of numbers which `data` fits.
    pub fn dense(&mut self, ty: TypeId, data: Blob) -> Option<AttrId> {
        let (scalar, is_complex) = self.element_kind(ty)?;
        let dense = Dense::new(ty, scalar, is_complex, self[ty].element_count()?, data)?;
        Some(self.attribute(Attribute::Dense(Box::new(dense))))
    }

    /// The type that `ty` stands for: itself, unless it is a dialect's with a known meaning.
    pub fn plain_type(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Dialect { meaning: Some(meaning), .. } => meaning,
            _ => ty,
        }
    }

    /// The attribute that `attribute` stands for: itself, unless it is a dialect's with a known meaning.
    #[inline]
    pub fn plain(&self, mut attribute: AttrId) -> &Attribute {
        while let Attribute::Dialect { meaning: Some(meaning), .. } = self[attribute] {
            attribute = meaning;
        }
        &self[attribute]
    }

    /// The kind of number that `ty` is, if it is one.
    pub fn scalar_kind(&self, ty: TypeId) -> Option<ScalarKind> {
        match self[self.plain_type(ty)] {
            Type::Integer { width: width @ ..=WIDEST_NUMBER, signedness } => {
                Some(ScalarKind::Integer { width, signedness })
            }
            Type::Index => Some(ScalarKind::Integer { width: 64, signedness: Signedness::Signless }),
            Type::Float(kind) => Some(ScalarKind::Float(kind)),
            _ => None,
        }
    }

    /// The kind of number in a shaped type's elements, and whether they are complex.
    pub fn element_kind(&self, ty: TypeId) -> Option<(ScalarKind, bool)> {
        let element = self[ty].element()?;
        match &self[element] {
            Type::Complex(part) => Some((self.scalar_kind(*part)?, true)),
            Type::Quantized(quantized) => Some((self.scalar_kind(quantized.storage)?, false)),
            _ => Some((self.scalar_kind(element)?, false)),
        }
    }

    /// The entries of a dictionary; none for any other attribute.
    #[inline]
    pub fn entries(&self, dictionary: AttrId) -> &[NamedAttribute] {
        match self.plain(dictionary) {
            Attribute::Dictionary(entries) => entries,
            _ => &[],
        }
    }

    /// The entry of a dictionary that is called `name`.
    #[inline]
    pub fn entry(&self, dictionary: AttrId, name: &str) -> Option<AttrId> {
        let entries = self.entries(dictionary);
        // Testing for equality starts with the lengths, which nearly always differ.
        if entries.len() <= 8 {
            return entries.iter().find(|&&(key, _)| self[key] == *name.as_bytes()).map(|entry| entry.1);
        }
        entries.binary_search_by(|&(key, _)| self[key].cmp(name.as_bytes())).ok().map(|index| entries[index].1)
    }

    /// The value of an integer or boolean.
    pub fn as_integer(&self, attribute: AttrId) -> Option<i64> {
        match self.plain(attribute) {
            Attribute::Integer { value, .. } => (*value).try_into().ok(),
            _ => None,
        }
    }

    /// The text of a string.
    pub fn as_string(&self, attribute: AttrId) -> Option<Symbol> {
        match self.plain(attribute) {
            Attribute::String { text, .. } => Some(*text),
            _ => None,
        }
    }

    /// The values of an array, dense array or small dense tensor of integers.
    pub fn as_integers(&self, attribute: AttrId) -> Option<Vec<i64>> {
        match self.plain(attribute) {
            Attribute::Array(items) => items.iter().map(|&item| self.as_integer(item)).collect(),
            Attribute::DenseArray { element, data } => self.scalars(*element, data).map(|item| item.as_i64()).collect(),
            Attribute::Dense(dense) if dense.count <= LONGEST_INTEGER_LIST && !dense.is_complex => {
                (0..dense.count).map(|index| dense.get(index).as_i64()).collect()
            }
            _ => None,
        }
    }

    /// The numbers in a dense array.
    pub fn scalars<'a>(&self, element: TypeId, data: &'a [u8]) -> impl Iterator<Item = Scalar> + use<'a> {
        let kind = self.scalar_kind(element);
        kind.into_iter().flat_map(|kind| data.chunks_exact(kind.bytes()).map(move |bytes| kind.decode(bytes)))
    }

    /// The attribute that is `scalar`, of type `ty`.
    pub fn number(&mut self, ty: TypeId, scalar: Scalar) -> AttrId {
        self.attribute(match scalar {
            Scalar::Bool(value) => Attribute::Integer { ty, value: value.into() },
            Scalar::Integer(value) => Attribute::Integer { ty, value },
            Scalar::WideInteger(value) => Attribute::WideInteger { ty, value: Box::new(value) },
            Scalar::Float(_, bits) => Attribute::Float { ty, bits },
        })
    }
}

fn little_endian(width: u32, values: &[i64]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(8 * values.len());
    for value in values {
        bytes.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8) as usize]);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use crate::Context;

    #[test]
    fn an_integer_tensor_needs_a_value_for_each_element() {
        let mut context = Context::default();
        assert_eq!([[0, 2], [2, 2]].map(|shape| context.integer_tensor(32, &shape, &[7])), [None, None]);
        let pair = context.integer_tensor(32, &[1, 2], &[7, -7]).unwrap();
        assert_eq!(context.as_integers(pair), Some(vec![7, -7]));
    }
}
