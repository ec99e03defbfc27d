//! How far a float type's arithmetic may be from the real result.

use std::sync::LazyLock;

use unlower_ir::FloatKind;

use crate::tensor::{Element, distance};

/// The nearest value of a type.
#[inline]
pub(crate) fn round(kind: FloatKind, number: f64) -> f64 {
    match kind {
        FloatKind::F64 => number,
        FloatKind::F32 => (number as f32).into(),
        _ => kind.to_f64(kind.round(number)),
    }
}

/// A real result, and how far from it an implementation may be.
#[derive(Clone, Copy)]
pub(super) struct Real {
    pub value: f64,
    pub bound: f64,
}

impl Real {
    #[inline]
    pub fn of((word, bound): Element) -> Self {
        Self { value: f64::from_bits(word), bound }
    }

    #[inline]
    pub fn element(self) -> Element {
        (self.value.to_bits(), self.bound)
    }

    /// The least and the greatest that it may be.
    #[inline]
    pub fn ends(self) -> [f64; 2] {
        match self.bound == 0.0 || !self.value.is_finite() {
            true => [self.value; 2],
            false => [(self.value - self.bound).next_down(), (self.value + self.bound).next_up()],
        }
    }

    pub fn may_be(self, number: f64) -> bool {
        let [low, high] = self.ends();
        low <= number && number <= high
    }

    /// `value`, with a bound that covers each of `others`.
    #[inline]
    pub fn covering(value: f64, others: impl IntoIterator<Item = f64>) -> Self {
        Self { value, bound: others.into_iter().map(|other| distance(value, other)).fold(0.0, f64::max) }
    }

    pub fn anything(value: f64) -> Self {
        Self { value, bound: f64::INFINITY }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub kind: FloatKind,
    /// The greatest relative error of one rounding.
    pub unit: f64,
    /// The greatest absolute error of one rounding near zero.
    pub tiny: f64,
    largest: f64,
}

static FORMATS: LazyLock<Vec<Format>> =
    LazyLock::new(|| FloatKind::ALL.iter().map(|&kind| Format::measure(kind)).collect());

impl Format {
    pub fn of(kind: FloatKind) -> Self {
        FORMATS[kind as usize]
    }

    fn measure(kind: FloatKind) -> Self {
        let (largest, tiny) = match kind {
            // Machines flush the subnormal numbers of these to zero.
            FloatKind::F32 => (f32::MAX.into(), f32::MIN_POSITIVE.into()),
            FloatKind::BF16 => (kind.to_f64(0x7F7F), f32::MIN_POSITIVE.into()),
            FloatKind::TF32 => (kind.to_f64(0x3FBFF), f32::MIN_POSITIVE.into()),
            FloatKind::F16 => (65504.0, kind.to_f64(1)),
            FloatKind::F64 | FloatKind::F80 | FloatKind::F128 => (f64::MAX, f64::MIN_POSITIVE),
            _ => (
                (0..1 << kind.width())
                    .map(|bits| kind.to_f64(bits))
                    .filter(|number| number.is_finite())
                    .fold(0.0, f64::max),
                kind.to_f64(1),
            ),
        };
        // The reference rounds too.
        Self { kind, unit: 0.5f64.powi(kind.precision() as i32) + f64::EPSILON / 2.0, tiny, largest }
    }

    /// `real` once it is stored in this type, by an operation that may itself be off by `error`.
    #[inline]
    pub fn settle(&self, Real { value, bound }: Real, error: f64) -> Real {
        let size = value.abs();
        if size + bound + error < self.largest {
            return Real { value, bound: bound + error };
        }
        if value.is_infinite() && round(self.kind, value) != value {
            // A type with no infinity has NaN or its largest number instead.
            return Real::anything(value);
        }
        if !value.is_finite() || bound.is_infinite() {
            return Real { value, bound };
        }
        let [least, greatest] = [size - bound, size + bound].map(|end| round(self.kind, end));
        match (least.is_finite(), greatest.is_finite()) {
            // The end of the range caps the error, which keeps a mask of the lowest number from looking like an overflow.
            (_, true) => Real {
                value,
                bound: bound + error.min(self.largest - size).max(distance(value, round(self.kind, value))),
            },
            (false, false) if least.is_sign_positive() || least.is_nan() => {
                Real { value: round(self.kind, value), bound: 0.0 }
            }
            _ => Real::anything(value),
        }
    }

    /// The error of `roundings` roundings of a number of that size.
    #[inline]
    pub fn error(&self, roundings: f64, size: f64) -> f64 {
        roundings * (self.unit * size + self.tiny)
    }

    /// Whether a machine holds `number` exactly.
    #[inline]
    pub fn holds(&self, number: f64) -> bool {
        round(self.kind, number) == number && (number == 0.0 || number.abs() >= self.tiny)
    }
}

/// Adds numbers up in a way that holds for every order of summation.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub value: f64,
    /// The sum of the terms' sizes.
    pub size: f64,
    /// The sum of their bounds.
    pub bound: f64,
    pub terms: usize,
    pub is_whole: bool,
}

impl Sum {
    pub const EMPTY: Self = Self { value: 0.0, size: 0.0, bound: 0.0, terms: 0, is_whole: true };

    pub fn of(term: Real) -> Self {
        let mut sum = Self::EMPTY;
        sum.add(term);
        sum
    }

    #[inline]
    pub fn add(&mut self, term: Real) {
        self.value += term.value;
        self.size += term.value.abs();
        self.bound += term.bound;
        self.terms += usize::from(term.value != 0.0 || term.bound != 0.0);
        self.is_whole &= term.value.fract() == 0.0;
    }

    pub fn settle(&self, format: &Format) -> Real {
        let real = Real { value: self.value, bound: self.bound };
        if self.bound == 0.0 && self.is_whole && self.size * format.unit < 1.0 {
            return format.settle(real, 0.0);
        }
        if !self.value.is_finite() {
            return Real { bound: if self.bound == f64::INFINITY { f64::INFINITY } else { 0.0 }, ..real };
        }
        // A partial sum may overflow where the whole does not.
        if self.size > 2.0 * format.largest && self.value.abs() < format.largest {
            return Real::anything(self.value);
        }
        format.settle(real, format.error(self.terms.saturating_sub(1) as f64, self.size + self.bound))
    }
}
