//! A protobuf message whose fields are asked for by number. A field that is absent has its default value.

use unlower_decode::protobuf::{Field, Message};
use unlower_decode::{Notes, Result};

#[derive(Clone, Copy, Default)]
pub(super) struct Record<'a> {
    pub message: Message<'a>,
    /// A bit for each field number in the message, so that asking for another costs nothing.
    present: u128,
}

fn bit(number: u32) -> u128 {
    1 << number.min(u128::BITS - 1)
}

impl<'a> Record<'a> {
    /// Checks that `message` is a run of fields.
    pub fn of(message: Message<'a>) -> Result<Self> {
        let present = { message }.try_fold(0, |present, field| field.map(|field| present | bit(field.number)))?;
        Ok(Self { message, present })
    }

    pub fn offset(&self) -> usize {
        self.message.range().start
    }

    pub fn is_empty(&self) -> bool {
        self.present == 0
    }

    pub fn has(&self, number: u32) -> bool {
        self.present & bit(number) != 0
    }

    pub fn fields(&self, number: u32) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let mut rest = if self.has(number) { self.message } else { Message::default() };
        std::iter::from_fn(move || rest.find_map(|field| field.ok().filter(|field| field.number == number)))
    }

    pub fn integer(&self, number: u32) -> Result<i64> {
        self.fields(number).last().map_or(Ok(0), |field| field.integer())
    }

    pub fn boolean(&self, number: u32) -> Result<bool> {
        self.integer(number).map(|value| value != 0)
    }

    pub fn double(&self, number: u32) -> Result<f64> {
        self.fields(number).last().map_or(Ok(0.0), |field| field.double())
    }

    pub fn bytes(&self, number: u32) -> Result<&'a [u8]> {
        self.fields(number).last().map_or(Ok(&[]), |field| field.bytes())
    }

    pub fn text(&self, number: u32) -> Result<String> {
        self.bytes(number).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    pub fn integers(&self, number: u32) -> Result<Vec<i64>> {
        let mut values = Vec::new();
        self.fields(number).try_for_each(|field| field.each_integer(|value| values.push(value)))?;
        Ok(values)
    }

    pub fn record(&self, number: u32) -> Result<Self> {
        self.fields(number).last().map_or(Ok(Self::default()), |field| Self::of(field.message()?))
    }

    /// What `each` makes of every message in a repeated field.
    pub fn map<T>(&self, number: u32, mut each: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        self.fields(number).map(|field| each(Self::of(field.message()?)?)).collect()
    }

    /// The name of an enum's value, among `names` that have a space between them; its number if it is a newer one.
    pub fn variant(&self, number: u32, names: &str) -> Result<String> {
        self.integer(number).map(|value| variant_name(value, names))
    }

    /// Notes each field that `is_known` refuses, unless it is empty. `schema` names the message.
    pub fn note_unknown(&self, schema: &str, notes: &mut Notes, is_known: impl Fn(u32) -> bool) {
        for field in self.message.flatten().filter(|field| !is_known(field.number)) {
            note_unread(&field, schema, notes);
        }
    }
}

pub(super) fn note_unread(field: &Field<'_>, schema: &str, notes: &mut Notes) {
    if !field.bytes().is_ok_and(<[u8]>::is_empty) {
        notes.add(format!("Field {} of `{schema}` was not read", field.number));
    }
}

pub(super) fn variant_name(value: i64, names: &str) -> String {
    usize::try_from(value)
        .ok()
        .and_then(|index| names.split(' ').nth(index))
        .map_or_else(|| value.to_string(), str::to_owned)
}
