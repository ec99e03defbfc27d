//! Shaders, and the stages that name them.

use unlower_calls::Mode;
use unlower_wgsl::{AddressSpace, Span};

use super::Checker;
use super::device::Limit;
use crate::argument::Argument;
use crate::{Pipeline, Stage};

const EXTENSION_FEATURES: [(&str, &str); 5] = [
    ("f16", "shader-f16"),
    ("subgroups", "subgroups"),
    ("clip_distances", "clip-distances"),
    ("dual_source_blending", "dual-source-blending"),
    ("primitive_index", "primitive-index"),
];
const WORKGROUP_AXES: [(&str, Limit); 3] = [
    ("A workgroup's width", ("maxComputeWorkgroupSizeX", 256)),
    ("A workgroup's height", ("maxComputeWorkgroupSizeY", 256)),
    ("A workgroup's depth", ("maxComputeWorkgroupSizeZ", 64)),
];
const WORKGROUP_INVOCATIONS: Limit = ("maxComputeInvocationsPerWorkgroup", 256);
const WORKGROUP_MEMORY: Limit = ("maxComputeWorkgroupStorageSize", 16384);

impl Checker<'_> {
    pub(super) fn shaders(&mut self) {
        // The browser is the judge of what it has run.
        let was_accepted = self.list.mode == Mode::Capture && self.list.messages.is_empty();
        for (number, text) in self.app.shaders.iter().enumerate() {
            let (shader, Some(call)) = (&text.shader, text.call) else { continue };
            if !was_accepted && !shader.has_holes {
                for diagnostic in &shader.diagnostics {
                    self.fault("wgsl_error", call, diagnostic.message.clone()).wgsl((number, diagnostic.span)).report();
                }
            }
            for (extension, feature) in EXTENSION_FEATURES {
                if shader.enables.iter().any(|enabled| enabled == extension) {
                    let start = shader.source.find("enable").unwrap_or(0) as u32;
                    let place = Some((number, Span { start, end: start }));
                    self.feature((text.device, call), &format!("`enable {extension}`"), feature, place);
                }
            }
        }
    }

    pub(super) fn stage(&mut self, pipeline: &Pipeline, stage: &Stage) {
        let Some(number) = stage.shader else { return };
        let (shader, call) = (&self.app.shaders[number].shader, pipeline.call);
        let is_whole = !shader.has_holes && shader.diagnostics.is_empty();
        let Some((_, entry)) = self.app.entry_point(stage) else {
            return if is_whole {
                self.missing_entry_point(call, number, stage)
            };
        };
        if let Some(constants) = stage.constants.as_ref().filter(|_| is_whole) {
            for (key, _) in
                constants.iter().filter(|(key, _)| shader.overrides.iter().all(|known| known.key() != **key))
            {
                let message = format!(
                    "`constants` has `{key}`, which is no override of the shader. One with an `@id` goes by that number."
                );
                self.fault("bad_constant", call, message).wgsl((number, shader[entry.function].span)).report();
            }
            for needed in entry.overrides.iter().map(|&id| &shader[id]).filter(|needed| needed.init.is_none()) {
                if constants.iter().all(|(key, _)| **key != needed.key()) {
                    let message =
                        format!("The override `{}` has no default, and `constants` gives it no value.", needed.name);
                    self.fault("bad_constant", call, message).wgsl((number, needed.span)).report();
                }
            }
        }
        let (place, function) = ((pipeline.device, call), Some((number, shader[entry.function].span)));
        if let Some(size) = pipeline.workgroup_size {
            let invocations = size.iter().fold(1u64, |product, &axis| product.saturating_mul(axis.into()));
            self.at_most(
                place,
                "The number of invocations in a workgroup",
                Some(invocations),
                WORKGROUP_INVOCATIONS,
                function,
            );
            for (axis, (what, limit)) in size.into_iter().zip(WORKGROUP_AXES) {
                self.at_most(place, what, Some(axis.into()), limit, function);
            }
        }
        let mut shared =
            entry.variables.iter().map(|&id| &shader[id]).filter(|variable| variable.space == AddressSpace::Workgroup);
        if let Some(first) = shared.next() {
            let bytes = self.app.specialization(stage).and_then(|constants| constants.workgroup_memory(entry));
            self.at_most(
                place,
                "The size of the workgroup variables",
                bytes,
                WORKGROUP_MEMORY,
                Some((number, first.span)),
            );
        }
    }

    fn missing_entry_point(&mut self, call: usize, number: usize, stage: &Stage) {
        let shader = &self.app.shaders[number].shader;
        let others: Vec<_> = shader.entry_points.iter().filter(|entry| entry.stage.name() == stage.name).collect();
        let names = others.iter().take(8).map(|entry| format!("`{}`", entry.name)).collect::<Vec<_>>().join(", ");
        let is_unnamed = Argument::of(&self.list.calls[call], 0).get(stage.name).get("entryPoint").is_absent();
        let message = match (&stage.entry_point, stage.name) {
            (_, kind) if others.is_empty() => format!("The shader has no @{kind} function."),
            (Some(name), kind) => format!("The shader has no @{kind} function `{name}`. It has {names}."),
            (None, kind) if is_unnamed => {
                format!("The shader has several @{kind} functions, so `entryPoint` must name one: {names}.")
            }
            (None, _) => return,
        };
        let span = others.first().map_or_else(Span::default, |entry| shader[entry.function].span);
        self.fault("missing_entry_point", call, message).wgsl((number, span)).report();
    }
}
