//! The network that a module computes: its operators, and what they cost.

use hashbrown::HashMap;
use unlower_eval::{Recording, entry_points, record};
use unlower_ir::{Module, OpId};

use crate::{Cost, Instances, Operator, Runs, costs, operators};

/// A module with dynamic sizes is read once with each of these in their place, and what differs is not known.
const STAND_INS: [usize; 2] = [64, 96];
const MOST_NAMED: usize = 5;

/// How much to work out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// What a summary needs: [`Network::costs`], [`Operator::ops`] and [`Operator::parts`] stay empty.
    Overview,
    /// All but [`Network::instances`].
    ByOp,
    /// Everything.
    ByCall,
}

/// What a module's entry points compute.
pub struct Network {
    /// The outermost ones, in the order of execution.
    pub operators: Vec<Operator>,
    /// By op. An operator's parameters count for its main op.
    pub costs: Vec<Cost>,
    /// By op and call.
    pub instances: Instances,
    /// The ops' arithmetic, and the operators' bytes and parameters.
    pub total: Cost,
    /// What the operators and the costs leave out, a sentence each.
    pub limitations: Vec<String>,
}

impl Network {
    /// `dynamic_size` is the size to assume for each dimension that the module leaves open.
    pub fn of(module: &Module, dynamic_size: Option<usize>, depth: Depth) -> Self {
        let functions = entry_points(module);
        let recording = record(module, &functions, dynamic_size.unwrap_or(STAND_INS[0]));
        let (mut network, is_open) =
            (Self::recorded(module, &recording, depth), recording.has_dynamic_sizes && dynamic_size.is_none());
        drop(recording);
        if is_open {
            network.keep_common(&Self::recorded(module, &record(module, &functions, STAND_INS[1]), depth));
        }
        network
    }

    fn recorded(module: &Module, recording: &Recording, depth: Depth) -> Self {
        let runs = Runs::of_steps(recording);
        let (operators, memberships, has_given_up) = operators::recognise(recording, &runs, depth);
        let flops = (0..)
            .zip(&recording.steps)
            .map(|(number, step)| step.flops.saturating_mul(runs.known(number)))
            .fold(0, u64::saturating_add);
        let total = Cost {
            flops: Some(flops).filter(|&flops| flops < u64::MAX),
            ..operators.iter().map(|operator| operator.cost).sum()
        };
        let mut costs = if depth >= Depth::ByOp { costs::by_op(module, recording, &runs) } else { Vec::new() };
        for operator in operators.iter().filter(|_| depth >= Depth::ByOp) {
            let parameters = &mut costs[operator.main_op.index()].parameters;
            *parameters = parameters.saturating_add(operator.cost.parameters);
        }
        let is_open = |(number, step): (u32, &unlower_eval::Step)| runs.of(number).is_none() && step.flops > 0;
        let limitations = [
            unmapped(module, recording),
            total.flops.is_none().then(|| "Some costs are over 2^64, and are left out.".to_owned()),
            recording
                .failure
                .as_ref()
                .map(|failure| format!("Operators and costs are incomplete: {}.", failure.reason)),
            has_given_up.then(|| {
                "The search for operators went over its limit on steps, so some are listed in pieces.".to_owned()
            }),
            (0..).zip(&recording.steps).any(is_open).then(|| {
                "Costs count each branch once, and one trip of each loop whose length is not known.".to_owned()
            }),
        ];
        let instances = if depth == Depth::ByCall {
            Instances::of(module, recording, &runs, memberships)
        } else {
            Instances::default()
        };
        Self { operators, costs, instances, total, limitations: limitations.into_iter().flatten().collect() }
    }

    fn keep_common(&mut self, other: &Self) {
        let mut others: HashMap<_, Vec<&Operator>> = HashMap::new();
        other
            .operators
            .iter()
            .rev()
            .for_each(|operator| others.entry((operator.kind, operator.main_op)).or_default().push(operator));
        for operator in &mut self.operators {
            operator.keep_common(others.get_mut(&(operator.kind, operator.main_op)).and_then(Vec::pop));
        }
        self.costs.iter_mut().zip(&other.costs).for_each(|(own, other)| own.keep_common(Some(other)));
        self.instances.keep_common(&other.instances);
        self.total.keep_common(Some(&other.total));
        if self.total.flops.is_none() || self.total.bytes.is_none() {
            self.limitations
                .push("Some costs depend on dynamic sizes. `--dynamic-size N` gives them for one size.".to_owned());
        }
    }

    /// That of `op` and of the ops inside it.
    pub fn cost_within(&self, module: &Module, op: OpId) -> Cost {
        self.costs[op.index()..module.end_of(op)].iter().copied().sum()
    }
}

fn unmapped(module: &Module, recording: &Recording) -> Option<String> {
    let mut kinds: Vec<_> = recording.unmapped.iter().collect();
    kinds.sort_by_key(|kind| std::cmp::Reverse(kind.count));
    let named = kinds.iter().take(MOST_NAMED).map(|kind| {
        let name: String = String::from_utf8_lossy(module.name(kind.first)).chars().take(80).collect();
        if kind.has_rule {
            format!("{} `{name}` ({})", kind.count, kind.reason)
        } else {
            format!("{} `{name}`", kind.count)
        }
    });
    let more = kinds.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more kinds", more + 1));
    let list: Vec<String> = named.chain(more).collect();
    (!list.is_empty())
        .then(|| format!("Operators and costs leave out ops whose meaning is not known: {}.", list.join(", ")))
}
