//! Text as editors and shells save it.

use bytes::Bytes;

use crate::Error;

/// How a text's characters were stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// With or without a byte order mark.
    Utf8,
    /// In either byte order, as Windows PowerShell's `>` writes it.
    Utf16,
}

pub(crate) fn to_utf8(bytes: Bytes) -> Result<(Bytes, Encoding), Error> {
    let (mut text, encoding) = match bytes[..] {
        [0xFF, 0xFE, ..] | [1..=127, 0, 1..=127, 0, ..] => (from_utf16(&bytes, u16::from_le_bytes)?, Encoding::Utf16),
        [0xFE, 0xFF, ..] | [0, 1..=127, 0, 1..=127, ..] => (from_utf16(&bytes, u16::from_be_bytes)?, Encoding::Utf16),
        _ => (bytes, Encoding::Utf8),
    };
    while text.starts_with("\u{FEFF}".as_bytes()) {
        text = text.slice(3..);
    }
    // With carriage returns alone, a comment would never end.
    if memchr::memchr(b'\n', &text).is_none() && text.contains(&b'\r') {
        text = text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
    }
    Ok((text, encoding))
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Bytes, Error> {
    let (pairs, odd) = bytes.as_chunks();
    let (mut text, mut offset) = (String::with_capacity(pairs.len()), 0);
    let broken = |offset| Error::Binary { offset, message: "the UTF-16 text has half a character here".to_owned() };
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        let character = character.map_err(|_| broken(offset))?;
        text.push(character);
        offset += 2 * character.len_utf16();
    }
    if odd.is_empty() { Ok(text.into()) } else { Err(broken(offset)) }
}
