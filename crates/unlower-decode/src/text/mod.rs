//! Text as people have it, whatever language it is in. Nothing here changes the number of a line.

mod controls;
mod encoding;
pub mod markdown;
pub mod other_output;
pub mod terminal;

pub use self::controls::{printable, steers};
pub use self::encoding::{Decoded, Encoding, decode, is_utf16};

/// What to say of a file for which [`is_lfs_pointer`] holds.
pub const LFS_POINTER: &str = "it is a Git LFS pointer; fetch the file with `git lfs pull`";

/// Whether a file only stands in for one that Git LFS has not fetched.
pub fn is_lfs_pointer(file: &[u8]) -> bool {
    const LONGEST: usize = 1024;
    file.len() < LONGEST && decode(file).text.starts_with(b"version https://git-lfs")
}

/// The lines of `text`, each with its line end.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = text;
    std::iter::from_fn(move || {
        let line = rest.split_off(..memchr::memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1))?;
        (!line.is_empty()).then_some(line)
    })
}

/// The same, each with its offset.
pub fn placed_lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    lines(text).scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}
