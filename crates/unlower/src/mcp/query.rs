//! `query_graph`

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::evidence::{Evidence, OrEvidence};
use super::paging::Paging;
use super::request::Request;
use super::tool::Call;
use crate::arguments::Reading;
use crate::face::Face;
use crate::report::Matches;
use crate::{Error, Query};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"path": "model.mlirbc", "operator": "attention"}, {"path": "model.hlo", "line": "model.py:12"}]))]
pub(super) struct Arguments {
    /// The file or the folder. A relative path starts at the server's working folder.
    path: PathBuf,
    #[serde(flatten)]
    query: Query,
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    reading: Reading,
    #[serde(flatten)]
    evidence: Evidence,
}

impl Call for Arguments {
    const NAME: &str = "query_graph";
    const TITLE: &str = "Find ops in a graph";
    const DESCRIPTION: &str = "Finds ops in any input that analyze_mlir_artifact reads, or in the network that is \
        recovered from a WebGPU capture: by op, name, recognised operator, result type or source line, and by dataflow (the \
        producers or consumers of a value, or the slice between two). Conditions combine. \
        Each op comes with its attributes, operator, cost, and Python call stack.";
    type Answer = OrEvidence<Matches<'static>>;

    fn run(self, request: &Request) -> Result<Value, Error> {
        let analysis = request.read(&self.path, &self.reading.options())?;
        request.progress().begin("searching it");
        let (ops, bytes) = (self.query.select(&analysis)?, self.evidence.answer_bytes());
        let answer = json!(Matches::of(&analysis, &ops, self.paging.offset(), self.paging.limit(), bytes));
        self.evidence.of_module::<Self>(&analysis, answer, self.paging.beside(json!({"query": self.query})))
    }
}
