//! Tells a model from other protobufs, none of which has a magic number.

use unlower_decode::protobuf::{Field, Message};

use crate::schema::model;

/// Far above the current one, and still a single byte.
const HIGHEST_IR_VERSION: i64 = 127;
/// The graph comes within the first few fields.
const FIELDS_LOOKED_AT: usize = 256;
/// The tags of `doc_string`, `graph` and `metadata_props`, which may be too long for the start of a file to hold.
const LONG_FIELD_TAGS: [u8; 3] = [0x32, 0x3A, 0x72];

/// Whether `file`, which may be only the first bytes of one, starts as an ONNX model does.
pub fn is_model(file: &[u8]) -> bool {
    let (mut has_version, mut has_graph) = (false, false);
    for field in Message::new(file).take(FIELDS_LOOKED_AT) {
        match field {
            Ok(field) if !fits(&field) => return false,
            Ok(field) => {
                has_version |= field.number == model::IR_VERSION;
                has_graph |= matches!(field.number, model::GRAPH | model::OPSET_IMPORT);
            }
            Err(cut) => has_graph |= file.get(cut.offset()).is_some_and(|tag| LONG_FIELD_TAGS.contains(tag)),
        }
        if has_version && has_graph {
            return true;
        }
    }
    false
}

/// XLA's protos have no number in field 1, and a SavedModel has no text in field 2.
fn fits(field: &Field<'_>) -> bool {
    match field.number {
        model::IR_VERSION => field.integer().is_ok_and(|version| (1..=HIGHEST_IR_VERSION).contains(&version)),
        model::MODEL_VERSION => field.integer().is_ok(),
        model::PRODUCER_NAME => field.bytes().is_ok_and(|name| str::from_utf8(name).is_ok()),
        _ => field.bytes().is_ok(),
    }
}
