//! From a failure to its cause: confirm it, reduce it, and ask which pass is guilty.

use std::ops::ControlFlow;

use crate::cause::{Cause, Failure, Kind, Scope};
use crate::judge::{Judge, Test, Verdict};
use crate::protocol::{Dumps, Mode};
use crate::shrink::{Stopped, shrink, smallest};
use crate::{Event, Result};

/// A hang must also outlast so many times the limit.
pub(crate) const HANG_MARGIN: f64 = 2.0;
/// How many of the last steps of a reduction are judged in full, before it falls back to the first.
const STEPS_TO_RETRACE: usize = 4;

/// A reduced failure.
pub(crate) struct Case {
    pub test: Test,
    pub failure: Failure,
    pub cause: Cause,
    pub dumps: Option<Dumps>,
}

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// A factor for the tries of a reduction.
    pub tries: usize,
    /// Whether to look for a pass even if the unoptimised build fails too, since that runs passes as well.
    pub blames_always: bool,
}

pub(crate) enum Triage {
    /// A fresh worker does not fail so.
    Unconfirmed,
    /// This one of the known causes explains it.
    Explained(usize),
    New(Box<Case>),
}

/// The first of the known causes that accounts for a failure.
fn explanation(known: &[&Cause], test: &Test, failure: &Failure) -> Option<usize> {
    let features = test.program.features();
    known.iter().position(|cause| cause.explains(failure, &features))
}

impl Judge<'_> {
    /// How many candidates a reduction may try in vain.
    fn misses(&self, kind: Kind) -> usize {
        let stated = self.description.abilities.get("reduction_steps").and_then(serde_json::Value::as_u64);
        match self.description.seconds {
            _ if kind == Kind::Hang => 8,
            _ if let Some(steps) = stated => steps as usize,
            ..=5.0 => 400,
            ..=60.0 => 60,
            _ => 16,
        }
    }

    fn confirmed(&mut self, test: &Test, like: &Failure) -> Result<Option<Failure>> {
        let margin = if like.kind == Kind::Hang { HANG_MARGIN } else { 1.0 };
        self.seconds = margin * self.description.seconds;
        let verdict = self.fresh_verdict(test);
        self.seconds = self.description.seconds;
        Ok(match verdict? {
            Verdict::Failed(failure) if failure.is_like(like) => Some(*failure),
            _ => None,
        })
    }

    pub fn triage(
        &mut self,
        test: Test,
        failure: &Failure,
        known: &[&Cause],
        effort: Effort,
    ) -> std::result::Result<Triage, Stopped> {
        if let Some(cause) = explanation(known, &test, failure) {
            return Ok(Triage::Explained(cause));
        }
        let mode = Mode::new(failure.is_optimised());
        self.worker.refresh();
        if !self.try_once(&test, &mode)?.is_some_and(|again| again.is_like(failure)) {
            return Ok(Triage::Unconfirmed);
        }
        let (mut explained, mut earlier) = (None, None);
        let mut steps = shrink(test, effort.tries * self.misses(failure.kind), |test| {
            let (kind, ops) = (failure.kind.name(), test.program.ops().len());
            self.worker.host.event(Event::Working(&format!("reducing a failure ({kind}): trying {ops} ops")));
            match self.try_once(test, &mode)? {
                Some(again) if again.is_like(failure) => {}
                Some(other) if other.may_lead_to(failure) => {
                    earlier = self.confirmed(test, &other)?;
                    return Ok(if earlier.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(false) });
                }
                _ => return Ok(ControlFlow::Continue(false)),
            }
            // Otherwise a kernel that only optimisation misses would shrink to one that is always missed.
            if failure.scope == Scope::Optimised
                && failure.kind == Kind::Rejected
                && self.try_once(test, &Mode::new(false))?.is_some()
            {
                return Ok(ControlFlow::Continue(false));
            }
            explained = explanation(known, test, failure);
            Ok(if explained.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(true) })
        })?;
        if let Some(cause) = explained {
            return Ok(Triage::Explained(cause));
        }
        let reached = smallest(&steps);
        let triage = match earlier.and_then(|earlier| Some((earlier, steps.pop()?))) {
            Some((earlier, test)) => self.triage(test, &earlier, known, effort),
            None => self.conclude(steps, failure, known, effort).map_err(Stopped::from),
        };
        triage.map_err(|stopped| Stopped { smallest: stopped.smallest.or(reached), ..stopped })
    }

    /// From the smallest of a reduction's steps that holds up to a full verdict.
    fn conclude(
        &mut self,
        mut steps: Vec<Test>,
        failure: &Failure,
        known: &[&Cause],
        effort: Effort,
    ) -> Result<Triage> {
        steps.drain(1.min(steps.len())..steps.len().saturating_sub(STEPS_TO_RETRACE).max(1));
        while let Some(test) = steps.pop() {
            let Some(failure) = self.confirmed(&test, failure)? else { continue };
            if let Some(cause) = explanation(known, &test, &failure) {
                return Ok(Triage::Explained(cause));
            }
            let is_sought = failure.scope == Scope::Optimised || effort.blames_always;
            let pass = if is_sought { self.guilty_pass(&test, &failure)? } else { failure.failed_pass.clone() };
            let dumps = match &pass {
                Some(pass) if failure.kind != Kind::Hang => {
                    self.run(&test, &Mode { watched: Some(pass.clone()), ..Mode::new(failure.is_optimised()) })?.dumps
                }
                _ => None,
            };
            let cause = Cause::new(&failure, test.program.features(), test.program.ops(), pass);
            return Ok(Triage::New(Box::new(Case { test, failure, cause, dumps })));
        }
        Ok(Triage::Unconfirmed)
    }
}
