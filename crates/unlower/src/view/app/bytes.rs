//! The bytes of a shader's variable, beside those of the JavaScript arrays that fill it.

use std::ops::Range;

use unlower_calls::{ArrayKind, Data};
use unlower_view::{Section, SectionId, Span, Strip};
use unlower_webgpu::{Field, Upload};
use unlower_wgsl::{ArraySize, GlobalId, Scalar, Shader, Type, TypeId};

use super::Diagram;

/// Two elements of an array show its stride.
const ELEMENTS: u64 = 2;
const MOST_SPANS: usize = 64;
const DEEPEST_TYPE: usize = 16;
const MOST_VALUES: usize = 4;

/// An upload, as a part of a variable.
pub(super) struct Filling<'a> {
    pub upload: &'a Upload,
    /// Where its first byte is, from the variable's start.
    pub shift: i128,
    /// The variable's bytes that come from it.
    pub range: Range<u64>,
}

impl Filling<'_> {
    fn bytes(&self, range: Range<u64>) -> Option<&[u8]> {
        let at = |offset: u64| usize::try_from(i128::from(offset) - self.shift).ok();
        let is_inside = self.range.start <= range.start && range.end <= self.range.end;
        self.upload.data.bytes.as_ref().filter(|_| is_inside)?.get(at(range.start)?..at(range.end)?)
    }
}

/// Adds the fields of a type, and gives the offset up to which they say all about it.
fn flatten(shader: &Shader, path: String, ty: TypeId, offset: u64, depth: usize, fields: &mut Vec<Field>) -> u64 {
    let size = shader.layout(ty).map_or(0, |layout| u64::from(layout.size));
    if size == 0 || fields.len() >= MOST_SPANS || depth > DEEPEST_TYPE {
        return offset;
    }
    let stride = u64::from(shader.stride(ty).unwrap_or(0));
    let (parts, whole): (Vec<_>, _) = match shader[ty] {
        Type::Struct(id) => {
            let members = shader[id].members.iter().map_while(|member| {
                Some((format!("{path}.{}", member.name), member.ty, u64::from(member.layout?.offset)))
            });
            (members.collect(), size)
        }
        Type::Array(element, length) if length == ArraySize::Runtime || !matches!(shader[element], Type::Scalar(_)) => {
            let count = if let ArraySize::Fixed(count) = length { u64::from(count) } else { ELEMENTS };
            let shown = (0..count.min(ELEMENTS)).map(|index| (format!("{path}[{index}]"), element, index * stride));
            (shown.collect(), count * stride)
        }
        _ => {
            fields.push(Field { path, ty, offset, size: Some(size), stride: None });
            return offset + size;
        }
    };
    let mut end = offset + whole;
    for (path, part, start) in parts {
        let reached = flatten(shader, path, part, offset + start, depth + 1, fields);
        if fields.len() >= MOST_SPANS {
            return reached;
        }
        end = end.max(reached);
    }
    if matches!(shader[ty], Type::Array(..)) && whole > ELEMENTS * stride {
        let (start, size) = (offset + ELEMENTS * stride, Some(whole - ELEMENTS * stride));
        fields.push(Field { path: format!("{path}[{ELEMENTS}…]"), ty, offset: start, size, stride: Some(stride) });
    }
    end
}

fn wgsl_span(shader: &Shader, field: &Field, fillings: &[Filling<'_>]) -> Span {
    let (offset, size) = (field.offset, field.size.unwrap_or(0));
    let mut label = field.path.trim_start_matches('.').to_owned();
    if field.stride.is_none() {
        label = format!("{label}: {}", shader.type_name(field.ty)).trim_start_matches(": ").to_owned();
        let values = fillings.iter().find_map(|filling| field.decode(shader, filling.bytes(offset..offset + size)?));
        let is_float = shader.scalar(field.ty).is_some_and(Scalar::is_float);
        let number = |&value: &f64| if is_float { format!("{:?}", value as f32) } else { value.to_string() };
        if let Some(values) = values.filter(|values| values.len() <= MOST_VALUES) {
            label = format!("{label} = {}", values.iter().map(number).collect::<Vec<_>>().join(", "));
        }
    }
    Span { offset, size, label, has_problem: false }
}

/// Runs of elements: where they are in the array, their kind, and what to call them. They rise within each store.
fn runs(data: &Data, window: &Range<u64>) -> Vec<(Range<u64>, Option<ArrayKind>, String)> {
    let mut runs = Vec::new();
    for store in data.stores.iter().take(MOST_SPANS) {
        let length = store.elements.saturating_mul(store.element.element_bytes());
        let (name, expression) = (store.element.name().trim_end_matches("Array"), store.expression.as_deref());
        let count = if store.elements > 1 { format!("{} × ", store.elements) } else { String::new() };
        let label = format!("{count}{name}{}", expression.map(|text| format!(": {text:.60}")).unwrap_or_default());
        let (first, records) = match window.start.saturating_sub(store.offset).checked_div(store.stride) {
            Some(first) => (first, store.records.unwrap_or(u64::MAX)),
            None => (0, 1),
        };
        let starts =
            (first..records).take(MOST_SPANS).map(|at| store.offset.saturating_add(at.saturating_mul(store.stride)));
        runs.extend(starts.map(|start| (start..start.saturating_add(length), Some(store.element), label.clone())));
    }
    if runs.is_empty() {
        let size = data.array.map_or(1, ArrayKind::element_bytes);
        let end = data.byte_length.unwrap_or(u64::MAX).min(window.end);
        let unit = if size == 1 { "bytes" } else { "elements" };
        let label = format!("{unit} {} to {}", window.start / size, end.saturating_sub(1) / size);
        runs.push((0..end, data.array.filter(|_| size > 1), label));
    }
    runs
}

/// Whether a run has bytes in padding, or holds floats where integers are read, or the other way round.
fn is_misread(shader: &Shader, fields: &[Field], span: &Span, kind: Option<ArrayKind>) -> bool {
    let is_float = |kind: ArrayKind| kind.name().starts_with("Float");
    let fits =
        |field: &&Field| shader.scalar(field.ty).zip(kind).is_none_or(|(own, kind)| own.is_float() == is_float(kind));
    let shared = |field: &Field| {
        (field.offset + field.size.unwrap_or(0))
            .min(span.offset + span.size)
            .saturating_sub(field.offset.max(span.offset))
    };
    fields.iter().filter(fits).map(shared).sum::<u64>() < span.size
}

impl Diagram<'_> {
    pub(super) fn layout(&mut self, shader: usize, variable: GlobalId, fillings: &[Filling<'_>]) -> Option<SectionId> {
        let (shader, mut fields) = (&self.app.shaders[shader].shader, Vec::new());
        let variable = &shader[variable];
        let size = flatten(shader, String::new(), variable.ty, 0, 0, &mut fields);
        let spans = fields.iter().map(|field| wgsl_span(shader, field, fillings)).collect();
        let mut strips = vec![Strip { title: shader.type_name(variable.ty), size, spans }];
        let (mut spans, mut reach) = (Vec::new(), 0);
        for filling in fillings {
            let clamp = |offset: i128| u64::try_from(offset.max(0)).unwrap_or(u64::MAX);
            let (low, high) =
                (filling.range.start.min(size), filling.range.end.min(size).max(filling.range.start.min(size)));
            let window = clamp(i128::from(low) - filling.shift)..clamp(i128::from(high) - filling.shift);
            let is_wrong = self.problems.has_layout_mismatch(filling.upload.call);
            for (run, kind, label) in runs(&filling.upload.data, &window) {
                let [offset, end] =
                    [run.start, run.end].map(|at| clamp(i128::from(at) + filling.shift).clamp(low, high));
                let span = Span { offset, size: end.saturating_sub(offset), label, has_problem: false };
                let has_problem = is_wrong && is_misread(shader, &fields, &span, kind);
                spans.extend((span.size > 0).then_some(Span { has_problem, ..span }));
            }
            reach = reach.max(high);
        }
        // Of stores into the same bytes, the finest is shown.
        spans.sort_by_key(|span| (span.offset, span.size));
        spans.dedup_by(|later, kept| later.offset < kept.offset + kept.size);
        if let Some(first) = fillings.first().filter(|_| !spans.is_empty()) {
            let title = if fillings.len() > 1 { "JavaScript".to_owned() } else { first.upload.data.title() };
            strips.push(Strip { title, size: reach, spans });
        }
        (!fields.is_empty())
            .then(|| self.page.section(&format!("Bytes of {}", variable.name), &Section::Layouts(strips)))
    }
}
