//! What an app's kernels compute, which is found out when it is first asked for.

use std::sync::{Arc, OnceLock};

use unlower_lift::{Kernel, Operator, Recognition};
use unlower_read::{Loaded, Reading};
use unlower_webgpu::{App, Problem};

use super::WebGpuAnalysis;
use crate::analysis::on_large_stack;
use crate::report::{first, grouped};
use crate::{Analysis, Error, Options};

const MOST_REASONS: usize = 8;

/// Analyses of one input may share it, so that its kernels run once. It has `None` if nothing computes.
pub(crate) type SharedRecognition = Arc<OnceLock<Option<Recognised>>>;

pub(crate) struct Recognised {
    /// Its module is in `network`.
    recognition: Recognition,
    /// For a lone shader, the app that has one dispatch for each compute entry point.
    stand_in: Option<App>,
    network: Option<Arc<Analysis>>,
    /// The app's and the recognition's.
    limitations: Vec<String>,
}

/// A line for each reason, such as `dispatches 3, 9: it has no output`.
pub(crate) fn by_reason<'a>(unknown: impl IntoIterator<Item = (usize, &'a str)>) -> Vec<String> {
    let mut groups = hashbrown::HashMap::<&str, Vec<usize>>::new();
    unknown.into_iter().for_each(|(dispatch, reason)| groups.entry(reason).or_default().push(dispatch));
    let mut groups: Vec<_> = groups.into_iter().map(|(reason, dispatches)| (dispatches, reason)).collect();
    groups.sort();
    let line = |(dispatches, reason): (Vec<usize>, &str)| {
        let noun = if dispatches.len() == 1 { "dispatch" } else { "dispatches" };
        format!("{noun} {}: {reason:.300}", first(dispatches.iter().map(usize::to_string), 6).join(", "))
    };
    first(groups.into_iter().map(line), MOST_REASONS)
}

/// The dispatches that are not understood, each with the reason.
fn unknown(recognition: &Recognition) -> impl Iterator<Item = (usize, &str)> {
    let kernels = recognition.kernels.iter().enumerate();
    kernels.filter_map(|(dispatch, kernel)| Some((dispatch, kernel.unknown.as_deref()?)))
}

/// What the module of all that is understood lacks, a sentence each.
fn gaps(recognition: &Recognition) -> Vec<String> {
    let unknown = by_reason(unknown(recognition)).into_iter().map(|line| format!("Not in the network: {line}."));
    let assumed = recognition.kernels.iter().filter(|kernel| kernel.is_assumed && kernel.unknown.is_none()).count();
    let assumed = (assumed > 0).then(|| {
        format!(
            "Sizes are made up for the dispatches that depend on run time, of which there are {}.",
            grouped(assumed)
        )
    });
    unknown.chain(assumed).collect()
}

impl WebGpuAnalysis {
    fn recognise(&self) -> Option<Recognised> {
        let is_compute = |entry: &unlower_wgsl::EntryPoint| entry.stage == unlower_wgsl::Stage::Compute;
        let shader = self.shader().filter(|shader| shader.entry_points.iter().any(is_compute));
        if shader.is_none() && self.app.dispatches.is_empty() {
            return None;
        }
        self.progress.begin("recognising kernels");
        let progress = &self.progress;
        let count = |done, total| progress.advance(format_args!("recognising kernels: {done} of {total}"));
        let (mut recognition, stand_in) = match shader {
            Some(shader) => {
                let (recognition, app) = Recognition::of_shader(&shader.source, &count);
                (recognition, Some(app))
            }
            None => (Recognition::of(&self.app, &count), None),
        };
        progress.begin("analysing the network");
        let mut module = std::mem::take(&mut recognition.module);
        let limitations = [&self.app.list.limitations[..], &recognition.limitations].concat();
        module.limitations.extend([gaps(&recognition), limitations.clone()].concat());
        let has_ops = recognition.operators.iter().any(|operator| !operator.nodes.is_empty());
        let origin = Loaded { source: self.stored.clone(), files: self.files.clone() };
        let network = has_ops.then(|| Arc::new(Analysis::of(Reading::recovered(module, origin), Options::default())));
        Some(Recognised { recognition, stand_in, network, limitations })
    }

    pub(crate) fn leave_kernels_unrecognised(&mut self) {
        self.recognised = Arc::new(OnceLock::from(None));
    }

    fn recognised(&self) -> Option<&Recognised> {
        self.recognised.get_or_init(|| on_large_stack(|| self.recognise())).as_ref()
    }

    /// What is missing or uncertain, a sentence each.
    pub fn limitations(&self) -> &[String] {
        self.recognised().map_or(&self.app.list.limitations, |recognised| &recognised.limitations)
    }

    /// `None` if the analysis is brief, or nothing computes. Its `module` is empty: see [`Self::network`].
    pub(crate) fn recognition(&self) -> Option<&Recognition> {
        self.recognised().map(|recognised| &recognised.recognition)
    }

    /// Both are empty with no recognition.
    pub(crate) fn operators_and_kernels(&self) -> (&[Operator], &[Kernel]) {
        self.recognition().map_or((&[], &[]), |recognition| (&recognition.operators, &recognition.kernels))
    }

    /// The app whose dispatches the recognition numbers: this one, or a lone shader's stand-in.
    pub(crate) fn recognised_app(&self) -> &App {
        self.recognised().and_then(|recognised| recognised.stand_in.as_ref()).unwrap_or(&self.app)
    }

    /// All that is understood of the kernels, as ONNX operators. An operator's `nodes` are its ops.
    pub(crate) fn network(&self) -> Option<&Arc<Analysis>> {
        self.recognised()?.network.as_ref()
    }

    /// What running the kernels shows to be wrong with them.
    pub(crate) fn kernel_problems(&self) -> &[Problem] {
        self.recognition().map_or(&[], |recognition| &recognition.problems)
    }

    /// All that is understood of the kernels, as a module of ONNX operators to query, print or compare. What an
    /// unknown kernel writes is an input, and [`Analysis::limitations`] says so.
    ///
    /// # Errors
    /// If no kernel is understood.
    pub fn into_network(self) -> Result<Analysis, Error> {
        let refusal = self.no_network();
        let recognised = Arc::into_inner(self.recognised).and_then(OnceLock::into_inner).flatten();
        recognised.and_then(|recognised| Arc::into_inner(recognised.network?)).ok_or(refusal)
    }

    /// Why there is no network, if there is none.
    pub(crate) fn no_network(&self) -> Error {
        let reason = match self.recognition() {
            Some(recognition) => {
                let lines = ["no kernel is understood".to_owned()].into_iter().chain(by_reason(unknown(recognition)));
                lines.collect()
            }
            None => vec!["no compute dispatch is found".to_owned()],
        };
        Error::no_network(&reason)
    }
}
