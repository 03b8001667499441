//! Erasing the elements of an array that lie outside a smaller shape.

use std::ops::Range;

use zarr_codecs::{Elements, Source};

use super::stored::{MOST_CELLS_TO_TRY, StoredChunks};
use super::{Array, combinations};
use crate::{Error, ErrorKind, Result};

type Cells = Box<dyn Iterator<Item = Vec<u64>> + Send>;

impl Array {
    /// Erases the elements that lie outside the smaller shape `kept`, and stores no metadata.
    ///
    /// It is for a tool that changes the shape itself, and holds the lock for
    /// [`Reshaping`](crate::lock::LockKind::Reshaping). Otherwise, use [`resize`](Self::resize).
    pub async fn erase_outside(&self, kept: &[u64]) -> Result<()> {
        if kept.len() != self.shape().len() {
            let own = self.shape();
            return Err(Error::usage(format_args!("{kept:?} has another rank than {own:?}")));
        }
        let Some((count, cells)) = self.cells_outside(kept).await? else { return Ok(()) };
        let parallel = self.store().parallel(self.cost_of(count));
        let most = self.config().bytes_in_flight() / self.chunk_bytes().max(1);
        let parallel =
            if self.store().is_remote() { parallel.at_most(most.max(2)) } else { parallel };
        parallel.for_each(cells, |cell| async move { self.erase_in(&cell, kept).await }).await
    }

    /// The cells that may be stored and have elements outside `kept`, and their number.
    async fn cells_outside(&self, kept: &[u64]) -> Result<Option<(u64, Cells)>> {
        let (grid, counts) = (self.metadata.grid(), self.metadata.grid().cell_counts());
        let inside: Vec<u64> = (0..kept.len())
            .map(|axis| match kept[axis] < self.shape()[axis] {
                true => grid.locate(axis, kept[axis]),
                false => counts[axis],
            })
            .collect();
        // For each axis, the cells that leave `kept` along it and along no earlier one.
        let boxes: Vec<Vec<Range<u64>>> = (0..kept.len())
            .map(|leaving| {
                let along = |axis: usize| match axis.cmp(&leaving) {
                    std::cmp::Ordering::Less => 0..inside[axis],
                    std::cmp::Ordering::Equal => inside[axis]..counts[axis],
                    std::cmp::Ordering::Greater => 0..counts[axis],
                };
                (0..kept.len()).map(along).collect()
            })
            .collect();
        let lengths = |cells: &[Range<u64>]| cells.iter().map(|it| it.end - it.start).collect();
        let volume = |lengths: Vec<u64>| lengths.into_iter().fold(1, u64::saturating_mul);
        let count = boxes.iter().map(|it| volume(lengths(it))).fold(0, u64::saturating_add);
        if count == 0 {
            return Ok(None);
        }

        let listed_per_try = if self.store().is_remote() { 1000 } else { 2 };
        let pays_to_list =
            count > MOST_CELLS_TO_TRY || count * listed_per_try > volume(inside.clone());
        if pays_to_list && self.store().capabilities().can_list() {
            let is_among = |cell: &[u64], cells: &[Range<u64>]| {
                cell.iter().zip(cells).all(|(index, range)| range.contains(index))
            };
            let mut stored = StoredChunks::new(&self.node.site, self.metadata());
            let mut cells = Vec::new();
            while let Some(cell) = stored.next_cell().await? {
                cells.extend(boxes.iter().any(|cells| is_among(&cell, cells)).then_some(cell));
            }
            return Ok(Some((cells.len() as u64, Box::new(cells.into_iter()))));
        }
        if count > MOST_CELLS_TO_TRY {
            let message = format!(
                "the store cannot list, and resizing would have to try {count} chunks, past the \
                 limit of {MOST_CELLS_TO_TRY}"
            );
            return Err(Error::new(ErrorKind::TooLarge, message).in_key(&self.node.key()));
        }
        let cells = boxes.into_iter().flat_map(move |cells| {
            combinations(lengths(&cells)).map(move |mut cell| {
                cell.iter_mut().zip(&cells).for_each(|(index, range)| *index += range.start);
                cell
            })
        });
        Ok(Some((count, Box::new(cells))))
    }

    async fn erase_in(&self, cell: &[u64], kept: &[u64]) -> Result<()> {
        self.check_reshaping().await?;
        let (key, extent) = (self.chunk_key(cell), self.cell_extent(cell));
        if extent.iter().zip(kept).any(|(extent, &length)| extent.start >= length) {
            let _lock = self.node.site.lock_key(&key).await?;
            // A store that cannot list may not be able to delete either, which growing seldom needs.
            let is_stored =
                self.store().capabilities().can_list() || self.store().size(&key).await?.is_some();
            return if is_stored { Ok(self.store().delete(&key).await?) } else { Ok(()) };
        }
        let mut fill = Elements::new(self.data_type());
        fill.push(self.fill_value().bytes())?;
        for axis in (0..kept.len()).filter(|&axis| extent[axis].end > kept[axis]) {
            let mut cut = extent.clone();
            cut[axis].start = kept[axis];
            // Encoding it again would be wasted, and under a lossy codec could change values.
            if self.store().size(&key).await?.is_some() && !self.is_unwritten(cell, &cut).await? {
                let window = self.window_onto(&cut)?;
                self.write_box(&Source::repeating(window, fill.view())?).await?;
            }
        }
        Ok(())
    }

    /// Whether this `part` of the chunk at `cell` holds only the fill value.
    async fn is_unwritten(&self, cell: &[u64], part: &[Range<u64>]) -> Result<bool> {
        let fill = self.fill_value().bytes();
        for block in self.blocks_of(cell) {
            let shared =
                |(a, b): (&Range<u64>, &Range<u64>)| a.start.max(b.start)..a.end.min(b.end);
            let shared: Vec<_> = block.iter().zip(part).map(shared).collect();
            if !shared.iter().any(Range::is_empty)
                && !self.read_box(&shared).await?.view().iter().all(|it| it == fill)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
