//! From the cases that a reader failed to the features that are to blame.
//!
//! A case has many features, so most of those in a failed case are bystanders. A feature is blamed
//! only for failures that no other accounts for.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Read,
    Refused,
    Misread,
}

/// The features of one case, and what a reader made of it.
pub(super) type Trial<'a> = (BTreeSet<&'a str>, Outcome);

/// The cell of the readers' table for each feature of these cases, which are of one format.
pub(super) fn cells<'a>(trials: &[Trial<'a>]) -> BTreeMap<&'a str, String> {
    let features_of = |trials: &[&Trial<'a>]| -> BTreeSet<&'a str> {
        trials.iter().flat_map(|(features, _)| features).copied().collect()
    };
    let mut open: Vec<&Trial<'a>> = trials.iter().collect();
    let passed: Vec<_> = trials.iter().filter(|(_, outcome)| *outcome == Outcome::Read).collect();
    let cleared = features_of(&passed);
    let mut cells: BTreeMap<_, _> = (features_of(&open).into_iter())
        .map(|feature| (feature, if cleared.contains(feature) { "ok" } else { "?" }.to_owned()))
        .collect();

    // First the features that are alone in their case in never having been read.
    let sole_suspect =
        |(features, _): &Trial<'a>| match features.difference(&cleared).collect::<Vec<_>>()[..] {
            [&only] => Some(only),
            _ => None,
        };
    let mut blamed: BTreeSet<_> = trials.iter().filter_map(sole_suspect).collect();
    loop {
        for &feature in &blamed {
            // A failure that a surer feature accounts for is no evidence against one that is read at times.
            let tally = match cleared.contains(feature) {
                true => Tally::of(feature, open.iter().copied()),
                false => Tally::of(feature, trials),
            };
            cells.insert(feature, format!("{}/{}/{}", tally.refused, tally.misread, tally.cases));
        }
        open.retain(|(features, outcome)| {
            *outcome == Outcome::Read || features.is_disjoint(&blamed)
        });

        // Then, again and again, the one that best accounts for the failures that are left.
        let tallies =
            features_of(&open).into_iter().map(|it| (it, Tally::of(it, open.iter().copied())));
        let suspects: Vec<_> = tallies.filter(|(_, tally)| tally.is_suspicious()).collect();
        let rank = |(feature, tally): &&(&str, Tally)| {
            let is_certain = tally.failed() == tally.cases;
            (is_certain.then(|| precedence(feature)), tally.failed().pow(2) * 1000 / tally.cases)
        };
        let Some((worst, _)) = suspects.iter().max_by_key(rank) else { return cells };
        // Features that are in exactly the same cases cannot be told apart.
        let is_twin = |other: &&str| {
            precedence(other) == precedence(worst)
                && trials.iter().all(|(it, _)| it.contains(other) == it.contains(worst))
        };
        blamed = suspects.iter().map(|(feature, _)| *feature).filter(is_twin).collect();
    }
}

/// Of features that were never read, a format accounts for all that comes with it. A form, such as
/// omitted settings, is the last suspect, since it may only come with codecs that the reader lacks.
fn precedence(feature: &str) -> u8 {
    match feature.split(':').next() {
        Some("format") => 2,
        Some("rule") => 0,
        _ => 1,
    }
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
}

#[test]
fn a_bystander_is_not_blamed() {
    use Outcome::{Misread, Read, Refused};
    let trial = |features: &'static str, outcome| (features.split(' ').collect(), outcome);
    let trials = [
        trial("plain bool", Read),
        trial("plain wide", Read),
        trial("plain wide", Misread),
        trial("packbits bool", Refused),
        trial("packbits bool", Refused),
        trial("packbits int2", Refused),
        trial("packbits wide", Refused),
        trial("vlen string", Refused),
    ];
    let cells: Vec<_> =
        cells(&trials).into_iter().map(|(feature, cell)| format!("{feature} {cell}")).collect();
    assert_eq!(
        cells,
        [
            "bool ok",
            "int2 ?",
            "packbits 4/0/4",
            "plain ok",
            "string 1/0/1",
            "vlen 1/0/1",
            "wide 0/1/2"
        ]
    );
}
