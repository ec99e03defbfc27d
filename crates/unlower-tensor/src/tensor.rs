//! A tensor whose elements are known.

use std::rc::Rc;

use unlower_ir::{Dense, DenseLayout, FloatKind, ScalarKind};

use crate::{Dtype, Error, Result, Ty, ensure};

/// Elements in row-major order, each with a bound on its error. Cloning one is cheap.
///
/// An element is a word: the bits of an `f64`, or an integer extended to 64 bits as its type reads it.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub(crate) ty: Rc<Ty>,
    pub(crate) words: Rc<Vec<u64>>,
    /// `None` if all are exact.
    pub(crate) bounds: Option<Rc<Vec<f64>>>,
}

/// A word and the bound on its error.
pub(crate) type Element = (u64, f64);

impl Tensor {
    /// Exact elements, each the nearest that the type has.
    pub fn from_numbers(ty: Rc<Ty>, numbers: impl IntoIterator<Item = f64>) -> Result<Self> {
        let dtype = ty.dtype;
        Self::from_words(ty, numbers.into_iter().map(|number| dtype.word(number)).collect())
    }

    /// Exact elements. An integer that the type cannot hold wraps.
    pub fn from_integers(ty: Rc<Ty>, integers: impl IntoIterator<Item = i64>) -> Result<Self> {
        let dtype = ty.dtype;
        let word =
            |integer: i64| if dtype.is_float() { dtype.word(integer as f64) } else { dtype.wrap(integer as u64) };
        Self::from_words(ty, integers.into_iter().map(word).collect())
    }

    /// Exact elements from their bits, as the type stores them.
    pub fn from_bits(ty: Rc<Ty>, bits: impl IntoIterator<Item = u64>) -> Result<Self> {
        let dtype = ty.dtype;
        Self::from_words(ty, bits.into_iter().map(|bits| word_of_bits(dtype, bits)).collect())
    }

    /// The elements of a constant. `ty` may read its integers with another sign.
    pub fn from_dense(ty: Rc<Ty>, dense: &Dense) -> Result<Self> {
        if matches!(ty.dtype, Dtype::Other { .. })
            || Dtype::of(dense.scalar, dense.is_complex).width() != ty.dtype.width()
        {
            return Err(Error::unsupported("a constant of this element type"));
        }
        ensure(matches!(dense.scalar, ScalarKind::Float(_)) == ty.dtype.is_float(), "a constant is not of its type")?;
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let (data, count) = (dense.data.read(0, usize::MAX), ty.count());
        match dense.layout {
            DenseLayout::Splat => Self::from_bits(ty, std::iter::repeat_n(bits(&data), count)),
            DenseLayout::Elements => Self::from_bits(ty, data.chunks_exact(dense.scalar_bytes).map(bits)),
            DenseLayout::Bits => Self::from_bits(
                ty,
                data.iter().flat_map(|&byte| (0..8).map(move |bit| u64::from(byte >> bit))).take(count),
            ),
        }
    }

    fn from_words(ty: Rc<Ty>, words: Vec<u64>) -> Result<Self> {
        ensure(words.len() == ty.count(), "the elements do not fill the shape")?;
        Ok(Self { ty, words: words.into(), bounds: None })
    }

    /// `element` gives each in turn.
    #[inline]
    pub(crate) fn build(ty: &Rc<Ty>, mut element: impl FnMut(usize) -> Element) -> Self {
        let count = ty.count();
        let (mut words, mut bounds) = (Vec::with_capacity(count), Vec::new());
        for index in 0..count {
            let (word, bound) = element(index);
            words.push(word);
            if bound != 0.0 {
                if bounds.is_empty() {
                    bounds = vec![0.0; count];
                }
                bounds[index] = if bound.is_nan() { f64::INFINITY } else { bound };
            }
        }
        Self { ty: Rc::clone(ty), words: words.into(), bounds: (!bounds.is_empty()).then(|| bounds.into()) }
    }

    /// `function` of each element of a tensor of floats. It must never fall, and must give numbers of the same type.
    pub fn map_monotone(&self, function: impl Fn(f64) -> f64) -> Self {
        Self::build(&self.ty, |index| {
            let (number, bound) = (self.number(index), self.bound(index));
            let value = function(number);
            let spread = distance(value, function(number - bound)).max(distance(value, function(number + bound)));
            (value.to_bits(), if bound.is_finite() { spread } else { bound })
        })
    }

    /// Copies the elements first, unless nothing else shares them.
    pub(crate) fn set(&mut self, index: usize, (word, bound): Element) {
        Rc::make_mut(&mut self.words)[index] = word;
        if bound != 0.0 || self.bounds.is_some() {
            Rc::make_mut(self.bounds.get_or_insert_with(|| vec![0.0; self.words.len()].into()))[index] = bound;
        }
    }

    #[inline]
    pub(crate) fn element(&self, index: usize) -> Element {
        (self.words[index], self.bound(index))
    }

    /// Its element type and shape.
    pub fn ty(&self) -> &Rc<Ty> {
        &self.ty
    }

    /// Element number `index`, rounded if it is a large integer.
    #[inline]
    pub fn number(&self, index: usize) -> f64 {
        self.ty.dtype.number(self.words[index])
    }

    /// Element number `index`, if it is an integer or a boolean.
    #[inline]
    pub fn integer(&self, index: usize) -> Option<i128> {
        (!self.ty.dtype.is_float()).then(|| self.ty.dtype.integer(self.words[index]))
    }

    /// How far an implementation's element number `index` may be from this one. Infinite if it may be anything.
    #[inline]
    pub fn bound(&self, index: usize) -> f64 {
        self.bounds.as_ref().map_or(0.0, |bounds| bounds[index])
    }

    /// All the elements.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        (0..self.words.len()).map(|index| self.number(index))
    }

    /// How far element number `index` is from element `place` of `other`. NaN is at no distance from NaN.
    pub fn distance(&self, index: usize, other: &Self, place: usize) -> f64 {
        match self.integer(index).zip(other.integer(place)) {
            Some((own, others)) => (own - others).abs() as f64,
            None => distance(self.number(index), other.number(place)),
        }
    }

    /// The first element that is further from that of `other` than both their bounds allow.
    ///
    /// # Errors
    /// If the shapes differ.
    pub fn first_mismatch(&self, other: &Self) -> Result<Option<usize>> {
        ensure(self.ty.shape == other.ty.shape, "the shapes differ")?;
        Ok((0..self.words.len())
            .find(|&index| self.distance(index, other, index) > self.bound(index) + other.bound(index)))
    }
}

#[inline]
pub(crate) fn distance(a: f64, b: f64) -> f64 {
    match (a - b).abs() {
        distance if !distance.is_nan() => distance,
        _ if a == b || a.is_nan() && b.is_nan() => 0.0,
        _ => f64::INFINITY,
    }
}

#[inline]
pub(crate) fn word_of_bits(dtype: Dtype, bits: u64) -> u64 {
    match dtype {
        Dtype::Float(FloatKind::F32) => f64::from(f32::from_bits(bits as u32)).to_bits(),
        Dtype::Float(kind) => kind.to_f64(dtype.wrap(bits).into()).to_bits(),
        _ => dtype.wrap(bits),
    }
}
