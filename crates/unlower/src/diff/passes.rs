//! What each pass in a log or a folder of dumps did.
//!
//! A dump may have a whole module or one function, so each function is compared with the last dump that had it.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use unlower_analysis::diff::Digest;
use unlower_eval::functions;
use unlower_ir::{Module, OpId};
use unlower_read::{Input, Moment, printable};

use super::screen::counted_names;
use crate::Error;
use crate::report::{counted, json_size};

/// How many ops there are of each name and form.
type Census = BTreeMap<(String, u64), usize>;
/// Whether it is a function, and its name. What is outside the functions is a unit too.
type Unit = (bool, Vec<u8>);

#[derive(Serialize, JsonSchema)]
pub(crate) struct Passes {
    /// `unlower.passes/1`
    schema: &'static str,
    /// How many modules the input has.
    module_total: usize,
    /// Where the next page starts; null after the last.
    next_offset: Option<usize>,
    /// The dumps that differ from what came before them, or cannot be read.
    passes: Vec<PassEntry>,
}

#[derive(Default, Serialize, JsonSchema)]
struct PassEntry {
    /// The number of the dump.
    module: usize,
    /// The module or the function in it.
    name: Option<String>,
    /// The pass that ran before it.
    pass: Option<String>,
    /// The number of the dump that it is compared with; null if nothing in it was seen before.
    previous: Option<usize>,
    /// How many more ops of each name it has.
    added: BTreeMap<String, usize>,
    removed: BTreeMap<String, usize>,
    /// How many ops of each name have other attributes, types or producers.
    changed: BTreeMap<String, usize>,
    /// Why it cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// What the dumps so far have shown.
#[derive(Default)]
struct History {
    units: BTreeMap<Unit, (usize, Census)>,
    /// The functions that each module had.
    members: BTreeMap<Unit, Vec<Unit>>,
}

fn units(module: &Module) -> (Option<Unit>, Vec<(Unit, Census)>) {
    let (digest, functions) = (Digest::of(module), functions(module));
    let only_child =
        (module.ops().len() > 1 && module.end_of(OpId::new(1)) == module.ops().len()).then_some(OpId::new(1));
    let top = only_child.filter(|_| module.own_name(OpId::ROOT).is_none()).unwrap_or(OpId::ROOT);
    let name = |op: OpId| module.own_name(op).unwrap_or_default().to_vec();
    // XLA dumps whole modules, and renames their computations.
    let functions = if module.habits.is_spelled_as_hlo { Vec::new() } else { functions };
    let mut is_outside = vec![true; module.ops().len()];
    let mut units: Vec<(Unit, Census)> = Vec::new();
    for &function in &functions {
        is_outside[function.index()..module.end_of(function)].fill(false);
        units.push(((true, name(function)), digest.census((function.index()..module.end_of(function)).map(OpId::new))));
    }
    let holder = (!functions.contains(&top)).then(|| (false, name(top)));
    units.extend(
        holder
            .clone()
            .map(|holder| (holder, digest.census(module.ops().skip(top.index()).filter(|op| is_outside[op.index()])))),
    );
    (holder, units)
}

impl History {
    /// Takes in dump number `index`.
    fn compare(&mut self, module: &Module, index: usize) -> PassEntry {
        let ((holder, units), mut entry) = (units(module), PassEntry::default());
        let names: Vec<Unit> = units.iter().map(|(unit, _)| unit.clone()).collect();
        let former = holder.and_then(|holder| self.members.insert(holder, names.clone())).unwrap_or_default();
        let mut balance: BTreeMap<(String, u64), i64> = BTreeMap::new();
        for (seen, census) in names.iter().chain(&former).filter_map(|unit| self.units.remove(unit)) {
            entry.previous = entry.previous.max(Some(seen));
            census.into_iter().for_each(|(form, count)| *balance.entry(form).or_default() -= count as i64);
        }
        for (unit, census) in units {
            for (form, &count) in &census {
                *balance.entry(form.clone()).or_default() += count as i64;
                *self.units.entry(unit.clone()).or_insert((index, Census::new())).1.entry(form.clone()).or_default() +=
                    count;
            }
        }
        let mut by_name: BTreeMap<String, [usize; 2]> = BTreeMap::new();
        balance.into_iter().for_each(|((name, _), count)| {
            by_name.entry(name).or_default()[usize::from(count > 0)] += count.unsigned_abs() as usize
        });
        for (name, [gone, new]) in by_name {
            let counts = [
                (&mut entry.changed, gone.min(new)),
                (&mut entry.removed, gone.saturating_sub(new)),
                (&mut entry.added, new.saturating_sub(gone)),
            ];
            counts
                .into_iter()
                .filter(|(_, count)| *count > 0)
                .for_each(|(counts, count)| _ = counts.insert(name.clone(), count));
        }
        entry
    }
}

impl Passes {
    /// From dump number `offset` on, and about `bytes` of JSON.
    pub fn of(input: &Input, llvm: Option<u32>, offset: usize, bytes: usize) -> Result<Self, Error> {
        let parts = input.parts();
        if parts.len() < 2 {
            return Err(Error::invalid_arguments("it has one module; give a second input to compare it with"));
        }
        let mut passes =
            Self { schema: "unlower.passes/1", module_total: parts.len(), next_offset: None, passes: Vec::new() };
        let (mut history, mut size) = (History::default(), 0);
        for (index, part) in parts.iter().enumerate() {
            let mut entry = match input.read_part(index, llvm) {
                Ok(reading) => history.compare(&reading.module, index),
                Err(error) => {
                    PassEntry { error: error.to_string().lines().next().map(String::from), ..PassEntry::default() }
                }
            };
            if index < offset
                || entry.error.is_none() && entry.added.len() + entry.removed.len() + entry.changed.len() == 0
            {
                continue;
            }
            // A dump from before a pass shows the work of the one before it.
            let pass = match &part.pass {
                Some(pass) if pass.moment == Moment::Before => entry
                    .previous
                    .and_then(|previous| parts[previous].pass.as_ref())
                    .filter(|pass| pass.moment == Moment::Before),
                pass => pass.as_ref(),
            };
            (entry.module, entry.name, entry.pass) = (index, part.name.clone(), pass.map(|pass| pass.name.clone()));
            size += json_size(&entry);
            if size > bytes && !passes.passes.is_empty() {
                passes.next_offset = Some(index);
                break;
            }
            passes.passes.push(entry);
        }
        Ok(passes)
    }
}

impl fmt::Display for Passes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = (self.module_total - 1).to_string().len();
        for entry in &self.passes {
            let title: Vec<String> =
                entry.pass.iter().cloned().chain(entry.name.iter().map(|name| format!("on {name}"))).collect();
            let since = entry.previous.map_or_else(
                || format!("first seen, {}", counted(entry.added.values().sum(), "op")),
                |previous| format!("since {previous}"),
            );
            writeln!(
                out,
                "{:>digits$}  {} ({})",
                entry.module,
                printable(&title.join(" ")),
                entry.error.as_ref().unwrap_or(&since)
            )?;
            for (sign, counts) in [('-', &entry.removed), ('+', &entry.added), ('~', &entry.changed)]
                .into_iter()
                .filter(|(_, counts)| entry.previous.is_some() && !counts.is_empty())
            {
                writeln!(
                    out,
                    "{:digits$}    {sign} {}",
                    "",
                    printable(&counted_names(counts.iter().map(|(name, &count)| (name, count))).join(", "))
                )?;
            }
        }
        writeln!(
            out,
            "{} of {} changed nothing.",
            self.module_total - self.passes.len(),
            counted(self.module_total, "dump")
        )
    }
}
