//! Sets of LLVM major versions.

use std::ops::{BitAnd, BitOr, RangeInclusive};

/// The versions that the tables know.
const KNOWN: RangeInclusive<u32> = 16..=24;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Versions(u32);

impl Versions {
    pub const ALL: Self = Self::since(*KNOWN.start());
    /// Those that have properties, and the `<{…}>` syntax for them.
    pub const WITH_PROPERTIES: Self = Self::since(17);

    pub const fn since(first: u32) -> Self {
        Self::between(first, *KNOWN.end())
    }

    pub fn nearest_to(version: u32) -> Self {
        let known = version.clamp(*KNOWN.start(), *KNOWN.end());
        Self::between(known, known)
    }

    pub const fn between(first: u32, last: u32) -> Self {
        Self((2 << last) - (1 << first))
    }

    /// Reads a table's column: `19,20`, `16-18`, `21-` or `*`.
    pub fn parse(column: &str) -> Option<Self> {
        column.split(',').try_fold(Self::default(), |all, part| {
            let part = match part.split_once('-') {
                _ if part == "*" => Self::ALL,
                Some((first, "")) => Self::since(first.parse().ok()?),
                Some((first, last)) => Self::between(first.parse().ok()?, last.parse().ok()?),
                None => Self::between(part.parse().ok()?, part.parse().ok()?),
            };
            Some(all | part)
        })
    }

    /// The LLVM version in a bytecode producer string such as `MLIR19.0.0git`.
    pub fn of_producer(producer: &str) -> Option<u32> {
        producer.strip_prefix("MLIR")?.split('.').next()?.parse().ok()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn members(self) -> impl Iterator<Item = u32> {
        KNOWN.filter(move |member| self.0 >> member & 1 == 1)
    }

    pub fn oldest(self) -> u32 {
        self.members().next().unwrap_or(*KNOWN.start())
    }

    pub fn newest(self) -> u32 {
        self.0.checked_ilog2().unwrap_or(0)
    }

    /// How far the nearest member is from `version`; from the newest known one, if none is given.
    pub fn distance(self, version: Option<u32>) -> u32 {
        let version = version.unwrap_or(*KNOWN.end());
        self.members().map(|member| member.abs_diff(version)).min().unwrap_or(u32::MAX)
    }
}

impl BitAnd for Versions {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Versions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
