//! An order in which the ops of a graph can run, for formats that may list them in any.

/// `items`, each moved before the first that needs it. Sorted ones keep their order, and a cycle is cut where it closes.
///
/// `needs` gives the places in `items` of those that an item needs.
pub fn topological<T>(items: Vec<T>, mut needs: impl FnMut(&T) -> Vec<usize>) -> Vec<T> {
    let mut waiting: Vec<Option<T>> = items.into_iter().map(Some).collect();
    let mut sorted = Vec::with_capacity(waiting.len());
    // Each item with its needs that are still to be met. A chain may be too long for recursion.
    let mut path = Vec::new();
    let mut start = |item: T| (needs(&item).into_iter(), item);
    for first in 0..waiting.len() {
        path.extend(waiting[first].take().map(&mut start));
        while let Some((unmet, _)) = path.last_mut() {
            match unmet.find_map(|place| waiting.get_mut(place)?.take()) {
                Some(needed) => path.push(start(needed)),
                None => sorted.extend(path.pop().map(|(_, item)| item)),
            }
        }
    }
    sorted
}
