//! Tables from the names of values and aliases. Printers number nearly all of them, and those need no hashing.

use hashbrown::HashMap;

use super::scanner::decimal;

pub(super) struct NameTable<'s, T> {
    prefix: &'static [u8],
    numbered: Vec<Option<T>>,
    /// Larger numbers are hashed, so that `%4000000000` allocates nothing.
    largest: usize,
    others: HashMap<&'s [u8], Option<T>>,
}

impl<'s, T: Copy> NameTable<'s, T> {
    /// For a text of `length` bytes, in which most names are `prefix` and a number.
    pub fn new(prefix: &'static str, length: usize) -> Self {
        Self { prefix: prefix.as_bytes(), numbered: Vec::new(), largest: length / 16, others: HashMap::new() }
    }

    #[inline]
    fn number(&self, name: &[u8]) -> Option<usize> {
        let digits = name.strip_prefix(self.prefix).filter(|digits| matches!(digits, [b'1'..=b'9', ..]))?;
        usize::try_from(decimal(digits)?).ok().filter(|&number| number <= self.largest)
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<T> {
        *self.number(name).map_or_else(|| self.others.get(name), |number| self.numbered.get(number))?
    }

    #[inline]
    pub fn slot(&mut self, name: &'s [u8]) -> &mut Option<T> {
        let Some(number) = self.number(name) else { return self.others.entry(name).or_default() };
        if number >= self.numbered.len() {
            self.numbered.resize((number + 1).next_multiple_of(1024), None);
        }
        &mut self.numbered[number]
    }
}
