//! Kinds that show in a formula's addresses, and are lost in its ONNX operators.

use unlower_analysis::{Fact, Kind};
use unlower_simulate::Op;

use super::{Operator, alone, elements};
use crate::formula::{Expr, Formula, Load};
use crate::network::Network;

/// A stencil has at most so many points.
const STENCIL_POINTS: u64 = 256;

/// A formula with more reductions or loads is a recurrence that has been unrolled, and its parts mean nothing.
const REDUCTIONS: usize = 12;
const LOADS: usize = 20;

pub(super) fn special(network: &Network, step: usize) -> Option<Operator> {
    let own = &network.steps[step];
    let largest = own.formulas().max_by_key(|formula| formula.work()).filter(|_| !own.is_absorbed)?;

    let reductions = largest.reductions();
    if reductions > REDUCTIONS || largest.loads().count() > LOADS + reductions {
        Some(Operator { facts: vec![("recurrence", Fact::Yes)], ..alone(network, step, Kind::Unknown, &[]) })
    } else if let Some(size) = running_sum(largest) {
        let sums = alone(network, step, Kind::Reduce, &[("rows", elements(own).div_ceil(size)), ("size", size)]);
        Some(Operator { facts: vec![("cumulative", Fact::Yes), ("function", Fact::Word("sum"))], ..sums })
    } else if let Some(points) = stencil_points(largest) {
        Some(alone(network, step, Kind::Stencil, &[("elements", elements(own)), ("points", points)]))
    } else if let Some((size, pairs)) = rotation(largest) {
        let dims = vec![("rows", Fact::Size(size.map(|size| elements(own) / size))), ("size", Fact::Size(size))];
        Some(Operator { dims, facts: vec![("pairs", Fact::Word(pairs))], ..alone(network, step, Kind::Rope, &[]) })
    } else if has_irregular_product(largest) {
        Some(Operator { facts: vec![("irregular_product", Fact::Yes)], ..alone(network, step, Kind::Unknown, &[]) })
    } else if own.formulas().all(|formula| formula.is_movement() || formula.exprs.len() == 1)
        && own.formulas().any(|formula| formula.loads().any(|load| is_irregular(formula, load)))
    {
        Some(alone(network, step, Kind::DataMovement, &[("elements", elements(own))]))
    } else {
        None
    }
}

/// Whether its addresses are listed, or some places share theirs with others in a way that no window explains.
pub(crate) fn is_irregular(formula: &Formula, load: &Load) -> bool {
    let mut strides: Vec<(u64, u64)> =
        load.strides.iter().map(|&(axis, stride)| (stride.unsigned_abs(), formula.sizes[axis] as u64)).collect();
    strides.sort_unstable();
    let overlaps = strides.windows(2).any(|pair| pair[1].0 <= pair[0].0 * (pair[0].1 - 1));
    overlaps || load.index.is_some() && !formula.is_lookup(load)
}

/// A sum of products of two tensors, one of which is read in no regular order.
fn has_irregular_product(formula: &Formula) -> bool {
    let dependence = formula.dependence();
    formula.exprs.iter().any(|(expr, _)| {
        let Expr::Reduce { op: Op::Add, body, .. } = expr else { return false };
        let loads: Vec<&Load> = formula
            .factors(*body)
            .into_iter()
            .filter(|&factor| !dependence[factor].is_empty())
            .filter_map(|factor| formula.load(factor))
            .collect();
        loads.len() > 1 && loads.iter().any(|load| is_irregular(formula, load))
    })
}

/// The length of a sum under a triangular mask.
fn running_sum(formula: &Formula) -> Option<u64> {
    let sums = formula.exprs.iter().filter_map(|expr| {
        if let Expr::Reduce { op: Op::Add, axes, body, .. } = &expr.0 { Some((axes, *body)) } else { None }
    });
    sums.filter(|_| formula.reductions() == 1).find_map(|(axes, body)| {
        let [load, mask] = formula.factors(body)[..] else { return None };
        let (Expr::Load(_), Expr::Table { values, .. }) = (&formula.exprs[load].0, &formula.exprs[mask].0) else {
            return None;
        };
        let size = formula.count(axes.iter().copied());
        let length = |row: &[f64]| row.iter().take_while(|&&value| value == 1.0).count();
        let rows = || values.chunks(size as usize);
        let is_triangle =
            rows().zip(rows().skip(1)).take(size as usize - 1).all(|(row, next)| length(next) == length(row) + 1);
        (is_triangle && size > 2 && rows().count() as u64 >= size).then_some(size)
    })
}

/// A reduction of a few neighbours in one tensor, with fixed weights or with edges that wrap or clamp.
fn stencil_points(formula: &Formula) -> Option<u64> {
    formula.exprs.iter().find_map(|(expr, _)| {
        let Expr::Reduce { axes, windows, body, .. } = expr else { return None };
        let points = formula.count(axes.iter().copied().chain(windows.iter().map(|window| window.tap)));
        let (loads, constants): (Vec<_>, Vec<_>) = formula
            .factors(*body)
            .into_iter()
            .map(|factor| &formula.exprs[factor].0)
            .partition(|expr| matches!(expr, Expr::Load(_)));
        let [Expr::Load(load)] = loads[..] else { return None };
        let is_fixed = constants.iter().all(|expr| matches!(expr, Expr::Table { .. } | Expr::Constant(_)));
        let has_weights = constants.iter().any(|expr| matches!(expr, Expr::Table { .. }));
        let is_shared = formula.reach(load).count() as u64 * 2 <= formula.count(0..formula.outer) * points;
        let slides =
            if windows.is_empty() { is_irregular(formula, load) && is_shared } else { has_weights && axes.is_empty() };
        (is_fixed && slides && points <= STENCIL_POINTS).then_some(points)
    })
}

/// `x × cos ± partner × sin`, where the partner is the other of a pair: the size of a head, and how it is paired.
fn rotation(formula: &Formula) -> Option<(Option<u64>, &'static str)> {
    let Expr::Apply(Op::Add | Op::Sub, terms) = &formula.exprs[formula.root()].0 else { return None };
    let loads = |term: usize| formula.factors(term).into_iter().filter_map(|id| formula.load(id));
    let has_signs = |axis: usize| {
        let is_signed = |id: usize| match &formula.exprs[id].0 {
            Expr::Table { axes, values } => axes.contains(&axis) && values.iter().any(|&value| value < 0.0),
            _ => false,
        };
        terms.iter().any(|&term| formula.factors(term).into_iter().any(is_signed))
    };
    // Either one load is of the element and the other of its partner, or they are of the pair's first and second.
    let pair_axis = |a: &Load, b: &Load| {
        let mut differences = a.strides.iter().zip(&b.strides).filter(|(own, other)| own != other);
        match (differences.next(), differences.next()) {
            (Some((&(axis, stride), other)), None) => {
                (*other == (axis, -stride) && b.offset - a.offset == stride).then_some(axis)
            }
            (None, _) => (0..formula.outer).find(|&axis| {
                a.strides.iter().all(|stride| stride.0 != axis)
                    && formula.count(axis + 1..formula.outer) == a.offset.abs_diff(b.offset)
            }),
            _ => None,
        }
    };
    let pairs = loads(terms[0]).flat_map(|a| loads(terms[1]).map(move |b| (a, b)));
    let axis = pairs
        .filter(|(a, b)| a.source == b.source)
        .find_map(|(a, b)| pair_axis(a, b).filter(|&axis| formula.sizes[axis] == 2 && has_signs(axis)))?;
    // A rotation has one angle for all, and a complex product one for each element.
    let varies = |expr: &(Expr, _)| match &expr.0 {
        Expr::Table { axes, .. } => axes.len() > 1,
        Expr::Load(load) => load.strides.iter().filter(|stride| stride.0 != axis).count() + 1 < formula.outer,
        _ => false,
    };
    (axis + 1 < formula.outer || formula.exprs.iter().any(varies)).then_some(())?;
    Some(match axis + 1 == formula.outer {
        // A head's pairs and the rows around it are one axis to the loads.
        true => (None, "interleaved"),
        false => (Some(formula.count(axis..formula.outer)), "halves"),
    })
}
