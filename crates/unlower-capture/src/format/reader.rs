//! From a file to its call list.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use serde::de::{Deserialize, DeserializeSeed};
use unlower_calls::{Call, CallList, Context, Message, Mode, Observed, Snapshot, Value};

use super::records::{Batch, End, Note, Origin};
use super::sites::Stacks;
use super::values::{AnyValue, Calls, Realm, Scope, Shared, find};
use super::{BATCH, CONSOLE, END, Error, FRAME, Kind, ORIGIN, PAYLOAD, Records, SOURCE};

fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, String> {
    serde_json::from_slice(body).map_err(|error| error.to_string())
}

fn malformed(offset: usize, why: String) -> Error {
    Error::at(offset, format!("a record of the capture is malformed: {why}"))
}

/// What a capture is of. Only its first record is read.
pub fn origin(bytes: &[u8]) -> Result<Origin, Error> {
    let mut records = Records::new(bytes)?;
    match records.next()? {
        Some(first) if first.kind == ORIGIN => parse(&bytes[first.body]).map_err(|why| malformed(first.offset, why)),
        _ => Err(Error::at(records.offset, "the capture ends before it says what it is of")),
    }
}

/// Reads a capture. Payloads are slices of `bytes`. One that is incomplete says so in its first limitation.
pub fn read(bytes: Bytes) -> Result<CallList, Error> {
    let mut records = Records::new(&bytes)?;
    let mut reader = Reader::default();
    while let Some(record) = records.next()? {
        reader.add(record.kind, bytes.slice(record.body)).map_err(|why| malformed(record.offset, why))?;
        if reader.end.is_some() && records.offset < bytes.len() {
            return Err(Error::at(records.offset, "there are bytes after the end of the capture"));
        }
    }
    Ok(reader.finish())
}

#[derive(Default)]
struct Reader {
    list: CallList,
    origin: Origin,
    /// None for a realm of which no more can be read.
    realms: Vec<Option<Realm>>,
    shared: Shared,
    stacks: Stacks,
    /// Draws in bundles that ran with different counts.
    varying: BTreeSet<usize>,
    limitations: BTreeSet<String>,
    end: Option<End>,
}

impl Reader {
    fn add(&mut self, kind: Kind, body: Bytes) -> Result<(), String> {
        match kind {
            ORIGIN => self.origin = parse(&body)?,
            PAYLOAD => self.shared.payloads.push(body),
            BATCH => self.add_batch(parse(&body)?)?,
            FRAME => self.stacks.add_frame(parse(&body)?),
            SOURCE => self.stacks.add_source(parse(&body)?)?,
            CONSOLE => {
                let after_calls = self.list.calls.len();
                self.list.messages.push(Message { kind: "console".into(), text: parse(&body)?, after_calls });
            }
            END => self.end = Some(parse(&body)?),
            _ => {
                self.limitations.insert("The capture has records that only a later unlower reads.".into());
            }
        }
        Ok(())
    }

    fn add_batch(&mut self, batch: Batch) -> Result<(), String> {
        let index = batch.realm;
        if index == self.realms.len() {
            self.realms.push(Some(Realm::default()));
            let realm = batch.name.as_deref().unwrap_or_default().into();
            self.list.contexts.push(Context { realm, ..Context::default() });
        }
        find(&self.realms, index, "realm")?;
        let Some(mut realm) = self.realms[index].take() else { return Ok(()) };
        // These are the page's own words. If they make no sense, the other realms are still good.
        match self.add_calls(&mut realm, batch) {
            Ok(()) => self.realms[index] = Some(realm),
            Err(why) => {
                let (name, count) = (&self.list.contexts[index].realm, realm.calls.len());
                self.limitations.insert(format!("The calls of {name} are incomplete after the first {count}: {why}."));
            }
        }
        Ok(())
    }

    fn add_calls(&mut self, realm: &mut Realm, batch: Batch) -> Result<(), String> {
        realm.methods.extend(batch.methods.into_iter().map(Arc::from));
        realm.payloads.extend(batch.payloads);
        for stack in batch.stacks {
            realm.stacks.push(self.stacks.add_stack(stack)?);
        }
        let mut scope = Scope { realm, shared: &mut self.shared };
        Calls { scope: &mut scope, context: batch.realm as u32, calls: &mut self.list.calls }
            .deserialize(batch.calls)
            .map_err(|error| error.to_string())?;
        batch.notes.into_iter().try_for_each(|note| self.add_note(realm, note))
    }

    fn add_note(&mut self, realm: &mut Realm, note: Note) -> Result<(), String> {
        let mut scope = Scope { realm, shared: &mut self.shared };
        let calls = &mut self.list.calls;
        let index = |scope: &Scope, call| find(&scope.realm.calls, call, "call").copied();
        match note {
            Note::Range { call, payload } => {
                let bytes = scope.payload(payload)?;
                match &mut calls[index(&scope, call)?].result {
                    Value::Data(range) if range.byte_length == Some(bytes.len() as u64) => {
                        Arc::make_mut(range).bytes = Some(bytes);
                    }
                    _ => return Err(format!("call {call} mapped no range of {} bytes", bytes.len())),
                }
            }
            Note::Counts { call, counts } => {
                let call = index(&scope, call)?;
                if *observed(&mut calls[call]).indirect_counts.get_or_insert_with(|| counts.clone()) != counts {
                    self.varying.insert(call);
                }
            }
            Note::Time { call, nanoseconds } => {
                let total = observed(&mut calls[index(&scope, call)?]).gpu_nanoseconds.get_or_insert(0);
                *total = total.saturating_add(nanoseconds);
            }
            Note::Snapshot { call, buffer, offset, after, payload } => {
                let (buffer, bytes) = (scope.object(buffer), scope.payload(payload)?);
                let snapshot = Snapshot { buffer, offset, is_after: after, bytes };
                observed(&mut calls[index(&scope, call)?]).snapshots.push(snapshot);
            }
            Note::Properties { call, value } => {
                let mut properties = AnyValue(&mut scope).deserialize(&*value).map_err(|error| error.to_string())?;
                let call = &mut calls[index(&scope, call)?];
                if let (Value::Record(members), "GPU.requestAdapter") = (&mut properties, &*call.name) {
                    let facts = [("browser", &self.origin.browser), ("address", &self.origin.address)];
                    members.extend(facts.map(|(name, text)| (name.into(), Value::String(text.as_str().into()))));
                }
                observed(call).properties = properties;
            }
            Note::Failed { call } => calls[index(&scope, call)?].result = Value::Absent,
            Note::Message { after_calls, kind, text } => {
                let last = after_calls.checked_sub(1).map(|call| index(&scope, call)).transpose()?;
                let after_calls = last.map_or(0, |call| call + 1);
                self.list.messages.push(Message { kind: kind.into(), text, after_calls });
            }
            Note::Limitation(text) => {
                self.limitations.insert(text);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> CallList {
        let mut list = self.list;
        list.mode = Mode::Capture;
        self.stacks.resolve(&mut list);
        for &call in &self.varying {
            observed(&mut list.calls[call]).indirect_counts = None;
        }
        let is_uncounted = |call: &&Call| {
            call.name.ends_with("Indirect") && call.observed.as_ref().is_none_or(|seen| seen.indirect_counts.is_none())
        };
        let uncounted = list.calls.iter().filter(is_uncounted).count();
        if uncounted > 0 {
            self.limitations.insert(format!(
                "The counts of {uncounted} of the indirect calls are not known: they did not run, their device was \
                 gone before they were read, or they are in a bundle that ran with different counts."
            ));
        }
        let mut end = self.end.unwrap_or_else(|| End {
            incomplete: Some("the file was cut short, or unlower was ended while it recorded".into()),
            ..End::default()
        });
        self.limitations.extend(end.limitations);
        end.limitations = self.limitations.into_iter().collect();
        list.limitations = end.into_limitations();
        list
    }
}

fn observed(call: &mut Call) -> &mut Observed {
    call.observed.get_or_insert_default()
}
