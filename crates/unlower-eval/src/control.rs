//! Loops and branches. They are followed while evaluating, and each body is walked once while recording.

use std::rc::Rc;

use unlower_tensor::{Class, Dtype, Error, NodeId, Result, Ty, Value, ensure};

use crate::item::Item;
use crate::trip_count::trip_count;
use crate::walk::Site;

type Items<'t> = Vec<Item<'t>>;

impl<'t> Site<'t> {
    /// `while condition(carried) { carried = body(carried) }`
    pub fn run_while(
        &mut self,
        mut carried: Items<'t>,
        mut condition: impl FnMut(&mut Self, Items<'t>) -> Result<Value<'t>>,
        mut body: impl FnMut(&mut Self, Items<'t>) -> Result<Items<'t>>,
    ) -> Result<Items<'t>> {
        if !self.tracer.is_recording() {
            while condition(self, carried.clone())?.integer()? != 0 {
                self.take_turn()?;
                carried = body(self, carried)?;
            }
            return Ok(carried);
        }
        self.record_loop(carried, |site, current| {
            let test = condition(site, current.clone())?;
            let next = body(site, current.clone())?;
            let (current_nodes, next_nodes) = (site.nodes(&current)?, site.nodes(&next)?);
            let trips = site
                .tracer
                .graph()
                .zip(test.node())
                .and_then(|(graph, test)| trip_count(&graph, test, &current_nodes, &next_nodes));
            site.set_trips(trips);
            Ok(next)
        })
    }

    /// `for counter in 0..trips { carried = body(counter, carried) }`, with an `i64` counter. While recording, the
    /// number of trips need not be known.
    pub fn run_counted(
        &mut self,
        trips: Option<u64>,
        carried: Items<'t>,
        mut body: impl FnMut(&mut Self, Value<'t>, Items<'t>) -> Result<Items<'t>>,
    ) -> Result<Items<'t>> {
        if self.tracer.is_recording() {
            let counter = self.tracer.input(Ty::new(Dtype::I64, &[])?)?;
            let results = self.record_loop(carried, |site, current| body(site, counter, current));
            self.set_trips(trips);
            return results;
        }
        (0..trips.ok_or(Error::NotKnown)?).try_fold(carried, |carried, counter| {
            self.tracer.spend(1)?;
            body(self, self.tracer.integer(Dtype::I64, counter as i64)?, carried)
        })
    }

    /// Runs branch number `index` of `count`, or the last if there is no such. `index` may be boolean.
    pub fn run_branch(
        &mut self,
        index: &Value<'t>,
        count: usize,
        mut branch: impl FnMut(&mut Self, usize) -> Result<Items<'t>>,
    ) -> Result<Items<'t>> {
        ensure(count > 0, "it has no branch")?;
        match index.integer() {
            Ok(index) => branch(self, (index as usize).min(count - 1)),
            Err(Error::NotKnown) => {
                self.open_loops += 1;
                let outcomes: Result<Vec<Items<'t>>> = (0..count).map(|number| branch(self, number)).collect();
                self.open_loops -= 1;
                self.set_trips(None);
                self.merge(&outcomes?)
            }
            Err(error) => Err(error),
        }
    }

    fn record_loop(
        &mut self,
        initial: Items<'t>,
        turn: impl FnOnce(&mut Self, Items<'t>) -> Result<Items<'t>>,
    ) -> Result<Items<'t>> {
        let current = self.merge(&[initial])?;
        self.open_loops += 1;
        let next = turn(self, current);
        self.open_loops -= 1;
        self.merge(&[next?])
    }

    /// Items that stand for any one of the alternatives.
    pub(crate) fn merge(&self, alternatives: &[impl AsRef<[Item<'t>]>]) -> Result<Items<'t>> {
        let Some(first) = alternatives.first().map(AsRef::as_ref) else { return Ok(Vec::new()) };
        ensure(
            alternatives.iter().all(|items| items.as_ref().len() == first.len()),
            "its branches give different numbers of values",
        )?;
        let merged = |(index, item): (usize, &Item<'t>)| {
            self.tracer.spend(1)?;
            let all = alternatives.iter().map(|items| &items.as_ref()[index]);
            Ok(match item {
                Item::Tensor(value) => {
                    let values: Vec<Value<'t>> = all.map(Item::value).collect::<Result<_>>()?;
                    ensure(values.iter().all(|other| other.ty() == value.ty()), "its branches give different types")?;
                    self.tracer
                        .opaque(Class::Control, &values.iter().collect::<Vec<_>>(), Rc::clone(value.ty()))?
                        .into()
                }
                Item::List(_) => Item::List(self.merge(&all.map(Item::list).collect::<Result<Vec<_>>>()?)?.into()),
                other => other.clone(),
            })
        };
        first.iter().enumerate().map(merged).collect()
    }

    fn nodes(&self, items: &[Item<'t>]) -> Result<Vec<NodeId>> {
        let mut nodes = Vec::new();
        items.iter().try_for_each(|item| item.visit(self.tracer, &mut |value| nodes.extend(value.node())))?;
        Ok(nodes)
    }
}
