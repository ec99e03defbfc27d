//! What became of one test, and how it counts.

use serde::{Deserialize, Serialize};
use unlower_fuzz_core::Features;

use crate::summary::Summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Passed,
    Invalid,
    Unsupported,
    Undecided,
    Unconfirmed,
    Known,
    Failed,
}

/// One test.
pub(crate) struct Row {
    pub lane: String,
    /// Its index in its lane.
    pub position: u64,
    pub digest: u64,
    pub is_repeat: bool,
    pub outcome: Outcome,
    pub detail: String,
    pub finding: Option<String>,
    pub ops: Vec<String>,
    pub features: Features,
    pub recipes: Vec<String>,
    pub passes: Vec<String>,
    pub keepsake: Option<Vec<u8>>,
}

impl Row {
    /// Its finding must be in the summary already.
    pub fn count_in(&self, summary: &mut Summary) {
        if let Some(finding) = summary.findings.iter_mut().find(|finding| Some(&finding.id) == self.finding.as_ref()) {
            // The row that made the finding has a detail.
            finding.duplicates += u64::from(self.detail.is_empty());
        }
        if self.is_repeat {
            summary.repeats += 1;
            return;
        }
        summary.tests += 1;
        *summary.stages.entry(self.lane.clone()).or_default() += 1;
        *match self.outcome {
            Outcome::Passed => &mut summary.passed,
            Outcome::Invalid => &mut summary.invalid,
            Outcome::Unsupported => &mut summary.unsupported,
            Outcome::Undecided => &mut summary.undecided,
            Outcome::Unconfirmed => &mut summary.unconfirmed,
            Outcome::Known => &mut summary.known,
            Outcome::Failed => &mut summary.failed,
        } += 1;
        self.passes.iter().for_each(|pass| *summary.passes_fired.entry(pass.clone()).or_default() += 1);
        let ops: Features = self.ops.iter().cloned().collect();
        if self.outcome != Outcome::Passed && ops.len() > 1 {
            return;
        }
        let operators = summary.operators.entry(self.lane.rsplit('/').next().unwrap_or_default().into()).or_default();
        for op in ops {
            match self.outcome {
                Outcome::Passed => operators.entry(op).or_default().passed += 1,
                Outcome::Known | Outcome::Failed => operators.entry(op).or_default().failed += 1,
                Outcome::Unsupported => {
                    let support = operators.entry(op).or_default();
                    support.unsupported += 1;
                    support.reason.get_or_insert_with(|| self.detail.clone());
                }
                _ => {}
            }
        }
    }
}
