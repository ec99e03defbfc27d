//! `analyze_mlir_artifact`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unlower_analysis::Sources;
use unlower_read::Input;

use super::{Call, DEFAULT_PAGE_LENGTH, Evidence, OrEvidence, read, refuse_streams};
use crate::arguments::Reading;
use crate::report::{Costs, ModuleList, OperatorPage, Page, Summary};
use crate::{Error, Options};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"path": "model.mlirbc"}, {"path": "model.mlir", "detail": "nodes", "offset": 100}]))]
pub(super) struct Arguments {
    /// The file or the folder. A relative path starts at the server's working folder.
    path: String,
    /// What to answer with. The default is `nodes` if `offset` or `limit` is given, and otherwise `summary`.
    detail: Option<Detail>,
    /// The first item of the page: 0, a node's id, or the `next_offset` of the page before.
    offset: Option<usize>,
    /// The most items on the page. It also ends when it is as large as an answer may be.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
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

    fn run(self) -> Result<Value, Error> {
        let detail =
            self.detail.unwrap_or(if self.offset.or(self.limit).is_some() { Detail::Nodes } else { Detail::Summary });
        let (offset, limit) = (self.offset.unwrap_or(0), self.limit.unwrap_or(DEFAULT_PAGE_LENGTH));
        let bytes = self.evidence.answer_bytes();
        // The list is most needed when a module cannot be read.
        if matches!(detail, Detail::Modules) && !self.evidence.evidence {
            refuse_streams(&self.path)?;
            let parts = Input::open(self.path.as_ref()).and_then(Input::into_parts);
            let parts = parts.map_err(|error| Error::from(error).about(&self.path))?;
            return Ok(json!(ModuleList::of(&parts, offset, limit, bytes)?));
        }
        let analysis = read(&self.path, &Options { digests: self.digests, ..self.reading.options() })?;
        let answer = match detail {
            Detail::Summary => json!(Summary::of(&analysis).within(bytes)),
            Detail::Nodes => json!(Page::of(&analysis, offset, limit, bytes)?),
            Detail::Operators => json!(OperatorPage::of(&analysis, offset, limit.max(1), bytes)),
            Detail::Costs => {
                json!(Costs::of(analysis.module(), analysis.network(), &Sources::of(analysis.module())).within(bytes))
            }
            Detail::Modules => json!(ModuleList::of(&analysis.reading.parts, offset, limit, bytes)?),
        };
        Ok(self.evidence.wrap::<Self>(
            &analysis,
            answer,
            json!({"detail": detail, "offset": self.offset, "limit": self.limit}),
        ))
    }
}
