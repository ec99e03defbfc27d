//! `gather` and `scatter`, and indices.

use unlower_fuzz_core::{Array, Draw, Dtype, signed};
use unlower_fuzz_graph::Node;

use super::{Call, Maker};
use crate::dialect::indexing::Indexing;
use crate::dialect::ops::op;
use crate::dialect::region::Region;
use crate::dialect::types::{DTYPES, Type, is_integer};

impl Maker<'_> {
    pub(super) fn index_dtype(&mut self) -> Dtype {
        let any = self.rng.choice(DTYPES.into_iter().filter(|&dtype| is_integer(dtype)).collect::<Vec<_>>());
        any.filter(|_| self.rng.one_in(3)).unwrap_or(Dtype::I32)
    }

    /// Up to `last`; if it may be wild, perhaps outside.
    pub(super) fn index(&mut self, dtype: Dtype, last: usize, is_wild: bool) -> i128 {
        let ((least, greatest), last) = (dtype.integer_range(), last as i128);
        let wild = self
            .rng
            .choice([-1, -3, last + 1, last + 4, -100, 100, least, greatest])
            .filter(|_| is_wild && self.rng.bool());
        wild.unwrap_or_else(|| self.rng.i128(0..=last)).clamp(least, greatest)
    }

    /// Half of the time they are what `take` and `at[…]` give, which compilers treat specially.
    fn numbers(&mut self, x: &Type, is_plain: bool) -> (Indexing, Vec<usize>, Vec<usize>) {
        let (mut numbers, mut sizes, rank) = (Indexing::default(), x.shape.clone(), x.rank());
        let mut batch: Vec<usize> =
            (0..self.rng.usize(usize::from(is_plain)..=2)).map(|_| self.extent().min(6)).collect();
        numbers.indexed = match is_plain {
            true if self.rng.bool() => (0..self.rng.usize(1..=2).min(rank)).collect(),
            _ => self.some_axes(rank),
        };
        for (axis, size) in sizes.iter_mut().enumerate().filter(|(_, size)| **size > 0) {
            let is_indexed = numbers.indexed.contains(&axis);
            if !is_indexed && !is_plain && self.rng.one_in(3) {
                let place = self.rng.usize(..=batch.len());
                numbers.index_batching.iter_mut().for_each(|other| *other += usize::from(*other >= place));
                batch.insert(place, std::mem::replace(size, 1));
                numbers.batching.push(axis);
                numbers.index_batching.push(place);
            } else if if is_indexed { is_plain || self.rng.bool() } else { !is_plain && self.rng.one_in(8) } {
                numbers.dropped.push(axis);
                *size = 1;
            } else if is_indexed || !is_plain && self.rng.one_in(3) {
                *size = self.rng.usize(1..=*size);
            }
        }
        let kept = rank - numbers.dropped.len() - numbers.batching.len();
        (numbers.vector_axis, numbers.window) = (batch.len(), (batch.len()..batch.len() + kept).collect());
        if !is_plain {
            self.rng.shuffle(&mut numbers.indexed);
            numbers.window = self.rng.permutation(batch.len() + kept).split_off(batch.len());
            numbers.window.sort_unstable();
            numbers.vector_axis = self.rng.usize(..=batch.len()).max(if self.rng.bool() { batch.len() } else { 0 });
        }
        if numbers.indexed.len() != 1 || numbers.vector_axis < batch.len() || self.rng.bool() {
            batch.insert(numbers.vector_axis, numbers.indexed.len());
            numbers.index_batching.iter_mut().for_each(|axis| *axis += usize::from(*axis >= numbers.vector_axis));
        }
        (numbers, sizes, batch)
    }

    pub(super) fn indexing(&mut self, call: &Call<'_>) -> Option<Node> {
        let (x, ty) = self.first(call)?;
        let is_plain = call.has("plain") || self.rng.bool();
        let (numbers, sizes, shape) = self.numbers(&ty, is_plain);
        let (dtype, is_wild, is_counting) = (self.index_dtype(), self.rng.one_in(5), self.rng.one_in(3));
        let (stride, parts) = (numbers.vector_stride(&shape), numbers.indexed.len());
        let array = Array::from_integers(dtype, &shape, |at| {
            let axis = numbers.indexed[at / stride % parts];
            let (last, counted) =
                (ty.shape[axis] - sizes[axis], (at / stride / parts * stride + at % stride) * sizes[axis]);
            if is_counting { counted.min(last) as i128 } else { self.index(dtype, last, is_wild) }
        });
        let indices = match call.operands.get(1).filter(|sketch| sketch.head != "_") {
            Some(_) => self.fitting(call, 1, Type::of(&array))?,
            None => self.input_or_constant(array),
        };
        let node = if call.name == "gather" {
            op(call.name, [x, indices]).with("slice_sizes", signed(&sizes))
        } else {
            let updates = self.fitting(call, 2, ty.with_shape(numbers.shape(&ty, &self.ty(indices), &sizes)?))?;
            let choices = if ty.dtype == Dtype::Bool {
                "set|or|and"
            } else {
                "set|set|add|add|multiply|maximum|minimum|subtract"
            };
            let name = call.hint_among("set add").or(self.alternative(choices))?;
            let body = if name == "set" { self.scalar_region("p1", &[ty.dtype; 2])? } else { Region::binary(name) };
            Region::attach(&[body], op(call.name, [x, indices, updates]), &[])
        };
        // Each promise is made only if it is kept.
        let mut node = numbers.onto(node);
        for promise in &["indices_are_sorted", "unique_indices"][..if call.name == "gather" { 1 } else { 2 }] {
            let promising = node.clone().with(promise, true);
            if self.rng.bool() && self.graph.dialect.apply(self.graph, &promising).is_ok() {
                node = promising;
            }
        }
        Some(node)
    }
}
