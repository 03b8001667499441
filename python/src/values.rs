//! The elements that Python hands over to be written.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use zarrkit::DataType;
use zarrkit::codecs::{Elements, ElementsRef};
use zarrkit::dtype::Kind;

use crate::buffer::Buffer;
use crate::call::{detached, exception, raise};
use crate::strings::Strings;

pub(crate) enum Values {
    /// Of a fixed size, where Python has them.
    Borrowed(Buffer),
    Packed(Elements),
}

impl Values {
    /// From bytes, an array of strings, or the bytes of each element if their length varies.
    pub(crate) fn new(values: &Bound<'_, PyAny>, data_type: &DataType) -> PyResult<Self> {
        if data_type.size().is_some() {
            return Buffer::new(values).map(Self::Borrowed);
        }
        pack(values, data_type)?.map(Self::Packed).ok_or_else(|| {
            let message = format!("not every value is one of {data_type}");
            exception(values.py(), "UnsupportedError", &message, None)
        })
    }

    pub(crate) fn view(&self, data_type: &DataType) -> zarrkit::Result<ElementsRef<'_>> {
        match self {
            Self::Borrowed(buffer) => Ok(ElementsRef::from_bytes(buffer.as_ref(), data_type)?),
            Self::Packed(elements) => Ok(elements.view()),
        }
    }
}

/// Elements whose length varies, unless one is not of the type.
fn pack(values: &Bound<'_, PyAny>, data_type: &DataType) -> PyResult<Option<Elements>> {
    if data_type.kind() == Kind::String {
        let Some(strings) = Strings::new(values)? else { return Ok(None) };
        return detached(values.py(), || strings.to_elements());
    }
    let mut elements = Elements::new(data_type);
    for item in values.try_iter()? {
        let Ok(bytes) = item?.cast_into::<PyBytes>() else { return Ok(None) };
        elements.push(bytes.as_bytes()).map_err(|error| raise(values.py(), error))?;
    }
    Ok(Some(elements))
}
