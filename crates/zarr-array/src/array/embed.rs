//! For programs that keep their own metadata and buffers, such as bindings to other languages.

use std::sync::Arc;

use zarr_codecs::{Source, Target, Window};
use zarr_meta::NodeDocument;

use super::Array;
use super::current::MetadataCheck;
use crate::schedule::BlockOn;
use crate::{Error, Location, Node, Result};

impl Array {
    /// The array that `document` describes, whose chunks are at `location`. No metadata is read or
    /// written there.
    pub fn from_document(location: impl Into<Location>, document: NodeDocument) -> Result<Self> {
        Node::unsaved(location.into().open()?, document).into_array()
    }

    /// Has each read and write of an array [from a document](Self::from_document) fail as
    /// [`Changed`](crate::ErrorKind::Changed) if the store has metadata with another type, grid, fill
    /// value, key encoding or codecs. The shape may differ, and the store need have no metadata.
    #[must_use]
    pub fn with_metadata_check(self) -> Self {
        Self {
            check: self.check.or_else(|| Some(Arc::new(MetadataCheck::new(&self.node, false)))),
            ..self
        }
    }

    /// As [`read`](Self::read), into the caller's memory, in the order that the target's window gives.
    ///
    /// ```
    /// use zarr_array::codecs::{ElementsRef, Indices, Source, Target, Window};
    /// use zarr_array::{Array, DataType, Location, MemoryStore};
    ///
    /// let array = Array::builder(&[2, 3], DataType::UINT8).create(Location::new(MemoryStore::new()))?;
    /// let rows = ElementsRef::from_bytes(&[1, 2, 3, 4, 5, 6], array.data_type())?;
    /// array.write_from_source(Source::new(Window::all(&[2, 3])?, rows)?)?;
    ///
    /// let mut columns = [0; 4];
    /// let window = Window::in_fortran_order(&[2, 3], [Indices::range(0..2), Indices::range(1..3)])?;
    /// array.read_into_target(Target::from_bytes(window, &mut columns, array.data_type())?)?;
    /// assert_eq!(columns, [2, 5, 3, 6]);
    ///
    /// let misfit = Target::from_bytes(Window::all(&[4])?, &mut columns, array.data_type())?;
    /// assert!(array.read_into_target(misfit).is_err());
    /// # Ok::<(), zarr_array::Error>(())
    /// ```
    pub fn read_into_target(&self, target: Target<'_>) -> Result<()> {
        self.check_window(target.window())?;
        self.read_target(target).block_on()
    }

    /// As [`write`](Self::write), from the caller's memory.
    pub fn write_from_source(&self, source: Source<'_>) -> Result<()> {
        self.check_window(source.window())?;
        self.write_source(source).block_on()
    }

    pub(super) fn check_window(&self, window: &Window) -> Result<()> {
        let (given, own) = (window.array_shape(), self.shape());
        if given != own {
            return Err(Error::usage(format_args!(
                "the window is onto an array of {given:?}, but this one is {own:?}"
            )));
        }
        Ok(())
    }
}
