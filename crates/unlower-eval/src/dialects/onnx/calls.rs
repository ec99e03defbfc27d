//! Calls of local functions, and the attributes that they pass on.

use unlower_ir::{AttrId, Attribute, Piece};
use unlower_tensor::Result;

use crate::item::Item;
use crate::walk::Site;

pub(super) fn call<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    let (function, mut arguments) = (site.function(site.attr("callee"))?, site.items()?);
    arguments.resize(arguments.len().max(site.interface(function).inputs.len()), Item::Nothing);
    site.onnx_calls.push((site.op, function));
    let results = site.call(function, arguments);
    site.onnx_calls.pop();
    results
}

/// An attribute of a node in a function may refer to one of the call's. This is what it stands for in the end.
pub(crate) fn passed_attribute(site: &Site<'_>, mut id: AttrId) -> Option<AttrId> {
    let (module, context) = (site.module, &site.module.context);
    let referent = |id: AttrId| {
        let Attribute::Dialect { spelling, .. } = &context[id] else { return None };
        let [Piece::Text(head), Piece::Attribute(name), ..] = **spelling else { return None };
        (context[head] == *b"#onnx.reference<").then(|| str::from_utf8(&context[context.as_string(name)?]).ok())?
    };
    let mut default = None;
    for &(call, function) in site.onnx_calls.iter().rev() {
        let Some(name) = referent(id) else { break };
        let defaults = module.attribute(function, "onnx.attribute_defaults");
        default = defaults.and_then(|defaults| context.entry(defaults, name)).or(default);
        let Some(passed) = module.attribute(call, name) else { return default };
        id = passed;
    }
    Some(id)
}
