//! What this machine has for campaigns. Nothing is installed.

mod report;

use std::path::{Path, PathBuf};
use std::{env, fs, thread};

pub use self::report::{Cache, Doctor, EnvironmentState, FrontEnd, HarvestFile, TargetState, Tool};
use crate::pins::Pins;
use crate::programs::{self, Python};
use crate::target::Target;
use crate::worker::Worker;
use crate::{Error, Event, Host, Result, cache, environment, harvest};

const SCHEMA: &str = "unlower.doctor/1";
/// In the order in which the MLIR adapter tries them.
const MLIR_SUFFIXES: [&str; 4] = ["-22", "", "-23", "-21"];

/// Looks at the environments in the cache, or else at what `python` has.
pub fn doctor(python: Option<&Path>, host: &dyn Host) -> Result<Doctor> {
    let existing = environment::existing()?;
    let base = match python {
        Some(python) if programs::answer(python, &["-c", "import sys"]).is_none() => {
            return Err(Error::Arguments(format!("{} is not a Python that runs", python.display())));
        }
        Some(python) => Some(python.into()),
        None => Python::best().filter(Python::is_suitable).map(|python| python.path),
    };
    let mut targets = Vec::new();
    for (name, packages) in Pins::read()?.targets {
        host.event(Event::Working(&format!("trying {name}")));
        let environments = match python {
            Some(python) => vec![examine(&name, python, None, host)?],
            None => (existing.iter().filter(|(_, marker)| marker.name == name))
                .map(|(folder, marker)| {
                    examine(&name, &programs::of_environment(folder, "python"), marker.release.clone(), host)
                })
                .collect::<Result<_>>()?,
        };
        targets.push(TargetState { name, pinned: packages.release, environments });
    }
    let our_uv = existing.iter().find(|(_, marker)| marker.name == "uv");
    let uv = programs::find("uv").or(our_uv.map(|(folder, _)| programs::of_environment(folder, "uv")));
    let tools = vec![
        Tool::new("uv", uv),
        Tool::new("Python", base),
        Tool::new("C++ compiler", cxx_compiler()),
        Tool::new("mlir-opt", mlir_tool("mlir-opt")),
        Tool::new("mlir-runner", mlir_tool("mlir-runner")),
    ];
    let counted = |path: PathBuf| {
        Ok(HarvestFile { instances: harvest::text_of(&path)?.lines().count(), path: path.display().to_string() })
    };
    let harvests = harvest::files()?.into_iter().map(counted).collect::<Result<_>>()?;
    let root = cache::root()?;
    let cache = Cache { path: root.display().to_string(), bytes: bytes_in(&root), free_bytes: free_bytes(&root) };
    Ok(Doctor { schema: SCHEMA, cache, tools, targets, harvests })
}

/// Starts all the front ends of a target at once.
fn examine(name: &str, python: &Path, mut release: Option<String>, host: &dyn Host) -> Result<EnvironmentState> {
    let target = &Target::new(name, Some(python), None, host)?;
    let adapters: Vec<_> = target.files.iter().filter_map(|path| Some((target.format_of(path)?, path))).collect();
    let mut outcomes: Vec<_> = adapters.iter().map(|_| Err(Error::Interrupted)).collect();
    thread::scope(|scope| {
        for ((_, path), outcome) in adapters.iter().zip(&mut outcomes) {
            scope.spawn(move || *outcome = Worker::new(target, path, host).describe());
        }
    });
    let mut front_ends = Vec::new();
    for ((format, _), outcome) in adapters.into_iter().zip(outcomes) {
        let trouble = match outcome {
            Ok(description) => {
                release = Some(description.version);
                None
            }
            Err(Error::Environment(why)) => Some(why),
            Err(error) => return Err(error),
        };
        front_ends.push(FrontEnd { format: format.into(), trouble });
    }
    Ok(EnvironmentState { python: python.display().to_string(), release, front_ends })
}

/// The one that Inductor would use.
fn cxx_compiler() -> Option<PathBuf> {
    let usual = if cfg!(target_os = "macos") { "clang++" } else { "g++" };
    programs::find(&env::var("CXX").unwrap_or(usual.into()))
}

fn mlir_tool(name: &str) -> Option<PathBuf> {
    let folders = env::var_os("UNLOWER_MLIR_BIN").or_else(|| env::var_os("PATH"))?;
    MLIR_SUFFIXES.iter().find_map(|suffix| programs::find_in(&folders, &format!("{name}{suffix}")))
}

fn bytes_in(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => bytes_in(&entry.path()),
        metadata => metadata.map_or(0, |metadata| metadata.len()),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(size).sum()
}

#[cfg(unix)]
fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = folder.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    disk.f_bavail.checked_mul(disk.f_frsize)
}

#[cfg(not(unix))]
fn free_bytes(_folder: &Path) -> Option<u64> {
    None
}

impl Tool {
    /// Asks the program at `path` for its `--version`.
    pub fn new(name: &str, path: Option<PathBuf>) -> Self {
        let is_version = |word: &&str| word.contains('.') && word.chars().all(|c| c.is_ascii_digit() || c == '.');
        let answer = path.as_ref().and_then(|path| programs::answer(path, &["--version"]));
        let version = answer.and_then(|answer| Some(answer.split_whitespace().find(is_version)?.to_owned()));
        Self { name: name.into(), path: path.map(|path| path.display().to_string()), version }
    }
}
