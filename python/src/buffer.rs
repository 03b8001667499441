//! The memory of Python's buffers, for use without the GIL.
//!
//! As with NumPy's own functions, a program must not change a buffer from another thread during a
//! call that uses it.
#![allow(unsafe_code)]

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;

/// Contiguous bytes, which Python can neither free nor move while this exists.
pub(crate) struct Buffer(PyBuffer<u8>);

impl Buffer {
    pub(crate) fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let buffer = PyBuffer::get(object)?;
        match buffer.is_c_contiguous() {
            true => Ok(Self(buffer)),
            false => Err(PyBufferError::new_err("the buffer is not contiguous")),
        }
    }

    pub(crate) fn writable(object: &Bound<'_, PyAny>) -> PyResult<WritableBuffer> {
        match Self::new(object)? {
            Self(buffer) if buffer.readonly() => {
                Err(PyBufferError::new_err("the buffer is read-only"))
            }
            Self(buffer) => Ok(WritableBuffer(buffer)),
        }
    }
}

pub(crate) struct WritableBuffer(PyBuffer<u8>);

impl AsMut<[u8]> for WritableBuffer {
    fn as_mut(&mut self) -> &mut [u8] {
        match self.0.len_bytes() {
            0 => &mut [],
            // SAFETY: as in `as_ref`, and the exporter allows writing. The package hands a buffer
            // to one call at a time.
            length => unsafe { std::slice::from_raw_parts_mut(self.0.buf_ptr().cast(), length) },
        }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        match self.0.len_bytes() {
            0 => &[],
            // SAFETY: the export is contiguous, has this many bytes, and lasts as long as `self`.
            length => unsafe { std::slice::from_raw_parts(self.0.buf_ptr().cast(), length) },
        }
    }
}
