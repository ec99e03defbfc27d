//! Which pass is guilty of a failure, found by turning passes off.

use crate::Result;
use crate::cause::{Failure, Kind};
use crate::judge::{Judge, Test};
use crate::protocol::Mode;

impl Judge<'_> {
    /// The last pass without which all is well, or the part of it that is enough. Earlier passes only prepare the
    /// ground for it.
    pub fn guilty_pass(&mut self, test: &Test, failure: &Failure) -> Result<Option<String>> {
        let description = self.description;
        if !description.can_disable {
            return Ok(failure.failed_pass.clone());
        }
        let parts_of = |pass: &str| -> Vec<&str> {
            let parts = description.abilities.get("parts").and_then(|parts| parts.get(pass)?.as_array());
            parts.into_iter().flatten().filter_map(|part| part.as_str()).collect()
        };
        // Each try that hangs takes long, so a hang is only bisected.
        let tries_each = failure.kind != Kind::Hang;
        let mut is_cured = |disabled: &[&str]| self.is_cured(test, failure, disabled);
        let pass = match &failure.failed_pass {
            // Where it stopped is the place to look, even if an earlier pass led it there.
            Some(pass) if parts_of(pass).is_empty() || !is_cured(&[pass])? => return Ok(Some(pass.clone())),
            Some(pass) => Some(pass.as_str()),
            None => first_cure(&suspects(failure, &description.passes), tries_each, &mut is_cured)?,
        };
        let Some(pass) = pass else { return Ok(None) };
        Ok(Some(first_cure(&parts_of(pass), tries_each, is_cured)?.unwrap_or(pass).into()))
    }

    fn is_cured(&mut self, test: &Test, failure: &Failure, disabled: &[&str]) -> Result<bool> {
        let disabled = disabled.iter().map(|&pass| pass.into()).collect();
        let mode = Mode { disabled, ..Mode::new(failure.is_optimised()) };
        if self.try_once(test, &mode)?.is_some() {
            return Ok(false);
        }
        // What reads stray memory may pass by luck.
        self.worker.refresh();
        Ok(self.try_once(test, &mode)?.is_none())
    }
}

/// Each once, and the last to run first.
fn suspects<'a>(failure: &'a Failure, all: &'a [String]) -> Vec<&'a str> {
    // A pass that throws or dies may not be on record.
    let unrecorded = if failure.kind == Kind::WrongResult { &[] } else { all };
    let mut suspects = Vec::new();
    for pass in failure.fired.iter().rev().chain(unrecorded.iter().rev()) {
        if !suspects.contains(&pass.as_str()) {
            suspects.push(pass.as_str());
        }
    }
    suspects
}

/// The first suspect that is a cure by itself, if `tries_each`. Failing that, since a pass may run twice under two
/// names, the last of the fewest from the first that must be off together.
fn first_cure<'a>(
    suspects: &[&'a str],
    tries_each: bool,
    mut is_cured: impl FnMut(&[&str]) -> Result<bool>,
) -> Result<Option<&'a str>> {
    for &suspect in suspects.iter().filter(|_| tries_each) {
        if is_cured(&[suspect])? {
            return Ok(Some(suspect));
        }
    }
    let (mut too_few, mut enough) = (usize::from(tries_each), suspects.len());
    if enough <= too_few || !is_cured(suspects)? {
        return Ok(None);
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *(if is_cured(&suspects[..middle])? { &mut enough } else { &mut too_few }) = middle;
    }
    Ok(Some(suspects[too_few]))
}

#[cfg(test)]
mod tests {
    use super::first_cure;

    /// The answer and the tries, among passes named by letters, if all of `guilty` must be off.
    fn search(passes: &'static str, guilty: &str, tries_each: bool) -> (Option<&'static str>, String) {
        let (suspects, mut tries): (Vec<_>, Vec<_>) = (passes.split_whitespace().collect(), Vec::new());
        let found = first_cure(&suspects, tries_each, |disabled| {
            tries.push(disabled.concat());
            Ok(guilty.split(' ').all(|pass| disabled.contains(&pass)))
        });
        (found.unwrap(), tries.join(" "))
    }

    #[test]
    fn no_set_of_passes_is_tried_twice() {
        assert_eq!(search("a b c", "b", true), (Some("b"), "a b".into()));
        assert_eq!(search("a b c d", "a b", true), (Some("b"), "a b c d abcd ab".into()));
        assert_eq!(search("a b c d", "c", false), (Some("c"), "abcd ab abc".into()));
        assert_eq!(search("a", "a", false), (Some("a"), "a".into()));
        assert_eq!(search("a", "z", true), (None, "a".into()));
        assert_eq!(search("", "z", false), (None, String::new()));
    }
}
