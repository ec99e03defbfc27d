//! The generated op tables. They are searched as text, so that nothing is parsed at start-up.

use crate::versions::Versions;

pub(crate) const LAYOUTS: Table = Table(include_str!("../tables/layouts.tsv"));
pub(crate) const SYNTAX: Table = Table(include_str!("../tables/syntax.tsv"));

/// Lines of `op`, `versions` and more columns, with tabs between, sorted by op.
#[derive(Clone, Copy)]
pub(crate) struct Table(&'static str);

impl Table {
    /// The versions and remaining columns of each row for `op`, newest first.
    pub fn rows(self, op: &[u8]) -> impl Iterator<Item = (Versions, &'static str)> + use<'_> {
        let text = self.0.as_bytes();
        let (mut low, mut high) = (0, text.len());
        while low < high {
            let start = memchr::memrchr(b'\n', &text[..low.midpoint(high)]).map_or(0, |newline| newline + 1);
            let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length + 1);
            if text[start..end].split(|&byte| byte == b'\t').next() < Some(op) { low = end } else { high = start }
        }
        self.0[low..].lines().map_while(move |line| {
            let (name, rest) = line.split_once('\t')?;
            let (versions, columns) = rest.split_once('\t').filter(|_| name.as_bytes() == op)?;
            Some((Versions::parse(versions)?, columns))
        })
    }

    /// Every op that has a row.
    #[cfg(test)]
    pub fn ops(self) -> impl Iterator<Item = &'static str> {
        self.0.lines().filter_map(|line| Some(line.split_once('\t')?.0))
    }
}

/// One slot of a property layout.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub name: &'static str,
    pub is_optional: bool,
    pub kind: &'static str,
}

/// The releases that are known to have the layout in a row of [`LAYOUTS`].
pub(crate) fn releases(layout: &str) -> Versions {
    layout.split('\t').next().and_then(Versions::parse).unwrap_or_default()
}

/// The slots of a row of [`LAYOUTS`], in wire order.
pub(crate) fn slots(layout: &'static str) -> impl Iterator<Item = Slot> + Clone {
    layout.split([' ', '\t']).filter_map(|slot| {
        let (name, kind) = slot.split_once(':')?;
        Some(Slot { name: name.trim_end_matches('?'), is_optional: name.ends_with('?'), kind })
    })
}

/// The slots that `op` has in any version, those of the newest first.
pub(crate) fn all_slots(op: &[u8]) -> impl Iterator<Item = Slot> + use<'_> {
    LAYOUTS.rows(op).flat_map(|(_, layout)| slots(layout))
}

#[cfg(test)]
mod tests {
    use super::{LAYOUTS, SYNTAX};

    #[test]
    fn the_search_finds_every_row_and_nothing_else() {
        for table in [LAYOUTS, SYNTAX] {
            for op in table.ops() {
                assert_eq!(table.rows(op.as_bytes()).count(), table.ops().filter(|&other| other == op).count(), "{op}");
            }
            for absent in ["", "a", "func", "func.fun", "zzz"] {
                assert_eq!(table.rows(absent.as_bytes()).count(), 0);
            }
        }
    }
}
