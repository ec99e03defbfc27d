//! The parts of an op that its syntax has given so far, and the op that they finally make.

use unlower_decode::Result;
use unlower_ir::{AttrId, LocId, NamedAttribute, OpId, Symbol, TypeId};

use super::catalogue::Candidates;
use super::syntax::{Arity, AttributeSpec, Syntax, Target};
use crate::text::Parser;
use crate::text::regions::{Argument, Label};
use crate::text::scanner::Scanner;
use crate::text::values::Use;

/// Where a block argument that the syntax names gets its type.
#[derive(Clone, Copy)]
pub(super) enum ArgumentType {
    AsWritten,
    /// That of the operand at this place in the draft.
    OfOperand(usize),
    OfGroup(usize),
}

/// Operands, results and successors each come with the number of their group.
#[derive(Default)]
pub(super) struct Draft<'s> {
    pub operands: Vec<(usize, Use<'s>)>,
    pub results: Vec<(usize, TypeId)>,
    pub successors: Vec<(usize, Label<'s>)>,
    pub attributes: Vec<NamedAttribute>,
    /// Only what MLIR cannot take from among the attributes.
    pub properties: Vec<NamedAttribute>,
    /// For the next region.
    pub arguments: Vec<(Argument<'s>, ArgumentType)>,
    /// The lengths of the lists in a nested group of operands.
    pub nested_sizes: Vec<i64>,
    /// Types on their way to a target.
    pub types: Vec<TypeId>,
}

/// One attempt to read an op by one syntax.
pub(super) struct Reading<'r, 's, 'b> {
    pub parser: &'r mut Parser<'s, 'b>,
    pub draft: &'r mut Draft<'s>,
    pub syntax: &'r Syntax,
    pub name: Symbol,
    pub named_results: usize,
    /// The op and attributes of a body that is written in short, as in `applies stablehlo.add`.
    pub payload: Option<(Symbol, AttrId)>,
    pub keeps_arguments: bool,
    pub region_count: usize,
    pub candidates: &'r Candidates,
    start: usize,
    /// A trial adds nothing to the module, and stops at the first region.
    is_trial: bool,
    has_reached_region: bool,
    op: Option<OpId>,
}

impl<'s, 'b> Reading<'_, 's, 'b> {
    #[inline]
    pub fn with<T>(
        parser: &mut Parser<'s, 'b>,
        candidates: &Candidates,
        syntax: &Syntax,
        named_results: usize,
        is_trial: bool,
        read: impl for<'r> FnOnce(&mut Reading<'r, 's, 'b>) -> Result<T>,
    ) -> Result<T> {
        let mut draft = parser.catalogue.spare_drafts.pop().unwrap_or_default();
        let (name, start) = (candidates.name, parser.text.at);
        let mut reading = Reading {
            parser,
            draft: &mut draft,
            syntax,
            name,
            named_results,
            payload: None,
            keeps_arguments: false,
            region_count: 0,
            candidates,
            start,
            is_trial,
            has_reached_region: false,
            op: None,
        };
        // Once the op is in the module, no other syntax can be tried.
        let outcome = read(&mut reading).map_err(|error| if reading.op.is_some() { error.into_final() } else { error });
        let Draft { operands, results, successors, attributes, properties, arguments, nested_sizes, types: _ } =
            &mut *draft;
        operands.clear();
        results.clear();
        successors.clear();
        attributes.clear();
        properties.clear();
        arguments.clear();
        nested_sizes.clear();
        parser.catalogue.spare_drafts.push(draft);
        outcome
    }

    #[inline]
    pub fn text(&mut self) -> &mut Scanner<'s> {
        &mut self.parser.text
    }

    #[inline]
    pub fn context(&mut self) -> &mut unlower_ir::Context {
        self.parser.context()
    }

    pub fn dialect(&self) -> String {
        String::from_utf8_lossy(crate::dialects::dialect_of(&self.parser.ir.context[self.name])).into_owned()
    }

    #[inline]
    pub fn read(&mut self) -> Result<()> {
        self.sequence(&self.syntax.format)?;
        if self.parser.text.is_at_token("loc") {
            return Ok(());
        }
        // People also write several ops on one line.
        let (next, word) = (self.parser.text.peek(), self.parser.text.peek_word());
        let ends_here =
            matches!(word, b"return" | b"module" | b"call") || word.contains(&b'.') || b"%\"^".contains(&next);
        if ends_here || self.parser.is_at_end_of_op() {
            Ok(())
        } else {
            Err(self.parser.text.expected("the end of the op"))
        }
    }

    /// Whether the syntax fits, and then whether the op also has the operands, results and attributes of its signature.
    pub fn try_out(&mut self) -> Result<bool> {
        match self.read() {
            Err(_) if self.has_reached_region => return Ok(true),
            outcome => outcome?,
        }
        let mut groups = self.syntax.operands.iter().enumerate();
        let has_operands = groups.all(|(index, group)| group.arity != Arity::One || self.operand_count(index) == 1);
        let is_implied =
            |spec: &AttributeSpec| self.syntax.operands.iter().any(|group| group.arity == Arity::Nested(spec.name));
        let is_given = |spec: &AttributeSpec| spec.is_optional || is_implied(spec) || self.get(spec.name).is_some();
        // Printers name every result.
        let has_results = match self.named_results {
            0 => self.syntax.results.iter().all(|group| group.arity != Arity::One),
            _ => !self.syntax.results.is_empty(),
        };
        Ok(has_operands && has_results && self.syntax.attributes.iter().all(is_given))
    }

    /// An attribute that is written out, and that only some versions have, is evidence. An implied one is not.
    pub fn observe_written(&mut self, name: Symbol) {
        if let Some(&(_, versions)) =
            self.candidates.telling_attributes.iter().find(|telling| telling.0 == name && !self.is_trial)
        {
            self.parser.evidence.observe(versions);
        }
    }

    /// The op, which is added to the module now, since a region is about to be.
    pub fn op_for_region(&mut self) -> Result<OpId> {
        self.has_reached_region = true;
        if self.is_trial { Err(self.parser.text.error("a trial stops at a region")) } else { Ok(self.op()) }
    }

    #[inline]
    fn op(&mut self) -> OpId {
        *self.op.get_or_insert_with(|| self.parser.ir.add_op(self.name, LocId::UNKNOWN))
    }

    pub fn region(&mut self, index: usize) -> Result<()> {
        if self.parser.text.peek() != b'{' {
            return Err(self.parser.text.expected("a region"));
        }
        let op = self.op_for_region()?;
        let typed = |&(argument, source): &(Argument<'s>, ArgumentType)| {
            let ty = match source {
                ArgumentType::AsWritten => Some(argument.ty),
                ArgumentType::OfOperand(place) => self.parser.type_of(&self.draft.operands[place].1),
                ArgumentType::OfGroup(group) => self.types_of(Target::Operand(group)).next(),
            };
            Argument { ty: ty.unwrap_or(TypeId::UNKNOWN), ..argument }
        };
        let arguments: Vec<_> = self.draft.arguments.iter().map(typed).collect();
        if !std::mem::take(&mut self.keeps_arguments) {
            self.draft.arguments.clear();
        }
        self.region_count += 1;
        self.parser.region(op, index, &arguments, self.syntax.region_form)
    }

    pub fn operand_count(&self, group: usize) -> usize {
        self.draft.operands.iter().filter(|operand| operand.0 == group).count()
    }

    /// The types of a group of operands or results, or of a typed attribute.
    pub fn types_of(&self, target: Target) -> impl Iterator<Item = TypeId> {
        let is_in = move |all: Target, own: Target| target == all || target == own;
        let operands =
            self.draft.operands.iter().filter(move |operand| is_in(Target::AllOperands, Target::Operand(operand.0)));
        let results =
            self.draft.results.iter().filter(move |result| is_in(Target::AllResults, Target::Result(result.0)));
        let attribute = self
            .spec(target)
            .ok()
            .and_then(|spec| self.get(spec.name))
            .and_then(|value| self.parser.ir.context[value].ty());
        let operands = operands.map(|operand| self.parser.type_of(&operand.1).unwrap_or(TypeId::UNKNOWN));
        operands.chain(results.map(|result| result.1)).chain(attribute)
    }

    pub fn type_of(&self, target: Target) -> TypeId {
        self.types_of(target).next().unwrap_or(TypeId::UNKNOWN)
    }

    #[inline]
    pub fn spec(&self, target: Target) -> Result<&AttributeSpec, ()> {
        if let Target::Attribute(index) = target { Ok(&self.syntax.attributes[index]) } else { Err(()) }
    }

    pub fn get(&self, name: &str) -> Option<AttrId> {
        let mut entries = self.draft.attributes.iter().chain(&self.draft.properties);
        entries.find(|entry| &self.parser.ir.context[entry.0] == name.as_bytes()).map(|entry| entry.1)
    }

    #[inline]
    pub fn set(&mut self, target: Target, value: AttrId) -> Result<()> {
        let spec = self.spec(target).map_err(|()| self.absent())?;
        let (entry, is_native) = ((spec.symbol, value), super::spelling::is_native(spec.spelling));
        if is_native { &mut self.draft.properties } else { &mut self.draft.attributes }.push(entry);
        Ok(())
    }

    /// Sets an attribute by name, unless the text gave it.
    pub fn imply(&mut self, name: &str, value: AttrId) {
        if self.get(name).is_none() {
            let name = self.context().symbol(name);
            self.draft.attributes.push((name, value));
        }
    }

    /// The error for text that only another version's op has a place for.
    #[cold]
    pub fn absent(&self) -> unlower_decode::Error {
        self.parser.text.expected("the syntax of another version")
    }

    #[inline]
    pub fn finish(&mut self) -> Result<OpId> {
        self.infer_results();
        if !self.draft.operands.is_sorted_by_key(|operand| operand.0) {
            self.draft.operands.sort_by_key(|operand| operand.0);
        }
        self.draft.results.sort_by_key(|result| result.0);
        self.imply_segment_sizes();
        let attributes = self.parser.unique_dictionary(&mut self.draft.attributes, self.start)?;
        let properties = self.parser.unique_dictionary(&mut self.draft.properties, self.start)?;
        let op = self.op();
        let Self { parser, draft, syntax, .. } = self;
        (parser.ir[op].attributes, parser.ir[op].properties) = (attributes, properties);
        draft.operands.iter().try_for_each(|operand| parser.add_operand(op, operand.1))?;
        parser.add_results(op, draft.results.iter().map(|result| result.1));
        if !syntax.regions.is_empty() {
            parser.ir.ensure_regions(op, syntax.regions.iter().filter(|group| group.arity == Arity::One).count());
        }
        if !draft.successors.is_empty() {
            draft.successors.sort_by_key(|successor| successor.0);
            parser.add_branches(op, draft.successors.iter().map(|successor| successor.1).collect());
        }
        Ok(op)
    }

    #[inline]
    fn imply_segment_sizes(&mut self) {
        let syntax = self.syntax;
        for group in &syntax.operands {
            if let Arity::Nested(name) = group.arity
                && syntax.attribute(name.as_bytes()).is_some()
            {
                let sizes = self.parser.ir.context.integer_array(32, &self.draft.nested_sizes);
                self.imply(name, sizes);
            }
        }
        if syntax.has_operand_segments && self.get("operand_segment_sizes").is_none() {
            // A written entry serves several versions, and may list a nested group that this one lacks.
            let exists =
                |arity: Arity| !matches!(arity, Arity::Nested(name) if syntax.attribute(name.as_bytes()).is_none());
            let groups = syntax.operands.iter().enumerate().filter(|(_, group)| exists(group.arity));
            let sizes: Vec<_> = groups.map(|(index, _)| self.operand_count(index) as i64).collect();
            let sizes = self.context().integer_array(32, &sizes);
            self.imply("operandSegmentSizes", sizes);
        }
        if syntax.has_result_segments {
            let sizes: Vec<_> =
                (0..syntax.results.len()).map(|index| self.types_of(Target::Result(index)).count() as i64).collect();
            let sizes = self.context().integer_array(32, &sizes);
            self.imply("resultSegmentSizes", sizes);
        }
    }
}
