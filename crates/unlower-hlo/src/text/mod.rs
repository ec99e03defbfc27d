//! HLO text: a module, or a fragment of one.

mod attributes;
mod inference;
mod instruction;
mod metadata;
mod names;

use std::collections::VecDeque;

use bytes::Bytes;
use hashbrown::{HashMap, HashSet};
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{Module, NamedAttribute, OpId, Symbol, TypeId, ValueId};

use self::instruction::SpelledOpcode;
use self::names::Names;
use crate::element::Element;
use crate::graph::{BYTES_PER_INSTRUCTION, Graph};
use crate::scanner::Scanner;
use crate::sources::StackFrames;

/// What XLA calls a computation that the text does not name.
const UNNAMED: &[u8] = b"_";

struct Reader<'a> {
    scanner: Scanner<'a>,
    graph: Graph,
    frames: StackFrames,
    names: Names,
    /// Spellings repeat, so each is read once.
    shapes: HashMap<&'a [u8], TypeId>,
    attributes: HashMap<&'a [u8], NamedAttribute>,
    parameter_numbers: HashMap<i64, NamedAttribute>,
    opcodes: HashMap<&'a [u8], SpelledOpcode<'a>>,
    /// The operands of the instruction being read, after those of any that it is inside.
    operands: Vec<ValueId>,
    entries: Vec<NamedAttribute>,
    /// The instructions that `%tuple#index` has implied.
    tuple_elements: HashMap<(ValueId, i64), ValueId>,
    computations: HashSet<Symbol>,
    called: Vec<Symbol>,
    /// Computations that stand in an attribute, to be read after the one that they are in.
    inline_computations: VecDeque<(Vec<u8>, Scanner<'a>)>,
    inline_count: usize,
    /// For instructions outside any computation, whose operands need no definition: the next parameter's number.
    loose_parameter: Option<i64>,
}

pub(crate) fn is_text(text: &[u8]) -> bool {
    let mut scanner = Scanner::new(text);
    if ["HloModule", "ENTRY", "FileNames"].iter().any(|word| scanner.eat_word(word)) || is_at_instruction(scanner) {
        return true;
    }
    match (scanner.name(""), scanner.peek()) {
        (Ok(_), b'(') => scanner.skip_group().is_ok() && scanner.eat_text("->") && is_at_known_shape(scanner),
        (Ok(_), _) => scanner.eat(b'{') && is_at_instruction(scanner),
        _ => false,
    }
}

fn is_at_instruction(mut scanner: Scanner<'_>) -> bool {
    scanner.eat_word("ROOT");
    scanner.name("").is_ok() && scanner.eat(b'=') && is_at_known_shape(scanner)
}

fn is_at_known_shape(mut scanner: Scanner<'_>) -> bool {
    while scanner.eat(b'(') {}
    match scanner.word() {
        b"" => scanner.eat(b')'),
        name => scanner.adjacent() == b'[' && (name == b"token" || Element::named(name).is_some()),
    }
}

pub(crate) fn read(text: &Bytes) -> Result<Module> {
    let reader = Reader {
        scanner: Scanner::new(text),
        graph: Graph::new(text),
        frames: StackFrames::default(),
        names: Names::expecting(text.len() / BYTES_PER_INSTRUCTION),
        shapes: HashMap::new(),
        attributes: HashMap::new(),
        parameter_numbers: HashMap::new(),
        opcodes: HashMap::new(),
        operands: Vec::new(),
        entries: Vec::new(),
        tuple_elements: HashMap::new(),
        computations: HashSet::new(),
        called: Vec::new(),
        inline_computations: VecDeque::new(),
        inline_count: 0,
        loose_parameter: None,
    };
    reader.module()
}

impl Reader<'_> {
    fn module(mut self) -> Result<Module> {
        let (name, attributes) = self.header()?.unzip();
        self.stack_frames()?;
        let (mut entry, mut has_marked_entry) = (OpId::ROOT, false);
        while entry == OpId::ROOT || !self.scanner.is_at_end() {
            let start = self.scanner.start();
            let is_marked = self.scanner.eat_word("ENTRY");
            if is_marked && has_marked_entry {
                return Err(Error::new(start, "a module has only one ENTRY"));
            }
            let computation = self.computation()?;
            // With no ENTRY, the last computation is the entry.
            if !has_marked_entry {
                (entry, has_marked_entry) = (computation, is_marked);
            }
            self.read_inline_computations()?;
        }
        self.graph.mark_entry(entry);
        for missing in self.called.iter().filter(|&called| !self.computations.contains(called)) {
            let missing = excerpt(&self.graph.builder.context[*missing]);
            self.graph.notes.add(format!("The computation `{missing}` is called, and is not in the text"));
        }
        let implied_name = [b"module_", self.graph.builder.own_name(entry).unwrap_or_default()].concat();
        Ok(self.graph.finish(name.as_deref().unwrap_or(&implied_name), attributes.unwrap_or_default()))
    }

    fn header(&mut self) -> Result<Option<(Vec<u8>, Vec<NamedAttribute>)>> {
        if !self.scanner.eat_word("HloModule") {
            return Ok(None);
        }
        let name = self.scanner.name("the module's name")?;
        self.scanner.eat(b':');
        Ok(Some((name.to_vec(), self.outer_attributes()?)))
    }

    fn computation(&mut self) -> Result<OpId> {
        let (start, mut ahead) = (self.scanner.start(), self.scanner);
        if ahead.eat_word("ROOT") || (ahead.name("").is_ok() && ahead.eat(b'=')) {
            self.loose_parameter = Some(0);
            let name = self.unused_computation_name();
            let computation = self.body(&name, start);
            self.loose_parameter = None;
            return computation;
        }
        let name = self.scanner.name("a computation")?;
        // The signature says nothing that the parameters and the root do not.
        if self.scanner.peek() == b'(' {
            self.scanner.skip_group()?;
            self.scanner.expect_text("->")?;
            self.scanner.skip_shape()?;
        }
        self.scanner.expect(b'{')?;
        self.body(name, start)
    }

    fn unused_computation_name(&mut self) -> Vec<u8> {
        loop {
            let name = names::numbered(UNNAMED, self.inline_count);
            self.inline_count += 1;
            if !self.computations.contains(&self.graph.context().symbol(&name)) {
                return name;
            }
        }
    }

    fn read_inline_computations(&mut self) -> Result<()> {
        let after = self.scanner;
        while let Some((name, body)) = self.inline_computations.pop_front() {
            self.scanner = body;
            self.scanner.expect(b'{')?;
            self.body(&name, body.at)?;
        }
        self.scanner = after;
        Ok(())
    }

    /// Reads instructions up to the closing brace or, if they are loose, the end.
    fn body(&mut self, name: &[u8], start: usize) -> Result<OpId> {
        if !self.computations.insert(self.graph.context().symbol(name)) {
            return Err(Error::new(start, format!("there is already a computation `{}`", excerpt(name))));
        }
        let computation = self.graph.open_computation(name);
        self.names.start_computation(&self.graph);
        let mut marked_root = None;
        let last = loop {
            let start = self.scanner.start();
            let is_root = self.scanner.eat_word("ROOT");
            let value = self.instruction()?;
            if is_root && marked_root.replace(value).is_some() {
                return Err(Error::new(start, "a computation has only one ROOT"));
            }
            let is_last =
                if self.loose_parameter.is_some() { self.scanner.is_at_end() } else { self.scanner.eat(b'}') };
            if is_last {
                break value;
            }
        };
        let attributes = self.outer_attributes()?;
        self.graph.close_computation(computation, marked_root.unwrap_or(last), attributes);
        Ok(computation.0)
    }
}
