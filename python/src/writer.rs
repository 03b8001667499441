//! The writer that takes an array layer by layer.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use zarrkit::{ArrayWriter, DataRef, DataType, Error, Index, Selection};

use crate::call::{WRITING, detached};
use crate::node::Node;
use crate::values::Values;

#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Writer {
    writer: Mutex<Option<ArrayWriter>>,
    data_type: DataType,
}

impl Writer {
    fn lock(&self) -> MutexGuard<'_, Option<ArrayWriter>> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut ArrayWriter) -> zarrkit::Result<T> + Send,
    ) -> PyResult<T> {
        let closed = || Error::usage("the writer is closed");
        detached(py, || work(self.lock().as_mut().ok_or_else(closed)?))
    }
}

#[pymethods]
impl Writer {
    /// One that fills the box between each axis's start and stop, or without a `region` appends.
    #[new]
    fn new(
        py: Python<'_>,
        node: &Node,
        axis: usize,
        region: Option<Vec<(u64, u64)>>,
    ) -> PyResult<Self> {
        let index = |(start, stop): (u64, u64)| Index::from(start..stop);
        let region: Option<Selection> = region.map(|axes| axes.into_iter().map(index).collect());
        node.call(py, WRITING, move |node, call| {
            let array = node.array(call)?;
            let writer =
                region.map_or_else(|| array.appender(axis), |it| array.writer(axis, it))?;
            Ok(Self { writer: Mutex::new(Some(writer)), data_type: array.data_type().clone() })
        })
    }

    fn position(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |writer| Ok(writer.position()))
    }

    fn write(&self, values: &Bound<'_, PyAny>, shape: Vec<u64>) -> PyResult<()> {
        let (py, data_type) = (values.py(), &self.data_type);
        let values = Values::new(values, data_type)?;
        self.with(py, |it| it.write(DataRef::new(data_type, &shape, values.view(data_type)?)?))
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, ArrayWriter::flush)
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.lock().take().map_or(Ok(()), |writer| writer.finish().map(drop)))
    }
}

impl Drop for Writer {
    /// It stores what it holds, perhaps in a store whose threads need the GIL.
    fn drop(&mut self) {
        let writer = self.writer.get_mut().unwrap_or_else(PoisonError::into_inner);
        Python::try_attach(|py| py.detach(|| *writer = None));
    }
}
