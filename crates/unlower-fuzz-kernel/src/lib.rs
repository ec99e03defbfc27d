//! The kernel stage: loop nests and their schedules.
//!
//! A kernel is a list of tensors, each an input or a scalar expression over an iteration domain, and a list of schedule
//! steps. It is run by an exact interpreter of our own, since a compiler's unscheduled build shares its simplifier with
//! the scheduled one. It is written as TVM's TIR, or as MLIR's linalg, affine or scf.

mod expr;
mod features;
mod generate;
mod interpret;
mod kernel;
mod mlir;
mod program;
mod reduce;
mod step;
#[cfg(test)]
mod tests;
mod text;
mod tir;

use fastrand::Rng;
use serde_json::Value;
use unlower_fuzz_core::{Description, Draw, Guidance, Program, Setup, Source, Stage};

use crate::generate::Aim;
use crate::kernel::{Form, Kernel};
use crate::program::Test;
pub use crate::program::open;

/// Serves the stage `kernel` in the formats `tir` and `linalg`.
pub fn source(setup: &Setup) -> Result<Option<Box<dyn Source>>, String> {
    let kernels = Kernels::new(setup.adapter).filter(|_| setup.stage == Stage::Kernel);
    Ok(kernels.map(|kernels| Box::new(kernels) as _))
}

struct Kernels {
    /// The commonest more than once.
    forms: Vec<Form>,
    /// The passes that the adapter can run. `None` if its pipeline is its own.
    passes: Option<Vec<Value>>,
    choices: Vec<(String, Vec<Value>)>,
}

impl Kernels {
    fn new(adapter: &Description) -> Option<Self> {
        use Form::*;
        let passes = adapter.abilities.get("passes").and_then(Value::as_array).cloned();
        let forms: &[Form] = match adapter.format.as_str() {
            "tir" if adapter.can("webgpu") => &[Blocks, Blocks, Blocks, Blocks, Statements, Gpu],
            "tir" => &[Blocks, Blocks, Blocks, Blocks, Statements],
            "linalg" if passes.is_some() => &[Linalg, Linalg, Affine, Affine, Scf],
            "linalg" => &[Linalg],
            _ => return None,
        };
        Some(Self { forms: forms.into(), passes, choices: adapter.choices() })
    }

    fn kernel(&self, rng: &mut Rng) -> Option<Kernel> {
        let form = rng.pick(&self.forms);
        let arithmetic_in_six = match form {
            Form::Statements => 4,
            Form::Blocks | Form::Scf => 3,
            Form::Affine => 2,
            Form::Gpu | Form::Linalg => 1,
        };
        let aim = if rng.u8(..6) < arithmetic_in_six { Aim::Arithmetic } else { Aim::Pipeline };
        let mut kernel = generate::kernel(form, aim, rng)?;
        kernel.steps = match &self.passes {
            _ if form.is_tir() => tir::steps(&kernel, aim, rng),
            Some(known) => {
                let is_known = |name: &str| known.iter().any(|known| known == name.split('.').next().unwrap_or(name));
                mlir::steps(&kernel, aim, rng).into_iter().filter(|step| is_known(step.name())).collect()
            }
            None => mlir::options(&self.choices, rng),
        };
        Some(kernel)
    }
}

impl Source for Kernels {
    fn program(&self, _index: u64, rng: &mut Rng, _guidance: &Guidance) -> Option<Box<dyn Program>> {
        self.kernel(rng).map(|kernel| Box::new(Test::new(kernel)) as _)
    }
}
