//! Random choices that follow how often models have a thing.

use unlower_fuzz_core::{Draw, Dtype, F16, Rng};

/// Element types, each with how often models have it.
pub const DTYPES: [(u32, Dtype); 12] = [
    (62, Dtype::F32),
    (6, Dtype::F64),
    (6, F16),
    (8, Dtype::I32),
    (7, Dtype::I64),
    (3, Dtype::Bool),
    (2, Dtype::signed(8)),
    (2, Dtype::unsigned(8)),
    (1, Dtype::signed(16)),
    (1, Dtype::unsigned(16)),
    (1, Dtype::unsigned(32)),
    (1, Dtype::unsigned(64)),
];

pub trait Chance {
    /// True so many times in a hundred.
    fn percent(&mut self, share: u32) -> bool;

    /// One of a few, each of which follows its weight.
    fn weighted<T: Copy, const N: usize>(&mut self, items: &[(u32, T); N]) -> T;

    /// A small shape with no empty axis.
    fn shape(&mut self) -> Vec<usize>;

    /// Another shape for so many elements.
    fn factors(&mut self, count: usize) -> Vec<usize>;
}

impl Chance for Rng {
    fn percent(&mut self, share: u32) -> bool {
        self.odds(share, 100)
    }

    fn weighted<T: Copy, const N: usize>(&mut self, items: &[(u32, T); N]) -> T {
        let mut left = self.u32(..items.iter().map(|item| item.0).sum::<u32>());
        for &(weight, item) in items {
            match left.checked_sub(weight) {
                Some(rest) => left = rest,
                None => return item,
            }
        }
        items[0].1
    }

    fn shape(&mut self) -> Vec<usize> {
        const MOST_ELEMENTS: usize = 200;
        let rank = self.weighted(&[(2, 0), (8, 1), (24, 2), (26, 3), (36, 4), (4, 5)]);
        let mut shape = vec![1; rank];
        for axis in (0..rank).rev() {
            let extent = self.weighted(&[(3, 1), (5, 2), (5, 3), (6, 4), (2, 5), (2, 6), (2, 8), (1, 17)]);
            shape[axis] = extent.min(MOST_ELEMENTS / shape.iter().product::<usize>());
        }
        shape
    }

    fn factors(&mut self, count: usize) -> Vec<usize> {
        let mut shape = vec![count];
        for _ in 0..self.usize(..4) {
            let divisor = (2..=8).filter(|&divisor| shape[0].is_multiple_of(divisor)).chain([1]).collect::<Vec<_>>();
            let divisor = self.choice(divisor).unwrap_or(1);
            shape[0] /= divisor;
            shape.push(divisor);
        }
        self.shuffle(&mut shape);
        shape
    }
}
