//! Answers that are an Evidence record for REA.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{ANSWER_BYTES, bounded, fits};
use super::tool::Call;
use crate::export::rea::{Finding, Record, check_subject};
use crate::{Analysis, Error, Generation, WebGpuAnalysis};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Evidence {
    /// Answer with an Evidence record for REA, which has the usual answer as its `normalized_result`.
    #[serde(default)]
    pub evidence: bool,
    /// With `evidence`: which generation of the format.
    #[serde(default)]
    generation: Generation,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is only for the schema")]
pub(super) enum OrEvidence<T> {
    Answer(T),
    Evidence(Record),
}

impl Evidence {
    /// How large the answer itself may be.
    pub fn answer_bytes(&self) -> usize {
        if self.evidence { ANSWER_BYTES * 3 / 4 } else { ANSWER_BYTES }
    }

    /// `parameters` are those that chose the answer, besides how the input was read.
    pub fn of_module<C: Call>(&self, analysis: &Analysis, answer: Value, parameters: Value) -> Result<Value, Error> {
        self.wrap::<C>(answer, parameters, |answer| Ok(Finding::about(analysis, answer)))
    }

    /// The subject is the file, a folder's page, or else the text that was given.
    pub fn of_app<C: Call>(&self, analysis: &WebGpuAnalysis, answer: Value, parameters: Value) -> Result<Value, Error> {
        self.wrap::<C>(answer, parameters, |answer| {
            check_subject(analysis).map(|()| Finding::about_app(analysis, answer))
        })
    }

    fn wrap<C: Call>(
        &self,
        answer: Value,
        parameters: Value,
        about: impl FnOnce(Value) -> Result<Finding, Error>,
    ) -> Result<Value, Error> {
        if !self.evidence {
            return Ok(answer);
        }
        let mut finding = about(bounded(answer, self.answer_bytes())?)?.within(ANSWER_BYTES / 8);
        finding.operation = C::NAME;
        finding.parameters.extend(parameters.as_object().cloned().unwrap_or_default());
        // Its id covers all of it, so it cannot be cut any more.
        let record = json!(finding.into_record(self.generation));
        if fits(&record, ANSWER_BYTES) { Ok(record) } else { Err(Error::answer_too_large()) }
    }
}
