//! A ceiling on what an input may ask for.

use crate::{Error, Result};

/// A named ceiling. Each reader keeps its own in one file, and the docs list them.
pub struct Limit {
    /// The most that is allowed.
    pub most: usize,
    /// What is counted.
    pub name: &'static str,
}

impl Limit {
    /// Refuses an `amount` over the limit, as an error at `offset`.
    #[inline]
    pub fn check(&self, amount: usize, offset: usize) -> Result<()> {
        if amount <= self.most { Ok(()) } else { Err(self.exceeded(offset)) }
    }

    #[cold]
    fn exceeded(&self, offset: usize) -> Error {
        Error::new(offset, format!("over the limit on {} ({})", self.name, self.most)).into_final()
    }
}
