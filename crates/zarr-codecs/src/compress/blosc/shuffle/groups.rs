//! Elements of any width, taken `N` of their bytes at a time by the kernels for that width.
//!
//! Where `N` does not divide the width, the last group overlaps the one before it.

use super::{cut, fastest};

/// This many elements stay in the cache while each group passes over them.
const TILE: usize = 512;

/// Where each group of bytes starts in an element.
fn starts<const N: usize>(width: usize) -> impl Iterator<Item = usize> {
    (0..width).step_by(N).map(move |start| start.min(width - N))
}

pub(super) fn split<const N: usize>(width: usize, elements: &[u8], planes: &mut [u8]) {
    let (count, mut buffer) = (elements.len() / width, [[0; N]; TILE]);
    for (at, tile) in (0..).step_by(TILE).zip(elements.chunks(TILE * width)) {
        let groups = &mut buffer[..tile.len() / width];
        for start in starts::<N>(width) {
            for (group, element) in groups.iter_mut().zip(tile.chunks_exact(width)) {
                group.copy_from_slice(&element[start..start + N]);
            }
            let planes = cut::<N>(&mut planes[start * count..][..N * count]);
            fastest::split(groups.as_flattened(), planes.map(|plane| &mut plane[at..]));
        }
    }
}

pub(super) fn join<'a, const N: usize>(
    width: usize,
    plane: impl Fn(usize) -> &'a [u8],
    elements: &mut [u8],
) {
    let mut buffer = [[0; N]; TILE];
    for (at, tile) in (0..).step_by(TILE).zip(elements.chunks_mut(TILE * width)) {
        let groups = &mut buffer[..tile.len() / width];
        for start in starts::<N>(width) {
            let planes = std::array::from_fn(|j| &plane(start + j)[at..]);
            fastest::join::<N>(planes, groups.as_flattened_mut());
            for (group, element) in groups.iter().zip(tile.chunks_exact_mut(width)) {
                element[start..start + N].copy_from_slice(group);
            }
        }
    }
}
