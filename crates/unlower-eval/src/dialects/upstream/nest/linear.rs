//! Integers that are linear in the counters of a nest's loops.

use smallvec::SmallVec;
use unlower_tensor::NodeId;

/// A set of a nest's axes, as bits.
pub type AxisSet = u32;

/// In rising order.
pub fn each(axes: AxisSet) -> impl Iterator<Item = usize> + Clone {
    (0..(AxisSet::BITS - axes.leading_zeros()) as usize).filter(move |&axis| has(axes, axis))
}

pub fn has(axes: AxisSet, axis: usize) -> bool {
    axes >> axis & 1 == 1
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    /// It counts from 0 in steps of 1.
    Axis(usize),
    /// While recording: an integer from outside the nest that is known only at run time.
    Unknown(NodeId),
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Linear {
    pub constant: i64,
    /// In order, and with no factor of 0.
    pub terms: SmallVec<[(Variable, i64); 2]>,
}

impl Linear {
    pub fn constant(constant: i64) -> Self {
        Self { constant, terms: SmallVec::new() }
    }

    pub fn variable(variable: Variable) -> Self {
        Self { constant: 0, terms: [(variable, 1)].into_iter().collect() }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + other * factor`; `None` if that overflows, or grows too long to be of use.
    pub fn plus(mut self, other: &Self, factor: i64) -> Option<Self> {
        self.constant = other.constant.checked_mul(factor)?.checked_add(self.constant)?;
        for &(variable, own) in &other.terms {
            let added = own.checked_mul(factor)?;
            match self.terms.iter_mut().find(|term| term.0 == variable) {
                Some(term) => term.1 = term.1.checked_add(added)?,
                None => self.terms.push((variable, added)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.terms.sort_unstable();
        (self.terms.len() <= 64).then_some(self)
    }

    /// Each axis in it, with its factor.
    pub fn steps(&self) -> impl Iterator<Item = (usize, i64)> + Clone {
        self.terms.iter().filter_map(|&(variable, factor)| match variable {
            Variable::Axis(axis) => Some((axis, factor)),
            Variable::Unknown(_) => None,
        })
    }

    pub fn factor(&self, axis: usize) -> i64 {
        self.steps().find(|step| step.0 == axis).map_or(0, |step| step.1)
    }

    pub fn axes(&self) -> AxisSet {
        self.steps().fold(0, |axes, (axis, _)| axes | 1 << axis)
    }

    /// Its value where every counter is 0.
    pub fn origin(&self) -> Self {
        let terms = self.terms.iter().filter(|term| matches!(term.0, Variable::Unknown(_)));
        Self { constant: self.constant, terms: terms.copied().collect() }
    }

    /// Its least and greatest value, on axes of these sizes.
    pub fn range(&self, sizes: &[usize]) -> Option<(i64, i64)> {
        self.terms.iter().try_fold((self.constant, self.constant), |(least, greatest), &(variable, factor)| {
            let Variable::Axis(axis) = variable else { return None };
            let reach = factor.checked_mul(*sizes.get(axis)? as i64 - 1)?;
            Some((least.checked_add(reach.min(0))?, greatest.checked_add(reach.max(0))?))
        })
    }

    /// The quotient, rounded down, and the remainder, if those are linear too.
    pub fn divided(&self, divisor: i64, sizes: &[usize]) -> Option<(Self, Self)> {
        (divisor > 0).then_some(())?;
        // Without a range it may wrap, and then its parts cannot be divided one by one.
        self.range(sizes)?;
        let (mut whole, rest): (SmallVec<[(Variable, i64); 2]>, _) =
            self.terms.iter().copied().partition(|term| term.1 % divisor == 0);
        whole.iter_mut().for_each(|term| term.1 /= divisor);
        let rest = Self { constant: self.constant, terms: rest };
        let (least, greatest) = rest.range(sizes)?;
        let constant = Some(least.div_euclid(divisor)).filter(|&own| own == greatest.div_euclid(divisor))?;
        Some((Self { constant, terms: whole }, rest.plus(&Self::constant(constant), -divisor)?))
    }
}
