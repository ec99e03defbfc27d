//! Dot products and convolutions.

use unlower_fuzz_core::{Draw, Dtype, dtype_name, signed};
use unlower_fuzz_graph::Node;

use super::movement::inverse;
use super::{Call, Maker};
use crate::dialect::infer::{DOT_FIELDS, LAYOUT_FIELDS};
use crate::dialect::ops::op;
use crate::dialect::types::{Type, kind, need};

impl Maker<'_> {
    /// `matrix` multiplies by a matrix; `batched` and `scores` keep the leading axes, and sum the second operand's rows
    /// or its columns.
    pub(super) fn dot(&mut self, call: &Call<'_>) -> Option<Node> {
        let (x, left) = self.first(call)?;
        let (rank, form) = (left.rank(), call.hint_among("matrix batched scores outer"));
        let mut axes = self.rng.permutation(rank);
        let (batch, summed): (Vec<usize>, Vec<usize>) = match form {
            Some("matrix") => (Vec::new(), vec![rank.checked_sub(1)?]),
            Some("batched" | "scores") => ((0..rank.checked_sub(2)?).collect(), vec![rank - 1]),
            _ => {
                let count = if form.is_some() { 0 } else { self.rng.choice([1, 1, 1, 1, 2, 0])? };
                let summed = axes.split_off(rank.saturating_sub(count));
                (axes.into_iter().filter(|_| self.rng.one_in(3)).collect(), summed)
            }
        };
        let mut sizes = left.sizes(&[&*batch, &summed].concat())?;
        let free = if form.is_some() { 1 } else { self.rng.choice([1, 1, 1, 0, 2])? };
        sizes.extend(
            (0..free).map(|_| if self.rng.one_in(3) { left.shape.last().copied().unwrap_or(2) } else { self.extent() }),
        );
        // Where each of those axes is in the second operand.
        let mut places: Vec<usize> = (0..sizes.len()).collect();
        match form {
            Some("scores") => places.swap(rank - 2, rank - 1),
            None if self.rng.bool() => self.rng.shuffle(&mut places),
            _ => {}
        }
        let proposed = left.with_shape(sizes);
        let y = self.fitting(call, 1, left.with_shape(proposed.sizes(&inverse(&places))?))?;
        let (right, used) = (self.ty(y), batch.len() + summed.len());
        // A value that was already there has its own shape, in which axes of the right sizes may be found.
        if right.sizes(&places[..used]).as_deref() != Some(&proposed.shape[..used]) {
            places.clear();
            for &size in &proposed.shape[..used] {
                places.push((0..right.rank()).find(|axis| right.shape[*axis] == size && !places.contains(axis))?);
            }
        }
        let lists = [&*batch, &places[..batch.len()], &summed, &places[batch.len()..used]];
        let node = DOT_FIELDS
            .into_iter()
            .zip(lists)
            .fold(op(call.name, [x, y]), |node, (name, axes)| node.with(name, signed(axes)));
        Some(self.perhaps_widened(call, node, left.dtype))
    }

    fn perhaps_widened(&mut self, call: &Call<'_>, node: Node, dtype: Dtype) -> Node {
        let wide = [Dtype::F32, Dtype::I32, Dtype::unsigned(32)].into_iter().find(|&wide| kind(wide) == kind(dtype));
        match wide.filter(|wide| wide.width() > dtype.width() && (call.has("wider") || self.rng.one_in(4))) {
            Some(wide) => node.with("to", dtype_name(wide)),
            None => node,
        }
    }

    /// The places of the two axes that are not spatial, and then of those that are.
    fn layout(&mut self, rank: usize, form: usize, is_kernel: bool) -> Vec<usize> {
        match (form, is_kernel) {
            (0, _) => (0..rank).collect(),
            (1, false) => [0, rank - 1].into_iter().chain(1..rank - 1).collect(),
            (1, true) => [rank - 1, rank - 2].into_iter().chain(0..rank - 2).collect(),
            _ => self.rng.permutation(rank),
        }
    }

    /// `last` has the features last, `point` a kernel of one element, `wide` a kernel that is larger than the image,
    /// and `depthwise` a group for each feature.
    pub(super) fn convolution(&mut self, call: &Call<'_>) -> Option<Node> {
        let (x, ty) = self.first(call)?;
        let (rank, form) = (ty.rank(), if call.has("last") { 1 } else { self.rng.usize(..3) });
        need(rank >= 2)?;
        let layouts = [false, true, false].map(|is_kernel| self.layout(rank, form, is_kernel));
        let input = ty.sizes(&layouts[0])?;
        let mut divisor = |size: usize| {
            self.rng.choice((2..=size).filter(|&part| size.is_multiple_of(part)).collect::<Vec<_>>()).unwrap_or(1)
        };
        let (some_features, some_batches) = (divisor(input[1]), divisor(input[0]));
        let (groups, batch_groups) = match self.rng.usize(..10) {
            _ if call.has("depthwise") => (input[1].max(1), 1),
            0 | 1 => (some_features, 1),
            2 => (1, some_batches),
            _ => (1, 1),
        };
        let most = if call.has("point") { 1 } else { 3 };
        let mut kernel = vec![groups * batch_groups * self.rng.usize(1..=3), input[1] / groups];
        kernel
            .extend(input[2..].iter().map(|&size| if call.has("wide") { size + 2 } else { self.rng.usize(1..=most) }));
        let weights =
            self.fitting(call, 1, Type::new(ty.dtype, ty.with_shape(&*kernel).sizes(&inverse(&layouts[1]))?))?;
        let mut node = op(call.name, [x, weights])
            .with("feature_group_count", groups as i64)
            .with("batch_group_count", batch_groups as i64);
        if !call.has("point") || self.rng.bool() {
            node = self.sliding(node, &input[2..], &kernel[2..], ["lhs_dilation", "rhs_dilation"]);
        }
        if self.rng.one_in(8) {
            node = node.with("window_reversal", (2..rank).map(|_| self.rng.i64(0..=1)).collect::<Vec<_>>());
        }
        node = LAYOUT_FIELDS.into_iter().zip(&layouts).fold(node, |node, (name, axes)| node.with(name, signed(axes)));
        Some(self.perhaps_widened(call, node, ty.dtype))
    }

    /// Draws strides, dilations and padding for a window of `sizes`, such that it fits at least once.
    pub(super) fn sliding(&mut self, node: Node, lengths: &[usize], sizes: &[usize], dilations: [&str; 2]) -> Node {
        let [strides, spreads, gaps] = [(2, 3), (6, 2), (5, 2)].map(|(rarity, most)| {
            let most = if self.rng.one_in(rarity) { most } else { 1 };
            sizes
                .iter()
                .map(|&size| if size > 1 || self.rng.one_in(4) { self.rng.i64(1..=most) } else { 1 })
                .collect::<Vec<_>>()
        });
        let (least, is_padded, mut padding) = (if self.rng.one_in(6) { -1 } else { 0 }, self.rng.bool(), Vec::new());
        for axis in 0..sizes.len() {
            let (length, size) =
                ((lengths[axis] as i64 - 1) * spreads[axis] + 1, (sizes[axis] as i64 - 1) * gaps[axis] + 1);
            let [low, high] = [(); 2].map(|()| if is_padded { self.rng.i64(least..size) } else { 0 });
            let missing = (size - length - low - high).max(0);
            padding.extend([low + missing / 2, high + missing - missing / 2]);
        }
        node.with("window_strides", strides)
            .with(dilations[0], spreads)
            .with(dilations[1], gaps)
            .with("padding", padding)
    }
}
