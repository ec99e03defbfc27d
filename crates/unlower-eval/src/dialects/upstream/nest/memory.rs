//! A nest's loads and stores: views where the indices are linear, and gathers where they are not.

use std::cmp::Reverse;
use std::rc::Rc;

use unlower_tensor::{Error, Result, Shape, Value, ensure};

use super::super::branches::check;
use super::super::operands::{malformed, too_large};
use super::linear::{Linear, Variable, each};
use super::{Access, Fold, Nest, Role, Term, TermId};
use crate::memory::{Buffer, Strides};
use crate::walk::Site;

/// Each store is compared with every access.
const MOST_ACCESSES: usize = 512;

impl<'t> Access<'t> {
    /// The view that starts where it does in the first turn.
    pub(super) fn view(&self, shape: Shape, strides: Strides) -> Result<Buffer<'t>> {
        let start = self.address.as_ref().and_then(|address| address.origin().as_constant()).zip(self.buffer.offset);
        let offset = start.map(|(start, offset)| start.checked_add(offset).ok_or_else(too_large)).transpose()?;
        self.buffer.view(shape, strides, offset)
    }

    pub(super) fn strides(&self, axes: &[usize]) -> Strides {
        axes.iter().map(|&axis| self.address.as_ref().map_or(0, |address| address.factor(axis))).collect()
    }
}

impl<'t> Nest<'t> {
    fn access(&self, buffer: Rc<Buffer<'t>>, indices: Vec<TermId>, role: Role) -> Result<Access<'t>> {
        ensure(indices.len() == buffer.shape.len(), "the indices do not fit their tensor")?;
        if self.accesses.len() >= MOST_ACCESSES {
            return Err(Error::Limit("the loads and stores of a nest (512)"));
        }
        let mut axes = indices.iter().zip(&buffer.shape).zip(&buffer.strides);
        let address = axes.try_fold(Linear::default(), |address, ((&index, &size), &stride)| {
            let index = self.linear(index)?;
            match index.range(&self.sizes) {
                Some((least, greatest)) => least >= 0 && greatest < size as i64,
                None => index.origin().as_constant().is_none(),
            }
            .then(|| address.plus(&index, stride))?
        });
        Ok(Access { buffer, indices: indices.into(), address, within: self.within, role })
    }

    pub fn load(&mut self, buffer: Rc<Buffer<'t>>, indices: Vec<TermId>) -> Result<TermId> {
        let id = self.push(Term::Load(self.accesses.len(), indices[..].into()));
        self.accesses.push(self.access(buffer, indices, Role::Load(id))?);
        Ok(id)
    }

    /// Loops that do not move the place accumulate, if the same turn has loaded from it.
    pub fn store(&mut self, next: TermId, buffer: Rc<Buffer<'t>>, indices: Vec<TermId>) -> Result<()> {
        let over = indices.iter().fold(self.within, |over, &index| over & !self[index].axes);
        let mut fold = Fold { carried: None, next, over };
        let store = self.access(buffer, indices, Role::Store(fold))?;
        let is_same_place = |other: &&Access<'t>| {
            other.within == store.within && Self::comparable(&store, other).is_some_and(|(own, other)| own == other)
        };
        if over != 0
            && let Some(Role::Load(id)) = self.accesses.iter().rfind(is_same_place).map(|access| access.role)
        {
            let start = self.push(self[id].term.clone());
            self[id].term = Term::Carried { start, over };
            fold.carried = Some(id);
            self.folds.push(fold);
        }
        self.accesses.push(Access { role: Role::Store(fold), ..store });
        Ok(())
    }

    /// Makes the accesses. If it fails, memory is as it was.
    pub fn run(&mut self, site: &mut Site<'t>) -> Result<()> {
        self.run_for(site, &[]).map(drop)
    }

    /// The same, and gives the values of `results`.
    pub(super) fn run_for(&mut self, site: &mut Site<'t>, results: &[TermId]) -> Result<Vec<Value<'t>>> {
        self.check_dependences()?;
        // A lone store has nothing to undo, and a second owner would keep it from writing in place.
        let is_alone = self.sizes.is_empty() && self.entries.iter().all(|entry| entry.term.operands().is_empty());
        let stores = self.accesses.iter().filter(|access| !is_alone && matches!(access.role, Role::Store(_)));
        let before: Vec<_> = stores.map(|store| (Rc::clone(&store.buffer), store.buffer.contents())).collect();
        let outcome = self.make_accesses(site).and_then(|()| results.iter().map(|&id| self.value(site, id)).collect());
        if outcome.is_err() {
            before.into_iter().for_each(|(buffer, contents)| buffer.restore(contents));
        }
        outcome
    }

    fn make_accesses(&mut self, site: &mut Site<'t>) -> Result<()> {
        for number in 0..self.accesses.len() {
            let access = self.accesses.get_mut(number).ok_or_else(malformed)?;
            let Role::Store(fold) = access.role else {
                access.buffer = Rc::new(site.snapshot(&access.buffer)?);
                continue;
            };
            let store = access.clone();
            let axes = self.axes_in_order(&store);
            let value = self.fold(site, fold, &axes)?;
            site.store(&store.view(self.shape(&axes), store.strides(&axes))?, &value)?;
        }
        if site.tracer.is_recording() {
            return Ok(());
        }
        std::mem::take(&mut self.assertions).into_iter().try_for_each(|condition| check(&self.value(site, condition)?))
    }

    /// The axes that move an access, as its buffer orders them.
    fn axes_in_order(&self, access: &Access<'t>) -> Shape {
        let mut axes = Shape::new();
        for index in access.indices.iter().filter_map(|&index| self.linear(index)) {
            let mut own: Shape = each(index.axes()).filter(|axis| !axes.contains(axis)).collect();
            own.sort_by_key(|&axis| Reverse(index.factor(axis)));
            axes.extend(own);
        }
        axes
    }

    /// The access of a load that is a view. One element at a place that is not known is better shown as a gather.
    pub(super) fn viewed(&self, id: TermId) -> Option<&Access<'t>> {
        let Term::Load(number, _) = self[id].term else { return None };
        let is_view = |address: &Linear| address.axes() != 0 || address.as_constant().is_some();
        self.accesses.get(number).filter(|access| access.address.as_ref().is_some_and(is_view))
    }

    /// Axes that are read whole are not indexed, so a lookup of rows is a gather of rows.
    pub(super) fn gather(&mut self, site: &mut Site<'t>, number: usize) -> Result<Value<'t>> {
        let Access { buffer, indices, .. } = self.accesses.get(number).ok_or_else(malformed)?.clone();
        let (mut picked, mut picks, mut whole) = (Shape::new(), Vec::new(), Shape::new());
        for (place, (&index, &size)) in indices.iter().zip(&buffer.shape).enumerate() {
            let is_whole = |&axis: &usize| {
                self.size(axis) == size
                    && self.linear(index) == Some(Linear::variable(Variable::Axis(axis)))
                    && indices.iter().filter(|&&other| self[other].axes & self[index].axes != 0).count() == 1
            };
            match each(self[index].axes).find(is_whole) {
                Some(axis) => whole.push(axis),
                None => {
                    picked.push(place);
                    picks.push(index);
                }
            }
        }
        let mut axes: Shape = each(picks.iter().fold(0, |axes, &index| axes | self[index].axes)).collect();
        let picks: Vec<Value<'t>> =
            picks.iter().map(|&index| self.arranged(site, index, &axes)).collect::<Result<_>>()?;
        let gathered = buffer.read()?.move_axes(&picked, &[])?.gather(&picks)?;
        axes.extend(whole);
        self.spread(&gathered, &axes)
    }
}
