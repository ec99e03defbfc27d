//! Strings, which HLO escapes as C does, and JSON nearly so.

use std::borrow::Cow;
use std::fmt::Write;

/// `bytes` as a string literal.
pub(crate) fn quoted(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() + 2);
    text.push('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' | b'\n' | b'\r' | b'\t' => text.extend(byte.escape_ascii().map(char::from)),
            _ => _ = write!(text, "\\{byte:03o}"),
        }
    }
    text + "\""
}

/// The bytes that the inside of a string literal stands for; `None` if it has an escape that is not one.
#[inline]
pub(crate) fn unescaped(text: &[u8]) -> Option<Cow<'_, [u8]>> {
    if memchr::memchr(b'\\', text).is_none() {
        Some(Cow::Borrowed(text))
    } else {
        replace_escapes(text).map(Cow::Owned)
    }
}

fn replace_escapes(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' {
            bytes.push(byte);
        } else if rest.first()?.is_ascii_digit() {
            bytes.push(digits(&mut rest, 8, 3)?.try_into().ok()?);
        } else {
            match *rest.split_off_first()? {
                b'x' | b'X' => bytes.push(digits(&mut rest, 16, 2)? as u8),
                b'u' => bytes.extend_from_slice(character(&mut rest)?.encode_utf8(&mut [0; 4]).as_bytes()),
                letter => bytes.push(b"\x07\x08\x0C\n\r\t\x0B\\'\"?/"[memchr::memchr(letter, b"abfnrtv\\'\"?/")?]),
            }
        }
    }
    Some(bytes)
}

fn digits(rest: &mut &[u8], radix: u32, most: usize) -> Option<u32> {
    let values = rest.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (count, value) = values.fold((0, 0), |(count, value), digit| (count + 1, value * radix + digit));
    *rest = &rest[count..];
    (count > 0).then_some(value)
}

/// JSON spells a character beyond 16 bits as two escapes.
fn character(rest: &mut &[u8]) -> Option<char> {
    let first = digits(rest, 16, 4)?;
    char::from_u32(first).or_else(|| {
        *rest = rest.strip_prefix(b"\\u")?;
        char::decode_utf16([first as u16, digits(rest, 16, 4)? as u16]).next()?.ok()
    })
}

#[cfg(test)]
mod tests {
    use super::{quoted, unescaped};

    #[test]
    fn every_byte_survives_quoting() {
        let bytes: Vec<u8> = (0..=255).chain(*b"\x001").collect();
        let text = quoted(&bytes);
        assert_eq!(unescaped(&text.as_bytes()[1..text.len() - 1]).as_deref(), Some(&bytes[..]));
    }

    #[test]
    fn unicode_escapes_are_decoded_and_broken_ones_refused() {
        assert_eq!(unescaped(br"\u00e9\ud83d\ude00\x41").as_deref(), Some("é😀A".as_bytes()));
        assert_eq!([br"\ud83d", &br"\777"[..], br"\q", br"\"].map(unescaped), [None, None, None, None]);
    }
}
