//! Puts twists together, and moves the result to another opset or wires it otherwise.

use unlower_fuzz_core::{Draw, Rng};
use unlower_fuzz_graph::onnx::{OLDEST_VERSION, schema, with_version};
use unlower_fuzz_graph::{Graph, Origin, Value};

use super::call::Call;
use super::twists::{self, Twist};
use super::wiring::{rewired, with_measured_shape};

/// For each kind of twist, before the next one has its turn.
const ATTEMPTS: usize = 16;

#[derive(Clone, Copy)]
enum Kind {
    Call(Twist),
    Opset,
    Wiring,
}

/// In the order of their turns. Those with the most ways to differ come more than once.
const KINDS: [Kind; 13] = [
    Kind::Call(twists::shapes),
    Kind::Call(twists::values),
    Kind::Call(twists::all_constant),
    Kind::Call(twists::attributes),
    Kind::Opset,
    Kind::Call(twists::types),
    Kind::Call(twists::edge_shapes),
    Kind::Call(twists::origins),
    Kind::Call(twists::optionals),
    Kind::Call(twists::values),
    Kind::Call(twists::types),
    Kind::Wiring,
    Kind::Call(twists::attributes),
];

/// A valid variation of `call`, in no opset above `newest`.
pub(super) fn varied(call: &Call, turn: u64, newest: i64, rng: &mut Rng) -> Option<Graph> {
    let first = (turn % KINDS.len() as u64) as usize;
    let kind = KINDS[first];
    // A turn that does not suit the operator goes to a kind at random, lest the next in the list get them all.
    let others: Vec<Kind> = (0..4).map(|_| rng.pick(&KINDS)).collect();
    [kind].into_iter().chain(others).find_map(|kind| (0..ATTEMPTS).find_map(|_| attempt(call, kind, newest, rng)))
}

fn attempt(original: &Call, kind: Kind, newest: i64, rng: &mut Rng) -> Option<Graph> {
    let mut call = original.clone();
    // The library's own shapes and axes have been tried, so most variations start from others.
    if !rng.one_in(4) && twists::shapes(&mut call, rng).is_none() && !rng.one_in(4) && call.array(0).is_some() {
        return None;
    }
    // Other values come on top of any twist, since no compiler refuses a model for them.
    let extras = [rng.bool().then(|| rng.pick(&KINDS)), rng.bool().then_some(Kind::Call(twists::values))];
    let kinds: Vec<Kind> = [kind].into_iter().chain(extras.into_iter().flatten()).collect();
    for (place, kind) in kinds.iter().enumerate() {
        if let Kind::Call(twist) = kind {
            let mut twisted = call.clone();
            match twist(&mut twisted, rng) {
                Some(()) => call = twisted,
                None if place == 0 => return None,
                None => {}
            }
        }
    }
    let mut graph = call.graph().filter(|graph| !overflows(graph))?;
    if kinds.iter().any(|kind| matches!(kind, Kind::Opset)) {
        graph = in_another_opset(&graph, newest, rng)?;
    }
    graph = at_most(graph, newest)?;
    if kinds.iter().any(|kind| matches!(kind, Kind::Wiring)) {
        return rewired(graph, rng);
    }
    Some(if rng.bool() { with_measured_shape(graph) } else { graph })
}

/// Whether ordinary operands give a result that is not finite. A compiler that computes with more bits may avoid that.
fn overflows(graph: &Graph) -> bool {
    let is_ordinary = |value: &Value| value.array.count() > 0 && value.array.numbers().all(f64::is_finite);
    let (results, operands): (Vec<_>, Vec<_>) = graph.values.iter().partition(|value| value.origin == Origin::Result);
    operands.into_iter().all(is_ordinary) && !results.iter().all(|value| value.array.numbers().all(f64::is_finite))
}

/// The graph in an opset that the compiler takes.
pub(super) fn at_most(graph: Graph, newest: i64) -> Option<Graph> {
    if graph.version <= newest { Some(graph) } else { with_version(&graph, newest) }
}

/// Each version of the operator is as likely as another.
fn in_another_opset(graph: &Graph, newest: i64, rng: &mut Rng) -> Option<Graph> {
    let since = |version| schema(&graph.nodes[0].op, version).map(|schema| schema.since);
    let changes =
        (OLDEST_VERSION..=newest).filter(|&version| version == newest || since(version) != since(version + 1));
    let version = rng.choice(changes.filter(|&version| version != graph.version).collect::<Vec<_>>())?;
    // The same node may mean something else there, which is worth a test too.
    let mut relabelled = Graph { version, ..graph.clone() };
    if relabelled.refresh().is_ok() { Some(relabelled) } else { with_version(graph, version) }
}
