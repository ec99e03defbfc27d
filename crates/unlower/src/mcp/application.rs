//! `analyze_webgpu_application`

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::evidence::{Evidence, OrEvidence};
use super::paging::{OrPage, Paging, name_of};
use super::request::Request;
use super::tool::Call;
use crate::Error;
use crate::face::Face;
use crate::webgpu::report::{AppReport, AppSummary};
use crate::webgpu::{Expected, Opened};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"path": "app/"}, {"path": "app.capture", "detail": "dispatches", "offset": 20}]))]
pub(super) struct Arguments {
    /// A folder, a page, a script, a capture or a TVM `.wasm` library. A relative path starts at the server's working folder.
    path: PathBuf,
    /// What to answer with: a `summary`, or a page of one list.
    #[serde(default)]
    detail: Detail,
    #[serde(flatten)]
    paging: Paging,
    #[serde(flatten)]
    evidence: Evidence,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Detail {
    #[default]
    Summary,
    Problems,
    Dispatches,
    Draws,
    Passes,
    Copies,
    Uploads,
    Readbacks,
    Operators,
    Shaders,
    Pipelines,
    BindGroupLayouts,
    Buffers,
    Textures,
    Samplers,
    Devices,
    Parameters,
    Sites,
}

impl Call for Arguments {
    const NAME: &str = "analyze_webgpu_application";
    const TITLE: &str = "Analyze a WebGPU app";
    const DESCRIPTION: &str = "Says what a WebGPU app asks of the GPU, with no browser. It reads a folder, an HTML page, a JS or \
        TS file or bundle, a file from `capture_webgpu_application`, or a TVM or WebLLM `.wasm` library. By default it \
        answers with a summary: the `network` that its kernels compute (matmul, conv, attention and more, verified by \
        running them in an interpreter), the work in order with repeats folded, which JS arrays fill which WGSL fields, and \
        `problems` such as data laid out unlike the WGSL struct or a missing usage flag, each with its place in JS and in \
        WGSL. `detail` chooses instead a page of one list; entries name each other by index. If `libraries` is not empty \
        for a source, the shaders are built at run time, so capture the app. `analyze_wgsl_shader` reads one of its shaders.";
    type Answer = OrEvidence<OrPage<AppSummary<'static>>>;

    fn run(self, request: &Request) -> Result<Value, Error> {
        let mut analysis = request.with_opened(&self.path, Expected::Application, Opened::into_webgpu)?;
        let (name, bytes) = (name_of(self.detail), self.evidence.answer_bytes());
        let answer = if let Detail::Summary = self.detail {
            self.paging.refuse()?;
            json!(AppSummary::of(&analysis).within(bytes))
        } else {
            analysis.leave_source_unread();
            if !matches!(self.detail, Detail::Problems | Detail::Dispatches | Detail::Operators) {
                analysis.leave_kernels_unrecognised();
            }
            self.paging.of_list(&name, AppReport::of(&analysis).list(&name), bytes)?
        };
        self.evidence.of_app::<Self>(&analysis, answer, self.paging.beside(json!({"detail": name})))
    }
}
