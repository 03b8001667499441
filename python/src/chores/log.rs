//! `zarrkit.log`

use pyo3::prelude::*;
use zarrkit_cli::Report;

use super::{Printed, printed};
use crate::call::{READING, interruptible};
use crate::location::Threads;
use crate::reach::Route;

/// The history, and whether that has every branch and tag.
#[pyfunction]
pub(crate) fn log(
    py: Python<'_>,
    route: Route,
    threads: &Threads,
    all: bool,
) -> PyResult<(Printed, bool)> {
    let location = route.location(&threads.0);
    interruptible(py, READING, move |call| {
        let location = location.with_cancellation(call);
        let history = if all { zarrkit::log_all(location)? } else { zarrkit::log(location)? };
        Ok((printed(&Report::log(&history)), history.has_all_refs()))
    })
}
