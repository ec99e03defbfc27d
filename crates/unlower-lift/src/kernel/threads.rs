//! Lifts many jobs side by side.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::{Job, Lifted, lift};
use crate::{Progress, Refusal};

const STACK_BYTES: usize = 64 << 20;
/// Each thread may hold a large trace.
const MOST_THREADS: usize = 4;

pub(crate) type Outcome = Result<Arc<Lifted>, Refusal>;

pub(crate) fn lift_all(jobs: &[&Job<'_>], progress: Progress<'_>) -> Vec<Outcome> {
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let outcomes: Vec<OnceLock<Outcome>> = jobs.iter().map(|_| OnceLock::new()).collect();
    let work = || {
        while let Some((job, outcome)) =
            Some(next.fetch_add(1, Ordering::Relaxed)).and_then(|index| jobs.get(index).zip(outcomes.get(index)))
        {
            outcome.get_or_init(|| lift((*job).clone()).map(Arc::new));
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(jobs.len());
    std::thread::scope(|scope| {
        let started = (0..threads)
            .filter(|_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).is_ok());
        if started.count() == 0 {
            work();
        }
    });
    outcomes.into_iter().filter_map(OnceLock::into_inner).collect()
}
