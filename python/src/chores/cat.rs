//! `zarrkit.cat`

use std::io::{self, Write};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use zarrkit::{Array, ExportFormat, Exporter};

use super::select::Selector;
use super::watch::Watch;
use crate::call::WRITING;
use crate::location::Threads;
use crate::reach::Route;

/// The `Export` of `zarrkit/_chores/cat.py`.
#[derive(FromPyObject)]
pub(crate) struct Export {
    format: String,
    select: Selector,
    abbreviate: bool,
    decode: bool,
}

/// A Python function that takes all of the bytes that it is given.
struct Output(Py<PyAny>);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written =
            Python::try_attach(|py| self.0.call1(py, (PyBytes::new(py, bytes),)).map(drop));
        let written = written.ok_or_else(|| io::Error::other("Python is shutting down"))?;
        written.map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[pyfunction]
pub(crate) fn cat(
    route: Route,
    threads: &Threads,
    observer: &Bound<'_, PyAny>,
    export: Export,
    write: Py<PyAny>,
) -> PyResult<()> {
    let format = match export.format.as_str() {
        "json" => ExportFormat::Json,
        "csv" => ExportFormat::Csv,
        "npy" => ExportFormat::Npy,
        "raw" => ExportFormat::Raw,
        _ => ExportFormat::Text,
    };
    let watch = Watch::default();
    let (location, callback) = (watch.location(&route, threads), watch.callback());
    watch.run(observer, WRITING, move || {
        let array = Array::open(location)?;
        Exporter::new(&array, format)
            .select(export.select.in_array(&array)?)
            .abbreviate(export.abbreviate)
            .decode(export.decode)
            .on_progress(callback)
            .write_to(Output(write))
    })
}
