//! Branches, loops and variables.

use unlower_ir::OpId;
use unlower_tensor::{Class, Error, Result, Value};

use crate::item::Item;
use crate::site::Rule::{self, Many, One};
use crate::site::only;
use crate::walk::Site;

pub(super) fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "cond_if" => Many(branch),
        "while_loop" => Many(|site| {
            site.run_while(
                site.items()?,
                |site, carried| only(&site.run_region(0, carried)?),
                |site, carried| site.run_region(1, carried),
            )
        }),
        "variable" => Rule::Skip,
        "variable_read" | "variable.read" => One(read),
        "variable_write" | "variable.write" => Many(|site| {
            if !site.tracer.is_recording() {
                site.globals.insert(variable(site)?, site.item(0)?);
            }
            Ok(Vec::new())
        }),
        _ => return None,
    })
}

fn branch<'t>(site: &mut Site<'t>) -> Result<Vec<Item<'t>>> {
    site.run_branch(&site.operand(0)?, 2, |site, truth| {
        // The older form's blocks may use the operands where they stand, and take no arguments.
        let block = site.module.regions(site.op).get(1 - truth).and_then(|blocks| blocks.first());
        let count = block.map_or(0, |&block| site.module.arguments(block).len());
        site.run_region(1 - truth, site.items()?.into_iter().skip(1).take(count).collect())
    })
}

/// Before 1.0 a variable is no symbol, so it is found by its name.
fn variable(site: &Site<'_>) -> Result<OpId> {
    let name = site.attr("name");
    if let Ok(declaration) = site.function(name) {
        return Ok(declaration);
    }
    let name = name.text()?;
    for op in site.module.ops() {
        site.tracer.spend(1)?;
        let own = || site.attr_of(op, "sym_name").or(site.attr_of(op, "name")).text().ok();
        if site.module.name(op) == b"tosa.variable" && own() == Some(name) {
            return Ok(op);
        }
    }
    Err(Error::invalid(format!("there is no variable `{name}`")))
}

fn read<'t>(site: &mut Site<'t>) -> Result<Value<'t>> {
    // An earlier run may have written it.
    if site.tracer.is_recording() {
        return only(&site.opaque_results(Class::DataMovement)?);
    }
    let declaration = variable(site)?;
    match (site.globals.get(&declaration), site.attr_of(declaration, "initial_value")) {
        (Some(written), _) => written.value(),
        (None, initial) if initial.is_present() => site.constant(initial),
        _ => site.tracer.undefined(site.result_dtype()?, &site.result_shape()?),
    }
}
