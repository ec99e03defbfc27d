//! Indented source text.

#[derive(Default)]
pub(crate) struct Text {
    pub written: String,
    pub depth: usize,
}

impl Text {
    /// Adds each line of `lines` at the current depth, which counts spaces.
    pub(crate) fn line(&mut self, lines: impl AsRef<str>) {
        for line in lines.as_ref().split('\n') {
            let indent = if line.is_empty() { 0 } else { self.depth };
            self.written.extend([" ".repeat(indent).as_str(), line, "\n"]);
        }
    }
}
