//! A tensor as NumPy holds it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unlower_ir::FloatKind;
use unlower_tensor::{Dtype, Tensor, Ty};

use crate::listed;

/// `float16`
pub const F16: Dtype = float(FloatKind::F16);
/// `bfloat16`
pub const BF16: Dtype = float(FloatKind::BF16);

const fn float(kind: FloatKind) -> Dtype {
    Dtype::Float(kind)
}

/// As NumPy and `ml_dtypes` name them.
const NAMES: [(&str, Dtype); 25] = [
    ("float32", Dtype::F32),
    ("float64", Dtype::F64),
    ("float16", F16),
    ("bool", Dtype::Bool),
    ("int8", Dtype::signed(8)),
    ("int16", Dtype::signed(16)),
    ("int32", Dtype::I32),
    ("int64", Dtype::I64),
    ("uint8", Dtype::unsigned(8)),
    ("uint16", Dtype::unsigned(16)),
    ("uint32", Dtype::unsigned(32)),
    ("uint64", Dtype::unsigned(64)),
    ("bfloat16", BF16),
    ("int2", Dtype::signed(2)),
    ("int4", Dtype::signed(4)),
    ("uint2", Dtype::unsigned(2)),
    ("uint4", Dtype::unsigned(4)),
    ("float8_e4m3fn", float(FloatKind::F8E4M3FN)),
    ("float8_e4m3fnuz", float(FloatKind::F8E4M3FNUZ)),
    ("float8_e5m2", float(FloatKind::F8E5M2)),
    ("float8_e5m2fnuz", float(FloatKind::F8E5M2FNUZ)),
    ("float8_e8m0fnu", float(FloatKind::F8E8M0FNU)),
    ("float6_e2m3fn", float(FloatKind::F6E2M3FN)),
    ("float6_e3m2fn", float(FloatKind::F6E3M2FN)),
    ("float4_e2m1fn", float(FloatKind::F4E2M1FN)),
];

/// NumPy's name for it, or `unknown`.
pub fn dtype_name(dtype: Dtype) -> &'static str {
    NAMES.iter().find(|known| known.1 == dtype).map_or("unknown", |known| known.0)
}

/// The type that NumPy calls `name`. Complex numbers and strings have none.
pub fn dtype_named(name: &str) -> Option<Dtype> {
    NAMES.iter().find(|known| known.0 == name).map(|known| known.1)
}

/// Sizes or axes, as attributes and operands state them.
pub fn signed(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}

/// Little-endian elements in row-major order. One of under eight bits has a byte. Cloning is cheap.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Array {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Arc<[u8]>,
}

fn element_bytes(dtype: Dtype) -> usize {
    dtype.width().div_ceil(8).max(1) as usize
}

impl Array {
    /// `None` unless `bytes` fill the shape.
    pub fn from_bytes(dtype: Dtype, shape: &[usize], bytes: &[u8]) -> Option<Self> {
        let size = shape.iter().try_fold(element_bytes(dtype), |size, &extent| size.checked_mul(extent))?;
        (size == bytes.len() && dtype.width() <= 64).then(|| Self { dtype, shape: shape.into(), bytes: bytes.into() })
    }

    /// `bits` gives each element as its type stores it.
    pub fn from_bits(dtype: Dtype, shape: &[usize], mut bits: impl FnMut(usize) -> u64) -> Self {
        let (size, count) = (element_bytes(dtype), shape.iter().product::<usize>());
        let mask = u64::MAX >> (64 - dtype.width().clamp(1, 64));
        let mut bytes = Vec::with_capacity(size * count);
        (0..count).for_each(|index| bytes.extend_from_slice(&(bits(index) & mask).to_le_bytes()[..size]));
        Self { dtype, shape: shape.into(), bytes: bytes.into() }
    }

    /// Each element is the nearest that the type has. Integers saturate.
    pub fn from_numbers(dtype: Dtype, shape: &[usize], mut number: impl FnMut(usize) -> f64) -> Self {
        Self::from_bits(dtype, shape, |index| match dtype {
            Dtype::F32 => (number(index) as f32).to_bits().into(),
            Dtype::F64 => number(index).to_bits(),
            Dtype::Float(kind) => kind.round(number(index)) as u64,
            _ => dtype.word(number(index)),
        })
    }

    /// An integer that the type cannot hold wraps.
    pub fn from_integers(dtype: Dtype, shape: &[usize], mut integer: impl FnMut(usize) -> i128) -> Self {
        match dtype {
            Dtype::Float(_) | Dtype::Bool => Self::from_numbers(dtype, shape, |index| integer(index) as f64),
            _ => Self::from_bits(dtype, shape, |index| integer(index) as u64),
        }
    }

    /// Of rank 0.
    pub fn scalar(dtype: Dtype, number: f64) -> Self {
        Self::from_numbers(dtype, &[], |_| number)
    }

    /// Of rank 1 and type `int64`, as shapes and axes are.
    pub fn list(integers: &[i64]) -> Self {
        Self::from_integers(Dtype::I64, &[integers.len()], |index| integers[index].into())
    }

    /// The evaluator's result, rounded to its type.
    pub fn from_tensor(tensor: &Tensor) -> Self {
        let Ty { dtype, shape, .. } = &**tensor.ty();
        match dtype.is_float() {
            true => Self::from_numbers(*dtype, shape, |index| tensor.number(index)),
            false => Self::from_integers(*dtype, shape, |index| tensor.integer(index).unwrap_or_default()),
        }
    }

    /// For the evaluator.
    pub fn to_tensor(&self) -> unlower_tensor::Result<Tensor> {
        Tensor::from_bits(Ty::new(self.dtype, &self.shape)?, (0..self.count()).map(|index| self.bits(index)))
    }

    /// Its element type.
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// How many elements it has.
    pub fn count(&self) -> usize {
        self.bytes.len() / element_bytes(self.dtype)
    }

    /// All its elements.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Element number `index`, as its type stores it.
    pub fn bits(&self, index: usize) -> u64 {
        let (size, mut word) = (element_bytes(self.dtype), [0; 8]);
        word[..size].copy_from_slice(&self.bytes[index * size..][..size]);
        u64::from_le_bytes(word)
    }

    /// Element number `index`, if it is an integer or a boolean.
    pub fn integer(&self, index: usize) -> Option<i128> {
        let (bits, spare) = (self.bits(index), 64 - self.dtype.width().clamp(1, 64));
        match self.dtype {
            Dtype::Float(_) => None,
            Dtype::Bool => Some((bits != 0).into()),
            Dtype::Int { is_signed: true, .. } => Some(((bits << spare) as i64 >> spare).into()),
            _ => Some((bits << spare >> spare).into()),
        }
    }

    /// Element number `index`, rounded if it is a large integer.
    pub fn number(&self, index: usize) -> f64 {
        match self.dtype {
            Dtype::F32 => f32::from_bits(self.bits(index) as u32).into(),
            Dtype::F64 => f64::from_bits(self.bits(index)),
            Dtype::Float(kind) => kind.to_f64(self.bits(index).into()),
            _ => self.integer(index).unwrap_or_default() as f64,
        }
    }

    /// All the elements.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        (0..self.count()).map(|index| self.number(index))
    }

    /// Whether all its elements have the same bits.
    pub fn is_uniform(&self) -> bool {
        (1..self.count()).all(|index| self.bits(index) == self.bits(0))
    }

    /// Whether they have one type and one shape.
    pub fn is_like(&self, other: &Self) -> bool {
        self.dtype == other.dtype && self.shape == other.shape
    }

    /// The same numbers in another type, as near as it has them.
    pub fn cast(&self, dtype: Dtype) -> Self {
        match self.dtype.is_float() {
            true => Self::from_numbers(dtype, &self.shape, |index| self.number(index)),
            false => Self::from_integers(dtype, &self.shape, |index| self.integer(index).unwrap_or_default()),
        }
    }

    /// The elements in another shape, cut short or repeated to fill it. An empty array gives zeros.
    pub fn resized(&self, shape: &[usize]) -> Self {
        Self::from_bits(self.dtype, shape, |index| index.checked_rem(self.count()).map_or(0, |at| self.bits(at)))
    }

    /// Such as `float32[2, 3]`.
    pub fn type_text(&self) -> String {
        format!("{}{:?}", dtype_name(self.dtype), self.shape)
    }

    /// Element number `index`, in the fewest digits that identify it.
    pub fn element_text(&self, index: usize) -> String {
        match self.integer(index) {
            Some(integer) => integer.to_string(),
            None if self.dtype == Dtype::F64 => format!("{:?}", self.number(index)),
            None => format!("{:?}", self.number(index) as f32),
        }
    }
}

/// Its type, and its first elements.
impl fmt::Display for Array {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        let shown = listed((0..self.count().min(SHOWN)).map(|index| self.element_text(index)));
        write!(out, "{} {{{shown}{}}}", self.type_text(), if self.count() > SHOWN { ", …" } else { "" })
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// In JSON. `data` is in hexadecimal.
#[derive(Serialize, Deserialize)]
struct Stored {
    dtype: String,
    shape: Vec<usize>,
    #[serde(with = "hex")]
    data: Vec<u8>,
}

impl From<Array> for Stored {
    fn from(array: Array) -> Self {
        Self { dtype: dtype_name(array.dtype).into(), data: array.bytes.to_vec(), shape: array.shape }
    }
}

impl TryFrom<Stored> for Array {
    type Error = String;

    fn try_from(Stored { dtype: name, shape, data }: Stored) -> Result<Self, String> {
        let dtype = dtype_named(&name).ok_or_else(|| format!("the element type {name:?} is not known"))?;
        Self::from_bytes(dtype, &shape, &data).ok_or_else(|| format!("the data does not fill {name}{shape:?}"))
    }
}
