//! A graph being drawn, and its random choices.

use std::cell::{Cell, Ref, RefCell};

pub use unlower_fuzz_core::F16;
use unlower_fuzz_core::{Array, Draw, Dtype, Rng};
use unlower_fuzz_graph::{Graph, Node, Origin, ValueId, onnx};

use crate::Term;

pub const F32: Dtype = Dtype::F32;
pub const F64: Dtype = Dtype::F64;
pub const I8: Dtype = Dtype::signed(8);
pub const U8: Dtype = Dtype::unsigned(8);
pub const I32: Dtype = Dtype::I32;
pub const I64: Dtype = Dtype::I64;
pub const BOOL: Dtype = Dtype::Bool;

/// Larger results cost time and show nothing more.
const MOST_ELEMENTS: usize = 2048;

/// A node that cannot be added spoils the sketch, and stands for its first operand. So families handle no errors.
pub struct Sketch {
    graph: RefCell<Graph>,
    rng: RefCell<Rng>,
    conditions: Cell<usize>,
    bent: Option<usize>,
    is_spoilt: Cell<bool>,
}

impl Sketch {
    /// `bent` is the number of the condition to bend.
    pub fn new(version: i64, seed: u64, bent: Option<usize>) -> Self {
        let (graph, rng) = (Graph::new(&onnx::ONNX, version).into(), Rng::with_seed(seed).into());
        Self { graph, rng, conditions: 0.into(), bent, is_spoilt: false.into() }
    }

    pub fn finish(self) -> Option<Graph> {
        let graph = self.graph.into_inner().tidied();
        let is_fit = |&output: &ValueId| {
            graph.values[output].origin == Origin::Result && graph.array(output).numbers().all(f64::is_finite)
        };
        (!self.is_spoilt.get() && graph.outputs.iter().all(is_fit)).then_some(graph)
    }

    pub fn graph(&self) -> Ref<'_, Graph> {
        self.graph.borrow()
    }

    pub fn version(&self) -> i64 {
        self.graph().version
    }

    /// Adds a node that is written as the newest operator set has it.
    pub fn push(&self, node: Node) -> Option<Vec<ValueId>> {
        let mut graph = self.graph.borrow_mut();
        // An old Softmax means something else, so it has no newest form, but it is as good a test.
        let results = match self.is_spoilt.get() {
            true => None,
            false => onnx::push_newest(&mut graph, node.clone()).or_else(|_| graph.push(node)).ok(),
        };
        let results = results.filter(|all| all.iter().all(|&result| graph.array(result).count() <= MOST_ELEMENTS));
        self.is_spoilt.set(results.is_none());
        results
    }

    pub fn output(&self, value: ValueId) {
        let outputs = &mut self.graph.borrow_mut().outputs;
        if !outputs.contains(&value) {
            outputs.push(value);
        }
    }

    /// See [`Graph::allowance`].
    pub fn allow(&self, share: f64) {
        let allowance = &mut self.graph.borrow_mut().allowance;
        *allowance = allowance.max(share);
    }

    /// How often [`Self::bends`] has been asked.
    pub fn conditions(&self) -> usize {
        self.conditions.get()
    }

    /// Whether the caller should break the condition that it is about to meet.
    pub fn bends(&self) -> bool {
        self.bent == Some(self.conditions.replace(self.conditions() + 1))
    }

    /// What a rewrite expects, or in a near miss one of `others`.
    pub fn or<T: Clone, const N: usize>(&self, expected: T, others: [T; N]) -> T {
        if self.bends() { self.pick(others) } else { expected }
    }

    /// [`Self::or`], among words.
    pub fn or_word(&self, expected: &'static str, others: &'static str) -> &'static str {
        if self.bends() { self.word(others) } else { expected }
    }

    /// A number that a rewrite expects, or in a near miss one that is plainly another.
    pub fn near(&self, expected: f64) -> f64 {
        self.or(expected, [expected * 2.0 + 1.0, expected - 1.0, expected * 0.75])
    }

    /// Makes the same random choices both times.
    pub fn twice<T>(&self, make: impl Fn() -> T) -> [T; 2] {
        let seed = self.rng.borrow().get_seed();
        [(); 2].map(|()| {
            self.rng.borrow_mut().seed(seed);
            make()
        })
    }

    /// Both ends are included.
    pub fn int(&self, least: i64, most: i64) -> i64 {
        self.rng.borrow_mut().i64(least..=most.max(least))
    }

    pub fn real(&self, least: f64, most: f64) -> f64 {
        least + (most - least) * self.rng.borrow_mut().f64()
    }

    pub fn chance(&self, probability: f64) -> bool {
        self.real(0.0, 1.0) < probability
    }

    pub fn coin(&self) -> bool {
        self.chance(0.5)
    }

    pub fn pick<T: Clone, const N: usize>(&self, items: [T; N]) -> T {
        self.rng.borrow_mut().pick(&items)
    }

    /// One of the words in `text`.
    pub fn word(&self, text: &'static str) -> &'static str {
        self.rng.borrow_mut().choice(text.split_whitespace().collect::<Vec<_>>()).unwrap_or(text)
    }

    /// An attribute or operand, mostly left out if it has its default.
    pub fn unless<T: PartialEq>(&self, value: T, default: T) -> Option<T> {
        (value != default || self.chance(0.3)).then_some(value)
    }

    pub fn shuffled<T>(&self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        self.rng.borrow_mut().shuffle(&mut items);
        items
    }

    /// With a rank in this range. Often all extents are equal, since a mistaken axis then passes checks of shape.
    pub fn shape(&self, least_rank: i64, most_rank: i64) -> Vec<i64> {
        let rank = self.int(least_rank, most_rank);
        let most = if rank > 3 { 4 } else { 6 };
        let common = self.chance(0.2).then(|| self.int(2, most - 1));
        (0..rank).map(|_| common.unwrap_or_else(|| if self.chance(0.15) { 1 } else { self.int(2, most) })).collect()
    }

    pub fn float(&self) -> Dtype {
        self.pick([F32, F32, F32, F32, F32, F64, F16])
    }

    /// For ops that runtimes seldom have in double precision.
    pub fn single(&self) -> Dtype {
        if self.chance(0.9) { F32 } else { F16 }
    }

    pub fn integer(&self) -> Dtype {
        self.pick([I32, I32, I32, I64, I64, I64, I8, U8, Dtype::unsigned(32)])
    }

    pub fn number(&self) -> Dtype {
        if self.chance(0.7) { self.float() } else { self.integer() }
    }

    pub fn leaf(&self, origin: Origin, array: Array) -> Term<'_> {
        Term { s: self, id: self.graph.borrow_mut().value(origin, array) }
    }

    /// A leaf with an element from `number` at each index.
    pub fn tabulated(&self, origin: Origin, dtype: Dtype, shape: &[i64], number: impl Fn(usize) -> f64) -> Term<'_> {
        let shape: Vec<usize> = shape.iter().map(|&extent| extent.max(0) as usize).collect();
        self.leaf(origin, Array::from_numbers(dtype, &shape, number))
    }

    /// A leaf with random elements in this range, or in the part of it that the type has.
    pub fn between(&self, origin: Origin, dtype: Dtype, shape: &[i64], least: f64, most: f64) -> Term<'_> {
        self.tabulated(origin, dtype, shape, |_| match dtype {
            Dtype::Float(_) => self.real(least, most),
            BOOL => self.int(0, 1) as f64,
            _ => self.int((least.ceil() as i64).max(dtype.integer_range().0 as i64), most as i64) as f64,
        })
    }

    pub fn input(&self, dtype: Dtype, shape: &[i64]) -> Term<'_> {
        let most = if dtype.is_float() { 3.0 } else { 9.0 };
        self.between(Origin::Input, dtype, shape, -most, most)
    }

    /// A float input of rank 1 to 4.
    pub fn floats(&self) -> Term<'_> {
        self.input(self.float(), &self.shape(1, 4))
    }

    /// A float or integer input with a rank in this range.
    pub fn numbers(&self, least_rank: i64, most_rank: i64) -> Term<'_> {
        self.input(self.number(), &self.shape(least_rank, most_rank))
    }

    pub fn list(&self, integers: &[i64]) -> Term<'_> {
        self.leaf(Origin::Constant, Array::list(integers))
    }

    pub fn scalar(&self, dtype: Dtype, number: f64) -> Term<'_> {
        self.leaf(Origin::Constant, Array::scalar(dtype, number))
    }
}
