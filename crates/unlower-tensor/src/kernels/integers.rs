//! Operations on one or two exact integers or booleans, as words. `None` is undefined.

use crate::{Binary, Dtype, Unary};

pub(super) fn has_unary(op: Unary) -> bool {
    op as u8 <= Unary::RoundAway as u8
}

pub(super) fn unary(op: Unary, dtype: Dtype, word: u64) -> u64 {
    let (value, spare) = (dtype.integer(word), 64 - dtype.width());
    dtype.wrap(match op {
        Unary::Not => !word,
        Unary::PopCount => (word << spare).count_ones().into(),
        Unary::LeadingZeros => (word << spare).leading_zeros().min(dtype.width()).into(),
        Unary::Neg => word.wrapping_neg(),
        Unary::Abs => value.unsigned_abs() as u64,
        Unary::Sign => value.signum() as u64,
        _ => word,
    })
}

#[inline]
pub(super) fn binary(op: Binary, dtype: Dtype, a: u64, b: u64) -> Option<u64> {
    let (x, y, spare) = (dtype.integer(a), dtype.integer(b), 64 - dtype.width());
    // A shift reads its amount as unsigned.
    let amount = || Some(b << spare >> spare).filter(|&amount| amount < dtype.width().into());
    Some(dtype.wrap(match op {
        Binary::Add if dtype == Dtype::Bool => a | b,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => x.checked_div(y)? as u64,
        Binary::Rem => x.checked_rem(y)? as u64,
        Binary::Pow if y < 0 && x.abs() != 1 => (x != 0).then_some(0)?,
        Binary::Pow => power(a, y.unsigned_abs() as u64),
        Binary::Max => x.max(y) as u64,
        Binary::Min => x.min(y) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft => amount().map_or(0, |amount| a << amount),
        Binary::ShiftRightLogical => amount().map_or(0, |amount| a << spare >> spare >> amount),
        Binary::ShiftRightArithmetic => ((a << spare) as i64 >> spare >> amount().unwrap_or(63)) as u64,
        Binary::Atan2 => return None,
    }))
}

fn power(base: u64, exponent: u64) -> u64 {
    let bits = (0..64 - exponent.leading_zeros()).rev();
    bits.fold(1u64, |power, bit| {
        power.wrapping_mul(power).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}
