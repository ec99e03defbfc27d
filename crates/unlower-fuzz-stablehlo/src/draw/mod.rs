//! Turning a sketch into nodes. Whatever it leaves open (shapes, attributes, further operands) is drawn at random.

mod contraction;
mod control;
mod elementwise;
mod indexing;
mod leaves;
mod movement;
mod reduction;
mod sketch;

use std::collections::BTreeMap;

use unlower_fuzz_core::{Draw, Dtype, Rng};
use unlower_fuzz_graph::{Graph, Node, ValueId};

pub use self::movement::{per_axis, reshape};
use self::sketch::{Sketch, statements};
use crate::dialect::infer::infer;
use crate::dialect::ops::{ANY, among, elementwise, siblings, without_defaults};
use crate::dialect::region::Region;
use crate::dialect::types::{Fields, Type, need};

/// No result that is drawn has more.
const MOST_ELEMENTS: usize = 1 << 14;
const MOVES: &str = "transpose|reshape|broadcast_in_dim|slice|reverse|pad|concatenate|dynamic_slice";
/// Those that are defined for all operands.
const SAFE_BINARY: &str = "add|subtract|multiply|maximum|minimum";

/// What the place of a value asks of it.
#[derive(Clone)]
struct Want {
    ty: Type,
    /// Otherwise `ty` is only for the first leaf, and the result may be of any type.
    is_firm: bool,
    /// For the elements of leaves.
    range: (f64, f64),
}

impl Want {
    fn firm(ty: Type) -> Self {
        Self { ty, is_firm: true, range: ANY }
    }

    fn loose(&self) -> Self {
        Self { is_firm: false, ..self.clone() }
    }

    fn with_shape(&self, shape: impl Into<Vec<usize>>) -> Self {
        Self { ty: self.ty.with_shape(shape), ..self.clone() }
    }

    fn with_dtype(&self, dtype: Dtype) -> Self {
        Self { ty: self.ty.with_dtype(dtype), ..self.clone() }
    }
}

/// A sketch's call, with its alternatives drawn.
struct Call<'s> {
    name: &'s str,
    hints: Vec<&'s str>,
    operands: &'s [Sketch],
    want: &'s Want,
}

impl Call<'_> {
    fn has(&self, hint: &str) -> bool {
        self.hints.contains(&hint)
    }

    fn hint_among(&self, names: &str) -> Option<&str> {
        self.hints.iter().copied().find(|hint| among(names, hint))
    }
}

pub struct Maker<'a> {
    graph: &'a mut Graph,
    rng: &'a mut Rng,
    names: BTreeMap<String, ValueId>,
    /// The type of the first leaf.
    base: Type,
    /// Values that may serve as operands which a sketch leaves open.
    pub pool: &'a [ValueId],
    /// The chance, at each op and leaf, of something slightly different from the sketch.
    pub slips: f64,
    /// Whether leaves have extreme elements, and axes may be empty.
    pub is_edgy: bool,
}

impl<'a> Maker<'a> {
    pub fn new(graph: &'a mut Graph, rng: &'a mut Rng, base: Type) -> Self {
        Self { graph, rng, names: BTreeMap::new(), base, pool: &[], slips: 0.0, is_edgy: false }
    }

    /// In which `x` is that value.
    pub fn on(graph: &'a mut Graph, rng: &'a mut Rng, x: ValueId) -> Self {
        let base = Type::of(graph.array(x));
        Self { names: BTreeMap::from([("x".into(), x)]), ..Self::new(graph, rng, base) }
    }

    /// Gives the first leaf a random shape of that rank.
    pub fn draw_shape(&mut self, rank: usize) {
        self.base.shape = self.shape(rank);
    }

    /// The outputs of `text`. If it fails, no node is added.
    pub fn draw(&mut self, text: &str) -> Option<Vec<ValueId>> {
        let (first, want) = (self.graph.nodes.len(), Want { ty: self.base.clone(), is_firm: false, range: ANY });
        let outputs = self.run(text, &want);
        if outputs.is_none() {
            self.graph.nodes.truncate(first);
        }
        outputs
    }

    fn run(&mut self, text: &str, want: &Want) -> Option<Vec<ValueId>> {
        let mut outputs = Vec::new();
        for statement in statements(text)? {
            let results = self.make(&statement.sketch, want)?;
            match statement.names.is_empty() {
                true => outputs.extend(results),
                false => self.names.extend(statement.names.into_iter().zip(results)),
            }
        }
        Some(outputs)
    }

    fn make(&mut self, sketch: &Sketch, want: &Want) -> Option<Vec<ValueId>> {
        let head = self.alternative(&sketch.head)?;
        let Some(operands) = &sketch.operands else {
            return Some(vec![self.leaf(head, want)?]);
        };
        let hints: Vec<&str> = sketch.hints.iter().filter_map(|hint| self.alternative(hint)).collect();
        let hints = hints.into_iter().filter(|_| !self.slips()).collect();
        let name = match head {
            "unary" => self.rng.choice(siblings(1, want.ty.dtype))?,
            "binary" if want.ty.dtype == Dtype::Bool => self.alternative("and|or|xor")?,
            "binary" => self.alternative(SAFE_BINARY)?,
            "move" => self.alternative(MOVES)?,
            _ if let Some(row) = elementwise(head).filter(|_| self.slips()) => {
                self.rng.choice(siblings(row.operands, want.ty.dtype)).unwrap_or(head)
            }
            _ => head,
        };
        let call = Call { name, hints, operands, want };
        let node = match name {
            "again" => self.again(&call),
            "undo" => self.undo(&call),
            _ if MOVES.split('|').any(|known| known == name) => self.movement(&call),
            "dynamic_update_slice" => self.update(&call),
            "gather" | "scatter" => self.indexing(&call),
            "dot_general" => self.dot(&call),
            "convolution" => self.convolution(&call),
            "reduce" | "reduce_window" | "select_and_scatter" => self.reduction(&call),
            "sort" | "top_k" => self.ordering(&call),
            _ if name.starts_with("batch_norm") => self.batch_norm(&call),
            "while" => self.repetition(&call),
            "case" | "if" | "map" => self.branches(&call),
            _ => self.elementwise(&call),
        }?;
        let node = if among("again undo", name) && self.slips() { nudged(&node, self.rng)? } else { node };
        self.push(node)
    }

    fn push(&mut self, node: Node) -> Option<Vec<ValueId>> {
        let results = infer(&node, &node.arrays(self.graph).into_iter().map(Type::of).collect::<Vec<_>>())?;
        need(results.iter().all(|result| result.count() <= MOST_ELEMENTS))?;
        self.graph.push(without_defaults(node).with_outputs(results.len())).ok()
    }

    /// One that the sketch leaves out is drawn.
    fn operand(&mut self, call: &Call<'_>, index: usize, want: &Want) -> Option<ValueId> {
        match call.operands.get(index) {
            Some(sketch) => self.make(sketch, want)?.first().copied(),
            None => self.leaf("_", want),
        }
    }

    fn fitting(&mut self, call: &Call<'_>, index: usize, ty: Type) -> Option<ValueId> {
        self.operand(call, index, &Want::firm(ty))
    }

    /// The first operand of an op whose result has another shape.
    fn first(&mut self, call: &Call<'_>) -> Option<(ValueId, Type)> {
        self.operand(call, 0, &call.want.loose()).map(|x| (x, self.ty(x)))
    }

    /// The newest node of the op that the first hint names.
    fn latest(&self, call: &Call<'_>) -> Option<Node> {
        let is_meant = |node: &&Node| match call.hints.first() {
            Some(&"move") => MOVES.split('|').any(|name| name == node.name()),
            hint => hint.is_some_and(|&name| name == node.name()),
        };
        self.graph.nodes.iter().rev().find(is_meant).cloned()
    }

    /// An earlier node with other operands; `_` keeps one.
    fn again(&mut self, call: &Call<'_>) -> Option<Node> {
        let mut node = self.latest(call)?;
        for (index, _) in call.operands.iter().enumerate().filter(|(_, sketch)| sketch.head != "_") {
            let ty = self.ty((*node.inputs.get(index)?)?);
            node.inputs[index] = Some(self.fitting(call, index, ty)?);
        }
        Some(node)
    }

    /// A region whose parameters `p0`, `p1` and so on are scalars of these types.
    fn scalar_region(&mut self, text: &str, dtypes: &[Dtype]) -> Option<Region> {
        let parameters: Vec<ValueId> = dtypes.iter().map(|&dtype| self.stand_in(&Type::scalar(dtype))).collect();
        let (first, mut inner) =
            (self.graph.nodes.len(), Maker::new(self.graph, self.rng, Type::scalar(*dtypes.first()?)));
        inner.names.extend(parameters.iter().enumerate().map(|(index, &value)| (format!("p{index}"), value)));
        let results = inner.draw(text)?;
        Some(Region::cut(self.graph, first, &parameters, &results, &mut Vec::new()))
    }

    fn ty(&self, value: ValueId) -> Type {
        Type::of(self.graph.array(value))
    }

    fn alternative<'s>(&mut self, text: &'s str) -> Option<&'s str> {
        self.rng.choice(text.split('|').collect::<Vec<_>>())
    }

    fn slips(&mut self) -> bool {
        self.slips > 0.0 && self.rng.f64() < self.slips
    }

    /// In order; at least one, if there is any.
    fn some_axes(&mut self, rank: usize) -> Vec<usize> {
        let surely = self.rng.choice(0..rank);
        (0..rank).filter(|&axis| Some(axis) == surely || self.rng.one_in(3)).collect()
    }
}

/// With one entry of an attribute changed by one, or two exchanged. It need not be valid.
pub fn nudged(node: &Node, rng: &mut Rng) -> Option<Node> {
    let names: Vec<&String> =
        node.attributes.keys().filter(|name| !node.list(name).is_empty() || node.number(name).is_some()).collect();
    let (name, step) = (rng.choice(names).filter(|&name| name != "captures")?, if rng.bool() { 1 } else { -1 });
    let mut list = node.list(name).to_vec();
    if let Some(number) = node.number(name) {
        return Some(without_defaults(node.clone().with(name, number + step)));
    }
    let (at, other) = (rng.usize(..list.len()), rng.usize(..list.len()));
    match list[at] != list[other] && rng.bool() {
        true => list.swap(at, other),
        false => list[at] += step,
    }
    Some(without_defaults(node.clone().with(name, list)))
}
