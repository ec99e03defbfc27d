//! XLA HLO, as text and as protobuf, read into the IR.
//!
//! A module becomes an `hlo.module` that holds an `hlo.computation` for each computation, and those hold an
//! `hlo.<opcode>` with one result for each instruction. Types and attributes are spelled as HLO text spells them,
//! and mean plain types and attributes. Metadata becomes locations.
//!
//! Only structure is checked: a module that XLA's verifier would refuse is read like any other.

mod attributes;
mod element;
mod escape;
mod graph;
mod limits;
mod literal;
mod opcodes;
mod proto;
mod scanner;
mod shape;
mod sources;
mod text;

use bytes::Bytes;
use unlower_decode::Result;
use unlower_ir::Module;

/// Whether a text starts as an HLO module, computation or instruction does.
pub fn is_text(text: &[u8]) -> bool {
    text::is_text(text)
}

/// Whether a file starts as an `HloModuleProto`, an `HloProto` or an `HloSnapshot` does. Its first bytes are enough.
pub fn is_proto(file: &[u8]) -> bool {
    proto::is_proto(file)
}

/// Reads HLO text: a module, computations with no header, or instructions with no computation.
pub fn read_text(text: &Bytes) -> Result<Module> {
    text::read(text)
}

/// Reads the module in an `HloModuleProto`, an `HloProto` or an `HloSnapshot`.
pub fn read_proto(file: &Bytes) -> Result<Module> {
    proto::read(file)
}
