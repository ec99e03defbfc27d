//! Which fields become which attributes. An attribute is there when XLA's text would have it.

use std::fmt::Display;

use unlower_decode::{Error, Result};
use unlower_ir::NamedAttribute;

use super::record::{Record, variant_name};
use super::shape::{shape_text, tuple_text};
use super::spelling::{self, braced, float, integers, rows, string_or_braced};
use super::{Computation, Reader, devices};
use crate::escape::quoted;
use crate::opcodes::is_among;

const WITH_DIMENSIONS: &str = "all-gather all-gather-start broadcast concatenate get-dimension-size map reduce \
    reduce-scatter reverse scan set-dimension-size shuffle sort transpose";
const WITH_REPLICA_GROUPS: &str = "all-gather all-gather-start all-reduce all-reduce-start all-to-all \
    collective-broadcast collective-reduce ragged-all-to-all reduce-scatter";
const ALGORITHMS: &str = "unset dot_any_f8_any_f8_f32 dot_any_f8_any_f8_f32_fast_accum dot_f16_f16_f16 \
    dot_f16_f16_f32 dot_bf16_bf16_bf16 dot_bf16_bf16_f32 dot_bf16_bf16_f32_x3 dot_bf16_bf16_f32_x6 \
    dot_tf32_tf32_f32 dot_tf32_tf32_f32_x3 dot_f32_f32_f32 dot_f64_f64_f64 dot_bf16_bf16_f32_x9 \
    dot_bf16_bf16_fp8x3 dot_bf16_bf16_fp8x4";
const API_VERSIONS: &str = "API_VERSION_UNSPECIFIED API_VERSION_ORIGINAL API_VERSION_STATUS_RETURNING \
    API_VERSION_STATUS_RETURNING_UNIFIED API_VERSION_TYPED_FFI";
const FLAGS: [(u32, &str); 8] = [
    (47, "is_host_transfer"),
    (60, "is_stable"),
    (65, "custom_call_has_side_effect"),
    (67, "indices_are_sorted"),
    (69, "unique_indices"),
    (71, "use_global_device_ids"),
    (89, "is_composite"),
    (94, "is_reverse"),
];
const STRINGS: [(u32, &str); 3] = [(22, "outfeed_config"), (27, "infeed_config"), (28, "custom_call_target")];
/// The thread on which everything runs, unless it says otherwise.
const MAIN_THREAD: &[u8] = b"main";

fn is_instruction_field(number: u32) -> bool {
    matches!(number, 1..=3 | 7..=9 | 11 | 13..=38 | 40 | 43 | 45 | 47..=52 | 54..=63 | 65..=77 | 79..=82 | 85 | 87..=103)
}

/// Names and texts. A later one replaces an earlier one of its name.
#[derive(Default)]
struct Spelled(Vec<(&'static str, String)>);

impl Spelled {
    fn add(&mut self, name: &'static str, text: impl Display) {
        self.0.push((name, text.to_string()));
    }

    /// Adds what `spell` makes of the message in a field, unless that is empty.
    fn message(
        &mut self,
        name: &'static str,
        record: Record<'_>,
        number: u32,
        spell: fn(Record<'_>) -> Result<String>,
    ) -> Result<()> {
        let message = record.record(number)?;
        if message.is_empty() { Ok(()) } else { spell(message).map(|text| self.add(name, text)) }
    }

    fn flags(&mut self, record: Record<'_>, flags: &[(u32, &'static str)]) -> Result<()> {
        for &(number, name) in flags {
            if record.boolean(number)? {
                self.add(name, true);
            }
        }
        Ok(())
    }

    /// Adds lists of integers. An empty one is left out unless it is marked as needed.
    fn lists(&mut self, record: Record<'_>, lists: &[(u32, &'static str, bool)]) -> Result<()> {
        let mut wanted = lists.iter().filter(|&&(number, _, is_needed)| is_needed || record.has(number));
        wanted.try_for_each(|&(number, name, _)| integers(record, number).map(|text| self.add(name, text)))
    }

    /// Adds an enum, unless it has its first value.
    fn variant(&mut self, name: &'static str, record: Record<'_>, number: u32, names: &str) -> Result<()> {
        if record.boolean(number)? { record.variant(number, names).map(|text| self.add(name, text)) } else { Ok(()) }
    }

    fn thread(&mut self, name: &'static str, thread: &[u8]) {
        if !thread.is_empty() && thread != MAIN_THREAD {
            self.add(name, quoted(thread));
        }
    }

    fn backend_config(&mut self, config: &[u8]) {
        if !config.is_empty() {
            self.add("backend_config", string_or_braced(config));
        }
    }

    /// What an opcode has even when the field is absent, which stands for zero.
    fn of_opcode(&mut self, fields: Record<'_>, opcode: &[u8]) -> Result<()> {
        let first_dimension = fields.integers(14)?.first().copied();
        match opcode {
            b"parameter" => self.add("parameter_number", fields.integer(9)?),
            b"get-tuple-element" => self.add("index", fields.integer(13)?),
            b"iota" => self.add("iota_dimension", first_dimension.unwrap_or(0)),
            b"reshape" => first_dimension
                .filter(|&axis| axis >= 0)
                .into_iter()
                .for_each(|axis| self.add("inferred_dimension", axis)),
            b"slice" => self.add("slice", spelling::slice(fields)?),
            b"pad" => self.add("padding", spelling::padding(fields.record(21)?)?),
            b"dynamic-slice" => self.add("dynamic_slice_sizes", integers(fields, 20)?),
            b"fusion" => self.add("kind", fields.text(11)?),
            b"compare" => self.add("direction", fields.text(63)?),
            b"custom-call" => {
                self.add("custom_call_target", quoted(fields.bytes(28)?));
                if fields.integer(77)? != 1 {
                    self.add("api_version", fields.variant(77, API_VERSIONS)?);
                }
                if fields.boolean(56)? {
                    self.add("operand_layout_constraints", braced(fields.map(57, |shape| shape_text(shape, 0))?, ", "));
                }
            }
            b"reduce-precision" => {
                self.add("exponent_bits", fields.integer(18)?);
                self.add("mantissa_bits", fields.integer(19)?);
            }
            b"batch-norm-training" | b"batch-norm-inference" | b"batch-norm-grad" => {
                self.add("epsilon", float(fields.fields(24).last().map_or(Ok(0.0), |field| field.float())?));
                self.add("feature_index", fields.integer(25)?);
            }
            b"fft" => {
                self.add("fft_type", fields.variant(31, "FFT IFFT RFFT IRFFT")?);
                self.add("fft_length", integers(fields, 32)?);
            }
            b"rng" => self.add("distribution", fields.variant(23, "rng_invalid rng_uniform rng_normal")?),
            b"rng-bit-generator" => self.add("algorithm", fields.variant(70, "rng_default rng_three_fry rng_philox")?),
            b"rng-get-and-update-state" => self.add("delta", fields.integer(66)?),
            b"topk" => {
                self.add("k", fields.integer(81)?);
                self.add("largest", fields.boolean(85)?);
            }
            b"collective-broadcast" | b"collective-reduce" => self.add("has_dynamic_root", fields.boolean(100)?),
            b"scan" => self.add("num_carries", fields.integer(95)?),
            b"shuffle" if fields.record(103)?.has(1) => {
                self.add("mode", "rotate");
                self.add("shifts", integers(fields.record(103)?.record(1)?, 1)?);
            }
            b"collective-permute" | b"collective-permute-start" => {
                self.add(
                    "source_target_pairs",
                    braced(rows(fields, 52, [1, 2])?.iter().map(|pair| braced(pair, ",")), ","),
                );
            }
            b"domain" => {
                let [entry, exit] = [54, 55].map(|number| devices::sharding(fields.record(number)?, 0));
                self.add("domain", format_args!("{{kind=\"sharding\", entry={}, exit={}}}", entry?, exit?));
            }
            _ => {}
        }
        if is_among(opcode, WITH_DIMENSIONS) || (fields.has(14) && !matches!(opcode, b"iota" | b"reshape")) {
            self.add("dimensions", integers(fields, 14)?);
        }
        if is_among(opcode, WITH_REPLICA_GROUPS) || [49, 87, 92, 93].into_iter().any(|number| fields.has(number)) {
            self.add("replica_groups", devices::replica_groups(fields)?);
        }
        if opcode != b"custom-call" {
            self.flags(fields, &[(56, "constrain_layout")])?;
        }
        Ok(())
    }

    /// How the dimensions of a dot, a convolution, a gather or a scatter go together.
    fn dimension_numbers(&mut self, fields: Record<'_>) -> Result<()> {
        if fields.has(30) || fields.has(90) {
            let ragged = fields.record(90)?;
            let dot = if fields.has(90) { ragged.record(1)? } else { fields.record(30)? };
            self.lists(dot, &[(1, "lhs_contracting_dims", true), (2, "rhs_contracting_dims", true)])?;
            self.lists(dot, &[(3, "lhs_batch_dims", false), (4, "rhs_batch_dims", false)])?;
            self.lists(ragged, &[(2, "lhs_ragged_dims", fields.has(90)), (3, "rhs_group_dims", false)])?;
        }
        if fields.has(33) {
            let gather = fields.record(33)?;
            self.lists(
                gather,
                &[(1, "offset_dims", true), (2, "collapsed_slice_dims", true), (3, "start_index_map", true)],
            )?;
            self.lists(gather, &[(5, "operand_batching_dims", false), (6, "start_indices_batching_dims", false)])?;
            self.add("index_vector_dim", gather.integer(4)?);
            self.add("slice_sizes", integers(fields, 34)?);
        }
        if fields.has(48) {
            let scatter = fields.record(48)?;
            self.lists(
                scatter,
                &[
                    (1, "update_window_dims", true),
                    (2, "inserted_window_dims", true),
                    (3, "scatter_dims_to_operand_dims", true),
                ],
            )?;
            self.lists(scatter, &[(5, "input_batching_dims", false), (6, "scatter_indices_batching_dims", false)])?;
            self.add("index_vector_dim", scatter.integer(4)?);
        }
        self.message("window", fields, 15, spelling::window)?;
        self.message("dim_labels", fields, 16, spelling::dim_labels)?;
        for (number, name) in [(50, "feature_group_count"), (58, "batch_group_count")] {
            if let count @ 2.. = fields.integer(number)? {
                self.add(name, count);
            }
        }
        Ok(())
    }

    /// What changes how numbers are computed.
    fn arithmetic(&mut self, fields: Record<'_>, compares_floats: bool) -> Result<()> {
        let precision = fields.record(51)?;
        let operands = precision.integers(1)?;
        if operands.iter().any(|&operand| operand != 0) {
            let name = |operand| variant_name(operand, "default high highest packed_nibble");
            self.add("operand_precision", braced(operands.into_iter().map(name), ","));
        }
        self.variant("algorithm", precision, 2, ALGORITHMS)?;
        let accuracy = fields.record(91)?;
        if accuracy.has(2) || accuracy.boolean(1)? {
            self.add("result_accuracy", spelling::result_accuracy(accuracy)?);
        }
        // Newer files have an order instead of a type. For integers, a total one goes without saying.
        match (fields.bytes(102)?, fields.bytes(72)?) {
            (b"TOTAL" | b"TOTALORDER", _) if compares_floats => self.add("order", "TOTAL"),
            (b"", b"TOTALORDER") => self.add("type", "TOTALORDER"),
            _ => {}
        }
        let solve = fields.record(59)?;
        self.flags(solve, &[(1, "left_side"), (2, "lower"), (3, "unit_diagonal")])?;
        self.variant("transpose_a", solve, 4, "TRANSPOSE_INVALID NO_TRANSPOSE TRANSPOSE ADJOINT")?;
        self.flags(fields.record(62)?, &[(1, "lower")])?;
        self.variant("padding_type", fields, 75, "PADDING_INVALID PADDING_VALID PADDING_SAME")?;
        self.variant("is_associative", fields, 96, "unspecified true false")?;
        self.variant("convolution_kind", fields, 97, "unset fprop dgrad wgrad")?;
        self.message("sparsity_config", fields, 98, spelling::sparsity)?;
        self.message("block_scaling_config", fields, 101, spelling::block_scaling)
    }

    /// Where and when an instruction runs, and what other tools have attached to it.
    fn placement(&mut self, fields: Record<'_>) -> Result<()> {
        self.flags(fields, &FLAGS)?;
        for (number, name) in STRINGS.into_iter().filter(|string| fields.has(string.0)) {
            self.add(name, quoted(fields.bytes(number)?));
        }
        if let channel @ 1.. = fields.integer(26)?.max(fields.integer(45)?) {
            self.add("channel_id", channel);
        }
        if fields.has(80) || fields.boolean(73)? {
            self.add("cross_program_prefetch_index", fields.integer(80)?);
        }
        if fields.has(40) {
            self.add("sharding", devices::sharding(fields.record(40)?, 0)?);
        }
        if fields.has(74) {
            self.add("output_to_operand_aliasing", braced(fields.map(74, spelling::alias)?, ", "));
        }
        if fields.record(82)?.has(2) {
            self.add("statistics", spelling::statistics(fields.record(82)?)?);
        }
        self.thread("async_execution_thread", fields.bytes(79)?);
        self.backend_config(fields.bytes(43)?);
        self.variant("schedule", fields, 76, "SCHEDULE_NONE SCHEDULE_LATEST SCHEDULE_EARLIEST")?;
        self.message("outfeed_shape", fields, 29, |shape| shape_text(shape, 0))?;
        self.message("parameter_replication", fields, 61, |leaves| {
            Ok(braced(leaves.integers(1)?.iter().map(|&leaf| leaf != 0), ","))
        })?;
        self.message("frontend_attributes", fields, 68, spelling::frontend_attributes)?;
        self.message("origin", fields, 88, spelling::origin)
    }
}

impl<'a> Reader<'a> {
    fn interned(&mut self, spelled: &Spelled, offset: usize) -> Result<Vec<NamedAttribute>> {
        self.spend(spelled.0.iter().map(|(_, text)| text.len()).sum(), offset)?;
        Ok(spelled.0.iter().map(|(name, text)| self.graph.attribute(name.as_bytes(), text.as_bytes())).collect())
    }

    pub(super) fn instruction_attributes(
        &mut self,
        fields: Record<'a>,
        opcode: &[u8],
        compares_floats: bool,
    ) -> Result<Vec<NamedAttribute>> {
        fields.note_unknown("HloInstructionProto", &mut self.graph.notes, is_instruction_field);
        let mut spelled = Spelled::default();
        spelled.of_opcode(fields, opcode)?;
        spelled.dimension_numbers(fields)?;
        spelled.arithmetic(fields, compares_floats)?;
        spelled.placement(fields)?;
        spelled.backend_config(self.payload(fields.record(99)?)?);
        self.interned(&spelled, fields.offset())
    }

    /// A string that is either in `payload` or shared through the module.
    pub(super) fn payload(&self, payload: Record<'a>) -> Result<&'a [u8]> {
        if !payload.has(2) {
            return payload.bytes(1);
        }
        let shared = usize::try_from(payload.integer(2)?).ok().and_then(|index| self.payloads.get(index));
        shared.copied().ok_or_else(|| Error::new(payload.offset(), "the module lacks this payload"))
    }

    pub(super) fn computation_attributes(&mut self, computation: &Computation<'a>) -> Result<Vec<NamedAttribute>> {
        let mut spelled = Spelled::default();
        spelled.thread("execution_thread", computation.thread);
        spelled.backend_config(computation.backend_config);
        self.interned(&spelled, computation.offset)
    }

    pub(super) fn module_attributes(&mut self, module: Record<'a>) -> Result<Vec<NamedAttribute>> {
        let mut spelled = Spelled::default();
        if module.has(7) {
            spelled.add("is_scheduled", true);
        }
        if module.has(12) {
            spelled.add("spmd_output_sharding", devices::sharding(module.record(12)?, 0)?);
        }
        if module.has(14) {
            spelled.add("spmd_parameters_shardings", devices::sharding_list(module, 14, 0)?);
        }
        if module.has(21) {
            spelled.add("device_type", quoted(module.bytes(21)?));
        }
        spelled.message("entry_computation_layout", module, 4, |program| {
            let parameters = tuple_text(program.map(1, |shape| shape_text(shape, 0))?);
            Ok(format!("{{{parameters}->{}}}", shape_text(program.record(2)?, 0)?))
        })?;
        spelled.message("input_output_alias", module, 8, |aliases| {
            Ok(format!("{{ {} }}", aliases.map(1, spelling::alias)?.join(", ")))
        })?;
        spelled.message("buffer_donor", module, 18, |donors| {
            let donors = donors.map(1, |donor| Ok(format!("({}, {})", donor.integer(1)?, integers(donor, 2)?)))?;
            Ok(format!("{{ {} }}", donors.join(", ")))
        })?;
        spelled.message("device_assignment", module, 15, |assignment| {
            assignment.map(3, |partition| integers(partition, 1)).map(|partitions| braced(partitions, ","))
        })?;
        spelled.message("frontend_attributes", module, 19, spelling::frontend_attributes)?;
        spelled.backend_config(module.bytes(25)?);
        self.interned(&spelled, module.offset())
    }
}
