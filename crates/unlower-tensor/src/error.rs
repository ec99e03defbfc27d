//! Why something could not be recorded or evaluated.

use std::borrow::Cow;

const STEPS: &str = "steps";

/// Each text ends a sentence that starts with the op.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// It may well be right, and we lack it. The text names it.
    #[error("{0} is not supported")]
    Unsupported(Cow<'static, str>),
    /// Its operands and attributes do not fit together.
    #[error("{0}")]
    Invalid(Cow<'static, str>),
    /// While recording: it needs a value that is known only at run time.
    #[error("it depends on a value that is known only at run time")]
    NotKnown,
    /// There is too much to do.
    #[error("over the limit on {0}")]
    Limit(&'static str),
}

/// A result with this crate's error.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// A [`Tracer`](crate::Tracer)'s budget is spent.
    pub(crate) const OUT_OF_STEPS: Self = Self::Limit(STEPS);

    /// Whether the budget is spent. After any other error, work can go on in another way.
    pub fn is_out_of_steps(&self) -> bool {
        matches!(self, Self::Limit(STEPS))
    }

    /// See [`Self::Unsupported`].
    pub fn unsupported(what: impl Into<Cow<'static, str>>) -> Self {
        Self::Unsupported(what.into())
    }

    /// See [`Self::Invalid`].
    pub fn invalid(why: impl Into<Cow<'static, str>>) -> Self {
        Self::Invalid(why.into())
    }
}

/// An [`Error::Invalid`] unless `holds`.
#[inline]
pub fn ensure(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(otherwise)) }
}
