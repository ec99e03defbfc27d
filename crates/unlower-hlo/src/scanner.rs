//! A cursor over HLO text. Methods skip the spaces and comments before what they read, unless they say otherwise.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memmem};
use unlower_decode::{Error, Result, excerpt};

use crate::escape::unescaped;
use crate::limits::{NAME_BYTES, NESTING};

const IS_NAME_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
        byte += 1;
    }
    table
};

/// Longer spellings are rare, and looking further for a space could take quadratic time.
const LONGEST_TOKEN: usize = 128;

fn word_length(text: &[u8]) -> usize {
    let length = |bytes: &[u8]| bytes.iter().position(|&byte| !IS_NAME_BYTE[usize::from(byte)]);
    // A fixed size lets the compiler unroll the loop.
    let near = text.first_chunk::<32>().and_then(|start| length(start));
    near.or_else(|| length(text)).unwrap_or(text.len())
}

#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    #[inline]
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.at]
    }

    /// A scanner over what this one has read since `start`, with the same offsets.
    pub fn rewound(&self, start: usize) -> Self {
        Self { text: &self.text[..self.at], at: start }
    }

    /// The next byte, even if it is a space; 0 at the end.
    #[inline(always)]
    pub fn adjacent(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    /// The next byte; 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        if self.adjacent() == b' ' {
            self.at += 1;
        }
        match self.adjacent() {
            ..=b' ' | b'/' => self.skip_trivia(),
            byte => byte,
        }
    }

    fn skip_trivia(&mut self) -> u8 {
        loop {
            match self.adjacent() {
                b' ' | b'\n' | b'\t' | b'\r' => self.at += 1,
                b'/' if self.skip_comment() => {}
                byte => return byte,
            }
        }
    }

    /// Where the next token starts.
    #[inline(always)]
    pub fn start(&mut self) -> usize {
        self.peek();
        self.at
    }

    pub fn is_at_end(&mut self) -> bool {
        self.start() == self.text.len()
    }

    /// Says whether there was a whole comment to skip.
    fn skip_comment(&mut self) -> bool {
        let length = match self.rest() {
            [b'/', b'/', inside @ ..] => Some(2 + memchr(b'\n', inside).unwrap_or(inside.len())),
            [b'/', b'*', inside @ ..] => memmem::find(inside, b"*/").map(|end| end + 4),
            _ => None,
        };
        self.at += length.unwrap_or(0);
        length.is_some()
    }

    // Not `at += usize::from(is_next)`: optimised builds by Rust 1.95 lost that step where this is inlined.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        if self.peek() != byte {
            return false;
        }
        self.at += 1;
        true
    }

    pub fn eat_text(&mut self, text: &str) -> bool {
        self.peek();
        self.rest().strip_prefix(text.as_bytes()).inspect(|_| self.at += text.len()).is_some()
    }

    /// Takes `word` only if it is not the start of a longer name.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek();
        let after = self.rest().strip_prefix(word.as_bytes());
        let after = after.filter(|after| !after.first().is_some_and(|&byte| IS_NAME_BYTE[usize::from(byte)]));
        after.inspect(|_| self.at += word.len()).is_some()
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Error {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    pub fn expect_text(&mut self, text: &str) -> Result<()> {
        if self.eat_text(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let mut ahead = *self;
        let start = ahead.start();
        let found = match (ahead.word(), ahead.rest()) {
            ([], []) => "the end of the text".to_owned(),
            ([], [byte, ..]) => format!("`{}`", byte.escape_ascii()),
            (word, _) => format!("`{}`", excerpt(word)),
        };
        Error::new(start, format!("expected {what}, found {found}"))
    }

    /// Takes `text` if it is next, with not even a space before it.
    #[inline(always)]
    pub fn eat_adjacent<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        self.rest().first_chunk().filter(|&next| next == text).inspect(|_| self.at += N).is_some()
    }

    /// What stands from here to the next space, without a last comma: a quick guess at where a spelling ends.
    #[inline]
    pub fn token(&self) -> &'a [u8] {
        let rest = self.rest();
        let token = &rest[..memchr2(b' ', b'\n', &rest[..rest.len().min(LONGEST_TOKEN)]).unwrap_or(0)];
        token.strip_suffix(b",").unwrap_or(token)
    }

    /// The bytes from here, with no skipping, for which `wanted` holds.
    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Letters, digits, `_`, `.` and `-`. It may be empty.
    #[inline(always)]
    pub fn word(&mut self) -> &'a [u8] {
        let start = self.start();
        self.at += word_length(self.rest());
        self.since(start)
    }

    /// A word that is not empty, without its `%`.
    #[inline(always)]
    pub fn name(&mut self, what: &str) -> Result<&'a [u8]> {
        self.eat(b'%');
        let name = self.word();
        NAME_BYTES.check(name.len(), self.at - name.len())?;
        if name.is_empty() { Err(self.expected(what)) } else { Ok(name) }
    }

    /// A number or a keyword: a word that may have the `+` of an exponent.
    pub fn atom(&mut self) -> &'a str {
        self.peek();
        str::from_utf8(self.take_while(|byte| IS_NAME_BYTE[usize::from(byte)] || byte == b'+')).unwrap_or_default()
    }

    #[inline]
    pub fn integer(&mut self) -> Result<i64> {
        let before = *self;
        let sign = if self.eat(b'-') { -1 } else { 1 };
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        let add = |value: i64, &digit: &u8| value.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'));
        let value = digits.iter().try_fold(0, add).filter(|_| !digits.is_empty());
        value.ok_or_else(|| before.expected("an integer of at most 64 bits"))
    }

    /// One or more items with `separator` between them.
    pub fn separated<T>(&mut self, separator: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Items with commas between them, inside a pair of `brackets`.
    pub fn list<T>(&mut self, brackets: &[u8; 2], item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect(brackets[0])?;
        let items = if self.peek() == brackets[1] { Vec::new() } else { self.separated(b',', item)? };
        self.expect(brackets[1]).map(|()| items)
    }

    /// The value of a string in single or double quotes.
    #[inline]
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if !matches!(self.peek(), b'"' | b'\'') {
            return Err(self.expected("a string"));
        }
        let start = self.at;
        let has_escapes = self.skip_string()?;
        let inside = &self.text[start + 1..self.at - 1];
        let value = if has_escapes { unescaped(inside) } else { Some(Cow::Borrowed(inside)) };
        value.ok_or_else(|| Error::new(start, "this string has an escape that is not valid"))
    }

    /// Says whether the string had escapes.
    #[inline]
    fn skip_string(&mut self) -> Result<bool> {
        let (quote, mut at, mut has_escapes) = (self.adjacent(), self.at + 1, false);
        while let Some(length) = self.text.get(at..).and_then(|rest| memchr2(quote, b'\\', rest)) {
            if self.text[at + length] == quote {
                self.at = at + length + 1;
                return Ok(has_escapes);
            }
            (at, has_escapes) = (at + length + 2, true);
        }
        Err(Error::new(self.at, "this string does not end"))
    }

    /// Moves from the opening bracket that is next to after its partner.
    #[inline]
    pub fn skip_group(&mut self) -> Result<()> {
        let (start, mut depth) = (self.start(), 0usize);
        while let Some(&byte) = self.text.get(self.at) {
            match byte {
                b'(' | b'[' | b'{' => {
                    depth += 1;
                    NESTING.check(depth, self.at)?;
                }
                b')' | b']' | b'}' if depth <= 1 => {
                    self.at += 1;
                    return Ok(());
                }
                b')' | b']' | b'}' => depth -= 1,
                b'"' => {
                    self.skip_string()?;
                    continue;
                }
                b'/' if self.skip_comment() => continue,
                b'/' if self.rest().starts_with(b"/*") => break,
                _ => {}
            }
            self.at += 1;
        }
        Err(Error::new(start, "this bracket is not closed"))
    }

    /// Moves over a value of any syntax: up to a space, a comma or a closing bracket that is outside its own brackets.
    #[inline]
    pub fn skip_value(&mut self) -> Result<()> {
        let start = self.start();
        loop {
            match self.adjacent() {
                b'(' | b'[' | b'{' => self.skip_group()?,
                b'"' => _ = self.skip_string()?,
                ..=b' ' | b',' | b')' | b']' | b'}' | b'/' if self.at == start => return Err(self.expected("a value")),
                ..=b' ' | b',' | b')' | b']' | b'}' | b'/' => return Ok(()),
                _ => self.at += 1,
            }
        }
    }
}
