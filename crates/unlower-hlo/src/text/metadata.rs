//! `metadata={…}`, and the tables of stack frames that it refers to.

use unlower_decode::Result;
use unlower_ir::LocId;

use super::Reader;
use crate::scanner::Scanner;
use crate::sources::{Lines, Origin};

impl Reader<'_> {
    /// Returns the location. Whatever else the metadata says becomes the attribute `metadata`.
    #[inline]
    pub(super) fn metadata(&mut self) -> Result<LocId> {
        let (scanner, mut origin, mut others) = (&mut self.scanner, Origin::default(), Vec::new());
        scanner.expect(b'{')?;
        // A short cut for the two fields that nearly all metadata has.
        if scanner.eat_adjacent(b"op_name=") {
            origin.op_name = scanner.string()?;
            if scanner.eat_adjacent(b" stack_frame_id=") {
                origin.stack_frame = scanner.integer()?;
            }
            scanner.eat(b',');
        }
        while !scanner.eat(b'}') {
            let (start, name) = (scanner.at, scanner.name("a field of metadata")?);
            scanner.expect(b'=')?;
            match name {
                b"op_name" => origin.op_name = scanner.string()?,
                b"stack_frame_id" => origin.stack_frame = scanner.integer()?,
                b"source_file" => origin.file = scanner.string()?,
                b"source_line" => origin.lines.line = scanner.integer()?,
                b"source_column" => origin.lines.column = scanner.integer()?,
                b"source_end_line" => origin.lines.end_line = scanner.integer()?,
                b"source_end_column" => origin.lines.end_column = scanner.integer()?,
                _ => {
                    scanner.skip_value()?;
                    others.push(if others.is_empty() { b'{' } else { b' ' });
                    others.extend_from_slice(scanner.since(start));
                }
            }
            scanner.eat(b',');
        }
        if !others.is_empty() {
            others.push(b'}');
            self.entries.push(self.graph.attribute(b"metadata", &others));
        }
        Ok(self.frames.location(&mut self.graph, &origin))
    }

    /// Reads the tables, if they are next. As in XLA, a row's place counts, and not the number before it.
    pub(super) fn stack_frames(&mut self) -> Result<()> {
        let Self { scanner, graph, frames, .. } = self;
        table(scanner, "FileNames", |scanner| {
            scanner.string().map(|file| frames.files.push(graph.context().symbol(file)))
        })?;
        table(scanner, "FunctionNames", |scanner| {
            scanner.string().map(|function| frames.functions.push(graph.context().label(&function)))
        })?;
        table(scanner, "FileLocations", |scanner| {
            let [file, function, line, column, end_line, end_column] =
                row(scanner, ["file_name_id", "function_name_id", "line", "column", "end_line", "end_column"])?;
            frames.add_place(graph, file, function, Lines { line, column, end_line, end_column });
            Ok(())
        })?;
        table(scanner, "StackFrames", |scanner| {
            let (start, [place, parent]) = (scanner.start(), row(scanner, ["file_location_id", "parent_frame_id"])?);
            // The text has one more than the parent's id.
            frames.add_frame(graph, place, parent.max(1) - 1, start)
        })
    }
}

fn table(scanner: &mut Scanner<'_>, title: &str, mut row: impl FnMut(&mut Scanner<'_>) -> Result<()>) -> Result<()> {
    if scanner.eat_word(title) {
        while scanner.peek().is_ascii_digit() {
            scanner.integer()?;
            row(scanner)?;
        }
    }
    Ok(())
}

/// The integers that `{name=1 name=2}` has for `names`.
fn row<const N: usize>(scanner: &mut Scanner<'_>, names: [&str; N]) -> Result<[i64; N]> {
    let mut values = [0; N];
    scanner.expect(b'{')?;
    while !scanner.eat(b'}') {
        let name = scanner.name("a field")?;
        scanner.expect(b'=')?;
        match names.iter().position(|known| known.as_bytes() == name) {
            Some(index) => values[index] = scanner.integer()?,
            None => scanner.skip_value()?,
        }
        scanner.eat(b',');
    }
    Ok(values)
}
