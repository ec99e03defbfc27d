//! Follows the timeline, and joins each step to the versions that it reads and writes.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use unlower_view::{Edge, Kind, Node, NodeId, Port};
use unlower_webgpu::{Access, App, Binding, Event, Input, Resource};

use super::Diagram;
use super::memory::{Extent, Memory};
use super::outline::Unit;
use super::steps::variable_name;
use crate::report::grouped;
use crate::view::words::joined;

const MOST_EVENTS: usize = 50_000;
/// With more kinds of step than this, or more buffers uploaded to, buffers and most arrays are folded away.
const FEW_STEPS: usize = 10;
const FEW_UPLOADS: usize = 10;
const MOST_BADGES: usize = 4;

struct Flow<'d, 'a> {
    diagram: &'d mut Diagram<'a>,
    is_crowded: bool,
    memory: Memory,
    /// By version: what its arrows say.
    labels: HashMap<NodeId, String>,
    /// By version: the boxes of an upload that nothing has read yet. They go where its first reader does.
    waiting: HashMap<NodeId, Vec<NodeId>>,
    /// The versions that come from arrays which are folded away.
    folded: HashSet<NodeId>,
    /// Boxes that have nothing to do with any shader, such as timestamps.
    aside: Vec<NodeId>,
    /// What the current render pass draws into.
    targets: Vec<NodeId>,
    /// The step that is being drawn.
    unit: Unit,
    units: Vec<Unit>,
}

/// Gives the steps in order, and what to say if some are left out.
pub(super) fn follow(diagram: &mut Diagram<'_>) -> (Vec<Unit>, Option<String>) {
    let (app, hasher) = (diagram.app, DefaultHashBuilder::default());
    let events = &app.timeline[..app.timeline.len().min(MOST_EVENTS)];
    let likenesses: Vec<u64> = events.iter().map(|&event| hasher.hash_one(likeness(app, event))).collect();
    let is_work = |event: &Event| matches!(event, Event::Dispatch(_) | Event::Draw(_));
    let kinds: HashSet<_> = events.iter().zip(&likenesses).filter(|pair| is_work(pair.0)).map(|pair| pair.1).collect();
    let filled: HashSet<_> =
        app.uploads.iter().filter_map(|upload| Some(upload.destination.buffer()?.buffer)).collect();
    let mut flow = Flow {
        diagram,
        is_crowded: kinds.len() > FEW_STEPS || !kinds.is_empty() && filled.len() > FEW_UPLOADS,
        memory: Memory::default(),
        labels: HashMap::new(),
        waiting: HashMap::new(),
        folded: HashSet::new(),
        aside: Vec::new(),
        targets: Vec::new(),
        unit: Unit::default(),
        units: Vec::new(),
    };
    for (at, (&event, &likeness)) in events.iter().zip(&likenesses).enumerate() {
        flow.unit = Unit { likeness, steps: 1, ..Unit::default() };
        match event {
            Event::Upload(upload) => flow.upload(upload),
            Event::Transfer(transfer) => flow.transfer(transfer),
            Event::Pass(pass) => flow.pass(pass, matches!(events.get(at + 1), Some(Event::Draw(_)))),
            Event::Dispatch(dispatch) => flow.dispatch(dispatch),
            Event::Draw(draw) => flow.draw(draw),
            Event::Readback(readback) => flow.readback(readback),
        }
        let unit = std::mem::take(&mut flow.unit);
        flow.units.extend((!unit.nodes.is_empty()).then_some(unit));
    }
    flow.set_aside();
    let limitation = (events.len() < app.timeline.len()).then(|| {
        format!("The picture has the first {} of {} steps.", grouped(MOST_EVENTS), grouped(app.timeline.len()))
    });
    (flow.units, limitation)
}

/// What repeats of a step have in common. Their buffers, and in a decoder their grids, differ.
fn likeness(app: &App, event: Event) -> impl std::hash::Hash {
    (std::mem::discriminant(&event), app.last_stage(event).map(|stage| (stage.shader, stage.entry)))
}

impl Flow<'_, '_> {
    fn step(&mut self, node: Node) -> NodeId {
        let id = self.diagram.graph.add(node);
        self.unit.nodes.push(id);
        id
    }

    fn read(&mut self, reader: NodeId, resource: &Resource, bytes: Option<Range<u64>>, name: &str) {
        let Some(extent) = Extent::of(resource, bytes) else { return };
        let mut versions = self.memory.read(&extent);
        if versions.is_empty() {
            let blank = self.version(resource, extent, String::new());
            self.diagram.graph[blank].badges.push("no write seen".into());
            self.folded.extend(self.is_crowded.then_some(blank));
            self.waiting.insert(blank, vec![blank]);
            versions.push(blank);
        }
        for version in versions {
            self.unit.arrivals.extend(self.waiting.remove(&version).into_iter().flatten());
            let badges = &mut self.diagram.graph[reader].badges;
            let is_new = !name.is_empty() && badges.len() < MOST_BADGES && !badges.iter().any(|badge| badge == name);
            badges.extend((is_new && self.folded.contains(&version)).then(|| name.to_owned()));
            let label = if self.is_crowded { self.labels.get(&version).map_or("", String::as_str) } else { name };
            self.diagram.graph.edges.push(Edge::new(version, Port { node: reader, name: name.into() }, label));
        }
    }

    fn version(&mut self, resource: &Resource, extent: Extent, label: String) -> NodeId {
        let node = self.diagram.resource(resource);
        let label = if label.is_empty() { node.subtitle.clone() } else { label };
        let is_minor = self.is_crowded && !node.has_problem && resource.buffer().is_some();
        let id = self.diagram.graph.add(Node { is_minor, ..node });
        self.labels.insert(id, label);
        self.memory.write(extent, id);
        id
    }

    /// A version that `writer` makes. Unless it surely replaces all of the older ones, they get a dashed arrow to it.
    fn write(
        &mut self,
        writer: Port,
        resource: &Resource,
        part: Option<(Range<u64>, String)>,
        call: usize,
    ) -> Option<NodeId> {
        let (bytes, shape) = part.unzip();
        let extent = Extent::of(resource, bytes)?;
        let is_placed = resource.buffer().is_some_and(|range| range.offset.is_some());
        let is_whole = is_placed && self.diagram.app.list.condition(call).is_none();
        let older = if is_whole { Vec::new() } else { self.memory.read(&extent) };
        let version = self.version(resource, extent, shape.clone().unwrap_or_default());
        let label = match self.diagram.graph[version].is_minor {
            true => self.labels[&version].clone(),
            false => joined([Some(writer.name.clone()), shape]),
        };
        self.diagram.graph.edges.push(Edge::new(writer, version, label));
        for old in older {
            self.unit.arrivals.extend(self.waiting.remove(&old).into_iter().flatten());
            self.diagram.graph.edges.push(Edge { is_dashed: true, ..Edge::new(old, version, "") });
        }
        Some(version)
    }

    /// Keeps the boxes so far for whatever reads `version`. Those of an app's setup stay at the top of a small picture.
    fn wait(&mut self, version: NodeId, first: NodeId, is_folded: bool) {
        let nodes = [first, version].into_iter().chain(self.unit.arrivals.drain(..)).collect();
        self.waiting.insert(version, if self.units.is_empty() && !self.is_crowded { Vec::new() } else { nodes });
        self.folded.extend(is_folded.then_some(version));
        self.diagram.graph[version].is_minor |= is_folded;
    }

    /// What is in a resource, if nothing has read any of it yet.
    fn unread(&self, resource: Option<&Resource>) -> Option<Vec<NodeId>> {
        let extent = resource.and_then(|resource| Extent::of(resource, None));
        let versions = extent.map(|extent| self.memory.read(&extent)).unwrap_or_default();
        versions.iter().all(|version| self.waiting.contains_key(version)).then_some(versions)
    }

    fn set_aside(&mut self) {
        self.aside.extend(self.waiting.drain().flat_map(|(_, nodes)| nodes));
        if self.is_crowded && !self.aside.is_empty() {
            let graph = &mut self.diagram.graph;
            let pile = graph.add(Node::new(None, Kind::Stack, "not seen to reach a shader"));
            self.aside.iter().for_each(|&node| graph[node].parent = Some(pile));
        }
    }

    fn upload(&mut self, index: usize) {
        let (upload, node) = (&self.diagram.app.uploads[index], self.diagram.upload(index));
        let is_minor = self.is_crowded && !node.has_problem && !self.diagram.kernels.is_input(index);
        let array = self.diagram.graph.add(Node { is_minor, ..node });
        if let Some(version) = self.write(array.into(), &upload.destination, None, upload.call) {
            self.wait(version, array, is_minor);
        }
    }

    fn transfer(&mut self, index: usize) {
        let transfer = &self.diagram.app.transfers[index];
        // A copy from a staging buffer is a part of the upload. In a crowd, a clear counts as one too.
        let unread = self.unread(transfer.source.as_ref().map(|source| &source.resource));
        let staged = unread.filter(|sources| self.is_crowded || !sources.is_empty());
        let is_staged = staged.is_some();
        let is_folded = staged.is_some_and(|sources| sources.iter().all(|source| self.folded.contains(source)));
        let node = self.diagram.transfer(transfer);
        let is_minor = self.is_crowded && !node.has_problem && is_staged;
        let node = self.diagram.graph.add(Node { is_minor, ..node });
        transfer.source.iter().for_each(|source| self.read(node, &source.resource, None, ""));
        match self.write(node.into(), &transfer.destination, None, transfer.call) {
            Some(version) if is_staged => self.wait(version, node, is_folded),
            version => self.unit.nodes.extend([node].into_iter().chain(version)),
        }
    }

    /// A render pass is a step that begins its attachments' new versions, which its draws then go into.
    fn pass(&mut self, index: usize, has_draws: bool) {
        let pass = &self.diagram.app.passes[index];
        self.targets.clear();
        for attachment in &pass.attachments {
            let Some(extent) = Extent::of(&attachment.view, None).filter(|_| attachment.writes) else { continue };
            let is_kept = attachment.clears != Some(true) && attachment.role != "resolve";
            let older = if is_kept { self.memory.read(&extent) } else { Vec::new() };
            let version = self.version(&attachment.view, extent, String::new());
            let graph = &mut self.diagram.graph;
            graph[version].badges.extend((!has_draws && attachment.clears == Some(true)).then(|| "cleared".into()));
            graph
                .edges
                .extend(older.into_iter().map(|old| Edge { is_dashed: true, ..Edge::new(old, version, "kept") }));
            self.targets.push(version);
        }
        (self.unit.pass, self.unit.nodes, self.unit.steps) = (Some(index), self.targets.clone(), 0);
    }

    fn inputs<'b>(&mut self, reader: NodeId, inputs: impl IntoIterator<Item = (&'b str, &'b Input)>) {
        inputs.into_iter().for_each(|(name, input)| self.read(reader, &input.resource, None, name));
    }

    fn bindings(&mut self, node: NodeId, bindings: &[Binding], dispatch: Option<usize>, call: usize) {
        let (app, kernels) = (self.diagram.app, &self.diagram.kernels);
        let part = |index: usize, writes| kernels.part(dispatch?, index, writes);
        let parts: Vec<_> = (0..bindings.len()).map(|index| [false, true].map(|writes| part(index, writes))).collect();
        for (binding, [read, _]) in bindings.iter().zip(&parts).filter(|pair| pair.0.reads) {
            let badges = self.diagram.graph[node].badges.len();
            self.read(node, &binding.resource, read.clone().map(|part| part.0), &variable_name(app, binding));
            // Nearly every step has uniforms, so a badge for them would say nothing.
            if binding.access == Some(Access::Uniform) {
                self.diagram.graph[node].badges.truncate(badges);
            }
        }
        for (binding, [_, written]) in bindings.iter().zip(parts).filter(|pair| pair.0.writes) {
            let version =
                self.write(Port { node, name: variable_name(app, binding) }, &binding.resource, written, call);
            self.unit.nodes.extend(version);
        }
    }

    fn dispatch(&mut self, index: usize) {
        let (dispatch, node) = (&self.diagram.app.dispatches[index], self.diagram.dispatch(index));
        let node = self.step(node);
        self.inputs(node, dispatch.indirect.iter().map(|input| ("workgroups", input)));
        self.bindings(node, &dispatch.bindings, Some(index), dispatch.call);
        // A library's compute passes are only batches, and would cut across its layers.
        (self.unit.pass, self.unit.dispatch) = (dispatch.pass.filter(|_| !self.is_crowded), Some(index));
    }

    fn draw(&mut self, index: usize) {
        let draw = &self.diagram.app.draws[index];
        let node = self.diagram.draw_call(draw);
        let node = self.step(node);
        self.inputs(node, draw.vertex_buffers.iter().map(|(_, input)| ("vertices", input)));
        self.inputs(node, draw.index_buffer.iter().map(|input| ("indices", input)));
        self.inputs(node, draw.indirect.iter().map(|input| ("counts", input)));
        self.bindings(node, &draw.bindings, None, draw.call);
        self.diagram.graph.edges.extend(self.targets.iter().map(|&target| Edge::new(node, target, "")));
        (self.unit.pass, self.unit.has_draw) = (draw.pass, true);
    }

    fn readback(&mut self, index: usize) {
        let readback = &self.diagram.app.readbacks[index];
        let node = self.diagram.readback(readback);
        let (node, range) = (self.step(node), Resource::Buffer(readback.range));
        let is_aside = self.is_crowded && self.unread(Some(&range)).is_some();
        self.read(node, &range, None, "");
        if is_aside {
            self.aside.extend(self.unit.nodes.drain(..).chain(self.unit.arrivals.drain(..)));
        }
    }
}
