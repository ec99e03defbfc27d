//! A TensorFlow SavedModel, whose `XlaCallModule` nodes hold StableHLO.

use unlower_decode::Result;
use unlower_decode::protobuf::Message;

use crate::language::Language;
use crate::part::short_name;
use crate::{Error, Part, Place};

/// Field numbers from the file to each node: meta graphs, the graph, then its own nodes or its library's functions'.
const PATHS_TO_NODES: [&[u32]; 2] = [&[2, 2, 1], &[2, 2, 2, 1, 3]];
const NODE_NAME: u32 = 1;
const NODE_OP: u32 = 2;
const NODE_ATTRIBUTES: u32 = 5;
const ENTRY_KEY: u32 = 1;
const ENTRY_VALUE: u32 = 2;
const VALUE_STRING: u32 = 2;

/// Schema version 1, then a meta graph that starts with a message. In an ONNX model of IR version 1, field 2 is text.
fn is_saved_model(file: &[u8]) -> bool {
    let [0x08, 1, 0x12, length @ ..] = file else { return false };
    matches!(length.iter().skip_while(|&&byte| byte >= 0x80).nth(1), Some(0x0A | 0x12))
}

pub(super) fn parts(file: &[u8]) -> Option<Result<Vec<Part>, Error>> {
    const ONLY_TENSORFLOW: &str = "it is a SavedModel with only TensorFlow ops, and no `XlaCallModule` with StableHLO";
    is_saved_model(file).then(|| {
        let mut parts = Vec::new();
        PATHS_TO_NODES.into_iter().try_for_each(|path| add_nodes(Message::new(file), path, &mut parts))?;
        if parts.is_empty() { Err(Error::NoIr(ONLY_TENSORFLOW)) } else { Ok(parts) }
    })
}

fn add_nodes(message: Message<'_>, path: &[u32], parts: &mut Vec<Part>) -> Result<()> {
    match path.split_first() {
        Some((&number, rest)) => message.all(number).try_for_each(|field| add_nodes(field?.message()?, rest, parts)),
        None => add_node(message, parts),
    }
}

fn add_node(node: Message<'_>, parts: &mut Vec<Part>) -> Result<()> {
    if inner(node, NODE_OP)?.bytes() != b"XlaCallModule" {
        return Ok(());
    }
    for attribute in node.all(NODE_ATTRIBUTES) {
        let entry = attribute?.message()?;
        if inner(entry, ENTRY_KEY)?.bytes() == b"module" {
            let module = inner(inner(entry, ENTRY_VALUE)?, VALUE_STRING)?;
            // The first versions of the op took text.
            let language = Language::of_binary(module.bytes()).unwrap_or(Language::MlirText);
            let name = Some(short_name(inner(node, NODE_NAME)?.bytes()));
            parts.push(Part { name, ..Part::new(language, Place::Bytes(module.range())) });
        }
    }
    Ok(())
}

/// A string or a message, which is empty if it is absent.
fn inner(message: Message<'_>, number: u32) -> Result<Message<'_>> {
    message.get(number)?.map_or(Ok(Message::default()), |field| field.message())
}
