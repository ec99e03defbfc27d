//! From a file or a folder to its modules: decompression, text encodings, containers and logs. Formats are told
//! apart by their content, never by a name.

mod containers;
mod error;
mod files;
mod input;
mod language;
mod limits;
mod load;
mod loaded;
mod other_kinds;
mod part;

pub use unlower_decode::text::{Encoding, printable};

pub use self::containers::Container;
pub use self::error::{Error, TextPosition};
pub use self::files::Files;
pub use self::input::{Input, Reading};
pub use self::language::Format;
pub use self::load::{Source, load_stream};
pub use self::loaded::Loaded;
pub use self::part::{Moment, Part, Pass, Place};
