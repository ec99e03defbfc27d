//! The findings that `--known` hides.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::At;
use crate::finding::Record;
use crate::row::Outcome;
use crate::store::{Ruling, Store};
use crate::{DATABASE, Event, Host, RECORD, Result};

/// From a folder of campaigns down to a finding's.
const DEPTH: usize = 3;

/// The causes of `target`'s findings in a finding's folder, a campaign's, or one that holds several of either.
pub(crate) fn rulings(folder: &Path, target: &str, host: &dyn Host) -> Result<Vec<Ruling>> {
    let mut rulings = Vec::new();
    gather(folder, DEPTH, target, &mut rulings)?;
    if rulings.is_empty() {
        host.event(Event::Note(&format!("{} has no finding of this target", folder.display())));
    }
    Ok(rulings.into_iter().map(|ruling| Ruling { outcome: Outcome::Known, ..ruling }).collect())
}

fn gather(folder: &Path, depth: usize, target: &str, rulings: &mut Vec<Ruling>) -> Result<()> {
    // An adapter of the user's may be in another checkout.
    let is_target = |name: &str| Path::new(name).file_name() == Path::new(target).file_name();
    if folder.join(RECORD).exists() {
        let Record { cause, format, id, target, .. } = Record::read(folder)?;
        rulings.extend(is_target(&target.name).then_some(Ruling { cause, format, outcome: Outcome::Known, name: id }));
    } else if folder.join(DATABASE).exists() {
        // It also has the other faces of each bug.
        let store = Store::open(folder)?;
        if store.identity()?.is_some_and(|identity| is_target(&identity.target.name)) {
            rulings.extend(store.rulings()?.into_iter().filter(|ruling| ruling.outcome != Outcome::Unsupported));
        }
    } else if depth > 0 {
        let mut folders: Vec<PathBuf> = fs::read_dir(folder).at(folder)?.flatten().map(|entry| entry.path()).collect();
        folders.sort();
        for folder in folders.iter().filter(|path| path.is_dir()) {
            gather(folder, depth - 1, target, rulings)?;
        }
    }
    Ok(())
}
