//! A constant's elements, as the formats for tensors store them.

use std::io::{self, Write};

use unlower_ir::{Dense, DenseLayout, FloatKind, Scalar, ScalarKind, Signedness};

const CHUNK_ELEMENTS: u64 = 1 << 14;

/// An element type of an exported file. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stored {
    Bool,
    Signed(usize),
    Unsigned(usize),
    Float(FloatKind),
    /// A pair of that float.
    Complex(FloatKind),
}

impl Stored {
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Signed(bytes) | Self::Unsigned(bytes) => bytes,
            Self::Float(kind) => ScalarKind::Float(kind).bytes(),
            Self::Complex(kind) => 2 * ScalarKind::Float(kind).bytes(),
        }
    }
}

/// How one constant's elements are written.
pub(super) struct Encoding {
    pub stored: Stored,
    /// Dimensions after the constant's own: the two parts of a complex number, the bytes of a very wide one.
    pub inner_shape: Vec<u64>,
    /// How it differs from the constant's type, to follow "are stored".
    pub change: Option<&'static str>,
    scalar: ScalarKind,
    /// The bytes that are written for one scalar.
    scalar_bytes: usize,
}

impl Encoding {
    /// `scalar` is how to read the numbers, which for quantised ones their type says. `holds` knows the format's floats.
    pub fn of(scalar: ScalarKind, is_complex: bool, holds: fn(Stored) -> bool) -> Self {
        let bytes = scalar.bytes().next_power_of_two();
        let widened = (scalar.width() as usize != 8 * bytes).then_some("in wider integers");
        let (mut stored, mut change) = match scalar {
            ScalarKind::BOOL => (Stored::Bool, None),
            ScalarKind::Float(kind) if holds(Stored::Float(kind)) => (Stored::Float(kind), None),
            _ if bytes > 8 => (Stored::Unsigned(1), Some("as little-endian bytes, along one more dimension")),
            ScalarKind::Float(_) => (Stored::Unsigned(bytes), Some("as their bits, in unsigned integers")),
            ScalarKind::Integer { signedness: Signedness::Unsigned, .. } => (Stored::Unsigned(bytes), widened),
            ScalarKind::Integer { .. } => (Stored::Signed(bytes), widened),
        };
        let scalar_bytes = if bytes > 8 { scalar.bytes() } else { bytes };
        let mut inner_shape = Vec::from_iter((bytes > 8).then_some(scalar_bytes as u64));
        match stored {
            Stored::Float(kind) if is_complex && holds(Stored::Complex(kind)) => stored = Stored::Complex(kind),
            _ if is_complex => {
                inner_shape.insert(0, 2);
                change = change.or(Some("as pairs, along one more dimension"));
            }
            _ => {}
        }
        Self { stored, inner_shape, change, scalar, scalar_bytes }
    }

    /// The bytes that are written for one element.
    pub fn element_bytes(&self) -> u64 {
        self.stored.bytes() as u64 * self.inner_shape.iter().product::<u64>()
    }

    /// Adds element number `index` of `dense` to `bytes`.
    pub fn push(&self, dense: &Dense, index: u64, bytes: &mut Vec<u8>) {
        let parts = 1 + u64::from(dense.is_complex);
        for scalar in (index * parts..(index + 1) * parts).map(|index| dense.get(index)) {
            let (mut raw, is_negative) = match scalar {
                Scalar::Bool(value) => (vec![u8::from(value)], false),
                Scalar::Integer(value) => (value.to_le_bytes().to_vec(), value < 0),
                Scalar::WideInteger(value) => (value.to_signed_bytes_le(), value < 0.into()),
                Scalar::Float(_, bits) => (bits.to_le_bytes().to_vec(), false),
            };
            raw.resize(self.scalar_bytes, if is_negative { 0xFF } else { 0 });
            // The storage of a quantised type has no sign of its own, so it was read as signed.
            if let ScalarKind::Integer { width: width @ ..64, signedness: Signedness::Unsigned } = self.scalar {
                raw.iter_mut().zip(((1u64 << width) - 1).to_le_bytes()).for_each(|(byte, mask)| *byte &= mask);
            }
            bytes.extend(raw);
        }
    }

    pub fn write_dense(&self, dense: &Dense, out: &mut impl Write) -> io::Result<()> {
        let mut chunk = Vec::new();
        match dense.layout {
            DenseLayout::Elements if dense.scalar.width() as usize == 8 * self.scalar_bytes => {
                dense.data.chunks().try_for_each(|chunk| out.write_all(&chunk))
            }
            DenseLayout::Splat => {
                self.push(dense, 0, &mut chunk);
                repeat(&chunk, dense.count, out)
            }
            _ => (0..dense.count).try_for_each(|index| {
                chunk.clear();
                self.push(dense, index, &mut chunk);
                out.write_all(&chunk)
            }),
        }
    }

    /// `places` has, in order, the row-major index of each element that is given, and its index in `values`.
    pub fn write_sparse(
        &self,
        count: u64,
        places: &[(u64, u64)],
        values: &Dense,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let (zero, mut element, mut next) = (vec![0; self.element_bytes() as usize], Vec::new(), 0);
        for &(place, index) in places {
            repeat(&zero, place - next, out)?;
            element.clear();
            self.push(values, index, &mut element);
            out.write_all(&element)?;
            next = place + 1;
        }
        repeat(&zero, count - next, out)
    }
}

fn repeat(element: &[u8], count: u64, out: &mut impl Write) -> io::Result<()> {
    let chunk = element.repeat(count.min(CHUNK_ELEMENTS) as usize);
    (0..count / CHUNK_ELEMENTS).try_for_each(|_| out.write_all(&chunk))?;
    out.write_all(&chunk[..(count % CHUNK_ELEMENTS) as usize * element.len()])
}
