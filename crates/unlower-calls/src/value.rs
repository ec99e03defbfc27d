//! Arguments and results.

use std::sync::Arc;

use bytes::Bytes;

use crate::{ObjectId, SiteId};

/// A JavaScript value, as of the call.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// `undefined` or `null`.
    #[default]
    Absent,
    /// A boolean.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string.
    String(Arc<str>),
    /// A string of which only parts are known.
    Template(Arc<[Piece]>),
    /// An array or another iterable.
    List(Vec<Value>),
    /// A dictionary.
    Record(Vec<(Arc<str>, Value)>),
    /// A WebGPU object.
    Object(ObjectId),
    /// A typed array, a `DataView` or an `ArrayBuffer`.
    Data(Arc<Data>),
    /// What depends on run time.
    Unknown(Arc<Unknown>),
}

/// A part of a [`Value::Template`].
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// Known text.
    Text(Arc<str>),
    /// Text that depends on run time.
    Hole(Arc<Unknown>),
}

/// A value that is not known.
#[derive(Clone, Debug, PartialEq)]
pub struct Unknown {
    /// Its source, such as `Math.ceil(canvas.width / 8)`.
    pub expression: Arc<str>,
    /// Why, such as `the size of an element of the page`.
    pub reason: Arc<str>,
}

/// The class of a view of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "they are JavaScript's names")]
pub enum ArrayKind {
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    BigInt64Array,
    BigUint64Array,
    Float16Array,
    Float32Array,
    Float64Array,
    DataView,
    ArrayBuffer,
}

impl ArrayKind {
    const ALL: [(Self, &str, u64); 14] = [
        (Self::Int8Array, "Int8Array", 1),
        (Self::Uint8Array, "Uint8Array", 1),
        (Self::Uint8ClampedArray, "Uint8ClampedArray", 1),
        (Self::Int16Array, "Int16Array", 2),
        (Self::Uint16Array, "Uint16Array", 2),
        (Self::Int32Array, "Int32Array", 4),
        (Self::Uint32Array, "Uint32Array", 4),
        (Self::BigInt64Array, "BigInt64Array", 8),
        (Self::BigUint64Array, "BigUint64Array", 8),
        (Self::Float16Array, "Float16Array", 2),
        (Self::Float32Array, "Float32Array", 4),
        (Self::Float64Array, "Float64Array", 8),
        (Self::DataView, "DataView", 1),
        (Self::ArrayBuffer, "ArrayBuffer", 1),
    ];

    /// The class with this name in JavaScript.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// Its name in JavaScript.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// The size of one element.
    pub fn element_bytes(self) -> u64 {
        Self::ALL[self as usize].2
    }
}

/// Bytes on the JavaScript side.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    /// For a mapped range, the view that the app puts on it.
    pub array: Option<ArrayKind>,
    /// What the source calls it.
    pub name: Option<Arc<str>>,
    /// Its size.
    pub byte_length: Option<u64>,
    /// Its content, if all of that is known.
    pub bytes: Option<Bytes>,
    /// Where it is made.
    pub site: Option<SiteId>,
    /// What the source stores in it.
    pub stores: Vec<Store>,
    /// For a readback, where the source uses it.
    pub uses: Vec<SiteId>,
}

impl Data {
    /// Such as `Float32Array weights`.
    pub fn title(&self) -> String {
        let kind = self.array.map_or("bytes", ArrayKind::name);
        self.name.as_ref().map_or_else(|| kind.into(), |name| format!("{kind} {name:.40}"))
    }
}

/// What one expression stores: `records` runs of `elements` elements each, `stride` bytes apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    /// The typed array that has such elements, also where a `DataView` stores them.
    pub element: ArrayKind,
    /// In bytes from the start of the data.
    pub offset: u64,
    /// The length of a run.
    pub elements: u64,
    /// None if it is not known how often it stores.
    pub records: Option<u64>,
    /// 0 for a single record.
    pub stride: u64,
    /// The source of what is stored.
    pub expression: Option<Arc<str>>,
    /// Where.
    pub site: Option<SiteId>,
}
