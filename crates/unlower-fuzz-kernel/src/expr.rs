//! Scalar expressions.
//!
//! Every number is an `i64`. A float is a count of 64ths, and must be so small that its type holds it exactly. So no
//! order of evaluation, and no fused operation, changes a result.

use serde::{Deserialize, Serialize};
use unlower_fuzz_core::{Dtype, F16};

/// The float 1.
pub(crate) const FLOAT_ONE: i64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Ty {
    I32,
    F32,
    I64,
    I16,
    I8,
    U32,
    U8,
    U16,
    U64,
    F64,
    F16,
    Bool,
}

impl Ty {
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub(crate) fn is_unsigned(self) -> bool {
        matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 | Self::U8 => 8,
            Self::I16 | Self::U16 | Self::F16 => 16,
            Self::I32 | Self::U32 | Self::F32 => 32,
            Self::I64 | Self::U64 | Self::F64 => 64,
        }
    }

    pub(crate) fn dtype(self) -> Dtype {
        match self {
            Self::Bool => Dtype::Bool,
            Self::F16 => F16,
            Self::F32 => Dtype::F32,
            Self::F64 => Dtype::F64,
            _ if self.is_unsigned() => Dtype::unsigned(self.width() as _),
            _ => Dtype::signed(self.width() as _),
        }
    }

    /// As NumPy and TVM call it.
    pub(crate) fn name(self) -> &'static str {
        unlower_fuzz_core::dtype_name(self.dtype())
    }

    pub(crate) fn one(self) -> i64 {
        if self.is_float() { FLOAT_ONE } else { 1 }
    }

    /// The least and the greatest number that a program may hold in it.
    pub(crate) fn range(self) -> (i64, i64) {
        match self {
            Self::F16 => (-512 * FLOAT_ONE, 512 * FLOAT_ONE),
            Self::F32 | Self::F64 => (-(1 << 24), 1 << 24),
            Self::U64 => (0, i64::MAX),
            _ if self.is_unsigned() => (0, (1 << self.width()) - 1),
            _ => (i64::MIN >> (64 - self.width()), i64::MAX >> (64 - self.width())),
        }
    }

    pub(crate) fn holds(self, number: i128) -> bool {
        let (least, most) = self.range();
        (least.into()..=most.into()).contains(&number) && (self != Self::F16 || number % 16 == 0)
    }

    /// What `number` stands for.
    pub(crate) fn real(self, number: i64) -> f64 {
        number as f64 / self.one() as f64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Op {
    Const(i64),
    /// A loop variable. A stage's own axes come first, then those that it reduces.
    Axis(usize),
    /// The extent that is known only at run time.
    Symbol,
    /// An element of the tensor with this id.
    Load(usize),
    Add,
    Sub,
    Mul,
    FloorDiv,
    FloorMod,
    TruncDiv,
    TruncMod,
    CeilDiv,
    /// Of floats.
    Divide,
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
    Not,
    /// Evaluates both choices.
    Select,
    /// Evaluates only the chosen one.
    If,
    /// Integers wrap, and floats are truncated.
    Cast,
}

impl Op {
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether it computes something, unlike a constant, a variable or a load.
    pub(crate) fn is_operator(self) -> bool {
        !matches!(self, Self::Const(_) | Self::Axis(_) | Self::Symbol | Self::Load(_))
    }

    pub(crate) fn is_comparison(self) -> bool {
        matches!(self, Self::Lt | Self::Le | Self::Gt | Self::Ge | Self::Eq | Self::Ne)
    }

    pub(crate) fn is_division(self) -> bool {
        matches!(self, Self::FloorDiv | Self::FloorMod | Self::TruncDiv | Self::TruncMod | Self::CeilDiv)
    }

    /// Whether its operands may have this type.
    pub(crate) fn takes(self, ty: Ty) -> bool {
        let is_integer = !ty.is_float() && ty != Ty::Bool;
        match self {
            Self::And | Self::Or | Self::Not => ty == Ty::Bool,
            Self::Divide | Self::Floor | Self::Ceil => ty.is_float(),
            Self::ShiftLeft | Self::ShiftRight | Self::BitAnd | Self::BitOr | Self::BitXor => is_integer,
            Self::Abs => !ty.is_unsigned(),
            Self::Eq | Self::Ne | Self::Select | Self::If | Self::Cast => true,
            _ if self.is_division() => is_integer,
            _ => ty != Ty::Bool,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Expr {
    pub op: Op,
    pub ty: Ty,
    pub args: Vec<Expr>,
}

impl Expr {
    pub(crate) fn leaf(op: Op, ty: Ty) -> Self {
        Self { op, ty, args: Vec::new() }
    }

    pub(crate) fn constant(ty: Ty, number: i64) -> Self {
        Self::leaf(Op::Const(number), ty)
    }

    /// An operator other than a cast.
    pub(crate) fn apply(op: Op, args: Vec<Self>) -> Self {
        let ty = args.last().filter(|_| !op.is_comparison()).map_or(Ty::Bool, |last| last.ty);
        Self { op, ty, args }
    }

    pub(crate) fn with(self, op: Op, other: Self) -> Self {
        Self::apply(op, vec![self, other])
    }

    /// `self op number`, unless that does nothing.
    pub(crate) fn by(self, op: Op, number: i64) -> Self {
        let other = Self::constant(self.ty, number * self.ty.one());
        match (op, number) {
            (Op::Add | Op::Sub, 0) | (Op::Mul | Op::FloorDiv | Op::TruncDiv, 1) => self,
            _ => self.with(op, other),
        }
    }

    pub(crate) fn cast(self, ty: Ty) -> Self {
        if self.ty == ty { self } else { Self { op: Op::Cast, ty, args: vec![self] } }
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        if let Op::Const(number) = self.op { Some(number) } else { None }
    }

    /// It and all beneath it, the shallowest first.
    pub(crate) fn nodes(&self) -> Vec<&Self> {
        let (mut nodes, mut next) = (vec![self], 0);
        while let Some(&node) = nodes.get(next) {
            nodes.extend(&node.args);
            next += 1;
        }
        nodes
    }

    pub(crate) fn has(&self, op: Op) -> bool {
        self.op == op || self.args.iter().any(|arg| arg.has(op))
    }

    /// Changes each node, operands first.
    pub(crate) fn edit(&mut self, change: &mut impl FnMut(&mut Self)) {
        self.args.iter_mut().for_each(|arg| arg.edit(change));
        change(self);
    }

    /// Replaces each occurrence of `old`.
    pub(crate) fn replace(&mut self, old: &Self, new: &Self) {
        match self == old {
            true => *self = new.clone(),
            false => self.args.iter_mut().for_each(|arg| arg.replace(old, new)),
        }
    }
}
