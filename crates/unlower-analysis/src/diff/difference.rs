//! How far apart two evaluated tensors are, and what that means.
//!
//! Both are evaluated in `f64`, so a difference is one between the programs. It is let pass if rounding could explain it,
//! as when a constant was folded. In a deep network the bound on rounding says nothing, so it is capped.

use unlower_tensor::{Dtype, Tensor};

/// Inputs are near 1, so a value below this may be all that is left of terms that cancel, whose own size says nothing.
const CANCELLED: f64 = 1e-5;

/// The element at which two values are furthest apart.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// In row-major order.
    pub index: usize,
    /// In each module.
    pub numbers: [f64; 2],
    /// How far apart they are.
    pub distance: f64,
    /// The greatest of any element. This is the furthest of those that have it.
    pub severity: Severity,
}

/// What a difference means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// There is none, or rounding explains it.
    Rounding,
    /// More than a unit or two in the last place, which rounding may yet add up to in a narrow type, or where terms cancel.
    Unclear,
    /// The programs differ.
    Real,
}

/// `None` if they have no elements, or different numbers of them. `in_any_order` compares them sorted.
pub(super) fn difference([a, b]: [&Tensor; 2], in_any_order: bool) -> Option<Difference> {
    let count = Some(a.ty().count()).filter(|&count| count == b.ty().count())?;
    let precision = [a, b]
        .iter()
        .filter_map(|tensor| if let Dtype::Float(kind) = tensor.ty().dtype { Some(kind.precision()) } else { None })
        .min();
    let mut sizes: Vec<f64> = a.numbers().map(f64::abs).filter(|size| size.is_finite() && *size > 0.0).collect();
    let middle = sizes.len() / 2;
    let typical = if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 };
    let [first, second] = [a, b].map(|tensor| {
        let mut order: Vec<usize> = (0..count).collect();
        if in_any_order {
            order.sort_unstable_by(|&x, &y| tensor.number(x).total_cmp(&tensor.number(y)));
        }
        order
    });
    let at = |(index, other): (usize, usize)| {
        let (numbers, distance) = ([a.number(index), b.number(other)], a.distance(index, b, other));
        let (bound, scale) = (a.bound(index) + b.bound(other), typical + numbers[0].abs().min(f64::MAX));
        let [near, far] = precision
            .map_or([0; 2], |bits| [(bits / 2).max(bits.min(13) - 1), bits / 2])
            .map(|bits| 0.5f64.powi(bits as i32) * scale);
        let severity = match precision {
            _ if distance == 0.0 => Severity::Rounding,
            Some(_) if distance <= bound.min(near) => Severity::Rounding,
            Some(_) if distance <= bound.min(far.max(CANCELLED)) => Severity::Unclear,
            _ => Severity::Real,
        };
        Difference { index, numbers, distance, severity }
    };
    first
        .into_iter()
        .zip(second)
        .map(at)
        .reduce(|best, next| if (next.severity, next.distance) > (best.severity, best.distance) { next } else { best })
}
