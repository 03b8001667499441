//! `zarrkit.digest`

use pyo3::prelude::*;
use zarrkit::Digester;

use super::watch::Watch;
use crate::call::READING;
use crate::location::Threads;
use crate::reach::Route;

/// Each path, whether it has a digest, and that or else its error. The first error is raised if `raises`.
#[pyfunction]
pub(crate) fn digest(
    route: Route,
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    raises: bool,
) -> PyResult<Vec<(String, bool, String)>> {
    let watch = Watch::default();
    let digester = Digester::new(watch.location(&route, threads)).on_progress(watch.callback());
    watch.run(observer, READING, move || {
        let digests = digester.run()?.into_iter().map(|(path, digest)| match digest {
            Ok(digest) => Ok((path.as_str().into(), true, digest.to_string())),
            Err(error) if raises => Err(error),
            Err(error) => Ok((path.as_str().into(), false, error.to_string())),
        });
        digests.collect()
    })
}
