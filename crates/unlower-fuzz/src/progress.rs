//! What a lane has done, and what its guidance has still to learn from that.

use unlower_fuzz_core::{Experience, Guidance};

use crate::row::{Outcome, Row};

#[derive(Default)]
pub(crate) struct Progress {
    /// The position after its last row.
    pub next: u64,
    /// Rows that its guidance has not learned from yet.
    pending: Vec<Row>,
}

impl Progress {
    /// Teaches `guidance` the rows before a position.
    pub fn teach(&mut self, guidance: &mut Guidance, before: u64) {
        for row in self.pending.drain(..self.pending.partition_point(|row| row.position < before)) {
            let Row { recipes, features, passes, .. } = &row;
            let has_passed = matches!(row.outcome, Outcome::Passed | Outcome::Undecided);
            guidance.learn(&Experience { recipes, features, passes, has_passed, keepsake: row.keepsake.as_deref() });
        }
    }

    pub fn add(&mut self, row: Row) {
        self.next = row.position + 1;
        self.pending.push(row);
    }
}
