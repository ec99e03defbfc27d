//! The command line.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bytes::Bytes;
use clap::{Args, Parser, Subcommand};
use unlower_read::{Source, printable};

use crate::analysis::buffered;
use crate::report::{self, Sections};
use crate::{Analysis, Error, Options, mcp};

/// Shows what is in an MLIR file of any version, without LLVM.
#[derive(Parser)]
#[command(name = "unlower", version, args_conflicts_with_subcommands = true, arg_required_else_help = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    analyze: Option<Analyze>,
}

#[derive(Subcommand)]
enum Command {
    /// Summarise a module, or report its whole graph (the default)
    #[command(visible_alias = "analyze-mlir-artifact")]
    Analyze(Analyze),
    /// Print a module as MLIR text in the generic form
    Print {
        /// MLIR bytecode or text, perhaps gzipped; `-` for standard input
        input: PathBuf,
        #[command(flatten)]
        reading: Reading,
    },
    /// Serve the Model Context Protocol on standard input and output
    Mcp,
    /// Print the JSON Schema of the `--json` report
    Schema,
}

#[derive(Args)]
#[group(args = ["input"])]
struct Analyze {
    /// MLIR bytecode or text, perhaps gzipped; `-` for standard input
    input: PathBuf,
    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,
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

#[derive(Args)]
struct Reading {
    /// Keep VHLO ops, instead of showing them as StableHLO
    #[arg(long)]
    as_stored: bool,
    /// Which of the file's modules to read, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    module: usize,
    /// The LLVM version that wrote a text, where its syntax does not tell
    #[arg(long, value_name = "MAJOR", value_parser = clap::value_parser!(u32).range(16..))]
    llvm: Option<u32>,
}

impl Reading {
    fn options(&self) -> Options {
        Options { as_stored: self.as_stored, module: self.module, llvm: self.llvm, ..Options::default() }
    }
}

/// Runs the `unlower` command.
pub fn main() -> ExitCode {
    let CommandLine { command, analyze } = CommandLine::parse();
    let Some(command) = command.or(analyze.map(Command::Analyze)) else { return ExitCode::from(2) };
    let wants_json = matches!(&command, Command::Analyze(analyze) if analyze.json);
    let failure = match run(&command) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        // The reader has seen enough, as with `| head`.
        Ok(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Ok(Err(error)) => format!("cannot write the output: {error}"),
        Err(error) => {
            if wants_json {
                let _ = write_json(&error.report());
            }
            error.to_string()
        }
    };
    let _ = writeln!(io::stderr(), "unlower: {failure}");
    ExitCode::FAILURE
}

/// The outer error is the input's, and the inner one the output's.
fn run(command: &Command) -> Result<io::Result<()>, Error> {
    match command {
        Command::Analyze(analyze) if analyze.sections => with_input(&analyze.input, |bytes| {
            let source = Source::new(bytes)?;
            let sections = Sections::of(&source)?;
            Ok(if analyze.json {
                write_json(&sections)
            } else {
                buffered(io::stdout(), |out| write!(out, "{sections}"))
            })
        }),
        Command::Analyze(analyze) => {
            let options = Options { brief: analyze.brief, digests: analyze.digests, ..analyze.reading.options() };
            let analysis = read(&analyze.input, &options)?;
            Ok(if analyze.json {
                analysis.write_json(io::stdout().lock())
            } else {
                io::stdout().write_all(analysis.summary().as_bytes())
            })
        }
        Command::Print { input, reading } => {
            let analysis = read(input, &reading.options())?;
            for limitation in analysis.limitations() {
                let _ = writeln!(io::stderr(), "unlower: note: {}", printable(limitation));
            }
            Ok(analysis.write_mlir(io::stdout()))
        }
        Command::Mcp => mcp::serve().map(Ok),
        Command::Schema => Ok(writeln!(io::stdout(), "{:#}", report::schema())),
    }
}

/// The analysis is never dropped: the process is about to end, and freeing a large module takes time.
fn read(input: &Path, options: &Options) -> Result<&'static Analysis, Error> {
    with_input(input, |bytes| Analysis::new(bytes, options)).map(|analysis| &*Box::leak(Box::new(analysis)))
}

fn with_input<T>(input: &Path, work: impl FnOnce(Bytes) -> Result<T, Error>) -> Result<T, Error> {
    let (name, bytes) = match input.to_str() {
        Some("-") => ("standard input".into(), unlower_read::load_stream(io::stdin())),
        _ => (input.to_string_lossy(), unlower_read::load_file(input)),
    };
    bytes.map_err(Error::from).and_then(work).map_err(|error| error.about(&name))
}

fn write_json(report: &impl serde::Serialize) -> io::Result<()> {
    buffered(io::stdout(), |out| report::write_json(report, out))
}
