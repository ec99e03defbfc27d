//! Shrinks a user's failing model, with a compiler as the test.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use schemars::JsonSchema;
use serde::Serialize;
use unlower_fuzz_core::{Model, Stage};

use crate::error::At;
use crate::finding::{Dossier, model_file, npy};
use crate::judge::{Judge, Test, Verdict};
use crate::shrink::Stopped;
use crate::triage::{Effort, Triage};
use crate::{Error, Event, Finding, Host, Result, Subject};

/// A user waits for one reduction, so it tries so many times as hard as a campaign's.
const EFFORT: usize = 10;

/// A reduced model.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Reduction {
    /// `unlower.reduce/1`.
    schema: &'static str,
    /// How many ops it had.
    ops_before: usize,
    /// Those that are left.
    ops: Vec<String>,
    /// Its file. Its inputs are beside it.
    model: PathBuf,
    listing: String,
    /// With a compiler as the test. Its paths are relative to the model's folder.
    finding: Option<Finding>,
}

impl Reduction {
    pub(crate) fn new(ops_before: usize, test: &Test, model: PathBuf, finding: Option<Finding>) -> Self {
        let (ops, listing) = (test.program.ops(), test.program.listing());
        Self { schema: "unlower.reduce/1", ops_before, ops, model, listing, finding }
    }
}

pub(crate) fn refuse_full(out: &Path) -> Result<()> {
    match fs::read_dir(out).map(|mut entries| entries.next().is_none()).unwrap_or(!out.exists()) {
        true => Ok(()),
        false => Err(Error::Arguments(format!("{} exists, and is no empty folder", out.display()))),
    }
}

/// Writes a finding's folder to `out`.
pub fn reduce(
    subject: Subject,
    target: Option<&str>,
    python: Option<&Path>,
    out: &Path,
    host: &dyn Host,
) -> Result<Reduction> {
    refuse_full(out)?;
    subject.note_if_fixed(host);
    let (target, adapter) = subject.target(target, python, host)?;
    let mut judge = Judge::new(&target, &adapter, host);
    let test = Test::new(subject.program).map_err(Error::Arguments)?;
    let ops_before = test.program.ops().len();
    let nothing = |why: &str| Error::Arguments(format!("there is nothing to reduce: {why}"));
    let failure = match judge.fresh_verdict(&test)? {
        Verdict::Failed(failure) => failure,
        Verdict::Passed | Verdict::Unjudged => return Err(nothing(&format!("{} does not get it wrong", target.name))),
        Verdict::Disputed(why) => return Err(nothing(&format!("the references disagree; {why}"))),
        Verdict::Invalid(why) => return Err(nothing(&format!("the model is not valid: {why}"))),
        Verdict::Unsupported(why) => return Err(nothing(&format!("it is not supported: {why}"))),
    };
    let triage = judge.triage(test, &failure, &[], Effort { tries: EFFORT, blames_always: true });
    let Triage::New(case) = triage.map_err(|stopped| salvage(stopped, &subject.format, out, host))? else {
        return Err(nothing("it does not fail every time"));
    };
    let stage = subject.record.map_or_else(
        || if case.cause.pass.is_some() { Stage::Graph } else { Stage::Load }.to_string(),
        |record| record.stage,
    );
    let dossier =
        Dossier { case: &case, expected: judge.expected(&case.test)?, stage, target: &target, adapter: &adapter };
    let finding = Finding { reproducer: "repro.py".into(), report: "report.md".into(), ..dossier.finding()? };
    dossier.write(&finding, out, host)?;
    Ok(Reduction::new(ops_before, &case.test, out.join(model_file(&subject.format)), Some(finding)))
}

pub(crate) fn write_model(model: &Model, format: &str, folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder).at(folder)?;
    for (number, (_, array)) in model.inputs.iter().enumerate() {
        fs::write(folder.join(format!("input_{number}.npy")), npy(array)?).at(folder)?;
    }
    let path = folder.join(model_file(format));
    fs::write(&path, &model.bytes).at(&path).map(|()| path)
}

/// A reduction that is cut short leaves the smallest model so far.
pub(crate) fn salvage(Stopped { error, smallest }: Stopped, format: &str, out: &Path, host: &dyn Host) -> Error {
    match smallest.map(|model| write_model(&model, format, out)) {
        Some(Ok(path)) => host.event(Event::Note(&format!("the smallest failing model so far is {}", path.display()))),
        Some(Err(unwritten)) => return unwritten,
        None => {}
    }
    error
}

/// Its text may hold a compiler's own words.
impl fmt::Display for Reduction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n", self.listing.trim_end())?;
        if let Some(finding) = &self.finding {
            writeln!(out, "{}\n  {}", finding.title(), finding.message)?;
        }
        writeln!(out, "From {} ops to {}, in {}", self.ops_before, self.ops.len(), self.model.display())
    }
}
