//! `zarrkit.tree` and `zarrkit.info`

use pyo3::prelude::*;
use zarrkit::Surveyor;
use zarrkit_cli::Report;

use super::watch::Watch;
use super::{Printed, printed};
use crate::call::READING;
use crate::location::Threads;
use crate::reach::Route;

/// The `Request` of `zarrkit/_chores/survey.py`.
#[derive(FromPyObject)]
pub(crate) struct Request {
    is_tree: bool,
    depth: Option<usize>,
    storage: bool,
    list_chunks: bool,
}

#[pyfunction]
pub(crate) fn survey(
    route: Route,
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    request: Request,
) -> PyResult<Printed> {
    let watch = Watch::default();
    let surveyor = Surveyor::new(watch.location(&route, threads))
        .max_depth(request.depth.unwrap_or(usize::MAX))
        .storage(request.storage || request.list_chunks)
        .on_progress(watch.callback());
    watch.run(observer, READING, move || {
        let nodes = surveyor.run()?;
        Ok(printed(&match request.is_tree {
            true => Report::tree(&nodes),
            false => Report::info(&nodes, request.list_chunks),
        }))
    })
}
