//! The [LZ4 block format](https://github.com/lz4/lz4/blob/v1.10.0/doc/lz4_Block_format.md).
#![allow(unsafe_code)]

use std::ffi::c_int;

/// A byte of a block yields at most this many.
pub(crate) const MAX_RATIO: u64 = 255;

/// How hard to look for matches.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Search {
    Fast { acceleration: i32 },
    Thorough { level: i32 },
}

/// The length of the block, if it fits in `room`.
pub(crate) fn compress(search: Search, input: &[u8], room: &mut [u8]) -> Option<usize> {
    let len = c_int::try_from(input.len()).ok()?;
    let capacity = c_int::try_from(room.len()).unwrap_or(c_int::MAX);
    let (source, target) = (input.as_ptr().cast(), room.as_mut_ptr().cast());
    // SAFETY: both functions read `len` bytes and write at most `capacity`, which the slices hold.
    let written = unsafe {
        match search {
            Search::Fast { acceleration } => {
                lz4_sys::LZ4_compress_fast(source, target, len, capacity, acceleration)
            }
            Search::Thorough { level } => {
                lz4_sys::LZ4_compress_HC(source, target, len, capacity, level)
            }
        }
    };
    usize::try_from(written).ok().filter(|written| *written > 0)
}

/// Fills `output` exactly, or finds that the block is damaged.
pub(crate) fn decompress(block: &[u8], output: &mut [u8]) -> Option<()> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { super::avx2::decompress(block, output) };
    }
    decompress_with_liblz4(block, output)
}

fn decompress_with_liblz4(block: &[u8], output: &mut [u8]) -> Option<()> {
    let (len, capacity) = (block.len().try_into().ok()?, output.len().try_into().ok()?);
    let (source, target) = (block.as_ptr().cast(), output.as_mut_ptr().cast());
    // SAFETY: whatever the block holds, this reads at most `len` bytes and writes at most `capacity`.
    let written = unsafe { lz4_sys::LZ4_decompress_safe(source, target, len, capacity) };
    (written == capacity).then_some(())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    #[cfg(target_arch = "x86_64")]
    use proptest::sample::Index;

    use super::*;
    use crate::compress::seeded;

    /// The format, a byte at a time.
    #[cfg(target_arch = "x86_64")]
    fn plain_decompress(block: &[u8]) -> Option<Vec<u8>> {
        fn length(short: u8, bytes: &mut impl Iterator<Item = u8>) -> Option<usize> {
            let (mut len, mut more) = (usize::from(short), short == 15);
            while more {
                let byte = bytes.next()?;
                (len, more) = (len + usize::from(byte), byte == 255);
            }
            Some(len)
        }
        let (mut bytes, mut output) = (block.iter().copied(), Vec::new());
        loop {
            let token = bytes.next()?;
            for _ in 0..length(token >> 4, &mut bytes)? {
                output.push(bytes.next()?);
            }
            let Some(low) = bytes.next() else { return Some(output) };
            let distance = usize::from(u16::from_le_bytes([low, bytes.next()?]));
            for _ in 0..4 + length(token & 15, &mut bytes)? {
                output.push(*output.get(output.len().checked_sub(distance)?)?);
            }
        }
    }

    /// Literals between repeats of every kind of distance and length.
    fn repetitive() -> impl Strategy<Value = Vec<u8>> {
        let piece = (
            vec(any::<u8>(), 1..18),
            prop_oneof![1..40_usize, 1..600_usize],
            prop_oneof![0..40_usize, 0..600_usize],
        );
        vec(piece, 0..60).prop_map(|pieces| {
            let mut data = Vec::new();
            for (literals, distance, len) in pieces {
                data.extend(literals);
                let from = data.len().saturating_sub(distance);
                (0..len).for_each(|k| data.push(data[from + k]));
            }
            data
        })
    }

    fn compressed(search: Search, data: &[u8]) -> Vec<u8> {
        let mut block = vec![0; 2 * data.len() + 16];
        let len = compress(search, data, &mut block).unwrap();
        block[..len].to_vec()
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn both_decoders_restore_the_data(data in repetitive(), thorough: bool) {
            let search = if thorough { Search::Thorough { level: 4 } } else { Search::Fast { acceleration: 1 } };
            let block = compressed(search, &data);
            for decoder in [decompress, decompress_with_liblz4] {
                let mut output = vec![0xAA; data.len()];
                prop_assert!(decoder(&block, &mut output).is_some());
                prop_assert_eq!(&output, &data);
                output.push(0);
                prop_assert!(decoder(&block, &mut output).is_none());
            }
        }

        #[cfg(target_arch = "x86_64")]
        #[test]
        fn a_changed_block_is_refused_or_read_as_the_plain_version_reads_it(
            data in repetitive(), at: Index, byte in prop_oneof![Just(0), Just(255), any::<u8>()], shortfall in 0..3_usize,
        ) {
            let mut block = compressed(Search::Fast { acceleration: 1 }, &data);
            *at.get_mut(&mut block) = byte;
            let plain = plain_decompress(&block);
            let mut output = vec![0xAA; plain.as_ref().unwrap_or(&data).len().saturating_sub(shortfall * 200)];
            if decompress(&block, &mut output).is_some() {
                prop_assert_eq!(Some(output), plain);
            }
        }
    }
}
