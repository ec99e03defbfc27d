//! When an evaluation may free each value.

use hashbrown::HashMap;
use unlower_ir::{Module, OpId, Owner, ValueId};

use crate::Interface;

/// By op: the values that nothing needs after it. Only those of regions with one block are listed, and a use
/// inside an op counts as that op's.
pub(crate) fn last_uses(module: &Module) -> HashMap<OpId, Vec<ValueId>> {
    let (mut last, mut by_op) = (vec![None; module.values().len()], HashMap::<OpId, Vec<ValueId>>::new());
    for (op, &id) in module.ops().flat_map(|op| module.operands(op).iter().map(move |id| (op, id))) {
        let Owner::Op(definer) = module[id].owner() else { continue };
        let Some(block) = module[definer].parent else { continue };
        if module.regions(module[block].owner)[module[block].region as usize].len() == 1 {
            last[id.index()] =
                std::iter::successors(Some(op), |&op| module.parent(op)).find(|&op| module[op].parent == Some(block));
        }
    }
    // The root of an HLO computation may have users too.
    for computation in
        crate::functions(module).into_iter().filter(|&function| module.name(function) == b"hlo.computation")
    {
        Interface::of(module, computation).outputs.iter().flatten().for_each(|id| last[id.index()] = None);
    }
    module
        .values()
        .zip(last)
        .filter_map(|(id, op)| Some((op?, id)))
        .for_each(|(op, id)| by_op.entry(op).or_default().push(id));
    by_op
}
