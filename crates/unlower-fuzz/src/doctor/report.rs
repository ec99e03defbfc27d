//! What the doctor says.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// What is there, and what works.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Doctor {
    /// `unlower.doctor/1`.
    pub schema: &'static str,
    /// The folder for what can be made again.
    pub cache: Cache,
    /// The programs that some command needs.
    pub tools: Vec<Tool>,
    /// Each compiler that can be tested.
    pub targets: Vec<TargetState>,
    /// What `unlower harvest` has kept.
    pub harvests: Vec<HarvestFile>,
}

/// The folder for what can be made again.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Cache {
    /// It may not exist yet.
    pub path: String,
    /// The size of its files, some of which share their space with uv's cache.
    pub bytes: u64,
    /// What its disk has left. Null if that is not known.
    pub free_bytes: Option<u64>,
}

/// A program of the machine.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Tool {
    /// What it is.
    pub name: String,
    /// Null if it is not found.
    pub path: Option<String>,
    /// Null if it does not say.
    pub version: Option<String>,
}

/// A compiler that can be tested.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TargetState {
    /// As `unlower fuzz` takes it.
    pub name: String,
    /// The release that is installed if none is named. Null if the machine's own tools are used.
    pub pinned: Option<String>,
    /// Those in the cache, or only the Python that was named.
    pub environments: Vec<EnvironmentState>,
}

/// A target in one Python.
#[derive(Debug, Serialize, JsonSchema)]
pub struct EnvironmentState {
    /// The interpreter.
    pub python: String,
    /// As the compiler gives it; else as it was installed. Null if neither is known.
    pub release: Option<String>,
    /// Each was started, to see whether it works.
    pub front_ends: Vec<FrontEnd>,
}

/// One way into a compiler.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FrontEnd {
    /// `onnx`, `stablehlo`, `torch`, `tir` or `linalg`.
    pub format: String,
    /// Why it cannot be used. Null if it works.
    pub trouble: Option<String>,
}

/// One harvest.
#[derive(Debug, Serialize, JsonSchema)]
pub struct HarvestFile {
    /// Removing the file removes the harvest.
    pub path: String,
    /// How many operator instances it has.
    pub instances: usize,
}

fn size(bytes: u64) -> String {
    if bytes < 1 << 30 {
        format!("{} MiB", bytes.div_ceil(1 << 20))
    } else {
        format!("{:.1} GiB", bytes as f64 / 2f64.powi(30))
    }
}

impl fmt::Display for Doctor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Cache { path, bytes, free_bytes } = &self.cache;
        let free = free_bytes.map(|free| format!(", {} free", size(free))).unwrap_or_default();
        write!(out, "Cache\n  {path} ({} used{free})\n\nTools", size(*bytes))?;
        for Tool { name, path, version } in &self.tools {
            match path {
                Some(path) => write!(out, "\n  {name:<13} {:<14} {path}", version.as_deref().unwrap_or("?"))?,
                None => write!(out, "\n  {name:<13} not found")?,
            }
        }
        write!(out, "\n\nTargets")?;
        for TargetState { name, pinned, environments } in &self.targets {
            if environments.is_empty() {
                let what = pinned.as_deref().unwrap_or("NumPy");
                write!(out, "\n  {name:<13} no environment yet; its first campaign installs {what}")?;
            }
            for EnvironmentState { python, release, front_ends } in environments {
                write!(out, "\n  {name:<13} {:<14} {python}", release.as_deref().unwrap_or("-"))?;
                for FrontEnd { format, trouble } in front_ends {
                    match trouble {
                        Some(why) => {
                            write!(out, "\n    {format:<11} unusable: {}", why.lines().next().unwrap_or_default())?
                        }
                        None => write!(out, "\n    {format:<11} works")?,
                    }
                }
            }
        }
        write!(out, "\n\nHarvests{}", if self.harvests.is_empty() { "\n  none" } else { "" })?;
        self.harvests.iter().try_for_each(|file| write!(out, "\n  {} (instances: {})", file.path, file.instances))
    }
}
