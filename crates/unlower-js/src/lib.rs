//! Finds an app's WebGPU calls in its source, without running it.

mod app;
mod libraries;
mod limits;
mod machine;
mod natives;
mod prelude;
mod recognise;
mod source;

use std::path::{Path, PathBuf};

use unlower_calls::CallList;

/// Why an app cannot be read at all. Anything less is one of [`CallList::limitations`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file or folder cannot be opened.
    #[error("cannot read {}: {source}", path.display())]
    Io {
        /// What was given.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// There is no page or script that can be read.
    #[error("{0}")]
    Source(String),
    /// The only script does not parse.
    #[error("{0}")]
    Syntax(String),
}

/// Reads a page, a script, a bundle or a folder. Nothing outside the folder, or the file's folder, is opened.
pub fn read(path: &Path) -> Result<CallList, Error> {
    on_large_stack(|| app::read_path(path))
}

/// Reads a page or script that has no folder.
pub fn read_text(text: &str) -> Result<CallList, Error> {
    on_large_stack(|| app::read_text(text))
}

/// Whether the text looks like HTML, JavaScript or TypeScript.
pub fn recognise(text: &str) -> bool {
    recognise::is_html(text) || recognise::is_script(text)
}

fn on_large_stack(read: impl FnOnce() -> Result<CallList, Error> + Send) -> Result<CallList, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, read);
        let thread = thread.map_err(|why| Error::Source(format!("cannot start the JavaScript reader: {why}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
