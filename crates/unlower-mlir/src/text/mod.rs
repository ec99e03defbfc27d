//! The text reader: generic and custom syntax, of LLVM 16 to 24.
//!
//! Text names no producer. Where an op's syntax differs between versions, each is tried, and what fits
//! narrows down the versions that could have written the file (see `custom::evidence`).

mod affine;
mod attributes;
mod custom;
mod dialect_terms;
mod elements;
mod locations;
mod meaning;
mod names;
mod ops;
mod other_output;
mod quant;
mod regions;
mod repeats;
mod resources;
mod scanner;
mod torch;
mod triton;
mod types;
mod unknown;
mod values;
mod vhlo;

use bytes::Bytes;
use hashbrown::HashMap;
use unlower_decode::{Error, Notes, Result};
use unlower_ir::{AttrId, Builder, Context, LocId, Module, TypeId};

pub(crate) use self::custom::has_written_syntax;
use self::custom::{Catalogue, Evidence};
use self::locations::LocationAliases;
use self::regions::Region;
use self::scanner::Scanner;
use self::values::Values;
use crate::limits;
use crate::notes::with_limitations;
use crate::versions::Versions;

/// Reads the module that `source` spells. Loose ops get an implicit `builtin.module`.
/// Large constants share `source` instead of copying it. `llvm` is the producer's major version, if it is known.
/// Also returns the versions that could have written the text.
pub fn read(source: &Bytes, llvm: Option<u32>) -> Result<(Module, Vec<u32>)> {
    read_from(source, None, llvm)
}

/// The same for the part of a log or a split file that runs from `start` to the end of `source`. It may have no op.
pub fn read_part(source: &Bytes, start: usize, llvm: Option<u32>) -> Result<(Module, Vec<u32>)> {
    read_from(source, Some(start), llvm)
}

fn read_from(source: &Bytes, start: Option<usize>, llvm: Option<u32>) -> Result<(Module, Vec<u32>)> {
    let (mut module, mut evidence) = read_as(source, start, llvm.map_or(Versions::ALL, Versions::nearest_to))?;
    // Something late in the file may rule out the version by which an earlier op was read.
    if let Some(versions) = evidence.versions_to_retry_with() {
        drop(module);
        (module, evidence) = read_as(source, start, versions)?;
    }
    Ok((module, evidence.possible().members().collect()))
}

fn read_as(source: &Bytes, start: Option<usize>, versions: Versions) -> Result<(Module, Evidence)> {
    const LEAST_USUAL_OP_BYTES: usize = 64;
    let mut ir = Builder::expecting((source.len() - start.unwrap_or(0)) / LEAST_USUAL_OP_BYTES);
    ir.context.share_labels_with(source.clone());
    let mut parser = Parser::new(&mut ir, source);
    parser.evidence = Evidence::new(versions);
    parser.text = Scanner::starting_at(source, start.unwrap_or(0));
    parser.file(start.is_some())?;
    let Parser { notes, evidence, .. } = parser;
    Ok((with_limitations(ir.finish_without_wrapper(), notes), evidence))
}

/// Parses an attribute that bytecode stores as text.
pub(crate) fn attribute_in_bytecode(ir: &mut Builder, source: &Bytes) -> Result<AttrId> {
    Parser::new(ir, source).whole(Parser::attribute)
}

/// Parses a type that bytecode stores as text.
pub(crate) fn type_in_bytecode(ir: &mut Builder, source: &Bytes) -> Result<TypeId> {
    Parser::new(ir, source).whole(Parser::ty)
}

struct Parser<'s, 'b> {
    source: &'s Bytes,
    text: Scanner<'s>,
    ir: &'b mut Builder,
    notes: Notes,
    /// How many attributes, types and locations are being parsed, one inside another.
    depth: usize,
    /// How many dialect attributes and types are being read for their meaning, one inside another.
    meaning_depth: usize,
    /// Aliases, with their sigil, and spellings that have been parsed before.
    known_types: HashMap<&'s [u8], TypeId>,
    known_attributes: HashMap<&'s [u8], AttrId>,
    location_aliases: LocationAliases<'s>,
    values: Values<'s>,
    /// The regions that are open, outermost first.
    regions: Vec<Region<'s>>,
    catalogue: Catalogue<'s>,
    evidence: Evidence,
    repeats: repeats::Repeats,
    lines: locations::LineCounter,
    unknown_ops: usize,
    /// The first outside all regions that is in an unknown syntax, and has no value, symbol or attribute.
    bare_outermost_op: Option<Scanner<'s>>,
}

impl<'s, 'b> Parser<'s, 'b> {
    fn new(ir: &'b mut Builder, source: &'s Bytes) -> Self {
        Self {
            source,
            text: Scanner::new(source),
            ir,
            notes: Notes::default(),
            depth: 0,
            meaning_depth: 0,
            known_types: HashMap::new(),
            known_attributes: HashMap::new(),
            location_aliases: LocationAliases::new(source.len()),
            values: Values::new(source.len()),
            regions: Vec::new(),
            catalogue: Catalogue::default(),
            evidence: Evidence::new(Versions::ALL),
            repeats: repeats::Repeats::default(),
            lines: locations::LineCounter::default(),
            unknown_ops: 0,
            bare_outermost_op: None,
        }
    }

    #[inline]
    fn context(&mut self) -> &mut Context {
        &mut self.ir.context
    }

    fn whole<T>(mut self, parse: fn(&mut Self) -> Result<T>) -> Result<T> {
        let parsed = parse(&mut self)?;
        if self.text.is_at_end() { Ok(parsed) } else { Err(self.text.expected("nothing more")) }
    }

    fn file(&mut self, is_known_to_be_mlir: bool) -> Result<()> {
        let name = self.context().symbol("builtin.module");
        let root = self.ir.add_op(name, LocId::UNKNOWN);
        let block = self.ir.open_block(root, 0);
        self.enter_region(None, true)?;
        let mut first_op = None;
        while !self.text.is_at_end() {
            match self.text.peek() {
                b'#' | b'!' => self.alias_definition()?,
                b'{' if self.text.rest().starts_with(b"{-#") => self.resources()?,
                _ => {
                    first_op.get_or_insert(self.text);
                    self.op()?;
                }
            }
        }
        self.ir.close_block(block);
        // Prose and other languages can pass for an op of an unknown dialect.
        match first_op {
            _ if is_known_to_be_mlir => {}
            None => return Err(self.text.error("there is no op in the text")),
            Some(first) if self.unknown_ops + 1 == self.ir.ops().len() && self.ir.values().len() == 0 => {
                return Err(first.expected("MLIR"));
            }
            Some(_) => self.refuse_other_output(block)?,
        }
        self.leave_region()?;
        self.values.expect_all_defined()?;
        self.resolve_locations();
        self.apply_evidence();
        Ok(())
    }

    fn alias_definition(&mut self) -> Result<()> {
        let (start, sigil) = (self.text, self.text.peek());
        let name = start.peek_alias();
        if name.text.is_empty() {
            return Err(start.expected("the name of an alias"));
        }
        let key = &start.rest()[..=name.text.len()];
        self.text.advance(key.len());
        self.text.expect(b'=')?;
        let is_new = if sigil == b'!' {
            let ty = self.ty()?;
            self.known_types.insert(key, ty).is_none()
        } else if self.text.is_at_token("loc") {
            self.define_location_alias(name)?
        } else {
            let attribute = self.attribute()?;
            self.known_attributes.insert(key, attribute).is_none()
        };
        if is_new {
            Ok(())
        } else {
            Err(start.error(format!("the alias `{}` is defined twice", unlower_decode::excerpt(key))))
        }
    }

    /// Runs a parser one level deeper in an attribute, a type or a location.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        limits::ATTRIBUTE_DEPTH.check(self.depth, self.text.at)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Runs a parser, and takes back its progress if it fails.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let start = self.text;
        match parse(self) {
            Err(error) if !error.is_final() => {
                self.text = start;
                Ok(None)
            }
            parsed => parsed.map(Some),
        }
    }

    /// Calls `item` for each item of `[a, b, …]`, or of a list in other brackets.
    #[inline]
    fn each_in(&mut self, [open, close]: &[u8; 2], mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.text.expect(*open)?;
        if self.text.eat(*close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.text.eat(b',') {
                return if self.text.eat(*close) { Ok(()) } else { Err(self.text.expected_separator(*close)) };
            }
        }
    }

    fn list<T>(&mut self, brackets: &[u8; 2], mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each_in(brackets, |parser| item(parser).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// One item between brackets.
    #[inline(always)]
    fn inside<T>(&mut self, [open, close]: &[u8; 2], item: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.text.expect(*open)?;
        let item = item(self)?;
        self.text.expect(*close).map(|()| item)
    }

    /// Parses an item if `token` is next.
    fn after<T>(&mut self, token: &str, item: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.text.eat_token(token).then(|| item(self)).transpose()
    }

    /// Parses text that is not in the file, such as a default from the tables. An error is put at the current place.
    fn parse_apart<T>(
        &mut self,
        text: Bytes,
        parse: impl for<'t> FnOnce(&mut Parser<'t, '_>) -> Result<T>,
    ) -> Result<T> {
        let at = self.text.at;
        parse(&mut Parser::new(self.ir, &text)).map_err(|error| Error::new(at, error.to_string()))
    }
}
