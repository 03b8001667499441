//! Reading and writing boxes of elements, for tools that go through a whole array.

use std::ops::Range;
use std::sync::Arc;

use zarr_codecs::{Elements, ElementsRef, Indices, Source, Target, Window};

use super::Array;
use super::write::{Overhang, Patches};
use crate::Result;
use crate::schedule::{Parallel, Threads};

/// The elements that [`Array::read_box`] gives. Their memory serves the next box once they are dropped.
#[derive(Debug)]
pub struct BoxElements {
    elements: Option<Elements>,
    threads: Arc<Threads>,
}

impl BoxElements {
    /// Their bytes, in C order and native byte order.
    pub fn view(&self) -> ElementsRef<'_> {
        self.elements.as_ref().expect("they are taken only when dropped").view()
    }
}

impl Drop for BoxElements {
    fn drop(&mut self) {
        self.elements.take().into_iter().for_each(|it| self.threads.keep_buffer(it.into_buffer()));
    }
}

impl Array {
    /// Reads the elements whose indices are within `extent`.
    ///
    /// Unlike [`read`](Self::read), it does not look whether the array has been replaced. A tool
    /// does that once, after its last box.
    pub async fn read_box(&self, extent: &[Range<u64>]) -> Result<BoxElements> {
        self.read_window(self.window_onto(extent)?).await
    }

    /// As [`read_box`](Self::read_box), for any window onto this array.
    pub async fn read_window(&self, window: Window) -> Result<BoxElements> {
        self.check_window(&window)?;
        let threads = self.config().threads.clone();
        let mut elements = Elements::reusing(threads.take_buffer(), self.data_type());
        elements.reset(window.element_count())?;
        self.read_chunks(&mut [Target::new(window, &mut elements)?]).await?;
        Ok(BoxElements { elements: Some(elements), threads })
    }

    /// Writes to an array that nobody else resizes or replaces meanwhile, such as one whose metadata
    /// is yet to be stored. So it takes no lock on the array, and does not look at its metadata.
    pub async fn write_box(&self, source: &Source<'_>) -> Result<()> {
        self.check_window(source.window())?;
        source.store(self, Overhang::Unused).await
    }

    /// The window onto the elements whose indices are within `extent`.
    pub fn window_onto(&self, extent: &[Range<u64>]) -> Result<Window> {
        Ok(Window::new(self.shape(), extent.iter().cloned().map(Indices::range))?)
    }

    /// A loop over boxes of up to `box_bytes` each, which together are about the whole array. On a
    /// remote store, those under way take no more than the bytes in flight, unless two do.
    pub fn parallel_boxes(&self, box_bytes: u64) -> Parallel {
        let cost = self.cost_of(self.metadata.grid().chunk_count().unwrap_or(u64::MAX));
        let count = self.config().bytes_in_flight() / box_bytes.max(1);
        let parallel = self.store().parallel(cost);
        if self.store().is_remote() { parallel.at_most(count.max(2)) } else { parallel }
    }
}
