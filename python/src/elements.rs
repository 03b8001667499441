//! Reading and writing elements. Each call serves a whole selection.

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyRange};
use zarrkit::codecs::{Elements, ElementsRef, Indices, InnerChunkOrder, Source, Target, Window};
use zarrkit::dtype::Kind;
use zarrkit::json::Report;
use zarrkit::meta::NodeDocument;
use zarrkit::{Array, Config, Format, Location, NodePath};

use crate::buffer::Buffer;
use crate::call::{detached, exception, raise};
use crate::location::Threads;
use crate::node::{self, Node};
use crate::python_store::{CloseOnDrop, PythonStore};
use crate::store::Store;
use crate::strings::Strings;

/// An array whose metadata zarr-python holds.
#[derive(FromPyObject)]
struct Described<'py> {
    store: Bound<'py, PyAny>,
    path: String,
    zarr_format: u8,
    document: String,
    threads: Bound<'py, Threads>,
    requests: usize,
    chunk_bytes: Option<u64>,
    inner_chunk_order: Option<String>,
    is_checked: bool,
}

impl<'py> Described<'py> {
    fn config(&self) -> Config {
        let config = self.threads.get().0.clone();
        let most = self.chunk_bytes.unwrap_or(u64::MAX).min(config.limits().chunk_bytes());
        let limits = config.limits().with_chunk_bytes(most);
        let codecs = config.codecs().clone();
        let codecs = match self.inner_chunk_order.as_deref() {
            Some("morton") => codecs.with_inner_chunk_order(InnerChunkOrder::Morton),
            Some("colexicographic") => codecs.with_inner_chunk_order(InnerChunkOrder::Fortran),
            _ => codecs,
        };
        config.with_limits(limits).with_codecs(codecs)
    }

    fn location(&self) -> PyResult<(Location, Option<CloseOnDrop<'py>>)> {
        let config = self.config();
        if let Ok(store) = self.store.cast::<Store>() {
            return Ok((store.get().root.clone().with_config(config), None));
        }
        // Such a store may read other arrays, which must not wait for room that this call holds.
        let bytes = config.bytes_in_flight();
        let config = config.with_requests_in_flight(self.requests).with_bytes_in_flight(bytes);
        let (store, close) = PythonStore::new(&self.store)?;
        Ok((Location::new(store).with_config(config.with_index_cache_bytes(0)), Some(close)))
    }

    fn bind(&self, location: Location) -> PyResult<Array> {
        let format = if self.zarr_format == 2 { Format::V2 } else { Format::V3 };
        let (own_path, own_text, is_checked) = (&self.path, &self.document, self.is_checked);
        let text = |key: &str| (!key.ends_with(".zattrs")).then_some(own_text);
        let bind = || -> zarrkit::Result<Array> {
            let (path, limits) = (NodePath::from_key(own_path)?, Default::default());
            let document =
                NodeDocument::from_stored(format, &path, text, &limits, &mut Report::default())?;
            let document = document.expect("its text was given");
            let array = Array::from_document(location.at(own_path), document)?;
            Ok(if is_checked { array.with_metadata_check() } else { array })
        };
        // It may read the groups above, from a store whose threads need the GIL.
        let py = self.store.py();
        let bound = py.detach(bind);
        // zarr-python has accepted this metadata, so whatever is wrong here, it may be able to cope.
        bound.map_err(|error| exception(py, "UnsupportedError", &error.to_string(), error.key()))
    }
}

fn array_of<'py>(object: &Bound<'py, PyAny>) -> PyResult<(Array, Option<CloseOnDrop<'py>>)> {
    if let Ok(node::Kind::Array(array)) = object.cast::<Node>().map(|node| &node.get().0) {
        return Ok((array.clone(), None));
    }
    let described: Described<'py> = object.extract()?;
    let (location, close) = described.location()?;
    Ok((described.bind(location)?, close))
}

/// A list with a range or an array of indices for each axis, or an array with a row for each point.
enum Selection {
    Axes(Vec<Indices>),
    Points(Vec<u64>),
}

impl Selection {
    fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let numbers = |array: &Bound<'_, PyAny>| PyBuffer::<u64>::get(array)?.to_vec(array.py());
        let Ok(axes) = object.cast::<PyList>() else { return numbers(object).map(Self::Points) };
        let indices = |axis: Bound<'_, PyAny>| {
            Ok(match axis.is_instance_of::<PyRange>().then(|| axis.len()).transpose()? {
                None => Indices::List(numbers(&axis)?),
                Some(0) => Indices::range(0..0),
                Some(count) => Indices::Run {
                    first: axis.getattr("start")?.extract()?,
                    step: if count == 1 { 1 } else { axis.getattr("step")?.extract()? },
                    count: count as u64,
                },
            })
        };
        axes.iter().map(indices).collect::<PyResult<_>>().map(Self::Axes)
    }

    fn window(self, shape: &[u64], is_fortran: bool) -> zarrkit::Result<Window> {
        Ok(match self {
            Self::Axes(axes) if is_fortran => Window::in_fortran_order(shape, axes),
            Self::Axes(axes) => Window::new(shape, axes),
            Self::Points(numbers) => Window::points(shape, numbers.chunks(shape.len())),
        }?)
    }
}

/// Decodes into `out`, which is bytes or an array of strings. Without one, it gives each element's bytes.
#[pyfunction]
#[pyo3(signature = (array, selection, out = None, is_fortran = false))]
pub(crate) fn read<'py>(
    array: &Bound<'py, PyAny>,
    selection: &Bound<'py, PyAny>,
    out: Option<&Bound<'py, PyAny>>,
    is_fortran: bool,
) -> PyResult<Option<Bound<'py, PyList>>> {
    let (py, selection) = (array.py(), Selection::new(selection)?);
    let (array, _close) = array_of(array)?;
    let window = || selection.window(array.shape(), is_fortran);
    let Some(out) = out else {
        let elements = detached(py, || read_elements(&array, window()?))?;
        return PyList::new(py, elements.view().iter().map(|it| PyBytes::new(py, it))).map(Some);
    };
    match strings(out, &array)? {
        Some(strings) => {
            let read = || Ok(strings.assign(read_elements(&array, window()?)?.view()));
            if !detached(py, read)? {
                return Err(PyMemoryError::new_err("there is no room for the strings"));
            }
        }
        None => {
            let mut buffer = Buffer::new(out)?;
            let (bytes, data_type) = (buffer.writable()?, array.data_type());
            detached(py, || {
                array.read_into_target(Target::from_bytes(window()?, bytes, data_type)?)
            })?;
        }
    }
    Ok(None)
}

fn read_elements(array: &Array, window: Window) -> zarrkit::Result<Elements> {
    let mut elements = Elements::zeroed(array.data_type(), window.element_count())?;
    array.read_into_target(Target::new(window, &mut elements)?.already_zeroed())?;
    Ok(elements)
}

fn strings<'a>(values: &'a Bound<'_, PyAny>, array: &Array) -> PyResult<Option<Strings<'a>>> {
    if array.data_type().kind() == Kind::String { Strings::new(values) } else { Ok(None) }
}

/// Encodes `values`: bytes, an array of strings or a list of byte strings. A single element is repeated.
#[pyfunction]
pub(crate) fn write(
    array: &Bound<'_, PyAny>,
    selection: &Bound<'_, PyAny>,
    values: &Bound<'_, PyAny>,
    is_fortran: bool,
    stores_empty_chunks: bool,
) -> PyResult<()> {
    let (py, selection) = (array.py(), Selection::new(selection)?);
    let (array, _close) = array_of(array)?;
    let (packed, buffer);
    let elements = if array.data_type().size().is_some() {
        buffer = Buffer::new(values)?;
        ElementsRef::from_bytes(buffer.as_ref(), array.data_type()).map_err(|it| raise(py, it))?
    } else {
        packed = pack(values, &array)?.ok_or_else(|| {
            let message = format!("not every value is one of {}", array.data_type());
            exception(py, "UnsupportedError", &message, None)
        })?;
        packed.view()
    };
    detached(py, || {
        let window = selection.window(array.shape(), is_fortran)?;
        let source = if elements.len() == 1 { Source::repeating } else { Source::new };
        array.write_from_source(source(window, elements)?.with_empty_chunks(stores_empty_chunks))
    })
}

/// Elements whose length varies, unless one is not of the array's type.
fn pack(values: &Bound<'_, PyAny>, array: &Array) -> PyResult<Option<Elements>> {
    if let Some(strings) = strings(values, array)? {
        return detached(values.py(), || strings.to_elements());
    }
    let mut elements = Elements::new(array.data_type());
    for item in values.try_iter()? {
        match item?.cast::<PyBytes>() {
            Ok(bytes) if array.data_type().kind() == Kind::Bytes => {
                elements.push(bytes.as_bytes()).map_err(|error| raise(values.py(), error))?;
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(elements))
}
