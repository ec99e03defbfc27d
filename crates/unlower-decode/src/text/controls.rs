//! Characters that must not reach a terminal as they are.

/// Whether a character could steer a terminal, or reorder or break the line that it is in.
pub fn steers(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{206F}')
}

/// `text` with an escape in place of each character that [`steers`].
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|character| {
        if steers(character) { safe.extend(character.escape_default()) } else { safe.push(character) }
    });
    safe
}
