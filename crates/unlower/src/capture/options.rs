//! How to record, for the command, the MCP tool and the library alike.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Deserialize;
use unlower_capture::Options;

use crate::Error;
use crate::arguments::{duration, seconds};

const BROWSER_VARIABLE: &str = "UNLOWER_BROWSER";

/// Which adapter a browser that unlower starts is to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
#[non_exhaustive]
pub enum Gpu {
    /// A real GPU if there is one, and SwiftShader if not
    #[default]
    Auto,
    /// A real GPU
    Hardware,
    /// SwiftShader
    Software,
}

/// How [`capture`](super::capture) records. The first condition to stop that is met counts. With none, it stops when
/// the GPU has been idle for 2 seconds, or after 300 frames. Times are in seconds.
#[derive(Clone, Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct CaptureOptions {
    /// For a folder: the page within it, with any query. The default is its index.html
    #[arg(long, value_name = "PATH")]
    pub page: Option<String>,
    /// For a folder: serve it with the headers that give its pages SharedArrayBuffer
    #[arg(long)]
    pub isolate: bool,
    /// Save the buffers of each dispatch, before and after it
    #[arg(long)]
    pub snapshots: bool,
    /// Take the GPU's time for each pass, where the adapter can
    #[arg(long)]
    pub timing: bool,
    /// Take deeper call stacks, and one for every routine call too. It slows the page
    #[arg(long)]
    pub all_sites: bool,
    /// The largest that the capture may be, in megabytes [default: 32 GiB]
    #[arg(long, value_name = "MB")]
    pub max_size: Option<u64>,

    /// Stop when this JavaScript expression is true in the page. A promise is awaited
    #[arg(long, value_name = "JS", help_heading = "When to stop")]
    pub until: Option<String>,
    /// Stop after this many frames
    #[arg(long, value_name = "N", help_heading = "When to stop")]
    pub frames: Option<u64>,
    /// Stop after this many seconds
    #[arg(long, value_name = "TIME", value_parser = seconds, help_heading = "When to stop")]
    pub time: Option<f64>,
    /// Stop when the GPU has been idle for this many seconds. With no other condition: 2, or else 300 frames
    #[arg(long, value_name = "TIME", value_parser = seconds, help_heading = "When to stop")]
    pub idle: Option<f64>,
    /// Fail if nothing has stopped it after this many seconds [default: 600, unless it has a time or a window]
    #[arg(long, value_name = "TIME", value_parser = seconds, help_heading = "When to stop")]
    pub timeout: Option<f64>,

    // An MCP client does not get to choose which program runs.
    /// Chrome, Chromium or Edge [default: $UNLOWER_BROWSER, or else the first that is found]
    #[arg(long, value_name = "PROGRAM", help_heading = "Browser")]
    #[serde(skip)]
    pub browser: Option<PathBuf>,
    /// One more flag for the browser
    #[arg(long = "browser-flag", value_name = "FLAG", allow_hyphen_values = true, help_heading = "Browser")]
    #[serde(skip)]
    pub browser_flags: Vec<String>,
    /// Show the browser's window, for a person to use the page. Closing it stops the capture
    #[arg(long, help_heading = "Browser")]
    pub headed: bool,
    /// Which adapter to use
    #[arg(long, value_enum, default_value_t, help_heading = "Browser")]
    pub gpu: Gpu,
    /// Use a new tab of a browser that is running, by its debugging port: `9222`, `host:9222` or a ws:// URL
    #[arg(long, value_name = "ADDRESS", help_heading = "Browser")]
    pub attach: Option<String>,
}

pub(crate) fn chosen_browser() -> Option<PathBuf> {
    Some(std::env::var_os(BROWSER_VARIABLE).filter(|path| !path.is_empty())?.into())
}

impl CaptureOptions {
    pub(super) fn checked(&self) -> Result<Options, Error> {
        if self.frames == Some(0) {
            return Err(Error::usage("`frames` must be at least 1"));
        }
        let Self { page, isolate, snapshots, timing, all_sites, until, frames, .. } = self.clone();
        let Self { browser, browser_flags, headed, gpu, attach, .. } = self.clone();
        if attach.is_some() && (browser.is_some() || !browser_flags.is_empty() || gpu != Gpu::Auto) {
            return Err(Error::usage("with `attach`, the browser, its flags and its GPU are already chosen"));
        }
        Ok(Options {
            page,
            isolate,
            browser: browser.or_else(chosen_browser),
            browser_flags,
            attach,
            headed,
            gpu: match gpu {
                Gpu::Auto => unlower_capture::Gpu::Auto,
                Gpu::Hardware => unlower_capture::Gpu::Hardware,
                Gpu::Software => unlower_capture::Gpu::Software,
            },
            until,
            frames,
            time: duration("time", self.time)?,
            idle: duration("idle", self.idle)?,
            timeout: duration("timeout", self.timeout)?,
            snapshots,
            timing,
            all_sites,
            max_bytes: self.max_size.map(|megabytes| megabytes.saturating_mul(1_000_000)),
        })
    }
}
