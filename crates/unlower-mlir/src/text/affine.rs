//! Affine maps and sets.

use unlower_decode::Result;
use unlower_ir::AffineExpr::{self, Binary, Constant};
use unlower_ir::{AffineMap, AffineOp, IntegerSet};

use super::Parser;
use super::values::Use;
use crate::limits;

/// What the leaves of an expression may be.
pub(super) enum Inputs<'s> {
    /// The names that a map declares.
    Named { dimensions: Vec<&'s [u8]>, symbols: Vec<&'s [u8]> },
    /// The values that an affine op's subscripts use, in order of first use.
    Values { dimensions: Vec<Use<'s>>, symbols: Vec<Use<'s>> },
}

impl Inputs<'_> {
    pub fn values() -> Self {
        Self::Values { dimensions: Vec::new(), symbols: Vec::new() }
    }

    pub fn map(&self, results: Vec<AffineExpr>) -> AffineMap {
        let (dimensions, symbols) = match self {
            Self::Named { dimensions, symbols } => (dimensions.len(), symbols.len()),
            Self::Values { dimensions, symbols } => (dimensions.len(), symbols.len()),
        };
        AffineMap { dimensions: dimensions as u32, symbols: symbols as u32, results }
    }
}

/// `left op right` in the form that MLIR would keep: constants folded, and on the right.
fn combine(op: AffineOp, left: AffineExpr, right: AffineExpr) -> AffineExpr {
    use AffineOp::{Add, Mul};
    let fold = |a: i64, b: i64| if op == Add { a.checked_add(b) } else { a.checked_mul(b) };
    match (op, left, right) {
        (Add | Mul, Constant(a), Constant(b)) if let Some(value) = fold(a, b) => Constant(value),
        (Add | Mul, Constant(a), other @ (Binary(..) | AffineExpr::Dimension(_) | AffineExpr::Symbol(_))) => {
            combine(op, other, Constant(a))
        }
        (Add, left, Constant(0)) | (Mul, left, Constant(1)) => left,
        (Add | Mul, Binary(inner, sides), Constant(b))
            if inner == op
                && let Constant(a) = sides.1
                && let Some(value) = fold(a, b) =>
        {
            combine(op, sides.0, Constant(value))
        }
        (op, left, right) => AffineExpr::binary(op, left, right),
    }
}

fn negated(expr: AffineExpr) -> AffineExpr {
    combine(AffineOp::Mul, expr, Constant(-1))
}

impl<'s> Parser<'s, '_> {
    fn declared_inputs(&mut self) -> Result<Inputs<'s>> {
        let dimensions = self.text.list(b"()", |text| text.word("a dimension's name"))?;
        let symbols = if self.text.peek() == b'[' {
            self.text.list(b"[]", |text| text.word("a symbol's name"))?
        } else {
            Vec::new()
        };
        limits::AFFINE_INPUTS.check(dimensions.len().max(symbols.len()), self.text.at)?;
        Ok(Inputs::Named { dimensions, symbols })
    }

    /// What stands inside `affine_map<…>`.
    pub(super) fn affine_map(&mut self) -> Result<AffineMap> {
        let mut inputs = self.declared_inputs()?;
        self.text.expect_token("->")?;
        let results = self.list(b"()", |parser| parser.affine_expression(&mut inputs))?;
        Ok(inputs.map(results))
    }

    /// What stands inside `affine_set<…>`.
    pub(super) fn integer_set(&mut self) -> Result<IntegerSet> {
        let mut inputs = self.declared_inputs()?;
        self.text.expect(b':')?;
        let constraints = self.list(b"()", |parser| {
            let left = parser.affine_expression(&mut inputs)?;
            let relation = ["==", ">=", "<="].into_iter().find(|relation| parser.text.eat_token(relation));
            let relation = relation.ok_or_else(|| parser.text.expected("`==`, `>=` or `<=`"))?;
            let right = parser.affine_expression(&mut inputs)?;
            let (larger, smaller) = if relation == "<=" { (right, left) } else { (left, right) };
            Ok((combine(AffineOp::Add, larger, negated(smaller)), relation == "=="))
        })?;
        let (results, equalities) =
            if constraints.is_empty() { vec![(Constant(0), true)] } else { constraints }.into_iter().unzip();
        Ok(IntegerSet { map: inputs.map(results), equalities })
    }

    pub(super) fn affine_expression(&mut self, inputs: &mut Inputs<'s>) -> Result<AffineExpr> {
        self.affine_sum(inputs, &mut 0)
    }

    /// `leaves` counts the whole expression's, which bounds its depth.
    fn affine_sum(&mut self, inputs: &mut Inputs<'s>, leaves: &mut usize) -> Result<AffineExpr> {
        let mut sum = self.affine_product(inputs, leaves)?;
        while let sign @ (b'+' | b'-') = self.text.peek() {
            self.text.advance(1);
            let term = self.affine_product(inputs, leaves)?;
            sum = combine(AffineOp::Add, sum, if sign == b'-' { negated(term) } else { term });
        }
        Ok(sum)
    }

    fn affine_product(&mut self, inputs: &mut Inputs<'s>, leaves: &mut usize) -> Result<AffineExpr> {
        const OPERATORS: [(&str, AffineOp); 4] = [
            ("*", AffineOp::Mul),
            ("mod", AffineOp::Mod),
            ("floordiv", AffineOp::FloorDiv),
            ("ceildiv", AffineOp::CeilDiv),
        ];
        let mut product = self.affine_factor(inputs, leaves)?;
        while let Some((_, op)) = OPERATORS.into_iter().find(|(token, _)| self.text.eat_token(token)) {
            product = combine(op, product, self.affine_factor(inputs, leaves)?);
        }
        Ok(product)
    }

    fn affine_factor(&mut self, inputs: &mut Inputs<'s>, leaves: &mut usize) -> Result<AffineExpr> {
        *leaves += 1;
        limits::ATTRIBUTE_DEPTH.check(*leaves, self.text.at)?;
        let start = self.text;
        match (start.peek(), &mut *inputs) {
            (b'(', _) => self.inside(b"()", |parser| parser.affine_sum(inputs, leaves)),
            (b'-', _) if !start.peek_at(1).is_ascii_digit() && self.text.eat(b'-') => {
                self.affine_factor(inputs, leaves).map(negated)
            }
            (b'-' | b'0'..=b'9', _) => self.text.integer().map(Constant),
            (_, Inputs::Named { dimensions, symbols }) => {
                let word = self.text.word("an affine expression")?;
                let place = |names: &[&[u8]]| names.iter().position(|&name| name == word).map(|index| index as u32);
                let leaf =
                    place(dimensions).map(AffineExpr::Dimension).or_else(|| place(symbols).map(AffineExpr::Symbol));
                leaf.ok_or_else(|| start.expected("a dimension or symbol of the map"))
            }
            (_, Inputs::Values { dimensions, symbols }) => {
                let is_symbol = self.text.eat_token("symbol");
                let operand = if is_symbol { self.inside(b"()", Self::operand)? } else { self.operand()? };
                let used = if is_symbol { symbols } else { dimensions };
                let index = used.iter().position(|known| known.is_same_as(&operand)).unwrap_or(used.len());
                limits::AFFINE_INPUTS.check(index, start.at)?;
                used.extend((index == used.len()).then_some(operand));
                Ok(if is_symbol { AffineExpr::Symbol(index as u32) } else { AffineExpr::Dimension(index as u32) })
            }
        }
    }
}
