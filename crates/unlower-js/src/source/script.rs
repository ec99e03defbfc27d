//! A parsed script, with a slot for each of its variables.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use oxc::allocator::Allocator;
use oxc::ast::ast::{IdentifierReference, PrivateIdentifier, Program};
use oxc::parser::{ParseOptions, Parser};
use oxc::semantic::{ScopeId, Scoping, SemanticBuilder, SymbolFlags, SymbolId};
use oxc::span::{SourceType, Span};
use unlower_decode::text::other_output::{OTHER_OUTPUT, line_at, looks_like_output};

use super::file::File;
use super::{Location, folder, nesting};
use crate::limits::MAX_NESTING;

/// Where a variable is kept.
#[derive(Clone, Copy)]
pub struct Variable {
    pub scope: ScopeId,
    pub slot: u32,
    pub is_import: bool,
    /// Declared for the type checker only, so that the name means a global.
    is_ambient: bool,
}

/// The span of a class, and the property that its private name stands for.
type PrivateName = (Span, Rc<str>);

pub struct Script<'a> {
    pub program: &'a Program<'a>,
    pub scoping: Scoping,
    pub at: Location,
    pub has_module_syntax: bool,
    variables: Vec<Variable>,
    scope_sizes: Vec<u32>,
    private_names: RefCell<HashMap<&'a str, Vec<PrivateName>>>,
}

impl<'a> Script<'a> {
    pub fn parse(allocator: &'a Allocator, file: &File<'a>, at: Location) -> Result<Self, String> {
        let text = at.span.source_text(file.text);
        let error = |offset: usize, why: &str| format!("{}: {why}", file.describe(at.span.start + offset as u32));
        if let Some(offset) = nesting::too_deep(text) {
            return Err(error(offset, &format!("the code nests deeper than MAX_NESTING ({MAX_NESTING})")));
        }
        let options =
            ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
        let mut furthest: Option<(usize, String)> = None;
        for dialect in dialects(&file.name) {
            let parsed = Parser::new(allocator, text, dialect).with_options(options).parse();
            let Some(problem) = parsed.diagnostics.iter().next() else {
                let has_module_syntax = parsed.module_record.has_module_syntax;
                return Ok(Self::new(allocator.alloc(parsed.program), at, has_module_syntax));
            };
            let offset = problem.labels.first().map_or(0, |label| label.offset() as usize).min(text.len());
            if furthest.as_ref().is_none_or(|known| offset > known.0) {
                furthest = Some((offset, problem.message.to_string()));
            }
        }
        let (offset, why) = furthest.unwrap_or_default();
        let cause = match looks_like_output(line_at(text.as_bytes(), offset)) && offset < text.len() {
            true => format!("; the line {OTHER_OUTPUT}"),
            false => String::new(),
        };
        Err(error(offset, &(super::file::one_line(&why) + &cause)))
    }

    fn new(program: &'a Program<'a>, at: Location, has_module_syntax: bool) -> Self {
        let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
        let mut scope_sizes = vec![0; scoping.scopes_len()];
        let variables = scoping.symbol_ids().map(|symbol| {
            let (scope, flags) = (scoping.symbol_scope_id(symbol), scoping.symbol_flags(symbol));
            scope_sizes[scope.index()] += 1;
            let (is_import, is_ambient) = (flags.contains(SymbolFlags::Import), flags.contains(SymbolFlags::Ambient));
            Variable { scope, slot: scope_sizes[scope.index()] - 1, is_import, is_ambient }
        });
        let variables = variables.collect();
        Self { program, scoping, at, has_module_syntax, variables, scope_sizes, private_names: RefCell::default() }
    }

    pub fn locate(&self, span: Span) -> Location {
        Location { file: self.at.file, span: Span::new(span.start + self.at.span.start, span.end + self.at.span.start) }
    }

    pub fn variable(&self, symbol: SymbolId) -> Variable {
        self.variables[symbol.index()]
    }

    pub fn referenced(&self, reference: &IdentifierReference) -> Option<Variable> {
        let symbol = self.scoping.get_reference(reference.reference_id.get()?).symbol_id()?;
        Some(self.variable(symbol)).filter(|variable| !variable.is_ambient)
    }

    pub fn scope_size(&self, scope: ScopeId) -> usize {
        self.scope_sizes[scope.index()] as usize
    }

    pub fn mentions_global(&self, name: &str) -> bool {
        self.scoping.root_unresolved_references().keys().any(|key| key.as_str() == name)
    }

    /// Keeps a class's `#name` apart from that of the classes which it extends.
    pub fn declare_private(&self, name: &'a str, class: Span) {
        let mut names = self.private_names.borrow_mut();
        let classes = names.entry(name).or_default();
        if !classes.iter().any(|known| known.0 == class) {
            classes.push((class, format!("@@#{name} {} {}", self.at.file, class.start).into()));
        }
    }

    pub fn private_key(&self, name: &PrivateIdentifier) -> Rc<str> {
        let names = self.private_names.borrow();
        let around =
            names.get(name.name.as_str()).into_iter().flatten().filter(|it| it.0.contains_inclusive(name.span));
        around.max_by_key(|class| class.0.start).map_or_else(|| "@@#".into(), |class| class.1.clone())
    }
}

/// The grammars to try, likeliest first.
fn dialects(name: &str) -> Vec<SourceType> {
    let (module, script) = (SourceType::jsx().with_module(true), SourceType::cjs());
    let (typed, typed_jsx) = (SourceType::ts().with_module(true), SourceType::tsx().with_module(true));
    match folder::extension(name).as_str() {
        "ts" | "mts" | "cts" => vec![typed],
        "tsx" => vec![typed_jsx],
        "js" | "mjs" | "cjs" | "jsx" => vec![module, script],
        _ => vec![module, script, typed, typed_jsx],
    }
}
