//! Tells which function of a lane a term is, by running it on test numbers.

use super::scene::Scene;
use super::term::{Cut, Term};

/// Constants may have been rounded to `bf16`.
pub(super) const TOLERANCE: f64 = 8e-3;
const SAMPLES: [f64; 6] = [0.83, -1.37, 1.91, 0.21, -0.52, 2.44];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Function {
    Softmax { is_log: bool },
    Norm { is_centred: bool, epsilon: f64, gain: f64 },
}

/// A test lane, and what the term makes of it.
struct Trial {
    inputs: Vec<f64>,
    outputs: Vec<f64>,
    weights: Vec<f64>,
}

impl Trial {
    fn run(scene: &Scene<'_>, term: &Term, cut: Cut, scale: f64, shift: f64) -> Option<Self> {
        let size = term.lane.as_ref()?.count();
        let distinct = size.min(SAMPLES.len() as u64);
        let weights: Vec<f64> =
            (0..distinct).map(|index| (size / distinct + u64::from(index < size % distinct)) as f64).collect();
        let inputs: Vec<f64> = SAMPLES[..distinct as usize].iter().map(|sample| (sample + shift) * scale).collect();
        Some(Self { outputs: term.run(scene, cut, &inputs, &weights)?, inputs, weights })
    }

    fn sum(&self, each: impl Fn(f64) -> f64) -> f64 {
        self.inputs.iter().zip(&self.weights).map(|(&input, weight)| each(input) * weight).sum()
    }

    fn mean(&self, each: impl Fn(f64) -> f64) -> f64 {
        self.sum(each) / self.sum(|_| 1.0)
    }

    fn is_softmax(&self, is_log: bool) -> bool {
        let total = self.sum(f64::exp).ln();
        self.inputs
            .iter()
            .zip(&self.outputs)
            .all(|(input, &output)| (input - total - if is_log { output } else { output.ln() }).abs() < TOLERANCE)
    }

    /// If the outputs are `slope * (input - centre) + shift`: the slope, the shift, and the mean square about the centre.
    fn line(&self, is_centred: bool) -> Option<[f64; 3]> {
        let (slope, centre) = (
            (self.outputs[0] - self.outputs[1]) / (self.inputs[0] - self.inputs[1]),
            if is_centred { self.mean(|input| input) } else { 0.0 },
        );
        let shift = self.outputs[0] - slope * (self.inputs[0] - centre);
        let fits = |(input, output): (&f64, &f64)| {
            (slope * (input - centre) + shift - output).abs() < 1e-6 * (1.0 + output.abs())
        };
        (slope != 0.0 && self.inputs.iter().zip(&self.outputs).all(fits))
            .then(|| [slope, shift, self.mean(|input| (input - centre).powi(2))])
    }
}

pub(super) fn name(scene: &Scene<'_>, term: &Term, cut: Cut) -> Option<Function> {
    let trials = [(0.5, 1.0), (1.5, -1.7), (4.0, 0.2), (1e-5, 0.0)]
        .map(|(scale, shift)| Trial::run(scene, term, cut, scale, shift));
    let trials: Vec<Trial> = trials.into_iter().collect::<Option<_>>()?;
    // Only a lane of very small powers shows a constant that is added to their sum.
    let low = Trial::run(scene, term, cut, 1.0, -30.0)?;
    let softmax =
        [false, true].into_iter().find(|&is_log| trials.iter().chain([&low]).all(|trial| trial.is_softmax(is_log)));
    softmax
        .map(|is_log| Function::Softmax { is_log })
        .or_else(|| [true, false].into_iter().find_map(|is_centred| norm(&trials, is_centred)))
}

/// A norm's slope is `gain / sqrt(mean square + epsilon)`, and its shift is always the same.
fn norm(trials: &[Trial], is_centred: bool) -> Option<Function> {
    let lines: Vec<[f64; 3]> = trials.iter().map(|trial| trial.line(is_centred)).collect::<Option<_>>()?;
    let [small, middle, large, tiny] = lines[..] else { return None };
    let gain_squared = (large[2] - small[2]) / (large[0].powi(-2) - small[0].powi(-2));
    let epsilon = (gain_squared * tiny[0].powi(-2) - tiny[2]).max(0.0);
    let gain = gain_squared.sqrt().copysign(large[0]);
    let fits = |[slope, shift, square]: [f64; 3]| {
        (slope * (square + epsilon).sqrt() / gain - 1.0).abs() < TOLERANCE
            && ((shift - large[1]) / gain).abs() < 2.0 * TOLERANCE
    };
    let epsilon = if epsilon < 1e-4 * tiny[2] { 0.0 } else { epsilon };
    (epsilon <= 1.0 && [small, middle, large].into_iter().all(fits)).then_some(Function::Norm {
        is_centred,
        epsilon,
        gain,
    })
}
