//! The pattern of what each expression stores in a block of bytes.

use unlower_calls::{ArrayKind, Store};

use crate::limits::MAX_STORES;
use crate::source::Location;

/// The storing expression, and the call of its function: a helper stores differently for each of its callers.
pub type Origin = (Option<Location>, Option<Location>);

#[derive(Clone)]
pub struct Pattern {
    pub origin: Origin,
    pub store: Store,
    /// How many elements of the last record are still to come.
    missing: u64,
}

#[derive(Clone, Default)]
pub struct Stores(pub Vec<Pattern>);

impl Stores {
    /// Fits a write into the pattern of its expression. Returns whether it could.
    ///
    /// A write that has a `stride` stands for all further rounds of a loop.
    pub fn extend(&mut self, origin: Origin, write: &Store) -> bool {
        let same = |pattern: &&mut Pattern| pattern.origin == origin && pattern.store.element == write.element;
        let Some(pattern) = self.0.iter_mut().rev().find(same) else { return self.0.len() >= MAX_STORES };
        let (store, size) = (&mut pattern.store, write.element.element_bytes());
        let Some(records) = store.records else { return true };
        if write.records.is_none() {
            (store.records, store.stride) = (None, if store.stride == 0 { write.stride } else { store.stride });
            return true;
        }
        let last = store.offset + records.saturating_sub(1) * store.stride;
        let is_single = write.elements == 1;
        let is_like = write.records == Some(1) && (is_single || write.elements == store.elements);
        if is_single && pattern.missing > 0 && write.offset == last + (store.elements - pattern.missing) * size {
            pattern.missing -= 1;
        } else if is_single && records == 1 && write.offset == last + store.elements * size {
            store.elements += 1;
        } else if is_like
            && write.offset >= last + store.elements * size
            && (records == 1 || write.offset == last + store.stride)
        {
            (store.stride, store.records) = (write.offset - last, Some(records + 1));
            pattern.missing = store.elements - write.elements;
        } else {
            // The same bytes again, as in the next frame, or else a new pattern.
            let is_within = write.offset.checked_sub(store.offset).is_some_and(|distance| {
                write.offset < last + store.elements * size
                    && distance.checked_rem(store.stride).unwrap_or(distance) < store.elements * size
            });
            return is_within || self.0.len() >= MAX_STORES;
        }
        true
    }

    pub fn add(&mut self, origin: Origin, store: Store) {
        let is_known =
            |it: &Pattern| it.origin == origin && it.store.offset == store.offset && it.store.element == store.element;
        // Copies add to an offset, and no buffer is as long as this.
        if self.0.len() < MAX_STORES && store.offset < 1 << 53 && !self.0.iter().any(is_known) {
            self.0.push(Pattern { origin, store, missing: 0 });
        }
    }

    /// The patterns as they lie in the bytes from `start` to `end`.
    pub fn within(&self, start: u64, end: Option<u64>) -> impl Iterator<Item = (Origin, Store)> {
        self.0.iter().filter_map(move |pattern| {
            Some((pattern.origin, clip(pattern.store.clone(), start, end.unwrap_or(u64::MAX))?))
        })
    }
}

fn clip(mut store: Store, start: u64, end: u64) -> Option<Store> {
    let size = store.element.element_bytes();
    if store.stride == 0 {
        let (first, last) = (store.offset.max(start), (store.offset + store.elements * size).min(end));
        (store.offset, store.elements) = (first - start, last.checked_sub(first)? / size);
        return (store.elements > 0).then_some(store);
    }
    let skipped = start.saturating_sub(store.offset).div_ceil(store.stride);
    let first = store.offset + skipped * store.stride;
    let room = end.checked_sub(first)?.div_ceil(store.stride);
    store.records = store.records.map(|records| records.saturating_sub(skipped).min(room));
    store.offset = first - start;
    if store.records == Some(1) {
        store.stride = 0;
    }
    (room > 0 && store.records != Some(0)).then_some(store)
}

/// One run of elements, not yet tied to its place in the source.
pub fn run(element: ArrayKind, offset: u64, elements: u64) -> Store {
    Store { element, offset, elements, records: Some(1), stride: 0, expression: None, site: None }
}
