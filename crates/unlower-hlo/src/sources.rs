//! Where instructions came from: their metadata, and the module's table of stack frames, as locations.

use std::borrow::Cow;

use unlower_decode::Result;
use unlower_ir::{Context, Label, LocId, Location, Position, Span, Symbol};

use crate::graph::Graph;
use crate::limits::STACK_DEPTH;

/// A range in a source file. What is not given is 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lines {
    pub line: i64,
    pub column: i64,
    pub end_line: i64,
    pub end_column: i64,
}

/// The parts of an instruction's metadata that make its location.
#[derive(Default)]
pub(crate) struct Origin<'a> {
    pub op_name: Cow<'a, [u8]>,
    pub file: Cow<'a, [u8]>,
    pub lines: Lines,
    pub stack_frame: i64,
}

/// The tables that instructions share. Ids count from 1, and 0 is none.
#[derive(Default)]
pub(crate) struct StackFrames {
    pub files: Vec<Symbol>,
    pub functions: Vec<Label>,
    places: Vec<LocId>,
    frames: Vec<LocId>,
}

impl Lines {
    fn in_file(self, file: Symbol, context: &mut Context) -> LocId {
        let [line, column, end_line, end_column] =
            [self.line, self.column, self.end_line, self.end_column].map(|number| u32::try_from(number).unwrap_or(0));
        let (end_line, end_column) =
            if end_line == 0 { (line, column.max(end_column)) } else { (end_line, end_column) };
        context.file_location(Span { start: Position { file, line, column }, end_line, end_column })
    }
}

#[inline]
fn look_up<T: Copy>(table: &[T], id: i64, what: &str, graph: &mut Graph) -> Option<T> {
    let found = usize::try_from(id).ok().and_then(|id| table.get(id.checked_sub(1)?));
    if found.is_none() && id != 0 {
        graph.notes.add(format!("Source metadata refers to a {what} that the module does not list"));
    }
    found.copied()
}

impl StackFrames {
    pub fn add_place(&mut self, graph: &mut Graph, file: i64, function: i64, lines: Lines) {
        let child = look_up(&self.files, file, "file", graph)
            .map_or(LocId::UNKNOWN, |file| lines.in_file(file, graph.context()));
        let function = look_up(&self.functions, function, "function", graph);
        self.places.push(function.map_or(child, |name| graph.context().location(Location::Name { name, child })));
    }

    /// A frame's parent comes before it. `offset` is where the frame stands.
    pub fn add_frame(&mut self, graph: &mut Graph, place: i64, parent: i64, offset: usize) -> Result<()> {
        let callee = look_up(&self.places, place, "file location", graph).unwrap_or(LocId::UNKNOWN);
        let caller = look_up(&self.frames, parent, "stack frame", graph);
        let frame = caller.map_or(callee, |caller| graph.context().location(Location::CallSite { callee, caller }));
        self.frames.push(frame);
        STACK_DEPTH.check(graph.context().location_depth(frame).into(), offset)
    }

    /// Some producers give both a line and a stack. The stack says more.
    #[inline]
    pub fn location(&self, graph: &mut Graph, origin: &Origin<'_>) -> LocId {
        let frame = look_up(&self.frames, origin.stack_frame, "stack frame", graph);
        let context = graph.context();
        let child = match frame {
            Some(frame) => frame,
            None if origin.file.is_empty() => LocId::UNKNOWN,
            None => origin.lines.in_file(context.symbol(&origin.file), context),
        };
        if origin.op_name.is_empty() {
            return child;
        }
        let name = context.label(&origin.op_name);
        context.location(Location::Name { name, child })
    }
}
