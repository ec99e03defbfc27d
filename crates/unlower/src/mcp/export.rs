//! `export_artifact`

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::ANSWER_BYTES;
use super::request::{Request, check_destination};
use super::tool::Call;
use crate::arguments::Reading;
use crate::export::{Plan, refuse_inputs};
use crate::face::Face;
use crate::report::keep_within;
use crate::{Error, ExportFormat, ExportOptions, Exported};

/// The most items in each list about a recovered network.
const MOST_LISTED: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [
    {"path": "model.mlirbc", "to": "safetensors", "out": "weights.safetensors"},
    {"path": "app.capture", "to": "onnx", "out": "recovered.onnx"},
]))]
pub(super) struct Arguments {
    /// The input, a file or a folder. A relative path starts at the server's working folder.
    path: PathBuf,
    /// What to write.
    to: ExportFormat,
    #[serde(flatten)]
    options: ExportOptions,
    /// The file to write; for `npy` and an app's `wgsl`, a new or empty folder.
    out: PathBuf,
    /// Replace a file that is there. The input is never replaced.
    #[serde(default)]
    overwrite: bool,
    #[serde(flatten)]
    reading: Reading,
}

impl Call for Arguments {
    const NAME: &str = "export_artifact";
    const TITLE: &str = "Export weights, a graph, a network, shaders or evidence";
    const DESCRIPTION: &str = "Writes a file from any input that analyze_mlir_artifact reads: its constant tensors, \
        bit-exact, as `safetensors` or a folder of `npy` files; its graph as Graphviz `dot`, or as an interactive diagram in \
        one offline `html` page, also of a pass log or a campaign's folder; \
        an ONNX model as `onnx`; or its report as an Evidence bundle for `rea`. From a WebGPU \
        app or its capture it writes the same, its shaders as formatted `wgsl`, and as `onnx` the network that it runs, with \
        its weights, checked against what the app read back. The answer says what was written and what was left out; heed \
        its `warning`.";
    const WRITES_FILES: bool = true;
    type Answer = Exported;

    fn run(self, request: &Request) -> Result<Value, Error> {
        check_destination(&self.out, self.overwrite)?;
        refuse_inputs(&self.out, [self.path.as_path()].into_iter())?;
        let mut exported = Plan::with(request, &self.path, self.to, &self.options, &self.reading, |plan| {
            request.progress().begin(format_args!("writing {}", self.out.display()));
            plan.save(&self.out)
        })?;
        if exported.network.as_mut().is_some_and(|network| network.truncate(MOST_LISTED)) {
            exported.limitations.insert(0, format!("The lists in `network` are cut to {MOST_LISTED} items."));
        }
        keep_within(&mut exported.limitations, ANSWER_BYTES / 2);
        Ok(json!(exported))
    }
}
