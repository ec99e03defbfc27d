//! Random inputs that a module can take.

use std::rc::Rc;

use unlower_ir::{Module, OpId};
use unlower_tensor::{Dtype, Primitive, Tensor, Ty};

use super::digest::hash;

/// How large the inputs are. An integer that indexes a table covers that table instead.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    /// A power of two.
    float: f64,
    integer: usize,
}

/// What networks expect: an integer is often a mask.
pub(super) const NARROW: Spread = Spread { float: 1.0, integer: 2 };
/// Enough to reach clamps, remainders and saturation.
pub(super) const WIDE: Spread = Spread { float: 16.0, integer: 100 };

pub(super) struct Inputs {
    /// For each: the length of the shortest table that it indexes.
    tables: Vec<Option<usize>>,
    seed: u64,
    /// The arithmetic of one trip through every loop.
    pub flops: u64,
}

impl Inputs {
    pub fn of(module: &Module, function: OpId, dynamic_size: usize, seed: u64) -> Self {
        let recording = unlower_eval::record(module, &[function], dynamic_size);
        let (graph, mut lengths) = (&recording.graph, vec![None; recording.graph.ids().len()]);
        for id in graph.ids().rev() {
            let (node, own) = (&graph[id], lengths[id.index()]);
            for (place, operand) in node.operands.iter().enumerate() {
                let length = match node.primitive {
                    Primitive::Gather if place > 0 => {
                        Some(graph[node.operands[0]].ty.shape[place - 1]).filter(|&length| length > 1)
                    }
                    Primitive::Compare(_) => None,
                    _ => own,
                };
                lengths[operand.index()] = length.into_iter().chain(lengths[operand.index()]).min();
            }
        }
        let tables = graph
            .ids()
            .take_while(|&id| graph[id].primitive == Primitive::Input)
            .map(|id| lengths[id.index()])
            .collect();
        Self { tables, seed, flops: recording.steps.iter().map(|step| step.flops).fold(0, u64::saturating_add) }
    }

    fn table(&self, number: usize, ty: &Ty) -> Option<usize> {
        self.tables.get(number).copied().flatten().filter(|_| !ty.dtype.is_float())
    }

    /// Whether another spread gives other inputs.
    pub fn can_spread(&self, types: &[Rc<Ty>]) -> bool {
        types.iter().enumerate().any(|(number, ty)| ty.dtype != Dtype::Bool && self.table(number, ty).is_none())
    }

    /// Floats have 8 significant bits, which every type of 16 bits or more holds exactly.
    pub fn make(&self, types: &[Rc<Ty>], spread: Spread) -> Vec<Tensor> {
        let tensor = |(number, ty): (usize, &Rc<Ty>)| {
            let integers = self.table(number, ty).unwrap_or(spread.integer) as u64;
            let element = |index: usize| match (ty.dtype, hash((self.seed, number, index))) {
                (Dtype::Float(_), random) => ((random % 255) as f64 - 127.0) / 128.0 * spread.float,
                (Dtype::Bool, random) => (random % 2) as f64,
                (_, random) => (random % integers) as f64,
            };
            Tensor::from_numbers(Rc::clone(ty), (0..ty.count()).map(element)).ok()
        };
        types.iter().enumerate().filter_map(tensor).collect()
    }
}
