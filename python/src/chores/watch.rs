//! Following a chore from the caller's thread, so that no thread of the work ever needs the GIL.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use zarrkit::{Cancellation, Location, Progress, ProgressUnit};

use crate::call::Interruption;
use crate::location::Threads;
use crate::reach::Route;

/// Hands a chore's progress to Python, and Python's Ctrl-C to the chore.
#[derive(Default)]
pub(crate) struct Watch {
    interruption: Interruption,
    latest: Arc<Mutex<Option<Progress>>>,
}

impl Watch {
    /// Where the chore is to work, such that it can be stopped before it has any progress to report.
    pub(crate) fn location(&self, route: &Route, threads: &Threads) -> Location {
        route.location(&threads.0).with_cancellation(self.cancellation())
    }

    pub(crate) fn cancellation(&self) -> &Cancellation {
        self.interruption.cancellation()
    }

    /// The callback for the chore's `on_progress`.
    pub(crate) fn callback(&self) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync + use<> {
        let (latest, check) = (self.latest.clone(), self.interruption.check());
        move |progress| {
            *latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(progress);
            check(progress)
        }
    }

    /// Does `work`, and calls `observer` with its progress now and then, and at its end. An exception
    /// from that stops the work as Ctrl-C does.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        observer: &Bound<'_, PyAny>,
        grace: Duration,
        work: impl FnOnce() -> zarrkit::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let tell = || {
            let latest = *self.latest.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(progress) = latest else { return Ok(()) };
            let unit = if progress.unit() == ProgressUnit::Bytes { "bytes" } else { "nodes" };
            observer.call1((progress.done(), progress.total(), unit)).map(drop)
        };
        let outcome = self.interruption.guard(observer.py(), grace, work, &tell)?;
        tell().map(|()| outcome)
    }
}
