//! A node's JSON, put together by hand. Nodes are most of a report, and serde spends most of their time on escaping keys.
//! A test holds this equal to what serde gives.

use std::io;

use super::{Node, Value};
use crate::report::json::JsonWriter;

impl Node<'_> {
    pub fn write(&self, json: &mut JsonWriter<'_>) -> io::Result<()> {
        let Self {
            op,
            name,
            parent,
            operands,
            results,
            regions,
            successors,
            callee,
            flows,
            attributes,
            unnamed_slots,
            cost,
            source,
            location,
        } = self;
        json.member(r#"{"op":"#, op)?;
        json.member(r#","name":"#, name)?;
        if let Some(parent) = parent {
            json.member(r#","parent":{"node":"#, &parent.node)?;
            json.member(r#","region":"#, &parent.region)?;
            json.member(r#","block":"#, &parent.block)?;
            json.raw("}")?;
        } else {
            json.raw(r#","parent":null"#)?;
        }
        json.member(r#","operands":"#, operands)?;
        json.raw(r#","results":"#)?;
        json.list(results, write_value)?;
        json.raw(r#","regions":"#)?;
        json.list(regions, |json, blocks| {
            json.list(blocks, |json, block| {
                json.raw(r#"{"arguments":"#)?;
                json.list(&block.arguments, write_value)?;
                json.raw("}")
            })
        })?;
        if !successors.is_empty() {
            json.member(r#","successors":"#, successors)?;
        }
        if callee.is_some() {
            json.member(r#","callee":"#, callee)?;
        }
        if !flows.is_empty() {
            json.member(r#","flows":"#, flows)?;
        }
        json.member(r#","attributes":"#, attributes)?;
        if unnamed_slots.is_some() {
            json.member(r#","unnamed_slots":"#, unnamed_slots)?;
        }
        if let Some(cost) = cost {
            json.member(r#","cost":{"flops":"#, &cost.flops)?;
            json.member(r#","bytes":"#, &cost.bytes)?;
            json.member(r#","parameters":"#, &cost.parameters)?;
            json.raw("}")?;
        }
        if let Some(source) = source {
            json.member(r#","source":{"file":"#, &source.file)?;
            json.member(r#","line":"#, &source.line)?;
            json.member(r#","column":"#, &source.column)?;
            json.raw("}")?;
        } else {
            json.raw(r#","source":null"#)?;
        }
        json.member(r#","location":"#, location)?;
        json.raw("}")
    }
}

fn write_value(json: &mut JsonWriter<'_>, Value { id, name, ty: _, ty_json, location }: &Value<'_>) -> io::Result<()> {
    json.member(r#"{"id":"#, id)?;
    if name.is_some() {
        json.member(r#","name":"#, name)?;
    }
    let ty = ty_json.get();
    json.raw(",")?;
    json.raw(&ty[1..ty.len() - 1])?;
    if location.is_some() {
        json.member(r#","location":"#, location)?;
    }
    json.raw("}")
}
