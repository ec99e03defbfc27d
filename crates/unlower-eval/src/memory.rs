//! Memory that ops write to. Each write makes a new value of the whole allocation, so the graph stays in SSA form.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use smallvec::SmallVec;
use unlower_tensor::{Class, Dtype, Error, Padding, Result, Shape, Ty, Value, ensure, row_major_strides};

use crate::walk::Site;

pub(crate) type Strides = SmallVec<[i64; 4]>;

struct Allocation<'t> {
    /// Its elements in row-major order, in whatever shape they were last written.
    contents: RefCell<Value<'t>>,
    /// Whether no other turn of a loop can write to it.
    is_private: bool,
}

/// A strided view of an allocation.
#[derive(Clone)]
pub(crate) struct Buffer<'t> {
    allocation: Rc<Allocation<'t>>,
    pub shape: Shape,
    pub strides: Strides,
    /// While recording it may not be known.
    pub offset: Option<i64>,
}

impl<'t> Buffer<'t> {
    fn whole(contents: Value<'t>, is_private: bool) -> Rc<Self> {
        let (shape, strides) = (contents.shape().into(), row_major_strides(contents.shape()));
        let allocation = Rc::new(Allocation { contents: contents.into(), is_private });
        Rc::new(Self { allocation, shape, strides, offset: Some(0) })
    }

    pub fn holding(contents: Value<'t>) -> Rc<Self> {
        Self::whole(contents, false)
    }

    /// A constant, or a tensor that one op treats as memory.
    pub fn private(contents: Value<'t>) -> Rc<Self> {
        Self::whole(contents, true)
    }

    /// Another view of its allocation.
    pub fn view(&self, shape: Shape, strides: Strides, offset: Option<i64>) -> Result<Self> {
        ensure(shape.len() == strides.len(), "a view's sizes and strides differ in number")?;
        Ty::new(self.dtype(), &shape)?;
        Ok(Self { allocation: Rc::clone(&self.allocation), shape, strides, offset })
    }

    pub fn dtype(&self) -> Dtype {
        self.allocation.contents.borrow().dtype()
    }

    pub fn shares_allocation_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.allocation, &other.allocation)
    }

    /// All of its allocation.
    pub fn contents(&self) -> Value<'t> {
        self.allocation.contents.borrow().clone()
    }

    /// Puts back what [`Self::contents`] gave.
    pub fn restore(&self, contents: Value<'t>) {
        self.allocation.contents.replace(contents);
    }

    pub fn read(&self) -> Result<Value<'t>> {
        let contents = self.contents();
        match self.offset {
            Some(offset) => contents.view(&self.shape, offset, &self.strides),
            None => contents.tracer().opaque(Class::DataMovement, &[&contents], Ty::new(self.dtype(), &self.shape)?),
        }
    }

    /// While recording: something that has no mapping may have written to it.
    pub fn clobber(&self, cause: &[&Value<'t>]) -> Result<()> {
        self.blur(Class::Unknown, cause)
    }

    fn blur(&self, class: Class, cause: &[&Value<'t>]) -> Result<()> {
        let old = self.contents();
        self.restore(old.tracer().opaque(class, cause, Rc::clone(old.ty()))?);
        Ok(())
    }

    pub fn write(&self, value: &Value<'t>) -> Result<()> {
        ensure(value.shape() == &self.shape[..] && value.dtype() == self.dtype(), "a value does not fit its place")?;
        let Some(offset) = self.offset else { return self.blur(Class::DataMovement, &[&self.contents(), value]) };
        if value.count() == 0 {
            return Ok(());
        }
        let (steps, count) = (self.strides.iter().copied().zip(self.shape.iter().copied()), self.contents().count());
        let reaches = steps.clone().map(|(stride, size)| i128::from(stride) * (size as i128 - 1));
        let (first, last) = reaches.fold((offset.into(), offset.into()), |(first, last): (i128, i128), reach| {
            (first + reach.min(0), last + reach.max(0))
        });
        ensure(first >= 0 && last < count as i128, "it writes out of range")?;
        if !is_injective(steps) {
            return Err(Error::unsupported("writing to a view that overlaps itself"));
        }
        let mut order: Shape = (0..self.shape.len()).filter(|&axis| self.shape[axis] > 1).collect();
        let is_in_order = order.is_sorted_by_key(|&axis| Reverse(self.strides[axis]));
        order.sort_by_key(|&axis| Reverse(self.strides[axis]));
        match self.as_block(&order, offset as usize, count) {
            Some(block) => {
                let value = if is_in_order { value.clone() } else { value.move_axes(&order, &[])? };
                if value.count() == count {
                    self.restore(value);
                    return Ok(());
                }
                self.write_block(&block, value.reshape(&block.sizes)?)
            }
            None => self.scatter(offset, value),
        }
    }

    /// `order` has its axes of more than one element, with the longest stride first.
    fn as_block(&self, order: &[usize], offset: usize, count: usize) -> Option<Block> {
        let mut axes: SmallVec<[(i64, usize); 4]> =
            order.iter().map(|&axis| (self.strides[axis], self.shape[axis])).collect();
        if axes.last().is_none_or(|&(stride, _)| stride != 1) {
            axes.push((1, 1));
        }
        let (mut block, mut outer) = (Block::default(), count);
        for (stride, size) in axes {
            let stride = usize::try_from(stride).ok().filter(|&stride| outer.is_multiple_of(stride))?;
            let (whole, start) = (outer / stride, offset % outer / stride);
            (start + size <= whole).then_some(())?;
            block.whole.push(whole);
            block.starts.push(start);
            block.sizes.push(size);
            outer = stride;
        }
        Some(block)
    }

    fn write_block(&self, block: &Block, value: Value<'t>) -> Result<()> {
        let (tracer, old) = (value.tracer(), self.contents().reshape(&block.whole)?);
        if let Some(word) = old.uniform_word() {
            let padding = |axis: usize| {
                let (low, high) = (block.starts[axis], block.whole[axis] - block.starts[axis] - block.sizes[axis]);
                Padding { low: low as i64, high: high as i64, interior: 0 }
            };
            let paddings: Vec<Padding> = (0..block.whole.len()).map(padding).collect();
            self.restore(value.pad(&tracer.fill_word(Ty::new(value.dtype(), &[])?, word)?, &paddings)?);
            return Ok(());
        }
        let starts = block.starts.iter().map(|&start| tracer.integer(Dtype::I64, start as i64));
        let starts: Vec<Value<'t>> = starts.collect::<Result<_>>()?;
        if !tracer.is_recording() {
            // With no other owner, the elements are changed in place.
            self.restore(value.clone());
        }
        self.restore(old.dynamic_update(&value, &starts)?);
        Ok(())
    }

    fn scatter(&self, offset: i64, value: &Value<'t>) -> Result<()> {
        let old = self.contents();
        let places = old.tracer().iota(Dtype::I64, &[old.count()], 0)?.view(&self.shape, offset, &self.strides)?;
        self.restore(old.reshape(&[old.count()])?.scatter(&[places], value, None)?);
        Ok(())
    }
}

/// A view as a plain slice of its allocation, when that is given the shape `whole`.
#[derive(Default)]
struct Block {
    whole: Shape,
    starts: Shape,
    sizes: Shape,
}

/// Whether axes with these strides and sizes plainly reach no element twice.
pub(crate) fn is_injective(axes: impl Iterator<Item = (i64, usize)>) -> bool {
    let mut axes: SmallVec<[(u64, usize); 8]> =
        axes.filter(|&(_, size)| size > 1).map(|(stride, size)| (stride.unsigned_abs(), size)).collect();
    axes.sort_unstable();
    let extend = |reach: u64, &(stride, size): &(u64, usize)| {
        stride.checked_mul(size as u64 - 1)?.checked_add(reach).filter(|_| stride > reach)
    };
    axes.iter().try_fold(0, extend).is_some()
}

/// A body that is recorded once stands for every turn, or for none, so what memory holds there is not known.
impl<'t> Site<'t> {
    fn is_unsettled(&self, buffer: &Buffer<'t>) -> bool {
        self.open_loops > 0 && !buffer.allocation.is_private
    }

    /// The same view of what its allocation holds now, which later writes do not change.
    pub fn snapshot(&self, buffer: &Buffer<'t>) -> Result<Buffer<'t>> {
        let mut contents = buffer.contents();
        if self.is_unsettled(buffer) {
            contents = self.tracer.opaque(Class::Control, &[&contents], Rc::clone(contents.ty()))?;
        }
        let allocation = Rc::new(Allocation { contents: contents.into(), is_private: true });
        Ok(Buffer { allocation, ..buffer.clone() })
    }

    pub fn load(&self, buffer: &Buffer<'t>) -> Result<Value<'t>> {
        self.snapshot(buffer)?.read()
    }

    pub fn store(&self, buffer: &Buffer<'t>, value: &Value<'t>) -> Result<()> {
        match self.is_unsettled(buffer) {
            true => buffer.blur(Class::Control, &[&buffer.contents(), value]),
            false => buffer.write(value),
        }
    }
}
