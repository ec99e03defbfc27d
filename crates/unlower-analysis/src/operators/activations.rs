//! Chains of elementwise work on one tensor, named by running them.

use hashbrown::HashMap;
use unlower_tensor::{Binary, Dtype, NodeId, Primitive, Unary};

use super::scene::Scene;
use super::term::{Members, Term};
use super::{Basis, Fact, Form, Kind};

/// An error function that a compiler has expanded takes about a third of this.
const LARGEST_TERM: usize = 256;
/// How many narrow places on the way to the input are tried as the function's start.
const MOST_CUTS: usize = 8;
/// Smooth functions are compared at the first of these, since approximations of them hold only so far out.
const NEAR: usize = 21;
const POINTS: [f64; 27] = [
    -1.0, 1.0, -8.0, -5.5, -3.7, -2.9, -2.3, -1.6, -0.6, -0.3, -0.05, 0.05, 0.3, 0.6, 1.6, 2.3, 2.9, 3.7, 5.5, 6.5,
    8.0, -1e4, -300.0, -20.0, 20.0, 300.0, 1e4,
];
/// Wide enough for a polynomial or for constants in `bf16`, and narrow enough to tell the smooth functions apart.
const SMOOTH_TOLERANCE: f64 = 4e-3;

type Function = fn(f64) -> f64;

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn gelu(x: f64) -> f64 {
    let erf = Primitive::Unary(Unary::Erf).on_reals(Dtype::F64, [x * std::f64::consts::FRAC_1_SQRT_2; 3]);
    0.5 * x * (1.0 + erf.unwrap_or(f64::NAN))
}

const SMOOTH: [(&str, Function); 11] = [
    ("gelu", gelu),
    ("quick_gelu", |x| x * logistic(1.702 * x)),
    ("silu", |x| x * logistic(x)),
    ("sigmoid", logistic),
    ("tanh", f64::tanh),
    ("softplus", |x| x.exp().ln_1p()),
    ("log_sigmoid", |x| logistic(x).ln()),
    ("softsign", |x| x / (1.0 + x.abs())),
    ("mish", |x| x * x.exp().ln_1p().tanh()),
    ("elu", |x| if x > 0.0 { x } else { x.exp_m1() }),
    ("selu", |x| 1.0507 * if x > 0.0 { x } else { 1.67326 * x.exp_m1() }),
];

const PIECEWISE: [(&str, Function); 6] = [
    ("relu", |x| x.max(0.0)),
    ("relu6", |x| x.clamp(0.0, 6.0)),
    ("relu_squared", |x| x.max(0.0).powi(2)),
    ("hard_tanh", |x| x.clamp(-1.0, 1.0)),
    ("hard_sigmoid", |x| (x / 6.0 + 0.5).clamp(0.0, 1.0)),
    ("hard_swish", |x| x * (x / 6.0 + 0.5).clamp(0.0, 1.0)),
];

/// The function that has these values at [`POINTS`], and its slope if it is a leaky ReLU.
fn name(values: &[f64], is_clamped: bool) -> Option<(&'static str, Option<f64>)> {
    let fits = |function: &dyn Fn(f64) -> f64, points: usize, slack: f64| {
        POINTS
            .iter()
            .zip(values)
            .take(points)
            .all(|(&x, value)| (function(x) - value).abs() <= SMOOTH_TOLERANCE * (slack + function(x).abs()))
    };
    let piecewise = PIECEWISE.iter().find(|(_, function)| fits(function, POINTS.len(), 0.0));
    let slope = -values[0];
    let is_leaky = || slope > 0.0 && slope < 0.9 && fits(&|x| x.max(slope * x), POINTS.len(), 0.0);
    let named = piecewise.or_else(|| {
        SMOOTH.iter().find(|(_, function)| fits(function, if is_clamped { POINTS.len() } else { NEAR }, 1.0))
    });
    named.map(|(name, _)| (*name, None)).or_else(|| is_leaky().then_some(("leaky_relu", Some(slope))))
}

/// The latest first, so that a GELU is found before the `tanh` in it.
pub(super) fn claim_all(scene: &mut Scene<'_>) {
    let (graph, mut term, mut known) = (scene.graph, Term::default(), HashMap::new());
    let starts = chain_starts(scene);
    for root in graph.ids().rev() {
        if starts[root.index()] == root
            || !scene.is_free(root)
            || !graph[root].ty.dtype.is_float()
            || scene.is_transparent(root)
        {
            continue;
        }
        let (mut best, mut cuts) = (None, 0);
        // A clamp after a function is no part of it, even if it lies far out.
        let is_clamped = matches!(graph[root].primitive, Primitive::Binary(Binary::Min | Binary::Max));
        term.restart(scene, root);
        while cuts < MOST_CUTS && term.grow(scene, LARGEST_TERM, false) {
            let Some(cut) = term.only_input() else { continue };
            let named = *known
                .entry(term.key(scene, cut))
                .or_insert_with(|| name(&term.run(scene, cut, &POINTS, &[])?, is_clamped));
            best = named.map(|named| (named, term.members().collect::<Members>())).or(best);
            cuts += 1;
        }
        if let Some(((function, slope), members)) = best {
            let form = Form::new(Kind::Elementwise, Basis::Verified)
                .sized([("elements", scene.count(root))])
                .with("function", Fact::Word(function));
            scene.claim(
                slope.into_iter().fold(form, |form, slope| form.with("slope", Fact::number(slope, 3))),
                root,
                members,
            );
        }
    }
}

/// By node: the earliest of which it is an elementwise function, which may be itself.
fn chain_starts(scene: &Scene<'_>) -> Vec<NodeId> {
    let mut starts: Vec<NodeId> = scene.graph.ids().collect();
    for id in scene.graph.ids().filter(|&id| scene.is_free(id)) {
        let node = &scene.graph[id];
        if node.primitive.is_elementwise() || scene.is_transparent(id) {
            let mut sources = node
                .operands
                .iter()
                .filter(|&&operand| scene.uniform(operand).is_none())
                .map(|operand| starts[operand.index()]);
            starts[id.index()] = sources.next().filter(|&first| sources.all(|source| source == first)).unwrap_or(id);
        }
    }
    starts
}
