//! `test_compiler`

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unlower_fuzz::Summary;

use super::answer::ANSWER_BYTES;
use super::request::{Request, check_destination};
use super::tool::Call;
use crate::face::Face;
use crate::report::{fitting, json_size, keep_within};
use crate::{Error, FuzzOptions};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [
    {"target": "onnxruntime", "stage": "graph", "time": 30, "out": "run1"},
    {"target": "tvm", "python": ".venv/bin/python", "known": ["run1"], "tests": 500, "out": "run2"},
]))]
pub(super) struct Arguments {
    /// onnxruntime, tvm, openvino, iree, xla, inductor or mlir; `tvm==0.25.0.post1` for a release; or an adapter's .py.
    target: String,
    /// The campaign's folder: a new one, or that of a campaign to go on with.
    out: PathBuf,
    /// The first finding to list: 0, or the `next_offset` of the page before. With `tests: 0`, nothing more is tested.
    #[serde(default)]
    offset: usize,
    #[serde(flatten)]
    options: FuzzOptions,
}

/// A campaign, with a page of its findings.
#[derive(Serialize, JsonSchema)]
pub(super) struct Answer {
    #[serde(flatten)]
    summary: Summary,
    /// How many findings the campaign has.
    finding_total: usize,
    /// Where the next page starts; null after the last.
    next_offset: Option<usize>,
}

impl Answer {
    fn of(mut summary: Summary, offset: usize) -> Self {
        keep_within(&mut summary.limitations, ANSWER_BYTES / 8);
        summary.operators.clear();
        let passes = summary.passes_fired.len();
        while json_size(&summary.passes_fired) > ANSWER_BYTES / 4 {
            summary.passes_fired.pop_last();
        }
        if summary.passes_fired.len() < passes {
            summary.limitations.push(format!("{passes} passes fired, and not all are listed."));
        }
        let all = std::mem::take(&mut summary.findings);
        let (finding_total, room) = (all.len(), ANSWER_BYTES.saturating_sub(json_size(&summary)));
        summary.findings = fitting(all.into_iter().skip(offset), room);
        let next_offset = Some(offset.saturating_add(summary.findings.len())).filter(|&next| next < finding_total);
        Self { summary, finding_total, next_offset }
    }
}

impl Call for Arguments {
    const NAME: &str = "test_compiler";
    const TITLE: &str = "Find bugs in an AI compiler";
    const DESCRIPTION: &str = "Tests a compiler's model loading, graph optimisations and kernel optimisations with \
        generated programs, for a minute unless `time` or `tests` says otherwise. Each distinct bug gets a folder with a \
        reduced model, the guilty pass, a report.md and a repro.py. Without `python`, the first call installs the \
        compiler from PyPI, which takes minutes. It reports progress, and a call that is cancelled or repeated goes on \
        where it was. The table of operators is left out; export_artifact shows it, as the folder's `html`.";
    const WRITES_FILES: bool = true;
    const RUNS_CODE: bool = true;
    type Answer = Answer;

    fn run(self, request: &Request) -> Result<Value, Error> {
        check_destination(&self.out, true)?;
        request.progress().begin(format_args!("starting {}", self.target));
        let campaign = crate::test_compiler(&self.target, &self.out, &self.options, |tested| request.advance(tested))?;
        Ok(json!(Answer::of(campaign.0, self.offset)))
    }
}
