//! NumPy's files.

use unlower_ir::FloatKind;
use unlower_tensor::Dtype;

use crate::Array;

const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";
const ALIGNMENT: usize = 64;

/// What comes before the elements, which are little-endian and in row-major order. `kind` is NumPy's letter for their
/// type, and `bytes` is the size of one. `None` if there are more axes than a header has room for.
pub fn header(kind: char, bytes: usize, shape: &[impl ToString]) -> Option<Vec<u8>> {
    let shape: String = shape.iter().map(|size| size.to_string() + ",").collect();
    let fields = format!("{{'descr': '<{kind}{bytes}', 'fortran_order': False, 'shape': ({shape})}}");
    let before = MAGIC_AND_VERSION.len() + size_of::<u16>();
    let length = (before + fields.len() + 1).next_multiple_of(ALIGNMENT) - before;
    let stated = u16::try_from(length).ok()?.to_le_bytes();
    Some([MAGIC_AND_VERSION, &stated, format!("{fields:0$}\n", length - 1).as_bytes()].concat())
}

/// A whole file. It holds the bits of a type that NumPy lacks as unsigned integers.
pub fn encode(array: &Array) -> Option<Vec<u8>> {
    let kind = match array.dtype() {
        Dtype::Bool => 'b',
        Dtype::Int { is_signed: true, width: 8.. } => 'i',
        Dtype::Float(FloatKind::F16 | FloatKind::F32 | FloatKind::F64) => 'f',
        _ => 'u',
    };
    let header = header(kind, array.dtype().width().div_ceil(8) as usize, array.shape())?;
    Some([&header, array.bytes()].concat())
}

/// Reads what [`encode`] wrote. The type must be known, since the header cannot name them all.
pub fn decode(file: &[u8], dtype: Dtype, shape: &[usize]) -> Option<Array> {
    let (length, rest) = file.strip_prefix(MAGIC_AND_VERSION)?.split_first_chunk()?;
    Array::from_bytes(dtype, shape, rest.get(u16::from_le_bytes(*length).into()..)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_aligned_and_states_its_length() {
        let file = encode(&Array::list(&[7, -1])).unwrap();
        assert!(file.starts_with(b"\x93NUMPY\x01\x00\x76\x00{'descr': '<i8', 'fortran_order': False, 'shape': (2,)} "));
        assert_eq!((file[127], file.len()), (b'\n', 128 + 16));
        assert_eq!(decode(&file, Dtype::I64, &[2]), Some(Array::list(&[7, -1])));
        assert_eq!(decode(&file, Dtype::I64, &[3]), None);
        assert_eq!(header('f', 4, &vec![1; 40_000]), None);
    }
}
