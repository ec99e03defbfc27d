//! Regular expressions.

use std::rc::Rc;

use regex_lite::{Regex, RegexBuilder};

use crate::limits::MAX_ARRAY_ITEMS;
use crate::machine::utf16::{offset, units};
use crate::machine::value::{Text, Value};
use crate::machine::{Flow, Machine};

/// A compiled pattern may take this much memory.
const PATTERN_BYTES: usize = 1 << 16;

/// The matches from an index on: all with the flag `g`, or else the first. The flag `q` makes the pattern plain text.
pub fn matches(machine: &mut Machine, text: &str, pattern: (Text, Text), from: usize) -> Flow {
    let limit = if pattern.1.contains('g') { MAX_ARRAY_ITEMS } else { 1 };
    if !machine.patterns.contains_key(&pattern) {
        machine.charge(PATTERN_BYTES.min(pattern.0.len() * 64));
    }
    let compiled =
        machine.patterns.entry(pattern).or_insert_with_key(|(source, flags)| compile(source, flags).map(Rc::new));
    let Some(regex) = compiled.clone() else {
        return Ok(Value::unknown(
            "a regular expression with look-around or a back-reference, which the analysis does not run",
        ));
    };
    let (mut found, mut at) = (Vec::new(), offset(text, from));
    let (mut counted, mut index) = (0, 0);
    while let Some(captures) =
        Some(at).filter(|&at| at <= text.len() && found.len() < limit).and_then(|at| regex.captures_at(text, at))
    {
        let Some(whole) = captures.get(0) else { break };
        index += units(&text[counted..whole.start()]);
        counted = whole.start();
        machine.charge((whole.end() - at) * 8 + whole.len() * captures.len());
        at = whole.end() + if whole.is_empty() { text[counted..].chars().next().map_or(1, char::len_utf8) } else { 0 };
        let group = |group: Option<regex_lite::Match>| group.map_or(Value::Undefined, |it| it.as_str().into());
        let entry = machine.nested(|machine| Ok(machine.array(captures.iter().map(group).collect())))?;
        machine.set(&entry, "index", index.into())?;
        machine.set(&entry, "end", (index + units(whole.as_str())).into())?;
        if regex.capture_names().flatten().next().is_some() {
            let groups = machine.object().into();
            regex
                .capture_names()
                .flatten()
                .try_for_each(|name| machine.set(&groups, name, group(captures.name(name))))?;
            machine.set(&entry, "groups", groups)?;
        }
        found.push(entry);
    }
    machine.charge(if found.len() < limit { text.len().saturating_sub(at) * 8 } else { 0 });
    Ok(machine.array(found))
}

/// Translates what the two syntaxes spell differently.
fn compile(source: &str, flags: &str) -> Option<Regex> {
    let (mut pattern, mut is_in_class) = (String::new(), false);
    let mut rest = if flags.contains('q') {
        pattern = regex_lite::escape(source);
        ""
    } else {
        source
    };
    while let Some(character) = rest.chars().next() {
        let mut taken = character.len_utf8();
        let is_count = || {
            rest[1..].split_once('}').is_some_and(|(count, _)| {
                count.starts_with(|first: char| first.is_ascii_digit())
                    && count.bytes().all(|it| it.is_ascii_digit() || it == b',')
            })
        };
        match character {
            '\\' => {
                let escaped = rest[1..].chars().next()?;
                taken += escaped.len_utf8();
                pattern += &if escaped.is_ascii_alphanumeric() {
                    format!("\\{escaped}")
                } else {
                    regex_lite::escape(&rest[1..taken])
                };
            }
            '[' if !is_in_class && rest.starts_with("[^]") => (pattern, taken) = (pattern + "[\\s\\S]", 3),
            '[' | '&' | '~' if is_in_class => pattern.extend(['\\', character]),
            '{' if !is_in_class && !is_count() => pattern += "\\{",
            _ => {
                is_in_class = character == '[' || is_in_class && character != ']';
                pattern.push(character);
            }
        }
        rest = &rest[taken..];
    }
    let mut builder = RegexBuilder::new(&pattern);
    builder
        .case_insensitive(flags.contains('i'))
        .multi_line(flags.contains('m'))
        .dot_matches_new_line(flags.contains('s'));
    builder.crlf(true).size_limit(PATTERN_BYTES).build().ok()
}
