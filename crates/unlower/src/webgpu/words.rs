//! The few words in which summaries and diagrams say sizes and uses.

use std::fmt::Display;

use crate::report::first;

/// `?` for what is not known.
pub(crate) fn known(value: Option<impl Display>) -> String {
    value.map_or_else(|| "?".into(), |value| value.to_string())
}

/// `8×8`, without the ones at its end.
pub(crate) fn grid<T: Display + PartialEq + From<u8> + Copy>(axes: [Option<T>; 3]) -> String {
    let shown = axes.iter().rposition(|axis| *axis != Some(1.into())).unwrap_or(0);
    axes[..=shown].iter().map(|axis| known(*axis)).collect::<Vec<_>>().join("×")
}

/// `reads a, b; writes c`
pub(super) fn uses(reads: Vec<String>, writes: Vec<String>) -> Vec<String> {
    let list = |(verb, names): (&str, Vec<String>)| {
        (!names.is_empty()).then(|| format!("{verb} {}", first(names.into_iter(), 6).join(", ")))
    };
    [("reads", reads), ("writes", writes)].into_iter().filter_map(list).collect()
}
