//! The fields that only describe a model, as attributes.

use unlower_decode::protobuf::Field;
use unlower_decode::{Result, excerpt};
use unlower_ir::{AttrId, NamedAttribute};

use super::{Reader, integer, text};
use crate::dialect::DEFAULT_DOMAIN;
use crate::schema::{Kind, Record, pair};

pub(super) type Entries = Vec<(&'static str, AttrId)>;

impl Reader<'_> {
    /// An entry for each of the record's fields that is among `fields`. Any other field is noted as unknown.
    pub(super) fn record(&mut self, record: &Record, fields: &[Field<'_>]) -> Result<Entries> {
        for field in fields.iter().filter(|field| record.fields.iter().all(|known| known.0 != field.number)) {
            self.notes.add(format!("Field {} of {} is not known, and is left out", field.number, record.message));
        }
        let mut entries = Entries::new();
        for &(number, name, kind) in record.fields {
            let parts: Vec<_> = fields.iter().copied().filter(|field| field.number == number).collect();
            entries.extend(self.described(kind, &parts)?.map(|value| (name, value)));
        }
        Ok(entries)
    }

    fn described(&mut self, kind: Kind, parts: &[Field<'_>]) -> Result<Option<AttrId>> {
        let (Some(last), context) = (parts.last(), &mut self.module.context) else { return Ok(None) };
        Ok(Some(match kind {
            Kind::Integer => context.integer(64, last.integer()?),
            Kind::Text if last.bytes()?.is_empty() => return Ok(None),
            Kind::Text => context.string(last.bytes()?),
            Kind::Integers => {
                let mut values = Vec::new();
                parts.iter().try_for_each(|part| part.each_integer(|value| values.push(value)))?;
                context.integer_array(64, &values)
            }
            Kind::Texts => {
                let texts = parts.iter().map(|part| Ok(context.string(part.bytes()?))).collect::<Result<Vec<_>>>()?;
                context.array(texts)
            }
            Kind::Pairs | Kind::Opsets => {
                let mut entries = Vec::new();
                for part in parts {
                    let (message, key) = (part.message()?, text(part.message()?, pair::KEY)?);
                    entries.push(match kind {
                        Kind::Pairs => (context.symbol(key), context.string(text(message, pair::VALUE)?)),
                        _ => {
                            let domain = if key.is_empty() { DEFAULT_DOMAIN.as_bytes() } else { key };
                            (context.symbol(domain), context.integer(64, integer(message, pair::VALUE)?))
                        }
                    });
                }
                self.dictionary(entries)
            }
            Kind::Records(record) => {
                let mut items = Vec::new();
                for part in parts {
                    let entries = self.record(record, &part.message()?.collect::<Result<Vec<_>>>()?)?;
                    items.push(self.module.context.record(entries));
                }
                self.module.context.array(items)
            }
        }))
    }

    /// A dictionary of `entries`, whose names may repeat or be empty. Of two with one name, the later counts.
    pub(super) fn dictionary(&mut self, mut entries: Vec<NamedAttribute>) -> AttrId {
        let (context, notes) = (&mut self.module.context, &mut self.notes);
        entries.reverse();
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by(|earlier, kept| {
            if earlier.0 == kept.0 && earlier.1 != kept.1 {
                notes.add(format!("`{}` is given two values, and only the last is kept", excerpt(&context[kept.0])));
            }
            earlier.0 == kept.0
        });
        if let Some(nameless) = entries.iter().position(|entry| context[entry.0].is_empty()) {
            notes.add("An attribute or a metadata entry has no name, and is left out".to_owned());
            entries.swap_remove(nameless);
        }
        context.dictionary(&mut entries)
    }
}
