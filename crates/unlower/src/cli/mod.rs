//! The command line.

mod analyze;
mod browser;
mod capture;
mod completions;
mod diff;
mod examples;
mod export;
mod fuzz;
mod query;
mod status;
mod terminal;
mod view;

use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand, ValueHint};
use clap_complete::Shell;

use self::analyze::Analyze;
use self::capture::Capture;
use self::diff::DiffCommand;
use self::export::Export;
use self::fuzz::{Doctor, Fuzz, Harvest, Reduce, Rerun};
use self::query::QueryCommand;
use self::terminal::{Terminal, note, output, write_json};
use self::view::View;
use crate::arguments::Reading;
use crate::face::{Face, is_standard_stream};
use crate::schemas::Document;
use crate::webgpu::Expected;
use crate::{Error, mcp};

const INPUT_HELP: &str = "MLIR, HLO, ONNX or TOSA, or a file, log or folder that holds them; WGSL, a WebGPU app's page, \
    script or folder, a capture, or a TVM library; `-` for standard input";

/// Exit statuses. clap uses the first too.
const WRONG_USAGE: u8 = 2;
const FINDINGS: u8 = 3;

/// Shows what ML compiler IR and WebGPU apps really do, and finds where compilers get it wrong.
#[derive(Parser)]
#[command(name = "unlower", version, args_conflicts_with_subcommands = true, arg_required_else_help = true)]
#[command(after_help = examples::OVERVIEW)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    analyze: Option<Analyze>,
}

#[derive(Subcommand)]
enum Command {
    /// Summarise a module, a shader or a WebGPU app, or report all of it (the default)
    #[command(visible_alias = "analyze-mlir-artifact", after_help = examples::ANALYZE)]
    Analyze(Analyze),
    /// `analyze`, for an input that must be a WGSL shader
    #[command(after_help = examples::SHADER)]
    AnalyzeWgslShader(Analyze),
    /// `analyze`, for an input that must be a WebGPU app, its capture or a TVM library
    #[command(after_help = examples::APPLICATION)]
    AnalyzeWebgpuApplication(Analyze),
    /// Show it as an interactive diagram, in one offline HTML page
    #[command(after_help = examples::VIEW)]
    View(View),
    /// Find ops by name, operator, type, source line or dataflow
    #[command(visible_alias = "query-graph", after_help = examples::QUERY)]
    Query(QueryCommand),
    /// Say what changed between two modules, or what each pass in a log did
    #[command(visible_alias = "diff-artifacts", after_help = examples::DIFF)]
    Diff(DiffCommand),
    /// Print a module as MLIR text in the generic form
    #[command(after_help = examples::PRINT)]
    Print {
        #[arg(help = INPUT_HELP, value_hint = ValueHint::AnyPath)]
        input: PathBuf,
        #[command(flatten)]
        reading: Reading,
    },
    /// Write a module's weights, graph or report, or an app's network or shaders
    #[command(visible_alias = "export-artifact", after_help = examples::EXPORT)]
    Export(Export),
    /// Record what a WebGPU app does in a browser
    #[command(visible_alias = "capture-webgpu-application", after_help = examples::CAPTURE)]
    Capture(Capture),
    /// Find bugs in a compiler
    #[command(visible_alias = "test-compiler", after_help = examples::FUZZ)]
    Fuzz(Fuzz),
    /// Run a finding or a model again, on any release of a compiler
    #[command(after_help = examples::REPLAY)]
    Replay(Rerun),
    /// Shrink a model that a compiler gets wrong, and name the guilty pass
    #[command(after_help = examples::REDUCE)]
    Reduce(Reduce),
    /// Collect operator instances from a test suite, for `fuzz` to use
    #[command(after_help = examples::HARVEST)]
    Harvest(Harvest),
    /// Say which compilers and tools are installed
    #[command(after_help = examples::DOCTOR)]
    Doctor(Doctor),
    /// Serve the Model Context Protocol on standard input and output
    #[command(after_help = examples::MCP)]
    Mcp,
    /// Print the JSON Schema of what a command prints with `--json`
    #[command(after_help = examples::SCHEMA)]
    Schema {
        /// Which document
        #[arg(value_enum, default_value = "ir")]
        name: Document,
    },
    /// Print a script that lets a shell complete unlower's commands and flags
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        /// Which shell
        shell: Shell,
    },
}

/// The outer error is the command's, and the inner one that of standard output.
type Outcome = Result<io::Result<()>, Error>;

/// Runs the `unlower` command.
pub fn main() -> ExitCode {
    let CommandLine { command, analyze } = CommandLine::try_parse().unwrap_or_else(|error| clarified(error).exit());
    let Some(command) = command.or(analyze.map(Command::Analyze)) else { return WRONG_USAGE.into() };
    let mut status = ExitCode::SUCCESS;
    let (outcome, wants_json) = match &command {
        Command::Analyze(analyze) => (analyze.run(Expected::Anything, &mut status), analyze.json),
        Command::AnalyzeWgslShader(analyze) => (analyze.run(Expected::Shader, &mut status), analyze.json),
        Command::AnalyzeWebgpuApplication(analyze) => (analyze.run(Expected::Application, &mut status), analyze.json),
        Command::Query(query) => (query.run(), query.json),
        Command::Diff(diff) => (diff.run(), diff.json),
        Command::Print { input, reading } => (print(input, reading), false),
        Command::Export(export) => (export.run(), export.json),
        Command::View(view) => (view.run(), false),
        Command::Capture(capture) => (capture.run(), capture.json),
        Command::Fuzz(fuzz) => (fuzz.run(&mut status), fuzz.json),
        Command::Replay(rerun) => (rerun.replay(&mut status), rerun.json),
        Command::Reduce(reduce) => (reduce.run(), reduce.rerun.json),
        Command::Harvest(harvest) => (harvest.run(), harvest.json),
        Command::Doctor(doctor) => (doctor.run(), doctor.json),
        Command::Mcp => (mcp::serve().map(Ok), false),
        Command::Schema { name } => (Ok(writeln!(output(), "{:#}", name.schema())), false),
        Command::Completions { shell } => {
            (Ok(output().write_all(completions::script(*shell, &CommandLine::command()).as_bytes())), false)
        }
    };
    status::end();
    match outcome {
        Ok(Ok(())) => status,
        // The reader has seen enough, as with `| head`.
        Ok(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => status,
        Ok(Err(error)) => {
            terminal::say(&format!("cannot write the output: {error}"));
            ExitCode::FAILURE
        }
        Err(error) => {
            if wants_json {
                let _ = write_json(&error.report());
            }
            terminal::say(&error.to_string());
            if error.is_usage() { WRONG_USAGE.into() } else { ExitCode::FAILURE }
        }
    }
}

/// clap takes a first word that is no command for the input, and then blames the next word for being a command.
fn clarified(error: clap::Error) -> clap::Error {
    if error.kind() != ErrorKind::ArgumentConflict || error.get(ContextKind::InvalidSubcommand).is_none() {
        return error;
    }
    let first = PathBuf::from(std::env::args_os().nth(1).unwrap_or_default());
    let without_input = Command::augment_subcommands(clap::Command::new("unlower")).try_get_matches().err();
    without_input.filter(|error| error.kind() == ErrorKind::InvalidSubcommand && !first.exists()).unwrap_or_else(|| {
        let advice = "there is one word too many; a command comes first, and only `diff` and `view` take two inputs";
        CommandLine::command().error(ErrorKind::UnknownArgument, advice)
    })
}

fn print(input: &Path, reading: &Reading) -> Outcome {
    // The process is about to end, and freeing a large module takes time.
    let analysis = ManuallyDrop::new(Terminal.read(input, &reading.options())?);
    note(analysis.limitations());
    Ok(analysis.write_mlir(output()))
}

/// For what cannot go to standard output.
fn require_path(out: &Path) -> Result<(), Error> {
    match is_standard_stream(out) {
        true => Err(Error::usage("say where to write it, with `-o PATH`")),
        false => Ok(()),
    }
}
