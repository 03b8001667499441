//! The checksum of zstd, which a frame may have though the metadata is silent.
//!
//! <https://www.rfc-editor.org/rfc/rfc8878#name-content_checksum_flag>

use serde_json::Value;
use zarr_array::create::checksum::codec_id;
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Result};
use zarr_store::Blob;

/// Whether each stored value of `array`, which has these `codecs`, is a zstd frame.
pub(crate) fn stores_frames(array: &Array, codecs: &[Value]) -> bool {
    codecs.last().is_some_and(|codec| codec_id(codec) == "zstd")
        && array.inner_chunk_shape().is_none()
}

/// Whether the frame in `cell` has a checksum. `None` if there is no frame.
pub(crate) fn frame_has_checksum(array: &Array, cell: &[u64]) -> Result<Option<bool>> {
    const CHECKSUM_FLAG: u8 = 1 << 2;
    let mut head = [0; 5];
    let blob = array.store().open(&array.chunk_key(cell)).block_on()?;
    let Some(blob) = blob.filter(|blob| blob.size() >= head.len() as u64) else { return Ok(None) };
    blob.read_at(0, &mut head)?;
    Ok(Some(head[4] & CHECKSUM_FLAG != 0))
}
