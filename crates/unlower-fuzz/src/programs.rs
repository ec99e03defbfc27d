//! The machine's own programs: where they are, and waiting for them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

/// The pinned packages need it, and old releases have wheels for it.
pub(crate) const PYTHON_VERSION: [u32; 2] = [3, 12];

/// The program `name` in one of `folders`, which are written as in `PATH`.
pub(crate) fn find_in(folders: &OsStr, name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let path = env::split_paths(folders).map(|folder| folder.join(&file)).find(|path| path.is_file())?;
    std::path::absolute(path).ok()
}

pub(crate) fn find(name: &str) -> Option<PathBuf> {
    find_in(&env::var_os("PATH")?, name)
}

/// A program of the virtual environment in `folder`.
pub(crate) fn of_environment(folder: &Path, name: &str) -> PathBuf {
    if cfg!(windows) { folder.join("Scripts").join(format!("{name}.exe")) } else { folder.join("bin").join(name) }
}

/// What a quick command prints, if it succeeds.
pub(crate) fn answer(program: &Path, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// Once `is_wanted` says no, the child has the time of `grace` to end, and is then killed.
pub(crate) fn wait(child: &mut Child, grace: Duration, mut is_wanted: impl FnMut() -> bool) -> io::Result<ExitStatus> {
    let (start, mut last_wanted) = (Instant::now(), Instant::now());
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        } else if is_wanted() {
            last_wanted = Instant::now();
        } else if last_wanted.elapsed() >= grace {
            child.kill()?;
        }
        // A reduction waits for thousands of quick commands.
        thread::sleep((start.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(20)));
    }
}

pub(crate) struct Python {
    pub path: PathBuf,
    version: [u32; 2],
}

impl Python {
    fn at(path: &Path) -> Option<Self> {
        let answer = answer(path, &["-ISc", "import sys; print(*sys.version_info[:2], sys.executable)"])?;
        let mut words = answer.splitn(3, ' ');
        let version = [words.next()?.parse().ok()?, words.next()?.parse().ok()?];
        Some(Self { version, path: words.next()?.into() })
    }

    pub fn is_suitable(&self) -> bool {
        self.version >= PYTHON_VERSION
    }

    /// Of those on the path and in pyenv: 3.12, or else the next newer, or else the newest.
    pub fn best() -> Option<Self> {
        let pyenv = env::var_os("PYENV_ROOT").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".pyenv")));
        let versions = pyenv.and_then(|root| fs::read_dir(root.join("versions")).ok()).into_iter().flatten().flatten();
        let mut versions: Vec<PathBuf> = versions.map(|entry| entry.path().join("bin")).collect();
        versions.sort();
        let mut others = Vec::new();
        for name in ["python3.12", "python3.13", "python3.14", "python3", "python"] {
            let in_pyenv = versions.iter().filter_map(|folder| find_in(folder.as_os_str(), name));
            for python in find(name).into_iter().chain(in_pyenv).filter_map(|path| Self::at(&path)) {
                if python.is_suitable() {
                    return Some(python);
                }
                others.push(python);
            }
        }
        others.into_iter().max_by_key(|python| python.version)
    }
}
