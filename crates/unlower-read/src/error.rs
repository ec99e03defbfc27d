//! Why an input could not be read.

use std::{fmt, io};

use unlower_decode::text::other_output::{OTHER_OUTPUT, has_log_prefix, line_at, looks_like_output};
use unlower_decode::text::printable;

use crate::containers::shows_ir;

/// How many bytes of a line a snippet shows on each side of an error.
const SNIPPET_REACH: usize = 60;

/// Why an input could not be read. Its text is safe to print to a terminal.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system could not give the bytes.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is some other kind of file.
    #[error("no IR to read: {0}")]
    NoIr(&'static str),
    /// The module that was asked for is not there.
    #[error("there is no module {index}: the input has {count}, and they are numbered from 0")]
    NoSuchModule {
        /// Which was asked for.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// The trouble is in a file or a kernel inside the input.
    #[error("{name}: {error}")]
    Inside {
        /// Which.
        name: String,
        /// The trouble. Its places are in that file or kernel.
        error: Box<Error>,
    },
    /// It is larger than a limit allows.
    #[error("over the limit on {name}: {most}")]
    Limit {
        /// What is limited.
        name: &'static str,
        /// The most that is allowed.
        most: u64,
    },
    /// Binary data is damaged.
    #[error("at byte {offset} ({offset:#x}): {message}")]
    Binary {
        /// Where.
        offset: usize,
        /// How.
        message: String,
    },
    /// Text does not parse.
    #[error("line {}, column {}: {message}\n{position}", position.line, position.column)]
    Text {
        /// Where.
        position: TextPosition,
        /// Why.
        message: String,
    },
}

/// A place in a text. It displays as a snippet of the line with a caret under it.
#[derive(Debug)]
pub struct TextPosition {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    before: String,
    after: String,
}

impl From<unlower_decode::Error> for Error {
    fn from(error: unlower_decode::Error) -> Self {
        Self::Binary { offset: error.offset(), message: printable(&error.to_string()) }
    }
}

impl Error {
    pub(crate) fn inside(self, name: &str) -> Self {
        Self::Inside { name: printable(name), error: Box::new(self) }
    }

    /// The module that was being read ends at `end` of `text`.
    pub(crate) fn in_text(text: &[u8], end: usize, error: &unlower_decode::Error) -> Self {
        let (offset, message) = (error.offset().min(end), printable(&error.to_string()));
        // In a log, a dump ends at the first line that is not its own, so an error at its end may be that line's.
        let line = line_at(text, offset);
        if offset < text.len() && (has_log_prefix(line) || looks_like_output(line) && shows_ir(text)) {
            let message = format!("{message}; the line {OTHER_OUTPUT}");
            return Self::Text { position: TextPosition::of(text, offset), message };
        }
        // An error at the very end is shown on the last line that has something on it.
        let offset = if offset == end { text[..end].trim_ascii_end().len() } else { offset };
        Self::Text { position: TextPosition::of(&text[..end], offset), message }
    }
}

impl TextPosition {
    fn of(text: &[u8], offset: usize) -> Self {
        let (head, tail) = text.split_at(offset);
        let before = &head[memchr::memrchr(b'\n', head).map_or(0, |newline| newline + 1)..];
        let after = tail[..memchr::memchr(b'\n', tail).unwrap_or(tail.len())].trim_ascii_end();
        let shown = |bytes: &[u8]| printable(&String::from_utf8_lossy(bytes).replace('\t', " "));
        let ellipsis = |side: &[u8]| if side.len() > SNIPPET_REACH { "…" } else { "" };
        Self {
            line: 1 + memchr::memchr_iter(b'\n', head).count(),
            column: 1 + before.iter().filter(|&&byte| byte & 0xC0 != 0x80).count(),
            before: format!("{}{}", ellipsis(before), shown(&before[before.len().saturating_sub(SNIPPET_REACH)..])),
            after: format!("{}{}", shown(&after[..after.len().min(SNIPPET_REACH)]), ellipsis(after)),
        }
    }
}

impl fmt::Display for TextPosition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gutter = self.line.to_string();
        writeln!(out, " {gutter} | {}{}", self.before, self.after)?;
        write!(out, " {:1$} | {2:3$}^", "", gutter.len(), "", self.before.chars().count())
    }
}
