//! The ordering, and ONNX instances as the onnx package judges them.

#![allow(clippy::unwrap_used, reason = "that is how a test fails")]

mod onnx;
mod ordering;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use unlower_fuzz_core::{Description, Guidance, Machine, Program, Rng, Setup, Source, Stage};

/// Files that are already there.
#[derive(Default)]
struct Files {
    cases: PathBuf,
    harvests: Vec<PathBuf>,
    notes: RefCell<Vec<String>>,
}

impl Machine for Files {
    fn generated(&self, _: &str) -> Result<PathBuf, String> {
        Ok(self.cases.clone())
    }

    fn harvests(&self) -> Vec<PathBuf> {
        self.harvests.clone()
    }

    fn note(&self, text: &str) {
        self.notes.borrow_mut().push(text.into());
    }
}

fn setup<'a>(adapter: &'a Description, machine: &'a Files, compiler_tests: Option<&'a Path>) -> Setup<'a> {
    Setup { stage: Stage::Load, adapter, machine, seeds: None, compiler_tests, is_unguided: false }
}

fn programs(source: &dyn Source, count: u64, guidance: &Guidance) -> Vec<Box<dyn Program>> {
    let mut seeds = Rng::with_seed(1);
    (0..count).filter_map(|index| source.program(index, &mut seeds.fork(), guidance)).collect()
}
