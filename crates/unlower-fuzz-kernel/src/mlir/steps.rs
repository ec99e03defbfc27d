//! Pipelines for `mlir-opt`. Each step keeps the meaning of any program to which it applies, or has a need that says
//! when it does.

use fastrand::Rng;
use serde_json::Value;
use unlower_fuzz_core::Draw;

use super::OPTION;
use super::scripts::{general, structured};
use crate::generate::Aim;
use crate::kernel::{Form, Kernel, Tensor};
use crate::step::{Part, Step, dial};

/// Passes on a function. Each `$` is a size.
const SCALAR: &[&str] = &[
    "canonicalize",
    "canonicalize",
    "canonicalize",
    "cse",
    "sccp",
    "int-range-optimizations",
    "int-range-optimizations",
    "arith-unsigned-when-equivalent",
    "arith-int-range-narrowing{int-bitwidths-supported=8,16,32}",
    "arith-expand",
    "loop-invariant-code-motion",
    "control-flow-sink",
    "lower-affine",
    "affine-simplify-min-max",
    "remove-dead-values",
];
const SCF: &[&str] = &[
    "scf-for-loop-peeling",
    "scf-for-loop-peeling{peel-front=true}",
    "scf-for-loop-range-folding",
    "scf-for-loop-specialization",
    "scf-for-loop-canonicalization",
    "scf-for-to-while",
    "loop-invariant-subset-hoisting",
];
const MEMORY: &[&str] = &[
    "scf-parallel-loop-fusion",
    "scf-parallel-loop-specialization",
    "scf-parallel-loop-tiling{parallel-loop-tile-sizes=$}",
    "scf-parallel-loop-tiling{parallel-loop-tile-sizes=$,$ no-min-max-bounds=true}",
    "promote-buffers-to-stack",
    "mem2reg",
    "sroa",
    "buffer-loop-hoisting",
    "fold-memref-alias-ops",
];
const AFFINE: &[&str] = &[
    "affine-loop-fusion",
    "affine-loop-fusion",
    "affine-loop-fusion{maximal=true}",
    "affine-loop-fusion{maximal=true}",
    "affine-loop-fusion{mode=producer compute-tolerance=10}",
    "affine-loop-fusion{mode=sibling}",
    "affine-loop-tile{tile-size=$}",
    "affine-loop-tile{tile-size=$ separate=true}",
    "affine-loop-unroll{unroll-factor=$}",
    "affine-loop-unroll{unroll-factor=$ cleanup-unroll=true}",
    "affine-loop-coalescing",
    "affine-loop-invariant-code-motion",
    "affine-loop-normalize",
    "affine-loop-normalize{promote-single-iter=true}",
    "affine-scalrep",
    "affine-scalrep",
    "affine-parallelize",
    "affine-parallelize{parallel-reductions=true}",
    "affine-simplify-structures",
    "affine-data-copy-generate{generate-dma=false fast-mem-space=0}",
    "affine-super-vectorize{virtual-vector-size=$}",
    "affine-super-vectorize{virtual-vector-size=$ vectorize-reductions=true}",
    "affine-raise-from-memref",
];
const LINALG: &[&str] = &[
    "linalg-fuse-elementwise-ops",
    "linalg-fuse-elementwise-ops",
    "linalg-fold-unit-extent-dims",
    "linalg-fold-unit-extent-dims{use-rank-reducing-slices=true}",
    "linalg-specialize-generic-ops",
    "linalg-generalize-named-ops",
    "linalg-inline-scalar-operands",
    "linalg-morph-ops{generic-to-named=true}",
    "fold-tensor-subset-ops",
    "eliminate-empty-tensors",
    "resolve-ranked-shaped-type-result-dims",
];

pub(crate) fn steps(kernel: &Kernel, aim: Aim, rng: &mut Rng) -> Vec<Step> {
    let families: &[&[&str]] = match (kernel.form, aim) {
        (Form::Affine, Aim::Pipeline) => &[AFFINE, AFFINE, AFFINE, SCALAR],
        (Form::Affine, Aim::Arithmetic) => &[AFFINE, SCALAR, SCALAR],
        (Form::Scf, Aim::Pipeline) => &[SCF, SCF, MEMORY, SCALAR],
        (Form::Scf, Aim::Arithmetic) => &[SCF, SCALAR, SCALAR, SCALAR],
        _ => &[LINALG, LINALG, SCF, SCALAR],
    };
    let (stages, mut steps): (Vec<&Tensor>, _) = (kernel.stages().collect(), Vec::new());
    if kernel.form == Form::Linalg {
        for _ in 0..rng.usize(..4) {
            steps.extend((0..3).find_map(|_| structured(kernel, rng.pick(&stages), rng)));
        }
    }
    for _ in 0..rng.usize(1..6) {
        let family = rng.pick(families);
        steps.push(if rng.odds(1, 6) { general(kernel, rng) } else { pass(rng.pick(family), rng) });
    }
    steps
}

/// Some of the options that an adapter lists, each with its values.
pub(crate) fn options(choices: &[(String, Vec<Value>)], rng: &mut Rng) -> Vec<Step> {
    let mut option = |(name, values): &(String, Vec<Value>)| {
        let value = rng.choice(values).filter(|_| rng.odds(1, 12))?;
        Some(Part::new(&format!("{OPTION}{name}"), value.to_string(), &[]).into())
    };
    choices.iter().filter_map(&mut option).collect()
}

fn pass(template: &str, rng: &mut Rng) -> Step {
    let name = template.split_once('{').map_or(template, |(name, _)| name);

    let text: String =
        template.chars().map(|sign| if sign == '$' { dial(rng.usize(2..=5), 2) } else { sign.into() }).collect();
    let text = if name == "remove-dead-values" { text } else { format!("func.func({text})") };
    Part::new(name, text, &[]).into()
}
