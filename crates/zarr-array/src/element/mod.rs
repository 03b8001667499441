//! Elements as Rust values.
//!
//! A call first *binds* the Rust type to the array's data type. That checks the two against each
//! other and gives a [`Binding`]: where each member lies, and whether the layouts are equal. Elements
//! are then converted with no more matching, or, if the layouts are equal, not converted at all.

mod binding;
mod column;
mod fault;
#[cfg(feature = "ndarray-0-17")]
mod ndarray;
mod number;
mod plain;
mod record;
mod sequence;
mod string;
mod transfer;
mod value;

use zarr_dtype::DataType;

use self::binding::Binding;
use self::fault::Fault;
use self::plain::Plain;
pub use self::transfer::refuse_objects;
pub use self::value::{FloatValue, Value};
use crate::Result;

/// A Rust type that an array's elements can be read as and written from.
///
/// This trait is sealed. A type of your own gets it from `#[derive(Record)]`.
///
/// | Rust | Data types |
/// | --- | --- |
/// | `bool`, the integers, `f32`, `f64`, and `half`'s `f16` and `bf16` | The type of the same name |
/// | `i8`, `u8` | Also the 2 and 4-bit integers. Writing checks the range |
/// | `i64` | Also times and durations, as counts of their unit. `i64::MIN` is "not a time" |
/// | `f32` | Also the 4, 6 and 8-bit floats. Writing rounds to the nearest value, ties to even, and refuses what is then out of range |
/// | `Complex<T>` (feature `num-complex-0-4`) | The complex types whose parts fit `T` |
/// | `String` | Strings of variable and fixed length, and JSON objects that are strings |
/// | `Vec<u8>` | Byte strings of variable and fixed length, and raw bits |
/// | `[u8; N]` | Raw bits and fixed-length byte strings of `N` bytes |
/// | `Vec<T>` | Variable-length lists of `T` |
/// | A struct with `#[derive(Record)]`, `BTreeMap<String, T>`, `HashMap<String, T>` | Records, by name |
/// | A tuple, `[T; N]`, `Vec<T>` | Records, by position |
/// | `[T; N]`, `Vec<T>`, one level for each axis | Sub-array members of records |
/// | [`Value`] | Every type |
///
/// `&str` and `&[T]` can be written as `String` and `Vec<T>` are. No other conversion is made:
/// reading `float32` as `f64` is an error.
///
/// Fixed-length strings are padded with zeros, which `String` and `Vec<u8>` drop on reading. A
/// string that is too long is an error. Every value is checked before the first is stored.
///
/// ```
/// use zarr_array::{Array, Element, Location, MemoryStore};
///
/// let array = Array::builder(&[3], String::data_type()?).create(Location::new(MemoryStore::new()))?;
/// array.write(.., ["one", "two", "three"])?;
/// let names: Vec<String> = array.read(..)?;
/// assert_eq!(names[1], "two");
/// assert!(array.read::<Vec<f32>>(..).is_err());
/// # Ok::<(), zarr_array::Error>(())
/// ```
pub trait Element: Decode {
    /// The data type of a new array that is to hold this type.
    ///
    /// It is an error where the Rust type does not settle it, as with [`Value`] and maps. The
    /// fields for a tuple or a fixed array are named `f0`, `f1` and so on, as in NumPy.
    fn data_type() -> Result<DataType>;
}

impl<T: Decode> Element for T {
    fn data_type() -> Result<DataType> {
        T::element_type()
    }
}

/// The half of [`Element`] that borrowed types have too.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `zarrkit::Element`")]
pub trait Encode: Sized {
    /// Whether a sequence of these is a byte string.
    const IS_BYTE: bool = false;

    /// Checks that the type fits `binding`, and binds its members or items there.
    fn bind(binding: &mut Binding) -> Result<(), Fault>;

    /// Writes the value over `slot`, which has the size of `binding`.
    fn store(&self, binding: &Binding, slot: &mut [u8]) -> Result<(), Fault>;

    /// The value's bytes, for a `binding` of variable length. They may be built in the empty `spare`.
    fn payload<'a>(
        &'a self,
        binding: &Binding,
        _spare: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], Fault> {
        Err(binding.mismatch::<Self>())
    }

    /// How to see values as bytes, if that can be done.
    fn plain() -> Option<Plain<Self>> {
        None
    }
}

/// The other half of [`Element`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `zarrkit::Element`")]
pub trait Decode: Encode {
    /// Reads a value from its bytes.
    fn load(binding: &Binding, bytes: &[u8]) -> Result<Self, Fault>;

    /// See [`Element::data_type`].
    fn element_type() -> Result<DataType> {
        let name = fault::name_of::<Self>();
        Err(crate::Error::usage(format!("{name} fits many data types, so one must be named")))
    }

    /// The data type of a new field that is to hold this type.
    fn member_type() -> Result<DataType> {
        Self::element_type()
    }

    /// The sub-array shape of that field.
    fn member_shape() -> Vec<usize> {
        Vec::new()
    }
}

/// What the code from `#[derive(Record)]` calls. It is not part of the stable interface.
#[doc(hidden)]
pub mod derive_support {
    pub use zarr_dtype::DataType;

    pub use super::binding::Binding;
    pub use super::fault::Fault;
    pub use super::plain::{Plain, pod_size};
    pub use super::record::{field, structure};
    pub use super::{Decode, Encode};
}
