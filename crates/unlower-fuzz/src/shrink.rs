//! Makes a program smaller for as long as it stays of interest.

use std::collections::HashSet;
use std::ops::ControlFlow;

use unlower_fuzz_core::Model;

use crate::judge::Test;
use crate::{Error, Result, cache};

/// Far more than a chain of [`unlower_fuzz_core::Program::smaller`] has.
const MOST_STEPS: usize = 2000;

/// The same for the same model, whatever its inputs.
pub(crate) fn program_digest(model: &Model) -> u64 {
    cache::digest([&model.bytes[..], serde_json::Value::from(model.settings.clone()).to_string().as_bytes()])
}

fn test_digest(model: &Model) -> u64 {
    program_digest(model) ^ cache::digest(model.inputs.iter().map(|input| input.1.bytes()))
}

/// Why a reduction was cut short, and what it had reached.
pub(crate) struct Stopped {
    pub error: Error,
    /// `None` if it had taken no step.
    pub smallest: Option<Box<Model>>,
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        Self { error, smallest: None }
    }
}

impl From<Stopped> for Error {
    fn from(stopped: Stopped) -> Self {
        stopped.error
    }
}

/// The last of the steps that [`shrink`] gave, unless that is where it began.
pub(crate) fn smallest(steps: &[Test]) -> Option<Box<Model>> {
    steps.iter().skip(1).next_back().map(|test| Box::new(test.model.clone()))
}

/// The steps from `first` to the smallest, which is last. It ends after `misses` candidates that were of no interest.
/// `is_of_interest` breaks to take a candidate and end there.
pub(crate) fn shrink(
    first: Test,
    mut misses: usize,
    mut is_of_interest: impl FnMut(&Test) -> Result<ControlFlow<(), bool>>,
) -> std::result::Result<Vec<Test>, Stopped> {
    let mut tried = HashSet::from([test_digest(&first.model)]);
    let mut steps = vec![first];
    while steps.len() < MOST_STEPS && misses > 0 {
        let mut found = None;
        for test in steps[steps.len() - 1].program.smaller().flat_map(Test::new) {
            if !tried.insert(test_digest(&test.model)) {
                continue;
            }
            match is_of_interest(&test).map_err(|error| Stopped { error, smallest: smallest(&steps) })? {
                ControlFlow::Continue(false) => misses -= 1,
                ControlFlow::Continue(true) => found = Some(test),
                ControlFlow::Break(()) => (found, misses) = (Some(test), 0),
            }
            if found.is_some() || misses == 0 {
                break;
            }
        }
        let Some(test) = found else { break };
        steps.push(test);
    }
    Ok(steps)
}
