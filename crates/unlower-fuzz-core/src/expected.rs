//! What a program should give, and how far from it a compiler may be.

use serde::{Deserialize, Serialize};
use unlower_tensor::{Dtype, Tensor};

use crate::Array;

/// A compiler may rewrite arithmetic, so it is allowed several times the error of the program as written.
const REWRITES: f64 = 4.0;

/// One output.
#[derive(Clone, Debug)]
pub struct Expected {
    /// The right answer, rounded to its type.
    pub array: Array,
    /// For each element, how far an implementation in the declared types may be from it. Infinite if it may be
    /// anything.
    pub bounds: Vec<f64>,
}

/// In what way an output is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Symptom {
    /// There are too many outputs, or too few.
    Count,
    /// Its element type.
    Type,
    /// Its shape.
    Shape,
    /// A number is infinite or NaN, and should be finite.
    NotFinite,
    /// Any other wrong element.
    Value,
}

/// The worst difference between what was expected and what came.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Its kind.
    pub symptom: Symptom,
    /// A sentence that says where, and gives both.
    pub text: String,
}

impl Expected {
    /// Every element is exact.
    pub fn exact(array: Array) -> Self {
        Self { bounds: vec![0.0; array.count()], array }
    }

    /// A library's result, which comes with no bounds. Floats get a guess: some roundings of the largest element.
    pub fn approximate(array: Array) -> Self {
        let bound = match array.dtype() {
            Dtype::Float(kind) => 0.5f64.powi(kind.precision() as i32).max(1e-6) * 4.0 * largest(&array).max(1.0),
            _ => 0.0,
        };
        Self { bounds: vec![bound; array.count()], array }
    }

    /// The evaluator's result.
    pub fn from_tensor(tensor: &Tensor) -> Self {
        let array = Array::from_tensor(tensor);
        let bound = |index| match (tensor.number(index) - array.number(index)).abs() {
            rounding if rounding.is_finite() => tensor.bound(index) + rounding,
            _ => tensor.bound(index),
        };
        Self { bounds: (0..array.count()).map(bound).collect(), array }
    }

    /// The one whose [`Self::tolerances`] these are.
    pub fn with_tolerances(array: Array, tolerances: impl Iterator<Item = f64>) -> Self {
        let exact = Self::exact(array);
        let bounds = tolerances.zip(exact.tolerances()).map(|(whole, room)| (whole - room) / exact.room().0).collect();
        Self { bounds, ..exact }
    }

    /// Allows each element a further `share` of the largest one.
    pub fn widened(mut self, share: f64) -> Self {
        let more = share * largest(&self.array);
        self.bounds.iter_mut().for_each(|bound| *bound += more);
        self
    }

    /// A factor for the bound, and a relative and an absolute error for approximate library functions.
    fn room(&self) -> (f64, f64, f64) {
        let (relative, absolute) = match self.array.dtype() {
            // Attributes are single floats, and so are the constants in many double kernels.
            Dtype::F64 | Dtype::F32 => (1e-3, 1e-4),
            Dtype::Float(kind) if kind.width() == 16 => (4.0 * 0.5f64.powi(kind.precision() as i32), 1e-3),
            _ => (0.0, 0.0),
        };
        (if relative > 0.0 { REWRITES } else { 1.0 }, relative, absolute)
    }

    /// How far a compiler's element may be from this one.
    pub fn tolerances(&self) -> impl Iterator<Item = f64> {
        let (factor, relative, absolute) = self.room();
        let sizes = self.array.numbers().map(|number| if number.is_finite() { number.abs() } else { 0.0 });
        sizes.zip(&self.bounds).map(move |(size, bound)| factor * bound + relative * size + absolute)
    }

    /// The first output of `actual` that is wrong. NaN equals NaN, and the sign of zero is ignored.
    pub fn mismatch(expected: &[Self], actual: &[Array]) -> Option<Mismatch> {
        if expected.len() != actual.len() {
            let text = format!("there are {} outputs, not {}", actual.len(), expected.len());
            return Some(Mismatch { symptom: Symptom::Count, text });
        }
        expected.iter().zip(actual).enumerate().find_map(|(number, (expected, actual))| expected.check(number, actual))
    }

    fn check(&self, number: usize, actual: &Array) -> Option<Mismatch> {
        let array = &self.array;
        if !array.is_like(actual) {
            let symptom = if array.shape() == actual.shape() { Symptom::Type } else { Symptom::Shape };
            let text = format!("output {number} is {}, not {}", actual.type_text(), array.type_text());
            return Some(Mismatch { symptom, text });
        }
        let wrong: Vec<(usize, f64)> = (self.tolerances().enumerate())
            .map(|(index, tolerance)| (index, distance(array, actual, index), tolerance))
            .filter(|&(_, distance, tolerance)| distance > tolerance)
            .map(|(index, distance, _)| (index, distance))
            .collect();
        let &(worst, _) = wrong.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let is_lost = array.number(worst).is_finite() && !actual.number(worst).is_finite();
        let text = format!(
            "element {worst} of output {number} is {}, not {} ({} of {} are wrong)",
            actual.element_text(worst),
            array.element_text(worst),
            wrong.len(),
            array.count()
        );
        Some(Mismatch { symptom: if is_lost { Symptom::NotFinite } else { Symptom::Value }, text })
    }
}

fn largest(array: &Array) -> f64 {
    array.numbers().filter(|number| number.is_finite()).fold(0.0, |most, number| most.max(number.abs()))
}

fn distance(a: &Array, b: &Array, index: usize) -> f64 {
    if let Some((a, b)) = a.integer(index).zip(b.integer(index)) {
        return (a - b).abs() as f64;
    }
    let (a, b) = (a.number(index), b.number(index));
    match (a - b).abs() {
        _ if a == b || a.is_nan() && b.is_nan() => 0.0,
        distance if distance.is_nan() => f64::INFINITY,
        distance => distance,
    }
}
