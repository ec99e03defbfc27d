//! A campaign. Lanes take turns, a pack at a time. Packs run in any order and are entered in order, and guidance
//! changes only between rounds, so the result does not depend on the number of jobs or on interruptions.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use unlower_fuzz_core::Guidance;

use crate::identity::Identity;
use crate::judge::Judge;
use crate::lane::{Lane, Trial, may_serve};
use crate::ledger::Ledger;
use crate::noting::Noting;
use crate::progress::Progress;
use crate::store::Store;
use crate::summary::Summary;
use crate::target::Target;
use crate::{Error, Event, Host, Options, Result};

const DEFAULT_TIME: Duration = Duration::from_secs(60);
const DEFAULT_SEED: u64 = 1;
/// The evaluator recurses.
const STACK_BYTES: usize = 64 << 20;
/// The generators have run dry after so many rounds with no new program.
const MOST_BARREN_ROUNDS: usize = 50;

/// The packs of each lane in the round that has pack number `pack`. Early rounds are short, when most is learned.
fn round_of(pack: u64) -> Range<u64> {
    let mut round = 0..0;
    while round.end <= pack {
        round = round.end..round.end + (round.end / 8).clamp(8, 1024);
    }
    round
}

/// Runs a campaign, or goes on with the one in `options.out`. An interruption after it has begun is no error.
pub fn run(options: &Options, host: &dyn Host) -> Result<Summary> {
    for folder in options.known.iter().chain(&options.seeds).chain(&options.compiler_tests) {
        std::fs::read_dir(folder).map_err(|error| Error::Arguments(format!("{}: {error}", folder.display())))?;
    }
    let host = &Noting::new(host);
    let target = Target::new(&options.target, options.python.as_deref(), options.dask.as_deref(), host)?;
    let adapters = target.adapters(|format| may_serve(options, format), host)?;
    let store = Store::create(&options.out)?;
    let earlier = store.identity()?;
    let seed = options.seed.or(earlier.as_ref().map(|earlier| earlier.seed)).unwrap_or(DEFAULT_SEED);
    let lanes = Lane::all(&target, &adapters, options, seed, host)?;
    let Some(first) = lanes.first() else {
        let text = format!("{} has no tests of that stage and format\n{}", target.name, host.notes().join("\n"));
        return Err(Error::Arguments(text.trim().into()));
    };
    let identity = Identity::new(target.compiler(first.adapter), seed, &lanes, options);
    if let Some(earlier) = earlier.filter(|earlier| *earlier != identity) {
        let out = options.out.display();
        let text = format!("{out} holds another campaign ({earlier}); repeat its options, or give a new folder");
        return Err(Error::Arguments(text));
    }
    let team = || adapters.iter().map(|adapter| Judge::new(&target, adapter, host)).collect::<Vec<_>>();
    let mut judges = team();
    for lane in &lanes {
        host.event(Event::Working(&format!("trying {}", lane.name)));
        lane.check_health(&mut judges[lane.front_end])?;
    }
    store.set_fact("identity", &identity)?;
    store.set_fact("limitations", &host.notes())?;
    store.commit()?;

    let mut guidance = vec![Guidance::default(); lanes.len()];
    let mut progress: Vec<Progress> = lanes.iter().map(|_| Progress::default()).collect();
    let ledger = Ledger::open(store, &target, options, host, |row| {
        if let Some(lane) = lanes.iter().position(|lane| lane.name == row.lane) {
            let pack = lanes[lane].pack();
            progress[lane].teach(&mut guidance[lane], round_of(row.position / pack).start * pack);
            progress[lane].add(row);
        }
    })?;
    let deadline = options
        .time
        .or(options.tests.is_none().then_some(DEFAULT_TIME))
        .and_then(|time| Instant::now().checked_add(time));
    let mut campaign = Campaign { lanes: &lanes, ledger, progress, judges, deadline, tests: options.tests, host };
    let mut crews: Vec<_> = (0..if options.jobs > 1 { options.jobs } else { 0 }).map(|_| team()).collect();
    let outcome = campaign.run(&mut guidance, &mut crews);
    // After a failure to write, the open transaction may hold half a test.
    if !matches!(outcome, Err(Error::Storage(_))) {
        campaign.ledger.commit()?;
    }
    match outcome {
        Ok(()) | Err(Error::Interrupted) => Ok(campaign.ledger.summary),
        Err(error) => Err(error),
    }
}

struct Campaign<'a> {
    lanes: &'a [Lane<'a>],
    ledger: Ledger<'a>,
    progress: Vec<Progress>,
    /// For triage, and for the tests too if there is one job.
    judges: Vec<Judge<'a>>,
    deadline: Option<Instant>,
    tests: Option<u64>,
    host: &'a dyn Host,
}

impl<'a> Campaign<'a> {
    fn is_over(&self) -> bool {
        self.tests.is_some_and(|tests| self.ledger.summary.tests >= tests)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.host.is_interrupted()
    }

    fn run(&mut self, guidance: &mut [Guidance], crews: &mut [Vec<Judge<'a>>]) -> Result<()> {
        let last_packs =
            self.lanes.iter().zip(&self.progress).map(|(lane, progress)| progress.next.saturating_sub(1) / lane.pack());
        let (mut pack, mut barren_rounds) = (last_packs.max().unwrap_or_default(), 0);
        while !self.is_over() && barren_rounds < MOST_BARREN_ROUNDS {
            let (round, tests) = (round_of(pack), self.ledger.summary.tests);
            for ((lane, progress), guidance) in self.lanes.iter().zip(&mut self.progress).zip(&mut *guidance) {
                progress.teach(guidance, round.start * lane.pack());
            }
            let count = self.lanes.len() as u64;
            self.run_turns(pack * count..round.end * count, guidance, crews)?;
            barren_rounds = if self.ledger.summary.tests == tests { barren_rounds + 1 } else { 0 };
            pack = round.end;
        }
        Ok(())
    }

    /// A turn is one pack of one lane.
    fn run_turns(&mut self, turns: Range<u64>, guidance: &[Guidance], crews: &mut [Vec<Judge<'a>>]) -> Result<()> {
        let (lanes, firsts) = (self.lanes, self.progress.iter().map(|progress| progress.next).collect::<Vec<_>>());
        let lane_of = |turn: u64| (turn % lanes.len() as u64) as usize;
        let take = |turn: u64, judges: &mut [Judge<'_>]| {
            let lane = lane_of(turn);
            lanes[lane].run_pack(
                turn / lanes.len() as u64,
                firsts[lane],
                &guidance[lane],
                &mut judges[lanes[lane].front_end],
            )
        };
        if crews.is_empty() {
            for turn in turns {
                if self.is_over() {
                    break;
                }
                let trials = take(turn, &mut self.judges)?;
                self.enter(trials, lane_of(turn), guidance)?;
            }
            return Ok(());
        }
        let next = AtomicU64::new(turns.start);
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for judges in crews {
                let (sender, next, take, end) = (sender.clone(), &next, &take, turns.end);
                let work = move || {
                    while let Some(turn) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&turn| turn < end)
                        && sender.send((turn, take(turn, judges))).is_ok()
                    {}
                };
                let job = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
                job.map_err(|error| Error::Environment(format!("cannot start a job: {error}")))?;
            }
            drop(sender);
            let (mut early, mut due) = (BTreeMap::new(), turns.start);
            for (turn, trials) in receiver {
                early.insert(turn, trials);
                while let Some(trials) = early.remove(&due) {
                    if self.is_over() {
                        return Ok(());
                    }
                    self.enter(trials?, lane_of(due), guidance)?;
                    due += 1;
                }
            }
            Ok(())
        })
    }

    fn enter(&mut self, trials: Vec<Trial>, index: usize, guidance: &[Guidance]) -> Result<()> {
        let lane = &self.lanes[index];
        for trial in trials {
            if self.tests.is_some_and(|tests| self.ledger.summary.tests >= tests) {
                break;
            }
            let row = self.ledger.enter(trial, lane, &guidance[index], &mut self.judges[lane.front_end])?;
            self.progress[index].add(row);
        }
        Ok(())
    }
}

/// The summary of the campaign in a folder, which may be running.
pub fn summary(folder: &std::path::Path) -> Result<Summary> {
    Store::open(folder)?.summary(drop)
}
