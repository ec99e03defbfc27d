//! What an adapter lets a test choose.

use serde_json::Value;
use unlower_fuzz_core::{Description, Features, Rng, Settings};

const LAYOUTS: [&str; 3] = ["transposed", "strided", "channels_last"];

/// From an adapter's `abilities`.
#[derive(Clone, Default)]
pub struct Choices {
    settings: Vec<(String, Vec<Value>)>,
    /// Whether inputs reach the compiler with their strides.
    has_layouts: bool,
    /// Whether the compiler promises to treat NaN and infinity as eager PyTorch does.
    pub keeps_non_finite: bool,
}

impl Choices {
    pub fn new(adapter: &Description) -> Self {
        Self {
            settings: adapter.choices(),
            has_layouts: adapter.can("layouts"),
            keeps_non_finite: adapter.can("non_finite"),
        }
    }

    /// At most one of the adapter's settings, since tests share a compile only if they agree in those, and now and
    /// then a layout.
    pub fn draw(&self, chance: f64, rng: &mut Rng) -> Settings {
        let mut settings = Settings::new();
        if let Some((name, values)) = rng.choice(&self.settings).filter(|_| rng.f64() < chance) {
            settings.extend(rng.choice(values).map(|value| (name.clone(), value.clone())));
        }
        if self.has_layouts && rng.u8(..4) == 0 {
            settings.extend(rng.choice(LAYOUTS).map(|layout| ("layout".into(), layout.into())));
        }
        settings
    }
}

pub fn setting_features(settings: &Settings) -> Features {
    settings.keys().map(|name| format!("setting:{name}")).collect()
}

/// The settings without each in turn.
pub fn fewer_settings(settings: &Settings) -> impl Iterator<Item = Settings> {
    settings.keys().map(|name| settings.clone().into_iter().filter(|setting| setting.0 != *name).collect())
}
