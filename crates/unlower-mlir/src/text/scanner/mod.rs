//! Tokens, read straight from the bytes.

mod numbers;

use std::borrow::Cow;

use unlower_decode::{Error, Result, excerpt};

pub(super) use self::numbers::{Number, NumberForm, decimal};

const SPACE: u8 = 1;
const WORD_START: u8 = 1 << 1;
const WORD: u8 = 1 << 2;
/// What may follow `%`, `^`, `#` or `!`.
const NAME: u8 = 1 << 3;
const DIGIT: u8 = 1 << 4;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut index = 0;
    while index < 256 {
        classes[index] = match index as u8 {
            b' ' | b'\t' | b'\n' | b'\r' => SPACE,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => WORD_START | WORD | NAME,
            b'0'..=b'9' => DIGIT | WORD | NAME,
            b'$' | b'.' => WORD | NAME,
            b'-' => NAME,
            _ => 0,
        };
        index += 1;
    }
    classes
};

#[inline]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

/// A place in the text. It always rests at the start of a token; copy it to come back later.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'s> {
    pub source: &'s [u8],
    pub at: usize,
    /// Where the previous token ended.
    pub previous_end: usize,
}

impl<'s> Scanner<'s> {
    pub fn new(source: &'s [u8]) -> Self {
        Self::starting_at(source, 0)
    }

    pub fn starting_at(source: &'s [u8], at: usize) -> Self {
        let mut scanner = Self { source, at, previous_end: at };
        scanner.advance(0);
        scanner
    }

    #[inline]
    pub fn rest(&self) -> &'s [u8] {
        &self.source[self.at..]
    }

    /// The next byte; 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.source.get(self.at + ahead).copied().unwrap_or(0)
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.source.len()
    }

    /// Whether the next token is on the previous one's line.
    #[inline]
    pub fn is_on_same_line(&self) -> bool {
        !self.is_at_end() && !self.source[self.previous_end..self.at].contains(&b'\n')
    }

    /// Moves past a token of `length` bytes, and the space and comments after it.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        let mut at = self.at + length;
        self.previous_end = at;
        loop {
            match self.source.get(at) {
                Some(&byte) if byte <= b' ' && is(SPACE, byte) => at += 1,
                next => {
                    self.at = at;
                    return if next == Some(&b'/') {
                        self.skip_comments()
                    };
                }
            }
        }
    }

    #[cold]
    fn skip_comments(&mut self) {
        while self.rest().starts_with(b"//") {
            self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
            self.at += self.run(0, SPACE);
        }
    }

    /// Where the run of bytes of `class` that starts `from` bytes ahead ends.
    #[inline]
    fn run(&self, from: usize, class: u8) -> usize {
        let rest = self.rest();
        let mut end = from;
        while end < rest.len() && is(class, rest[end]) {
            end += 1;
        }
        end
    }

    #[inline]
    fn digits_end(&self, from: usize) -> usize {
        self.run(from, DIGIT)
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'s [u8] {
        let token = &self.rest()[..length];
        self.advance(length);
        token
    }

    #[cold]
    pub fn error(&self, message: impl Into<Cow<'static, str>>) -> Error {
        Error::new(self.at, message)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let length = self.run(1, NAME).min(self.rest().len());
        let token = excerpt(&self.rest()[..if self.peek().is_ascii() { length } else { self.rest().len().min(4) }]);
        match token.chars().next() {
            None => self.error(format!("expected {what}, but the text ends here")),
            Some(first) if first.is_ascii_alphanumeric() || "%^#!@_".contains(first) => {
                self.error(format!("expected {what}, found `{token}`"))
            }
            Some(first) => self.error(format!("expected {what}, found `{first}`")),
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == byte;
        if is_next {
            self.advance(1);
        }
        is_next
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_token(&[byte])) }
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Error {
        self.expected(&format!("`{}`", String::from_utf8_lossy(token)))
    }

    /// Whether a keyword, or punctuation such as `->`, is next.
    #[inline(always)]
    pub fn is_at_token(&self, token: &str) -> bool {
        let (token, rest) = (token.as_bytes(), self.rest());
        let is_next = rest.len() >= token.len() && token.iter().zip(rest).all(|(wanted, byte)| wanted == byte);
        is_next && !(is(WORD, token[0]) && is(WORD, self.peek_at(token.len())))
    }

    #[inline(always)]
    pub fn eat_token(&mut self, token: &str) -> bool {
        let is_next = self.is_at_token(token);
        if is_next {
            self.advance(token.len());
        }
        is_next
    }

    #[inline]
    pub fn expect_token(&mut self, token: &str) -> Result<()> {
        if self.eat_token(token) { Ok(()) } else { Err(self.expected_token(token.as_bytes())) }
    }

    /// Takes several tokens, given with spaces between them.
    pub fn expect_tokens(&mut self, tokens: &str) -> Result<()> {
        tokens.split(' ').try_for_each(|token| self.expect_token(token))
    }

    /// The bare identifier that is next; empty if there is none.
    #[inline]
    pub fn peek_word(&self) -> &'s [u8] {
        &self.rest()[..if is(WORD_START, self.peek()) { self.run(1, WORD) } else { 0 }]
    }

    #[inline]
    pub fn word(&mut self, what: &str) -> Result<&'s [u8]> {
        match self.peek_word().len() {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    /// The name after a `%`, `^`, `#` or `!` that is next; empty if there is none.
    #[inline(always)]
    pub fn peek_name(&self) -> &'s [u8] {
        let end = if self.peek_at(1).is_ascii_digit() { self.digits_end(1) } else { self.run(1, NAME) };
        self.rest().get(1..end).unwrap_or_default()
    }

    #[inline(always)]
    pub fn name(&mut self, sigil: u8, what: &str) -> Result<&'s [u8]> {
        let name = self.peek_name();
        if self.peek() != sigil || name.is_empty() {
            return Err(self.expected(what));
        }
        self.advance(1 + name.len());
        Ok(name)
    }

    /// The length of the string literal that starts `from` bytes ahead, with its quotes.
    #[inline]
    fn string_length(&self, from: usize) -> Result<usize> {
        let rest = &self.rest()[from..];
        let mut end = 1;
        loop {
            match rest
                .get(end..)
                .and_then(|tail| memchr::memchr3(b'"', b'\\', b'\n', tail))
                .map(|skipped| end + skipped)
            {
                Some(stop) if rest[stop] == b'"' => return Ok(stop + 1),
                Some(stop) if rest[stop] == b'\\' => end = stop + 2,
                _ => return Err(Error::new(self.at + from, "a string has no closing quote")),
            }
        }
    }

    /// What stands between the quotes of a string literal, with its escapes as they are.
    #[inline]
    pub fn raw_string(&mut self) -> Result<&'s [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let literal = self.take(self.string_length(0)?);
        Ok(&literal[1..literal.len() - 1])
    }

    #[inline]
    pub fn string(&mut self) -> Result<Cow<'s, [u8]>> {
        if let [b'"', inside @ ..] = self.rest()
            && let Some(length) = memchr::memchr3(b'"', b'\\', b'\n', inside).filter(|&stop| inside[stop] == b'"')
        {
            self.advance(length + 2);
            return Ok(Cow::Borrowed(&inside[..length]));
        }
        let at = self.at;
        unescape(self.raw_string()?, at + 1).map(Cow::Owned)
    }

    pub fn word_or_string(&mut self, what: &str) -> Result<Cow<'s, [u8]>> {
        if self.peek() == b'"' { self.string() } else { self.word(what).map(Cow::Borrowed) }
    }

    /// A name after `@`.
    pub fn symbol_name(&mut self) -> Result<Cow<'s, [u8]>> {
        if !self.eat(b'@') {
            return Err(self.expected("a symbol such as `@main`"));
        }
        self.word_or_string("a symbol's name")
    }

    /// `[a, b, …]`, or with other brackets.
    #[inline]
    pub fn list<T>(&mut self, [open, close]: &[u8; 2], mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect(*open)?;
        let mut items = Vec::new();
        while !self.eat(*close) {
            if !items.is_empty() && !self.eat(b',') {
                return Err(self.expected_separator(*close));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    #[cold]
    pub fn expected_separator(&self, close: u8) -> Error {
        self.expected(&format!("`,` or `{}`", char::from(close)))
    }

    /// The text from the opening bracket that is next to the one that closes it.
    pub fn bracketed(&mut self) -> Result<&'s [u8]> {
        let (rest, mut closers, mut end) = (self.rest(), Vec::new(), 0);
        loop {
            match rest.get(end) {
                None => return Err(self.error(format!("this `{}` is never closed", char::from(self.peek())))),
                Some(b'"') => end += self.string_length(end)? - 1,
                Some(b'-') if rest.get(end + 1) == Some(&b'>') => end += 1,
                // In an affine set, `>=` closes nothing.
                Some(b'>' | b'<') if rest.get(end + 1) == Some(&b'=') && closers.last() == Some(&b')') => {}
                Some(b'(') => closers.push(b')'),
                Some(&open @ (b'<' | b'[' | b'{')) => closers.push(open + 2),
                Some(&close @ (b'>' | b']' | b'}' | b')')) if closers.pop() != Some(close) => {
                    return Err(Error::new(self.at + end, format!("this `{}` closes nothing", char::from(close))));
                }
                Some(_) => {}
            }
            end += 1;
            if closers.is_empty() {
                return Ok(self.take(end));
            }
        }
    }
}

fn unescape(raw: &[u8], offset: usize) -> Result<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::with_capacity(raw.len()), raw);
    let hex = |digit: &u8| char::from(*digit).to_digit(16);
    loop {
        let (byte, length) = match rest {
            [] => return Ok(bytes),
            [b'\\', literal @ (b'\\' | b'"'), ..] => (*literal, 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', high, low, ..] if let Some((high, low)) = hex(high).zip(hex(low)) => ((high << 4 | low) as u8, 3),
            [b'\\', ..] => return Err(Error::new(offset + raw.len() - rest.len(), "unknown escape in a string")),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
