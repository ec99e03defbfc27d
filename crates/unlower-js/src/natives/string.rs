//! Strings, and the text of numbers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{first, position, regex, unknown_from};
use crate::limits::MAX_ARRAY_ITEMS;
use crate::machine::holes::has_holes;
use crate::machine::utf16::{offset, unit, units};
use crate::machine::value::{Value, number_text};
use crate::machine::{Flow, Machine};
use crate::source::url;

pub const METHODS: &[&str] = &[
    "slice",
    "indexOf",
    "lastIndexOf",
    "charCodeAt",
    "toUpperCase",
    "toLowerCase",
    "trim",
    "trimStart",
    "trimEnd",
    "repeat",
];
pub const FUNCTIONS: &[&str] = &[
    "split",
    "matches",
    "fromCharCode",
    "toFixed",
    "toExponential",
    "toRadix",
    "parseJson",
    "quote",
    "atob",
    "btoa",
    "decodeUri",
];

pub fn method(machine: &mut Machine, name: &'static str, this: &Value, arguments: &[Value]) -> Flow {
    if this.is_unknown() || arguments.iter().any(Value::is_uncertain) {
        return Ok(if this.is_unknown() { this.derived() } else { unknown_from(machine, arguments) });
    }
    let (text, [a, b]) = (machine.text(this)?, first(arguments));
    machine.charge_scan(&text);
    let result = match name {
        "slice" => {
            let length = units(&text);
            let [start, end] =
                [position(a, length, 0), position(b, length, length)].map(|it| offset(&text, it.unwrap_or(0)));
            text[start..end.max(start)].to_owned()
        }
        "indexOf" | "lastIndexOf" => {
            let needle = machine.text(a)?;
            // `as` saturates, and so takes a negative position to 0.
            let from = b.number().filter(|from| !from.is_nan()).map(|from| offset(&text, from as usize));
            let found = match name {
                "indexOf" => text[from.unwrap_or(0)..].find(&*needle).map(|at| at + from.unwrap_or(0)),
                _ => text[..from.map_or(text.len(), |from| text.floor_char_boundary(from + needle.len()))]
                    .rfind(&*needle),
            };
            return Ok(match found {
                Some(at) => units(&text[..at]).into(),
                None if has_holes(&text) => machine.derived(this),
                None => (-1.0).into(),
            });
        }
        "charCodeAt" if has_holes(&text) => return Ok(machine.derived(this)),
        "charCodeAt" => {
            let index = a.size().unwrap_or(u64::MAX) as usize;
            return Ok(unit(&text, index).map_or(f64::NAN, f64::from).into());
        }
        "toUpperCase" => text.to_uppercase(),
        "toLowerCase" => text.to_lowercase(),
        "trim" => text.trim().to_owned(),
        "trimStart" => text.trim_start().to_owned(),
        "trimEnd" => text.trim_end().to_owned(),
        _ => {
            let count = a.size().unwrap_or(0) as usize;
            match machine.too_long(text.len().saturating_mul(count)) {
                Some(unknown) => return Ok(unknown),
                None => text.repeat(count),
            }
        }
    };
    Ok(machine.string(result))
}

pub fn function(machine: &mut Machine, name: &'static str, _: &Value, arguments: &[Value]) -> Flow {
    let [a, b, c, d] = first(arguments);
    let takes_holes = matches!(name, "split" | "matches" | "quote");
    if a.is_unknown() || arguments.iter().skip(usize::from(takes_holes)).any(Value::is_uncertain) {
        return Ok(unknown_from(machine, arguments));
    }
    let (text, number) = (machine.text(a)?, a.number().unwrap_or(f64::NAN));
    machine.charge(text.len() / 4);
    let result = match name {
        "split" => {
            let separator = machine.text(b)?;
            let parts: Vec<Value> = match separator.is_empty() {
                true => text.chars().take(MAX_ARRAY_ITEMS).map(|character| character.to_string().into()).collect(),
                false => text.split(&*separator).take(MAX_ARRAY_ITEMS).map(Value::from).collect(),
            };
            machine.charge(text.len() + size_of_val(&parts[..]));
            return Ok(if parts.len() < MAX_ARRAY_ITEMS {
                machine.array(parts)
            } else {
                machine.beyond("MAX_ARRAY_ITEMS", MAX_ARRAY_ITEMS)
            });
        }
        "matches" => {
            let pattern = (machine.text(b)?, machine.text(c)?);
            return regex::matches(machine, &text, pattern, d.size().unwrap_or(0) as usize);
        }
        "fromCharCode" => arguments
            .iter()
            .map(|it| it.size().and_then(|code| char::from_u32(code as u32)).unwrap_or('\u{fffd}'))
            .collect(),
        "toFixed" if number.is_finite() => fixed(number, b.size().unwrap_or(0).min(100) as usize),
        "toRadix" if number.fract() == 0.0 && number.abs() < 1e18 => radix(number, b.size().unwrap_or(10).clamp(2, 36)),
        "toExponential" if number.is_finite() => {
            let text = b
                .size()
                .filter(|_| !b.is_nullish())
                .map_or(format!("{number:e}"), |digits| format!("{number:.*e}", digits.min(100) as usize));
            if text.contains("e-") { text } else { text.replace('e', "e+") }
        }
        "toFixed" | "toExponential" => number_text(number),
        "quote" => serde_json::Value::from(&*text).to_string(),
        "atob" if let Some(bytes) = url::base64(&text) => bytes.into_iter().map(char::from).collect(),
        "btoa" => STANDARD.encode(text.chars().map(|character| character as u8).collect::<Vec<_>>()),
        "decodeUri" => url::percent_decode(&text),
        "parseJson" if let Ok(json) = serde_json::from_str(&text) => return from_json(machine, &json),
        "parseJson" => return Ok(Value::unknown("JSON that does not parse")),
        _ => return Ok(a.derived()),
    };
    Ok(machine.string(result))
}

/// Rust rounds an exact tie to even, and JavaScript away from zero.
fn fixed(number: f64, digits: usize) -> String {
    let is_tie = format!("{:.*}", digits + 30, number).ends_with(&format!("5{}", "0".repeat(29)));
    let number = if is_tie { number.abs().next_up().copysign(number) } else { number + 0.0 };
    format!("{number:.digits$}")
}

fn radix(number: f64, radix: u64) -> String {
    let quotients =
        std::iter::successors(Some(number.abs() as u64), |rest| Some(rest / radix).filter(|&rest| rest > 0));
    let digits = quotients.filter_map(|rest| char::from_digit((rest % radix) as u32, radix as u32));
    digits.chain((number < 0.0).then_some('-')).collect::<Vec<_>>().into_iter().rev().collect()
}

fn from_json(machine: &mut Machine, json: &serde_json::Value) -> Flow {
    use serde_json::Value as Json;
    machine.nested(|machine| {
        Ok(match json {
            Json::Null => Value::Null,
            Json::Bool(value) => (*value).into(),
            Json::Number(number) => number.as_f64().unwrap_or(f64::NAN).into(),
            Json::String(text) => machine.string(text.clone()),
            Json::Array(items) => {
                let items = items.iter().map(|item| from_json(machine, item)).collect::<Flow<_>>()?;
                machine.array(items)
            }
            Json::Object(members) => {
                let object = machine.object().into();
                for (key, member) in members {
                    let member = from_json(machine, member)?;
                    machine.set(&object, key, member)?;
                }
                object
            }
        })
    })
}
