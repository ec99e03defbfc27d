//! What an analysis of WebGPU says, as JSON and as text. These types are the contract.

mod data;
mod list;
mod network;
mod objects;
mod operators;
mod page;
mod places;
mod shader;
mod shader_screen;
mod summary;
mod timeline;
mod work;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use unlower_calls::Mode;
use unlower_webgpu::App;

pub(crate) use self::list::Entries;
use self::list::List;
pub(crate) use self::network::upload_line;
use self::operators::KernelOperator;
pub(crate) use self::page::{ListPage, cut_to};
use self::places::{ProblemEntry, SiteEntry};
pub(crate) use self::shader::ShaderReport;
pub(crate) use self::summary::AppSummary;
use super::source::SourceFindings;
use super::{Format, WebGpuAnalysis};

/// What an app asks of the GPU. Entries name each other by their index, and null is what is not known.
#[derive(Serialize, JsonSchema)]
pub(crate) struct AppReport<'a> {
    /// `unlower.webgpu/1`
    schema: &'static str,
    /// `static` or `capture`.
    mode: &'static str,
    input: InputEntry<'a>,
    /// How often each method is called. In a source, a call that may repeat counts once.
    calls: BTreeMap<&'a str, usize>,
    /// Libraries that build their shaders at run time.
    libraries: &'a [String],
    problems: List<'a, ProblemEntry<'a>>,
    limitations: &'a [String],
    devices: List<'a, objects::DeviceEntry<'a>>,
    shaders: List<'a, objects::ShaderEntry<'a>>,
    bind_group_layouts: List<'a, objects::BindGroupLayoutEntry<'a>>,
    pipelines: List<'a, objects::PipelineEntry<'a>>,
    buffers: List<'a, objects::BufferEntry<'a>>,
    textures: List<'a, objects::TextureEntry<'a>>,
    samplers: List<'a, objects::SamplerEntry<'a>>,
    /// In the order of execution, as are the lists down to `readbacks`.
    passes: List<'a, work::PassEntry<'a>>,
    dispatches: List<'a, work::DispatchEntry<'a>>,
    draws: List<'a, work::DrawEntry<'a>>,
    /// Copies, clears and resolved queries.
    copies: List<'a, work::CopyEntry<'a>>,
    uploads: List<'a, data::UploadEntry<'a>>,
    readbacks: List<'a, data::ReadbackEntry<'a>>,
    /// What the dispatches are recognised to compute.
    operators: List<'a, KernelOperator<'a>>,
    /// The uploads that seem to be the network's inputs, and not its weights.
    input_uploads: &'a [usize],
    /// What a TVM library says of its model, without `params`.
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<Map<String, Value>>,
    /// The parameter table of a TVM library.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parameters: Vec<Parameter<'a>>,
    /// For a capture of a folder that is still there.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a SourceFindings>,
    /// The errors in the console of a captured page.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    console: Vec<&'a str>,
    sites: List<'a, SiteEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct InputEntry<'a> {
    /// `source`, `capture` or `tvm-library`; `wgsl` for a shader.
    format: &'static str,
    /// The address of a captured page.
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    browser: Option<&'a str>,
}

impl<'a> InputEntry<'a> {
    fn of(format: &'a Format) -> Self {
        let plain = |format| Self { format, address: None, browser: None };
        match format {
            Format::Shader => plain("wgsl"),
            Format::Source => plain("source"),
            Format::Library(_) => plain("tvm-library"),
            Format::Capture(origin) => {
                Self { format: "capture", address: Some(&origin.address), browser: Some(&origin.browser) }
            }
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Parameter<'a> {
    name: Option<&'a str>,
    /// A dynamic size is a name.
    shape: Option<&'a Vec<Value>>,
    dtype: Option<&'a str>,
}

/// What a TVM library says of its model, and its parameters.
fn model(format: &Format) -> (Option<Map<String, Value>>, Vec<Parameter<'_>>) {
    let Format::Library(Some(metadata)) = format else { return Default::default() };
    let rows = metadata.get("params").and_then(Value::as_array).into_iter().flatten();
    let parameters = rows.map(|row| Parameter {
        name: row["name"].as_str(),
        shape: row["shape"].as_array(),
        dtype: row["dtype"].as_str(),
    });
    let facts = metadata.iter().filter(|(key, _)| *key != "params").map(|(key, value)| (key.clone(), value.clone()));
    (Some(facts.collect()), parameters.collect())
}

fn mode(app: &App) -> &'static str {
    if app.list.mode == Mode::Capture { "capture" } else { "static" }
}

fn console(app: &App) -> Vec<&str> {
    app.list
        .messages
        .iter()
        .filter(|message| &*message.kind == "console")
        .map(|message| message.text.as_str())
        .collect()
}

fn each<'a, I, T: 'a>(app: &'a App, items: &'a [I], entry: fn(&'a App, &'a I) -> T) -> List<'a, T> {
    List::of(items, move |item| entry(app, item))
}

impl<'a> AppReport<'a> {
    pub fn of(analysis: &'a WebGpuAnalysis) -> Self {
        let (app, (model, parameters)) = (&analysis.app, model(&analysis.format));
        let (recognition, problems) = (analysis.recognition(), analysis.problems());
        let (operators, kernels) = analysis.operators_and_kernels();
        let mut calls = hashbrown::HashMap::new();
        app.list.calls.iter().for_each(|call| *calls.entry(&*call.name).or_insert(0) += 1);
        Self {
            schema: "unlower.webgpu/1",
            mode: mode(app),
            input: InputEntry::of(&analysis.format),
            calls: calls.into_iter().collect(),
            libraries: &app.list.libraries,
            problems: List::indexed(problems.len(), move |index| ProblemEntry::of(app, problems[index])),
            limitations: analysis.limitations(),
            devices: each(app, &app.devices, objects::device),
            shaders: each(app, &app.shaders, objects::shader),
            bind_group_layouts: each(app, &app.bind_group_layouts, objects::bind_group_layout),
            pipelines: each(app, &app.pipelines, objects::pipeline),
            buffers: each(app, &app.buffers, objects::buffer),
            textures: each(app, &app.textures, objects::texture),
            samplers: each(app, &app.samplers, objects::sampler),
            passes: each(app, &app.passes, work::pass),
            dispatches: List::indexed(app.dispatches.len(), move |index| {
                work::dispatch(app, index, kernels.get(index))
            }),
            draws: each(app, &app.draws, work::draw),
            copies: each(app, &app.transfers, work::copy),
            uploads: each(app, &app.uploads, data::upload),
            readbacks: each(app, &app.readbacks, data::readback),
            operators: List::of(operators, move |operator| KernelOperator::of(app, kernels, operator, false)),
            input_uploads: recognition.map_or(&[], |recognition| &recognition.inputs),
            model,
            parameters,
            source: analysis.source(),
            console: console(app),
            sites: List::of(&app.list.sites, SiteEntry::of),
        }
    }

    /// The list with this name.
    pub fn list(&self, name: &str) -> Option<&dyn Entries> {
        Some(match name {
            "problems" => &self.problems,
            "devices" => &self.devices,
            "shaders" => &self.shaders,
            "bind_group_layouts" => &self.bind_group_layouts,
            "pipelines" => &self.pipelines,
            "buffers" => &self.buffers,
            "textures" => &self.textures,
            "samplers" => &self.samplers,
            "passes" => &self.passes,
            "dispatches" => &self.dispatches,
            "draws" => &self.draws,
            "copies" => &self.copies,
            "uploads" => &self.uploads,
            "readbacks" => &self.readbacks,
            "operators" => &self.operators,
            "parameters" => &self.parameters,
            "sites" => &self.sites,
            _ => return None,
        })
    }
}
