//! Files of operator instances, with one JSON object a line. Each line states its format and that format's version.
//!
//! `unlower harvest` keeps such files for later releases, so a reader must go on taking every version that it once took.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use unlower_fuzz_core::Machine;

/// One line.
pub trait Harvested: DeserializeOwned {
    /// Lines of any other are passed over.
    const FORMAT: &str;
    /// The newest. They count from 1.
    const VERSION: u32;

    /// Why it must not be used, although it has the right fields.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

#[derive(Deserialize)]
struct Heading {
    format: String,
    version: Option<u32>,
}

fn read_line<T: Harvested>(line: &str) -> Result<Option<T>, String> {
    let Heading { format, version } = serde_json::from_str(line).map_err(|error| error.to_string())?;
    match version {
        _ if format != T::FORMAT => Ok(None),
        None | Some(0) => Err("it has no version".into()),
        Some(version) if version > T::VERSION => Err(format!("its version is {version}, which needs a newer unlower")),
        Some(_) => {
            let instance: T = serde_json::from_str(line).map_err(|error| error.to_string())?;
            instance.check().map(|()| Some(instance))
        }
    }
}

/// The instances in a file. Lines that cannot be used are left out with a note, so that one does not end the stage.
pub fn read_harvest<T: Harvested>(path: &Path, machine: &dyn Machine) -> Result<Vec<T>, String> {
    let bytes = fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let (mut instances, mut faults) = (Vec::new(), Vec::new());
    for (line, number) in String::from_utf8_lossy(&bytes).lines().zip(1..).filter(|line| !line.0.trim().is_empty()) {
        match read_line(line) {
            Ok(instance) => instances.extend(instance),
            Err(why) => faults.push(format!("line {number}: {}", why.escape_debug())),
        }
    }
    if let Some(first) = faults.first() {
        machine.note(&format!("{} of the lines in {} cannot be used; {first}", faults.len(), path.display()));
    }
    Ok(instances)
}
