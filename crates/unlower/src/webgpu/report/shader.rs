//! `unlower.wgsl/1`, and the same facts about each shader of an app.

use schemars::JsonSchema;
use serde::Serialize;
use unlower_webgpu::Access;
use unlower_wgsl::{EntryPoint, Global, Shader, Specialization, StageVariable, Struct, SyntaxNode};

use super::list::Entries;
use super::network;
use super::operators::KernelOperator;
use super::places::{ProblemEntry, WgslPlace};
use crate::WebGpuAnalysis;

/// A WGSL shader.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ShaderReport<'a> {
    /// `unlower.wgsl/1`
    schema: &'static str,
    #[serde(flatten)]
    pub(super) facts: Reflection<'a>,
    /// What the compute entry points are recognised to compute.
    operators: Vec<KernelOperator<'a>>,
    /// The same in words.
    #[serde(skip)]
    pub(super) computes: Vec<String>,
    /// Errors of syntax and of types. A browser may find more.
    pub(super) problems: Vec<ProblemEntry<'a>>,
    pub(super) limitations: Vec<String>,
    /// The syntax tree. Each node has `kind` and `span`, and may have `text`, `type`, `value` and `children`.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    #[serde(skip_serializing_if = "Option::is_none")]
    ast: Option<SyntaxNode>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Reflection<'a> {
    /// The extensions in `enable` directives.
    pub enables: &'a [String],
    /// The language features in `requires` directives.
    requires: &'a [String],
    pub entry_points: Vec<EntryPointEntry<'a>>,
    /// The buffers, textures and samplers.
    pub bindings: Vec<VariableEntry<'a>>,
    pub structs: Vec<StructEntry<'a>>,
    pub overrides: Vec<ConstantEntry<'a>>,
    /// Those at module scope.
    constants: Vec<ConstantEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct EntryPointEntry<'a> {
    pub name: &'a str,
    /// `compute`, `vertex` or `fragment`.
    pub stage: &'static str,
    /// With the defaults of overrides.
    pub workgroup_size: Option<[u32; 3]>,
    /// The bytes of its workgroup variables.
    pub workgroup_memory: Option<u64>,
    pub inputs: Vec<StageEntry<'a>>,
    pub outputs: Vec<StageEntry<'a>>,
    /// What it uses, also through the functions that it calls.
    pub resources: Vec<UseEntry<'a>>,
    /// Whether an error or a part that is not known may hide more.
    uncertain: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct StageEntry<'a> {
    pub name: &'a str,
    #[serde(rename = "type")]
    pub ty: String,
    pub location: Option<u32>,
    builtin: Option<&'a str>,
    interpolation: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct UseEntry<'a> {
    pub name: &'a str,
    group: Option<u32>,
    binding: Option<u32>,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct VariableEntry<'a> {
    pub name: &'a str,
    pub group: Option<u32>,
    pub binding: Option<u32>,
    /// `uniform`, `storage`, or `handle` for a texture or a sampler.
    pub address_space: Option<&'static str>,
    /// `uniform`, `read`, `write` or `read_write`.
    pub access: Option<&'static str>,
    #[serde(rename = "type")]
    pub ty: String,
    /// The least size of a binding. A runtime-sized array counts as one element.
    pub size: Option<u32>,
    /// The stride of the runtime-sized array that it is or ends with.
    pub stride: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct StructEntry<'a> {
    pub name: &'a str,
    pub size: Option<u32>,
    pub align: Option<u32>,
    pub members: Vec<MemberEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct MemberEntry<'a> {
    pub name: &'a str,
    #[serde(rename = "type")]
    pub ty: String,
    pub offset: Option<u32>,
    size: Option<u32>,
    align: Option<u32>,
    /// The unused bytes after it.
    pub padding: Option<u32>,
    /// The bytes from one element of an array, or one column of a matrix, to the next.
    stride: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ConstantEntry<'a> {
    pub name: &'a str,
    /// An override's `@id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u32>,
    #[serde(rename = "type")]
    pub ty: String,
    /// As text; an override's default. Text past 256 characters is cut.
    pub value: Option<String>,
}

fn value_text(value: &unlower_wgsl::Value) -> Option<String> {
    // Shared parts make a large value from a short text, so it is measured before it is spelled.
    fn is_small(value: &unlower_wgsl::Value, budget: &mut usize) -> bool {
        let parts = if let unlower_wgsl::Value::Composite(parts) = value { &parts[..] } else { &[] };
        budget.checked_sub(1).map(|left| *budget = left).is_some() && parts.iter().all(|part| is_small(part, budget))
    }
    Some(if is_small(value, &mut 4096) { crate::report::short(value.to_string().as_bytes()) } else { "…".into() })
}

fn entry_point<'a>(shader: &'a Shader, defaults: &Specialization<'_>, entry: &'a EntryPoint) -> EntryPointEntry<'a> {
    let variable = |variable: &'a StageVariable| StageEntry {
        name: &variable.name,
        ty: shader.type_name(variable.ty),
        location: variable.io.location,
        builtin: variable.io.builtin.as_deref(),
        interpolation: variable.io.interpolation.as_deref(),
    };
    let used = |used: &unlower_wgsl::Resource| {
        let Global { name, group, binding, .. } = &shader[used.global];
        UseEntry { name, group: *group, binding: *binding, reads: used.read, writes: used.written }
    };
    EntryPointEntry {
        name: &entry.name,
        stage: entry.stage.name(),
        workgroup_size: defaults.workgroup_size(entry),
        workgroup_memory: defaults.workgroup_memory(entry),
        inputs: entry.inputs.iter().map(variable).collect(),
        outputs: entry.outputs.iter().map(variable).collect(),
        resources: entry.resources.iter().map(used).collect(),
        uncertain: entry.uncertain,
    }
}

fn structure<'a>(shader: &Shader, declared: &'a Struct) -> StructEntry<'a> {
    let member = |member: &'a unlower_wgsl::Member| MemberEntry {
        name: &member.name,
        ty: shader.type_name(member.ty),
        offset: member.layout.map(|layout| layout.offset),
        size: member.layout.map(|layout| layout.size),
        align: member.layout.map(|layout| layout.align),
        padding: member.layout.map(|layout| layout.padding),
        stride: shader.stride(member.ty).filter(|_| !matches!(shader[member.ty], unlower_wgsl::Type::Vector(..))),
    };
    let layout = shader.layout(declared.ty);
    let members = declared.members.iter().map(member).collect();
    StructEntry {
        name: &declared.name,
        size: layout.map(|layout| layout.size),
        align: layout.map(|layout| layout.align),
        members,
    }
}

impl<'a> Reflection<'a> {
    pub fn of(shader: &'a Shader) -> Self {
        let defaults = shader.specialize::<&str>([]);
        let variable = |variable: &'a Global| VariableEntry {
            name: &variable.name,
            group: variable.group,
            binding: variable.binding,
            address_space: (!variable.uncertain).then(|| variable.space.name()),
            access: Access::declared(shader, variable).map(Access::name),
            ty: shader.type_name(variable.ty),
            size: shader.layout(variable.ty).map(|layout| layout.size),
            stride: shader.runtime_array(variable.ty).map(|(_, stride)| stride),
        };
        let mut bindings: Vec<_> =
            shader.globals.iter().filter(|variable| variable.is_resource()).map(variable).collect();
        bindings.sort_by_key(|variable| (variable.group, variable.binding));
        let overrides = shader.overrides.iter().zip(0..).map(|(constant, index)| ConstantEntry {
            name: &constant.name,
            id: constant.id,
            ty: shader.type_name(constant.ty),
            value: defaults.override_value(unlower_wgsl::OverrideId(index)).and_then(value_text),
        });
        let constants = shader.consts.iter().filter(|constant| !constant.local).map(|constant| ConstantEntry {
            name: &constant.name,
            id: None,
            ty: shader.type_name(constant.ty),
            value: constant.value.as_ref().and_then(value_text),
        });
        Self {
            enables: &shader.enables,
            requires: &shader.requires,
            entry_points: shader.entry_points.iter().map(|entry| entry_point(shader, &defaults, entry)).collect(),
            bindings,
            structs: shader
                .structs
                .iter()
                .filter(|all| !all.name.starts_with("__"))
                .map(|declared| structure(shader, declared))
                .collect(),
            overrides: overrides.collect(),
            constants: constants.collect(),
        }
    }
}

pub(super) fn errors(shader: &Shader) -> Vec<ProblemEntry<'_>> {
    shader
        .diagnostics
        .iter()
        .map(|error| {
            ProblemEntry::in_shader(&error.message, WgslPlace::of(None, &shader.source, error.span.start as usize))
        })
        .collect()
}

impl<'a> ShaderReport<'a> {
    /// `shader` is all that the analysis has.
    pub fn without_tree(analysis: &'a WebGpuAnalysis, shader: &'a Shader) -> Self {
        let (app, (operators, kernels)) = (analysis.recognised_app(), analysis.operators_and_kernels());
        let of_kernels = analysis.kernel_problems().iter().map(|problem| ProblemEntry::of(app, problem));
        Self {
            schema: "unlower.wgsl/1",
            facts: Reflection::of(shader),
            operators: operators.iter().map(|operator| KernelOperator::of(app, kernels, operator, true)).collect(),
            computes: operators.iter().map(|operator| network::alone(app, kernels, operator)).collect(),
            problems: errors(shader).into_iter().chain(of_kernels).collect(),
            limitations: analysis.limitations().to_vec(),
            ast: None,
        }
    }

    pub fn of(analysis: &'a WebGpuAnalysis, shader: &'a Shader) -> Self {
        Self { ast: Some(unlower_wgsl::syntax_tree(&shader.source)), ..Self::without_tree(analysis, shader) }
    }

    /// The list with this name.
    pub fn list(&self, name: &str) -> Option<&dyn Entries> {
        Some(match name {
            "entry_points" => &self.facts.entry_points,
            "bindings" => &self.facts.bindings,
            "structs" => &self.facts.structs,
            "overrides" => &self.facts.overrides,
            "constants" => &self.facts.constants,
            "operators" => &self.operators,
            "problems" => &self.problems,
            _ => return None,
        })
    }
}
