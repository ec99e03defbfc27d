//! The primitives that move elements.

use std::rc::Rc;

use super::ANYTHING;
use super::elementwise::Combiner;
use super::rounding::{Format, Real, Sum};
use crate::tensor::Element;
use crate::{Binary, Dtype, Padding, Result, Shape, Tensor, Ty, Window, row_major_strides};

/// `offset + Σ index · strides` for each index of `shape`, in row-major order.
pub(super) fn offsets<'a>(shape: &'a [usize], mut offset: i64, strides: &'a [i64]) -> impl Iterator<Item = usize> + 'a {
    let mut index = Shape::from_elem(0, shape.len());
    (0..shape.iter().product()).map(move |_: usize| {
        let current = offset;
        for axis in (0..shape.len()).rev() {
            index[axis] += 1;
            if index[axis] < shape[axis] {
                offset += strides[axis];
                break;
            }
            offset -= strides[axis] * (shape[axis] as i64 - 1);
            index[axis] = 0;
        }
        current as usize
    })
}

pub(super) fn view(x: &Tensor, offset: i64, strides: &[i64], ty: &Rc<Ty>) -> Tensor {
    let mut offsets = offsets(&ty.shape, offset, strides);
    Tensor::build(ty, |_| offsets.next().map_or(ANYTHING, |offset| x.element(offset)))
}

/// The sizes and strides that show each window of a padded tensor: its positions, then its taps.
pub(crate) fn sliding(padded: &[usize], positions: &[usize], windows: &[Window]) -> (Vec<usize>, Vec<i64>) {
    let axes = || windows.iter().zip(row_major_strides(padded));
    let outer =
        axes().zip(positions).map(|((window, stride), &count)| (count, stride.saturating_mul(window.stride as i64)));
    outer.chain(axes().map(|(window, stride)| (window.size, stride.saturating_mul(window.dilation as i64)))).unzip()
}

/// The index of the element that stands at `place` of a padded axis of `size`, unless that is padding.
#[inline]
pub(super) fn unpadded(padding: &Padding, size: usize, place: usize) -> Option<usize> {
    let place = usize::try_from((place as i64).checked_sub(padding.low)?).ok()?;
    let index = if padding.interior == 0 {
        place
    } else {
        place.is_multiple_of(padding.interior + 1).then(|| place / (padding.interior + 1))?
    };
    (index < size).then_some(index)
}

pub(super) fn pad(x: &Tensor, filler: Element, paddings: &[Padding], ty: &Rc<Ty>) -> Tensor {
    let strides = row_major_strides(&x.ty.shape);
    let source = |mut index: usize| {
        (0..paddings.len()).rev().try_fold(0, |offset, axis| {
            let place = index % ty.shape[axis];
            index /= ty.shape[axis];
            Some(offset + unpadded(&paddings[axis], x.ty.shape[axis], place)? * strides[axis] as usize)
        })
    };
    Tensor::build(ty, |index| source(index).map_or(filler, |offset| x.element(offset)))
}

pub(super) fn concat(parts: &[&Tensor], axis: usize, ty: &Rc<Ty>) -> Tensor {
    let rows: usize = ty.shape[..axis].iter().product();
    let parts: Vec<_> =
        parts.iter().map(|part| (part, part.words.len() / rows)).filter(|(_, length)| *length > 0).collect();
    let mut elements = (0..rows).flat_map(|row| {
        parts
            .iter()
            .flat_map(move |&(part, length)| (row * length..(row + 1) * length).map(|index| part.element(index)))
    });
    Tensor::build(ty, |_| elements.next().unwrap_or(ANYTHING))
}

/// Where a slice of `sizes` starts, if that is certain.
fn clamped_offset(whole: &[usize], sizes: &[usize], starts: &[&Tensor]) -> Option<i64> {
    let start = |axis: usize| {
        Some(
            starts[axis]
                .integer(0)
                .filter(|_| starts[axis].bound(0) == 0.0)?
                .clamp(0, (whole[axis] - sizes[axis]) as i128) as i64,
        )
    };
    row_major_strides(whole).into_iter().enumerate().map(|(axis, stride)| Some(start(axis)? * stride)).sum()
}

pub(super) fn dynamic_slice(x: &Tensor, starts: &[&Tensor], ty: &Rc<Ty>) -> Tensor {
    match clamped_offset(&x.ty.shape, &ty.shape, starts) {
        Some(offset) => view(x, offset, &row_major_strides(&x.ty.shape), ty),
        None => Tensor::build(ty, |_| ANYTHING),
    }
}

pub(crate) fn update(x: &mut Tensor, new: &Tensor, starts: &[&Tensor]) {
    let strides = row_major_strides(&x.ty.shape);
    match clamped_offset(&x.ty.shape, &new.ty.shape, starts) {
        Some(offset) => offsets(&new.ty.shape, offset, &strides)
            .enumerate()
            .for_each(|(index, place)| x.set(place, new.element(index))),
        None => *x = Tensor::build(&x.ty, |_| ANYTHING),
    }
}

/// Which row of `shape` the indices at `index` name, if it is in range, and whether that is certain.
fn row(shape: &[usize], indices: &[&Tensor], index: usize) -> (Option<usize>, bool) {
    let row = indices.iter().zip(shape).try_fold(0, |row, (indices, &size)| {
        Some(row * size + usize::try_from(indices.integer(index)?).ok().filter(|&place| place < size)?)
    });
    (row, indices.iter().all(|indices| indices.bound(index) == 0.0))
}

pub(super) fn gather(x: &Tensor, indices: &[&Tensor], ty: &Rc<Ty>) -> Tensor {
    let (length, mut current) = (x.ty.shape[indices.len()..].iter().product::<usize>(), (None, true));
    Tensor::build(ty, |index| {
        if index % length == 0 {
            current = row(&x.ty.shape, indices, index / length);
        }
        let (word, bound) = current.0.map_or(ANYTHING, |row| x.element(row * length + index % length));
        (word, if current.1 { bound } else { f64::INFINITY })
    })
}

pub(super) fn scatter(x: &Tensor, updates: &Tensor, indices: &[&Tensor], combine: Option<Binary>) -> Result<Tensor> {
    let combiner = combine.map(|op| Combiner::new(op, x.ty.dtype)).transpose()?;
    let (length, mut result) = (x.ty.shape[indices.len()..].iter().product::<usize>(), x.clone());
    // Updates to one element may be added in any order.
    let mut sums = hashbrown::HashMap::new();
    let format =
        if let (Some(Binary::Add), Dtype::Float(kind)) = (combine, x.ty.dtype) { Some(Format::of(kind)) } else { None };
    for index in 0..indices[0].words.len() {
        let (row, true) = row(&x.ty.shape, indices, index) else { return Ok(Tensor::build(&x.ty, |_| ANYTHING)) };
        for (place, within) in row.into_iter().flat_map(|row| (row * length..).zip(0..length)) {
            let new = updates.element(index * length + within);
            let combined = match &format {
                Some(format) => {
                    let sum = sums.entry(place).or_insert_with(|| Sum::of(Real::of(x.element(place))));
                    sum.add(Real::of(new));
                    sum.settle(format).element()
                }
                None => combiner.map_or(new, |combiner| combiner.apply(result.element(place), new)),
            };
            result.set(place, combined);
        }
    }
    Ok(result)
}
