//! The attributes that only describe a model, as fields.

use std::io;

use unlower_ir::{AttrId, Attribute, Context};

use super::encoded::Encoded;
use super::refusal;
use crate::dialect::DEFAULT_DOMAIN;
use crate::schema::{Kind, Record, pair};

/// The fields of `record` for which `dictionary` has an entry.
pub(super) fn record<'m>(context: &Context, record: &Record, dictionary: AttrId) -> io::Result<Encoded<'m>> {
    let mut message = Encoded::default();
    for &(number, name, kind) in record.fields {
        let Some(value) = context.entry(dictionary, name) else { continue };
        let wrong = || refusal(format!("`{name}` does not hold what that field of {} does", record.message));
        let text = |value| context.as_string(value).map(|text| &context[text]).ok_or_else(wrong);
        match (kind, context.plain(value)) {
            (Kind::Integer, _) => message.integer(number, context.as_integer(value).ok_or_else(wrong)?),
            (Kind::Text, _) => message.text(number, text(value)?)?,
            (Kind::Integers, _) => {
                context
                    .as_integers(value)
                    .ok_or_else(wrong)?
                    .into_iter()
                    .for_each(|item| message.integer(number, item));
            }
            (Kind::Texts, Attribute::Array(items)) => {
                items.iter().try_for_each(|&item| message.text(number, text(item)?))?
            }
            (Kind::Records(inner), Attribute::Array(items)) => {
                items.iter().try_for_each(|&item| message.message(number, self::record(context, inner, item)?))?;
            }
            (Kind::Pairs, Attribute::Dictionary(entries)) => {
                for &(key, value) in entries {
                    let mut entry = Encoded::default();
                    entry.text(pair::KEY, &context[key])?;
                    entry.text(pair::VALUE, text(value)?)?;
                    message.message(number, entry)?;
                }
            }
            (Kind::Opsets, Attribute::Dictionary(entries)) => {
                for &(domain, version) in entries {
                    message
                        .message(number, opset(&context[domain], context.as_integer(version).ok_or_else(wrong)?)?)?;
                }
            }
            _ => return Err(wrong()),
        }
    }
    Ok(message)
}

pub(super) fn opset<'m>(domain: &[u8], version: i64) -> io::Result<Encoded<'m>> {
    let mut message = Encoded::default();
    message.text(pair::KEY, if domain == DEFAULT_DOMAIN.as_bytes() { b"" } else { domain })?;
    message.integer(pair::VALUE, version);
    Ok(message)
}
