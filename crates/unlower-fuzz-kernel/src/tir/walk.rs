//! The state of a random walk over TVM's schedule primitives.

use fastrand::Rng;
use unlower_fuzz_core::{Draw, listed};

use super::nests::{Block, Loop, Nests};
use crate::kernel::{Kernel, Tensor};
use crate::step::{Need, Part, Step, dial};

pub(super) const FACTORS: [usize; 10] = [1, 2, 2, 2, 3, 3, 4, 4, 5, 8];

/// Makes a step for the current block. `None` if there is none of its kind.
pub(super) type Move = fn(&mut Walk<'_>) -> Option<Step>;

pub(super) struct Walk<'a> {
    pub kernel: &'a Kernel,
    pub rng: &'a mut Rng,
    pub nests: Nests,
    /// The block at which the next step aims.
    pub at: usize,
    pub block: Block,
    /// The stages whose layout has changed, and with it their rank.
    pub laid_out: Vec<usize>,
}

impl Walk<'_> {
    pub(super) fn advance(&mut self, moves: &[Move]) -> Option<Step> {
        if self.at >= self.nests.blocks.len() || self.rng.bool() {
            self.at = self.rng.choice(0..self.nests.blocks.len())?;
        }
        self.block = self.nests.blocks[self.at].clone();
        self.rng.pick(moves)(self)
    }

    /// The depth of one of the block's loops that has no mark.
    pub(super) fn depth(&mut self, is_wanted: impl Fn(&Loop) -> bool) -> Option<usize> {
        let loops = self.block.loops.iter().enumerate();
        self.rng.choice(loops.filter(|(_, it)| !it.is_marked && is_wanted(it)).map(|(at, _)| at).collect::<Vec<_>>())
    }

    pub(super) fn other(&mut self, is_wanted: impl Fn(&Block, &Block) -> bool) -> Option<usize> {
        let all = 0..self.nests.blocks.len();
        self.rng.choice(
            all.filter(|&at| at != self.at && is_wanted(&self.block, &self.nests.blocks[at])).collect::<Vec<_>>(),
        )
    }

    /// The stage whose own block it is.
    pub(super) fn stage(&self) -> Option<&Tensor> {
        self.kernel.stages().find(|stage| stage.name() == self.block.name)
    }

    pub(super) fn factor(&mut self) -> String {
        dial(self.rng.pick(&FACTORS), 1)
    }

    /// A call of the primitive `name`.
    pub(super) fn part(&self, name: &str, args: String, needs: &[Need]) -> Part {
        Part::new(name, format!("s.{name}({args})"), &[needs, &[self.block.need]].concat())
    }

    pub(super) fn step(&self, name: &str, args: String) -> Option<Step> {
        Some(self.part(name, args, &[]).into())
    }

    /// A lambda of `rank` indices that is one to one, and whether it leaves gaps.
    pub(super) fn index_map(&mut self, rank: usize) -> Option<(String, bool)> {
        let names: Vec<String> = (0..rank).map(|axis| format!("x{axis}")).collect();
        let (mut results, axis, factor) = (names.clone(), self.rng.choice(0..rank)?, self.rng.usize(2..=4));
        let is_split = !self.rng.odds(1, 4);
        if is_split {
            results[axis] = format!("x{axis} // {factor}");
            results.push(format!("x{axis} % {factor}"));
        }
        self.rng.shuffle(&mut results);
        Some((format!("lambda {}: [{}]", listed(&names), listed(results)), is_split))
    }
}
