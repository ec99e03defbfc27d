//! Arithmetic, memory traffic and parameters.

use unlower_eval::Recording;
use unlower_ir::Module;

/// What one run of the module spends on something. `None` where that depends on a dynamic size, or is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// A multiply-add is two, and any other operation on a float is one.
    pub flops: Option<u64>,
    /// Read and written.
    pub bytes: Option<u64>,
    /// The elements of the stored weights that it is the first to use.
    pub parameters: u64,
}

impl Cost {
    /// Nothing.
    pub const ZERO: Self = Self { flops: Some(0), bytes: Some(0), parameters: 0 };

    /// Both together. Counts saturate on the way here, and one that has is not known.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        let sum = |own: Option<u64>, other: Option<u64>| own?.checked_add(other?).filter(|&sum| sum < u64::MAX);
        Self {
            flops: sum(self.flops, other.flops),
            bytes: sum(self.bytes, other.bytes),
            parameters: self.parameters.saturating_add(other.parameters),
        }
    }

    /// Forgets what differs in `other`.
    pub(crate) fn keep_common(&mut self, other: Option<&Self>) {
        self.flops = self.flops.filter(|_| other.is_some_and(|other| other.flops == self.flops));
        self.bytes = self.bytes.filter(|_| other.is_some_and(|other| other.bytes == self.bytes));
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::ZERO, Self::plus)
    }
}

/// How often each step runs: the product of the trip counts around it that are known, and whether those are all.
/// It is empty if there is no loop and no branch.
pub(crate) struct Runs(Vec<(u64, bool)>);

impl Runs {
    pub fn of_steps(recording: &Recording) -> Self {
        if recording.trips.is_empty() {
            return Self(Vec::new());
        }
        let mut runs: Vec<(u64, bool)> = Vec::with_capacity(recording.steps.len());
        for step in &recording.steps {
            let around = runs.get(step.parent as usize).map(|&outer| (outer, recording.trips_of(step.parent)));
            runs.push(around.map_or((1, true), |((outer, is_known), trips)| {
                (outer.saturating_mul(trips.unwrap_or(1)), is_known && trips.is_some())
            }));
        }
        Self(runs)
    }

    /// With one trip for each loop whose count is not known.
    pub fn known(&self, step: u32) -> u64 {
        self.0.get(step as usize).map_or(1, |runs| runs.0)
    }

    pub fn of(&self, step: u32) -> Option<u64> {
        let (runs, is_known) = self.0.get(step as usize).copied().unwrap_or((1, true));
        is_known.then_some(runs)
    }
}

/// By op: its own cost over all its runs.
pub(crate) fn by_op(module: &Module, recording: &Recording, runs: &Runs) -> Vec<Cost> {
    let mut costs = vec![Cost::ZERO; module.ops().len()];
    for (step, cost) in recording.steps.iter().zip(by_step(module, recording, runs)) {
        costs[step.op.index()] = costs[step.op.index()].plus(cost);
    }
    costs
}

/// A fusion has the bytes, and the ops in it have the arithmetic.
pub(crate) fn by_step(module: &Module, recording: &Recording, runs: &Runs) -> impl Iterator<Item = Cost> {
    let steps = &recording.steps;
    let fusions = ["hlo.fusion", "mhlo.fusion"].map(|name| module.context.find_symbol(name));
    let mut is_fused = vec![false; steps.len()];
    (0u32..).zip(steps).map(move |(number, step)| {
        let (index, is_fusion) = (number as usize, fusions.contains(&Some(module[step.op].name)));
        let has_steps = steps.get(index + 1).is_some_and(|next| next.parent == number);
        let is_given = step.result.is_some() && module.operands(step.op).is_empty();
        let bytes = if is_fused[step.parent as usize] || is_given || has_steps && !is_fusion { 0 } else { step.bytes };
        is_fused[index] = is_fusion || is_fused[step.parent as usize];
        let [flops, bytes] = [step.flops, bytes].map(|once| Some(once.saturating_mul(runs.known(number))));
        Cost { flops, bytes, parameters: 0 }
    })
}
