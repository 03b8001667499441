//! What overlapping changes to a one-dimensional array allow a read to see.
//!
//! An element that is read must come from a change that began before the read ended, unless an
//! acknowledged change to that element lies wholly between the two.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// What an element reads as that was never written, was erased, or lies past the end.
pub(super) const FILL: i64 = 0;

#[derive(Debug)]
pub(super) enum Effect {
    /// Sets the elements from this index on.
    Set(u64, Vec<i64>),
    /// Erases the elements from this index on.
    Cut(u64),
    /// Sets the first elements, and erases the others.
    Replace(Vec<i64>),
    /// Sets some elements, though it is not known which.
    SetSomewhere(Vec<i64>),
    Nothing,
}

#[derive(Debug)]
struct Change {
    time: Range<u64>,
    effect: Effect,
    is_acknowledged: bool,
}

impl Change {
    fn value_at(&self, index: u64) -> Option<i64> {
        match &self.effect {
            Effect::Set(start, values) => values.get(index.checked_sub(*start)? as usize).copied(),
            Effect::Cut(start) => (index >= *start).then_some(FILL),
            Effect::Replace(values) => Some(values.get(index as usize).copied().unwrap_or(FILL)),
            Effect::SetSomewhere(_) | Effect::Nothing => None,
        }
    }

    fn may_give(&self, index: u64, value: i64) -> bool {
        match &self.effect {
            Effect::SetSomewhere(values) => values.contains(&value),
            _ => self.value_at(index) == Some(value),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct History {
    clock: AtomicU64,
    changes: Mutex<Vec<Change>>,
    reads: Mutex<Vec<(Range<u64>, Vec<i64>)>>,
}

impl History {
    fn timed<T>(&self, work: impl FnOnce() -> T) -> (Range<u64>, T) {
        let start = self.clock.fetch_add(1, SeqCst);
        let result = work();
        (start..self.clock.fetch_add(1, SeqCst), result)
    }

    /// Records what `change` may have done and whether it was acknowledged, and gives the latter.
    pub(super) fn change(&self, change: impl FnOnce() -> (Effect, bool)) -> bool {
        let (time, (effect, is_acknowledged)) = self.timed(change);
        self.changes.lock().unwrap().push(Change { time, effect, is_acknowledged });
        is_acknowledged
    }

    /// Records all of the array, if `read` gives it, and tells whether it did.
    pub(super) fn read(&self, read: impl FnOnce() -> Option<Vec<i64>>) -> bool {
        let (time, values) = self.timed(read);
        values.map(|values| self.reads.lock().unwrap().push((time, values))).is_some()
    }

    /// A sentence on the first element, of the first `length`, that any read saw and should not have.
    pub(super) fn violation(&self, length: u64) -> Option<String> {
        let (changes, reads) = (self.changes.lock().unwrap(), self.reads.lock().unwrap());
        let mut elements =
            reads.iter().flat_map(|read| (0..length).map(move |index| (read, index)));
        elements.find_map(|((time, values), index)| {
            let value = values.get(index as usize).copied().unwrap_or(FILL);
            let is_due = |it: &&Change| {
                it.is_acknowledged && it.time.end < time.start && it.value_at(index).is_some()
            };
            let due = changes.iter().filter(is_due).max_by_key(|it| it.time.start)?;
            let is_source = |it: &Change| {
                it.time.start < time.end
                    && it.time.end > due.time.start
                    && it.may_give(index, value)
            };
            // A copy first finishes an earlier one that failed while it replaced the array.
            let is_copy = |it: &&Change| matches!(it.effect, Effect::Replace(_));
            let is_finished_late = || {
                let copies = || changes.iter().filter(is_copy);
                let mut failed = copies().filter(|it| !it.is_acknowledged);
                copies().any(|it| it.time.start < time.end && it.time.end > due.time.start)
                    && failed.any(|it| it.time.start < time.end && it.may_give(index, value))
            };
            (!changes.iter().any(is_source) && !is_finished_late()).then(|| {
                let near = |it: &&Change| it.time.end > due.time.start && it.time.start < time.end;
                let since: Vec<_> =
                    changes.iter().filter(near).map(|it| format!("{it:?}")).collect();
                format!("at {time:?}, element {index} was {value}, after:\n{}", since.join("\n"))
            })
        })
    }
}

#[test]
fn a_lost_value_and_one_that_comes_back_are_violations() {
    for (seen, is_allowed) in [(vec![1, 3], true), (vec![1], false), (vec![1, 2], false)] {
        let history = History::default();
        history.change(|| (Effect::Replace(vec![1, 2]), true));
        history.change(|| (Effect::Set(1, vec![3]), true));
        history.read(|| Some(seen));
        assert_eq!(history.violation(2).is_none(), is_allowed);
    }
}
