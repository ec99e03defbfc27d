//! What the specification forbids or leaves open, beyond the schemas, and the evaluator lets through.
//!
//! A compiler may do anything with such a node, so a test with one could only give noise.

mod attributes;
mod indices;
mod layers;
mod norms;
mod numbers;
mod resize;
mod shapes;
mod windows;

use std::ops::RangeInclusive;

use unlower_fuzz_core::Array;
use unlower_tensor::Tensor;

use super::schema::Schema;
use crate::Node;
use crate::query::integers;

type Verdict = Result<(), &'static str>;

const WRONG_SHAPE: &str = "an operand has the wrong shape";
const OUT_OF_RANGE: &str = "an index is out of range";

/// A node that fits its schema, and has been evaluated.
pub(super) struct Case<'a> {
    pub version: i64,
    pub node: &'a Node,
    pub schema: Option<&'static Schema>,
    pub operands: &'a [Option<&'a Array>],
    /// Its first.
    pub result: &'a Array,
    /// All its results, with their bounds.
    pub tensors: &'a [Tensor],
}

impl Case<'_> {
    fn op(&self) -> &str {
        &self.node.op
    }

    fn operand(&self, index: usize) -> Option<&Array> {
        self.operands.get(index).copied().flatten()
    }

    /// An operand that is left out has the shape of a scalar.
    fn shape(&self, index: usize) -> &[usize] {
        self.operand(index).map_or(&[], Array::shape)
    }

    /// An operand that is left out has any.
    fn has_shape(&self, index: usize, shape: &[usize]) -> bool {
        self.operand(index).is_none_or(|array| array.shape() == shape)
    }

    fn all_within(&self, index: usize, range: RangeInclusive<i64>) -> Verdict {
        require(self.operand(index).into_iter().flat_map(integers).all(|each| range.contains(&each)), OUT_OF_RANGE)
    }

    /// Counted from the start of the first operand's axes.
    fn axis(&self, default: i64) -> usize {
        self.node.integer_attribute("axis").unwrap_or(default).rem_euclid(self.shape(0).len().max(1) as i64) as usize
    }

    fn named(&self, name: &str) -> Option<&Array> {
        self.operand(self.schema?.inputs.iter().position(|input| input.name == name)?)
    }

    /// Integers that are an attribute in some operator sets, and an input in others.
    fn list(&self, name: &str) -> Option<Vec<i64>> {
        self.named(name).map(integers).or_else(|| self.node.integers_attribute(name).map(Vec::from))
    }

    fn has(&self, attribute: &str) -> bool {
        self.node.attributes.contains_key(attribute)
    }

    fn is_set(&self, flag: &str) -> bool {
        self.node.integer_attribute(flag).is_some_and(|flag| flag != 0)
    }
}

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn are_distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> bool {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.windows(2).all(|pair| pair[0] != pair[1])
}

pub(super) fn check(case: &Case<'_>) -> Verdict {
    let forms = [attributes::check, shapes::check, indices::check, layers::check, windows::check, resize::check];
    forms.iter().try_for_each(|rule| rule(case))?;
    numbers::check(case).and_then(|()| norms::check(case))
}
