//! A sample of the elements that an append has stored outside an array's shape.
//!
//! Nothing protects them there once the append has been killed: a resize or another program's append
//! erases or replaces them all. The sample tells.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, ErrorKind, Result};

use crate::boxes::Extent;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::copy) struct Sample {
    extent: Extent,
    hash: u64,
}

impl Sample {
    /// It shows an erasure only if `extent` holds more than the fill value.
    pub(in crate::copy) fn take(array: &Array, extent: Extent) -> Result<Self> {
        let elements = array.read_box(&extent).block_on()?;
        let hash = elements.view().iter().fold(0, |hash, it| xxh3_64_with_seed(it, hash));
        Ok(Self { extent, hash })
    }

    pub(super) fn is_in(&self, array: &Array) -> Result<bool> {
        match Self::take(array, self.extent.clone()) {
            Err(error) if error.kind() == ErrorKind::Store => Err(error),
            now => Ok(now.is_ok_and(|now| now.hash == self.hash)),
        }
    }
}
