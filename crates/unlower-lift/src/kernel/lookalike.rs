//! How a kernel differs from the operator that its name promises.

use std::collections::BTreeSet;

use unlower_analysis::Kind;

use super::{Job, Lifted, trials};
use crate::element::Element;
use crate::formula::{Expr, Formula, Load};

const TOLERANCE: f64 = 2e-2;
const MOST_COMPARED: u64 = 4096;

/// The first element on which they disagree, in words; `None` if they agree, or its formula gives no sizes to try.
pub(crate) fn difference(job: &Job<'_>, lifted: &Lifted, kind: Kind) -> Option<String> {
    let ([output], None) = (&lifted.outputs[..], lifted.sampled) else { return None };
    let [piece] = &output.pieces[..] else { return None };
    let (formula, count) = (&piece.formula, piece.count());
    let terms = |expr: &(Expr, Element)| match &expr.0 {
        Expr::Reduce { axes, windows, .. } => {
            Some(formula.count(axes.iter().copied().chain(windows.iter().map(|window| window.tap))))
        }
        _ => None,
    };
    let length = formula.exprs.iter().filter_map(terms).max().filter(|_| output.element.is_float())?;
    let mut trial = trials::run(job, &output.pieces, trials::SMALL, None, &mut fastrand::Rng::with_seed(0)).ok()?;
    let sources: BTreeSet<usize> = formula.loads().map(|load| load.source).collect();
    let (what, expected): (String, Vec<f64>) = if kind == Kind::Matmul {
        let (right, left): (Vec<&Load>, Vec<_>) =
            formula.loads().partition(|load| outer_axes(formula, load).contains(&(formula.outer.max(1) - 1)));
        let ([a], [b]) = (&left[..], &right[..]) else { return None };
        let n = formula.count(outer_axes(formula, b).into_iter().filter(|axis| !outer_axes(formula, a).contains(axis)));
        let at = |load: &Load, index| load.stored.read(&trial.before[load.source], index);
        let element = |place: u64| (0..length).map(|k| at(a, place / n * length + k) * at(b, k * n + place % n)).sum();
        (format!("a {}×{length}×{n} matmul", count / n), (0..count.min(MOST_COMPARED)).map(element).collect())
    } else {
        let input = formula
            .loads()
            .find(|load| load.strides.iter().any(|stride| stride.0 >= formula.outer) || load.index.is_some())?;
        // A norm's scale and shift become 1.
        for &source in sources.iter().filter(|&&source| source != input.source) {
            let ones = input.stored.encode([1.0]);
            trial.before[source].iter_mut().zip(ones.iter().cycle()).for_each(|(byte, one)| *byte = *one);
        }
        trial.after.clone_from(&trial.before);
        job.run(&mut trial.after, None).ok().filter(|_| count.is_multiple_of(length))?;
        let shift = if sources.len() > 2 { 1.0 } else { 0.0 };
        let row = |row: u64| {
            let lane: Vec<f64> = (0..length)
                .map(|column| input.stored.read(&trial.before[input.source], row * length + column))
                .collect();
            lane_function(kind, &lane).into_iter().map(move |value| value + shift)
        };
        let rows = (count / length).min(MOST_COMPARED.div_ceil(length));
        (format!("a {} of rows of {length}", kind.name().replace('_', " ")), (0..rows).flat_map(row).collect())
    };
    (0..).zip(expected).find_map(|(place, want)| {
        let got = output.element.read(&trial.after[output.source], piece.address(place));
        let is_close = (got - want).abs() <= TOLERANCE * want.abs().max(if kind == Kind::Softmax { 0.0 } else { 0.1 });
        (!is_close).then(|| format!("on random inputs its element {place} is {got:.5}, where {what} gives {want:.5}"))
    })
}

/// The output's axes along which a load's address changes.
fn outer_axes(formula: &Formula, load: &Load) -> BTreeSet<usize> {
    let listed = load.index.map(|index| formula.dependence().swap_remove(index.1)).unwrap_or_default();
    let mut axes: BTreeSet<usize> = load.strides.iter().map(|stride| stride.0).chain(listed).collect();
    for (expr, _) in &formula.exprs {
        if let Expr::Reduce { windows, .. } = expr {
            axes.extend(Vec::from_iter(
                windows.iter().filter(|window| axes.contains(&window.input)).map(|window| window.position),
            ));
        }
    }
    axes.retain(|&axis| axis < formula.outer);
    axes
}

fn lane_function(kind: Kind, lane: &[f64]) -> Vec<f64> {
    let mean = |each: &dyn Fn(f64) -> f64| lane.iter().map(|&value| each(value)).sum::<f64>() / lane.len() as f64;
    if kind == Kind::Softmax {
        let total = mean(&f64::exp) * lane.len() as f64;
        return lane.iter().map(|value| value.exp() / total).collect();
    }
    let centre = if kind == Kind::LayerNorm { mean(&|value| value) } else { 0.0 };
    let spread = mean(&|value| (value - centre).powi(2)).sqrt();
    lane.iter().map(|value| (value - centre) / spread).collect()
}
