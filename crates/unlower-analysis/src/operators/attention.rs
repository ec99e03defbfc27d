//! Attention: a softmax of one matmul's rows, over which a second matmul sums.

use unlower_tensor::{Binary, NodeId, Primitive, Unary, row_major_strides};

use super::contractions::Product;
use super::lanes::Softmax;
use super::layout::Layout;
use super::scene::Scene;
use super::term::Members;
use super::{Basis, Fact, Form, Kind};

/// How much elementwise work may stand between the scores and their softmax, or before the queries.
const FARTHEST: usize = 12;

/// The way from a softmax back to the matmul that gives its scores.
struct Scores {
    matmul: NodeId,
    product: Product,
    /// Which operand of the matmul has the queries.
    queries: usize,
    between: Members,
}

pub(super) fn claim_all(scene: &mut Scene<'_>, softmaxes: &[Softmax]) {
    for id in scene.anchors() {
        let is_softmax = |&operand: &NodeId| {
            scene.owners[scene.base(operand).index()]
                .is_some_and(|number| scene.found[number as usize].kind == Kind::Softmax)
        };
        let is_candidate = scene.is_free(id) && scene.graph[id].operands.iter().take(2).any(is_softmax);
        let Some(mixing) = is_candidate.then(|| Product::of(scene, id)).flatten() else { continue };
        let summed = [(Layout::run(mixing.k, 1), mixing.n), (Layout::run(mixing.k, mixing.n), mixing.m)];
        let found = scene.graph[id].operands.iter().zip(summed).find_map(|(&operand, (summed, value_dim))| {
            let (weights, summed) = scene.resolve(operand, summed);
            let softmax = &softmaxes[softmaxes.binary_search_by_key(&weights, |softmax| softmax.root).ok()?];
            (softmax.lanes[0] == summed.sorted()).then_some(())?;
            let number =
                scene.owners[weights.index()].filter(|&number| scene.found[number as usize].whole.is_none())?;
            Some((number, scores(scene, softmax.input, softmax.lanes[1].clone(), 0)?, value_dim))
        });
        // With weights for both keys and values, it is two dense layers.
        let has_weights = |matmul: NodeId| {
            scene.graph[matmul].operands.iter().any(|&operand| scene.graph[operand].is_constant)
                && !scene.graph[matmul].is_constant
        };
        if let Some((softmax, scores, value_dim)) =
            found.filter(|(_, scores, _)| !(has_weights(id) && has_weights(scores.matmul)))
        {
            claim(scene, scores, softmax, (id, mixing), value_dim);
        }
    }
}

/// `keys` is where one lane of the softmax lies in `id`.
fn scores(scene: &Scene<'_>, id: NodeId, keys: Layout, depth: usize) -> Option<Scores> {
    let (id, keys) = scene.resolve(id, keys);
    (scene.is_free(id) && depth < FARTHEST && scene.look(1)).then_some(())?;
    if let Some(product) = Product::of(scene, id) {
        let queries = [Layout::run(product.n, 1), Layout::run(product.m, product.n)]
            .iter()
            .position(|axis| *axis == keys.sorted())?;
        return Some(Scores { matmul: id, product, queries, between: Members::new() });
    }
    let node = &scene.graph[id];
    // Scores may be scaled, capped, biased and masked.
    let is_low = |operand: NodeId| scene.uniform(operand).is_some_and(|number| number < -1e3);
    let ways = match (&node.primitive, &node.operands[..]) {
        (Primitive::Unary(Unary::Neg | Unary::Tanh), &[only]) => [Some(only), None],
        (Primitive::Binary(Binary::Add | Binary::Mul), &[a, b]) | (Primitive::Select, &[_, a, b])
            if scene.base(a) != scene.base(b) =>
        {
            [Some(a), Some(b)]
        }
        (Primitive::Binary(Binary::Sub | Binary::Div), &[a, _]) => [Some(a), None],
        (Primitive::Binary(Binary::Max), &[a, low] | &[low, a]) if is_low(low) => [Some(a), None],
        _ => return None,
    };
    let is_gate = node.primitive == Primitive::Binary(Binary::Mul)
        && node.operands.iter().all(|&operand| scene.resolution(operand) == scene.resolution(id));
    let mut ways =
        ways.into_iter().flatten().filter(|&operand| scene.resolution(operand) == scene.resolution(id) && !is_gate);
    let mut found = ways.find_map(|operand| scores(scene, operand, keys.clone(), depth + 1))?;
    found.between.push(id);
    Some(found)
}

/// If `id` multiplies or divides by one number: what it scales, and the factor.
fn scaling(scene: &Scene<'_>, id: NodeId) -> Option<(NodeId, f64)> {
    match (&scene.graph[id].primitive, &scene.graph[id].operands[..]) {
        (Primitive::Binary(Binary::Mul), &[a, b]) => {
            scene.uniform(b).map(|factor| (a, factor)).or_else(|| Some((b, scene.uniform(a)?)))
        }
        (Primitive::Unary(Unary::Neg), &[a]) => Some((a, -1.0)),
        (Primitive::Binary(Binary::Div), &[a, b]) => Some((a, 1.0 / scene.uniform(b)?)),
        _ => None,
    }
}

fn claim(scene: &mut Scene<'_>, scores: Scores, softmax: u32, (root, mixing): (NodeId, Product), value_dim: usize) {
    let graph = scene.graph;
    let Scores { matmul, product, queries, between } = scores;
    let is_own_scaling =
        |&id: &NodeId| scene.is_free(id) && scene.only_user(id).is_some() && scaling(scene, id).is_some();
    let before: Members =
        graph[matmul].operands.iter().map(|&operand| scene.base(operand)).filter(is_own_scaling).collect();
    let is_linear = |id: &&NodeId| graph[**id].primitive != Primitive::Unary(Unary::Tanh);
    let scale: f64 = between
        .iter()
        .take_while(is_linear)
        .chain(&before)
        .filter_map(|&id| scaling(scene, id))
        .map(|(_, factor)| factor)
        .product();
    let mut masks = Vec::new();
    for (&id, &previous) in between.iter().zip([matmul].iter().chain(&between)) {
        masks.extend(
            graph[id]
                .operands
                .iter()
                .filter(|&&operand| scene.uniform(operand).is_none() && scene.base(operand) != previous)
                .map(|&mask| (id, mask)),
        );
    }
    let (rows, keys) = if queries == 0 { (product.m, product.n) } else { (product.n, product.m) };
    let split = split_heads(scene, matmul, product, queries).or_else(|| split_by_axes(scene, matmul, queries, rows));
    let [batch, heads, rows] = split.unwrap_or([product.batch, 1, rows]);
    let dims = [
        ("batch", batch),
        ("heads", heads),
        ("queries", rows),
        ("keys", keys),
        ("head_dim", product.k),
        ("value_dim", value_dim),
    ];
    let mut form = Form::new(Kind::Attention, Basis::Structure).sized(dims.map(|(name, size)| (name, size as u64)));
    // The batch then counts the heads too.
    if split.is_none() && product.batch > 1 {
        form.dims[1].1 = Fact::Size(None);
    }
    let form = form
        .with("scale", Fact::number(scale, 4))
        .with_flag("masked", !masks.is_empty())
        .with_flag("capped", !between.iter().all(|id| is_linear(&id)));
    let [product, mixing] = [product, mixing].map(|sizes| scene.forms.matmul(sizes, Basis::Read, false));
    let parts = [scene.claim_as(product, matmul, []), softmax, scene.claim_as(mixing, root, [])];
    let whole = scene.claim(form, root, between.into_iter().chain(before));
    parts.into_iter().for_each(|part| scene.found[part as usize].whole = Some(whole));
    masks.retain(|&(_, mask)| !is_learned(scene, mask, 0));
    scene.helpers.extend(masks);
}

/// The batch, the heads and the queries, from the projection that made the queries: heads are cut from its columns.
fn split_heads(scene: &Scene<'_>, matmul: NodeId, product: Product, queries: usize) -> Option<[usize; 3]> {
    let Product { batch, m, k, n } = product;
    let mut layouts = if queries == 0 {
        [Layout::run(batch, m * k), Layout::run(m, k)]
    } else {
        [Layout::run(batch, k * n), Layout::run(n, 1)]
    };
    let mut id = scene.graph[matmul].operands[queries];
    for _ in 0..FARTHEST {
        let [(base, batch), (same, rows)] = layouts.map(|layout| scene.resolve(id, layout));
        let node = &scene.graph[Some(base).filter(|&base| base == same)?];
        if let Some(Product { n: columns @ 1.., .. }) = Product::of(scene, base) {
            let (row, column) = (Layout::run(scene.count(base) as usize / columns, 1), Layout::run(columns, 0));
            let in_rows = Layout::new(0, row.modes().iter().chain(column.modes()).copied());
            let [batch_heads, row_heads] =
                [batch.through(&in_rows)?, rows.through(&in_rows)?].map(|layout| layout.repeats());
            return Some(
                [batch.count() / batch_heads.max(1), batch_heads * row_heads, rows.count() / row_heads.max(1)]
                    .map(|size| size as usize),
            );
        }
        let is_main = |&&operand: &&NodeId| scene.resolution(operand) == scene.resolution(base);
        (id, layouts) = match node.primitive {
            // A rotary embedding joins the two halves of each head.
            Primitive::Concat(axis) => {
                let mut strides = row_major_strides(&scene.graph[node.operands[0]].ty.shape);
                strides[axis] = 0;
                let half = Layout::strided(0, &node.ty.shape, &strides);
                (node.operands[0], [batch.through(&half)?, rows.through(&half)?])
            }
            _ => (*node.operands.iter().filter(|_| node.primitive.is_elementwise()).find(is_main)?, [batch, rows]),
        };
    }
    None
}

/// The same by custom: the batch is the first of several batch axes. Heads that share their keys are an axis of the
/// queries, which lies just inside that of the other heads.
fn split_by_axes(scene: &Scene<'_>, matmul: NodeId, queries: usize, rows: usize) -> Option<[usize; 3]> {
    let Primitive::Matmul { batch: axes @ 2.., contracted } = scene.graph[matmul].primitive else { return None };
    let (operand, axes, contracted) =
        (scene.graph[matmul].operands[queries], usize::from(axes), usize::from(contracted));
    let shape = &scene.graph[operand].ty.shape;
    let free = if queries == 0 { axes..shape.len() - contracted } else { axes + contracted..shape.len() };
    let mode =
        |axis: usize| scene.resolve(operand, Layout::of_axes(shape, |other| other == axis)).1.modes().first().copied();
    let is_group = |&axis: &usize| {
        mode(axis).zip(mode(axes - 1)).is_some_and(|(own, heads)| own.size * own.stride == heads.stride)
    };
    let group = free.clone().filter(|_| free.len() > 1).find(is_group).map_or(1, |axis| shape[axis].max(1));
    Some([shape[0], shape[1..axes].iter().product::<usize>() * group, rows / group])
}

/// Whether what is added to the scores comes from a table, as a relative position bias does.
fn is_learned(scene: &Scene<'_>, id: NodeId, depth: usize) -> bool {
    let node = &scene.graph[scene.base(id)];
    let has_learned_part = || node.operands.iter().any(|&operand| is_learned(scene, operand, depth + 1));
    node.ty.dtype.is_float()
        && (node.primitive == Primitive::Gather || depth < 3 && node.primitive.is_elementwise() && has_learned_part())
}
