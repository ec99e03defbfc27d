//! A value in a sketch, and the ops that most families use.

use std::ops::{Add, Div, Mul, Neg, Sub};

use unlower_fuzz_core::{Array, Dtype};
use unlower_fuzz_graph::{Attribute, Node, Origin, ValueId};

use crate::Sketch;
use crate::call::Call;
use crate::grid::Grid;

#[derive(Clone, Copy)]
pub struct Term<'s> {
    pub s: &'s Sketch,
    pub id: ValueId,
}

/// The permutation that undoes `order`.
pub fn inverse(order: &[i64]) -> Vec<i64> {
    let mut places: Vec<i64> = (0..order.len() as i64).collect();
    places.sort_by_key(|&place| order[place as usize]);
    places
}

/// What it is.
impl<'s> Term<'s> {
    pub fn array(self) -> Array {
        self.s.graph().array(self.id).clone()
    }

    pub fn dtype(self) -> Dtype {
        self.array().dtype()
    }

    pub fn shape(self) -> Vec<i64> {
        self.array().shape().iter().map(|&extent| extent as i64).collect()
    }

    pub fn rank(self) -> i64 {
        self.array().shape().len() as i64
    }

    /// The extent of an axis, which may count from the end. One that it lacks has 1, as in broadcasting.
    pub fn dim(self, axis: i64) -> i64 {
        self.shape().get(self.place(axis) as usize).copied().unwrap_or(1)
    }

    fn place(self, axis: i64) -> i64 {
        if axis < 0 { axis + self.rank() } else { axis }
    }

    /// Its shape, with another extent on one axis.
    pub fn shape_with(self, axis: i64, extent: i64) -> Vec<i64> {
        (0..self.rank()).map(|other| if other == self.place(axis) { extent } else { self.dim(other) }).collect()
    }

    /// An axis, now and then counted from the end.
    pub fn spelt(self, axis: i64) -> i64 {
        self.place(axis) - if self.s.chance(0.3) { self.rank() } else { 0 }
    }

    pub fn any_axis(self) -> i64 {
        self.spelt(self.s.int(0, self.rank() - 1))
    }

    /// At least one, in any order.
    pub fn some_axes(self) -> Vec<i64> {
        let count = self.s.int(1, self.rank()).min(self.s.int(1, self.rank()));
        self.s.shuffled(0..self.rank()).into_iter().take(count as usize).map(|axis| self.spelt(axis)).collect()
    }

    /// The axis that a rewrite expects, or in a near miss the next or the one before.
    pub fn axis_near(self, axis: i64) -> i64 {
        self.spelt((self.place(axis) + self.s.or(0, [-1, 1])).rem_euclid(self.rank().max(1)))
    }

    /// The shape of an operand with an element for each index of `axis`. A near miss broadcasts in another way.
    pub fn along(self, axis: i64) -> Vec<i64> {
        let line = |axis: i64| -> Vec<i64> {
            let first = if self.s.chance(0.25) { 0 } else { axis };
            (first..self.rank()).map(|other| if other == axis { self.dim(axis) } else { 1 }).collect()
        };
        if !self.s.bends() {
            return line(self.place(axis));
        }
        match self.s.int(0, 4) {
            0 | 1 => line(self.s.int(0, self.rank() - 1)),
            2 => [vec![1; self.place(axis).max(0) as usize + 1], line(self.place(axis))].concat(),
            3 => self.shape().into_iter().map(|extent| if extent == 1 { 2 } else { extent }).collect(),
            _ => self.smaller_shape(),
        }
    }

    /// Any that broadcasts to its own.
    pub fn smaller_shape(self) -> Vec<i64> {
        (self.s.int(0, self.rank())..self.rank()).map(|axis| self.s.pick([1, self.dim(axis), self.dim(axis)])).collect()
    }

    /// Its shape, or in a near miss one that only broadcasts with it.
    pub fn same_shape(self) -> Vec<i64> {
        match self.s.or(0, [1, 1, 2]) {
            0 => self.shape(),
            1 => self.smaller_shape(),
            _ => [vec![self.s.int(1, 2)], self.shape()].concat(),
        }
    }

    /// Makes it an output.
    pub fn keep(self) -> Self {
        self.s.output(self.id);
        self
    }
}

/// New leaves of its type.
impl<'s> Term<'s> {
    pub fn input(self, shape: &[i64]) -> Self {
        self.s.input(self.dtype(), shape)
    }

    /// An input that a rewrite expects to have its shape.
    pub fn twin(self) -> Self {
        self.input(&self.same_shape())
    }

    pub fn weights(self, shape: &[i64]) -> Self {
        let most = if self.dtype().is_float() { 1.0 } else { 3.0 };
        self.s.between(Origin::Constant, self.dtype(), shape, -most, most)
    }

    pub fn positive(self, origin: Origin, shape: &[i64]) -> Self {
        self.s.between(origin, self.dtype(), shape, 0.5, 4.0)
    }

    /// A constant that is far from zero, and of either sign unless its type has none.
    pub fn factors(self, shape: &[i64]) -> Self {
        let is_signed = (self.dtype().is_float() || self.dtype().is_signed_integer()) && self.s.coin();
        let sign = || if is_signed && self.s.coin() { -1.0 } else { 1.0 };
        let least = if self.dtype().is_float() { 0.4 } else { 2.0 };
        self.s.tabulated(Origin::Constant, self.dtype(), shape, |_| sign() * self.s.real(least, least * 4.0))
    }

    pub fn filled(self, shape: &[i64], number: f64) -> Self {
        self.s.tabulated(Origin::Constant, self.dtype(), shape, |_| number)
    }

    /// A scalar. In a near miss it raises the rank, or only its first element has that number.
    pub fn literal(self, number: f64) -> Self {
        match self.s.or(0, [1, 2, 3]) {
            0 => self.filled(&[], number),
            1 => self.filled(&vec![1; self.s.int(1, self.rank() + 1) as usize], number),
            2 => self.filled(&self.same_shape(), number),
            _ => self.s.tabulated(Origin::Constant, self.dtype(), &[self.dim(-1)], |at| number + at.min(1) as f64),
        }
    }

    /// Another operand that comes about as this one does, so that a rewrite can treat both alike.
    pub fn peer(self, shape: &[i64]) -> Self {
        let producer = self.s.graph().producer_of(self.id).cloned();
        let source = |node: &Node| Self { id: node.inputs[0].unwrap_or(self.id), ..self };
        match &producer {
            _ if self.s.graph().values[self.id].origin == Origin::Constant => self.weights(shape),
            Some(node) if node.op == "DequantizeLinear" => {
                let grid = if self.s.coin() { Grid::of(self.s, node) } else { Grid::any(self.s, source(node).dtype()) };
                grid.dequantise(grid.codes(Origin::Input, shape))
            }
            Some(node) if node.op == "Cast" => source(node).input(shape).cast(self.dtype()),
            Some(node) if self.s.chance(0.7) => match node.attributes.get("perm") {
                Some(Attribute::Integers(order)) if order.len() == shape.len() => {
                    self.s.transposed(self.dtype(), shape, order)
                }
                _ => self.weights(shape),
            },
            _ if self.s.coin() => self.weights(shape),
            _ => self.input(shape),
        }
    }
}

/// Ops.
impl<'s> Term<'s> {
    pub fn then(self, op: &str) -> Self {
        op!(op, self)
    }

    /// Applies `step` with this probability.
    pub fn maybe(self, probability: f64, step: impl FnOnce(Self) -> Self) -> Self {
        if self.s.chance(probability) { step(self) } else { self }
    }

    /// With the operands in this order, or in a near miss the other.
    pub fn binary(self, op: &str, other: Self) -> Self {
        if self.s.bends() { op!(op, other, self) } else { op!(op, self, other) }
    }

    /// With the operands in either order.
    pub fn either(self, op: &str, other: Self) -> Self {
        if self.s.chance(0.3) { op!(op, other, self) } else { op!(op, self, other) }
    }

    pub fn variadic(self, op: &str, others: &[Self]) -> Call<'s> {
        others.iter().fold(Call::new(op, self), |call, &other| call.and(other))
    }

    pub fn concat(self, others: &[Self], axis: i64) -> Self {
        self.variadic("Concat", others).with("axis", axis).result()
    }

    pub fn cast(self, dtype: Dtype) -> Self {
        op!("Cast", self; to = dtype)
    }

    pub fn reshape(self, shape: &[i64]) -> Self {
        op!("Reshape", self, shape.to_vec())
    }

    pub fn transpose(self, order: &[i64]) -> Self {
        op!("Transpose", self; perm = order.to_vec())
    }

    /// Swaps the last two axes, or in a near miss any.
    pub fn flipped(self) -> Self {
        let order = (0..self.rank() - 2).chain((self.rank() - 2..self.rank()).rev());
        self.transpose(&if self.s.bends() { self.s.shuffled(order) } else { order.collect() })
    }

    pub fn unsqueeze(self, axis: i64) -> Self {
        op!("Unsqueeze", self, vec![axis])
    }

    pub fn slice(self, axis: i64, start: i64, end: i64) -> Self {
        op!("Slice", self, vec![start], vec![end], vec![axis], self.s.unless(vec![1], vec![1]))
    }

    /// One index of an axis, which goes.
    pub fn at(self, axis: i64, index: i64) -> Self {
        op!("Gather", self, self.s.scalar(Dtype::I64, index as f64); axis = self.s.unless(axis, 0))
    }

    pub fn split(self, axis: i64, extents: &[i64]) -> Vec<Self> {
        call!("Split", self, extents.to_vec(); axis = self.s.unless(axis, 0)).results(extents.len())
    }

    pub fn reduce(self, op: &str, axes: &[i64], keeps_axes: bool) -> Self {
        op!(op, self, axes.to_vec(); keepdims = self.s.unless(keeps_axes, true))
    }

    pub fn matmul(self, other: Self) -> Self {
        op!("MatMul", self, other)
    }

    /// Its product with new weights.
    pub fn projected(self, width: i64) -> Self {
        self.matmul(self.weights(&[self.dim(-1), width]))
    }

    /// Plus a constant for each index of `axis`.
    pub fn biased(self, axis: i64) -> Self {
        self + self.weights(&self.along(axis))
    }

    /// Times a constant for each index of `axis`.
    pub fn scaled(self, axis: i64) -> Self {
        self * self.factors(&self.along(axis))
    }
}

impl Sketch {
    /// An input, transposed by `order` into this shape.
    pub fn transposed(&self, dtype: Dtype, shape: &[i64], order: &[i64]) -> Term<'_> {
        let before: Vec<i64> = inverse(order).iter().map(|&axis| shape[axis as usize]).collect();
        self.input(dtype, &before).transpose(order)
    }
}

/// A number is one that a rewrite expects: a near miss changes it, or its shape.
macro_rules! arithmetic {
    ($($op:ident $method:ident),*) => {$(
        impl $op for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(stringify!($op), other)
            }
        }

        impl $op<f64> for Term<'_> {
            type Output = Self;

            fn $method(self, number: f64) -> Self {
                self.$method(self.literal(self.s.near(number)))
            }
        }

        impl<'s> $op<Term<'s>> for f64 {
            type Output = Term<'s>;

            fn $method(self, term: Term<'s>) -> Term<'s> {
                term.literal(term.s.near(self)).$method(term)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.then("Neg")
    }
}
