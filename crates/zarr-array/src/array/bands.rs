//! Reading a selection in parallel, when only a little of each element is to be kept.

use std::ops::Range;

use zarr_codecs::{ElementsRef, Indices, Window};

use super::Array;
use crate::{Result, Selection};

/// A band holds at least this much, so that it is worth a turn of its own.
const MIN_BAND_BYTES: u64 = 512 << 10;

impl Array {
    /// Fills `kept` from the selected elements, which each give it as many bytes. `keep` gets them
    /// a band at a time, with the band's share of `kept`.
    pub(crate) async fn read_bands(
        &self,
        selection: &Selection,
        mut kept: &mut [u8],
        keep: &(dyn Fn(ElementsRef<'_>, &mut [u8]) + Sync),
    ) -> Result<()> {
        let whole = selection.resolve(self.shape())?.window;
        let (count, reach) = (whole.element_count(), whole.reach());
        let Some(width) = (kept.len() as u64).checked_div(count) else { return Ok(()) };
        let axes = selection.axes_in(self.shape())?.map_or_else(Vec::new, |(axes, _)| axes);
        let (mut bands, bytes) = (Vec::new(), self.element_size().max(1));
        if let [first @ Indices::Run { .. }, others @ ..] = &axes[..] {
            let layer = count / first.count();
            for band in self.bands(first, layer.saturating_mul(bytes)) {
                let size = (band.end - band.start) * layer * width;
                let axes = [first.part(band)].into_iter().chain(others.iter().cloned());
                let share = kept.split_off_mut(..size as usize).unwrap_or_default();
                bands.push((Window::new(self.shape(), axes)?, share));
            }
        } else {
            bands.push((whole, kept));
        }
        let largest = bands.iter().map(|(window, _)| window.element_count()).max().unwrap_or(0);
        let parallel = self.parallel_boxes(largest.saturating_mul(bytes));
        let read_all = |array: Self| async move {
            let array = &array;
            let read = |(window, kept)| async move {
                array.read_window(window).await.map(|elements| keep(elements.view(), kept))
            };
            parallel.for_each(bands, read).await
        };
        self.while_watching(&reach, read_all).await
    }

    /// Cuts the positions of a run along the first axis where it passes from one chunk to the next.
    fn bands(&self, run: &Indices, layer_bytes: u64) -> impl Iterator<Item = Range<u64>> + Send {
        let mut start = 0;
        std::iter::from_fn(move || {
            let least = run.count().min(start + MIN_BAND_BYTES.div_ceil(layer_bytes));
            let end = (start < least).then(|| self.end_of_unit(0, run, least, u64::MAX))?;
            Some(std::mem::replace(&mut start, end)..end)
        })
    }
}
