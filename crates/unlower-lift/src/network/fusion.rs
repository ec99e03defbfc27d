//! Pairs of dispatches that make sense only together:
//! im2col and its matmul, or the halves of a split matmul or attention.

use hashbrown::HashMap;
use unlower_simulate::Op;
use unlower_webgpu::App;

use super::{Network, Step};
use crate::Progress;
use crate::formula::{Expr, Formula};
use crate::kernel::{Job, Role, lift_all};
use crate::launches::Launches;
use crate::limits::WHOLE_TERMS;

/// The network again, with each such pair as one step.
pub(crate) fn fuse(app: &App, launches: &Launches<'_>, network: Network, progress: Progress<'_>) -> Network {
    let mut readers: HashMap<usize, Vec<usize>> = HashMap::new();
    for step in 0..network.steps.len() {
        for writer in network.reads(app, step).iter().filter_map(|run| run.origin.step()) {
            let readers = readers.entry(writer).or_default();
            readers.extend((readers.last() != Some(&step)).then_some(step));
        }
    }
    let (mut jobs, mut known, mut pairs) = (Vec::new(), HashMap::new(), Vec::new());
    for first in 0..network.steps.len() {
        let Some(&[second]) = readers.get(&first).map(Vec::as_slice) else { continue };
        if is_promising(&network.steps[first], &network.steps[second])
            && let Some((job, bindings)) = joined(app, launches, first, second)
        {
            let key = (launches.of[first].clone().ok(), launches.of[second].clone().ok(), job.last().bindings.clone());
            let index = *known.entry(key).or_insert_with(|| {
                jobs.push(job);
                jobs.len() - 1
            });
            pairs.push((first, second, index, bindings));
        }
    }
    if pairs.is_empty() {
        return network;
    }
    let (outcomes, mut steps) = (lift_all(&jobs.iter().collect::<Vec<_>>(), progress), network.steps);
    for (first, second, index, bindings) in pairs {
        let step = Step {
            outcome: outcomes[index].clone(),
            bindings,
            fused: Some(first),
            is_absorbed: false,
            is_assumed: false,
        };
        let is_named = |expr: &Expr| {
            matches!(expr, Expr::Softmax { .. }) || matches!(expr, Expr::Reduce { windows, .. } if !windows.is_empty())
        };
        let is_longer_product = is_plain_sum(&steps[second])
            && step.formulas().all(|formula| has_contraction(formula) && formula.reductions() == 1);
        if step.lifted().is_some_and(|lifted| lifted.opaque.is_empty())
            && (has(&step, is_named) || is_longer_product)
            && steps[first].fused.is_none()
            && steps[second].fused.is_none()
        {
            (steps[second], steps[first].is_absorbed) = (step, true);
        }
    }
    Network::of(app, steps)
}

fn has(step: &Step, wanted: impl Fn(&Expr) -> bool) -> bool {
    step.formulas().any(|formula| formula.exprs.iter().any(|expr| wanted(&expr.0)))
}

fn has_contraction(formula: &Formula) -> bool {
    let dependence = formula.dependence();
    (0..formula.exprs.len()).any(|id| formula.contraction(id, &dependence).is_some())
}

fn is_plain_sum(step: &Step) -> bool {
    let is_of_load = |formula: &Formula, body: usize| matches!(formula.exprs[body].0, Expr::Load(_));
    step.formulas().any(|formula| {
        formula
            .exprs
            .iter()
            .any(|expr| matches!(expr.0, Expr::Reduce { op: Op::Add, body, .. } if is_of_load(formula, body)))
    })
}

fn is_promising(first: &Step, second: &Step) -> bool {
    let is_opaque = |step: &Step| step.lifted().is_some_and(|lifted| !lifted.opaque.is_empty());
    let has_powers = |step: &Step| {
        is_opaque(step) || has(step, |expr| matches!(expr, Expr::Apply(Op::Exp | Op::Exp2, _) | Expr::Softmax { .. }))
    };
    let has_sum = |step: &Step| has(step, |expr| matches!(expr, Expr::Reduce { op: Op::Add, .. }));
    let outputs = first.lifted().map_or(0, |lifted| lifted.outputs.len() + lifted.opaque.len());
    let unfolds = |formula: &Formula| {
        let count = formula.count(0..formula.outer);
        formula.is_movement()
            && count <= WHOLE_TERMS
            && formula.loads().any(|load| formula.reach(load).count() < count as usize)
    };
    let is_whole = first.lifted().is_some_and(|lifted| lifted.sampled.is_none());
    let is_im2col = first.formulas().any(unfolds) && has_sum(second);
    let is_split_sum = first.formulas().any(has_contraction) && is_plain_sum(second) && !has_powers(second);
    let is_split_softmax = outputs > 1 && has_powers(first) && has_powers(second);
    is_whole && !first.is_assumed && !second.is_assumed && (is_im2col || is_split_sum || is_split_softmax)
}

/// One job for both, in which what the first writes is what the second reads.
fn joined<'a>(
    app: &App,
    launches: &Launches<'a>,
    first: usize,
    second: usize,
) -> Option<(Job<'a>, Vec<(usize, usize)>)> {
    let (earlier, later) = (launches.get(first)?, launches.get(second)?);
    let (mut job, mut stage) = (earlier.job.clone(), later.job.last().clone());
    let mut bindings: Vec<_> = earlier.bindings.iter().map(|&binding| (first, binding)).collect();
    for slot in &mut stage.bindings {
        let own = &app.dispatches[second].bindings[later.bindings[slot.2]];
        let is_link = |&binding: &usize| {
            let other = &app.dispatches[first].bindings[binding];
            other.writes && !own.writes && other.resource == own.resource
        };
        slot.2 = earlier.bindings.iter().position(is_link).unwrap_or_else(|| {
            bindings.push((second, later.bindings[slot.2]));
            job.sources.push(later.job.sources[slot.2].clone());
            job.sources.len() - 1
        });
    }
    let is_linked =
        stage.bindings.iter().any(|slot| slot.2 < earlier.bindings.len() && job.sources[slot.2].role == Role::Data);
    job.stages.push(stage);
    is_linked.then_some((job, bindings))
}
