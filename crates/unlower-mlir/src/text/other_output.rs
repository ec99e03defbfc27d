//! A log line that starts with a dotted name, such as `model.py:3: slow`, would pass for an op of an unknown dialect.

use unlower_decode::Result;
use unlower_decode::text::other_output::{OTHER_OUTPUT, looks_like_output};
use unlower_ir::BlockId;

use super::Parser;
use super::scanner::Scanner;

const SNIFFED_BYTES: usize = 256;

impl Parser<'_, '_> {
    /// For an op in an unknown syntax that names no result, once its name is read. What no printer writes is an error,
    /// and what is only unlikely gets a note.
    pub(super) fn suspect_other_output(&mut self) -> Result<()> {
        let (before, after) = self.text.source.split_at(self.text.previous_end);
        let name = before.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(byte)).count();
        let start = Scanner { at: before.len() - name, ..self.text };
        let rest = after[..after.len().min(SNIFFED_BYTES)].split(|&byte| byte == b'\n').next().unwrap_or_default();
        let line = start.rest()[..name + rest.len()].trim_ascii_end();
        let is_suspect = matches!(before[..start.at], [] | [.., b'\n']) && looks_like_output(line);
        let is_logged = matches!(rest, [b':', ..] | [b' ', b'-', b' ', ..]) || matches!(line, [.., b'a'..=b'z', b':']);
        if is_suspect && is_logged {
            return Err(start.expected("an op"));
        }
        let is_bare = !rest.iter().any(|byte| b"%@{^".contains(byte))
            && !matches!(rest.trim_ascii_start(), [b'"' | b'<' | b'[' | b'#', ..]);
        if is_bare && self.regions.len() == 1 {
            self.bare_outermost_op.get_or_insert(start);
        }
        if is_bare && is_suspect {
            let (number, _) = self.lines.locate(self.source, start.at);
            self.notes.add(format!("Line {number} {OTHER_OUTPUT}, and is read as an op"));
        }
        Ok(())
    }

    /// Beside modules and functions, an op that names nothing could do nothing.
    pub(super) fn refuse_other_output(&self, outermost: BlockId) -> Result<()> {
        let Some(start) = self.bare_outermost_op else { return Ok(()) };
        let is_whole = |op| self.ir.name(op) == b"builtin.module" || self.ir.name(op).ends_with(b".func");
        let ops = || self.ir.children(outermost);
        match ops().any(is_whole) && ops().all(|op| self.ir.results(op).len() == 0) {
            true => Err(start.expected("an op")),
            false => Ok(()),
        }
    }
}
