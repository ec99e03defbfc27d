//! Finds the module in a file. No message has a magic number, so this goes by the first fields.

/// An `HloSnapshot` holds an `HloProto`, which holds an `HloModuleProto`, each as its first field.
const MOST_WRAPPERS: usize = 2;

/// How many messages are around the module; `None` if there is no module. `start` may be cut anywhere.
pub(super) fn wrappers(mut start: &[u8]) -> Option<usize> {
    for count in 0..=MOST_WRAPPERS {
        if first_opcode(start).is_some() {
            return Some(count);
        }
        start = take_field(&mut start, 1)?;
    }
    None
}

/// A module starts with its name, its entry's name and a computation; that, with a name and an instruction.
fn first_opcode(mut module: &[u8]) -> Option<&[u8]> {
    let is_name = |name: &[u8]| !name.iter().any(u8::is_ascii_control);
    [1, 2].into_iter().all(|number| take_field(&mut module, number).is_none_or(is_name)).then_some(())?;
    let mut computation = take_field(&mut module, 3)?;
    take_field(&mut computation, 1).filter(|name| is_name(name))?;
    let mut instruction = take_field(&mut computation, 2)?;
    take_field(&mut instruction, 1).filter(|name| is_name(name))?;
    take_field(&mut instruction, 2)
        .filter(|opcode| opcode.first().is_some_and(u8::is_ascii_lowercase) && is_name(opcode))
}

/// As much as there is of the next field, if it has a length and this number.
fn take_field<'a>(rest: &mut &'a [u8], number: u8) -> Option<&'a [u8]> {
    let after_tag = rest.strip_prefix(&[number << 3 | 2])?;
    let (length, contents) = after_tag.split_at(after_tag.iter().take(5).position(|&byte| byte < 0x80)? + 1);
    let length = length.iter().rev().fold(0u64, |length, byte| length << 7 | u64::from(byte & 0x7F));
    let field;
    (field, *rest) = contents.split_at(length.min(contents.len() as u64) as usize);
    Some(field)
}
