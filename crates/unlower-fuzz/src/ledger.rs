//! Enters trials in a campaign's books, one at a time and in order: their rows, their causes and their findings.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use unlower_fuzz_core::{Guidance, Stage};

use crate::cause::{Cause, Failure};
use crate::error::At;
use crate::finding::{Dossier, headline};
use crate::judge::{Judge, Test, Verdict};
use crate::lane::{Lane, Trial};
use crate::row::{Outcome, Row};
use crate::shrink::program_digest;
use crate::store::{Ruling, Store};
use crate::summary::Summary;
use crate::target::Target;
use crate::triage::{Case, Effort, Triage};
use crate::{Error, Event, Host, Options, Result, known};

const BETWEEN_COMMITS: Duration = Duration::from_secs(1);
/// A disk that cannot take this much is full, as far as a compiler goes.
const SPARE_BYTES: usize = 4 << 20;

pub(crate) struct Ledger<'a> {
    pub summary: Summary,
    programs: HashSet<u64>,
    store: Store,
    /// Those of `--known`, and then the campaign's own.
    rulings: Vec<Ruling>,
    target: &'a Target,
    out: &'a Path,
    host: &'a dyn Host,
    seconds_before: f64,
    start: Instant,
    last_commit: Instant,
}

impl<'a> Ledger<'a> {
    /// `visit` gets the rows of earlier runs.
    pub fn open(
        store: Store,
        target: &'a Target,
        options: &'a Options,
        host: &'a dyn Host,
        mut visit: impl FnMut(Row),
    ) -> Result<Self> {
        let mut programs = HashSet::new();
        let summary = store.summary(|row| {
            programs.insert(row.digest);
            visit(row);
        })?;
        let mut rulings = Vec::new();
        for folder in &options.known {
            rulings.extend(known::rulings(folder, &target.name, host)?);
        }
        rulings.extend(store.rulings()?);
        let (out, start) = (options.out.as_path(), Instant::now());
        Ok(Self {
            seconds_before: summary.seconds,
            summary,
            programs,
            store,
            rulings,
            target,
            out,
            host,
            start,
            last_commit: start,
        })
    }

    pub fn commit(&mut self) -> Result<()> {
        self.summary.seconds = self.seconds_before + self.start.elapsed().as_secs_f64();
        self.store.set_fact("seconds", &self.summary.seconds)?;
        self.last_commit = Instant::now();
        self.store.commit()
    }

    /// Nothing is entered if it fails.
    pub fn enter(&mut self, trial: Trial, lane: &Lane<'_>, guidance: &Guidance, judge: &mut Judge<'_>) -> Result<Row> {
        let Trial { position, test, verdict, passes } = trial;
        let (program, digest) = (&test.program, program_digest(&test.model));
        let is_worth_keeping = matches!(verdict, Verdict::Passed) && guidance.is_novel(&passes);
        let mut row = Row {
            lane: lane.name.clone(),
            position,
            digest,
            is_repeat: self.programs.contains(&digest),
            outcome: Outcome::Passed,
            detail: String::new(),
            finding: None,
            ops: program.ops(),
            features: program.features(),
            recipes: program.recipes(),
            passes,
            keepsake: is_worth_keeping.then(|| program.keepsake()).flatten(),
        };
        let findings = self.summary.findings.len();
        match verdict {
            Verdict::Passed => {}
            Verdict::Unjudged => row.outcome = Outcome::Undecided,
            Verdict::Disputed(why) => (row.outcome, row.detail) = (Outcome::Undecided, headline(&why)),
            Verdict::Invalid(why) => (row.outcome, row.detail) = (Outcome::Invalid, headline(&why)),
            Verdict::Unsupported(why) => (row.outcome, row.detail) = (Outcome::Unsupported, headline(&why)),
            Verdict::Failed(failure) => match self.rule_on(test, &failure, lane, judge)? {
                None => (row.outcome, row.detail) = (Outcome::Unconfirmed, headline(&failure.text)),
                Some((Outcome::Failed, id)) => {
                    (row.outcome, row.finding) = (Outcome::Failed, Some(id));
                    row.detail = self.summary.findings.get(findings).map(|new| new.title()).unwrap_or_default();
                }
                Some(ruling) => (row.outcome, row.detail) = ruling,
            },
        }
        self.programs.insert(digest);
        self.store.add_row(&row)?;
        row.count_in(&mut self.summary);
        if self.summary.findings.len() > findings || self.last_commit.elapsed() > BETWEEN_COMMITS {
            self.commit()?;
        }
        if let Some(finding) = self.summary.findings.get(findings) {
            self.host.event(Event::Found(finding));
        }
        self.host.event(Event::Counted(&self.summary));
        if std::env::var_os("UNLOWER_LOG").is_some() {
            let Row { lane, outcome, ops, recipes, detail, finding, .. } = &row;
            eprintln!("{lane} {position} {outcome:?} {ops:?} {recipes:?} {detail:?} {finding:?}");
        }
        Ok(row)
    }

    fn rule_on(
        &mut self,
        test: Test,
        failure: &Failure,
        lane: &Lane<'_>,
        judge: &mut Judge<'_>,
    ) -> Result<Option<(Outcome, String)>> {
        let description = &lane.adapter.description;
        let rulings: Vec<&Ruling> = self.rulings.iter().filter(|ruling| ruling.format == description.format).collect();
        let causes: Vec<&Cause> = rulings.iter().map(|ruling| &ruling.cause).collect();
        let case = match judge.triage(
            test,
            failure,
            &causes,
            Effort { tries: 1, blames_always: lane.stage == Stage::Kernel },
        )? {
            Triage::Unconfirmed => return Ok(None),
            Triage::Explained(index) => return Ok(Some((rulings[index].outcome, rulings[index].name.clone()))),
            Triage::New(case) => case,
        };
        let excuse = description.excuses.iter().find(|excuse| case.cause.features.contains(*excuse));
        let (outcome, name) = match (excuse, twin_among(&rulings, &case.cause)) {
            (Some(excuse), _) => (Outcome::Unsupported, excuse.clone()),
            (_, Some(twin)) => (twin.outcome, twin.name.clone()),
            _ => (Outcome::Failed, self.add_finding(&case, lane, judge)?),
        };
        let mut ruling = Ruling { cause: case.cause, format: description.format.clone(), outcome, name: name.clone() };
        // An excuse holds only for programs that have it, whatever the error's words.
        ruling.cause.is_telling &= outcome != Outcome::Unsupported;
        self.store.add_ruling(&lane.name, &ruling)?;
        self.rulings.push(ruling);
        Ok(Some((outcome, name)))
    }

    fn add_finding(&mut self, case: &Case, lane: &Lane<'_>, judge: &mut Judge<'_>) -> Result<String> {
        check_disk()?;
        let expected = judge.expected(&case.test)?;
        let dossier =
            Dossier { case, expected, stage: lane.stage.to_string(), target: self.target, adapter: lane.adapter };
        let mut finding = dossier.finding()?;
        finding.found_after = self.summary.tests + 1;
        dossier.write(&finding, &self.out.join("findings").join(&finding.id), self.host)?;
        self.store.add_finding(&finding)?;
        let id = finding.id.clone();
        self.summary.findings.push(finding);
        Ok(id)
    }
}

/// What resembles an excused failure, and lacks the excuse, is a bug of its own.
fn twin_among<'a>(rulings: &[&'a Ruling], cause: &Cause) -> Option<&'a Ruling> {
    rulings.iter().copied().find(|ruling| ruling.outcome != Outcome::Unsupported && ruling.cause.is_twin(cause))
}

/// Compilers that cannot write their temporary files fail in ways that do not say so.
fn check_disk() -> Result<()> {
    let write = || std::io::Write::write_all(&mut tempfile::tempfile()?, &vec![1; SPARE_BYTES]);
    write().at(&std::env::temp_dir()).map_err(|error| Error::Storage(format!("no room for temporary files: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, Scope};

    #[test]
    fn an_excuse_does_not_pass_to_a_twin() {
        let cause = |features: &[&str]| Cause {
            kind: Kind::WrongResult,
            scope: Scope::Always,
            signature: "wrong value".into(),
            is_telling: false,
            features: features.iter().map(|&feature| feature.into()).collect(),
            ops: vec!["BitShift".into()],
            pass: None,
        };
        let has_twin = |outcome| {
            let earlier = cause(&["op:BitShift", "values beyond int32"]);
            let ruling = Ruling { cause: earlier, format: "onnx".into(), outcome, name: String::new() };
            twin_among(&[&ruling], &cause(&["op:BitShift"])).is_some()
        };
        assert!(has_twin(Outcome::Failed) && !has_twin(Outcome::Unsupported));
    }
}
