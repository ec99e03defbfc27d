//! How much work recognition may take. Over a limit, a kernel is unknown and the reason names the limit.

/// A dispatch is traced whole if that takes no more terms and steps than these. Otherwise a sample of it is.
pub const WHOLE_TERMS: u64 = 3_000_000;
pub const WHOLE_STEPS: u64 = 400_000_000;
/// What a sample aims at.
pub const SAMPLED_TERMS: u64 = 1_000_000;
pub const SAMPLED_STEPS: u64 = 100_000_000;
pub const SAMPLED_WORKGROUPS: std::ops::RangeInclusive<u64> = 5..=96;
/// Workgroups in a second sample, if the first explains too little.
pub const WIDE_SAMPLE: u64 = 64;
/// Of one run or trace, which has at least one workgroup.
pub const RUN_STEPS: u64 = 2_000_000_000;
/// Of one dispatch. With one more along an axis, their number and their indices still fit.
pub const WORKGROUPS: u64 = u32::MAX as u64 - 1;
/// Of all the bindings of one dispatch.
pub const BOUND_BYTES: u64 = 1 << 30;
/// Of one uniform, whose bytes are kept for each launch. WebGPU's default is 64 KiB.
pub const UNIFORM_BYTES: u64 = 1 << 20;

/// Of a scalar expression, once its sums are flat.
pub const EXPRESSION_DEPTH: usize = 400;
/// Terms that are visited to put one dispatch's expressions into normal form.
pub const NORMALISING_STEPS: u64 = 100_000_000;
/// Tensor operations for one piece of an output.
pub const FORMULA_NODES: usize = 1_000;
/// Expressions that are compared to find one formula.
pub const COMPARED_EXPRESSIONS: u64 = 60_000_000;
/// Parts of one output that are computed in different ways.
pub const PIECES: usize = 64;
/// Terms of one reduction whose addresses are all looked at.
pub const EXPANDED_TERMS: usize = 200_000;
/// Entries of a table of constants or addresses.
pub const TABLE_ENTRIES: usize = 4_000_000;
/// Choices that are tried to explain one operand's addresses.
pub const FITTING_CHOICES: u32 = 2_000;

/// Multiply-adds of the reference evaluator in one trial. A larger output is compared in parts.
pub const TRIAL_WORK: u64 = 2_000_000;
pub const EVALUATOR_STEPS: u64 = 4_000_000_000;

/// Later dispatches are not looked at.
pub const DISPATCHES: usize = 5_000;
/// Launches of one pipeline that differ only in their uniforms.
pub const UNIFORM_VARIANTS: usize = 32;
/// Interpreter steps for a whole app.
pub const APP_STEPS: u64 = 60_000_000_000;
/// Writes to one buffer that are remembered at a time.
pub const LAYERS: usize = 4_096;
/// Runs of bytes with one origin in one read.
pub const RUNS: usize = 1_000_000;
