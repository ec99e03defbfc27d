//! A module's constant data. None of it is read.

use hashbrown::HashSet;
use unlower_ir::{AttrId, Attribute, Context, DenseLayout, Module, OpId, Symbol};

/// The attributes in which constants, globals and variables keep their data.
pub(crate) const DATA_ATTRIBUTES: [&str; 4] = ["value", "values", "initial_value", "sparse_value"];

/// A module's constant tensors, without splats. One that several ops share counts once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    /// The size of their data.
    pub bytes: u64,
    /// How many there are.
    pub tensors: usize,
    /// How many more are named, with their data left out of the file.
    pub absent: usize,
}

/// The size of a dense or sparse constant's data, as the file holds it.
pub fn stored_bytes(context: &Context, constant: AttrId) -> Option<u64> {
    let dense = |part: AttrId| match context.plain(part) {
        Attribute::Dense(dense) => Some(dense.data.len() as u64),
        _ => None,
    };
    match context.plain(constant) {
        Attribute::Sparse { indices, values, .. } => Some(dense(*indices)? + dense(*values)?),
        _ => dense(constant),
    }
}

/// Each op that holds a constant, with that attribute. It may be of any kind.
pub fn constants(module: &Module) -> impl Iterator<Item = (OpId, AttrId)> {
    let names: Vec<Symbol> = DATA_ATTRIBUTES.iter().filter_map(|name| module.context.find_symbol(name)).collect();
    let mut known = vec![None; module.context.attributes().len()];
    // Ops share their dictionaries, so each is searched once.
    let mut find = move |dictionary: AttrId| {
        *known[dictionary.index()].get_or_insert_with(|| {
            module.context.entries(dictionary).iter().find(|entry| names.contains(&entry.0)).map(|entry| entry.1)
        })
    };
    module.ops().filter_map(move |op| Some((op, find(module[op].properties).or_else(|| find(module[op].attributes))?)))
}

impl Weights {
    /// Adds up the constants of ops, and the dialects' resources.
    pub fn of(module: &Module) -> Self {
        let (context, mut weights) = (&module.context, Self::default());
        let mut seen_resources: HashSet<Symbol> = HashSet::new();
        for (name, data) in module.blobs() {
            seen_resources.insert(name);
            weights.add(data.len() as u64);
        }
        let mut is_seen = vec![false; context.attributes().len()];
        for (_, constant) in constants(module) {
            match context.plain(constant) {
                _ if std::mem::replace(&mut is_seen[constant.index()], true) => {}
                Attribute::Dense(dense) if dense.layout == DenseLayout::Splat || dense.count == 0 => {}
                Attribute::Resource { name, .. } => weights.absent += usize::from(seen_resources.insert(*name)),
                _ => stored_bytes(context, constant).into_iter().for_each(|bytes| weights.add(bytes)),
            }
        }
        weights
    }

    fn add(&mut self, bytes: u64) {
        self.bytes += bytes;
        self.tensors += 1;
    }
}
