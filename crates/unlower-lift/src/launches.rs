//! Turns an app's dispatches into jobs, of which each distinct one is lifted once.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use hashbrown::HashMap;
use unlower_simulate::Kernel;
use unlower_webgpu::{App, Binding, Dispatch};
use unlower_wgsl::AddressSpace;

use crate::kernel::{Job, Stage};
use crate::limits::{BOUND_BYTES, DISPATCHES, UNIFORM_VARIANTS, WORKGROUPS};
use crate::sources::{has_atomics, source};
use crate::{Refusal, assumptions};

const DEFAULT_SUBGROUP_SIZE: u32 = 32;

/// One distinct way to run a kernel.
pub(crate) struct Launch<'a> {
    pub job: Job<'a>,
    /// For each source, its index among the dispatch's bindings.
    pub bindings: Vec<usize>,
    /// Whether sizes, uniforms or the grid had to be made up.
    pub is_assumed: bool,
}

pub(crate) struct Launches<'a> {
    pub distinct: Vec<Launch<'a>>,
    /// By dispatch, an index into `distinct`.
    pub of: Vec<Result<usize, Refusal>>,
}

type KernelKey = (usize, usize, Vec<(String, u64)>);

impl<'a> Launches<'a> {
    pub fn of(app: &App, steps: &'a AtomicU64) -> Self {
        let (mut kernels, mut known, mut variants) = (HashMap::new(), HashMap::new(), HashMap::new());
        let mut distinct = Vec::new();
        let mut index = |dispatch: &Dispatch| {
            let mut launch = launch(app, dispatch, &mut kernels, steps)?;
            let (stage, sources) = (launch.job.last(), &launch.job.sources);
            let shape = (
                Arc::as_ptr(&stage.kernel),
                dispatch.workgroups,
                Vec::from_iter(sources.iter().map(|source| source.memory.clone())),
            );
            let key = (shape.clone(), sources.clone(), launch.bindings.clone(), launch.is_assumed);
            if let Some(&index) = known.get(&key) {
                return Ok(index);
            }
            let count: &mut u64 = variants.entry(shape).or_default();
            *count += 1;
            Refusal::over(*count, UNIFORM_VARIANTS as u64, "launches that differ only in their uniforms")?;
            launch.is_assumed |= assumptions::complete_grid(&mut launch.job, dispatch.workgroups);
            known.insert(key, distinct.len());
            distinct.push(launch);
            Ok(distinct.len() - 1)
        };
        let of = app.dispatches.iter().take(DISPATCHES).map(&mut index).collect();
        Self { distinct, of }
    }

    pub fn get(&self, dispatch: usize) -> Option<&Launch<'a>> {
        Some(&self.distinct[*self.of.get(dispatch)?.as_ref().ok()?])
    }
}

fn launch<'a>(
    app: &App,
    dispatch: &Dispatch,
    kernels: &mut HashMap<KernelKey, Result<Arc<Kernel>, Refusal>>,
    steps: &'a AtomicU64,
) -> Result<Launch<'a>, Refusal> {
    let unknown = || Refusal::new("its shader depends on run time");
    let pipeline = &app.pipelines[dispatch.pipeline.ok_or_else(unknown)?];
    let stage = pipeline.stages.first().ok_or_else(unknown)?;
    let (shader, entry) = app.entry_point(stage).filter(|found| !found.1.uncertain).ok_or_else(unknown)?;
    if entry.variables.iter().any(|&variable| shader[variable].space == AddressSpace::Immediate) {
        return Err(Refusal::new("it has a `var<immediate>`, whose bytes are not followed"));
    }
    let given = stage.constants.iter().flatten().filter_map(|(name, value)| Some((name.to_string(), (*value)?)));
    let mut constants: Vec<(String, f64)> = given.collect();
    let mut is_assumed =
        stage.constants.as_ref().is_none_or(|all| all.len() > constants.len()) && !entry.overrides.is_empty();
    is_assumed |= assumptions::complete_overrides(shader, entry, &mut constants);
    let key = (
        stage.shader.unwrap_or(0),
        stage.entry.unwrap_or(0),
        constants.iter().map(|(name, value)| (name.clone(), value.to_bits())).collect(),
    );
    let kernel =
        kernels.entry(key).or_insert_with(|| Ok(Arc::new(Kernel::new(shader, &entry.name, &constants)?))).clone()?;

    let (mut sources, mut slots, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
    for resource in &entry.resources {
        let variable = &shader[resource.global];
        let is_bound =
            |binding: &Binding| (Some(binding.group), Some(binding.binding)) == (variable.group, variable.binding);
        let place = dispatch.bindings.iter().position(is_bound);
        let place =
            place.ok_or_else(|| Refusal::new(format!("it is not known what is bound to `{}`", variable.name)))?;
        let binding = &dispatch.bindings[place];
        slots.push((binding.group, binding.binding, sources.len()));
        sources.push(source(app, shader, variable, binding, &mut is_assumed)?);
        bindings.push(place);
    }
    let bytes = sources.iter().fold(0, |bytes: u64, source| bytes.saturating_add(source.memory.bytes()));
    Refusal::over(bytes, BOUND_BYTES, "bytes in its bindings")?;
    let grid = dispatch.workgroups.map(|size| size.unwrap_or(1));
    let workgroups = grid.iter().fold(1, |count: u64, &size| count.saturating_mul(size.max(1).into()));
    Refusal::over(workgroups, WORKGROUPS, "workgroups")?;
    let sizes = pipeline.device.and_then(|device| app.devices[device].subgroup_sizes);
    let stage = Stage {
        kernel,
        grid,
        subgroup_size: sizes
            .map_or(DEFAULT_SUBGROUP_SIZE, |(least, greatest)| DEFAULT_SUBGROUP_SIZE.min(greatest).max(least)),
        has_atomics: entry
            .resources
            .iter()
            .any(|resource| resource.written && has_atomics(shader, shader[resource.global].ty)),
        bindings: slots,
    };
    Ok(Launch { job: Job { stages: vec![stage], sources, steps }, bindings, is_assumed })
}
