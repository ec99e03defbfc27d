//! The standard streams: results go to one, and messages to the other.

use std::fmt::Display;
use std::io::{self, StdoutLock, Write};
use std::path::Path;

use bytes::Bytes;
use serde::Serialize;
use unlower_read::printable;

use super::status;
use crate::Error;
use crate::analysis::buffered;
use crate::face::{Face, is_standard_stream};
use crate::progress::Progress;
use crate::report::{self, printable_lines};

pub(super) struct Terminal;

impl Face for Terminal {
    fn progress(&self) -> Progress {
        status::progress()
    }

    fn stream(&self, path: &Path) -> Result<Option<Bytes>, Error> {
        Ok(is_standard_stream(path).then(|| unlower_read::load_stream(io::stdin())).transpose()?)
    }
}

/// Writes a message to standard error.
pub(super) fn say(text: &str) {
    status::while_erased(|| _ = writeln!(io::stderr(), "unlower: {}", printable_lines(text)));
}

pub(super) fn note(limitations: &[String]) {
    limitations.iter().for_each(|limitation| say(&format!("note: {}", printable(limitation))));
}

/// Standard output. Progress ends with its first byte, since both may be on one screen.
pub(super) fn output() -> impl Write {
    Output { stream: io::stdout().lock(), has_begun: false }
}

struct Output {
    stream: StdoutLock<'static>,
    has_begun: bool,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.has_begun, true) {
            status::end();
        }
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

pub(super) fn write_json(report: &impl Serialize) -> io::Result<()> {
    buffered(output(), |out| report::write_json(report, out))
}

pub(super) fn write_text(text: impl Display) -> io::Result<()> {
    buffered(output(), |out| text.to_string().lines().try_for_each(|line| writeln!(out, "{}", printable(line))))
}

pub(super) fn show(report: &(impl Serialize + Display), as_json: bool) -> io::Result<()> {
    if as_json { write_json(report) } else { write_text(report) }
}
