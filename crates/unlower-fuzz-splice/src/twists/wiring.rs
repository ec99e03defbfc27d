//! Twists on ops, and on how they are connected.

use std::collections::BTreeMap;

use unlower_fuzz_core::{Array, Draw, Rng};
use unlower_fuzz_graph::{Origin, Value, ValueId};

use crate::chance::Chance;
use crate::draft::{Draft, Use};

/// Twins are made of at most so many nodes.
const LARGEST_TWIN: usize = 8;

/// A use of data: of a result, if there is one, more often than not.
fn inner_use(draft: &Draft, rng: &mut Rng) -> Option<Use> {
    let mut uses = draft.data_uses();
    let is_inner = |at: &Use| draft.graph.values[at.value].origin == Origin::Result;
    if uses.iter().any(is_inner) && rng.percent(70) {
        uses.retain(is_inner);
    }
    rng.choice(uses)
}

pub fn extra_output(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let results = draft.graph.nodes.iter().flat_map(|node| node.outputs.iter().copied());
    let hidden: Vec<ValueId> = results.filter(|value| !draft.graph.outputs.contains(value)).collect();
    let place = rng.usize(..=draft.graph.outputs.len());
    draft.graph.outputs.insert(place, rng.choice(hidden)?);
    Some(())
}

/// Also of a constant, which a fusion must then not change in place.
pub fn extra_consumer(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let value = inner_use(draft, rng)?.value;
    draft.branch(&[value], rng)
}

/// Before an operand, or after an output.
pub fn no_op(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let language = draft.language;
    if rng.percent(15) {
        let place = rng.choice(0..draft.graph.outputs.len())?;
        let output = draft.graph.outputs[place];
        draft.graph.outputs[place] = draft.extend(|graph| language.no_op(graph, output, rng))?;
        return Some(());
    }
    let at = inner_use(draft, rng)?;
    draft.interpose(at, rng.bool(), |graph| language.no_op(graph, at.value, rng))
}

pub fn op_in_the_middle(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let (language, guidance, at) = (draft.language, draft.guidance, inner_use(draft, rng)?);
    draft.interpose(at, rng.bool(), |graph| language.grow(graph, &[at.value], rng, guidance))
}

pub fn op_left_out(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let at = inner_use(draft, rng)?;
    let producer = draft.graph.nodes.iter().position(|node| node.outputs.contains(&at.value))?;
    let source = draft.graph.nodes[producer].used().next()?;
    draft.interpose(at, true, |_| Some(source))?;
    draft.graph = draft.graph.tidied();
    Some(())
}

pub fn swapped_operands(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let uses = draft.data_uses();
    let pairs = uses.windows(2).filter(|pair| pair[0].node == pair[1].node && pair[0].value != pair[1].value);
    let pair = rng.choice(pairs.collect::<Vec<_>>())?;
    let node = &mut draft.graph.nodes[pair[0].node];
    node.inputs.swap(pair[0].operand, pair[1].operand);
    let changed = node.outputs.clone();
    draft.settle(changed)
}

/// An operand becomes another value of the graph, or one of its own where it was shared.
pub fn shared_value(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let uses = draft.data_uses();
    let at = *rng.choice(&uses)?;
    let old = draft.graph.values[at.value].clone();
    if uses.iter().filter(|other| other.value == at.value).count() > 1 && rng.bool() {
        let origin = if old.origin == Origin::Constant { Origin::Constant } else { Origin::Input };
        let own = shuffled(&old, rng);
        return draft.interpose(at, false, |graph| Some(graph.value(origin, own.array)));
    }
    let mut others = [draft.sources(at.node), draft.data(Origin::Constant)].concat();
    others.retain(|&other| other != at.value && draft.graph.array(other).is_like(&old.array));
    draft.interpose(at, false, |_| rng.choice(others))
}

/// A sibling op, or other attributes.
pub fn varied_op(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let index = rng.choice(0..draft.graph.nodes.len())?;
    vary(draft, index, rng)
}

fn vary(draft: &mut Draft, index: usize, rng: &mut Rng) -> Option<()> {
    let old = draft.graph.nodes[index].clone();
    let mut new = draft.language.varied(&mut draft.graph, &old, rng)?;
    new.outputs.clone_from(&old.outputs);
    (new != old).then_some(())?;
    draft.graph.nodes[index] = new;
    draft.settle(old.outputs)
}

pub fn other_version(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let version = Some(draft.language.empty(rng).version).filter(|&version| version != draft.graph.version)?;
    draft.change_version(version)
}

/// The same ops again on the same operands, which a compiler may merge.
pub fn twin(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    copy_last_nodes(draft, rng).map(drop)
}

/// The same ops again with one difference, which a compiler must not merge, though they share the other operands.
pub fn near_twin(draft: &mut Draft, rng: &mut Rng) -> Option<()> {
    let first = copy_last_nodes(draft, rng)?;
    if rng.percent(40) {
        return vary(draft, rng.usize(first..draft.graph.nodes.len()), rng);
    }
    let mut uses = draft.data_uses();
    uses.retain(|at| at.node >= first && draft.graph.values[at.value].origin != Origin::Result);
    let at = rng.choice(uses)?;
    let other = shuffled(&draft.graph.values[at.value], rng);
    draft.interpose(at, true, |graph| Some(graph.value(other.origin, other.array)))
}

/// Gives the place of the first copy.
fn copy_last_nodes(draft: &mut Draft, rng: &mut Rng) -> Option<usize> {
    let count = draft.graph.nodes.len();
    let first =
        if count <= LARGEST_TWIN && rng.bool() { 0 } else { rng.choice(count.saturating_sub(LARGEST_TWIN)..count)? };
    let (mut copies, copies_constants) = (BTreeMap::new(), rng.percent(30));
    for index in first..count {
        let mut node = draft.graph.nodes[index].clone();
        for value in node.inputs.iter_mut().flatten() {
            let Value { origin, array } = draft.graph.values[*value].clone();
            if copies_constants && origin == Origin::Constant {
                copies.entry(*value).or_insert_with(|| draft.graph.constant(array));
            }
            *value = copies.get(value).copied().unwrap_or(*value);
        }
        let originals = node.outputs.clone();
        let results = originals.iter().map(|&value| draft.graph.array(value).clone()).collect();
        copies.extend(originals.into_iter().zip(draft.graph.push_known(node, results)));
    }
    (count > 0).then_some(count)
}

/// Other elements of the same range; twice the element if there is only one.
fn shuffled(value: &Value, rng: &mut Rng) -> Value {
    let (old, order) = (&value.array, rng.permutation(value.array.count()));
    let array = match old.count() {
        1 => Array::from_numbers(old.dtype(), old.shape(), |_| 2.0 * old.number(0)),
        _ => Array::from_bits(old.dtype(), old.shape(), |index| old.bits(order[index])),
    };
    Value { array, ..*value }
}
