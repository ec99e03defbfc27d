//! Reads an op by recognising it. A model's layers repeat, so most lines differ from an earlier one only in
//! the names of their values and in their location.
//!
//! A line's key is its text with each operand replaced by that operand's type, and by which earlier operand
//! it equals. Nothing else can change what the line means.

use hashbrown::HashMap;
use unlower_ir::{AttrId, LocId, OpId, Symbol, TypeId, ValueId};

use super::Parser;
use super::scanner::Scanner;

const LONGEST_LINE: usize = 2048;
const MOST_OPERANDS: usize = 16;
const MOST_REMEMBERED: usize = 1 << 14;

struct Remembered {
    name: Symbol,
    properties: AttrId,
    attributes: AttrId,
    /// For each operand, its place among the values in the text.
    operands: Box<[u8]>,
    results: Box<[TypeId]>,
}

#[derive(Default)]
pub(super) struct Repeats {
    remembered: HashMap<Box<[u8]>, Remembered>,
    /// The current line's key and values, and where its op ends.
    key: Vec<u8>,
    values: Vec<ValueId>,
    end: usize,
}

/// The length of a line without its location, if it has none or an alias at its very end.
fn without_location(line: &[u8]) -> usize {
    let line = line.trim_ascii_end();
    let Some(alias) = line.strip_suffix(b")") else { return line.len() };
    let name = alias.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    alias[..alias.len() - name].strip_suffix(b" loc(#").map_or(line.len(), <[u8]>::len)
}

impl Parser<'_, '_> {
    /// Reads an op from its name on: from memory if it can, and otherwise with `parse`.
    #[inline]
    pub(super) fn repeated_or<E>(
        &mut self,
        named_results: usize,
        parse: impl FnOnce(&mut Self) -> Result<OpId, E>,
    ) -> Result<OpId, E> {
        let start = self.text;
        let has_key = self.make_key(named_results).is_some();
        self.text = start;
        if has_key && let Some(op) = self.recall() {
            return Ok(op);
        }
        let notes = self.notes.total();
        let op = parse(self)?;
        let is_plain = self.ir.regions(op).is_empty() && self.notes.total() == notes;
        if has_key && is_plain && self.text.previous_end == self.repeats.end {
            self.remember(op);
        }
        Ok(op)
    }

    fn make_key(&mut self, named_results: usize) -> Option<()> {
        let rest = self.text.rest();
        let line = &rest[..memchr::memchr(b'\n', &rest[..rest.len().min(LONGEST_LINE)])?];
        let (mut copied, mut searched, end) = (self.text.at, self.text.at, self.text.at + without_location(line));
        let source = &self.text.source[..end];
        self.repeats.end = end;
        self.repeats.values.clear();
        self.repeats.key.clear();
        self.repeats.key.extend((named_results as u32).to_le_bytes());
        while let Some(stop) =
            memchr::memchr3(b'%', b'"', b'^', source.get(searched..)?).map(|skipped| searched + skipped)
        {
            self.text.at = stop;
            if source[stop] != b'%' {
                self.text.raw_string().ok()?;
                searched = self.text.previous_end;
                continue;
            }
            let value = self.operand().ok()?.value?;
            let (ty, Repeats { key, values, .. }) = (self.ir[value].ty, &mut self.repeats);
            (ty != TypeId::UNKNOWN && values.len() < MOST_OPERANDS).then_some(())?;
            key.extend_from_slice(&source[copied..=stop]);
            key.extend((ty.index() as u32).to_le_bytes());
            key.push(values.iter().position(|&earlier| earlier == value).unwrap_or(values.len()) as u8);
            values.push(value);
            (copied, searched) = (self.text.previous_end, self.text.previous_end);
        }
        self.repeats.key.extend_from_slice(&source[copied..]);
        Some(())
    }

    fn recall(&mut self) -> Option<OpId> {
        let Repeats { remembered, key, values, end } = &self.repeats;
        let known = remembered.get(&key[..])?;
        let mut after = Scanner { at: *end, ..self.text };
        after.advance(0);
        // This time the op might go on in the next line.
        (after.is_at_token("loc") || matches!(after.peek(), b'%' | b'}')).then_some(())?;
        self.text = after;
        let op = self.ir.add_op(known.name, LocId::UNKNOWN);
        (self.ir[op].properties, self.ir[op].attributes) = (known.properties, known.attributes);
        known.operands.iter().for_each(|&place| self.ir.add_operand(op, values[usize::from(place)]));
        for &ty in &known.results {
            self.ir.add_result(op, ty);
        }
        Some(op)
    }

    fn remember(&mut self, op: OpId) {
        let (Repeats { remembered, key, values, .. }, ir) = (&mut self.repeats, &*self.ir);
        let place = |operand: &ValueId| values.iter().position(|value| value == operand).map(|place| place as u8);
        let Some(operands) = ir.operands(op).iter().map(place).collect() else { return };
        // A name that is no operand stands inside an attribute, whose text the key would not tell apart.
        if !values.iter().all(|value| ir.operands(op).contains(value)) {
            return;
        }
        if remembered.len() == MOST_REMEMBERED {
            remembered.clear();
        }
        let results = ir.results(op).map(|result| ir[result].ty).collect();
        remembered.insert(
            key[..].into(),
            Remembered {
                name: ir[op].name,
                properties: ir[op].properties,
                attributes: ir[op].attributes,
                operands,
                results,
            },
        );
    }
}
