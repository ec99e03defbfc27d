//! Matrix products and convolutions. Operands are read as they are, and summed in the result's type.

use std::rc::Rc;

use super::reduction::positions;
use crate::{Convolution, Dtype, Error, Primitive, Result, Shape, Ty, Value, broadcast_shapes, ensure};

impl<'t> Value<'t> {
    /// Sums over the `contracted` axes, which are paired between this and `other`, as are the `batch` axes. The result
    /// has the batch axes, then the other axes of this, then those of `other`.
    pub fn contract(
        &self,
        other: &Self,
        batch: [&[usize]; 2],
        contracted: [&[usize]; 2],
        dtype: Dtype,
    ) -> Result<Self> {
        let others: Shape = batch[1].iter().chain(contracted[1]).copied().collect();
        let (left, right) = (self.move_axes(batch[0], contracted[0])?, other.move_axes(&others, &[])?);
        let (kept, first_summed) = (batch[0].len(), left.rank() - contracted[0].len());
        if left.shape()[..kept] != right.shape()[..batch[1].len()]
            || left.shape()[first_summed..] != right.shape()[kept..others.len()]
        {
            return Err(Error::invalid(format!("{} and {} do not fit in a contraction", self.ty(), other.ty())));
        }
        let shape: Shape = left.shape()[..first_summed].iter().chain(&right.shape()[others.len()..]).copied().collect();
        let primitive = Primitive::Matmul { batch: kept as u8, contracted: contracted[0].len() as u8 };
        self.tracer.apply(primitive, &[&left.summable_in(dtype)?, &right.summable_in(dtype)?], Ty::new(dtype, &shape)?)
    }

    fn summable_in(self, dtype: Dtype) -> Result<Self> {
        if self.dtype().is_float() == dtype.is_float() { Ok(self) } else { self.convert(dtype) }
    }

    /// As NumPy's `matmul`.
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        ensure(self.rank() > 0 && other.rank() > 0, "a scalar is not a matrix")?;
        let (last, summed) = (self.rank() - 1, other.rank().saturating_sub(2));
        if other.rank() <= 2 || self.rank() == 1 {
            return self.contract(other, [&[], &[]], [&[last], &[summed]], self.dtype());
        }
        let batch = broadcast_shapes(&self.shape()[..last - 1], &other.shape()[..summed])?;
        let spread = |matrix: &Self| matrix.broadcast_to(&[&batch[..], &matrix.shape()[matrix.rank() - 2..]].concat());
        let axes: Shape = (0..batch.len()).collect();
        spread(self)?.contract(&spread(other)?, [&axes, &axes], [&[batch.len() + 1], &[batch.len()]], self.dtype())
    }

    /// See [`Primitive::Convolution`].
    pub fn convolve(&self, kernel: &Self, convolution: Convolution, dtype: Dtype) -> Result<Self> {
        let ([batch, channels, space @ ..], [filters, depth, taps @ ..]) = (self.shape(), kernel.shape()) else {
            return Err(Error::invalid("a convolution's operands lack their axes of channels"));
        };
        let groups = convolution.groups;
        let fits = groups > 0 && depth.checked_mul(groups) == Some(*channels) && filters % groups == 0;
        if !fits || !taps.iter().eq(convolution.windows.iter().map(|window| &window.size)) {
            return Err(Error::invalid(format!("{} and {} do not fit in a convolution", self.ty(), kernel.ty())));
        }
        let ty = Ty::new(dtype, &[&[*batch, *filters][..], &positions(&convolution.windows, space)?].concat())?;
        self.tracer.apply(
            Primitive::Convolution(Rc::new(convolution)),
            &[&self.clone().summable_in(dtype)?, &kernel.clone().summable_in(dtype)?],
            ty,
        )
    }
}
