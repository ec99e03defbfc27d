//! The primitives that combine many elements of one tensor.

use std::cmp::Ordering;
use std::rc::Rc;

use super::ANYTHING;
use super::elementwise::Combiner;
use super::movement::{offsets, unpadded};
use super::rounding::{Format, Real, Sum};
use crate::tensor::Element;
use crate::{Axes, Binary, Dtype, Result, Tensor, Ty, Window, row_major_strides};

/// A reduction under way. Its bound holds for any order of the elements.
#[derive(Clone, Copy)]
enum Total {
    Sum(Sum, Format),
    Other(Element, Combiner),
}

impl Total {
    fn new(op: Binary, dtype: Dtype) -> Result<Self> {
        Ok(match (op, dtype) {
            (Binary::Add, Dtype::Float(kind)) => Self::Sum(Sum::EMPTY, Format::of(kind)),
            _ => Self::Other((op.identity(dtype), 0.0), Combiner::new(op, dtype)?),
        })
    }

    #[inline]
    fn add(&mut self, element: Element) {
        match self {
            Self::Sum(sum, _) => sum.add(Real::of(element)),
            Self::Other(total, combiner) => *total = combiner.apply(*total, element),
        }
    }

    fn element(&self) -> Element {
        match self {
            Self::Sum(sum, format) => sum.settle(format).element(),
            Self::Other(total, _) => *total,
        }
    }

    fn of(mut self, elements: impl Iterator<Item = Element>) -> Element {
        elements.for_each(|element| self.add(element));
        self.element()
    }
}

/// The sizes and strides of the axes that `wanted` accepts.
fn part(shape: &[usize], wanted: impl Fn(usize) -> bool) -> (Vec<usize>, Vec<i64>) {
    shape
        .iter()
        .copied()
        .zip(row_major_strides(shape))
        .enumerate()
        .filter(|(axis, _)| wanted(*axis))
        .map(|(_, pair)| pair)
        .unzip()
}

pub(super) fn reduce(x: &Tensor, op: Binary, axes: Axes, ty: &Rc<Ty>) -> Result<Tensor> {
    let (kept, reduced) =
        (part(&x.ty.shape, |axis| !axes.contains(axis)), part(&x.ty.shape, |axis| axes.contains(axis)));
    let (empty, mut starts) = (Total::new(op, ty.dtype)?, offsets(&kept.0, 0, &kept.1));
    let mut next =
        || Some(empty.of(offsets(&reduced.0, starts.next()? as i64, &reduced.1).map(|offset| x.element(offset))));
    Ok(Tensor::build(ty, |_| next().unwrap_or(ANYTHING)))
}

/// For the output position `index` of `positions`: the offset in `shape` of each tap, or `None` on padding.
pub(super) fn taps(
    shape: &[usize],
    positions: &[usize],
    windows: &[Window],
    mut index: usize,
    taps: &mut Vec<Option<usize>>,
) {
    let mut stride = 1;
    taps.clear();
    taps.push(Some(0));
    for ((window, &size), &count) in windows.iter().zip(shape).zip(positions).rev() {
        let (start, inner) = (index % count * window.stride, taps.len());
        taps.resize(inner * window.size, None);
        // Backwards, since the first tap's entries are the source of all.
        for tap in (0..window.size).rev() {
            let place = unpadded(&window.padding, size, start + tap * window.dilation);
            (0..inner).for_each(|at| {
                taps[tap * inner + at] = taps[at].zip(place).map(|(offset, place)| offset + place * stride)
            });
        }
        (index, stride) = (index / count, stride * size);
    }
}

pub(super) fn reduce_windows(x: &Tensor, op: Binary, windows: &[Window], ty: &Rc<Ty>) -> Result<Tensor> {
    check_taps(windows)?;
    let (empty, mut offsets) = (Total::new(op, ty.dtype)?, Vec::new());
    Ok(Tensor::build(ty, |index| {
        taps(&x.ty.shape, &ty.shape, windows, index, &mut offsets);
        empty.of(offsets.iter().flatten().map(|&offset| x.element(offset)))
    }))
}

pub(super) fn check_taps(windows: &[Window]) -> Result<()> {
    let taps = windows.iter().fold(1usize, |taps, window| taps.saturating_mul(window.size));
    if taps <= 1 << 24 { Ok(()) } else { Err(crate::Error::Limit("the elements of an evaluated window (2^24)")) }
}

/// The offsets of each run of elements along `axis`.
fn lanes(shape: &[usize], axis: usize) -> impl Iterator<Item = Vec<usize>> {
    let (length, stride) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
    let count = shape[..axis].iter().product::<usize>() * stride;
    (0..count)
        .map(move |lane| (0..length).map(|place| (lane / stride * length + place) * stride + lane % stride).collect())
}

pub(super) fn cumulative(x: &Tensor, op: Binary, axis: usize) -> Result<Tensor> {
    let (empty, mut result) = (Total::new(op, x.ty.dtype)?, x.clone());
    for lane in lanes(&x.ty.shape, axis) {
        let mut total = empty;
        for offset in lane {
            total.add(x.element(offset));
            result.set(offset, total.element());
        }
    }
    Ok(result)
}

fn order(x: &Tensor, a: usize, b: usize) -> Ordering {
    let (first, second) = (x.number(a), x.number(b));
    first
        .partial_cmp(&second)
        .unwrap_or_else(|| first.is_nan().cmp(&second.is_nan()))
        .then(x.integer(a).cmp(&x.integer(b)))
}

fn may_swap(x: &Tensor, a: usize, b: usize) -> bool {
    let slack = x.bound(a) + x.bound(b);
    a != b && (slack == f64::INFINITY || slack > 0.0 && (x.number(a) - x.number(b)).abs() <= slack)
}

pub(super) fn arg_reduce(x: &Tensor, op: Binary, axis: usize, ty: &Rc<Ty>) -> Tensor {
    let mut lanes = lanes(&x.ty.shape, axis);
    let mut next = || {
        let lane = lanes.next()?;
        let better = |&a: &usize, &b: &usize| {
            if op == Binary::Max { order(x, lane[b], lane[a]) } else { order(x, lane[a], lane[b]) }
        };
        let best =
            lane.iter().position(|&offset| x.number(offset).is_nan()).or_else(|| (0..lane.len()).min_by(better))?;
        let is_open = lane.iter().any(|&other| may_swap(x, lane[best], other));
        Some((best as u64, if is_open { f64::INFINITY } else { 0.0 }))
    };
    Tensor::build(ty, |_| next().unwrap_or(ANYTHING))
}

pub(super) fn arg_sort(x: &Tensor, axis: usize, is_descending: bool, ty: &Rc<Ty>) -> Tensor {
    let mut result = Tensor::build(ty, |_| (0, 0.0));
    for lane in lanes(&x.ty.shape, axis) {
        let mut sorted: Vec<usize> = (0..lane.len()).collect();
        sorted.sort_by(|&a, &b| if is_descending { order(x, lane[b], lane[a]) } else { order(x, lane[a], lane[b]) });
        // An element with a wide bound may pass more than its neighbours.
        let widest = lane.iter().map(|&offset| x.bound(offset)).fold(0.0, f64::max);
        for (rank, &place) in sorted.iter().enumerate() {
            let mut neighbours = [rank.wrapping_sub(1), rank + 1].into_iter().filter_map(|rank| sorted.get(rank));
            let is_near = |&other: &usize| {
                widest == f64::INFINITY || (x.number(lane[place]) - x.number(lane[other])).abs() <= 2.0 * widest
            };
            result.set(
                lane[rank],
                (place as u64, if widest > 0.0 && neighbours.any(is_near) { f64::INFINITY } else { 0.0 }),
            );
        }
    }
    result
}
