//! What a piece of code recorded, kept so that it need not run again for operands of the same types.

use std::rc::Rc;

use crate::{NodeId, Primitive, Result, Tracer, Ty, Value};

/// The most places in a recipe, and the most operands of a step.
const LONGEST: usize = 32;

/// Places count the operands, and then the steps.
pub struct Recipe {
    steps: Vec<(Primitive, Box<[u8]>, Rc<Ty>)>,
    result: u8,
    flops: u64,
}

impl Tracer {
    /// Runs `work`, which makes a value from `operands`. It also gives a recipe, unless `work` looked at more than their types
    /// and at which of them are one node or uniform. With `knows_words` the caller also tells uniform operands apart by their
    /// numbers. The FLOPs so far must have been taken.
    pub fn learn<'t>(
        &'t self,
        operands: &[NodeId],
        knows_words: bool,
        work: impl FnOnce() -> Result<Value<'t>>,
    ) -> Result<(Value<'t>, Option<Recipe>)> {
        self.watched.replace(Some(Vec::new()));
        self.may_see_words.set(knows_words);
        let (outcome, made) = (work(), self.watched.take());
        let value = outcome?;
        let recipe = made.zip(value.node()).and_then(|(made, result)| self.recipe(operands, &made, result));
        Ok((value, recipe))
    }

    fn recipe(&self, operands: &[NodeId], made: &[NodeId], result: NodeId) -> Option<Recipe> {
        // A step that happens to equal an operand could not be told from it.
        (operands.len() + made.len() <= LONGEST && !made.iter().any(|id| operands.contains(id))).then_some(())?;
        let (graph, place) =
            (self.graph()?, |id: &NodeId| Some(operands.iter().chain(made).position(|known| known == id)? as u8));
        let step = |&id: &NodeId| {
            let node = &graph[id];
            let is_leaf = matches!(node.primitive, Primitive::Constant(_) | Primitive::Input);
            (!is_leaf && node.operands.len() <= LONGEST).then_some(())?;
            Some((node.primitive.clone(), node.operands.iter().map(place).collect::<Option<_>>()?, Rc::clone(&node.ty)))
        };
        Some(Recipe {
            steps: made.iter().map(step).collect::<Option<_>>()?,
            result: place(&result)?,
            flops: self.flops.get(),
        })
    }

    /// Records a recipe's steps for other operands. `None` unless this tracer records.
    pub fn follow(&self, recipe: &Recipe, operands: &[NodeId]) -> Result<Option<NodeId>> {
        let Some(mut graph) = self.graph.as_ref().map(|graph| graph.borrow_mut()) else { return Ok(None) };
        self.spend(recipe.steps.len() as u64)?;
        self.add_flops(recipe.flops);
        let (mut nodes, mut used) = ([NodeId::FIRST; LONGEST], [NodeId::FIRST; LONGEST]);
        nodes.iter_mut().zip(operands).for_each(|(node, &operand)| *node = operand);
        for ((primitive, places, ty), made) in recipe.steps.iter().zip(operands.len()..) {
            used.iter_mut().zip(places).for_each(|(node, &place)| *node = nodes[usize::from(place)]);
            nodes[made] = graph.add(primitive, &used[..places.len()], ty, self.origin.get());
        }
        Ok(Some(nodes[usize::from(recipe.result)]))
    }
}
