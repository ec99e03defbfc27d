//! Tests of compilers.

mod host;
mod options;
pub(crate) mod subject;

use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use unlower_fuzz::{Event, Summary};
use unlower_read::printable;

pub(crate) use self::host::Watched;
pub use self::options::{FuzzOptions, Stage};
use crate::Error;
use crate::analysis::on_large_stack;
use crate::report::printable_lines;

const BETWEEN_REPORTS: Duration = Duration::from_millis(500);

/// How far a campaign is. It displays as one line, which is safe to print.
#[derive(Clone, Debug, Default)]
pub struct CampaignProgress {
    line: String,
}

impl fmt::Display for CampaignProgress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&printable(&self.line))
    }
}

/// What a campaign has found, over all its runs.
#[derive(Debug)]
pub struct Campaign(pub(crate) Summary);

impl Campaign {
    /// The campaign in a folder, which may still be running.
    ///
    /// # Errors
    /// If there is none, or it cannot be read.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(unlower_fuzz::summary(folder.as_ref())?))
    }

    /// How many distinct bugs it has.
    pub fn finding_count(&self) -> usize {
        self.0.findings.len()
    }

    /// What `unlower fuzz` prints.
    pub fn summary(&self) -> String {
        printable_lines(&self.0.to_string())
    }

    /// What `unlower fuzz --json` prints: `unlower.fuzz/1`.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self.0)
    }
}

/// Tests a compiler, and writes the campaign to the folder `out`; or goes on with the campaign that is there.
///
/// `target` is `onnxruntime`, `tvm`, `openvino`, `iree`, `xla`, `inductor` or `mlir`, with `==RELEASE` if you like, or
/// the path of an adapter. `on_progress` is called about twice a second, and may break to stop early.
///
/// # Errors
/// If the compiler cannot be installed or does not work at all, or if the folder cannot be written.
pub fn test_compiler(
    target: &str,
    out: impl AsRef<Path>,
    options: &FuzzOptions,
    on_progress: impl FnMut(&CampaignProgress) -> ControlFlow<()> + Send,
) -> Result<Campaign, Error> {
    let (state, is_stopped) =
        (Mutex::new((on_progress, CampaignProgress::default(), Instant::now())), AtomicBool::new(false));
    let report = |line: Option<String>| {
        let (on_progress, latest, told) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(line) = line {
            latest.line = line;
        }
        if told.elapsed() >= BETWEEN_REPORTS {
            *told = Instant::now();
            is_stopped.fetch_or(on_progress(latest).is_break(), Ordering::Relaxed);
        }
    };
    let on_event = |event: Event<'_>| match event {
        Event::Working(text) => report(Some(text.into())),
        Event::Counted(summary) => report(Some(summary.counts())),
        Event::Note(_) | Event::Found(_) => {}
    };
    let is_interrupted = || {
        report(None);
        is_stopped.load(Ordering::Relaxed)
    };
    run(target, out.as_ref(), options, &Watched { on_event: &on_event, is_interrupted: &is_interrupted })
}

pub(crate) fn run(target: &str, out: &Path, options: &FuzzOptions, host: &Watched<'_>) -> Result<Campaign, Error> {
    let options = options.checked(target, out)?;
    Ok(Campaign(on_large_stack(|| unlower_fuzz::run(&options, host))?))
}
