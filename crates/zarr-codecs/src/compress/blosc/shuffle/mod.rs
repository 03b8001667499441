//! Blosc's two filters, which gather like bytes or bits of the elements so that they compress better.
//!
//! A *plane* is byte `j` of every element. Byte shuffle stores the planes in order. Bit shuffle goes
//! on to store each plane as eight rows: bit `k` of every byte, lowest bit first.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod groups;
mod portable;

#[cfg(target_arch = "x86_64")]
use avx2 as fastest;
#[cfg(not(target_arch = "x86_64"))]
use portable as fastest;

/// Byte-shuffles `block`. Bytes after the last whole element stay where they are.
pub(crate) fn shuffle(width: usize, block: &[u8], shuffled: &mut [u8]) {
    let (elements, tail) = block.split_at(block.len() - block.len() % width);
    let (planes, shuffled_tail) = shuffled.split_at_mut(elements.len());
    shuffled_tail.copy_from_slice(tail);
    let count = elements.len() / width;
    match width {
        _ if count == 0 => {}
        1 => planes.copy_from_slice(elements),
        2 => fastest::split::<2>(elements, cut(planes)),
        4 => fastest::split::<4>(elements, cut(planes)),
        8 => fastest::split::<8>(elements, cut(planes)),
        16 => fastest::split::<16>(elements, cut(planes)),
        3 => groups::split::<2>(width, elements, planes),
        5..8 => groups::split::<4>(width, elements, planes),
        _ => groups::split::<8>(width, elements, planes),
    }
}

/// Undoes [`shuffle`].
pub(crate) fn unshuffle(width: usize, shuffled: &[u8], block: &mut [u8]) {
    let count = block.len() / width;
    let (elements, tail) = block.split_at_mut(count * width);
    tail.copy_from_slice(&shuffled[count * width..]);
    join(width, |j| &shuffled[j * count..][..count], elements);
}

/// Builds whole elements from planes that need not lie next to each other.
pub(super) fn join<'a>(width: usize, plane: impl Fn(usize) -> &'a [u8], elements: &mut [u8]) {
    match width {
        1 => elements.copy_from_slice(plane(0)),
        2 => fastest::join::<2>(std::array::from_fn(plane), elements),
        4 => fastest::join::<4>(std::array::from_fn(plane), elements),
        8 => fastest::join::<8>(std::array::from_fn(plane), elements),
        16 => fastest::join::<16>(std::array::from_fn(plane), elements),
        3 => groups::join::<2>(width, plane, elements),
        5..8 => groups::join::<4>(width, plane, elements),
        _ => groups::join::<8>(width, plane, elements),
    }
}

/// Whether bit shuffle changes a block. The format leaves it alone unless the rows are whole bytes.
pub(super) fn has_bit_rows(width: usize, block_len: usize) -> bool {
    block_len >= width && (block_len / width).is_multiple_of(8)
}

/// Bit-shuffles a block that [has bit rows](has_bit_rows). All three slices have one length.
pub(crate) fn bit_shuffle(width: usize, block: &[u8], work: &mut [u8], shuffled: &mut [u8]) {
    let count = block.len() / width;
    shuffle(width, block, work);
    for (plane, rows) in
        work.chunks_exact_mut(count).zip(shuffled.chunks_exact_mut(count)).take(width)
    {
        // Once each run of eight bytes is transposed, its byte `k` belongs to row `k`.
        fastest::transpose_bits(plane.as_chunks_mut().0);
        shuffle(8, plane, rows);
    }
    shuffled[count * width..].copy_from_slice(&block[count * width..]);
}

/// Undoes [`bit_shuffle`].
pub(crate) fn bit_unshuffle(width: usize, shuffled: &[u8], work: &mut [u8], block: &mut [u8]) {
    let count = block.len() / width;
    for (plane, rows) in work.chunks_exact_mut(count).zip(shuffled.chunks_exact(count)).take(width)
    {
        unshuffle(8, rows, plane);
        fastest::transpose_bits(plane.as_chunks_mut().0);
    }
    work[count * width..].copy_from_slice(&shuffled[count * width..]);
    unshuffle(width, work, block);
}

/// Cuts a buffer into `N` equal planes.
fn cut<const N: usize>(planes: &mut [u8]) -> [&mut [u8]; N] {
    let mut planes = planes.chunks_exact_mut(planes.len() / N);
    std::array::from_fn(|_| planes.next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::compress::seeded;

    fn plain_shuffle(width: usize, block: &[u8]) -> Vec<u8> {
        let count = block.len() / width;
        let mut shuffled = block.to_vec();
        for at in 0..count * width {
            shuffled[at % width * count + at / width] = block[at];
        }
        shuffled
    }

    fn plain_bit_shuffle(width: usize, block: &[u8]) -> Vec<u8> {
        let (count, bits) = (block.len() / width, width * 8);
        let mut shuffled = block.to_vec();
        shuffled[..count * width].fill(0);
        for from in 0..count * bits {
            let to = from % bits * count + from / bits;
            shuffled[to / 8] |= (block[from / 8] >> (from % 8) & 1) << (to % 8);
        }
        shuffled
    }

    fn width() -> impl Strategy<Value = usize> {
        prop_oneof![(0..5).prop_map(|power| 1_usize << power), 1..40_usize]
    }

    fn check_portable<const N: usize>(bytes: &[u8]) {
        let elements = &bytes[..bytes.len() / N * N];
        let mut planes = vec![0; elements.len()];
        portable::split::<N>(elements, cut(&mut planes));
        assert_eq!(planes, plain_shuffle(N, elements));
        let mut joined = vec![0; elements.len()];
        portable::join::<N>(cut(&mut planes).map(|plane| &*plane), &mut joined);
        assert_eq!(joined, elements);
    }

    #[test]
    fn every_width_matches_the_plain_version_over_several_tiles() {
        for width in (1..=17).chain([24, 255]) {
            let block: Vec<u8> = (0..1100 * width + 1).map(|at| (at % 251) as u8).collect();
            let (mut shuffled, mut back) = (vec![0xAA; block.len()], vec![0xAA; block.len()]);
            shuffle(width, &block, &mut shuffled);
            unshuffle(width, &shuffled, &mut back);
            assert!(shuffled == plain_shuffle(width, &block) && back == block, "width {width}");
        }
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn byte_shuffle_matches_the_plain_version(width in width(), block in vec(any::<u8>(), 0..1500)) {
            let (mut shuffled, mut back) = (vec![0xAA; block.len()], vec![0xAA; block.len()]);
            shuffle(width, &block, &mut shuffled);
            prop_assert_eq!(&shuffled, &plain_shuffle(width, &block));
            unshuffle(width, &shuffled, &mut back);
            prop_assert_eq!(back, block);
        }

        #[test]
        fn bit_shuffle_matches_the_plain_version(
            (width, block) in (width(), 1..80_usize).prop_flat_map(|(width, eights)| {
                (Just(width), vec(any::<u8>(), width * eights * 8..width * (eights * 8 + 1)))
            })
        ) {
            prop_assert!(has_bit_rows(width, block.len()));
            let [mut work, mut shuffled, mut back] = [(); 3].map(|()| vec![0xAA; block.len()]);
            bit_shuffle(width, &block, &mut work, &mut shuffled);
            prop_assert_eq!(&shuffled, &plain_bit_shuffle(width, &block));
            work.fill(0xAA);
            bit_unshuffle(width, &shuffled, &mut work, &mut back);
            prop_assert_eq!(back, block);
        }

        #[test]
        fn portable_kernels_match_the_plain_version(bytes in vec(any::<u8>(), 16..5000)) {
            check_portable::<2>(&bytes);
            check_portable::<4>(&bytes);
            check_portable::<8>(&bytes);
            check_portable::<16>(&bytes);
            let mut square = [bytes.as_chunks::<8>().0[0]];
            portable::transpose_bits(&mut square);
            prop_assert_eq!(&square[0][..], plain_bit_shuffle(1, &bytes[..8]));
        }
    }
}
