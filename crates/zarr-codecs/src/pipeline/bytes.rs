//! The work of the `bytes` codec.
//!
//! Bytes are swapped per scalar, complex part or code point, during the one copy that decoding
//! makes anyway. In native order the codec itself touches nothing.
//!
//! The plain version is `reference/bytes.rs`.

use std::ops::Range;

use serde_json::{Value, json};
use zarr_buffer::{Swap, swap_into};
use zarr_dtype::{ByteOrder, Conversion, StoredType};

use super::Emit;
use crate::{CodecError, Scratch, Target};

pub(crate) const ORDERS: [(&str, ByteOrder); 2] =
    [("little", ByteOrder::Little), ("big", ByteOrder::Big)];

/// `None` for v2's padding and mixed byte orders, which v3 cannot express.
pub(crate) fn to_v3(stored: &StoredType) -> Option<Value> {
    let order = stored.uniform_order()?;
    let (word, _) = ORDERS.iter().find(|(_, known)| *known == order)?;
    Some(match stored.data_type().has_byte_order() {
        true => json!({"name": "bytes", "configuration": {"endian": word}}),
        false => json!({"name": "bytes"}),
    })
}

/// The swap that a copy can make on the way, if nothing more lies between storage and memory.
pub(crate) fn plain_swap(stored: &StoredType) -> Option<Swap> {
    match stored.conversion() {
        Conversion::None => Some(Swap::None),
        Conversion::Swap(2) => Some(Swap::Two),
        Conversion::Swap(4) => Some(Swap::Four),
        Conversion::Swap(8) => Some(Swap::Eight),
        _ => None,
    }
}

/// Decodes `input`, which is the elements `span` of a chunk of this shape.
pub(crate) fn decode(
    stored: &StoredType,
    input: &[u8],
    shape: &[u64],
    span: Range<usize>,
    target: Target<'_>,
    scratch: &mut Scratch,
) -> Result<(), CodecError> {
    if let Some(swap) = plain_swap(stored) {
        return Ok(target.copy_from(input, shape, span.start, swap)?);
    }
    let width = stored.data_type().size().unwrap_or(0);
    scratch.with_bytes((span.len() * width) as u64, |memory, _| {
        stored.to_memory(input, memory);
        Ok(target.copy_from(memory, shape, span.start, Swap::None)?)
    })
}

/// Encodes the elements in `memory`, which take `size` bytes in storage.
pub(crate) fn encode(
    stored: &StoredType,
    memory: &[u8],
    size: u64,
    scratch: &mut Scratch,
    emit: Emit<'_>,
) -> Result<(), CodecError> {
    let swap = plain_swap(stored);
    if swap == Some(Swap::None) {
        return emit(memory, scratch);
    }
    scratch.with_bytes(size, |output, scratch| {
        match swap {
            Some(swap) => swap_into(memory, output, swap)?,
            None => stored.to_stored(memory, output),
        }
        emit(output, scratch)
    })
}
