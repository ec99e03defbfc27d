//! Finds the operators of a network in its tensor primitives. Names in the input are never looked at.

mod activations;
mod attention;
mod contractions;
mod forms;
mod frozen_norms;
mod grouping;
mod lane_functions;
mod lanes;
mod layout;
mod operator;
mod reductions;
mod roles;
mod rope;
mod scene;
mod tally;
mod term;

use unlower_eval::Recording;

pub use self::operator::{Basis, Fact, Form, Kind, Operator};
use self::scene::Scene;
use crate::{Depth, Membership, Runs};

/// The operators in the order of execution, the place of each step among them, and whether some patterns were left untried.
pub(crate) fn recognise(recording: &Recording, runs: &Runs, depth: Depth) -> (Vec<Operator>, Vec<Membership>, bool) {
    let mut scene = Scene::of(recording);
    // A pattern goes before those that could take a part of it.
    let softmaxes = lanes::claim_all(&mut scene);
    attention::claim_all(&mut scene, &softmaxes);
    rope::claim_all(&mut scene);
    frozen_norms::claim_all(&mut scene);
    activations::claim_all(&mut scene);
    let is_data = roles::data_nodes(&scene);
    contractions::claim_all(&mut scene, &is_data);
    reductions::claim_all(&mut scene, &is_data);
    grouping::claim_guarded_gathers(&mut scene);
    grouping::claim_rest(&mut scene);
    let has_given_up = scene.has_given_up();
    let (operators, memberships) = tally::finish(&scene, is_data, recording, runs, depth);
    (operators, memberships, has_given_up)
}
