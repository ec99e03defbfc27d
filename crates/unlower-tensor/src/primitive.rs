//! The primitives. The methods of [`crate::Value`] check their operands, so a primitive's always fit it.

use std::rc::Rc;

use smallvec::SmallVec;

/// What one node computes. Its result's shape and element type are the node's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// An argument, or a value that changes as a loop runs.
    Input,
    /// Something that has no exact mapping, or is not repeated while recording.
    Opaque(Class),
    /// Elements that may be anything.
    Undefined,
    /// This word everywhere.
    Fill(u64),
    /// A tensor by its number in the graph.
    Constant(u32),
    /// Each element's index along this axis.
    Iota(usize),
    /// The operands of this and the next five have the result's shape.
    Unary(Unary),
    /// Both operands have the result's type.
    Binary(Binary),
    /// The result is boolean.
    Compare(Comparison),
    /// The second operand where the first is true, and otherwise the third.
    Select,
    /// Rounds to nearest, truncates a float to an integer and saturates it, wraps an integer, or tests for not zero.
    Convert,
    /// The same bits as another type of the same width.
    Bitcast,
    /// The same elements in row-major order.
    Reshape,
    /// Any transpose, broadcast, slice, reversal or sliding window.
    View(Rc<Strided>),
    /// Pads the first operand with the second, a scalar.
    Pad(Rc<Vec<Padding>>),
    /// Along this axis.
    Concat(usize),
    /// From the first operand, at a start for each axis, which is clamped so that the slice fits.
    DynamicSlice,
    /// The first operand with the second written into it, likewise.
    DynamicUpdate,
    /// `data[i, j, …]` for index tensors of one shape, one for each leading axis. Out of range is undefined.
    Gather,
    /// The first operand after `data[i, j, …] = combine(data[i, j, …], second)`. Out of range is dropped.
    Scatter(Option<Binary>),
    /// `[batch…, m…, k…]` by `[batch…, k…, n…]` gives `[batch…, m…, n…]`. The fields count axes.
    Matmul {
        /// Those that both operands and the result have.
        batch: u8,
        /// Those that are summed.
        contracted: u8,
    },
    /// `[batch, in, space…]` by `[out, in / groups, kernel…]` gives `[batch, out, space…]`.
    Convolution(Rc<Convolution>),
    /// The result lacks these axes. The operator is associative.
    Reduce(Binary, Axes),
    /// The first index of the greatest ([`Binary::Max`]) or least element along an axis, which the result lacks.
    ArgReduce(Binary, usize),
    /// Reduces each window, with one for each axis. Padding is the operator's identity.
    Window(Binary, Rc<Vec<Window>>),
    /// Each element reduces those up to it along an axis.
    Cumulative(Binary, usize),
    /// The indices that sort an axis stably; descending if it is true. NaN is greatest.
    ArgSort(usize, bool),
}

/// What sort of work an opaque node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Class {
    Unknown,
    Elementwise,
    Reduce,
    Pool,
    Gather,
    DataMovement,
    /// It hands a value into or out of a loop or a branch, whose own work is recorded.
    Control,
}

/// `Not` is bitwise. The roundings take any number; from `Sqrt` on, only floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Unary {
    Not,
    PopCount,
    LeadingZeros,
    Neg,
    Abs,
    Sign,
    Floor,
    Ceil,
    RoundEven,
    RoundAway,
    Sqrt,
    Rsqrt,
    Cbrt,
    Exp,
    Expm1,
    Log,
    Log1p,
    Logistic,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Erfc,
}

/// Integers wrap, and `Div` and `Rem` truncate; by zero they are undefined. `Max` and `Min` pass NaN on. A shift by the
/// width or more shifts everything out. On booleans `Add` and `Max` are "or", and `Mul` and `Min` are "and".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    Max,
    Min,
    Atan2,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRightArithmetic,
    ShiftRightLogical,
}

impl Binary {
    /// Whether a reduction may use it.
    pub fn is_associative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::Max | Self::Min | Self::And | Self::Or | Self::Xor)
    }

    /// The word that leaves the other operand of an associative operator as it is.
    pub fn identity(self, dtype: crate::Dtype) -> u64 {
        match (self, dtype.is_float()) {
            (Self::Max, true) => f64::NEG_INFINITY.to_bits(),
            (Self::Min, true) => f64::INFINITY.to_bits(),
            (Self::Max, false) => dtype.integer_range().0 as u64,
            (Self::Min, false) => dtype.integer_range().1 as u64,
            (Self::And, _) => dtype.wrap(u64::MAX),
            (Self::Mul, _) => dtype.word(1.0),
            _ => 0,
        }
    }
}

/// With NaN, only `Ne` is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A set of axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Axes(pub(crate) u32);

impl Axes {
    /// Whether `axis` is in it.
    pub fn contains(self, axis: usize) -> bool {
        axis < 32 && self.0 >> axis & 1 == 1
    }

    /// In rising order.
    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (0..32 - self.0.leading_zeros() as usize).filter(move |&axis| self.contains(axis))
    }
}

/// The element at `index` is the operand's, in row-major order, at `offset + Σ index · strides`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "see above")]
pub struct Strided {
    pub offset: i64,
    /// 0 where the size is 1.
    pub strides: SmallVec<[i64; 4]>,
}

/// How many elements go before, after and between those of one axis. A negative number takes some away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "see above")]
pub struct Padding {
    pub low: i64,
    pub high: i64,
    pub interior: usize,
}

impl Padding {
    /// The size of a padded axis; `None` if that is negative or absurd.
    pub fn padded(self, size: usize) -> Option<usize> {
        let parts = [self.low.unsigned_abs() as usize, self.high.unsigned_abs() as usize, self.interior];
        parts.iter().all(|&part| part <= crate::types::MOST_ELEMENTS).then_some(())?;
        let spread = size.saturating_sub(1).checked_mul(self.interior)?.checked_add(size)?;
        i64::try_from(spread).ok()?.checked_add(self.low + self.high)?.try_into().ok()
    }
}

/// A window that slides along one axis, which is padded first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Window {
    pub size: usize,
    pub stride: usize,
    pub dilation: usize,
    pub padding: Padding,
}

impl Window {
    /// One that leaves its axis as it is.
    pub const UNIT: Self = Self { size: 1, stride: 1, dilation: 1, padding: Padding { low: 0, high: 0, interior: 0 } };

    /// How many places it has on an axis of `size`; `None` if it makes no sense.
    pub fn positions(self, size: usize) -> Option<usize> {
        let parts = [self.size, self.stride, self.dilation];
        parts.iter().all(|part| (1..=crate::types::MOST_ELEMENTS).contains(part)).then_some(())?;
        let reach = (self.size - 1).checked_mul(self.dilation)?.checked_add(1)?;
        Some(self.padding.padded(size)?.checked_sub(reach).map_or(0, |room| room / self.stride + 1))
    }
}

/// A cross-correlation, with zeros for padding. Interior padding makes it a transposed convolution.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Convolution {
    /// One for each spatial axis.
    pub windows: Vec<Window>,
    /// Of channels.
    pub groups: usize,
}

impl Primitive {
    /// Whether each element of the result depends only on the operands' elements at the same place.
    pub fn is_elementwise(&self) -> bool {
        matches!(
            self,
            Self::Unary(_) | Self::Binary(_) | Self::Compare(_) | Self::Select | Self::Convert | Self::Bitcast
        )
    }
}
