//! Writes compact JSON, with each item of a top-level list on a line of its own, for `grep` and `head`.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use unlower_decode::text::steers;

const BUFFER_BYTES: usize = 1 << 17;

pub(crate) fn write_json(report: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    JsonWriter::line(out, |json| json.value(report))
}

/// For JSON that is put together from pieces.
pub(super) struct JsonWriter<'a>(BufWriter<Escaping<'a>>);

impl<'a> JsonWriter<'a> {
    /// Gives `out` what `write` writes, and a newline.
    pub fn line(out: &'a mut dyn Write, write: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<()> {
        let mut json = Self(BufWriter::with_capacity(BUFFER_BYTES, Escaping(out)));
        write(&mut json)?;
        json.raw("\n")?;
        json.0.flush()
    }

    /// Text that is JSON already, or a part of it.
    #[inline(always)]
    pub fn raw(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(text.as_bytes())
    }

    /// Its outermost lists have a line for each item.
    pub fn value(&mut self, value: &impl Serialize) -> io::Result<()> {
        Ok(value.serialize(&mut Serializer::with_formatter(&mut self.0, OneItemPerLine { open_lists: 0 }))?)
    }

    /// The same for a struct, without its closing brace.
    pub fn open_object(&mut self, object: &impl Serialize) -> io::Result<()> {
        let mut text = Vec::new();
        object.serialize(&mut Serializer::with_formatter(&mut text, OneItemPerLine { open_lists: 0 }))?;
        self.0.write_all(text.strip_suffix(b"}").unwrap_or(&text))
    }

    /// `before`, which has the punctuation and the key, and then `value` on the same line.
    #[inline(always)]
    pub fn member(&mut self, before: &str, value: &impl Serialize) -> io::Result<()> {
        self.raw(before)?;
        Ok(serde_json::to_writer(&mut self.0, value)?)
    }

    /// A list on one line.
    #[inline(always)]
    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T) -> io::Result<()>) -> io::Result<()> {
        self.raw("[")?;
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.raw(",")?;
            }
            write(self, item)?;
        }
        self.raw("]")
    }
}

/// JSON allows the control characters from U+007F on and the marks that reorder a line, and terminals obey them. They can only
/// be in strings, so whole buffers are searched for them at once. No write splits a character.
struct Escaping<'a>(&'a mut dyn Write);

impl Write for Escaping<'_> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        if json.iter().copied().fold(0, u8::max) >= 0x7F {
            let text = str::from_utf8(json).map_err(io::Error::other)?;
            for (at, character) in text.char_indices().filter(|&(_, found)| found >= '\x7F' && steers(found)) {
                self.0.write_all(&json[written..at])?;
                write!(self.0, "\\u{:04x}", u32::from(character))?;
                written = at + character.len_utf8();
            }
        }
        self.0.write_all(&json[written..]).map(|()| json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

struct OneItemPerLine {
    open_lists: usize,
}

impl Formatter for OneItemPerLine {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open_lists += 1;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open_lists -= 1;
        out.write_all(b"]")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        out.write_all(&b",\n"[usize::from(is_first)..1 + usize::from(self.open_lists == 1)])
    }
}
