//! A program that the user names, to be run again or reduced.

use std::fs;
use std::path::Path;

use unlower_fuzz_core::{Expected, Fixed, Model, Program};

use crate::error::At;
use crate::finding::{Entry, Record, within};
use crate::target::{Adapter, Target};
use crate::{Error, Event, Host, Result};

/// A finding, or a model of the user's.
pub struct Subject {
    pub(crate) program: Box<dyn Program>,
    pub(crate) format: String,
    pub(crate) record: Option<Record>,
    /// Whether it is a finding just as it is stored, which has no smaller forms.
    is_fixed: bool,
}

impl Subject {
    /// `format` is that of the adapters which take it.
    pub fn model(program: Box<dyn Program>, format: &str) -> Self {
        Self { program, format: format.into(), record: None, is_fixed: false }
    }

    /// The finding in a folder, just as it is stored. `revive` may instead make a program that can be reduced, from
    /// the format and the program's keepsake.
    pub fn finding(folder: &Path, revive: impl FnOnce(&str, &[u8]) -> Option<Box<dyn Program>>) -> Result<Self> {
        let record = Record::read(folder)?;
        let read = |name: &str| within(folder, name).and_then(|path| fs::read(&path).at(&path));
        let keepsake = record.keepsake.as_deref().map(read).transpose()?;
        if let Some(program) = keepsake.and_then(|keepsake| revive(&record.format, &keepsake)) {
            return Ok(Self { program, format: record.format.clone(), record: Some(record), is_fixed: false });
        }
        let input = |entry: &Entry| Ok((entry.name.clone().unwrap_or_default(), entry.array(folder)?));
        let output =
            |entry: &Entry| Ok(Expected::with_tolerances(entry.array(folder)?, entry.tolerances(folder)?.numbers()));
        let inputs = record.inputs.iter().map(input).collect::<Result<_>>()?;
        let expected = record.expected.as_ref().map(|all| all.iter().map(output).collect::<Result<_>>()).transpose()?;
        let program = Fixed {
            model: Model { bytes: read(&record.model)?, inputs, settings: record.settings.clone() },
            reference: expected.ok_or_else(|| "none is stored".into()),
            ops: record.cause.ops.clone(),
            features: record.cause.features.clone(),
            listing: record.listing.clone(),
        };
        Ok(Self { program: Box::new(program), format: record.format.clone(), record: Some(record), is_fixed: true })
    }

    pub(crate) fn note_if_fixed(&self, host: &dyn Host) {
        if self.is_fixed {
            host.event(Event::Note("this finding keeps no program that can be made smaller, so it is only run again"));
        }
    }

    /// The target that is named, or else the finding's, and its adapter for this format.
    pub(crate) fn target(
        &self,
        name: Option<&str>,
        python: Option<&Path>,
        host: &dyn Host,
    ) -> Result<(Target, Adapter)> {
        let stored = self.record.as_ref().map(|record| record.target.name.as_str());
        // A finding does not get to choose which file runs.
        let name = name.or(stored.filter(|name| name.chars().all(|character| character.is_ascii_alphanumeric())));
        let name = name.ok_or_else(|| Error::Arguments("name the compiler, or its adapter, with `--target`".into()))?;
        let target = Target::new(name, python, None, host)?;
        let adapters = target.adapters(|format| format == self.format, host)?;
        let adapter = adapters.into_iter().find(|adapter| adapter.description.format == self.format);
        let adapter = adapter.ok_or_else(|| Error::Arguments(format!("{name} takes no {} models", self.format)))?;
        Ok((target, adapter))
    }
}
