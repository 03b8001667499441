//! `zarrkit.stats`

use pyo3::prelude::*;
use zarrkit::Summarizer;
use zarrkit_cli::Report;

use super::watch::Watch;
use super::{Printed, printed};
use crate::call::READING;
use crate::location::Threads;
use crate::reach::Route;

/// The first error of an array is raised if `raises`.
#[pyfunction]
pub(crate) fn stats(
    route: Route,
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    raises: bool,
) -> PyResult<Printed> {
    let watch = Watch::default();
    let summarizer = Summarizer::new(watch.location(&route, threads)).on_progress(watch.callback());
    watch.run(observer, READING, move || {
        let found = summarizer.run()?;
        match found.iter().find_map(|(_, it)| it.as_ref().err()) {
            Some(error) if raises => Err(error.clone()),
            _ => Ok(printed(&Report::stats(&found))),
        }
    })
}
