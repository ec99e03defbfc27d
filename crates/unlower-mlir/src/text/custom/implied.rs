//! Regions that custom syntax implies and does not write.

use unlower_decode::Result;
use unlower_ir::{AttrId, BlockId, Builder, TypeId, ValueId};

use super::draft::Reading;
use crate::text::locations::INHERITED;

/// A block under construction. Its ops and arguments have the location of the op that implies them.
pub(super) struct Body<'a> {
    pub ir: &'a mut Builder,
    pub arguments: Vec<ValueId>,
    block: BlockId,
}

impl Reading<'_, '_, '_> {
    /// Opens the op's only region, with arguments of these types.
    pub fn implied_body(&mut self, types: impl IntoIterator<Item = TypeId>) -> Result<Body<'_>> {
        let op = self.op_for_region()?;
        let ir = &mut *self.parser.ir;
        let block = ir.open_block(op, 0);
        let arguments = types.into_iter().map(|ty| ir.add_argument(block, ty, INHERITED)).collect();
        Ok(Body { ir, arguments, block })
    }
}

impl Body<'_> {
    /// Adds an op with one result.
    pub fn apply(&mut self, name: unlower_ir::Symbol, attributes: AttrId, operands: &[ValueId], ty: TypeId) -> ValueId {
        let op = self.ir.add_op(name, INHERITED);
        self.ir[op].attributes = attributes;
        operands.iter().for_each(|&operand| self.ir.add_operand(op, operand));
        self.ir.add_result(op, ty)
    }

    pub fn finish(self, terminator: &str, yielded: &[ValueId]) {
        let name = self.ir.context.symbol(terminator);
        let op = self.ir.add_op(name, INHERITED);
        yielded.iter().for_each(|&value| self.ir.add_operand(op, value));
        self.ir.close_block(self.block);
    }
}
