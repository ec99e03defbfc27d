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

/// How two bytes make a code unit, if the text is UTF-16. Without a byte order mark it must start in ASCII.
fn utf16_unit(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    const SNIFFED_UNITS: usize = 4;
    let starts_in_ascii = |unit: fn([u8; 2]) -> u16| {
        let start = bytes.as_chunks().0.iter().take(SNIFFED_UNITS);
        start.len() > 1 && start.map(|&pair| unit(pair)).all(|unit| matches!(unit, 9..=13 | 32..=126))
    };
    match bytes {
        [0xFF, 0xFE, ..] => Some(u16::from_le_bytes),
        [0xFE, 0xFF, ..] => Some(u16::from_be_bytes),
        _ => [u16::from_le_bytes, u16::from_be_bytes].into_iter().find(|&unit| starts_in_ascii(unit)),
    }
}

pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    utf16_unit(bytes).is_some()
}

pub(crate) fn to_utf8(bytes: Bytes) -> Result<(Bytes, Encoding), Error> {
    let (mut text, encoding) = match utf16_unit(&bytes) {
        Some(unit) => (from_utf16(&bytes, unit)?, Encoding::Utf16),
        None => (bytes, Encoding::Utf8),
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
