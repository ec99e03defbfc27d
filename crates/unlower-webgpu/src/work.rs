//! What the GPU is made to do.

use std::sync::Arc;

use unlower_calls::Data;
use unlower_wgsl::GlobalId;

use crate::{Access, BufferRange, Resource, Version};

/// One step, by its index in the list of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// An [`Upload`].
    Upload(usize),
    /// A [`Transfer`].
    Transfer(usize),
    /// The beginning of a [`Pass`].
    Pass(usize),
    /// A [`Dispatch`].
    Dispatch(usize),
    /// A [`Draw`].
    Draw(usize),
    /// A [`Readback`].
    Readback(usize),
}

/// A resource as one dispatch or draw sees it.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The number in `@group`.
    pub group: u32,
    /// The number in `@binding`.
    pub binding: u32,
    /// What is bound, with the dynamic offset applied.
    pub resource: Resource,
    /// A shader of the pipeline, and its variable at this group and binding.
    pub variable: Option<(usize, GlobalId)>,
    /// As the shader declares it, or as the layout does if the shader is not known.
    pub access: Option<Access>,
    /// As the bind group's layout allows it.
    pub layout_access: Option<Access>,
    /// Whether the entry point can read it.
    pub reads: bool,
    /// Whether the entry point can write it.
    pub writes: bool,
    /// What it holds just before; see [`App::contents`](crate::App::contents).
    pub version: Version,
}

/// A compute or a render pass.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Its beginning.
    pub call: usize,
    /// The `submit` that runs it.
    pub submit: usize,
    /// The app's name for it.
    pub label: Option<Arc<str>>,
    /// Whether it is a render pass.
    pub is_render: bool,
    /// What it draws into.
    pub attachments: Vec<Attachment>,
}

/// A texture that a pass draws into.
#[derive(Clone, Debug)]
pub struct Attachment {
    /// `color`, `resolve` or `depth_stencil`.
    pub role: &'static str,
    /// The texture.
    pub view: Resource,
    /// Whether the pass starts by clearing it.
    pub clears: Option<bool>,
    /// Whether the pass can change it.
    pub writes: bool,
    /// What it holds before the pass.
    pub version: Version,
}

/// One `dispatchWorkgroups` or `dispatchWorkgroupsIndirect`.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// That call. In a capture, it has the snapshots.
    pub call: usize,
    /// Its pass.
    pub pass: Option<usize>,
    /// Its pipeline.
    pub pipeline: Option<usize>,
    /// For an indirect dispatch, what the buffer held.
    pub workgroups: [Option<u32>; 3],
    /// For an indirect dispatch, where the counts are.
    pub indirect: Option<Input>,
    /// By rising group and binding.
    pub bindings: Vec<Binding>,
}

/// A buffer that is read without a binding.
#[derive(Clone, Debug)]
pub struct Input {
    /// The range.
    pub resource: Resource,
    /// What it holds.
    pub version: Version,
}

/// One draw of any kind.
#[derive(Clone, Debug)]
pub struct Draw {
    /// That call.
    pub call: usize,
    /// Its pass.
    pub pass: Option<usize>,
    /// Its pipeline.
    pub pipeline: Option<usize>,
    /// How many vertices, or indices.
    pub count: Option<u32>,
    /// How many instances.
    pub instances: Option<u32>,
    /// For an indirect draw, where the counts are.
    pub indirect: Option<Input>,
    /// For an indexed draw, the indices.
    pub index_buffer: Option<Input>,
    /// `uint16` or `uint32`.
    pub index_format: Option<Arc<str>>,
    /// Each with its slot.
    pub vertex_buffers: Vec<(u32, Input)>,
    /// By rising group and binding.
    pub bindings: Vec<Binding>,
}

/// A copy, a `clearBuffer` or a `resolveQuerySet`.
#[derive(Clone, Debug)]
pub struct Transfer {
    /// That call.
    pub call: usize,
    /// What a copy reads.
    pub source: Option<Input>,
    /// What it writes.
    pub destination: Resource,
}

/// A `writeBuffer`, a `writeTexture`, a `copyExternalImageToTexture`, or a range that was mapped for writing.
#[derive(Clone, Debug)]
pub struct Upload {
    /// That call; for a mapped range, its `getMappedRange`.
    pub call: usize,
    /// What it writes.
    pub destination: Resource,
    /// As far as it is known.
    pub data: Arc<Data>,
    /// The first use of these bytes by each variable of a shader, also after copies.
    pub consumers: Vec<Consumer>,
}

/// A variable of a shader that sees an upload's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Consumer {
    /// The first dispatch or draw in which it does.
    pub event: Event,
    /// The shader.
    pub shader: usize,
    /// The variable.
    pub variable: GlobalId,
    /// Where the upload's first byte is, from the start of the variable. It is negative if that is before the variable.
    pub offset: Option<i64>,
    /// The size of the binding.
    pub size: Option<u64>,
}

/// A range that was mapped for reading.
#[derive(Clone, Debug)]
pub struct Readback {
    /// Its `getMappedRange`.
    pub call: usize,
    /// The `mapAsync` before that.
    pub map: Option<usize>,
    /// The range.
    pub range: BufferRange,
    /// As far as it is known.
    pub data: Arc<Data>,
    /// What the range holds.
    pub version: Version,
}
