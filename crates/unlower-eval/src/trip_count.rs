//! How often a recorded `while` loop runs.

use unlower_tensor::{Binary, Comparison, Graph, NodeId, Primitive};

/// For a loop whose test compares a counter with a limit that does not change. Each of `current` has its initial value
/// as its operand, and `next` has what the body makes of it.
pub(crate) fn trip_count(graph: &Graph, test: NodeId, current: &[NodeId], next: &[NodeId]) -> Option<u64> {
    let bare = |id: NodeId| {
        std::iter::successors(Some(id), |&id| {
            (graph[id].primitive == Primitive::Reshape).then(|| graph[id].operands[0])
        })
        .last()
    };
    let scalar = |id: NodeId| graph.fold(id).filter(|tensor| tensor.ty().count() == 1)?.integer(0);
    let turn = |id: NodeId| {
        Some((*graph[id].operands.first()?, bare(*next.get(current.iter().position(|&known| known == id)?)?)?))
    };
    let invariant = |id: NodeId| {
        scalar(id).or_else(|| {
            turn(bare(id)?).filter(|&(_, next)| Some(next) == bare(id)).and_then(|(initial, _)| scalar(initial))
        })
    };
    let counter = |id: NodeId| {
        let (id, (initial, next)) = (bare(id)?, turn(bare(id)?)?);
        let step = match (&graph[next].primitive, &graph[next].operands[..]) {
            (Primitive::Binary(Binary::Add), &[own, step] | &[step, own]) if bare(own) == Some(id) => invariant(step)?,
            (Primitive::Binary(Binary::Sub), &[own, step]) if bare(own) == Some(id) => -invariant(step)?,
            _ => return None,
        };
        Some((scalar(initial)?, step))
    };
    let test = &graph[bare(test)?];
    let (&Primitive::Compare(comparison), &[left, right]) = (&test.primitive, &test.operands[..]) else { return None };
    // The test is `left - right` against 0, and that difference changes by `step` each turn.
    let (difference, step) = match counter(left) {
        Some((start, step)) => (start - invariant(right)?, step),
        None => counter(right).and_then(|(start, step)| Some((invariant(left)? - start, -step)))?,
    };
    let (distance, speed) = match comparison {
        Comparison::Lt => (-difference, step),
        Comparison::Le => (1 - difference, step),
        Comparison::Gt => (difference, -step),
        Comparison::Ge => (difference + 1, -step),
        Comparison::Ne if step != 0 && difference % step == 0 && -difference / step >= 0 => (-difference / step, 1),
        _ => return None,
    };
    if distance <= 0 { Some(0) } else { (speed > 0).then(|| (distance + speed - 1) / speed)?.try_into().ok() }
}
