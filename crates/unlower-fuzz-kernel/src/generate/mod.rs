//! Makes kernels. Every piece is run as it is made, so a kernel is valid for its inputs.

mod arithmetic;
mod seeds;

use fastrand::Rng;
use unlower_fuzz_core::Draw;

use crate::expr::{Expr, Op, Ty};
use crate::interpret::Memory;
use crate::kernel::{Definition, Form, Habit, Kernel, Reduction, Tensor};

const TRIES: usize = 6;
const EXTENTS: [usize; 20] = [1, 2, 3, 3, 4, 4, 4, 5, 6, 6, 7, 8, 8, 8, 9, 10, 12, 13, 16, 17];

/// What a kernel is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    /// Independent outputs, each an expression that tempts a simplifier.
    Arithmetic,
    /// Producers and consumers, for a schedule to rearrange.
    Pipeline,
}

struct Builder<'a> {
    rng: &'a mut Rng,
    kernel: Kernel,
    memory: Memory,
}

/// A kernel with no steps yet. `None` if nothing valid came.
pub(crate) fn kernel(form: Form, aim: Aim, rng: &mut Rng) -> Option<Kernel> {
    let habits: &[Habit] = match form {
        Form::Blocks | Form::Gpu => &[],
        Form::Statements => &[Habit::OffsetLoops, Habit::VectorLoops, Habit::UnrolledLoops],
        Form::Linalg => &[Habit::OverflowFlags],
        Form::Affine => &[Habit::CarriedValues, Habit::OffsetLoops, Habit::StridedLoops, Habit::OverflowFlags],
        Form::Scf => {
            &[Habit::CarriedValues, Habit::OffsetLoops, Habit::StridedLoops, Habit::OverflowFlags, Habit::ParallelLoops]
        }
    };
    let habits = habits.iter().copied().filter(|_| rng.odds(1, 4)).collect();
    let index = if form != Form::Gpu && rng.odds(1, 3) { Ty::I64 } else { Ty::I32 };
    let symbolic = (form != Form::Gpu && rng.odds(1, 5)).then(|| rng.usize(5..14));
    let kernel = Kernel { form, habits, index, symbolic, tensors: Vec::new(), steps: Vec::new() };
    let mut builder = Builder { rng, kernel, memory: Memory::new(symbolic) };
    match aim {
        Aim::Arithmetic => builder.expressions(),
        Aim::Pipeline => builder.pipeline(),
    }
    let Builder { mut kernel, rng, .. } = builder;
    for at in 0..kernel.tensors.len() {
        let tensor = &kernel.tensors[at];
        let is_last = kernel.consumers(tensor.id).next().is_none();
        kernel.tensors[at].is_output = tensor.value().is_some() && (is_last || rng.odds(1, 10));
    }
    kernel.prune();
    (!kernel.tensors.is_empty()).then_some(kernel)
}

impl Builder<'_> {
    fn expressions(&mut self) {
        for _ in 0..self.rng.usize(4..=8) {
            let shape = match self.rng.u8(..4) {
                0 => vec![self.rng.pick(&[16, 24, 32, 37, 48, 64])],
                1 => self.shape(3, 200),
                _ => vec![self.extent().max(3), self.extent().max(4)],
            };
            let ty = if self.rng.bool() { self.kernel.index } else { self.ty() };
            let value = self.tempting(ty, &shape, Vec::new(), 2);
            self.stage(shape, value, None);
        }
    }

    fn pipeline(&mut self) {
        let (rank, ty) = (self.rng.pick(&[1, 2, 2, 2, 3, 3, 4]), self.ty());
        let shape = self.shape(rank, 400);
        let mut last = self.input(ty, shape);
        for _ in 0..self.rng.pick(&[1, 2, 2, 3, 3, 4, 5]) {
            let from = if self.rng.odds(1, 6) { self.rng.pick(&self.kernel.tensors) } else { last.clone() };
            last = (0..TRIES).find_map(|_| self.seed(&from)).unwrap_or(last);
        }
    }

    fn ty(&mut self) -> Ty {
        self.rng.pick(self.kernel.form.types())
    }

    fn extent(&mut self) -> usize {
        self.kernel.symbolic.filter(|_| self.rng.odds(1, 3)).unwrap_or_else(|| self.rng.pick(&EXTENTS))
    }

    fn shape(&mut self, rank: usize, most: usize) -> Vec<usize> {
        loop {
            let long = if rank == 1 && self.rng.bool() { 4 } else { 1 };
            let shape: Vec<usize> = (0..rank).map(|_| self.extent() * long).collect();
            if shape.iter().product::<usize>() <= most {
                return shape;
            }
        }
    }

    fn axes(&self, count: usize) -> Vec<Expr> {
        (0..count).map(|axis| self.kernel.axis(axis)).collect()
    }

    fn index(&self, number: i64) -> Expr {
        Expr::constant(self.kernel.index, number)
    }

    /// An extent as the program sees it.
    fn size(&self, extent: usize) -> Expr {
        Expr::leaf(
            if self.kernel.is_symbolic(extent) { Op::Symbol } else { Op::Const(extent as i64) },
            self.kernel.index,
        )
    }

    /// Its values are small, so that sums and products of them fit.
    fn input(&mut self, ty: Ty, shape: Vec<usize>) -> Tensor {
        let most = if ty.width() == 8 || ty == Ty::F16 { 3 } else { 9 };
        self.input_within(ty, shape, -most, most)
    }

    fn input_within(&mut self, ty: Ty, shape: Vec<usize>, least: i64, most: i64) -> Tensor {
        let grain = if ty.is_float() && self.rng.odds(1, 3) { ty.one() / 2 } else { ty.one() };
        let range = (least * ty.one()).max(ty.range().0) / grain..=(most * ty.one()).min(ty.range().1) / grain;
        let values = (0..shape.iter().product()).map(|_: usize| self.rng.i64(range.clone()) * grain).collect();
        let input = Tensor::input(self.kernel.next_id(), ty, shape, values);
        // If it is too large, so is every stage that reads it, and that is refused.
        self.add(input.clone());
        input
    }

    fn stage(&mut self, shape: Vec<usize>, value: Expr, reduction: Option<Reduction>) -> Option<Tensor> {
        let ty = if reduction.as_ref().is_some_and(|how| how.gives_position) { self.kernel.index } else { value.ty };
        let definition = Definition::Stage(value, reduction);
        self.add(Tensor { id: self.kernel.next_id(), ty, shape, definition, is_output: false })
    }

    fn add(&mut self, tensor: Tensor) -> Option<Tensor> {
        let is_valid = self.memory.define(&tensor).is_ok();
        if is_valid || tensor.value().is_none() {
            self.kernel.tensors.push(tensor.clone());
        }
        is_valid.then_some(tensor)
    }
}

fn load(tensor: &Tensor, indices: Vec<Expr>) -> Expr {
    Expr { op: Op::Load(tensor.id), ty: tensor.ty, args: indices }
}
