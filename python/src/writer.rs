//! The writer that takes an array layer by layer.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use zarrkit::{ArrayWriter, DataRef, DataType, Error, Index, Selection};

use crate::call::{WRITING, detached, interruptible};
use crate::node::Node;
use crate::values::Values;

#[pyclass(frozen, module = "zarrkit._native")]
pub(crate) struct Writer {
    writer: Arc<Mutex<Option<ArrayWriter>>>,
    data_type: DataType,
    is_in_folder: bool,
}

impl Writer {
    /// Ctrl-C lets `work` end, since a writer that is cut short loses the layers that it holds.
    fn with<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Option<ArrayWriter>) -> zarrkit::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let writer = self.writer.clone();
        let work = move || work(&mut writer.lock().unwrap_or_else(PoisonError::into_inner));
        // Another store may stall, or run Python code, which on this thread would get the signal.
        if self.is_in_folder { detached(py, work) } else { interruptible(py, WRITING, |_| work()) }
    }
}

fn open(writer: &mut Option<ArrayWriter>) -> zarrkit::Result<&mut ArrayWriter> {
    writer.as_mut().ok_or_else(|| Error::usage("the writer is closed"))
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
            Ok(Self {
                writer: Arc::new(Mutex::new(Some(writer))),
                data_type: array.data_type().clone(),
                is_in_folder: array.node().site().directory().is_some(),
            })
        })
    }

    fn position(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |writer| Ok(open(writer)?.position()))
    }

    fn write(&self, values: &Bound<'_, PyAny>, shape: Vec<u64>) -> PyResult<()> {
        let (py, data_type) = (values.py(), self.data_type.clone());
        let values = Values::new(values, &data_type)?;
        // The values come back, since letting go of them takes the GIL.
        let write = move |writer: &mut Option<ArrayWriter>| {
            open(writer)?.write(DataRef::new(&data_type, &shape, values.view(&data_type)?)?)?;
            Ok(values)
        };
        self.with(py, write).map(drop)
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |writer| open(writer)?.flush())
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |writer| writer.take().map_or(Ok(()), |writer| writer.finish().map(drop)))
    }
}

impl Drop for Writer {
    /// It stores what it holds, perhaps in a store whose threads need the GIL.
    fn drop(&mut self) {
        let writer = &mut self.writer;
        Python::try_attach(|py| py.detach(|| *writer = Arc::default()));
    }
}
