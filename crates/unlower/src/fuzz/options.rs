//! How to test a compiler, for the command, the MCP tool and the library alike.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Deserialize;
use unlower_fuzz::Options;

use crate::Error;
use crate::arguments::{duration, seconds};

const MOST_JOBS: usize = 1024;

/// The part of a compiler at which tests aim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
#[non_exhaustive]
pub enum Stage {
    /// Its front ends, with one operator at a time
    Load,
    /// Its graph optimisations, with the patterns that they look for
    Graph,
    /// Its loop and hardware optimisations, with scheduled loop nests
    Kernel,
}

/// How [`test_compiler`](super::test_compiler) tests. Start from the default, and set what you need.
#[derive(Clone, Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct FuzzOptions {
    /// Only this stage [default: all that the target has]
    #[arg(long, value_enum)]
    pub stage: Option<Stage>,
    /// Only this front end: onnx, stablehlo, torch, tir or linalg
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<String>,
    /// Test for this many seconds, and finish the failure in hand [default: 60, unless a number of tests is given]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub time: Option<f64>,
    /// Stop when the campaign has this many tests
    #[arg(long, value_name = "N")]
    pub tests: Option<u64>,
    /// With the number of tests, it decides the campaign [default: 1, or that of the campaign in the folder]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// How many tests run at once [default: 1]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<usize>,
    /// A Python that has the compiler, to use as it is [default: a pinned environment, made on first use]
    #[arg(long, value_name = "EXE")]
    pub python: Option<PathBuf>,
    /// Hide the findings that are in this folder, such as an earlier campaign or all of them
    #[arg(long, value_name = "DIR")]
    pub known: Vec<PathBuf>,
    /// Cut patterns for the graph stage from the models in this folder
    #[arg(long, value_name = "DIR")]
    pub seeds: Option<PathBuf>,
    /// The compiler's own tests. The load stage starts with the operators that they name least
    #[arg(long, value_name = "DIR")]
    pub compiler_tests: Option<PathBuf>,
    /// Run the compiler on the Dask cluster with this scheduler. The Python that is named needs `distributed`
    #[arg(long, value_name = "ADDRESS")]
    pub dask: Option<String>,
    /// Use no patterns, feedback or ordering, as a baseline
    #[arg(long)]
    pub unguided: bool,
}

impl FuzzOptions {
    pub(super) fn checked(&self, target: &str, out: &Path) -> Result<Options, Error> {
        let Self { stage, format, time, tests, seed, jobs, python, known, seeds, compiler_tests, dask, unguided } =
            self.clone();
        let jobs = jobs.unwrap_or(1);
        if !(1..=MOST_JOBS).contains(&jobs) {
            return Err(Error::usage(format!("`jobs` must be from 1 to {MOST_JOBS}")));
        }
        let stage = stage.map(|stage| match stage {
            Stage::Load => unlower_fuzz_core::Stage::Load,
            Stage::Graph => unlower_fuzz_core::Stage::Graph,
            Stage::Kernel => unlower_fuzz_core::Stage::Kernel,
        });
        let (target, out, time) = (target.into(), out.into(), duration("time", time)?);
        Ok(Options {
            target,
            out,
            python,
            stage,
            format,
            time,
            tests,
            seed,
            jobs,
            known,
            seeds,
            compiler_tests,
            dask,
            is_unguided: unguided,
        })
    }
}
