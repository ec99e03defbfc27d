//! The mapping of upstream.

use crate::site::Rule;

pub(super) fn rule(_name: &str) -> Option<Rule> {
    None
}
