//! The graph and each local function as a `func.func`.

use hashbrown::HashSet;
use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, LocId, Symbol, Type};

use super::Reader;
use super::outline::Graph;
use super::records::Entries;
use crate::dialect::{ATTRIBUTE_DEFAULTS, DEFAULT_DOMAIN, PREFIX, RETURN};
use crate::schema;

/// How a node picks a function: by the name of its op, and its overload.
pub(super) type Key = (Symbol, Option<AttrId>);

impl<'a> Reader<'a> {
    pub(super) fn functions(&mut self, graph: &Graph<'a>, functions: &[Graph<'a>]) -> Result<()> {
        let main = self.module.context.symbol(if graph.name.is_empty() { b"main" } else { graph.name });
        let (mut taken, mut headers) = (HashSet::<Symbol>::from([main]), Vec::new());
        // A function may call a later one, so all are named first.
        for (index, function) in functions.iter().enumerate() {
            let description = self.record(&schema::FUNCTION, &function.described)?;
            let entry = |name| description.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
            let context = &mut self.module.context;
            let text =
                |name| entry(name).and_then(|text| context.as_string(text)).map_or(&[][..], |text| &context[text]);
            let op = op_name(text(schema::DOMAIN), text(schema::NAME));
            let mut name = op[PREFIX.len()..].to_vec();
            if !text(schema::OVERLOAD).is_empty() {
                name.extend([b":", text(schema::OVERLOAD)].concat());
            }
            while name.is_empty() || !taken.insert(context.symbol(&name)) {
                name.extend(format!("_{index}").bytes());
            }
            let symbol = context.symbol(name);
            let reference = context.attribute(Attribute::SymbolRef([symbol].into()));
            self.callees.entry((context.symbol(op), entry(schema::OVERLOAD))).or_insert(reference);
            headers.push((symbol, description));
        }

        let description = self.record(&schema::GRAPH, &graph.described)?;
        self.function(graph, main, description, true)?;
        for (function, (symbol, mut description)) in functions.iter().zip(headers) {
            if !function.attribute_defaults.is_empty() {
                description.push((ATTRIBUTE_DEFAULTS, self.attributes(&function.attribute_defaults)?));
            }
            self.function(function, symbol, description, false)?;
        }
        Ok(())
    }

    fn function(&mut self, graph: &Graph<'a>, symbol: Symbol, mut description: Entries, is_main: bool) -> Result<()> {
        let name = self.module.context.symbol("func.func");
        let op = self.module.add_op(name, LocId::UNKNOWN);
        let (block, end) = self.body(graph, (op, 0), RETURN, &mut description)?;
        let module = &mut self.module;
        let inputs = module.arguments(block).map(|value| module[value].ty).collect();
        let results = module.operands(end).iter().map(|&value| module[value].ty).collect();

        let context = &mut module.context;
        let ty = context.ty(Type::Function { inputs, results });
        let mut properties = vec![
            ("sym_name", context.attribute(Attribute::String { text: symbol, ty: None })),
            ("function_type", context.attribute(Attribute::Type(ty))),
        ];
        properties.extend((!is_main).then(|| ("sym_visibility", context.string("private"))));
        (module[op].properties, module[op].attributes) = (context.record(properties), context.record(description));
        Ok(())
    }
}

/// `onnx.Conv`, or `onnx.com.microsoft.FusedConv`.
pub(super) fn op_name(domain: &[u8], op_type: &[u8]) -> Vec<u8> {
    match domain.is_empty() || domain == DEFAULT_DOMAIN.as_bytes() {
        true => [PREFIX.as_bytes(), op_type].concat(),
        false => [PREFIX.as_bytes(), domain, b".", op_type].concat(),
    }
}
