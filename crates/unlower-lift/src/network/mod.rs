//! The lifted dispatches, joined by what each reads of the others' writes.

mod assemble;
mod fusion;
mod inputs;
mod memory;
mod readbacks;
mod tensors;

use std::ops::Range;

use unlower_webgpu::{App, Event, Resource};

pub(crate) use self::assemble::{Assembly, Purpose, assemble};
pub(crate) use self::fusion::fuse;
pub(crate) use self::inputs::guess_inputs;
use self::memory::Memory;
pub(crate) use self::memory::{Origin, Run, View};
pub use self::readbacks::Check;
pub(crate) use self::readbacks::check;
use crate::element::Element;
use crate::formula::{Formula, Load};
use crate::kernel::{Lifted, Outcome, Piece};

/// Libraries round the sizes of uploads and readbacks up to this.
pub(crate) const PADDING_BYTES: u64 = 16;

/// A dispatch, and how it was understood.
#[derive(Debug)]
pub(crate) struct Step {
    pub outcome: Outcome,
    /// For each source: the dispatch and the index of its binding. An earlier dispatch's are there if it is fused in.
    pub bindings: Vec<(usize, usize)>,
    /// An earlier dispatch that this one's formulas take in.
    pub fused: Option<usize>,
    /// Whether a later dispatch takes this one in.
    pub is_absorbed: bool,
    pub is_assumed: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Network {
    /// By dispatch.
    pub steps: Vec<Step>,
    /// By dispatch and binding.
    views: Vec<Vec<View>>,
    /// Each that comes before the first dispatch that is left out.
    pub readbacks: Vec<(usize, View)>,
    /// For each upload, how many dispatches are before it.
    upload_times: Vec<usize>,
}

fn piece(steps: &[Step], origin: Origin) -> Option<(&Piece, Element)> {
    let Origin::Piece { step, output, piece } = origin else { return None };
    let output = &steps[step].lifted()?.outputs[output];
    Some((&output.pieces[piece], output.element))
}

impl Step {
    pub fn lifted(&self) -> Option<&Lifted> {
        self.outcome.as_deref().ok()
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.lifted()
            .into_iter()
            .flat_map(|lifted| &lifted.outputs)
            .flat_map(|output| &output.pieces)
            .map(|piece| &piece.formula)
    }
}

impl Network {
    pub fn of(app: &App, steps: Vec<Step>) -> Self {
        let (mut memory, mut network) = (Memory::default(), Self { steps, ..Self::default() });
        for (now, event) in app.timeline.iter().enumerate() {
            let mut foreign = |resource: &Resource| memory.write(resource, Origin::Foreign(now), None, false, now);
            match *event {
                Event::Dispatch(dispatch) if dispatch >= network.steps.len() => break,
                Event::Dispatch(dispatch) => network.dispatch(app, dispatch, &mut memory, now),
                Event::Upload(upload) => {
                    network.upload_times.push(network.views.len());
                    memory.write(&app.uploads[upload].destination, Origin::Upload(upload), None, false, now);
                }
                Event::Transfer(transfer) => match &app.transfers[transfer] {
                    unlower_webgpu::Transfer { source: Some(source), destination, .. } => {
                        memory.copy(&source.resource, destination, now)
                    }
                    clear if app.list.calls[clear.call].name.ends_with(".clearBuffer") => {
                        memory.write(&clear.destination, Origin::Cleared, None, false, now);
                    }
                    other => foreign(&other.destination),
                },
                Event::Pass(pass) => {
                    app.passes[pass].attachments.iter().for_each(|attachment| foreign(&attachment.view))
                }
                Event::Draw(draw) => app.draws[draw]
                    .bindings
                    .iter()
                    .filter(|binding| binding.writes)
                    .for_each(|binding| foreign(&binding.resource)),
                Event::Readback(readback) => {
                    network
                        .readbacks
                        .push((readback, memory.view(&Resource::Buffer(app.readbacks[readback].range), now)));
                }
            }
        }
        network
    }

    fn dispatch(&mut self, app: &App, step: usize, memory: &mut Memory, now: usize) {
        let (bindings, own) = (&app.dispatches[step].bindings, &self.steps[step]);
        self.views.push(bindings.iter().map(|binding| memory.view(&binding.resource, now)).collect());
        let Some(lifted) = own.lifted() else {
            for (source, binding) in bindings.iter().enumerate().filter(|(_, binding)| binding.writes) {
                memory.write(&binding.resource, Origin::Opaque { step, source }, None, false, now);
            }
            return;
        };
        let resource = |source: usize| &bindings[own.bindings[source].1].resource;
        for opaque in &lifted.opaque {
            let origin = Origin::Opaque { step, source: opaque.source };
            memory.write(
                resource(opaque.source),
                origin,
                Some(opaque.bytes.clone()).filter(|_| !own.is_assumed),
                false,
                now,
            );
        }
        for (number, output) in lifted.outputs.iter().enumerate() {
            for (index, piece) in output.pieces.iter().enumerate() {
                let (extent, width) = (piece.extent(), output.element.bits() / 8);
                let (origin, has_gaps) =
                    (Origin::Piece { step, output: number, piece: index }, piece.count() < extent.end - extent.start);
                memory.write(
                    resource(output.source),
                    origin,
                    Some(extent.start * width..extent.end * width),
                    has_gaps,
                    now,
                );
            }
            // Made-up sizes say nothing of where the real results are.
            if own.is_assumed {
                memory.write(resource(output.source), Origin::Opaque { step, source: output.source }, None, false, now);
            }
        }
    }

    pub fn view(&self, step: usize, source: usize) -> &View {
        let (dispatch, binding) = self.steps[step].bindings[source];
        &self.views[dispatch][binding]
    }

    /// What a load of the step reaches. A lookup's table goes on to the end of the tensor in which it starts.
    pub fn runs(&self, step: usize, formula: &Formula, load: &Load) -> Option<Vec<Run>> {
        let (view, reach, bits) = (self.view(step, load.source), formula.reach(load), load.stored.bits());
        let mut bytes: Range<u64> = u64::try_from(reach.start).ok()? * bits / 8..(reach.end as u64 * bits).div_ceil(8);
        if formula.is_lookup(load) {
            let first = *view
                .runs(bytes.start..view.size.min(crate::limits::BOUND_BYTES).max(bytes.end), &self.steps)?
                .first()?;
            bytes.end = bytes.end.max(first.at + first.size);
        }
        view.runs(bytes, &self.steps)
    }

    /// What the step's formulas read, or all that an unknown kernel could.
    pub fn reads(&self, app: &App, step: usize) -> Vec<Run> {
        let own = &self.steps[step];
        let loads = own.formulas().flat_map(|formula| formula.loads().map(move |load| (formula, load)));
        let mut runs: Vec<Run> = loads.flat_map(|(formula, load)| self.runs(step, formula, load)).flatten().collect();
        if own.is_assumed || own.lifted().is_none_or(|lifted| !lifted.opaque.is_empty()) {
            let views =
                app.dispatches[step].bindings.iter().zip(&self.views[step]).filter(|(binding, _)| binding.reads);
            runs.extend(views.filter_map(|(_, view)| view.runs(0..view.size, &self.steps)?.first().copied()));
        }
        runs
    }

    /// What of a readback the kernels wrote. Its buffer may be longer, with an older tensor's end in it.
    pub fn read_back(&self, view: &View) -> Vec<Run> {
        let mut runs = view.runs(0..view.size, &self.steps).unwrap_or_default();
        let first = runs.iter().find_map(|run| run.origin.step());
        while runs.pop_if(|run| run.origin.step().is_none() || run.origin.step() < first).is_some() {}
        runs
    }
}
