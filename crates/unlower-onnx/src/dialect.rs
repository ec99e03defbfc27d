//! How ONNX is spelled in the IR, where the IR has no term of its own.

use unlower_ir::{AttrId, Context, Piece, Spelling, TypeId};

pub(crate) const PREFIX: &str = "onnx.";
/// The name of the domain that files mostly leave empty.
pub(crate) const DEFAULT_DOMAIN: &str = "ai.onnx";

/// A graph's constant. Its data is its `value`.
pub(crate) const INITIALIZER: &str = "onnx.initializer";
/// Stands for an optional input that is left out.
pub(crate) const OMITTED: &str = "onnx.none";
/// Stands for a name that nothing defines.
pub(crate) const UNDEFINED: &str = "onnx.undefined";
/// Ends a subgraph.
pub(crate) const YIELD: &str = "onnx.yield";
pub(crate) const RETURN: &str = "func.return";
pub(crate) const CONSTANT: &str = "onnx.Constant";

/// On an initializer that a caller may override: its place among the graph's inputs.
pub(crate) const INPUT_INDEX: &str = "onnx.input_index";
/// On a graph: the documentation and metadata of its values, by name.
pub(crate) const VALUE_NOTES: &str = "onnx.values";
/// On a function: the default of each attribute that has one.
pub(crate) const ATTRIBUTE_DEFAULTS: &str = "onnx.attribute_defaults";
/// On a node: a dictionary for each region, with the graph's own attributes and the next two.
pub(crate) const REGIONS: &str = "onnx.regions";
pub(crate) const REGION_ATTRIBUTE: &str = "attribute";
pub(crate) const REGION_IS_LISTED: &str = "is_listed";
/// The regions of an `If`, in order.
pub(crate) const BRANCHES: [&str; 2] = ["then_branch", "else_branch"];

/// Entries of a tensor type's encoding.
pub(crate) const DIM_PARAMS: &str = "dim_params";
pub(crate) const DIM_DENOTATIONS: &str = "dim_denotations";
pub(crate) const DENOTATION: &str = "denotation";

pub(crate) const STRING: &str = "!onnx.string";
pub(crate) const SEQUENCE: &str = "!onnx.sequence<";
pub(crate) const OPTIONAL: &str = "!onnx.optional<";
pub(crate) const MAP: &str = "!onnx.map<";
pub(crate) const SPARSE: &str = "!onnx.sparse<";
pub(crate) const OPAQUE: &str = "!onnx.opaque<";
/// An element type that is newer than this crate, by its number.
pub(crate) const NEW_ELEMENT: &str = "!onnx.element<";
/// In a function: the name of the caller's attribute that gives the value, and its `AttributeType`.
pub(crate) const REFERENCE: &str = "#onnx.reference<";
/// An empty list of tensors, graphs or types, by its `AttributeType`. Plain `[]` is a list of strings.
pub(crate) const EMPTY_LIST: &str = "#onnx.empty<";

/// Whether the dialect uses `name` for an op that is no ONNX operator.
pub(crate) fn is_structural(name: &[u8]) -> bool {
    [INITIALIZER, OMITTED, UNDEFINED, YIELD].iter().any(|structural| structural.as_bytes() == name)
}

/// `head`, then any `parts` with commas between them and `>` after them.
pub(crate) fn spell(context: &mut Context, head: &str, parts: &[Piece]) -> Spelling {
    let mut pieces = vec![Piece::Text(context.symbol(head))];
    for (index, &part) in parts.iter().enumerate() {
        pieces.extend([part, Piece::Text(context.symbol(if index + 1 < parts.len() { ", " } else { ">" }))]);
    }
    pieces.into()
}

/// What [`spell`] was given.
pub(crate) struct Term<'c> {
    pub head: &'c str,
    pub types: Vec<TypeId>,
    pub attributes: Vec<AttrId>,
}

impl<'c> Term<'c> {
    pub fn of(context: &'c Context, spelling: &[Piece]) -> Self {
        let mut term = Self { head: "", types: Vec::new(), attributes: Vec::new() };
        for (index, &piece) in spelling.iter().enumerate() {
            match piece {
                Piece::Text(head) if index == 0 => term.head = str::from_utf8(&context[head]).unwrap_or_default(),
                Piece::Text(_) => {}
                Piece::Type(ty) => term.types.push(ty),
                Piece::Attribute(attribute) => term.attributes.push(attribute),
            }
        }
        term
    }
}
