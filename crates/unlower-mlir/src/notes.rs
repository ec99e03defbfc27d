//! The limitations that can be seen in a finished module.

use unlower_decode::{Notes, excerpt};
use unlower_ir::{Attribute, Module, Symbol};

use crate::dialects::{dialect_of, is_known};
use crate::text::has_written_syntax;

/// Adds those to `notes`, and stores them all in the module.
pub(crate) fn with_limitations(mut module: Module, mut notes: Notes) -> Module {
    note_unknown_dialects(&module, &mut notes);
    note_absent_resources(&module, &mut notes);
    module.limitations = notes.into_limitations();
    module
}

fn note_unknown_dialects(module: &Module, notes: &mut Notes) {
    for (name, count) in module.op_counts() {
        let dialect = dialect_of(&module.context[name]);
        if !is_known(dialect) && !has_written_syntax(&module.context[name]) {
            let dialect = excerpt(dialect);
            notes.add_times(
                format!("The dialect `{dialect}` is not known: an op of it is shown as it is stored"),
                count,
            );
        }
    }
}

fn note_absent_resources(module: &Module, notes: &mut Notes) {
    let present: hashbrown::HashSet<Symbol> = module.resources.iter().map(|resource| resource.name).collect();
    for attribute in module.context.attributes() {
        if matches!(attribute, Attribute::Resource { name, .. } if !present.contains(name)) {
            notes.add("A `dense_resource` constant's data is not in the file".to_owned());
        }
    }
}
