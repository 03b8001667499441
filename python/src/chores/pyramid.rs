//! `zarrkit.pyramid`

use pyo3::prelude::*;
use zarrkit::Downsampler;

use super::watch::Watch;
use crate::call::WRITING;
use crate::location::Threads;
use crate::reach::Route;

/// The path and shape of each new level.
#[pyfunction]
pub(crate) fn pyramid(
    route: Route,
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    levels: Option<usize>,
    durable: bool,
) -> PyResult<Vec<(String, Vec<u64>)>> {
    let (watch, threads) = (Watch::default(), Threads(threads.0.clone().with_durable(durable)));
    let downsampler = Downsampler::new(watch.location(&route, &threads));
    let downsampler = levels.into_iter().fold(downsampler, Downsampler::levels);
    let downsampler = downsampler.on_progress(watch.callback());
    watch.run(observer, WRITING, move || {
        let added = downsampler.run()?;
        Ok(added.iter().map(|it| (it.path().as_str().into(), it.shape().into())).collect())
    })
}
