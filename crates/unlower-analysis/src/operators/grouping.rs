//! Gives an operator to every node that no pattern has claimed.

use hashbrown::HashMap;
use unlower_tensor::{Binary, Class, NodeId, Primitive};

use super::scene::{Scene, is_leaf, is_movement};
use super::{Basis, Fact, Form, Kind};

/// The operators that use a node.
#[derive(Clone, Copy)]
struct Users {
    earliest: u32,
    is_only: bool,
}

pub(super) fn binary_name(op: Binary) -> &'static str {
    match op {
        Binary::Add => "add",
        Binary::Sub => "subtract",
        Binary::Mul => "multiply",
        Binary::Div => "divide",
        Binary::Rem => "remainder",
        Binary::Pow => "power",
        Binary::Max => "max",
        Binary::Min => "min",
        Binary::Atan2 => "atan2",
        Binary::And => "and",
        Binary::Or => "or",
        Binary::Xor => "xor",
        Binary::ShiftLeft | Binary::ShiftRightArithmetic | Binary::ShiftRightLogical => "shift",
    }
}

/// Lookups that give NaN for an index that is out of range.
pub(super) fn claim_guarded_gathers(scene: &mut Scene<'_>) {
    let graph = scene.graph;
    for id in scene.anchors().filter(|&id| graph[id].primitive == Primitive::Gather) {
        let is_guard = |user: NodeId| {
            graph[user].primitive == Primitive::Select
                && scene.uniform(graph[user].operands[2]).is_some_and(f64::is_nan)
        };
        if let Some((guard, _)) = scene.next_work(id).filter(|&(user, _)| scene.is_free(id) && is_guard(user)) {
            scene.claim(Form::new(Kind::Gather, Basis::Read).sized([("elements", scene.count(id))]), guard, [id]);
        }
    }
}

/// Work that only prepares an operand goes to the operator that uses it, and the rest makes operators of its own.
pub(super) fn claim_rest(scene: &mut Scene<'_>) {
    let (graph, first_plain, mut unplaced) = (scene.graph, scene.found.len() as u32, Vec::new());
    let mut users: Vec<Option<Users>> = vec![None; graph.ids().len()];
    for id in graph.ids().rev().filter(|&id| !is_leaf(&graph[id].primitive)) {
        if scene.is_free(id) {
            match users[id.index()].filter(|&users| joins(scene, id, users, first_plain)) {
                Some(Users { earliest, .. }) => scene.owners[id.index()] = Some(earliest),
                None => plain_form(scene, id).into_iter().for_each(|form| _ = scene.claim(form, id, [])),
            }
        }
        let Some(owner) = scene.owners[id.index()] else {
            unplaced.extend(scene.is_live(id).then_some(id));
            continue;
        };
        for operand in &graph[id].operands {
            let known = &mut users[operand.index()];
            *known = Some(Users {
                earliest: owner,
                is_only: known.is_none_or(|known| known.is_only && known.earliest == owner),
            });
        }
    }
    for id in unplaced.into_iter().rev() {
        if let Some(operand) = scene.passed(id) {
            scene.owners[id.index()] = scene.owners[operand.index()];
            if scene.is_free(id) && !graph[id].is_constant && graph[id].ty.count() > 1 {
                let kind = if is_movement(&graph[id].primitive) { Kind::DataMovement } else { Kind::Elementwise };
                scene.claim(Form::new(kind, Basis::Read).sized([("elements", scene.count(id))]), id, []);
            }
        }
    }
    describe_elementwise(scene, first_plain);
}

fn joins(scene: &Scene<'_>, id: NodeId, users: Users, first_plain: u32) -> bool {
    let (node, user) = (&scene.graph[id], &scene.found[users.earliest as usize]);
    let (kind, is_float) = (user.kind, node.ty.dtype.is_float());
    let is_lookup = matches!(node.primitive, Primitive::Gather | Primitive::Opaque(_)) && is_float;
    match node.primitive {
        _ if scene.is_transparent(id) || node.is_constant && !is_lookup => true,
        Primitive::Pad(_) if matches!(kind, Kind::Conv | Kind::ConvTranspose | Kind::Pool) => true,
        Primitive::DynamicUpdate if matches!(kind, Kind::Conv | Kind::Pool) => {
            scene.uniform(node.operands[0]).is_some()
        }
        _ if !users.is_only => false,
        Primitive::Concat(_) | Primitive::DynamicUpdate | Primitive::Pad(_) if kind == Kind::DataMovement => true,
        _ if !node.primitive.is_elementwise() => !is_float && kind == Kind::Gather,
        _ => match kind {
            Kind::Elementwise => users.earliest >= first_plain,
            Kind::Gather | Kind::DataMovement => !is_float,
            Kind::Attention | Kind::BatchNorm | Kind::LayerNorm | Kind::RmsNorm | Kind::Rope => {
                !is_float || scene.resolution(id) < scene.count(user.root)
            }
            _ => node.primitive == Primitive::Convert,
        },
    }
}

/// `None` for what is too slight to list: arithmetic on single numbers, and views, which go to their producer.
fn plain_form(scene: &Scene<'_>, id: NodeId) -> Option<Form> {
    let node = &scene.graph[id];
    let (kind, function) = match node.primitive {
        _ if scene.is_transparent(id)
            || node.ty.shape.is_empty() && node.operands.iter().all(|&operand| scene.count(operand) == 1) =>
        {
            return None;
        }
        Primitive::Gather => (Kind::Gather, None),
        Primitive::Scatter(_) => (Kind::Gather, Some("scatter")),
        Primitive::Pad(_) => (Kind::DataMovement, Some("pad")),
        Primitive::Concat(_) => (Kind::DataMovement, Some("concat")),
        Primitive::DynamicSlice => (Kind::DataMovement, Some("slice")),
        Primitive::DynamicUpdate => (Kind::DataMovement, Some("update")),
        Primitive::ArgSort(..) => (Kind::DataMovement, Some("sort")),
        Primitive::Opaque(Class::DataMovement) => (Kind::DataMovement, None),
        Primitive::Opaque(Class::Gather) => (Kind::Gather, None),
        Primitive::Opaque(Class::Pool) | Primitive::Window(..) => (Kind::Pool, None),
        Primitive::Opaque(Class::Reduce)
        | Primitive::Reduce(..)
        | Primitive::ArgReduce(..)
        | Primitive::Cumulative(..) => (Kind::Reduce, None),
        Primitive::Opaque(Class::Unknown) => (Kind::Unknown, None),
        _ => (Kind::Elementwise, None),
    };
    let form = Form::new(kind, Basis::Read).sized([("elements", scene.count(id))]);
    Some(function.into_iter().fold(form, |form, function| form.with("function", Fact::Word(function))))
}

/// Names those that are one binary operator, and finds stencils: several shifted views of most of one tensor.
fn describe_elementwise(scene: &mut Scene<'_>, first_plain: u32) {
    let (graph, mut work) = (scene.graph, vec![0u32; scene.found.len()]);
    let mut shifts: HashMap<(u32, NodeId), u64> = HashMap::new();
    for (id, owner) in graph
        .ids()
        .zip(&scene.owners)
        .filter_map(|(id, owner)| Some((id, owner.filter(|&owner| owner >= first_plain)?)))
    {
        match &graph[id].primitive {
            _ if graph[id].is_constant => {}
            Primitive::View(_)
                if (scene.count(id) + 1..2 * scene.count(id)).contains(&scene.count(graph[id].operands[0])) =>
            {
                *shifts.entry((owner, graph[id].operands[0])).or_default() += 1;
            }
            _ => work[owner as usize] += u32::from(!scene.is_transparent(id)),
        }
    }
    for (number, _) in work.into_iter().enumerate().filter(|&(_, work)| work == 1) {
        if let Primitive::Binary(op) = graph[scene.found[number].root].primitive {
            scene.reform(number, |form| form.with("function", Fact::Word(binary_name(op))));
        }
    }
    let mut stencils: Vec<_> = shifts.into_iter().filter(|&(_, points)| points >= 3).collect();
    stencils.sort_unstable();
    for ((owner, _), points) in stencils {
        if scene.found[owner as usize].kind == Kind::Elementwise {
            scene.reform(owner as usize, |mut form| {
                form.dims.push(("points", Fact::Size(Some(points))));
                Form { kind: Kind::Stencil, basis: Basis::Structure, ..form }
            });
        }
    }
}
