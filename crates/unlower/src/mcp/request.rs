//! One call of a tool: its progress, its cancellation, and which paths it may use.

use std::fmt::Display;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use bytes::Bytes;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use same_file::Handle;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::recent;
use crate::Error;
use crate::face::{Face, is_standard_stream};
use crate::progress::{Progress, Update};
use crate::webgpu::{Expected, Opened};

const BETWEEN_NOTICES: Duration = Duration::from_millis(500);
/// A client may give up on a call that is silent.
const LONGEST_SILENCE: Duration = Duration::from_secs(2);

pub(super) struct Request {
    progress: Progress,
    is_cancelled: Box<dyn Fn() -> bool + Send + Sync>,
}

impl Request {
    /// Does `work` on a thread of its own, and meanwhile tells a client that asked for it how far that is.
    pub async fn serve(
        context: &RequestContext<RoleServer>,
        work: impl FnOnce(&Self) -> Result<Value, Error> + Send + 'static,
    ) -> Result<Value, Error> {
        let ((sender, updates), cancellation) = (unbounded_channel(), context.ct.clone());
        let request = Self {
            progress: Progress::to(move |update| drop(sender.send(update))),
            is_cancelled: Box::new(move || cancellation.is_cancelled()),
        };
        let job = tokio::task::spawn_blocking(move || work(&request));
        relay(updates, context).await;
        job.await.unwrap_or_else(|panic| Err(Error::internal(panic)))
    }

    /// For the tools that can stop early: it breaks once the call is cancelled.
    pub fn advance(&self, text: impl Display) -> ControlFlow<()> {
        self.progress.advance(text);
        if (self.is_cancelled)() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// It ends with the work, so no notice follows the answer.
async fn relay(mut updates: UnboundedReceiver<Update>, context: &RequestContext<RoleServer>) {
    let Some(token) = context.meta.get_progress_token() else { return };
    let (mut latest, mut told, mut notices) = (String::new(), Instant::now(), 0.0);
    loop {
        let is_due;
        (latest, is_due) = match tokio::time::timeout(LONGEST_SILENCE, updates.recv()).await {
            Ok(Some(Update::Began(text))) => (text, true),
            Ok(Some(Update::Advanced(text))) => (text, told.elapsed() >= BETWEEN_NOTICES),
            Ok(None) => return,
            Err(_) => (latest, true),
        };
        if is_due && !context.ct.is_cancelled() {
            (told, notices) = (Instant::now(), notices + 1.0);
            let notice = ProgressNotificationParam::new(token.clone(), notices).with_message(latest.as_str());
            let _ = context.peer.notify_progress(notice).await;
        }
    }
}

impl Face for Request {
    fn progress(&self) -> Progress {
        self.progress.clone()
    }

    fn stream(&self, path: &Path) -> Result<Option<Bytes>, Error> {
        refuse_streams(path).map(|()| None)
    }

    fn open_path(&self, path: &Path, expected: Expected) -> Result<Opened, Error> {
        recent::open(path, expected)
    }
}

/// A pipe or a device could block the server for good, and its own standard streams are the protocol's.
fn refuse_streams(path: &Path) -> Result<(), Error> {
    let is_own = || Handle::stdout().is_ok_and(|own| Handle::from_path(path).is_ok_and(|other| own == other));
    let is_stream = path.metadata().is_ok_and(|metadata| !metadata.is_dir() && (!metadata.is_file() || is_own()));
    match is_stream || is_standard_stream(path) {
        true => Err(Error::invalid_arguments("it is neither a regular file nor a folder")),
        false => Ok(()),
    }
}

/// A tool replaces a file only if it is told to. A link counts as one, even if it leads nowhere yet.
pub(super) fn check_destination(out: &Path, overwrite: bool) -> Result<(), Error> {
    let about = |error: Error| error.about(&out.to_string_lossy());
    refuse_streams(out).map_err(about)?;
    match !overwrite && out.symlink_metadata().is_ok() && !out.is_dir() {
        true => Err(about(Error::invalid_arguments("it exists; give `overwrite: true` to replace it"))),
        false => Ok(()),
    }
}
