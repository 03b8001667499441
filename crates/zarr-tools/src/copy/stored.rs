//! What a source array's stored chunks mean for the plan of its copy.

use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Result};

use super::boxes::{self, unit_shape};
pub(super) use crate::snapshot::StoredCells;

/// Trying this many cells in turn costs little, even if none is stored.
const FEW_CELLS: u64 = 1 << 10;

/// The most chunks that are written out only to keep a sparse array's values.
const MOST_GAPS: u64 = 1 << 16;

impl StoredCells {
    /// Whether storing the missing chunks would cost out of all proportion.
    pub(super) fn is_vastly_sparse(&self, array: &Array) -> bool {
        self.is_sparse() && chunk_count(array) > FEW_CELLS
    }

    /// Refuses to write out all the absent chunks of a sparse array that has too many.
    pub(super) fn check_gaps_can_be_filled(&self, array: &Array) -> Result<()> {
        let chunks = chunk_count(array);
        if !self.is_sparse() || chunks <= MOST_GAPS {
            return Ok(());
        }
        let message = format!(
            "the array is sparse, and the same cells are masked in the other format only under \
             another fill value, for which all of its {chunks} chunks would have to be stored; \
             keep its format, or give it a _FillValue attribute that is its fill value"
        );
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// The bytes that an element takes in memory. If its length varies, that is twice the mean in
    /// the fullest sample.
    pub(super) fn element_size(&self, array: &Array) -> u64 {
        const SLOT_AND_LENGTH: u64 = 12;
        if let Some(size) = array.data_type().size() {
            return size.max(1) as u64;
        }
        // One thread will do, whose buffers are not kept.
        let (unit, array) =
            (unit_shape(array), &array.with_config(array.config().part(1, u64::MAX)));
        let mean = |cell: Vec<u64>| {
            let mut extent = array.cell_extent(&cell);
            for (range, length) in extent.iter_mut().zip(&unit) {
                range.end = range.end.min(range.start.saturating_add(*length));
            }
            // If a chunk cannot be decoded, the copy will say so when it needs to.
            let all = array.read_box(&extent).block_on().ok()?;
            Some(all.view().byte_count() / all.view().len() as u64)
        };
        let longest = self.samples(array).into_iter().filter_map(mean).max();
        longest.map_or(array.element_size(), |mean| 2 * mean + SLOT_AND_LENGTH)
    }

    /// The size of the largest stored chunk or shard.
    pub(super) fn largest(&self, array: &Array) -> Result<u64> {
        self.cells(array).try_fold(0, |largest, cell| {
            Ok(array.store().size(&array.chunk_key(&cell)).block_on()?.unwrap_or(0).max(largest))
        })
    }
}

fn chunk_count(array: &Array) -> u64 {
    let chunks = boxes::tiles_under(&boxes::whole(array.shape()), &boxes::chunk_shape(array));
    boxes::volume(&boxes::lengths(&chunks))
}
