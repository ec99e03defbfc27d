//! Types.

use crate::{AttrId, FloatKind, Spelling, TypeId};

/// The size of a dimension, stride or offset that is known only at run time.
pub const DYNAMIC: i64 = i64::MIN;

/// Whether an integer type says how to read its top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

/// The type of a value. A `shape` of `None` is unranked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "these mirror MLIR's builtin types")]
pub enum Type {
    Integer {
        width: u32,
        signedness: Signedness,
    },
    Index,
    Float(FloatKind),
    Complex(TypeId),
    Tensor {
        shape: Option<Box<[i64]>>,
        element: TypeId,
        encoding: Option<AttrId>,
    },
    /// `layout` is `None` for the identity.
    MemRef {
        shape: Option<Box<[i64]>>,
        element: TypeId,
        layout: Option<AttrId>,
        space: Option<AttrId>,
    },
    Vector {
        shape: Box<[i64]>,
        scalable: Box<[bool]>,
        element: TypeId,
    },
    Tuple(Box<[TypeId]>),
    Function {
        inputs: Box<[TypeId]>,
        results: Box<[TypeId]>,
    },
    None,
    Quantized(Box<Quantized>),
    /// Any other type, kept as it is spelled. `meaning` is the type that it stands for, where one is known.
    Dialect {
        spelling: Spelling,
        meaning: Option<TypeId>,
    },
    /// The input has a type here, and the reader could not tell which.
    Unknown,
}

/// Real numbers stored as small integers: `real = scale * (stored - zero_point)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Quantized {
    /// The type in memory.
    pub storage: TypeId,
    /// Whether the stored integers are signed.
    pub signed: bool,
    /// The least and greatest stored value.
    pub range: (i64, i64),
    /// The float type that the values stand for.
    pub expressed: Option<TypeId>,
    /// How scales and zero points are shared.
    pub scheme: Scheme,
    /// The bits of each `f64` scale.
    pub scales: Box<[u64]>,
    /// One for each scale.
    pub zero_points: Box<[i64]>,
}

/// Which elements of a quantised tensor share a scale.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scheme {
    /// Not decided yet: there are no scales.
    Any,
    /// All of them.
    PerTensor,
    /// Those with one index along this dimension.
    PerAxis(u32),
    /// Those in one block.
    Blockwise {
        /// Pairs of dimension and block size.
        blocks: Box<[(i64, i64)]>,
        /// The shape of the array of scales.
        shape: Box<[i64]>,
    },
}

impl Type {
    /// A signless integer.
    pub const fn int(width: u32) -> Self {
        Self::Integer { width, signedness: Signedness::Signless }
    }

    /// A ranked tensor with no encoding.
    pub fn tensor(shape: &[i64], element: TypeId) -> Self {
        Self::Tensor { shape: Some(shape.into()), element, encoding: None }
    }

    /// The dimensions of a ranked tensor, memref or vector.
    pub fn shape(&self) -> Option<&[i64]> {
        match self {
            Self::Tensor { shape, .. } | Self::MemRef { shape, .. } => shape.as_deref(),
            Self::Vector { shape, .. } => Some(shape),
            _ => None,
        }
    }

    /// The element type of a tensor, memref or vector.
    pub fn element(&self) -> Option<TypeId> {
        match self {
            Self::Tensor { element, .. } | Self::MemRef { element, .. } | Self::Vector { element, .. } => {
                Some(*element)
            }
            _ => None,
        }
    }

    /// How many elements a static shape has; `None` if it is dynamic or the count overflows.
    pub fn element_count(&self) -> Option<u64> {
        self.shape()?.iter().try_fold(1u64, |count, &size| count.checked_mul(u64::try_from(size).ok()?))
    }

    /// The same container around another element type; `None` for a scalar.
    pub fn with_element(&self, new: TypeId) -> Option<Self> {
        let mut changed = self.clone();
        match &mut changed {
            Self::Tensor { element, .. } | Self::MemRef { element, .. } | Self::Vector { element, .. } => {
                *element = new
            }
            _ => return None,
        }
        Some(changed)
    }
}
