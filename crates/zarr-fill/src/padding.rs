//! The zeros in a fill value. A few characters of metadata can stand for megabytes of them, and a
//! hierarchy has a fill value for each array.

use std::sync::OnceLock;

use zarr_json::rules::OUT_OF_MEMORY;
use zarr_json::{Json, Result};

/// Zeros that all fill values share: one block for each power of two, which nothing writes to.
pub(crate) fn shared_zeros(size: usize) -> &'static [u8] {
    static BLOCKS: [OnceLock<Vec<u8>>; usize::BITS as usize] = [const { OnceLock::new() }; _];
    let block = size.next_power_of_two();
    &BLOCKS[block.ilog2() as usize].get_or_init(|| vec![0; block])[..size]
}

/// The bytes of the value `json`, followed by zeros up to `size`.
pub(crate) fn padded(json: &Json, bytes: Vec<u8>, size: usize) -> Result<Vec<u8>> {
    if bytes.len() >= size {
        return Ok(bytes);
    }
    let mut padded = zeros(json, size)?;
    padded[..bytes.len()].copy_from_slice(&bytes);
    Ok(padded)
}

/// The parts of the value `json`, end to end.
pub(crate) fn joined(json: &Json, parts: &[Vec<u8>]) -> Result<Vec<u8>> {
    let mut joined = zeros(json, parts.iter().map(Vec::len).sum())?;
    joined.clear();
    parts.iter().for_each(|part| joined.extend(part));
    Ok(joined)
}

/// Room for the value `json`.
pub(crate) fn zeros(json: &Json, size: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(size).map_err(|()| {
        json.diagnose(&OUT_OF_MEMORY, format!("cannot allocate {size} bytes for the value")).into()
    })
}
