//! Tells WebGPU inputs from IR by their content, and reads them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use unlower_calls::{CallList, Value};
use unlower_read::{Error as ReadError, Input, Loaded};
use unlower_webgpu::{App, ModelLibrary};

use super::{Format, SharedRecognition, WebGpuAnalysis, pasted};
use crate::analysis::on_large_stack;
use crate::{Analysis, Error, Options};

/// What an input has turned out to be.
pub(crate) enum Opened {
    Ir(Input),
    WebGpu(Box<WebGpuAnalysis>),
}

/// What the caller says that the input is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expected {
    Anything,
    Shader,
    Application,
}

const NOT_WEBGPU: &str = "it is not WGSL, HTML, JavaScript, TypeScript, a capture, or a TVM library with WGSL in it";
/// A text that does not parse and has none of these is more likely in another language than a damaged script.
const WEBGPU_WORDS: [&str; 4] = ["navigator.gpu", "GPUBufferUsage", "createShaderModule", "createCommandEncoder"];

impl Opened {
    pub fn path(path: &Path, expected: Expected) -> Result<Self, Error> {
        on_large_stack(|| match path.is_dir() {
            true => {
                let page = Some(path.join("index.html")).filter(|page| page.is_file());
                folder(path, expected).map(|opened| opened.stored_in(|| Loaded::open(&page?).ok()))
            }
            false => file(Loaded::open(path)?, Some(path), expected),
        })
    }

    pub fn bytes(bytes: Bytes, expected: Expected) -> Result<Self, Error> {
        on_large_stack(|| file(Loaded::new(bytes)?, None, expected))
    }

    fn stored_in(mut self, file: impl FnOnce() -> Option<Loaded>) -> Self {
        if let Self::WebGpu(analysis) = &mut self
            && let Some(Loaded { source, files }) = file()
        {
            (analysis.stored, analysis.files) = (source, files);
        }
        self
    }

    /// An app has only one module. Whether IR has this one shows when it is read.
    pub fn having_module(self, module: usize) -> Result<Self, Error> {
        match self {
            Self::WebGpu(_) if module != 0 => Err(Error::invalid_arguments("an app has only module 0")),
            opened => Ok(opened),
        }
    }

    /// The module, or the network that is recovered from an app.
    pub fn into_ir(self, options: &Options) -> Result<Arc<Analysis>, Error> {
        match self.having_module(options.module)? {
            Self::Ir(input) => Analysis::new(input, options).map(Arc::new),
            // No other option bears on a recovered network. One that is shared cannot be changed.
            Self::WebGpu(mut analysis) if options.digests => {
                analysis.recognised = SharedRecognition::default();
                let mut network = analysis.into_network()?;
                network.options.digests = true;
                Ok(Arc::new(network))
            }
            Self::WebGpu(analysis) => analysis.network().cloned().ok_or_else(|| analysis.no_network()),
        }
    }

    pub fn into_webgpu(self) -> Result<WebGpuAnalysis, Error> {
        match self {
            Self::WebGpu(analysis) => Ok(*analysis),
            Self::Ir(_) => Err(Error::no_webgpu(NOT_WEBGPU)),
        }
    }
}

fn opened(format: Format, app: App, path: Option<&Path>) -> Opened {
    Opened::WebGpu(WebGpuAnalysis::new(format, app, path.map(PathBuf::from)).into())
}

fn folder(path: &Path, expected: Expected) -> Result<Opened, Error> {
    let read = || unlower_js::read(path).map_err(Error::from);
    let has_webgpu =
        |list: &CallList| !(list.calls.is_empty() && list.libraries.is_empty() && list.unused_shaders.is_empty());
    let list = match expected {
        Expected::Shader => return Err(Error::no_webgpu("it is a folder, not a shader")),
        Expected::Application => read()?,
        // An app may come with a model, and a folder of dumps with a page that shows them.
        Expected::Anything if path.join("index.html").is_file() => match read() {
            Ok(list) if has_webgpu(&list) => list,
            other => {
                return Input::open(path)
                    .map(Opened::Ir)
                    .or_else(|_| Ok(opened(Format::Source, App::of(other?), Some(path))));
            }
        },
        Expected::Anything => match Input::open(path) {
            Err(error @ ReadError::NoIr(_)) => match unlower_js::read(path) {
                Ok(list) if has_webgpu(&list) => list,
                Err(damage @ unlower_js::Error::Syntax(_)) => return Err(damage.into()),
                _ => return Err(error.into()),
            },
            other => return Ok(Opened::Ir(other?)),
        },
    };
    Ok(opened(Format::Source, App::of(list), Some(path)))
}

impl WebGpuAnalysis {
    /// One of the app's shaders on its own.
    pub(crate) fn of_shader(&self, source: &str) -> Self {
        let alone = Self::new(Format::Shader, App::of(shaders([source])), self.path.clone());
        Self { stored: self.stored.clone(), files: self.files.clone(), ..alone }
    }
}

fn shaders<'a>(texts: impl IntoIterator<Item = &'a str>) -> CallList {
    let unused_shaders = texts.into_iter().map(|text| (Value::String(text.into()), None)).collect();
    CallList { unused_shaders, ..CallList::default() }
}

fn file(loaded: Loaded, path: Option<&Path>, expected: Expected) -> Result<Opened, Error> {
    let kept = Loaded { source: loaded.source.clone(), files: loaded.files.clone() };
    content(loaded, path, expected).map(|opened| opened.stored_in(|| Some(kept)))
}

fn content(loaded: Loaded, path: Option<&Path>, expected: Expected) -> Result<Opened, Error> {
    let bytes = loaded.bytes();
    if expected != Expected::Shader {
        if unlower_capture::is_capture(bytes) {
            let list = unlower_capture::read(bytes.clone())?;
            return Ok(opened(
                Format::Capture(unlower_capture::origin(bytes).unwrap_or_default()),
                App::of(list),
                path,
            ));
        }
        if let Some(ModelLibrary { kernels, metadata }) = ModelLibrary::read(bytes) {
            return Ok(library(&kernels, Format::Library(metadata), path));
        }
    }
    let text = loaded.foreign_text();
    let text = text.as_deref().map(String::from_utf8_lossy);
    // What is not certainly a page or a script may be a shader with too many errors to be recognised.
    let is_shader = |text: &str| {
        unlower_wgsl::looks_like_wgsl(text) || expected == Expected::Shader && !unlower_js::recognise(text)
    };
    match text.as_deref() {
        Some(text) if let Some((code, limitation)) = pasted::among_other_lines(text) => {
            Ok(lone_shader(&code, Some(limitation), path))
        }
        Some(text) if is_shader(text) => Ok(lone_shader(text, None, path)),
        _ if expected == Expected::Shader => Err(Error::no_webgpu("it is not WGSL")),
        Some(text) if expected == Expected::Application || unlower_js::recognise(text) => {
            // Only a file that is not compressed can be read again with its neighbours.
            let is_plain = |path: &&Path| path.is_file() && !loaded.source.was_compressed;
            match path.filter(is_plain).map_or_else(|| unlower_js::read_text(text), unlower_js::read) {
                Err(unlower_js::Error::Syntax(why)) if !WEBGPU_WORDS.iter().any(|word| text.contains(word)) => {
                    Err(Error::no_webgpu(&format!("it does not parse as JavaScript: {why}")))
                }
                list => Ok(opened(Format::Source, App::of(list?), path)),
            }
        }
        _ if expected == Expected::Application => Err(Error::no_webgpu(NOT_WEBGPU)),
        _ => Ok(Opened::Ir(Input::of(loaded)?)),
    }
}

fn lone_shader(text: &str, limitation: Option<String>, path: Option<&Path>) -> Opened {
    let mut app = App::of(shaders([text]));
    let cause = app.shaders.first().and_then(|text| pasted::cause_of_errors(&text.shader));
    app.list.limitations.extend(limitation.into_iter().chain(cause));
    opened(Format::Shader, app, path)
}

fn library(kernels: &[(String, String)], format: Format, path: Option<&Path>) -> Opened {
    let mut list = shaders(kernels.iter().map(|(_, source)| source.as_str()));
    list.limitations
        .push("The library's own code decides which kernels run, and on what. `unlower capture` records that.".into());
    let mut app = App::of(list);
    let names: hashbrown::HashMap<&str, &str> =
        kernels.iter().rev().map(|(name, source)| (&source[..], &name[..])).collect();
    for text in &mut app.shaders {
        text.label = names.get(text.shader.source.as_str()).map(|&name| name.into());
    }
    opened(format, app, path)
}
