//! What a list of WebGPU calls amounts to: resources, passes, dataflow and problems.
//!
//! [`App::of`] replays the calls. Things name each other by their index in the [`App`]'s lists, and all those indices
//! are valid. A field named `call` indexes the call list. `None` is what is not known: defaults are filled in.

mod argument;
mod checks;
mod fields;
mod limits;
mod memory;
mod names;
mod pipelines;
mod problem;
mod replay;
mod resources;
mod tvm;
mod work;

use unlower_calls::{CallList, Site};
use unlower_wgsl::{EntryPoint, Shader, Specialization};

pub use self::fields::{Field, fields};
use self::memory::Memory;
pub use self::memory::{Origin, Span, Version};
pub use self::pipelines::*;
pub use self::problem::*;
pub use self::resources::*;
pub use self::tvm::ModelLibrary;
pub use self::work::*;

/// What an app asks of the GPU.
#[derive(Debug, Default)]
pub struct App {
    /// What it was made from. Its `limitations` include the model's own.
    pub list: CallList,
    /// In the order of their creation, as are the lists down to `pipelines`.
    pub devices: Vec<Device>,
    /// One for each distinct text.
    pub shaders: Vec<ShaderText>,
    /// The buffers.
    pub buffers: Vec<Buffer>,
    /// The textures. All that one canvas gives are one.
    pub textures: Vec<Texture>,
    /// The samplers.
    pub samplers: Vec<Sampler>,
    /// Explicit ones, and those that `layout: "auto"` derives.
    pub bind_group_layouts: Vec<BindGroupLayout>,
    /// The bind groups.
    pub bind_groups: Vec<BindGroup>,
    /// Compute and render pipelines.
    pub pipelines: Vec<Pipeline>,
    /// Everything that touches memory, in the order of execution. The lists below are in that order too.
    pub timeline: Vec<Event>,
    /// Compute and render passes.
    pub passes: Vec<Pass>,
    /// The dispatches.
    pub dispatches: Vec<Dispatch>,
    /// The draws. A bundle's are listed each time that it runs.
    pub draws: Vec<Draw>,
    /// Copies and clears.
    pub transfers: Vec<Transfer>,
    /// Data on its way from JavaScript.
    pub uploads: Vec<Upload>,
    /// Data on its way to JavaScript.
    pub readbacks: Vec<Readback>,
    /// What is certainly wrong.
    pub problems: Vec<Problem>,
    /// Whether calls are made in more than one page, frame or worker.
    pub has_several_realms: bool,
    memory: Memory,
}

impl App {
    /// Replays the calls.
    pub fn of(list: CallList) -> Self {
        replay::replay(list)
    }

    /// Where a call is.
    pub fn site(&self, call: usize) -> Option<&Site> {
        self.list.sites.get(self.list.calls.get(call)?.site?.0 as usize)
    }

    /// The shader and the entry point of a stage.
    pub fn entry_point(&self, stage: &Stage) -> Option<(&Shader, &EntryPoint)> {
        let shader = &self.shaders[stage.shader?].shader;
        Some((shader, &shader.entry_points[stage.entry?]))
    }

    /// The last stage of the pipeline of a dispatch or a draw.
    pub fn last_stage(&self, event: Event) -> Option<&Stage> {
        let pipeline = match event {
            Event::Dispatch(dispatch) => self.dispatches[dispatch].pipeline,
            Event::Draw(draw) => self.draws[draw].pipeline,
            _ => None,
        };
        self.pipelines[pipeline?].stages.last()
    }

    /// Whether all that the pipeline's entry points use is known.
    fn is_certain(&self, pipeline: &Pipeline) -> bool {
        let is_certain = |(shader, entry): (&Shader, &EntryPoint)| !entry.uncertain && shader.diagnostics.is_empty();
        pipeline.stages.iter().all(|stage| self.entry_point(stage).is_some_and(is_certain))
    }

    /// The shader of a stage, with the pipeline's constants.
    pub(crate) fn specialization(&self, stage: &Stage) -> Option<Specialization<'_>> {
        let shader = &self.shaders[stage.shader?].shader;
        Some(match &stage.constants {
            Some(constants) => shader.specialize(constants.iter().map(|(key, value)| (key, value.unwrap_or(f64::NAN)))),
            None => shader.specialize(shader.overrides.iter().map(|constant| (constant.key(), f64::NAN))),
        })
    }

    /// What a range of a buffer holds at some moment, in order and without gaps. Copies are followed.
    pub fn contents(&self, version: &Version) -> Vec<Span> {
        self.memory.contents(version)
    }

    /// The first `length` bytes of that range, or all if it is shorter; `None` unless each of them is known.
    pub fn bytes(&self, version: &Version, length: u64) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        for span in self.contents(&version.first(length)?) {
            let size = usize::try_from(span.size).ok()?;
            match span.origin {
                Origin::Zero => {
                    bytes.try_reserve(size).ok()?;
                    bytes.resize(bytes.len() + size, 0);
                }
                Origin::Upload(upload) => {
                    let data = self.uploads[upload].data.bytes.as_ref()?;
                    bytes.extend_from_slice(data.get(usize::try_from(span.from?).ok()?..)?.get(..size)?);
                }
                _ => return None,
            }
        }
        Some(bytes)
    }
}
