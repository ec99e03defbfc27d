//! Records primitives, or evaluates them.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use smallvec::SmallVec;
use unlower_ir::{Dense, DenseLayout};

use crate::graph::Constant;
use crate::value::Content;
use crate::{Class, Dtype, Error, Graph, NodeId, Primitive, Result, Tensor, Ty, Value, ensure, kernels};

/// With its bounds, a tensor of this many elements takes 4 GB.
const MOST_EVALUATED_ELEMENTS: usize = 1 << 28;
/// What a primitive costs besides its elements, in steps.
const STEPS_PER_PRIMITIVE: u64 = 100;

/// Makes [`Value`]s, and does what their methods ask.
pub struct Tracer {
    /// `None` when it evaluates.
    pub(crate) graph: Option<RefCell<Graph>>,
    steps_left: Cell<u64>,
    pub(crate) origin: Cell<u32>,
    pub(crate) flops: Cell<u64>,
    /// While a recipe is learnt, and can still be: the nodes that were asked for.
    pub(crate) watched: RefCell<Option<Vec<NodeId>>>,
    pub(crate) may_see_words: Cell<bool>,
}

impl Tracer {
    /// One that builds a graph. Each primitive that is asked for is a step.
    pub fn recording(steps: u64) -> Self {
        Self { graph: Some(RefCell::default()), ..Self::evaluating(steps) }
    }

    /// One that computes. A step is about one operation on one element.
    pub fn evaluating(steps: u64) -> Self {
        Self {
            graph: None,
            steps_left: steps.into(),
            origin: 0.into(),
            flops: 0.into(),
            watched: None.into(),
            may_see_words: false.into(),
        }
    }

    /// Makes room for about that many nodes.
    pub fn reserve(&self, nodes: usize) {
        self.graph.iter().for_each(|graph| graph.borrow_mut().reserve(nodes));
    }

    /// Whether it builds a graph.
    pub fn is_recording(&self) -> bool {
        self.graph.is_some()
    }

    /// What has been recorded so far. Nothing may be recorded while this is held.
    #[inline]
    pub fn graph(&self) -> Option<Ref<'_, Graph>> {
        self.watched.take();
        self.graph.as_ref().map(RefCell::borrow)
    }

    /// All that was recorded.
    pub fn into_graph(self) -> Graph {
        self.graph.unwrap_or_default().into_inner().finished()
    }

    /// Sets [`crate::Node::origin`] for the nodes that follow.
    pub fn set_origin(&self, origin: u32) {
        self.origin.set(origin);
    }

    /// The arithmetic that was recorded since the last call, also where the graph had it already.
    pub fn take_flops(&self) -> u64 {
        self.flops.take()
    }

    /// Counts the arithmetic of something opaque.
    pub fn add_flops(&self, flops: u64) {
        self.flops.set(self.flops.get().saturating_add(flops));
    }

    /// What is left of the budget.
    pub fn steps_left(&self) -> u64 {
        self.steps_left.get()
    }

    /// Takes from the budget. Every loop whose length an input decides must do this, or make a value each time round.
    #[inline]
    pub fn spend(&self, steps: u64) -> Result<()> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.unwrap_or(0));
        left.map(drop).ok_or(Error::OUT_OF_STEPS)
    }

    fn admit(&self, ty: &Ty, steps: u64) -> Result<()> {
        if ty.count() > MOST_EVALUATED_ELEMENTS {
            return Err(Error::Limit("the elements of an evaluated tensor (2^28)"));
        }
        self.spend(steps.saturating_add(STEPS_PER_PRIMITIVE))
    }

    /// The caller has checked that the operands fit.
    pub(crate) fn apply(&self, primitive: Primitive, operands: &[&Value<'_>], ty: Rc<Ty>) -> Result<Value<'_>> {
        let types: SmallVec<[&Ty; 4]> = operands.iter().map(|operand| &**operand.ty()).collect();
        let Some(graph) = &self.graph else {
            self.admit(&ty, kernels::steps(&primitive, &types, &ty))?;
            let tensors: SmallVec<[&Tensor; 4]> = operands.iter().filter_map(|operand| operand.tensor()).collect();
            ensure(tensors.len() == operands.len(), "a recorded value is evaluated")?;
            return Ok(Value { tracer: self, content: Content::Known(kernels::run(&primitive, &tensors, &ty)?) });
        };
        self.spend(1 + operands.len() as u64 / 4)?;
        self.add_flops(kernels::flops(&primitive, &types, &ty));
        let operands: SmallVec<[NodeId; 4]> = operands.iter().filter_map(|operand| operand.node()).collect();
        let mut graph = graph.borrow_mut();
        let ty = graph.intern(ty, &operands);
        let id = graph.add(&primitive, &operands, &ty, self.origin.get());
        self.watched.borrow_mut().iter_mut().for_each(|made| made.push(id));
        Ok(Value { tracer: self, content: Content::Recorded(id, ty) })
    }

    /// The value of a node that this tracer recorded.
    #[inline]
    pub fn recorded(&self, id: NodeId) -> Option<Value<'_>> {
        Some(Value { tracer: self, content: Content::Recorded(id, Rc::clone(&self.graph.as_ref()?.borrow()[id].ty)) })
    }

    /// Only while recording: a value about which nothing is known.
    pub fn input(&self, ty: Rc<Ty>) -> Result<Value<'_>> {
        self.apply(Primitive::Input, &[], ty)
    }

    /// Only while recording: the result of work that is not spelled out.
    pub fn opaque(&self, class: Class, operands: &[&Value<'_>], ty: Rc<Ty>) -> Result<Value<'_>> {
        self.apply(Primitive::Opaque(class), operands, ty)
    }

    /// Elements that may be anything, as in memory that was never written.
    pub fn undefined(&self, dtype: Dtype, shape: &[usize]) -> Result<Value<'_>> {
        self.apply(Primitive::Undefined, &[], Ty::new(dtype, shape)?)
    }

    /// The nearest value to `number`, everywhere.
    pub fn fill(&self, dtype: Dtype, shape: &[usize], number: f64) -> Result<Value<'_>> {
        self.fill_word(Ty::new(dtype, shape)?, dtype.word(number))
    }

    /// See [`Tensor`] for what a word is.
    pub fn fill_word(&self, ty: Rc<Ty>, word: u64) -> Result<Value<'_>> {
        self.apply(Primitive::Fill(word), &[], ty)
    }

    /// An exact scalar, which wraps if the type is too narrow.
    pub fn integer(&self, dtype: Dtype, integer: i64) -> Result<Value<'_>> {
        self.integers(dtype, &[], &[integer])
    }

    /// An exact tensor, likewise.
    pub fn integers(&self, dtype: Dtype, shape: &[usize], integers: &[i64]) -> Result<Value<'_>> {
        self.tensor(Tensor::from_integers(Ty::new(dtype, shape)?, integers.iter().copied())?)
    }

    /// Each element's index along `axis`.
    pub fn iota(&self, dtype: Dtype, shape: &[usize], axis: usize) -> Result<Value<'_>> {
        ensure(axis < shape.len(), "an axis is out of range")?;
        self.apply(Primitive::Iota(axis), &[], Ty::new(dtype, shape)?)
    }

    /// A tensor that is known.
    pub fn tensor(&self, tensor: Tensor) -> Result<Value<'_>> {
        match tensor.words.first() {
            _ if !self.is_recording() => Ok(Value { tracer: self, content: Content::Known(tensor) }),
            Some(&first) if tensor.bounds.is_none() && tensor.words.iter().all(|&word| word == first) => {
                self.fill_word(tensor.ty, first)
            }
            _ => self.constant(Rc::clone(&tensor.ty), Constant::Known(tensor)),
        }
    }

    /// A tensor of the input, which is not read while recording. `None` if the input leaves its data out.
    pub fn stored(&self, ty: Rc<Ty>, dense: Option<&Dense>) -> Result<Value<'_>> {
        ensure(dense.is_none_or(|dense| dense.count == ty.count() as u64), "a constant is not of its type")?;
        match dense {
            None if !self.is_recording() => Err(Error::invalid("the file does not have the constant's data")),
            Some(dense) if dense.layout == DenseLayout::Splat && !matches!(ty.dtype, Dtype::Other { .. }) => {
                let bits = dense.data.read(0, 8).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let word = crate::tensor::word_of_bits(ty.dtype, bits);
                self.fill_word(ty, word)
            }
            Some(dense) if !self.is_recording() => {
                self.admit(&ty, dense.count)?;
                self.tensor(Tensor::from_dense(ty, dense)?)
            }
            _ => self.constant(ty, Constant::Stored(dense.cloned())),
        }
    }

    fn constant(&self, ty: Rc<Ty>, constant: Constant) -> Result<Value<'_>> {
        let number = self.graph.as_ref().map_or(0, |graph| {
            graph.borrow_mut().constants.push(constant);
            graph.borrow().constants.len() - 1
        });
        self.apply(Primitive::Constant(number as u32), &[], ty)
    }
}
