//! Removing ops, and putting the rest back in pre-order.

use crate::module::Run;
use crate::{Module, OpId, Owner, Value};

impl Module {
    /// Removes the ops that `keep` refuses, with all that is inside them. Their results must have no uses.
    /// Op ids change; value and block ids do not.
    pub fn retain_ops(&mut self, keep: impl Fn(OpId) -> bool) {
        let mut kept = Vec::with_capacity(self.ops.len());
        self.move_subtree(OpId::ROOT, &keep, &mut kept);
        if !self.op_labels.is_empty() {
            self.op_labels = kept.iter().map(|&old| self.op_label(old)).collect();
        }
        self.ops = kept.into_iter().map(|old| self[old].clone()).collect();
    }

    fn move_subtree(&mut self, old: OpId, keep: &impl Fn(OpId) -> bool, kept: &mut Vec<OpId>) {
        let new = OpId::new(kept.len());
        kept.push(old);
        for result in self.results(old) {
            self[result] = Value::new(self[result].ty, Owner::Op(new));
        }
        let structure = self[old].structure as usize;
        for block in self.structures[structure].regions.clone().into_iter().flatten() {
            let children: Vec<OpId> = self.children(block).filter(|&child| keep(child)).collect();
            let start = kept.len();
            for child in children {
                self.move_subtree(child, keep, kept);
            }
            (self[block].owner, self[block].ops) = (new, Run::between(start, kept.len()));
            self.structures[structure].end = kept.len() as u32;
        }
    }

    /// Makes the root's only child the root.
    pub(crate) fn drop_root(&mut self) {
        let earlier = |op: OpId| OpId::new(op.index().saturating_sub(1));
        self.ops.remove(0);
        self.op_labels.drain(..self.op_labels.len().min(1));
        self.ops[0].parent = None;
        for structure in &mut self.structures {
            structure.end = structure.end.saturating_sub(1);
        }
        for block in &mut self.blocks {
            (block.owner, block.ops.start) = (earlier(block.owner), block.ops.start - 1);
        }
        for value in &mut self.values {
            if let Owner::Op(op) = value.owner() {
                *value = Value::new(value.ty, Owner::Op(earlier(op)));
            }
        }
    }
}
