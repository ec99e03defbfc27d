//! The names in locations. Nearly every op has its own, so they are not interned, and stay in the input if they can.

use bytes::Bytes;

/// A byte string in a [`Context`](crate::Context). Equal strings may have different labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    /// An offset in the shared bytes or, if `length` is [`COPIED`], an index among the copies.
    start: u32,
    length: u32,
}

const COPIED: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(crate) struct Labels {
    pub shared: Bytes,
    copies: Vec<Box<[u8]>>,
}

impl Labels {
    #[inline]
    pub fn add(&mut self, text: &[u8]) -> Label {
        let start = text.as_ptr().addr().wrapping_sub(self.shared.as_ptr().addr());
        if start.saturating_add(text.len()) <= self.shared.len().min(COPIED as usize - 1) {
            return Label { start: start as u32, length: text.len() as u32 };
        }
        self.copies.push(text.into());
        Label { start: self.copies.len() as u32 - 1, length: COPIED }
    }

    pub fn get(&self, label: Label) -> &[u8] {
        match label.length {
            COPIED => &self.copies[label.start as usize],
            length => &self.shared[label.start as usize..][..length as usize],
        }
    }
}
