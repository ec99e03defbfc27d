//! A tensor that is being recorded or evaluated. Its methods check their arguments, and never panic.

mod arithmetic;
mod contraction;
mod movement;
mod reduction;

use std::rc::Rc;

pub use self::arithmetic::{Operand, broadcast_shapes};
use crate::{Dtype, Error, NodeId, Primitive, Result, Tensor, Tracer, Ty, ensure};

/// Longer lists of numbers are not sizes or axes.
const LONGEST_LIST: usize = 1 << 20;

/// A tensor of a concrete shape. Cloning one is cheap.
#[derive(Clone)]
pub struct Value<'t> {
    pub(crate) tracer: &'t Tracer,
    pub(crate) content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Recorded(NodeId, Rc<Ty>),
    Known(Tensor),
}

impl<'t> Value<'t> {
    /// What made it.
    pub fn tracer(&self) -> &'t Tracer {
        self.tracer
    }

    /// Its element type and shape.
    #[inline]
    pub fn ty(&self) -> &Rc<Ty> {
        match &self.content {
            Content::Recorded(_, ty) | Content::Known(Tensor { ty, .. }) => ty,
        }
    }

    /// Its element type.
    pub fn dtype(&self) -> Dtype {
        self.ty().dtype
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.ty().shape
    }

    /// How many dimensions it has.
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    /// How many elements it has.
    pub fn count(&self) -> usize {
        self.ty().count()
    }

    /// The size of one dimension.
    pub fn size(&self, axis: usize) -> Result<usize> {
        self.shape().get(axis).copied().ok_or(Error::invalid("an axis is out of range"))
    }

    /// Its shape, if it has `N` dimensions.
    pub fn sizes<const N: usize>(&self) -> Result<[usize; N]> {
        self.shape().try_into().map_err(|_| Error::invalid(format!("expected {N} dimensions, found {}", self.ty())))
    }

    /// An axis that counts from the end if it is negative.
    pub fn axis(&self, axis: i64) -> Result<usize> {
        let axis = if axis < 0 { axis + self.rank() as i64 } else { axis } as usize;
        self.size(axis).map(|_| axis)
    }

    /// Its node, while recording.
    #[inline]
    pub fn node(&self) -> Option<NodeId> {
        if let Content::Recorded(id, _) = self.content { Some(id) } else { None }
    }

    /// Its elements, while evaluating.
    #[inline]
    pub fn tensor(&self) -> Option<&Tensor> {
        if let Content::Known(tensor) = &self.content { Some(tensor) } else { None }
    }

    /// Its elements. While recording it must be a small constant.
    pub fn known(&self) -> Result<Tensor> {
        match &self.content {
            Content::Known(tensor) => Ok(tensor.clone()),
            Content::Recorded(id, _) => {
                let folded = self.tracer.graph().and_then(|graph| graph.fold(*id)).ok_or(Error::NotKnown)?;
                self.tracer.spend(1 + self.count() as u64 / 64).map(|()| folded)
            }
        }
    }

    /// Its elements, for sizes, axes and decisions. They must be [known](Self::known) and certain.
    pub fn integers(&self) -> Result<Vec<i64>> {
        ensure(self.count() <= LONGEST_LIST, "a list of integers is too long")?;
        let tensor = self.known()?;
        let integer = |index: usize| {
            ensure(tensor.bound(index) < 0.5, "a size or a decision is undefined, or depends on rounding")?;
            Ok(tensor.integer(index).unwrap_or(tensor.number(index) as i128).clamp(i64::MIN.into(), i64::MAX.into())
                as i64)
        };
        (0..self.count()).map(integer).collect()
    }

    /// Its one element, likewise.
    pub fn integer(&self) -> Result<i64> {
        ensure(self.count() == 1, "expected one element")?;
        Ok(self.integers()?[0])
    }

    /// Its one element, which must be [known](Self::known).
    pub fn number(&self) -> Result<f64> {
        ensure(self.count() == 1, "expected one element")?;
        Ok(self.known()?.number(0))
    }

    /// The word that all its elements are, if that is plain without any work. See [`Tensor`] for what a word is.
    pub fn uniform_word(&self) -> Option<u64> {
        match &self.content {
            Content::Known(tensor) => (tensor.words.len() == 1 && tensor.bounds.is_none()).then(|| tensor.words[0]),
            Content::Recorded(id, _) => {
                let Primitive::Fill(word) = self.tracer.graph.as_ref()?.borrow()[*id].primitive else { return None };
                // What follows depends on this number, so it makes no recipe.
                self.tracer.watched.borrow_mut().take_if(|_| !self.tracer.may_see_words.get());
                Some(word)
            }
        }
    }

    /// `primitive` of this value alone.
    fn derive(&self, primitive: Primitive, shape: &[usize]) -> Result<Self> {
        let ty = if shape == self.shape() { Rc::clone(self.ty()) } else { Ty::new(self.dtype(), shape)? };
        self.tracer.apply(primitive, &[self], ty)
    }
}
