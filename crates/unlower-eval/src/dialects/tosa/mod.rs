//! The mapping of tosa.

use crate::site::Rule;

pub(super) fn rule(_name: &str) -> Option<Rule> {
    None
}
