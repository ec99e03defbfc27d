//! The Python call stacks that PyTorch's exporters record, as locations.

use unlower_ir::{AttrId, LocId, Location, Position, Span};

use super::Reader;
use crate::limits::STACK_FRAMES;
use crate::schema::{DOC_STRING, METADATA};

const STACK_TRACE: &str = "pkg.torch.onnx.stack_trace";

struct Frame<'t> {
    file: &'t str,
    line: u32,
    function: &'t str,
}

/// `File "model.py", line 12, in forward`
fn traceback_frame(text: &str) -> Option<Frame<'_>> {
    let (file, rest) = text.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
    let (line, function) = rest.split_once(", in ").unwrap_or((rest, ""));
    Some(Frame { file, line: line.parse().ok()?, function })
}

/// `model.py(12): forward`
fn torchscript_frame(text: &str) -> Option<Frame<'_>> {
    let (place, function) = text.rsplit_once("): ")?;
    let (file, line) = place.rsplit_once('(').filter(|(file, _)| file.ends_with(".py") || file.starts_with('<'))?;
    Some(Frame { file, line: line.parse().ok()?, function })
}

/// The innermost first. A traceback lists them the other way round.
fn frames(trace: &str) -> Vec<Frame<'_>> {
    let frames: Vec<_> = trace.lines().rev().filter_map(traceback_frame).take(STACK_FRAMES).collect();
    if frames.is_empty() { trace.lines().filter_map(torchscript_frame).take(STACK_FRAMES).collect() } else { frames }
}

impl Reader<'_> {
    /// Where a node with these descriptive entries came from.
    pub(super) fn origin(&mut self, description: &[(&str, AttrId)]) -> LocId {
        let context = &mut self.module.context;
        let entry = |name| description.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        let trace = entry(METADATA).and_then(|metadata| context.entry(metadata, STACK_TRACE)).or(entry(DOC_STRING));
        let Some(trace) = trace.and_then(|trace| context.as_string(trace)) else { return LocId::UNKNOWN };
        *self.traces.entry(trace).or_insert_with(|| {
            let (trace, mut stack) = (context.text(trace).into_owned(), None);
            for Frame { file, line, function } in frames(&trace).into_iter().rev() {
                let start = Position { file: context.symbol(file), line, column: 0 };
                let mut callee = context.file_location(Span { start, end_line: line, end_column: 0 });
                if !function.is_empty() {
                    let name = context.label(function.as_bytes());
                    callee = context.location(Location::Name { name, child: callee });
                }
                stack = Some(stack.map_or(callee, |caller| context.location(Location::CallSite { callee, caller })));
            }
            stack.unwrap_or(LocId::UNKNOWN)
        })
    }
}
