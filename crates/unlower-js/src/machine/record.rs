//! The WebGPU calls that have been made.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use unlower_calls::{self as calls, Call, CallList, Context, ObjectId, SiteId};

use super::branch::Circumstances;
use super::value::{Id, Text, Value};
use super::{Flow, Machine};
use crate::limits::MAX_CALLS;
use crate::source::sites::{self, PendingSite};
use crate::source::{Location, shaders};

/// How many earlier calls from its place a call is compared with.
const COMPARED_CALLS: usize = 2048;

struct Entry {
    call: Call,
    at: Option<Location>,
    realm: usize,
    circumstances: Circumstances,
    /// The result of `getMappedRange`, which is described at the end.
    range: Option<Id>,
}

#[derive(Default)]
pub struct Recording {
    entries: Vec<Entry>,
    objects: IndexSet<Id>,
    sites: IndexSet<PendingSite, foldhash::fast::FixedState>,
    /// The code of each shader module, also of trials.
    used_shaders: HashSet<Text>,
    /// The first value of each template and script element that holds a shader.
    shader_texts: indexmap::IndexMap<Location, Text>,
    /// Whether the calls that are being made will be discarded.
    pub is_trial: bool,
}

pub struct Checkpoint {
    pub calls: usize,
    pub first_job: u64,
    objects: usize,
    was_trial: bool,
}

impl Recording {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn object_id(&mut self, object: Id) -> ObjectId {
        ObjectId(self.objects.insert_full(object).0 as u32)
    }

    pub fn has_work(&self) -> bool {
        self.entries.iter().any(Entry::is_work)
    }

    /// Whether there are calls since the checkpoint, and earlier calls have done the same from the same places.
    /// With `is_frame` only the pipelines and the places of their work count, because frames differ in the rest.
    pub fn is_repeat(&self, checkpoint: &Checkpoint, is_frame: bool) -> bool {
        let (earlier, later) = self.entries.split_at(checkpoint.calls);
        let is_loose = is_frame && later.iter().any(Entry::is_work);
        let counts = |entry: &&Entry| match is_loose {
            true => entry.is_work() || entry.call.method() == "setPipeline",
            false => entry.call.method() != "destroy",
        };
        if later.iter().find(counts).is_none() {
            return false;
        }
        let mut by_place = HashMap::<_, Vec<&Entry>>::default();
        earlier.iter().for_each(|entry| by_place.entry(entry.at).or_default().push(entry));
        let fits = |(new, old): (&calls::Value, &calls::Value)| match new {
            calls::Value::Object(id) if id.0 as usize >= checkpoint.objects => true,
            calls::Value::Unknown(_) => true,
            _ => new == old,
        };
        later.iter().filter(counts).all(|entry| {
            // One helper can run different kernels.
            let is_choice = matches!(entry.call.method(), "setPipeline" | "setBindGroup" | "createShaderModule")
                || entry.is_work() && !is_loose;
            let is_same = |old: &&Entry| !is_choice || entry.call.arguments.iter().zip(&old.call.arguments).all(fits);
            by_place.get(&entry.at).is_some_and(|olds| olds.iter().rev().take(COMPARED_CALLS).any(is_same))
        })
    }

    /// Marks the calls that those from `first` on repeat as repeated by the call at `by`.
    pub fn mark_repeated(&mut self, first: usize, by: Option<Location>, trigger: Option<&Text>) {
        let (earlier, later) = self.entries.split_at_mut(first);
        let mut wanted = HashMap::<_, usize>::default();
        later.iter().for_each(|entry| *wanted.entry(entry.at).or_default() += 1);
        for entry in earlier.iter_mut().rev() {
            if let Some(count) = wanted.get_mut(&entry.at).filter(|count| **count > 0) {
                *count -= 1;
                entry.circumstances.repetition = entry.circumstances.repetition.or(by);
                entry.circumstances.trigger = entry.circumstances.trigger.take().or(trigger.cloned());
            }
        }
    }
}

impl Entry {
    fn is_work(&self) -> bool {
        self.call.method().starts_with("dispatch") || self.call.method().starts_with("draw")
    }
}

impl Machine<'_, '_> {
    pub fn checkpoint(&self) -> Checkpoint {
        let Recording { entries, objects, is_trial, .. } = &self.recording;
        Checkpoint {
            calls: entries.len(),
            first_job: self.jobs.next_serial(),
            objects: objects.len(),
            was_trial: *is_trial,
        }
    }

    pub fn begin_trial(&mut self) -> Checkpoint {
        let checkpoint = self.checkpoint();
        self.recording.is_trial = true;
        checkpoint
    }

    pub fn discard_trial(&mut self, checkpoint: Checkpoint) {
        self.recording.entries.truncate(checkpoint.calls);
        self.recording.objects.truncate(checkpoint.objects);
        self.recording.is_trial = checkpoint.was_trial;
        self.jobs.truncate(checkpoint.first_job);
    }

    /// The current place in the app, with its callers.
    pub fn site(&mut self) -> Option<SiteId> {
        self.site_in(self.stack.len().checked_sub(1), self.at?)
    }

    fn site_in(&mut self, activation: Option<usize>, at: Location) -> Option<SiteId> {
        let function = activation.and_then(|index| self.stack[index].name.clone());
        let caller = activation.and_then(|index| self.caller_site(index));
        let (index, is_new) = self.recording.sites.insert_full(PendingSite { at, function, caller });
        self.charge(if is_new { 512 } else { 0 });
        Some(SiteId(index as u32))
    }

    pub fn caller_site(&mut self, index: usize) -> Option<SiteId> {
        let activation = &self.stack[index];
        let site = activation.caller.get().or_else(|| self.site_in(index.checked_sub(1), self.stack[index].called_at?));
        self.stack[index].caller.set(site);
        site
    }

    pub fn note_template(&mut self, value: &Value) {
        if let (Some(at), Some(text)) = (self.at, value.text().filter(|text| shaders::is_shader(text))) {
            self.recording.shader_texts.entry(at).or_insert_with(|| text.clone());
        }
    }

    pub fn record(&mut self, name: &str, receiver: &Value, arguments: &[Value], result: &Value) -> Flow<()> {
        if self.recording.len() >= MAX_CALLS {
            return Err(self.stop("MAX_CALLS", MAX_CALLS as u64));
        }
        if let ("GPUDevice.createShaderModule", [descriptor, ..]) = (name, arguments) {
            let code = self.get(descriptor, "code")?;
            self.recording.used_shaders.extend(code.present().text().cloned());
        }
        let receiver = if let calls::Value::Object(id) = self.describe(receiver, 0)? { Some(id) } else { None };
        let arguments = arguments.iter().map(|argument| self.describe(argument, 0)).collect::<Flow<_>>()?;
        let range = self.view(result).map(|view| view.buffer);
        let result = self.describe(result, 0)?;
        let call =
            Call { name: name.into(), receiver, arguments, result, site: self.site(), context: 0, observed: None };
        self.charge(size_of::<Entry>());
        self.recording.entries.push(Entry {
            call,
            at: self.at,
            realm: self.realm,
            circumstances: self.circumstances.clone(),
            range,
        });
        Ok(())
    }

    fn describe_context(&self, realm: usize, circumstances: &Circumstances) -> Context {
        let test = |&(at, outcome): &(Location, bool)| match (self.sources.excerpt(at), outcome) {
            (text, true) => text,
            (text, false) => format!("!({text})"),
        };
        Context {
            realm: Arc::from(&*self.realms[realm].name),
            trigger: circumstances.trigger.as_deref().map(Arc::from),
            condition: circumstances
                .condition
                .as_ref()
                .map(|tests| tests.iter().map(test).collect::<Vec<_>>().join(" && ").into()),
            repetition: circumstances.repetition.map(|at| self.sources.excerpt(at).into()),
        }
    }

    fn unused_shaders(&mut self) -> Vec<(calls::Value, Option<SiteId>)> {
        let mut candidates = std::mem::take(&mut self.recording.shader_texts);
        for script in self.sources.scripts.values().flatten().cloned().collect::<Vec<_>>() {
            for literal in shaders::literals(&script) {
                let mut text = String::new();
                for (part, hole) in literal.parts {
                    self.at = hole.map(|span| script.locate(span));
                    text += part;
                    text.extend(
                        hole.and_then(|_| self.text(&Value::unknown("code that was not reached")).ok()).as_deref(),
                    );
                }
                candidates.entry(script.locate(literal.span)).or_insert_with(|| text.into());
            }
        }
        candidates.retain(|_, text| !self.recording.used_shaders.contains(text));
        candidates.retain(|_, text| {
            let text = text.replace(super::holes::is_hole, "\0");
            !self.recording.used_shaders.iter().any(|shader| shaders::is_part_of(&text, shader))
        });
        candidates.into_iter().map(|(at, text)| (self.describe_text(&text), self.site_in(None, at))).collect()
    }

    pub fn into_call_list(mut self) -> CallList {
        let unused_shaders = self.unused_shaders();
        let mut contexts = IndexSet::new();
        let mut calls = Vec::with_capacity(self.recording.len());
        for Entry { mut call, realm, circumstances, range, .. } in std::mem::take(&mut self.recording.entries) {
            call.context = contexts.insert_full((realm, circumstances)).0 as u32;
            if let Some(view) = range.and_then(|range| self.view(&range.into())) {
                call.result = calls::Value::Data(Arc::new(self.describe_data(&view)));
            }
            calls.push(call);
        }
        let contexts =
            contexts.iter().map(|(realm, circumstances)| self.describe_context(*realm, circumstances)).collect();
        let mut limitations = self.limitations.into_iter().collect();
        let sites = sites::resolve(self.sources, &self.recording.sites.iter().collect::<Vec<_>>(), &mut limitations);
        let libraries = self.libraries.iter().map(ToString::to_string).collect();
        CallList { calls, sites, contexts, libraries, unused_shaders, limitations, ..CallList::default() }
    }
}
