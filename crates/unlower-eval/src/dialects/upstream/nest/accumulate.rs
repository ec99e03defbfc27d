//! Recognises what a loop does to the value that it carries.

use unlower_tensor::{Binary, Comparison, Dtype, Error, Result, Shape, Value};

use super::super::arith::has_nan;
use super::linear::{AxisSet, Linear, Variable, each};
use super::{Fold, Nest, Term, TermId};
use crate::item::dtype_of;
use crate::walk::Site;

/// `next = op(carried, term)`
struct Combination {
    op: Binary,
    term: TermId,
    /// Whether that is so only while neither is NaN.
    needs_numbers: bool,
}

impl<'t> Nest<'t> {
    /// What is left after the last turn, with these axes. [`Error::NotKnown`] if only running the turns can tell.
    pub(super) fn fold(&mut self, site: &mut Site<'t>, mut fold: Fold, axes: &[usize]) -> Result<Value<'t>> {
        let start = fold.carried.and_then(|carried| self.start_of(carried));
        // An inner loop that only carries the value further is more axes of the same fold.
        while let Term::Folded(inner) = self[fold.next].term
            && start.is_some()
            && inner.carried.and_then(|carried| self.start_of(carried)) == fold.carried
        {
            fold = Fold { over: fold.over | inner.over, ..inner };
        }
        if let Some((carried, start)) = fold.carried.zip(start) {
            if fold.next == carried {
                return self.arranged(site, start, axes);
            }
            if let Some(combination) = self.combination(site, carried, fold.next) {
                return self.accumulate(site, &combination, start, fold.over, axes);
            }
            if let Some(position) = self.position_of_extreme(site, fold, axes)? {
                return Ok(position);
            }
        }
        let overwritten: Shape = each(fold.over & self[fold.next].axes).collect();
        let all = self.arranged(site, fold.next, &[&overwritten, axes].concat())?;
        overwritten.iter().try_fold(all, |all, &axis| all.at(0, self.size(axis) as i64 - 1))
    }

    fn start_of(&self, carried: TermId) -> Option<TermId> {
        if let Term::Carried { start, .. } = self[carried].term { Some(start) } else { None }
    }

    fn accumulate(
        &mut self,
        site: &mut Site<'t>,
        &Combination { op, term, needs_numbers }: &Combination,
        start: TermId,
        over: AxisSet,
        axes: &[usize],
    ) -> Result<Value<'t>> {
        let (mut term, mut over) = (term, over);
        while let Some((inner, axes)) = self.partial_total(site, op, term) {
            (term, over) = (inner, over | axes);
        }
        let (total, start) = (self.total(site, op, term, over, axes)?, self.arranged(site, start, axes)?);
        let result = total.continuing(op, &start, self.count(each(over)))?;
        if needs_numbers && has_nan(&result) { Err(Error::NotKnown) } else { Ok(result) }
    }

    /// If `id` is an inner loop's total by `op`, from nothing: what it combines, and over which axes.
    fn partial_total(&mut self, site: &Site<'t>, op: Binary, id: TermId) -> Option<(TermId, AxisSet)> {
        let Term::Folded(Fold { carried: Some(carried), next, over }) = self[id].term else { return None };
        let Term::Fixed(start) = &self[self.start_of(carried)?].term else { return None };
        (start.uniform_word()? == op.identity(start.dtype())).then_some(())?;
        let inner = self.combination(site, carried, next).filter(|inner| inner.op == op && !inner.needs_numbers)?;
        Some((inner.term, over))
    }

    /// The name and the operands of a term that is an op.
    pub(super) fn op_of(&self, site: &Site<'t>, id: TermId) -> Option<(&'t [u8], &[TermId])> {
        let Term::Op { op, operands, .. } = &self[id].term else { return None };
        let is_plain = site.attr_of(*op, "roundingmode").integer_or(0).is_ok_and(|mode| mode == 0);
        is_plain.then_some((site.module.name(*op), operands))
    }

    fn is_boolean(&self, site: &Site<'t>, id: TermId) -> bool {
        let (module, Term::Op { op, .. }) = (site.module, &self[id].term) else { return false };
        module.results(*op).any(|id| dtype_of(&module.context, module[id].ty) == Dtype::Bool)
    }

    fn combination(&mut self, site: &Site<'t>, carried: TermId, next: TermId) -> Option<Combination> {
        let with = |op, pair: [TermId; 2], needs_numbers| match pair {
            [own, term] | [term, own] if own == carried => Some(Combination { op, term, needs_numbers }),
            _ => None,
        };
        if let Term::Binary(op, pair) = self[next].term {
            return with(op, pair, false);
        }
        match (self.op_of(site, next)?, self.is_boolean(site, next)) {
            ((b"math.fma", &[a, b, own]), _) => {
                with(Binary::Add, [own, self.push(Term::Binary(Binary::Mul, [a, b]))], false).filter(|_| own == carried)
            }
            ((b"arith.select", &[condition, a, b]), false) => {
                let (comparison, compared) = self.comparison(site, condition)?;
                let takes_greater = matches!(comparison, Comparison::Gt | Comparison::Ge) == (compared == [a, b]);
                (compared == [a, b] || compared == [b, a]).then_some(())?;
                with(if takes_greater { Binary::Max } else { Binary::Min }, [a, b], true)
            }
            ((name, &[a, b]), is_boolean) => {
                let op = match (name.strip_prefix(b"arith.")?, is_boolean) {
                    (b"addf" | b"addi", false) => Binary::Add,
                    (b"mulf" | b"muli", _) => Binary::Mul,
                    (b"maximumf" | b"maxf" | b"maxnumf" | b"maxsi", false) => Binary::Max,
                    (b"minimumf" | b"minf" | b"minnumf" | b"minsi", false) => Binary::Min,
                    (b"andi", _) => Binary::And,
                    (b"ori", _) => Binary::Or,
                    (b"xori", _) => Binary::Xor,
                    _ => return None,
                };
                with(op, [a, b], name.ends_with(b"numf"))
            }
            _ => None,
        }
    }

    /// An ordering of two signed numbers, as it is while neither is NaN.
    fn comparison(&self, site: &Site<'t>, mut id: TermId) -> Option<(Comparison, [TermId; 2])> {
        let parts = |id: TermId| match &self[id].term {
            Term::Op { op, operands, .. } if let &[a, b] = &operands[..] => {
                Some((site.module.name(*op), site.attr_of(*op, "predicate").integer().ok()?, [a, b]))
            }
            _ => None,
        };
        if let Some((b"arith.andi", &[own, guard])) = self.op_of(site, id)
            && let Some((b"arith.cmpf", 7, guarded)) = parts(guard)
            && parts(own).is_some_and(|(.., compared)| guarded.iter().all(|id| compared.contains(id)))
        {
            id = own;
        }
        let (name, predicate, compared) = parts(id)?;
        let comparison = match (name, predicate) {
            (b"arith.cmpf", 2 | 9) | (b"arith.cmpi", 4) => Comparison::Gt,
            (b"arith.cmpf", 3 | 10) | (b"arith.cmpi", 5) => Comparison::Ge,
            (b"arith.cmpf", 4 | 11) | (b"arith.cmpi", 2) => Comparison::Lt,
            (b"arith.cmpf", 5 | 12) | (b"arith.cmpi", 3) => Comparison::Le,
            _ => return None,
        };
        Some((comparison, compared))
    }

    /// For `position = if term > best { counter } else { position }`, where the same loop makes `best` the greatest
    /// term: the operator, the term, the start of `best`, and the axis.
    fn extreme_beside(&mut self, site: &Site<'t>, fold: Fold) -> Option<(Binary, TermId, TermId, usize)> {
        let (b"arith.select", &[condition, mut counter, kept]) = self.op_of(site, fold.next)? else { return None };
        let axis = each(fold.over).next().filter(|axis| fold.over == 1 << axis && Some(kept) == fold.carried)?;
        if let Some((b"arith.index_cast", &[index])) =
            self.op_of(site, counter).filter(|_| !self.is_boolean(site, counter))
        {
            counter = index;
        }
        (self.linear(counter)? == Linear::variable(Variable::Axis(axis))).then_some(())?;
        let (comparison, compared) = self.comparison(site, condition)?;
        let is_compared =
            |other: &&Fold| other.over == fold.over && other.carried.is_some_and(|id| compared.contains(&id));
        self.tracer.spend(self.folds.len() as u64 / 4).ok()?;
        let (best, next) = self.folds.iter().find(is_compared).and_then(|other| Some((other.carried?, other.next)))?;
        let Combination { op, term, .. } = self.combination(site, best, next)?;
        let wanted = match (op, comparison) {
            (Binary::Max, Comparison::Gt) | (Binary::Min, Comparison::Lt) => [term, best],
            (Binary::Max, Comparison::Lt) | (Binary::Min, Comparison::Gt) => [best, term],
            _ => return None,
        };
        (compared == wanted).then_some((op, term, self.start_of(best)?, axis))
    }

    fn position_of_extreme(&mut self, site: &mut Site<'t>, fold: Fold, axes: &[usize]) -> Result<Option<Value<'t>>> {
        let first = fold.carried.and_then(|carried| self.start_of(carried));
        let Some(((op, term, start, axis), first)) = self.extreme_beside(site, fold).zip(first) else {
            return Ok(None);
        };
        let terms = self.arranged(site, term, &[axes, &[axis]].concat())?;
        let (start, first) = (self.arranged(site, start, axes)?, self.arranged(site, first, axes)?);
        if has_nan(&terms) || has_nan(&start) {
            return Ok(None);
        }
        let position = terms.arg_reduce(op, axes.len())?.convert(first.dtype())?;
        if start.uniform_word() == Some(op.identity(start.dtype())) && first.uniform_word() == Some(0) {
            return Ok(Some(position));
        }
        let beats = if op == Binary::Max { Comparison::Gt } else { Comparison::Lt };
        terms.reduce(op, &[axes.len()])?.compare(beats, start)?.select(&position, first).map(Some)
    }
}
