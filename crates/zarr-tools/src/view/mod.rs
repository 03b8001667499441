//! Drawing a plane of an array or of an image.

mod picture;
mod plane;
mod subject;

use std::ops::ControlFlow;

use zarr_array::{Array, Data, Location, Node, Result, Selection};

pub use self::picture::Picture;
use self::plane::Plane;
use self::subject::Subject;
use crate::progress::ProgressCallback;
use crate::{Progress, ProgressUnit};

/// Draws one plane of an array, an xarray variable or an OME-Zarr image, in greys.
///
/// The plane is along the last two axes of which more than one index is selected. Of every other axis
/// it has the first that is. A plane that is too large is sampled evenly, from the smallest level that
/// has enough pixels, so the memory taken is that of the picture and of a few chunks.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore};
/// use zarr_tools::Viewer;
///
/// let array = Array::builder(&[2, 2], DataType::FLOAT32).create(Location::new(MemoryStore::new()))?;
/// array.write(.., [10.0_f32, 20.0, f32::NAN, 60.0])?;
///
/// let picture = Viewer::open(&array)?.draw()?;
/// assert_eq!(picture.range(), Some((10.0, 60.0)));
/// assert!(picture.rows().eq([[Some(0), Some(51)], [None, Some(255)]]));
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Viewer {
    subject: Subject,
    selection: Selection,
    /// The most rows and columns.
    size: [u32; 2],
    observer: ProgressCallback,
}

impl Viewer {
    /// The most pixels that a picture can have along a side.
    pub const LARGEST_SIZE: u32 = 4096;

    /// Opens an array or an image, or a group that has just one image or one variable to draw.
    ///
    /// Any other group is an error of the kind [`WrongKind`](zarr_array::ErrorKind::WrongKind).
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        let (subject, selection) = (Subject::find(Node::open(location)?)?, Selection::all());
        Ok(Self { subject, selection, size: [1024; 2], observer: Default::default() })
    }

    /// The array that a selection is of: of an image, its largest level.
    pub fn array(&self) -> &Array {
        &self.subject.levels[0]
    }

    /// Sets the elements to take the plane from. Slices are cut short at the array's ends.
    pub fn select(self, selection: impl Into<Selection>) -> Self {
        Self { selection: selection.into().clamped(self.array().shape()), ..self }
    }

    /// Sets the most pixels across and down, from 1 to [`LARGEST_SIZE`](Self::LARGEST_SIZE). The default
    /// is 1024 of each. The picture keeps the plane's proportions, and is never larger than the plane.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: [height, width].map(|it| it.clamp(1, Self::LARGEST_SIZE)), ..self }
    }

    /// Reports the bytes of elements that have been read. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Reads the plane, and makes the picture.
    pub fn draw(self) -> Result<Picture> {
        let plane = Plane::new(&self.subject, &self.selection, self.size)?;
        let (array, width) = (plane.array(), plane.width());
        let (value_of, size) = (self.subject.value_reader(array)?, array.element_size());
        let tracker = self.observer.start(plane.element_count() * size, ProgressUnit::Bytes)?;
        let mut values = Vec::with_capacity(plane.element_count() as usize);
        for band in plane.bands() {
            let data: Data = array.read(band)?;
            values.extend(data.elements().iter().map(&value_of));
            tracker.advance(data.len() as u64 * size)?;
        }
        Ok(Picture::new(&values, width, array.path().clone(), plane.fixed()))
    }
}
