//! The HLO text of the messages that attributes are made of.

use unlower_decode::{Error, Result};

use super::record::Record;
use crate::escape::quoted;
use crate::limits::RANK;
use crate::scanner::Scanner;
use crate::shape::joined;

/// `{1,2}`
pub(super) fn integers(record: Record<'_>, number: u32) -> Result<String> {
    record.integers(number).map(|values| braced(values, ","))
}

pub(super) fn braced<T: std::fmt::Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    format!("{{{}}}", joined(items, separator))
}

/// The integer fields of each message in a repeated field.
pub(super) fn rows<const N: usize>(record: Record<'_>, number: u32, fields: [u32; N]) -> Result<Vec<[i64; N]>> {
    record.map(number, |row| {
        let mut values = [0; N];
        values.iter_mut().zip(fields).try_for_each(|(value, number)| row.integer(number).map(|read| *value = read))?;
        Ok(values)
    })
}

/// A float as C's `%g` spells it, but with as many digits as tell it from its neighbours.
pub(super) fn float(value: impl std::fmt::Display + std::fmt::LowerExp) -> String {
    let scientific = format!("{value:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => value.to_string().to_lowercase(),
    }
}

/// Text that is one group in braces, such as JSON, needs no quotes.
pub(super) fn string_or_braced(bytes: &[u8]) -> String {
    let mut scanner = Scanner::new(bytes);
    let is_braced = bytes.starts_with(b"{") && scanner.skip_group().is_ok() && scanner.rest().is_empty();
    str::from_utf8(bytes).ok().filter(|_| is_braced).map_or_else(|| quoted(bytes), str::to_owned)
}

pub(super) fn frontend_attributes(attributes: Record<'_>) -> Result<String> {
    let mut entries = attributes.map(1, |entry| Ok((entry.text(1)?, string_or_braced(entry.bytes(2)?))))?;
    entries.sort();
    Ok(braced(entries.iter().map(|(key, value)| format!("{key}={value}")), ","))
}

pub(super) fn window(window: Record<'_>) -> Result<String> {
    const PARTS: [(&str, &[usize], Option<i64>); 6] = [
        ("size", &[0], None),
        ("stride", &[1], Some(1)),
        ("pad", &[2, 3], Some(0)),
        ("lhs_dilate", &[5], Some(1)),
        ("rhs_dilate", &[4], Some(1)),
        ("rhs_reversal", &[6], Some(0)),
    ];
    let rows = rows(window, 1, [1, 2, 3, 4, 5, 6, 7])?;
    let part = |(name, columns, default): (&str, &[usize], Option<i64>)| {
        let is_needed = rows.iter().any(|row| columns.iter().any(|&column| Some(row[column]) != default));
        let dimension = |row: &[i64; 7]| joined(columns.iter().map(|&column| row[column]), "_");
        is_needed.then(|| format!("{name}={}", joined(rows.iter().map(dimension), "x")))
    };
    Ok(braced(PARTS.into_iter().filter_map(part), " "))
}

pub(super) fn dim_labels(numbers: Record<'_>) -> Result<String> {
    let labels = |letters: [(u32, &str); 2], spatial: u32| {
        let mut labelled: Vec<(i64, String)> =
            numbers.integers(spatial)?.into_iter().zip((0..).map(|index: u32| index.to_string())).collect();
        for (number, letter) in letters {
            labelled.push((numbers.integer(number)?, letter.to_owned()));
        }
        let mut labels = Vec::new();
        for (axis, label) in labelled {
            let axis = usize::try_from(axis)
                .map_err(|_| Error::new(numbers.offset(), format!("a convolution has no dimension {axis}")))?;
            RANK.check(axis, numbers.offset())?;
            labels.resize(labels.len().max(axis + 1), "?".to_owned());
            labels[axis] = label;
        }
        Ok::<_, Error>(labels.concat())
    };
    Ok(format!(
        "{}_{}->{}",
        labels([(7, "b"), (8, "f")], 11)?,
        labels([(3, "i"), (4, "o")], 6)?,
        labels([(9, "b"), (10, "f")], 12)?
    ))
}

pub(super) fn slice(instruction: Record<'_>) -> Result<String> {
    let rows = rows(instruction, 17, [1, 2, 3])?;
    let length = if rows.iter().all(|row| row[2] == 1) { 2 } else { 3 };
    Ok(braced(rows.iter().map(|row| format!("[{}]", joined(&row[..length], ":"))), ", "))
}

pub(super) fn padding(config: Record<'_>) -> Result<String> {
    let rows = rows(config, 1, [1, 2, 3])?;
    let length = if rows.iter().all(|row| row[2] == 0) { 2 } else { 3 };
    Ok(joined(rows.iter().map(|row| joined(&row[..length], "_")), "x"))
}

/// `{0}: (2, {})`, with the kind of alias that a module's have.
pub(super) fn alias(alias: Record<'_>) -> Result<String> {
    let kind =
        if alias.has(4) { format!(", {}", alias.variant(4, "undefined may-alias must-alias")?) } else { String::new() };
    Ok(format!("{}: ({}, {}{kind})", integers(alias, 1)?, alias.integer(2)?, integers(alias, 3)?))
}

pub(super) fn result_accuracy(accuracy: Record<'_>) -> Result<String> {
    if !accuracy.has(2) {
        return Ok(format!("{{mode={}}}", accuracy.variant(1, "default highest")?));
    }
    let tolerance = accuracy.record(2)?;
    let (absolute, relative) = (float(tolerance.double(1)?), float(tolerance.double(2)?));
    Ok(format!("{{tolerance={{atol={absolute},rtol={relative},ulps={}}}}}", tolerance.integer(3)?))
}

pub(super) fn statistics(statistics: Record<'_>) -> Result<String> {
    let values =
        statistics.map(2, |statistic| Ok(format!("{}={}", statistic.text(1)?, float(statistic.double(2)?))))?;
    Ok(format!("{{visualizing_index={},{}}}", statistics.integer(1)?, values.join(",")))
}

/// `{lhs={…} rhs={…}}`, with what `side` spells inside each.
fn both_sides(config: Record<'_>, side: impl Fn(Record<'_>) -> Result<String>) -> Result<String> {
    let present = [(1, "lhs"), (2, "rhs")].into_iter().filter(|&(number, _)| config.has(number));
    let sides = present.map(|(number, name)| Ok(format!("{name}={{{}}}", side(config.record(number)?)?)));
    sides.collect::<Result<Vec<_>>>().map(|sides| braced(sides, " "))
}

pub(super) fn sparsity(config: Record<'_>) -> Result<String> {
    both_sides(config, |side| {
        let [kept, block, dimension, stride, operand] = [1, 2, 3, 4, 5].map(|number| side.integer(number));
        Ok(format!("sparsity={}x{} dimension={} stride={} idx={}", kept?, block?, dimension?, stride?, operand?))
    })
}

pub(super) fn block_scaling(config: Record<'_>) -> Result<String> {
    both_sides(config, |side| {
        let mut text = format!("scale_idx={}", side.integer(1)?);
        for (number, name) in (2..).zip(["zero_idx", "strides", "steps", "block_sizes"]).filter(|part| side.has(part.0))
        {
            text += &format!(" {name}={}", joined(side.integers(number)?, "x"));
        }
        Ok(text)
    })
}

/// `{({"a" {0}}, {})}`: for each array in the result, the one that it was before optimisation.
pub(super) fn origin(value: Record<'_>) -> Result<String> {
    if value.boolean(2)? {
        return Ok("{()}".to_owned());
    }
    let (mut text, mut previous) = (String::new(), Vec::new());
    value.map(1, |element| {
        let (path, array) = (element.integers(1)?, element.record(2)?);
        if !text.is_empty() {
            // The tuple that holds both leaves stays open.
            let shared = previous.iter().zip(&path).take_while(|(a, b)| a == b).count() + 1;
            text += &format!(
                "{}, {}",
                ")".repeat(previous.len().saturating_sub(shared)),
                "(".repeat(path.len().saturating_sub(shared))
            );
        } else {
            text += &"(".repeat(path.len());
        }
        let name = array.has(1).then(|| array.bytes(1).map(quoted)).transpose()?;
        text += &braced(name.into_iter().chain(array.has(2).then(|| integers(array, 2)).transpose()?), " ");
        previous = path;
        Ok(())
    })?;
    let calls = if value.has(3) { format!(",[{}]", quoted(value.bytes(3)?)) } else { String::new() };
    Ok(format!("{{{text}{}{calls}}}", ")".repeat(previous.len())))
}
