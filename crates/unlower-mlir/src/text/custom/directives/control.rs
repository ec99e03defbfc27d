//! Loop variables, block arguments, result lists and switches.

use unlower_decode::Result;
use unlower_ir::{Blob, Type, TypeId};

use super::Directive;
use crate::text::Parser;
use crate::text::custom::draft::{ArgumentType, Reading};
use crate::text::custom::syntax::Target;
use crate::text::locations::INHERITED;
use crate::text::regions::Argument;

pub(super) const ALL: &[(&str, Directive)] = &[
    ("Results", |reading, _| reading.type_list(Target::AllResults)),
    ("Arguments", arguments),
    ("KeepArguments", |reading, _| {
        reading.keeps_arguments = true;
        Ok(())
    }),
    ("Induction", induction),
    ("Inductions", inductions),
    ("Bind", bind),
    ("UnitBounds", unit_bounds),
    ("True", |reading, targets| set_boolean(reading, targets[0], true)),
    ("False", |reading, targets| set_boolean(reading, targets[0], false)),
    ("SwitchCases", switch_regions),
    ("SwitchOpCases", switch_branches),
    ("IndirectBrOpSucessors", indirect_branches),
];

fn set_boolean(reading: &mut Reading<'_, '_, '_>, target: Target, value: bool) -> Result<()> {
    let value = reading.context().boolean(value);
    reading.set(target, value)
}

/// `(%a: f32, …)`
pub(super) fn arguments(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let arguments = reading.parser.list(b"()", |parser| parser.argument())?;
    reading.draft.arguments.extend(arguments.into_iter().map(|argument| (argument, ArgumentType::AsWritten)));
    Ok(())
}

/// A name, and its location if it has one.
fn untyped_argument<'s>(parser: &mut Parser<'s, '_>, ty: TypeId) -> Result<Argument<'s>> {
    Ok(Argument { definition: parser.definition()?, ty, location: parser.trailing_location()?.unwrap_or(INHERITED) })
}

/// `%i`, an index unless the target's type says otherwise.
fn induction(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let index = reading.context().ty(Type::Index);
    let argument = untyped_argument(reading.parser, index)?;
    reading
        .draft
        .arguments
        .push((argument, targets.first().map_or(ArgumentType::AsWritten, |like| ArgumentType::OfGroup(like.group()))));
    Ok(())
}

/// `(%i, %j)`
fn inductions(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let index = reading.context().ty(Type::Index);
    let arguments = reading.parser.list(b"()", |parser| untyped_argument(parser, index))?;
    reading.draft.arguments.extend(arguments.into_iter().map(|argument| (argument, ArgumentType::AsWritten)));
    Ok(())
}

/// `(%argument = %operand, …)`
fn bind(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let pairs = reading.parser.list(b"()", |parser| {
        Ok((untyped_argument(parser, TypeId::UNKNOWN)?, parser.text.expect(b'=').and_then(|()| parser.operand())?))
    })?;
    for (argument, operand) in pairs {
        reading.draft.arguments.push((argument, ArgumentType::OfOperand(reading.draft.operands.len())));
        reading.draft.operands.push((targets[0].group(), operand));
    }
    Ok(())
}

/// A loop that gives only its upper bounds starts at 0 and steps by 1.
fn unit_bounds(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let rank = reading.draft.arguments.len();
    targets.iter().zip([0, 1]).try_for_each(|(&target, value)| {
        let values = reading.context().integer_array(64, &vec![value; rank]);
        reading.set(target, values)
    })
}

/// `case 1 {…} case 2 {…}`. The default region is the op's first, and is written last.
fn switch_regions(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let mut cases = Vec::new();
    while reading.text().eat_token("case") {
        cases.push(reading.text().integer()?);
        reading.region(cases.len())?;
    }
    let cases = reading.context().integer_array(64, &cases);
    reading.set(targets[0], cases)
}

/// `^block(%a : f32)`. Returns how many operands it passes.
fn branch(reading: &mut Reading<'_, '_, '_>, successor: Target, operands: Target) -> Result<i64> {
    reading.successor(successor.group())?;
    if reading.text().eat(b'(') { typed_operands(reading, operands) } else { Ok(0) }
}

/// `%a, %b : f32, i32)`. Returns how many there are.
pub(super) fn typed_operands(reading: &mut Reading<'_, '_, '_>, operands: Target) -> Result<i64> {
    let first = reading.draft.operands.len();
    reading.operand_list(operands.group())?;
    let types = reading.parser.after(":", |parser| parser.bare_types())?.unwrap_or_default();
    let added = &mut reading.draft.operands[first..];
    if added.len() != types.len() {
        return Err(reading.parser.text.error(format!(
            "there are {} operands, and {} types for them",
            added.len(),
            types.len()
        )));
    }
    added.iter_mut().zip(&types).for_each(|(operand, &ty)| operand.1.ty = Some(ty));
    reading.text().expect(b')').map(|()| types.len() as i64)
}

/// `default: ^a, 1: ^b(%x : f32)` for `cf`; the same without the default, perhaps in brackets, for `llvm`.
fn switch_branches(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let &[flag, ref default @ .., values, successors, operands] = targets else { return Err(reading.absent()) };
    let is_bracketed = reading.text().eat(b'[');
    if let &[successor, operands] = default {
        reading.text().expect_tokens("default :")?;
        branch(reading, successor, operands)?;
    }
    let (element, mut bytes) = (reading.type_of(flag), Vec::new());
    while reading.text().eat(b',') || reading.text().is_at_number() {
        let kind = reading
            .context()
            .scalar_kind(element)
            .ok_or_else(|| reading.parser.text.error("a switch needs an integer"))?;
        reading.text().number()?.encode(kind, &mut bytes)?;
        reading.text().expect(b':')?;
        let count = branch(reading, successors, operands)?;
        reading.draft.nested_sizes.push(count);
    }
    let shape = [reading.draft.nested_sizes.len() as i64];
    let ty = reading.context().ty(Type::Vector { shape: shape.into(), scalable: [false].into(), element });
    if let Some(cases) = reading.context().dense(ty, Blob::new(bytes)).filter(|_| shape != [0]) {
        reading.set(values, cases)?;
    }
    if is_bracketed { reading.text().expect(b']') } else { Ok(()) }
}

/// `[^a, ^b(%x : f32)]`
fn indirect_branches(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let &[_, successors, operands] = targets else { return Err(reading.absent()) };
    reading.text().expect(b'[')?;
    while reading.text().peek() == b'^' {
        let count = branch(reading, successors, operands)?;
        reading.draft.nested_sizes.push(count);
        reading.text().eat(b',');
    }
    reading.text().expect(b']')
}
