//! `analyze_mlir_artifact`

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unlower_analysis::Sources;

use super::evidence::{Evidence, OrEvidence};
use super::paging::Paging;
use super::request::Request;
use super::tool::Call;
use crate::arguments::Reading;
use crate::face::Face;
use crate::report::{Costs, ModuleList, OperatorPage, Page, Summary};
use crate::{Error, Options};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"path": "model.mlirbc"}, {"path": "model.mlir", "detail": "nodes", "offset": 100}]))]
pub(super) struct Arguments {
    /// The file or the folder. A relative path starts at the server's working folder.
    path: PathBuf,
    /// What to answer with. The default is `nodes` if `offset` or `limit` is given, and otherwise `summary`.
    detail: Option<Detail>,
    #[serde(flatten)]
    paging: Paging,
    /// Give the SHA-256 of each constant. This reads the weights.
    #[serde(default)]
    digests: bool,
    #[serde(flatten)]
    reading: Reading,
    #[serde(flatten)]
    evidence: Evidence,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Detail {
    Summary,
    Nodes,
    Operators,
    Costs,
    Modules,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is only for the schema")]
pub(super) enum Answer {
    Summary(Box<Summary>),
    Nodes(Page<'static>),
    Modules(ModuleList),
    Operators(OperatorPage<'static>),
    Costs(Costs),
}

impl Call for Arguments {
    const NAME: &str = "analyze_mlir_artifact";
    const TITLE: &str = "Analyze compiler IR";
    const DESCRIPTION: &str = "Reads ML compiler IR of any version without LLVM: MLIR bytecode or text (StableHLO, VHLO, \
        TOSA, linalg, torch, Triton and more), XLA HLO, ONNX or a TOSA flatbuffer, alone or inside a jax.export file, a \
        SavedModel, a binary, a pass log or a dump folder. By default it answers with a summary: the network's \
        architecture and heaviest operators, format, entry signatures, op counts, weights, and `limitations`, which lists \
        anything that was not understood. `detail` chooses instead a page of `nodes` (ops with operands, shapes, attributes \
        and source lines), a page of recognised `operators`, the `costs` of the heaviest functions and source lines, or the \
        input's `modules`, among which `module` chooses.";
    type Answer = OrEvidence<Answer>;

    fn run(self, request: &Request) -> Result<Value, Error> {
        let detail = self.detail.unwrap_or(if self.paging.is_given() { Detail::Nodes } else { Detail::Summary });
        let (offset, limit, bytes) = (self.paging.offset(), self.paging.limit(), self.evidence.answer_bytes());
        match detail {
            Detail::Summary | Detail::Costs => self.paging.refuse()?,
            // The list is most needed when a module cannot be read.
            Detail::Modules if !self.evidence.evidence => {
                let parts = request.with_input(&self.path, |input| Ok(input.into_parts()?))?;
                return Ok(json!(ModuleList::of(&parts, offset, limit, bytes)?));
            }
            _ => {}
        }
        let analysis = request.read(&self.path, &Options { digests: self.digests, ..self.reading.options() })?;
        request.progress().begin("analysing it");
        let answer = match detail {
            Detail::Summary => json!(Summary::of(&analysis).within(bytes)),
            Detail::Nodes => json!(Page::of(&analysis, offset, limit, bytes)?),
            Detail::Operators => json!(OperatorPage::of(&analysis, offset, limit, bytes)),
            Detail::Costs => {
                json!(Costs::of(analysis.module(), analysis.network(), &Sources::of(analysis.module())).within(bytes))
            }
            Detail::Modules => json!(ModuleList::of(&analysis.reading.parts, offset, limit, bytes)?),
        };
        self.evidence.of_module::<Self>(&analysis, answer, self.paging.beside(json!({"detail": detail})))
    }
}
