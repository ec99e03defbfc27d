//! Collects what a reader did not understand, once for each kind of thing.

use std::collections::BTreeMap;

const MOST_LISTED: usize = 100;

/// Sentences, without their full stops, that become a module's limitations.
#[derive(Debug, Default)]
pub struct Notes {
    /// For each sentence: its place in the order of discovery, and how often it applied.
    seen: BTreeMap<String, (usize, usize)>,
    total: usize,
}

impl Notes {
    /// Notes that `sentence` applied once more.
    pub fn add(&mut self, sentence: String) {
        self.add_times(sentence, 1);
    }

    /// Notes that `sentence` applied `times` more times.
    pub fn add_times(&mut self, sentence: String, times: usize) {
        let place = self.seen.len();
        self.total += times;
        self.seen.entry(sentence).or_insert((place, 0)).1 += times;
    }

    /// How often any sentence has applied.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The sentences in the order of discovery, with their counts.
    pub fn into_limitations(self) -> Vec<String> {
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
