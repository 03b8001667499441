//! `zarrkit.view`

use pyo3::prelude::*;
use zarrkit::{Error, Viewer};

use super::select::Selector;
use super::watch::Watch;
use crate::call::READING;
use crate::location::Threads;
use crate::reach::Route;

/// The fields of a `zarrkit.Picture`.
#[derive(IntoPyObject)]
pub(crate) struct Picture {
    png: Vec<u8>,
    width: u32,
    height: u32,
    range: Option<(f64, f64)>,
    path: String,
    indices: Vec<Option<u64>>,
}

#[pyfunction]
pub(crate) fn view(
    route: Route,
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    select: Selector,
    size: i64,
) -> PyResult<Picture> {
    let watch = Watch::default();
    let (location, callback) = (watch.location(&route, threads), watch.callback());
    watch.run(observer, READING, move || {
        let most = Viewer::LARGEST_SIZE;
        let Some(size) = u32::try_from(size).ok().filter(|size| (1..=most).contains(size)) else {
            return Err(Error::usage(format_args!("the size is from 1 to {most}, not {size}")));
        };
        let viewer = Viewer::open(location)?;
        let selection = select.in_array(viewer.array())?;
        let picture = viewer.select(selection).size(size, size).on_progress(callback).draw()?;
        Ok(Picture {
            png: picture.to_png(),
            width: picture.width(),
            height: picture.height(),
            range: picture.range(),
            path: picture.path().as_str().into(),
            indices: picture.indices().into(),
        })
    })
}
