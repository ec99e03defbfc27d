//! Applies a nest of loops to whole tensors.
//!
//! Each loop is an axis. A first pass turns the scalar ops into [`Term`]s, each of which varies along some axes, and
//! lists the accesses to memory. If no turn of a loop depends on another, except by accumulating, each store is then
//! made for all turns at once. Terms are computed only when a store needs them, so the product in a matmul never is.

mod accumulate;
mod contract;
mod dependence;
mod first_pass;
mod indices;
mod linear;
mod memory;
mod values;

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use unlower_ir::{AffineOp, OpId, ValueId};
use unlower_tensor::{Binary, Dtype, Error, Result, Shape, Tracer, Value};

use self::linear::{AxisSet, Linear, Variable, each};
use crate::item::Item;
use crate::memory::Buffer;
use crate::walk::Site;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TermId(usize);

type TermIds = SmallVec<[TermId; 3]>;

/// A scalar that is computed in each turn.
#[derive(Clone)]
enum Term<'t> {
    /// From outside the nest.
    Fixed(Value<'t>),
    Index(Linear, Dtype),
    /// Index arithmetic that is not linear.
    Affine(AffineOp, [TermId; 2]),
    Binary(Binary, [TermId; 2]),
    Select([TermId; 3]),
    /// One result of an op without side effects.
    Op {
        op: OpId,
        result: usize,
        operands: TermIds,
    },
    /// The number of an access, and its indices.
    Load(usize, TermIds),
    /// What earlier turns of the loops `over` have made of `start`.
    Carried {
        start: TermId,
        over: AxisSet,
    },
    /// A loop's result.
    Folded(Fold),
}

/// In each turn of the loops `over`, `next` replaces `carried`.
#[derive(Clone, Copy)]
struct Fold {
    carried: Option<TermId>,
    next: TermId,
    over: AxisSet,
}

pub(super) struct Entry<'t> {
    term: Term<'t>,
    /// Those along which it may vary.
    axes: AxisSet,
    /// A scalar, or a tensor with every axis of the nest, of size 1 where it does not vary.
    value: Option<Value<'t>>,
}

#[derive(Clone)]
struct Access<'t> {
    /// For a load that has been reached, a snapshot.
    buffer: Rc<Buffer<'t>>,
    indices: TermIds,
    /// From the buffer's first element; `None` unless it is linear and in range.
    address: Option<Linear>,
    /// The loops that it is in.
    within: AxisSet,
    role: Role,
}

#[derive(Clone, Copy)]
enum Role {
    Load(TermId),
    Store(Fold),
}

pub(super) struct Nest<'t> {
    tracer: &'t Tracer,
    sizes: Shape,
    /// The loops that the first pass is in.
    within: AxisSet,
    entries: Vec<Entry<'t>>,
    terms: HashMap<ValueId, TermId>,
    /// In the order of the text.
    accesses: Vec<Access<'t>>,
    folds: Vec<Fold>,
    assertions: Vec<TermId>,
    /// How many regions, and how many branches, the first pass is in.
    depth: usize,
    branches: usize,
    /// What `linalg.index` gives.
    pub linalg_indices: Vec<TermId>,
}

#[expect(clippy::indexing_slicing, reason = "only the nest makes the numbers of its terms")]
impl<'t> Index<TermId> for Nest<'t> {
    type Output = Entry<'t>;

    fn index(&self, id: TermId) -> &Entry<'t> {
        &self.entries[id.0]
    }
}

#[expect(clippy::indexing_slicing, reason = "only the nest makes the numbers of its terms")]
impl<'t> IndexMut<TermId> for Nest<'t> {
    fn index_mut(&mut self, id: TermId) -> &mut Entry<'t> {
        &mut self.entries[id.0]
    }
}

impl<'t> Term<'t> {
    /// Those that it is computed from, element by element.
    fn operands(&self) -> &[TermId] {
        match self {
            Self::Affine(_, operands) | Self::Binary(_, operands) => operands,
            Self::Select(operands) => operands,
            Self::Op { operands, .. } | Self::Load(_, operands) => operands,
            Self::Carried { start, .. } => std::slice::from_ref(start),
            Self::Fixed(_) | Self::Index(..) | Self::Folded(_) => &[],
        }
    }
}

impl<'t> Nest<'t> {
    pub fn new(tracer: &'t Tracer) -> Self {
        Self {
            tracer,
            sizes: Shape::new(),
            within: 0,
            entries: Vec::new(),
            terms: HashMap::new(),
            accesses: Vec::new(),
            folds: Vec::new(),
            assertions: Vec::new(),
            depth: 0,
            branches: 0,
            linalg_indices: Vec::new(),
        }
    }

    /// The inner error says why `work` cannot be done this way, and it has then had no effect.
    pub fn attempt<T>(site: &mut Site<'t>, work: impl FnOnce(&mut Site<'t>) -> Result<T>) -> Result<Result<T>> {
        let flops = site.tracer.take_flops();
        let outcome = match work(site) {
            Err(error) if error.is_out_of_steps() => return Err(error),
            outcome => outcome,
        };
        if outcome.is_err() {
            site.failed_at = None;
            site.tracer.take_flops();
        }
        site.tracer.add_flops(flops);
        Ok(outcome)
    }

    /// Opens a loop of at least one turn, and gives its counter.
    pub fn enter(&mut self, size: usize) -> Result<TermId> {
        let axis = self.sizes.len();
        if axis >= AxisSet::BITS as usize || size > 1 << 52 {
            return Err(Error::Limit("the loops of a nest (32) or their turns (2^52)"));
        }
        self.sizes.push(size);
        self.within |= 1 << axis;
        Ok(self.index(Linear::variable(Variable::Axis(axis))))
    }

    fn push(&mut self, term: Term<'t>) -> TermId {
        let axes = match &term {
            Term::Index(linear, _) => linear.axes(),
            Term::Folded(fold) => (self[fold.next].axes | fold.carried.map_or(0, |id| self[id].axes)) & !fold.over,
            _ => term.operands().iter().fold(0, |axes, &id| axes | self[id].axes),
        };
        self.entries.push(Entry { term, axes, value: None });
        TermId(self.entries.len() - 1)
    }

    pub fn term(&mut self, site: &Site<'t>, id: ValueId) -> Result<TermId> {
        match self.terms.get(&id) {
            Some(&known) => Ok(known),
            None => match site.lookup(id)? {
                Item::Tensor(value) if value.rank() == 0 => Ok(self.push(Term::Fixed(value))),
                _ => Err(Error::unsupported("an operand that is no scalar, in this body")),
            },
        }
    }

    pub fn terms(&mut self, site: &Site<'t>, ids: &[ValueId]) -> Result<Vec<TermId>> {
        ids.iter().map(|&id| self.term(site, id)).collect()
    }

    fn size(&self, axis: usize) -> usize {
        self.sizes.get(axis).copied().unwrap_or(1)
    }

    fn shape(&self, axes: &[usize]) -> Shape {
        axes.iter().map(|&axis| self.size(axis)).collect()
    }

    /// How many points the axes span.
    fn count(&self, axes: impl IntoIterator<Item = usize>) -> usize {
        axes.into_iter().fold(1, |count, axis| count.saturating_mul(self.size(axis)))
    }

    /// Without those of one turn.
    fn repeating(&self, axes: AxisSet) -> AxisSet {
        each(axes).filter(|&axis| self.size(axis) > 1).fold(0, |set, axis| set | 1 << axis)
    }
}

/// The current op as a nest of its own: a loop, or one load, store or affine map.
pub(super) fn run_alone<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let mut nest = Nest::new(site.tracer);
    let results = nest.scan_op(site, site.op)?;
    let results = nest.run_for(site, &results)?;
    results.into_iter().map(|value| value.reshape(&[]).map(Item::Tensor)).collect()
}
