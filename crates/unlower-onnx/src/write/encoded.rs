//! A protobuf message under construction. Weights stay where they are until it is written.

use std::io::{self, Write};

use unlower_ir::Dense;

use super::raw_data;
use crate::limits::MODEL_BYTES;

const VARINT: u32 = 0;
const DELIMITED: u32 = 2;
const FIXED32: u32 = 5;

#[derive(Default)]
pub(super) struct Encoded<'m> {
    bytes: Vec<u8>,
    /// Each tensor whose data belongs at this place in `bytes`.
    tensors: Vec<(usize, &'m Dense)>,
    tensor_bytes: u64,
}

/// Refuses a size that no reader would accept.
pub(super) fn check_size(bytes: u64) -> io::Result<()> {
    if bytes <= MODEL_BYTES {
        Ok(())
    } else {
        Err(super::refusal("it is larger than the 2 GB that a protobuf can hold"))
    }
}

impl<'m> Encoded<'m> {
    fn len(&self) -> u64 {
        self.tensor_bytes.saturating_add(self.bytes.len() as u64)
    }

    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    fn header(&mut self, number: u32, wire: u32, value: u64) {
        self.varint(u64::from(number << 3 | wire));
        self.varint(value);
    }

    pub fn integer(&mut self, number: u32, value: i64) {
        self.header(number, VARINT, value.cast_unsigned());
    }

    pub fn float(&mut self, number: u32, bits: u32) {
        self.varint(u64::from(number << 3 | FIXED32));
        self.bytes.extend(bits.to_le_bytes());
    }

    pub fn text(&mut self, number: u32, text: &[u8]) -> io::Result<()> {
        self.header(number, DELIMITED, text.len() as u64);
        self.bytes.extend_from_slice(text);
        check_size(self.len())
    }

    pub fn message(&mut self, number: u32, message: Self) -> io::Result<()> {
        self.header(number, DELIMITED, message.len());
        self.append(message)
    }

    /// Adds the fields of `other`.
    pub fn append(&mut self, other: Self) -> io::Result<()> {
        self.tensors.extend(other.tensors.into_iter().map(|(place, dense)| (self.bytes.len() + place, dense)));
        self.bytes.extend(other.bytes);
        self.tensor_bytes += other.tensor_bytes;
        check_size(self.len())
    }

    pub fn raw_data(&mut self, number: u32, dense: &'m Dense) -> io::Result<()> {
        let size = raw_data::size(dense);
        check_size(size)?;
        self.header(number, DELIMITED, size);
        self.tensors.push((self.bytes.len(), dense));
        self.tensor_bytes += size;
        Ok(())
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut written = 0;
        for &(place, dense) in &self.tensors {
            out.write_all(&self.bytes[written..place])?;
            raw_data::write(dense, out)?;
            written = place;
        }
        out.write_all(&self.bytes[written..])
    }
}
