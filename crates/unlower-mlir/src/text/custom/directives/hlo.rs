//! StableHLO, MHLO, CHLO and Shardy.

use unlower_decode::Result;
use unlower_ir::{AttrId, Type, TypeId};

use super::Directive;
use crate::dialects::hlo;
use crate::text::custom::draft::{ArgumentType, Reading};
use crate::text::custom::syntax::Target;
use crate::text::scanner::{Scanner, decimal};

pub(super) const ALL: &[(&str, Directive)] = &[
    ("SharedType", shared_type),
    ("SelectTypes", select_types),
    ("ExponentMantissa", exponent_mantissa),
    ("SliceRanges", slice_ranges),
    ("DotDimensions", dot_dimensions),
    ("Precisions", precisions),
    ("ConvolutionDimensions", convolution_dimensions),
    ("Window", window),
    ("ReduceOperands", reduce_operands),
    ("Reducer", reducer),
    ("ScanSegments", scan_segments),
    ("Shardings", shardings),
];

/// A function type, or one type for the result and every operand; with a target, for the result alone.
fn shared_type(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    if reading.text().peek() == b'(' {
        return reading.function_type(Target::AllOperands, Target::AllResults);
    }
    let ty = reading.parser.ty()?;
    if targets.is_empty() {
        reading.draft.operands.iter_mut().for_each(|operand| operand.1.ty = Some(ty));
    }
    reading.draft.results.push((0, ty));
    Ok(())
}

/// A function type, or the result's type, perhaps after the condition's.
fn select_types(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    if reading.text().peek() == b'(' {
        return reading.function_type(Target::AllOperands, Target::AllResults);
    }
    let first = reading.parser.ty()?;
    let second = reading.parser.after(",", |parser| parser.ty())?;
    let result = second.unwrap_or(first);
    for (group, operand) in &mut reading.draft.operands {
        operand.ty = if *group == 0 { second.map(|_| first) } else { Some(result) };
    }
    reading.set_types(Target::AllResults, &[result])
}

/// `e5m10`
fn exponent_mantissa(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let start = *reading.text();
    let digits =
        reading.text().word("a format")?.strip_prefix(b"e").unwrap_or_default().split(|&letter| letter == b'm');
    let bits: Vec<i64> = digits.filter_map(|digits| decimal(digits).filter(|_| !digits.is_empty())).collect();
    if bits.len() != targets.len() {
        return Err(start.expected("a format such as `e5m10`"));
    }
    targets.iter().zip(bits).try_for_each(|(&target, bits)| {
        let bits = reading.context().integer(32, bits);
        reading.set(target, bits)
    })
}

/// `[start:limit, start:limit:stride]`
fn slice_ranges(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let ranges = reading.text().list(b"[]", |text| {
        let (start, limit) = text.range()?;
        Ok([start, limit, if text.eat(b':') { text.integer()? } else { 1 }])
    })?;
    targets.iter().enumerate().try_for_each(|(index, &target)| {
        let values = reading.context().integer_array(64, &ranges.iter().map(|range| range[index]).collect::<Vec<_>>());
        reading.set(target, values)
    })
}

/// `batching_dims = [0] x [0], contracting_dims = [2] x [1]`
fn dot_dimensions(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let pair = |text: &mut Scanner<'_>| {
        Ok([text.expect(b'=').and_then(|()| text.integers())?, text.expect(b'x').and_then(|()| text.integers())?])
    };
    let (start, text) = (*reading.text(), reading.text());
    let batching = if text.eat_token("batching_dims") {
        pair(text).and_then(|pair| text.expect(b',').map(|()| pair))?
    } else {
        Default::default()
    };
    let contracting = text.expect_token("contracting_dims").and_then(|()| pair(text))?;
    let key = (reading.name, "dot", &start.source[start.at..reading.parser.text.previous_end]);
    if let Some(&known) = reading.parser.catalogue.abbreviated.get(&key) {
        return reading.set(targets[0], known);
    }
    let context = reading.context();
    let fields: Vec<_> =
        batching.iter().chain(&contracting).map(|dimensions| Some(context.integer_array(64, dimensions))).collect();
    let numbers = hlo::DOT.attribute(context, "stablehlo", &fields).ok_or_else(|| reading.absent())?;
    reading.parser.catalogue.abbreviated.insert(key, numbers);
    reading.set(targets[0], numbers)
}

/// `[DEFAULT, HIGHEST]`
fn precisions(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let op = reading.name;
    let items = reading.parser.list(b"[]", |parser| parser.spelled_attribute(op, "bare:*.precision"))?;
    let array = reading.context().array(items);
    reading.set(targets[0], array)
}

fn convolution_dimensions(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let (start, dialect) = (*reading.text(), reading.dialect());
    let fields = reading.parser.convolution_fields()?;
    let numbers = hlo::CONVOLUTION.attribute_from(reading.context(), &dialect, fields);
    reading.set(targets[0], numbers.ok_or_else(|| start.expected("a convolution's dimensions"))?)
}

/// `{stride = [1, 1], pad = [[0, 1], [0, 1]], …}`
fn window(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    reading.text().expect(b'{')?;
    while !reading.text().eat(b'}') {
        let start = *reading.text();
        let mut keys = ["stride", "pad", "lhs_dilate", "rhs_dilate", "reverse"].into_iter().zip(targets);
        let (key, &target) = keys
            .find(|(key, _)| reading.parser.text.eat_token(key))
            .ok_or_else(|| start.expected("a part of a window"))?;
        reading.text().expect(b'=')?;
        if key == "pad" {
            let pairs = reading.text().list(b"[]", Scanner::integers)?;
            let padding = reading.context().integer_tensor(64, &[pairs.len() as i64, 2], &pairs.concat());
            reading.set(
                target,
                padding
                    .filter(|_| pairs.iter().all(|pair| pair.len() == 2))
                    .ok_or_else(|| start.error("padding comes in pairs"))?,
            )?;
        } else {
            reading.variable(target)?;
        }
        reading.text().eat(b',');
    }
    Ok(())
}

/// `(%input init: %value), …`
fn reduce_operands(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    while reading.text().eat(b'(') {
        reading.operand(targets[0].group())?;
        reading.text().expect_token("init").and_then(|()| reading.text().expect(b':'))?;
        reading.operand(targets[1].group())?;
        reading.text().expect(b')')?;
        reading.text().eat(b',');
    }
    Ok(())
}

/// The body that `applies` stands for, or `reducer(%a: T, %b: T) (%c: U, %d: U) {…}`, whose arguments are a, c, b, d.
fn reducer(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    if let Some((payload, _)) = reading.payload {
        let input = reading.type_of(Target::AllOperands);
        let terminator = if reading.parser.ir.context[reading.name].starts_with(b"mhlo") {
            "mhlo.return"
        } else {
            "stablehlo.return"
        };
        let context = reading.context();
        let ty = context[input].element().map_or(TypeId::UNKNOWN, |element| context.ty(Type::tensor(&[], element)));
        let mut body = reading.implied_body([ty; 2])?;
        let result = body.apply(payload, AttrId::EMPTY, &[body.arguments[0], body.arguments[1]], ty);
        body.finish(terminator, &[result]);
        return Ok(());
    }
    reading.text().expect_token("reducer")?;
    let mut pairs = Vec::new();
    while reading.text().peek() == b'(' {
        pairs.push(reading.parser.inside(b"()", |parser| {
            Ok([parser.argument()?, parser.text.expect(b',').and_then(|()| parser.argument())?])
        })?);
    }
    let in_order =
        [0, 1].into_iter().flat_map(|side| pairs.iter().map(move |pair| (pair[side], ArgumentType::AsWritten)));
    reading.draft.arguments.extend(in_order);
    reading.region(0)
}

/// A scan's results are its outputs and then a carry for each initial value.
fn scan_segments(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let (all, carries) = (reading.draft.results.len() as i64, reading.operand_count(1) as i64);
    let sizes = reading.context().integer_array(32, &[all - carries, carries]);
    reading.imply("resultSegmentSizes", sizes);
    Ok(())
}

/// `[<@mesh, [{"x"}]>, …]`
fn shardings(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    if reading.text().peek() != b'[' {
        return Err(reading.text().expected("`[`"));
    }
    let text = [b"#sdy.sharding_per_value<", reading.text().bracketed()?, b">"].concat();
    let shardings = reading.parser.attribute_from(text)?;
    reading.set(targets[0], shardings)
}
