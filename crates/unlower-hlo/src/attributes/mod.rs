//! What the text of an attribute means. The proto reader spells its fields as text first, so both formats agree.

mod axes;
mod devices;
mod plain;

use unlower_decode::{Result, excerpt};
use unlower_ir::{AttrId, Attribute, Context, NamedAttribute, Piece};

use crate::graph::Graph;
use crate::opcodes::is_among;
use crate::scanner::Scanner;

/// The known attributes that are numbers, words, strings, or lists and records of those.
const PLAIN: &str = "algorithm alias_passthrough_params allow_spmd_sharding_propagation_to_output \
    allow_spmd_sharding_propagation_to_parameters api_version async_execution_thread async_group_id \
    async_wrapped_opcode batch_group_count block_scaling_config buffer_donor channel_id collapsed_slice_dims \
    constrain_layout convolution_kind cross_program_prefetch_index custom_call_has_side_effect custom_call_target \
    delta device_assignment device_type dimensions direction distribution dynamic_slice_sizes epsilon execution_thread exponent_bits \
    feature_group_count feature_index fft_length fft_type has_dynamic_root index index_vector_dim indices_are_sorted \
    infeed_config inferred_dimension input_batching_dims inserted_window_dims iota_dimension is_associative \
    is_composite is_cross_program_prefetch is_host_transfer is_reverse is_scheduled is_stable k kind largest \
    left_side lhs_batch_dims lhs_contracting_dims lhs_ragged_dims lower mantissa_bits metadata mode num_carries \
    num_partitions offset_dims operand_batching_dims operand_precision order origin outfeed_config padding_type \
    parameter_number parameter_replication replica_count result_accuracy rhs_batch_dims rhs_contracting_dims \
    rhs_group_dims scatter_dims_to_operand_dims scatter_indices_batching_dims schedule shifts slice_sizes \
    source_target_pairs sparsity sparsity_config start_index_map start_indices_batching_dims statistics transpose_a \
    type unique_indices unit_diagonal update_window_dims use_global_device_ids";

/// An attribute that is kept as `text`.
pub(crate) fn spelled(context: &mut Context, text: &[u8], meaning: Option<AttrId>) -> AttrId {
    let spelling = [Piece::Text(context.symbol(text))].into();
    context.attribute(Attribute::Dialect { spelling, ty: None, meaning })
}

/// How an attribute refers to other things in the module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reference {
    Computation,
    Computations,
    Instructions,
}

impl Reference {
    #[inline]
    pub fn of(attribute: &[u8]) -> Option<Self> {
        match attribute {
            b"calls" | b"to_apply" | b"body" | b"condition" | b"select" | b"scatter" | b"true_computation"
            | b"false_computation" => Some(Self::Computation),
            b"branch_computations" | b"called_computations" => Some(Self::Computations),
            b"control-predecessors" => Some(Self::Instructions),
            _ => None,
        }
    }
}

impl Graph {
    /// The attribute `name=text`. If the text is not understood, it is kept with no meaning.
    pub fn attribute(&mut self, name: &[u8], text: &[u8]) -> NamedAttribute {
        let mut scanner = Scanner::new(text);
        let (meaning, is_known) = match self.special_meaning(name, &mut scanner) {
            Some(meaning) => (meaning, true),
            None => (self.parse_plain(&mut scanner, 0), is_among(name, PLAIN)),
        };
        let meaning = meaning.ok().filter(|_| scanner.is_at_end());
        match meaning {
            None => {
                self.notes.add(format!("The attribute `{}` was not understood, and is kept as text", excerpt(name)))
            }
            Some(_) if is_known => {}
            Some(_) => {
                self.notes.add(format!("The attribute `{}` is not known; its value follows its syntax", excerpt(name)))
            }
        }
        match meaning {
            // The values of a constant have one form, whatever their text.
            Some(values) if name == b"literal" => (self.context().symbol(name), values),
            _ => self.spelled_attribute(name, text, meaning),
        }
    }

    /// The attribute `name` that refers to `targets`. Instructions are not symbols, so their names are strings.
    pub fn reference_attribute(
        &mut self,
        name: &[u8],
        reference: Reference,
        targets: &[impl AsRef<[u8]>],
    ) -> NamedAttribute {
        let context = self.context();
        let (mut text, mut meanings) = (Vec::new(), Vec::new());
        for target in targets.iter().map(AsRef::as_ref) {
            text.extend_from_slice(if text.is_empty() { b"%" } else { b", %" });
            text.extend_from_slice(target);
            let target = context.symbol(target);
            meanings.push(context.attribute(match reference {
                Reference::Instructions => Attribute::String { text: target, ty: None },
                _ => Attribute::SymbolRef([target].into()),
            }));
        }
        if reference == Reference::Computation {
            return self.spelled_attribute(name, &text, meanings.pop());
        }
        let meaning = context.array(meanings);
        self.spelled_attribute(name, &[b"{", &text[..], b"}"].concat(), Some(meaning))
    }

    fn spelled_attribute(&mut self, name: &[u8], text: &[u8], meaning: Option<AttrId>) -> NamedAttribute {
        let value = spelled(self.context(), text, meaning);
        (self.context().symbol(name), value)
    }

    /// Reads an attribute that has a syntax of its own.
    fn special_meaning(&mut self, name: &[u8], scanner: &mut Scanner<'_>) -> Option<Result<AttrId>> {
        Some(match name {
            b"window" => axes::window(self.context(), scanner),
            b"dim_labels" => axes::dim_labels(self.context(), scanner),
            b"slice" => axes::slice(self.context(), scanner),
            b"padding" => axes::padding(self.context(), scanner),
            b"sharding" | b"spmd_output_sharding" | b"spmd_parameters_shardings" => self.parse_sharding(scanner, 0),
            b"replica_groups" => self.parse_replica_groups(scanner),
            b"domain" => self.parse_domain(scanner),
            b"frontend_attributes" => self.parse_frontend_attributes(scanner),
            b"backend_config" => self.parse_backend_config(scanner),
            b"literal" => self.parse_shaped_literal(scanner, 0),
            b"outfeed_shape" => self.parse_shape_attribute(scanner),
            b"operand_layout_constraints" => self.parse_shape_list(scanner, b"{}"),
            b"entry_computation_layout" => self.parse_signature(scanner),
            b"output_to_operand_aliasing" => self.parse_aliases(scanner, ["operand", "operand_index"]),
            b"input_output_alias" => self.parse_aliases(scanner, ["parameter", "parameter_index"]),
            _ => return None,
        })
    }

    fn parse_shape_attribute(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        self.parse_shape(scanner, 0).map(|ty| self.context().attribute(Attribute::Type(ty)))
    }

    fn parse_shape_list(&mut self, scanner: &mut Scanner<'_>, brackets: &[u8; 2]) -> Result<AttrId> {
        scanner.list(brackets, |scanner| self.parse_shape_attribute(scanner)).map(|shapes| self.context().array(shapes))
    }

    /// `{(f32[2]{0}, s32[])->f32[]}`
    fn parse_signature(&mut self, scanner: &mut Scanner<'_>) -> Result<AttrId> {
        scanner.expect(b'{')?;
        let parameters = self.parse_shape_list(scanner, b"()")?;
        scanner.expect_text("->")?;
        let result = self.parse_shape_attribute(scanner)?;
        scanner.expect(b'}').map(|()| self.context().record([("parameters", parameters), ("result", result)]))
    }

    /// `{{0}: (2, {}, may-alias)}`: a part of the output, and the input and the part of it that share its memory.
    fn parse_aliases(&mut self, scanner: &mut Scanner<'_>, [input, input_index]: [&str; 2]) -> Result<AttrId> {
        let aliases = scanner.list(b"{}", |scanner| {
            let output = self.parse_plain(scanner, 0)?;
            scanner.expect(b':')?;
            let parts = scanner.list(b"()", |scanner| self.parse_plain(scanner, 0))?;
            if !(2..=3).contains(&parts.len()) {
                return Err(scanner.expected("a number and an index"));
            }
            Ok(self
                .context()
                .record([input, input_index, "kind"].into_iter().zip(parts).chain([("output_index", output)])))
        })?;
        Ok(self.context().array(aliases))
    }
}
