//! Recording a WebGPU app in a browser.

mod options;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::ControlFlow;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use unlower_capture::{Cause, Failure, Progress};
use unlower_read::printable;

pub(crate) use self::options::chosen_browser;
pub use self::options::{CaptureOptions, Gpu};
use crate::Error;
use crate::report::{byte_size, counted, field, first, lines, with_commas};

/// How much of an app's run has been recorded.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CaptureProgress {
    /// Since the page was opened.
    pub seconds: f64,
    /// WebGPU calls of all kinds.
    pub call_total: u64,
    /// Calls that dispatch.
    pub dispatches: u64,
    /// Calls that draw.
    pub draws: u64,
    /// Animation frames that submitted work.
    pub frames: u64,
    /// The size of the file.
    pub bytes: u64,
}

/// A capture that has been written.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Captured {
    /// `unlower.capture/1`
    schema: &'static str,
    /// The file.
    pub output: String,
    /// The page, without credentials.
    pub address: String,
    /// Its name and version.
    pub browser: String,
    /// The vendor and the architecture of the first adapter that the page got.
    pub adapter: Option<String>,
    /// Why it stopped: `until`, `frames`, `time`, `idle`, `interrupted` or `closed`.
    pub stop: &'static str,
    /// Whether it has every call that was made until then.
    pub complete: bool,
    /// How much it has.
    #[serde(flatten)]
    pub totals: CaptureProgress,
    /// By `Interface.method`.
    pub calls: BTreeMap<String, u64>,
    /// The pages, frames and workers that used WebGPU.
    pub realms: Vec<String>,
    /// The first errors of WebGPU and of the console. The capture has the rest.
    pub errors: Vec<String>,
    /// What is missing, a sentence each.
    pub limitations: Vec<String>,
}

/// Runs `app` in a browser, and records its WebGPU calls in the file `out`. `app` is a URL, a folder or a page's file.
///
/// `on_progress` is called many times a second, and may end the run early. What was recorded before a failure stays
/// in the file, which then says that it is incomplete.
///
/// ```no_run
/// let mut options = unlower::CaptureOptions::default();
/// options.until = Some("globalThis.result".into());
/// let captured = unlower::capture("app", "app.capture", &options, |_| std::ops::ControlFlow::Continue(()))?;
/// println!("{} dispatches", captured.totals.dispatches);
/// # Ok::<(), unlower::Error>(())
/// ```
pub fn capture(
    app: &str,
    out: impl AsRef<Path>,
    options: &CaptureOptions,
    mut on_progress: impl FnMut(&CaptureProgress) -> ControlFlow<()>,
) -> Result<Captured, Error> {
    let name = out.as_ref().to_string_lossy().into_owned();
    let report = |progress: &Progress| on_progress(&CaptureProgress::of(progress));
    let recording = unlower_capture::record(app, out.as_ref(), &options.checked()?, report)
        .map_err(|failure| explain(&failure, &name))?;
    Ok(Captured {
        schema: "unlower.capture/1",
        output: name,
        address: recording.origin.address,
        browser: recording.origin.browser,
        adapter: recording.adapter,
        stop: recording.stop,
        complete: recording.is_complete,
        totals: CaptureProgress::of(&recording.totals),
        calls: recording.totals.calls,
        realms: recording.realms,
        errors: recording.errors,
        limitations: recording.limitations,
    })
}

fn first_line(text: &str) -> String {
    printable(text.lines().next().unwrap_or_default())
}

fn explain(failure: &Failure, output: &str) -> Error {
    let mut lines = vec![printable(&failure.message)];
    lines.extend(failure.console.iter().map(|error| format!("  console: {}", first_line(error))));
    if failure.is_kept {
        lines.push(format!("{} has the calls that were made until then.", printable(output)));
    }
    if failure.cause != Cause::InvalidArguments {
        lines.push(failure.cause.advice().to_owned());
    }
    Error::capture_failed(failure.cause, lines.join("\n"))
}

impl CaptureProgress {
    fn of(progress: &Progress) -> Self {
        Self {
            seconds: progress.elapsed.as_millis() as f64 / 1000.0,
            call_total: progress.count(""),
            dispatches: progress.count(".dispatch"),
            draws: progress.count(".draw"),
            frames: progress.frames,
            bytes: progress.bytes,
        }
    }
}

impl Display for CaptureProgress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", counted(self.call_total as usize, "call"))?;
        let others = [(self.dispatches, "dispatch"), (self.draws, "draw"), (self.frames, "frame")];
        for (count, noun) in others.into_iter().filter(|(count, _)| *count > 0) {
            write!(out, ", {}", counted(count as usize, noun))?;
        }
        write!(out, " in {:.1} s, {}", self.seconds, byte_size(self.bytes))
    }
}

impl Display for Captured {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        field(out, "page", [&self.address])?;
        field(out, "browser", with_commas([&self.browser].into_iter().chain(&self.adapter).cloned().collect()))?;
        field(out, "realms", with_commas(first(self.realms.iter().cloned(), 12)))?;
        field(out, "recorded", [self.totals.to_string()])?;
        field(out, "stopped by", [self.stop])?;
        lines(out, "errors", self.errors.iter().map(|error| first_line(error)))?;
        lines(out, "limitations", self.limitations.iter().cloned())?;
        field(out, "wrote", [&self.output])
    }
}
