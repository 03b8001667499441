//! NumPy's arrays of `StringDType`, through its C API, which needs neither Python objects nor the GIL.
//!
//! <https://numpy.org/doc/stable/reference/c-api/strings.html>
#![allow(unsafe_code)]

use std::ffi::{c_int, c_uint, c_void};
use std::ops::Range;

use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use zarrkit::DataType;
use zarrkit::codecs::{Elements, ElementsRef};

type Pointer = *mut c_void;

/// `npy_static_string`
#[repr(C)]
struct Unpacked {
    size: usize,
    bytes: *const u8,
}

/// The places of functions in NumPy's table, which are fixed for a version of its ABI.
const ABI: c_uint = 0x0200_0000;
const ABI_VERSION: usize = 0;
const LOAD: usize = 313;
const PACK: usize = 314;
const ACQUIRE_ALLOCATOR: usize = 316;
const RELEASE_ALLOCATOR: usize = 318;

/// A contiguous array of strings. Addresses are numbers, so that it can be used without the GIL.
pub(crate) struct Strings {
    table: usize,
    descriptor: usize,
    first: usize,
    width: usize,
    count: usize,
    is_writable: bool,
    /// The array owns its descriptor and its elements.
    _array: Py<PyAny>,
}

impl Strings {
    /// Gives `None` for anything but an array of `StringDType`.
    pub(crate) fn new(array: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        let numpy = array.py().import("numpy")?;
        if !array.is_exact_instance(&numpy.getattr("ndarray")?) {
            return Ok(None);
        }
        let (descriptor, flags) = (array.getattr("dtype")?, array.getattr("flags")?);
        if !descriptor.is_exact_instance(&numpy.getattr("dtypes")?.getattr("StringDType")?) {
            return Ok(None);
        }
        let capsule = array.py().import("numpy._core._multiarray_umath")?.getattr("_ARRAY_API")?;
        let strings = Self {
            table: capsule.cast::<PyCapsule>()?.pointer_checked(None)?.as_ptr() as usize,
            descriptor: descriptor.as_ptr() as usize,
            first: array.getattr("ctypes")?.getattr("data")?.extract()?,
            width: array.getattr("itemsize")?.extract()?,
            count: array.getattr("size")?.extract()?,
            is_writable: flags.getattr("writeable")?.extract()?,
            _array: array.clone().unbind(),
        };
        // SAFETY: every version of NumPy has this function first.
        let abi = unsafe { strings.function::<extern "C" fn() -> c_uint>(ABI_VERSION)() };
        if abi != ABI || !flags.getattr("c_contiguous")?.extract::<bool>()? {
            return Err(PyTypeError::new_err("strings must be in a contiguous array of NumPy 2"));
        }
        Ok(Some(strings))
    }

    /// # Safety
    ///
    /// `F` must be the type of the function at `place`.
    unsafe fn function<F: Copy>(&self, place: usize) -> F {
        // SAFETY: the table is static, and the caller knows what is in it.
        unsafe { *(self.table as *const F).add(place) }
    }

    /// Gives `visit` the allocator, which it holds meanwhile, and the address of the element at each of the `positions`.
    fn each<E>(
        &self,
        positions: Range<usize>,
        mut visit: impl FnMut(Pointer, Pointer) -> Result<(), E>,
    ) -> Result<(), E> {
        assert!(positions.end <= self.count, "the strings do not fit");
        struct Held(Pointer, unsafe extern "C" fn(Pointer));
        impl Drop for Held {
            fn drop(&mut self) {
                // SAFETY: it was acquired, and is released once.
                unsafe { self.1(self.0) }
            }
        }
        // SAFETY: these are the functions' types, and the descriptor is a live `StringDType`.
        let held = unsafe {
            let acquire: unsafe extern "C" fn(Pointer) -> Pointer =
                self.function(ACQUIRE_ALLOCATOR);
            Held(acquire(self.descriptor as Pointer), self.function(RELEASE_ALLOCATOR))
        };
        positions
            .into_iter()
            .try_for_each(|index| visit(held.0, (self.first + index * self.width) as Pointer))
    }

    /// Sets the strings from position `first` on to `elements`, which are UTF-8.
    pub(crate) fn assign(&self, first: usize, elements: ElementsRef<'_>) -> zarrkit::Result<()> {
        type Pack = unsafe extern "C" fn(Pointer, Pointer, *const u8, usize) -> c_int;
        assert!(self.is_writable, "the strings are read-only");
        // SAFETY: that is the function's type.
        let (pack, mut elements) = (unsafe { self.function::<Pack>(PACK) }, elements.iter());
        let assigned =
            self.each(first..first.saturating_add(elements.len()), |allocator, packed| {
                let text = elements.next().unwrap_or_default();
                // SAFETY: `packed` is an element of a writable array, whose allocator is held.
                let status = unsafe { pack(allocator, packed, text.as_ptr(), text.len()) };
                if status < 0 { Err(()) } else { Ok(()) }
            });
        let no_room =
            |()| std::io::Error::other(PyMemoryError::new_err("there is no room for the strings"));
        Ok(assigned.map_err(no_room)?)
    }

    pub(crate) fn len(&self) -> usize {
        self.count
    }

    /// A copy of the strings, or `None` if one is missing.
    pub(crate) fn to_elements(&self) -> zarrkit::Result<Option<Elements>> {
        type Load = unsafe extern "C" fn(Pointer, Pointer, *mut Unpacked) -> c_int;
        // SAFETY: that is the function's type.
        let (load, mut elements) =
            (unsafe { self.function::<Load>(LOAD) }, Elements::new(&DataType::STRING));
        let copied = self.each(0..self.count, |allocator, packed| {
            let mut text = Unpacked { size: 0, bytes: std::ptr::null() };
            // SAFETY: `packed` is an element, and its bytes stay put while the allocator is held.
            let bytes = unsafe {
                match load(allocator, packed, &raw mut text) {
                    0 if text.size == 0 => &[],
                    0 => std::slice::from_raw_parts(text.bytes, text.size),
                    _ => return Err(None),
                }
            };
            elements.push(bytes).map_err(Some)
        });
        match copied {
            Ok(()) => Ok(Some(elements)),
            Err(failure) => failure.map_or(Ok(None), |error| Err(error.into())),
        }
    }
}
