//! Linalg's traits and short-form bodies.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, Type, TypeId};

use super::Directive;
use crate::text::custom::draft::Reading;
use crate::text::custom::syntax::Target;

pub(super) const ALL: &[(&str, Directive)] = &[
    ("Traits", traits),
    ("Payload", payload),
    ("PayloadBody", payload_body),
    ("NamedBody", super::linalg_bodies::named_body),
];

/// The dictionary that opens `linalg.generic` and `vector.contract`. It writes iterator types as strings.
fn traits(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let (dictionary, dialect) = (reading.parser.attribute()?, reading.dialect());
    for (name, mut value) in reading.context().entries(dictionary).to_vec() {
        if let (b"iterator_types", Attribute::Array(items)) =
            (&reading.parser.ir.context[name], reading.parser.ir.context[value].clone())
        {
            let each = items.iter().map(|&item| match reading.context()[item] {
                Attribute::String { text, .. } => {
                    let text = format!("#{dialect}.iterator_type<{}>", reading.context().text(text));
                    reading.parser.attribute_from(text)
                }
                _ => Ok(item),
            });
            let items = each.collect::<Result<Vec<_>>>()?;
            value = reading.context().array(items);
        }
        reading.draft.attributes.push((name, value));
    }
    Ok(())
}

/// The name of the one op in a body, and perhaps its attributes.
fn payload(reading: &mut Reading<'_, '_, '_>, _: &[Target]) -> Result<()> {
    let name = reading.text().word_or_string("an op")?;
    let attributes = if reading.text().peek() == b'{' { reading.parser.dictionary()? } else { AttrId::EMPTY };
    reading.payload = Some((reading.context().symbol(name), attributes));
    Ok(())
}

pub(super) fn element_types(reading: &Reading<'_, '_, '_>, target: Target) -> Vec<TypeId> {
    let element = |ty: TypeId| match reading.parser.ir.context[ty] {
        Type::Tensor { element, .. } | Type::MemRef { element, .. } => element,
        _ => ty,
    };
    reading.types_of(target).map(element).collect()
}

/// The body of a reduction or, with a target, of a map whose arguments stop after that group of operands.
fn payload_body(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let (inputs, all) = (reading.operand_count(0), element_types(reading, Target::AllOperands));
    let argument_count = if targets == [Target::Operand(0)] { inputs } else { all.len() };
    let Some((name, attributes)) = reading.payload else {
        let start = *reading.text();
        super::control::arguments(reading, &[])?;
        return if reading.draft.arguments.len() == argument_count {
            reading.region(0)
        } else {
            Err(start.error("expected an argument for each operand"))
        };
    };
    let mut body = reading.implied_body(all[..argument_count].iter().copied())?;
    // A reduction passes its accumulator first.
    let operands = if targets.is_empty() {
        [&body.arguments[inputs..], &body.arguments[..inputs]].concat()
    } else {
        body.arguments[..inputs].to_vec()
    };
    let result = body.apply(name, attributes, &operands, all.last().copied().unwrap_or(TypeId::UNKNOWN));
    body.finish("linalg.yield", &[result]);
    Ok(())
}
