//! What touches memory: the queue's calls, submitted commands, and mapped ranges.

use std::sync::Arc;

use unlower_calls::{Call, Data, Value};

use super::encoder::Command;
use super::{Mapping, Object, Replay};
use crate::argument::Argument;
use crate::{Binding, BufferRange, Consumer, Event, Input, Origin, Readback, Resource, Transfer, Upload, Version};

const MAP_MODE_WRITE: u32 = 2;
const USAGE_MAP_READ: u32 = 1;
/// How many more spans may be searched for uploads with each binding, which keeps that search linear.
const SPANS_PER_BINDING: usize = 16;

fn data(value: Option<&Value>) -> Arc<Data> {
    if let Some(Value::Data(data)) = value { data.clone() } else { Arc::default() }
}

impl Replay<'_> {
    /// A call on a queue.
    pub(super) fn enqueue(&mut self, index: usize, call: &Call, method: &str) {
        let argument = |index| Argument::of(call, index);
        match method {
            "submit" => self.submit(index, argument(0)),
            "writeBuffer" => {
                let data = data(argument(2).0);
                let size = data.byte_length.map(|size| Value::Number(size as f64));
                self.upload(index, self.range(argument(0), argument(1), Argument(size.as_ref())), data);
            }
            "writeTexture" => self.upload(index, self.texels(argument(0), argument(3)), data(argument(1).0)),
            "copyExternalImageToTexture" => self.upload(index, self.texels(argument(1), argument(2)), Arc::default()),
            _ => {}
        }
    }

    fn submit(&mut self, index: usize, buffers: Argument<'_>) {
        let known: Option<Vec<_>> = buffers.items().and_then(|items| items.map(Argument::object).collect());
        // What is not known is most likely what has been finished.
        let buffers = known.unwrap_or_else(|| std::mem::take(&mut self.finished));
        self.running.1 = index;
        for buffer in buffers {
            for command in self.encoded.remove(&buffer).into_iter().flatten() {
                self.execute(command);
            }
        }
    }

    /// A call on a buffer.
    pub(super) fn map(&mut self, index: usize, call: &Call, method: &str) {
        let Some(&Object::Buffer(buffer)) = self.receiver(call) else {
            if method == "getMappedRange" {
                self.note(
                    "A range is mapped of a buffer that is not known, so an upload or a readback is missing.".into(),
                );
            }
            return;
        };
        match method {
            "mapAsync" => {
                let is_for_writing = Argument::of(call, 0).small().map(|mode| mode & MAP_MODE_WRITE != 0);
                let range = self.range_of(buffer, Argument::of(call, 1), Argument::of(call, 2));
                is_for_writing.into_iter().for_each(|is_for_writing| self.checker().map(index, range, is_for_writing));
                self.mappings.insert(buffer, Mapping { map: Some(index), is_for_writing, ..Mapping::default() });
            }
            "getMappedRange" => {
                let (range, usage) = (self.mapped_range(buffer, call), self.app.buffers[buffer].usage);
                let mapping = self.mappings.entry(buffer).or_default();
                if mapping.is_for_writing.unwrap_or(usage.is_some_and(|usage| usage & USAGE_MAP_READ == 0)) {
                    return mapping.ranges.push(index);
                }
                let (map, version) = (mapping.map, self.app.memory.read(&Resource::Buffer(range)));
                self.app.timeline.push(Event::Readback(self.app.readbacks.len()));
                self.app.readbacks.push(Readback { call: index, map, range, data: data(Some(&call.result)), version });
            }
            "unmap" => {
                for index in self.mappings.remove(&buffer).unwrap_or_default().ranges {
                    let call = &self.list.calls[index];
                    self.upload(index, Resource::Buffer(self.mapped_range(buffer, call)), data(Some(&call.result)));
                }
            }
            _ => {}
        }
    }

    fn mapped_range(&self, buffer: usize, call: &Call) -> BufferRange {
        self.range_of(buffer, Argument::of(call, 0), Argument::of(call, 1))
    }

    /// Whether a call is made whenever the calls after it are.
    fn is_unconditional(&self, call: usize) -> bool {
        self.list.condition(call).is_none()
    }

    fn upload(&mut self, call: usize, destination: Resource, data: Arc<Data>) {
        let (upload, is_certain) = (self.app.uploads.len(), self.is_unconditional(call));
        self.app.memory.write(&destination, Origin::Upload(upload), is_certain);
        self.app.timeline.push(Event::Upload(upload));
        self.app.uploads.push(Upload { call, destination, data, consumers: Vec::new() });
    }

    pub(super) fn execute(&mut self, command: Command) {
        match command {
            Command::Begin(mut pass) => {
                let number = self.app.passes.len();
                for attachment in &mut pass.attachments {
                    attachment.version = self.app.memory.read(&attachment.view);
                    if attachment.clears == Some(true) {
                        self.app.memory.write(&attachment.view, Origin::Pass(number), false);
                    }
                }
                (pass.submit, self.running.0) = (pass.call.max(self.running.1), Some(number));
                self.app.timeline.push(Event::Pass(number));
                self.app.passes.push(pass);
            }
            Command::End => self.running.0 = None,
            Command::Transfer(transfer) => self.transfer(*transfer),
            Command::Dispatch(mut dispatch) => {
                let number = self.app.dispatches.len();
                dispatch.pass = self.running.0;
                if let Some(indirect) = &mut dispatch.indirect {
                    self.read_counts(indirect, dispatch.workgroups.iter_mut());
                }
                let origin = |binding| Origin::Dispatch { dispatch: number, binding };
                self.run(Event::Dispatch(number), dispatch.call, &mut dispatch.bindings, origin);
                self.app.dispatches.push(*dispatch);
            }
            Command::Draw(mut draw) => {
                let number = self.app.draws.len();
                draw.pass = self.running.0;
                if let Some(indirect) = &mut draw.indirect {
                    self.read_counts(indirect, [&mut draw.count, &mut draw.instances].into_iter());
                }
                for input in draw.vertex_buffers.iter_mut().map(|(_, input)| input).chain(&mut draw.index_buffer) {
                    input.version = self.read(draw.call, &input.resource);
                }
                self.run(Event::Draw(number), draw.call, &mut draw.bindings, |_| Origin::Draw(number));
                let attachments = draw.pass.map_or(&[][..], |pass| &self.app.passes[pass].attachments);
                for attachment in attachments.iter().filter(|attachment| attachment.writes) {
                    self.app.memory.write(&attachment.view, Origin::Draw(number), false);
                    self.work += 1;
                }
                self.app.draws.push(*draw);
            }
        }
    }

    /// What a submitted command finds in a resource.
    fn read(&mut self, call: usize, resource: &Resource) -> Version {
        if let Some(range) = resource
            .buffer()
            .filter(|range| self.mappings.get(&range.buffer).is_some_and(|mapping| mapping.is_from_creation))
        {
            let created = self.app.buffers[range.buffer].call;
            self.checker().still_mapped(call, resource, created);
        }
        self.app.memory.read(resource)
    }

    /// Counts that no run has told may still be in an upload.
    fn read_counts<'c>(&mut self, indirect: &mut Input, counts: impl Iterator<Item = &'c mut Option<u32>>) {
        indirect.version = self.app.memory.read(&indirect.resource);
        let is_uploaded = matches!(indirect.version.written_by(), Origin::Upload(_));
        let bytes = is_uploaded.then(|| self.app.bytes(&indirect.version, 12)).flatten().unwrap_or_default();
        for (count, &word) in counts.zip(bytes.as_chunks().0) {
            count.get_or_insert(u32::from_le_bytes(word));
        }
    }

    fn transfer(&mut self, mut transfer: Transfer) {
        let is_certain = self.is_unconditional(transfer.call);
        if let Some(source) = &mut transfer.source {
            source.version = self.read(transfer.call, &source.resource);
            self.app.memory.copy(&source.version, &transfer.destination, is_certain);
        } else {
            let origin =
                if self.list.calls[transfer.call].method() == "clearBuffer" { Origin::Zero } else { Origin::Unknown };
            self.app.memory.write(&transfer.destination, origin, is_certain);
        }
        self.app.timeline.push(Event::Transfer(self.app.transfers.len()));
        self.app.transfers.push(transfer);
    }

    fn run(&mut self, event: Event, call: usize, bindings: &mut [Binding], origin: impl Fn(u32) -> Origin) {
        for binding in bindings.iter_mut() {
            binding.version = self.read(call, &binding.resource);
            self.find_uploads(event, binding);
        }
        for (index, binding) in bindings.iter().enumerate().filter(|(_, binding)| binding.writes) {
            self.app.memory.write(&binding.resource, origin(index as u32), true);
        }
        self.app.timeline.push(event);
    }

    /// Tells the uploads that a binding sees.
    fn find_uploads(&mut self, event: Event, binding: &Binding) {
        let (Some((shader, variable)), Some(range)) = (binding.variable, binding.resource.buffer()) else { return };
        if !binding.reads || !self.searched.insert((binding.version, shader, variable)) {
            return;
        }
        self.search_budget += SPANS_PER_BINDING;
        let spans = self.app.memory.first_contents(&binding.version, self.search_budget);
        self.search_budget = self.search_budget.saturating_sub(spans.len());
        let declared = &self.app.shaders[shader].shader;
        let end = range.offset.and(declared.fixed_size(declared[variable].ty));
        for span in spans.iter().take_while(|span| end.is_none_or(|end| span.offset < end)) {
            let Origin::Upload(upload) = span.origin else { continue };
            let Upload { destination, consumers, .. } = &mut self.app.uploads[upload];
            // In a buffer that is used again, the end of an old upload shows behind newer and shorter content.
            let is_left_over = span.offset > 0 && span.from != Some(0) && !consumers.is_empty();
            if is_left_over || consumers.iter().any(|known| (known.shader, known.variable) == (shader, variable)) {
                continue;
            }
            let direct = destination.buffer().filter(|written| written.buffer == range.buffer);
            let offset = match span.from {
                Some(from) => span.offset.checked_signed_diff(from),
                None => direct.and_then(|written| written.offset?.checked_signed_diff(range.offset?)),
            };
            consumers.push(Consumer { event, shader, variable, offset, size: range.size });
        }
    }
}
