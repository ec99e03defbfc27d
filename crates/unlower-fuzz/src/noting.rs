//! A host that keeps the notes, for the summary.

use std::path::Path;
use std::sync::Mutex;

use unlower_fuzz_core::{Setup, Source};

use crate::{Event, Host};

pub(crate) struct Noting<'a> {
    host: &'a dyn Host,
    notes: Mutex<Vec<String>>,
}

impl<'a> Noting<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self { host, notes: Mutex::default() }
    }

    pub fn notes(&self) -> Vec<String> {
        self.notes.lock().map(|notes| notes.clone()).unwrap_or_default()
    }
}

impl Host for Noting<'_> {
    fn source(&self, setup: &Setup<'_>) -> Result<Option<Box<dyn Source>>, String> {
        self.host.source(setup)
    }

    fn diff(&self, before: &Path, after: &Path) -> Option<String> {
        self.host.diff(before, after)
    }

    fn event(&self, event: Event<'_>) {
        if let (Event::Note(note), Ok(mut notes)) = (&event, self.notes.lock()) {
            notes.push((*note).into());
        }
        self.host.event(event);
    }

    fn is_interrupted(&self) -> bool {
        self.host.is_interrupted()
    }
}
