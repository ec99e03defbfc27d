//! Compares two modules: their graphs, whatever their values are called, and what they compute.

mod difference;
mod digest;
mod inputs;
mod matching;
mod run;

use unlower_ir::{Module, OpId};

pub use self::difference::{Difference, Severity};
pub use self::digest::Digest;
use self::matching::Partners;
pub use self::run::{Outcome, Run, run};

/// How an op differs from its partner. The first that holds is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It is only in the first module.
    Removed,
    /// It is only in the second.
    Added,
    /// Its attributes or its types differ.
    Changed,
    /// It takes other values.
    Rewired,
    /// It is a constant of the same type with other numbers.
    Weights,
}

/// One op that differs, with its place in each module.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Edit {
    pub change: Change,
    pub ops: [Option<OpId>; 2],
}

/// Two modules with their ops paired.
pub struct Comparison<'m> {
    /// Of the first and the second.
    pub digests: [Digest<'m>; 2],
    partners: Partners,
    /// In the first module's order, and then what the second adds.
    pub edits: Vec<Edit>,
}

impl<'m> Comparison<'m> {
    /// Reads all the weights of both.
    pub fn of(modules: [&'m Module; 2]) -> Self {
        let digests = modules.map(Digest::of);
        let (partners, [a, b]) = (Partners::of(&digests), &digests);
        let edit = |op: OpId| {
            let Some(partner) = partners.of_first(op) else {
                return Some(Edit { change: Change::Removed, ops: [Some(op), None] });
            };
            let links = a.links(op).iter().map(|link| (partners.of_first(link.op), link.slot));
            let change = match () {
                () if a.local(op) != b.local(partner) => Change::Changed,
                () if !links.eq(b.links(partner).iter().map(|link| (Some(link.op), link.slot))) => Change::Rewired,
                () if a.data(op) != b.data(partner) && a.data(op).min(b.data(partner)) != 0 => Change::Weights,
                () => return None,
            };
            Some(Edit { change, ops: [Some(op), Some(partner)] })
        };
        let added = modules[1]
            .ops()
            .filter(|&op| partners.of_second(op).is_none())
            .map(|op| Edit { change: Change::Added, ops: [None, Some(op)] });
        let edits = modules[0].ops().filter_map(edit).chain(added).collect();
        Self { digests, partners, edits }
    }

    /// How many constants have a partner of their type.
    pub fn paired_constants(&self) -> usize {
        let [a, b] = &self.digests;
        a.module
            .ops()
            .filter(|&op| {
                a.data(op) != 0
                    && self.partner(op).is_some_and(|partner| a.local(op) == b.local(partner) && b.data(partner) != 0)
            })
            .count()
    }

    /// The partner of an op of the first module.
    pub fn partner(&self, op: OpId) -> Option<OpId> {
        self.partners.of_first(op)
    }
}

/// Pairs of indices with equal keys, in the order of both lists. Each key takes the next free place that has it, unless
/// that skips much.
pub fn align(first: &[u64], second: &[u64]) -> Vec<(usize, usize)> {
    const FARTHEST: usize = 16;
    let (mut pairs, mut at) = (Vec::new(), (0, 0));
    while at.0 < first.len() && at.1 < second.len() {
        let mut nearest =
            (0..=FARTHEST).flat_map(|distance| (0..=distance).map(move |skip| (at.0 + skip, at.1 + distance - skip)));
        let found = nearest.find(|&(a, b)| first.get(a).is_some_and(|key| second.get(b) == Some(key)));
        pairs.extend(found);
        at = found.map_or((at.0 + 1, at.1 + 1), |(a, b)| (a + 1, b + 1));
    }
    pairs
}
