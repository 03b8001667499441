//! `crc32c`: <https://zarr-specs.readthedocs.io/en/latest/v3/codecs/crc32c/index.html>

use super::codec::{Codec, Error, Result, require};

#[derive(Debug)]
pub(super) struct Crc32c;

// [crc32c.format] The input, and then its checksum as four little-endian bytes.
impl Codec<Vec<u8>, Vec<u8>> for Crc32c {
    fn encode(&self, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        bytes.extend(checksum(&bytes).to_le_bytes());
        Ok(bytes)
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        let (data, stored) = bytes.split_last_chunk().ok_or(Error("there is no checksum"))?;
        require(u32::from_le_bytes(*stored) == checksum(data), "the checksum is wrong")?;
        Ok(data.to_vec())
    }
}

/// The CRC of RFC 3720, a bit at a time, lowest bit first.
fn checksum(data: &[u8]) -> u32 {
    const POLYNOMIAL: u32 = 0x1EDC_6F41_u32.reverse_bits();
    let mut remainder = u32::MAX;
    for &byte in data {
        remainder ^= u32::from(byte);
        for _ in 0..8 {
            remainder = (remainder >> 1) ^ if remainder & 1 == 1 { POLYNOMIAL } else { 0 };
        }
    }
    !remainder
}
