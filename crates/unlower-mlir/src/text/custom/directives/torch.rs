//! The one part of the torch dialect's syntax that a format cannot express.

use unlower_decode::Result;
use unlower_ir::Attribute;

use super::Directive;
use super::control::typed_operands;
use crate::text::custom::draft::Reading;
use crate::text::custom::syntax::Target;

pub(super) const ALL: &[(&str, Directive)] = &[("SlotValues", slot_values)];

/// `@a(%0 : !torch.int) @b(%1 : !torch.float)`
fn slot_values(reading: &mut Reading<'_, '_, '_>, targets: &[Target]) -> Result<()> {
    let &[names, values] = targets else { return Err(reading.absent()) };
    let mut slots = Vec::new();
    while reading.text().peek() == b'@' {
        let name = reading.text().symbol_name()?;
        let name = reading.context().symbol(name);
        slots.push(reading.context().attribute(Attribute::SymbolRef([name].into())));
        reading.text().expect(b'(')?;
        typed_operands(reading, values)?;
    }
    let slots = reading.context().array(slots);
    reading.set(names, slots)
}
