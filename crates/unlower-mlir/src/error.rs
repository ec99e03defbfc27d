//! The error of both readers.

use std::borrow::Cow;
use std::fmt;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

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
    #[cold]
    pub(crate) fn new(offset: usize, message: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Details { offset, message: message.into(), is_final: false }))
    }

    /// Marks an error that no other reading of the same bytes can avoid.
    pub(crate) fn into_final(mut self) -> Self {
        self.0.is_final = true;
        self
    }

    pub(crate) fn is_final(&self) -> bool {
        self.0.is_final
    }

    /// The byte offset in the input.
    pub fn offset(&self) -> usize {
        self.0.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// The start of a name from the input, for a message.
pub(crate) fn excerpt(name: &[u8]) -> String {
    const LONGEST: usize = 80;
    let start = String::from_utf8_lossy(&name[..name.len().min(LONGEST)]);
    if name.len() > LONGEST { format!("{start}…") } else { start.into_owned() }
}
