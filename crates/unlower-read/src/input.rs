//! A file or a folder, and the reading of one of its modules.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use unlower_ir::{Module, OpId};

use crate::containers::{self, Container};
use crate::language::{Language, Surroundings};
use crate::part::short_name;
use crate::{Error, Files, Format, Loaded, Part, Place, Source};

/// A file or a folder, with its modules found and none of them read.
#[derive(Debug)]
pub struct Input {
    origin: Origin,
    container: Option<Container>,
    parts: Vec<Part>,
}

#[derive(Debug)]
enum Origin {
    Folder(PathBuf),
    /// There are no files if the bytes came from elsewhere.
    Loaded(Source, Files),
}

/// One module of an input, and the list of them all.
#[derive(Debug)]
pub struct Reading {
    /// The chosen module.
    pub module: Module,
    /// How it was stored.
    pub format: Format,
    /// The file that holds it.
    pub source: Source,
    /// What holds it, unless it is the whole input.
    pub container: Option<Container>,
    /// Every module of the input.
    pub parts: Vec<Part>,
    /// The files that were opened for it.
    pub files: Files,
}

impl Reading {
    /// For ONNX operators that were recovered from `origin`, and not read.
    pub fn recovered(module: Module, Loaded { source, files }: Loaded) -> Self {
        let (format, parts) =
            (Format::Onnx { producer: "unlower".into() }, vec![Part::new(Language::Onnx, Place::Whole)]);
        Self { module, format, source, container: None, parts, files }
    }
}

impl Input {
    /// Finds the modules in a file or a folder.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let saved_model = path.join("saved_model.pb");
        match path.is_dir() {
            true if saved_model.is_file() => Self::open(&saved_model).map_err(|error| error.inside("saved_model.pb")),
            true => {
                let parts = containers::in_folder(path)?;
                Ok(Self { origin: Origin::Folder(path.into()), container: Some(Container::Folder), parts })
            }
            false => Self::of(Loaded::open(path)?),
        }
    }

    /// Finds the modules in a file's content.
    pub fn new(stored: Bytes) -> Result<Self, Error> {
        Self::of(Loaded::new(stored)?)
    }

    /// Finds the modules in a file that has been loaded.
    pub fn of(Loaded { mut source, files }: Loaded) -> Result<Self, Error> {
        let (container, parts) = containers::in_file(&mut source)?;
        Ok(Self { origin: Origin::Loaded(source, files), container, parts })
    }

    /// Reads module number `index`. `llvm` is the major version that wrote a text, if the caller knows it.
    pub fn read(mut self, index: usize, llvm: Option<u32>) -> Result<Reading, Error> {
        let mut chosen = None;
        // A log may be very long. In other inputs each module is read, for its name and its kernels.
        if !self.container.is_some_and(Container::is_listing) {
            let (mut next, hosts) = (0, self.parts.len());
            while next < self.parts.len() {
                match self.read_part(next, llvm) {
                    Ok(reading) => {
                        self.parts[next].name = name_of(&reading.module).or(self.parts[next].name.take());
                        self.parts.extend(
                            (next < hosts).then(|| containers::kernels(&reading.module, next)).into_iter().flatten(),
                        );
                        chosen = chosen.or((next == index).then_some(reading));
                    }
                    Err(error) if next == index || hosts == 1 && next == 0 => {
                        return self.into_log().ok_or(error)?.read(index, llvm);
                    }
                    Err(_) => {}
                }
                next += 1;
            }
        }
        let mut reading = chosen.map_or_else(|| self.read_part(index, llvm), Ok)?;
        self.parts[index].name = name_of(&reading.module).or(self.parts[index].name.take());
        reading.module.limitations.extend(self.parts[index].limitation.clone());
        Ok(Reading { parts: self.parts, ..reading })
    }

    /// For a text that cannot be read whole: the same as a log, if it has other lines around its IR.
    fn into_log(self) -> Option<Self> {
        let Origin::Loaded(source, _) = &self.origin else { return None };
        let is_lone_text = self.container.is_none() && source.encoding.is_some();
        let parts = is_lone_text.then(|| containers::among_other_lines(&source.bytes))??;
        Some(Self { container: Some(Container::Log), parts, ..self })
    }

    /// All its modules. Those of a log or a folder are not read for this.
    pub fn into_parts(self) -> Result<Vec<Part>, Error> {
        if self.container.is_some_and(Container::is_listing) { Ok(self.parts) } else { Ok(self.read(0, None)?.parts) }
    }

    /// The bytes of module number `index`, if it is MLIR bytecode. They need not be readable.
    pub fn bytecode(mut self, index: usize) -> Result<Option<Bytes>, Error> {
        if index >= self.parts.len() {
            let Reading { source, files, parts, .. } = self.read(index, None)?;
            self = Self { origin: Origin::Loaded(source, files), container: None, parts };
        }
        let (part, (source, _)) = (&self.parts[index], self.source_of(&self.parts[index])?);
        let (bytes, range) = place_in(&source, &part.place);
        Ok((part.language == Language::MlirBytecode).then(|| bytes.slice(range)))
    }

    fn source_of(&self, part: &Part) -> Result<(Source, Files), Error> {
        let path = match (&self.origin, &part.place) {
            (Origin::Loaded(source, files), _) => return Ok((source.clone(), files.clone())),
            (Origin::Folder(folder), Place::File(name)) => folder.join(name),
            (Origin::Folder(folder), _) => folder.clone(),
        };
        let mut files = Files::default();
        let mut source = Source::new(files.load(&path)?)?;
        if part.language.is_text() {
            source.decode_text()?;
        }
        Ok((source, files))
    }

    /// The modules that are known without reading any: all but the kernels inside others.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Reads one of those, and leaves [`Reading::parts`] empty.
    pub fn read_part(&self, index: usize, llvm: Option<u32>) -> Result<Reading, Error> {
        let part = self.parts.get(index).ok_or(Error::NoSuchModule { index, count: self.parts.len() })?;
        let read = || {
            let (source, mut files) = self.source_of(part)?;
            let mut neighbour = |name: &str| files.load_neighbour(name);
            let (bytes, range) = place_in(&source, &part.place);
            let (format, module) =
                part.language.read(bytes, range, Surroundings { llvm, neighbour: &mut neighbour })?;
            Ok(Reading { module, format, source, container: self.container, parts: Vec::new(), files })
        };
        read().map_err(|error: Error| match &part.place {
            Place::File(name) => error.inside(&name.to_string_lossy()),
            Place::Kernel { host, .. } => error.inside(&format!("a kernel in module {host}")),
            _ => error,
        })
    }
}

fn place_in<'a>(source: &'a Source, place: &'a Place) -> (&'a Bytes, std::ops::Range<usize>) {
    match place {
        Place::Whole | Place::File(_) => (&source.bytes, 0..source.bytes.len()),
        Place::Bytes(range) | Place::Text { range, .. } => (&source.bytes, range.clone()),
        Place::Kernel { bytes, .. } => (bytes, 0..bytes.len()),
    }
}

fn name_of(module: &Module) -> Option<String> {
    module.own_name(OpId::ROOT).map(short_name)
}
