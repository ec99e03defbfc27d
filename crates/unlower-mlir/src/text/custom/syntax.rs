//! One op's custom syntax in some versions: a signature and a format, as docs/tables.md describes them.

use unlower_ir::{Context, Symbol};

use super::directives::{self, Directive};
use super::written::words;
use crate::text::regions::RegionForm;
use crate::versions::Versions;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arity {
    One,
    Optional,
    Many,
    /// A list of lists, whose lengths go in the named attribute.
    Nested(&'static str),
}

/// Operands, results, regions or successors that share a name.
pub(super) struct Group {
    pub name: &'static str,
    pub arity: Arity,
    /// For results: how to get their types when the text has none.
    pub rule: Option<&'static str>,
    /// The name of the type, where the text may give its `<…>` alone.
    pub short_type: Option<&'static str>,
}

pub(super) struct AttributeSpec {
    pub name: &'static str,
    pub symbol: Symbol,
    pub is_optional: bool,
    /// How the custom syntax writes it.
    pub spelling: &'static str,
    pub default: Option<&'static str>,
}

/// What a name in a format refers to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Operand(usize),
    Result(usize),
    Attribute(usize),
    Region(usize),
    Successor(usize),
    AllOperands,
    AllResults,
    /// Something that the op does not have in these versions. Text that needs it does not fit.
    Absent,
}

pub(super) enum Element {
    Token(&'static str),
    Variable(Target),
    /// An optional dictionary, perhaps after the word `attributes`.
    Attributes {
        has_keyword: bool,
    },
    Properties,
    Types(Target),
    FunctionType(Target, Target),
    /// The first sequence if it starts here, otherwise the second.
    Optional(Vec<Element>, Vec<Element>),
    AnyOrder(Vec<Vec<Element>>),
    Directive(Directive, Vec<Target>),
}

#[derive(Default)]
pub(super) struct Syntax {
    pub versions: Versions,
    pub operands: Vec<Group>,
    pub results: Vec<Group>,
    pub regions: Vec<Group>,
    pub successors: Vec<Group>,
    pub attributes: Vec<AttributeSpec>,
    pub region_form: RegionForm,
    pub has_operand_segments: bool,
    pub has_result_segments: bool,
    /// Whether a newer version may move its attributes into clauses that the format does not have.
    pub may_have_clauses: bool,
    pub format: Vec<Element>,
}

impl Syntax {
    /// `borrowed` is the signature of a generated row, which supplies attributes and flags to a written one.
    pub fn new(
        context: &mut Context,
        versions: Versions,
        signature: &'static str,
        borrowed: &'static str,
        format: &'static str,
    ) -> Self {
        let mut syntax = Self { versions, ..Self::default() };
        let borrowed = borrowed.split(' ').filter(|item| item.starts_with(['@', '+']));
        words(signature, |shared| shared.signature).chain(borrowed).for_each(|item| syntax.declare(context, item));
        syntax.format = syntax.sequence(&mut words(format, |shared| shared.format).peekable());
        syntax
    }

    fn declare(&mut self, context: &mut Context, item: &'static str) {
        let Some((sigil, rest)) = item.split_at_checked(1) else { return };
        let (marked, detail) = rest.split_once(':').map_or((rest, None), |(marked, detail)| (marked, Some(detail)));
        let name = marked.trim_end_matches(['?', '*']);
        let arity = match &marked[name.len()..] {
            "?" => Arity::Optional,
            "*" => Arity::Many,
            "**" => Arity::Nested(detail.unwrap_or_default()),
            _ => Arity::One,
        };
        let short_type = detail.and_then(|detail| detail.strip_prefix("angle:"));
        let group = Group { name, arity, rule: detail.filter(|_| short_type.is_none()), short_type };
        match (sigil, name) {
            ("%", _) => self.operands.push(group),
            ("=", _) => self.results.push(group),
            ("&", _) => self.regions.push(group),
            ("^", _) => self.successors.push(group),
            ("@", _) if self.attribute(name.as_bytes()).is_none() => {
                let detail = detail.unwrap_or_default();
                let (spelling, default) =
                    detail.split_once('~').map_or((detail, None), |(spelling, default)| (spelling, Some(default)));
                let symbol = context.symbol(name);
                self.attributes.push(AttributeSpec {
                    name,
                    symbol,
                    is_optional: arity == Arity::Optional,
                    spelling,
                    default,
                });
            }
            ("+", "segments") => self.has_operand_segments = true,
            ("+", "result-segments") => self.has_result_segments = true,
            ("+", "isolated") => self.region_form.is_isolated = true,
            ("+", "block") => self.region_form.needs_block = true,
            ("+", "yields") => self.region_form.yields_last_results = true,
            ("+", "ends") => self.region_form.terminator = detail.map(|terminator| context.symbol(terminator)),
            _ => {}
        }
    }

    pub fn attribute(&self, name: &[u8]) -> Option<&AttributeSpec> {
        self.attributes.iter().find(|spec| spec.name.as_bytes() == name)
    }

    /// The attribute that a clause starting with `word` gives, unless the format has a use of its own for that word.
    pub fn clause(&self, word: &[u8]) -> Option<&AttributeSpec> {
        let letters =
            |name: &[u8]| name.iter().filter(|&&letter| letter != b'_').map(u8::to_ascii_lowercase).collect::<Vec<_>>();
        let name: &[u8] = match word {
            b"fastmath" if self.attribute(word).is_none() => b"fastmathFlags",
            b"weights" => b"branch_weights",
            _ => word,
        };
        let is_keyword =
            self.format.iter().any(|element| matches!(element, Element::Token(token) if token.as_bytes() == word));
        (!word.is_empty() && !is_keyword)
            .then(|| self.attributes.iter().find(|spec| letters(spec.name.as_bytes()) == letters(name)))?
    }

    pub fn target(&self, name: &str) -> Target {
        let place = |groups: &[Group]| groups.iter().position(|group| group.name == name);
        (place(&self.operands).map(Target::Operand))
            .or_else(|| place(&self.results).map(Target::Result))
            .or_else(|| self.attributes.iter().position(|spec| spec.name == name).map(Target::Attribute))
            .or_else(|| place(&self.regions).map(Target::Region))
            .or_else(|| place(&self.successors).map(Target::Successor))
            .unwrap_or(match name {
                "operands" => Target::AllOperands,
                "results" => Target::AllResults,
                _ => Target::Absent,
            })
    }

    fn sequence(&self, tokens: &mut std::iter::Peekable<impl Iterator<Item = &'static str>>) -> Vec<Element> {
        let mut elements = Vec::new();
        while let Some(token) = tokens.next_if(|token| !matches!(*token, "]" | "}" | "|")) {
            if let "[" | "{" = token {
                let mut branches = vec![self.sequence(tokens)];
                while tokens.next() == Some("|") {
                    branches.push(self.sequence(tokens));
                }
                elements.push(match token {
                    "[" => Element::Optional(branches.remove(0), branches.pop().unwrap_or_default()),
                    _ => Element::AnyOrder(branches),
                });
            } else if !token.is_empty() {
                elements.push(self.element(token));
            }
        }
        elements
    }

    fn element(&self, token: &'static str) -> Element {
        if let Some(literal) = token.strip_prefix('\'') {
            return Element::Token(literal.trim_end_matches('\''));
        }
        let Some((name, arguments)) = token.strip_suffix(')').and_then(|call| call.split_once('(')) else {
            return match token {
                "attrs" | "attributes" => Element::Attributes { has_keyword: token == "attributes" },
                "props" => Element::Properties,
                "operands" => Element::Variable(Target::AllOperands),
                "regions" => Element::Variable(Target::Region(0)),
                "successors" => Element::Variable(Target::Successor(0)),
                _ => Element::Variable(self.target(token.trim_start_matches('$'))),
            };
        };
        let mut targets: Vec<Target> = arguments.split_terminator(',').map(|name| self.target(name)).collect();
        targets.dedup();
        match (name, &targets[..]) {
            ("type", &[of]) => Element::Types(of),
            ("fn", &[inputs, results]) => Element::FunctionType(inputs, results),
            _ => directives::named(name)
                .map_or(Element::Variable(Target::Absent), |directive| Element::Directive(directive, targets)),
        }
    }
}
