//! Failures, for people and for programs.

use std::{fmt, io};

use schemars::JsonSchema;
use serde::Serialize;
use unlower_capture::Cause;
use unlower_read::{Error as ReadError, printable};

use crate::report::printable_lines;

/// Why something could not be done. Its text says where and why, and is safe to print to a terminal.
#[derive(Debug)]
pub struct Error(Box<Failure>);

/// A failure as the MCP tools and `--json` report it.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Failure {
    /// A stable name for the kind of failure.
    code: &'static str,
    /// `invalid_input`, `permission_required` or `execution_failure`.
    category: &'static str,
    message: String,
    /// Whether the same call may succeed later.
    retryable: bool,
    remediation: Remediation,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Place>,
    /// Whether the command was used wrongly, and did not only name something that the input lacks.
    #[serde(skip)]
    is_usage: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Remediation {
    action: &'static str,
    restart_required: bool,
}

/// Where in the input.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
enum Place {
    Binary { offset: usize },
    Text { line: usize, column: usize },
}

/// The JSON that stands in for a report.
#[derive(Serialize, JsonSchema)]
pub(crate) struct FailureReport<'a> {
    error: &'a Failure,
}

const INVALID_INPUT: &str = "invalid_input";
const PERMISSION_REQUIRED: &str = "permission_required";
const FAILED: &str = "execution_failure";
const REPAIR: &str = "Repair the file at that place, or write it again.";

/// A line, and its details under it.
pub(crate) fn listed(lines: &[String]) -> String {
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n  ")
}

impl Error {
    fn new(code: &'static str, category: &'static str, message: impl fmt::Display, action: &'static str) -> Self {
        let remediation = Remediation { action, restart_required: false };
        Self(Box::new(Failure {
            code,
            category,
            message: message.to_string(),
            retryable: false,
            remediation,
            details: None,
            is_usage: false,
        }))
    }

    pub(crate) fn invalid_arguments(message: impl fmt::Display) -> Self {
        Self::new("invalid_arguments", INVALID_INPUT, message, "Correct the arguments.")
    }

    /// For arguments that are out of range, missing, or do not go together.
    pub(crate) fn usage(message: impl fmt::Display) -> Self {
        let mut error = Self::invalid_arguments(message);
        error.0.is_usage = true;
        error
    }

    pub(crate) fn is_usage(&self) -> bool {
        self.0.is_usage
    }

    pub(crate) fn no_webgpu(reason: &str) -> Self {
        let action = "Give a shader, a page, a script, an app's folder or a capture.";
        Self::new("no_webgpu", INVALID_INPUT, format!("no WebGPU to read: {}", printable(reason)), action)
    }

    pub(crate) fn no_network(reason: &[String]) -> Self {
        let action = "Give a capture of an app that computes. `analyze` says what is known of its kernels.";
        Self::new("no_network", INVALID_INPUT, format!("no network to recover: {}", listed(reason)), action)
    }

    pub(crate) fn unknown_kernels(message: impl fmt::Display) -> Self {
        Self::new("unknown_kernels", INVALID_INPUT, message, "Ask for a `partial` export, or capture a run of the app.")
    }

    pub(crate) fn capture_failed(cause: Cause, message: impl fmt::Display) -> Self {
        let (code, category) = match cause {
            Cause::InvalidArguments => return Self::invalid_arguments(message),
            Cause::NoBrowser => ("no_browser", FAILED),
            Cause::BrowserFailed => ("browser_failed", FAILED),
            Cause::NoAdapter => ("no_adapter", FAILED),
            Cause::PageFailed => ("page_failed", FAILED),
            Cause::NoWebGpu => ("no_webgpu", INVALID_INPUT),
            Cause::TimedOut => ("timed_out", FAILED),
            Cause::LimitExceeded => ("limit_exceeded", INVALID_INPUT),
            Cause::WriteFailed => ("write_failed", FAILED),
        };
        let mut error = Self::new(code, category, message, cause.advice());
        error.0.retryable = matches!(cause, Cause::BrowserFailed | Cause::PageFailed | Cause::TimedOut);
        error
    }

    pub(crate) fn cannot_export(message: impl fmt::Display) -> Self {
        Self::new("cannot_export", INVALID_INPUT, message, "Choose another format, module or input.")
    }

    pub(crate) fn write_failed(error: &io::Error) -> Self {
        let category = if error.kind() == io::ErrorKind::PermissionDenied { PERMISSION_REQUIRED } else { FAILED };
        Self::new(
            "write_failed",
            category,
            format!("cannot write it: {error}"),
            "Give an output path that can be written.",
        )
    }

    pub(crate) fn answer_too_large() -> Self {
        let action = "Ask for less, or use the command with `--json`, which has no such limit.";
        Self::new("limit_exceeded", INVALID_INPUT, "the answer is over the limit on an answer's size", action)
    }

    pub(crate) fn internal(message: impl fmt::Display) -> Self {
        Self::new("internal_error", FAILED, message, "Report this as a bug in unlower, with the input.")
    }

    /// Puts the input's name in front of the message.
    pub(crate) fn about(mut self, input: &str) -> Self {
        self.0.message = format!("{}: {}", printable(input), self.0.message);
        self
    }

    /// Leaves out the middle of a longer message: its start names the input, and its end says what is wrong.
    pub(crate) fn shortened(mut self, characters: usize) -> Self {
        let starts: Vec<usize> = self.0.message.char_indices().map(|(start, _)| start).collect();
        if starts.len() > characters {
            self.0.message.replace_range(starts[characters / 2]..starts[starts.len() - characters / 2], "…");
        }
        self
    }

    pub(crate) fn report(&self) -> FailureReport<'_> {
        FailureReport { error: &self.0 }
    }

    /// A stable name for the kind of failure: `file_not_found`, `permission_denied`, `read_failed`, `no_ir`,
    /// `no_webgpu`, `no_network`, `unknown_kernels`, `limit_exceeded`, `malformed_input`, `invalid_arguments`,
    /// `cannot_export` or `write_failed`; for a capture also `no_browser`, `browser_failed`, `no_adapter`,
    /// `page_failed` or `timed_out`; for a campaign also `compiler_unavailable`, `storage_failed` or `interrupted`.
    /// A bug in unlower is `internal_error`. Later releases may add more.
    pub fn code(&self) -> &'static str {
        self.0.code
    }
}

#[doc(hidden)]
impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        let (code, category, action) = match error {
            ReadError::Inside { name, error } => return Self::from(*error).about(&name),
            ReadError::Io(ref io) if io.kind() == io::ErrorKind::NotFound => {
                ("file_not_found", INVALID_INPUT, "Give the path of an existing file.")
            }
            ReadError::Io(ref io) if io.kind() == io::ErrorKind::PermissionDenied => {
                ("permission_denied", PERMISSION_REQUIRED, "Make the file readable, or copy it to where it is.")
            }
            ReadError::Io(_) => ("read_failed", FAILED, "Check that the file can be read."),
            ReadError::NoIr(_) => {
                ("no_ir", INVALID_INPUT, "Give a file or a folder with MLIR, HLO, ONNX or TOSA in it.")
            }
            ReadError::NoSuchModule { .. } => return Self::invalid_arguments(error),
            ReadError::Limit { .. } => {
                ("limit_exceeded", INVALID_INPUT, "Give the one file that you want read, unpacked.")
            }
            ReadError::Binary { .. } | ReadError::Text { .. } => ("malformed_input", INVALID_INPUT, REPAIR),
        };
        let mut failure = Self::new(code, category, &error, action);
        failure.0.details = match error {
            ReadError::Binary { offset, .. } => Some(Place::Binary { offset }),
            ReadError::Text { position, .. } => Some(Place::Text { line: position.line, column: position.column }),
            _ => None,
        };
        failure
    }
}

#[doc(hidden)]
impl From<unlower_fuzz::Error> for Error {
    fn from(error: unlower_fuzz::Error) -> Self {
        let message = printable_lines(&error.to_string());
        match error {
            unlower_fuzz::Error::Arguments(_) => Self::invalid_arguments(message),
            unlower_fuzz::Error::Environment(_) => {
                Self::new("compiler_unavailable", FAILED, message, "Run `unlower doctor`, and mend the installation.")
            }
            unlower_fuzz::Error::Storage(_) => {
                Self::new("storage_failed", FAILED, message, "Check the folder, and the room on its disk.")
            }
            unlower_fuzz::Error::Interrupted => Self::new("interrupted", FAILED, message, "Run it again."),
        }
    }
}

#[doc(hidden)]
impl From<unlower_js::Error> for Error {
    fn from(error: unlower_js::Error) -> Self {
        match error {
            unlower_js::Error::Io { source, .. } => ReadError::Io(source).into(),
            unlower_js::Error::Syntax(why) => Self::new("malformed_input", INVALID_INPUT, printable(&why), REPAIR),
            other => Self::no_webgpu(&other.to_string()),
        }
    }
}

#[doc(hidden)]
impl From<unlower_capture::Error> for Error {
    fn from(error: unlower_capture::Error) -> Self {
        ReadError::Binary { offset: error.offset, message: printable(&error.message) }.into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}
