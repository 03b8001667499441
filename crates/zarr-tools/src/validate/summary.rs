//! What a validation comes to.

use std::collections::BTreeSet;

use serde::Serialize;
use zarr_json::Class;

use crate::Finding;

/// The result of [`Validator::run`](crate::Validator::run).
///
/// It serialises as an object with `findings` and `summary`, which is what
/// `zarrkit validate --json` prints. Later versions may add members, and keep those that there are.
#[derive(Clone, Debug, Serialize)]
pub struct Validation {
    findings: Vec<Finding>,
    summary: ValidationSummary,
}

impl Validation {
    pub(super) fn new(findings: Vec<Finding>, summary: ValidationSummary) -> Self {
        Self { findings, summary }
    }

    /// The problems, in the order in which they were found.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The verdict and the counts.
    pub fn summary(&self) -> &ValidationSummary {
        &self.summary
    }
}

/// The verdict on a store, and how much was checked and found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ValidationSummary {
    passed: bool,
    strict: bool,
    findings: ClassCounts,
    pub(super) arrays: u64,
    pub(super) groups: u64,
    pub(super) chunks: Option<ChunkCounts>,
    pub(super) features: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
struct ClassCounts {
    invalid: u64,
    unsupported: u64,
    deviation: u64,
    advice: u64,
}

impl ClassCounts {
    fn of(&mut self, class: Class) -> &mut u64 {
        match class {
            Class::Unsupported => &mut self.unsupported,
            Class::Deviation => &mut self.deviation,
            Class::Advice => &mut self.advice,
            _ => &mut self.invalid,
        }
    }
}

impl ValidationSummary {
    pub(super) fn new(strict: bool, data: bool) -> Self {
        Self { passed: true, strict, chunks: data.then(ChunkCounts::default), ..Self::default() }
    }

    pub(super) fn add(&mut self, class: Class) {
        *self.findings.of(class) += 1;
        self.passed &= class == Class::Advice || (class == Class::Deviation && !self.strict);
    }

    /// Whether nothing is invalid or unsupported, nor, for a strict validator, a deviation.
    pub fn passed(&self) -> bool {
        self.passed
    }

    /// The number of findings of this class.
    pub fn count(&self, class: Class) -> u64 {
        *{ self.findings }.of(class)
    }

    /// The number of arrays, sound or not.
    pub fn arrays(&self) -> u64 {
        self.arrays
    }

    /// The number of groups, sound or not.
    pub fn groups(&self) -> u64 {
        self.groups
    }

    /// The chunks of the arrays whose metadata is sound, if data was checked.
    pub fn chunks(&self) -> Option<ChunkCounts> {
        self.chunks
    }

    /// What the sound nodes use, in order, as the conformance suite's tags such as `codec:zstd`.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().map(String::as_str)
    }
}

/// Counts of the keys under arrays. A shard counts as one chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ChunkCounts {
    pub(super) sound: u64,
    pub(super) bad: u64,
    pub(super) missing: u64,
    pub(super) stray: u64,
}

impl ChunkCounts {
    /// The chunks that are stored, and decode.
    pub fn sound(self) -> u64 {
        self.sound
    }

    /// The chunks that cannot be read or decoded.
    pub fn bad(self) -> u64 {
        self.bad
    }

    /// The chunks that are not stored, and so read as the fill value. It stops at `u64::MAX`.
    pub fn missing(self) -> u64 {
        self.missing
    }

    /// The keys that are neither metadata nor chunks of their array.
    pub fn stray(self) -> u64 {
        self.stray
    }

    pub(super) fn add(&mut self, other: Self) {
        self.sound += other.sound;
        self.bad += other.bad;
        self.missing = self.missing.saturating_add(other.missing);
        self.stray += other.stray;
    }
}
