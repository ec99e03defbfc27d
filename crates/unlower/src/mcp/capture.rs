//! `capture_webgpu_application`

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::ANSWER_BYTES;
use super::recent;
use super::request::{Request, check_destination};
use super::tool::Call;
use crate::face::Face;
use crate::report::keep_within;
use crate::{CaptureOptions, Captured, Error};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [
    {"app": "http://localhost:5173/", "out": "app.capture"},
    {"app": "dist", "page": "demo.html?model=small", "until": "globalThis.result", "out": "demo.capture"},
]))]
pub(super) struct Arguments {
    /// A URL, or a folder or a page's file, which is then served on loopback. A relative path starts at the server's
    /// working folder.
    app: String,
    /// The file to write.
    out: PathBuf,
    /// Replace a file that is there.
    #[serde(default)]
    overwrite: bool,
    #[serde(flatten)]
    options: CaptureOptions,
}

impl Call for Arguments {
    const NAME: &str = "capture_webgpu_application";
    const TITLE: &str = "Record a running WebGPU app";
    const DESCRIPTION: &str = "Runs a web page in Chrome, Chromium or Edge, and records every WebGPU call of its frames \
        and workers in a file, with shaders, uploaded and read bytes, errors and call sites. Use it for libraries that \
        build their shaders at run time, such as onnxruntime-web, TensorFlow.js or three.js, and then give the file to \
        analyze_webgpu_application or export_artifact. It stops when the GPU is idle, unless `until`, `frames` or `time` \
        says otherwise. It reports progress, and a call that is cancelled leaves what was recorded so far. The page's \
        code runs, and may use the network.";
    const WRITES_FILES: bool = true;
    const RUNS_CODE: bool = true;
    type Answer = Captured;

    fn run(self, request: &Request) -> Result<Value, Error> {
        check_destination(&self.out, self.overwrite)?;
        recent::forget(&self.out);
        request.progress().begin("opening the page");
        let mut captured = crate::capture(&self.app, &self.out, &self.options, |recorded| request.advance(recorded))?;
        for sentences in [&mut captured.realms, &mut captured.errors, &mut captured.limitations] {
            keep_within(sentences, ANSWER_BYTES / 5);
        }
        Ok(json!(captured))
    }
}
