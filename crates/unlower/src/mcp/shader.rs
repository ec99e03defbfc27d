//! `analyze_wgsl_shader`

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unlower_wgsl::HOLE;

use super::evidence::{Evidence, OrEvidence};
use super::paging::{OrPage, Paging, name_of};
use super::request::Request;
use super::tool::Call;
use crate::Error;
use crate::face::Face;
use crate::webgpu::report::{ShaderReport, cut_to};
use crate::webgpu::{Expected, Opened};

/// A longer line of code is given in pieces.
const PIECE_CHARACTERS: usize = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"path": "blur.wgsl"}, {"path": "app.capture", "shader": 3, "detail": "code"}]))]
pub(super) struct Arguments {
    /// A WGSL file or, with `shader`, an app. A relative path starts at the server's working folder.
    path: Option<PathBuf>,
    /// The WGSL itself, in place of `path`.
    code: Option<String>,
    /// Which of an app's `shaders` to read.
    shader: Option<usize>,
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
    EntryPoints,
    Bindings,
    Structs,
    Overrides,
    Constants,
    Operators,
    Problems,
    Ast,
    Code,
}

/// The lines of a shader with their ends, so that together they are its text.
fn code_pieces(source: &str) -> Vec<String> {
    let pieces = |line: &str| {
        line.chars().collect::<Vec<_>>().chunks(PIECE_CHARACTERS).map(String::from_iter).collect::<Vec<_>>()
    };
    source.replace(HOLE, "${…}").split_inclusive('\n').flat_map(pieces).collect()
}

impl Call for Arguments {
    const NAME: &str = "analyze_wgsl_shader";
    const TITLE: &str = "Analyze a WGSL shader";
    const DESCRIPTION: &str = "Reads a WGSL shader: a file, the text in `code`, or number `shader` of an app, a capture or a TVM \
        library. By default it answers with its entry points (stage, workgroup size, inputs, outputs, and the resources \
        that each reads and writes), its bindings, its structs with offsets and padding, its overrides, its errors, \
        and the `operators` that its kernels compute. `detail` chooses instead a page of one of those lists, of \
        the typed `ast` (one entry a declaration), or of the lines of its `code`.";
    type Answer = OrEvidence<OrPage<ShaderReport<'static>>>;

    fn run(self, request: &Request) -> Result<Value, Error> {
        let mut subject = match (&self.path, self.code, self.shader) {
            (Some(path), None, None) => request.with_opened(path, Expected::Shader, Opened::into_webgpu)?,
            (Some(path), None, Some(number)) => {
                let app = request.with_opened(path, Expected::Application, Opened::into_webgpu)?;
                let all = &app.app.shaders;
                let missing = format!("there is no shader {number}: the app has {}, numbered from 0", all.len());
                app.of_shader(&all.get(number).ok_or_else(|| Error::invalid_arguments(missing))?.shader.source)
            }
            (None, Some(code), None) => Opened::bytes(code.into(), Expected::Shader)?.into_webgpu()?,
            _ => return Err(Error::invalid_arguments("give `path`, `path` and `shader`, or `code`")),
        };
        subject.progress = request.progress();
        if !matches!(self.detail, Detail::Summary | Detail::Operators | Detail::Problems) {
            subject.leave_kernels_unrecognised();
        }
        let (subject, name, bytes) = (&subject, name_of(self.detail), self.evidence.answer_bytes());
        let shader = subject.shader().ok_or_else(|| Error::no_webgpu("it is not WGSL"))?;
        let answer = match self.detail {
            Detail::Summary => {
                self.paging.refuse()?;
                let mut summary = json!(ShaderReport::without_tree(subject, shader));
                if cut_to(&mut summary, bytes) {
                    summary["limitations"] =
                        json!(["Lists and texts are cut short. `detail` gives each list in pages."]);
                }
                summary
            }
            Detail::Ast => {
                let declarations = json!(unlower_wgsl::syntax_tree(&shader.source))["children"].take();
                let declarations =
                    if let Value::Array(declarations) = declarations { declarations } else { Vec::new() };
                self.paging.of_list(&name, Some(&declarations), bytes)?
            }
            Detail::Code => self.paging.of_list(&name, Some(&code_pieces(&shader.source)), bytes)?,
            _ => self.paging.of_list(&name, ShaderReport::without_tree(subject, shader).list(&name), bytes)?,
        };
        let parameters = self.paging.beside(json!({"shader": self.shader, "detail": name}));
        self.evidence.of_app::<Self>(subject, answer, parameters)
    }
}
