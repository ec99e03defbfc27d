//! Values as the call list has them.

use std::sync::Arc;

use unlower_calls::{self as calls, ArrayKind, Data, Piece};

use super::heap::{Kind, List};
use super::memory::{Bytes, View};
use super::value::{Unknown, Value};
use super::{Flow, Machine};
use crate::limits::MAX_ARGUMENT_DEPTH;

impl Machine<'_, '_> {
    pub(super) fn describe(&mut self, value: &Value, depth: usize) -> Flow<calls::Value> {
        self.charge(4 * size_of::<calls::Value>());
        // An object that may be missing can only be passed where it is not.
        let value = Some(value.present())
            .filter(|it| it.id().is_some() && depth > 0 || self.is_gpu_or_data(it))
            .unwrap_or(value);
        let id = match value {
            Value::Undefined | Value::Null => return Ok(calls::Value::Absent),
            Value::Bool(value) => return Ok(calls::Value::Bool(*value)),
            Value::Number(number) => return Ok(calls::Value::Number(*number)),
            Value::String(text) => return Ok(self.describe_text(text)),
            Value::Unknown(unknown) => return Ok(calls::Value::Unknown(self.describe_unknown(unknown))),
            Value::Object(id) => *id,
        };
        if let Some(view) = self.view(value) {
            return Ok(calls::Value::Data(Arc::new(self.describe_data(&view))));
        }
        match self.heap[id].kind {
            Kind::Gpu => return Ok(calls::Value::Object(self.recording.object_id(id))),
            Kind::Plain | Kind::Array(_) | Kind::Proxy { .. }
                if depth < MAX_ARGUMENT_DEPTH && !self.heap[id].is_untracked => {}
            _ => return self.describe(&Value::unknown("an object that no descriptor has"), depth),
        }
        self.enclosing.truncate(depth);
        if self.enclosing.contains(&id) {
            return self.describe(&Value::unknown("an object that contains itself"), depth);
        }
        self.enclosing.push(id);
        if self.find(id, "@@iterator").is_some() {
            let (iteration, mut list) = (self.iterate(value)?, List::default());
            self.drain(iteration, &mut list)?;
            let end = list
                .tail
                .as_ref()
                .filter(|tail| tail.candidates.is_empty())
                .map(|tail| Value::unknown(tail.reason.clone()));
            let items = list.items.iter().chain(list.candidates()).chain(&end);
            return Ok(calls::Value::List(
                items.map(|item| self.nested(|it| it.describe(item, depth + 1))).collect::<Flow<_>>()?,
            ));
        }
        let mut members = Vec::new();
        for key in self.keys(value, false) {
            let member = self.get(value, &key)?;
            if !matches!(member, Value::Undefined) && !self.heap.is_function(&member) {
                let key = key.replace(super::holes::is_hole, "…").into();
                members.push((key, self.nested(|machine| machine.describe(&member, depth + 1))?));
            }
        }
        if let Some(reason) = self.heap[id].open.clone() {
            members.push(("...".into(), self.describe(&Value::unknown(reason), depth)?));
        }
        Ok(calls::Value::Record(members))
    }

    fn is_gpu_or_data(&self, value: &Value) -> bool {
        matches!(self.heap.kind(value), Some(Kind::Gpu | Kind::View(_) | Kind::Buffer(_)))
    }

    fn describe_unknown(&mut self, unknown: &Unknown) -> Arc<calls::Unknown> {
        let expression = unknown.at.get().or(self.at).map(|at| self.sources.excerpt(at)).unwrap_or_default();
        self.charge(expression.len() + unknown.reason.len());
        Arc::new(calls::Unknown { expression: expression.into(), reason: Arc::from(&*unknown.reason) })
    }

    pub(super) fn describe_text(&mut self, text: &str) -> calls::Value {
        self.charge(text.len());
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (at, character) in text.char_indices() {
            if let Some(unknown) = self.holes.unknown(character).cloned() {
                pieces.extend((at > start).then(|| Piece::Text(text[start..at].into())));
                pieces.push(Piece::Hole(self.describe_unknown(&unknown)));
                start = at + character.len_utf8();
            }
        }
        pieces.extend((text.len() > start).then(|| Piece::Text(text[start..].into())));
        match &pieces[..] {
            [] | [Piece::Text(_)] => calls::Value::String(text.into()),
            [Piece::Hole(unknown)] => calls::Value::Unknown(unknown.clone()),
            _ => calls::Value::Template(pieces.into()),
        }
    }

    pub(super) fn describe_data(&mut self, view: &View) -> Data {
        let Some(memory) = self.memory(view.buffer) else { return Data::default() };
        let byte_length = view.byte_length();
        let end = view.offset.zip(byte_length).map(|(start, length)| start + length);
        let stores = view.offset.iter().flat_map(|&start| memory.stores.within(start, end));
        let stores: Vec<_> = stores
            .map(|((at, _), store)| calls::Store { expression: at.map(|at| self.sources.excerpt(at).into()), ..store })
            .collect();
        let bytes = self.known_bytes(view);
        let is_readback = memory.mapping.is_some() && matches!(memory.content, Bytes::Unknown(_));
        let data = Data {
            array: memory.array.filter(|_| view.kind == ArrayKind::ArrayBuffer).or(Some(view.kind)),
            name: memory.name.as_deref().map(Arc::from),
            byte_length,
            bytes: bytes.map(Into::into),
            site: memory.site,
            uses: if is_readback { memory.uses.clone() } else { Vec::new() },
            stores,
        };
        self.charge(data.bytes.as_ref().map_or(0, |bytes| bytes.len()) + 2 * size_of_val(&data.stores[..]));
        data
    }
}
