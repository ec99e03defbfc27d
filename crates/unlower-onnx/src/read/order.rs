//! Puts nodes in an order in which they can run.

use hashbrown::{HashMap, HashSet};

use super::outline::Node;

/// `nodes`, each moved before the first that needs it. Sorted ones keep their order, and a cycle is cut where it closes.
pub(super) fn topological<'a>(nodes: Vec<Node<'a>>, given: &HashSet<&[u8]>) -> Vec<Node<'a>> {
    let mut producers = HashMap::with_capacity(nodes.len());
    for (index, node) in nodes.iter().enumerate() {
        for &name in node.outputs.iter().filter(|&&name| !name.is_empty() && !given.contains(name)) {
            producers.entry(name).or_insert(index);
        }
    }
    let mut waiting: Vec<Option<Node<'a>>> = nodes.into_iter().map(Some).collect();
    let mut sorted = Vec::with_capacity(waiting.len());
    // Each node with how many of its needs are met. A chain may be too long for recursion.
    let mut path: Vec<(Node<'a>, usize)> = Vec::new();
    for start in 0..waiting.len() {
        path.extend(waiting[start].take().map(|node| (node, 0)));
        while let Some((node, met)) = path.last_mut() {
            let Some(need) = node.inputs.get(*met).or_else(|| node.captures.get(*met - node.inputs.len())) else {
                sorted.extend(path.pop().map(|(node, _)| node));
                continue;
            };
            *met += 1;
            let producer = producers.get(need).and_then(|&index| waiting[index].take());
            path.extend(producer.map(|node| (node, 0)));
        }
    }
    sorted
}
