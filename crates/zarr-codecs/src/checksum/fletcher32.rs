//! HDF5's Fletcher-32: two running sums of big-endian 16-bit words, in ones' complement arithmetic.

/// Words per step: few enough for 32-bit sums, which vectorise.
const RUN: usize = 256;

pub(super) fn sum(bytes: &[u8]) -> u32 {
    let (words, odd) = bytes.as_chunks::<2>();
    let padded = odd.first().map(|last| [*last, 0]);
    let (mut low, mut high) = (0, 0);
    for run in words.chunks(RUN).chain(padded.as_slice().chunks(1)) {
        // A word is added to `high` once for itself and once for each word after it.
        let (mut plain, mut weighted) = (0_u32, 0_u32);
        for (index, word) in (0..).zip(run) {
            let word = u32::from(u16::from_be_bytes(*word));
            plain += word;
            weighted += word * (run.len() as u32 - index);
        }
        high = reduce(high + low * run.len() as u64 + u64::from(weighted));
        low = reduce(low + u64::from(plain));
    }
    (high << 16 | low) as u32
}

/// Adds the carries back in, so that only zero gives zero.
fn reduce(sum: u64) -> u64 {
    sum.checked_sub(1).map_or(0, |less| less % 0xFFFF + 1)
}
