//! Evaluates two modules on the same inputs.

use std::rc::Rc;

use hashbrown::HashMap;
use unlower_eval::{Failure, Interface, entry_points, evaluate, input_types};
use unlower_ir::{Module, OpId, Type, ValueId};
use unlower_tensor::{Tensor, Ty};

use super::difference::{Difference, Severity, difference};
use super::inputs::{Inputs, NARROW, WIDE};
use super::{Change, Comparison, align};
use crate::Operator;

/// Values on the way are kept, to find the first that differs, while there are no more elements than these.
const LARGEST_KEPT: usize = 1 << 22;
const MOST_KEPT: usize = 1 << 26;
const LARGEST_INPUT: usize = 1 << 28;
/// A larger module is not run again on wider inputs.
const MOST_FLOPS_RUN_TWICE: u64 = 1 << 30;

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
        /// An output that is nearly all NaN or undefined, so that its agreement shows little.
        vacuous: Option<usize>,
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
    let inputs = Inputs::of(modules[0], first, run.dynamic_size, run.seed);
    let round = |spread| {
        compare(comparison, operators, functions, [0, 1].map(|side| inputs.make(&types[side], spread)), run.steps)
    };
    let outcome = round(NARROW);
    let is_worth_more =
        outcome.severity().is_some_and(|severity| severity < Severity::Real) && inputs.flops <= MOST_FLOPS_RUN_TWICE;
    let wider = (is_worth_more && inputs.can_spread(&types[0])).then(|| round(WIDE));
    wider.filter(|wider| wider.severity() == Some(Severity::Real)).unwrap_or(outcome)
}

impl Outcome {
    /// That of the output that differs most; `None` unless both ended.
    pub fn severity(&self) -> Option<Severity> {
        let Self::Compared { outputs, .. } = self else { return None };
        Some(
            outputs
                .iter()
                .filter_map(|output| output.1)
                .map(|found| found.severity)
                .max()
                .unwrap_or(Severity::Rounding),
        )
    }
}

fn compare(
    comparison: &Comparison<'_>,
    operators: [&[Operator]; 2],
    functions: [OpId; 2],
    inputs: [Vec<Tensor>; 2],
    steps: u64,
) -> Outcome {
    let (mut traces, mut outputs) = ([Trace::default(), Trace::default()], Vec::new());
    for (side, trace) in traces.iter_mut().enumerate() {
        let (module, observer) =
            (comparison.digests[side].module, Box::new(|op, _: ValueId, tensor: &Tensor| trace.keep(op, tensor)));
        match evaluate(module, functions[side], &inputs[side], steps, Some(observer)) {
            Ok(found) => outputs.push(without_unwritten_buffers(module, functions[side], &inputs[side], found)),
            Err(failure) => return Outcome::Failed { side, failure },
        }
    }
    let types = [0, 1].map(|side| outputs[side].iter().map(|output| Rc::clone(output.ty())).collect::<Vec<_>>());
    if let Some(reason) = mismatch("output", &types[0], &types[1]) {
        return Outcome::Incomparable(reason);
    }
    if types[0].iter().all(|ty| ty.count() == 0) {
        return Outcome::Incomparable("they give no elements".to_owned());
    }
    let is_vacuous = |output: &Tensor| {
        let says_nothing =
            |&at: &usize| output.number(at).is_nan() || output.number(at) == 0.0 && output.bound(at).is_infinite();
        10 * (0..output.ty().count()).filter(says_nothing).count() > 9 * output.ty().count()
    };
    Outcome::Compared {
        vacuous: outputs[0].iter().position(is_vacuous),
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
        let found = difference(values.into(), false).filter(|found| found.severity > Severity::Rounding)?;
        // The other module may have the same numbers a little earlier or later, or in another layout.
        let is_elsewhere = || {
            second.values.values().flatten().any(|other| {
                difference([values.0, other], true).is_some_and(|found| found.severity == Severity::Rounding)
            })
        };
        (is_same_level || !is_elsewhere()).then(|| {
            (
                [op, partner],
                Some(if is_same_level || values.0.ty().shape == values.1.ty().shape {
                    found
                } else {
                    difference(values.into(), true).unwrap_or(found)
                }),
            )
        })
    })
}
