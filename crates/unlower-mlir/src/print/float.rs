//! Floats, digit for digit as MLIR prints them.

use num_bigint::BigUint;
use unlower_ir::FloatKind;

/// Seven significant digits if that reads back as the same value, else all that the format needs, else the bits.
pub fn float_text(kind: FloatKind, bits: u128) -> String {
    let hexadecimal = || format!("0x{bits:X}");
    let Ok((negative, significand, power)) = kind.decompose(bits) else { return hexadecimal() };
    let sign = if negative { "-" } else { "" };
    if significand == 0 {
        return format!("{sign}0.000000e+00");
    }
    let (digits, exponent) = decimal(significand, power, 6);
    let leading = exponent + digits.len() as i32 - 1;
    let short = format!("{sign}{}.{:0<6}e{leading:+03}", &digits[..1], &digits[1..]);
    // For a format wider than the double that we parse with, only an exact match can be trusted.
    let can_tell = kind.precision() <= FloatKind::F64.precision() || decimal(significand, power, 36).0 == digits;
    if can_tell && short.parse().is_ok_and(|value| kind.round(value) == bits) {
        return short;
    }
    // MLIR reads decimals through a double, which would lose the rest.
    if kind.round(kind.to_f64(bits)) != bits {
        return hexadecimal();
    }
    let precision = 2 + kind.precision() * 59 / 196;
    let (digits, exponent) = decimal(significand, power, precision);
    let whole_digits = exponent + digits.len() as i32;
    if exponent > 3 || whole_digits > precision as i32 || whole_digits < -2 {
        format!("{sign}{}.{:0<1}E{:+}", &digits[..1], &digits[1..], whole_digits - 1)
    } else if exponent >= 0 {
        // Without a point it would read as an integer.
        hexadecimal()
    } else if whole_digits > 0 {
        let (whole, fraction) = digits.split_at(whole_digits as usize);
        format!("{sign}{whole}.{fraction}")
    } else {
        format!("{sign}0.{}{digits}", "0".repeat(-whole_digits as usize))
    }
}

/// At most `precision` digits, with no trailing zeros, and the power of ten of the last.
///
/// LLVM first drops the digits beyond an estimate of those it needs, and only then rounds half up.
/// That is why the `f32` nearest to 1e-5 prints as 9.99999974E-6.
fn decimal(significand: u128, power: i32, precision: u32) -> (String, i32) {
    let zeros = significand.trailing_zeros();
    let (odd, power) = (BigUint::from(significand >> zeros), power + zeros as i32);
    let exact = if power >= 0 { odd << power } else { odd * BigUint::from(5u8).pow(power.unsigned_abs()) };
    let spare_bits = exact.bits().saturating_sub((u64::from(precision) * 196).div_ceil(59));
    let dropped = (spare_bits * 59 / 196) as u32;
    let mut exponent = power.min(0) + dropped as i32;
    let mut digits = (exact / BigUint::from(10u8).pow(dropped)).to_string();
    if let Some(&next) = digits.as_bytes().get(precision as usize) {
        exponent += (digits.len() - precision as usize) as i32;
        let kept: u128 = digits[..precision as usize].parse().unwrap_or(0);
        digits = (kept + u128::from(next >= b'5')).to_string();
    }
    let significant = digits.trim_end_matches('0');
    (significant.to_owned(), exponent + (digits.len() - significant.len()) as i32)
}

pub(crate) fn double_text(bits: u64) -> String {
    float_text(FloatKind::F64, bits.into())
}
