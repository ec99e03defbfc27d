//! The bodies of the records that are JSON.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// What was recorded, and with what.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The page's URL without credentials, query and fragment. For a folder, the same as `page`.
    pub address: String,
    /// The folder that was served, as an absolute path. Like the rest of the file, it is not to be trusted.
    pub folder: Option<PathBuf>,
    /// The page within the folder, with its query.
    pub page: Option<String>,
    /// Such as `Chrome/156.0.8078.73`.
    pub browser: String,
    /// Such as `unlower 0.1.0`.
    pub producer: String,
}

/// Calls of one realm. Its methods, stacks, payloads and calls are each numbered from 0, on through its batches.
#[derive(Serialize, Deserialize)]
pub struct Batch<'a> {
    pub realm: usize,
    /// In a realm's first batch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<String>,
    /// Numbers of [`Frame`]s, the innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stacks: Vec<Vec<usize>>,
    /// Numbers of the file's payloads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub payloads: Vec<usize>,
    /// Each is `[method, receiver, stack, result, [argument, …]]`.
    #[serde(borrow)]
    pub calls: &'a RawValue,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
}

/// What became known after a call.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    /// The content of a mapped range.
    Range {
        call: usize,
        payload: usize,
    },
    Counts {
        call: usize,
        counts: Vec<u32>,
    },
    /// A pass that was split has one for each part.
    Time {
        call: usize,
        nanoseconds: u64,
    },
    Snapshot {
        call: usize,
        buffer: u64,
        offset: u64,
        after: bool,
        payload: usize,
    },
    Properties {
        call: usize,
        value: Box<RawValue>,
    },
    /// The promise gave no object.
    Failed {
        call: usize,
    },
    Message {
        after_calls: usize,
        kind: String,
        text: String,
    },
    Limitation(String),
}

/// A place in a script. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: Option<String>,
}

/// What the script says at a [`Frame`].
#[derive(Default, Serialize, Deserialize)]
pub struct Source {
    pub frame: usize,
    pub text: Option<String>,
    /// Where a source map leads.
    pub original: Option<Frame>,
    pub original_text: Option<String>,
    pub view: Option<View>,
}

/// What the source does with the result of a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    /// It puts this typed array on it.
    Array(String),
    /// It hands it to its caller.
    Returned,
}

#[derive(Default, Serialize, Deserialize)]
pub struct End {
    /// Why recording stopped, such as `idle`.
    pub stop: String,
    /// Why calls may be missing.
    pub incomplete: Option<String>,
    pub limitations: Vec<String>,
}

impl End {
    /// The limitations, led by why the capture is incomplete if it is.
    pub fn into_limitations(self) -> Vec<String> {
        let incomplete = self.incomplete.map(|why| format!("The capture is incomplete: {why}."));
        incomplete.into_iter().chain(self.limitations).collect()
    }
}
