//! Puts a pattern into a graph.

use unlower_fuzz_core::Rng;
use unlower_fuzz_graph::{Graph, Origin, ValueId};

use crate::chance::Chance;
use crate::draft::{Draft, Use};

/// Inserts `pattern` at a random point of `host`, and wires its open ends where it can. An input that is left open is
/// an input of the whole, and so for an output.
pub fn splice(host: &mut Draft, pattern: &Draft, rng: &mut Rng) {
    let count = host.graph.nodes.len();
    let place = if rng.percent(75) { count } else { rng.usize(..=count) };
    let (sources, later) = (host.sources(place), count - place);
    let offset = host.insert(&pattern.graph, place);
    let Graph { recipes, settings, outputs, .. } = &pattern.graph;
    host.graph.recipes.extend(recipes.iter().cloned());
    host.graph.settings.extend(settings.clone());

    let mut is_wired = false;
    for end in pattern.data(Origin::Input) {
        if !is_wired || rng.percent(25) {
            is_wired |= (0..2).any(|_| host.attempt(|host| wire_input(host, end + offset, &sources, rng)));
        }
    }
    if let Some(output) = rng.choice(outputs) {
        let first_later = host.graph.nodes.len() - later;
        host.attempt(|host| wire_output(host, output + offset, first_later, rng));
    }
}

fn wire_input(host: &mut Draft, end: ValueId, sources: &[ValueId], rng: &mut Rng) -> Option<()> {
    let at = host.uses().into_iter().find(|at| at.value == end)?;
    let mut sources = sources.to_vec();
    let is_result = |value: &ValueId| host.graph.values[*value].origin == Origin::Result;
    if sources.iter().any(is_result) && rng.percent(85) {
        sources.retain(is_result);
    }
    let alike = sources.iter().filter(|&&value| host.graph.array(value).is_like(host.graph.array(end)));
    let source = *match alike.collect::<Vec<_>>() {
        alike if !alike.is_empty() && rng.percent(90) => rng.choice(alike),
        _ => rng.choice(&sources),
    }?;
    connect(host, source, at, true, rng)
}

fn wire_output(host: &mut Draft, end: ValueId, first_later: usize, rng: &mut Rng) -> Option<()> {
    let mut uses = host.data_uses();
    uses.retain(|at| at.node >= first_later);
    let fits = |at: &Use| host.graph.array(at.value).is_like(host.graph.array(end));
    if uses.iter().any(fits) {
        uses.retain(fits);
    }
    connect(host, end, rng.choice(uses)?, false, rng)
}

/// Puts `source` in the place of an operand: as it is if that works, or else through a bridge.
fn connect(host: &mut Draft, source: ValueId, at: Use, is_for_all: bool, rng: &mut Rng) -> Option<()> {
    let (language, has, wanted) = (host.language, host.graph.array(source), host.graph.array(at.value).clone());
    // Many patterns take other shapes than they were drawn with, and a bridge would keep two patterns apart.
    let may_fit = has.is_like(&wanted) || has.dtype() == wanted.dtype() && rng.percent(60);
    if !(may_fit && host.attempt(|host| host.interpose(at, is_for_all, |_| Some(source)))) {
        (!host.graph.array(source).is_like(&wanted)).then_some(())?;
        host.interpose(at, is_for_all, |graph| language.bridge(graph, source, wanted.dtype(), wanted.shape(), rng))?;
    }
    host.hand_on(&[source], rng);
    Some(())
}
