//! `unlower diff`

use std::path::PathBuf;

use clap::Args;

use super::{INPUT_HELP, Outcome, is_standard_stream, read, show, with_input};
use crate::analysis::on_large_stack;
use crate::arguments::{Reading, SecondModule};
use crate::diff::{Diff, Passes};
use crate::{DiffOptions, Error};

#[derive(Args)]
pub(super) struct DiffCommand {
    #[arg(help = INPUT_HELP)]
    a: PathBuf,
    /// What to compare it with. Without this or `--module-b`, it shows what each pass in A did
    b: Option<PathBuf>,
    #[command(flatten)]
    diff: DiffOptions,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    second: SecondModule,
    /// Print all the changes as JSON
    #[arg(long)]
    pub json: bool,
}

impl DiffCommand {
    pub fn run(&self) -> Outcome {
        let first = self.reading.options();
        let Some((b, second)) = self.second.choose(&self.a, self.b.as_ref(), &first, &self.diff)? else {
            let passes = with_input(&self.a, |input| on_large_stack(|| Passes::of(&input, first.llvm, 0, usize::MAX)))?;
            return Ok(show(&passes, self.json));
        };
        if is_standard_stream(&self.a) && is_standard_stream(b) {
            return Err(Error::invalid_arguments("standard input can be read only once"));
        }
        let analyses = [read(&self.a, &first)?, read(b, &second)?];
        Ok(show(&on_large_stack(|| Diff::of(analyses, &self.diff)), self.json))
    }
}
