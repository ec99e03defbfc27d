//! The parts of formats that are code. The generated table names those that MLIR's own formats use.

mod affine;
mod buffers;
mod control;
mod functions;
mod hlo;
mod linalg;
mod linalg_bodies;
mod llvm;
mod llvm_types;
mod torch;
mod triton;

use unlower_decode::Result;

use super::draft::Reading;
use super::syntax::Target;

/// Reads some text into the draft. The targets are the directive's arguments in the format.
pub(super) type Directive = fn(&mut Reading<'_, '_, '_>, &[Target]) -> Result<()>;

pub(super) fn named(name: &str) -> Option<Directive> {
    let families = [
        affine::ALL,
        buffers::ALL,
        control::ALL,
        functions::ALL,
        hlo::ALL,
        linalg::ALL,
        llvm::ALL,
        torch::ALL,
        triton::ALL,
    ];
    families.into_iter().flatten().find(|known| known.0 == name).map(|known| known.1)
}

impl Target {
    /// The number of a group of operands, regions or successors.
    fn group(self) -> usize {
        match self {
            Self::Operand(group) | Self::Result(group) | Self::Region(group) | Self::Successor(group) => group,
            _ => 0,
        }
    }
}
