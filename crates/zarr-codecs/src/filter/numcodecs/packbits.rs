//! numcodecs' `packbits` filter: a count of padding bits, then booleans from each byte's high bit.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/packbits.html>

use zarr_dtype::DataType;
use zarr_json::Result;

use super::adapter::{Filter, FilterSettings, little};
use crate::{ArrayToArray, CodecError, Scratch, Setup, Stage};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let (decoded, encoded) = (little(&DataType::BOOL), little(&DataType::UINT8));
    FilterSettings::new("packbits", decoded, encoded).stage(setup, PackBits)
}

/// The booleans that each byte holds.
static UNPACKED: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        table[at / 8][at % 8] = ((at / 8) >> (7 - at % 8)) as u8 & 1;
        at += 1;
    }
    table
};

#[derive(Debug)]
struct PackBits;

fn padding(count: usize) -> u8 {
    (count.wrapping_neg() % 8) as u8
}

impl Filter for PackBits {
    fn encoded_count(&self, count: u64) -> u64 {
        1 + count.div_ceil(8)
    }

    fn decoded_count(&self, encoded: &[u8], count: u64) -> u64 {
        encoded.first().map_or(0, |&padding| ((count - 1) * 8).saturating_sub(padding.into()))
    }
}

impl ArrayToArray for PackBits {
    fn encode(&self, input: &[u8], output: &mut [u8], _: &mut Scratch) -> Result<(), CodecError> {
        let pack = |bits: &[u8]| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit != 0));
        let (whole, rest) = input.as_chunks::<8>();
        output[0] = padding(input.len());
        output[1..].iter_mut().zip(whole).for_each(|(byte, bits)| *byte = pack(bits));
        if !rest.is_empty() {
            output[1 + whole.len()] = pack(rest) << output[0];
        }
        Ok(())
    }

    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Scratch) -> Result<(), CodecError> {
        let Some(packed) = input.strip_prefix(&[padding(output.len())]) else {
            return Err(CodecError::damaged("the count of padding bits is wrong or missing"));
        };
        let (whole, rest) = output.as_chunks_mut::<8>();
        whole.iter_mut().zip(packed).for_each(|(bits, &byte)| *bits = UNPACKED[usize::from(byte)]);
        if let Some(&byte) = packed.get(whole.len()) {
            rest.copy_from_slice(&UNPACKED[usize::from(byte)][..rest.len()]);
        }
        Ok(())
    }
}
