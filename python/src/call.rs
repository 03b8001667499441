//! Calling into zarrkit: without the GIL, with errors and panics as exceptions, and heeding Ctrl-C.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use zarrkit::{Cancellation, Error, ErrorKind, store};

const POLL: Duration = Duration::from_millis(50);
/// How long interrupted work has to stop. What only reads can be left to end by itself.
pub(crate) const READING: Duration = Duration::from_millis(500);
/// What writes, to a store or to the caller's memory, is waited for.
pub(crate) const WRITING: Duration = Duration::MAX;

/// A Python store's exception, on its way through zarrkit.
#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub(crate) struct StoreException {
    text: String,
    exception: PyErr,
}

impl StoreException {
    pub(crate) fn wrap(key: &str, exception: PyErr) -> store::Error {
        let cause = Self { text: zarrkit::json::escape(&exception.to_string()), exception };
        store::Error::io(key, "use the store", std::io::Error::other(cause))
    }

    fn within(error: &Error) -> Option<&Self> {
        error.store_error()?.io_error()?.get_ref()?.downcast_ref()
    }
}

/// The exception for an error.
pub(crate) fn raise(py: Python<'_>, error: impl Into<Error>) -> PyErr {
    let error: Error = error.into();
    if let Some(cause) = StoreException::within(&error) {
        return cause.exception.clone_ref(py);
    }
    if let Some(cause) = error.io_error().and_then(|it| it.get_ref()?.downcast_ref::<PyErr>()) {
        return cause.clone_ref(py);
    }
    let is_denied = |cause: &store::Error| cause.kind() == store::ErrorKind::PermissionDenied;
    let class = match error.kind() {
        ErrorKind::NotFound => "NotFoundError",
        ErrorKind::AlreadyExists => "AlreadyExistsError",
        ErrorKind::Changed => "ChangedError",
        ErrorKind::Invalid | ErrorKind::Damaged => "InvalidError",
        ErrorKind::Unsupported | ErrorKind::TooLarge => "UnsupportedError",
        ErrorKind::Store if error.store_error().is_some_and(is_denied) => "AccessDeniedError",
        ErrorKind::Store => "StoreError",
        ErrorKind::Usage
        | ErrorKind::WrongKind
        | ErrorKind::WrongType
        | ErrorKind::Unrepresentable => "ArgumentError",
        _ => "Error",
    };
    exception(py, class, &error.to_string(), error.key())
}

/// An instance of a class in `zarrkit/_errors.py`.
pub(crate) fn exception(py: Python<'_>, class: &str, message: &str, key: Option<&str>) -> PyErr {
    let make = || {
        let instance = py.import("zarrkit._errors")?.getattr(class)?.call1((message,))?;
        instance.setattr("key", key).map(|()| PyErr::from_value(instance))
    };
    make().unwrap_or_else(|failure| failure)
}

type Outcome<T> = std::thread::Result<zarrkit::Result<T>>;

/// PyO3's own exception for a panic is no `Exception`, so it would end an event loop or a worker.
fn report<T>(py: Python<'_>, outcome: Outcome<T>) -> PyResult<T> {
    let result = outcome.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        exception(py, "Error", &format!("a bug in zarrkit: {text}"), None)
    });
    result?.map_err(|error| raise(py, error))
}

/// Does `work` on this thread, without the GIL.
pub(crate) fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> zarrkit::Result<T> + Send,
) -> PyResult<T> {
    report(py, py.detach(|| catch_unwind(AssertUnwindSafe(work))))
}

/// Does `work` without the GIL, and cancels it at Ctrl-C. It then has as long as `grace` to stop.
pub(crate) fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    grace: Duration,
    work: impl FnOnce(&Cancellation) -> zarrkit::Result<T> + Send + 'static,
) -> PyResult<T> {
    let interruption = Interruption::default();
    let cancellation = interruption.cancellation().clone();
    interruption.guard(py, grace, move || work(&cancellation), &|| Ok(()))
}

/// Panics, so that the tests can see what becomes of that.
#[pyfunction]
pub(crate) fn panic(py: Python<'_>) -> PyResult<()> {
    detached(py, || panic!("asked for"))
}

/// Tells work that it is no longer wanted.
#[derive(Clone, Default)]
pub(crate) struct Interruption(Arc<AtomicBool>, Cancellation);

impl Interruption {
    pub(crate) fn cancellation(&self) -> &Cancellation {
        &self.1
    }

    /// A callback for progress that cancels the work once it is interrupted.
    pub(crate) fn check<P>(&self) -> impl Fn(P) -> ControlFlow<()> + Send + Sync + use<P> {
        let flag = self.0.clone();
        move |_| if flag.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Does `work` on another thread, while this one runs Python's signal handlers and `tick`. If
    /// either raises, the work has as long as `grace` to stop, or until a handler does.
    pub(crate) fn guard<T: Send + 'static>(
        &self,
        py: Python<'_>,
        grace: Duration,
        work: impl FnOnce() -> zarrkit::Result<T> + Send + 'static,
        tick: &dyn Fn() -> PyResult<()>,
    ) -> PyResult<T> {
        let (sender, mut receiver) = mpsc::channel();
        std::thread::Builder::new()
            .name("zarrkit".into())
            .spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(work))))?;
        let mut wait = |patience: Duration, tick: &dyn Fn() -> PyResult<()>| {
            let started = Instant::now();
            while started.elapsed() < patience {
                let receiver = &mut receiver;
                match py.detach(move || receiver.recv_timeout(POLL)) {
                    Err(RecvTimeoutError::Timeout) => py.check_signals().and_then(|()| tick())?,
                    outcome => return Ok(outcome.ok()),
                }
            }
            Ok(None)
        };
        match wait(Duration::MAX, tick) {
            Ok(outcome) => report(py, outcome.expect("the thread always sends its outcome")),
            Err(signal) => {
                self.0.store(true, Relaxed);
                self.1.cancel();
                wait(grace, &|| Ok(())).and(Err(signal))
            }
        }
    }
}
