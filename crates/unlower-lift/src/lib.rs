//! Finds out what WebGPU kernels compute, and puts them together as a network.
//!
//! A dispatch is traced in the interpreter, which gives an expression for each element that it writes. The expressions
//! are put into a normal form (`scalar`), and one formula over a loop nest is fitted to them (`fit`). That becomes ONNX
//! operators (`onnx`), which the reference evaluator runs beside the kernel (`kernel`). The formulas are joined through
//! memory (`network`), and the operators in that module are named as in any other. No name in the app decides anything.

mod assumptions;
mod contraction;
mod element;
mod fit;
mod formula;
mod kernel;
mod launches;
mod limits;
mod lone;
mod network;
mod onnx;
mod operators;
mod problems;
mod recognition;
mod scalar;
mod sources;

use std::sync::Arc;

pub use kernel::Agreement;
pub use network::Check;
pub use operators::{Basis, Operator};
pub use recognition::{Access, Export, Kernel, Recognition};

/// Is told how many distinct kernels are done, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Why a kernel is not understood: a clause about "it".
#[derive(Clone, Debug)]
pub(crate) struct Refusal(Arc<str>);

impl Refusal {
    fn new(reason: impl Into<Arc<str>>) -> Self {
        Self(reason.into())
    }

    fn irregular() -> Self {
        Self::new("its elements follow no common formula")
    }

    fn over(count: u64, limit: u64, what: &str) -> Result<(), Self> {
        if count <= limit { Ok(()) } else { Err(Self::new(format!("it is over the limit of {limit} {what}"))) }
    }
}

impl From<unlower_simulate::Error> for Refusal {
    fn from(error: unlower_simulate::Error) -> Self {
        Self::new(error.message)
    }
}
