//! Telling a record whose file has been lost from one that has no chunks, and so never had a file.
//!
//! No document says which files there are. But fsspec makes an array's folder only to write a file
//! in it, and knows nothing of where an array's gaps begin and end.

use zarr_store::{Error, ErrorKind, Result};

use super::ParquetReferences;
use super::cache::RecordId;
use crate::common::damaged;

/// A gap is taken for a loss if it could have begun at this many other places in a file, and so
/// many chunks beside it have no gap.
const TOO_MANY_FOR_CHANCE: u64 = 1000;

/// What an array's folder shows.
pub(super) struct Folder {
    /// The records that have a file, in order, if they can be listed.
    records: Option<Vec<u64>>,
    is_emptied: bool,
}

impl ParquetReferences {
    async fn folder(&self, array: usize) -> Result<&Folder> {
        if let Some(known) = self.folders[array].get() {
            return Ok(known);
        }
        let name = &self.layout.arrays[array].folder;
        let entries = self.files.path().and_then(|path| path.join(name).read_dir().ok());
        let is_emptied = entries.is_some_and(|mut entries| entries.next().is_none());
        let is_needed = self.record_count(array) > 2 && self.shows_losses(array);
        let records = if is_needed { self.listed_records(array).await? } else { None };
        Ok(self.folders[array].get_or_init(|| Folder { records, is_emptied }))
    }

    /// Whether a gap of the array is unlikely to end just where a file does, even one of whole steps
    /// along its first axis.
    fn shows_losses(&self, array: usize) -> bool {
        let size = self.layout.record_size;
        let step = self.layout.arrays[array].chunks_per_step();
        size / greatest_common_divisor(size, step) >= TOO_MANY_FOR_CHANCE
    }

    /// Fails if this record, which has no file, must have had one.
    pub(super) async fn check_unwritten(&self, (array, record): RecordId) -> Result<()> {
        let sign = if self.folder(array).await?.is_emptied {
            "its array's folder is there, and empty"
        } else if self.shows_losses(array) && self.is_between_full((array, record)).await? {
            "the files beside it have every one of their chunks"
        } else {
            return Ok(());
        };
        let key = self.layout.arrays[array].record_key(record);
        Err(damaged(&key, format!("this Parquet file of references has been lost: {sign}")))
    }

    /// Whether the nearest files before and after it, as far as it has any, have all of their chunks.
    async fn is_between_full(&self, (array, record): RecordId) -> Result<bool> {
        let nearest = match &self.folder(array).await?.records {
            Some(listed) => {
                let (before, after) = listed.split_at(listed.partition_point(|&it| it < record));
                [before.last().copied(), after.first().copied()]
            }
            None => [record.checked_sub(1), Some(record + 1)],
        };
        let mut chunks = 0;
        for other in nearest.into_iter().flatten().filter(|&it| it < self.record_count(array)) {
            let other = self.load((array, other)).await?;
            let Some(count) = other.count_if_full() else { return Ok(false) };
            chunks += count;
        }
        Ok(chunks >= TOO_MANY_FOR_CHANCE)
    }

    /// A remark on an array that has files for only so many of its records, unless that is all.
    pub(super) fn remark_on(&self, array: usize, files: u64) -> Option<Error> {
        let (folder, count) = (&self.layout.arrays[array].folder, self.record_count(array));
        let message = format!(
            "the array has {files} of its {count} Parquet files of references, and the chunks of \
             any other read as the fill value"
        );
        (files < count)
            .then(|| Error::new(ErrorKind::NotFound, &format!("{folder}.zarray"), message))
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
