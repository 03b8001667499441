//! What the counts mean, for someone who sees them for the first time.

use std::fmt;

use super::Report;
use crate::case::Kind;
use crate::outcome::{Fault, Status};

const KINDS: [(Kind, &str); 3] = [
    (Kind::Valid, "valid stores read"),
    (
        Kind::Deviating,
        "deviating stores read: they break a rule as real writers do, so an error is no failure",
    ),
    (Kind::Refused, "invalid or damaged stores refused"),
];

/// The worst come first.
const FAULTS: [(Fault, &str); 12] = [
    (Fault::WrongValue, "the wrong elements or shape, and no error"),
    (
        Fault::Accepted,
        "no error for an invalid or damaged store, or for a value that cannot be stored",
    ),
    (Fault::Crashed, "the program ended, or printed something that is no answer"),
    (Fault::TimedOut, "no answer in time"),
    (Fault::WrongMetadata, "the wrong type, attributes, dimension names or children"),
    (
        Fault::Rejected,
        "an error where none was due; for a feature that you lack, answer `unsupported`",
    ),
    (Fault::WrongLayout, "a written store has other settings or keys than were asked for"),
    (Fault::Invalid, "the validator finds fault with a written store"),
    (Fault::WrongReason, "another message or rule code than --strict requires"),
    (Fault::Unsupported, "a feature is lacking, which --strict does not allow"),
    (Fault::NoLongerFails, "a known failure passes now: take it off the list"),
    (Fault::BrokenCase, "the case's own files cannot be used"),
];

const NO_FAILURES: [(Status, &str, &str); 3] = [
    (Status::Known, "known", "on the list of known failures"),
    (Status::Unsupported, "unsupported", "a feature is lacking; --verbose says which"),
    (Status::Skipped, "skipped", "more than one answer is allowed, or HTTP has no listing for it"),
];

pub(super) struct Summary<'a>(pub &'a Report);

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let judged = || self.0.cases.iter().filter(|outcome| outcome.status() != Status::Skipped);
        if judged().all(|outcome| outcome.status() == Status::Passed) {
            return Ok(());
        }
        let score = |kind| {
            let cases = judged().filter(|outcome| outcome.kind == kind);
            (
                cases.clone().filter(|outcome| outcome.status() == Status::Passed).count(),
                cases.count(),
            )
        };
        if !self.0.is_of_writer {
            for ((passed, all), label) in KINDS.map(|(kind, label)| (score(kind), label)) {
                if all > 0 {
                    writeln!(f, "{passed:>5} of {all:<4} {label}")?;
                }
            }
            if matches!((score(Kind::Valid), score(Kind::Refused)), ((0, 1..), (1.., _))) {
                writeln!(f, "No valid store was read, so the refusals prove nothing.")?;
            }
            writeln!(f)?;
        }
        for (fault, meaning) in FAULTS {
            let failed = judged().filter(|outcome| outcome.status() == Status::Failed);
            let count = failed.filter(|outcome| outcome.fault() == Some(fault)).count();
            if count > 0 {
                writeln!(f, "{count:>5} {:<15} {meaning}", fault.to_string())?;
            }
        }
        for (status, word, meaning) in NO_FAILURES {
            let count = self.0.count(status);
            if count > 0 {
                writeln!(f, "{count:>5} {word:<15} no failure: {meaning}")?;
            }
        }
        writeln!(f)
    }
}
