//! Computes terms for all turns at once.

use unlower_ir::{AffineOp, OpId};
use unlower_tensor::{Dtype, Error, Result, Shape, Value, row_major_strides};

use super::super::arith::ceil_div;
use super::super::operands::malformed;
use super::linear::{AxisSet, Linear, Variable, each, has};
use super::{Nest, Term, TermId};
use crate::item::Item;
use crate::memory::Strides;
use crate::walk::Site;

/// A view of `value`, whose axes are the nest's axes `from`, with the axes `to`. It repeats along those that it lacks.
fn rearrange<'t>(value: &Value<'t>, from: &[usize], to: &[usize], shape: &[usize]) -> Result<Value<'t>> {
    let own = from.iter().zip(value.shape()).zip(row_major_strides(value.shape())).filter(|((_, size), _)| **size != 1);
    let mut strides = Strides::from_elem(0, to.len());
    for ((axis, size), stride) in own {
        let place = to.iter().zip(shape).zip(&mut strides).find(|(wanted, _)| *wanted == (axis, size));
        *place.ok_or(Error::invalid("a value is used outside its loop"))?.1 = stride;
    }
    value.view(shape, 0, &strides)
}

impl<'t> Nest<'t> {
    /// A scalar, or a tensor with every axis of the nest, of size 1 where it does not vary. [`Error::NotKnown`] if it
    /// depends on earlier turns.
    pub fn value(&mut self, site: &mut Site<'t>, wanted: TermId) -> Result<Value<'t>> {
        let mut pending = vec![wanted];
        while let Some(&id) = pending.last() {
            if self[id].value.is_none() {
                let operands = match &self[id].term {
                    Term::Carried { over, .. } if self.repeating(*over) != 0 => return Err(Error::NotKnown),
                    Term::Load(..) if self.viewed(id).is_some() => &[],
                    Term::Load(_, indices) => &self.computed(indices)[..],
                    term => term.operands(),
                };
                let waiting = pending.len();
                pending.extend(operands.iter().filter(|&&operand| self[operand].value.is_none()));
                if pending.len() > waiting {
                    continue;
                }
                self[id].value = Some(self.compute(site, id)?);
            }
            pending.pop();
        }
        self.known(wanted)
    }

    fn computed(&self, indices: &[TermId]) -> Vec<TermId> {
        indices.iter().copied().filter(|&index| !matches!(self[index].term, Term::Index(..))).collect()
    }

    fn known(&self, id: TermId) -> Result<Value<'t>> {
        self[id].value.clone().ok_or_else(malformed)
    }

    fn compute(&mut self, site: &mut Site<'t>, id: TermId) -> Result<Value<'t>> {
        let axes = self[id].axes;
        match self[id].term.clone() {
            Term::Fixed(value) => Ok(value),
            Term::Index(linear, dtype) => self.counted(&linear)?.convert(dtype),
            Term::Binary(op, [a, b]) => self.known(a)?.binary(op, self.known(b)?),
            Term::Select([condition, a, b]) => self.known(condition)?.select(&self.known(a)?, self.known(b)?),
            Term::Affine(op, [a, b]) => {
                let (a, b) = (self.known(a)?, self.known(b)?);
                match op {
                    AffineOp::Add => a.add(b),
                    AffineOp::Mul => a.mul(b),
                    AffineOp::Mod => a.modulo(&b),
                    AffineOp::FloorDiv => a.floor_div(&b),
                    AffineOp::CeilDiv => ceil_div(&a, &b),
                }
            }
            Term::Op { op, result, operands } => self.run_op(site, op, result, &operands),
            Term::Carried { start, .. } => self.known(start),
            Term::Load(number, _) => match self.viewed(id) {
                Some(access) => {
                    let all = self.all_unless_scalar(axes);
                    access.view(self.spread_shape(axes), access.strides(&all))?.read()
                }
                None => self.gather(site, number),
            },
            Term::Folded(fold) => {
                let axes: Shape = each(axes).collect();
                let result = self.fold(site, fold, &axes)?;
                self.spread(&result, &axes)
            }
        }
    }

    fn run_op(&self, site: &mut Site<'t>, op: OpId, result: usize, operands: &[TermId]) -> Result<Value<'t>> {
        let module = site.module;
        for (&id, &operand) in module.operands(op).iter().zip(operands) {
            site.bind(id, self.known(operand)?.into());
        }
        site.within_op(|site| site.run_op(op))?;
        let value = site.lookup(module.results(op).nth(result).ok_or_else(malformed)?)?.value();
        // The walk would otherwise hold these tensors to its end.
        let inner = module.operands(op).iter().copied().filter(|id| self.terms.contains_key(id));
        inner.chain(module.results(op)).for_each(|id| site.bind(id, Item::Nothing));
        value
    }

    fn counted(&self, linear: &Linear) -> Result<Value<'t>> {
        let (tracer, mut sum) = (self.tracer, None::<Value<'t>>);
        for &(variable, factor) in &linear.terms {
            let value = match variable {
                Variable::Axis(axis) => tracer.iota(Dtype::I64, &self.spread_shape(1 << axis), axis)?,
                Variable::Unknown(node) => tracer.recorded(node).ok_or(Error::NotKnown)?.convert(Dtype::I64)?,
            };
            let term = if factor == 1 { value } else { value.mul(tracer.integer(Dtype::I64, factor)?)? };
            sum = Some(if let Some(sum) = sum { sum.add(term)? } else { term });
        }
        match sum {
            Some(sum) if linear.constant == 0 => Ok(sum),
            Some(sum) => sum.add(tracer.integer(Dtype::I64, linear.constant)?),
            None => tracer.integer(Dtype::I64, linear.constant),
        }
    }

    fn all_unless_scalar(&self, axes: AxisSet) -> Shape {
        (0..if axes == 0 { 0 } else { self.sizes.len() }).collect()
    }

    fn spread_shape(&self, axes: AxisSet) -> Shape {
        self.all_unless_scalar(axes).iter().map(|&axis| if has(axes, axis) { self.size(axis) } else { 1 }).collect()
    }

    /// A tensor with these axes, in the form that a term's value has.
    pub(super) fn spread(&self, value: &Value<'t>, axes: &[usize]) -> Result<Value<'t>> {
        let set = axes.iter().fold(0, |set, axis| set | 1 << axis);
        rearrange(value, axes, &self.all_unless_scalar(set), &self.spread_shape(set))
    }

    pub(super) fn rearranged(&self, value: &Value<'t>, from: &[usize], to: &[usize]) -> Result<Value<'t>> {
        rearrange(value, from, to, &self.shape(to))
    }

    /// A term's value with just these axes, in this order.
    pub(super) fn arranged(&mut self, site: &mut Site<'t>, id: TermId, axes: &[usize]) -> Result<Value<'t>> {
        if let Some(access) = self.viewed(id).filter(|_| each(self[id].axes).all(|axis| axes.contains(&axis))) {
            return access.view(self.shape(axes), access.strides(axes))?.read();
        }
        let value = self.value(site, id)?;
        self.rearranged(&value, &(0..value.rank()).collect::<Shape>(), axes)
    }
}
