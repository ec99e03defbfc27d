//! Ceilings on what an input may ask for. Each is far above real use; `docs/formats.md` lists them.

use unlower_decode::Limit;

/// Code that walks the IR recurses over regions.
pub(crate) const REGION_DEPTH: Limit = Limit { most: 512, name: "region nesting" };
/// Above Python's own recursion limit, since a location nests once for each frame of a call stack.
pub(crate) const ATTRIBUTE_DEPTH: Limit = Limit { most: 2048, name: "nesting of attributes, types and locations" };
/// Bytecode states these as bare numbers, and printing spells each one.
pub(crate) const AFFINE_INPUTS: Limit = Limit { most: 1024, name: "dimensions or symbols of an affine map" };
/// Every op repeats its name in a report, and bytecode stores it once.
pub(crate) const NAME_BYTES: Limit = Limit { most: 1024, name: "bytes in the name of an op or dialect" };
/// `%x:3` names results without spelling a type for each.
pub(crate) const UNTYPED_RESULTS: Limit = Limit { most: 4096, name: "results of an op in an unknown syntax" };
/// Decimal conversion takes quadratic time.
pub(crate) const NUMBER_DIGITS: Limit = Limit { most: 2500, name: "digits in a number" };
/// Bytecode shares the parts of sharding attributes, and their text does not.
pub(crate) const SHARDING_TEXT: Limit = Limit { most: 256 << 20, name: "bytes of sharding attributes, written out" };
/// Bytecode shares tables of scales, and each type that uses one has a copy.
pub(crate) const BLOCK_SCALES: Limit = Limit { most: 16, name: "scales of quantised types for each byte of bytecode" };
