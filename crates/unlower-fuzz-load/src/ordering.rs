//! Which instance comes when, and whether as it is or varied.

use std::collections::{BTreeMap, BTreeSet};

use unlower_fuzz_core::{Guidance, Program, Rng, Setup, Source};

use crate::{Argument, Instance, classes, mentions};

/// One test in so many is an instance as it is: while they bring new classes of arguments, and after that.
const STRIDES: [u64; 2] = [3, 8];
const MOST_TURNS: usize = 4;
/// How many instances are asked for a variation before the test is left out.
const ATTEMPTS: u64 = 6;

struct Operator {
    feature: String,
    /// The most novel first.
    instances: Vec<Box<dyn Instance>>,
    /// How many variations it has in each round.
    turns: u64,
}

struct Ordered {
    operators: Vec<Operator>,
    /// Each is an operator and one of its instances. Those that bring something new are in the first list.
    originals: [Vec<(usize, usize)>; 2],
    /// Each is an operator and one of its turns.
    round: Vec<(usize, u64)>,
}

/// The baseline. The engine leaves out a program that it has had, so drawing at random gives a random order.
struct Shuffled(Vec<Box<dyn Instance>>);

/// A source that gives each instance once, and variations between and after them, without end.
///
/// Operators that the library tests much and [`Setup::compiler_tests`] name little come first, and within an operator
/// the instances that add the most classes of arguments.
pub fn ordered(instances: Vec<Box<dyn Instance>>, setup: &Setup) -> Result<Box<dyn Source>, String> {
    if instances.is_empty() {
        return Err(format!("there is no operator instance in the format {:?}", setup.adapter.format));
    }
    if setup.is_unguided {
        return Ok(Box::new(Shuffled(instances)));
    }
    let mut groups: BTreeMap<String, Vec<_>> = BTreeMap::new();
    instances.into_iter().for_each(|instance| groups.entry(instance.operator().into()).or_default().push(instance));
    let names: Vec<&str> = groups.keys().map(String::as_str).collect();
    let mentions = setup.compiler_tests.map_or(Ok(vec![0; names.len()]), |folder| mentions::count(folder, &names))?;
    let mut sorted = mentions.clone();
    let median = *sorted.select_nth_unstable(mentions.len() / 2).1;

    let (mut operators, mut originals, mut round) = (Vec::new(), [Vec::new(), Vec::new()], Vec::new());
    for (number, ((name, instances), mentions)) in groups.into_iter().zip(mentions).enumerate() {
        let weight = (2.0 + instances.len() as f64).ln() / (2.0 + mentions as f64).ln();
        let calls: Vec<_> = instances.iter().map(|instance| instance.arguments()).collect();
        let order = classes::by_novelty(&calls);
        for (rank, &(_, novelty)) in order.iter().enumerate() {
            let priority = weight * (novelty + 0.1) / (rank + 1) as f64;
            originals[usize::from(novelty == 0.0)].push((priority, (number, rank)));
        }
        let turns = turns(&calls) * if mentions < median { 2 } else { 1 };
        round.extend((0..turns).map(|turn| (weight / (turn + 1) as f64, (number, turn))));
        let mut unplaced: Vec<_> = instances.into_iter().map(Some).collect();
        let instances = order.iter().filter_map(|&(index, _)| unplaced[index].take()).collect();
        operators.push(Operator { feature: format!("op:{name}"), instances, turns });
    }
    Ok(Box::new(Ordered { operators, originals: originals.map(by_priority), round: by_priority(round) }))
}

/// How many variations an operator has in a round: one for each of its arguments, and two for a list.
fn turns(calls: &[Vec<(String, Argument)>]) -> u64 {
    let kinds = calls.iter().flatten().flat_map(|(name, it)| [(name, false), (name, matches!(it, Argument::List(_)))]);
    kinds.collect::<BTreeSet<_>>().len().clamp(1, MOST_TURNS) as u64
}

fn by_priority<T>(mut items: Vec<(f64, T)>) -> Vec<T> {
    items.sort_by(|a, b| b.0.total_cmp(&a.0));
    items.into_iter().map(|item| item.1).collect()
}

impl Ordered {
    fn variation(&self, number: u64, rng: &mut Rng, guidance: &Guidance) -> Option<Box<dyn Program>> {
        let length = self.round.len() as u64;
        let (operator, turn) = self.round[(number % length) as usize];
        let Operator { feature, instances, turns } = &self.operators[operator];
        // Another opset or type may still bring it to life.
        if guidance.is_dead(feature) && rng.bool() {
            return None;
        }
        (0..ATTEMPTS).find_map(|_| {
            let rank = (rng.f64().powi(2) * instances.len() as f64) as usize;
            instances[rank].varied(number / length * turns + turn, rng)
        })
    }
}

impl Source for Ordered {
    fn program(&self, index: u64, rng: &mut Rng, guidance: &Guidance) -> Option<Box<dyn Program>> {
        let (mut left, mut variations) = (index, 0);
        for (originals, stride) in self.originals.iter().zip(STRIDES) {
            let count = originals.len() as u64;
            if left >= count * stride {
                left -= count * stride;
                variations += count * (stride - 1);
            } else if left % stride == 0 {
                let (operator, rank) = originals[(left / stride) as usize];
                return self.operators[operator].instances[rank].program();
            } else {
                return self.variation(variations + left - left / stride - 1, rng, guidance);
            }
        }
        self.variation(variations + left, rng, guidance)
    }
}

impl Source for Shuffled {
    fn program(&self, index: u64, rng: &mut Rng, _: &Guidance) -> Option<Box<dyn Program>> {
        let instance = rng.choice(&self.0)?;
        if index.is_multiple_of(STRIDES[0]) { instance.program() } else { instance.varied(rng.u64(..), rng) }
    }
}
