//! The first pass, which turns ops into terms and accesses.

use unlower_ir::{AffineOp, BlockId, OpId, ValueId};
use unlower_tensor::{Binary, Dtype, Error, Result, ensure};

use super::super::loops::{Carry, Loop};
use super::super::operands::{affine_map, as_buffer, body, buffer, malformed};
use super::{Fold, Nest, Term, TermId};
use crate::item::{Item, dtype_of};
use crate::walk::Site;

const DEEPEST: usize = 40;

fn cannot(site: &Site<'_>, op: OpId) -> Error {
    Error::unsupported(format!("`{}` in this body", String::from_utf8_lossy(site.module.name(op))))
}

/// Whether it computes each element from those of its operands, and does nothing else.
fn is_arithmetic(name: &[u8]) -> bool {
    [&b"arith."[..], b"math.", b"index."].iter().any(|dialect| name.starts_with(dialect))
        || name.ends_with(b"linearize_index")
}

/// Whether it gives the same in every turn if its operands are the same.
fn is_view(name: &[u8]) -> bool {
    let names = [&b".dim"[..], b".cast", b".subview", b".collapse_shape", b".expand_shape", b".get_global"];
    (name.starts_with(b"memref.") || name.starts_with(b"tensor.")) && names.iter().any(|ending| name.ends_with(ending))
}

impl<'t> Nest<'t> {
    /// Gives what the block yields.
    pub fn scan(&mut self, site: &mut Site<'t>, block: BlockId, arguments: &[TermId]) -> Result<Vec<TermId>> {
        let module = site.module;
        ensure(module.arguments(block).len() == arguments.len(), "the number of arguments is wrong")?;
        if self.depth >= DEEPEST {
            return Err(Error::Limit("the depth of a nest (40)"));
        }
        self.depth += 1;
        self.terms.extend(module.arguments(block).zip(arguments.iter().copied()));
        let mut yielded = Vec::new();
        for op in module.children(block) {
            match module.name(op) {
                b"linalg.yield" | b"affine.yield" | b"scf.yield" | b"tensor.yield" | b"scf.reduce.return" => {
                    yielded = self.terms(site, module.operands(op))?;
                }
                b"scf.reduce" => {}
                b"scf.forall.in_parallel" if module.children(body(module, op, 0)?).next().is_none() => {}
                name if (is_arithmetic(name) || is_view(name)) && self.is_invariant(module.operands(op)) => {
                    site.tracer.spend(1)?;
                    site.within_op(|site| site.run_op(op))?;
                }
                _ => {
                    let results = self.scan_op(site, op)?;
                    ensure(results.len() == module.results(op).len(), "the number of results is wrong")?;
                    self.terms.extend(module.results(op).zip(results));
                }
            }
        }
        self.depth -= 1;
        Ok(yielded)
    }

    fn is_invariant(&self, ids: &[ValueId]) -> bool {
        ids.iter().all(|id| !self.terms.contains_key(id))
    }

    fn outer(&self, site: &Site<'t>, id: ValueId) -> Result<Item<'t>> {
        if self.is_invariant(&[id]) { site.lookup(id) } else { Err(malformed()) }
    }

    /// Gives its results.
    pub(super) fn scan_op(&mut self, site: &mut Site<'t>, op: OpId) -> Result<Vec<TermId>> {
        let (name, operands) = (site.module.name(op), site.module.operands(op));
        site.tracer.spend(1 + operands.len() as u64 / 4)?;
        Ok(match (name, operands) {
            (b"affine.apply", _) => self.indices(site, op, operands)?,
            (b"affine.min" | b"affine.max", _) => {
                let all = self.indices(site, op, operands)?;
                vec![self.extreme(if name == b"affine.min" { Binary::Min } else { Binary::Max }, &all)?]
            }
            (b"linalg.index", _) => {
                vec![*self.linalg_indices.get(site.attr_of(op, "dim").size()?).ok_or_else(malformed)?]
            }
            (b"affine.load" | b"memref.load" | b"tensor.extract", &[source, ref indices @ ..]) => {
                let indices = self.indices(site, op, indices)?;
                vec![self.load(as_buffer(self.outer(site, source)?)?, indices)?]
            }
            (b"affine.store" | b"memref.store", &[value, target, ref indices @ ..]) if self.branches == 0 => {
                let (value, indices) = (self.term(site, value)?, self.indices(site, op, indices)?);
                self.store(value, buffer(self.outer(site, target)?)?, indices)?;
                Vec::new()
            }
            (b"cf.assert", &[condition]) if self.branches == 0 => {
                let condition = self.term(site, condition)?;
                self.assertions.push(condition);
                Vec::new()
            }
            (b"scf.if", &[condition]) => self.scan_branch(site, op, condition)?,
            (b"affine.for" | b"affine.parallel" | b"scf.for" | b"scf.parallel" | b"scf.forall", _) => {
                self.scan_loop(site, op)?
            }
            _ if is_arithmetic(name) => self.scan_arithmetic(site, op)?,
            _ => return Err(cannot(site, op)),
        })
    }

    /// The operands, through the op's map if it is affine.
    fn indices(&mut self, site: &Site<'t>, op: OpId, ids: &[ValueId]) -> Result<Vec<TermId>> {
        let inputs = self.terms(site, ids)?;
        match site.module.name(op).starts_with(b"affine.") {
            true => self.apply(affine_map(site.attr_of(op, "map"))?, &inputs),
            false => Ok(inputs),
        }
    }

    fn scan_arithmetic(&mut self, site: &Site<'t>, op: OpId) -> Result<Vec<TermId>> {
        let module = site.module;
        let (operands, mut types) =
            (self.terms(site, module.operands(op))?, module.results(op).map(|id| module[id].ty));
        if types.len() > DEEPEST || types.clone().any(|ty| module.context[ty].element().is_some()) {
            return Err(cannot(site, op));
        }
        let is_index = types.len() == 1 && types.all(|ty| dtype_of(&module.context, ty) == Dtype::I64);
        if let Some(linear) = is_index.then(|| self.linear_op(module.name(op), &operands)).flatten() {
            return Ok(vec![self.index(linear)]);
        }
        let term = |result| self.push(Term::Op { op, result, operands: operands[..].into() });
        Ok((0..module.results(op).len()).map(term).collect())
    }

    /// Both branches are computed. What the one that is not taken reads out of range is undefined, and is dropped.
    fn scan_branch(&mut self, site: &mut Site<'t>, op: OpId, condition: ValueId) -> Result<Vec<TermId>> {
        let condition = self.term(site, condition)?;
        self.branches += 1;
        let if_true = self.scan(site, body(site.module, op, 0)?, &[])?;
        let if_false = self.scan(site, body(site.module, op, 1)?, &[])?;
        self.branches -= 1;
        Ok(if_true.into_iter().zip(if_false).map(|(a, b)| self.push(Term::Select([condition, a, b]))).collect())
    }

    fn scan_loop(&mut self, site: &mut Site<'t>, op: OpId) -> Result<Vec<TermId>> {
        let Loop { ranges, initial, carry, body: block } = Loop::of(site, self, op)?;
        ensure(!ranges.is_empty(), "a loop has no induction variable")?;
        let starts = match &carry {
            Carry::Sums(zeros) => zeros.iter().map(|zero| self.push(Term::Fixed(zero.clone()))).collect(),
            _ => self.terms(site, initial)?,
        };
        if ranges.iter().any(|range| range.trips == Some(0)) {
            return Ok(starts);
        }
        let (outside, mut arguments) = (self.within, Vec::new());
        for range in ranges {
            let counter = self.enter(range.trips.ok_or_else(|| cannot(site, op))? as usize)?;
            let travelled = self.affine(AffineOp::Mul, [counter, range.step]);
            let variable = self.affine(AffineOp::Add, [travelled, range.first]);
            let variable = self.linear(variable).ok_or_else(|| cannot(site, op))?;
            arguments.push(self.push(Term::Index(variable, range.dtype)));
        }
        let over = self.within & !outside;
        let carried: Vec<TermId> = starts.iter().map(|&start| self.push(Term::Carried { start, over })).collect();
        if matches!(carry, Carry::Arguments) {
            arguments.extend(&carried);
        }
        let mut next = self.scan(site, block, &arguments)?;
        match carry {
            Carry::Sums(_) => {
                next = carried
                    .iter()
                    .zip(next)
                    .map(|(&sum, term)| self.push(Term::Binary(Binary::Add, [sum, term])))
                    .collect();
            }
            Carry::Reductions(parts) => {
                for (&so_far, (id, op, region)) in carried.iter().zip(parts) {
                    let term = self.term(site, id)?;
                    next.extend(self.scan(site, body(site.module, op, region)?, &[so_far, term])?);
                }
            }
            Carry::Arguments | Carry::Shared => {}
        }
        ensure(next.len() == carried.len(), "a loop does not yield what it carries")?;
        self.within = outside;
        let result = |(carried, next)| {
            let fold = Fold { carried: Some(carried), next, over };
            self.folds.push(fold);
            self.push(Term::Folded(fold))
        };
        Ok(carried.into_iter().zip(next).map(result).collect())
    }
}
