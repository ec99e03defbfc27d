//! A diff as text.

use std::collections::BTreeMap;
use std::fmt::{self, Formatter, Result};

use super::run::{Element, RunEntry};
use super::{ChangeEntry, Diff};
use crate::report::{counted, field, first, lines, with_commas};

const MOST_CHANGES: usize = 20;
pub(super) const MOST_ITEMS: usize = 8;
const MOST_DETAILS: usize = 3;

/// Such as `2 tosa.add, tosa.mul`.
pub(super) fn counted_names<'a>(counts: impl Iterator<Item = (&'a String, usize)>, most: usize) -> Vec<String> {
    let mut counts: Vec<_> = counts.collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    first(
        counts.into_iter().map(|(name, count)| if count == 1 { name.clone() } else { format!("{count} × {name}") }),
        most,
    )
}

fn tally<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    with_commas(counted_names(counts.into_iter(), MOST_ITEMS))
}

fn change_line(entry: &ChangeEntry) -> String {
    let nodes: Vec<String> =
        [entry.nodes.a, entry.nodes.b].into_iter().flatten().map(|node| node.to_string()).collect();
    let source = entry.source.as_ref().map(|source| format!(", {source}")).unwrap_or_default();
    let side = |text: &Option<String>| text.clone().unwrap_or_else(|| "none".to_owned());
    let details: String = entry
        .details
        .iter()
        .take(MOST_DETAILS)
        .map(|(name, texts)| format!("; {name}: {} → {}", side(&texts.a), side(&texts.b)))
        .collect();
    format!("{} {} (node {}{source}){details}", entry.change, entry.op, nodes.join(" → "))
}

fn element_words(element: Option<&Element>) -> String {
    let number = |number: f64| {
        if number.fract() == 0.0 && number.abs() < 1e15 { number.to_string() } else { format!("{number:.8e}") }
    };
    element
        .map(|element| {
            format!(
                ": element {} is {} in A and {} in B",
                element.index,
                number(element.difference.numbers[0]),
                number(element.difference.numbers[1])
            )
        })
        .unwrap_or_default()
}

fn write_run(out: &mut Formatter<'_>, run: &RunEntry) -> Result {
    let furthest = run
        .outputs
        .iter()
        .filter_map(|output| output.element.as_ref())
        .map(|element| element.difference.distance)
        .fold(0.0, f64::max);
    let verdict = match &run.reason {
        Some(reason) => format!("not known: {reason}"),
        None if run.verdict == "equal" && furthest == 0.0 => {
            format!("equal on the same inputs: {}, exactly", counted(run.outputs.len(), "output"))
        }
        None if run.verdict == "equal" => {
            format!("equal on the same inputs: {}, at most {furthest:.1e} apart", counted(run.outputs.len(), "output"))
        }
        None => "different".to_owned(),
    };
    let outputs = run.outputs.iter().filter(|output| !output.equal).take(MOST_ITEMS);
    let outputs = outputs
        .map(|output| format!("output {}, {}{}", output.index, output.ty, element_words(output.element.as_ref())));
    lines(out, "Run", [verdict].into_iter().chain(outputs))?;
    let Some(found) = &run.first_difference else { return Ok(()) };
    let operator = found.operator.as_ref().map(|operator| format!(", in {operator}")).unwrap_or_default();
    lines(
        out,
        "First value",
        [format!("{} and {}{operator}{}", found.ops.a, found.ops.b, element_words(found.element.as_ref()))],
    )
}

impl fmt::Display for Diff {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let counts = self
            .counts
            .iter()
            .filter(|(change, _)| **change != "weights")
            .map(|(change, &count)| format!("{} {change}", counted(count, "op")));
        field(
            out,
            "Structure",
            with_commas(if self.same_structure { vec!["the same".to_owned()] } else { counts.collect() }),
        )?;
        let same = match self.paired_constants {
            _ if self.same_structure => "the same".to_owned(),
            0 => "not compared, since no constants pair up".to_owned(),
            count => format!("the same in the {} that both have", counted(count, "constant")),
        };
        field(
            out,
            "Weights",
            [self
                .counts
                .get("weights")
                .map_or(same, |&count| format!("other numbers in {}", counted(count, "constant")))],
        )?;
        let operators = &self.operators;
        if !self.same_structure || operators.removed.len() + operators.added.len() > 0 {
            field(
                out,
                "Operators",
                [format!(
                    "{} in common, {} only in A, {} only in B",
                    operators.common,
                    operators.removed.len(),
                    operators.added.len()
                )],
            )?;
        }
        for (side, labels) in
            [("A:", &operators.removed), ("B:", &operators.added)].into_iter().filter(|(_, labels)| !labels.is_empty())
        {
            field(out, "", [side.to_owned()].into_iter().chain(tally(labels.iter())))?;
        }
        self.run.iter().try_for_each(|run| write_run(out, run))?;
        let is_short = self.changes.len() <= MOST_CHANGES;
        let listed: Vec<&ChangeEntry> = self
            .changes
            .iter()
            .filter(|entry| is_short || entry.nodes.a.is_some() && entry.nodes.b.is_some())
            .collect();
        lines(
            out,
            "Changes",
            first(listed.into_iter().map(change_line), if is_short { MOST_CHANGES } else { MOST_ITEMS }),
        )?;
        for (title, change) in [("Removed", "removed"), ("Added", "added")]
            .into_iter()
            .filter(|(_, change)| !is_short && self.counts.contains_key(change))
        {
            field(
                out,
                title,
                tally(self.changes.iter().filter(|entry| entry.change == change).map(|entry| &entry.op)),
            )?;
        }
        let ops = |ops: &BTreeMap<String, Vec<usize>>| {
            counted_names(ops.iter().map(|(name, nodes)| (name, nodes.len())), MOST_DETAILS).join(", ")
        };
        let paired: Vec<_> =
            self.lines.iter().filter(|line| !is_short && !line.ops.a.is_empty() && !line.ops.b.is_empty()).collect();
        lines(
            out,
            "Lines",
            first(
                paired
                    .into_iter()
                    .map(|line| format!("{}:{}: {} → {}", line.file, line.line, ops(&line.ops.a), ops(&line.ops.b))),
                MOST_ITEMS,
            ),
        )?;
        lines(out, "Limitations", first(self.limitations.iter().cloned(), MOST_ITEMS))
    }
}
