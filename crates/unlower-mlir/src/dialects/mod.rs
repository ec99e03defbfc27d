//! What the bytecode and text readers both know about particular dialects.

pub(crate) mod convolution;
pub(crate) mod hlo;
pub(crate) mod quant;
mod spelled;
pub(crate) mod vhlo;

pub(crate) use spelled::Spelled;
use unlower_ir::{AttrId, Attribute, Context};

/// The dialects whose ops have tables. `dlti` has only attributes.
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

pub(crate) fn is_known(dialect: &[u8]) -> bool {
    KNOWN.iter().any(|known| known.as_bytes() == dialect)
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
