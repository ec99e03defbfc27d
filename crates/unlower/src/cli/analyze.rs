//! `unlower analyze`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use super::{INPUT_HELP, Outcome, read, show, with_input};
use crate::analysis::on_large_stack;
use crate::arguments::Reading;
use crate::report::{ModuleList, Sections};
use crate::{Error, Options};

#[derive(Args)]
#[group(args = ["input"])]
pub(super) struct Analyze {
    #[arg(help = INPUT_HELP)]
    input: PathBuf,
    /// Print the whole report as JSON
    #[arg(long)]
    pub json: bool,
    /// List the modules in a log, a folder or a container
    #[arg(long, conflicts_with_all = ["brief", "digests", "sections", "module"])]
    modules: bool,
    /// List a bytecode file's sections, dialects, op names and strings
    #[arg(long, conflicts_with_all = ["brief", "digests"])]
    sections: bool,
    /// Only read and count
    #[arg(long)]
    brief: bool,
    /// Hash the constants in the JSON report; this reads all the weights
    #[arg(long)]
    digests: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Analyze {
    pub fn run(&self) -> Outcome {
        if self.modules {
            let parts = with_input(&self.input, |input| Ok(on_large_stack(|| input.into_parts())?))?;
            return Ok(show(&ModuleList::of(&parts, 0, usize::MAX, usize::MAX)?, self.json));
        }
        if self.sections {
            return with_input(&self.input, |input| {
                let bytecode = on_large_stack(|| input.bytecode(self.reading.module))?;
                let bytecode = bytecode.ok_or_else(|| Error::invalid_arguments("only MLIR bytecode has sections"))?;
                Ok(show(&Sections::of(&bytecode)?, self.json))
            });
        }
        let analysis =
            read(&self.input, &Options { brief: self.brief, digests: self.digests, ..self.reading.options() })?;
        Ok(match self.json {
            true => analysis.write_json(io::stdout().lock()),
            false => io::stdout().write_all(analysis.summary().as_bytes()),
        })
    }
}
