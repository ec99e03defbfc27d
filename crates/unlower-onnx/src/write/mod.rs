//! The IR as a `ModelProto`.

mod attributes;
mod bodies;
mod encoded;
mod names;
mod raw_data;
mod records;
mod tensors;
mod types;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};

use unlower_decode::{Limit, excerpt};
use unlower_ir::{BlockId, Module, OpId};

use self::encoded::Encoded;
use self::names::Names;
use crate::dialect::{self, DEFAULT_DOMAIN};
use crate::schema::{self, model};

/// For a module that states none. They belong together: both are those of ONNX 1.16.
const DEFAULT_IR_VERSION: i64 = 10;
const DEFAULT_OPSET: i64 = 21;

struct Writer<'m> {
    module: &'m Module,
    names: Names<'m>,
    /// How many graphs are open.
    depth: usize,
    /// The domains in use, for a module that imports none.
    domains: BTreeSet<&'m [u8]>,
}

/// Writes a model, with all its weights in it.
///
/// # Errors
///
/// [`io::ErrorKind::InvalidInput`], before anything is written, if ONNX cannot express the module or protobuf cannot
/// hold it. Otherwise only the errors of `out`.
pub fn write(module: &Module, out: &mut dyn Write) -> io::Result<()> {
    let mut domains = BTreeSet::from([DEFAULT_DOMAIN.as_bytes()]);
    for op in module.ops() {
        if ![&b"builtin.module"[..], b"func.func", dialect::RETURN.as_bytes()].contains(&module.name(op)) {
            domains.extend(Some(operator(module, op)?.0).filter(|domain| !domain.is_empty()));
        }
    }
    Writer { module, names: Names::new(module), depth: 0, domains }.model()?.write(out)
}

impl<'m> Writer<'m> {
    fn model(&mut self) -> io::Result<Encoded<'m>> {
        let (module, context) = (self.module, &self.module.context);
        let is_module = module.ops().next().is_some_and(|root| module.name(root) == b"builtin.module");
        let functions: Vec<OpId> =
            if is_module { module.children(only_block(module, OpId::ROOT, 0)?).collect() } else { Vec::new() };
        if functions.is_empty() || functions.iter().any(|&op| module.name(op) != b"func.func") {
            return Err(refusal("it is not a `builtin.module` of `func.func`s"));
        }
        let visibility = |op| Some(&context[context.as_string(module.attribute(op, "sym_visibility")?)?]);
        let (local, public): (Vec<_>, Vec<_>) =
            functions.into_iter().partition(|&op| visibility(op) == Some(b"private"));
        let [main] = public[..] else {
            return Err(refusal(format!("it has {} public functions, and a model has one graph", public.len())));
        };

        // The version comes first, since that is how a model is recognised.
        let mut message = Encoded::default();
        if module.attribute(OpId::ROOT, schema::IR_VERSION).is_none() {
            message.integer(model::IR_VERSION, DEFAULT_IR_VERSION);
        }
        message.append(records::record(context, &schema::MODEL, module[OpId::ROOT].attributes)?)?;
        if module.attribute(OpId::ROOT, schema::OPSET_IMPORT).is_none() {
            self.add_opsets(&mut message, model::OPSET_IMPORT)?;
        }
        let name = module.own_name(main).filter(|name| !name.is_empty()).unwrap_or(b"main");
        message.message(model::GRAPH, self.graph(only_block(module, main, 0)?, name, module[main].attributes)?)?;
        local.into_iter().try_for_each(|op| message.message(model::FUNCTIONS, self.function(op)?))?;
        Ok(message)
    }

    /// Adds the operator sets that the module imports or, if it states none, those that it needs.
    fn add_opsets(&self, message: &mut Encoded<'m>, number: u32) -> io::Result<()> {
        let context = &self.module.context;
        let opsets: Vec<(&[u8], i64)> = match self.module.attribute(OpId::ROOT, schema::OPSET_IMPORT) {
            Some(stated) => {
                let entries = context.entries(stated).iter();
                entries
                    .filter_map(|&(domain, version)| Some((&context[domain], context.as_integer(version)?)))
                    .collect()
            }
            None => {
                let version = |domain| if domain == DEFAULT_DOMAIN.as_bytes() { DEFAULT_OPSET } else { 1 };
                self.domains.iter().map(|&domain| (domain, version(domain))).collect()
            }
        };
        opsets.into_iter().try_for_each(|(domain, version)| message.message(number, records::opset(domain, version)?))
    }
}

/// The domain and the type of the operator that `op` is.
fn operator(module: &Module, op: OpId) -> io::Result<(&[u8], &[u8])> {
    let (context, name) = (&module.context, module.name(op));
    let foreign = || refusal(format!("`{}` is not an ONNX operator", excerpt(name)));
    let rest = name.strip_prefix(dialect::PREFIX.as_bytes()).ok_or_else(foreign)?;
    let stated = context.entry(module[op].attributes, schema::DOMAIN).and_then(|domain| context.as_string(domain));
    let last_dot = || rest.iter().rposition(|&byte| byte == b'.').unwrap_or(0);
    match stated.map_or_else(|| &rest[..last_dot()], |domain| &context[domain]) {
        [] => Ok((b"", rest)),
        domain => Ok((domain, rest.strip_prefix(domain).and_then(|rest| rest.strip_prefix(b".")).ok_or_else(foreign)?)),
    }
}

fn only_block(module: &Module, op: OpId, region: usize) -> io::Result<BlockId> {
    match module.regions(op).get(region).map(|blocks| &blocks[..]) {
        Some(&[block]) => Ok(block),
        _ => Err(refusal(format!("a region of `{}` is not one block", excerpt(module.name(op))))),
    }
}

fn check(limit: &Limit, amount: usize) -> io::Result<()> {
    limit.check(amount, 0).map_err(|error| refusal(format!("it is {error}")))
}

fn refusal(why: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("the module cannot be written as ONNX: {why}"))
}
