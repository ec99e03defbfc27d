//! Tensor types, and a node's attributes by what they mean.

use std::fmt;

use unlower_fuzz_core::{Array, BF16, Dtype, F16, dtype_named};
use unlower_fuzz_graph::{Graph, Node, ValueId};

/// Those that tests have, commonest first.
pub const DTYPES: [Dtype; 13] = [
    Dtype::F32,
    Dtype::I32,
    Dtype::Bool,
    Dtype::F64,
    F16,
    BF16,
    Dtype::I64,
    Dtype::signed(8),
    Dtype::signed(16),
    Dtype::unsigned(8),
    Dtype::unsigned(16),
    Dtype::unsigned(32),
    Dtype::unsigned(64),
];

/// `f` for a float, `s` and `u` for integers, `b` for a boolean.
pub fn kind(dtype: Dtype) -> char {
    match dtype {
        Dtype::Float(_) => 'f',
        Dtype::Int { is_signed: true, .. } => 's',
        Dtype::Int { .. } => 'u',
        _ => 'b',
    }
}

pub fn is_integer(dtype: Dtype) -> bool {
    matches!(dtype, Dtype::Int { .. })
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
}

impl Type {
    pub fn new(dtype: Dtype, shape: impl Into<Vec<usize>>) -> Self {
        Self { dtype, shape: shape.into() }
    }

    pub fn of(array: &Array) -> Self {
        Self::new(array.dtype(), array.shape())
    }

    pub fn scalar(dtype: Dtype) -> Self {
        Self::new(dtype, [])
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn count(&self) -> usize {
        self.shape.iter().fold(1, |count, &size| count.saturating_mul(size))
    }

    pub fn with_dtype(&self, dtype: Dtype) -> Self {
        Self::new(dtype, &*self.shape)
    }

    pub fn with_shape(&self, shape: impl Into<Vec<usize>>) -> Self {
        Self::new(self.dtype, shape)
    }

    /// The sizes of `axes`, if it has them all.
    pub fn sizes(&self, axes: &[usize]) -> Option<Vec<usize>> {
        axes.iter().map(|&axis| self.shape.get(axis).copied()).collect()
    }

    /// The sizes of the other axes.
    pub fn sizes_without(&self, axes: &[usize]) -> Vec<usize> {
        (0..self.rank()).filter(|axis| !axes.contains(axis)).map(|axis| self.shape[axis]).collect()
    }
}

/// As MLIR spells it.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("tensor<")?;
        self.shape.iter().try_for_each(|size| write!(out, "{size}x"))?;
        write!(out, "{}>", self.dtype)
    }
}

/// `Some` if a constraint holds.
pub fn need(holds: bool) -> Option<()> {
    holds.then_some(())
}

/// Whether they are different axes of a tensor of that rank.
pub fn are_axes(axes: &[usize], rank: usize) -> bool {
    axes.iter().enumerate().all(|(index, &axis)| axis < rank && !axes[..index].contains(&axis))
}

/// Attributes have the specification's names, and those of a record stand beside the others. A result's type is in
/// `shape` and `to`, where it does not follow from the operands.
pub trait Fields {
    /// Without its dialect.
    fn name(&self) -> &str;
    /// It is empty if it is absent.
    fn list(&self, name: &str) -> &[i64];
    fn number(&self, name: &str) -> Option<i64>;
    fn word(&self, name: &str) -> Option<&str>;
    fn operand_ids(&self) -> Vec<ValueId>;

    /// A list with no negative entry.
    fn sizes(&self, name: &str) -> Option<Vec<usize>> {
        self.list(name).iter().map(|&entry| entry.try_into().ok()).collect()
    }

    fn size(&self, name: &str) -> Option<usize> {
        self.number(name)?.try_into().ok()
    }

    fn is_set(&self, name: &str) -> bool {
        self.number(name).is_some_and(|flag| flag != 0)
    }

    fn target(&self) -> Option<Dtype> {
        dtype_named(self.word("to")?)
    }

    fn arrays<'g>(&self, graph: &'g Graph) -> Vec<&'g Array> {
        self.operand_ids().into_iter().map(|value| graph.array(value)).collect()
    }
}

impl Fields for Node {
    fn name(&self) -> &str {
        self.op.split_once('.').map_or(&self.op, |parts| parts.1)
    }

    fn list(&self, name: &str) -> &[i64] {
        self.integers_attribute(name).unwrap_or_default()
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.integer_attribute(name)
    }

    fn word(&self, name: &str) -> Option<&str> {
        self.text_attribute(name)
    }

    fn operand_ids(&self) -> Vec<ValueId> {
        self.used().collect()
    }
}
