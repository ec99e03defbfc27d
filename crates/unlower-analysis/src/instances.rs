//! What each op does in each call of its function.

use hashbrown::HashMap;
use smallvec::SmallVec;
use unlower_eval::Recording;
use unlower_ir::{Module, OpId, TypeId};
use unlower_tensor::Dtype;

use crate::{Cost, Runs, costs};

/// One call of a function, among all those that the entry points lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call(u32);

impl Call {
    /// Where the entry points themselves are.
    pub const OUTSIDE: Self = Self(u32::MAX);
}

/// An op's place among the operators.
#[derive(Clone, Debug, Default)]
pub struct Membership {
    /// The index of the outermost operator that has its heaviest work. `None` if it only passes values on, or repeats
    /// earlier work.
    pub operator: Option<u32>,
    /// The index among that one's parts.
    pub part: Option<u32>,
    /// The outermost operators whose main op it is.
    pub leads: SmallVec<[u32; 2]>,
}

/// An op in one call.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The call that it makes, if it runs a function or is an entry point.
    pub inner: Call,
    /// Its own, over all its runs.
    pub cost: Cost,
    /// For a loop, if that is known.
    pub trips: Option<u64>,
    /// If the file gives its first result no type: the element type, and the sizes as far as they are known.
    pub inferred: Option<(Dtype, Box<[Option<u64>]>)>,
    /// Which operators it is in.
    pub membership: Membership,
}

/// Every op that the entry points run, for each call.
#[derive(Default)]
pub struct Instances(HashMap<(Call, OpId), Instance>);

impl Instances {
    /// `memberships` is by step.
    pub(crate) fn of(module: &Module, recording: &Recording, runs: &Runs, memberships: Vec<Membership>) -> Self {
        let (steps, mut calls) = (&recording.steps, Vec::<Call>::with_capacity(recording.steps.len()));
        let mut instances = HashMap::<_, Instance>::with_capacity(steps.len());
        let facts = costs::by_step(module, recording, runs).zip(memberships);
        for ((number, step), (cost, membership)) in (0..).zip(steps).zip(facts) {
            let holder = steps[step.parent as usize].op;
            let call = match calls.get(step.parent as usize) {
                None => Call::OUTSIDE,
                Some(&outer)
                    if outer != Call::OUTSIDE && (holder.index()..module.end_of(holder)).contains(&step.op.index()) =>
                {
                    outer
                }
                Some(&outer) => instances.get(&(outer, holder)).map_or(outer, |caller| caller.inner),
            };
            calls.push(call);
            let is_untyped = module.results(step.op).next().is_some_and(|result| module[result].ty == TypeId::UNKNOWN);
            let ty = step
                .result
                .filter(|_| is_untyped)
                .map(|node| &recording.graph[node].ty)
                .filter(|ty| !matches!(ty.dtype, Dtype::Other { .. }));
            let first = Instance {
                inferred: ty.map(|ty| (ty.dtype, ty.shape.iter().map(|&size| Some(size as u64)).collect())),
                inner: Call(number),
                cost: Cost::ZERO,
                trips: recording.trips_of(number),
                membership: Membership::default(),
            };
            let instance = instances.entry((call, step.op)).or_insert(first);
            instance.cost = instance.cost.plus(cost);
            let known = &mut instance.membership;
            known.leads.extend(membership.leads);
            if known.operator.is_none() {
                (known.operator, known.part) = (membership.operator, membership.part);
            }
        }
        Self(instances)
    }

    /// `None` for an op that is not run, or whose holder is mapped as a whole.
    pub fn get(&self, call: Call, op: OpId) -> Option<&Instance> {
        self.0.get(&(call, op))
    }

    /// Forgets what differs in `other`.
    pub(crate) fn keep_common(&mut self, other: &Self) {
        for (key, own) in &mut self.0 {
            let other = other.0.get(key);
            own.cost.keep_common(other.map(|other| &other.cost));
            match (&mut own.inferred, other.and_then(|other| other.inferred.as_ref())) {
                (Some((_, sizes)), Some((_, others))) if sizes.len() == others.len() => {
                    sizes.iter_mut().zip(others).for_each(|(size, other)| *size = size.filter(|_| size == other));
                }
                (inferred, _) => *inferred = None,
            }
            own.trips = own.trips.filter(|_| other.is_some_and(|other| other.trips == own.trips));
        }
    }
}
