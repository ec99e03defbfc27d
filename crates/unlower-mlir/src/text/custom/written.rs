//! The syntaxes that we wrote ourselves. Each project's file is read only when one of its ops is met.

use std::sync::LazyLock;

use crate::dialects::Project;
use crate::versions::Versions;

pub(super) struct Written {
    dialects: &'static str,
    ops: &'static str,
    pub versions: Versions,
    pub signature: &'static str,
    pub format: &'static str,
}

static MLIR: LazyLock<Vec<Written>> = LazyLock::new(|| parse(include_str!("../../../tables/written.txt")));
static TORCH: LazyLock<Vec<Written>> = LazyLock::new(|| parse(include_str!("../../../tables/written_torch.txt")));
static TRITON: LazyLock<Vec<Written>> = LazyLock::new(|| parse(include_str!("../../../tables/written_triton.txt")));

fn content(file: &'static str) -> Vec<&'static str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect()
}

fn parse(file: &'static str) -> Vec<Written> {
    let entry = |lines: &[&'static str]| {
        let (names, versions) = lines[0].split_once(" @").unwrap_or((lines[0], "*"));
        let (dialects, ops) = names.split_once(": ")?;
        Some(Written { dialects, ops, versions: Versions::parse(versions)?, signature: lines[1], format: lines[2] })
    };
    content(file).chunks_exact(3).filter_map(entry).collect()
}

fn entries(project: Project) -> &'static [Written] {
    match project {
        Project::Mlir => &MLIR,
        Project::Torch => &TORCH,
        Project::Triton => &TRITON,
    }
}

/// The entries that name the op; if none does and `may_guess`, its dialect's entry for `*`.
pub(super) fn entries_for(name: &[u8], may_guess: bool) -> Vec<&'static Written> {
    let (dialect, op) = str::from_utf8(name).ok().and_then(|name| name.split_once('.')).unwrap_or_default();
    let naming = |op: &str| {
        let names_it = |written: &&Written| {
            written.dialects.split(' ').any(|one| one == dialect) && written.ops.split(' ').any(|one| one == op)
        };
        entries(Project::of(dialect.as_bytes())).iter().filter(names_it).collect::<Vec<_>>()
    };
    Some(naming(op)).filter(|entries| !entries.is_empty() || !may_guess).unwrap_or_else(|| naming("*"))
}

/// Whether an entry names this very op.
pub(crate) fn has_written_syntax(name: &[u8]) -> bool {
    !entries_for(name, false).is_empty()
}

/// The words of a signature or a format. `..name` stands for the same `line` of the entry `shared: name`.
pub(super) fn words(text: &'static str, line: fn(&Written) -> &'static str) -> impl Iterator<Item = &'static str> {
    let shared = |name: &str| TRITON.iter().find(|written| written.dialects == "shared" && written.ops == name);
    text.split(' ').flat_map(move |word| word.strip_prefix("..").and_then(shared).map_or(word, line).split(' '))
}

#[cfg(test)]
pub(super) fn all() -> impl Iterator<Item = &'static Written> {
    [Project::Mlir, Project::Torch, Project::Triton].into_iter().flat_map(entries)
}

#[cfg(test)]
mod tests {
    use super::{all, content, parse, words};

    #[test]
    fn every_line_belongs_to_an_entry() {
        for file in [
            include_str!("../../../tables/written.txt"),
            include_str!("../../../tables/written_torch.txt"),
            include_str!("../../../tables/written_triton.txt"),
        ] {
            assert_eq!(parse(file).len() * 3, content(file).len());
        }
    }

    #[test]
    fn every_shared_part_exists() {
        for written in all() {
            let mut all_words = words(written.signature, |shared| shared.signature)
                .chain(words(written.format, |shared| shared.format));
            assert!(!all_words.any(|word| word.starts_with("..")), "{}: {}", written.dialects, written.ops);
        }
    }
}
