//! Ops that keep their operands' shape, and `iota`.

use unlower_fuzz_core::{Draw, Dtype, dtype_name, dtype_named, signed};
use unlower_fuzz_graph::Node;

use super::{Call, Maker, Want};
use crate::dialect::infer::DIRECTIONS;
use crate::dialect::ops::{ANY, POSITIVE, TESTS, among, elementwise, op};
use crate::dialect::types::{DTYPES, Type, kind};

impl Maker<'_> {
    pub(super) fn elementwise(&mut self, call: &Call<'_>) -> Option<Node> {
        let (name, want) = (call.name, call.want);
        // What a test of a boolean's place looks at.
        let tested = want.with_dtype(if want.ty.dtype == Dtype::Bool { self.base.dtype } else { want.ty.dtype });
        Some(match name {
            "compare" => {
                let x = self.operand(call, 0, &tested)?;
                let (ty, drawn) = (self.ty(x), self.rng.choice(DIRECTIONS)?);
                let is_total = ty.dtype.is_float() && self.rng.one_in(6);
                let direction = call.hint_among(&DIRECTIONS.join(" ")).unwrap_or(drawn);
                let node = op(name, [x, self.fitting(call, 1, ty)?]).with("comparison_direction", direction);
                if is_total && !call.has("plain") { node.with("compare_type", "TOTALORDER") } else { node }
            }
            _ if among(TESTS, name) => op(name, [self.operand(call, 0, &tested)?]),
            "select" => {
                let x = self.operand(call, 1, want)?;
                let (ty, is_whole) =
                    (self.ty(x), call.has("scalar") || call.operands[0].head == "_" && self.rng.one_in(5));
                let test = if is_whole { Type::scalar(Dtype::Bool) } else { ty.with_dtype(Dtype::Bool) };
                op(name, [self.fitting(call, 0, test)?, x, self.fitting(call, 2, ty)?])
            }
            "clamp" => {
                let x = self.operand(call, 1, want)?;
                let mut bound = |index: usize, range| {
                    let is_whole =
                        call.operands.get(index).is_none_or(|sketch| sketch.operands.is_none()) && self.rng.one_in(3);
                    let ty = if is_whole { Type::scalar(self.ty(x).dtype) } else { self.ty(x) };
                    self.operand(call, index, &Want { range, ..Want::firm(ty) })
                };
                op(name, [bound(0, (-2.0, 1.0))?, x, bound(2, (1.0, 4.0))?])
            }
            "convert" | "bitcast_convert" => {
                let other = self.other_dtype(call, want.ty.dtype)?;
                let x = self.operand(call, 0, &if want.is_firm { want.with_dtype(other) } else { want.clone() })?;
                let to = if want.is_firm { want.ty.dtype } else { self.other_dtype(call, self.ty(x).dtype)? };
                op(name, [x]).with("to", dtype_name(to))
            }
            "reduce_precision" => {
                let (exponent, mantissa): (i64, i64) =
                    self.rng.choice([(8, 7), (5, 10), (8, 23), (4, 3), (5, 2), (11, 0), (2, 30)])?;
                op(name, [self.operand(call, 0, want)?]).with("exponent_bits", exponent).with("mantissa_bits", mantissa)
            }
            "iota" => {
                let rank = want.ty.rank();
                let axis = if call.has("last") { rank.checked_sub(1) } else { self.rng.choice(0..rank) }?;
                let dtype = if call.has("int32") { Dtype::I32 } else { want.ty.dtype };
                let node = op(name, []).with("iota_dimension", axis as i64).with("to", dtype_name(dtype));
                node.with("shape", signed(&want.ty.shape))
            }
            "get_dimension_size" => {
                let (x, ty) = self.first(call)?;
                op(name, [x]).with("dimension", self.rng.choice(0..ty.rank())? as i64)
            }
            "optimization_barrier" => {
                let operands: Option<Vec<_>> =
                    (0..call.operands.len()).map(|index| self.operand(call, index, want)).collect();
                op(name, operands?)
            }
            _ => self.arithmetic(call)?,
        })
    }

    fn arithmetic(&mut self, call: &Call<'_>) -> Option<Node> {
        let (name, row) = (call.name, elementwise(call.name)?);
        let range = if row.domain == ANY { call.want.range } else { row.domain };
        let x = self.operand(call, 0, &Want { range, ..call.want.clone() })?;
        if row.operands == 1 {
            return Some(op(name, [x]));
        }
        let ty = self.ty(x);
        let range = match name {
            "divide" | "remainder" => self.rng.choice([
                (0.5, 9.0),
                (0.5, 9.0),
                if kind(ty.dtype) == 'u' { POSITIVE } else { (-9.0, -0.5) },
            ])?,
            "power" => (if ty.dtype.is_float() { -2.0 } else { 0.0 }, 4.0),
            _ if name.starts_with("shift") => (0.0, f64::from(ty.dtype.width() - 1)),
            _ => range,
        };
        let y = self.operand(call, 1, &Want { range, ..Want::firm(ty) })?;
        Some(op(name, if self.slips() { [y, x] } else { [x, y] }))
    }

    /// The other end of a conversion from or to `dtype`.
    fn other_dtype(&mut self, call: &Call<'_>, dtype: Dtype) -> Option<Dtype> {
        let keeps_width = call.name == "bitcast_convert" && (call.want.is_firm || call.has("same") || self.rng.bool());
        let suits = |other: &Dtype| match call.hints.first().copied() {
            _ if keeps_width => other.width() == dtype.width() && *other != dtype,
            Some("wider") => kind(*other) == kind(dtype) && other.width() > dtype.width(),
            Some("narrower") => kind(*other) == kind(dtype) && other.width() < dtype.width(),
            Some("float") => other.is_float(),
            Some("integer") => "su".contains(kind(*other)),
            hint => hint.and_then(dtype_named).is_none_or(|named| named == *other),
        };
        self.rng.choice(DTYPES.into_iter().filter(suits).collect::<Vec<_>>())
    }
}
