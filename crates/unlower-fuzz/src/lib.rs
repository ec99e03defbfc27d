//! The campaign engine: it runs programs through compilers, judges them, and reduces and stores what fails.
//!
//! It knows no format. Programs come from the [`Host`]'s sources, and compilers run in the Python of `workers/`.

mod blame;
mod cache;
mod campaign;
mod cause;
mod check;
mod doctor;
mod environment;
mod error;
mod finding;
mod harvest;
mod identity;
mod judge;
mod known;
mod lane;
mod ledger;
mod machine;
mod noting;
mod options;
mod pins;
mod programs;
mod progress;
mod protocol;
mod reduce;
mod replay;
mod row;
mod scripts;
mod shader;
mod shrink;
mod signature;
mod store;
mod subject;
mod summary;
mod target;
mod triage;
mod twins;
mod worker;

use std::path::Path;

pub use campaign::{run, summary};
pub use cause::{Kind, Scope};
pub use check::Check;
pub use doctor::{Cache, Doctor, EnvironmentState, FrontEnd, HarvestFile, TargetState, Tool, doctor};
pub use environment::environment;
pub use error::{Error, Result};
pub use finding::{Exhibits, RECORD, record_schema};
pub use harvest::{Harvest, harvest};
pub use options::Options;
pub use reduce::{Reduction, reduce};
pub use replay::{Replay, Replayed, replay};
pub use store::DATABASE;
pub use subject::Subject;
pub use summary::{Compiler, Finding, Summary, Support};
use unlower_fuzz_core::{Setup, Source};

/// Something that the user may want to see. Its text may hold a compiler's own words.
pub enum Event<'a> {
    /// What is being done, until the next event.
    Working(&'a str),
    /// Something is left out.
    Note(&'a str),
    /// One more test is done.
    Counted(&'a Summary),
    /// Its folder is written.
    Found(&'a Finding),
}

/// What the engine needs from the program around it.
pub trait Host: Sync {
    /// The tests of a stage in a format, if there are any.
    fn source(&self, setup: &Setup<'_>) -> std::result::Result<Option<Box<dyn Source>>, String>;

    /// What changed between two files of IR, if they can be read.
    fn diff(&self, before: &Path, after: &Path) -> Option<String>;

    /// It comes often, so it must be cheap.
    fn event(&self, event: Event<'_>);

    /// Whether to stop as soon as can be.
    fn is_interrupted(&self) -> bool;
}
