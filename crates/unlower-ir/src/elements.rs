//! Dense tensors and their elements.

use num_bigint::BigInt;

use crate::{Blob, FloatKind, Signedness, TypeId};

/// A tensor constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    /// A type with a static shape.
    pub ty: TypeId,
    /// What each element is, or each half of a complex one.
    pub scalar: ScalarKind,
    /// Whether an element is a real and an imaginary scalar.
    pub is_complex: bool,
    /// The bytes that one scalar takes.
    pub scalar_bytes: usize,
    /// How many elements the shape has.
    pub count: u64,
    /// How `data` holds them.
    pub layout: DenseLayout,
    /// Little-endian and row-major.
    pub data: Blob,
}

/// How a dense tensor's bytes hold its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DenseLayout {
    /// One element, which all of them equal.
    Splat,
    /// Each element in whole bytes.
    Elements,
    /// Booleans, eight to a byte, from the lowest bit.
    Bits,
}

/// The kind of a number in a dense tensor or array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum ScalarKind {
    Integer { width: u32, signedness: Signedness },
    Float(FloatKind),
}

/// A number read from a dense tensor or array.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Scalar {
    Bool(bool),
    Integer(i128),
    WideInteger(BigInt),
    Float(FloatKind, u128),
}

impl ScalarKind {
    /// A boolean.
    pub const BOOL: Self = Self::Integer { width: 1, signedness: Signedness::Signless };

    /// How many bits carry the value.
    pub fn width(self) -> u32 {
        match self {
            Self::Integer { width, .. } => width,
            Self::Float(kind) => kind.width(),
        }
    }

    /// How many whole bytes hold those bits.
    pub fn bytes(self) -> usize {
        self.width().div_ceil(8).max(1) as usize
    }

    /// The number whose little-endian bytes these are. Bits beyond the width are ignored.
    pub fn decode(self, bytes: &[u8]) -> Scalar {
        let width = self.width();
        let is_unsigned = matches!(self, Self::Integer { signedness: Signedness::Unsigned, .. });
        if width > 128 || (width == 128 && is_unsigned) {
            let modulus: BigInt = BigInt::from(1) << width;
            let value: BigInt = BigInt::from_bytes_le(num_bigint::Sign::Plus, bytes) & (&modulus - 1);
            let value = if !is_unsigned && value.bit(u64::from(width) - 1) { value - modulus } else { value };
            return i128::try_from(&value).map_or(Scalar::WideInteger(value), Scalar::Integer);
        }
        let mut buffer = [0; 16];
        let used = bytes.len().min(16);
        buffer[..used].copy_from_slice(&bytes[..used]);
        let spare = 128 - width;
        let top_aligned = u128::from_le_bytes(buffer).checked_shl(spare).unwrap_or(0);
        let bits = top_aligned.checked_shr(spare).unwrap_or(0);
        match self {
            Self::Float(kind) => Scalar::Float(kind, bits),
            Self::BOOL => Scalar::Bool(bits != 0),
            _ if is_unsigned => Scalar::Integer(bits as i128),
            _ => Scalar::Integer((top_aligned as i128).checked_shr(spare).unwrap_or(0)),
        }
    }
}

impl Dense {
    /// Works out how `data` holds `count` elements; `None` if its size fits no layout.
    pub fn new(ty: TypeId, scalar: ScalarKind, is_complex: bool, count: u64, data: Blob) -> Option<Self> {
        let dense = |scalar_bytes, layout, data| Self { ty, scalar, is_complex, scalar_bytes, count, layout, data };
        let (size, parts) = (data.len() as u64, 1 + u64::from(is_complex));
        if scalar.width() == 1 && !is_complex && count > 0 {
            // A single byte is a splat (0 or 0xFF), or up to eight packed elements.
            if size == 1 && (count == 1 || count > 8 || matches!(data.read(0, 1)[0], 0 | 0xFF)) {
                return Some(dense(1, DenseLayout::Splat, Blob::new(vec![u8::from(data.read(0, 1)[0] != 0)])));
            }
            if size == count.div_ceil(8) {
                return Some(dense(1, DenseLayout::Bits, data).simplified());
            }
        }
        // tf32 has 19 bits, and LLVM has stored it in both three and four bytes.
        let padded = (scalar == ScalarKind::Float(FloatKind::TF32)).then_some(4);
        [Some(scalar.bytes()), padded].into_iter().flatten().find_map(|scalar_bytes| {
            let element = scalar_bytes as u64 * parts;
            match size {
                _ if size == element => Some(dense(scalar_bytes, DenseLayout::Splat, data.clone())),
                _ if Some(size) == count.checked_mul(element) => {
                    Some(dense(scalar_bytes, DenseLayout::Elements, data.clone()).simplified())
                }
                _ => None,
            }
        })
    }

    /// Gives small tensors one form, so that equal ones compare equal.
    fn simplified(mut self) -> Self {
        if self.layout == DenseLayout::Bits && self.count <= 1024 {
            let bytes: Vec<u8> = (0..self.count).map(|index| u8::from(self.get(index) == Scalar::Bool(true))).collect();
            (self.layout, self.data) = (DenseLayout::Elements, Blob::new(bytes));
        }
        if self.layout == DenseLayout::Elements && self.data.is_small() { self.splat_if_uniform() } else { self }
    }

    /// The tensor as a splat, if all its elements are equal. Reads all the data.
    pub fn splat_if_uniform(mut self) -> Self {
        if self.layout == DenseLayout::Elements && !self.data.is_empty() {
            let bytes = self.data.read(0, usize::MAX);
            let first = &bytes[..self.scalar_bytes << usize::from(self.is_complex)];
            if bytes.chunks(first.len()).all(|element| element == first) {
                (self.layout, self.data) = (DenseLayout::Splat, Blob::new(first.to_vec()));
            }
        }
        self
    }

    /// Scalar number `index` in row-major order; a complex element counts as two.
    pub fn get(&self, index: u64) -> Scalar {
        let place = match self.layout {
            DenseLayout::Bits => {
                let byte = self.data.read((index / 8) as usize, 1).first().copied().unwrap_or(0);
                return self.scalar.decode(&[byte >> (index % 8)]);
            }
            DenseLayout::Splat => index & u64::from(self.is_complex),
            DenseLayout::Elements => index,
        };
        self.scalar.decode(&self.data.read(place as usize * self.scalar_bytes, self.scalar_bytes))
    }
}

impl Scalar {
    /// An integer or boolean that fits `i64`.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Integer(value) => value.try_into().ok(),
            _ => None,
        }
    }
}
