//! Files, and what is known of them before anything is evaluated.

pub mod file;
pub mod folder;
pub mod html;
mod nesting;
pub mod resolve;
pub mod script;
pub mod shaders;
pub mod sites;
pub mod url;

use std::rc::Rc;

use foldhash::HashMap;
use oxc::allocator::Allocator;
use oxc::span::Span;

use file::File;
use folder::{Folder, Missing};
use script::Script;

/// A range of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: u32,
    pub span: Span,
}

/// The app's files. Each is read and parsed once, however often the analysis starts again.
pub struct Sources<'a> {
    allocator: &'a Allocator,
    pub folder: Folder,
    pub files: Vec<File<'a>>,
    by_name: HashMap<String, u32>,
    pub scripts: indexmap::IndexMap<Location, Result<Rc<Script<'a>>, String>>,
}

impl<'a> Sources<'a> {
    pub fn new(allocator: &'a Allocator, folder: Folder) -> Self {
        Self { allocator, folder, files: Vec::new(), by_name: HashMap::default(), scripts: Default::default() }
    }

    /// Adds a text that is not in the folder. Returns all of it.
    pub fn add(&mut self, name: &str, text: &str) -> Location {
        if let Some(&file) = self.by_name.get(name).filter(|&&file| self.file(file).text == text) {
            return self.whole(file);
        }
        let file = self.files.len() as u32;
        self.files.push(File::new(name, self.allocator.alloc_str(text)));
        self.by_name.insert(name.to_owned(), file);
        self.whole(file)
    }

    /// Reads a file of the folder.
    pub fn open(&mut self, name: &str) -> Result<Location, Missing> {
        match self.by_name.get(name) {
            Some(&file) => Ok(self.whole(file)),
            None => {
                let text = folder::decode(&self.folder.read(name)?);
                Ok(self.add(name, &text))
            }
        }
    }

    /// Parses a range of a file. The error has the position.
    pub fn parse(&mut self, at: Location) -> Result<Rc<Script<'a>>, String> {
        let (allocator, file) = (self.allocator, &self.files[at.file as usize]);
        self.scripts.entry(at).or_insert_with(|| Script::parse(allocator, file, at).map(Rc::new)).clone()
    }

    pub fn file(&self, file: u32) -> &File<'a> {
        &self.files[file as usize]
    }

    /// A range from numbers that the app could have changed.
    pub fn location(&self, file: u64, range: std::ops::Range<u64>) -> Option<Location> {
        let [file, start, end] = [file, range.start, range.end].map(|number| u32::try_from(number).ok());
        self.files.get(file? as usize)?.text.get(start? as usize..end? as usize)?;
        Some(Location { file: file?, span: Span::new(start?, end?) })
    }

    pub fn text(&self, at: Location) -> &'a str {
        self.file(at.file).text.get(at.span.start as usize..at.span.end as usize).unwrap_or_default()
    }

    /// The source at a place, on one line and cut short.
    pub fn excerpt(&self, at: Location) -> String {
        file::one_line(self.text(at))
    }

    /// `file:line:column`.
    pub fn describe(&self, at: Location) -> String {
        self.file(at.file).describe(at.span.start)
    }

    fn whole(&self, file: u32) -> Location {
        Location { file, span: Span::new(0, self.file(file).text.len() as u32) }
    }
}
