//! An app in a screen or two.

use std::collections::BTreeMap;
use std::fmt::{Display, Formatter, Result};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use unlower_webgpu::App;

use super::network::NetworkSummary;
use super::places::ProblemEntry;
use super::shader_screen::problems;
use super::{InputEntry, console, mode, model, timeline, work};
use crate::report::{byte_size, counted, field, first, grouped, json_size, keep_within, lines, short, with_commas};
use crate::webgpu::source::SourceFindings;
use crate::webgpu::words::{grid, known};
use crate::webgpu::{Format, WebGpuAnalysis};

const WORK_LINES: usize = 30;
const MOST_LINES: usize = 8;

/// What an app asks of the GPU, in sentences. The report's lists have the detail.
#[derive(Serialize, JsonSchema)]
pub(crate) struct AppSummary<'a> {
    /// `unlower.webgpu-summary/1`
    schema: &'static str,
    /// `static` or `capture`.
    mode: &'static str,
    input: InputEntry<'a>,
    /// Null if nothing computes.
    network: Option<NetworkSummary>,
    /// The length of each of the report's lists.
    counts: BTreeMap<&'static str, usize>,
    /// The size of all buffers whose size is known, also of those that are destroyed.
    buffer_bytes: u64,
    /// The GPU's time for all timed passes.
    gpu_nanoseconds: Option<u64>,
    /// Libraries that build their shaders at run time, and how to see those.
    libraries: Vec<String>,
    /// What a TVM library says of its model.
    model: Vec<String>,
    /// The shaders that no pipeline is seen to use.
    other_shaders: Vec<String>,
    /// From JavaScript's arrays to WGSL's fields.
    uploads: Vec<String>,
    /// Dispatches, draws, copies and readbacks in order. Repeats are folded, with a bar before their steps; `#3` is an index into `pipelines`.
    work: Vec<String>,
    /// For a capture, what of its source was seen to run.
    source: Vec<String>,
    /// The errors in a captured page's console.
    console: Vec<String>,
    /// The first ones.
    problems: Vec<ProblemEntry<'a>>,
    limitations: Vec<String>,
}

/// The word in a shell's single quotes, if it needs them.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "/._-+".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', "'\\''")) }
}

fn libraries(analysis: &WebGpuAnalysis) -> Vec<String> {
    let names = &analysis.app.list.libraries;
    if names.is_empty() || matches!(analysis.format, Format::Capture(_)) {
        return names.clone();
    }
    let folder = analysis.path.as_deref().filter(|path| path.is_dir());
    let target = folder.map_or_else(|| "URL|FOLDER".into(), |folder| quoted(&folder.to_string_lossy()));
    vec![
        format!("{}: shaders are built at run time, so the source does not show them. Record a run:", names.join(", ")),
        format!("unlower capture {target} -o app.capture && unlower app.capture"),
    ]
}

fn model_lines(format: &Format) -> Vec<String> {
    let (Some(facts), parameters) = model(format) else { return Vec::new() };
    let fact = |(key, value): (&String, &Value)| match value {
        Value::String(text) => Some(format!("{key:.40} {text:.40}")),
        Value::Number(number) => number.as_u64().map(|number| format!("{key:.40} {number}")),
        _ => None,
    };
    let mut types = BTreeMap::new();
    parameters.iter().for_each(|parameter| *types.entry(known(parameter.dtype)).or_insert(0) += 1);
    let types = first(types.into_iter().map(|(dtype, count)| format!("{count} of {dtype:.20}")), MOST_LINES);
    vec![
        facts.iter().filter_map(fact).take(2 * MOST_LINES).collect::<Vec<_>>().join(", "),
        format!("{}: {}", counted(parameters.len(), "parameter tensor"), types.join(", ")),
    ]
}

fn other_shaders(app: &App) -> Vec<String> {
    let mut is_used = vec![false; app.shaders.len()];
    app.pipelines
        .iter()
        .flat_map(|pipeline| &pipeline.stages)
        .filter_map(|stage| stage.shader)
        .for_each(|shader| is_used[shader] = true);
    let others: Vec<_> = app.shaders.iter().enumerate().filter(|(number, _)| !is_used[*number]).collect();
    let line = |(number, text): (usize, &unlower_webgpu::ShaderText)| {
        let defaults = text.shader.specialize::<&str>([]);
        let entries = text.shader.entry_points.iter().map(|entry| {
            let size =
                defaults.workgroup_size(entry).map(|size| format!(" ({})", grid(size.map(Some)))).unwrap_or_default();
            format!("@{} {:.70}{size}", entry.stage.name(), entry.name)
        });
        let bindings = text.shader.globals.iter().filter(|variable| variable.is_resource()).count();
        format!("{number}: {}", [first(entries, 3), vec![counted(bindings, "binding")]].concat().join(", "))
    };
    first(others.into_iter().map(line), 2 * MOST_LINES)
}

fn source_lines(source: &SourceFindings) -> Vec<String> {
    let missed: Vec<_> = source.calls.iter().filter(|call| call.seen == 0).collect();
    let mut lines = vec![format!(
        "{} of {} in the source ran.",
        source.calls.len() - missed.len(),
        counted(source.calls.len(), "call site")
    )];
    if source.only_at_run_time > 0 {
        lines[0] += &format!(" The run has {} more.", source.only_at_run_time);
    }
    let missed = missed.iter().map(|call| {
        let trigger = call.trigger.as_ref().map(|trigger| format!(" [on {trigger:.60}]")).unwrap_or_default();
        format!("not seen: {} ({:.80}:{}){trigger}", call.call, call.file, call.line)
    });
    lines.extend(first(missed, MOST_LINES));
    let problems = source.problems.iter().map(|problem| match problem.seen {
        true => format!("the source's {} is seen in the run", problem.kind),
        false => format!("only the source shows a {}: {:.300}", problem.kind, problem.message),
    });
    lines.extend(first(problems, MOST_LINES));
    lines
}

impl<'a> AppSummary<'a> {
    pub fn of(analysis: &'a WebGpuAnalysis) -> Self {
        let (app, recognition, problems) = (&analysis.app, analysis.recognition(), analysis.problems());
        let counts = [
            ("calls", app.list.calls.len()),
            ("shaders", app.shaders.len()),
            ("pipelines", app.pipelines.len()),
            ("buffers", app.buffers.len()),
            ("textures", app.textures.len()),
            ("passes", app.passes.len()),
            ("dispatches", app.dispatches.len()),
            ("draws", app.draws.len()),
            ("copies", app.transfers.len()),
            ("uploads", app.uploads.len()),
            ("readbacks", app.readbacks.len()),
            ("operators", recognition.map_or(0, |recognition| recognition.operators.len())),
            ("problems", problems.len()),
        ];
        let work = timeline::work(app, WORK_LINES).into_iter().map(|(depth, line)| "│ ".repeat(depth) + &line);
        Self {
            schema: "unlower.webgpu-summary/1",
            mode: mode(app),
            input: InputEntry::of(&analysis.format),
            network: recognition.map(|recognition| NetworkSummary::of(app, recognition)),
            counts: counts.into(),
            buffer_bytes: app.buffers.iter().filter_map(|buffer| buffer.size).fold(0, u64::saturating_add),
            gpu_nanoseconds: app.passes.iter().filter_map(|pass| work::gpu_time(app, pass)).reduce(u64::saturating_add),
            libraries: libraries(analysis),
            model: model_lines(&analysis.format),
            other_shaders: other_shaders(app),
            uploads: timeline::uploads(app, MOST_LINES),
            work: work.collect(),
            source: analysis.source().map(source_lines).unwrap_or_default(),
            // Native code that is compiled to WebAssembly logs with colour codes.
            console: first(
                console(app).into_iter().map(|text| short(::console::strip_ansi_codes(text).as_bytes())),
                MOST_LINES / 2,
            ),
            problems: problems.iter().take(MOST_LINES).map(|problem| ProblemEntry::of(app, problem)).collect(),
            limitations: first(analysis.limitations().iter().map(|text| format!("{text:.500}")), MOST_LINES),
        }
    }

    /// With about `bytes` of JSON at most.
    pub fn within(mut self, bytes: usize) -> Self {
        self.network.iter_mut().for_each(|network| network.keep_within(bytes / 3));
        let bytes = bytes.saturating_sub(json_size(&self.network));
        keep_within(&mut self.work, bytes / 3);
        while json_size(&self.problems) > bytes / 4 && self.problems.pop().is_some() {}
        let others = [
            &mut self.libraries,
            &mut self.model,
            &mut self.other_shaders,
            &mut self.uploads,
            &mut self.source,
            &mut self.console,
        ];
        let mut left = bytes / 3;
        for list in [&mut self.limitations].into_iter().chain(others) {
            keep_within(list, left / 2);
            left = left.saturating_sub(json_size(list));
        }
        self
    }

    /// Such as `3 shaders`, for each list that is not empty.
    fn counted(&self, lists: &[(&'static str, &str)]) -> Vec<String> {
        let words = |&(list, one): &(&str, &str)| match self.counts[list] {
            0 => None,
            1 => Some(format!("1 {one}")),
            count => Some(format!("{} {list}", grouped(count))),
        };
        lists.iter().filter_map(words).collect()
    }
}

impl Display for AppSummary<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        self.network.iter().try_for_each(|network| write!(out, "{network}"))?;
        let input = match self.input.format {
            "capture" => {
                format!("a capture of {:.200} in {:.60}", known(self.input.address), known(self.input.browser))
            }
            "source" => "an app's source, which was not run".into(),
            "wgsl" => "one shader".into(),
            _ => "a TVM library".into(),
        };
        let nothing =
            (self.counts["calls"] + self.counts["shaders"] == 0).then(|| "no WebGPU call is found".to_owned());
        field(out, "WebGPU", with_commas([input].into_iter().chain(nothing).collect()))?;
        let mut made = self.counted(&[
            ("shaders", "shader"),
            ("pipelines", "pipeline"),
            ("textures", "texture"),
            ("buffers", "buffer"),
        ]);
        made.last_mut()
            .filter(|_| self.buffer_bytes > 0)
            .into_iter()
            .for_each(|last| *last += &format!(" ({})", byte_size(self.buffer_bytes)));
        let mut done = self.counted(&[
            ("passes", "pass"),
            ("dispatches", "dispatch"),
            ("draws", "draw"),
            ("copies", "copy"),
            ("uploads", "upload"),
            ("readbacks", "readback"),
        ]);
        done.extend(self.gpu_nanoseconds.map(|time| format!("{:.3} ms on the GPU", time as f64 / 1e6)));
        for (label, words) in [("Has", made), ("Does", done)].into_iter().filter(|(_, words)| !words.is_empty()) {
            field(out, label, with_commas(words))?;
        }
        let lists = [
            ("Libraries", &self.libraries),
            ("Model", &self.model),
            ("Shaders", &self.other_shaders),
            ("Uploads", &self.uploads),
        ];
        for (label, list) in
            lists.into_iter().chain([("Work", &self.work), ("Source", &self.source), ("Console", &self.console)])
        {
            lines(out, label, list.iter().cloned())?;
        }
        problems(out, &self.problems, self.counts["problems"])?;
        lines(out, "Limitations", self.limitations.iter().cloned())
    }
}
