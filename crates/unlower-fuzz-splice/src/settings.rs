//! Pass sequences and other settings that an adapter offers.

use serde_json::Value;
use unlower_fuzz_core::{Description, Rng, Settings};

use crate::chance::Chance;

pub struct Options {
    passes: Vec<Value>,
    /// Each setting, with its possible values.
    choices: Vec<(String, Vec<Value>)>,
}

impl Options {
    pub fn of(adapter: &Description) -> Self {
        let passes = adapter.abilities.get("passes").and_then(Value::as_array).cloned().unwrap_or_default();
        Self { passes, choices: adapter.choices() }
    }

    /// Many tests keep the defaults, which most users run.
    pub fn draw(&self, settings: &mut Settings, rng: &mut Rng) {
        if !self.passes.is_empty() && rng.bool() {
            let sequence = (0..rng.usize(1..=8)).filter_map(|_| rng.choice(&self.passes).cloned());
            settings.insert("passes".into(), sequence.collect());
        }
        for _ in 0..rng.weighted(&[(15, 0), (4, 1), (1, 2)]) {
            let Some((name, values)) = rng.choice(&self.choices) else { return };
            settings.extend(rng.choice(values).map(|value| (name.clone(), value.clone())));
        }
    }
}
