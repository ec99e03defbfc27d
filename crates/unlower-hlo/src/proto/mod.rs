//! `HloModuleProto`. The numbers of fields are those of XLA's `hlo.proto` and `xla_data.proto`.

mod attributes;
mod devices;
mod ids;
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
use unlower_decode::{Error, Notes, Result, excerpt};
use unlower_ir::{AttrId, Module, NamedAttribute, OpId, TypeId, ValueId};

use self::ids::{Ids, local_id};
use self::record::{Record, note_unread};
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
    ids: Ids,
    operands: Vec<ValueId>,
    entries: Vec<NamedAttribute>,
    /// How much attribute text has been made.
    spelled_bytes: usize,
}

/// The fields of an `HloComputationProto`, found in one pass, since it may have very many.
#[derive(Default)]
struct Computation<'a> {
    offset: usize,
    name: &'a [u8],
    id: i64,
    root_id: i64,
    thread: &'a [u8],
    backend_config: &'a [u8],
    message: Message<'a>,
    instruction_count: usize,
}

impl<'a> Computation<'a> {
    fn of(message: Message<'a>, notes: &mut Notes) -> Result<Self> {
        let mut computation = Self { offset: message.range().start, message, ..Self::default() };
        for field in message {
            let field = field?;
            match field.number {
                1 => computation.name = field.bytes()?,
                2 => computation.instruction_count += 1,
                5 => computation.id = field.integer()?,
                6 => computation.root_id = field.integer()?,
                8 => computation.thread = field.bytes()?,
                9 => computation.backend_config = field.bytes()?,
                // Its signature, and whether a fusion calls it: the instructions say both.
                4 | 7 => {}
                _ => note_unread(&field, "HloComputationProto", notes),
            }
        }
        NAME_BYTES.check(computation.name.len(), computation.offset).map(|()| computation)
    }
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
        ids: Ids::default(),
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
        let computations = module.fields(3).map(|field| Computation::of(field.message()?, &mut self.graph.notes));
        let computations = computations.collect::<Result<Vec<_>>>()?;
        let mut names = HashSet::with_capacity(computations.len());
        for &Computation { id, name, offset, .. } in &computations {
            if self.computation_names.insert(id, name).is_some() || !names.insert(name) {
                let message = format!("another computation has the name or the id of `{}`", excerpt(name));
                return Err(Error::new(offset, message));
            }
        }
        let schedule = module.record(7)?.map(1, |entry| Ok((entry.integer(1)?, entry.record(2)?.integers(1)?)))?;
        let (schedule, entry_id) = (HashMap::<_, _>::from_iter(schedule), module.integer(6)?);
        let mut entry = None;
        for computation in computations {
            let id = computation.id;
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
    fn computation(&mut self, computation: Computation<'a>, sequence: Option<&[i64]>) -> Result<OpId> {
        let opened = self.graph.open_computation(computation.name);
        self.ids.restart(computation.instruction_count);
        let mut instructions = computation.message.all(2).map(|field| field?.message());
        match sequence.filter(|sequence| sequence.len() == computation.instruction_count) {
            Some(sequence) => {
                let places: HashMap<u32, usize> = sequence.iter().copied().map(local_id).zip(0..).collect();
                let id = |instruction: Message<'_>| instruction.all(35).flatten().find_map(|id| id.integer().ok());
                let mut scheduled = instructions.collect::<Result<Vec<_>>>()?;
                scheduled.sort_by_cached_key(|&instruction| places.get(&local_id(id(instruction).unwrap_or(0))));
                scheduled.into_iter().try_for_each(|instruction| self.instruction(instruction))?;
            }
            None => instructions.try_for_each(|instruction| self.instruction(instruction?))?,
        }
        let root = self.value(computation.root_id, computation.offset)?;
        let attributes = self.computation_attributes(&computation)?;
        self.graph.close_computation(opened, root, attributes);
        Ok(opened.0)
    }

    #[inline]
    fn value(&self, id: i64, offset: usize) -> Result<ValueId> {
        let found = self.ids.get(id);
        found.ok_or_else(|| Error::new(offset, format!("no earlier instruction of this computation has the id {id}")))
    }

    /// Counts `bytes` of attribute text, made for what stands at `offset`.
    fn spend(&mut self, bytes: usize, offset: usize) -> Result<()> {
        self.spelled_bytes = self.spelled_bytes.saturating_add(bytes);
        ATTRIBUTE_GROWTH.check(self.spelled_bytes / self.file.len().max(SMALL_FILE_BYTES), offset)
    }
}
