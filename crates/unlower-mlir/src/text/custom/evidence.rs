//! Which LLVM versions could have written the text, and the defaults that follow from that.

use hashbrown::HashMap;
use unlower_ir::{AttrId, NamedAttribute, Symbol};

use super::catalogue::Candidates;
use super::spelling::is_native;
use crate::text::Parser;
use crate::versions::Versions;

pub(in crate::text) struct Evidence {
    possible: Versions,
    /// The versions of each syntax that was chosen among several.
    chosen: Vec<Versions>,
}

impl Evidence {
    pub fn new(possible: Versions) -> Self {
        Self { possible, chosen: Vec::new() }
    }

    /// Something was seen that only `versions` write. People mix versions by hand, so a contradiction is ignored.
    #[inline]
    pub fn observe(&mut self, versions: Versions) {
        if self.possible.overlaps(versions) {
            self.possible = self.possible & versions;
        }
    }

    /// The versions to read the text as. The tables give LLVM 18 the syntax of both its neighbours, so it is
    /// nearly always possible, and counts only if it alone is.
    #[inline]
    pub fn likely(&self) -> Versions {
        Some(self.possible.without(Versions::between(18, 18)))
            .filter(|others| !others.is_empty())
            .unwrap_or(self.possible)
    }

    pub fn possible(&self) -> Versions {
        self.possible
    }

    pub fn chose(&mut self, versions: Versions) {
        if self.likely().overlaps(versions) && !self.chosen.contains(&versions) {
            self.chosen.push(versions);
        }
    }

    pub fn versions_to_retry_with(&self) -> Option<Versions> {
        self.chosen.iter().any(|versions| !versions.overlaps(self.likely())).then_some(self.possible)
    }
}

/// An attribute that MLIR's parser fills in.
#[derive(Clone, Copy)]
struct Default {
    entry: NamedAttribute,
    is_native: bool,
}

impl Parser<'_, '_> {
    /// Gives each op the defaults that all the possible versions agree on.
    pub(in crate::text) fn apply_evidence(&mut self) {
        self.ir.habits.may_be_llvm_16 = !self.evidence.possible.without(Versions::WITH_PROPERTIES).is_empty();
        let mut defaults: Vec<Option<Vec<Default>>> = vec![None; self.ir.context.symbol_count()];
        let mut completed = HashMap::new();
        for id in self.ir.ops() {
            let (name, given) = (self.ir[id].name, (self.ir[id].properties, self.ir[id].attributes));
            let defaults = defaults[name.index()].get_or_insert_with(|| self.agreed_defaults(name));
            if !defaults.is_empty() {
                let op = *completed.entry((name, given)).or_insert_with(|| self.with_defaults(given, defaults));
                (self.ir[id].properties, self.ir[id].attributes) = op;
            }
        }
    }

    fn agreed_defaults(&mut self, op: Symbol) -> Vec<Default> {
        let name = self.ir.context[op].to_vec();
        let candidates = Candidates::of(self.context(), &name);
        let possible = Some(self.evidence.likely())
            .filter(|possible| possible.overlaps(candidates.versions()))
            .unwrap_or(Versions::ALL);
        let live: Vec<_> = candidates.syntaxes.iter().filter(|syntax| syntax.versions.overlaps(possible)).collect();
        let mut defaults = Vec::new();
        for spec in live.first().into_iter().flat_map(|newest| &newest.attributes) {
            let is_agreed = live.iter().all(|syntax| {
                syntax.attribute(spec.name.as_bytes()).is_some_and(|other| other.default == spec.default)
            });
            if let Some(text) = spec.default.filter(|_| is_agreed)
                && let Ok(value) = self.parse_apart(text.into(), |parser| parser.spelled_attribute(op, spec.spelling))
            {
                defaults.push(Default { entry: (spec.symbol, value), is_native: is_native(spec.spelling) });
            }
        }
        defaults
    }

    fn with_defaults(&mut self, given: (AttrId, AttrId), defaults: &[Default]) -> (AttrId, AttrId) {
        let context = self.context();
        let [mut properties, mut attributes] =
            [given.0, given.1].map(|dictionary| context.entries(dictionary).to_vec());
        for &Default { entry, is_native } in defaults {
            if properties.iter().chain(&attributes).all(|known| known.0 != entry.0) {
                if is_native { &mut properties } else { &mut attributes }.push(entry);
            }
        }
        (context.dictionary(&mut properties), context.dictionary(&mut attributes))
    }
}
