//! LLVM's types are kept as text. These take them apart and put them together, where an op's syntax needs that.

use unlower_ir::{Type, TypeId};

use crate::print::type_text;
use crate::text::custom::draft::Reading;
use crate::text::scanner::Scanner;

const LONGEST_TYPE: usize = 1 << 20;

/// The text of member number `index` of a struct, or of the element of an array, a vector or a typed pointer.
fn member(whole: &[u8], index: i64) -> Option<&[u8]> {
    let mut text = Scanner::new(whole.strip_prefix(b"!llvm.").unwrap_or(whole));
    let kind = text.word("a type").ok()?;
    text.expect(b'<').ok()?;
    let skipped = if kind == b"struct" { index } else { 0 };
    match kind {
        b"struct" => {
            let _ = text.raw_string().is_ok() && text.eat(b',');
            text.eat_token("packed");
            text.expect(b'(').ok()?;
        }
        b"array" | b"vec" => {
            let _ = text.eat(b'?') && text.eat(b'x');
            text.unsigned().and_then(|_| text.expect(b'x')).ok()?;
        }
        b"ptr" => {}
        _ => return None,
    }
    for _ in 0..skipped {
        one_type(&mut text).filter(|_| text.eat(b','))?;
    }
    one_type(&mut text)
}

fn one_type<'s>(text: &mut Scanner<'s>) -> Option<&'s [u8]> {
    let start = text.at;
    text.eat(b'!');
    text.word("a type").ok()?;
    if text.peek() == b'<' {
        text.bracketed().ok()?;
    }
    Some(&text.source[start..text.previous_end])
}

impl Reading<'_, '_, '_> {
    /// A type as it is written inside another LLVM type.
    pub(in crate::text::custom) fn llvm_text(&self, ty: TypeId) -> String {
        let text = type_text(&self.parser.ir.context, ty, LONGEST_TYPE);
        text.strip_prefix("!llvm.").unwrap_or(&text).to_owned()
    }

    /// The type that is written as `text` inside another LLVM type.
    pub(in crate::text::custom) fn llvm_type(&mut self, text: &str) -> Option<TypeId> {
        let parse =
            |reading: &mut Self, text: String| reading.parser.parse_apart(text.into(), |parser| parser.ty()).ok();
        parse(self, text.to_owned()).filter(|_| text != "token").or_else(|| parse(self, format!("!llvm.{text}")))
    }

    /// A builtin vector of the same length as `!llvm.vec<…>`, which holds pointers in older versions.
    pub(in crate::text::custom) fn builtin_vector(&mut self, ty: TypeId) -> Option<TypeId> {
        let text = matches!(self.parser.ir.context[ty], Type::Dialect { .. }).then(|| self.llvm_text(ty))?;
        let length = text.strip_prefix("vec<")?.split(' ').next()?;
        self.llvm_type(&format!("vector<{length}xi1>"))
    }

    /// The type at `position` inside an aggregate.
    pub(in crate::text::custom) fn llvm_member(&mut self, aggregate: TypeId, position: &[i64]) -> Option<TypeId> {
        let whole = self.llvm_text(aggregate);
        let text = position.iter().try_fold(whole.as_bytes(), |text, &index| member(text, index))?;
        self.llvm_type(str::from_utf8(text).ok()?)
    }
}
