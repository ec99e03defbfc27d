//! The box of each kind of thing that an app has.

use unlower_calls::{ArrayKind, Data};
use unlower_view::{Kind, Node, Tone};
use unlower_webgpu::{App, BUFFER_USAGES, Binding, Draw, Readback, Resource, TEXTURE_USAGES, Transfer, flag_names};

use super::bytes::Filling;
use super::panels::{part_of, place};
use super::{Diagram, grid, known, text};
use crate::report::byte_size;
use crate::view::words::joined;

const MOST_CONSUMERS: usize = 3;
const MOST_USES: usize = 8;

pub(super) fn variable_name(app: &App, binding: &Binding) -> String {
    let name = |(shader, variable): (usize, unlower_wgsl::GlobalId)| app.shaders[shader].shader[variable].name.clone();
    binding.variable.map_or_else(|| format!("binding {}", binding.binding), name)
}

impl Diagram<'_> {
    /// Adds a call's site and problems, and a badge if it is not simply made.
    fn made_by(&mut self, mut node: Node, call: usize, others: &[usize], entries: &[(usize, Option<usize>)]) -> Node {
        if let Some(context) = self.app.list.context(call) {
            node.badges.extend(context.trigger.as_ref().map(|trigger| format!("on {trigger}")));
            node.badges.extend(context.condition.as_ref().map(|_| "conditional".to_owned()));
            node.badges.extend(context.repetition.as_ref().map(|_| "in a loop".to_owned()));
        }
        self.call_site(&mut node, "Call", call);
        self.warn(&mut node, &[&[call], others].concat(), entries);
        node
    }

    /// One version of a buffer or a texture.
    pub(super) fn resource(&mut self, resource: &Resource) -> Node {
        let app = self.app;
        let (name, usage) = (app.name(resource), |flags: Option<u32>, names| {
            known(flags.map(|flags| flag_names(flags, names).join(" | ")))
        });
        let mut node = Node::new(None, Kind::Data, &name);
        let (call, label, rows) = match resource {
            Resource::Buffer(range) => {
                let (buffer, part) = (&app.buffers[range.buffer], part_of(app, resource));
                node.subtitle = text(range.size.map(byte_size));
                let size = known(buffer.size.map(byte_size));
                (
                    buffer.call,
                    &buffer.label,
                    [("size", size), ("this part", text(part)), ("usage", usage(buffer.usage, BUFFER_USAGES))],
                )
            }
            Resource::Texture(view) => {
                let texture = &app.textures[view.texture];
                let (size, format) = (grid(texture.size), known(texture.format.as_ref()));
                node.subtitle = joined(
                    [Some(size.clone()), Some(format.clone())].map(|words| words.filter(|words| !words.contains('?'))),
                );
                node.kind = if texture.is_canvas { Kind::Output } else { Kind::Data };
                node.badges.extend((view.mip_levels.start > 0).then(|| format!("level {}", view.mip_levels.start)));
                (
                    texture.call,
                    &texture.label,
                    [("size", size), ("format", format), ("usage", usage(texture.usage, TEXTURE_USAGES))],
                )
            }
            Resource::Sampler(_) | Resource::Unknown => return node,
        };
        if let Some(label) = label.as_deref().filter(|label| !label.is_empty()) {
            node.keywords.push(std::mem::replace(&mut node.title, label.to_owned()));
        }
        node.panel.extend(self.fields("", [("name", name)].into_iter().chain(rows)));
        self.call_site(&mut node, "Created", call);
        self.warn(&mut node, &[call], &[]);
        node
    }

    fn array(&mut self, data: &Data, more: Vec<(&str, String)>) -> Node {
        let kind = data.array.map_or("data", ArrayKind::name);
        let length =
            data.byte_length.zip(data.array).map(|(bytes, kind)| format!("({})", bytes / kind.element_bytes()));
        let whole = kind.to_owned() + &text(length);
        let mut node = match &data.name {
            Some(name) => Node { subtitle: whole, ..Node::new(None, Kind::HostArray, &**name) },
            None => Node { subtitle: text(data.byte_length.map(byte_size)), ..Node::new(None, Kind::HostArray, kind) },
        };
        let rows = [("size", known(data.byte_length.map(byte_size))), ("made at", text(place(self.app, data.site)))];
        node.panel.extend(self.fields("", rows.into_iter().chain(more)));
        node
    }

    pub(super) fn upload(&mut self, index: usize) -> Node {
        let upload = &self.app.uploads[index];
        let mut node = self.array(&upload.data, vec![("goes to", self.app.name(&upload.destination))]);
        for consumer in upload.consumers.iter().take(MOST_CONSUMERS) {
            let filling = consumer.offset.map(|shift| {
                let end = upload.data.byte_length.map_or(u64::MAX, |length| length.saturating_add_signed(shift));
                Filling { upload, shift: shift.into(), range: shift.max(0).unsigned_abs()..end }
            });
            let section = self.layout(consumer.shader, consumer.variable, filling.as_slice());
            node.panel.extend(section.filter(|section| !node.panel.contains(section)));
        }
        self.made_by(node, upload.call, &[], &[])
    }

    pub(super) fn readback(&mut self, readback: &Readback) -> Node {
        let app = self.app;
        let uses = readback.data.uses.iter().take(MOST_USES).filter_map(|&site| {
            let source = app.list.sites.get(site.0 as usize)?.text.as_ref();
            Some(("used at", format!("{} {}", place(app, Some(site))?, text(source))))
        });
        let mapped = ("mapped at", text(readback.map.and_then(|map| place(app, app.list.calls[map].site))));
        let mut node = self.array(&readback.data, [mapped].into_iter().chain(uses).collect());
        node.badges.push("read back".into());
        self.made_by(node, readback.call, readback.map.as_slice(), &[])
    }

    pub(super) fn transfer(&mut self, transfer: &Transfer) -> Node {
        let title = if transfer.source.is_some() { "copy" } else { self.app.list.calls[transfer.call].method() };
        self.made_by(Node::new(None, Kind::Op, title), transfer.call, &[], &[])
    }

    pub(super) fn pass(&mut self, index: usize) -> Node {
        let (app, pass) = (self.app, &self.app.passes[index]);
        let title = if pass.is_render { "render pass" } else { "compute pass" };
        let mut node =
            Node { subtitle: text(pass.label.as_ref()), is_open: true, ..Node::new(None, Kind::Group, title) };
        let rows = pass.attachments.iter().map(|own| {
            vec![
                own.role.to_owned(),
                app.name(&own.view),
                known(own.clears.map(|clears| if clears { "clear" } else { "load" })),
            ]
        });
        node.panel.extend(self.table("Attachments", &["role", "texture", "starts with"], rows.collect()));
        self.call_site(&mut node, "Call", pass.call);
        self.call_site(&mut node, "Submitted", pass.submit);
        self.warn(&mut node, &[pass.call], &[]);
        node
    }

    /// A box that is named after its pipeline.
    fn work(&self, pipeline: Option<usize>, subtitle: String, tone: Tone) -> Node {
        let name = pipeline.map(|pipeline| &self.app.pipelines[pipeline]).map(|pipeline| {
            let entries: Vec<_> = pipeline.stages.iter().map(|stage| known(stage.entry_point.as_ref())).collect();
            pipeline
                .label
                .as_deref()
                .filter(|label| !label.is_empty())
                .map_or_else(|| entries.join(" + "), str::to_owned)
        });
        Node { subtitle, tone, ..Node::new(None, Kind::Operator, name.unwrap_or_else(|| "unknown pipeline".into())) }
    }

    /// Adds what dispatches and draws both have.
    fn with_program(&mut self, mut node: Node, pipeline: Option<usize>, bindings: &[Binding], call: usize) -> Node {
        let pipeline = pipeline.map(|pipeline| &self.app.pipelines[pipeline]);
        let stages = pipeline.into_iter().flat_map(|pipeline| &pipeline.stages);
        let mut entries: Vec<_> = stages.filter_map(|stage| Some((stage.shader?, stage.entry))).collect();
        node.keywords.extend(bindings.iter().map(|binding| variable_name(self.app, binding)));
        node.panel.extend(self.bindings(bindings));
        let all = entries.clone();
        entries.dedup_by_key(|entry| entry.0);
        node.panel.extend(entries.iter().map(|&(shader, entry)| self.listing(shader, entry)));
        node.panel.extend(bindings.iter().filter_map(|binding| self.bound_layout(binding)));
        node.panel.extend(pipeline.into_iter().flat_map(|pipeline| self.pipeline(pipeline)));
        self.made_by(node, call, pipeline.map(|pipeline| pipeline.call).as_slice(), &all)
    }

    pub(super) fn dispatch(&mut self, index: usize) -> Node {
        let (app, dispatch) = (self.app, &self.app.dispatches[index]);
        let size = dispatch.pipeline.and_then(|pipeline| app.pipelines[pipeline].workgroup_size);
        let size = size.map_or([None; 3], |size| size.map(Some));
        let workgroups = format!("{} of {}", grid(dispatch.workgroups), grid(size));
        let invocations = [0, 1, 2].map(|axis| Some(u64::from(dispatch.workgroups[axis]?) * u64::from(size[axis]?)));
        let mut node = self.work(dispatch.pipeline, format!("{} threads", grid(invocations)), Tone::Plain);
        let variables: Vec<_> = dispatch.bindings.iter().map(|binding| variable_name(app, binding)).collect();
        self.recognise(&mut node, index, &variables);
        let rows = [("workgroups", workgroups), ("invocations", grid(invocations)), ("pass", text(dispatch.pass))];
        node.panel.extend(self.fields(&format!("Dispatch {index}"), rows));
        self.with_program(node, dispatch.pipeline, &dispatch.bindings, dispatch.call)
    }

    pub(super) fn draw_call(&mut self, draw: &Draw) -> Node {
        let unit = if draw.index_buffer.is_some() { "indices" } else { "vertices" };
        let instances = (draw.instances != Some(1)).then(|| format!(" × {}", known(draw.instances)));
        let node = self.work(draw.pipeline, format!("{} {unit}{}", known(draw.count), text(instances)), Tone::Orange);
        self.with_program(node, draw.pipeline, &draw.bindings, draw.call)
    }
}
