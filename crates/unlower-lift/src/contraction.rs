//! Which sums in a formula are the product of two tensors, and which of those is the weights.

use unlower_simulate::Op;

use crate::formula::{Axis, COMPONENTS, Expr, ExprId, Formula};

/// A sum of products, with its factors on the two sides of a matmul or a convolution.
pub(crate) struct Contraction {
    pub axes: Vec<Axis>,
    pub data: Vec<ExprId>,
    pub weights: Vec<ExprId>,
}

impl Formula {
    /// How the sum `id` is a product of two tensors, if it is.
    pub fn contraction(&self, id: ExprId, dependence: &[Vec<Axis>]) -> Option<Contraction> {
        let Expr::Reduce { op: Op::Add, axes, windows, body } = &self.exprs[id].0 else { return None };
        let (mut axes, mut factors) = (axes.clone(), self.factors(*body));
        let is_within =
            |small: ExprId, large: ExprId| dependence[small].iter().all(|axis| dependence[large].contains(axis));
        // Blocks that are summed and then scaled, as quantised weights are, are one longer sum.
        for place in 0..factors.len() {
            let Some(inner) = self.contraction(factors[place], dependence).filter(|_| windows.is_empty()) else {
                continue;
            };
            let others: Vec<ExprId> = factors.iter().copied().filter(|&other| other != factors[place]).collect();
            let sides = [inner.data, inner.weights].concat();
            let is_plain = matches!(&self.exprs[factors[place]].0, Expr::Reduce { windows, .. } if windows.is_empty());
            if is_plain && others.iter().all(|&other| sides.iter().any(|&side| is_within(other, side))) {
                axes.extend(inner.axes);
                factors = [sides, others].concat();
                break;
            }
        }
        let is_fixed = |&factor: &ExprId| matches!(self.exprs[factor].0, Expr::Table { .. } | Expr::Constant(_));
        let (data, weights): (Vec<_>, Vec<_>) = if let Some(window) = windows.first() {
            factors.iter().partition(|&&factor| {
                !dependence[factor].contains(&window.tap) && dependence[factor].contains(&window.input)
            })
        } else {
            factors.sort_by_key(|&factor| std::cmp::Reverse(self.count(dependence[factor].iter().copied())));
            let (first, second): (Vec<_>, Vec<_>) = factors.iter().partition(|&&factor| is_within(factor, factors[0]));
            match second.first() {
                Some(_) => self.sides(first, second, dependence),
                // A matrix times a vector.
                None => {
                    let is_summed = |factor: &&ExprId| dependence[**factor].iter().all(|axis| axes.contains(axis));
                    let (vector, matrix): (Vec<_>, Vec<_>) = factors.iter().partition(is_summed);
                    let is_short = |factor: &&ExprId| !is_within(factors[0], **factor);
                    let is_single = !matrix.is_empty() && !vector.iter().all(is_fixed);
                    let (vector, matrix) =
                        if is_single { (vector, matrix) } else { factors.iter().partition(is_short) };
                    (!vector.iter().all(is_fixed)).then_some((vector, matrix))?
                }
            }
        };
        let spans = |side: &[ExprId], axis: &Axis| side.iter().any(|&factor| dependence[factor].contains(axis));
        // A fixed mix of a colour's or a point's components is no layer.
        let is_mix = windows.is_empty()
            && self.count(axes.iter().copied()) <= COMPONENTS
            && [&data, &weights].iter().any(|side| side.iter().all(is_fixed));
        let is_product = !data.is_empty() && !weights.is_empty() && !is_mix;
        (is_product && axes.iter().all(|axis| spans(&data, axis) && spans(&weights, axis))).then_some(Contraction {
            axes,
            data,
            weights,
        })
    }

    /// The weights are the side that has the output's innermost axis to itself.
    fn sides(&self, a: Vec<ExprId>, b: Vec<ExprId>, dependence: &[Vec<Axis>]) -> (Vec<ExprId>, Vec<ExprId>) {
        let (in_a, in_b) = (&dependence[a[0]], &dependence[b[0]]);
        let innermost = |own: &[Axis], other: &[Axis]| own.iter().copied().filter(|axis| !other.contains(axis)).max();
        if innermost(in_a, in_b) > innermost(in_b, in_a) { (b, a) } else { (a, b) }
    }
}
