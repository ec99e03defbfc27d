//! The mapping of torch.

use crate::site::Rule;

pub(super) fn rule(_name: &str) -> Option<Rule> {
    None
}
