//! The network that an app runs, as a model of its own.

use std::fmt::{self, Formatter};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use unlower_ir::Module;
use unlower_lift::{Check, Recognition};
use unlower_webgpu::App;
use unlower_wgsl::AddressSpace;

use super::ExportOptions;
use crate::Error;
use crate::error::listed;
use crate::report::{counted, field, first, float, lines, with_commas};
use crate::webgpu::by_reason;
use crate::webgpu::report::upload_line;

const MOST_LISTED: usize = 24;

/// How a network was recovered from an app.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RecoveredNetwork {
    /// The names of all the model's inputs, in order. `upload7` is entry 7 of the report's `uploads`.
    pub inputs: Vec<String>,
    /// The uploads that were taken as the app's inputs. The others are weights.
    pub input_uploads: Vec<usize>,
    /// Whether those were guessed, and not given.
    pub guessed: bool,
    /// Inputs that stand for weights or intermediate results whose values are not known.
    pub missing: Vec<String>,
    /// The dispatches that it needs and that are not understood. Their results are inputs.
    pub unknown_dispatches: Vec<usize>,
    /// The model, run on the app's own inputs, against what the app read back.
    pub check: ReadbackCheck,
    #[serde(skip)]
    upload_lines: Vec<String>,
}

/// How a recovered network's results compare with the app's.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ReadbackCheck {
    /// `agrees`, `disagrees` or `skipped`.
    pub verdict: &'static str,
    /// How many elements were compared.
    pub elements: u64,
    /// The largest difference.
    pub largest_error: Value,
    /// The same in words, or why it was skipped.
    pub message: String,
}

impl ReadbackCheck {
    fn of(check: Check) -> Self {
        match check {
            Check::Skipped(reason) => {
                let message = format!("not compared with the app's results: {reason}");
                Self { verdict: "skipped", elements: 0, largest_error: Value::Null, message }
            }
            Check::Compared { elements, largest_error, agrees } => {
                let (verdict, count) = (if agrees { "agrees" } else { "disagrees" }, elements as usize);
                let message = format!(
                    "it {verdict} with the {} that the app read back; the largest difference is {largest_error:.1e}",
                    counted(count, "element")
                );
                Self { verdict, elements, largest_error: float(largest_error), message }
            }
        }
    }
}

/// `upload7`, or `upload7_12` for another view of it.
fn upload_of(input: &str) -> Option<usize> {
    input.strip_prefix("upload")?.split('_').next()?.parse().ok()
}

/// Lists the uploads that could be inputs, the guessed ones first.
fn wrong_input(app: &App, recognition: &Recognition, fault: &str) -> Error {
    let is_tensor = |&number: &usize| {
        let mut users = app.uploads[number].consumers.iter();
        !recognition.inputs.contains(&number)
            && users.any(|user| app.shaders[user.shader].shader[user.variable].space != AddressSpace::Uniform)
    };
    let numbers: Vec<usize> =
        recognition.inputs.iter().copied().chain((0..app.uploads.len()).filter(is_tensor)).collect();
    let line = |(place, &number): (usize, &usize)| {
        upload_line(app, number) + if place < recognition.inputs.len() { ", guessed to be an input" } else { "" }
    };
    let head = format!("{fault}. These uploads hold tensors (`analyze --json` lists all):");
    Error::invalid_arguments(listed(&[vec![head], first(numbers.iter().enumerate().map(line), MOST_LISTED)].concat()))
}

/// Adds what the model lacks to `limitations`.
pub(super) fn recover(
    app: &App,
    recognition: &Recognition,
    options: &ExportOptions,
    limitations: &mut Vec<String>,
) -> Result<(Module, RecoveredNetwork), Error> {
    if let Some(wrong) = options.input_uploads.iter().find(|&&upload| upload >= app.uploads.len()) {
        return Err(wrong_input(app, recognition, &format!("there is no upload {wrong}")));
    }
    let guessed = options.input_uploads.is_empty();
    let wanted = if guessed { &recognition.inputs } else { &options.input_uploads };
    let export = recognition.export(app, wanted);
    let unknown = by_reason(export.unknown.iter().map(|(&dispatch, reason)| (dispatch, reason.as_str())));
    if !unknown.is_empty() && !options.partial {
        let head = "the network needs kernels that are not understood:".to_owned();
        let advice = "`--partial` writes what follows them, with their results as inputs.".to_owned();
        return Err(Error::unknown_kernels(listed(&[vec![head], unknown, vec![advice]].concat())));
    }
    let mut input_uploads: Vec<usize> =
        export.inputs.iter().filter_map(|name| upload_of(name)).filter(|upload| wanted.contains(upload)).collect();
    input_uploads.sort_unstable();
    input_uploads.dedup();
    if let Some(unused) = options.input_uploads.iter().find(|upload| !input_uploads.contains(upload)) {
        return Err(wrong_input(app, recognition, &format!("the network does not read upload {unused} as a tensor")));
    }
    limitations.extend(unknown.into_iter().map(|line| format!("Left out, with its results as inputs: {line}.")));
    let network = RecoveredNetwork {
        inputs: export.inputs,
        upload_lines: first(input_uploads.iter().map(|&upload| upload_line(app, upload)), MOST_LISTED),
        input_uploads,
        guessed,
        missing: export.missing,
        unknown_dispatches: export.unknown.into_keys().collect(),
        check: ReadbackCheck::of(export.check),
    };
    Ok((export.module, network))
}

impl RecoveredNetwork {
    pub(super) fn warning(&self) -> Option<String> {
        (self.check.verdict == "disagrees").then(|| format!("The model is NOT to be trusted: {}.", self.check.message))
    }

    /// Keeps at most `most` items of each list, and says whether any had more.
    pub(crate) fn truncate(&mut self, most: usize) -> bool {
        let longest = self.inputs.len().max(self.unknown_dispatches.len());
        [&mut self.inputs, &mut self.missing].into_iter().for_each(|names| names.truncate(most));
        [&mut self.input_uploads, &mut self.unknown_dispatches].into_iter().for_each(|numbers| numbers.truncate(most));
        longest > most
    }
}

impl fmt::Display for RecoveredNetwork {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let none = self.upload_lines.is_empty().then(|| "no upload".to_owned());
        let guess = self.guessed.then(|| "(a guess; `--input-uploads` chooses)".to_owned());
        lines(out, "Inputs", self.upload_lines.iter().cloned().chain(none).chain(guess))?;
        if !self.missing.is_empty() {
            let why = "these values are not known, so they are inputs too:".to_owned();
            let names = with_commas(first(self.missing.iter().cloned(), MOST_LISTED));
            field(out, "Missing", [why].into_iter().chain(names))?;
        }
        lines(out, "Check", [self.check.message.clone()])
    }
}
