//! WebGPU apps, captures and shaders: the one analysis behind the command line, the MCP tools and the library.

mod kernels;
mod open;
mod pasted;
pub(crate) mod report;
mod source;
pub(crate) mod words;

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Map, Value, json};
use unlower_read::{Files, Source};
use unlower_webgpu::{App, Problem};

pub(crate) use self::kernels::{SharedRecognition, by_reason};
pub(crate) use self::open::{Expected, Opened};
use self::report::{AppReport, AppSummary, ShaderReport};
use self::source::SourceFindings;
use crate::Error;
use crate::analysis::{buffered, on_large_stack};
use crate::progress::Progress;
use crate::report::write_json;

/// What the input is.
pub(crate) enum Format {
    /// One shader, which is the app's only one.
    Shader,
    /// A page, a script or a folder.
    Source,
    Capture(unlower_capture::Origin),
    /// A TVM library, with what it says of its model.
    Library(Option<Map<String, Value>>),
}

/// A WebGPU app, a capture of one, or a WGSL shader, that has been read.
pub struct WebGpuAnalysis {
    pub(crate) app: App,
    pub(crate) format: Format,
    pub(crate) path: Option<PathBuf>,
    /// For a capture, what its source says.
    source: OnceLock<Option<SourceFindings>>,
    /// The file's content, and the file. For a folder they are its `index.html`, if it has one.
    pub(crate) stored: Source,
    pub(crate) files: Files,
    pub(crate) recognised: SharedRecognition,
    pub(crate) progress: Progress,
}

/// Reads a WGSL shader, a page, a script, an app's folder, a capture or a TVM `.wasm` library. Its JavaScript is never run.
/// Its kernels run in a bounded interpreter, when a report or an export first needs to know what they compute.
///
/// # Errors
/// If it cannot be opened, is none of those, or is damaged. What is wrong with the app itself is in the report.
pub fn analyze_webgpu(path: impl AsRef<Path>) -> Result<WebGpuAnalysis, Error> {
    Opened::path(path.as_ref(), Expected::Application)?.into_webgpu()
}

/// Reads a file's content. A script's imports are not followed.
///
/// ```
/// let text = "struct Light { color: vec3f, position: vec3f }  @group(0) @binding(0) var<uniform> light: Light;";
/// let report = unlower::analyze_webgpu_bytes(text)?.to_json();
/// assert_eq!(report["structs"][0]["members"][1]["offset"], 16);
/// # Ok::<(), unlower::Error>(())
/// ```
///
/// # Errors
/// As for [`analyze_webgpu`].
pub fn analyze_webgpu_bytes(bytes: impl Into<Vec<u8>>) -> Result<WebGpuAnalysis, Error> {
    Opened::bytes(bytes.into().into(), Expected::Application)?.into_webgpu()
}

impl fmt::Debug for WebGpuAnalysis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shaders, calls) = (self.app.shaders.len(), self.app.list.calls.len());
        out.debug_struct("WebGpuAnalysis").field("shaders", &shaders).field("calls", &calls).finish_non_exhaustive()
    }
}

impl WebGpuAnalysis {
    fn new(format: Format, app: App, path: Option<PathBuf>) -> Self {
        Self {
            app,
            format,
            path,
            source: OnceLock::new(),
            stored: Source::default(),
            files: Files::default(),
            recognised: SharedRecognition::default(),
            progress: Progress::default(),
        }
    }

    /// The shader, if that is all that the input is.
    pub(crate) fn shader(&self) -> Option<&unlower_wgsl::Shader> {
        self.app.shaders.first().filter(|_| matches!(self.format, Format::Shader)).map(|text| &text.shader)
    }

    /// For a capture.
    pub(crate) fn leave_source_unread(&mut self) {
        self.source = OnceLock::from(None);
    }

    fn source(&self) -> Option<&SourceFindings> {
        let Format::Capture(origin) = &self.format else { return None };
        self.source.get_or_init(|| on_large_stack(|| SourceFindings::of(&self.app, origin))).as_ref()
    }

    /// The files that it was read from: the one that was named or a folder's page, and the scripts that make calls.
    pub(crate) fn input_files(&self) -> Vec<PathBuf> {
        let path = self.path.as_deref().filter(|_| matches!(self.format, Format::Source));
        let folder = path.and_then(|path| if path.is_dir() { Some(path) } else { path.parent() });
        let names: hashbrown::HashSet<&str> = self.app.list.sites.iter().map(|site| &*site.file).collect();
        let scripts = names.into_iter().filter_map(|name| Some(folder?.join(name)));
        self.files.paths().map(Path::to_owned).chain(scripts).collect()
    }

    /// An app's own, and then those of its kernels.
    pub(crate) fn problems(&self) -> Vec<&Problem> {
        self.app.problems.iter().chain(self.kernel_problems()).collect()
    }

    /// How many problems the report lists. `unlower analyze --strict` fails unless there are none.
    pub fn problem_count(&self) -> usize {
        self.shader().map_or(self.app.problems.len(), |shader| shader.diagnostics.len()) + self.kernel_problems().len()
    }

    /// A screen or two for a person to read.
    pub fn summary(&self) -> String {
        on_large_stack(|| match self.shader() {
            Some(shader) => ShaderReport::without_tree(self, shader).to_string(),
            None => AppSummary::of(self).to_string(),
        })
    }

    /// The whole report, with the schema `unlower.webgpu/1`, or `unlower.wgsl/1` for a shader. For a long capture,
    /// prefer [`Self::write_json`].
    pub fn to_json(&self) -> Value {
        on_large_stack(|| {
            self.shader().map_or_else(|| json!(AppReport::of(self)), |shader| json!(ShaderReport::of(self, shader)))
        })
    }

    /// Writes the same report, an entry at a time.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        buffered(out, |out| match self.shader() {
            Some(shader) => write_json(&ShaderReport::of(self, shader), out),
            None => write_json(&AppReport::of(self), out),
        })
    }
}
