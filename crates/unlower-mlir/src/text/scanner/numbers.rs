//! Numbers: their tokens, and their bytes in a given type.

use num_bigint::BigInt;
use unlower_decode::{Error, Result};
use unlower_ir::{FloatKind, ScalarKind, Signedness};

use super::Scanner;
use crate::limits;

/// A number as it is written.
#[derive(Clone, Copy)]
pub(in crate::text) struct Number<'s> {
    pub at: usize,
    pub is_negative: bool,
    pub form: NumberForm,
    /// Without the sign and the `0x`.
    pub digits: &'s str,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::text) enum NumberForm {
    Decimal,
    Hexadecimal,
    Float,
}

impl<'s> Scanner<'s> {
    #[inline]
    pub fn is_at_number(&self) -> bool {
        self.peek().is_ascii_digit() || (self.peek() == b'-' && self.peek_at(1) != b'>')
    }

    pub fn number(&mut self) -> Result<Number<'s>> {
        let at = self.at;
        let is_negative = self.is_at_number() && self.eat(b'-');
        let (mut form, mut start, mut end) = (NumberForm::Decimal, 0, self.digits_end(0));
        if end == 0 {
            return Err(self.expected("a number"));
        } else if self.rest().starts_with(b"0x") && self.peek_at(2).is_ascii_hexdigit() {
            (form, start) = (NumberForm::Hexadecimal, 2);
            end = 2 + self.rest()[2..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        } else if self.peek_at(end) == b'.' {
            (form, end) = (NumberForm::Float, self.digits_end(end + 1));
            let exponent = end + 1 + usize::from(matches!(self.peek_at(end + 1), b'+' | b'-'));
            if matches!(self.peek_at(end), b'e' | b'E') && self.peek_at(exponent).is_ascii_digit() {
                end = self.digits_end(exponent);
            }
        }
        limits::NUMBER_DIGITS.check(end, at)?;
        Ok(Number { at, is_negative, form, digits: str::from_utf8(&self.take(end)[start..]).unwrap_or_default() })
    }

    /// Decimal digits alone, also where a letter follows, as in `0x4xf32`.
    #[inline]
    pub fn unsigned(&mut self) -> Result<i64> {
        let at = self.at;
        match self.digits_end(0) {
            0 => Err(self.expected("a number")),
            length => decimal(self.take(length)).ok_or_else(|| Error::new(at, "the number does not fit in 64 bits")),
        }
    }

    #[inline]
    pub fn integer(&mut self) -> Result<i64> {
        if self.peek().is_ascii_digit() && self.peek_at(1) != b'x' {
            return self.unsigned();
        }
        let number = self.number()?;
        let magnitude =
            i128::from_str_radix(number.digits, if number.form == NumberForm::Hexadecimal { 16 } else { 10 });
        let value = magnitude
            .ok()
            .and_then(|magnitude| i64::try_from(if number.is_negative { -magnitude } else { magnitude }).ok());
        value.ok_or_else(|| Error::new(number.at, "expected an integer of at most 64 bits"))
    }

    /// A number that MLIR keeps in 32 bits.
    pub fn small(&mut self) -> Result<u32> {
        let at = self.at;
        self.unsigned()?.try_into().map_err(|_| Error::new(at, "the number does not fit in 32 bits"))
    }

    /// An integer, or `?` for a dynamic one.
    pub fn size(&mut self) -> Result<i64> {
        if self.eat(b'?') { Ok(unlower_ir::DYNAMIC) } else { self.integer() }
    }

    /// An integer that a signed type of `width` bits holds.
    pub fn signed(&mut self, width: u32) -> Result<i64> {
        let (at, value) = (self.at, self.integer()?);
        match value >> (width - 1) {
            0 | -1 => Ok(value),
            _ => Err(Error::new(at, format!("the number does not fit in {width} bits"))),
        }
    }

    /// `true` or `false`, which some syntaxes write as a digit.
    pub fn boolean(&mut self) -> Result<bool> {
        let spellings = [("false", false), ("true", true), ("0", false), ("1", true)];
        let found = spellings.into_iter().find(|(token, _)| self.eat_token(token));
        found.map(|(_, value)| value).ok_or_else(|| self.expected("`true` or `false`"))
    }

    pub fn integers(&mut self) -> Result<Vec<i64>> {
        self.list(b"[]", Self::integer)
    }

    /// The bits of an `f64`.
    pub fn double(&mut self) -> Result<u64> {
        let (mut number, mut bytes) = (self.number()?, Vec::new());
        if number.form == NumberForm::Decimal {
            number.form = NumberForm::Float;
        }
        number.encode(ScalarKind::Float(FloatKind::F64), &mut bytes)?;
        Ok(u64::from_le_bytes(bytes.try_into().unwrap_or_default()))
    }

    /// `least:greatest`.
    pub fn range(&mut self) -> Result<(i64, i64)> {
        let least = self.integer()?;
        self.expect(b':')?;
        Ok((least, self.integer()?))
    }
}

impl Number<'_> {
    /// Appends its little-endian bytes as a number of `kind`. In hexadecimal, a float is given by its bits.
    pub fn encode(&self, kind: ScalarKind, out: &mut Vec<u8>) -> Result<()> {
        let (width, end) = (kind.width(), out.len() + kind.bytes());
        let error = |message: &'static str| Err(Error::new(self.at, message));
        match (kind, self.form) {
            (ScalarKind::Float(float), NumberForm::Float) => {
                let magnitude: f64 = self.digits.parse().unwrap_or(f64::NAN);
                out.extend(float.round(if self.is_negative { -magnitude } else { magnitude }).to_le_bytes());
            }
            (ScalarKind::Float(_), NumberForm::Decimal) => return error("a float needs a decimal point"),
            (ScalarKind::Integer { .. }, NumberForm::Float) => return error("expected an integer"),
            _ => {
                let radix = if self.form == NumberForm::Hexadecimal { 16 } else { 10 };
                let (bits, is_power_of_two, bytes) = match u64::from_str_radix(self.digits, radix) {
                    Ok(magnitude) => {
                        out.extend(
                            (if self.is_negative { -i128::from(magnitude) } else { magnitude.into() }).to_le_bytes(),
                        );
                        (u64::from(64 - magnitude.leading_zeros()), magnitude.is_power_of_two(), Vec::new())
                    }
                    Err(_) => {
                        let magnitude = BigInt::parse_bytes(self.digits.as_bytes(), radix).unwrap_or_default();
                        let (bits, zeros) = (magnitude.bits(), magnitude.trailing_zeros());
                        (
                            bits,
                            zeros == bits.checked_sub(1),
                            (if self.is_negative { -magnitude } else { magnitude }).to_signed_bytes_le(),
                        )
                    }
                };
                let fits = match (kind, self.is_negative && bits > 0) {
                    (ScalarKind::Float(_) | ScalarKind::Integer { signedness: Signedness::Unsigned, .. }, true) => {
                        false
                    }
                    (_, true) => bits - u64::from(is_power_of_two) < width.into(),
                    (ScalarKind::Integer { signedness: Signedness::Signed, .. }, false) => bits < width.max(1).into(),
                    (_, false) => bits <= width.into(),
                };
                if !fits {
                    return error("the number does not fit its type");
                }
                out.extend(bytes);
                out.resize(out.len().max(end), if self.is_negative && bits > 0 { 0xFF } else { 0 });
            }
        }
        out.truncate(end);
        if width % 8 != 0 {
            out[end - 1] &= (1 << (width % 8)) - 1;
        }
        Ok(())
    }
}

#[inline]
pub(in crate::text) fn decimal(digits: &[u8]) -> Option<i64> {
    digits
        .iter()
        .try_fold(0i64, |value, digit| value.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?.into()))
}
