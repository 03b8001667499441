//! Reading and writing, generic over what holds the elements in memory.

use zarr_codecs::{Elements, Source, Target};

use super::Array;
use crate::selection::Resolved;
use crate::{Data, Error, Result, Selection};

/// What [`Array::read`] can return: a `Vec` of elements, an `ndarray` array, or [`Data`].
///
/// This trait is sealed.
pub trait Readable: Sized {
    #[doc(hidden)]
    fn read_selection(array: &Array, selection: Resolved) -> Result<Self>;
}

/// What [`Array::write`] can store: a slice of elements, an `ndarray` array, or [`Data`].
///
/// This trait is sealed.
pub trait Writable {
    #[doc(hidden)]
    fn element_count(&self) -> usize;

    #[doc(hidden)]
    fn write_selection(self, array: &Array, selection: Resolved) -> Result<()>;
}

impl Array {
    /// Reads the selected elements, in C order, on all of the [threads](crate::Config::with_threads).
    ///
    /// Chunks that are not stored read as the fill value. A chunk that is damaged is an error that
    /// names its key.
    pub fn read<R: Readable>(&self, selection: impl Into<Selection>) -> Result<R> {
        R::read_selection(self, selection.into().resolve(self.shape())?)
    }

    /// Writes the selected elements, given in C order. If one is selected twice, the last value wins.
    ///
    /// Each chunk is replaced atomically, but the write as a whole is not: after an error, some
    /// chunks are new and the rest are as they were. A chunk left with only the fill value is deleted,
    /// unless that could undo the work of another writer.
    pub fn write(&self, selection: impl Into<Selection>, elements: impl Writable) -> Result<()> {
        elements.write_selection(self, selection.into().resolve(self.shape())?)
    }
}

impl Readable for Data {
    fn read_selection(array: &Array, Resolved { window, shape }: Resolved) -> Result<Self> {
        let mut elements = Elements::zeroed(array.data_type(), window.element_count())?;
        array.read_target(Target::new(window, &mut elements)?.already_zeroed())?;
        Ok(Self { shape, data_type: array.data_type().clone(), elements })
    }
}

impl Writable for &Data {
    fn element_count(&self) -> usize {
        self.len()
    }

    fn write_selection(self, array: &Array, selection: Resolved) -> Result<()> {
        if self.data_type != *array.data_type() {
            let (given, stored) = (&self.data_type, array.data_type());
            return Err(Error::wrong_type(format_args!(
                "the data is {given}, but the array is {stored}"
            )));
        }
        selection.check_shape(&self.shape)?;
        array.write_source(Source::new(selection.window, self.elements())?)
    }
}

impl Writable for Data {
    fn element_count(&self) -> usize {
        self.len()
    }

    fn write_selection(self, array: &Array, selection: Resolved) -> Result<()> {
        Writable::write_selection(&self, array, selection)
    }
}

impl Resolved {
    /// Checks that elements of this shape fill the selection. Axes of length 1 make no difference.
    pub(crate) fn check_shape(&self, shape: &[u64]) -> Result<()> {
        let longer_than_one = |length: &&u64| **length != 1;
        if !self.shape.iter().filter(longer_than_one).eq(shape.iter().filter(longer_than_one)) {
            let selected = &self.shape;
            return Err(Error::usage(format_args!(
                "the data's shape is {shape:?}, but the selection's is {selected:?}"
            )));
        }
        Ok(())
    }
}
