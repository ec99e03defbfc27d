//! The compiler under test: its Python, and an adapter for each of its front ends.

use std::fs;
use std::path::{Path, PathBuf};

use unlower_fuzz_core::Description;

use crate::error::At;
use crate::worker::Worker;
use crate::{Compiler, Error, Event, Host, Result, environment, scripts};

pub(crate) struct Target {
    /// One of ours, or the path of an adapter.
    pub name: String,
    pub python: PathBuf,
    /// The folder of our Python files.
    pub scripts: PathBuf,
    /// The scheduler on whose workers the adapters run.
    pub dask: Option<String>,
    /// Its adapters, in the order of their names.
    pub files: Vec<PathBuf>,
}

/// One front end.
pub(crate) struct Adapter {
    pub path: PathBuf,
    pub description: Description,
    /// The adapter of its format's source library, if that works here.
    pub library: Option<PathBuf>,
}

/// The target and the format in the name of one of our adapters.
fn named_parts(path: &Path) -> Option<(&str, &str)> {
    path.file_name()?.to_str()?.strip_prefix("adapter_")?.strip_suffix(".py")?.split_once('_')
}

impl Target {
    /// `spelling` is `tvm`, `tvm==0.25.0`, or the path of an adapter. Without `python`, an environment is made.
    pub fn new(spelling: &str, python: Option<&Path>, dask: Option<&str>, host: &dyn Host) -> Result<Self> {
        let scripts = scripts::folder()?;
        let (name, release) =
            spelling.split_once("==").map_or((spelling, None), |(name, release)| (name, Some(release)));
        let entries = fs::read_dir(&scripts).at(&scripts)?.flatten().map(|entry| entry.path());
        let mut files: Vec<PathBuf> = entries.filter(|path| named_parts(path).is_some()).collect();
        files.sort();
        let is_own_adapter = Path::new(spelling).extension().is_some_and(|extension| extension == "py");
        let name = if is_own_adapter {
            files = vec![fs::canonicalize(spelling).map_err(|error| Error::Arguments(format!("{spelling}: {error}")))?];
            files[0].to_string_lossy().into_owned()
        } else {
            let mut names: Vec<&str> = files.iter().filter_map(|path| Some(named_parts(path)?.0)).collect();
            names.dedup();
            if !names.contains(&name) {
                let text =
                    format!("there is no target {name:?}; give one of {}, or an adapter's .py file", names.join(", "));
                return Err(Error::Arguments(text));
            }
            files.retain(|path| named_parts(path).is_some_and(|parts| parts.0 == name));
            name.into()
        };
        let python = match python {
            Some(_) if release.is_some() => {
                return Err(Error::Arguments("`--python` is used as it is, so no release can be named".into()));
            }
            // A link must not be followed, since an environment is found by the place of its Python.
            Some(python) if python.components().count() > 1 => std::path::absolute(python).at(python)?,
            Some(python) => python.into(),
            None if is_own_adapter || dask.is_some() => {
                return Err(Error::Arguments(
                    "name a Python with `--python`, for an adapter of your own or Dask".into(),
                ));
            }
            None => environment::python(&name, release, host)?,
        };
        Ok(Self { name, python, scripts, dask: dask.map(Into::into), files })
    }

    /// The format of one of our adapters. A user's has to be asked.
    pub fn format_of<'a>(&self, adapter: &'a Path) -> Option<&'a str> {
        named_parts(adapter).filter(|_| adapter.starts_with(&self.scripts)).map(|parts| parts.1)
    }

    /// Those that work here. `may_serve` rules out ours by their format, unstarted.
    pub fn adapters(&self, may_serve: impl Fn(&str) -> bool, host: &dyn Host) -> Result<Vec<Adapter>> {
        let (mut adapters, mut troubles) = (Vec::new(), Vec::new());
        for path in &self.files {
            let format = self.format_of(path);
            if format.is_some_and(|format| !may_serve(format)) {
                continue;
            }
            let label = format.map_or("its adapter".into(), |format| format!("its {format} front end"));
            host.event(Event::Working(&format!("starting {}, with {label}", self.name)));
            match Worker::new(self, path, host).describe() {
                Ok(description) => adapters.push(self.with_library(path, description, host)?),
                Err(Error::Environment(why)) => troubles.push(format!("{label} cannot be used: {why}")),
                Err(error) => return Err(error),
            }
        }
        if adapters.is_empty() && !troubles.is_empty() {
            let python = self.python.display();
            return Err(Error::Environment(format!(
                "{} does not work in {python}: {}",
                self.name,
                troubles.join("\n")
            )));
        }
        troubles.iter().for_each(|trouble| host.event(Event::Note(&format!("{}: {trouble}", self.name))));
        Ok(adapters)
    }

    pub fn compiler(&self, adapter: &Adapter) -> Compiler {
        Compiler { name: self.name.clone(), version: adapter.description.version.clone() }
    }

    fn with_library(&self, path: &Path, description: Description, host: &dyn Host) -> Result<Adapter> {
        if !(description.seconds > 0.0 && (1..=1024).contains(&description.pack)) {
            return Err(Error::Environment(format!("{}: its `seconds` or `pack` is out of range", path.display())));
        }
        let mut library =
            Some(self.scripts.join(format!("library_{}.py", description.format))).filter(|path| path.is_file());
        match library.as_ref().map(|library| Worker::new(self, library, host).describe()) {
            Some(Err(Error::Environment(why))) => {
                host.event(Event::Note(&format!("no source library checks the {} tests: {why}", description.format)));
                library = None;
            }
            Some(Err(error)) => return Err(error),
            _ => {}
        }
        Ok(Adapter { path: path.into(), description, library })
    }
}
