//! Telling the caller how far a long chore has got, and letting them cancel it.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use zarr_array::{Error, ErrorKind, Location, Result};

/// How far a long chore has got.
///
/// Each such chore has an `on_progress` option, whose callback is given one of these at the start
/// and after each piece of work. The calls come from any of the chore's threads, one at a time, so
/// they should be quick. A callback that returns [`ControlFlow::Break`] is not called again, and the
/// chore soon fails with [`ErrorKind::Cancelled`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    done: u64,
    total: u64,
    unit: ProgressUnit,
}

/// What a [`Progress`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProgressUnit {
    /// Bytes of decoded elements, estimated where their length varies.
    Bytes,
    /// Arrays and groups.
    Nodes,
}

impl Progress {
    /// The work done so far. It is never more than the total.
    pub fn done(self) -> u64 {
        self.done
    }

    /// All of the work.
    pub fn total(self) -> u64 {
        self.total
    }

    /// What the two numbers count.
    pub fn unit(self) -> ProgressUnit {
        self.unit
    }
}

/// `location`, for a chore whose chunks wait while its callback runs. They then hold none of the room
/// that the callback may need for a call of its own.
pub(crate) fn with_own_room(location: impl Into<Location>) -> Location {
    let location = location.into();
    let config = location.config().part(location.config().threads(), u64::MAX);
    location.with_config(config)
}

type Callback = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// The caller's callback, if there is one, as a chore's options keep it.
#[derive(Clone, Default)]
pub(crate) struct ProgressCallback(Option<Arc<Callback>>);

impl ProgressCallback {
    pub(crate) fn new(
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Announces `total` units of work, and gives the tracker that the chore's threads share.
    pub(crate) fn start(&self, total: u64, unit: ProgressUnit) -> Result<ProgressTracker> {
        let state = Mutex::new(Some(Progress { done: 0, total, unit }));
        let tracker = ProgressTracker { observer: self.clone(), state };
        tracker.advance(0).map(|()| tracker)
    }
}

impl fmt::Debug for ProgressCallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").finish_non_exhaustive()
    }
}

/// Counts the work of one run of a chore.
#[derive(Debug)]
pub(crate) struct ProgressTracker {
    observer: ProgressCallback,
    /// `None` once cancelled.
    state: Mutex<Option<Progress>>,
}

impl ProgressTracker {
    /// One that tells nobody.
    pub(crate) fn silent() -> Self {
        Self { observer: ProgressCallback::default(), state: Mutex::default() }
    }

    /// Reports `amount` more work as done. It fails from the moment that the caller cancels.
    pub(crate) fn advance(&self, amount: u64) -> Result<()> {
        let Some(callback) = &self.observer.0 else { return Ok(()) };
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        *state = state
            .map(|old| Progress { done: old.done.saturating_add(amount).min(old.total), ..old })
            .filter(|&progress| callback(progress).is_continue());
        state.map(drop).ok_or_else(|| Error::new(ErrorKind::Cancelled, "cancelled"))
    }
}
