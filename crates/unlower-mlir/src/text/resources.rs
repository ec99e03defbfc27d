//! The `{-# … #-}` section of resources.

use unlower_decode::Result;
use unlower_ir::{Blob, Resource, ResourceValue};

use super::Parser;

impl Parser<'_, '_> {
    pub(super) fn resources(&mut self) -> Result<()> {
        self.text.expect_token("{-#")?;
        while !self.text.eat_token("#-}") {
            let is_external = self.text.eat_token("external_resources");
            if !is_external && !self.text.eat_token("dialect_resources") {
                return Err(self.text.expected("`dialect_resources`, `external_resources` or `#-}`"));
            }
            self.text.expect(b':')?;
            self.each_key(|parser, owner| {
                parser.each_key(|parser, name| {
                    let value = parser.resource_value()?;
                    parser.ir.resources.push(Resource { owner, is_external, name, value });
                    Ok(())
                })
            })?;
            self.text.eat(b',');
        }
        Ok(())
    }

    fn each_key(&mut self, mut value: impl FnMut(&mut Self, unlower_ir::Symbol) -> Result<()>) -> Result<()> {
        self.each_in(b"{}", |parser| {
            let key = parser.ir.context.symbol(parser.text.word_or_string("a name")?);
            parser.text.expect(b':')?;
            value(parser, key)
        })
    }

    fn resource_value(&mut self) -> Result<ResourceValue> {
        let start = self.text;
        if let Some(value) = [false, true].into_iter().find(|value| self.text.eat_token(&value.to_string())) {
            return Ok(ResourceValue::Bool(value));
        }
        if !start.rest().starts_with(b"\"0x") {
            return self.text.string().map(|text| ResourceValue::String(self.context().symbol(text)));
        }
        let mut text = start;
        let mut digits = self.hexadecimal_digits(&mut text)?;
        self.text = text;
        let header = Blob::from_hex(digits.split_to(digits.len().min(8)));
        let alignment = header.read(0, 4)[..]
            .try_into()
            .map_err(|_| start.error("a blob starts with its alignment, in 4 bytes"))?;
        Ok(ResourceValue::Blob { alignment: u32::from_le_bytes(alignment), data: Blob::from_hex(digits) })
    }
}
