//! The dimension numbers of `gather` and `scatter`.

use unlower_fuzz_core::{Array, signed};
use unlower_fuzz_graph::Node;

use super::types::{Fields, Type, are_axes, is_integer, need};

pub const GATHER_FIELDS: [&str; 5] =
    ["offset_dims", "collapsed_slice_dims", "operand_batching_dims", "start_indices_batching_dims", "start_index_map"];
pub const SCATTER_FIELDS: [&str; 5] = [
    "update_window_dims",
    "inserted_window_dims",
    "input_batching_dims",
    "scatter_indices_batching_dims",
    "scatter_dims_to_operand_dims",
];

#[derive(Default)]
pub struct Indexing {
    /// The axes of the result, or of the updates, along which a window runs.
    pub window: Vec<usize>,
    /// The operand's axes that are not among them.
    pub dropped: Vec<usize>,
    pub batching: Vec<usize>,
    pub index_batching: Vec<usize>,
    /// The operand's axis for each part of an index vector.
    pub indexed: Vec<usize>,
    pub vector_axis: usize,
}

fn fields(node: &Node) -> [&'static str; 5] {
    if node.name() == "gather" { GATHER_FIELDS } else { SCATTER_FIELDS }
}

impl Indexing {
    pub fn of(node: &Node) -> Option<Self> {
        let [window, dropped, batching, index_batching, indexed] = fields(node).map(|name| node.sizes(name));
        Some(Self {
            window: window?,
            dropped: dropped?,
            batching: batching?,
            index_batching: index_batching?,
            indexed: indexed?,
            vector_axis: node.size("index_vector_dim")?,
        })
    }

    pub fn onto(&self, node: Node) -> Node {
        let lists = [&self.window, &self.dropped, &self.batching, &self.index_batching, &self.indexed];
        let named = fields(&node).into_iter().zip(lists);
        named
            .fold(node, |node, (name, list)| node.with(name, signed(list)))
            .with("index_vector_dim", self.vector_axis as i64)
    }

    /// The shape of the result, or of the updates, for a window with `sizes` on each axis of `operand`.
    pub fn shape(&self, operand: &Type, indices: &Type, sizes: &[usize]) -> Option<Vec<usize>> {
        let unit_axes = [&*self.dropped, &self.batching].concat();
        let batch = indices.sizes_without(&[self.vector_axis]);
        need(is_integer(indices.dtype) && self.vector_axis <= indices.rank())?;
        need(indices.shape.get(self.vector_axis).copied().unwrap_or(1) == self.indexed.len())?;
        need(self.window.is_sorted() && self.dropped.is_sorted() && self.batching.is_sorted())?;
        need(
            are_axes(&unit_axes, operand.rank())
                && are_axes(&[&*self.indexed, &self.batching].concat(), operand.rank()),
        )?;
        need(are_axes(&[&*self.index_batching, &[self.vector_axis]].concat(), indices.rank() + 1))?;
        need(operand.sizes(&self.batching)? == indices.sizes(&self.index_batching)?)?;
        need(self.window.len() + unit_axes.len() == operand.rank() && sizes.len() == operand.rank())?;
        need(sizes.iter().zip(&operand.shape).all(|(size, length)| size <= length))?;
        need(
            unit_axes.iter().all(|&axis| sizes[axis] == 1) && are_axes(&self.window, batch.len() + self.window.len()),
        )?;
        let mut shape = batch;
        let kept = operand.with_shape(sizes).sizes_without(&unit_axes);
        self.window.iter().zip(kept).for_each(|(&place, size)| shape.insert(place, size));
        Some(shape)
    }

    /// The sizes of a scatter's window.
    pub fn window_sizes(&self, rank: usize, updates: &Type) -> Option<Vec<usize>> {
        let mut kept = updates.sizes(&self.window)?.into_iter();
        let is_unit = |axis| self.dropped.contains(&axis) || self.batching.contains(&axis);
        (0..rank).map(|axis| if is_unit(axis) { Some(1) } else { kept.next() }).collect()
    }

    /// How many elements lie between the parts of an index vector.
    pub fn vector_stride(&self, shape: &[usize]) -> usize {
        shape.iter().skip(self.vector_axis + 1).product()
    }

    /// The index vectors, in order.
    pub fn starts(&self, indices: &Array) -> Vec<Vec<i128>> {
        let (parts, stride) = (self.indexed.len(), self.vector_stride(indices.shape()));
        let vector = |number: usize| {
            let first = number / stride * stride * parts + number % stride;
            (0..parts).filter_map(|part| indices.integer(first + part * stride)).collect()
        };
        (0..indices.count().checked_div(parts).unwrap_or(0)).map(vector).collect()
    }
}

/// Where a window starts along one axis.
pub struct Placement {
    pub start: i128,
    pub size: i128,
    pub length: i128,
}

impl Placement {
    pub fn is_inside(&self) -> bool {
        0 <= self.start && self.start + self.size <= self.length
    }

    pub fn is_outside(&self) -> bool {
        self.start + self.size <= 0 || self.length <= self.start
    }
}

/// Each window of an op that takes indices, along each axis that they index.
pub fn placements(node: &Node, arrays: &[&Array]) -> Option<Vec<Vec<Placement>>> {
    let operand = arrays.first()?.shape();
    let scalars = |first: usize| Some(vec![arrays.get(first..)?.iter().filter_map(|start| start.integer(0)).collect()]);
    let (starts, axes, sizes): (Vec<Vec<i128>>, Vec<usize>, _) = match node.name() {
        "dynamic_slice" => (scalars(1)?, (0..operand.len()).collect(), node.sizes("slice_sizes")?),
        "dynamic_update_slice" => (scalars(2)?, (0..operand.len()).collect(), arrays.get(1)?.shape().to_vec()),
        "gather" | "scatter" => {
            let numbers = Indexing::of(node)?;
            let sizes = match node.name() {
                "gather" => node.sizes("slice_sizes")?,
                _ => numbers.window_sizes(operand.len(), &Type::of(arrays.get(2)?))?,
            };
            (numbers.starts(arrays.get(1)?), numbers.indexed, sizes)
        }
        _ => return None,
    };
    let place = |(start, &axis): (i128, &usize)| {
        Some(Placement { start, size: *sizes.get(axis)? as i128, length: *operand.get(axis)? as i128 })
    };
    starts.into_iter().map(|vector| vector.into_iter().zip(&axes).map(place).collect()).collect()
}
