//! `zarrkit.consolidate`

use pyo3::prelude::*;

use crate::call::{WRITING, interruptible};
use crate::location::Threads;
use crate::node::format;
use crate::reach::Route;

#[pyfunction]
pub(crate) fn consolidate(
    py: Python<'_>,
    route: Route,
    threads: &Threads,
    zarr_format: Option<u8>,
) -> PyResult<usize> {
    let location = route.location(&threads.0.clone().with_format(zarr_format.map(format)));
    interruptible(py, WRITING, |call| zarrkit::consolidate(location.with_cancellation(call)))
}
