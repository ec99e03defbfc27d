//! Resources: blobs of weights, and other named data.

use unlower_decode::Result;
use unlower_ir::{Blob, Resource, ResourceValue, Symbol};

use super::Reader;
use super::container::SectionId;
use super::cursor::Cursor;

impl<'a> Reader<'a> {
    pub(super) fn read_resources(&mut self) -> Result<()> {
        let container = self.container;
        if container.section(SectionId::Resources).or(container.section(SectionId::ResourceOffsets)).is_none() {
            return Ok(());
        }
        let (mut offsets, mut data) =
            (container.required(SectionId::ResourceOffsets)?, container.required(SectionId::Resources)?);
        for _ in 0..offsets.count("groups of resources")? {
            let owner = self.string(&mut offsets)?;
            self.resource_group(owner, true, &mut offsets, &mut data)?;
        }
        while !offsets.is_done() {
            let owner =
                self.ir.context.symbol(container.dialects[offsets.index(container.dialects.len(), "dialect")?].name);
            self.resource_group(owner, false, &mut offsets, &mut data)?;
        }
        Ok(())
    }

    fn resource_group(
        &mut self,
        owner: Symbol,
        is_external: bool,
        offsets: &mut Cursor<'a>,
        data: &mut Cursor<'a>,
    ) -> Result<()> {
        for _ in 0..offsets.count("resources")? {
            let name = self.string(offsets)?;
            let (mut entry, kind) = (data.take(offsets.varint()?)?, offsets.byte()?);
            if !is_external {
                self.resource_names.push(name);
            }
            // A resource that is only named has had its data left out.
            if !entry.is_done() {
                let value = self.resource_value(kind, &mut entry)?;
                entry.expect_done("a resource")?;
                self.ir.resources.push(Resource { owner, is_external, name, value });
            }
        }
        Ok(())
    }

    fn resource_value(&mut self, kind: u8, entry: &mut Cursor<'a>) -> Result<ResourceValue> {
        match kind {
            0 => {
                let (alignment, size) = (entry.small()?, entry.varint()?);
                // The data ends the entry. Counting back also reads LLVM 16's files, whose padding is misplaced.
                entry.take((entry.remaining() as u64).saturating_sub(size))?;
                Ok(ResourceValue::Blob { alignment, data: Blob::new(self.file.slice(entry.take(size)?.range())) })
            }
            1 => Ok(ResourceValue::Bool(entry.byte()? != 0)),
            2 => self.string(entry).map(ResourceValue::String),
            _ => Err(entry.error(format!("{kind} is not a kind of resource"))),
        }
    }
}
