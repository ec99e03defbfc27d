//! Finds the syntaxes of an op, in the generated table and in the written ones.

use std::cell::Cell;
use std::rc::Rc;

use hashbrown::HashMap;
use unlower_ir::{AttrId, Context, Symbol, TypeId};

use super::draft::Draft;
use super::syntax::Syntax;
use super::written;
use crate::dialects::{Project, dialect_of};
use crate::tables::SYNTAX;
use crate::versions::Versions;

/// The format of a generated row whose op has a parser in C++.
const HAND_WRITTEN: &str = "?";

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
    /// Types that custom syntax writes without their name, by that name and their text.
    pub(super) short_types: HashMap<(&'static str, &'s [u8]), TypeId>,
    /// Drafts that are not in use, kept for their allocations.
    #[expect(clippy::vec_box, reason = "a draft is large, and moves in and out for every op")]
    pub(super) spare_drafts: Vec<Box<Draft<'s>>>,
}

impl Candidates {
    pub fn of(context: &mut Context, name: &[u8]) -> Self {
        let rows: Vec<_> =
            SYNTAX.rows(name).filter_map(|(versions, columns)| Some((versions, columns.split_once('\t')?))).collect();
        let undeclared: Vec<_> = rows.iter().filter(|(_, (_, format))| *format == HAND_WRITTEN).collect();
        let (mut syntaxes, mut replaced) = (Vec::new(), Versions::default());
        for entry in written::entries_for(name, rows.is_empty() || !undeclared.is_empty()) {
            // An entry completes the rows that have no format. If there are none, it stands alone, and replaces the others.
            let alone = undeclared.is_empty().then_some((Versions::ALL, ""));
            replaced = if alone.is_some() { replaced | entry.versions } else { replaced };
            let bases = undeclared.iter().map(|&&(versions, (signature, _))| (versions, signature)).chain(alone);
            for (versions, borrowed) in bases.filter(|(versions, _)| versions.overlaps(entry.versions)) {
                syntaxes.push(Syntax::new(context, versions & entry.versions, entry.signature, borrowed, entry.format));
            }
        }
        for &(versions, (signature, format)) in rows.iter().filter(|(_, (_, format))| *format != HAND_WRITTEN) {
            syntaxes.push(Syntax::new(context, versions.without(replaced), signature, "", format));
        }
        let may_have_clauses = Project::of(dialect_of(name)) == Project::Mlir;
        syntaxes.iter_mut().for_each(|syntax| syntax.may_have_clauses = may_have_clauses);
        if name == b"builtin.module" {
            syntaxes.iter_mut().for_each(|syntax| syntax.region_form.needs_block = true);
        }
        syntaxes.sort_by_key(|syntax| std::cmp::Reverse(syntax.versions.newest()));
        let telling_attributes = telling_attributes(&syntaxes);
        Self { name: context.symbol(name), syntaxes, telling_attributes, preferred: Cell::new(0), trials: Cell::new(0) }
    }

    /// Whether the op has no such attribute in one of `versions`.
    pub fn may_lack(&self, attribute: &str, versions: Versions) -> bool {
        let lacks = |syntax: &Syntax| syntax.attribute(attribute.as_bytes()).is_none();
        self.syntaxes.iter().any(|syntax| syntax.versions.overlaps(versions) && lacks(syntax))
    }

    /// The versions in which the op has a custom syntax.
    pub fn versions(&self) -> Versions {
        self.syntaxes.iter().fold(Versions::default(), |all, syntax| all | syntax.versions)
    }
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

    use super::{Candidates, written};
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
        for token in written::all().map(|entry| entry.format).chain(generated).flat_map(|format| format.split(' ')) {
            if let Some((name, _)) = token.split_once('(').filter(|_| token.starts_with(char::is_uppercase)) {
                assert!(directives::named(name).is_some(), "{name}");
            }
        }
    }
}
