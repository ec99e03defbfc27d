//! Pairs the ops of two modules, block by block. Strong evidence goes first, and weaker kinds get what is left.

use hashbrown::HashMap;
use unlower_ir::OpId;

use super::digest::{Digest, hash};
use crate::Sources;

/// By op of each module: its partner in the other.
pub(super) struct Partners([Vec<Option<OpId>>; 2]);

struct Matcher<'a> {
    digests: &'a [Digest<'a>; 2],
    partners: Partners,
    /// With and without the constants' numbers.
    deep: [[Vec<u64>; 2]; 2],
    sources: [Sources<'a>; 2],
    /// Pairs whose operands have not been looked at.
    fresh: Vec<[OpId; 2]>,
    /// Pairs whose regions have not.
    unopened: Vec<[OpId; 2]>,
}

impl Partners {
    pub fn of(digests: &[Digest<'_>; 2]) -> Self {
        let mut matcher = Matcher {
            digests,
            partners: Self(digests.each_ref().map(|digest| vec![None; digest.module.ops().len()])),
            deep: [true, false].map(|with_data| digests.each_ref().map(|digest| digest.deep(with_data))),
            sources: digests.each_ref().map(|digest| Sources::of(digest.module)),
            fresh: Vec::new(),
            unopened: Vec::new(),
        };
        matcher.pair([OpId::ROOT; 2]);
        while let Some(pair) = matcher.unopened.pop() {
            let [first, second] = [0, 1].map(|side| digests[side].module.regions(pair[side]));
            for blocks in first.iter().zip(second).flat_map(|(first, second)| first.iter().zip(second)) {
                matcher.fresh.push(pair);
                matcher.pair_children([
                    digests[0].module.children(*blocks.0).collect(),
                    digests[1].module.children(*blocks.1).collect(),
                ]);
            }
        }
        matcher.partners
    }

    pub fn of_first(&self, op: OpId) -> Option<OpId> {
        self.0[0][op.index()]
    }

    pub fn of_second(&self, op: OpId) -> Option<OpId> {
        self.0[1][op.index()]
    }
}

impl Matcher<'_> {
    fn is_single(&self, side: usize, op: OpId) -> bool {
        self.partners.0[side][op.index()].is_none()
    }

    fn pair(&mut self, pair: [OpId; 2]) {
        (self.partners.0[0][pair[0].index()], self.partners.0[1][pair[1].index()]) = (Some(pair[1]), Some(pair[0]));
        self.fresh.push(pair);
        self.unopened.push(pair);
    }

    fn pair_children(&mut self, mut ops: [Vec<OpId>; 2]) {
        let last = [ops[0].last().copied(), ops[1].last().copied()];
        self.pair_by(&mut ops, true, |matcher, side, op| {
            let module = matcher.digests[side].module;
            let is_entry = module.attribute(op, "entry").is_some();
            let is_exit = Some(op) == last[side] && module.results(op).len() == 0 && module.regions(op).is_empty();
            module.attribute(op, "sym_name").map(|_| hash(module.own_name(op))).or((is_entry || is_exit).then_some(0))
        });
        let deep = |with_data: bool| {
            move |matcher: &Self, side: usize, op: OpId| Some(matcher.deep[usize::from(!with_data)][side][op.index()])
        };
        self.pair_by(&mut ops, true, deep(true));
        self.pair_producers();
        self.pair_by(&mut ops, false, deep(true));
        self.pair_by(&mut ops, false, deep(false));
        self.pair_producers();
        self.pair_consumers(&ops);
        self.pair_by(&mut ops, false, |matcher, side, op| {
            let position = matcher.sources[side].line(op)?;
            Some(hash((&matcher.digests[side].module.context[position.file], position.line, position.column)))
        });
        self.pair_by(&mut ops, false, |matcher, side, op| {
            Some(matcher.digests[side].local(op))
                .filter(|_| {
                    !matcher.digests[side].module.regions(op).is_empty() || matcher.digests[side].links(op).is_empty()
                })
                .filter(|_| matcher.digests[side].data(op) == 0)
        });
        self.pair_producers();
    }

    /// Pairs, in their order, single ops of one name that have one key.
    fn pair_by(
        &mut self,
        ops: &mut [Vec<OpId>; 2],
        must_be_unique: bool,
        key: impl Fn(&Self, usize, OpId) -> Option<u64>,
    ) {
        (0..2).for_each(|side| ops[side].retain(|&op| self.is_single(side, op)));
        if ops.iter().any(Vec::is_empty) {
            return;
        }
        let [first, second] = [0, 1].map(|side| {
            let mut keyed: Vec<_> = ops[side]
                .iter()
                .filter_map(|&op| Some((hash((self.digests[side].module.name(op), key(self, side, op)?)), op)))
                .collect();
            keyed.sort_unstable();
            keyed
        });
        for group in first.chunk_by(|a, b| a.0 == b.0) {
            let others = &second[second.partition_point(|other| other.0 < group[0].0)
                ..second.partition_point(|other| other.0 <= group[0].0)];
            if !must_be_unique || group.len() == 1 && others.len() == 1 {
                group.iter().zip(others).for_each(|(own, other)| self.pair([own.1, other.1]));
            }
        }
    }

    fn may_pair(&self, [own, other]: [OpId; 2]) -> bool {
        let [first, second] = self.digests.each_ref().map(|digest| digest.module);
        let parents_pair = first.parent(own).and_then(|parent| self.partners.of_first(parent)) == second.parent(other);
        self.is_single(0, own) && self.is_single(1, other) && first.name(own) == second.name(other) && parents_pair
    }

    /// What partners use in the same place are partners too.
    fn pair_producers(&mut self) {
        let [first, second] = self.digests;
        while let Some([own, other]) = self.fresh.pop() {
            for (own, other) in first.links(own).iter().zip(second.links(other)) {
                if self.may_pair([own.op, other.op]) {
                    self.pair([own.op, other.op]);
                }
            }
        }
    }

    /// So are ops of one name that use partners.
    fn pair_consumers(&mut self, ops: &[Vec<OpId>; 2]) {
        let [first, second] = self.digests;
        let mut waiting: HashMap<u64, Vec<OpId>> = HashMap::new();
        for &op in ops[1].iter().rev().filter(|&&op| self.is_single(1, op)) {
            second.links(op).first().into_iter().for_each(|link| {
                waiting.entry(hash((second.module.name(op), link.op, link.slot))).or_default().push(op)
            });
        }
        for &op in &ops[0] {
            let key = first
                .links(op)
                .first()
                .and_then(|link| Some(hash((first.module.name(op), self.partners.of_first(link.op)?, link.slot))));
            let other = key.filter(|_| self.is_single(0, op)).and_then(|key| waiting.get_mut(&key)?.pop());
            if let Some(other) = other.filter(|&other| self.may_pair([op, other])) {
                self.pair([op, other]);
            }
        }
    }
}
