//! Ceilings on what one app can make the model do. Each is far above real use.

/// Dispatches, draws and their bindings. Bundles and shared bind groups make many of them from few calls.
pub(crate) const MAX_WORK: usize = 20_000_000;
/// The pieces in which one range's content is told. The rest is of unknown origin.
pub(crate) const MAX_SPANS: usize = 1 << 16;
/// Copies of copies of several pieces that are followed.
pub(crate) const MAX_COPY_DEPTH: usize = 64;
/// The number of a bind group or of a vertex buffer's slot.
pub(crate) const MAX_SLOT: u32 = 63;
/// Distinct problems.
pub(crate) const MAX_PROBLEMS: usize = 1000;
/// The fields that are listed for one upload and one variable.
pub(crate) const MAX_FIELDS: usize = 256;
/// The scalars of one field that are decoded.
pub(crate) const MAX_VALUES: usize = 64;
/// Structs and arrays inside each other that are looked into.
pub(crate) const MAX_TYPE_DEPTH: usize = 32;
/// The scalars of one struct that are compared with JavaScript's data.
pub(crate) const MAX_CELLS: usize = 4096;
/// The size of that struct, with its padding.
pub(crate) const MAX_RECORD_BYTES: u32 = 1 << 20;
/// The records of an array that are compared with JavaScript's data.
pub(crate) const MAX_RECORDS: usize = 512;
/// The expressions that store into one array that are looked at.
pub(crate) const MAX_STORES: usize = 1024;
/// The bindings of one command that are compared with each other.
pub(crate) const MAX_COMPARED_BINDINGS: usize = 64;
/// Distinct problems of one kind at one place.
pub(crate) const MAX_PROBLEMS_AT_ONE_PLACE: usize = 8;
/// The name of a kernel in a model library.
pub(crate) const MAX_KERNEL_NAME: usize = 1024;
/// How far before its parameter table a model's description may start.
pub(crate) const MAX_METADATA_HEAD: usize = 1 << 16;
/// The places that are tried as that table, and as that start.
pub(crate) const MAX_METADATA_CANDIDATES: usize = 16;
