//! The slots of the tables that all versions share, and the reading of their numbers.

use unlower_decode::Result;
use unlower_decode::flatbuffer::Table;

pub(crate) mod graph {
    pub const VERSION: usize = 0;
    pub const REGIONS: usize = 1;
    pub const SOFTWARE_VERSION: usize = 2;
    pub const COMPATIBILITY: usize = 3;
}

pub(crate) mod version {
    pub const NUMBERS: [usize; 3] = [0, 1, 2];
    pub const DRAFT: usize = 3;
}

pub(crate) mod compatibility {
    pub const FEATURES: usize = 1;
}

pub(crate) mod region {
    pub const NAME: usize = 0;
    pub const BLOCKS: usize = 1;
}

pub(crate) mod block {
    pub const NAME: usize = 0;
    pub const OPERATORS: usize = 1;
    pub const TENSORS: usize = 2;
    pub const INPUTS: usize = 3;
    pub const OUTPUTS: usize = 4;
    pub const SHAPES: usize = 5;
}

pub(crate) mod operator {
    pub const OP: usize = 0;
    pub const ATTRIBUTE_TYPE: usize = 1;
    pub const ATTRIBUTE: usize = 2;
    pub const INPUTS: usize = 3;
    pub const OUTPUTS: usize = 4;
    pub const LOCATION: usize = 5;
}

pub(crate) mod location {
    pub const TEXT: usize = 0;
}

/// The name of a tensor or a shape.
pub(crate) const NAME: usize = 0;

pub(crate) mod tensor {
    pub const SHAPE: usize = 1;
    pub const TYPE: usize = 2;
    /// The vector, and the offset and size that stand for it in a file over 2 GB.
    pub const DATA: [usize; 3] = [3, 7, 8];
    pub const VARIABLE: usize = 4;
    pub const IS_UNRANKED: usize = 5;
    pub const VARIABLE_NAME: usize = 6;
    pub const SCALE_TYPE: usize = 9;
    pub const SCALE_DATA: [usize; 3] = [10, 12, 13];
    pub const BLOCK_SHAPE: usize = 11;
}

pub(crate) mod shape {
    pub const RANK: usize = 1;
    pub const DATA: usize = 2;
}

/// Fields whose default is zero or empty.
pub(crate) trait Fields<'a> {
    fn byte(&self, slot: usize) -> Result<u8>;
    fn signed(&self, slot: usize) -> Result<i64>;
    fn unsigned(&self, slot: usize) -> Result<u32>;
    fn long(&self, slot: usize) -> Result<u64>;
    fn text(&self, slot: usize) -> Result<&'a [u8]>;
}

impl<'a> Fields<'a> for Table<'a> {
    fn byte(&self, slot: usize) -> Result<u8> {
        Ok(self.scalar(slot)?.map_or(0, u8::from_le_bytes))
    }

    fn signed(&self, slot: usize) -> Result<i64> {
        Ok(self.scalar(slot)?.map_or(0, i32::from_le_bytes).into())
    }

    fn unsigned(&self, slot: usize) -> Result<u32> {
        Ok(self.scalar(slot)?.map_or(0, u32::from_le_bytes))
    }

    fn long(&self, slot: usize) -> Result<u64> {
        Ok(self.scalar(slot)?.map_or(0, u64::from_le_bytes))
    }

    fn text(&self, slot: usize) -> Result<&'a [u8]> {
        Ok(self.bytes(slot)?.unwrap_or_default())
    }
}
