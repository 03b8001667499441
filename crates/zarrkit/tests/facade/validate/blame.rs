//! From the cases that a reader failed to the features that are to blame.
//!
//! A case has many features, so most of those in a failed case are bystanders. A feature is blamed
//! only if the reader fails a case that has it and reads a control, which has all of that case's
//! others; or if the reader's error names it.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome<'a> {
    Read,
    /// With this error.
    Refused(&'a str),
    Misread,
}

type Features<'a> = BTreeSet<&'a str>;

/// One case, and what a reader made of it.
pub(super) struct Trial<'a> {
    pub(super) features: Features<'a>,
    pub(super) outcome: Outcome<'a>,
    /// Its features then need not be those of the array that failed.
    pub(super) has_several_arrays: bool,
}

impl Trial<'_> {
    fn has(&self, feature: &str) -> bool {
        self.features.contains(feature)
    }

    fn is_read(&self) -> bool {
        self.outcome == Outcome::Read
    }

    /// Whether a case was read that has none of the `suspects`, and all else that this one has.
    fn has_control(&self, suspects: &Features<'_>, trials: &[&Trial<'_>]) -> bool {
        let rest = &self.features - suspects;
        let is_control = |it: &Features<'_>| it.is_superset(&rest) && it.is_disjoint(suspects);
        trials.iter().any(|it| it.is_read() && is_control(&it.features))
    }
}

/// The cell of the readers' table for each feature of these cases, which are of one format.
pub(super) fn cells<'a>(trials: &[Trial<'a>]) -> BTreeMap<&'a str, String> {
    let mut trials: Vec<_> = trials.iter().collect();
    let all = features_of(&trials, |_| true);
    let unread = &all - &features_of(&trials, Trial::is_read);
    let plain = |it: &&'a str| (*it, if unread.contains(it) { "?" } else { "ok" }.to_owned());
    let mut cells: BTreeMap<_, _> = all.iter().map(plain).collect();

    let mut open = trials.clone();
    open.retain(|it| it.is_read() || (it.features.is_disjoint(&unread) && !it.has_several_arrays));
    while let Some((feature, tally)) = least_reliable(&open) {
        cells.insert(feature, tally.cell());
        open.retain(|it| it.is_read() || !it.has(feature));
        trials
            .retain(|it| !(it.has(feature) && it.outcome == Outcome::Misread && tally.misread > 0));
    }

    let lacked = lacked(&trials, &unread);
    for &feature in &lacked {
        // How a case fails says little of this feature if the reader lacks another of the case's.
        let count = |it: &&Trial<'a>| it.features.intersection(&lacked).count();
        let having = || trials.iter().copied().filter(|it| it.has(feature));
        let fewest = having().map(|it| count(&it)).min();
        cells.insert(feature, Tally::of(having().filter(|it| Some(count(it)) == fewest)).cell());
    }
    cells
}

fn features_of<'a>(trials: &[&Trial<'a>], is_wanted: impl Fn(&Trial<'a>) -> bool) -> Features<'a> {
    trials.iter().filter(|it| is_wanted(it)).flat_map(|it| &it.features).copied().collect()
}

/// Of the features that were never read, those that are shown to be a cause.
fn lacked<'a>(trials: &[&Trial<'a>], unread: &Features<'a>) -> Features<'a> {
    if let Some(format) = unread.iter().find(|it| it.starts_with("format:")) {
        return [*format].into();
    }
    let by_control = |trial: &&Trial<'a>| {
        let suspects = &trial.features & unread;
        (!suspects.is_empty() && trial.has_control(&suspects, trials)).then_some(suspects)
    };
    let by_name = |trial: &&Trial<'a>| {
        let Outcome::Refused(error) = trial.outcome else { return None };
        let mut named = &trial.features & unread;
        named.retain(|it| it.strip_prefix("codec:").is_some_and(|name| error.contains(name)));
        (named.len() == 1).then_some(named)
    };
    let gaps: BTreeSet<_> = trials.iter().filter_map(by_control).collect();
    let is_least = |gap: &&Features<'a>| !gaps.iter().any(|it| it != *gap && it.is_subset(gap));
    let chiefs = gaps.iter().filter(is_least).flat_map(|gap| {
        let top = gap.iter().map(|it| rank(it)).max();
        gap.iter().copied().filter(move |it| Some(rank(it)) == top)
    });
    chiefs.chain(trials.iter().filter_map(by_name).flatten()).collect()
}

/// Of features that only come together, a type brings its codec, and either brings a form.
fn rank(feature: &str) -> u8 {
    match feature.split(':').next() {
        Some("type") => 2,
        Some("rule") => 0,
        _ => 1,
    }
}

/// The feature that best accounts for the failures among `open`, though it is read at times.
fn least_reliable<'a>(open: &[&Trial<'a>]) -> Option<(&'a str, Tally)> {
    let features = features_of(open, |it| !it.is_read()).into_iter();
    let suspects = features.map(|it| (it, evidence(it, open))).filter(|(_, it)| it.is_suspicious());
    suspects.max_by_key(|(it, tally)| (tally.failed().pow(2) * 1000 / tally.cases, rank(it)))
}

/// The cases with this feature that were read, and those that failed with no likelier cause.
fn evidence(feature: &str, open: &[&Trial<'_>]) -> Tally {
    let (having, lacking): (Vec<_>, Vec<_>) = open.iter().copied().partition(|it| it.has(feature));
    let elsewhere = features_of(&lacking, |_| true);
    let is_form = |it: &str| it.starts_with("rule:");
    let is_cause = |trial: &Trial<'_>| {
        let alike =
            |all: &[&Trial<'_>]| all.iter().filter(|it| it.outcome == trial.outcome).count();
        let has_stray_error = trial.outcome != Outcome::Misread
            && alike(&lacking) > 0
            && alike(&having) * 2 < having.len();
        let has_other_cause = has_stray_error || trial.features.iter().any(|it| is_form(it));
        // What only comes with the feature is missing from the control too.
        (is_form(feature) || !has_other_cause)
            && trial.has_control(&(&trial.features - &elsewhere), open)
    };
    Tally::of(having.iter().copied().filter(|it| it.is_read() || is_cause(it)))
}

#[derive(Default)]
struct Tally {
    refused: usize,
    misread: usize,
    cases: usize,
}

impl Tally {
    fn of<'t, 'a: 't>(trials: impl Iterator<Item = &'t Trial<'a>>) -> Self {
        trials.fold(Self::default(), |sum, Trial { outcome, .. }| Self {
            refused: sum.refused + usize::from(matches!(outcome, Outcome::Refused(_))),
            misread: sum.misread + usize::from(*outcome == Outcome::Misread),
            cases: sum.cases + 1,
        })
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

mod tests {
    use super::Outcome::{Misread, Read, Refused};
    use super::*;

    fn table(trials: &[(&'static str, Outcome<'static>)]) -> String {
        let trial = |&(features, outcome): &(&'static str, _)| Trial {
            features: features.split(' ').collect(),
            outcome,
            has_several_arrays: false,
        };
        let cells = cells(&trials.iter().map(trial).collect::<Vec<_>>());
        let cells = cells.iter().map(|(feature, cell)| format!("{feature} {cell}"));
        cells.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_bystander_is_not_blamed() {
        let trials = [
            ("plain bool", Read),
            ("plain wide", Read),
            ("plain wide", Misread),
            ("packbits bool", Refused("")),
            ("packbits int2", Refused("")),
            ("vlen type:string", Refused("")),
        ];
        assert_eq!(
            table(&trials),
            "bool ok, int2 ?, packbits 2/0/2, plain ok, type:string 1/0/1, vlen ?, wide 0/1/2"
        );
    }

    #[test]
    fn without_a_control_only_the_error_can_show_the_cause() {
        let trials = [
            ("bool", Read),
            ("zstd", Read),
            ("bool zstd names", Refused("bad")),
            ("bool zstd codec:n5", Refused("no codec n5")),
        ];
        assert_eq!(table(&trials), "bool ok, codec:n5 1/0/1, names ?, zstd ok");
    }

    #[test]
    fn a_feature_is_not_said_to_be_misread_for_anothers_fault() {
        let trials = [
            ("int", Read),
            ("int lz4", Refused("")),
            ("int delta", Misread),
            ("int lz4 delta", Misread),
        ];
        assert_eq!(table(&trials), "delta 0/1/1, int ok, lz4 1/0/1");
    }

    #[test]
    fn an_error_that_comes_without_a_feature_is_not_that_features() {
        let failed = |features| (features, Refused("bad index"));
        let mut trials = vec![failed("byte"), failed("byte"), failed("int")];
        trials.extend([("int", Read), ("byte", Read)].repeat(3));
        assert_eq!(table(&trials), "byte ok, int ok");
    }
}
