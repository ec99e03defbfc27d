//! One dispatch, or two in a row, with memory to run on.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use unlower_simulate::{
    Binding, ErrorKind, Format, Kernel, Launch, Node, Outcome, Resource, Resources, Sampler, Scalar, Term, TermId,
    Texture, Trace,
};

use crate::Refusal;
use crate::limits::{APP_STEPS, RUN_STEPS};

/// What one binding refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Memory {
    Buffer {
        size: usize,
    },
    /// It stands in with four 32-bit channels, whatever its format is.
    Texture {
        size: [u32; 3],
        is_3d: bool,
        scalar: Scalar,
    },
    Sampler,
}

impl Memory {
    pub fn bytes(&self) -> u64 {
        match *self {
            Self::Buffer { size } => size as u64,
            Self::Texture { size, .. } => size.iter().fold(16, |bytes: u64, &size| bytes.saturating_mul(size.into())),
            Self::Sampler => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// Its bytes are part of what the kernel is, as a uniform's are.
    Constant,
    /// One uploaded float. It is a constant if the kernel uses no more than that.
    Scalar,
    /// Known integers. They are constants if the kernel's course depends on them.
    Integers,
    Data,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub memory: Memory,
    pub role: Role,
    pub holds_floats: bool,
    /// Its first bytes. The rest, and all of plain data, are zero while it is traced.
    pub bytes: Vec<u8>,
}

impl Source {
    /// The size of what the interpreter counts accesses in.
    pub fn unit_bytes(&self) -> u64 {
        if matches!(self.memory, Memory::Texture { .. }) { 16 } else { 2 }
    }
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub kernel: Arc<Kernel>,
    pub grid: [u32; 3],
    pub subgroup_size: u32,
    /// Workgroups may then add to each other's results, and a sample of them says nothing.
    pub has_atomics: bool,
    /// Group, binding and source.
    pub bindings: Vec<(u32, u32, usize)>,
}

/// Only the last stage's writes are results, and only it can be run in part.
#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub stages: Vec<Stage>,
    pub sources: Vec<Source>,
    /// The steps that the whole app has taken.
    pub steps: &'a AtomicU64,
}

impl Stage {
    pub fn workgroups(&self) -> u64 {
        self.grid.iter().map(|&size| u64::from(size)).product()
    }

    pub fn workgroup(&self, number: u64) -> [u32; 3] {
        let [x, y, _] = self.grid.map(u64::from);
        [number % x, number / x % y, number / x / y].map(|index| index as u32)
    }

    fn launch(&self, workgroups: Option<&[[u32; 3]]>) -> Launch {
        Launch {
            grid: self.grid,
            workgroups: workgroups.map(Vec::from),
            subgroup_size: self.subgroup_size,
            steps: RUN_STEPS,
        }
    }
}

impl Job<'_> {
    pub fn last(&self) -> &Stage {
        &self.stages[self.stages.len() - 1]
    }

    /// The bytes of each source.
    pub fn memory(&self) -> Vec<Vec<u8>> {
        let bytes = |source: &Source| {
            let mut bytes = vec![0; source.memory.bytes() as usize];
            bytes.iter_mut().zip(&source.bytes).for_each(|(byte, known)| *byte = *known);
            bytes
        };
        self.sources.iter().map(bytes).collect()
    }

    /// Lends `memory` to `work` as the stage's resources.
    fn bound<T>(&self, stage: &Stage, memory: &mut Vec<Vec<u8>>, work: impl FnOnce(&mut Resources) -> T) -> T {
        let mut resources = Resources { buffers: std::mem::take(memory), ..Resources::default() };
        let mut lent = Vec::new();
        for &(group, binding, index) in &stage.bindings {
            let resource = match self.sources[index].memory {
                Memory::Buffer { size } => Resource::Buffer { index, offset: 0, size },
                Memory::Sampler => Resource::Sampler(Sampler::default()),
                Memory::Texture { size, is_3d, scalar } => {
                    let name = match scalar {
                        Scalar::I32 => "rgba32sint",
                        Scalar::U32 => "rgba32uint",
                        _ => "rgba32float",
                    };
                    let data = std::mem::take(&mut resources.buffers[index]);
                    resources.textures.extend(Format::named(name).map(|format| Texture {
                        format,
                        size,
                        is_3d,
                        levels: 1,
                        data,
                    }));
                    lent.push(index);
                    Resource::texture(lent.len() - 1)
                }
            };
            resources.bindings.push(Binding { group, binding, resource });
        }
        let result = work(&mut resources);
        *memory = resources.buffers;
        lent.into_iter().zip(resources.textures).for_each(|(index, texture)| memory[index] = texture.data);
        result
    }

    fn spend(&self, steps: u64) -> Result<(), Refusal> {
        Refusal::over(self.steps.fetch_add(steps, Ordering::Relaxed), APP_STEPS, "interpreter steps for the whole app")
    }

    /// The outcome is the last stage's, by its bindings.
    pub fn run(&self, memory: &mut Vec<Vec<u8>>, workgroups: Option<&[[u32; 3]]>) -> Result<Outcome, Refusal> {
        let mut outcome = Outcome::default();
        for (later, stage) in (0..self.stages.len()).rev().zip(&self.stages) {
            let launch = stage.launch(workgroups.filter(|_| later == 0));
            self.spend(0)?;
            let result = self.bound(stage, memory, |resources| stage.kernel.run(&launch, resources));
            outcome = result.inspect_err(|_| drop(self.spend(RUN_STEPS)))?;
            self.spend(outcome.steps)?;
        }
        Ok(outcome)
    }

    /// One trace for all the stages, whose slots are sources. Its outcome is the last stage's, by its bindings.
    pub fn trace(&self, workgroups: Option<&[[u32; 3]]>) -> Result<Trace, Refusal> {
        let (mut memory, mut earlier) = (self.memory(), None);
        for (later, stage) in (0..self.stages.len()).rev().zip(&self.stages) {
            let launch = stage.launch(workgroups.filter(|_| later == 0));
            let symbolic: Vec<bool> =
                stage.bindings.iter().map(|binding| self.sources[binding.2].role != Role::Constant).collect();
            self.spend(0)?;
            let result = self.bound(stage, &mut memory, |resources| stage.kernel.trace(&launch, resources, &symbolic));
            if result.as_ref().is_err_and(|error| error.kind == ErrorKind::Budget) {
                let _ = self.spend(RUN_STEPS);
            }
            let mut trace = result?;
            self.spend(trace.outcome.steps)?;
            let source = |slot: &mut u32| *slot = stage.bindings[*slot as usize].2 as u32;
            trace.writes.iter_mut().for_each(|write| source(&mut write.slot));
            trace.writes.sort_by_key(|write| (write.slot, write.offset));
            for term in &mut trace.terms {
                if let Node::Input { slot, .. } | Node::Lookup { slot, .. } = &mut term.node {
                    source(slot);
                }
            }
            earlier = Some(match earlier {
                Some(earlier) => follow(earlier, trace),
                None => trace,
            });
        }
        Ok(earlier.unwrap_or_default())
    }
}

/// `second`, with what `first` wrote in the place of its loads.
fn follow(first: Trace, mut second: Trace) -> Trace {
    let Trace { mut terms, writes, concretised, .. } = first;
    let mut moved: Vec<TermId> = Vec::with_capacity(second.terms.len());
    for term in &second.terms {
        let node = match term.node {
            Node::Input { slot, offset }
                if let Ok(write) = writes.binary_search_by_key(&(slot, offset), |write| (write.slot, write.offset))
                    && writes[write].scalar == term.scalar =>
            {
                moved.push(writes[write].term);
                continue;
            }
            Node::Lookup { slot, offset } => Node::Lookup { slot, offset: moved[offset as usize] },
            Node::Apply { op, operands } => {
                Node::Apply { op, operands: operands.map(|operand| moved[operand as usize]) }
            }
            other => other,
        };
        moved.push(terms.len() as TermId);
        terms.push(Term { node, ..*term });
    }
    second.writes.iter_mut().for_each(|write| write.term = moved[write.term as usize]);
    second.concretised.extend(concretised);
    Trace { terms, ..second }
}
