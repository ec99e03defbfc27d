//! Index arithmetic, which stays linear where it can.

use unlower_ir::{AffineExpr, AffineMap, AffineOp};
use unlower_tensor::{Binary, Dtype, Error, Result, ensure};

use super::super::operands::malformed;
use super::linear::{Linear, Variable};
use super::{Nest, Term, TermId};

impl<'t> Nest<'t> {
    pub(super) fn index(&mut self, linear: Linear) -> TermId {
        self.push(Term::Index(linear, Dtype::I64))
    }

    pub fn constant(&mut self, constant: i64) -> TermId {
        self.index(Linear::constant(constant))
    }

    pub(super) fn linear(&self, id: TermId) -> Option<Linear> {
        match &self[id].term {
            Term::Index(linear, _) => Some(linear.clone()),
            Term::Fixed(value) if value.dtype().is_signed_integer() => {
                match value.uniform_word().map_or_else(|| value.integer(), |word| Ok(word as i64)) {
                    Ok(constant) => Some(Linear::constant(constant)),
                    Err(Error::NotKnown) => value.node().map(Variable::Unknown).map(Linear::variable),
                    Err(_) => None,
                }
            }
            _ => None,
        }
    }

    pub fn integer_of(&self, id: TermId) -> Option<i64> {
        self.linear(id)?.as_constant()
    }

    fn difference(&self, from: TermId, to: TermId) -> Option<Linear> {
        self.linear(to)?.plus(&self.linear(from)?, -1)
    }

    /// `to - from`, if that is the same in every turn.
    pub fn distance(&self, from: TermId, to: TermId) -> Option<i64> {
        self.difference(from, to)?.range(&self.sizes).filter(|(least, greatest)| least == greatest).map(|range| range.0)
    }

    fn linear_result(&self, op: AffineOp, [a, b]: [TermId; 2]) -> Option<Linear> {
        let (a, b) = (self.linear(a)?, self.linear(b)?);
        match op {
            AffineOp::Add => a.plus(&b, 1),
            AffineOp::Mul if let Some(factor) = a.as_constant() => Linear::default().plus(&b, factor),
            AffineOp::Mul => Linear::default().plus(&a, b.as_constant()?),
            AffineOp::FloorDiv => Some(a.divided(b.as_constant()?, &self.sizes)?.0),
            AffineOp::Mod => Some(a.divided(b.as_constant()?, &self.sizes)?.1),
            AffineOp::CeilDiv => {
                let raised = a.plus(&b, 1)?.plus(&Linear::constant(1), -1)?;
                Some(raised.divided(b.as_constant()?, &self.sizes)?.0)
            }
        }
    }

    pub(super) fn affine(&mut self, op: AffineOp, operands: [TermId; 2]) -> TermId {
        match self.linear_result(op, operands) {
            Some(linear) => self.index(linear),
            None => self.push(Term::Affine(op, operands)),
        }
    }

    /// Of an op that gives a 64-bit integer, if that is linear.
    pub(super) fn linear_op(&self, name: &[u8], operands: &[TermId]) -> Option<Linear> {
        let is_natural =
            |id| self.linear(id).and_then(|linear| linear.range(&self.sizes)).is_some_and(|range| range.0 >= 0);
        match (name, operands) {
            (b"arith.index_cast" | b"arith.extsi" | b"index.casts", &[a]) => self.linear(a),
            (b"arith.addi" | b"index.add", &[a, b]) => self.linear_result(AffineOp::Add, [a, b]),
            (b"arith.muli" | b"index.mul", &[a, b]) => self.linear_result(AffineOp::Mul, [a, b]),
            (b"arith.subi" | b"index.sub", &[a, b]) => self.difference(b, a),
            (b"arith.divsi" | b"arith.divui", &[a, b]) if is_natural(a) => {
                self.linear_result(AffineOp::FloorDiv, [a, b])
            }
            (b"arith.remsi" | b"arith.remui", &[a, b]) if is_natural(a) => self.linear_result(AffineOp::Mod, [a, b]),
            (b"arith.minsi" | b"index.mins", &[a, b]) => self.linear(self.always_extreme(Binary::Min, a, b)?),
            (b"arith.maxsi" | b"index.maxs", &[a, b]) => self.linear(self.always_extreme(Binary::Max, a, b)?),
            _ => None,
        }
    }

    /// The one that is the least, or the greatest, in every turn.
    fn always_extreme(&self, op: Binary, a: TermId, b: TermId) -> Option<TermId> {
        [a, b].iter().try_for_each(|&id| self.linear(id)?.range(&self.sizes).map(drop))?;
        let (least, greatest) = self.difference(a, b)?.range(&self.sizes)?;
        (least >= 0 || greatest <= 0).then_some(if (least >= 0) == (op == Binary::Min) { a } else { b })
    }

    pub fn extreme(&mut self, op: Binary, all: &[TermId]) -> Result<TermId> {
        let pick = |a, b| self.always_extreme(op, a, b).unwrap_or_else(|| self.push(Term::Binary(op, [a, b])));
        all.iter().copied().reduce(pick).ok_or_else(malformed)
    }

    /// `inputs` has the dimensions, and from `symbols` on the symbols.
    fn expression(&mut self, expression: &AffineExpr, inputs: &[TermId], symbols: usize) -> Result<TermId> {
        match expression {
            AffineExpr::Dimension(number) => inputs.get(*number as usize).copied().ok_or_else(malformed),
            AffineExpr::Symbol(number) => inputs.get(symbols + *number as usize).copied().ok_or_else(malformed),
            AffineExpr::Constant(constant) => Ok(self.constant(*constant)),
            AffineExpr::Binary(op, sides) => {
                self.tracer.spend(1)?;
                let sides = [self.expression(&sides.0, inputs, symbols)?, self.expression(&sides.1, inputs, symbols)?];
                Ok(self.affine(*op, sides))
            }
        }
    }

    pub fn apply(&mut self, map: &AffineMap, inputs: &[TermId]) -> Result<Vec<TermId>> {
        ensure(inputs.len() == map.dimensions as usize + map.symbols as usize, "a map does not fit its operands")?;
        self.tracer.spend(map.results.len() as u64 / 8)?;
        map.results.iter().map(|result| self.expression(result, inputs, map.dimensions as usize)).collect()
    }
}
