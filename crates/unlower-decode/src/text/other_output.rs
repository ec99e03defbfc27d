//! Lines that a program printed among a text of code. These are guesses: they word a message, and never skip a line.

/// What to say of a line that [`looks_like_output`].
pub const OTHER_OUTPUT: &str = "looks like other output, such as a log line";

/// Of a longer line, only the start is looked at.
const SNIFFED_BYTES: usize = 512;

/// The start of the line in which `offset` is, without its end.
pub fn line_at(text: &[u8], offset: usize) -> &[u8] {
    let rest = &text[memchr::memrchr(b'\n', &text[..offset]).map_or(0, |newline| newline + 1)..];
    let start = &rest[..rest.len().min(SNIFFED_BYTES)];
    start[..memchr::memchr(b'\n', start).unwrap_or(start.len())].trim_ascii_end()
}

/// Whether a line starts as a logger's or a shell's do. One that is indented is taken for code.
pub fn has_log_prefix(line: &[u8]) -> bool {
    let (first, rest) = line.split_at(line.iter().position(|&byte| byte == b' ').unwrap_or(line.len()));
    let has_sign = |signs: &[u8]| first.iter().any(|byte| signs.contains(byte));
    match first {
        b"$" | b">>>" => true,
        [b'[', .., b']'] => !rest.is_empty() && !rest.starts_with(b" ="),
        [b'0'..=b'9', ..] => has_sign(b":-/"),
        [b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'.', ..] if !has_sign(b"({<=\"*") && !first.starts_with(b"//") => {
            has_sign(b":") && !matches!(line, [.., b',' | b'{']) || rest.starts_with(b" - ")
        }
        _ => false,
    }
}

/// Whether a line [`has_log_prefix`], or is only words.
pub fn looks_like_output(line: &[u8]) -> bool {
    let has_call = line.windows(2).any(|pair| pair[1] == b'(' && pair[0] != b' ');
    let is_words = matches!(line, [b'a'..=b'z' | b'A'..=b'Z' | 0x80.., ..])
        && (line.contains(&b' ') || line.ends_with(b"."))
        && !has_call
        && !line.iter().any(|byte| b"%@{}=<>\"^#;".contains(byte));
    is_words || has_log_prefix(line)
}
