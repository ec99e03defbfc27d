//! `HloModuleProto`. The numbers of fields are those of XLA's `hlo.proto` and `xla_data.proto`.

mod attributes;
mod devices;
mod instruction;
mod literal;
mod metadata;
mod record;
mod shape;
mod spelling;
mod wrapping;

use bytes::Bytes;
use hashbrown::{HashMap, HashSet};
use unlower_decode::protobuf::Message;
use unlower_decode::{Error, Result, excerpt};
use unlower_ir::{AttrId, Module, NamedAttribute, OpId, TypeId, ValueId};

use self::record::Record;
use crate::graph::{Graph, Opcode};
use crate::limits::{ATTRIBUTE_GROWTH, NAME_BYTES};
use crate::sources::StackFrames;

/// A smaller file may have as much attribute text as one of this size.
const SMALL_FILE_BYTES: usize = 1 << 16;

struct Reader<'a> {
    file: &'a Bytes,
    graph: Graph,
    frames: StackFrames,
    computation_names: HashMap<i64, &'a [u8]>,
    /// Strings that instructions share, by number.
    payloads: Vec<&'a [u8]>,
    /// Encodings repeat, so each is read once.
    shapes: HashMap<&'a [u8], TypeId>,
    opcodes: HashMap<&'a [u8], Opcode>,
    /// By the bytes of the fields that the attributes come from, which `key` collects.
    attributes: HashMap<Vec<u8>, AttrId>,
    key: Vec<u8>,
    /// The instructions of the open computation, by [`local_id`].
    values: HashMap<u32, ValueId>,
    operands: Vec<ValueId>,
    entries: Vec<NamedAttribute>,
    /// How much attribute text has been made.
    spelled_bytes: usize,
}

/// Newer files have the computation's id in the upper half of an instruction's, though not in every reference.
fn local_id(id: i64) -> u32 {
    id as u32
}

pub(crate) fn is_proto(start: &[u8]) -> bool {
    wrapping::wrappers(start).is_some()
}

pub(crate) fn read(file: &Bytes) -> Result<Module> {
    let wrappers = wrapping::wrappers(file).ok_or_else(|| Error::new(0, "this is not the start of an HLO module"))?;
    let mut reader = Reader {
        file,
        graph: Graph::new(file),
        frames: StackFrames::default(),
        computation_names: HashMap::new(),
        payloads: Vec::new(),
        shapes: HashMap::new(),
        opcodes: HashMap::new(),
        attributes: HashMap::new(),
        key: Vec::new(),
        values: HashMap::new(),
        operands: Vec::new(),
        entries: Vec::new(),
        spelled_bytes: 0,
    };
    let mut module = Record::of(Message::new(file))?;
    for schema in ["HloProto", "HloSnapshot"][..wrappers].iter().rev() {
        module.note_unknown(schema, &mut reader.graph.notes, |number| number == 1);
        module = module.record(1)?;
    }
    reader.module(module)
}

impl<'a> Reader<'a> {
    fn module(mut self, module: Record<'a>) -> Result<Module> {
        module.note_unknown(
            "HloModuleProto",
            &mut self.graph.notes,
            |number| matches!(number, 1..=8 | 11 | 12 | 14 | 15 | 17..=19 | 21..=23 | 25),
        );
        self.stack_frames(module.record(17)?)?;
        self.payloads = module.fields(22).map(|field| field.bytes()).collect::<Result<_>>()?;
        let computations = module.map(3, |computation| Ok((computation.integer(5)?, computation)))?;
        let mut names = HashSet::with_capacity(computations.len());
        for &(id, computation) in &computations {
            let name = computation.bytes(1)?;
            NAME_BYTES.check(name.len(), computation.offset())?;
            if self.computation_names.insert(id, name).is_some() || !names.insert(name) {
                let message = format!("another computation has the name or the id of `{}`", excerpt(name));
                return Err(Error::new(computation.offset(), message));
            }
        }
        let schedule = module.record(7)?.map(1, |entry| Ok((entry.integer(1)?, entry.record(2)?.integers(1)?)))?;
        let (schedule, entry_id) = (HashMap::<_, _>::from_iter(schedule), module.integer(6)?);
        let mut entry = None;
        for (id, computation) in computations {
            let op = self.computation(computation, schedule.get(&id).map(Vec::as_slice))?;
            entry = if id == entry_id { Some(op) } else { entry };
        }
        let entry = entry.ok_or_else(|| {
            Error::new(module.offset(), format!("the module lacks its entry, computation {entry_id}"))
        })?;
        self.graph.mark_entry(entry);
        let attributes = self.module_attributes(module)?;
        Ok(self.graph.finish(module.bytes(1)?, attributes))
    }

    /// With a `sequence` of ids, the instructions are put in that order, as they are in the text of a scheduled module.
    fn computation(&mut self, computation: Record<'a>, sequence: Option<&[i64]>) -> Result<OpId> {
        computation
            .note_unknown("HloComputationProto", &mut self.graph.notes, |number| matches!(number, 1 | 2 | 4..=9));
        let mut instructions = computation.fields(2).map(|field| field.message()).collect::<Result<Vec<_>>>()?;
        if let Some(sequence) = sequence {
            let places: HashMap<u32, usize> = sequence.iter().copied().map(local_id).zip(0..).collect();
            let id = |instruction: &Message<'_>| {
                instruction.all(35).flatten().find_map(|field| field.integer().ok()).unwrap_or(0)
            };
            if instructions.iter().all(|instruction| places.contains_key(&local_id(id(instruction)))) {
                instructions.sort_by_cached_key(|instruction| places.get(&local_id(id(instruction))));
            }
        }
        let opened = self.graph.open_computation(computation.bytes(1)?);
        self.values = HashMap::with_capacity(instructions.len());
        instructions.into_iter().try_for_each(|instruction| self.instruction(instruction))?;
        let root = self.value(computation.integer(6)?, computation.offset())?;
        let attributes = self.computation_attributes(computation)?;
        self.graph.close_computation(opened, root, attributes);
        Ok(opened.0)
    }

    #[inline]
    fn value(&self, id: i64, offset: usize) -> Result<ValueId> {
        let found = self.values.get(&local_id(id)).copied();
        found.ok_or_else(|| Error::new(offset, format!("no earlier instruction of this computation has the id {id}")))
    }

    /// Counts `bytes` of attribute text, made for what stands at `offset`.
    fn spend(&mut self, bytes: usize, offset: usize) -> Result<()> {
        self.spelled_bytes = self.spelled_bytes.saturating_add(bytes);
        ATTRIBUTE_GROWTH.check(self.spelled_bytes / self.file.len().max(SMALL_FILE_BYTES), offset)
    }
}
