//! Ops that move elements. Each can be drawn from its operand, or backwards from the shape that it must give.

use unlower_fuzz_core::{Array, Draw, Dtype, dtype_name, signed};
use unlower_fuzz_graph::{Node, ValueId};

use super::{Call, Maker};
use crate::dialect::infer::{PAD_FIELDS, SLICE_FIELDS};
use crate::dialect::ops::op;
use crate::dialect::types::{Fields, Type};

/// `rows` has an entry of each field for each axis.
pub fn per_axis(node: Node, fields: [&str; 3], rows: &[[i64; 3]]) -> Node {
    (0..3).fold(node, |node, field| node.with(fields[field], rows.iter().map(|row| row[field]).collect::<Vec<_>>()))
}

pub fn reshape(x: ValueId, shape: &[usize]) -> Node {
    op("reshape", [x]).with("shape", signed(shape))
}

pub fn broadcast(x: ValueId, places: &[usize], shape: &[usize]) -> Node {
    op("broadcast_in_dim", [x]).with("broadcast_dimensions", signed(places)).with("shape", signed(shape))
}

pub fn inverse(order: &[usize]) -> Vec<usize> {
    (0..order.len()).filter_map(|axis| order.iter().position(|&other| other == axis)).collect()
}

impl Maker<'_> {
    pub(super) fn movement(&mut self, call: &Call<'_>) -> Option<Node> {
        if call.want.is_firm && call.name != "reverse" {
            return self.backwards(call);
        }
        let (name, x) = (call.name, self.operand(call, 0, call.want)?);
        let ty = self.ty(x);
        let (shape, rank) = (&*ty.shape, ty.rank());
        Some(match name {
            "transpose" => op(name, [x]).with("permutation", signed(&self.order(call, rank))),
            "reverse" => op(name, [x]).with("dimensions", signed(&self.some_axes(rank))),
            "reshape" => reshape(x, &self.regrouped(call, shape)),
            "broadcast_in_dim" => {
                let mut sizes: Vec<usize> =
                    shape.iter().map(|&size| if size == 1 { self.extent() } else { size }).collect();
                sizes.extend((0..self.rng.usize(usize::from(rank < 4)..=2)).map(|_| self.extent().min(8)));
                let mut places = self.rng.permutation(sizes.len());
                if !self.rng.one_in(6) {
                    places[..rank].sort_unstable();
                }
                broadcast(x, &places[..rank], &ty.with_shape(sizes).sizes(&inverse(&places))?)
            }
            "slice" if call.has("top") => {
                let mut rows: Vec<[i64; 3]> = shape.iter().map(|&size| [0, size as i64, 1]).collect();
                rows.last_mut()?[1] = self.rng.choice(1..shape.last()? + 1)? as i64;
                per_axis(op(name, [x]), SLICE_FIELDS, &rows)
            }
            "slice" => {
                let axes = self.some_axes(rank);
                let rows: Vec<_> = (0..rank).map(|axis| self.range(shape[axis] as i64, axes.contains(&axis))).collect();
                per_axis(op(name, [x]), SLICE_FIELDS, &rows)
            }
            "pad" => {
                let axes = if call.has("inner") { (1..rank.saturating_sub(1)).collect() } else { self.some_axes(rank) };
                let (least, gaps) = (if self.rng.one_in(3) { -2 } else { 0 }, if self.rng.one_in(3) { 2 } else { 0 });
                let mut row = |axis: usize| match axes.contains(&axis) {
                    true => [self.rng.i64(least..=2), self.rng.i64(least..=3), self.rng.i64(0..=gaps)],
                    false => [0; 3],
                };
                let rows: Vec<_> = (0..rank).map(&mut row).collect();
                per_axis(op(name, [x, self.fitting(call, 1, Type::scalar(ty.dtype))?]), PAD_FIELDS, &rows)
            }
            "concatenate" => {
                let axis = if call.has("last") { rank.checked_sub(1) } else { self.rng.choice(0..rank) }?;
                let (mut parts, is_even) = (vec![x], call.has("even") || self.rng.bool());
                for index in 1..call.operands.len().max(self.rng.usize(2..=3) * usize::from(call.operands.len() == 1)) {
                    let mut part = ty.clone();
                    part.shape[axis] = if is_even { shape[axis] } else { self.extent() };
                    parts.push(self.fitting(call, index, part)?);
                }
                op(name, parts).with("dimension", axis as i64)
            }
            _ => {
                let sizes = self.window(call, shape);
                op(name, [vec![x], self.starts(call, shape, &sizes)].concat()).with("slice_sizes", signed(&sizes))
            }
        })
    }

    fn backwards(&mut self, call: &Call<'_>) -> Option<Node> {
        let (name, ty) = (call.name, &call.want.ty);
        let (shape, rank) = (&*ty.shape, ty.rank());
        let source = |maker: &mut Self, shape: Vec<usize>| maker.operand(call, 0, &call.want.with_shape(shape));
        Some(match name {
            "transpose" => {
                let order = self.order(call, rank);
                op(name, [source(self, ty.sizes(&inverse(&order))?)?]).with("permutation", signed(&order))
            }
            "reshape" => {
                let regrouped = self.regrouped(call, shape);
                reshape(source(self, regrouped)?, shape)
            }
            "broadcast_in_dim" => {
                let is_kept = |axis: &usize| {
                    if call.has("last") { axis + 1 == rank } else { !call.has("scalar") && self.rng.bool() }
                };
                let places: Vec<usize> = (0..rank).filter(is_kept).collect();
                let sizes = places.iter().map(|&axis| if self.rng.one_in(6) { 1 } else { shape[axis] }).collect();
                broadcast(source(self, sizes)?, &places, shape)
            }
            "slice" | "dynamic_slice" => {
                let axes = self.some_axes(rank);
                let stride = if name == "slice" && self.rng.one_in(4) { 2 } else { 1 };
                let mut row = |axis: usize| {
                    let (start, stride) = if axes.contains(&axis) { (self.rng.i64(0..=2), stride) } else { (0, 1) };
                    [start, start + stride * shape[axis] as i64, stride]
                };
                let rows: Vec<_> = (0..rank).map(&mut row).collect();
                let lengths: Vec<usize> =
                    (0..rank).map(|axis| rows[axis][1] as usize + usize::from(axes.contains(&axis))).collect();
                let x = source(self, lengths.clone())?;
                match name {
                    "slice" => per_axis(op(name, [x]), SLICE_FIELDS, &rows),
                    _ => op(name, [vec![x], self.starts(call, &lengths, shape)].concat())
                        .with("slice_sizes", signed(shape)),
                }
            }
            "pad" => {
                let mut row = |&size: &usize| {
                    let low = self.rng.i64(0..=size as i64 / 2);
                    [low, self.rng.i64(-1..=(size as i64 - low - 1).max(0)), 0]
                };
                let rows: Vec<_> = shape.iter().map(&mut row).collect();
                let x = source(
                    self,
                    shape.iter().zip(&rows).map(|(&size, row)| (size as i64 - row[0] - row[1]) as usize).collect(),
                )?;
                per_axis(op(name, [x, self.fitting(call, 1, Type::scalar(ty.dtype))?]), PAD_FIELDS, &rows)
            }
            _ => {
                let (axis, mut head, mut tail) = (self.rng.choice(0..rank)?, ty.clone(), ty.clone());
                head.shape[axis] = self.rng.choice(1..shape[axis])?;
                tail.shape[axis] -= head.shape[axis];
                op(name, [source(self, head.shape)?, self.fitting(call, 1, tail)?]).with("dimension", axis as i64)
            }
        })
    }

    pub(super) fn update(&mut self, call: &Call<'_>) -> Option<Node> {
        let x = self.operand(call, 0, call.want)?;
        let ty = self.ty(x);
        let sizes = self.window(call, &ty.shape);
        let update = self.fitting(call, 1, ty.with_shape(sizes))?;
        let starts = self.starts(call, &ty.shape, &self.ty(update).shape);
        Some(op(call.name, [vec![x, update], starts].concat()))
    }

    /// The opposite of the newest node of an op, applied to the first operand.
    pub(super) fn undo(&mut self, call: &Call<'_>) -> Option<Node> {
        let (x, ty) = self.first(call)?;
        let done = self.latest(call)?;
        let (operands, before) = (done.operand_ids(), Type::of(done.arrays(self.graph).first()?));
        let whole = |size: &usize| [0, *size as i64, 1];
        Some(match done.name() {
            "reshape" => reshape(x, &before.shape),
            "transpose" => op("transpose", [x]).with("permutation", signed(&inverse(&done.sizes("permutation")?))),
            "convert" | "bitcast_convert" => op(done.name(), [x]).with("to", dtype_name(before.dtype)),
            "reverse" => Node { inputs: vec![Some(x)], ..done },
            "reduce" => {
                let axes = done.sizes("dimensions")?;
                broadcast(x, &(0..before.rank()).filter(|axis| !axes.contains(axis)).collect::<Vec<_>>(), &before.shape)
            }
            "broadcast_in_dim" => {
                let places = done.sizes("broadcast_dimensions")?;
                self.reduce(call, x, &(0..ty.rank()).filter(|axis| !places.contains(axis)).collect::<Vec<_>>())?
            }
            "pad" => {
                let row = |(axis, &size): (usize, &usize)| {
                    let [low, _, gap] = PAD_FIELDS.map(|field| done.list(field)[axis]);
                    [low, low + (size as i64 - 1) * (gap + 1) + 1, gap + 1]
                };
                per_axis(op("slice", [x]), SLICE_FIELDS, &before.shape.iter().enumerate().map(row).collect::<Vec<_>>())
            }
            "concatenate" => {
                let (axis, mut rows) = (done.size("dimension")?, ty.shape.iter().map(whole).collect::<Vec<_>>());
                let lengths: Vec<i64> = done.arrays(self.graph).iter().map(|part| part.shape()[axis] as i64).collect();
                let part = self.rng.usize(..lengths.len());
                *rows.get_mut(axis)? = [lengths[..part].iter().sum(), lengths[..=part].iter().sum(), 1];
                per_axis(op("slice", [x]), SLICE_FIELDS, &rows)
            }
            // What follows the slice along the first axis that it cuts.
            "slice" => {
                let row = |axis: usize| SLICE_FIELDS.map(|field| done.list(field)[axis]);
                let mut rows: Vec<_> = (0..before.rank()).map(row).collect();
                let (row, &size) = rows.iter_mut().zip(&before.shape).find(|(row, size)| row[1] < **size as i64)?;
                *row = [row[1], size as i64, row[2]];
                per_axis(op("slice", [x]), SLICE_FIELDS, &rows)
            }
            "dynamic_slice" => op("dynamic_update_slice", [&[operands[0], x], &operands[1..]].concat()),
            "dynamic_update_slice" => op("dynamic_slice", [&[x], &operands[2..]].concat())
                .with("slice_sizes", signed(&self.ty(operands[1]).shape)),
            _ => return None,
        })
    }

    fn order(&mut self, call: &Call<'_>, rank: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..rank).collect();
        match rank {
            2.. if call.has("last") || rank == 2 && !call.has("none") => order.swap(rank - 2, rank - 1),
            _ if !call.has("none") => self.rng.shuffle(&mut order),
            _ => {}
        }
        order
    }

    /// Another shape for the same elements.
    fn regrouped(&mut self, call: &Call<'_>, shape: &[usize]) -> Vec<usize> {
        let mut shape = shape.to_vec();
        for _ in 0..self.rng.usize(1..=2) {
            let (at, rank) = (self.rng.usize(..=shape.len()), shape.len());
            let divisors: Vec<usize> =
                shape.get(at).map_or(Vec::new(), |&size| (2..size).filter(|&part| size.is_multiple_of(part)).collect());
            match if call.has("ones") { 0 } else { self.rng.usize(..6) } {
                0 if shape.contains(&1) => shape.retain(|&size| size != 1),
                1 => self.rng.shuffle(&mut shape),
                2 | 3 if let Some(part) = self.rng.choice(&divisors).copied() => {
                    shape[at] /= part;
                    shape.insert(at, part);
                }
                2.. if rank >= 2 => {
                    let merged = shape.remove(at % (rank - 1));
                    shape[at % (rank - 1)] *= merged;
                }
                _ => shape.insert(at, 1),
            }
        }
        shape
    }

    /// A slice's start, limit and stride.
    fn range(&mut self, size: i64, is_cut: bool) -> [i64; 3] {
        if !is_cut || size == 0 {
            return [0, size, 1];
        }
        let start = if self.rng.one_in(3) { 0 } else { self.rng.i64(0..size) };
        let limit = if self.rng.one_in(4) { size } else { self.rng.i64(start + i64::from(!self.is_edgy)..=size) };
        [start, limit, if self.rng.one_in(4) { self.rng.i64(2..=3) } else { 1 }]
    }

    /// The sizes of a window in `shape`.
    fn window(&mut self, call: &Call<'_>, shape: &[usize]) -> Vec<usize> {
        let (axes, least) = (self.some_axes(shape.len()), usize::from(!(self.is_edgy && self.rng.one_in(8))));
        let mut size = |(axis, &length): (usize, &usize)| match call.has("counted") {
            true if axis == 0 => length.min(1),
            false if axes.contains(&axis) && !call.has("whole") => self.rng.usize(least.min(length)..=length),
            _ => length,
        };
        shape.iter().enumerate().map(&mut size).collect()
    }

    /// Scalars. With the hint `counted`, the first is the counter of the loop around it.
    fn starts(&mut self, call: &Call<'_>, shape: &[usize], sizes: &[usize]) -> Vec<ValueId> {
        let counter = self.names.get("i").copied().filter(|_| call.has("counted"));
        let (dtype, is_wild) = (counter.map_or(self.index_dtype(), |_| Dtype::I32), self.rng.one_in(3));
        let (is_stated, mut starts) = (call.has("stated") || counter.is_some() || self.rng.one_in(3), Vec::new());
        for (&length, &size) in shape.iter().zip(sizes) {
            let start = self.index(dtype, length.saturating_sub(size), is_wild);
            let start = Array::from_integers(dtype, &[], |_| start);
            starts.push(if is_stated { self.graph.constant(start) } else { self.input_or_constant(start) });
        }
        starts.iter_mut().zip(counter).for_each(|(start, counter)| *start = counter);
        starts
    }
}
