//! `zarrkit.validate`

use pyo3::prelude::*;
use zarrkit::Validator;

use super::watch::Watch;
use crate::call::READING;
use crate::location::Threads;
use crate::reach::Route;

/// What the command prints with `--json`.
#[pyfunction]
pub(crate) fn validate(
    route: Route,
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    data: bool,
    strict: bool,
    readers: Vec<String>,
) -> PyResult<String> {
    let watch = Watch::default();
    let validator = Validator::new(watch.location(&route, threads));
    let validator = validator.data(data).strict(strict).readers(readers);
    let validator = validator.on_progress(watch.callback());
    watch.run(observer, READING, move || {
        let validation = validator.run()?;
        Ok(serde_json::to_string(&validation).expect("a report has only strings and numbers"))
    })
}
