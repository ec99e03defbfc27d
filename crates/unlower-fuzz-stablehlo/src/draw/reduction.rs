//! Reductions, sorts and batch normalisation.

use unlower_fuzz_core::{Array, Draw, Dtype, dtype_name, signed};
use unlower_fuzz_graph::{Node, ValueId};

use super::{Call, Maker, Want};
use crate::dialect::defined::identity;
use crate::dialect::infer::pooled;
use crate::dialect::ops::{POSITIVE, op};
use crate::dialect::region::Region;
use crate::dialect::types::{Type, kind};

const BODIES: &str = "add multiply maximum minimum and or xor";

impl Maker<'_> {
    /// The region, and the initial value that is neutral for it.
    fn body(&mut self, call: &Call<'_>, dtype: Dtype) -> Option<(Region, ValueId)> {
        let choices = match kind(dtype) {
            'f' => "add|add|maximum|minimum|multiply",
            'b' => "and|or|xor|add|maximum|minimum",
            _ => "add|add|maximum|minimum|multiply|and|or|xor",
        };
        let name = call.hint_among(BODIES).or(self.alternative(choices))?;
        let initial = identity(name, dtype)?;
        let initial = if self.rng.one_in(8) { self.graph.input(initial) } else { self.graph.constant(initial) };
        Some((Region::binary(name), initial))
    }

    pub(super) fn reduce(&mut self, call: &Call<'_>, x: ValueId, axes: &[usize]) -> Option<Node> {
        let (body, initial) = self.body(call, self.ty(x).dtype)?;
        Some(Region::attach(&[body], op("reduce", [x, initial]).with("dimensions", signed(axes)), &[]))
    }

    pub(super) fn reduction(&mut self, call: &Call<'_>) -> Option<Node> {
        if call.name == "reduce" && call.want.is_firm {
            let mut shape = call.want.ty.shape.clone();
            let axis = self.rng.usize(..=shape.len());
            shape.insert(axis, self.extent());
            let x = self.operand(call, 0, &call.want.with_shape(shape))?;
            return self.reduce(call, x, &[axis]);
        }
        let (x, ty) = self.first(call)?;
        let mut axes = if call.has("last") { vec![ty.rank().checked_sub(1)?] } else { self.some_axes(ty.rank()) };
        match call.name {
            "reduce" if call.has("index") => self.extreme_and_index(x, &ty, *axes.first()?),
            "reduce" if call.has("pair") => {
                let y = self.fitting(call, 1, ty.clone())?;
                let body = self.scalar_region("add(p0, p2); maximum(p1, p3)", &[ty.dtype; 4])?;
                let [zero, least] = ["add", "maximum"].map(|name| Some(self.graph.constant(identity(name, ty.dtype)?)));
                Some(Region::attach(
                    &[body],
                    op("reduce", [x, y, zero?, least?]).with("dimensions", signed(&axes)),
                    &[],
                ))
            }
            "reduce" => {
                match self.rng.usize(..16) {
                    _ if call.has("last") => {}
                    0 => axes.clear(),
                    1 | 2 => self.rng.shuffle(&mut axes),
                    _ => {}
                }
                self.reduce(call, x, &axes)
            }
            _ => self.pooling(call, x, &ty, &axes),
        }
    }

    /// As JAX writes `argmax` and `argmin`.
    fn extreme_and_index(&mut self, x: ValueId, ty: &Type, axis: usize) -> Option<Node> {
        let (name, better) = self.rng.choice([("maximum", "GT"), ("minimum", "LT")])?;
        let text = format!(
            "t = or(compare:plain:{better}(p0, p2), compare:plain:NE(p0, p0)); select(t, p0, p2); \
             select(or(t, and(compare:plain:EQ(p0, p2), compare:LT(p1, p3))), p1, p3)"
        );
        let dtype = if self.rng.one_in(4) { Dtype::I64 } else { Dtype::I32 };
        let body = self.scalar_region(&text, &[ty.dtype, dtype, ty.dtype, dtype])?;
        let ramp = op("iota", []).with("iota_dimension", axis as i64).with("to", dtype_name(dtype));
        let indices = self.push(ramp.with("shape", signed(&ty.shape)))?.pop()?;
        let initial = [identity(name, ty.dtype)?, Array::scalar(dtype, 0.0)].map(|array| self.graph.constant(array));
        let node = op("reduce", [[x, indices], initial].concat()).with("dimensions", signed(&[axis]));
        Some(Region::attach(&[body], node, &[]))
    }

    /// `running` gives a cumulative sum or its kin.
    fn pooling(&mut self, call: &Call<'_>, x: ValueId, ty: &Type, axes: &[usize]) -> Option<Node> {
        let is_sliding =
            |axis: usize| if call.has("inner") { axis > 0 && axis + 1 < ty.rank() } else { axes.contains(&axis) };
        let mut sizes: Vec<usize> =
            (0..ty.rank()).map(|axis| if is_sliding(axis) { self.rng.usize(1..=3) } else { 1 }).collect();
        let mut node = op(call.name, [x]);
        if call.has("running") {
            let (axis, mut padding) = (*axes.first()?, vec![0; 2 * ty.rank()]);
            sizes = (0..ty.rank()).map(|other| if other == axis { ty.shape[axis] } else { 1 }).collect();
            padding[2 * axis + self.rng.usize(..2)] = ty.shape[axis] as i64 - 1;
            node = node.with("padding", padding);
        } else if call.has("whole") {
            axes.iter().for_each(|&axis| sizes[axis] = ty.shape[axis]);
        } else {
            node = self.sliding(node, &ty.shape, &sizes, ["base_dilations", "window_dilations"]);
        }
        node = node.with("window_dimensions", signed(&sizes));
        if call.name == "reduce_window" {
            let (body, initial) = self.body(call, ty.dtype)?;
            node.inputs.push(Some(initial));
            return Some(Region::attach(&[body], node, &[]));
        }
        node.attributes.retain(|name, _| !name.ends_with("dilations"));
        let source = self.fitting(call, 1, ty.with_shape(pooled(&node, ty)?))?;
        node.inputs.extend([Some(source), Some(self.graph.constant(identity("add", ty.dtype)?))]);
        let select = self.scalar_region("compare:plain:GE|LE(p0, p1)", &[ty.dtype; 2])?;
        Some(Region::attach(&[select, Region::binary("add")], node, &[]))
    }

    pub(super) fn ordering(&mut self, call: &Call<'_>) -> Option<Node> {
        let (x, ty) = self.first(call)?;
        let last = ty.rank().checked_sub(1)?;
        if call.name == "top_k" {
            return Some(
                op(call.name, [x]).with("k", self.rng.choice(usize::from(!self.is_edgy)..ty.shape[last] + 1)? as i64),
            );
        }
        let others: Option<Vec<_>> =
            (1..call.operands.len()).map(|index| self.fitting(call, index, ty.clone())).collect();
        let operands = [vec![x], others?].concat();
        let dtypes: Vec<Dtype> = operands.iter().flat_map(|&value| [self.ty(value).dtype; 2]).collect();
        let body = match call.has("keys") {
            true => "or(compare:plain:LT(p0, p1), and(compare:plain:EQ(p0, p1), compare:plain:LT(p2, p3)))".into(),
            false => format!("compare:{}", self.alternative("LT(p0, p1)|GT(p0, p1)|GT(p0, p1)|GT(p1, p0)")?),
        };
        let body = self.scalar_region(&body, &dtypes)?;
        let axis = if call.has("last") { last as i64 } else { self.rng.i64(-1..=last as i64) };
        let is_stable = !self.rng.one_in(3);
        Some(Region::attach(&[body], op(call.name, operands).with("dimension", axis).with("is_stable", is_stable), &[]))
    }

    pub(super) fn batch_norm(&mut self, call: &Call<'_>) -> Option<Node> {
        let (x, ty) = self.first(call)?;
        let axis = self.rng.choice(0..ty.rank())?;
        let vector = Want::firm(ty.with_shape([ty.shape[axis]]));
        let variance = Want { range: POSITIVE, ..vector.clone() };
        let wants = match call.name {
            "batch_norm_inference" => vec![vector.clone(), vector.clone(), vector, variance],
            "batch_norm_training" => vec![vector.clone(), vector],
            _ => vec![vector.clone(), vector, variance, Want::firm(ty)],
        };
        let others: Option<Vec<_>> = (1..).zip(&wants).map(|(index, want)| self.operand(call, index, want)).collect();
        let epsilon: f32 = self.rng.choice([1e-5, 1e-3, 0.25])?;
        Some(op(call.name, [vec![x], others?].concat()).with("feature_index", axis as i64).with("epsilon", epsilon))
    }
}
