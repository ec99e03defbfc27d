//! Random choices that every generator makes.

use fastrand::Rng;

/// A seed names a campaign's programs, so a change to the bits that a method draws changes every campaign.
pub trait Draw {
    /// True once in `times`.
    fn one_in(&mut self, times: usize) -> bool;

    /// True `hits` times in `tries`. It draws other bits than [`Self::one_in`].
    fn odds(&mut self, hits: u32, tries: u32) -> bool;

    /// One of `choices`, which must not be empty.
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T;

    /// The numbers below `count`, in any order.
    fn permutation(&mut self, count: usize) -> Vec<usize>;
}

impl Draw for Rng {
    fn one_in(&mut self, times: usize) -> bool {
        self.usize(..times) == 0
    }

    fn odds(&mut self, hits: u32, tries: u32) -> bool {
        self.u32(..tries) < hits
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())].clone()
    }

    fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        self.shuffle(&mut order);
        order
    }
}
