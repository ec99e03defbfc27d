//! Which of the user's files the ops come from.

use unlower_ir::{Module, Symbol};

const INSTALL_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];
/// Exporters may drop the folders above a package.
const FRAMEWORKS: [&str; 7] = ["torch", "torch_mlir", "jax", "jaxlib", "flax", "tensorflow", "keras"];

fn is_framework(path: &str) -> bool {
    let mut parts = path.split(['/', '\\']);
    path.starts_with("<frozen ")
        || parts.clone().any(|part| INSTALL_FOLDERS.contains(&part))
        || parts.next().is_some_and(|first| FRAMEWORKS.contains(&first) && first != path)
}

/// How many ops each file made, most first. An op counts for the innermost frame of its call stack that is
/// not a framework's, or for the innermost of all if there is no such frame.
pub fn ops_by_source_file(module: &Module) -> Vec<(Symbol, usize)> {
    let context = &module.context;
    let mut is_users = vec![None; context.symbol_count()];
    let users = context.first_positions(|position| {
        *is_users[position.file.index()].get_or_insert_with(|| !is_framework(&context.text(position.file)))
    });
    let innermost = context.first_positions(|_| true);
    let mut counts = vec![0; context.symbol_count()];
    for location in module.ops().map(|op| module[op].location.index()) {
        if let Some(position) = users[location].or(innermost[location]).and_then(|frame| context.position(frame)) {
            counts[position.file.index()] += 1;
        }
    }
    let mut files: Vec<_> = (0..).map(Symbol::new).zip(counts).filter(|&(_, count)| count > 0).collect();
    files.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| context[a.0].cmp(&context[b.0])));
    files
}
