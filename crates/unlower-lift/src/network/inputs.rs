//! Guesses which uploads are the network's inputs, and not its weights.
//!
//! An input is at the head of the longest path on which a tensor is what is worked on, and never the weights of a
//! product, a table or a broadcast operand. If all the weights were there before it, so is what is uploaded after it.

use std::collections::BTreeSet;

use unlower_webgpu::App;

use super::{Network, Origin};
use crate::contraction::Contraction;
use crate::formula::{Expr, ExprId, Formula, Load};

/// The longest such paths to a step.
#[derive(Clone, Default)]
struct Paths {
    /// 1 for an upload that has at most been moved.
    length: usize,
    heads: BTreeSet<usize>,
    has_reduction: bool,
}

struct Operand {
    paths: Paths,
    /// Whether it is what is worked on.
    is_data: bool,
    /// Whether it is in a reduction, or is a table.
    is_multiplied: bool,
}

/// `weights` gets the uploads that are a product's weights, also after steps that only move them.
fn paths_to(
    network: &Network,
    step: usize,
    earlier: &[Paths],
    weights: &mut BTreeSet<usize>,
    weights_are_left: &mut bool,
) -> Paths {
    let (own, mut best) = (&network.steps[step], Paths::default());
    for formula in own.formulas() {
        let mut roles = Roles {
            formula,
            dependence: formula.dependence(),
            seen: vec![false; formula.exprs.len()],
            data: Vec::new(),
        };
        roles.follow(formula.root());
        let mut operands = Vec::new();
        for (id, (expr, _)) in formula.exprs.iter().enumerate() {
            let Expr::Load(load) = expr else { continue };
            let origins: BTreeSet<Origin> =
                network.runs(step, formula, load).into_iter().flatten().map(|run| run.origin).collect();
            let paths = origins.into_iter().filter_map(|origin| match origin {
                Origin::Upload(upload) => {
                    Some(Paths { length: 1, heads: BTreeSet::from([upload]), has_reduction: false })
                }
                other => Some(earlier[other.step()?].clone()),
            });
            // What is added to a lookup's result is a table of positions.
            let is_table = load.stored.is_float() && formula.loads().any(|load| formula.is_lookup(load));
            for paths in paths {
                let is_data = (roles.data.contains(&id) || roles.data.is_empty()) && !(is_table && paths.length == 1);
                operands.push(Operand { paths, is_data, is_multiplied: is_multiplied(formula, load) });
            }
        }
        // With channels first, a layer's weights are on the left, and an earlier layer's result is on the right.
        let is_layer = |operand: &Operand| operand.paths.has_reduction && operand.is_multiplied;
        let has_layer = operands.iter().any(is_layer);
        if has_layer
            && (formula.outer == 0 || !operands.iter().any(|operand| operand.is_data && operand.paths.has_reduction))
        {
            *weights_are_left |= formula.outer > 1;
            operands.iter_mut().for_each(|operand| operand.is_data = is_layer(operand));
        } else if !has_layer
            && roles.bias_is_left().unwrap_or(*weights_are_left && formula.outer > 1)
            && operands.iter().any(|operand| !operand.is_data && operand.is_multiplied)
        {
            operands.iter_mut().for_each(|operand| operand.is_data = operand.is_multiplied && !operand.is_data);
        }
        for Operand { paths, is_data, is_multiplied } in operands {
            if !is_data {
                weights.extend(paths.heads.into_iter().filter(|_| paths.length == 1 && is_multiplied));
            } else if is_multiplied || paths.length == best.length {
                (best.length, best.has_reduction) =
                    (best.length.max(paths.length), best.has_reduction || paths.has_reduction);
                best.heads.extend(paths.heads);
            } else if paths.length > best.length {
                best = paths;
            }
        }
        best.has_reduction |= formula.reductions() > 0;
    }
    let only_moves = |formula: &Formula| formula.is_movement() && !formula.loads().any(|load| formula.is_lookup(load));
    best.length += usize::from(best.length > 0 && !own.formulas().all(only_moves));
    best
}

pub(crate) fn guess_inputs(app: &App, network: &Network) -> BTreeSet<usize> {
    let (mut paths, mut weights, mut weights_are_left) = (Vec::new(), BTreeSet::new(), false);
    // Later layers tell on which side the first one has its weights.
    for _ in 0..2 {
        (paths, weights) = Default::default();
        for step in 0..network.steps.len() {
            paths.push(paths_to(network, step, &paths, &mut weights, &mut weights_are_left));
        }
    }
    let mut is_read = vec![false; network.steps.len()];
    for (step, own) in network.steps.iter().enumerate() {
        let writers = network.reads(app, step).into_iter().filter_map(|run| run.origin.step()).chain(own.fused);
        writers.for_each(|writer| is_read[writer] = true);
    }
    let returned =
        network.readbacks.iter().flat_map(|(_, view)| network.read_back(view)).filter_map(|run| run.origin.step());
    let ends: BTreeSet<usize> = returned.chain((0..is_read.len()).filter(|&step| !is_read[step])).collect();
    let mut inputs = BTreeSet::new();
    for end in ends {
        let Some(&first) = paths[end].heads.first() else { continue };
        inputs.extend(&paths[end].heads);
        let later = (first..network.upload_times.len()).take_while(|&upload| network.upload_times[upload] <= end);
        if weights.range(..first).count() > 1 && later.clone().all(|upload| !weights.contains(&upload)) {
            inputs.extend(later);
        }
    }
    inputs
}

fn is_multiplied(formula: &Formula, load: &Load) -> bool {
    load.strides.iter().any(|stride| stride.0 >= formula.outer) || formula.is_lookup(load)
}

struct Roles<'a> {
    formula: &'a Formula,
    dependence: Vec<Vec<usize>>,
    seen: Vec<bool>,
    /// The loads of what is worked on.
    data: Vec<ExprId>,
}

impl Roles<'_> {
    /// Whether a matmul's bias goes with its left side, which is then the weights; `None` without a bias.
    fn bias_is_left(&self) -> Option<bool> {
        let formula = self.formula;
        let is_window = |expr: &(Expr, _)| matches!(&expr.0, Expr::Reduce { windows, .. } if !windows.is_empty());
        if formula.exprs.iter().any(is_window) {
            return Some(false);
        }
        let is_bias = |load: &&Load| !is_multiplied(formula, load) && (1..formula.outer).contains(&load.strides.len());
        let bias = formula.loads().find(is_bias)?;
        Some(bias.strides.iter().all(|stride| stride.0 + 1 < formula.outer) && formula.reductions() == 1)
    }

    fn follow(&mut self, id: ExprId) {
        if std::mem::replace(&mut self.seen[id], true) {
            return;
        }
        let operands = match &self.formula.exprs[id].0 {
            Expr::Load(load @ Load { index: Some((_, index)), .. }) if self.formula.is_lookup(load) => vec![*index],
            Expr::Load(_) => return self.data.push(id),
            Expr::Constant(_) | Expr::Table { .. } => Vec::new(),
            Expr::Apply(_, operands) => operands.clone(),
            Expr::Reduce { windows, .. }
                if let Some(Contraction { data, weights, .. }) = self.formula.contraction(id, &self.dependence) =>
            {
                // Weights are the same for a whole batch.
                let spans =
                    |side: &[ExprId], axis: &usize| side.iter().any(|&factor| self.dependence[factor].contains(axis));
                let is_batched = windows.is_empty()
                    && self.dependence[id].iter().any(|axis| spans(&data, axis) && spans(&weights, axis));
                if is_batched || self.formula.has_softmax() {
                    return data.into_iter().chain(weights).for_each(|factor| self.follow(factor));
                }
                data
            }
            Expr::Reduce { body, .. } | Expr::Softmax { body, .. } => vec![*body],
        };
        // Beside a reduction, a plain load of its size is a bias or a residual, whose path is shorter.
        let is_reduction = |id: ExprId| matches!(self.formula.exprs[id].0, Expr::Reduce { .. });
        let size = |id: ExprId| (self.formula.count(self.dependence[id].iter().copied()), is_reduction(id));
        let largest = operands.iter().map(|&operand| size(operand)).max();
        let chosen: Vec<ExprId> = operands.into_iter().filter(|&operand| Some(size(operand)) == largest).collect();
        chosen.into_iter().for_each(|operand| self.follow(operand));
    }
}
