//! `unlower export`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;
use same_file::Handle;

use super::terminal::{Terminal, note, output, say, show, write_text};
use super::{INPUT_HELP, Outcome, require_path};
use crate::arguments::Reading;
use crate::export::{Plan, refuse_inputs, would_replace_input};
use crate::face::{Face, is_standard_stream};
use crate::{Error, ExportFormat, ExportOptions};

#[derive(Args)]
pub(super) struct Export {
    #[arg(help = INPUT_HELP)]
    input: PathBuf,
    /// What to write
    #[arg(long, value_name = "FORMAT")]
    to: ExportFormat,
    /// The file to write, or `-` for standard output; for `npy` and an app's `wgsl`, a new or empty folder
    #[arg(short, long, value_name = "PATH", default_value = "-")]
    out: PathBuf,
    /// Say what was written as JSON
    #[arg(long, requires = "out")]
    pub json: bool,
    #[command(flatten)]
    options: ExportOptions,
    #[command(flatten)]
    reading: Reading,
}

impl Export {
    pub fn run(&self) -> Outcome {
        let is_binary = matches!(self.to, ExportFormat::Safetensors | ExportFormat::Onnx);
        if self.json || is_binary && io::stdout().is_terminal() {
            require_path(&self.out)?;
        }
        refuse_to_replace(&self.input, &self.out)?;
        Plan::with(&Terminal, &self.input, self.to, &self.options, &self.reading, |plan| {
            deliver(plan, &self.out, self.json)
        })
    }
}

pub(super) fn deliver(plan: Plan<'_>, out: &Path, as_json: bool) -> Outcome {
    let warning = plan.warning();
    if plan.is_folder() {
        require_path(out)?;
    }
    let said = if is_standard_stream(out) {
        note(&plan.limitations);
        plan.network.iter().for_each(|network| say(format!("the network:\n{network}").trim_end()));
        write_to_standard_output(&plan)
    } else {
        Terminal.progress().begin(format_args!("writing {}", out.display()));
        let exported = plan.save(out)?;
        if !as_json {
            note(&exported.limitations);
        }
        show(&exported, as_json)
    };
    warning.iter().for_each(|warning| say(&format!("WARNING: {warning}")));
    Ok(said)
}

/// A file or a pipe gets the export as it is. A terminal could be steered by the comments of a shader.
fn write_to_standard_output(plan: &Plan<'_>) -> io::Result<()> {
    if !io::stdout().is_terminal() {
        return plan.write(output());
    }
    let mut text = Vec::new();
    plan.write(&mut text)?;
    write_text(String::from_utf8_lossy(&text).replace('\t', "    "))
}

/// It is checked before any work is done, and also where the shell has opened the input.
pub(super) fn refuse_to_replace(input: &Path, out: &Path) -> Result<(), Error> {
    let is_stdin = || Handle::stdin().is_ok_and(|stdin| Handle::from_path(out).is_ok_and(|out| out == stdin));
    match (is_standard_stream(input), is_standard_stream(out)) {
        (true, false) if out.is_file() && is_stdin() => Err(would_replace_input(out)),
        (false, false) => refuse_inputs(out, [input].into_iter()),
        _ => Ok(()),
    }
}
