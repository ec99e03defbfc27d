//! A shader as one screen of text.

use std::fmt::{Display, Formatter, Result};

use super::places::ProblemEntry;
use super::shader::{EntryPointEntry, ShaderReport, StageEntry, StructEntry, VariableEntry};
use crate::report::{byte_size, counted, field, first, lines, with_commas};
use crate::webgpu::words::{grid, known, uses};

const MOST_LINES: usize = 16;
const MOST_PROBLEMS: usize = 8;

fn entry_point(entry: &EntryPointEntry<'_>) -> String {
    let mut facts = Vec::new();
    if entry.stage == "compute" {
        facts.push(format!("workgroups of {}", known(entry.workgroup_size.map(|size| grid(size.map(Some))))));
    }
    facts.extend(
        entry
            .workgroup_memory
            .filter(|&bytes| bytes > 0)
            .map(|bytes| format!("{} of workgroup memory", byte_size(bytes))),
    );
    for (verb, variables) in [("takes", &entry.inputs), ("gives", &entry.outputs)] {
        let spell = |variable: &StageEntry<'_>| Some(format!("@location({}) {}", variable.location?, variable.ty));
        let located: Vec<_> = variables.iter().filter_map(spell).collect();
        facts.extend((!located.is_empty()).then(|| format!("{verb} {}", first(located.into_iter(), 6).join(", "))));
    }
    let names = |writes: bool| {
        let used = entry.resources.iter().filter(|used| if writes { used.writes } else { used.reads });
        used.map(|used| used.name.to_owned()).collect()
    };
    facts.extend(uses(names(false), names(true)));
    format!("@{} {}: {}", entry.stage, entry.name, facts.join("; ")).trim_end_matches(": ").into()
}

fn variable(variable: &VariableEntry<'_>) -> String {
    let space = match variable.address_space {
        Some("handle") => String::new(),
        Some("uniform") => ", uniform".into(),
        space => format!(", {} {}", known(variable.access), known(space)),
    };
    let size = match (variable.stride, variable.size) {
        (Some(stride), _) => format!(", stride {stride}"),
        (None, size) => size.map(|size| format!(", {}", byte_size(size.into()))).unwrap_or_default(),
    };
    format!("{}.{} {}: {}{space}{size}", known(variable.group), known(variable.binding), variable.name, variable.ty)
}

fn structure(out: &mut Formatter<'_>, label: &str, declared: &StructEntry<'_>) -> Result {
    let members = declared.members.iter().map(|member| {
        let padding =
            member.padding.filter(|&bytes| bytes > 0).map(|bytes| format!(" + {bytes} padding")).unwrap_or_default();
        format!("{}: {} at {}{padding}", member.name, member.ty, known(member.offset))
    });
    let head = format!("{} ({} bytes, aligned to {}):", declared.name, known(declared.size), known(declared.align));
    field(out, label, [head].into_iter().chain(with_commas(first(members, MOST_LINES))))
}

/// The first of `total` problems, or that there are none.
pub(super) fn problems(out: &mut Formatter<'_>, problems: &[ProblemEntry<'_>], total: usize) -> Result {
    let shown = &problems[..problems.len().min(MOST_PROBLEMS)];
    for (index, problem) in shown.iter().enumerate() {
        problem.show(out, if index == 0 { "Problems" } else { "" })?;
    }
    match (total, total - shown.len()) {
        (0, _) => field(out, "Problems", ["none found"]),
        (_, 0) => Ok(()),
        (_, more) => field(out, "", [format!("and {more} more, which `--json` lists")]),
    }
}

impl Display for ShaderReport<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let facts = &self.facts;
        let enables = facts.enables.iter().map(|name| format!("enables {name}"));
        let counts = [counted(facts.entry_points.len(), "entry point"), counted(facts.bindings.len(), "binding")];
        field(out, "WGSL", with_commas(counts.into_iter().chain(enables).collect()))?;
        lines(out, "Entry points", first(facts.entry_points.iter().map(entry_point), MOST_LINES))?;
        lines(out, "Computes", first(self.computes.iter().cloned(), MOST_LINES))?;
        lines(out, "Bindings", first(facts.bindings.iter().map(variable), 2 * MOST_LINES))?;
        for (index, declared) in facts.structs.iter().take(MOST_LINES).enumerate() {
            structure(out, if index == 0 { "Structs" } else { "" }, declared)?;
        }
        lines(
            out,
            "",
            facts.structs.len().checked_sub(MOST_LINES).filter(|&more| more > 0).map(|more| format!("and {more} more")),
        )?;
        let overrides = facts.overrides.iter().map(|constant| match &constant.value {
            Some(value) => format!("{}: {} = {value}", constant.name, constant.ty),
            None => format!("{}: {}", constant.name, constant.ty),
        });
        lines(out, "Overrides", first(overrides, MOST_LINES))?;
        problems(out, &self.problems, self.problems.len())?;
        lines(out, "Limitations", self.limitations.iter().cloned())
    }
}
