//! Long lists of file offsets, kept small: filling fresh memory is most of the time that reading takes.

/// Numbers that never fall. Each takes four bytes, however large it is.
#[derive(Debug, Default)]
pub(super) struct Offsets {
    low: Vec<u32>,
    /// The index at which each further multiple of 2^32 is reached.
    carries: Vec<usize>,
}

impl Offsets {
    pub fn with_capacity(count: usize) -> Self {
        Self { low: Vec::with_capacity(count), carries: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, offset: u64) {
        while offset >> 32 > self.carries.len() as u64 {
            self.carries.push(self.low.len());
        }
        self.low.push(offset as u32);
    }

    #[inline]
    pub fn get(&self, index: usize) -> u64 {
        let high = if self.carries.is_empty() { 0 } else { self.carries_before(index) };
        high << 32 | u64::from(self.low[index])
    }

    #[cold]
    fn carries_before(&self, index: usize) -> u64 {
        self.carries.partition_point(|&first| first <= index) as u64
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.low.len()
    }
}

#[cfg(test)]
mod tests {
    use super::Offsets;

    #[test]
    fn offsets_past_four_gigabytes_come_back_whole() {
        let given = [0, 7, (1 << 32) - 1, 1 << 32, 1 << 32, (5 << 32) + 3, (5 << 32) + 9];
        let mut offsets = Offsets::default();
        given.iter().for_each(|&offset| offsets.push(offset));
        assert_eq!((0..offsets.len()).map(|index| offsets.get(index)).collect::<Vec<_>>(), given);
    }
}
