//! Streams, and the compression and text encoding of a file.

use std::io::{self, Read};

use bytes::Bytes;

use crate::{Encoding, Error, encoding};

/// A pipe has no size, and a device may have no end.
const LONGEST_STREAM: u64 = 16 << 30;
/// Gzip data may grow to this size, or by [`LARGEST_GZIP_RATIO`], whichever is more.
const ALWAYS_INFLATED: u64 = 512 << 20;
const LARGEST_GZIP_RATIO: u64 = 100;

/// A file with its compression and its text encoding undone.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// The file as it was given.
    pub stored: Bytes,
    /// Whether it was compressed with gzip.
    pub was_compressed: bool,
    /// `None` for a binary file.
    pub encoding: Option<Encoding>,
    /// A text is UTF-8 here, with no byte order mark.
    pub(crate) bytes: Bytes,
}

impl Source {
    pub(crate) fn new(stored: Bytes) -> Result<Self, Error> {
        let was_compressed = stored.starts_with(&[0x1F, 0x8B]);
        let bytes = if was_compressed { gunzip(&stored)? } else { stored.clone() };
        Ok(Self { stored, was_compressed, encoding: None, bytes })
    }

    pub(crate) fn decode_text(&mut self) -> Result<(), Error> {
        let (text, encoding) = encoding::to_utf8(self.bytes.clone())?;
        (self.bytes, self.encoding) = (text, Some(encoding));
        Ok(())
    }
}

/// Everything that `stream` yields.
pub fn load_stream(stream: impl Read) -> Result<Bytes, Error> {
    read_at_most(stream, LONGEST_STREAM)?.ok_or(Error::Limit { name: "bytes from a pipe", most: LONGEST_STREAM })
}

fn gunzip(compressed: &[u8]) -> Result<Bytes, Error> {
    let most = ALWAYS_INFLATED.max(compressed.len() as u64 * LARGEST_GZIP_RATIO);
    let mut decoder = flate2::bufread::MultiGzDecoder::new(compressed);
    let inflated = read_at_most(&mut decoder, most);
    let offset = compressed.len() - decoder.get_ref().len();
    let inflated = inflated
        .map_err(|error| Error::Binary { offset, message: format!("the gzip data cannot be read: {error}") })?;
    inflated.ok_or(Error::Limit { name: "bytes that this gzip data may grow to (unpack it first)", most })
}

fn read_at_most(stream: impl Read, most: u64) -> io::Result<Option<Bytes>> {
    let mut bytes = Vec::new();
    let length = stream.take(most + 1).read_to_end(&mut bytes)?;
    Ok((length as u64 <= most).then(|| bytes.into()))
}
