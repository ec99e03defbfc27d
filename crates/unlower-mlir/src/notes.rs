//! Collects what a reader did not understand, once for each kind of thing.

use std::collections::BTreeMap;

use unlower_ir::{Attribute, Module, Symbol};

use crate::dialects::{dialect_of, is_known};
use crate::error::excerpt;

const MOST_LISTED: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Notes {
    /// For each sentence: its place in the order of discovery, and how often it applied.
    seen: BTreeMap<String, (usize, usize)>,
    total: usize,
}

impl Notes {
    pub fn add(&mut self, sentence: String) {
        self.add_times(sentence, 1);
    }

    pub fn add_times(&mut self, sentence: String, times: usize) {
        let place = self.seen.len();
        self.total += times;
        self.seen.entry(sentence).or_insert((place, 0)).1 += times;
    }

    pub fn total(&self) -> usize {
        self.total
    }

    /// Adds what can be seen in the module itself, and stores all the notes in it.
    pub fn finish(mut self, mut module: Module) -> Module {
        self.add_unknown_dialects(&module);
        self.add_absent_resources(&module);
        module.limitations = self.into_limitations();
        module
    }

    fn add_unknown_dialects(&mut self, module: &Module) {
        for (name, count) in module.op_counts() {
            let dialect = dialect_of(&module.context[name]);
            if !is_known(dialect) {
                self.add_times(
                    format!("The dialect `{}` is not known: an op of it is shown as it is stored", excerpt(dialect)),
                    count,
                );
            }
        }
    }

    fn add_absent_resources(&mut self, module: &Module) {
        let present: hashbrown::HashSet<Symbol> = module.resources.iter().map(|resource| resource.name).collect();
        for attribute in module.context.attributes() {
            if matches!(attribute, Attribute::Resource { name, .. } if !present.contains(name)) {
                self.add("A `dense_resource` constant's data is not in the file".to_owned());
            }
        }
    }

    fn into_limitations(self) -> Vec<String> {
        let mut notes: Vec<_> = self.seen.into_iter().collect();
        notes.sort_by_key(|&(_, (place, _))| place);
        let unlisted = notes.len().saturating_sub(MOST_LISTED);
        let listed = notes.into_iter().take(MOST_LISTED).map(|(sentence, (_, times))| match times {
            1 => format!("{sentence}."),
            _ => format!("{sentence} ({times} times)."),
        });
        listed.chain((unlisted > 0).then(|| format!("{unlisted} more kinds of thing were not understood."))).collect()
    }
}
