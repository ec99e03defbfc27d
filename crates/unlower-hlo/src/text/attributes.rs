//! The `, name=value` lists of modules, computations and instructions.

use unlower_decode::Result;
use unlower_ir::{LocId, NamedAttribute};

use super::Reader;
use super::instruction::undefined;
use crate::attributes::Reference;
use crate::scanner::Scanner;

impl<'a> Reader<'a> {
    /// Those of a module or a computation.
    pub(super) fn outer_attributes(&mut self) -> Result<Vec<NamedAttribute>> {
        let mut entries = Vec::new();
        while self.scanner.eat(b',') {
            let (start, name) = self.attribute_name()?;
            entries.push(self.attribute_value(start, name)?);
        }
        Ok(entries)
    }

    /// Adds an instruction's attributes to `entries`, and returns the location that its metadata gives.
    #[inline]
    pub(super) fn instruction_attributes(&mut self) -> Result<LocId> {
        let mut location = LocId::UNKNOWN;
        while self.scanner.eat(b',') {
            if self.scanner.eat_adjacent(b" metadata=") {
                location = self.metadata()?;
            } else if let Some(known) = self.repeated_attribute() {
                self.entries.push(known);
            } else {
                let (start, name) = self.attribute_name()?;
                match Reference::of(name) {
                    Some(reference) => self.references(name, reference).map(|entry| self.entries.push(entry))?,
                    None if name == b"metadata" => location = self.metadata()?,
                    None => self.attribute_value(start, name).map(|entry| self.entries.push(entry))?,
                }
            }
        }
        Ok(location)
    }

    /// Takes an attribute that has no space in it and was read before.
    #[inline]
    fn repeated_attribute(&mut self) -> Option<NamedAttribute> {
        self.scanner.peek();
        let token = self.scanner.token();
        self.attributes.get(token).copied().inspect(|_| self.scanner.at += token.len())
    }

    /// Returns where the name starts, and the name.
    fn attribute_name(&mut self) -> Result<(usize, &'a [u8])> {
        let named = (self.scanner.start(), self.scanner.name("an attribute")?);
        self.scanner.expect(b'=').map(|()| named)
    }

    fn attribute_value(&mut self, name_start: usize, name: &[u8]) -> Result<NamedAttribute> {
        let scanner = &mut self.scanner;
        let (start, first) = (scanner.start(), scanner.peek());
        // The padding of a scalar is spelled as nothing.
        if name != b"padding" || matches!(first, b'0'..=b'9' | b'-') {
            scanner.skip_value()?;
        }
        // These two have a space in them.
        if name == b"replica_groups"
            && scanner.since(start).starts_with(b"mesh")
            && !scanner.since(start).ends_with(b"}")
        {
            if scanner.eat_device_ids() {
                scanner.skip_group()?;
            }
            scanner.skip_value()?;
        } else if name == b"literal" && first != b'(' {
            scanner.skip_value()?;
        }
        if let Some(&known) = self.attributes.get(scanner.since(name_start)) {
            return Ok(known);
        }
        let notes = self.graph.notes.total();
        let attribute = self.graph.attribute(name, scanner.since(start));
        // Notes count every use.
        if self.graph.notes.total() == notes {
            self.attributes.insert(scanner.since(name_start), attribute);
        }
        Ok(attribute)
    }

    fn references(&mut self, name: &[u8], reference: Reference) -> Result<NamedAttribute> {
        let mut scanner = self.scanner;
        let targets = match reference {
            Reference::Computation => vec![self.called_computation(&mut scanner)?],
            Reference::Computations => scanner.list(b"{}", |scanner| self.called_computation(scanner))?,
            Reference::Instructions => scanner.list(b"{}", |scanner| {
                let (start, name) = (scanner.start(), scanner.name("an instruction")?);
                match self.names.find(&self.graph, name) {
                    Some(value) => Ok(self.graph.name_of(value).to_vec()),
                    None if self.loose_parameter.is_some() => Ok(name.to_vec()),
                    None => Err(undefined(name, start)),
                }
            })?,
        };
        self.scanner = scanner;
        Ok(self.graph.reference_attribute(name, reference, &targets))
    }

    /// A computation's name, or its instructions in braces.
    fn called_computation(&mut self, scanner: &mut Scanner<'a>) -> Result<Vec<u8>> {
        if scanner.peek() != b'{' {
            let name = scanner.name("a computation")?;
            self.called.push(self.graph.context().symbol(name));
            return Ok(name.to_vec());
        }
        let (name, start) = (self.unused_computation_name(), scanner.at);
        scanner.skip_group()?;
        self.inline_computations.push_back((name.clone(), scanner.rewound(start)));
        Ok(name)
    }
}
