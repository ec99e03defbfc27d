//! The line on standard error that says how far the work is.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use console::Term;

use crate::progress::{Progress, Update};

/// Quick work shows no progress.
const BEFORE_DRAWING: Duration = Duration::from_millis(500);
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(100);
const BETWEEN_LOG_LINES: Duration = Duration::from_secs(5);

pub(super) fn progress() -> Progress {
    static SHOWING: Once = Once::new();
    // Without that thread, the work only goes unshown.
    SHOWING.call_once(|| drop(thread::Builder::new().spawn(keep_showing)));
    Progress::to(|update| status().latest = Some((update, Instant::now())))
}

struct Status {
    latest: Option<(Update, Instant)>,
    is_drawn: bool,
    has_ended: bool,
}

fn status() -> MutexGuard<'static, Status> {
    static STATUS: Mutex<Status> = Mutex::new(Status { latest: None, is_drawn: false, has_ended: false });
    STATUS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Status {
    fn draw(&mut self) {
        let text = match &self.latest {
            Some((Update::Began(text), since)) => format!("{text} ({} s)", since.elapsed().as_secs()),
            Some((Update::Advanced(text), _)) => text.clone(),
            None => return,
        };
        // A line that wraps could not be erased.
        let screen = Term::buffered_stderr();
        let fitted = console::truncate_str(&text, usize::from(screen.size().1).saturating_sub(1), "…");
        let _ = screen.clear_line().and_then(|()| screen.write_str(&fitted)).and_then(|()| screen.flush());
        self.is_drawn = true;
    }

    fn log(&mut self) {
        if let Some((Update::Began(text) | Update::Advanced(text), _)) = self.latest.take() {
            let _ = writeln!(io::stderr(), "unlower: {text}");
        }
    }

    fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = Term::stderr().clear_line();
        }
    }
}

/// A terminal gets one line that changes, and a log a line now and then.
fn keep_showing() {
    let is_terminal = io::stderr().is_terminal();
    let mut pause = if is_terminal { BEFORE_DRAWING } else { BETWEEN_LOG_LINES };
    loop {
        thread::sleep(pause);
        let mut status = status();
        if status.has_ended {
            return;
        } else if is_terminal {
            status.draw();
            pause = BETWEEN_DRAWINGS;
        } else {
            status.log();
        }
    }
}

pub(super) fn end() {
    let mut status = status();
    status.erase();
    status.has_ended = true;
}

/// The line is not drawn again until `write` is done.
pub(super) fn while_erased(write: impl FnOnce()) {
    let mut status = status();
    status.erase();
    write();
}
