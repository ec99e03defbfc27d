//! Whether each access may be made for all turns at once, in the order of the text.

use std::rc::Rc;

use unlower_tensor::{Error, Result};

use super::linear::{AxisSet, Linear, each, has};
use super::{Access, Nest, Role};
use crate::memory::is_injective;

impl<'t> Nest<'t> {
    /// [`Error::NotKnown`] if a turn may need what another has written, other than to accumulate.
    pub(super) fn check_dependences(&self) -> Result<()> {
        for (number, store) in self.accesses.iter().enumerate() {
            let Role::Store(fold) = store.role else { continue };
            self.tracer.spend(self.accesses.len() as u64 / 4)?;
            let address =
                store.address.as_ref().ok_or(Error::unsupported("a store out of range or at a computed index"))?;
            let is_safe = |(other_number, other): (usize, &Access<'t>)| {
                let common = self.repeating(store.within & other.within);
                other_number == number
                    || common == 0
                    || !store.buffer.shares_allocation_with(&other.buffer)
                    || matches!(other.role, Role::Load(id) if Some(id) == fold.carried)
                    || self.meet_only_in_one_turn(store, other, common).is_some()
            };
            let writes_each_once = is_injective(address.steps().map(|(axis, stride)| (stride, self.size(axis))));
            if !writes_each_once || !self.accesses.iter().enumerate().all(is_safe) {
                return Err(Error::NotKnown);
            }
        }
        Ok(())
    }

    /// The addresses of two accesses to one allocation, from one origin.
    pub(super) fn comparable(a: &Access<'t>, b: &Access<'t>) -> Option<(Linear, Linear)> {
        let shift = match (a.buffer.offset, b.buffer.offset) {
            _ if Rc::ptr_eq(&a.buffer, &b.buffer) => 0,
            (Some(own), Some(other)) if a.buffer.shares_allocation_with(&b.buffer) => other.checked_sub(own)?,
            _ => return None,
        };
        Some((a.address.clone()?, b.address.clone()?.plus(&Linear::constant(shift), 1)?))
    }

    /// Each turn of the `common` loops must have its own part of what `store` writes, and `other` must stay in it.
    fn meet_only_in_one_turn(&self, store: &Access<'t>, other: &Access<'t>, common: AxisSet) -> Option<()> {
        let (written, touched) = Self::comparable(store, other)?;
        let moves_along = |axis| written.factor(axis) != 0 && written.factor(axis) == touched.factor(axis);
        (written.origin() == touched.origin() && each(common).all(moves_along)).then_some(())?;
        let mut spare = written.axes() & !common;
        for (axis, stride) in touched.steps().filter(|&(axis, _)| !has(common, axis) && self.size(axis) > 1) {
            spare ^=
                1 << each(spare).find(|&own| written.factor(own) == stride && self.size(own) >= self.size(axis))?;
        }
        Some(())
    }
}
