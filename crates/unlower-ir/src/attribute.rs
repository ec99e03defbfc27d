//! Attributes: the constant data of ops and types.

use num_bigint::BigInt;

use crate::{AffineMap, AttrId, Dense, IntegerSet, LocId, Symbol, TypeId};

/// An entry of a dictionary.
pub type NamedAttribute = (Symbol, AttrId);

/// The text of a dialect's attribute or type. Its nested parts stay shared, as aliases share them in a file.
pub type Spelling = Box<[Piece]>;

/// A part of a [`Spelling`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Piece {
    Text(Symbol),
    Attribute(AttrId),
    Type(TypeId),
}

/// A constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "these mirror MLIR's builtin attributes")]
pub enum Attribute {
    Unit,
    /// `value` is as the type reads it: negative only if the type is not unsigned. A boolean is an `i1` of 0 or 1.
    Integer {
        ty: TypeId,
        value: i128,
    },
    /// An integer that `i128` cannot hold.
    WideInteger {
        ty: TypeId,
        value: Box<BigInt>,
    },
    Float {
        ty: TypeId,
        bits: u128,
    },
    String {
        text: Symbol,
        ty: Option<TypeId>,
    },
    Type(TypeId),
    Array(Box<[AttrId]>),
    /// Sorted by name.
    Dictionary(Box<[NamedAttribute]>),
    /// A symbol's name, after those of the symbol tables that hold it.
    SymbolRef(Box<[Symbol]>),
    /// A flat list of numbers, little-endian, with a byte for each boolean.
    DenseArray {
        element: TypeId,
        data: Box<[u8]>,
    },
    Dense(Box<Dense>),
    /// One string for a splat, otherwise one for each element.
    DenseStrings {
        ty: TypeId,
        strings: Box<[Symbol]>,
    },
    /// A tensor whose bytes are the module's resource called `name`.
    Resource {
        ty: TypeId,
        name: Symbol,
    },
    Sparse {
        ty: TypeId,
        indices: AttrId,
        values: AttrId,
    },
    AffineMap(Box<AffineMap>),
    IntegerSet(Box<IntegerSet>),
    Strided {
        strides: Box<[i64]>,
        offset: i64,
    },
    Location(LocId),
    /// An attribute with an identity of its own.
    Distinct {
        id: u32,
        referenced: AttrId,
    },
    /// Any other attribute, kept as it is spelled. `meaning` is the same fact in plain attributes, where that is known.
    Dialect {
        spelling: Spelling,
        ty: Option<TypeId>,
        meaning: Option<AttrId>,
    },
    /// The input has an attribute here that the reader could not decode. `id` tells such attributes apart.
    Unknown {
        id: u32,
    },
}

impl Attribute {
    /// The type of a constant that has one.
    pub fn ty(&self) -> Option<TypeId> {
        match self {
            Self::Integer { ty, .. }
            | Self::WideInteger { ty, .. }
            | Self::Float { ty, .. }
            | Self::DenseStrings { ty, .. }
            | Self::Resource { ty, .. }
            | Self::Sparse { ty, .. } => Some(*ty),
            Self::String { ty, .. } | Self::Dialect { ty, .. } => *ty,
            Self::Dense(dense) => Some(dense.ty),
            _ => None,
        }
    }
}
