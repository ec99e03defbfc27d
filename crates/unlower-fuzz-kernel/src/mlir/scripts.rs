//! Steps that are transform scripts.

use fastrand::Rng;
use unlower_fuzz_core::{Draw, listed};

use super::SCRIPT;
use crate::kernel::{Form, Kernel, Tensor};
use crate::step::{Need, Part, Step, dial};

const SIZES: [usize; 8] = [1, 2, 2, 3, 3, 4, 5, 8];
/// Larger vectors are slow to compile.
const MOST_LANES: usize = 128;
/// The ops to which `linalg.pack` and `linalg.unpack` are lowered.
const PACKED: &[&str] = &["tensor.pad", "tensor.expand_shape", "linalg.transpose"];
const UNPACKED: &[&str] = &["tensor.empty", "linalg.transpose", "tensor.collapse_shape", "tensor.extract_slice"];
const PATTERNS: &[&str] = &[
    "linalg.tiling_canonicalization",
    "linalg.erase_unnecessary_inputs",
    "linalg.fold_add_into_dest",
    "linalg.fold_unit_extent_dims_via_reshapes",
    "tensor.merge_consecutive_insert_extract_slice",
    "tensor.fold_tensor_subset_ops_into_vector_transfers",
    "tensor.fold_tensor_empty",
    "tensor.bubble_up_extract_slice",
    "vector.cast_away_vector_leading_one_dim",
    "vector.reduction_to_contract",
    "vector.transfer_permutation_patterns",
    "vector.sink_ops",
    "vector.drop_unit_dims_with_shape_cast",
    "vector.lower_transpose",
    "vector.lower_broadcast",
];

fn size(rng: &mut Rng) -> String {
    dial(rng.pick(&SIZES), 1)
}

fn script(name: &str, text: String, needs: &[Need]) -> Part {
    Part::new(&format!("{SCRIPT}{name}"), text, needs)
}

/// Binds `%name` to each op called `op`.
fn matching(name: &str, op: &str) -> String {
    format!("%{name} = transform.structured.match ops{{[{op:?}]}} in %root : (!op) -> !op\n")
}

/// A transform op on `%op`, with `results` handles.
fn apply(op: &str, results: usize, rest: &str) -> String {
    let names = listed((0..results).map(|result| format!("%{op}{result}")));
    let types = if results == 1 { "!op".into() } else { format!("({})", listed(vec!["!op"; results])) };
    format!("{names} = transform.structured.{op} %op {rest} : (!op) -> {types}")
}

/// A script for the whole function.
pub(super) fn general(kernel: &Kernel, rng: &mut Rng) -> Step {
    let (access, kind) = match kernel.form {
        Form::Linalg => ("tensor.insert_slice", "scf.for"),
        Form::Affine => (rng.pick(&["affine.load", "affine.store"]), "affine.for"),
        _ => (rng.pick(&["memref.load", "memref.store"]), "scf.for"),
    };
    // Changing one loop may free another, so `op` gets only the first that is `height` levels above an access. The
    // root stands in if there is none, since `split_handle` cannot take fewer ops than it has results.
    let on_a_loop = |height: usize, op: &str| {
        format!(
            "{}%loops = transform.get_parent_op %accesses \
             {{op_name = {kind:?}, nth_parent = {height}, allow_empty_results}} : (!op) -> !op\n\
             %some = transform.merge_handles %loops, %root, %root : !op\n\
             %first, %rest = transform.split_handle %some {{overflow_result = 1}} : (!op) -> (!op, !op)\n\
             %loop = transform.select {kind:?} in %first : (!op) -> !op\n\
             transform.loop.{op}",
            matching("accesses", access)
        )
    };
    let unroll = format!("%loop {{factor = {}}} : !op", dial(rng.usize(2..=5), 2));
    let (name, text) = match rng.u8(..if kernel.form == Form::Linalg { 8 } else { 3 }) {
        // It leaves the check of dependences to its caller.
        0 if kernel.form == Form::Affine && !kernel.stages().any(Tensor::is_recurrence) => {
            ("unroll_and_jam", on_a_loop(2, &format!("unroll_and_jam {unroll}")))
        }
        0 | 1 => ("unroll", on_a_loop(1, &format!("unroll {unroll}"))),
        2 => ("coalesce", on_a_loop(2, "coalesce %loop : (!op) -> !op")),
        3 => ("hoist", on_a_loop(1, "hoist_loop_invariant_subsets %loop : !op")),
        _ => {
            let patterns = rng.pick(PATTERNS);
            (
                patterns,
                format!(
                    "{}transform.apply_patterns to %main {{\n  transform.apply_patterns.{patterns}\n}} : !op",
                    matching("main", "func.func")
                ),
            )
        }
    };
    script(name, text, &[]).into()
}

/// A script for one stage's `linalg.generic`, or the tiles of it.
pub(super) fn structured(kernel: &Kernel, stage: &Tensor, rng: &mut Rng) -> Option<Step> {
    let (domain, rank) = (stage.domain(), stage.shape.len());
    let (axis, count) = (rng.choice(0..domain.len())?, domain.len());
    let find =
        format!("%op = transform.structured.match attributes {{stage = {:?}}} in %root : (!op) -> !op\n", stage.name());
    let part = |name: &str, text: String, need: Need| script(name, format!("{find}{text}"), &[Need::axes(stage), need]);
    let plain = |op: &str, results: usize, rest: String| {
        Some(part(op, apply(op, results, &rest), Need::Stage(stage.id)).into())
    };
    let mut order: Vec<usize> = (0..count).collect();
    rng.shuffle(&mut order);
    // Sizes for some axes in a range, and how many those are.
    let sizes = |rng: &mut Rng, axes: std::ops::Range<usize>| {
        let first = rng.choice(axes.clone())?;
        let chosen: Vec<bool> = (0..count).map(|at| at == first || axes.contains(&at) && rng.bool()).collect();
        let sizes = listed(chosen.iter().map(|&is_chosen| if is_chosen { size(rng) } else { "0".into() }));
        Some((format!("[{sizes}]"), chosen.iter().filter(|&&is_chosen| is_chosen).count()))
    };
    match rng.u8(..15) {
        0 | 1 => {
            let (sizes, loops) = sizes(rng, 0..count)?;
            let order = if rng.odds(1, 3) { format!(" interchange = {order:?}") } else { String::new() };
            plain("tile_using_for", loops + 1, format!("tile_sizes {sizes}{order}"))
        }
        3 | 4 => {
            let (sizes, loops) = sizes(rng, 0..count)?;
            plain("fuse", loops + 1, format!("tile_sizes {sizes}"))
        }
        5 => plain(
            "tile_using_forall",
            2,
            format!("{} {}", rng.pick(&["tile_sizes", "num_threads"]), sizes(rng, 0..rank)?.0),
        ),
        6 => plain("interchange", 1, format!("iterator_interchange = {order:?}")),
        7 => {
            let text =
                format!("%halves = transform.structured.split %op after {} {{dimension = {axis}}} : !op", size(rng));
            Some(part("split", text, Need::Stage(stage.id)).into())
        }
        2 | 8 => {
            let extent = *stage.reduced_extents().first()?;
            let factor = rng.choice((2..=extent).filter(|factor| extent % factor == 0).collect::<Vec<_>>())?;
            let (at, inner) = (dial(rng.usize(..=rank), 0), rng.pick(&["", ", inner_parallel"]));
            plain(
                "split_reduction",
                4,
                format!("{{split_factor = {}, insert_split_dimension = {at}{inner}}}", dial(factor, 2)),
            )
        }
        9 if stage.reduction().is_some_and(|how| !how.gives_position) => {
            let (op, by) =
                rng.pick(&[("tile_reduction_using_for", "tile_sizes"), ("tile_reduction_using_forall", "num_threads")]);
            plain(op, 4, format!("by {by} = {}", sizes(rng, rank..count)?.0))
        }
        // It pads with zeros, which only a sum of products ignores.
        10 | 11 if stage.is_contraction() => {
            let mut text = apply("pack", 1, &format!("packed_sizes = {}", sizes(rng, 0..count)?.0));
            for (op, made) in [("pack", PACKED), ("unpack", UNPACKED)] {
                let (own, made) = (
                    format!("!transform.op<\"linalg.{op}\">"),
                    listed(made.iter().map(|op| format!("!transform.op<{op:?}>"))),
                );
                text += &format!(
                    "\n%{op}s = transform.structured.match ops{{[\"linalg.{op}\"]}} in %root : (!op) -> {own}"
                );
                text += &format!("\ntransform.structured.lower_{op} %{op}s : ({own}) -> ({made})");
            }
            Some(part("pack", text, Need::Contraction(stage.id)).into())
        }
        12 if domain.iter().product::<usize>() <= MOST_LANES
            && !domain.iter().any(|&extent| kernel.is_symbolic(extent)) =>
        {
            Some(
                part(
                    "vectorize",
                    "transform.structured.vectorize %op {vectorize_nd_extract} : !op".into(),
                    Need::Stage(stage.id),
                )
                .into(),
            )
        }
        13 | 14 => {
            // The vectors must cover the tiles, so these sizes have no dials.
            let sizes: Vec<usize> = (0..count).map(|at| if at + 3 < count { 1 } else { rng.usize(1..=4) }).collect();
            let tile = apply("tile_using_for", count + 1, &format!("tile_sizes {sizes:?}"));
            let text = format!(
                "{tile}\ntransform.structured.vectorize %tile_using_for0 vector_sizes {sizes:?} {{vectorize_nd_extract}} : !op"
            );
            let mut parts = vec![part("vectorize", text, Need::Stage(stage.id))];
            if rng.odds(1, 3) {
                let cast = format!("%for = transform.cast %tile_using_for{count} : !op to !transform.op<\"scf.for\">");
                let pipeline = "%pipelined = transform.loop.pipeline %for {read_latency = 2} : (!transform.op<\"scf.for\">) -> !op";
                parts.push(script("pipeline", format!("{cast}\n{pipeline}"), &[]));
            }
            Some(Step(parts))
        }
        _ => None,
    }
}
