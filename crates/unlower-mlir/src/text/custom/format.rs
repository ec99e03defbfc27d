//! The interpreter of formats.

use unlower_decode::{Error, Result};
use unlower_ir::{Type, TypeId};

use super::draft::Reading;
use super::syntax::{Arity, Element, Group, Target};
use crate::versions::Versions;

/// From these versions on, an op's own attributes move out of its dictionary, into clauses of their own.
const WITH_CLAUSES: Versions = Versions::since(23);

/// The group that each of `count` items falls in, where at most one group is not a single item.
fn spread(groups: &[Group], count: usize) -> impl Iterator<Item = usize> + use<> {
    let open = groups.iter().position(|group| group.arity != Arity::One).unwrap_or(groups.len().saturating_sub(1));
    let open_size = (count + 1).saturating_sub(groups.len());
    (0..count).map(move |index| {
        if index < open {
            index
        } else if index < open + open_size {
            open
        } else {
            index + 1 - open_size
        }
    })
}

impl Reading<'_, '_, '_> {
    #[inline]
    pub fn sequence(&mut self, elements: &[Element]) -> Result<()> {
        elements.iter().try_for_each(|element| self.element(element))
    }

    fn element(&mut self, element: &Element) -> Result<()> {
        match element {
            Element::Token(token) => self.text().expect_token(token),
            Element::Variable(target) => self.variable(*target),
            Element::Attributes { has_keyword } => self.attributes(*has_keyword),
            Element::Properties => self.properties(),
            Element::Types(target) => self.types(*target),
            Element::FunctionType(inputs, results) => self.function_type(*inputs, *results),
            Element::Optional(present, otherwise) => {
                if self.optional(present)? {
                    Ok(())
                } else {
                    self.sequence(otherwise)
                }
            }
            Element::AnyOrder(clauses) => {
                while clauses.iter().try_fold(false, |found, clause| Ok::<_, Error>(found | self.optional(clause)?))? {}
                Ok(())
            }
            Element::Directive(directive, targets) => directive(self, targets),
        }
    }

    /// Reads a sequence if it starts here: with all its leading tokens, or else with its first element.
    fn optional(&mut self, elements: &[Element]) -> Result<bool> {
        let start = self.parser.text;
        let tokens = elements.iter().take_while(|element| matches!(element, Element::Token(_))).count();
        let starts_here = match elements.first() {
            None => false,
            Some(Element::Token(_)) => elements[..tokens]
                .iter()
                .all(|element| matches!(element, Element::Token(token) if self.parser.text.eat_token(token))),
            Some(Element::Variable(Target::Operand(_) | Target::AllOperands)) if start.peek() != b'%' => false,
            Some(Element::Variable(Target::Region(_))) if start.peek() != b'{' || start.rest().starts_with(b"{-#") => {
                false
            }
            Some(first @ Element::Variable(Target::Region(_))) => self.element(first).map(|()| true)?,
            Some(first) => match self.element(first) {
                Err(error) if error.is_final() => return Err(error),
                outcome => outcome.is_ok() && self.parser.text.at > start.at,
            },
        };
        if !starts_here {
            self.parser.text = start;
            return Ok(false);
        }
        for element in elements {
            if let Element::Variable(Target::Attribute(index)) = element {
                self.observe_written(self.syntax.attributes[*index].symbol);
            }
        }
        self.sequence(&elements[tokens.max(1)..]).map(|()| true)
    }

    #[inline]
    pub fn variable(&mut self, target: Target) -> Result<()> {
        let syntax = self.syntax;
        match target {
            Target::Operand(group) => match syntax.operands[group].arity {
                Arity::Optional if self.parser.text.peek() != b'%' => Ok(()),
                Arity::One | Arity::Optional => self.operand(group),
                Arity::Many => self.operand_list(group),
                Arity::Nested(_) => self.nested_operands(group),
            },
            Target::AllOperands => {
                self.operand_list(0)?;
                let count = self.draft.operands.len();
                self.draft
                    .operands
                    .iter_mut()
                    .zip(spread(&syntax.operands, count))
                    .for_each(|(operand, group)| operand.0 = group);
                Ok(())
            }
            Target::Attribute(index) => {
                let value = self.parser.spelled_attribute(self.name, syntax.attributes[index].spelling)?;
                self.set(target, value)
            }
            Target::Region(index) if syntax.regions[index].arity == Arity::One => self.region(index),
            Target::Region(_) => self.while_commas(b'{', |reading| reading.region(reading.region_count)),
            Target::Successor(group) if syntax.successors[group].arity == Arity::One => self.successor(group),
            Target::Successor(group) => self.while_commas(b'^', |reading| reading.successor(group)),
            Target::Result(_) | Target::AllResults | Target::Absent => Err(self.absent()),
        }
    }

    /// Reads items that start with `first`, with commas between them. A comma before anything else is left.
    #[inline]
    fn while_commas(&mut self, first: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while self.parser.text.peek() == first {
            item(self)?;
            let mut ahead = self.parser.text;
            if !ahead.eat(b',') || ahead.peek() != first {
                break;
            }
            self.parser.text = ahead;
        }
        Ok(())
    }

    #[inline]
    pub fn operand(&mut self, group: usize) -> Result<()> {
        self.parser.operand().map(|operand| self.draft.operands.push((group, operand)))
    }

    #[inline]
    pub fn operand_list(&mut self, group: usize) -> Result<()> {
        self.while_commas(b'%', |reading| reading.operand(group))
    }

    fn nested_operands(&mut self, group: usize) -> Result<()> {
        self.while_commas(b'(', |reading| {
            let operands = reading.parser.list(b"()", |parser| parser.operand())?;
            reading.draft.nested_sizes.push(operands.len() as i64);
            reading.draft.operands.extend(operands.into_iter().map(|operand| (group, operand)));
            Ok(())
        })
    }

    pub fn successor(&mut self, group: usize) -> Result<()> {
        self.parser.label().map(|label| self.draft.successors.push((group, label)))
    }

    #[inline]
    pub fn attributes(&mut self, has_keyword: bool) -> Result<()> {
        if matches!(self.parser.text.peek(), b',' | b'<' | b'A'..=b'z') && self.parser.text.peek_word() != b"loc" {
            self.clauses()?;
        }
        let is_present =
            if has_keyword { self.text().eat_token("attributes") } else { self.parser.text.peek() == b'{' };
        if is_present && !self.parser.text.rest().starts_with(b"{-#") { self.entries(b"{}") } else { Ok(()) }
    }

    /// A dictionary, in which the op's own attributes may be written in short.
    pub fn entries(&mut self, brackets: &[u8; 2]) -> Result<()> {
        let (op, syntax, is_full) = (self.name, self.syntax, brackets == b"{}");
        let (mut entries, in_syntax) = (Vec::new(), self.draft.attributes.len());
        self.parser.entries(brackets, &mut entries, |parser, name| match syntax.attribute(name) {
            Some(spec) if !is_full || parser.is_at_enum_case(spec.spelling) => {
                parser.spelled_attribute(op, spec.spelling)
            }
            _ => parser.attribute(),
        })?;
        for entry in entries {
            self.observe_written(entry.0);
            // LLVM 17 prints some attributes both in the op's syntax and in its dictionary.
            if self.draft.attributes[..in_syntax].contains(&entry) {
                continue;
            }
            let is_native = syntax
                .attributes
                .iter()
                .any(|spec| spec.symbol == entry.0 && super::spelling::is_native(spec.spelling));
            if is_native { &mut self.draft.properties } else { &mut self.draft.attributes }.push(entry);
        }
        Ok(())
    }

    /// `<{name = value}>`, or `<name = value>` with the values in short.
    fn properties(&mut self) -> Result<()> {
        let mut ahead = self.parser.text;
        match ahead.eat(b'<').then(|| ahead.peek()) {
            Some(b'{') => {
                self.parser.text = ahead;
                self.entries(b"{}").and_then(|()| self.text().expect(b'>'))
            }
            Some(_) if self.syntax.attribute(ahead.peek_word()).is_some() => self.entries(b"<>"),
            _ => Ok(()),
        }
    }

    /// `name = value`, `name(value)`, `name<value>` or a bare `name`, for the op's own attributes in any order.
    fn clauses(&mut self) -> Result<()> {
        let (syntax, start) = (self.syntax, self.parser.text.at);
        while syntax.may_have_clauses
            && !syntax.attributes.is_empty()
            && syntax.versions.overlaps(WITH_CLAUSES)
            && self.parser.text.is_on_same_line()
        {
            let mut ahead = self.parser.text;
            ahead.eat(b',');
            let word = ahead.peek_word();
            let Some(spec) = syntax.clause(word).filter(|spec| self.get(spec.name).is_none()) else {
                self.properties()?;
                break;
            };
            ahead.advance(word.len());
            let is_in_parentheses = !ahead.eat(b'=') && !matches!(spec.spelling, "unit" | "flag") && ahead.eat(b'(');
            self.parser.text = ahead;
            self.variable(syntax.target(spec.name))?;
            if is_in_parentheses {
                self.text().expect(b')')?;
            }
        }
        if self.parser.text.at > start {
            self.parser.evidence.observe(WITH_CLAUSES);
        }
        Ok(())
    }

    fn types(&mut self, target: Target) -> Result<()> {
        let (arity, short_type) = match target {
            Target::Operand(group) => (self.syntax.operands[group].arity, self.syntax.operands[group].short_type),
            Target::Result(group) => (self.syntax.results[group].arity, self.syntax.results[group].short_type),
            _ => (Arity::Many, None),
        };
        let start = self.parser.text.at;
        self.draft.types.clear();
        let is_for_nothing =
            matches!(target, Target::Operand(_) | Target::AllOperands) && self.types_of(target).next().is_none();
        let is_short = short_type.is_some() && self.parser.text.peek() == b'<';
        if arity == Arity::One || (!is_for_nothing && (is_short || self.parser.is_at_type())) {
            self.draft.types.push(self.parser.spelled_type(short_type)?);
            while arity == Arity::Many && self.wants_another_type(target) && self.text().eat(b',') {
                self.draft.types.push(self.parser.spelled_type(short_type)?);
            }
        }
        self.assign_types(target, start)
    }

    fn wants_another_type(&self, target: Target) -> bool {
        let is_operand = |operand: &&(usize, _)| target == Target::AllOperands || target == Target::Operand(operand.0);
        matches!(target, Target::Result(_) | Target::AllResults)
            || self.draft.operands.iter().filter(is_operand).nth(self.draft.types.len()).is_some()
    }

    #[inline]
    pub fn function_type(&mut self, inputs: Target, results: Target) -> Result<()> {
        if self.parser.text.peek() != b'(' {
            // An alias.
            let (start, ty) = (self.parser.text, self.parser.ty()?);
            let Type::Function { inputs: from, results: to } = self.parser.ir.context[ty].clone() else {
                return Err(start.expected("a function type"));
            };
            return self.set_types(inputs, &from).and_then(|()| self.set_types(results, &to));
        }
        self.type_list(inputs)?;
        self.text().expect_token("->")?;
        self.type_list(results)
    }

    /// One type, or any number in parentheses.
    #[inline]
    pub fn type_list(&mut self, target: Target) -> Result<()> {
        let (start, types) = (self.parser.text.at, &mut self.draft.types);
        types.clear();
        match self.parser.text.peek() {
            b'(' => self.parser.each_in(b"()", |parser| parser.ty().map(|ty| types.push(ty)))?,
            _ => types.push(self.parser.ty()?),
        }
        self.assign_types(target, start)
    }

    pub fn set_types(&mut self, target: Target, types: &[TypeId]) -> Result<()> {
        types.clone_into(&mut self.draft.types);
        self.assign_types(target, self.parser.text.at)
    }

    #[inline]
    fn assign_types(&mut self, target: Target, at: usize) -> Result<()> {
        let draft = &mut *self.draft;
        match target {
            Target::Result(group) => draft.results.extend(draft.types.iter().map(|&ty| (group, ty))),
            Target::AllResults => {
                draft.results.extend(spread(&self.syntax.results, draft.types.len()).zip(draft.types.iter().copied()))
            }
            Target::Operand(_) | Target::AllOperands => {
                if target == Target::AllOperands && !draft.operands.is_sorted_by_key(|operand| operand.0) {
                    draft.operands.sort_by_key(|operand| operand.0);
                }
                let mut count = 0;
                for (_, operand) in draft
                    .operands
                    .iter_mut()
                    .filter(|operand| target == Target::AllOperands || target == Target::Operand(operand.0))
                {
                    operand.ty = draft.types.get(count).copied();
                    count += 1;
                }
                if count != draft.types.len() {
                    return Err(Error::new(
                        at,
                        format!("there are {count} operands, and {} types for them", draft.types.len()),
                    ));
                }
            }
            _ => return Err(self.absent()),
        }
        Ok(())
    }
}
