//! A `ModelProto` into the IR.

mod attributes;
mod bodies;
mod functions;
mod outline;
mod records;
mod tensors;
mod traces;
mod types;

use bytes::Bytes;
use hashbrown::HashMap;
use unlower_decode::protobuf::Message;
use unlower_decode::{Error, Notes, Result};
use unlower_ir::{AttrId, Attribute, Builder, Label, LocId, Module, Symbol};

use crate::schema::{self, model};

struct Reader<'a> {
    file: &'a Bytes,
    external: &'a mut dyn FnMut(&str) -> Option<Bytes>,
    /// Each is asked for once.
    external_files: HashMap<&'a [u8], Option<Bytes>>,
    module: Builder,
    notes: Notes,
    /// The graphs that are open, the outermost first.
    scopes: Vec<bodies::Scope<'a>>,
    /// A reference to each local function.
    callees: HashMap<functions::Key, AttrId>,
    /// The location that each stack trace gave.
    traces: HashMap<Symbol, LocId>,
    unknown_attributes: u32,
    sparse_coordinates: usize,
}

/// Reads a model, and names its producer.
///
/// `external` gives the contents of a file in which the model keeps weights, or `None` if there is no such file.
pub fn read(file: &Bytes, external: &mut dyn FnMut(&str) -> Option<Bytes>) -> Result<(Module, String)> {
    let mut reader = Reader {
        file,
        external,
        external_files: HashMap::new(),
        module: Builder::default(),
        notes: Notes::default(),
        scopes: Vec::new(),
        callees: HashMap::new(),
        traces: HashMap::new(),
        unknown_attributes: 0,
        sparse_coordinates: 0,
    };
    reader.module.context.share_labels_with(file.clone());
    let description = reader.model(Message::new(file))?;
    let mut module = reader.module.finish();
    module.limitations = reader.notes.into_limitations();

    let context = &module.context;
    let text = |name| Some(context.text(context.as_string(context.entry(description, name)?)?));
    let producer: Vec<_> = [schema::PRODUCER_NAME, schema::PRODUCER_VERSION].into_iter().filter_map(text).collect();
    let producer = producer.join(" ");
    Ok((module, producer))
}

impl<'a> Reader<'a> {
    /// Adds the root and all in it, and returns its attributes.
    fn model(&mut self, message: Message<'a>) -> Result<AttrId> {
        let (mut graph, mut functions, mut described) = (None, Vec::new(), Vec::new());
        for field in message {
            let field = field?;
            match field.number {
                model::GRAPH if graph.is_some() => return Err(field.error("is a second graph in one model")),
                model::GRAPH => graph = Some(outline::Graph::of_graph(field.message()?, 0)?),
                model::FUNCTIONS => functions.push(outline::Graph::of_function(field.message()?)?),
                model::TRAINING_INFO => self.notes.add("The model's training graphs are not read".to_owned()),
                _ => described.push(field),
            }
        }
        let graph = graph.ok_or_else(|| Error::new(self.file.len(), "the model ends without a graph"))?;
        let mut entries = self.record(&schema::MODEL, &described)?;
        if !entries.iter().any(|entry| entry.0 == schema::OPSET_IMPORT) {
            self.notes.add("The model imports no operator set, so its operators have no known version".to_owned());
            entries.push((schema::OPSET_IMPORT, AttrId::EMPTY));
        }
        let description = self.module.context.record(entries);

        let name = self.module.context.symbol("builtin.module");
        let root = self.module.add_op(name, LocId::UNKNOWN);
        self.module[root].attributes = description;
        let block = self.module.open_block(root, 0);
        self.functions(&graph, &functions)?;
        self.module.close_block(block);
        Ok(description)
    }

    fn label(&mut self, name: &[u8]) -> Option<Label> {
        (!name.is_empty()).then(|| self.module.context.label(name))
    }

    /// Stands for an attribute that is not understood, and says `why` in the limitations.
    fn unknown_attribute(&mut self, why: String) -> AttrId {
        self.notes.add(why);
        self.unknown_attributes += 1;
        self.module.context.attribute(Attribute::Unknown { id: self.unknown_attributes })
    }
}

/// The `string` field of `message` with this number; empty if it is absent.
fn text(message: Message<'_>, number: u32) -> Result<&[u8]> {
    message.get(number)?.map_or(Ok(&[]), |field| field.bytes())
}

/// The integer field of `message` with this number; 0 if it is absent.
fn integer(message: Message<'_>, number: u32) -> Result<i64> {
    message.get(number)?.map_or(Ok(0), |field| field.integer())
}

/// The message field of `message` with this number; empty if it is absent.
fn part(message: Message<'_>, number: u32) -> Result<Message<'_>> {
    message.get(number)?.map_or(Ok(Message::default()), |field| field.message())
}

/// The repeated integer field of `message` with this number.
fn integers(message: Message<'_>, number: u32) -> Result<Vec<i64>> {
    let mut values = Vec::new();
    message.all(number).try_for_each(|field| field?.each_integer(|value| values.push(value)))?;
    Ok(values)
}
