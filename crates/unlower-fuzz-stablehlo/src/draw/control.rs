//! Loops and branches. Their further operands in a sketch are what their regions compute.

use unlower_fuzz_core::{Array, Draw, Dtype, signed};
use unlower_fuzz_graph::{Node, ValueId};

use super::sketch::Sketch;
use super::{Call, Maker, Want};
use crate::dialect::ops::op;
use crate::dialect::region::Region;
use crate::dialect::types::Type;

impl Maker<'_> {
    /// A region in which `bound` names the parameters. Each of `sketches` gives a result of its type.
    fn region(
        &mut self,
        bound: &[(&str, ValueId)],
        sketches: &[(Sketch, Type)],
        captures: &mut Vec<ValueId>,
    ) -> Option<Region> {
        let (first, outer, mut results) = (self.graph.nodes.len(), self.names.clone(), Vec::new());
        self.names.extend(bound.iter().map(|&(name, value)| (name.into(), value)));
        for (sketch, ty) in sketches {
            results.push(*self.make(sketch, &Want::firm(ty.clone()))?.first()?);
        }
        self.names = outer;
        let parameters: Vec<ValueId> = bound.iter().map(|binding| binding.1).collect();
        Some(Region::cut(self.graph, first, &parameters, &results, captures))
    }

    /// `while(x, next a, y, next b)` carries the counter `i`, then `a` from `x` and `b` from `y`.
    pub(super) fn repetition(&mut self, call: &Call<'_>) -> Option<Node> {
        let (start, step, turns) = (
            self.rng.choice([0, 0, 0, 1, -2])?,
            self.rng.choice([1, 1, 1, 2, -1])?,
            self.rng.choice([0, 1, 2, 3, 4, 9])?,
        );
        let (end, directions) = match self.rng.bool() {
            true => (start + turns * step, if step > 0 { "LT|LT|NE" } else { "GT|NE" }),
            false => (start + turns * step - step, if step > 0 { "LE" } else { "GE" }),
        };
        let counter = Array::scalar(Dtype::I32, start.into());
        let mut operands =
            vec![if self.rng.one_in(4) { self.graph.input(counter) } else { self.graph.constant(counter) }];
        let mut steps = vec![(Sketch::parse(&format!("add(i, {step})"))?, Type::scalar(Dtype::I32))];
        for index in (0..call.operands.len()).step_by(2) {
            let initial = self.operand(call, index, call.want)?;
            operands.push(initial);
            steps.push((call.operands.get(index + 1)?.clone(), self.ty(initial)));
        }
        let bound: Vec<_> =
            ["i", "a", "b"].into_iter().zip(&steps).map(|(name, step)| (name, self.stand_in(&step.1))).collect();
        let test = (Sketch::parse(&format!("compare:{directions}(i, {end})"))?, Type::scalar(Dtype::Bool));
        // A near miss in the counting might never end.
        let (slips, mut captures) = (std::mem::take(&mut self.slips), Vec::new());
        let regions = [self.region(&bound, &[test], &mut captures)?, self.region(&bound, &steps, &mut captures)?];
        self.slips = slips;
        Some(Region::attach(&regions, op(call.name, operands), &captures))
    }

    /// `case(x, …)` and `if(x, …)` have a branch for each further operand. `map(x, y)` has a random body.
    pub(super) fn branches(&mut self, call: &Call<'_>) -> Option<Node> {
        let x = self.operand(call, 0, call.want)?;
        let ty = self.ty(x);
        if call.name == "map" {
            let (y, body) = (
                self.fitting(call, 1, ty.clone())?,
                self.scalar_region("binary(binary(p0, p1), p0|p1|2)", &[ty.dtype; 2])?,
            );
            let axes: Vec<usize> = (0..ty.rank()).collect();
            return Some(Region::attach(&[body], op(call.name, [x, y]).with("dimensions", signed(&axes)), &[]));
        }
        let (mut regions, mut captures) = (Vec::new(), Vec::new());
        for sketch in &call.operands[1..] {
            regions.push(self.region(&[], &[(sketch.clone(), ty.clone())], &mut captures)?);
        }
        let choice = match call.name {
            "if" => Array::scalar(Dtype::Bool, self.rng.bool().into()),
            _ => Array::scalar(Dtype::I32, self.rng.i32(-1..=regions.len() as i32).into()),
        };
        Some(Region::attach(&regions, op(call.name, [self.input_or_constant(choice)]), &captures))
    }
}
