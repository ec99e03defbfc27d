//! Element types and shapes.

use std::fmt;
use std::rc::Rc;

use smallvec::SmallVec;
use unlower_ir::{FloatKind, ScalarKind, Signedness};

use crate::{Error, Result};

/// Sets of axes are kept as bits.
pub(crate) const HIGHEST_RANK: usize = 32;
/// With this limit, sums and small multiples of sizes and strides cannot overflow.
pub(crate) const MOST_ELEMENTS: usize = 1 << 52;

/// The size of each dimension.
pub type Shape = SmallVec<[usize; 4]>;

/// An element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Dtype {
    Bool,
    /// Of 1 to 64 bits. A signless integer is signed.
    Int {
        width: u8,
        is_signed: bool,
    },
    Float(FloatKind),
    /// One that can be recorded and not evaluated, such as a complex number. `width` is 0 if it is not known.
    Other {
        width: u16,
    },
}

#[expect(missing_docs, reason = "the names say it")]
impl Dtype {
    pub const I32: Self = Self::signed(32);
    pub const I64: Self = Self::signed(64);
    pub const F32: Self = Self::Float(FloatKind::F32);
    pub const F64: Self = Self::Float(FloatKind::F64);
    pub const UNKNOWN: Self = Self::Other { width: 0 };

    pub const fn signed(width: u8) -> Self {
        Self::Int { width, is_signed: true }
    }

    pub const fn unsigned(width: u8) -> Self {
        Self::Int { width, is_signed: false }
    }

    pub fn of(scalar: ScalarKind, is_complex: bool) -> Self {
        let other = |parts: u64| Self::Other { width: (parts * u64::from(scalar.width())).try_into().unwrap_or(0) };
        match scalar {
            _ if is_complex => other(2),
            ScalarKind::BOOL => Self::Bool,
            ScalarKind::Integer { width: width @ 1..=64, signedness } => {
                Self::Int { width: width as u8, is_signed: signedness != Signedness::Unsigned }
            }
            ScalarKind::Float(kind) if kind.width() <= 64 => Self::Float(kind),
            _ => other(1),
        }
    }

    /// In bits.
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { width, .. } => width.into(),
            Self::Float(kind) => kind.width(),
            Self::Other { width } => width.into(),
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Int { is_signed: true, .. })
    }

    /// The least and the greatest value of an integer or a boolean.
    pub fn integer_range(self) -> (i128, i128) {
        let size = 1i128 << self.width().min(64);
        if self.is_signed_integer() { (-size / 2, size / 2 - 1) } else { (0, size - 1) }
    }

    /// The word of an integer or a boolean: its low bits, extended as the type reads them.
    #[inline]
    pub(crate) fn wrap(self, bits: u64) -> u64 {
        let spare = 64 - self.width().clamp(1, 64);
        if self.is_signed_integer() { ((bits << spare) as i64 >> spare) as u64 } else { bits << spare >> spare }
    }

    /// The value of an integer's or a boolean's word.
    #[inline]
    pub(crate) fn integer(self, word: u64) -> i128 {
        if self.is_signed_integer() { (word as i64).into() } else { word.into() }
    }

    /// The value of any word, rounded if it is a large integer.
    #[inline]
    pub fn number(self, word: u64) -> f64 {
        if self.is_float() { f64::from_bits(word) } else { self.integer(word) as f64 }
    }

    /// The word that is nearest to `number`. An integer saturates.
    pub fn word(self, number: f64) -> u64 {
        match self {
            Self::Float(kind) => crate::kernels::round(kind, number).to_bits(),
            Self::Bool => (number != 0.0).into(),
            _ => (number as i128).clamp(self.integer_range().0, self.integer_range().1) as u64,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool => write!(out, "i1"),
            Self::Int { width, is_signed } => write!(out, "{}i{width}", if is_signed { "" } else { "u" }),
            Self::Float(kind) => write!(out, "{}", kind.name()),
            Self::Other { .. } => write!(out, "other"),
        }
    }
}

/// The type of a tensor. Even without its empty dimensions it has at most 2^52 elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Ty {
    pub dtype: Dtype,
    pub shape: Shape,
    count: usize,
}

impl Ty {
    /// Checks the limits on rank and size.
    pub fn new(dtype: Dtype, shape: &[usize]) -> Result<Rc<Self>> {
        let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size.max(1)));
        match shape.len() <= HIGHEST_RANK && count <= MOST_ELEMENTS {
            true => Ok(Rc::new(Self { dtype, shape: Shape::from_slice(shape), count: shape.iter().product() })),
            false => Err(Error::Limit("a tensor's rank (32) or elements (2^52)")),
        }
    }

    /// The same shape with other elements.
    pub fn with_dtype(self: &Rc<Self>, dtype: Dtype) -> Rc<Self> {
        if dtype == self.dtype { Rc::clone(self) } else { Rc::new(Self { dtype, ..Self::clone(self) }) }
    }

    /// How many elements it has.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Its size in memory, with a byte for a boolean.
    pub fn bytes(&self) -> u64 {
        let width = if self.dtype == Dtype::Bool { 8 } else { self.dtype.width() };
        (self.count() as u64).saturating_mul(width.into()).div_ceil(8)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{:?}", self.dtype, self.shape.as_slice())
    }
}

/// For the shape of a [`Ty`]: how many elements apart the neighbours along each dimension are.
pub fn row_major_strides(shape: &[usize]) -> SmallVec<[i64; 4]> {
    let (mut strides, mut stride) = (SmallVec::from_elem(0, shape.len()), 1i64);
    for (slot, &size) in strides.iter_mut().zip(shape).rev() {
        (*slot, stride) = (stride, stride.saturating_mul(size as i64));
    }
    strides
}
