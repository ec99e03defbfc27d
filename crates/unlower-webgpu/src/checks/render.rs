//! Render pipelines, draws and attachments.

use unlower_calls::Mode;
use unlower_wgsl::Scalar;

use super::Checker;
use super::device::Limit;
use super::work::share_texels;
use crate::argument::Argument;
use crate::replay::State;
use crate::{Draw, Pass, Pipeline, Resource, VertexLayout};

const VERTEX_BUFFERS: Limit = ("maxVertexBuffers", 8);
const VERTEX_ATTRIBUTES: Limit = ("maxVertexAttributes", 16);
const VERTEX_STRIDE: Limit = ("maxVertexBufferArrayStride", 2048);

/// The size of a vertex format such as `unorm8x4`.
fn format_size(format: &str) -> Option<u64> {
    if matches!(format, "unorm10-10-10-2" | "unorm8x4-bgra") {
        return Some(4);
    }
    let digits = format.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let (bits, count) = digits.split_once('x').unwrap_or((digits, "1"));
    Some(u64::from(bits.parse::<u8>().ok()? / 8) * u64::from(count.parse::<u8>().ok()?))
}

/// Whether a shader cannot read a vertex format, or write a texture format, as this scalar.
fn is_other_kind(format: &str, scalar: Scalar) -> bool {
    match scalar {
        Scalar::U32 => !format.contains("uint"),
        Scalar::I32 => !format.contains("sint"),
        _ => format.contains("int"),
    }
}

/// Where the last attribute of an element ends.
fn element_end(layout: &VertexLayout) -> Option<u64> {
    let mut ends = layout
        .attributes
        .as_ref()?
        .iter()
        .map(|attribute| Some(attribute.offset? + format_size(attribute.format.as_deref()?)?));
    ends.try_fold(0, |last, end| Some(end?.max(last)))
}

impl Checker<'_> {
    pub(super) fn render_pipeline(&mut self, pipeline: &Pipeline) {
        let Some(render) = &pipeline.render else { return };
        if let Some(slots) = &render.vertex_buffers {
            self.vertex_layouts(pipeline, slots);
            self.vertex_inputs(pipeline, slots);
        }
        let Some((number, (shader, entry))) =
            pipeline.stages.get(1).and_then(|stage| stage.shader.zip(self.app.entry_point(stage)))
        else {
            return;
        };
        for output in &entry.outputs {
            let format =
                output.io.location.and_then(|location| render.targets.as_ref()?.get(location as usize)?.as_deref());
            if let Some((format, scalar)) = format.filter(|format| !format.is_empty()).zip(shader.scalar(output.ty))
                && is_other_kind(format, scalar)
            {
                let message = format!(
                    "The fragment stage writes {} to a target of the format {format}.",
                    shader.type_name(output.ty)
                );
                self.fault("target_mismatch", pipeline.call, message).wgsl((number, output.span)).report();
            }
        }
    }

    fn vertex_layouts(&mut self, pipeline: &Pipeline, slots: &[Option<VertexLayout>]) {
        let place @ (_, call) = (pipeline.device, pipeline.call);
        let attributes = slots.iter().flatten().flat_map(|layout| layout.attributes.iter().flatten());
        self.at_most(place, "The number of vertex buffers", Some(slots.len() as u64), VERTEX_BUFFERS, None);
        self.at_most(
            place,
            "The number of vertex attributes",
            Some(attributes.clone().count() as u64),
            VERTEX_ATTRIBUTES,
            None,
        );
        for attribute in attributes {
            if let Some(size @ 1..) = attribute.format.as_deref().and_then(format_size) {
                self.multiple(call, "The offset of a vertex attribute", attribute.offset, size.min(4));
            }
        }
        for layout in slots.iter().flatten() {
            self.at_most(place, "arrayStride", layout.stride, VERTEX_STRIDE, None);
            self.multiple(call, "arrayStride", layout.stride, 4);
            if let Some((stride, end)) =
                layout.stride.zip(element_end(layout)).filter(|&(stride, end)| stride != 0 && stride < end)
            {
                let message =
                    format!("A vertex buffer's attributes end at byte {end}, but its arrayStride is {stride}.");
                self.fault("vertex_mismatch", call, message).report();
            }
        }
    }

    fn vertex_inputs(&mut self, pipeline: &Pipeline, slots: &[Option<VertexLayout>]) {
        let Some((number, (shader, entry))) = pipeline.stages[0].shader.zip(self.app.entry_point(&pipeline.stages[0]))
        else {
            return;
        };
        let attributes = slots.iter().flatten().flat_map(|layout| layout.attributes.iter().flatten());
        let is_complete = slots.iter().flatten().all(|layout| layout.attributes.is_some())
            && attributes.clone().all(|attribute| attribute.location.is_some());
        for (input, location) in entry.inputs.iter().filter_map(|input| Some((input, input.io.location?))) {
            let name = format!("The vertex input `{}` at @location({location})", input.name);
            let message = match attributes.clone().find(|attribute| attribute.location == Some(location)) {
                None if is_complete => format!("{name} has no attribute in the pipeline's `buffers`."),
                None => continue,
                Some(attribute) => match attribute.format.as_deref().zip(shader.scalar(input.ty)) {
                    Some((format, scalar)) if is_other_kind(format, scalar) => {
                        format!("{name} is {}, but its attribute's format is {format}.", shader.type_name(input.ty))
                    }
                    _ => continue,
                },
            };
            self.fault("vertex_mismatch", pipeline.call, message).wgsl((number, input.span)).report();
        }
    }

    pub(crate) fn draw(&mut self, state: &State, draw: &Draw) {
        let call = draw.call;
        self.indirect(call, draw.indirect.as_ref());
        let vertices = state.vertex_buffers.iter().flatten().map(|set| (set, "VERTEX", "set as a vertex buffer"));
        for ((set, resource), flag, purpose) in
            vertices.chain(state.index_buffer.iter().map(|set| (set, "INDEX", "set as the index buffer")))
        {
            self.usage(resource, flag, *set, purpose, None);
            self.within(resource, *set, "A range for a draw");
        }
        let Some(pipeline) = self.bound_state(call, state, &draw.bindings) else { return };
        let inputs = draw.vertex_buffers.iter().map(|(_, input)| input).chain(&draw.index_buffer).chain(&draw.indirect);
        self.aliasing(call, &draw.bindings, inputs);
        let made = &self.list.calls[call];
        let is_indexed = made.method().contains("Indexed");
        // The end of the vertices or indices, and of the instances, that a direct draw takes.
        let end = |count: Option<u32>, first| match u64::from(count.filter(|_| draw.indirect.is_none())?) {
            0 => None,
            count => Some(count + Argument::of(made, first).integer_or(0)?),
        };
        let (elements, instances) = (end(draw.count, 2), end(draw.instances, if is_indexed { 4 } else { 3 }));
        if is_indexed {
            let bytes = draw
                .index_format
                .as_deref()
                .filter(|&format| matches!(format, "uint16" | "uint32"))
                .and_then(format_size);
            self.draw_input(
                call,
                state.index_buffer.as_ref(),
                "the index buffer",
                elements.zip(bytes).map(|(count, bytes)| count * bytes),
            );
        }
        let layouts = pipeline.render.iter().flat_map(|render| render.vertex_buffers.iter().flatten());
        for (slot, layout) in layouts.enumerate().filter_map(|(slot, layout)| Some((slot, layout.as_ref()?))) {
            let count = match layout.step_mode.as_deref() {
                Some("instance") => instances,
                Some(_) if !is_indexed => elements,
                _ => None,
            };
            let needed = || (count? - 1).checked_mul(layout.stride?)?.checked_add(element_end(layout)?);
            if layout.attributes.as_ref().is_some_and(|attributes| !attributes.is_empty()) {
                self.draw_input(
                    call,
                    state.vertex_buffers.get(slot).and_then(Option::as_ref),
                    "a vertex buffer",
                    needed(),
                );
            }
        }
    }

    fn draw_input(&mut self, call: usize, set: Option<&(usize, Resource)>, what: &str, needed: Option<u64>) {
        match set {
            None if self.sees_all_calls() => {
                self.fault("missing_binding", call, format!("The draw needs {what} that is not set.")).report()
            }
            Some((set, Resource::Buffer(range))) if self.always_precedes(*set, call) => {
                if let Some((needed, size)) = needed.zip(range.size).filter(|(needed, size)| needed > size) {
                    let message = format!("The draw reads {needed} bytes of {what}, which has {size}.");
                    self.fault("out_of_range", call, message).also("set", *set).report();
                }
            }
            _ => {}
        }
    }

    pub(super) fn passes(&mut self) {
        for pass in &self.app.passes {
            for attachment in &pass.attachments {
                self.usage(&attachment.view, "RENDER_ATTACHMENT", pass.call, "drawn into", None);
            }
        }
        for draw in &self.app.draws {
            let Some(pass) = draw.pass.map(|pass| &self.app.passes[pass]) else { continue };
            // Which pipeline and which groups a draw has is in doubt if any call of the pass is under a test.
            if self.list.mode == Mode::Capture
                || (pass.call..=draw.call).rev().take(64).all(|call| self.always_precedes(call, draw.call))
            {
                self.attachments(pass, draw);
            }
        }
    }

    fn attachments(&mut self, pass: &Pass, draw: &Draw) {
        for view in pass
            .attachments
            .iter()
            .filter(|attachment| attachment.role != "depth_stencil")
            .filter_map(|attachment| attachment.view.texture())
        {
            for binding in draw
                .bindings
                .iter()
                .filter(|binding| binding.resource.texture().is_some_and(|bound| share_texels(bound, view)))
            {
                let message = format!("{} is bound in the pass that draws into it.", self.app.name(&binding.resource));
                let wgsl = binding.variable.map(|variable| self.declaration(variable));
                self.fault("aliasing", draw.call, message).also("the pass", pass.call).wgsl(wgsl).report();
            }
        }
        let Some(pipeline) = draw.pipeline.map(|pipeline| &self.app.pipelines[pipeline]) else { return };
        let Some(render) = &pipeline.render else { return };
        let format = |role| {
            let views = pass.attachments.iter().filter(move |attachment| attachment.role == role);
            views.map(|attachment| attachment.view.texture()?.format.as_deref())
        };
        let targets = render.targets.iter().flatten().map(Option::as_deref).filter(|target| *target != Some(""));
        let depth = (render.depth_stencil.as_deref(), format("depth_stencil").next().unwrap_or(Some("")));
        for (wanted, has) in targets.zip(format("color")).chain([depth]) {
            if let Some(formats) = wanted.zip(has).filter(|(wanted, has)| wanted != has) {
                let [wanted, has] = <[_; 2]>::from(formats)
                    .map(|format| if format.is_empty() { "no depth attachment" } else { format });
                let message = format!("The pipeline is made for {wanted}, but the pass has {has}.");
                self.fault("target_mismatch", draw.call, message)
                    .also("the pipeline", pipeline.call)
                    .also("the pass", pass.call)
                    .report();
            }
        }
    }
}
