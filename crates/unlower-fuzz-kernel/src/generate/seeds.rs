//! The kinds of stage. Each reads the tensor that it is given, and takes its shape from it.

use unlower_fuzz_core::Draw;

use super::{Builder, load};
use crate::expr::{Expr, Op, Ty};
use crate::kernel::{Form, Reduction, Tensor};

impl Builder<'_> {
    /// `None` if what came was not valid.
    pub(super) fn seed(&mut self, from: &Tensor) -> Option<Tensor> {
        if from.shape.is_empty() {
            return self.broadcast(from);
        }
        let axis = self.rng.usize(..from.shape.len());
        match self.rng.u8(..20) {
            0..=3 => self.elementwise(from),
            4..=6 => self.contraction(from, axis),
            7..=9 => self.window(from),
            10..=12 => self.reduction(from),
            13 if self.kernel.form != Form::Gpu => self.recurrence(from, axis),
            14 => self.gather(from, axis),
            15 | 16 => self.pad(from),
            17 => self.reshape(from),
            18 => self.rearrange(from, axis),
            _ => self.broadcast(from),
        }
    }

    /// A load of some tensor whose extents are among `domain`'s: an earlier one if there is one, to make a diamond.
    fn partner(&mut self, ty: Ty, domain: &[usize]) -> Expr {
        let mut axes: Vec<usize> = (0..domain.len()).collect();
        if self.rng.odds(1, 3) {
            self.rng.shuffle(&mut axes);
        }
        let earlier = self.rng.pick(&self.kernel.tensors);
        let mut free = axes.clone();
        let mut take = |extent: &usize| Some(free.remove(free.iter().position(|&axis| domain[axis] == *extent)?));
        let (tensor, axes) = match earlier.shape.iter().map(&mut take).collect::<Option<Vec<usize>>>() {
            Some(axes) => (earlier, axes),
            None => {
                axes.retain(|_| !self.rng.odds(1, 3));
                (self.input(ty, axes.iter().map(|&axis| domain[axis]).collect()), axes)
            }
        };
        load(&tensor, axes.iter().map(|&axis| self.kernel.axis(axis)).collect()).cast(ty)
    }

    fn elementwise(&mut self, from: &Tensor) -> Option<Tensor> {
        let ty = if self.rng.odds(1, 5) { self.ty() } else { from.ty };
        let own = load(from, self.axes(from.shape.len())).cast(ty);
        let other = self.partner(ty, &from.shape);
        let other =
            if self.rng.odds(1, 3) { self.tempting(ty, &from.shape, vec![own.clone(), other], 1) } else { other };
        let value = own.with(self.rng.pick(&[Op::Add, Op::Add, Op::Sub, Op::Mul, Op::Max]), other);
        self.stage(from.shape.clone(), value, None)
    }

    fn broadcast(&mut self, from: &Tensor) -> Option<Tensor> {
        let (mut shape, at) = (from.shape.clone(), self.rng.usize(..=from.shape.len()));
        shape.insert(at, self.extent());
        let mut indices = self.axes(shape.len());
        let new = indices.remove(at);
        let other = if self.rng.bool() { new.cast(from.ty) } else { self.partner(from.ty, &shape) };
        (shape.len() <= 4).then(|| self.stage(shape, load(from, indices).with(Op::Add, other), None))?
    }

    fn reducing(&mut self, op: Op, ty: Ty, extents: Vec<usize>) -> Reduction {
        // A reduction across threads must start from its identity.
        let start = (self.kernel.form != Form::Gpu && self.rng.odds(1, 8)).then(|| self.rng.i64(1..4) * ty.one());
        Reduction { op, extents, start, gives_position: false }
    }

    /// Sums of narrow numbers are mostly taken in a wider type.
    fn accumulator(&mut self, ty: Ty) -> Ty {
        match ty.width() < 32 && !self.rng.odds(1, 3) {
            true if ty.is_float() => Ty::F32,
            true => Ty::I32,
            false => ty,
        }
    }

    fn contraction(&mut self, from: &Tensor, axis: usize) -> Option<Tensor> {
        let mut shape = from.shape.clone();
        let (depth, kept) = (shape.remove(axis), shape.len());
        shape.extend((!self.rng.odds(1, 5)).then(|| self.extent()));
        let domain = [shape.as_slice(), &[depth]].concat();
        let mut own = self.axes(kept);
        own.insert(axis, self.kernel.axis(shape.len()));
        let batch = (kept > 1 && self.rng.bool()).then_some(0);
        let mut axes: Vec<usize> = batch.into_iter().chain((kept..=shape.len()).rev()).collect();
        if self.rng.odds(1, 3) {
            self.rng.shuffle(&mut axes);
        }
        let other = self.input(from.ty, axes.iter().map(|&axis| domain[axis]).collect());
        let other = load(&other, axes.iter().map(|&axis| self.kernel.axis(axis)).collect());
        let ty = self.accumulator(from.ty);
        let sum = self.reducing(Op::Add, ty, vec![depth]);
        self.stage(shape, load(from, own).cast(ty).with(Op::Mul, other.cast(ty)), Some(sum))
    }

    /// A convolution, a pooling, or a stencil that is written out.
    fn window(&mut self, from: &Tensor) -> Option<Tensor> {
        let (rank, mut shape) = (from.shape.len(), from.shape.clone());
        let (mut indices, mut taps) = (self.axes(rank), Vec::new());
        let first = self.rng.usize(..rank);
        for axis in first..rank.min(first + self.rng.usize(1..=2)) {
            let (size, stride, gap) =
                (self.rng.usize(1..=4), self.rng.pick(&[1, 1, 1, 2, 3]), self.rng.pick(&[1, 1, 1, 2]));
            shape[axis] = shape[axis].checked_sub((size - 1) * gap + 1)? / stride + 1;
            let tap = self.kernel.axis(rank + taps.len()).by(Op::Mul, gap as i64);
            indices[axis] = indices[axis].clone().by(Op::Mul, stride as i64).with(Op::Add, tap);
            taps.push(size);
        }
        let ty = self.accumulator(from.ty);
        let own = load(from, indices).cast(ty);
        let (op, value) = match self.rng.u8(..5) {
            0 | 1 => {
                let terms: Vec<Expr> = (0..3).map(|turn| self.one_tap(&own, rank, &taps, turn)).collect();
                return self.stage(shape, terms.into_iter().reduce(|sum, term| sum.with(Op::Add, term))?, None);
            }
            2 => (self.rng.pick(&[Op::Max, Op::Min, Op::Add]), own),
            _ => {
                let mut axes: Vec<usize> = (rank..rank + taps.len()).collect();
                axes.extend((first > 0 && self.rng.bool()).then_some(0));
                let domain = [shape.as_slice(), &taps].concat();
                let weights = self.input(ty, axes.iter().map(|&axis| domain[axis]).collect());
                (Op::Add, own.with(Op::Mul, load(&weights, axes.iter().map(|&axis| self.kernel.axis(axis)).collect())))
            }
        };
        let reduction = self.reducing(op, ty, taps);
        self.stage(shape, value, Some(reduction))
    }

    /// A window's element at its start, middle or end, with a weight that tells them apart.
    fn one_tap(&mut self, element: &Expr, rank: usize, taps: &[usize], turn: usize) -> Expr {
        let mut term = element.clone();
        term.edit(&mut |node| match (node.op, node.args.as_slice()) {
            (Op::Axis(axis), _) if axis >= rank => node.op = Op::Const(((taps[axis - rank] - 1) * turn / 2) as i64),
            (Op::Mul, [a, b]) => {
                if let Some((a, b)) = a.as_constant().zip(b.as_constant()) {
                    *node = Expr::constant(node.ty, a * b);
                }
            }
            (Op::Add, [a, b]) if b.as_constant() == Some(0) => *node = a.clone(),
            _ => {}
        });
        term.by(Op::Mul, turn as i64 + 1)
    }

    fn reduction(&mut self, from: &Tensor) -> Option<Tensor> {
        let rank = from.shape.len();
        let mut order: Vec<usize> = (0..rank).collect();
        self.rng.shuffle(&mut order);
        let kept = rank - self.rng.pick(&[1, 1, 1, 2, 2, 3]).min(rank);
        order[..kept].sort_unstable();
        let domain: Vec<usize> = order.iter().map(|&axis| from.shape[axis]).collect();
        let mut indices = self.axes(rank);
        order.iter().enumerate().for_each(|(at, &axis)| indices[axis] = self.kernel.axis(at));
        let mut value = load(from, indices).cast(self.accumulator(from.ty));
        let op = self.rng.pick(&[
            Op::Add,
            Op::Add,
            Op::Add,
            Op::Max,
            Op::Max,
            Op::Min,
            Op::Min,
            Op::Mul,
            Op::BitXor,
            Op::BitOr,
            Op::BitAnd,
        ]);
        if self.rng.odds(1, 4) {
            let mask = self.kernel.axis(rank - 1).with(self.rng.pick(&[Op::Le, Op::Gt, Op::Ne]), self.kernel.axis(0));
            value = Expr::apply(
                self.rng.pick(&[Op::If, Op::Select]),
                vec![mask, value.clone(), Expr::constant(value.ty, value.ty.one())],
            );
        }
        let mut reduction = self.reducing(op, value.ty, domain[kept..].into());
        if matches!(op, Op::Min | Op::Max) && kept + 1 == rank && self.rng.bool() {
            reduction = Reduction { start: None, gives_position: true, ..reduction };
        }
        self.stage(domain[..kept].into(), value, Some(reduction))
    }

    /// A scan along `axis`, or a wavefront that also moves along a later axis.
    fn recurrence(&mut self, from: &Tensor, axis: usize) -> Option<Tensor> {
        let (rank, distance) = (from.shape.len(), self.rng.pick(&[1, 1, 1, 2, 3]));
        let (mut earlier, own) = (self.axes(rank), load(from, self.axes(rank)));
        let mut inside = self.kernel.axis(axis).by(Op::Ge, distance);
        earlier[axis] = self.kernel.axis(axis).by(Op::Sub, distance);
        if axis + 1 < rank && self.rng.bool() {
            let (later, shift) = (self.rng.usize(axis + 1..rank), self.rng.pick(&[Op::Add, Op::Sub]));
            earlier[later] = self.kernel.axis(later).by(shift, 1);
            inside = inside.with(Op::And, self.within(&earlier[later], from.shape[later]));
        }
        let earlier = Expr { op: Op::Load(self.kernel.next_id()), ty: from.ty, args: earlier };
        let next = earlier.with(self.rng.pick(&[Op::Add, Op::Add, Op::Max, Op::Sub]), own.clone());
        self.stage(from.shape.clone(), Expr::apply(Op::If, vec![inside, next, own]), None)
    }

    fn within(&self, index: &Expr, extent: usize) -> Expr {
        self.index(0).with(Op::Le, index.clone()).with(Op::And, index.clone().with(Op::Lt, self.size(extent)))
    }

    /// Along `axis`, by a table or by arithmetic.
    fn gather(&mut self, from: &Tensor, axis: usize) -> Option<Tensor> {
        let (mut shape, extent) = (from.shape.clone(), from.shape[axis]);
        shape[axis] = self.extent();
        let mut indices = self.axes(shape.len());
        let at = match self.rng.odds(1, 3) {
            true => load(
                &self.input_within(self.kernel.index, vec![shape[axis]], 0, extent as i64 - 1),
                vec![indices[axis].clone()],
            ),
            false => self.tempting(self.kernel.index, &shape, vec![indices[axis].clone(), self.kernel.axis(0)], 1),
        };
        let (least, most) = self.memory.span(&at, &shape).ok()?;
        indices[axis] = match most.checked_sub(least)? < extent as i64 {
            true if least >= 0 && most < extent as i64 => at,
            true => at.by(Op::Sub, least),
            false => self.confined(at, extent),
        };
        self.stage(shape, load(from, indices), None)
    }

    fn confined(&mut self, index: Expr, extent: usize) -> Expr {
        match self.rng.bool() {
            true => index.with(Op::FloorMod, self.size(extent)),
            false => index.by(Op::Max, 0).with(Op::Min, self.size(extent).by(Op::Sub, 1)),
        }
    }

    /// With a constant, with the edge, all round, or between the elements.
    fn pad(&mut self, from: &Tensor) -> Option<Tensor> {
        let (mut shape, mut indices) = (from.shape.clone(), self.axes(from.shape.len()));
        let (mode, mut conditions) = (self.rng.u8(..6), Vec::new());
        for axis in self.rng.usize(..shape.len())..shape.len() {
            let (before, extent) = (self.rng.usize(..3), shape[axis]);
            let shifted = indices[axis].clone().by(Op::Sub, before as i64);
            shape[axis] += before + self.rng.usize(..3);
            indices[axis] = match mode {
                0 => self.confined(shifted, extent),
                1 if conditions.is_empty() => {
                    shape[axis] = 2 * extent - 1;
                    conditions.push(indices[axis].clone().by(Op::FloorMod, 2).by(Op::Eq, 0));
                    indices[axis].clone().by(Op::FloorDiv, 2)
                }
                _ => {
                    conditions.push(self.within(&shifted, extent));
                    shifted
                }
            };
        }
        let fill = Expr::constant(from.ty, self.rng.pick(&[0, 0, 1, 3]) * from.ty.one());
        let value = match conditions.into_iter().reduce(|all, one| all.with(Op::And, one)) {
            Some(inside) => Expr::apply(Op::If, vec![inside, load(from, indices), fill]),
            None => load(from, indices),
        };
        self.stage(shape, value, None)
    }

    fn reshape(&mut self, from: &Tensor) -> Option<Tensor> {
        let (mut left, mut shape) = (from.shape.iter().product::<usize>(), Vec::new());
        for _ in 0..self.rng.usize(..3) {
            let divisors: Vec<usize> = (1..=left.min(24)).filter(|divisor| left % divisor == 0).collect();
            shape.push(self.rng.pick(&divisors));
            left /= shape.last()?;
        }
        shape.insert(0, left);
        let axes = self.axes(shape.len()).into_iter().zip(&shape).skip(1);
        let flat = axes.fold(self.kernel.axis(0), |flat, (axis, &extent)| {
            flat.with(Op::Mul, self.size(extent)).with(Op::Add, axis)
        });
        let (quotient, remainder) =
            self.rng.pick(&[(Op::FloorDiv, Op::FloorMod), (Op::FloorDiv, Op::FloorMod), (Op::TruncDiv, Op::TruncMod)]);
        let (mut rest, mut indices) = (flat, Vec::new());
        for &extent in from.shape[1..].iter().rev() {
            indices.insert(0, rest.clone().with(remainder, self.size(extent)));
            rest = rest.with(quotient, self.size(extent));
        }
        indices.insert(0, rest);
        self.stage(shape, load(from, indices), None)
    }

    /// Transposes, reverses, slices, repeats or concatenates.
    fn rearrange(&mut self, from: &Tensor, axis: usize) -> Option<Tensor> {
        let (mut shape, mut indices) = (from.shape.clone(), self.axes(from.shape.len()));
        let (extent, at, step) = (shape[axis], self.kernel.axis(axis), self.rng.usize(1..=3));
        match self.rng.u8(..5) {
            0 => {
                shape.rotate_left(1);
                indices.rotate_right(1);
            }
            1 => indices[axis] = self.size(extent).by(Op::Sub, 1).with(Op::Sub, at),
            2 => {
                let start = self.rng.usize(..extent.min(3));
                shape[axis] = (extent - start).div_ceil(step);
                indices[axis] = at.by(Op::Mul, step as i64).by(Op::Add, start as i64);
            }
            3 => {
                shape[axis] *= step;
                indices[axis] = at.by(Op::FloorDiv, step as i64);
            }
            _ => {
                shape[axis] = step;
                let front = load(&self.input(from.ty, shape.clone()), indices.clone());
                shape[axis] += extent;
                indices[axis] = at.clone().by(Op::Sub, step as i64);
                let value = Expr::apply(Op::If, vec![at.by(Op::Lt, step as i64), front, load(from, indices)]);
                return self.stage(shape, value, None);
            }
        }
        self.stage(shape, load(from, indices), None)
    }
}
