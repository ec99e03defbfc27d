//! The error of every reader.

use std::borrow::Cow;
use std::fmt;

/// What a reader's functions return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input could not be read, and where. It is boxed, so that results stay small.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    offset: usize,
    message: Cow<'static, str>,
    is_final: bool,
}

impl Error {
    /// An error at a byte offset in the input.
    #[cold]
    pub fn new(offset: usize, message: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Details { offset, message: message.into(), is_final: false }))
    }

    /// Marks an error that no other reading of the same bytes can avoid.
    pub fn into_final(mut self) -> Self {
        self.0.is_final = true;
        self
    }

    /// Whether it was so marked.
    pub fn is_final(&self) -> bool {
        self.0.is_final
    }

    /// The byte offset in the input.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The same error, for an input that stands at `start` in a larger one.
    pub fn shifted(mut self, start: usize) -> Self {
        self.0.offset += start;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// The start of a name from the input, for a message.
pub fn excerpt(name: &[u8]) -> String {
    const LONGEST: usize = 80;
    let start = String::from_utf8_lossy(&name[..name.len().min(LONGEST)]);
    if name.len() > LONGEST { format!("{start}…") } else { start.into_owned() }
}
