//! `zarrkit.diff`

use pyo3::prelude::*;
use zarrkit::{DiffScope, Differ, ErrorKind, Node};
use zarrkit_cli::Report;

use super::watch::Watch;
use super::{Printed, printed};
use crate::call::READING;
use crate::location::Threads;
use crate::reach::Route;

/// The `Comparison` of `zarrkit/_chores/diff.py`.
#[derive(FromPyObject)]
pub(crate) struct Comparison {
    scope: String,
    tolerance: f64,
    relative_tolerance: f64,
    ignore_attributes: Vec<String>,
    examples: usize,
}

#[pyfunction]
pub(crate) fn diff(
    routes: [Route; 2],
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    comparison: Comparison,
) -> PyResult<Printed> {
    let scope = match comparison.scope.as_str() {
        "values" => DiffScope::Values,
        "layout" => DiffScope::Layout,
        _ => DiffScope::Metadata,
    };
    let watch = Watch::default();
    let [left, right] = routes.map(|route| watch.location(&route, threads));
    let differ = Differ::new(&left, &right)
        .scope(scope)
        .tolerance(comparison.tolerance)
        .relative_tolerance(comparison.relative_tolerance)
        .ignore_attributes(comparison.ignore_attributes)
        .examples(comparison.examples)
        .on_progress(watch.callback());
    watch.run(observer, READING, move || {
        let mut failures = [left, right].into_iter().filter_map(|it| Node::open(it).err());
        if let Some(missing) = failures.find(|error| error.kind() == ErrorKind::NotFound) {
            return Err(missing);
        }
        Ok(printed(&Report::diff(&differ.run()?)))
    })
}
