//! A shader that stands among the lines of a program's output.

use unlower_decode::text::other_output::{OTHER_OUTPUT, line_at, looks_like_output};
use unlower_wgsl::{Shader, TokenClass, highlight, looks_like_wgsl};

/// What a declaration starts with, or does once it has lost its `@`.
const OPENINGS: [&str; 16] = [
    "alias",
    "const_assert",
    "diagnostic",
    "enable",
    "fn",
    "override",
    "requires",
    "struct",
    "var",
    "binding",
    "compute",
    "fragment",
    "group",
    "must_use",
    "vertex",
    "workgroup_size",
];

/// The shader with empty lines in place of the output before and after it, and a limitation that says so.
///
/// `None` if there is no such output, or if it may be the damaged rest of the shader: nothing may hide such damage.
pub(super) fn among_other_lines(text: &str) -> Option<(String, String)> {
    let lines = || text.split_inclusive('\n');
    let start: usize = lines().take_while(|line| !may_be_code(line)).map(str::len).sum();
    let end = text.len() - lines().rev().take_while(|line| !may_be_code(line)).map(str::len).sum::<usize>();
    let (before, code, after) = (&text[..start], text.get(start..end)?, &text[end..]);
    let skipped = before.lines().chain(after.lines()).filter(|line| !line.trim().is_empty()).count();
    (skipped > 0 && looks_like_wgsl(code) && ends_with_declaration(code)).then(|| {
        let limitation = format!("Lines around the shader that are not WGSL were skipped: {skipped}.");
        ("\n".repeat(before.lines().count()) + code, limitation)
    })
}

/// A limitation that names the cause of an error, if that is other output which could not be skipped.
pub(super) fn cause_of_errors(shader: &Shader) -> Option<String> {
    let is_in_output = |offset: usize| {
        let line = line_at(shader.source.as_bytes(), offset.min(shader.source.len()));
        looks_like_output(line) && !starts_as_code(&String::from_utf8_lossy(line))
    };
    let error = shader.diagnostics.iter().find(|error| is_in_output(error.span.start as usize))?;
    Some(format!("Line {} has an error, and {OTHER_OUTPUT}.", error.span.line_column(&shader.source).0))
}

/// Directives of a preprocessor, tags and template strings count too: they are not WGSL, but are meant as code.
fn may_be_code(line: &str) -> bool {
    let line = line.trim();
    let before_comment = line.split("//").next().unwrap_or_default().trim_end();
    line.contains(['{', '}', '`'])
        || [" @", "*/"].iter().any(|sign| line.contains(sign))
        || line.starts_with(['@', '#', '<', ')'])
        || before_comment.ends_with([';', ',', '(', '='])
        || starts_as_code(line)
}

fn starts_as_code(line: &str) -> bool {
    const SNIFFED_BYTES: usize = 64;
    let start = &line[..line.floor_char_boundary(SNIFFED_BYTES)];
    let Some(&(span, class)) = highlight(start).first() else { return false };
    let (word, rest) = (span.text(start), &start[span.range().end..]);
    // A text may be cut off in the middle of a word.
    let is_opening =
        |opening: &&str| opening.starts_with(word) && rest.is_empty() || *opening == word && rest.starts_with('(');
    matches!(class, TokenClass::Keyword | TokenClass::Type | TokenClass::Comment | TokenClass::Hole)
        || OPENINGS.iter().any(is_opening)
}

/// If not, what follows belongs to a declaration or a comment that is not finished.
fn ends_with_declaration(code: &str) -> bool {
    let is_closed = |comment: &str| comment.starts_with("//") || comment.ends_with("*/");
    let tokens = highlight(code).into_iter();
    let tokens = tokens.filter(|&(span, class)| class != TokenClass::Comment || !is_closed(span.text(code)));
    let (mut depth, mut last) = (0, "");
    for (span, _) in tokens {
        last = span.text(code);
        depth += i32::from(last == "{") - i32::from(last == "}");
    }
    depth == 0 && matches!(last, "}" | ";")
}
