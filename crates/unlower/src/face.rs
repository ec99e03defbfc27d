//! Opening inputs, for the command line and the MCP server alike.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use unlower_read::Input;

use crate::progress::Progress;
use crate::webgpu::{Expected, Opened};
use crate::{Analysis, Error, Options};

/// The command line, or one call of an MCP tool.
pub(crate) trait Face {
    fn progress(&self) -> Progress;

    /// The content of `path` if it stands for a stream, and an error if it may not be read.
    fn stream(&self, path: &Path) -> Result<Option<Bytes>, Error>;

    fn open_path(&self, path: &Path, expected: Expected) -> Result<Opened, Error> {
        Opened::path(path, expected)
    }

    /// An error of `work` is about the input too.
    fn with_opened<T>(
        &self,
        path: &Path,
        expected: Expected,
        work: impl FnOnce(Opened) -> Result<T, Error>,
    ) -> Result<T, Error> {
        reading(self, path, |stream| {
            let mut opened = match stream {
                Some(bytes) => Opened::bytes(bytes, expected)?,
                None => self.open_path(path, expected)?,
            };
            if let Opened::WebGpu(analysis) = &mut opened {
                analysis.progress = self.progress();
            }
            work(opened)
        })
    }

    /// Like [`Self::with_opened`], for what takes no WebGPU.
    fn with_input<T>(&self, path: &Path, work: impl FnOnce(Input) -> Result<T, Error>) -> Result<T, Error> {
        reading(self, path, |stream| work(stream.map_or_else(|| Input::open(path), Input::new)?))
    }

    /// For an app, it is the recovered network.
    fn read(&self, path: &Path, options: &Options) -> Result<Arc<Analysis>, Error> {
        self.with_opened(path, Expected::Anything, |opened| opened.into_ir(options))
    }

    fn read_both(&self, paths: [&Path; 2], options: [&Options; 2]) -> Result<[Arc<Analysis>; 2], Error> {
        if paths.into_iter().all(is_standard_stream) {
            return Err(Error::usage("standard input can be read only once"));
        }
        let both = [self.read(paths[0], options[0])?, self.read(paths[1], options[1])?];
        self.progress().begin("comparing them");
        Ok(both)
    }
}

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn reading<T>(
    face: &(impl Face + ?Sized),
    path: &Path,
    work: impl FnOnce(Option<Bytes>) -> Result<T, Error>,
) -> Result<T, Error> {
    let name = if is_standard_stream(path) { "standard input".into() } else { path.to_string_lossy() };
    // Until a stream has ended, the terminal belongs to whoever writes it.
    let stream = face.stream(path).inspect(|_| face.progress().begin(format_args!("reading {name}")));
    stream.and_then(work).map_err(|error| error.about(&name))
}
