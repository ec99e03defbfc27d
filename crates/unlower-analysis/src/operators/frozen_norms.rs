//! Batch norms with stored statistics: `(x - mean) / sqrt(variance + epsilon)`, scaled and shifted, for each channel.

use unlower_tensor::{Binary, NodeId, Primitive, Unary};

use super::scene::{Scene, is_leaf};
use super::term::Members;
use super::{Basis, Fact, Form, Kind};

pub(super) fn claim_all(scene: &mut Scene<'_>) {
    for id in scene.anchors() {
        if matches!(scene.graph[id].primitive, Primitive::Unary(Unary::Sqrt | Unary::Rsqrt))
            && scene.is_free(id)
            && let Some((form, root, members)) = frozen_batch_norm(scene, id)
        {
            scene.claim(form, root, members);
        }
    }
}

fn frozen_batch_norm(scene: &Scene<'_>, square_root: NodeId) -> Option<(Form, NodeId, Members)> {
    let (graph, channels) = (scene.graph, scene.resolution(square_root));
    let sum = &graph[scene.base(graph[square_root].operands[0])];
    let (Primitive::Binary(Binary::Add), &[variance, epsilon]) = (&sum.primitive, &sum.operands[..]) else {
        return None;
    };
    let (variance, epsilon) = scene
        .uniform(epsilon)
        .map(|epsilon| (variance, epsilon))
        .or_else(|| Some((epsilon, scene.uniform(variance)?)))?;
    is_leaf(&graph[scene.base(variance)].primitive).then_some(())?;
    let (mut members, mut root, mut is_inverse) =
        (Members::new(), square_root, graph[square_root].primitive == Primitive::Unary(Unary::Rsqrt));
    let mut input = root;
    while scene.resolution(root) <= channels {
        members.push(root);
        let (user, own) = scene.next_work(root).filter(|_| members.len() < 5)?;
        let (&Primitive::Binary(op @ (Binary::Mul | Binary::Div)), &[left, right]) =
            (&graph[user].primitive, &graph[user].operands[..])
        else {
            return None;
        };
        is_inverse ^= op == Binary::Div && right == own;
        (root, input) = (user, scene.base(if left == own { right } else { left }));
    }
    let is_centred = matches!(graph[input].primitive, Primitive::Binary(Binary::Sub))
        && scene.resolution(graph[input].operands[1]) <= channels;
    members.extend(is_centred.then_some(input));
    let mut is_shifted = false;
    for wanted in [Binary::Mul, Binary::Add] {
        if let Some((next, ..)) =
            scene.next_binary(root).filter(|&(_, op, other)| op == wanted && scene.resolution(other) <= channels)
        {
            members.push(std::mem::replace(&mut root, next));
            is_shifted = wanted == Binary::Add;
        }
    }
    let form = Form::new(Kind::BatchNorm, Basis::Structure)
        .sized([("channels", channels), ("size", scene.count(root) / channels.max(1))]);
    (is_inverse && channels > 1 && (is_centred || is_shifted))
        .then(|| (form.with("epsilon", Fact::number(epsilon, 2)).with_flag("frozen", true), root, members))
}
