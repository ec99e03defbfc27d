//! The capture file: a signature, then checksummed records, each of which refers only to earlier ones.
//! Any prefix of a capture is therefore a capture too.

mod reader;
pub(crate) mod records;
mod sites;
mod values;
pub(crate) mod writer;

use std::ops::Range;

pub use self::reader::{origin, read};
pub use self::records::Origin;

const SIGNATURE: &[u8; 12] = b"\x89unlower\r\n\x1a\n";
/// A later version must still read the earlier ones, of which `tests/released` has a capture each.
const VERSION: u32 = 1;
const PREAMBLE_BYTES: usize = SIGNATURE.len() + 4;
/// The kind, the body's length, the body's checksum, and the checksum of those three.
const HEADER_BYTES: usize = 20;

type Kind = [u8; 4];
const ORIGIN: Kind = *b"HEAD";
const PAYLOAD: Kind = *b"DATA";
const BATCH: Kind = *b"CALL";
const FRAME: Kind = *b"SITE";
const SOURCE: Kind = *b"TEXT";
const CONSOLE: Kind = *b"CONS";
const END: Kind = *b"DONE";

/// Why a capture cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("at byte {offset}: {message}")]
pub struct Error {
    /// Where the record starts.
    pub offset: usize,
    /// What is wrong with it.
    pub message: String,
}

impl Error {
    fn at(offset: usize, message: impl ToString) -> Self {
        Self { offset, message: message.to_string() }
    }
}

/// Whether these are the first bytes of a capture.
pub fn is_capture(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE)
}

fn header(kind: Kind, length: u64, checksum: u32) -> [u8; HEADER_BYTES] {
    let mut header = [0; HEADER_BYTES];
    header[..4].copy_from_slice(&kind);
    header[4..12].copy_from_slice(&length.to_le_bytes());
    header[12..16].copy_from_slice(&checksum.to_le_bytes());
    let own = crc32fast::hash(&header[..16]);
    header[16..].copy_from_slice(&own.to_le_bytes());
    header
}

struct Record {
    offset: usize,
    kind: Kind,
    body: Range<usize>,
}

/// The whole records of a file, checked.
struct Records<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Records<'a> {
    fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        if !is_capture(bytes) {
            return Err(Error::at(0, "this is not a capture"));
        }
        match bytes[SIGNATURE.len()..].first_chunk().copied().map(u32::from_le_bytes) {
            Some(VERSION) => Ok(Self { bytes, offset: PREAMBLE_BYTES }),
            Some(0) => Err(Error::at(SIGNATURE.len(), "the capture is damaged: there is no format version 0")),
            Some(newer) => Err(Error::at(
                SIGNATURE.len(),
                format!(
                    "the capture has format version {newer}, and needs a newer unlower: this one reads version {VERSION}"
                ),
            )),
            None => Err(Error::at(bytes.len(), "the capture ends before its version")),
        }
    }

    /// None at the end of the file, and where it is cut.
    fn next(&mut self) -> Result<Option<Record>, Error> {
        let offset = self.offset;
        let Some(found) = self.bytes[offset..].first_chunk::<HEADER_BYTES>() else { return Ok(None) };
        let kind = std::array::from_fn(|index| found[index]);
        let length = u64::from_le_bytes(std::array::from_fn(|index| found[4 + index]));
        let checksum = u32::from_le_bytes(std::array::from_fn(|index| found[12 + index]));
        let damaged = |part| Error::at(offset, format!("the capture is damaged: {part} does not match its checksum"));
        if *found != header(kind, length, checksum) {
            return Err(damaged("a record's header"));
        }
        let start = offset + HEADER_BYTES;
        let Some(body) = usize::try_from(length).ok().and_then(|length| self.bytes[start..].get(..length)) else {
            return Ok(None);
        };
        if crc32fast::hash(body) != checksum {
            return Err(damaged("a record"));
        }
        self.offset = start + body.len();
        Ok(Some(Record { offset, kind, body: start..self.offset }))
    }
}
