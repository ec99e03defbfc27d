//! Where tests come from.

use std::fmt;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Guidance, Program, Settings};

/// The part of a compiler at which tests aim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Its front ends.
    Load,
    /// Its graph optimisations.
    Graph,
    /// Its loop and hardware optimisations.
    Kernel,
}

impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(["load", "graph", "kernel"][*self as usize])
    }
}

/// What an adapter says of itself. `Description` in `workers/api.py` explains each field.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "see above")]
pub struct Description {
    pub compiler: String,
    pub version: String,
    pub format: String,
    pub stages: Vec<Stage>,
    pub seconds: f64,
    pub pack: usize,
    pub has_plain_mode: bool,
    pub can_disable: bool,
    pub passes: Vec<String>,
    pub excuses: Vec<String>,
    pub abilities: Settings,
}

impl Description {
    /// The ability `choices`: the settings that a test may choose, each with its values.
    pub fn choices(&self) -> Vec<(String, Vec<Value>)> {
        let stated = self.abilities.get("choices").and_then(Value::as_object).into_iter().flatten();
        stated.filter_map(|(name, values)| Some((name.clone(), values.as_array()?.clone()))).collect()
    }

    /// Whether an ability is `true`.
    pub fn can(&self, ability: &str) -> bool {
        self.abilities.get(ability) == Some(&Value::Bool(true))
    }
}

/// Makes the tests of one stage in one format.
pub trait Source: Send + Sync {
    /// Test number `index`, or `None` to leave that number out. It must depend on nothing but its arguments.
    fn program(&self, index: u64, rng: &mut Rng, guidance: &Guidance) -> Option<Box<dyn Program>>;
}

/// What a source may ask of the machine while it is set up.
pub trait Machine {
    /// The file that `workers/SCRIPT.py OUTPUT` writes, when it is run with the target's Python. It is cached for that
    /// environment. The error is for the user, as when a library is not installed.
    fn generated(&self, script: &str) -> Result<PathBuf, String>;

    /// The files of operator instances that `unlower harvest` has collected, in a fixed order.
    fn harvests(&self) -> Vec<PathBuf>;

    /// Tells the user of something that is left out.
    fn note(&self, text: &str);
}

/// What a source is made from.
pub struct Setup<'a> {
    /// Its stage.
    pub stage: Stage,
    /// The adapter that will get the tests. Its `format` says what they must be.
    pub adapter: &'a Description,
    /// For harvests and notes.
    pub machine: &'a dyn Machine,
    /// Models to cut patterns from.
    pub seeds: Option<&'a Path>,
    /// The compiler's own tests, to favour the operators that they cover least.
    pub compiler_tests: Option<&'a Path>,
    /// No patterns, feedback or ordering: the baseline against which those are measured.
    pub is_unguided: bool,
}
