//! Evaluates two modules on the same inputs.
//!
//! Both are evaluated in `f64`, so a difference is one between the programs. It is let pass if rounding could explain it,
//! as when a constant was folded. In a deep network the bound on rounding says nothing, so it is capped.

use std::rc::Rc;

use hashbrown::HashMap;
use unlower_eval::{Failure, Interface, entry_points, evaluate, input_types, record};
use unlower_ir::{Module, OpId, Type, ValueId};
use unlower_tensor::{Dtype, Primitive, Tensor, Ty};

use super::digest::hash;
use super::{Change, Comparison, align};
use crate::Operator;

/// Values on the way are kept, to find the first that differs, while there are no more elements than these.
const LARGEST_KEPT: usize = 1 << 22;
const MOST_KEPT: usize = 1 << 26;
const LARGEST_INPUT: usize = 1 << 28;
/// Integer inputs stay below this, unless they index a table.
const SMALL_INTEGERS: usize = 4;

/// How to run.
#[derive(Clone, Copy)]
pub struct Run {
    /// It chooses the inputs.
    pub seed: u64,
    /// For each size that the modules leave open.
    pub dynamic_size: usize,
    /// The budget of each evaluation.
    pub steps: u64,
}

/// The element at which two values are furthest apart.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// In row-major order.
    pub index: usize,
    /// In each module.
    pub numbers: [f64; 2],
    /// How far apart they are.
    pub distance: f64,
    /// Whether any element differs by more than rounding explains. This is then the furthest of those.
    pub is_significant: bool,
}

/// What two runs showed.
pub enum Outcome {
    /// One of them could not be made.
    Failed {
        /// 0 or 1.
        side: usize,
        /// Why.
        failure: Failure,
    },
    /// The two cannot be compared. It says why.
    Incomparable(String),
    /// Both ended.
    Compared {
        /// For each output.
        outputs: Vec<(Rc<Ty>, Option<Difference>)>,
        /// The first ops whose results differ, in the first module's order. A large constant's numbers are not compared.
        first: Option<([OpId; 2], Option<Difference>)>,
        /// Whether most elements of the outputs were NaN or undefined, so that agreement shows little.
        is_vacuous: bool,
    },
}

/// The first value that each op gave, in the order of execution.
#[derive(Default)]
struct Trace {
    order: Vec<OpId>,
    values: HashMap<OpId, Option<Tensor>>,
    elements: usize,
}

impl Trace {
    fn keep(&mut self, op: OpId, tensor: &Tensor) {
        self.values.entry(op).or_insert_with(|| {
            let is_kept = tensor.ty().count() <= LARGEST_KEPT && self.elements < MOST_KEPT;
            self.elements += if is_kept { tensor.ty().count() } else { 0 };
            self.order.push(op);
            is_kept.then(|| tensor.clone())
        });
    }

    fn get(&self, op: OpId) -> Option<&Tensor> {
        self.values.get(&op)?.as_ref()
    }
}

/// Runs the first entry point of each. `operators` are theirs.
pub fn run(comparison: &Comparison<'_>, operators: [&[Operator]; 2], run: Run) -> Outcome {
    let modules = comparison.digests.each_ref().map(|digest| digest.module);
    let [Some(first), Some(second)] = modules.map(|module| entry_points(module).first().copied()) else {
        return Outcome::Incomparable("one of them has no function".to_owned());
    };
    let (functions, mut types) = ([first, second], Vec::new());
    for side in 0..2 {
        match input_types(modules[side], functions[side], run.dynamic_size) {
            Ok(found) => types.push(found),
            Err(reason) => return Outcome::Failed { side, failure: Failure { op: functions[side], reason } },
        }
    }
    if let Some(reason) = mismatch("input", &types[0], &types[1]) {
        return Outcome::Incomparable(reason);
    }
    if types[0].iter().map(|ty| ty.count()).fold(0, usize::saturating_add) > LARGEST_INPUT {
        return Outcome::Incomparable("their inputs are over the limit on elements (2^28)".to_owned());
    }
    let (integers, mut traces, mut outputs) =
        (integer_limit(modules[0], first, run), [Trace::default(), Trace::default()], Vec::new());
    for (side, trace) in traces.iter_mut().enumerate() {
        let inputs: Vec<Tensor> =
            (0..).zip(&types[side]).filter_map(|(number, ty)| input(ty, hash((run.seed, number)), integers)).collect();
        let observer = Box::new(|op, _: ValueId, tensor: &Tensor| trace.keep(op, tensor));
        match evaluate(modules[side], functions[side], &inputs, run.steps, Some(observer)) {
            Ok(found) => outputs.push(without_unwritten_buffers(modules[side], functions[side], &inputs, found)),
            Err(failure) => return Outcome::Failed { side, failure },
        }
    }
    let types = [0, 1].map(|side| outputs[side].iter().map(|output| Rc::clone(output.ty())).collect::<Vec<_>>());
    if let Some(reason) = mismatch("output", &types[0], &types[1]) {
        return Outcome::Incomparable(reason);
    }
    let says_nothing = |output: &Tensor| {
        (0..output.ty().count())
            .filter(|&at| output.number(at).is_nan() || output.number(at) == 0.0 && output.bound(at).is_infinite())
            .count()
    };
    Outcome::Compared {
        is_vacuous: 2 * outputs[0].iter().map(says_nothing).sum::<usize>()
            >= types[0].iter().map(|ty| ty.count()).sum(),
        outputs: outputs[0]
            .iter()
            .zip(&outputs[1])
            .map(|(a, b)| (Rc::clone(a.ty()), difference([a, b], false)))
            .collect(),
        first: first_difference(comparison, operators, &traces),
    }
}

/// The last outputs are what the buffer arguments hold. One that is still the input is no output.
fn without_unwritten_buffers(
    module: &Module,
    function: OpId,
    inputs: &[Tensor],
    mut outputs: Vec<Tensor>,
) -> Vec<Tensor> {
    let arguments = Interface::of(module, function).inputs;
    let buffers = arguments
        .iter()
        .filter(|&&argument| matches!(module.context[module[argument].ty], Type::MemRef { .. }))
        .count();
    let held = outputs.split_off(outputs.len().saturating_sub(buffers));
    let is_input =
        |output: &Tensor| inputs.iter().any(|input| input.ty() == output.ty() && input.numbers().eq(output.numbers()));
    outputs.extend(held.into_iter().filter(|output| !is_input(output)));
    outputs
}

/// Lowerings may reshape a tensor or narrow its integers.
fn mismatch(what: &str, first: &[Rc<Ty>], second: &[Rc<Ty>]) -> Option<String> {
    if first.len() != second.len() {
        return Some(format!("they have {} and {} {what}s", first.len(), second.len()));
    }
    let sizes = |ty: &Ty| ty.shape.iter().copied().filter(|&size| size != 1).collect::<Vec<_>>();
    let (number, (a, b)) = first
        .iter()
        .zip(second)
        .enumerate()
        .find(|(_, (a, b))| sizes(a) != sizes(b) || a.dtype.is_float() != b.dtype.is_float())?;
    Some(format!("{what} {number} is {a} in one and {b} in the other"))
}

/// The length of the shortest table that the inputs index, so that tokens cover a vocabulary and stay within it.
fn integer_limit(module: &Module, function: OpId, run: Run) -> usize {
    let graph = record(module, &[function], run.dynamic_size).graph;
    let lookups = graph.ids().map(|id| &graph[id]).filter(|node| node.primitive == Primitive::Gather);
    let lengths = lookups.flat_map(|node| node.operands[1..].iter().zip(&graph[node.operands[0]].ty.shape));
    lengths
        .filter(|(index, length)| !graph[**index].is_constant && **length > 1)
        .map(|(_, &length)| length)
        .min()
        .unwrap_or(SMALL_INTEGERS)
}

/// Floats are multiples of 1/128 in (-1, 1), which every type of 16 bits or more holds exactly.
fn input(ty: &Rc<Ty>, seed: u64, integers: usize) -> Option<Tensor> {
    let number = |index: usize| match (ty.dtype, hash((seed, index))) {
        (Dtype::Float(_), random) => ((random % 255) as f64 - 127.0) / 128.0,
        (Dtype::Bool, random) => (random % 2) as f64,
        (_, random) => (random % integers as u64) as f64,
    };
    Tensor::from_numbers(Rc::clone(ty), (0..ty.count()).map(number)).ok()
}

/// `None` if they have no elements, or different numbers of them. `in_any_order` compares them sorted.
fn difference([a, b]: [&Tensor; 2], in_any_order: bool) -> Option<Difference> {
    let count = Some(a.ty().count()).filter(|&count| count == b.ty().count())?;
    let precision = [a, b]
        .iter()
        .filter_map(|tensor| if let Dtype::Float(kind) = tensor.ty().dtype { Some(kind.precision()) } else { None })
        .min();
    let mut sizes: Vec<f64> = a.numbers().map(f64::abs).filter(|size| size.is_finite() && *size > 0.0).collect();
    let middle = sizes.len() / 2;
    let typical = if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(middle, f64::total_cmp).1 };
    let [first, second] = [a, b].map(|tensor| {
        let mut order: Vec<usize> = (0..count).collect();
        if in_any_order {
            order.sort_unstable_by(|&x, &y| tensor.number(x).total_cmp(&tensor.number(y)));
        }
        order
    });
    let at = |(index, other): (usize, usize)| {
        let (numbers, distance) = ([a.number(index), b.number(other)], a.distance(index, b, other));
        let cap = precision
            .map_or(0.0, |bits| 0.5f64.powf(f64::from(bits) / 2.0) * (typical + numbers[0].abs().min(f64::MAX)));
        Difference { index, numbers, distance, is_significant: distance > (a.bound(index) + b.bound(other)).min(cap) }
    };
    first.into_iter().zip(second).map(at).reduce(|best, next| {
        if (next.is_significant, next.distance) > (best.is_significant, best.distance) { next } else { best }
    })
}

/// Ops are compared with their partners. Across lowering levels few have one, and operators are compared instead.
fn first_difference(
    comparison: &Comparison<'_>,
    operators: [&[Operator]; 2],
    [first, second]: &[Trace; 2],
) -> Option<([OpId; 2], Option<Difference>)> {
    let is_same_level =
        2 * first.order.iter().filter(|&&op| comparison.partner(op).is_some()).count() > first.order.len();
    let [own, others] = operators.map(|operators| operators.iter().map(Operator::likeness).collect::<Vec<_>>());
    let alike: HashMap<OpId, OpId> =
        align(&own, &others).into_iter().map(|(a, b)| (operators[0][a].last_op, operators[1][b].last_op)).collect();
    let reweighted: hashbrown::HashSet<OpId> =
        comparison.edits.iter().filter(|edit| edit.change == Change::Weights).filter_map(|edit| edit.ops[0]).collect();
    first.order.iter().find_map(|&op| {
        let partner = if is_same_level { comparison.partner(op) } else { alike.get(&op).copied() }?;
        let Some(values) = first.get(op).zip(second.get(partner)) else {
            return (is_same_level && reweighted.contains(&op)).then_some(([op, partner], None));
        };
        let found = difference(values.into(), false).filter(|found| found.is_significant)?;
        // The other module may have the same numbers a little earlier or later, or in another layout.
        let is_elsewhere = || {
            second
                .values
                .values()
                .flatten()
                .any(|other| difference([values.0, other], true).is_some_and(|found| !found.is_significant))
        };
        (is_same_level || !is_elsewhere()).then(|| {
            ([op, partner], Some(if is_same_level { found } else { difference(values.into(), true).unwrap_or(found) }))
        })
    })
}
