//! The names of values and aliases. Printers number nearly all of them, and those need no hashing.

use hashbrown::HashMap;
use unlower_decode::Result;

use super::scanner::Scanner;

/// What follows a `%` or a `#`.
#[derive(Clone, Copy)]
pub(super) struct Name<'s> {
    pub text: &'s [u8],
    /// The number in `%12` or `#loc12`; 0 for any other name.
    number: u32,
}

/// The value and length of up to seven digits at the start of `bytes`, without a leading zero.
#[inline(always)]
fn leading_number(bytes: [u8; 8]) -> Option<(u32, usize)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let digits = u64::from_le_bytes(bytes) ^ (0x30 * EACH);
    let length = ((digits.wrapping_add(0x76 * EACH) | digits) & (0x80 * EACH)).trailing_zeros() as usize / 8;
    if !(1..8).contains(&length) || bytes[0] == b'0' {
        return None;
    }
    // Joins neighbours into pairs, fours and then all eight.
    let pairs = (digits << (64 - 8 * length)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, length))
}

impl<'s> Name<'s> {
    /// With a dot, it would be a dialect's attribute.
    #[inline]
    pub fn is_alias(self) -> bool {
        self.number > 0 || !(self.text.is_empty() || self.text.contains(&b'.'))
    }

    /// The name of a location alias.
    pub fn of_alias(text: &'s [u8]) -> Self {
        let mut padded = [b' '; 8];
        let digits = text.strip_prefix(b"loc").filter(|digits| digits.len() < padded.len()).unwrap_or_default();
        padded[..digits.len()].copy_from_slice(digits);
        Self { text, number: leading_number(padded).filter(|found| found.1 == digits.len()).map_or(0, |found| found.0) }
    }
}

impl<'s> Scanner<'s> {
    /// The eight bytes that start `ahead` bytes on, with spaces for any past the end.
    #[inline(always)]
    fn eight(&self, ahead: usize) -> [u8; 8] {
        let rest = self.source.get(self.at + ahead..).unwrap_or_default();
        rest.first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|index| rest.get(index).copied().unwrap_or(b' ')))
    }

    #[inline(always)]
    pub fn value_name(&mut self) -> Result<Name<'s>> {
        let Some((number, length)) = leading_number(self.eight(1)).filter(|_| self.peek() == b'%') else {
            return self.unnumbered_value_name();
        };
        let text = &self.rest()[1..=length];
        self.advance(1 + length);
        Ok(Name { text, number })
    }

    #[inline(never)]
    fn unnumbered_value_name(&mut self) -> Result<Name<'s>> {
        self.name(b'%', "a value such as `%0`").map(|text| Name { text, number: 0 })
    }

    /// The name after the `#` that is next.
    #[inline(always)]
    pub fn peek_alias(&self) -> Name<'s> {
        match leading_number(self.eight(4)) {
            Some((number, length))
                if self.rest().starts_with(b"#loc") && matches!(self.peek_at(4 + length), b' ' | b')') =>
            {
                Name { text: &self.rest()[1..4 + length], number }
            }
            _ => Name::of_alias(self.peek_name()),
        }
    }
}

pub(super) struct NameTable<'s, T> {
    numbered: Vec<Option<T>>,
    /// Larger numbers are hashed, so that a short text allocates little.
    largest: usize,
    others: HashMap<&'s [u8], Option<T>>,
}

impl<'s, T: Copy> NameTable<'s, T> {
    pub fn new(text_length: usize) -> Self {
        Self { numbered: Vec::new(), largest: text_length / 16, others: HashMap::new() }
    }

    #[inline(always)]
    fn index(&self, name: Name<'_>) -> Option<usize> {
        (name.number as usize).checked_sub(1).filter(|&index| index < self.largest)
    }

    #[inline(always)]
    pub fn get(&self, name: Name<'_>) -> Option<T> {
        *self.index(name).map_or_else(|| self.others.get(name.text), |index| self.numbered.get(index))?
    }

    #[inline(always)]
    pub fn slot(&mut self, name: Name<'s>) -> &mut Option<T> {
        match self.index(name) {
            Some(index) if index < self.numbered.len() => &mut self.numbered[index],
            index => self.new_or_hashed_slot(index, name.text),
        }
    }

    #[inline(never)]
    fn new_or_hashed_slot(&mut self, index: Option<usize>, text: &'s [u8]) -> &mut Option<T> {
        let Some(index) = index else { return self.others.entry(text).or_default() };
        self.numbered.resize((index + 1).next_multiple_of(1024), None);
        &mut self.numbered[index]
    }
}

#[cfg(test)]
mod tests {
    use super::leading_number;

    #[test]
    fn numbers_of_every_length_are_read_and_anything_else_is_left_to_hashing() {
        for number in [1, 9, 10, 307, 4096, 99_999, 100_000, 9_999_999] {
            for after in ["/ ", ": ", ")\u{e9}", "a"] {
                let text = format!("{number}{after}1234567");
                assert_eq!(
                    leading_number(*text.as_bytes().first_chunk().unwrap()),
                    Some((number, number.to_string().len()))
                );
            }
        }
        for text in [b"12345678", b"01      ", b"arg0    "] {
            assert_eq!(leading_number(*text), None);
        }
    }
}
