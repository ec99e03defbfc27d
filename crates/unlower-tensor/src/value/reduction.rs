//! Reductions, windows, and the operators that are made of them.

use std::rc::Rc;

use crate::{Axes, Binary, Dtype, Error, Primitive, Result, Shape, Ty, Value, Window, ensure};

impl<'t> Value<'t> {
    pub(super) fn axes(&self, axes: &[usize]) -> Result<Axes> {
        axes.iter().try_fold(Axes::default(), |set, &axis| self.size(axis).map(|_| Axes(set.0 | 1 << axis)))
    }

    pub(super) fn shape_without(&self, axes: Axes) -> Shape {
        (0..self.rank()).filter(|&axis| !axes.contains(axis)).map(|axis| self.shape()[axis]).collect()
    }

    /// See [`Primitive::Reduce`].
    pub fn reduce(&self, op: Binary, axes: &[usize]) -> Result<Self> {
        check_associative(op)?;
        let axes = self.axes(axes)?;
        match axes.iter().all(|axis| self.shape()[axis] == 1) {
            true => self.reshape(&self.shape_without(axes)),
            false => self.derive(Primitive::Reduce(op, axes), &self.shape_without(axes)),
        }
    }

    /// The same, and the axes stay with size 1.
    pub fn reduce_keeping(&self, op: Binary, axes: &[usize]) -> Result<Self> {
        self.reduce(op, axes)?.unsqueeze(&self.axes(axes)?.iter().collect::<Shape>())
    }

    /// This reduction of `terms` elements each, continued from `start`. An implementation may begin with `start`, and
    /// so round it again with every term.
    pub fn continuing(&self, op: Binary, start: &Self, terms: usize) -> Result<Self> {
        let dtype = self.dtype();
        let unit = if let Dtype::Float(kind) = dtype { 0.5f64.powi(kind.precision() as i32) } else { 0.0 };
        // Lowerings start a maximum at the least finite number, which matters only if every term is infinite.
        let is_neutral = |word| {
            word == op.identity(dtype)
                || self.node().is_some()
                    && dtype.is_float()
                    && dtype.word(dtype.number(word) * (1.0 + 2.0 * unit)) == op.identity(dtype)
                    && matches!(op, Binary::Max | Binary::Min)
        };
        if start.ty() == self.ty() && start.uniform_word().is_some_and(is_neutral) {
            return Ok(self.clone());
        }
        let result = start.binary(op, self)?;
        match (result.tensor(), start.broadcast_to(result.shape())?.tensor()) {
            (Some(sum), Some(start)) if op == Binary::Add && dtype.is_float() => {
                let drift =
                    |index| Some(start.number(index).abs() * unit * terms as f64).filter(|drift| drift.is_finite());
                let widened = |index| (sum.words[index], sum.bound(index) + drift(index).unwrap_or(0.0));
                self.tracer.tensor(crate::Tensor::build(&sum.ty, widened))
            }
            _ => Ok(result),
        }
    }

    /// The axes stay with size 1.
    pub fn mean(&self, axes: &[usize]) -> Result<Self> {
        let count: usize = self.axes(axes)?.iter().map(|axis| self.shape()[axis]).product();
        self.reduce_keeping(Binary::Add, axes)?.div(count as f64)
    }

    /// See [`Primitive::ArgReduce`]. The result is `i64`.
    pub fn arg_reduce(&self, op: Binary, axis: usize) -> Result<Self> {
        ensure(matches!(op, Binary::Max | Binary::Min) && self.size(axis)? > 0, "there is no extreme element")?;
        self.tracer.apply(
            Primitive::ArgReduce(op, axis),
            &[self],
            Ty::new(Dtype::I64, &self.shape_without(self.axes(&[axis])?))?,
        )
    }

    /// See [`Primitive::ArgSort`]. The result is `i64`.
    pub fn arg_sort(&self, axis: usize, is_descending: bool) -> Result<Self> {
        self.size(axis)?;
        self.tracer.apply(Primitive::ArgSort(axis, is_descending), &[self], self.ty().with_dtype(Dtype::I64))
    }

    /// See [`Primitive::Cumulative`].
    pub fn cumulative(&self, op: Binary, axis: usize) -> Result<Self> {
        check_associative(op)?;
        self.size(axis)?;
        self.derive(Primitive::Cumulative(op, axis), self.shape())
    }

    /// See [`Primitive::Window`].
    pub fn reduce_windows(&self, op: Binary, windows: &[Window]) -> Result<Self> {
        check_associative(op)?;
        self.derive(Primitive::Window(op, Rc::new(windows.into())), &positions(windows, self.shape())?)
    }

    /// Each window's elements: an axis for each of the positions, then one for each of the windows. `filler` pads.
    pub fn windows(&self, filler: &Self, windows: &[Window]) -> Result<Self> {
        let positions = positions(windows, self.shape())?;
        let padded = self.pad(filler, &windows.iter().map(|window| window.padding).collect::<Vec<_>>())?;
        let (shape, strides) = crate::kernels::sliding(padded.shape(), &positions, windows);
        padded.view(&shape, 0, &strides)
    }

    /// With the greatest element subtracted first.
    pub fn softmax(&self, axes: &[usize]) -> Result<Self> {
        let powers = self.sub(self.reduce_keeping(Binary::Max, axes)?)?.exp()?;
        powers.div(powers.reduce_keeping(Binary::Add, axes)?)
    }

    /// Likewise.
    pub fn log_softmax(&self, axes: &[usize]) -> Result<Self> {
        let shifted = self.sub(self.reduce_keeping(Binary::Max, axes)?)?;
        shifted.sub(shifted.exp()?.reduce_keeping(Binary::Add, axes)?.log()?)
    }

    /// `1 / sqrt(mean(self²) + epsilon)`. The axes stay with size 1.
    pub fn inverse_rms(&self, axes: &[usize], epsilon: f64) -> Result<Self> {
        self.mul(self)?.mean(axes)?.add(epsilon)?.rsqrt()
    }
}

fn check_associative(op: Binary) -> Result<()> {
    if op.is_associative() { Ok(()) } else { Err(Error::unsupported(format!("a reduction with {op:?}"))) }
}

pub(super) fn positions(windows: &[Window], shape: &[usize]) -> Result<Shape> {
    let positions: Option<Shape> = windows.iter().zip(shape).map(|(window, &size)| window.positions(size)).collect();
    positions.filter(|_| windows.len() == shape.len()).ok_or(Error::invalid("the window does not fit the shape"))
}
