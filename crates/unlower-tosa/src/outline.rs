//! The file's blocks: which operators each has, and which names join them.

use hashbrown::HashMap;
use unlower_decode::flatbuffer::Table;
use unlower_decode::{Error, Result, topological};

use crate::limits::{Budget, TABLE_BYTES};
use crate::schema::{Kind, Operator, Schema};
use crate::tables::{self, Fields, block, graph, operator, region};

pub(crate) struct Block<'a> {
    pub offset: usize,
    /// That of its region, if it is the first there.
    pub name: &'a [u8],
    pub inputs: Vec<&'a [u8]>,
    pub outputs: Vec<&'a [u8]>,
    /// In the file's order.
    pub tensors: Vec<Table<'a>>,
    pub declarations: HashMap<&'a [u8], Declaration<'a>>,
    /// Each after those that it depends on.
    pub steps: Vec<Step<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Declaration<'a> {
    Tensor(Table<'a>),
    Shape(Table<'a>),
}

/// One use of an operator.
pub(crate) struct Step<'a> {
    pub table: Table<'a>,
    /// `None` if it is newer than this crate.
    pub operator: Option<Operator>,
    pub attributes: Option<Table<'a>>,
    pub inputs: Vec<&'a [u8]>,
    pub outputs: Vec<&'a [u8]>,
    /// The names of its branches.
    pub graphs: Vec<&'a [u8]>,
}

pub(crate) struct Outline<'a> {
    pub blocks: Vec<Block<'a>>,
    /// A branch names a region or a block; writers differ.
    pub by_name: HashMap<&'a [u8], usize>,
}

impl<'a> Outline<'a> {
    pub fn of(root: Table<'a>, schema: Schema, budget: &mut Budget) -> Result<Self> {
        let (mut blocks, mut by_name) = (Vec::new(), HashMap::new());
        for region in tables(root, graph::REGIONS, budget)? {
            let region_name = name(region, region::NAME, budget)?;
            for (index, table) in tables(region, region::BLOCKS, budget)?.into_iter().enumerate() {
                let mut block = Block::of(table, schema, budget)?;
                by_name.entry(block.name).or_insert(blocks.len());
                if index == 0 && !region_name.is_empty() {
                    block.name = region_name;
                    by_name.insert(region_name, blocks.len());
                }
                blocks.push(block);
            }
        }
        if blocks.is_empty() {
            return Err(Error::new(root.offset, "the TOSA graph has no block"));
        }
        Ok(Self { blocks, by_name })
    }

    /// The blocks that are nobody's branch, and `main` in any case.
    pub fn functions(&self) -> impl Iterator<Item = &Block<'a>> {
        let mut is_function = vec![true; self.blocks.len()];
        let branches = self.blocks.iter().flat_map(|block| &block.steps).flat_map(|step| &step.graphs);
        branches.filter_map(|name| self.by_name.get(name)).for_each(|&index| is_function[index] = false);
        is_function[self.by_name.get(&b"main"[..]).copied().unwrap_or(0)] = true;
        self.blocks.iter().zip(is_function).filter_map(|(block, is_function)| is_function.then_some(block))
    }
}

impl<'a> Block<'a> {
    fn of(table: Table<'a>, schema: Schema, budget: &mut Budget) -> Result<Self> {
        let (tensors, shapes) = (tables(table, block::TENSORS, budget)?, tables(table, block::SHAPES, budget)?);
        let mut declarations = HashMap::with_capacity(tensors.len() + shapes.len());
        for &tensor in &tensors {
            declarations.insert(name(tensor, tables::NAME, budget)?, Declaration::Tensor(tensor));
        }
        for shape in shapes {
            declarations.insert(name(shape, tables::NAME, budget)?, Declaration::Shape(shape));
        }
        let steps = tables(table, block::OPERATORS, budget)?.into_iter().map(|step| Step::of(step, schema, budget));
        let steps = steps.collect::<Result<Vec<_>>>()?;

        // Reads and writes of a variable keep the file's order.
        let mut producers = HashMap::with_capacity(steps.len());
        for (index, step) in steps.iter().enumerate() {
            for &output in &step.outputs {
                if declarations.get(output).map_or(Ok(None), |declaration| declaration.variable())?.is_none() {
                    producers.entry(output).or_insert(index);
                }
            }
        }
        let steps =
            topological(steps, |step| step.inputs.iter().filter_map(|name| producers.get(name).copied()).collect());
        Ok(Self {
            offset: table.offset,
            name: name(table, block::NAME, budget)?,
            inputs: names(table, block::INPUTS, budget)?,
            outputs: names(table, block::OUTPUTS, budget)?,
            tensors,
            declarations,
            steps,
        })
    }
}

impl<'a> Declaration<'a> {
    /// The name of the variable that this is, if it is one.
    pub fn variable(self) -> Result<Option<&'a [u8]>> {
        let Self::Tensor(table) = self else { return Ok(None) };
        if table.byte(tables::tensor::VARIABLE)? == 0 {
            return Ok(None);
        }
        match table.text(tables::tensor::VARIABLE_NAME)? {
            [] => table.text(tables::NAME).map(Some),
            name => Ok(Some(name)),
        }
    }
}

impl<'a> Step<'a> {
    fn of(table: Table<'a>, schema: Schema, budget: &mut Budget) -> Result<Self> {
        let (operator, member) =
            (schema.operator(table.unsigned(operator::OP)?), table.byte(operator::ATTRIBUTE_TYPE)?);
        let (mut attributes, mut graphs) = (table.table(operator::ATTRIBUTE)?.filter(|_| member != 0), Vec::new());
        match (operator, attributes) {
            // A variable is read and written by an `identity` with the table of another operator.
            (Some(operator), Some(_)) if operator.name == "identity" => attributes = None,
            (Some(operator), Some(_)) if member != operator.member => {
                let message =
                    format!("`tosa.{}` has the attributes of another operator (table {member})", operator.name);
                return Err(Error::new(table.offset, message));
            }
            (Some(operator), Some(attributes)) => {
                for (slot, _) in operator.fields.iter().enumerate().filter(|(_, field)| matches!(field.1, Kind::Graph))
                {
                    graphs.push(name(attributes, slot, budget)?);
                }
            }
            _ => {}
        }
        let (inputs, outputs) = (names(table, operator::INPUTS, budget)?, names(table, operator::OUTPUTS, budget)?);
        Ok(Self { table, operator, attributes, inputs, outputs, graphs })
    }
}

fn tables<'a>(owner: Table<'a>, slot: usize, budget: &mut Budget) -> Result<Vec<Table<'a>>> {
    budget.spend(owner.scalars::<4>(slot)?.len() * TABLE_BYTES, owner.offset)?;
    owner.tables(slot)
}

fn name<'a>(owner: Table<'a>, slot: usize, budget: &mut Budget) -> Result<&'a [u8]> {
    let name = owner.text(slot)?;
    budget.spend(name.len(), owner.offset).map(|()| name)
}

fn names<'a>(owner: Table<'a>, slot: usize, budget: &mut Budget) -> Result<Vec<&'a [u8]>> {
    let names = owner.strings(slot)?;
    budget.spend(names.iter().map(|name| 4 + name.len()).sum(), owner.offset).map(|()| names)
}
