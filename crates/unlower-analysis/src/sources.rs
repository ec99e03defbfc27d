//! Where in the user's code each op comes from.

use unlower_ir::{Label, LocId, Location, Module, OpId, Position, Symbol};

const INSTALL_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];
/// Exporters may drop the folders above a package.
const FRAMEWORKS: [&str; 7] = ["torch", "torch_mlir", "jax", "jaxlib", "flax", "tensorflow", "keras"];

fn is_framework(path: &str) -> bool {
    let mut parts = path.split(['/', '\\']);
    path.starts_with("<frozen ")
        || parts.clone().any(|part| INSTALL_FOLDERS.contains(&part))
        || parts.next().is_some_and(|first| FRAMEWORKS.contains(&first) && first != path)
}

/// The source line of each op: the innermost frame of its call stack that is not a framework's, or the innermost
/// of all if there is no such frame.
pub struct Sources<'m> {
    module: &'m Module,
    /// By location.
    frames: Vec<Option<LocId>>,
}

impl<'m> Sources<'m> {
    /// Looks at each location once.
    pub fn of(module: &'m Module) -> Self {
        let context = &module.context;
        let mut is_users = vec![None; context.symbol_count()];
        let mut frames = context.first_positions(|position| {
            *is_users[position.file.index()].get_or_insert_with(|| !is_framework(&context.text(position.file)))
        });
        if is_users.contains(&Some(false)) {
            frames.iter_mut().zip(context.first_positions(|_| true)).for_each(|(users, any)| *users = users.or(any));
        }
        Self { module, frames }
    }

    /// That of `op`.
    pub fn line(&self, op: OpId) -> Option<Position> {
        self.module.context.position(self.frames[self.module[op].location.index()]?)
    }

    /// How many ops each file made, most first.
    pub fn ops_by_file(&self) -> Vec<(Symbol, usize)> {
        let context = &self.module.context;
        let mut counts = vec![0; context.symbol_count()];
        self.module.ops().filter_map(|op| self.line(op)).for_each(|position| counts[position.file.index()] += 1);
        let mut files: Vec<_> = (0..).map(Symbol::new).zip(counts).filter(|&(_, count)| count > 0).collect();
        files.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| context[a.0].cmp(&context[b.0])));
        files
    }
}

/// The name that a framework gave the place of `op` in the model, such as `jit(f)/Dense_0/dot_general`.
pub fn scope(module: &Module, op: OpId) -> Option<&[u8]> {
    let (context, mut location) = (&module.context, module[op].location);
    loop {
        location = match context[location] {
            // JAX wraps the name in that of the primitive, with a colon.
            Location::Name { name, child } if context[name].ends_with(b":") => child,
            Location::Name { name, .. } => return Some(&context[name]).filter(|name| !name.is_empty()),
            Location::Fused { .. } => *context.fused_parts(&context[location]).first()?,
            _ => return None,
        }
    }
}

/// One place in a call stack.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The innermost name around it, which is the function's in a stack that Python gave.
    pub function: Option<Label>,
    /// The file and the line.
    pub position: Position,
}

/// The innermost frame first. An op that was fused from several has all their stacks. Locations can share their parts
/// without end, so only the first few hundred are looked at.
pub fn call_stack(module: &Module, op: OpId) -> Vec<Frame> {
    const MOST_PARTS: usize = 400;
    let (context, mut frames, mut pending) = (&module.context, Vec::new(), vec![(module[op].location, None)]);
    for _ in 0..MOST_PARTS {
        let Some((location, function)) = pending.pop() else { break };
        match context[location] {
            Location::File(span) => frames.push(Frame { function, position: context[span].start }),
            Location::Name { name, child } => pending.push((child, Some(name))),
            Location::CallSite { callee, caller } => pending.extend([(caller, None), (callee, None)]),
            Location::Fused { .. } => pending.extend(
                context.fused_parts(&context[location]).iter().take(MOST_PARTS).rev().map(|&part| (part, None)),
            ),
            Location::Unknown | Location::Input { .. } => {}
        }
    }
    frames
}
