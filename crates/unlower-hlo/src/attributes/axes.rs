//! Attributes that say something about each dimension: windows, slices, padding and convolution labels.

use unlower_decode::Result;
use unlower_ir::{AttrId, Context};

use crate::scanner::Scanner;

/// The parts of a window that are a number for each dimension, and their defaults.
const WINDOW_PARTS: [(&str, i64); 5] =
    [("size", 1), ("stride", 1), ("lhs_dilate", 1), ("rhs_dilate", 1), ("rhs_reversal", 0)];

/// Two or three integers. A missing third is `default`.
fn triple(scanner: &mut Scanner<'_>, separator: u8, default: i64) -> Result<[i64; 3]> {
    match scanner.separated(separator, Scanner::integer)?[..] {
        [first, second] => Ok([first, second, default]),
        [first, second, third] => Ok([first, second, third]),
        _ => Err(scanner.expected("two or three integers")),
    }
}

fn columns(context: &mut Context, names: [&str; 3], rows: &[[i64; 3]]) -> AttrId {
    let columns =
        [0, 1, 2].map(|column| context.integer_array(64, &rows.iter().map(|row| row[column]).collect::<Vec<_>>()));
    context.record(names.into_iter().zip(columns))
}

/// `{[0:4], [1:9:2]}`
pub(super) fn slice(context: &mut Context, scanner: &mut Scanner<'_>) -> Result<AttrId> {
    let rows = scanner.list(b"{}", |scanner| {
        scanner.expect(b'[')?;
        let row = triple(scanner, b':', 1)?;
        scanner.expect(b']').map(|()| row)
    })?;
    Ok(columns(context, ["start", "limit", "stride"], &rows))
}

/// `1_0_1x-1_2_0`
pub(super) fn padding(context: &mut Context, scanner: &mut Scanner<'_>) -> Result<AttrId> {
    let rows =
        if scanner.is_at_end() { Vec::new() } else { scanner.separated(b'x', |scanner| triple(scanner, b'_', 0))? };
    Ok(columns(context, ["low", "high", "interior"], &rows))
}

/// `{size=3x3 stride=2x2 pad=0_1x0_1}`, with the defaults of the other parts filled in.
pub(super) fn window(context: &mut Context, scanner: &mut Scanner<'_>) -> Result<AttrId> {
    let (mut parts, mut pad) = (WINDOW_PARTS.map(|_| Vec::new()), Vec::new());
    scanner.expect(b'{')?;
    while !scanner.eat(b'}') {
        let name = scanner.word();
        scanner.expect(b'=')?;
        match WINDOW_PARTS.iter().position(|part| part.0.as_bytes() == name) {
            Some(index) => parts[index] = scanner.separated(b'x', Scanner::integer)?,
            None if name == b"pad" => pad = scanner.separated(b'x', |scanner| triple(scanner, b'_', 0))?,
            None => return Err(scanner.expected("a part of a window")),
        }
    }
    let rank = parts[0].len();
    if parts.iter().map(Vec::len).chain([pad.len()]).any(|length| length != 0 && length != rank) {
        return Err(scanner.expected("the same number of dimensions in each part"));
    }
    pad.resize(rank, [0; 3]);
    let pairs: Vec<_> = pad.iter().map(|row| context.integer_array(64, &row[..2])).collect();
    let mut entries = vec![("pad", context.array(pairs))];
    for ((name, default), mut values) in WINDOW_PARTS.into_iter().zip(parts) {
        values.resize(rank, default);
        entries.push((name, context.integer_array(64, &values)));
    }
    Ok(context.record(entries))
}

/// `b01f_01io->b01f`, with the names that StableHLO gives the same numbers.
pub(super) fn dim_labels(context: &mut Context, scanner: &mut Scanner<'_>) -> Result<AttrId> {
    const TENSORS: [(&str, [u8; 2], [&str; 3]); 3] = [
        ("", *b"bf", ["input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"]),
        (
            "_",
            *b"io",
            ["kernel_input_feature_dimension", "kernel_output_feature_dimension", "kernel_spatial_dimensions"],
        ),
        ("->", *b"bf", ["output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"]),
    ];
    let mut entries = Vec::new();
    for (before, letters, names) in TENSORS {
        scanner.expect_text(before)?;
        let labels = scanner.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'?');
        let place = |label: u8| labels.iter().position(|&other| other == label).map(|place| place as i64);
        let spatial: Vec<i64> = (b'0'..=b'9').map_while(place).collect();
        let labelled = labels.iter().filter(|&&label| label != b'?').count();
        let ([Some(first), Some(second)], true) = (letters.map(place), labelled == spatial.len() + 2) else {
            return Err(scanner.expected("each label once"));
        };
        let values = [context.integer(64, first), context.integer(64, second), context.integer_array(64, &spatial)];
        entries.extend(names.into_iter().zip(values));
    }
    Ok(context.record(entries))
}
