//! Arguments that the commands and the MCP tools have in common.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{DiffOptions, Error, Options};

#[derive(Args, Deserialize, JsonSchema)]
pub(crate) struct Reading {
    /// Which of the input's modules to read, from 0. The default is the first
    #[arg(long, value_name = "N", help_heading = "Reading IR")]
    pub module: Option<usize>,
    /// Keep VHLO ops, instead of showing them as StableHLO
    #[arg(long, help_heading = "Reading IR")]
    #[serde(default)]
    as_stored: bool,
    /// The major version of the LLVM that wrote a text, where its syntax does not tell
    #[arg(long, value_name = "MAJOR", value_parser = clap::value_parser!(u32).range(16..), help_heading = "Reading IR")]
    #[schemars(range(min = 16))]
    pub llvm: Option<u32>,
    /// The size to assume for each dynamic dimension. Without it, what depends on one is not known
    #[arg(long, value_name = "N", help_heading = "Reading IR")]
    dynamic_size: Option<NonZeroUsize>,
}

impl Reading {
    pub fn options(&self) -> Options {
        let Self { as_stored, module, llvm, dynamic_size } = *self;
        let (module, dynamic_size) = (module.unwrap_or(0), dynamic_size.map(NonZeroUsize::get));
        Options { as_stored, module, llvm, dynamic_size, ..Options::default() }
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub(crate) struct SecondModule {
    /// Which module of B to read; with no B, which other module of A
    #[arg(long, value_name = "N", help_heading = "Reading IR")]
    module_b: Option<usize>,
}

impl SecondModule {
    /// The second input of a diff, and how to read it; `None` if it is the passes of the first that are asked for.
    pub fn choose<'a>(
        &self,
        a: &'a Path,
        b: Option<&'a Path>,
        first: &Reading,
        diff: &DiffOptions,
    ) -> Result<Option<(&'a Path, Options)>, Error> {
        match self.other(a, b, first) {
            None if diff.run || first.module.is_some() => Err(Error::usage("give a second input, or a second module")),
            second => Ok(second),
        }
    }

    /// What to compare `a` with, if anything, and how to read it.
    pub fn other<'a>(&self, a: &'a Path, b: Option<&'a Path>, first: &Reading) -> Option<(&'a Path, Options)> {
        let second = b.or(self.module_b.map(|_| a))?;
        Some((second, Options { module: self.module_b.unwrap_or(0), ..first.options() }))
    }
}

/// `90`, `1.5s`, `500ms` or `2m`
pub(crate) fn seconds(text: &str) -> Result<f64, &'static str> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let parsed = units.iter().find_map(|(unit, seconds)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds));
    parsed.ok_or("give a time like 90, 1.5s, 500ms or 2m")
}

/// The option `name`, which must be above 0.
pub(crate) fn duration(name: &str, seconds: Option<f64>) -> Result<Option<Duration>, Error> {
    let checked = |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
    let invalid = || Error::usage(format!("`{name}` must be a time above 0"));
    seconds.map(|seconds| checked(seconds).ok_or_else(invalid)).transpose()
}
