//! Finds the syntaxes of an op, in the generated table and in the written one.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

use hashbrown::HashMap;
use unlower_ir::{AttrId, Context, Symbol};

use super::draft::Draft;
use super::syntax::Syntax;
use crate::tables::SYNTAX;
use crate::versions::Versions;

/// The format of a generated row whose op has a parser in C++.
const HAND_WRITTEN: &str = "?";

struct Written {
    dialects: &'static str,
    ops: &'static str,
    versions: Versions,
    signature: &'static str,
    format: &'static str,
}

static WRITTEN: LazyLock<Vec<Written>> = LazyLock::new(|| {
    let lines: Vec<_> = include_str!("../../../tables/written.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();
    let entry = |lines: &[&'static str]| {
        let (names, versions) = lines[0].split_once(" @").unwrap_or((lines[0], "*"));
        let (dialects, ops) = names.split_once(": ")?;
        Some(Written { dialects, ops, versions: Versions::parse(versions)?, signature: lines[1], format: lines[2] })
    };
    lines.chunks_exact(3).filter_map(entry).collect()
});

/// The syntaxes that one op has had, newest first.
pub(super) struct Candidates {
    pub name: Symbol,
    pub syntaxes: Vec<Syntax>,
    /// The attributes that older versions lack.
    pub telling_attributes: Vec<(Symbol, Versions)>,
    /// The syntax that fitted best when all were last tried, and how often they have been.
    pub preferred: Cell<usize>,
    pub trials: Cell<u32>,
}

#[derive(Default)]
pub(in crate::text) struct Catalogue<'s> {
    /// By the name as it is written, which may lack its dialect.
    pub(super) by_spelling: HashMap<&'s [u8], Rc<Candidates>>,
    /// Attributes that custom syntax abbreviates, by op, kind and text.
    pub(super) abbreviated: HashMap<(Symbol, &'static str, &'s [u8]), AttrId>,
    /// Drafts that are not in use, kept for their allocations.
    pub(super) spare_drafts: Vec<Box<Draft<'s>>>,
}

impl Candidates {
    pub fn of(context: &mut Context, name: &[u8]) -> Self {
        let rows: Vec<_> =
            SYNTAX.rows(name).filter_map(|(versions, columns)| Some((versions, columns.split_once('\t')?))).collect();
        let mut syntaxes = Vec::new();
        for written in written_for(name, rows.is_empty() || rows.iter().any(|(_, (_, format))| *format == HAND_WRITTEN))
        {
            let undeclared = rows.iter().filter(|(_, (_, format))| *format == HAND_WRITTEN);
            let bases = undeclared
                .map(|&(versions, (signature, _))| (versions, signature))
                .chain(rows.is_empty().then_some((Versions::ALL, "")));
            for (versions, borrowed) in bases.filter(|(versions, _)| versions.overlaps(written.versions)) {
                syntaxes.push(Syntax::new(
                    context,
                    versions & written.versions,
                    written.signature,
                    borrowed,
                    written.format,
                ));
            }
        }
        for &(versions, (signature, format)) in rows.iter().filter(|(_, (_, format))| *format != HAND_WRITTEN) {
            syntaxes.push(Syntax::new(context, versions, signature, "", format));
        }
        if name == b"builtin.module" {
            syntaxes.iter_mut().for_each(|syntax| syntax.region_form.needs_block = true);
        }
        syntaxes.sort_by_key(|syntax| std::cmp::Reverse(syntax.versions.newest()));
        let telling_attributes = telling_attributes(&syntaxes);
        Self { name: context.symbol(name), syntaxes, telling_attributes, preferred: Cell::new(0), trials: Cell::new(0) }
    }

    /// The versions in which the op has a custom syntax.
    pub fn versions(&self) -> Versions {
        self.syntaxes.iter().fold(Versions::default(), |all, syntax| all | syntax.versions)
    }
}

/// The written entries that name the op; if none does and `may_guess`, its dialect's entry for `*`.
fn written_for(name: &[u8], may_guess: bool) -> Vec<&'static Written> {
    let (dialect, op) = str::from_utf8(name).ok().and_then(|name| name.split_once('.')).unwrap_or_default();
    let naming = |op: &str| {
        let names_it = |written: &&Written| {
            written.dialects.split(' ').any(|one| one == dialect) && written.ops.split(' ').any(|one| one == op)
        };
        WRITTEN.iter().filter(names_it).collect::<Vec<_>>()
    };
    Some(naming(op)).filter(|entries| !entries.is_empty() || !may_guess).unwrap_or_else(|| naming("*"))
}

fn telling_attributes(syntaxes: &[Syntax]) -> Vec<(Symbol, Versions)> {
    let mut all = Versions::default();
    let mut telling: Vec<(Symbol, Versions)> = Vec::new();
    for syntax in syntaxes {
        all = all | syntax.versions;
        for spec in &syntax.attributes {
            match telling.iter_mut().find(|(symbol, _)| *symbol == spec.symbol) {
                Some((_, versions)) => *versions = *versions | syntax.versions,
                None => telling.push((spec.symbol, syntax.versions)),
            }
        }
    }
    // An op can carry any attribute, so one that later versions dropped says nothing against them.
    telling.iter_mut().for_each(|(_, versions)| *versions = Versions::since(versions.oldest()));
    telling.retain(|&(_, versions)| !all.without(versions).is_empty());
    telling
}

#[cfg(test)]
mod tests {
    use unlower_ir::Context;

    use super::{Candidates, WRITTEN};
    use crate::tables::SYNTAX;
    use crate::text::custom::directives;

    #[test]
    fn every_op_has_a_syntax_in_every_version_that_has_it() {
        let mut context = Context::default();
        for op in SYNTAX.ops() {
            let known = Candidates::of(&mut context, op.as_bytes()).versions();
            for (versions, _) in SYNTAX.rows(op.as_bytes()) {
                assert!(versions.overlaps(known), "{op} has no syntax for {versions:?}");
            }
        }
    }

    #[test]
    fn every_directive_in_the_tables_exists() {
        let generated = SYNTAX
            .ops()
            .flat_map(|op| SYNTAX.rows(op.as_bytes()))
            .filter_map(|(_, columns)| columns.split('\t').nth(1));
        for token in WRITTEN.iter().map(|written| written.format).chain(generated).flat_map(|format| format.split(' '))
        {
            if let Some((name, _)) = token.split_once('(').filter(|_| token.starts_with(char::is_uppercase)) {
                assert!(directives::named(name).is_some(), "{name}");
            }
        }
    }
}
