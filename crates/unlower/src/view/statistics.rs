//! What the numbers of a constant are like. Large ones are sampled, so that the time does not grow with the weights.

use hashbrown::HashMap;
use unlower_ir::{AttrId, Attribute, Blob, Dense, DenseLayout, Module, Scalar, Symbol, Type};
use unlower_read::Files;
use unlower_view::{Page, Section, SectionId};

use crate::report::{byte_size, grouped};
use crate::resources;

/// How many elements are read: of all the constants together, and of one at most and at least.
const ELEMENT_BUDGET: u64 = 1 << 23;
const LARGEST_SAMPLE: u64 = 1 << 16;
const SMALLEST_SAMPLE: u64 = 1 << 8;
/// A sample is this many runs of neighbours, which touches few pages of the file.
const RUNS: u64 = 64;
const BINS: usize = 40;
const FEWEST_FOR_HISTOGRAM: usize = 8;

pub(super) struct Statistics<'m> {
    module: &'m Module,
    files: &'m Files,
    resources: HashMap<Symbol, &'m Blob>,
    sample_size: u64,
}

impl<'m> Statistics<'m> {
    pub fn new(module: &'m Module, files: &'m Files, tensors: usize) -> Self {
        let sample_size = (ELEMENT_BUDGET / tensors.max(1) as u64).clamp(SMALLEST_SAMPLE, LARGEST_SAMPLE);
        Self { module, files, resources: module.blobs().collect(), sample_size }
    }

    fn dense(&self, constant: AttrId) -> Option<Dense> {
        let context = &self.module.context;
        match context.plain(constant) {
            Attribute::Dense(dense) => Some((**dense).clone()),
            Attribute::Resource { ty, name } => {
                resources::as_dense(context, context.plain_type(*ty), self.resources.get(name)?)
            }
            _ => None,
        }
    }

    /// The one number that a scalar or a splat has.
    pub fn only_number(&self, constant: AttrId) -> Option<String> {
        let context = &self.module.context;
        let scalar = match context.plain(constant) {
            Attribute::Integer { value, .. } => Scalar::Integer(*value),
            &Attribute::Float { ty, bits } if let Type::Float(kind) = context[ty] => Scalar::Float(kind, bits),
            Attribute::Dense(dense) if dense.layout == DenseLayout::Splat && !dense.is_complex => dense.get(0),
            _ => return None,
        };
        Some(match scalar {
            Scalar::Bool(value) => value.to_string(),
            Scalar::Integer(value) => value.to_string(),
            other => rounded(to_f64(&other)),
        })
    }

    pub fn sections(&self, page: &mut Page, constant: AttrId) -> Vec<SectionId> {
        let context = &self.module.context;
        let (heading, dense) = match context.plain(constant) {
            Attribute::Sparse { values, .. } => ("Values that are given", self.dense(*values)),
            Attribute::Resource { name, .. } if !self.resources.contains_key(name) => {
                return vec![page.section("Values", &Section::Notes(vec!["The file leaves its data out.".into()]))];
            }
            _ => ("Values", self.dense(constant)),
        };
        let Some(dense) = dense.filter(|dense| dense.layout != DenseLayout::Splat && dense.count > 0) else {
            return Vec::new();
        };
        let (total, mut numbers) = (dense.count << u8::from(dense.is_complex), self.sample(&dense));
        let read = numbers.len();
        let mut fields =
            vec![("elements", grouped(dense.count as usize)), ("size", byte_size(dense.data.len() as u64))];
        fields.extend(dense.is_complex.then(|| ("counted", "real and imaginary parts alike".to_owned())));
        fields.extend(((read as u64) < total).then(|| ("sampled", format!("{} of them", grouped(read)))));
        let count = |holds: fn(f64) -> bool| numbers.iter().filter(|&&number| holds(number)).count();
        let special =
            [("zeros", count(|n| n == 0.0)), ("NaN", count(f64::is_nan)), ("infinite", count(f64::is_infinite))];
        numbers.retain(|number| number.is_finite());
        let [low, high] = [f64::min, f64::max].map(|pick| numbers.iter().copied().fold(f64::NAN, pick));
        if !numbers.is_empty() {
            let mean = numbers.iter().map(|number| number / numbers.len() as f64).sum::<f64>();
            let variance = numbers.iter().map(|number| (number - mean).powi(2)).sum::<f64>() / numbers.len() as f64;
            let moments = [("least", low), ("greatest", high), ("mean", mean), ("deviation", variance.sqrt())];
            fields.extend(moments.map(|(name, number)| (name, rounded(number))));
        }
        let share = |(name, count): (_, usize)| {
            (name, format!("{} ({:.1}%)", grouped(count), 100.0 * count as f64 / read as f64))
        };
        fields.extend(special.into_iter().filter(|entry| entry.1 > 0).map(share));
        let heading = if (read as u64) < total { format!("{heading}, from a sample") } else { heading.to_owned() };
        let mut sections = vec![page.section(&heading, &super::panels::fields(fields))];
        if numbers.len() >= FEWEST_FOR_HISTOGRAM && low < high && (high - low).is_finite() {
            let mut counts = vec![0; BINS];
            let bin = |number: &f64| (((number - low) / (high - low) * BINS as f64) as usize).min(BINS - 1);
            numbers.iter().for_each(|number| counts[bin(number)] += 1);
            sections.push(page.section("", &Section::Histogram { low, high, counts }));
        }
        sections
    }

    fn sample(&self, dense: &Dense) -> Vec<f64> {
        let (total, number) = (dense.count << u8::from(dense.is_complex), |index| to_f64(&dense.get(index)));
        if total <= self.sample_size {
            return (0..total).map(number).collect();
        }
        let (length, stride) = (self.sample_size / RUNS, total / RUNS);
        // Each run has another place in its stride, so that they do not all fall on the same columns.
        let start = |run: u64| run * stride + (stride - length) / RUNS * (run * 37 % RUNS);
        let numbers = (0..RUNS).flat_map(|run| start(run)..start(run) + length).map(number).collect();
        self.files.release_pages();
        numbers
    }
}

fn to_f64(scalar: &Scalar) -> f64 {
    match scalar {
        Scalar::Bool(value) => f64::from(*value),
        Scalar::Integer(value) => *value as f64,
        Scalar::WideInteger(value) => value.to_string().parse().unwrap_or(f64::NAN),
        Scalar::Float(kind, bits) => kind.to_f64(*bits),
    }
}

/// To four digits, unless it is a whole number that is not long.
fn rounded(number: f64) -> String {
    let near: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    match near.abs() {
        ..1e10 if number.fract() == 0.0 => number.to_string(),
        1e-3..1e6 => near.to_string(),
        _ => format!("{near:e}"),
    }
}
