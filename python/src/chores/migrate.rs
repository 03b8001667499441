//! `zarrkit.migrate`

use pyo3::prelude::*;
use zarrkit::Migrator;

use super::watch::Watch;
use crate::call::{READING, WRITING};
use crate::location::Threads;
use crate::node::format;
use crate::reach::Route;

/// The `Request` of `zarrkit/_chores/migrate.py`.
#[derive(FromPyObject)]
pub(crate) struct Request<'py> {
    dry_run: bool,
    remove_v2: bool,
    prefer: Option<u8>,
    quote_non_finite: bool,
    warn: Bound<'py, PyAny>,
}

/// The keys that are written, and those that are deleted.
#[pyfunction]
pub(crate) fn migrate(
    route: Route,
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    request: Request<'_>,
) -> PyResult<(Vec<String>, Vec<String>)> {
    let watch = Watch::default();
    let migrator = Migrator::new(watch.location(&route, threads))
        .remove_v2(request.remove_v2)
        .quote_non_finite(request.quote_non_finite)
        .on_progress(watch.callback());
    let migrator = request.prefer.map(format).into_iter().fold(migrator, Migrator::prefer);
    let plan = watch.run(observer, READING, move || migrator.plan())?;
    plan.warnings().try_for_each(|warning| request.warn.call1((warning,)).map(drop))?;
    let writes: Vec<_> = plan.writes().map(String::from).collect();
    let deletions: Vec<_> = plan.deletions().map(String::from).collect();
    if !request.dry_run && writes.len() + deletions.len() > 0 {
        watch.run(observer, WRITING, move || plan.run())?;
    }
    Ok((writes, deletions))
}
