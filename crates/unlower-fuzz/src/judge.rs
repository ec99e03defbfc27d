//! The oracles: what one test says of a compiler.

use std::cell::OnceCell;

use unlower_fuzz_core::{Description, Expected, Mismatch, Model, Program, Symptom};

use crate::cause::{Failure, Scope};
use crate::protocol::{Mode, Run, Status};
use crate::target::{Adapter, Target};
use crate::worker::Worker;
use crate::{Host, Result};

/// A library is slower than a compiler that is fast.
const LIBRARY_SECONDS: f64 = 30.0;

/// A program that has been written out.
pub(crate) struct Test {
    pub program: Box<dyn Program>,
    pub model: Model,
    reference: OnceCell<Option<Vec<Expected>>>,
    library: OnceCell<Opinion>,
}

/// What the source library makes of a model.
enum Opinion {
    Invalid(String),
    Outputs(Vec<Expected>),
    None,
}

impl Test {
    pub fn new(program: Box<dyn Program>) -> std::result::Result<Self, String> {
        Ok(Self { model: program.model()?, program, reference: OnceCell::new(), library: OnceCell::new() })
    }

    fn reference(&self) -> Option<&[Expected]> {
        self.reference.get_or_init(|| self.program.reference().ok()).as_deref()
    }

    /// Who says what is right, for a report.
    pub fn witnesses(&self) -> &'static str {
        match (self.reference().is_some(), matches!(self.library.get(), Some(Opinion::Outputs(_)))) {
            (true, true) => "unlower's reference and the source library agree on the expected outputs.",
            (true, false) => "The expected outputs are those of unlower's reference.",
            (false, true) => "The expected outputs are the source library's.",
            (false, false) => "No reference gives outputs for this model.",
        }
    }
}

pub(crate) enum Verdict {
    Passed,
    /// It ran, and nothing says what is right.
    Unjudged,
    /// The compiler differs from our reference, and so does the source library.
    Disputed(String),
    Invalid(String),
    Unsupported(String),
    Failed(Box<Failure>),
}

/// The workers of one adapter, for one thread.
pub(crate) struct Judge<'a> {
    pub description: &'a Description,
    pub worker: Worker<'a>,
    library: Option<Worker<'a>>,
    /// How long a run may take.
    pub seconds: f64,
}

impl<'a> Judge<'a> {
    pub fn new(target: &'a Target, adapter: &'a Adapter, host: &'a dyn Host) -> Self {
        Self {
            description: &adapter.description,
            worker: Worker::new(target, &adapter.path, host),
            library: adapter.library.as_ref().map(|path| Worker::new(target, path, host)),
            seconds: adapter.description.seconds,
        }
    }

    pub fn run(&mut self, test: &Test, mode: &Mode) -> Result<Run> {
        self.worker.run(&test.model, mode, self.seconds)
    }

    fn opinion<'t>(&mut self, test: &'t Test) -> Result<&'t Opinion> {
        if let Some(opinion) = test.library.get() {
            return Ok(opinion);
        }
        let run = self.library.as_mut().map(|library| library.run(&test.model, &Mode::new(false), LIBRARY_SECONDS));
        let opinion = match run.transpose()? {
            Some(Run { status: Status::Invalid, message, .. }) => Opinion::Invalid(message),
            Some(Run { status: Status::Ok, outputs, bounds, .. }) => {
                let expected = outputs.into_iter().enumerate().map(|(index, array)| match bounds.get(index) {
                    Some(bounds) if bounds.count() == array.count() => {
                        Expected { bounds: bounds.numbers().collect(), array }
                    }
                    _ => Expected::approximate(array),
                });
                Opinion::Outputs(expected.collect())
            }
            _ => Opinion::None,
        };
        Ok(test.library.get_or_init(|| opinion))
    }

    /// Our reference's outputs, or else the library's.
    pub fn expected<'t>(&mut self, test: &'t Test) -> Result<Option<&'t [Expected]>> {
        Ok(match test.reference() {
            Some(reference) => Some(reference),
            None if let Opinion::Outputs(outputs) = self.opinion(test)? => Some(outputs),
            None => None,
        })
    }

    /// What is wrong with a run, with no control.
    pub fn fault(&mut self, test: &Test, run: &Run) -> Result<Option<Failure>> {
        if run.status != Status::Ok {
            return Ok(Some(Failure::of(run, &test.program.ops())));
        }
        let mismatch = self.expected(test)?.and_then(|expected| Expected::mismatch(expected, &run.outputs));
        Ok(mismatch.map(|mismatch| Failure::wrong(run, mismatch)))
    }

    pub fn try_once(&mut self, test: &Test, mode: &Mode) -> Result<Option<Failure>> {
        let run = self.run(test, mode)?;
        self.fault(test, &run)
    }

    /// The optimised runs of `tests`, from one compile if they are all right.
    pub fn run_all(&mut self, tests: &[&Test]) -> Result<Vec<Run>> {
        let mode = Mode::new(true);
        let models: Vec<&Model> = tests.iter().map(|test| &test.model).collect();
        if tests.len() < 2 {
            return tests.iter().map(|test| self.run(test, &mode)).collect();
        }
        let mut runs = self.worker.run_pack(&models, &mode, 2.0 * self.seconds)?;
        let is_spoiled = runs.iter().all(|run| run.status != Status::Ok && run.message == runs[0].message);
        for (run, test) in runs.iter_mut().zip(tests) {
            let is_own_refusal = !is_spoiled && run.status == Status::Unsupported && run.fired.is_empty();
            if !is_own_refusal && self.fault(test, run)?.is_some() {
                *run = self.run(test, &mode)?;
            }
        }
        Ok(runs)
    }

    /// Judges the optimised `run` with whatever control runs it takes.
    pub fn verdict(&mut self, test: &Test, run: &Run, always_runs_plain: bool) -> Result<Verdict> {
        let fault = self.fault(test, run)?;
        let has_plain = self.description.has_plain_mode;
        let plain = match has_plain && (fault.is_some() || always_runs_plain) {
            true => Some(self.run(test, &Mode::new(false))?),
            false => None,
        };
        let plain_fault = plain.as_ref().map(|plain| self.fault(test, plain)).transpose()?.flatten();
        let (failure, failed_run) = match (fault, plain_fault, &plain) {
            (Some(failure), None, Some(_)) => (Failure { scope: Scope::Optimised, ..failure }, run),
            (Some(failure), ..) => (failure, run),
            // Optimisation may remove an op that has no kernel, or a mode may need more than it says.
            (None, Some(failure), Some(plain)) if matches!(plain.status, Status::Ok | Status::Crash) => {
                (Failure { scope: Scope::Unoptimised, ..failure }, plain)
            }
            (None, ..) if self.expected(test)?.is_none() => {
                return Ok(match self.opinion(test)? {
                    Opinion::Invalid(why) => Verdict::Invalid(why.clone()),
                    _ => Verdict::Unjudged,
                });
            }
            (None, ..) => return Ok(Verdict::Passed),
        };
        let is_always = failure.scope == Scope::Always;
        match failed_run.status {
            Status::Invalid => return Ok(Verdict::Invalid(failed_run.message.clone())),
            Status::Unsupported if is_always || failed_run.shader.is_some() => {
                return Ok(Verdict::Unsupported(failed_run.message.clone()));
            }
            // What the front end lacks can show as any error in a later pass.
            Status::Error if let Some(plain @ Run { status: Status::Unsupported, .. }) = &plain => {
                return Ok(Verdict::Unsupported(plain.message.clone()));
            }
            _ => {}
        }
        match (self.opinion(test)?, test.reference()) {
            (Opinion::Invalid(why), _) => return Ok(Verdict::Invalid(why.clone())),
            (Opinion::Outputs(outputs), Some(reference)) if is_always && failed_run.status == Status::Ok => {
                let arrays: Vec<_> = outputs.iter().map(|output| output.array.clone()).collect();
                let is_of_values =
                    |mismatch: &Mismatch| matches!(mismatch.symptom, Symptom::Value | Symptom::NotFinite);
                let are_values_at_issue =
                    Expected::mismatch(reference, &failed_run.outputs).is_some_and(|own| is_of_values(&own));
                let objection = Expected::mismatch(reference, &arrays);
                if let Some(mismatch) = objection.filter(|mismatch| are_values_at_issue || !is_of_values(mismatch)) {
                    return Ok(Verdict::Disputed(format!("in the source library, {}", mismatch.text)));
                }
            }
            _ => {}
        }
        if is_always && failed_run.status == Status::Error {
            for control in test.program.controls() {
                if let Ok(variant) = Test::new(control.program)
                    && self.run(&variant, &Mode::new(true))?.status == Status::Ok
                {
                    return Ok(Verdict::Unsupported(control.reason));
                }
            }
        }
        Ok(Verdict::Failed(Box::new(failure)))
    }

    /// The whole verdict, from a process that has run nothing else.
    pub fn fresh_verdict(&mut self, test: &Test) -> Result<Verdict> {
        self.worker.refresh();
        let run = self.run(test, &Mode::new(true))?;
        self.verdict(test, &run, true)
    }
}
