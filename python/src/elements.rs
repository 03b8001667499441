//! Reading and writing elements. Each call serves a whole selection.

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyRange, PyString};
use zarrkit::codecs::{Elements, ElementsRef, Indices, Source, Target, Window};
use zarrkit::dtype::Kind;
use zarrkit::json::Report;
use zarrkit::meta::NodeDocument;
use zarrkit::{Array, Format, Location, NodePath};

use crate::buffer::Buffer;
use crate::call::{detached, exception, raise};
use crate::lent::Lent;
use crate::node::{self, Node};
use crate::place::{Store, Threads};

/// An array whose metadata zarr-python holds.
#[derive(FromPyObject)]
struct Described<'py> {
    store: Bound<'py, PyAny>,
    path: String,
    zarr_format: u8,
    document: String,
    threads: Bound<'py, Threads>,
    requests: usize,
}

impl Described<'_> {
    fn bind(&self) -> PyResult<Array> {
        let config = self.threads.get().0.clone();
        let location = match self.store.cast::<Store>() {
            Ok(store) => store.get().0.clone().with_config(config),
            Err(_) => Location::new(Lent::new(&self.store)?).with_config(
                config.with_requests_in_flight(self.requests).with_index_cache_bytes(0),
            ),
        };
        let format = if self.zarr_format == 2 { Format::V2 } else { Format::V3 };
        let text = |key: &str| (!key.ends_with(".zattrs")).then_some(&self.document);
        let bind = || {
            let (path, limits) = (NodePath::from_key(&self.path)?, Default::default());
            let document =
                NodeDocument::from_stored(format, &path, text, &limits, &mut Report::default())?;
            Array::from_document(location.at(&self.path), document.expect("its text was given"))
        };
        // zarr-python has accepted this metadata, so whatever is wrong here, it may be able to cope.
        let py = self.store.py();
        bind().map_err(|error| exception(py, "UnsupportedError", &error.to_string(), error.key()))
    }
}

fn array_of(object: &Bound<'_, PyAny>) -> PyResult<Array> {
    match object.cast::<Node>().map(|node| &node.get().0) {
        Ok(node::Kind::Array(array)) => Ok(array.clone()),
        _ => object.extract::<Described<'_>>()?.bind(),
    }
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

/// Decodes into the bytes `out`. Elements whose length varies are given as a list instead.
#[pyfunction]
#[pyo3(signature = (array, selection, out = None, is_fortran = false))]
pub(crate) fn read<'py>(
    array: &Bound<'py, PyAny>,
    selection: &Bound<'py, PyAny>,
    out: Option<&Bound<'py, PyAny>>,
    is_fortran: bool,
) -> PyResult<Option<Bound<'py, PyList>>> {
    let (py, array, selection) = (array.py(), array_of(array)?, Selection::new(selection)?);
    let window = || selection.window(array.shape(), is_fortran);
    if let Some(out) = out {
        let mut buffer = Buffer::new(out)?;
        let bytes = buffer.writable()?;
        detached(py, || array.read_to(Target::from_bytes(window()?, bytes, array.data_type())?))?;
        return Ok(None);
    }
    let elements = detached(py, || {
        let window = window()?;
        let mut elements = Elements::zeroed(array.data_type(), window.element_count())?;
        array.read_to(Target::new(window, &mut elements)?.already_zeroed())?;
        Ok(elements)
    })?;
    let (list, is_text) = (PyList::empty(py), array.data_type().kind() == Kind::String);
    for element in elements.view().iter() {
        match is_text {
            true => list.append(PyString::from_bytes(py, element)?),
            false => list.append(PyBytes::new(py, element)),
        }?;
    }
    Ok(Some(list))
}

/// Encodes `values`: bytes, or a list of elements whose length varies. A single element is repeated.
#[pyfunction]
pub(crate) fn write(
    array: &Bound<'_, PyAny>,
    selection: &Bound<'_, PyAny>,
    values: &Bound<'_, PyAny>,
    is_fortran: bool,
    stores_empty_chunks: bool,
) -> PyResult<()> {
    let (py, array, selection) = (array.py(), array_of(array)?, Selection::new(selection)?);
    let (packed, buffer);
    let elements = match values.cast::<PyList>() {
        Ok(list) => {
            packed = pack(list, &array)?;
            packed.view()
        }
        Err(_) => {
            buffer = Buffer::new(values)?;
            ElementsRef::from_bytes(buffer.as_ref(), array.data_type())
                .map_err(|it| raise(py, it))?
        }
    };
    detached(py, || {
        let window = selection.window(array.shape(), is_fortran)?;
        let source = if elements.len() == 1 { Source::repeating } else { Source::new };
        array.write_from(source(window, elements)?.with_empty_chunks(stores_empty_chunks))
    })
}

fn pack(list: &Bound<'_, PyList>, array: &Array) -> PyResult<Elements> {
    let mut elements = Elements::new(array.data_type());
    let kind = array.data_type().kind();
    for item in list {
        let pushed = match (&kind, item.cast::<PyString>(), item.cast::<PyBytes>()) {
            (Kind::String, Ok(text), _) => elements.push(text.to_str()?.as_bytes()),
            (Kind::Bytes, _, Ok(bytes)) => elements.push(bytes.as_bytes()),
            _ => {
                let (given, stored) = (item.get_type().name()?, array.data_type());
                let message = format!("zarrkit does not store a {given} as {stored}");
                return Err(exception(list.py(), "UnsupportedError", &message, None));
            }
        };
        pushed.map_err(|error| raise(list.py(), error))?;
    }
    Ok(elements)
}
