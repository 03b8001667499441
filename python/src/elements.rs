//! Reading and writing elements. Each call serves a whole selection.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use zarrkit::codecs::buffer::Swap;
use zarrkit::codecs::{Elements, Source, Target, Window};
use zarrkit::dtype::Kind;
use zarrkit::{Array, Error};

use crate::buffer::Buffer;
use crate::call::{WRITING, detached, interruptible};
use crate::described::Described;
use crate::node::{self, Node};
use crate::python_store::CloseOnDrop;
use crate::selection::{window, windows};

use crate::strings::Strings;
use crate::values::Values;

/// Work on fewer bytes of local chunks than this ends so soon that Ctrl-C can wait for it.
const BRIEF_BYTES: u64 = 256 << 20;

/// The array of one read or write.
struct Access<'py> {
    py: Python<'py>,
    array: Arc<Array>,
    /// The pipeline's calls come on threads that get no signals.
    heeds_signals: bool,
    _close: Option<CloseOnDrop<'py>>,
}

impl<'py> Access<'py> {
    fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let py = object.py();
        if let Ok(node::Kind::Array(array)) = object.cast::<Node>().map(|node| &node.get().0) {
            return Ok(Self { py, array: array.clone(), heeds_signals: true, _close: None });
        }
        let described: Described<'py> = object.extract()?;
        let (location, _close) = described.location()?;
        Ok(Self { py, array: described.bind(location)?.into(), heeds_signals: false, _close })
    }

    fn may_take_long(&self, windows: &[Window]) -> bool {
        let (array, store) = (&self.array, self.array.store());
        let chunk = array.inner_chunk_shape();
        let chunk = chunk.as_deref().unwrap_or(array.first_pipeline().chunk().shape());
        let bytes = chunk.iter().copied().fold(array.element_size(), u64::saturating_mul);
        let chunks = windows.iter().map(|it| it.most_cells(chunk)).fold(0, u64::saturating_add);
        store.is_remote() || chunks.saturating_mul(bytes.max(store.key_cost())) > BRIEF_BYTES
    }

    /// Does `work` on the elements in `windows`, without the GIL.
    fn run<T: Send + 'static>(
        &self,
        windows: Vec<Window>,
        work: impl FnOnce(&Array, Vec<Window>) -> zarrkit::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let array = self.array.clone();
        match self.heeds_signals && self.may_take_long(&windows) {
            true => interruptible(self.py, WRITING, move |it| {
                work(&array.with_cancellation(it), windows)
            }),
            false => detached(self.py, || work(&array, windows)),
        }
    }
}

/// Decodes into `out`, which is bytes or an array of strings. Without one, it gives each element's bytes.
///
/// If `out` is to have numbers in the other byte order, each has `swapped_bytes`.
#[pyfunction]
#[pyo3(signature = (array, selection, out = None, is_fortran = false, swapped_bytes = None))]
pub(crate) fn read<'py>(
    array: &Bound<'py, PyAny>,
    selection: &Bound<'py, PyAny>,
    out: Option<&Bound<'py, PyAny>>,
    is_fortran: bool,
    swapped_bytes: Option<usize>,
) -> PyResult<Option<Bound<'py, PyList>>> {
    let (py, access) = (array.py(), Access::new(array)?);
    let windows = windows(selection, access.array.shape(), is_fortran)?;
    let Some(out) = out else {
        let elements = access.run(windows, read_elements)?;
        return PyList::new(py, elements.view().iter().map(|it| PyBytes::new(py, it))).map(Some);
    };
    if access.array.data_type().kind() == Kind::String
        && let Some(strings) = Strings::new(out)?
    {
        // The strings come back, since letting go of them takes the GIL.
        access.run(windows, |array, all| read_strings(array, all, &strings).map(|()| strings))?;
        return Ok(None);
    }
    let (mut buffer, swap) = (Buffer::writable(out)?, swap_of(swapped_bytes)?);
    // The buffer comes back, since letting go of it takes the GIL.
    access.run(windows, move |array, all| {
        read_bytes(array, all, buffer.as_mut(), swap).map(|()| buffer)
    })?;
    Ok(None)
}

/// Fills `bytes` with the elements of one window after another.
fn read_bytes(
    array: &Array,
    windows: Vec<Window>,
    mut bytes: &mut [u8],
    swap: Swap,
) -> zarrkit::Result<()> {
    let misfit = || Error::usage("the buffer has another size than the selection");
    let mut targets = Vec::with_capacity(windows.len());
    for window in windows {
        let size = window.element_count().saturating_mul(array.element_size());
        let own = bytes.split_off_mut(..size as usize).ok_or_else(misfit)?;
        targets.push(Target::from_bytes(window, own, array.data_type())?.with_swap(swap)?);
    }
    if bytes.is_empty() { array.read_into_targets(targets) } else { Err(misfit()) }
}

/// NumPy takes strings from one thread at a time. Of a whole column, another decodes the next chunk meanwhile.
fn read_strings(array: &Array, windows: Vec<Window>, strings: &Strings) -> zarrkit::Result<()> {
    let count = windows.iter().map(Window::element_count).fold(0, u64::saturating_add);
    if count != strings.len() as u64 {
        return Err(Error::usage("the strings have another number than the selection"));
    }
    let is_column =
        array.shape() == [count] && matches!(&windows[..], [it] if it.is_all_in_order());
    // The blocks of a shard could be of two versions of it.
    let is_plain = array.inner_chunk_shape().is_none() && array.config().chunk_cache_bytes() == 0;
    if is_column && is_plain && !array.store().is_remote() {
        return array
            .for_each_block(|it| strings.assign(it.extent()[0].start as usize, it.elements()));
    }
    strings.assign(0, read_elements(array, windows)?.view())
}

fn read_elements(array: &Array, windows: Vec<Window>) -> zarrkit::Result<Elements> {
    let zeroed = |window: &Window| Elements::zeroed(array.data_type(), window.element_count());
    let mut parts = windows.iter().map(zeroed).collect::<Result<Vec<_>, _>>()?;
    let target = |(window, part)| Target::new(window, part).map(Target::already_zeroed);
    array.read_into_targets(
        windows.into_iter().zip(&mut parts).map(target).collect::<Result<_, _>>()?,
    )?;
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    let mut all = Elements::new(array.data_type());
    parts.iter().try_for_each(|part| all.extend(part.view(), 0..part.view().len()))?;
    Ok(all)
}

/// Encodes `values`, in a form that [`Values`] takes. A single element is repeated.
///
/// If they are numbers in the other byte order, each has `swapped_bytes`.
#[pyfunction]
#[pyo3(signature = (array, selection, values, is_fortran, stores_empty_chunks, byte_mask, swapped_bytes))]
pub(crate) fn write(
    array: &Bound<'_, PyAny>,
    selection: &Bound<'_, PyAny>,
    values: &Bound<'_, PyAny>,
    is_fortran: bool,
    stores_empty_chunks: bool,
    byte_mask: Option<Vec<bool>>,
    swapped_bytes: Option<usize>,
) -> PyResult<()> {
    let access = Access::new(array)?;
    let window = window(selection, access.array.shape(), is_fortran)?;
    let values = Values::new(values, access.array.data_type())?;
    let swap = swap_of(swapped_bytes)?;
    let write = move |array: &Array, mut windows: Vec<Window>| {
        let elements = values.view(array.data_type())?;
        let source = if elements.len() == 1 { Source::repeating } else { Source::new };
        let source = source(windows.remove(0), elements)?.with_empty_chunks(stores_empty_chunks);
        let source = source.with_byte_mask(byte_mask.as_deref())?.with_swap(swap)?;
        array.write_from_source(source).map(|()| values)
    };
    access.run(vec![window], write).map(drop)
}

fn swap_of(swapped_bytes: Option<usize>) -> PyResult<Swap> {
    Ok(match swapped_bytes {
        None => Swap::None,
        Some(2) => Swap::Two,
        Some(4) => Swap::Four,
        Some(8) => Swap::Eight,
        Some(other) => return Err(PyValueError::new_err(format!("no number has {other} bytes"))),
    })
}
