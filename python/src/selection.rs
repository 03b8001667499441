//! The elements that a call wants: the `Selection` of `zarrkit/_elements.py`.

use pyo3::buffer::PyBuffer;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyRange, PyTuple};
use zarrkit::codecs::{Indices, Window};

use crate::call::raise;

/// The windows of a tuple of selections, or else the one of a single selection.
pub(crate) fn windows(
    selection: &Bound<'_, PyAny>,
    shape: &[u64],
    is_fortran: bool,
) -> PyResult<Vec<Window>> {
    match selection.cast::<PyTuple>() {
        Ok(batch) => batch.iter().map(|each| window(&each, shape, false)).collect(),
        Err(_) => Ok(vec![window(selection, shape, is_fortran)?]),
    }
}

/// From a list with a range or an array of indices for each axis, or an array with a row for each point.
pub(crate) fn window(
    selection: &Bound<'_, PyAny>,
    shape: &[u64],
    is_fortran: bool,
) -> PyResult<Window> {
    let window = match selection.cast::<PyList>() {
        Ok(axes) => {
            let axes = axes.iter().map(|axis| indices(&axis)).collect::<PyResult<Vec<_>>>()?;
            if is_fortran {
                Window::in_fortran_order(shape, axes)
            } else {
                Window::new(shape, axes)
            }
        }
        Err(_) => Window::points(shape, numbers(selection)?.chunks(shape.len())),
    };
    window.map_err(|error| raise(selection.py(), error))
}

fn indices(axis: &Bound<'_, PyAny>) -> PyResult<Indices> {
    let py = axis.py();
    Ok(match axis.is_instance_of::<PyRange>().then(|| axis.len()).transpose()? {
        None => Indices::List(numbers(axis)?),
        Some(0) => Indices::range(0..0),
        Some(count) => Indices::Run {
            first: axis.getattr(intern!(py, "start"))?.extract()?,
            step: if count == 1 { 1 } else { axis.getattr(intern!(py, "step"))?.extract()? },
            count: count as u64,
        },
    })
}

fn numbers(array: &Bound<'_, PyAny>) -> PyResult<Vec<u64>> {
    PyBuffer::<u64>::get(array)?.to_vec(array.py())
}
