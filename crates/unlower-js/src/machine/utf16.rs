//! JavaScript counts a text in UTF-16 units, and Rust in bytes.

pub fn units(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// The byte offset of a UTF-16 index.
pub fn offset(text: &str, index: usize) -> usize {
    if text.is_ascii() {
        return index.min(text.len());
    }
    let mut seen = 0;
    for (at, character) in text.char_indices() {
        if seen >= index {
            return at;
        }
        seen += character.len_utf16();
    }
    text.len()
}

pub fn unit(text: &str, index: usize) -> Option<u16> {
    if text.is_ascii() { text.as_bytes().get(index).map(|&byte| byte.into()) } else { text.encode_utf16().nth(index) }
}
