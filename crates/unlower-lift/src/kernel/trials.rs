//! Runs the kernel and the reference evaluator on the same random inputs.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use unlower_ir::LocId;
use unlower_simulate::{Outcome, Units};
use unlower_tensor::{Tensor, Ty};

use super::Output;
use super::job::{Job, Role};
use super::pieces::Piece;
use super::sample::Sample;
use crate::Refusal;
use crate::element::Element;
use crate::formula::{Formula, Load};
use crate::limits::{EVALUATOR_STEPS, TRIAL_WORK};
use crate::onnx::{self, Graph};

/// What the sources hold in one trial.
pub(super) struct Inputs {
    floats: Range<f32>,
    /// The app's own integers may be far larger than the random ones, and their sign may matter.
    keeps_integers: bool,
}

pub(super) const SMALL: Inputs = Inputs { floats: -1.0..1.0, keeps_integers: false };
const POSITIVE: Inputs = Inputs { floats: 0.1..1.6, keeps_integers: true };
/// These reach clamps and thresholds.
const LARGE: Inputs = Inputs { floats: -7.0..7.0, keeps_integers: false };
/// The evaluator's bounds are for one way to round, and a kernel may have rearranged its arithmetic.
const BOUNDS_ALLOWED: f64 = 4.0;

/// At least so much of each source is random, also if the formula does not load it.
const RANDOM_WORDS: usize = 1 << 14;

/// One run of the kernel.
pub(crate) struct Trial {
    pub before: Vec<Vec<u8>>,
    pub after: Vec<Vec<u8>>,
    pub outcome: Outcome,
}

/// How well the trials bear a formula out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agreement {
    /// How many elements were compared, over all trials.
    pub compared: u64,
    /// The largest difference, relative to the element's size or to 1, whichever is greater.
    pub largest_error: f64,
}

pub(super) fn verify(job: &Job<'_>, sample: &Sample, output: &Output) -> Result<Agreement, Refusal> {
    let (mut agreement, mut convincing) = (Agreement::default(), vec![0; output.pieces.len()]);
    for (number, inputs) in [SMALL, POSITIVE, LARGE].into_iter().enumerate() {
        let mut random = Rng::with_seed(number as u64);
        let (stage, all) = (job.last(), job.last().workgroups());
        let chosen = (1..sample.per_trial).map(|_| random.u64(..all)).collect::<Vec<_>>().into_iter();
        let mut chosen: Vec<u64> = chosen.chain([[all / 2, all - 1, all / 3][number]]).collect();
        chosen.sort_unstable();
        chosen.dedup();
        let workgroups: Vec<_> = chosen.into_iter().map(|number| stage.workgroup(number)).collect();
        let trial = run(job, &output.pieces, inputs, (!sample.is_whole()).then_some(&workgroups), &mut random)?;
        let slot = stage.bindings.iter().position(|binding| binding.2 == output.source).unwrap_or(0);
        let written =
            Written { units: &trial.outcome.accesses[slot].written, bytes: job.sources[output.source].unit_bytes() };
        for (piece, convincing) in output.pieces.iter().zip(&mut convincing) {
            let written = (!sample.is_whole()).then_some(&written);
            *convincing += u32::from(compare(piece, output, &trial, written, &mut random, &mut agreement)?);
        }
    }
    // A logarithm or a root is a number in only one of the trials.
    match convincing.contains(&0) {
        true => Err(Refusal::new("on random inputs, too few of its results are numbers that can be compared")),
        false => Ok(agreement),
    }
}

/// Fills the sources with numbers of the types that `pieces` load, and runs.
pub(super) fn run(
    job: &Job<'_>,
    pieces: &[Piece],
    Inputs { floats, keeps_integers }: Inputs,
    workgroups: Option<&[[u32; 3]]>,
    random: &mut Rng,
) -> Result<Trial, Refusal> {
    let loads = || pieces.iter().flat_map(|piece| piece.formula.loads().map(move |load| (&piece.formula, load)));
    let has_lookups = loads().any(|(formula, load)| formula.is_lookup(load));
    let mut before = job.memory();
    for (index, (bytes, source)) in
        before.iter_mut().zip(&job.sources).enumerate().filter(|(_, (_, source))| source.role != Role::Constant)
    {
        let own = || loads().filter(|(_, load)| load.source == index);
        let declared = if source.holds_floats { Element::F32 } else { Element::I32 };
        let stored = own().map(|(_, load)| load.stored).max_by_key(|stored| stored.is_float()).unwrap_or(declared);
        // A pooled buffer may be much larger than its tensor.
        let reach = |(formula, load): (&Formula, &Load)| match formula.is_lookup(load) {
            true => usize::MAX,
            false => (formula.reach(load).end.max(0) as u64 * load.stored.bits()).div_ceil(32) as usize,
        };
        // Indices must stay within their table, which the app's own do.
        let greatest =
            source.bytes.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).max().unwrap_or(1).max(0);
        if keeps_integers && source.role == Role::Integers && stored == Element::I32 {
            continue;
        }
        let mut float = || floats.start + random.f32() * (floats.end - floats.start);
        for word in bytes.as_chunks_mut::<4>().0.iter_mut().take(own().map(reach).fold(RANDOM_WORDS, usize::max)) {
            *word = match stored {
                Element::F32 => float().to_le_bytes(),
                Element::F16 => Element::F16.encode([float().into(), float().into()]).try_into().unwrap_or_default(),
                Element::Packed { .. } => fastrand::Rng::with_seed(float().to_bits().into()).u32(..).to_le_bytes(),
                _ if has_lookups => (float().to_bits() % (greatest as u32 + 1)).to_le_bytes(),
                _ => ((float() * 2.0).round().abs() as i32).to_le_bytes(),
            };
        }
    }
    let mut after = before.clone();
    let outcome = job.run(&mut after, workgroups)?;
    Ok(Trial { before, after, outcome })
}

struct Written<'a> {
    units: &'a Units,
    bytes: u64,
}

/// Whether at least half of the elements that it looked at could be compared. `written` is given for a sample.
fn compare(
    piece: &Piece,
    output: &Output,
    trial: &Trial,
    written: Option<&Written<'_>>,
    random: &mut Rng,
    agreement: &mut Agreement,
) -> Result<bool, Refusal> {
    let width = output.element.bits() / 8;
    let is_written =
        |address: u64| written.is_none_or(|written| written.units.contains((address * width / written.bytes) as usize));
    let centre = match written {
        None => random.u64(..piece.count()),
        Some(written) => {
            let starts: Vec<u64> =
                written.units.ranges().map(|range| range.start as u64 * written.bytes / width).collect();
            if starts.iter().any(|start| !output.extent().contains(start)) {
                return Err(Refusal::new("it writes beyond what a sample of its workgroups suggests"));
            }
            random.choice(starts).map_or(0, |start| piece.place(start).min(piece.count() - 1))
        }
    };
    let (part, starts) = part_around(&piece.formula, centre);
    let expected = evaluate(&part, &trial.before)?;
    let (mut seen, mut compared) = (0, 0);
    for index in 0..expected.ty().count() {
        let (mut rest, mut place, mut weight) = (index, 0, 1);
        for axis in (0..part.outer).rev() {
            place += (starts[axis] + rest % part.sizes[axis]) * weight;
            (rest, weight) = (rest / part.sizes[axis], weight * piece.formula.sizes[axis]);
        }
        let address = piece.address(place as u64);
        let (got, want, bound) =
            (output.element.read(&trial.after[output.source], address), expected.number(index), expected.bound(index));
        seen += u64::from(is_written(address));
        if !is_written(address)
            || !want.is_finite()
            || bound > 0.05 * want.abs().max(1.0) && output.element != Element::F16
            || !bound.is_finite()
        {
            continue;
        }
        let slack = if output.element == Element::F16 {
            2e-3
        } else if output.element.is_float() {
            2e-6
        } else {
            0.0
        };
        let error = (got - want).abs();
        if error.is_nan() || error > BOUNDS_ALLOWED * bound + slack * want.abs().max(1e-2) {
            return Err(Refusal::new(format!(
                "on random inputs its element {address} is {got:.6}, and the likeliest formula gives {want:.6}"
            )));
        }
        compared += 1;
        agreement.largest_error = agreement.largest_error.max(error / want.abs().max(1.0));
    }
    agreement.compared += compared;
    Ok(compared > 0 && compared * 2 >= seen)
}

/// As much of the formula around the place `centre` as one trial affords, and where that starts on each axis.
fn part_around(formula: &Formula, mut centre: u64) -> (Formula, Vec<usize>) {
    let (mut part, mut starts, mut digits) = (formula.clone(), vec![0; formula.outer], vec![0; formula.outer]);
    for axis in (0..formula.outer).rev() {
        (digits[axis], centre) = (centre as usize % formula.sizes[axis], centre / formula.sizes[axis] as u64);
    }
    while part.work() > TRIAL_WORK
        && let Some(axis) = (0..part.outer).filter(|&axis| part.sizes[axis] > 1).max_by_key(|&axis| part.sizes[axis])
    {
        let size = part.sizes[axis].div_ceil(2);
        let start = (digits[axis] - starts[axis]).min(part.sizes[axis] - size);
        part.narrow(axis, start..start + size);
        starts[axis] += start;
    }
    (part, starts)
}

pub(super) fn evaluate(formula: &Formula, memory: &[Vec<u8>]) -> Result<Tensor, Refusal> {
    let (mut graph, mut inputs) = (Graph::default(), BTreeMap::new());
    let mut source = |graph: &mut Graph, load: &Load, reach: Range<i64>| {
        let size = (memory[load.source].len() as u64 * 8 / load.stored.bits()) as i64;
        let range = reach.start.clamp(0, size)..if formula.is_lookup(load) { size } else { reach.end.clamp(0, size) };
        let name = format!("{:06}", inputs.len());
        let value = graph.input(name.clone(), range.clone().count(), load.stored.unpacked());
        inputs.insert(name, (load.source, load.stored, range.clone()));
        Ok((value, range.start))
    };
    let result = onnx::emit(&mut graph, formula, &mut source)?;
    let built = graph.module(&[("result".to_owned(), result)], &|_, _| LocId::UNKNOWN);
    let failed =
        |error: unlower_tensor::Error| Refusal::new(format!("the reference evaluator cannot run its formula: {error}"));
    let types = unlower_eval::input_types(&built.module, built.function, 1).map_err(failed)?;
    let tensor = |(name, ty): (&String, std::rc::Rc<Ty>)| {
        let (source, stored, range) = inputs[name].clone();
        Tensor::from_numbers(ty, range.map(|index| stored.read(&memory[source], index as u64)))
    };
    let tensors = built.inputs.iter().zip(types).map(tensor).collect::<Result<Vec<_>, _>>().map_err(failed)?;
    let results = unlower_eval::evaluate(&built.module, built.function, &tensors, EVALUATOR_STEPS, None);
    results.map_err(|failure| failed(failure.reason))?.pop().ok_or_else(Refusal::irregular)
}
