//! From the cases that a reader failed to the features that are to blame.
//!
//! A case has many features, so most of those in a failed case are bystanders. A feature is blamed
//! only if the reader fails a case that has it, and reads one that has all of that case's others.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Read,
    Refused,
    Misread,
}

type Features<'a> = BTreeSet<&'a str>;

/// The features of one case, and what a reader made of it.
pub(super) type Trial<'a> = (Features<'a>, Outcome);

/// The cell of the readers' table for each feature of these cases, which are of one format.
pub(super) fn cells<'a>(trials: &[Trial<'a>]) -> BTreeMap<&'a str, String> {
    let all = features_of(trials);
    let read = features_of(trials.iter().filter(|(_, outcome)| *outcome == Outcome::Read));
    let unread = &all - &read;
    let mut cells: BTreeMap<_, _> =
        all.iter().map(|it| (*it, if read.contains(it) { "ok" } else { "?" }.to_owned())).collect();

    let lacked = lacked(trials, &unread);
    for &feature in &lacked {
        // How a case fails says little of this feature if the reader lacks another of the case's.
        let count = |(it, _): &&Trial<'a>| it.intersection(&lacked).count();
        let having = || trials.iter().filter(|(it, _)| it.contains(feature));
        let fewest = having().map(|it| count(&it)).min();
        let plainest = having().filter(|it| Some(count(it)) == fewest);
        cells.insert(feature, Tally::of(feature, plainest).cell());
    }

    let mut open: Vec<_> = trials.iter().filter(|(it, _)| it.is_disjoint(&unread)).collect();
    while let Some((feature, tally)) = least_reliable(&open) {
        cells.insert(feature, tally.cell());
        open.retain(|(it, outcome)| *outcome == Outcome::Read || !it.contains(feature));
    }
    cells
}

fn features_of<'t, 'a: 't>(trials: impl IntoIterator<Item = &'t Trial<'a>>) -> Features<'a> {
    trials.into_iter().flat_map(|(features, _)| features).copied().collect()
}

/// Whether a case was read that has none of the `suspects`, and all else that `failed` has.
fn has_control<'t, 'a: 't>(
    failed: &Features<'a>,
    suspects: &Features<'a>,
    trials: impl IntoIterator<Item = &'t Trial<'a>>,
) -> bool {
    let rest = failed - suspects;
    trials.into_iter().any(|(it, outcome)| {
        *outcome == Outcome::Read && it.is_superset(&rest) && it.is_disjoint(suspects)
    })
}

/// Of the features that were never read, those that are shown to be a cause.
fn lacked<'a>(trials: &[Trial<'a>], unread: &Features<'a>) -> Features<'a> {
    if let Some(format) = unread.iter().find(|it| it.starts_with("format:")) {
        return [*format].into();
    }
    let gap = |(features, _): &Trial<'a>| {
        let suspects = features & unread;
        (!suspects.is_empty() && has_control(features, &suspects, trials)).then_some(suspects)
    };
    let gaps: BTreeSet<_> = trials.iter().filter_map(gap).collect();
    let is_least = |gap: &&Features<'a>| !gaps.iter().any(|it| it != *gap && it.is_subset(gap));
    let least = gaps.iter().filter(is_least);
    least.flat_map(|gap| gap.iter().copied().filter(|it| rank(it) == top_rank(gap))).collect()
}

/// Of features that only come together, a type brings its codec, and either brings a form.
fn rank(feature: &str) -> u8 {
    match feature.split(':').next() {
        Some("type") => 2,
        Some("rule") => 0,
        _ => 1,
    }
}

fn top_rank(features: &Features<'_>) -> u8 {
    features.iter().map(|it| rank(it)).max().unwrap_or_default()
}

/// The feature that best accounts for the failures among `open`, though it is read at times.
fn least_reliable<'a>(open: &[&Trial<'a>]) -> Option<(&'a str, Tally)> {
    let trials = || open.iter().copied();
    let is_shown = |feature: &'a str| {
        // What only comes with the feature is missing from the control too.
        let without = features_of(trials().filter(|(it, _)| !it.contains(feature)));
        let mut failed = trials().filter(|(it, got)| *got != Outcome::Read && it.contains(feature));
        failed.any(|(it, _)| has_control(it, &(it - &without), trials()))
    };
    let tallies = features_of(trials()).into_iter().map(|it| (it, Tally::of(it, trials())));
    let suspects = tallies.filter(|(it, tally)| tally.is_suspicious() && is_shown(it));
    suspects.max_by_key(|(it, tally)| (tally.failed().pow(2) * 1000 / tally.cases, rank(it)))
}

struct Tally {
    refused: usize,
    misread: usize,
    cases: usize,
}

impl Tally {
    fn of<'t, 'a: 't>(feature: &str, trials: impl IntoIterator<Item = &'t Trial<'a>>) -> Self {
        let having = trials.into_iter().filter(|(features, _)| features.contains(feature));
        let outcomes: Vec<_> = having.map(|(_, outcome)| *outcome).collect();
        let count = |wanted| outcomes.iter().filter(|&&outcome| outcome == wanted).count();
        Self {
            refused: count(Outcome::Refused),
            misread: count(Outcome::Misread),
            cases: outcomes.len(),
        }
    }

    /// Whether half of the cases failed, or a quarter and more than one.
    fn is_suspicious(&self) -> bool {
        self.failed() * if self.failed() > 1 { 4 } else { 2 } >= self.cases
    }

    fn failed(&self) -> usize {
        self.refused + self.misread
    }

    fn cell(&self) -> String {
        format!("{}/{}/{}", self.refused, self.misread, self.cases)
    }
}

fn table(trials: &[(&'static str, Outcome)]) -> String {
    let trials: Vec<_> = trials.iter().map(|(it, got)| (it.split(' ').collect(), *got)).collect();
    let cells = cells(&trials).into_iter().map(|(feature, cell)| format!("{feature} {cell}"));
    cells.collect::<Vec<_>>().join(", ")
}

#[test]
fn a_bystander_is_not_blamed() {
    use Outcome::{Misread, Read, Refused};
    let trials = [
        ("plain bool", Read),
        ("plain wide", Read),
        ("plain wide", Misread),
        ("packbits bool", Refused),
        ("packbits bool", Refused),
        ("packbits int2", Refused),
        ("packbits wide", Refused),
        ("vlen type:string", Refused),
    ];
    assert_eq!(
        table(&trials),
        "bool ok, int2 ?, packbits 4/0/4, plain ok, type:string 1/0/1, vlen ?, wide 0/1/2"
    );
}

#[test]
fn a_case_unlike_any_that_was_read_convicts_nothing() {
    use Outcome::{Read, Refused};
    let trials = [("bool", Read), ("zstd", Read), ("bool zstd names", Refused)];
    assert_eq!(table(&trials), "bool ok, names ?, zstd ok");
}

#[test]
fn a_feature_is_not_said_to_be_misread_for_anothers_fault() {
    use Outcome::{Misread, Read, Refused};
    let trials =
        [("int", Read), ("int lz4", Refused), ("int delta", Misread), ("int lz4 delta", Misread)];
    assert_eq!(table(&trials), "delta 0/1/1, int ok, lz4 1/0/1");
}
