//! Shuffle kernels for any processor.
//!
//! Compilers vectorise the zipping of two byte sequences well, and that of more sequences badly. So `N`
//! planes are zipped in `log2(N)` rounds, first half with second half, on tiles that stay in cache.

const TILE: usize = 2048;

/// Sends byte `j` of each element to plane `j`. `N` is a power of two.
pub(super) fn split<const N: usize>(elements: &[u8], mut planes: [&mut [u8]; N]) {
    let (mut current, mut next) = (&mut [0; TILE], &mut [0; TILE]);
    let (low, high) = planes.split_at_mut(N / 2);
    for (index, tile) in elements.chunks(TILE).enumerate() {
        let (at, count) = (index * TILE / N, tile.len() / N);
        let mut source = tile;
        for _ in 1..N.ilog2() {
            let (even, odd) = next[..tile.len()].split_at_mut(tile.len() / 2);
            unzip(source, even, odd);
            std::mem::swap(&mut current, &mut next);
            source = &current[..tile.len()];
        }
        for (k, pairs) in source.chunks_exact(2 * count).enumerate() {
            unzip(pairs, &mut low[k][at..], &mut high[k][at..]);
        }
    }
}

/// Takes byte `j` of each element from plane `j`. `N` is a power of two.
pub(super) fn join<const N: usize>(planes: [&[u8]; N], elements: &mut [u8]) {
    let (mut current, mut next) = (&mut [0; TILE], &mut [0; TILE]);
    for (index, tile) in elements.chunks_mut(TILE).enumerate() {
        let (at, len) = (index * TILE / N, tile.len());
        let target = if N == 2 { &mut *tile } else { &mut current[..len] };
        for (k, pairs) in target.chunks_exact_mut(2 * len / N).enumerate() {
            zip(&planes[k][at..], &planes[k + N / 2][at..], pairs);
        }
        for rounds_left in (1..N.ilog2()).rev() {
            let (even, odd) = current[..len].split_at(len / 2);
            zip(even, odd, if rounds_left == 1 { tile } else { &mut next[..len] });
            std::mem::swap(&mut current, &mut next);
        }
    }
}

#[inline(never)]
fn zip(even: &[u8], odd: &[u8], pairs: &mut [u8]) {
    for ((pair, even), odd) in pairs.as_chunks_mut().0.iter_mut().zip(even).zip(odd) {
        *pair = [*even, *odd];
    }
}

#[inline(never)]
fn unzip(pairs: &[u8], even: &mut [u8], odd: &mut [u8]) {
    for ((pair, even), odd) in pairs.as_chunks().0.iter().zip(even).zip(odd) {
        let pair = u16::from_le_bytes(*pair);
        (*even, *odd) = (pair as u8, (pair >> 8) as u8);
    }
}

/// Transposes squares of 8 by 8 bits, by swapping corners of 1, 2 and then 4 bits a side.
#[inline(always)]
pub(super) fn transpose_bits(squares: &mut [[u8; 8]]) {
    const CORNERS: [(u32, u64); 3] =
        [(7, 0x00AA_00AA_00AA_00AA), (14, 0x0000_CCCC_0000_CCCC), (28, 0x0000_0000_F0F0_F0F0)];
    for square in squares {
        let mut bits = u64::from_le_bytes(*square);
        for (distance, corner) in CORNERS {
            let difference = (bits ^ (bits >> distance)) & corner;
            bits ^= difference ^ (difference << distance);
        }
        *square = bits.to_le_bytes();
    }
}
