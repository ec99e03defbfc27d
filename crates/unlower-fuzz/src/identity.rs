//! What must stay the same when a campaign is resumed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Options;
use crate::lane::Lane;
use crate::summary::Compiler;

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub target: Compiler,
    pub seed: u64,
    /// Each stage and format, as `load/onnx`, with the size of its packs.
    lanes: Vec<(String, usize)>,
    is_unguided: bool,
    /// The flags that name folders from which it draws. The folders may move.
    sources: Vec<String>,
}

impl Identity {
    pub fn new(target: Compiler, seed: u64, lanes: &[Lane<'_>], options: &Options) -> Self {
        let folders = [("--seeds", &options.seeds), ("--compiler-tests", &options.compiler_tests)];
        Self {
            target,
            seed,
            lanes: lanes.iter().map(|lane| (lane.name.clone(), lane.adapter.description.pack)).collect(),
            is_unguided: options.is_unguided,
            sources: folders.into_iter().filter_map(|(flag, folder)| folder.as_ref().map(|_| flag.into())).collect(),
        }
    }
}

/// What a user needs in order to repeat its options.
impl fmt::Display for Identity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}, seed {}", self.target.name, self.target.version, self.seed)?;
        let words = self.lanes.iter().map(|lane| &lane.0).chain(&self.sources).map(String::as_str);
        words.chain(self.is_unguided.then_some("--unguided")).try_for_each(|word| write!(out, ", {word}"))
    }
}
