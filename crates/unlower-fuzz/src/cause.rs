//! Failures, and what a reduced one says of its bug.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unlower_fuzz_core::{Array, Features, Mismatch, Symptom};

use crate::protocol::{Run, Status};
use crate::signature::{from_native_place, skeleton};

pub(crate) const WRONG_SHAPE: &str = "wrong shape";

/// What a compiler did wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A wrong value, shape or type.
    WrongResult,
    /// An error for a valid model.
    Rejected,
    /// A signal, or more memory than the limit.
    Crash,
    /// No answer in time.
    Hang,
}

impl Kind {
    /// As in JSON.
    pub fn name(self) -> &'static str {
        ["wrong_result", "rejected", "crash", "hang"][self as usize]
    }
}

/// In which modes a test fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// With and without optimisation, or the compiler has only one mode.
    Always,
    /// Only with optimisation.
    Optimised,
    /// Only without.
    Unoptimised,
}

/// How one run went wrong.
#[derive(Clone)]
pub(crate) struct Failure {
    pub kind: Kind,
    pub scope: Scope,
    /// The same for failures that look alike: a symptom, or an error's place and words.
    pub signature: String,
    /// Whether the signature is enough to tell one bug from another.
    pub is_telling: bool,
    /// For a person. The first line is a summary.
    pub text: String,
    pub fired: Vec<String>,
    pub failed_pass: Option<String>,
    pub outputs: Vec<Array>,
    pub shader: Option<serde_json::Value>,
}

impl Failure {
    fn new(run: &Run, kind: Kind, signature: String, text: String) -> Self {
        Self {
            kind,
            scope: Scope::Always,
            signature,
            is_telling: false,
            text,
            fired: run.fired.clone(),
            failed_pass: run.failed_pass.clone(),
            outputs: run.outputs.clone(),
            shader: run.shader.clone(),
        }
    }

    pub fn wrong(run: &Run, mismatch: Mismatch) -> Self {
        let symptom = match mismatch.symptom {
            Symptom::Count => "wrong number of outputs",
            Symptom::Type => "wrong type",
            Symptom::Shape => WRONG_SHAPE,
            Symptom::NotFinite => "not finite",
            Symptom::Value => "wrong value",
        };
        Self::new(run, Kind::WrongResult, symptom.into(), mismatch.text)
    }

    /// For a run, of a program with these ops, that gave no outputs.
    pub fn of(run: &Run, ops: &[String]) -> Self {
        let native = from_native_place(&run.message);
        let words = native.map_or_else(|| skeleton(&run.message, ops), |message| skeleton(message, &[]));
        let last_words = || format!("{}\n{}", run.message, run.output).trim().to_owned();
        match run.status {
            Status::Hang => Self::new(run, Kind::Hang, "hang".into(), last_words()),
            Status::Memory => Self::new(run, Kind::Crash, "memory".into(), last_words()),
            // An adapter that saw a tool die has named the place.
            Status::Crash if !run.exception.is_empty() => {
                Self { is_telling: words.split(' ').count() > 5, ..Self::new(run, Kind::Crash, words, last_words()) }
            }
            // A stray write may end in any signal.
            Status::Crash => Self::new(run, Kind::Crash, "signal".into(), last_words()),
            _ => {
                // One check may be reached from several calls in Python.
                let frame = run.frames.last().map_or("", String::as_str);
                let signature = if native.is_some() { words } else { format!("{} {frame} {words}", run.exception) };
                let named = [&*run.exception, &run.message].into_iter().filter(|part| !part.is_empty());
                let mut text = named.collect::<Vec<_>>().join(": ");
                text.extend(run.frames.iter().rev().map(|frame| format!("\n  in {frame}")));
                Self { is_telling: true, ..Self::new(run, Kind::Rejected, signature, text) }
            }
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.signature == other.signature
    }

    /// Whether this is a wrong shape, over which a later op may have tripped with `other`.
    pub fn may_lead_to(&self, other: &Self) -> bool {
        self.signature == WRONG_SHAPE && matches!(other.kind, Kind::Rejected | Kind::Crash)
    }

    pub fn is_optimised(&self) -> bool {
        self.scope != Scope::Unoptimised
    }
}

/// What a reduced failure says of its bug. Campaigns and findings store it by these names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub kind: Kind,
    pub scope: Scope,
    pub signature: String,
    pub is_telling: bool,
    pub features: Features,
    /// Sorted, and each once.
    pub ops: Vec<String>,
    pub pass: Option<String>,
}

impl Cause {
    pub fn new(failure: &Failure, features: Features, mut ops: Vec<String>, pass: Option<String>) -> Self {
        ops.sort();
        ops.dedup();
        let Failure { kind, scope, is_telling, .. } = *failure;
        Self { kind, scope, signature: failure.signature.clone(), is_telling, features, ops, pass }
    }

    /// Whether this bug accounts for the failure of a program that has these features.
    pub fn explains(&self, failure: &Failure, features: &Features) -> bool {
        let is_optimisation = |scope| scope == Scope::Optimised;
        (self.kind, &self.signature) == (failure.kind, &failure.signature)
            && is_optimisation(self.scope) == is_optimisation(failure.scope)
            && (self.is_telling || self.features.is_subset(features))
    }

    /// What it needs besides its ops.
    pub fn needs(&self) -> impl Iterator<Item = &String> {
        self.features.iter().filter(|feature| !feature.starts_with("op:"))
    }
}
