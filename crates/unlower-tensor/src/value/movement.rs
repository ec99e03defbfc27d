//! Moving elements without changing them.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Content;
use crate::{
    Binary, Dtype, Error, Padding, Primitive, Result, Shape, Strided, Ty, Value, broadcast_shapes, ensure, kernels,
    row_major_strides,
};

type Strides = SmallVec<[i64; 4]>;

impl<'t> Value<'t> {
    /// The same elements in row-major order.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if shape == self.shape() {
            return Ok(self.clone());
        }
        let ty = Ty::new(self.dtype(), shape)?;
        if ty.count() != self.count() {
            return Err(Error::invalid(format!("{} cannot be reshaped to {shape:?}", self.ty())));
        }
        self.rearranged(Primitive::Reshape, ty)
    }

    /// Likewise, where one size may be -1 for whatever is left.
    pub fn reshape_inferring(&self, sizes: &[i64]) -> Result<Self> {
        ensure(
            sizes.iter().filter(|&&size| size < 0).map(|&size| i128::from(size)).sum::<i128>() >= -1,
            "a size is negative",
        )?;
        let given = sizes.iter().fold(1usize, |count, &size| count.saturating_mul(size.unsigned_abs() as usize));
        let left = self.count().checked_div(given).unwrap_or(0);
        self.reshape(&sizes.iter().map(|&size| if size < 0 { left } else { size as usize }).collect::<Shape>())
    }

    fn rearranged(&self, primitive: Primitive, ty: Rc<Ty>) -> Result<Self> {
        match self.node().and(self.uniform_word()) {
            Some(word) => self.tracer.fill_word(ty, word),
            None => self.tracer.apply(primitive, &[self], ty),
        }
    }

    /// See [`Strided`]. Every element must be in range.
    pub fn view(&self, shape: &[usize], offset: i64, strides: &[i64]) -> Result<Self> {
        ensure(shape.len() == strides.len(), "a view's sizes and strides differ in number")?;
        let ty = Ty::new(self.dtype(), shape)?;
        if ty.count() == 0 {
            return self.tracer.fill_word(ty, 0);
        }
        let strides: Strides =
            shape.iter().zip(strides).map(|(&size, &stride)| if size == 1 { 0 } else { stride }).collect();
        let reaches = shape.iter().zip(&strides).map(|(&size, &stride)| (size as i128 - 1) * i128::from(stride));
        let (first, last) = reaches.fold((offset.into(), offset.into()), |(first, last): (i128, i128), reach| {
            (first + reach.min(0), last + reach.max(0))
        });
        ensure(first >= 0 && last < self.count() as i128, "a slice or a view is out of range")?;
        let is_in_order = || {
            shape
                .iter()
                .zip(&strides)
                .zip(row_major_strides(shape))
                .all(|((&size, &stride), dense)| size == 1 || stride == dense)
        };
        match ty.count() == self.count() && is_in_order() {
            true => self.reshape(shape),
            false => self.rearranged(Primitive::View(Rc::new(Strided { offset, strides })), ty),
        }
    }

    /// Axis `i` of the result is axis `order[i]` of this.
    pub fn transpose(&self, order: &[usize]) -> Result<Self> {
        ensure(
            order.len() == self.rank() && self.axes(order)?.iter().count() == order.len(),
            "the axes are not a permutation",
        )?;
        if order.is_sorted() {
            return Ok(self.clone());
        }
        let strides = row_major_strides(self.shape());
        let (shape, strides): (Shape, Strides) = order.iter().map(|&axis| (self.shape()[axis], strides[axis])).unzip();
        self.view(&shape, 0, &strides)
    }

    /// With `first` and `last` in those places and in that order, and the other axes between them.
    pub fn move_axes(&self, first: &[usize], last: &[usize]) -> Result<Self> {
        let others = (0..self.rank()).filter(|axis| !first.contains(axis) && !last.contains(axis));
        self.transpose(&first.iter().copied().chain(others).chain(last.iter().copied()).collect::<Shape>())
    }

    /// Undoes [`Self::transpose`]: axis `i` of this becomes axis `places[i]`.
    pub fn untranspose(&self, places: &[usize]) -> Result<Self> {
        self.axes(places)?;
        let mut order: Shape = (0..places.len()).collect();
        order.sort_by_key(|&axis| places[axis]);
        self.transpose(&order)
    }

    /// Axis `i` of this becomes axis `places[i]` of `shape`, and is repeated if its size is 1.
    pub fn broadcast(&self, shape: &[usize], places: &[usize]) -> Result<Self> {
        ensure(places.len() == self.rank(), "a broadcast does not place every axis")?;
        let mut strides = Strides::from_elem(0, shape.len());
        for ((&place, &size), stride) in places.iter().zip(self.shape()).zip(row_major_strides(self.shape())) {
            if place >= shape.len() || size != 1 && (size != shape[place] || strides[place] != 0) {
                return Err(Error::invalid(format!("{} cannot be broadcast to {shape:?}", self.ty())));
            }
            strides[place] += if size == 1 { 0 } else { stride };
        }
        self.view(shape, 0, &strides)
    }

    /// As in NumPy.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        if shape == self.shape() {
            return Ok(self.clone());
        }
        self.broadcast(shape, &(shape.len().saturating_sub(self.rank())..shape.len()).collect::<Shape>())
    }

    /// Along each axis, `sizes` elements from `starts`, `steps` apart. A step may be negative.
    pub fn slice(&self, starts: &[i64], sizes: &[usize], steps: &[i64]) -> Result<Self> {
        ensure([starts.len(), sizes.len(), steps.len()] == [self.rank(); 3], "a slice does not have every axis")?;
        let (mut offset, mut strides) = (0, row_major_strides(self.shape()));
        for axis in (0..self.rank()).filter(|_| !sizes.contains(&0)) {
            let last = i128::from(starts[axis]) + (sizes[axis].min(1 << 60) as i128 - 1) * i128::from(steps[axis]);
            let range = 0..self.shape()[axis] as i128;
            ensure(range.contains(&starts[axis].into()) && range.contains(&last), "a slice is out of range")?;
            offset += starts[axis] * strides[axis];
            strides[axis] *= if sizes[axis] == 1 { 0 } else { steps[axis] };
        }
        self.view(sizes, offset, &strides)
    }

    /// Slices one axis.
    pub fn slice_axis(&self, axis: usize, start: i64, size: usize, step: i64) -> Result<Self> {
        self.size(axis)?;
        let (mut starts, mut sizes, mut steps) =
            (Strides::from_elem(0, self.rank()), Shape::from_slice(self.shape()), Strides::from_elem(1, self.rank()));
        (starts[axis], sizes[axis], steps[axis]) = (start, size, step);
        self.slice(&starts, &sizes, &steps)
    }

    /// One index of an axis, which the result lacks.
    pub fn at(&self, axis: usize, index: i64) -> Result<Self> {
        self.slice_axis(axis, index, 1, 1)?.squeeze(&[axis])
    }

    /// Without these axes, which have size 1.
    pub fn squeeze(&self, axes: &[usize]) -> Result<Self> {
        ensure(self.axes(axes)?.iter().all(|axis| self.shape()[axis] == 1), "an axis to drop is not of size 1")?;
        self.reshape(&self.shape_without(self.axes(axes)?))
    }

    /// With axes of size 1 at these places of the result.
    pub fn unsqueeze(&self, places: &[usize]) -> Result<Self> {
        let mut sizes = self.shape().iter().copied();
        let size = |place| if places.contains(&place) { Some(1) } else { sizes.next() };
        let shape: Option<Shape> = (0..self.rank() + places.len().min(64)).map(size).collect();
        self.reshape(&shape.ok_or(Error::invalid("an axis is out of range"))?)
    }

    /// Backwards along these axes.
    pub fn reverse(&self, axes: &[usize]) -> Result<Self> {
        let axes = self.axes(axes)?;
        let run = |(axis, &size): (usize, &usize)| if axes.contains(axis) { (size as i64 - 1, -1) } else { (0, 1) };
        let (starts, steps): (Strides, Strides) = self.shape().iter().enumerate().map(run).unzip();
        self.slice(&starts, self.shape(), &steps)
    }

    /// `filler` has one element.
    pub fn pad(&self, filler: &Self, paddings: &[Padding]) -> Result<Self> {
        self.same_dtype(filler)?;
        let shape: Option<Shape> =
            paddings.iter().zip(self.shape()).map(|(padding, &size)| padding.padded(size)).collect();
        let shape = shape
            .filter(|_| paddings.len() == self.rank())
            .ok_or(Error::invalid("the padding does not fit the shape"))?;
        if paddings.iter().all(|padding| *padding == Padding::default()) {
            return Ok(self.clone());
        }
        self.tracer.apply(
            Primitive::Pad(Rc::new(paddings.into())),
            &[self, &filler.reshape(&[])?],
            Ty::new(self.dtype(), &shape)?,
        )
    }

    /// The parts one after another along `axis`.
    pub fn concat(parts: &[Self], axis: usize) -> Result<Self> {
        let first = parts.first().ok_or(Error::invalid("there is nothing to concatenate"))?;
        let (axes, mut shape) = (first.axes(&[axis])?, Shape::from_slice(first.shape()));
        for part in &parts[1..] {
            first.same_dtype(part)?;
            ensure(
                part.rank() == first.rank() && part.shape_without(axes) == first.shape_without(axes),
                "the parts to concatenate differ in shape",
            )?;
            shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
        }
        match parts {
            [only] => Ok(only.clone()),
            _ => first.tracer.apply(
                Primitive::Concat(axis),
                &parts.iter().collect::<Vec<_>>(),
                Ty::new(first.dtype(), &shape)?,
            ),
        }
    }

    fn check_starts(&self, starts: &[Self], sizes: &[usize]) -> Result<()> {
        let fits = sizes.len() == self.rank() && sizes.iter().zip(self.shape()).all(|(size, whole)| size <= whole);
        let are_indices = starts.iter().all(|start| start.count() == 1 && !start.dtype().is_float());
        ensure(fits && are_indices && starts.len() == self.rank(), "a slice does not fit its tensor")
    }

    /// See [`Primitive::DynamicSlice`].
    pub fn dynamic_slice(&self, starts: &[Self], sizes: &[usize]) -> Result<Self> {
        self.check_starts(starts, sizes)?;
        let clamped = |(axis, start): (usize, &Self)| {
            Some(start.dtype().integer(start.uniform_word()?).clamp(0, (self.shape()[axis] - sizes[axis]) as i128)
                as i64)
        };
        match starts.iter().enumerate().map(clamped).collect::<Option<Strides>>() {
            Some(starts) => self.slice(&starts, sizes, &Strides::from_elem(1, self.rank())),
            None => self.tracer.apply(
                Primitive::DynamicSlice,
                &[self].into_iter().chain(starts).collect::<Vec<_>>(),
                Ty::new(self.dtype(), sizes)?,
            ),
        }
    }

    /// See [`Primitive::DynamicUpdate`]. It writes in place if nothing else shares this value.
    pub fn dynamic_update(mut self, update: &Self, starts: &[Self]) -> Result<Self> {
        self.same_dtype(update)?;
        self.check_starts(starts, update.shape())?;
        if update.shape() == self.shape() {
            return Ok(update.clone());
        }
        let tensors: Option<Vec<_>> = [update].into_iter().chain(starts).map(Self::tensor).collect();
        if let (Content::Known(tensor), Some(tensors)) = (&mut self.content, tensors) {
            let copied = if Rc::strong_count(&tensor.words) > 1 { tensor.words.len() } else { 0 };
            self.tracer.spend((1 + copied + update.count()) as u64)?;
            kernels::update(tensor, tensors[0], &tensors[1..]);
            return Ok(self);
        }
        self.tracer.apply(
            Primitive::DynamicUpdate,
            &[&self, update].into_iter().chain(starts).collect::<Vec<_>>(),
            Rc::clone(self.ty()),
        )
    }

    /// The indices in one shape, and the shape of what they pick.
    fn picked(&self, indices: &[Self]) -> Result<(Vec<Self>, Shape)> {
        let are_integers = indices.iter().all(|index| matches!(index.dtype(), Dtype::Int { .. }));
        ensure(are_integers && (1..=self.rank()).contains(&indices.len()), "the indices do not fit their tensor")?;
        let mut shape =
            indices.iter().try_fold(Shape::new(), |shape, index| broadcast_shapes(&shape, index.shape()))?;
        let indices: Vec<Self> = indices.iter().map(|index| index.broadcast_to(&shape)).collect::<Result<_>>()?;
        shape.extend_from_slice(&self.shape()[indices.len()..]);
        Ok((indices, shape))
    }

    /// See [`Primitive::Gather`]. The indices broadcast together, and the axes that they leave come last.
    pub fn gather(&self, indices: &[Self]) -> Result<Self> {
        let (indices, shape) = self.picked(indices)?;
        self.tracer.apply(
            Primitive::Gather,
            &[self].into_iter().chain(&indices).collect::<Vec<_>>(),
            Ty::new(self.dtype(), &shape)?,
        )
    }

    /// See [`Primitive::Scatter`]. `updates` broadcasts to what [`Self::gather`] would give. With no `combine` it replaces.
    pub fn scatter(&self, indices: &[Self], updates: &Self, combine: Option<Binary>) -> Result<Self> {
        self.same_dtype(updates)?;
        let (indices, shape) = self.picked(indices)?;
        let updates = updates.broadcast_to(&shape)?;
        self.tracer.apply(
            Primitive::Scatter(combine),
            &[self, &updates].into_iter().chain(&indices).collect::<Vec<_>>(),
            Rc::clone(self.ty()),
        )
    }

    /// As NumPy's `take`: the axes of `indices` stand in place of `axis`.
    pub fn take(&self, axis: usize, indices: &Self) -> Result<Self> {
        let taken = self.move_axes(&[axis], &[])?.gather(std::slice::from_ref(indices))?;
        taken.move_axes(&(indices.rank()..indices.rank() + axis).collect::<Shape>(), &[])
    }

    /// Indices for every axis: these along `axis`, and each element's own along the others.
    pub fn as_indices_along(&self, axis: usize) -> Result<Vec<Self>> {
        self.size(axis)?;
        (0..self.rank())
            .map(
                |other| {
                    if other == axis { Ok(self.clone()) } else { self.tracer.iota(Dtype::I64, self.shape(), other) }
                },
            )
            .collect()
    }

    /// Each axis repeated `repeats` times.
    pub fn tile(&self, repeats: &[usize]) -> Result<Self> {
        ensure(repeats.len() == self.rank(), "a tiling does not have every axis")?;
        let pairs: Vec<usize> = repeats.iter().zip(self.shape()).flat_map(|(&repeat, &size)| [repeat, size]).collect();
        let spread = self.broadcast(&pairs, &(0..self.rank()).map(|axis| 2 * axis + 1).collect::<Shape>())?;
        spread.reshape(&pairs.chunks(2).map(|pair| pair[0] * pair[1]).collect::<Shape>())
    }
}
