//! Lifts one dispatch: traces it, proposes formulas for what it writes, and keeps those that pass their trials.

mod job;
mod lookalike;
mod pieces;
mod sample;
mod threads;
mod trials;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use unlower_simulate::{Node, Op, OutOfBounds, Race, Trace, Write};

pub(crate) use self::job::{Job, Memory, Role, Source, Stage};
pub(crate) use self::lookalike::difference;
pub(crate) use self::pieces::Piece;
use self::pieces::{Extrapolation, fit_pieces};
use self::sample::Sample;
pub(crate) use self::threads::{Outcome, lift_all};
pub use self::trials::Agreement;
use crate::Refusal;
use crate::element::Element;
use crate::limits::SAMPLED_TERMS;
use crate::scalar::{Guess, Id, Normaliser, Scalars};

/// At least so many of a sample's elements are looked at.
const FEWEST_ELEMENTS: usize = 512;
const FEWEST_IN_BATCH: usize = 12;

/// What a dispatch writes to one source, as elements of one type.
#[derive(Debug)]
pub(crate) struct Output {
    pub source: usize,
    pub element: Element,
    pub pieces: Vec<Piece>,
}

impl Output {
    pub fn extent(&self) -> Range<u64> {
        let extents = || self.pieces.iter().map(Piece::extent);
        extents().map(|extent| extent.start).min().unwrap_or(0)..extents().map(|extent| extent.end).max().unwrap_or(0)
    }
}

/// Bytes of a source that are written in a way that is not understood.
#[derive(Debug)]
pub(crate) struct Opaque {
    pub source: usize,
    pub bytes: Range<u64>,
    pub reason: Refusal,
}

#[derive(Debug, Default)]
pub(crate) struct Lifted {
    pub outputs: Vec<Output>,
    pub opaque: Vec<Opaque>,
    pub agreement: Agreement,
    /// How many workgroups were traced, unless all were.
    pub sampled: Option<u64>,
    /// Whether an online softmax was read as a plain one.
    pub is_online: bool,
    pub out_of_bounds: Vec<OutOfBounds>,
    /// Whether addresses or control flow depend on the data.
    pub follows_data: bool,
    pub races: Vec<Race>,
    /// How much the first workgroup writes along each axis of the first output.
    pub tile: Vec<usize>,
    /// What a workgroup just outside the grid would write: the axis, the source and the first byte.
    pub beyond: Vec<(usize, usize, u64)>,
}

/// The traced elements of one output.
struct Traced {
    elements: Vec<(u64, Id)>,
    extent: Range<u64>,
    failure: Option<Refusal>,
}

/// A source, and a type that is written to it.
type OutputKey = (usize, Element);

fn lift(mut job: Job<'_>) -> Result<Lifted, Refusal> {
    if job.last().workgroups() == 0 {
        return Ok(Lifted::default());
    }
    let mut sample = Sample::of(&mut job)?;
    let mut lifted = explain(&job, &mut sample)?;
    if !lifted.opaque.is_empty() && !lifted.needs_larger_subgroups() && sample.widen(job.last()) {
        lifted = explain(&job, &mut sample)?;
    }
    lifted.look_around(&job);
    Ok(lifted)
}

/// Tries one way after another to read the sample, until each output has formulas.
fn explain(job: &Job<'_>, sample: &mut Sample) -> Result<Lifted, Refusal> {
    let first = sample.trace(job, 0)?;
    if !first.concretised.is_empty() && !job.last().has_atomics {
        return Err(Refusal::new("how often it loops, or where it writes, depends on its data"));
    }
    let mut lifted = Lifted { sampled: (!sample.is_whole()).then_some(sample.workgroups), ..Lifted::default() };
    let mut opaque: BTreeMap<OutputKey, Opaque> = BTreeMap::new();
    // Listed addresses explain nearly anything, so they come last.
    let rounds =
        guesses(&first).into_iter().map(|guess| (guess, false)).chain(sample.is_whole().then_some((Guess::None, true)));
    for (guess, lists_addresses) in rounds {
        let (mut scalars, mut outputs) = (Scalars::default(), BTreeMap::new());
        for batch in 0..sample.batches.len() {
            let later = (batch > 0).then(|| sample.trace(job, batch)).transpose()?;
            let trace = later.as_ref().unwrap_or(&first);
            lifted.note_faults(trace);
            normalise(trace, sample, Normaliser::new(&mut scalars, trace, guess), &mut outputs);
            if guess != Guess::None && outputs.values().all(|traced| traced.failure.is_some()) {
                break;
            }
        }
        outputs.retain(|key, _| lifted.outputs.iter().all(|output| (output.source, output.element) != *key));
        for ((source, element), traced) in outputs {
            let bytes = traced.extent.start * element.bits() / 8..traced.extent.end * element.bits() / 8;
            match traced.fit(job, sample, &scalars, (source, element), lists_addresses) {
                Ok((output, agreement)) => {
                    lifted.agreement.compared += agreement.compared;
                    lifted.agreement.largest_error = lifted.agreement.largest_error.max(agreement.largest_error);
                    lifted.is_online |= matches!(guess, Guess::Attention | Guess::OnlineSoftmax);
                    lifted.outputs.push(output);
                    opaque.remove(&(source, element));
                }
                Err(reason) => drop(opaque.insert((source, element), Opaque { source, bytes, reason })),
            }
        }
        if lifted.needs_larger_subgroups() {
            opaque
                .values_mut()
                .for_each(|own| own.reason = Refusal::new("it needs larger subgroups than the adapter has"));
        }
        if opaque.is_empty() || lifted.needs_larger_subgroups() && guess == Guess::Attention {
            break;
        }
    }
    Ok(Lifted { opaque: opaque.into_values().collect(), ..lifted })
}

impl Traced {
    /// As one piece, or else as several.
    fn fit(
        mut self,
        job: &Job<'_>,
        sample: &Sample,
        scalars: &Scalars,
        (source, element): OutputKey,
        lists_addresses: bool,
    ) -> Result<(Output, Agreement), Refusal> {
        self.failure.map_or(Ok(()), Err)?;
        self.elements.sort_unstable();
        self.elements.dedup_by_key(|element| element.0);
        let most = (sample.written[source] * 8 / element.bits()).saturating_mul(job.last().workgroups());
        let sampled = (!sample.is_whole()).then_some(Extrapolation { extent: self.extent, most });
        let attempt = |is_split| {
            let pieces = fit_pieces(scalars, &self.elements, sampled.as_ref(), is_split, lists_addresses)?;
            let output = Output { source, element, pieces };
            trials::verify(job, sample, &output).map(|agreement| (output, agreement))
        };
        attempt(false).or_else(|reason| attempt(true).map_err(|_| reason))
    }
}

/// In the order in which to try them.
fn guesses(trace: &Trace) -> Vec<Guess> {
    let has_powers = trace.terms.iter().any(|term| matches!(term.node, Node::Apply { op: Op::Exp | Op::Exp2, .. }));
    let is_chosen_integer = |write: &Write| {
        !write.scalar.is_float() && matches!(trace.terms[write.term as usize].node, Node::Apply { op: Op::Select, .. })
    };
    let softmaxes = has_powers.then_some([Guess::Attention, Guess::OnlineSoftmax]);
    let indices = trace.writes.iter().any(is_chosen_integer).then_some([Guess::Index(Op::Gt), Guess::Index(Op::Lt)]);
    softmaxes.into_iter().chain(indices).flatten().chain([Guess::None]).collect()
}

/// Adds a trace's writes to `outputs`.
fn normalise(
    trace: &Trace,
    sample: &Sample,
    mut normaliser: Normaliser<'_>,
    outputs: &mut BTreeMap<OutputKey, Traced>,
) {
    let affordable =
        trace.writes.len() as u64 * SAMPLED_TERMS / sample.batches.len() as u64 / trace.terms.len().max(1) as u64;
    let wanted = if sample.is_whole() {
        usize::MAX
    } else {
        (affordable as usize).max(FEWEST_ELEMENTS / sample.batches.len()).max(FEWEST_IN_BATCH)
    };
    let mut random = fastrand::Rng::with_seed(0);
    let mut is_taken = true;
    for (index, write) in trace.writes.iter().enumerate() {
        let (element, address) = (Element::of(write.scalar), u64::from(write.offset / write.scalar.bytes()));
        let new = || Traced { elements: Vec::new(), extent: address..address, failure: None };
        let traced = outputs.entry((write.slot as usize, element)).or_insert_with(new);
        traced.extent = traced.extent.start.min(address)..traced.extent.end.max(address + 1);
        // In threes, since the lowest digits show only in neighbours.
        if index % 3 == 0 {
            is_taken = index < 6 || index + 3 >= trace.writes.len() || random.usize(..trace.writes.len()) < wanted;
        }
        // An output of few elements may lie between all those that are taken.
        let is_first = traced.elements.is_empty() || index > 0 && trace.writes[index - 1].slot != write.slot;
        if (is_taken || is_first) && traced.failure.is_none() {
            match normaliser.output(write.term) {
                Ok(id) => traced.elements.push((address, id)),
                Err(reason) => traced.failure = Some(reason),
            }
        }
    }
}

pub(crate) fn is_beyond_subgroup(fault: &OutOfBounds) -> bool {
    fault.slot.is_none() && fault.variable == "subgroup"
}

impl Lifted {
    /// What a shuffle reads from beyond its subgroup is undefined, so no formula can be right.
    fn needs_larger_subgroups(&self) -> bool {
        self.out_of_bounds.iter().any(is_beyond_subgroup)
    }

    fn note_faults(&mut self, trace: &Trace) {
        self.follows_data |=
            !trace.concretised.is_empty() || trace.terms.iter().any(|term| matches!(term.node, Node::Lookup { .. }));
        for fault in &trace.outcome.out_of_bounds {
            self.out_of_bounds
                .extend(self.out_of_bounds.iter().all(|own| own.span != fault.span).then(|| fault.clone()));
        }
        for race in &trace.outcome.races {
            self.races.extend(self.races.iter().all(|own| own.span != race.span).then(|| race.clone()));
        }
    }

    /// Runs the first workgroup for its tile, and those just outside the grid for what the grid leaves out.
    fn look_around(&mut self, job: &Job<'_>) {
        let Some(output) = self.outputs.first().filter(|_| job.stages.len() == 1) else { return };
        let Some(slot) = job.last().bindings.iter().position(|binding| binding.2 == output.source) else { return };
        let (unit, width) = (job.sources[output.source].unit_bytes(), output.element.bits() / 8);
        let mut job = job.clone();
        let mut written = |axis: Option<usize>| {
            let mut workgroup = [0; 3];
            if let Some(axis) = axis {
                workgroup[axis] = job.stages[0].grid[axis];
                job.stages[0].grid[axis] += 1;
            }
            let outcome = job.run(&mut job.memory(), Some(&[workgroup])).ok();
            axis.into_iter().for_each(|axis| job.stages[0].grid[axis] -= 1);
            let outcome = outcome.filter(|outcome| axis.is_none() || outcome.out_of_bounds.is_empty());
            let ranges = outcome.iter().flat_map(|outcome| outcome.accesses[slot].written.ranges());
            ranges
                .flat_map(|range| range.start as u64 * unit / width..range.end as u64 * unit / width)
                .collect::<Vec<u64>>()
        };
        if let [piece] = &output.pieces[..] {
            let places: Vec<u64> = written(None).into_iter().map(|address| piece.place(address)).collect();
            let (formula, outer) = (&piece.formula, piece.formula.outer);
            let digit = |axis: usize| {
                places.iter().map(move |place| place / formula.count(axis + 1..outer) % formula.sizes[axis] as u64)
            };
            self.tile = (0..outer).map(|axis| digit(axis).collect::<BTreeSet<u64>>().len()).collect();
        }
        let is_written = |address: u64| {
            output.pieces.iter().any(|piece| piece.address(piece.place(address).min(piece.count() - 1)) == address)
        };
        for axis in 0..3 {
            // One that also writes where others do has wrapped around a row's end.
            let addresses = written(Some(axis));
            let new = addresses.first().copied().filter(|_| !addresses.iter().any(|&address| is_written(address)));
            self.beyond.extend(new.map(|address| (axis, output.source, address * width)));
        }
    }
}
