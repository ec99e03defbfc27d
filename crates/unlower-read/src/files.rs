//! The files behind a module.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use memmap2::Mmap;

use crate::{Error, load_stream};

/// Mapping a smaller file saves nothing.
const SMALLEST_MAPPED: u64 = 1 << 20;

/// The file that holds a module, then those that hold its weights.
#[derive(Clone, Debug, Default)]
pub struct Files(Vec<Opened>);

#[derive(Clone, Debug)]
struct Opened {
    path: PathBuf,
    map: Option<Arc<Mmap>>,
}

struct SharedMap(Arc<Mmap>);

impl AsRef<[u8]> for SharedMap {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Files {
    /// Where they are.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|opened| opened.path.as_path())
    }

    /// Gives the system back the pages that have been read, so that a pass over all the weights takes little memory.
    #[cfg_attr(unix, expect(unsafe_code, reason = "it is part of mapping a file"))]
    pub fn release_pages(&self) {
        #[cfg(unix)]
        for map in self.0.iter().filter_map(|opened| opened.map.as_ref()) {
            // SAFETY: the map is shared and read-only, so a page that is needed again comes back from the file.
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    /// The contents of one more file. A large one is mapped, so that the parts which nobody reads cost nothing.
    pub(crate) fn load(&mut self, path: &Path) -> Result<Bytes, Error> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        // Some file systems cannot map.
        let map = (metadata.is_file() && metadata.len() >= SMALLEST_MAPPED).then(|| map(&file).ok()).flatten();
        self.0.push(Opened { path: path.into(), map: map.clone() });
        map.map_or_else(|| load_stream(file), |map| Ok(Bytes::from_owner(SharedMap(map))))
    }

    /// The regular file that `name` means in the first file, unless the name leads out of that file's folder.
    ///
    /// A link may lead only into the folder that the file itself really is in: caches of models keep both as links.
    pub(crate) fn load_neighbour(&mut self, name: &str) -> Option<Bytes> {
        let stays_below =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        let path = std::path::absolute(self.paths().next()?).ok().filter(|_| stays_below)?;
        let neighbour = path.parent()?.join(name).canonicalize().ok().filter(|neighbour| neighbour.is_file())?;
        let folders = [path.parent()?.canonicalize().ok()?, path.canonicalize().ok()?.parent()?.to_owned()];
        folders.iter().any(|folder| neighbour.starts_with(folder)).then(|| self.load(&neighbour).ok())?
    }
}

#[expect(unsafe_code, reason = "there is no safe way to map a file")]
fn map(file: &File) -> io::Result<Arc<Mmap>> {
    // SAFETY: the map is read-only, and every read of it is bounds-checked. If another process changes the
    // file meanwhile we may read nonsense, or be stopped by the system, as with any tool that maps its input.
    unsafe { Mmap::map(file) }.map(Arc::new)
}
