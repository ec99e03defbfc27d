//! Interned byte strings, stored end to end.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

#[derive(Debug, Default)]
pub(crate) struct StringPool {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl StringPool {
    #[inline]
    pub fn push(&mut self, text: &[u8]) -> usize {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
        self.ends.len() - 1
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.bytes[start..self.ends[index]]
    }
}

#[derive(Debug, Default)]
pub(crate) struct Symbols {
    pub pool: StringPool,
    table: HashTable<u32>,
    hasher: RandomState,
}

impl Symbols {
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let found = self.table.find(self.hasher.hash_one(text), |&index| self.pool.get(index as usize) == text);
        found.map(|&index| index as usize)
    }

    pub fn intern(&mut self, text: &[u8]) -> usize {
        self.find(text).unwrap_or_else(|| {
            let index = self.pool.push(text);
            let hash_of = |&index: &u32| self.hasher.hash_one(self.pool.get(index as usize));
            self.table.insert_unique(self.hasher.hash_one(text), index as u32, hash_of);
            index
        })
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }
}
