//! Tells data from the masks, indices and tables that steer it.

use unlower_tensor::Primitive;

use super::scene::{Scene, is_leaf};

/// For each constant node: whether its numbers flow into a result, rather than choosing, masking or turning others.
pub(super) fn data_nodes(scene: &Scene<'_>) -> Vec<bool> {
    let graph = scene.graph;
    if !graph.has_constants() && !scene.anchors().any(|id| graph[id].is_constant) {
        return vec![true; graph.ids().len()];
    }
    let (mut flows, mut is_used) = (vec![false; graph.ids().len()], vec![false; graph.ids().len()]);
    for id in graph.ids().rev().filter(|&id| scene.is_live(id)) {
        let node = &graph[id];
        flows[id.index()] |= !is_used[id.index()];
        let data = match node.primitive {
            Primitive::Compare(_) => 0..0,
            Primitive::Select => 1..3,
            Primitive::Gather | Primitive::DynamicSlice => 0..1,
            Primitive::Scatter(_) | Primitive::DynamicUpdate => 0..2,
            _ => 0..node.operands.len(),
        };
        for (place, &operand) in node.operands.iter().enumerate() {
            // Whole numbers that go into what we cannot see are more likely sizes than weights.
            let is_hidden = matches!(node.primitive, Primitive::Opaque(_))
                && !is_leaf(&node.primitive)
                && graph[operand].ty.dtype.width() > 16
                && !graph[operand].ty.dtype.is_float();
            let is_data = data.contains(&place)
                && !is_hidden
                && (scene.helpers.is_empty() || !scene.helpers.contains(&(id, operand)));
            flows[operand.index()] |= flows[id.index()] && is_data;
            is_used[operand.index()] = true;
        }
    }
    flows
}
