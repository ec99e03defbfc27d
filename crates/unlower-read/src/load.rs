//! Gets an input's bytes into memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytes::Bytes;

use crate::Error;

/// Mapping a smaller file saves nothing.
const SMALLEST_MAPPED: u64 = 1 << 20;
/// A pipe has no size, and a device may have no end.
const LONGEST_STREAM: u64 = 16 << 30;
/// Gzip data may grow to this size, or by [`LARGEST_GZIP_RATIO`], whichever is more.
const ALWAYS_INFLATED: u64 = 512 << 20;
const LARGEST_GZIP_RATIO: u64 = 100;

/// The contents of a file. A large one is mapped, so that the parts which nobody reads cost nothing.
pub fn load_file(path: &Path) -> Result<Bytes, Error> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(Error::NotMlir("it is a folder"));
    }
    // Some file systems cannot map.
    let mapped = (metadata.is_file() && metadata.len() >= SMALLEST_MAPPED).then(|| map(&file).ok()).flatten();
    mapped.map_or_else(|| load_stream(file), Ok)
}

#[expect(unsafe_code, reason = "there is no safe way to map a file")]
fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the map is read-only, and every read of it is bounds-checked. If another process changes the
    // file meanwhile we may read nonsense, or be stopped by the system, as with any tool that maps its input.
    unsafe { memmap2::Mmap::map(file) }.map(Bytes::from_owner)
}

/// Everything that `stream` yields.
pub fn load_stream(stream: impl Read) -> Result<Bytes, Error> {
    read_at_most(stream, LONGEST_STREAM)?.ok_or(Error::Limit { name: "bytes from a pipe", most: LONGEST_STREAM })
}

pub(crate) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1F, 0x8B])
}

pub(crate) fn gunzip(compressed: &[u8]) -> Result<Bytes, Error> {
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
