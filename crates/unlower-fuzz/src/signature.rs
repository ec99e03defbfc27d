//! The part of a compiler's message that tells one bug from another.
//!
//! Findings store it, and are replayed against it, so a change here changes what earlier findings mean.

use unlower_fuzz_core::dtype_named;

const LONGEST_SIGNATURE: usize = 200;

/// A message from the last C++ file and line that its first line names, as in `lrn.cc:61`.
pub(crate) fn from_native_place(message: &str) -> Option<&str> {
    let line = message.lines().next()?;
    let places = [".cc:", ".cpp:", ".h:", ".hpp:"].into_iter().filter_map(|end| line.rfind(end));
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    Some(&message[line[..places.max()?].trim_end_matches(is_in_name).len()..])
}

/// The words of a message that stay the same from one model to the next.
pub(crate) fn skeleton(message: &str, ops: &[String]) -> String {
    let (mut bare, mut closers) = (String::new(), Vec::new());
    let mut previous = ' ';
    for character in
        message.lines().filter(|line| !line.trim().is_empty()).take(4).flat_map(|line| line.chars().chain(['\n']))
    {
        match character {
            '\n' => closers.clear(),
            _ if closers.last() == Some(&character) => drop(closers.pop()),
            '[' => closers.push(']'),
            '(' if previous != ' ' => closers.push(')'),
            '<' if previous.is_alphanumeric() => closers.push('>'),
            '"' | '\'' if !previous.is_alphanumeric() => closers.push(character),
            _ => {}
        }
        bare.push(if closers.is_empty() { character } else { ' ' });
        previous = character;
    }
    let is_fixed = |word: &&str| {
        let is_type = dtype_named(word).is_some() || matches!(*word, "float" | "double" | "half" | "int" | "long");
        let is_op = ops.iter().filter_map(|op| op.rsplit('.').next()).any(|op| op == *word);
        word.len() > 1 && !is_type && !is_op && !word.contains(|character: char| character.is_ascii_digit())
    };
    let mut words: Vec<&str> = bare.split(|c: char| !c.is_alphanumeric() && c != '_').filter(is_fixed).collect();
    words.dedup();
    words.join(" ").chars().take(LONGEST_SIGNATURE).collect()
}

#[cfg(test)]
mod tests {
    use super::skeleton;

    #[test]
    fn a_skeleton_drops_what_depends_on_the_model() {
        let message =
            |name, shape, dtype| format!("Node '{name}' can't take tensor<{shape}> [{shape}] of {dtype} at 0x7f3a");
        assert_eq!(skeleton(&message("a", "2x3", "float"), &[]), "Node can take tensor of at");
        assert_eq!(skeleton(&message("other", "7", "int8"), &[]), "Node can take tensor of at");
    }
}
