//! Softmax and the norms: functions of a whole lane. They are named by running them, so any algebraic form will do.

use hashbrown::HashMap;
use unlower_tensor::{Binary, NodeId, Primitive, Unary};

use super::layout::Layout;
use super::scene::{Scene, is_leaf, is_movement};
use super::term::{Cut, Members, Term};
use super::{Basis, Fact, Form, Kind};

const LARGEST_TERM: usize = 64;
/// How many operators after its last reduction a lane function may end.
const REACH: u8 = 14;
/// Constants may have been rounded to `bf16`.
const TOLERANCE: f64 = 8e-3;
const SAMPLES: [f64; 6] = [0.83, -1.37, 1.91, 0.21, -0.52, 2.44];

#[derive(Clone, Copy, PartialEq)]
enum Function {
    Softmax { is_log: bool },
    Norm { is_centred: bool, epsilon: f64, gain: f64 },
}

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

/// A test lane, and what the term makes of it.
struct Trial {
    inputs: Vec<f64>,
    outputs: Vec<f64>,
    weights: Vec<f64>,
}

impl Trial {
    fn run(scene: &Scene<'_>, term: &Term, cut: Cut, scale: f64, shift: f64) -> Option<Self> {
        let size = term.lane.as_ref()?.count();
        let distinct = size.min(SAMPLES.len() as u64);
        let weights: Vec<f64> =
            (0..distinct).map(|index| (size / distinct + u64::from(index < size % distinct)) as f64).collect();
        let inputs: Vec<f64> = SAMPLES[..distinct as usize].iter().map(|sample| (sample + shift) * scale).collect();
        Some(Self { outputs: term.run(scene, cut, &inputs, &weights)?, inputs, weights })
    }

    fn sum(&self, each: impl Fn(f64) -> f64) -> f64 {
        self.inputs.iter().zip(&self.weights).map(|(&input, weight)| each(input) * weight).sum()
    }

    fn mean(&self, each: impl Fn(f64) -> f64) -> f64 {
        self.sum(each) / self.sum(|_| 1.0)
    }

    fn is_softmax(&self, is_log: bool) -> bool {
        let total = self.sum(f64::exp).ln();
        self.inputs
            .iter()
            .zip(&self.outputs)
            .all(|(input, &output)| (input - total - if is_log { output } else { output.ln() }).abs() < TOLERANCE)
    }

    /// If the outputs are `slope * (input - centre) + shift`: the slope, the shift, and the mean square about the centre.
    fn line(&self, is_centred: bool) -> Option<[f64; 3]> {
        let (slope, centre) = (
            (self.outputs[0] - self.outputs[1]) / (self.inputs[0] - self.inputs[1]),
            if is_centred { self.mean(|input| input) } else { 0.0 },
        );
        let shift = self.outputs[0] - slope * (self.inputs[0] - centre);
        let fits = |(input, output): (&f64, &f64)| {
            (slope * (input - centre) + shift - output).abs() < 1e-6 * (1.0 + output.abs())
        };
        (slope != 0.0 && self.inputs.iter().zip(&self.outputs).all(fits))
            .then(|| [slope, shift, self.mean(|input| (input - centre).powi(2))])
    }
}

fn name(scene: &Scene<'_>, term: &Term, cut: Cut) -> Option<Function> {
    let trials = [(0.5, 1.0), (1.5, -1.7), (4.0, 0.2), (1e-5, 0.0)]
        .map(|(scale, shift)| Trial::run(scene, term, cut, scale, shift));
    let trials: Vec<Trial> = trials.into_iter().collect::<Option<_>>()?;
    // Only a lane of very small powers shows a constant that is added to their sum.
    let low = Trial::run(scene, term, cut, 1.0, -30.0)?;
    let softmax =
        [false, true].into_iter().find(|&is_log| trials.iter().chain([&low]).all(|trial| trial.is_softmax(is_log)));
    softmax
        .map(|is_log| Function::Softmax { is_log })
        .or_else(|| [true, false].into_iter().find_map(|is_centred| norm(&trials, is_centred)))
}

/// A norm's slope is `gain / sqrt(mean square + epsilon)`, and its shift is always the same.
fn norm(trials: &[Trial], is_centred: bool) -> Option<Function> {
    let lines: Vec<[f64; 3]> = trials.iter().map(|trial| trial.line(is_centred)).collect::<Option<_>>()?;
    let [small, middle, large, tiny] = lines[..] else { return None };
    let gain_squared = (large[2] - small[2]) / (large[0].powi(-2) - small[0].powi(-2));
    let epsilon = (gain_squared * tiny[0].powi(-2) - tiny[2]).max(0.0);
    let gain = gain_squared.sqrt().copysign(large[0]);
    let fits = |[slope, shift, square]: [f64; 3]| {
        (slope * (square + epsilon).sqrt() / gain - 1.0).abs() < TOLERANCE
            && ((shift - large[1]) / gain).abs() < 2.0 * TOLERANCE
    };
    let epsilon = if epsilon < 1e-4 * tiny[2] { 0.0 } else { epsilon };
    (epsilon <= 1.0 && [small, middle, large].into_iter().all(fits)).then_some(Function::Norm {
        is_centred,
        epsilon,
        gain,
    })
}

/// Batch norms with stored statistics: `(x - mean) / sqrt(variance + epsilon)`, scaled and shifted, for each channel.
pub(super) fn claim_frozen_batch_norms(scene: &mut Scene<'_>) {
    for id in scene.anchors() {
        if matches!(scene.graph[id].primitive, Primitive::Unary(Unary::Sqrt | Unary::Rsqrt))
            && scene.is_free(id)
            && let Some((form, root, members)) = frozen_batch_norm(scene, id)
        {
            scene.claim(form, root, members);
        }
    }
}

fn frozen_batch_norm(scene: &Scene<'_>, square_root: NodeId) -> Option<(Form, NodeId, Members)> {
    let (graph, channels) = (scene.graph, scene.resolution(square_root));
    let sum = &graph[scene.base(graph[square_root].operands[0])];
    let (Primitive::Binary(Binary::Add), &[variance, epsilon]) = (&sum.primitive, &sum.operands[..]) else {
        return None;
    };
    let (variance, epsilon) = scene
        .uniform(epsilon)
        .map(|epsilon| (variance, epsilon))
        .or_else(|| Some((epsilon, scene.uniform(variance)?)))?;
    is_leaf(&graph[scene.base(variance)].primitive).then_some(())?;
    let (mut members, mut root, mut is_inverse) =
        (Members::new(), square_root, graph[square_root].primitive == Primitive::Unary(Unary::Rsqrt));
    let mut input = root;
    while scene.resolution(root) <= channels {
        members.push(root);
        let (user, own) = scene.next_work(root).filter(|_| members.len() < 5)?;
        let (&Primitive::Binary(op @ (Binary::Mul | Binary::Div)), &[left, right]) =
            (&graph[user].primitive, &graph[user].operands[..])
        else {
            return None;
        };
        is_inverse ^= op == Binary::Div && right == own;
        (root, input) = (user, scene.base(if left == own { right } else { left }));
    }
    let is_centred = matches!(graph[input].primitive, Primitive::Binary(Binary::Sub))
        && scene.resolution(graph[input].operands[1]) <= channels;
    members.extend(is_centred.then_some(input));
    let mut is_shifted = false;
    for wanted in [Binary::Mul, Binary::Add] {
        if let Some((next, ..)) =
            scene.next_binary(root).filter(|&(_, op, other)| op == wanted && scene.resolution(other) <= channels)
        {
            members.push(std::mem::replace(&mut root, next));
            is_shifted = wanted == Binary::Add;
        }
    }
    let form = Form::new(Kind::BatchNorm, Basis::Structure)
        .sized([("channels", channels), ("size", scene.count(root) / channels.max(1))]);
    (is_inverse && channels > 1 && (is_centred || is_shifted))
        .then(|| (form.with("epsilon", Fact::number(epsilon, 2)).with_flag("frozen", true), root, members))
}
