//! The names of instructions. As in XLA, they are unique in a module: a name that is taken gets a number.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{Context, Label, ValueId};

use crate::graph::Graph;

/// A file that is mostly constants has far fewer names than its size suggests.
const MOST_EXPECTED: usize = 1 << 18;

struct Entry {
    name: Label,
    /// Kept, so that growing the table reads no name.
    hash: u32,
    /// What the text last defined with this name. `None` if the name was only made up.
    value: Option<ValueId>,
}

pub(super) struct Names {
    table: HashTable<Entry>,
    hasher: DefaultHashBuilder,
    /// For each name that has needed a number, the lowest that may be free.
    next_numbers: HashMap<Vec<u8>, usize>,
    /// Values before this one are those of earlier computations.
    first_value: usize,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

pub(super) fn numbered(stem: &[u8], number: usize) -> Vec<u8> {
    if number == 0 { stem.to_vec() } else { [stem, format!(".{number}").as_bytes()].concat() }
}

impl Names {
    pub fn expecting(count: usize) -> Self {
        let table = HashTable::with_capacity(count.min(MOST_EXPECTED));
        Self { table, hasher: DefaultHashBuilder::default(), next_numbers: HashMap::new(), first_value: 0 }
    }

    pub fn start_computation(&mut self, graph: &Graph) {
        self.first_value = graph.builder.values().len();
    }

    #[inline]
    fn entry(&mut self, context: &Context, name: &[u8]) -> (u32, Option<&mut Entry>) {
        // `add.10` to `add.19` get neighbouring slots, which saves most cache misses. The table's tag, the top seven
        // bits, must still tell them apart.
        let (&last, start) = name.split_last().unwrap_or((&0, name));
        let hash = (self.hasher.hash_one(start) as u32).wrapping_add(u32::from(last).wrapping_mul(1 << 25 | 1));
        (hash, self.table.find_mut(spread(hash), |entry| entry.hash == hash && context[entry.name] == *name))
    }

    #[inline]
    fn insert(&mut self, context: &mut Context, name: &[u8], hash: u32, value: Option<ValueId>) -> Label {
        let name = context.label(name);
        self.table.insert_unique(spread(hash), Entry { name, hash, value }, |entry| spread(entry.hash));
        name
    }

    /// The instruction of the open computation that the text calls `name`.
    #[inline]
    pub fn find(&mut self, graph: &Graph, name: &[u8]) -> Option<ValueId> {
        self.entry(&graph.builder.context, name).1?.value.filter(|value| value.index() >= self.first_value)
    }

    /// Gives the name at `offset` to the instruction that is added next, and returns its name in the module.
    #[inline]
    pub fn define(&mut self, graph: &mut Graph, name: &[u8], offset: usize) -> Result<Label> {
        let (value, first_value) = (Some(ValueId::new(graph.builder.values().len())), self.first_value);
        match self.entry(&graph.builder.context, name) {
            (hash, None) => Ok(self.insert(graph.context(), name, hash, value)),
            (_, Some(entry)) if entry.value.is_some_and(|known| known.index() >= first_value) => {
                Err(Error::new(offset, format!("this computation already has an instruction `{}`", excerpt(name))))
            }
            (_, Some(entry)) => {
                entry.value = value;
                graph.notes.add("An instruction whose name is taken has a new number after it, as in XLA".to_owned());
                Ok(self.invent(graph.context(), name))
            }
        }
    }

    /// `wanted` if that is free, and otherwise with the lowest free number.
    pub fn invent(&mut self, context: &mut Context, wanted: &[u8]) -> Label {
        if let (hash, None) = self.entry(context, wanted) {
            return self.insert(context, wanted, hash, None);
        }
        let is_number = |digits: &[u8]| !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
        let dot = memchr::memrchr(b'.', wanted).filter(|&dot| dot > 0 && is_number(&wanted[dot + 1..]));
        let stem = &wanted[..dot.unwrap_or(wanted.len())];
        // To XLA, `x` and `x.0` are one name.
        let first = usize::from(self.entry(context, stem).1.is_some());
        let mut number = self.next_numbers.get(stem).copied().unwrap_or(first);
        loop {
            let name = [stem, format!(".{number}").as_bytes()].concat();
            number += 1;
            if let (hash, None) = self.entry(context, &name) {
                self.next_numbers.insert(stem.to_vec(), number);
                return self.insert(context, &name, hash, None);
            }
        }
    }
}
