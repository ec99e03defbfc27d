//! Elementwise arithmetic. Operands broadcast as in NumPy, and their element types must agree.

use std::borrow::Cow;
use std::rc::Rc;

use crate::{Binary, Comparison, Dtype, Error, Primitive, Result, Shape, Unary, Value, ensure};

/// A value, or a number that takes the other operand's type.
pub trait Operand<'t> {
    /// It as a value that can be combined with `other`.
    fn beside(&self, other: &Value<'t>) -> Result<Cow<'_, Value<'t>>>;
}

impl<'t> Operand<'t> for Value<'t> {
    fn beside(&self, _: &Value<'t>) -> Result<Cow<'_, Value<'t>>> {
        Ok(Cow::Borrowed(self))
    }
}

impl<'t> Operand<'t> for &Value<'t> {
    fn beside(&self, _: &Value<'t>) -> Result<Cow<'_, Value<'t>>> {
        Ok(Cow::Borrowed(self))
    }
}

impl<'t> Operand<'t> for f64 {
    fn beside(&self, other: &Value<'t>) -> Result<Cow<'_, Value<'t>>> {
        other.filled(*self).map(Cow::Owned)
    }
}

/// The shape that both broadcast to, with their last axes aligned.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Shape> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Shape::from_slice(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            return Err(Error::invalid(format!("the shapes {a:?} and {b:?} do not broadcast")));
        }
    }
    Ok(shape)
}

macro_rules! shorthands {
    ($($name:ident => $op:ident),*; $($unary:ident => $function:ident),*) => {
        $(
            #[doc = concat!("[`Binary::", stringify!($op), "`]")]
            #[allow(clippy::should_implement_trait, reason = "it can fail")]
            pub fn $name(&self, other: impl Operand<'t>) -> Result<Self> {
                self.binary(Binary::$op, other)
            }
        )*
        $(
            #[doc = concat!("[`Unary::", stringify!($function), "`]")]
            #[allow(clippy::should_implement_trait, reason = "it can fail")]
            pub fn $unary(&self) -> Result<Self> {
                self.unary(Unary::$function)
            }
        )*
    };
}

impl<'t> Value<'t> {
    shorthands! {
        add => Add, sub => Sub, mul => Mul, div => Div, pow => Pow, max => Max, min => Min, and => And, or => Or;
        not => Not, neg => Neg, abs => Abs, floor => Floor, sqrt => Sqrt, rsqrt => Rsqrt, exp => Exp, log => Log, tanh => Tanh
    }

    /// Its type, with `number` everywhere.
    pub fn filled(&self, number: f64) -> Result<Self> {
        self.tracer.fill_word(Rc::clone(self.ty()), self.dtype().word(number))
    }

    /// See [`Unary`].
    pub fn unary(&self, op: Unary) -> Result<Self> {
        self.tracer.apply(Primitive::Unary(op), &[self], Rc::clone(self.ty()))
    }

    /// See [`Binary`].
    pub fn binary(&self, op: Binary, other: impl Operand<'t>) -> Result<Self> {
        self.pairwise(Primitive::Binary(op), &*other.beside(self)?, self.dtype())
    }

    /// See [`Comparison`].
    pub fn compare(&self, comparison: Comparison, other: impl Operand<'t>) -> Result<Self> {
        self.pairwise(Primitive::Compare(comparison), &*other.beside(self)?, Dtype::Bool)
    }

    pub(super) fn same_dtype(&self, other: &Self) -> Result<()> {
        match self.dtype() == other.dtype() {
            true => Ok(()),
            false => Err(Error::invalid(format!("the element types {} and {} differ", self.dtype(), other.dtype()))),
        }
    }

    fn pairwise(&self, primitive: Primitive, other: &Self, dtype: Dtype) -> Result<Self> {
        self.same_dtype(other)?;
        if self.shape() == other.shape() {
            return self.tracer.apply(primitive, &[self, other], self.ty().with_dtype(dtype));
        }
        let shape = broadcast_shapes(self.shape(), other.shape())?;
        self.broadcast_to(&shape)?.pairwise(primitive, &other.broadcast_to(&shape)?, dtype)
    }

    /// `if_true` where this boolean is true, and otherwise `if_false`.
    pub fn select(&self, if_true: &Self, if_false: impl Operand<'t>) -> Result<Self> {
        let if_false = if_false.beside(if_true)?;
        ensure(self.dtype() == Dtype::Bool, "a condition is not boolean")?;
        if_true.same_dtype(&if_false)?;
        let shape = broadcast_shapes(self.shape(), &broadcast_shapes(if_true.shape(), if_false.shape())?)?;
        let (condition, if_true, if_false) =
            (self.broadcast_to(&shape)?, if_true.broadcast_to(&shape)?, if_false.broadcast_to(&shape)?);
        self.tracer.apply(Primitive::Select, &[&condition, &if_true, &if_false], Rc::clone(if_true.ty()))
    }

    /// See [`Primitive::Convert`].
    pub fn convert(&self, dtype: Dtype) -> Result<Self> {
        if dtype == self.dtype() {
            return Ok(self.clone());
        }
        let is_number = |dtype| !matches!(dtype, Dtype::Other { .. });
        match self.node().and(self.uniform_word()).filter(|_| is_number(dtype) && is_number(self.dtype())) {
            Some(word) => self
                .tracer
                .fill_word(self.ty().with_dtype(dtype), crate::kernels::convert(self.dtype(), dtype, (word, 0.0)).0),
            None => self.tracer.apply(Primitive::Convert, &[self], self.ty().with_dtype(dtype)),
        }
    }

    /// See [`Primitive::Bitcast`].
    pub fn bitcast(&self, dtype: Dtype) -> Result<Self> {
        ensure(dtype.width() == self.dtype().width(), "a bitcast changes the width")?;
        if dtype == self.dtype() {
            Ok(self.clone())
        } else {
            self.tracer.apply(Primitive::Bitcast, &[self], self.ty().with_dtype(dtype))
        }
    }

    /// `1 / self`
    pub fn reciprocal(&self) -> Result<Self> {
        self.filled(1.0)?.div(self)
    }

    /// `min(max(self, low), high)`
    pub fn clamp(&self, low: impl Operand<'t>, high: impl Operand<'t>) -> Result<Self> {
        self.max(low)?.min(high)
    }

    /// Rounded towards zero.
    pub fn trunc(&self) -> Result<Self> {
        if !self.dtype().is_float() {
            return Ok(self.clone());
        }
        self.compare(Comparison::Lt, 0.0)?.select(&self.unary(Unary::Ceil)?, self.floor()?)
    }

    /// The remainder with the sign of `divisor`, as in Python.
    pub fn modulo(&self, divisor: &Self) -> Result<Self> {
        let remainder = self.binary(Binary::Rem, divisor)?;
        remainder.is_truncated_wrongly(divisor)?.select(&remainder.add(divisor)?, &remainder)
    }

    /// The quotient, rounded down.
    pub fn floor_div(&self, divisor: &Self) -> Result<Self> {
        let quotient = self.div(divisor)?;
        if self.dtype().is_float() {
            return quotient.floor();
        }
        self.binary(Binary::Rem, divisor)?.is_truncated_wrongly(divisor)?.select(&quotient.sub(1.0)?, &quotient)
    }

    fn is_truncated_wrongly(&self, divisor: &Self) -> Result<Self> {
        let signs_differ =
            self.compare(Comparison::Lt, 0.0)?.binary(Binary::Xor, divisor.compare(Comparison::Lt, 0.0)?)?;
        signs_differ.and(self.compare(Comparison::Ne, 0.0)?)
    }

    /// The exact GELU, or its approximation with `tanh`.
    pub fn gelu(&self, is_approximate: bool) -> Result<Self> {
        let step = match is_approximate {
            true => {
                self.mul(self)?.mul(self)?.mul(0.044715)?.add(self)?.mul(std::f64::consts::FRAC_2_PI.sqrt())?.tanh()?
            }
            false => self.mul(std::f64::consts::FRAC_1_SQRT_2)?.unary(Unary::Erf)?,
        };
        self.mul(step.add(1.0)?.mul(0.5)?)
    }
}
