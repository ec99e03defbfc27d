//! Shapes, inputs and constants.

use unlower_fuzz_core::{Array, Draw, Dtype, signed};
use unlower_fuzz_graph::{Origin, ValueId, data};

use super::{Maker, Want};
use crate::dialect::ops::{ANY, op};
use crate::dialect::types::Type;

const MOST_LEAF_ELEMENTS: usize = 2048;
/// Around the widths of vectors, and the sizes at which reductions are split.
const LONG_EXTENTS: [usize; 12] = [7, 8, 9, 12, 15, 16, 17, 31, 32, 33, 64, 70];
/// Rewrites look for these.
const NOTABLE_NUMBERS: [f64; 10] = [0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 4.0, 3.0, -4.0, 8.0];

impl Maker<'_> {
    pub(super) fn extent(&mut self) -> usize {
        match self.rng.usize(..24) {
            0 if self.is_edgy => 0,
            0..=2 => 1,
            3..=5 => LONG_EXTENTS[self.rng.usize(..LONG_EXTENTS.len())],
            _ => self.rng.usize(2..=6),
        }
    }

    /// Equal extents let a wrong choice of axes go unnoticed until it gives wrong values.
    pub(super) fn shape(&mut self, rank: usize) -> Vec<usize> {
        let (common, is_cubic, mut room) = (self.rng.usize(2..=4), self.rng.one_in(4), MOST_LEAF_ELEMENTS);
        let mut extent = |_| {
            let size = if is_cubic { common } else { self.extent() }.min(room);
            room /= size.max(1);
            size
        };
        let mut shape: Vec<usize> = (0..rank).map(&mut extent).collect();
        self.rng.shuffle(&mut shape);
        shape
    }

    /// Stands for a region's parameter while the region is drawn.
    pub(super) fn stand_in(&mut self, ty: &Type) -> ValueId {
        self.graph.input(Array::from_numbers(ty.dtype, &ty.shape, |_| 1.0))
    }

    pub(super) fn input_or_constant(&mut self, array: Array) -> ValueId {
        let origin = if self.rng.bool() { Origin::Input } else { Origin::Constant };
        self.graph.value(origin, array)
    }

    fn elements(&mut self, Want { ty: Type { dtype, shape }, range, .. }: &Want) -> Array {
        let is_free = *range == ANY;
        match self.rng.usize(..8) {
            0..=4 if self.is_edgy && is_free => data::edges(self.rng, *dtype, shape),
            // Exact numbers bring ties, and elements that are equal to a threshold.
            0 if is_free => data::between(self.rng, Dtype::I32, shape, -3.0, 3.0).cast(*dtype),
            _ if is_free => data::random(self.rng, *dtype, shape),
            _ => data::between(self.rng, *dtype, shape, range.0, range.1),
        }
    }

    /// The first letter of `name` says what it is, unless the name is in use.
    pub(super) fn leaf(&mut self, name: &str, want: &Want) -> Option<ValueId> {
        if let Ok(number) = name.parse::<f64>() {
            return self.literal(number, want);
        }
        let fits = |value: &ValueId| Type::of(self.graph.array(*value)) == want.ty;
        let known =
            self.names.get(name).copied().filter(|value| fits(value) || !name.starts_with(['c', 'd', 'k', 'l', 's']));
        let others: Vec<ValueId> = self.pool.iter().copied().filter(fits).collect();
        if known.is_some() && !(self.pool.is_empty() && self.slips()) {
            return known;
        }
        let letter = match name == "_" || self.slips() {
            true if want.range == ANY && !others.is_empty() && self.rng.bool() => return self.rng.choice(others),
            true => self.rng.choice(['x', 'x', 'x', 'c', 'c', 'k', 's'])?,
            false => name.chars().next()?,
        };
        let value = match letter {
            'c' | 'd' => self.stated(want, Origin::Constant),
            'k' | 'l' => {
                let notable = NOTABLE_NUMBERS
                    .iter()
                    .filter(|number| want.range == ANY || (want.range.0..=want.range.1).contains(number));
                let notable = self.rng.choice(notable.collect::<Vec<_>>()).filter(|_| !self.rng.one_in(3));
                let drawn = self.elements(&want.with_shape([]));
                self.splat(notable.map_or(drawn, |&number| scalar(want.ty.dtype, number)), &want.ty)?
            }
            's' => {
                let scalar = self.stated(&want.with_shape([]), Origin::Input);
                self.spread(scalar, &want.ty)?
            }
            _ => self.stated(want, Origin::Input),
        };
        if name != "_" {
            self.names.entry(name.into()).or_insert(value);
        }
        Some(value)
    }

    fn stated(&mut self, want: &Want, origin: Origin) -> ValueId {
        let array = self.elements(want);
        self.graph.value(origin, array)
    }

    /// A near miss is another number, or the same in all elements but one.
    fn literal(&mut self, number: f64, want: &Want) -> Option<ValueId> {
        let Type { dtype, shape } = &want.ty;
        if !self.slips() {
            return self.splat(scalar(*dtype, number), &want.ty);
        }
        if self.rng.bool() {
            let near = self.rng.choice([number + 1.0, number - 1.0, -number, 1.01 * number])?;
            return self.splat(scalar(*dtype, near), &want.ty);
        }
        let last = want.ty.count().saturating_sub(1);
        Some(self.graph.constant(Array::from_numbers(*dtype, shape, |index| number + f64::from(index == last))))
    }

    /// In either form that front ends write.
    fn splat(&mut self, element: Array, ty: &Type) -> Option<ValueId> {
        if self.rng.bool() {
            return Some(self.graph.constant(element.resized(&ty.shape)));
        }
        let scalar = self.graph.constant(element);
        self.spread(scalar, ty)
    }

    fn spread(&mut self, scalar: ValueId, ty: &Type) -> Option<ValueId> {
        let node =
            op("broadcast_in_dim", [scalar]).with("broadcast_dimensions", signed(&[])).with("shape", signed(&ty.shape));
        if ty.rank() == 0 { Some(scalar) } else { self.push(node)?.pop() }
    }
}

/// A scalar. A negative number wraps in an unsigned type, so that -1 has all bits set.
fn scalar(dtype: Dtype, number: f64) -> Array {
    match number < 0.0 && number.is_finite() && !dtype.is_float() {
        true => Array::from_integers(dtype, &[], |_| number as i128),
        false => Array::scalar(dtype, number),
    }
}
