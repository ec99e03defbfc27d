//! The ids by which the instructions of one computation refer to each other.

use hashbrown::HashMap;
use unlower_ir::ValueId;

/// Newer files have the computation's id in the upper half of an instruction's, though not in every reference.
pub(super) fn local_id(id: i64) -> u32 {
    id as u32
}

#[derive(Default)]
pub(super) struct Ids {
    /// Ids mostly count from 0, and then need no hashing.
    low: Vec<Option<ValueId>>,
    others: HashMap<u32, ValueId>,
}

impl Ids {
    /// Forgets the last computation, for one of `count` instructions.
    pub fn restart(&mut self, count: usize) {
        self.low.clear();
        self.low.resize(2 * count, None);
        self.others = HashMap::new();
    }

    #[inline]
    pub fn get(&self, id: i64) -> Option<ValueId> {
        self.low.get(local_id(id) as usize).copied().unwrap_or_else(|| self.others.get(&local_id(id)).copied())
    }

    /// Returns the value that had the id before, if any did.
    #[inline]
    pub fn insert(&mut self, id: i64, value: ValueId) -> Option<ValueId> {
        match self.low.get_mut(local_id(id) as usize) {
            Some(slot) => slot.replace(value),
            None => self.others.insert(local_id(id), value),
        }
    }
}
