//! Attributes as tensors.

use std::rc::Rc;

use unlower_ir::{AttrId, Attribute, Blob, Dense, DenseLayout};
use unlower_tensor::{Dtype, Error, Result, Tensor, Ty, Value};

use crate::attribute::Attr;
use crate::walk::Site;

impl<'t> Site<'t> {
    /// A constant of any form: a number, or a dense or resource tensor.
    pub fn constant(&mut self, attr: Attr<'t>) -> Result<Value<'t>> {
        let (id, attribute) = attr.id.zip(attr.plain()).ok_or_else(|| attr.is_not("a constant"))?;
        // A large tensor that several ops share is one weight. Small ones, and those left out, are equal by chance.
        if let Some(known) = self.constants.get(&(id, None)).or_else(|| self.constants.get(&(id, Some(self.op)))) {
            return Ok(known.clone());
        }
        let value = self.new_constant(attribute).unwrap_or_else(|| Err(attr.is_not("a tensor of numbers")))?;
        let is_shared = match attribute {
            Attribute::Dense(dense) => !dense.data.is_small() || dense.layout == DenseLayout::Splat,
            Attribute::Resource { name, .. } => self.resource(*name).is_some(),
            other => matches!(other, Attribute::Integer { .. } | Attribute::Float { .. }),
        };
        if self.tracer.is_recording() {
            self.constants.insert((id, (!is_shared).then_some(self.op)), value.clone());
        }
        Ok(value)
    }

    fn new_constant(&mut self, attribute: &'t Attribute) -> Option<Result<Value<'t>>> {
        let (context, tracer) = (&self.module.context, self.tracer);
        let declared = attribute.ty()?;
        let ty = self.concrete(declared)?;
        let is_too_wide = matches!(ty.dtype, Dtype::Other { .. }) && !tracer.is_recording();
        Some(match attribute {
            Attribute::Integer { .. } | Attribute::Float { .. } if is_too_wide => {
                Err(Error::unsupported("a constant of this element type"))
            }
            &Attribute::Integer { value, .. } => {
                Tensor::from_bits(ty, [value as u64]).and_then(|tensor| tracer.tensor(tensor))
            }
            &Attribute::Float { bits, .. } => {
                Tensor::from_bits(ty, [bits as u64]).and_then(|tensor| tracer.tensor(tensor))
            }
            Attribute::Dense(dense) => tracer.stored(ty, Some(dense)),
            Attribute::Resource { name, .. } => {
                let (scalar, is_complex) = context.element_kind(context.plain_type(declared))?;
                // A resource is a weight even if its numbers are all equal, as they are before training.
                let dense = |data: &Blob| {
                    let dense = Dense::new(declared, scalar, is_complex, ty.count() as u64, data.clone())?;
                    let is_listed = dense.count > 1 && Some(data.len()) == dense.data.len().checked_mul(ty.count());
                    Some(if is_listed {
                        Dense { layout: DenseLayout::Elements, data: data.clone(), ..dense }
                    } else {
                        dense
                    })
                };
                match self.resource(*name) {
                    Some(data) => tracer.stored(Rc::clone(&ty), Some(&dense(data)?)),
                    None => tracer.stored(ty, None),
                }
            }
            Attribute::Sparse { .. } if tracer.is_recording() => tracer.stored(ty, None),
            &Attribute::Sparse { indices, values, .. } => self.sparse(&ty, indices, values),
            _ => return None,
        })
    }

    fn sparse(&mut self, ty: &Ty, indices: AttrId, values: AttrId) -> Result<Value<'t>> {
        let [indices, values] = [indices, values].map(|id| self.constant(Attr { id: Some(id), ..self.attr("value") }));
        let (values, zeros) = (values?, self.tracer.fill(ty.dtype, &ty.shape, 0.0)?);
        let indices = indices?.reshape(&[values.count(), ty.shape.len()])?;
        let columns: Vec<_> = (0..ty.shape.len()).map(|axis| indices.at(1, axis as i64)).collect::<Result<_>>()?;
        zeros.scatter(&columns, &values, None)
    }
}
