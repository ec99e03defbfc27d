//! What stands directly in the module: variables and functions.

use hashbrown::HashSet;
use unlower_decode::Result;
use unlower_ir::{AttrId, Attribute, Blob, DYNAMIC, LocId, Type, TypeId};

use crate::Reader;
use crate::outline::{Block, Declaration};
use crate::schema::Schema;

impl<'a> Reader<'a> {
    pub(crate) fn symbols(&mut self) -> Result<()> {
        let (outline, mut taken) = (self.outline, HashSet::new());
        // Each block repeats the variables.
        for &table in outline.blocks.iter().flat_map(|block| &block.tensors) {
            let Some(name) = Declaration::Tensor(table).variable()? else { continue };
            self.budget.spend(name.len(), table.offset)?;
            if taken.insert(name.to_vec()) {
                let properties = self.variable(name, Declaration::Tensor(table))?;
                let op = self.op("tosa.variable", &[], properties, (table.offset, LocId::UNKNOWN))?;
                if self.has_data(Declaration::Tensor(table))? {
                    let scales = self.scales(Declaration::Tensor(table))?.map(|scales| ("scales", scales));
                    self.module[op].attributes = self.module.context.record(scales);
                }
            }
        }
        for (index, block) in outline.functions().enumerate() {
            let mut name = block.name.to_vec();
            while name.is_empty() || !taken.insert(name.clone()) {
                name.extend(format!("_{index}").bytes());
            }
            self.function(block, &name)?;
        }
        Ok(())
    }

    fn variable(&mut self, name: &[u8], declaration: Declaration<'a>) -> Result<Vec<(&'static str, AttrId)>> {
        let mut ty = self.type_of(declaration)?;
        let initial = self.has_data(declaration)?.then(|| self.data(declaration)).transpose()?;
        let context = &mut self.module.context;
        let mut properties = vec![(self.schema.pick("name", "sym_name"), context.string(name))];
        properties.extend(initial.map(|initial| ("initial_value", initial)));
        if let (Schema::Current, Some(sizes)) = (self.schema, context[ty].shape()) {
            let data: Vec<u8> =
                sizes.iter().flat_map(|&size| if size == DYNAMIC { -1 } else { size }.to_le_bytes()).collect();
            let (rank, index) = (sizes.len() as i64, context.ty(Type::Index));
            let list = context.ty(Type::tensor(&[rank], index));
            properties.extend(context.dense(list, Blob::new(data)).map(|shape| ("var_shape", shape)));
            ty = context[ty].element().unwrap_or(TypeId::UNKNOWN);
        }
        properties.push(("type", context.attribute(Attribute::Type(ty))));
        Ok(properties)
    }

    fn function(&mut self, block: &'a Block<'a>, name: &[u8]) -> Result<()> {
        let op = self.op("func.func", &[], Vec::new(), (block.offset, LocId::UNKNOWN))?;
        let (body, end) = self.body(block, (op, 0), "func.return")?;
        let module = &mut self.module;
        let inputs = module.arguments(body).map(|value| module[value].ty).collect();
        let results = module.operands(end).iter().map(|&value| module[value].ty).collect();

        let context = &mut module.context;
        let ty = context.ty(Type::Function { inputs, results });
        let mut properties =
            vec![("sym_name", context.string(name)), ("function_type", context.attribute(Attribute::Type(ty)))];
        for (key, names) in [("arg_attrs", &block.inputs), ("res_attrs", &block.outputs)] {
            let mut records = Vec::new();
            for name in names {
                let name = context.string(name);
                records.push(context.record([("tosa.tensor_name", name)]));
            }
            properties.extend((!records.is_empty()).then(|| (key, context.array(records))));
        }
        module[op].properties = context.record(properties);
        Ok(())
    }
}
