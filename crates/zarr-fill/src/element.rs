//! Numbers in memory form.

use zarr_dtype::ByteOrder;

/// The bit pattern that up to 8 bytes in native order hold.
pub(crate) fn load(bytes: &[u8]) -> u64 {
    let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
    match ByteOrder::NATIVE {
        ByteOrder::Little => bytes.iter().rev().fold(0, append),
        ByteOrder::Big => bytes.iter().fold(0, append),
    }
}

/// The low `size` bytes of a bit pattern, in native order.
pub(crate) fn store(bits: u64, size: usize) -> Vec<u8> {
    match ByteOrder::NATIVE {
        ByteOrder::Little => bits.to_le_bytes()[..size].to_vec(),
        ByteOrder::Big => bits.to_be_bytes()[8 - size..].to_vec(),
    }
}
