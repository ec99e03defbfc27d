//! `diff_artifacts`

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use unlower_read::Input;

use super::{ANSWER_BYTES, Call, read, refuse_streams};
use crate::arguments::{Reading, SecondModule};
use crate::diff::{Diff, Passes};
use crate::{DiffOptions, Error};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"a": "model.tosa.mlir", "b": "model.linalg.mlir", "run": true}, {"a": "passes.log"}]))]
pub(super) struct Arguments {
    /// The first file or folder. A relative path starts at the server's working folder.
    a: String,
    /// What to compare it with. Without this or `module_b`, the answer is what each pass in `a` did.
    b: Option<String>,
    #[serde(flatten)]
    diff: DiffOptions,
    #[serde(flatten)]
    reading: Reading,
    #[serde(flatten)]
    second: SecondModule,
    /// For the passes: 0, or the `next_offset` of the page before.
    #[serde(default)]
    offset: usize,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is only for the schema")]
pub(super) enum Answer {
    Diff(Box<Diff>),
    Passes(Passes),
}

impl Call for Arguments {
    const NAME: &str = "diff_artifacts";
    const TITLE: &str = "Compare two modules, or the passes in a log";
    const DESCRIPTION: &str = "Compares two inputs that analyze_mlir_artifact reads, blind to the names of values: which ops \
        were added, removed, changed or rewired, which constants have other numbers, which operators differ, and what each \
        source line became. With `run` it evaluates both on the same inputs, in any dialects, and names the first value \
        that differs. Given only a pass log or a dump folder, it says what each pass did.";
    type Answer = Answer;

    fn run(self) -> Result<Value, Error> {
        let first = self.reading.options();
        let Some((b, second)) = self.second.choose(&self.a, self.b.as_ref(), &first, &self.diff)? else {
            refuse_streams(&self.a)?;
            let passes = Input::open(self.a.as_ref())
                .map_err(Error::from)
                .and_then(|input| Passes::of(&input, first.llvm, self.offset, ANSWER_BYTES));
            return Ok(json!(passes.map_err(|error| error.about(&self.a))?));
        };
        Ok(json!(Diff::of([&read(&self.a, &first)?, &read(b, &second)?], &self.diff).within(ANSWER_BYTES)))
    }
}
