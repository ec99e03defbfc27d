//! MLIR bytecode and text, of any version, read into the IR and written from it. No LLVM is needed.
//!
//! The readers check structure, not meaning: no op is verified. What they do not understand (an op's
//! custom syntax, a property layout, a binary attribute) costs only itself, and is listed in the
//! module's `limitations`.

pub mod bytecode;
mod dialects;
mod limits;
mod notes;
pub mod print;
mod tables;
#[cfg(test)]
mod tests;
pub mod text;
mod versions;

pub use dialects::vhlo::upgrade as show_vhlo_as_stablehlo;
