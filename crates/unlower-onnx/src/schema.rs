//! The field numbers of ONNX's messages.
//!
//! Fields that only describe a model are listed in a [`Record`], by which they are both read and written. The others
//! are named in a module for each message.

/// What a field holds, and so which attribute it becomes.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Integer,
    Text,
    /// An `array<i64>`.
    Integers,
    Texts,
    /// Keys and values, as a dictionary of strings.
    Pairs,
    /// Domains and versions, as a dictionary of integers.
    Opsets,
    /// An array of dictionaries.
    Records(&'static Record),
}

/// A message's descriptive fields: number, name in the IR, and kind.
pub(crate) struct Record {
    pub message: &'static str,
    pub fields: &'static [(u32, &'static str, Kind)],
}

use Kind::{Integer, Integers, Opsets, Pairs, Records, Text, Texts};

pub(crate) const IR_VERSION: &str = "onnx.ir_version";
pub(crate) const OPSET_IMPORT: &str = "onnx.opset_import";
pub(crate) const PRODUCER_NAME: &str = "onnx.producer_name";
pub(crate) const PRODUCER_VERSION: &str = "onnx.producer_version";
pub(crate) const DOC_STRING: &str = "onnx.doc_string";
pub(crate) const METADATA: &str = "onnx.metadata_props";
pub(crate) const NAME: &str = "onnx.name";
pub(crate) const DOMAIN: &str = "onnx.domain";
pub(crate) const OVERLOAD: &str = "onnx.overload";

/// The two fields of a key and value, or of a domain and version.
pub(crate) mod pair {
    pub const KEY: u32 = 1;
    pub const VALUE: u32 = 2;
}

pub(crate) mod model {
    pub const IR_VERSION: u32 = 1;
    pub const PRODUCER_NAME: u32 = 2;
    pub const MODEL_VERSION: u32 = 5;
    pub const GRAPH: u32 = 7;
    pub const OPSET_IMPORT: u32 = 8;
    pub const TRAINING_INFO: u32 = 20;
    pub const FUNCTIONS: u32 = 25;
}

pub(crate) const MODEL: Record = Record {
    message: "ModelProto",
    fields: &[
        (model::IR_VERSION, IR_VERSION, Integer),
        (model::PRODUCER_NAME, PRODUCER_NAME, Text),
        (3, PRODUCER_VERSION, Text),
        (4, DOMAIN, Text),
        (model::MODEL_VERSION, "onnx.model_version", Integer),
        (6, DOC_STRING, Text),
        (model::OPSET_IMPORT, OPSET_IMPORT, Opsets),
        (14, METADATA, Pairs),
        (26, "onnx.configuration", Records(&CONFIGURATION)),
    ],
};

pub(crate) mod graph {
    pub const NODE: u32 = 1;
    pub const NAME: u32 = 2;
    pub const INITIALIZER: u32 = 5;
    pub const INPUT: u32 = 11;
    pub const OUTPUT: u32 = 12;
    pub const VALUE_INFO: u32 = 13;
    pub const SPARSE_INITIALIZER: u32 = 15;
}

pub(crate) const GRAPH: Record = Record {
    message: "GraphProto",
    fields: &[
        (10, DOC_STRING, Text),
        (14, "onnx.quantization_annotation", Records(&ANNOTATION)),
        (16, METADATA, Pairs),
    ],
};

pub(crate) mod function {
    pub const NAME: u32 = 1;
    pub const INPUT: u32 = 4;
    pub const OUTPUT: u32 = 5;
    pub const NODE: u32 = 7;
    pub const OPSET_IMPORT: u32 = 9;
    pub const ATTRIBUTE_DEFAULT: u32 = 11;
    pub const VALUE_INFO: u32 = 12;
}

pub(crate) const FUNCTION: Record = Record {
    message: "FunctionProto",
    fields: &[
        (function::NAME, NAME, Text),
        (6, "onnx.attributes", Texts),
        (8, DOC_STRING, Text),
        (function::OPSET_IMPORT, OPSET_IMPORT, Opsets),
        (10, DOMAIN, Text),
        (13, OVERLOAD, Text),
        (14, METADATA, Pairs),
    ],
};

pub(crate) mod node {
    pub const INPUT: u32 = 1;
    pub const OUTPUT: u32 = 2;
    pub const NAME: u32 = 3;
    pub const OP_TYPE: u32 = 4;
    pub const ATTRIBUTE: u32 = 5;
    pub const DOMAIN: u32 = 7;
}

pub(crate) const NODE: Record = Record {
    message: "NodeProto",
    fields: &[
        (6, DOC_STRING, Text),
        (8, OVERLOAD, Text),
        (9, METADATA, Pairs),
        (10, "onnx.device_configurations", Records(&NODE_CONFIGURATION)),
    ],
};

pub(crate) mod value_info {
    pub const NAME: u32 = 1;
    pub const TYPE: u32 = 2;
}

pub(crate) const VALUE_INFO: Record =
    Record { message: "ValueInfoProto", fields: &[(3, DOC_STRING, Text), (4, METADATA, Pairs)] };

pub(crate) mod attribute {
    pub const NAME: u32 = 1;
    pub const DOC_STRING: u32 = 13;
    pub const TYPE: u32 = 20;
    pub const REFERENCE: u32 = 21;

    /// What an attribute holds one of, or a list of.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Item {
        Float,
        Integer,
        Text,
        Tensor,
        Graph,
        Sparse,
        Type,
    }

    /// A value of `AttributeType`, and the field that goes with it.
    #[derive(Clone, Copy)]
    pub struct Kind {
        pub code: i64,
        pub field: u32,
        pub item: Item,
        pub is_list: bool,
    }

    impl Kind {
        pub fn all() -> impl Iterator<Item = Self> {
            use Item::{Float, Graph, Integer, Sparse, Tensor, Text, Type};
            let items = [Float, Integer, Text, Tensor, Graph, Sparse, Type];
            items.into_iter().flat_map(|item| [Self::of(item, false), Self::of(item, true)])
        }

        pub fn of(item: Item, is_list: bool) -> Self {
            let one_and_list = match item {
                Item::Float => [(1, 2), (6, 7)],
                Item::Integer => [(2, 3), (7, 8)],
                Item::Text => [(3, 4), (8, 9)],
                Item::Tensor => [(4, 5), (9, 10)],
                Item::Graph => [(5, 6), (10, 11)],
                Item::Sparse => [(11, 22), (12, 23)],
                Item::Type => [(13, 14), (14, 15)],
            };
            let (code, field) = one_and_list[usize::from(is_list)];
            Self { code, field, item, is_list }
        }
    }
}

pub(crate) mod tensor {
    pub const DIMS: u32 = 1;
    pub const DATA_TYPE: u32 = 2;
    pub const SEGMENT: u32 = 3;
    pub const FLOAT_DATA: u32 = 4;
    pub const INT32_DATA: u32 = 5;
    pub const STRING_DATA: u32 = 6;
    pub const INT64_DATA: u32 = 7;
    pub const NAME: u32 = 8;
    pub const RAW_DATA: u32 = 9;
    pub const DOUBLE_DATA: u32 = 10;
    pub const UINT64_DATA: u32 = 11;
    pub const EXTERNAL_DATA: u32 = 13;
    pub const DATA_LOCATION: u32 = 14;
}

pub(crate) const TENSOR: Record =
    Record { message: "TensorProto", fields: &[(12, DOC_STRING, Text), (16, METADATA, Pairs)] };

pub(crate) mod sparse {
    pub const VALUES: u32 = 1;
    pub const INDICES: u32 = 2;
    pub const DIMS: u32 = 3;
}

/// `TypeProto`, and the messages in it.
pub(crate) mod ty {
    pub const TENSOR: u32 = 1;
    pub const SEQUENCE: u32 = 4;
    pub const MAP: u32 = 5;
    pub const DENOTATION: u32 = 6;
    pub const OPAQUE: u32 = 7;
    pub const SPARSE: u32 = 8;
    pub const OPTIONAL: u32 = 9;

    pub const ELEMENT: u32 = 1;
    pub const SHAPE: u32 = 2;

    pub const DIM: u32 = 1;
    pub const DIM_VALUE: u32 = 1;
    pub const DIM_PARAM: u32 = 2;
    pub const DIM_DENOTATION: u32 = 3;
}

const ANNOTATION: Record = Record {
    message: "TensorAnnotation",
    fields: &[(1, "tensor_name", Text), (2, "quant_parameter_tensor_names", Pairs)],
};

const CONFIGURATION: Record = Record {
    message: "DeviceConfigurationProto",
    fields: &[(1, "name", Text), (2, "num_devices", Integer), (3, "device", Texts)],
};

const NODE_CONFIGURATION: Record = Record {
    message: "NodeDeviceConfigurationProto",
    fields: &[(1, "configuration_id", Text), (2, "sharding_spec", Records(&SHARDING)), (3, "pipeline_stage", Integer)],
};

const SHARDING: Record = Record {
    message: "ShardingSpecProto",
    fields: &[
        (1, "tensor_name", Text),
        (2, "device", Integers),
        (3, "index_to_device_group_map", Records(&DEVICE_GROUP)),
        (4, "sharded_dim", Records(&SHARDED_DIMENSION)),
    ],
};

const DEVICE_GROUP: Record =
    Record { message: "IntIntListEntryProto", fields: &[(1, "key", Integer), (2, "value", Integers)] };

const SHARDED_DIMENSION: Record = Record {
    message: "ShardedDimProto",
    fields: &[(1, "axis", Integer), (2, "simple_sharding", Records(&SIMPLE_SHARDING))],
};

const SIMPLE_SHARDING: Record = Record {
    message: "SimpleShardedDimProto",
    fields: &[(1, "dim_value", Integer), (2, "dim_param", Text), (3, "num_shards", Integer)],
};
