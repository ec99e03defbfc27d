//! A harvested call, and the ways in which it may be varied.

use std::sync::Arc;

use unlower_fuzz_core::{Array, Dtype, Program, Rng};
use unlower_fuzz_load::{Argument, Instance};

use super::call::{Call, short_name};
use super::value::Value;
use crate::choices::Choices;

/// New values for some arguments, by their places.
pub type Twist = Vec<(usize, Value)>;

/// What eager PyTorch was seen to take when the call was harvested.
pub struct Freedoms {
    pub twists: Vec<Twist>,
    pub dtypes: Vec<Dtype>,
    pub takes_any_values: bool,
    pub takes_extremes: bool,
}

pub struct Sample {
    pub call: Arc<Call>,
    /// The call of its operator that has the fewest features.
    pub plainest: Arc<Call>,
    pub freedoms: Freedoms,
    pub choices: Arc<Choices>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Twist,
    Dtype,
    Values,
    Constants,
}

const TURNS: [Kind; 7] =
    [Kind::Twist, Kind::Dtype, Kind::Values, Kind::Twist, Kind::Dtype, Kind::Twist, Kind::Constants];

impl Sample {
    fn twisted(&self, twist: &Twist) -> Option<Call> {
        let mut call = Call::clone(&self.call);
        for (place, value) in twist {
            let old = &mut call.arguments.get_mut(*place)?.1;
            *old = value.filled_from(old)?;
        }
        Some(call)
    }

    /// Whole numbers and halves make ties, zeros and thresholds likely.
    fn edge_values(&self, array: &Array, is_extreme: bool, rng: &mut Rng) -> Array {
        let mut pool = match array.dtype() {
            Dtype::Bool => vec![0.0, 1.0],
            Dtype::Float(_) => vec![0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, -1.5, 2.0, 2.5, -2.5, 3.0, -3.0, 6.0],
            // A zero is an error as a divisor.
            _ if self.call.arrays().count() > 1 => vec![1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 4.0, 7.0, -7.0],
            _ => vec![0.0, 1.0, -1.0, 2.0, -2.0, 3.0, -7.0],
        };
        if matches!(array.dtype(), Dtype::Int { is_signed: false, .. }) {
            pool.retain(|number| *number >= 0.0);
        }
        match array.dtype() {
            Dtype::Float(_) if is_extreme && self.choices.keeps_non_finite && rng.bool() => {
                pool.extend([f64::NAN, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
            }
            Dtype::Float(_) if is_extreme => pool.extend([20.0, -20.0, 95.0, -95.0, 1e3, -1e3, 3e4, 1e-3, -1e-3]),
            Dtype::Int { .. } if is_extreme => pool.extend([100.0, 127.0, 255.0, 16_777_217.0]),
            _ => {}
        }
        Array::from_numbers(array.dtype(), array.shape(), |_| pool[rng.usize(..pool.len())])
    }
}

impl Instance for Sample {
    fn operator(&self) -> &str {
        short_name(&self.call.operator)
    }

    fn arguments(&self) -> Vec<(String, Argument)> {
        let named = |(place, (name, value)): (usize, &(Option<String>, Value))| {
            (name.clone().unwrap_or_else(|| place.to_string()), value.argument())
        };
        self.call.arguments.iter().enumerate().map(named).collect()
    }

    fn program(&self) -> Option<Box<dyn Program>> {
        Some(Box::new(Call { relatives: vec![self.plainest.clone()], ..Call::clone(&self.call) }))
    }

    fn varied(&self, turn: u64, rng: &mut Rng) -> Option<Box<dyn Program>> {
        // Operators start at different kinds, so that a short campaign has them all.
        let start: u64 = self.call.operator.bytes().map(u64::from).sum();
        let first = TURNS[(turn.wrapping_add(start) % TURNS.len() as u64) as usize];
        let is_due = |kind, rng: &mut Rng| kind == first || rng.u8(..5) == 0;
        let Freedoms { twists, dtypes, takes_any_values, takes_extremes } = &self.freedoms;

        let twist = rng.choice(twists).filter(|_| is_due(Kind::Twist, rng));
        let mut call = twist.map_or_else(|| Some(Call::clone(&self.call)), |twist| self.twisted(twist))?;
        // Each freedom was tried alone. Floats are alike enough to be changed together with a shape or an argument.
        let fitting: Vec<Dtype> = (dtypes.iter().copied())
            .filter(|&dtype| Some(dtype) != call.dtype() && (twist.is_none() || *takes_extremes || dtype.is_float()))
            .collect();
        if let Some(dtype) = rng.choice(fitting).filter(|_| is_due(Kind::Dtype, rng)) {
            call = call.retyped(dtype);
        }
        if *takes_any_values && (is_due(Kind::Values, rng) || call.dtype() == Some(Dtype::Bool)) {
            let is_extreme = *takes_extremes && rng.bool();
            call = call.with_data(|array| self.edge_values(array, is_extreme, rng));
        }
        if is_due(Kind::Constants, rng) {
            let input = rng.usize(..call.arrays().count().max(1));
            call = call.with_constants(|number| number != input);
        }
        call.settings = self.choices.draw(0.25, rng);
        let is_varied = call.arguments != self.call.arguments || !call.settings.is_empty();
        call.relatives = vec![self.plainest.clone(), self.call.clone()];
        is_varied.then(|| Box::new(call) as _)
    }
}
