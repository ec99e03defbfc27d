//! What the bytecode and text readers both know about particular dialects.

pub(crate) mod convolution;
pub(crate) mod hlo;
pub(crate) mod quant;
mod spelled;
pub(crate) mod vhlo;

pub(crate) use spelled::Spelled;
use unlower_ir::{AttrId, Attribute, Context};

/// The dialects of MLIR and OpenXLA whose ops have tables. `dlti` has only attributes.
const KNOWN: &[&str] = &[
    "affine",
    "arith",
    "bufferization",
    "builtin",
    "cf",
    "chlo",
    "complex",
    "dlti",
    "func",
    "index",
    "linalg",
    "llvm",
    "math",
    "memref",
    "mhlo",
    "ml_program",
    "quant",
    "scf",
    "sdy",
    "shape",
    "stablehlo",
    "tensor",
    "tosa",
    "ub",
    "vector",
    "vhlo",
];

const TORCH: &[&str] = &["tm_tensor", "torch", "torch_c"];
const TRITON: &[&str] = &[
    "amdg",
    "gluon",
    "nvg",
    "nvws",
    "proton",
    "proton_gpu",
    "triton_gpu",
    "triton_nvidia_gpu",
    "tt",
    "ttg",
    "tti",
    "ttng",
];
/// Of these only a few ops are known: those that Triton's IR borrows, or that had such names in Triton.
const MET_IN_TRITON: &[&str] = &["amdgpu", "gpu", "nvgpu", "nvvm", "rocdl"];

fn is_among(dialects: &[&str], dialect: &[u8]) -> bool {
    dialects.iter().any(|known| known.as_bytes() == dialect)
}

pub(crate) fn is_known(dialect: &[u8]) -> bool {
    [KNOWN, TORCH, TRITON].into_iter().any(|dialects| is_among(dialects, dialect))
}

/// Where a dialect's ops come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Project {
    /// MLIR itself, OpenXLA, and any that we do not know.
    Mlir,
    Torch,
    Triton,
}

impl Project {
    pub fn of(dialect: &[u8]) -> Self {
        match dialect {
            _ if is_among(TORCH, dialect) => Self::Torch,
            _ if is_among(TRITON, dialect) || is_among(MET_IN_TRITON, dialect) => Self::Triton,
            _ => Self::Mlir,
        }
    }
}

/// The part of an op's, type's or attribute's name before the first dot.
pub(crate) fn dialect_of(name: &[u8]) -> &[u8] {
    name.split(|&byte| byte == b'.').next().unwrap_or(name)
}

/// The `nsw` and `nuw` bits of an LLVM op, in the versions that show them by name.
pub(crate) fn llvm_overflow_flags(context: &mut Context, bits: i64) -> AttrId {
    let names = ["none", "nsw", "nuw", "nsw, nuw"][bits as usize & 3];
    let meaning = context.string(names);
    Spelled::new(format!("#llvm.overflow<{names}>")).into_attribute(context, Some(meaning))
}

/// The properties of an unregistered op are one attribute, which is nearly always a dictionary.
pub(crate) fn as_properties(context: &mut Context, attribute: AttrId) -> AttrId {
    match context[attribute] {
        Attribute::Dictionary(_) => attribute,
        _ => context.record([("properties", attribute)]),
    }
}
