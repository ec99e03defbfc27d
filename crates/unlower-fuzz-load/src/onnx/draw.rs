//! Random shapes, axes and elements, with the edges far more likely than by chance.

use unlower_fuzz_core::{Array, Draw, Rng};
use unlower_fuzz_graph::data::between;

pub(super) fn extent(rng: &mut Rng) -> usize {
    rng.pick(&[1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6])
}

pub(super) fn extents(rng: &mut Rng, rank: usize) -> Vec<usize> {
    (0..rank).map(|_| extent(rng)).collect()
}

/// A shape of at most that rank.
pub(super) fn shape(rng: &mut Rng, most_rank: usize) -> Vec<usize> {
    let rank = rng.usize(..=most_rank);
    extents(rng, rank)
}

/// A shape that broadcasts to `shape`.
pub(super) fn within(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    let dropped = if rng.bool() { 0 } else { rng.usize(..=shape.len()) };
    shape[dropped..].iter().map(|&extent| if rng.one_in(3) { 1 } else { extent }).collect()
}

/// A shape with which `shape` broadcasts, in either direction or in both.
pub(super) fn compatible(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    // Each way to differ comes by itself too, since front ends have a short cut for each.
    let [is_longer, is_smaller, is_growing] =
        rng.pick(&[1, 1, 2, 2, 4, 0, 3, 5, 6, 7].map(|ways| [1, 2, 4].map(|way| ways & way != 0)));
    let mut other = if is_smaller { within(rng, shape) } else { shape.to_vec() };
    if is_longer {
        other.splice(0..0, vec![1; shape.len() - other.len() + rng.usize(1..=2)]);
    }
    let own = shape.iter().rev().chain(std::iter::repeat(&1));
    for (other, _) in other.iter_mut().rev().zip(own).filter(|(_, own)| is_growing && **own == 1) {
        *other = extent(rng);
    }
    other
}

/// A position among `count`, counted from either end.
pub(super) fn either_end(rng: &mut Rng, position: usize, count: usize) -> i64 {
    position as i64 - if rng.one_in(3) { count as i64 } else { 0 }
}

/// So many different positions below `among`, in order or not.
pub(super) fn positions(rng: &mut Rng, count: usize, among: usize) -> Vec<usize> {
    let mut all = rng.permutation(among);
    all.truncate(count);
    if rng.bool() {
        all.sort_unstable();
    }
    all
}

/// Some axes, at least one if there is any.
pub(super) fn some_axes(rng: &mut Rng, rank: usize) -> Vec<usize> {
    let count = rng.usize(rank.min(1)..=rank);
    positions(rng, count, rank)
}

pub(super) fn from_either_end(rng: &mut Rng, positions: &[usize], count: usize) -> Vec<i64> {
    positions.iter().map(|&position| either_end(rng, position, count)).collect()
}

/// Elements in the range of `model`'s, which are known to suit the operator.
pub(super) fn like(rng: &mut Rng, model: &Array, shape: &[usize]) -> Array {
    let finite = || model.numbers().filter(|number| number.abs() < 1e9);
    let (low, high) = match (finite().reduce(f64::min), finite().reduce(f64::max)) {
        (Some(low), Some(high)) if low < high => (low, high),
        (Some(only), _) if only != 0.0 => (only.min(only / 2.0), only.max(only / 2.0)),
        _ => (0.0, 2.0),
    };
    between(rng, model.dtype(), shape, low, high)
}
