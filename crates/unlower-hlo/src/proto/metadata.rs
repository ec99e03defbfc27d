//! `OpMetadata` and `StackFrameIndexProto`.

use unlower_decode::Result;
use unlower_decode::protobuf::Message;
use unlower_ir::LocId;

use super::Reader;
use super::record::{Record, note_unread};
use super::spelling::{braced, integers};
use crate::escape::quoted;
use crate::sources::{Lines, Origin};

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Integer,
    Integers,
}

/// The fields that HLO text has, in its order, and whether they go into the location.
const FIELDS: [(u32, &str, Kind, bool); 11] = [
    (1, "op_type", Kind::Text, false),
    (2, "op_name", Kind::Text, true),
    (3, "source_file", Kind::Text, true),
    (4, "source_line", Kind::Integer, true),
    (17, "source_end_line", Kind::Integer, true),
    (18, "source_column", Kind::Integer, true),
    (19, "source_end_column", Kind::Integer, true),
    (5, "profile_type", Kind::Integers, false),
    (12, "deduplicated_name", Kind::Text, false),
    (16, "scheduling_name", Kind::Text, false),
    (15, "stack_frame_id", Kind::Integer, true),
];

/// `{op_type="Add" op_name="a"}`
pub(super) fn metadata_text(metadata: Record<'_>) -> Result<String> {
    spelled_fields(metadata, true).map(|parts| braced(parts, " "))
}

fn spelled_fields(metadata: Record<'_>, with_location: bool) -> Result<Vec<String>> {
    let mut parts = Vec::new();
    for (number, name, kind, _) in
        FIELDS.into_iter().filter(|field| metadata.has(field.0) && (with_location || !field.3))
    {
        parts.push(match kind {
            Kind::Text => format!("{name}={}", quoted(metadata.bytes(number)?)),
            Kind::Integer => format!("{name}={}", metadata.integer(number)?),
            Kind::Integers => format!("{name}={}", integers(metadata, number)?),
        });
    }
    Ok(parts)
}

impl<'a> Reader<'a> {
    /// Returns the location. Whatever else the metadata says becomes the attribute `metadata`.
    #[inline]
    pub(super) fn metadata(&mut self, metadata: Message<'a>) -> Result<LocId> {
        let (mut origin, mut has_others) = (Origin::default(), false);
        for field in metadata {
            let field = field?;
            match field.number {
                2 => origin.op_name = field.bytes()?.into(),
                3 => origin.file = field.bytes()?.into(),
                4 => origin.lines.line = field.integer()?,
                15 => origin.stack_frame = field.integer()?,
                17 => origin.lines.end_line = field.integer()?,
                18 => origin.lines.column = field.integer()?,
                19 => origin.lines.end_column = field.integer()?,
                1 | 5 | 12 | 16 | 20 => has_others = true,
                // Which pass made the instruction, and its sizes: XLA's own bookkeeping, which its text lacks too.
                6..=9 | 13 => {}
                _ => note_unread(&field, "OpMetadata", &mut self.graph.notes),
            }
        }
        if has_others {
            let metadata = Record::of(metadata)?;
            let mut parts = spelled_fields(metadata, false)?;
            if metadata.has(20) {
                parts.push(format!("metadata_payload={}", quoted(self.payload(metadata.record(20)?)?)));
            }
            let text = braced(parts, " ");
            self.spend(text.len(), metadata.offset())?;
            self.entries.push(self.graph.attribute(b"metadata", text.as_bytes()));
        }
        Ok(self.frames.location(&mut self.graph, &origin))
    }

    pub(super) fn stack_frames(&mut self, index: Record<'a>) -> Result<()> {
        let Self { graph, frames, .. } = self;
        frames.files = index.fields(1).map(|file| Ok(graph.context().symbol(file.bytes()?))).collect::<Result<_>>()?;
        frames.functions =
            index.fields(2).map(|function| Ok(graph.context().label(function.bytes()?))).collect::<Result<_>>()?;
        index.map(3, |place| {
            let [line, column, end_line, end_column] = [3, 4, 5, 6].map(|number| place.integer(number));
            let lines = Lines { line: line?, column: column?, end_line: end_line?, end_column: end_column? };
            frames.add_place(graph, place.integer(1)?, place.integer(2)?, lines);
            Ok(())
        })?;
        index.map(4, |frame| frames.add_frame(graph, frame.integer(1)?, frame.integer(2)?, frame.offset())).map(drop)
    }
}
