//! Shardy's attributes. Each is written out as its text, which the text reader then gives a meaning.

use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute};

use super::Reader;
use super::cursor::Cursor;
use super::entries::Decoded;
use crate::print::{Quoted, attribute_text, listed};
use crate::{limits, text};

/// The letters by which a sharding rule names its factors.
fn factor(index: i64) -> String {
    const LAST: i64 = (b'z' - b'i') as i64;
    if (0..=LAST).contains(&index) {
        char::from(b'i' + index as u8).to_string()
    } else {
        format!("z_{}", index.wrapping_sub(LAST))
    }
}

impl Reader<'_> {
    pub(super) fn sdy_attribute(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Decoded<AttrId> {
        let (name, body) = match code {
            0 => ("manual_axes", format!("{{{}}}", self.sdy_list(cursor)?)),
            1 => ("mesh_axis", format!("{}={}", self.sdy_string(cursor)?, cursor.signed()?)),
            2 => {
                let (axes, devices) = (self.sdy_list(cursor)?, listed(cursor.list(Cursor::signed)?));
                (
                    "mesh",
                    if devices.is_empty() {
                        format!("<[{axes}]>")
                    } else {
                        format!("<[{axes}], device_ids=[{devices}]>")
                    },
                )
            }
            3 => ("sub_axis_info", format!("({}){}", cursor.signed()?, cursor.signed()?)),
            4 => {
                let name = self.sdy_string(cursor)?;
                let part = self.optional_attribute(cursor)?.map(|part| self.sdy_body(part, cursor)).transpose()?;
                ("axis_ref", part.map_or_else(|| name.clone(), |part| format!("{name}:{part}")))
            }
            5 => {
                let (axes, is_closed, (priority, has_priority)) =
                    (self.sdy_list(cursor)?, cursor.byte()? != 0, cursor.flagged()?);
                let open = if is_closed {
                    ""
                } else if axes.is_empty() {
                    "?"
                } else {
                    ", ?"
                };
                (
                    "dimension_sharding",
                    format!("{{{axes}{open}}}{}", if has_priority { format!("p{priority}") } else { String::new() }),
                )
            }
            6 | 15 | 17 => ("sharding", self.sharding(code, cursor)?),
            7 | 16 => ("sharding_per_value", format!("<[{}]>", self.sdy_list(cursor)?)),
            8 => (
                "dim_mapping",
                format!(" {}", cursor.list(Cursor::signed)?.into_iter().map(factor).collect::<String>()),
            ),
            9 => ("tensor_mapping", format!("[{}]", self.sdy_list(cursor)?)),
            10 => ("op_sharding_rule", self.sharding_rule(cursor)?),
            11 => ("axis_ref_list", format!("{{{}}}", self.sdy_list(cursor)?)),
            12 => ("list_of_axis_ref_lists", format!("[{}]", self.sdy_list(cursor)?)),
            13 => (
                "all_to_all_param",
                format!("{{{}}}: {}->{}", self.sdy_list(cursor)?, cursor.signed()?, cursor.signed()?),
            ),
            14 => ("all_to_all_param_list", format!("[{}]", self.sdy_list(cursor)?)),
            _ => return Ok(None),
        };
        let whole = if body.starts_with('<') { format!("#sdy.{name}{body}") } else { format!("#sdy<{name}{body}>") };
        Ok(text::attribute_in_bytecode(&mut self.ir, &whole.into()).ok())
    }

    fn sharding(&mut self, code: u64, cursor: &mut Cursor<'_>) -> Result<String> {
        let mesh = self.attribute(cursor)?;
        let keyword = if matches!(self.ir.context[mesh], Attribute::SymbolRef(_)) { "" } else { "mesh" };
        let mut text = format!("<{keyword}{}, [{}]", self.sdy_body(mesh, cursor)?, self.sdy_list(cursor)?);
        let replicated = self.sdy_list(cursor)?;
        if !replicated.is_empty() {
            text += &format!(", replicated={{{replicated}}}");
        }
        let unreduced = if code == 6 { String::new() } else { self.sdy_list(cursor)? };
        let reduction = match if code == 17 { cursor.signed()? } else { 0 } {
            0 => "",
            1 => "max",
            2 => "min",
            _ => return Err(cursor.error("unknown reduction")),
        };
        if !unreduced.is_empty() {
            text += &format!(", unreduced={reduction}{{{unreduced}}}");
        }
        Ok(text + ">")
    }

    fn sharding_rule(&mut self, cursor: &mut Cursor<'_>) -> Result<String> {
        let sizes =
            listed((0..).zip(cursor.list(Cursor::signed)?).map(|(index, size)| format!("{}={size}", factor(index))));
        let mut text = format!("<({})->({})", self.sdy_list(cursor)?, self.sdy_list(cursor)?);
        if !sizes.is_empty() {
            text += &format!(" {{{sizes}}}");
        }
        for kind in ["reduction", "need_replication", "permutation", "blocked_propagation"] {
            let factors = listed(cursor.list(Cursor::signed)?.into_iter().map(factor));
            if !factors.is_empty() {
                text += &format!(" {kind}={{{factors}}}");
            }
        }
        Ok(text + if cursor.byte()? == 0 { ">" } else { ", custom>" })
    }

    fn sdy_string(&mut self, cursor: &mut Cursor<'_>) -> Result<String> {
        let name = self.string(cursor)?;
        self.counted(Quoted(&self.ir.context[name]).to_string(), cursor)
    }

    fn sdy_list(&mut self, cursor: &mut Cursor<'_>) -> Result<String> {
        cursor.list(|cursor| self.attribute(cursor).and_then(|item| self.sdy_body(item, cursor))).map(listed)
    }

    /// A nested attribute's text, without the dialect's name and the attribute's own.
    fn sdy_body(&mut self, attribute: AttrId, cursor: &Cursor<'_>) -> Result<String> {
        if let Attribute::Unknown { .. } = self.ir.context[attribute] {
            return Err(cursor.error("a part of the attribute could not be decoded"));
        }
        let whole = attribute_text(&self.ir.context, attribute, limits::SHARDING_TEXT.most);
        let named = whole.strip_prefix("#sdy.").or_else(|| whole.strip_prefix("#sdy<")?.strip_suffix('>'));
        let body = named.map_or(&*whole, |named| {
            named.trim_start_matches(|letter: char| letter.is_ascii_lowercase() || letter == '_')
        });
        self.counted(body.trim_start().to_owned(), cursor)
    }

    fn counted(&mut self, text: String, cursor: &Cursor<'_>) -> Result<String> {
        self.sharding_bytes += text.len();
        limits::SHARDING_TEXT.check(self.sharding_bytes, cursor.offset()).map(|()| text)
    }
}
