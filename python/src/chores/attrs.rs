//! `zarrkit.attrs`

use pyo3::prelude::*;
use zarrkit::Node;

use crate::call::{WRITING, interruptible};
use crate::location::Threads;
use crate::node::parse_attributes;
use crate::reach::Route;

/// Sets the members of the JSON object `set`, deletes those named, and gives the attributes.
#[pyfunction]
pub(crate) fn attrs(
    py: Python<'_>,
    route: Route,
    threads: &Threads,
    set: String,
    delete: Vec<String>,
) -> PyResult<String> {
    let location = route.location(&threads.0);
    interruptible(py, WRITING, move |call| {
        let set = parse_attributes(&set)?.as_members().unwrap_or_default();
        let set = set.into_iter().map(|(name, value)| (name, Some(value)));
        let changes: Vec<_> = set.chain(delete.into_iter().map(|name| (name, None))).collect();
        let node = match changes.is_empty() {
            true => Node::open(location.with_cancellation(call))?,
            false => zarrkit::change_attributes(location.with_cancellation(call), changes)?,
        };
        Ok(node.document().attributes().text().into())
    })
}
