//! Softmax and the norms: functions of a whole lane. They are named by running them, so any algebraic form will do.

use hashbrown::HashMap;
use unlower_tensor::{NodeId, Primitive};

use super::lane_functions::{Function, TOLERANCE, name};
use super::layout::Layout;
use super::scene::{Scene, is_movement};
use super::term::{Members, Term};
use super::{Basis, Fact, Form, Kind};

const LARGEST_TERM: usize = 64;
/// How many operators after its last reduction a lane function may end.
const REACH: u8 = 14;

/// A function from `input` to `root`.
struct Match {
    function: Function,
    members: Members,
    parameters: usize,
    largest_parameter: u64,
    reduces_batch: bool,
    root: NodeId,
    /// The places of `root` in one lane.
    lane: Layout,
    input: NodeId,
    /// Where each place of `root` is in `input`.
    layout: Layout,
}

#[derive(Default)]
struct Matcher {
    /// By node: how much further a lane function that it is part of may go, and the logarithm of the size of the tensor that is reduced.
    reach: Vec<(u8, u8)>,
    term: Term,
    known: HashMap<u64, Option<Function>>,
}

/// What attention needs to know of a softmax.
pub(super) struct Softmax {
    pub root: NodeId,
    pub input: NodeId,
    /// Where one lane is, in the root and in the input.
    pub lanes: Box<[Layout; 2]>,
}

/// Gives the softmaxes, in the order of their roots.
pub(super) fn claim_all(scene: &mut Scene<'_>) -> Vec<Softmax> {
    let (graph, mut matcher, mut softmaxes) = (scene.graph, Matcher::default(), Vec::new());
    matcher.reach = vec![(0, 0); graph.ids().len()];
    for id in graph.ids() {
        let node = &graph[id];
        let inherited = || node.operands.iter().map(|operand| matcher.reach[operand.index()]).max().unwrap_or_default();
        matcher.reach[id.index()] = match node.primitive {
            _ if !scene.is_free(id) => continue,
            Primitive::Reduce(..) => (REACH, scene.count(node.operands[0]).max(1).ilog2() as u8),
            _ if is_movement(&node.primitive) => inherited(),
            _ if node.primitive.is_elementwise() => (inherited().0.saturating_sub(1), inherited().1),
            _ => continue,
        };
        let (steps, size) = matcher.reach[id.index()];
        if steps > 0
            && matches!(node.primitive, Primitive::Binary(_))
            && scene.resolution(id) >> size > 0
            && let Some(found) = matcher.longest(scene, id)
        {
            matcher.reach[id.index()].0 = 0;
            scene.claim(found.form(scene), found.root, found.members.iter().copied());
            softmaxes.extend(found.into_softmax());
        }
    }
    softmaxes.sort_unstable_by_key(|softmax: &Softmax| softmax.root);
    softmaxes
}

impl Matcher {
    /// With the scale, the shift and the guards that follow.
    fn longest(&mut self, scene: &Scene<'_>, root: NodeId) -> Option<Match> {
        let mut best = self.at(scene, root)?;
        while let Some((next, _)) =
            scene.next_work(best.root).filter(|&(next, _)| scene.graph[next].primitive.is_elementwise())
        {
            let (size, rows) = (best.lane.count(), scene.count(best.root) / best.lane.count());
            let is_better = |longer: &Match| {
                longer.input == best.input
                    && scene.count(next) == size * rows
                    && longer.largest_parameter <= size.max(rows)
            };
            let Some(longer) = self.at(scene, next).filter(is_better) else { break };
            best = longer;
        }
        Some(best)
    }

    fn at(&mut self, scene: &Scene<'_>, root: NodeId) -> Option<Match> {
        let (term, mut best, mut reductions) = (&mut self.term, None, 0);
        term.restart(scene, root);
        while term.grow(scene, LARGEST_TERM, true) {
            let Some(cut) = term.reduced_input().filter(|_| term.reduction_count() > reductions) else { continue };
            let Some(function) = *self.known.entry(term.key(scene, cut)).or_insert_with(|| name(scene, term, cut))
            else {
                continue;
            };
            let (input, layout) = term.source(cut);
            best = Some(Match {
                function,
                members: term.members().collect(),
                parameters: term.parameters(cut).count(),
                largest_parameter: term.parameters(cut).map(|parameter| scene.count(parameter)).max().unwrap_or(0),
                reduces_batch: term.reduces_batch,
                root,
                lane: term.lane.clone()?,
                input,
                layout: layout.clone(),
            });
            // A softmax of `x - max(x)` is one of `x`, and an RMS norm of `x - mean(x)` is a layer norm.
            if self.reach[input.index()].0 == 0 {
                break;
            }
            reductions = term.reduction_count();
        }
        best
    }
}

impl Match {
    fn into_softmax(self) -> Option<Softmax> {
        (self.function == Function::Softmax { is_log: false }).then_some(())?;
        let in_input = self.lane.through(&self.layout)?;
        Some(Softmax { root: self.root, input: self.input, lanes: [self.lane, in_input].into() })
    }

    fn form(&self, scene: &Scene<'_>) -> Form {
        let (count, size) = (scene.count(self.root), self.lane.count());
        let spans_batch = size < count && self.reduces_batch;
        let kind = match self.function {
            Function::Softmax { .. } => Kind::Softmax,
            Function::Norm { is_centred: false, .. } => Kind::RmsNorm,
            Function::Norm { .. } if spans_batch => Kind::BatchNorm,
            Function::Norm { .. } => Kind::LayerNorm,
        };
        let rows = if kind == Kind::BatchNorm { "channels" } else { "rows" };
        let form = Form::new(kind, Basis::Verified).sized([(rows, count / size), ("size", size)]);
        match self.function {
            Function::Softmax { is_log } => form.with_flag("log", is_log),
            Function::Norm { epsilon, gain, .. } => {
                let form = form.with("epsilon", Fact::number(epsilon, 2)).with_flag("affine", self.parameters > 0);
                if self.parameters == 0 && (gain - 1.0).abs() > TOLERANCE {
                    form.with("gain", Fact::number(gain, 4))
                } else {
                    form
                }
            }
        }
    }
}
