//! Matrix products and convolutions.

use std::rc::Rc;

use super::reduction::{check_taps, taps};
use super::rounding::{Format, Sum};
use crate::tensor::Element;
use crate::{Convolution, Dtype, Result, Tensor, Ty};

/// One row of a product: the sums over `k` of an element times row `k` of a matrix.
struct Row {
    dtype: Dtype,
    words: Vec<u64>,
    values: Vec<f64>,
    sizes: Vec<f64>,
    bounds: Vec<f64>,
    terms: usize,
    is_whole: bool,
}

impl Row {
    /// `is_whole` says that the operands have only whole numbers, whose sums may be exact.
    fn new(dtype: Dtype, length: usize, is_whole: bool) -> Self {
        let floats = vec![0.0; length];
        Self {
            dtype,
            words: vec![0; length],
            values: floats.clone(),
            sizes: floats.clone(),
            bounds: floats,
            terms: 0,
            is_whole,
        }
    }

    fn clear(&mut self) {
        self.words.fill(0);
        [&mut self.values, &mut self.sizes, &mut self.bounds].into_iter().for_each(|sums| sums.fill(0.0));
        // Each product is rounded too.
        self.terms = 1;
    }

    /// Adds `factor` times the elements of `matrix` from `start`.
    fn add(&mut self, (word, bound): Element, matrix: &Tensor, start: usize) {
        let range = start..start + self.words.len();
        let (words, bounds) = (&matrix.words[range.clone()], matrix.bounds.as_ref().map(|bounds| &bounds[range]));
        if !self.dtype.is_float() {
            self.words
                .iter_mut()
                .zip(words)
                .for_each(|(sum, &other)| *sum = sum.wrapping_add(word.wrapping_mul(other)));
            let is_open = |column: usize| bound > 0.0 || bounds.is_some_and(|bounds| bounds[column] > 0.0);
            (0..words.len()).filter(|&column| is_open(column)).for_each(|column| self.bounds[column] = f64::INFINITY);
            return;
        }
        let factor = f64::from_bits(word);
        self.terms += 1;
        for (((value, size), sum), &other) in
            self.values.iter_mut().zip(&mut self.sizes).zip(&mut self.bounds).zip(words)
        {
            let other = f64::from_bits(other);
            *value += factor * other;
            *size += (factor * other).abs();
            *sum += bound * other.abs().min(f64::MAX);
        }
        let reach = (factor.abs() + bound).min(f64::MAX);
        self.bounds.iter_mut().zip(bounds.unwrap_or_default()).for_each(|(sum, other)| *sum += reach * other);
    }

    fn element(&self, column: usize) -> Element {
        let bound = if self.bounds[column].is_nan() { f64::INFINITY } else { self.bounds[column] };
        match self.dtype {
            Dtype::Float(kind) => {
                let sum = Sum {
                    value: self.values[column],
                    size: self.sizes[column],
                    bound,
                    terms: self.terms,
                    is_whole: self.is_whole,
                };
                sum.settle(&Format::of(kind)).element()
            }
            Dtype::Bool => ((self.words[column] != 0).into(), bound),
            dtype => (dtype.wrap(self.words[column]), bound),
        }
    }
}

fn are_whole(tensors: [&Tensor; 2]) -> bool {
    tensors.iter().all(|tensor| tensor.numbers().all(|number| number.fract() == 0.0))
}

pub(super) fn matmul(a: &Tensor, b: &Tensor, batch: usize, contracted: usize, ty: &Rc<Ty>) -> Tensor {
    let rows: usize = a.ty.shape[batch..a.ty.shape.len() - contracted].iter().product();
    let [depth, columns] = [&b.ty.shape[batch..batch + contracted], &b.ty.shape[batch + contracted..]]
        .map(|sizes| sizes.iter().product::<usize>());
    let mut row = Row::new(ty.dtype, columns, are_whole([a, b]));
    Tensor::build(ty, |index| {
        let (number, column) = (index / columns, index % columns);
        if column == 0 {
            row.clear();
            (0..depth).for_each(|k| row.add(a.element(number * depth + k), b, (number / rows * depth + k) * columns));
        }
        row.element(column)
    })
}

pub(super) fn convolve(x: &Tensor, kernel: &Tensor, convolution: &Convolution, ty: &Rc<Ty>) -> Result<Tensor> {
    check_taps(&convolution.windows)?;
    let ([channels, filters], depth) = ([x.ty.shape[1], ty.shape[1]], kernel.ty.shape[1]);
    let [area, positions, tap_count] = [&x.ty, ty, &kernel.ty].map(|ty| ty.shape[2..].iter().product::<usize>());
    let (per_group, terms) = (filters / convolution.groups, depth * tap_count);
    // With the filters last, a row of the kernel is what one element of the input is multiplied by.
    let by_term = Tensor::build(&kernel.ty, |index| kernel.element(index % filters * terms + index / filters));
    let (mut row, mut offsets) = (Row::new(ty.dtype, per_group, are_whole([x, kernel])), Vec::new());
    let mut result = Tensor::build(ty, |_| (0, 0.0));
    for position in 0..positions {
        taps(&x.ty.shape[2..], &ty.shape[2..], &convolution.windows, position, &mut offsets);
        for (image, group) in
            (0..ty.shape[0]).flat_map(|image| (0..convolution.groups).map(move |group| (image, group)))
        {
            row.clear();
            for term in 0..terms {
                let Some(offset) = offsets[term % tap_count] else { continue };
                let channel = image * channels + group * depth + term / tap_count;
                row.add(x.element(channel * area + offset), &by_term, term * filters + group * per_group);
            }
            let first = image * filters + group * per_group;
            (0..per_group).for_each(|filter| result.set((first + filter) * positions + position, row.element(filter)));
        }
    }
    Ok(result)
}
